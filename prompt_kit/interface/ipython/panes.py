"""Puts panes under cells, and renews those that a change in the notebook can touch."""

import threading
from collections.abc import Callable, Hashable, Iterable
from contextlib import ExitStack
from contextvars import Context, copy_context
from dataclasses import dataclass, field
from hashlib import sha256
from itertools import count
from typing import Any

from IPython.display import display

from ...notebook.session.journal import PythonRun
from ...notebook.session.session import Session
from ...runtime.catalog.registry import Change
from ...runtime.text import encodable
from ..verbs.verb import LiveOutput
from ..views.markup import page
from ..views.widgets.background import Debounced
from ..views.widgets.pane import SLOW_SECONDS, Pane, SavedView
from ..views.widgets.widget import PaneWidget
from ..views.widgets.workbench import FormState, Workbench
from .internals import deleted_cells, has_keyboard

MARK_SECONDS = 0.7
"""A pane that is renewed sooner than this is never marked, so most cells cost the page no message."""
_WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
_ASLEEP = '<div class="pk-asleep">This is the saved preview. Run the cell to use it.</div>'
_STALE = "This may be out of date, since the notebook has changed."

_Key = tuple[str | None, Hashable]
"""A cell's id, and what the pane is about."""


@dataclass(eq=False)
class _Followed:
    pane: Pane
    widget: PaneWidget
    context: Context = field(default_factory=copy_context)
    """With it, what the author's code prints goes to the pane's own cell."""


class _Follower:
    """Renews one pane at a time, the last used first, and only between cells. Those that wait say so."""

    def __init__(self, is_cell_running: Callable[[], bool]) -> None:
        self._is_cell_running = is_cell_running
        self._due: dict[_Followed, bool] = {}
        """For each, whether its own definition changed. Only then is a costly one renewed."""
        self._lock, self._renewing = threading.Lock(), threading.Lock()
        self.resume = Debounced(self._renew_all)
        self._mark_soon = Debounced(self._mark, MARK_SECONDS)

    def add(self, panes: Iterable[_Followed], *, is_redefined: bool = False) -> None:
        with self._lock:
            for each in panes:
                each.pane.doubt()
                self._due[each] = self._due.get(each, False) or is_redefined
            if not self._due:
                return
        self.resume()
        self._mark_soon()

    def _renew_all(self) -> None:
        with self._renewing:
            while job := self._next():
                followed, is_redefined = job
                pane = followed.pane
                if is_redefined or (pane.loaded.is_set() and not pane.is_costly):
                    followed.context.copy().run(pane.reload)
                    if pane.loaded.wait(SLOW_SECONDS):
                        continue
                pane.mark_stale()

    def _next(self) -> tuple[_Followed, bool] | None:
        with self._lock:
            if not self._due or self._is_cell_running():
                return None
            followed = max(self._due, key=lambda each: each.widget.last_used)
            return followed, self._due.pop(followed)

    def _mark(self) -> None:
        with self._lock:  # So that none is marked after it was renewed.
            for each in self._due:
                each.pane.mark_stale()


