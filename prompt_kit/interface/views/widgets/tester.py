"""The completion tester: type, and see what the server suggests and why."""

from functools import partial

from ....clients.connection import CatalogEntry, Completion, Connection, Values
from ....runtime.errors import InvalidArgument
from ....runtime.text import Json
from .. import snippets
from ..conversation import heading
from ..listings import completion_report
from ..plain import completion_text
from .form import Form
from .pane import WORKING, LiveView, Pane, SavedView


class Tester(Pane):
    def __init__(
        self,
        connection: Connection,
        target: str,
        argument: str | None = None,
        values: Values | None = None,
        parent: Pane | None = None,
    ) -> None:
        """`values` holds the typed text too, under the argument's name."""
        super().__init__(connection, parent)
        self.target = target
        self._first_argument = self._argument = argument
        self._form = Form(self, self._ask)
        self._form.given = values or {}
        self._result, self._test = WORKING, ""
        self.reload()

    def close(self) -> None:
        with self.lock:
            self._form.close()
            super().close()

    def act(self, action: Json) -> None:
        if action["action"] == "argument":
            self._argument = action["value"]
            self._ask()
        else:
            self._form.act(action)

    def _fetch(self) -> tuple[CatalogEntry, Completion]:
        entry = self.connection.entry(self.target)
        if not entry.fields:
            raise InvalidArgument(f"{self.target} has no arguments to complete.")
        return entry, self._complete(entry, self._first_argument, self._form.given)

    def _complete(self, entry: CatalogEntry, argument: str | None, values: Values) -> Completion:
        """Leaves out the arguments that an edit of the prompt has taken away."""
        name = _tested(entry, argument)
        known = {each.name: values[each.name] for each in entry.fields if each.name in values}
        return self.connection.complete(entry, name, known.get(name, ""), known)

    def _take(self, fetched: tuple[CatalogEntry, Completion]) -> SavedView:
        entry, asked = fetched
        self._form.entry = entry
        if self._form.typed or self._argument != self._first_argument:
            self._ask()
        else:
            self._answering.cancel()
            self._show(asked)
        self._form.suggest()
        html = heading(entry) + completion_report(asked, entry)
        return SavedView(completion_text(asked), html, bool(asked.error))

    def _ask(self) -> None:
        self._answer(partial(self._complete, self._form.entry, self._argument, self._form.values), self._show)

    def _show(self, asked: Completion) -> None:
        self._result = completion_report(asked, self._form.entry, live=True)
        self._test = snippets.completion_test(asked) if self.connection.is_local and asked.result else ""

    def _view(self) -> LiveView:
        form, entry = self._form, self._form.entry
        if not entry.target:
            return LiveView(WORKING)
        argument = _tested(entry, self._argument)
        follows = next(each.follows for each in entry.fields if each.name == argument)
        fields = sorted(entry.fields, key=lambda each: each.name not in follows)
        controls = form.view(fields) | {
            "kind": "tester",
            "target": self.target,
            "argument": argument,
            "test": self._test,
        }
        return LiveView(heading(entry), controls, self._result, is_suggesting=form.is_suggesting)


def _tested(entry: CatalogEntry, wanted: str | None) -> str:
    """The wanted argument, else the first that has a source."""
    return min(entry.fields, key=lambda each: (each.name != wanted, not each.completes)).name
