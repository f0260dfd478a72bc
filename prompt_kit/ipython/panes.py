"""Puts panes under cells, and keeps them in step with the notebook."""

import secrets
from collections.abc import Hashable
from concurrent.futures import Future, wait
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import ipywidgets
from IPython.display import display, update_display

from ..runtime.catalog.registry import Change
from ..runtime.text import encodable
from ..session.session import Session
from ..views.markup import page, small, stylesheet
from ..views.widgets.background import Debounced
from ..views.widgets.pane import Pane, StaticView
from ..views.widgets.workbench import FormState, Workbench
from .internals import deleted_cells, has_keyboard

MOST_FOLLOWERS = 8
"""How many of the panes last used ask again after a Python, partial or resource cell is run again."""

_WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
# A browser pays on each key for every style sheet on the page, but a run of identical ones counts as one.
# So in JupyterLab a pane brings this one sheet, with nothing of its own in it.
_STYLES = stylesheet("style.css", "widgets.css")


@dataclass
class _Shown:
    pane: Pane
    cell_id: str | None


class Panes:
    def __init__(self, shell: Any, session: Session, undo: ExitStack) -> None:
        self._shell, self._session = shell, session
        self._shown: dict[Hashable, _Shown] = {}
        self._states: dict[Hashable, FormState] = {}
        self._changed_prompts: set[str] = set()
        self._all_may_have_changed = False
        self._follow_soon = Debounced(self._follow)
        session.registry.watchers.append(self._note_change)
        for event, callback in (("pre_run_cell", self._before_cell), ("post_run_cell", self._after_cell)):
            shell.events.register(event, callback)
            undo.callback(shell.events.unregister, event, callback)
        undo.callback(self._close_all)

    def close_for(self, subject: Hashable) -> FormState | None:
        """Closes the pane that this cell showed for the subject, and gives what was typed there."""
        key = self._key(subject)
        self._close(key)
        return self._states.pop(key, None)

    def show(self, subject: Hashable, pane: Pane, timeout: float) -> None:
        """The live widget, then a still that is saved with the notebook and hidden while the widget lives."""
        run = self._session.current_run
        self._shown[self._key(subject)] = _Shown(pane, run.cell_id if run else None)
        self._changed_prompts.discard(pane.target)
        # Where nobody is at the keyboard, as under nbconvert, a late update would be lost.
        wait([pane.static_view], timeout if has_keyboard(self._shell) else None)
        mark, live = f"pk-{secrets.token_hex(4)}", pane.root
        # Only JupyterLab reports deleted cells. Elsewhere the sheet cannot tell which still is the widget's.
        if deleted_cells(self._shell) is None:
            hide_static_view = f"<style>.{mark} {{ display: none !important; }}</style>"
            live = pane.factory.box(
                "pk-live", pane.factory.make(ipywidgets.HTML, "pk-empty", value=_STYLES + hide_static_view), live
            )
        view = {"model_id": live.model_id, "version_major": 2, "version_minor": 0}
        display({"text/plain": "", _WIDGET_VIEW: view}, raw=True)

        def update(late: "Future[StaticView]") -> None:
            update_display(_bundle(late.result(), mark), raw=True, display_id=mark)

        is_ready = pane.static_view.done()
        static_view = pane.static_view.result() if is_ready else StaticView("Working…", small("Working…"))
        display(_bundle(static_view, mark), raw=True, display_id=mark)
        if not is_ready:
            pane.static_view.add_done_callback(update)

    def _key(self, subject: Hashable) -> Hashable:
        run = self._session.current_run
        return run.cell_id if run else None, subject

    def _close(self, key: Hashable) -> None:
        if shown := self._shown.pop(key, None):
            shown.pane.close()
            if isinstance(shown.pane, Workbench):
                self._states[key] = shown.pane.state

    def _close_all(self) -> None:
        for key in list(self._shown):
            self._close(key)

    def _before_cell(self, info: Any) -> None:
        """A cell's output goes when it is run again or deleted."""
        gone = {getattr(info, "cell_id", None), *(deleted_cells(self._shell) or ())}
        for key, shown in list(self._shown.items()):
            if shown.cell_id and shown.cell_id in gone:
                self._close(key)

    def _note_change(self, change: Change) -> None:
        if change.kind == "prompt":
            self._changed_prompts.add(change.name)
        else:
            self._all_may_have_changed = True

    def _after_cell(self, result: Any) -> None:
        run = self._session.journal[-1] if self._session.journal else None
        if getattr(run, "cell_id", None) is None:  # A script is driving the kernel, and wants no surprises.
            self._all_may_have_changed = False
        elif getattr(run, "redefines", False):
            self._all_may_have_changed = True
        if self._changed_prompts or self._all_may_have_changed:
            self._follow_soon()

    def _follow(self) -> None:
        if self._session.current_run:
            return  # The end of that cell calls again.
        names, self._changed_prompts = self._changed_prompts, set()
        everything, self._all_may_have_changed = self._all_may_have_changed, False
        panes = sorted(
            (each.pane for each in list(self._shown.values()) if each.pane.connection.is_local),
            key=lambda pane: -pane.last_used,
        )
        for rank, pane in enumerate(panes):
            if (everything and rank < MOST_FOLLOWERS) or pane.target in names:
                pane.reload()


def _bundle(static_view: StaticView, mark: str) -> dict[str, str]:
    html = f'<div class="pk-still {mark}">{_STYLES}{page(static_view.html, styled=False)}</div>'
    return {"text/plain": encodable(static_view.text), "text/html": html}