class Panes:
    def __init__(self, shell: Any, session: Session, undo: ExitStack) -> None:
        self._shell, self._session = shell, session
        self._shown: dict[_Key, _Followed] = {}
        self._states: dict[_Key, FormState] = {}
        self._ids: dict[str, str | None] = {}
        """Those that outputs on the page have, each with its cell's id."""
        self._follower = _Follower(lambda: session.current_run is not None)
        session.registry.watchers.append(self._note_change)
        session.model_choice.watchers.append(self._redraw_all)
        session.connection.after_call = self.doubt_all
        undo.callback(self._close_all)

    def show(self, wanted: LiveOutput, run: PythonRun | None) -> None:
        """The live widget, then a saved view, which goes into the notebook's file and hides while the widget lives."""
        key = run.cell_id if run else None, wanted.subject
        self._close(key)
        pane = wanted.build(self._states.pop(key, None))  # With what was typed into the one that it replaces.
        # Where nobody is at the keyboard, as under nbconvert, a late update would be lost.
        pane.loaded.wait(wanted.timeout if has_keyboard(self._shell) else None)
        pane_id = self._steady_id(wanted.subject, run)
        mark = f"pk-{pane_id[:8]}"
        with pane.lock:
            # Only JupyterLab reports deleted cells. Elsewhere the style sheet cannot tell which output to hide.
            widget = PaneWidget(pane, pane_id, mark if deleted_cells(self._shell) is None else "")
            view = {"model_id": widget.model_id, "version_major": 2, "version_minor": 0}
            display({"text/plain": "", _WIDGET_VIEW: view}, raw=True)
            saved = pane.saved_view
            output = display(_bundle(saved, mark), raw=True, metadata=_tag(saved, mark), display_id=True)

            def publish() -> None:
                nonlocal saved
                widget.publish()
                if saved != (saved := pane.saved_view):
                    output.update(_bundle(saved, mark), raw=True, metadata=_tag(saved, mark))

            pane.on_change = publish
        self._shown[key] = _Followed(pane, widget)

    def follow_moves(self, back: dict[str, str]) -> None:
        """For cells that were gone, each with its id now."""
        for cell_id, subject in [key for key in self._shown if key[0] in back]:
            shown = self._shown.pop((cell_id, subject))
            self._close((back[str(cell_id)], subject))
            self._shown[back[str(cell_id)], subject] = shown
            self._follower.add([shown], is_redefined=True)

    def doubt_all(self) -> None:
        self._follower.add(self._local())

    def _redraw_all(self) -> None:
        for shown in list(self._shown.values()):
            shown.widget.publish()

    def _steady_id(self, subject: Hashable, run: PythonRun | None) -> str:
        """The notebook's file holds it, so it is the same at each run of the cell, in any kernel."""
        cell = run and (run.cell_id or run.typed)
        # A pane that has followed its cell to a new id keeps the id that it had.
        taken = {*self._ids, *(each.widget.model_id for each in self._shown.values())}
        ids = (sha256(ascii((cell, subject, number)).encode()).hexdigest()[:32] for number in count())
        pane_id = next(each for each in ids if each not in taken)
        self._ids[pane_id] = run.cell_id if run else None
        return pane_id

    def _local(self) -> list[_Followed]:
        """Those that show the notebook's own collection, under a cell that is still there."""
        gone = self._session.ownership.cells_gone
        shown = [each for (cell_id, _), each in list(self._shown.items()) if cell_id not in gone]
        return [each for each in shown if each.pane.connection.is_local]

    def _close(self, key: _Key) -> None:
        if shown := self._shown.pop(key, None):
            shown.pane.close()
            shown.widget.close()
            if isinstance(shown.pane, Workbench):
                self._states[key] = shown.pane.state

    def _close_all(self) -> None:
        for key in list(self._shown):
            self._close(key)

    def before_cell(self, cell_id: str | None) -> None:
        """A cell's output goes when it is run again. A deleted cell can come back, but its server should not wait."""
        gone = self._session.ownership.cells_gone
        self._ids = {each: cell for each, cell in self._ids.items() if not cell or cell != cell_id}
        for key, shown in list(self._shown.items()):
            if key[0] and (key[0] == cell_id or (key[0] in gone and not shown.pane.connection.is_local)):
                self._close(key)

    def _note_change(self, change: Change) -> None:
        if (run := self._session.current_run) and not (run.cell_id or has_keyboard(self._shell)):
            return  # Under nbconvert, what an earlier cell saves would depend on how long the later ones take.
        panes = self._local()
        if change.kind != "prompt" or self._session.request_log.calls(change.name):  # Another prompt may ask for it.
            self._follower.add(panes)
        self._follower.add(each for each in panes if not each.pane.target)
        self._follower.add((each for each in panes if each.pane.target == change.name), is_redefined=True)

    def after_cell(self, run: PythonRun) -> None:
        """Python can change anything that a prompt reads: an object, a file, a database."""
        self._follower.resume()
        if run.observations and run.cell_id:
            self.doubt_all()
        elif run.observations and has_keyboard(self._shell):  # It may be a script, which wants no calls but its own.
            for each in self._local():
                each.pane.doubt()
                each.pane.mark_stale()


def _bundle(view: SavedView, mark: str) -> dict[str, str]:
    html = view.html + (f'<div class="pk-notice">{_STALE}</div>' if view.is_stale else "") + _ASLEEP
    text = view.text + (f"\n\n({_STALE})" if view.is_stale else "")
    return {"text/plain": encodable(text), "text/html": f'<div class="pk-still {mark}">{page(html)}</div>'}


def _tag(view: SavedView, mark: str) -> dict[str, Any]:
    """For `frontend/extension/saved-previews.ts`."""
    return {"prompt_kit": {"id": mark, "failed": view.failed}}
