"""A tool's form. Nothing here calls the tool but a press of Call; a preview is the connection's to allow."""

from functools import partial

from ....clients.connection import CatalogEntry, Preview, Values, without_blanks
from ....clients.profiles import CLIENTS
from ....runtime.content.results import Failed
from ....runtime.text import Json
from ..conversation import View, conversation, definition_card
from ..markup import small
from ..notices import result_as_client
from ..plain import tool_text
from .background import LatestResult
from .pane import LiveView, SavedView
from .workbench import Drawing, Workbench


class ToolBench(Workbench):
    is_tool = True
    _called: Preview | None = None
    """The latest call. It stays on show, since it may not be one that can be made again."""
    _is_calling = False

    def act(self, action: Json) -> None:
        entry = self._form.entry
        if action["action"] != "call":
            super().act(action)
        elif action["target"] == entry.target and not self._is_calling:  # A browser may have moved on since the press.
            self._is_calling = True
            LatestResult(self.lock).submit(partial(self.connection.call, entry, self._form.values), self._finish)

    def _finish(self, called: Preview) -> None:
        self._is_calling = False
        if not self.is_closed:
            self._answering.cancel()
            self._show(Drawing(called, partial(conversation, called)))
            self.changed()

    def _take(self, fetched: tuple[CatalogEntry, Values, Preview]) -> SavedView:
        saved, (entry, _, preview) = super()._take(fetched), fetched
        return SavedView(tool_text(entry, preview), saved.html + definition_card(entry), saved.failed)

    def _show(self, answer: Drawing) -> None:
        if answer.preview.result or answer.preview.error:
            self._called = answer.preview
        called = self._called or answer.preview
        is_current = not self._called or without_blanks(called.arguments) == without_blanks(self._form.values)

        def draw(view: View) -> str:
            client = CLIENTS.get(self._state.client)
            html = result_as_client(client, called, view) if client and called.result else conversation(called, view)
            return html if is_current else small("This result is for other values. Press Call for these.") + html

        super()._show(Drawing(called, draw))
        error = called.result.error if isinstance(called.result, Failed) else called.error
        self._form.error = error if is_current else None

    def _view(self) -> LiveView:
        view = super()._view()
        if view.controls:
            view.controls["tool"] = {"calling": self._is_calling, "definition": definition_card(self._form.entry)}
        return view
