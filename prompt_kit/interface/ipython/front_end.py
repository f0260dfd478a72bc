"""What the kernel learns from the front end, with the extension or without."""

import sys
from contextlib import ExitStack
from dataclasses import fields
from pathlib import Path
from typing import Any

from ...notebook.session.notebook import NotebookCells, NotebookReport, locate
from ...notebook.session.session import Session
from ..views.widgets.widget import PaneWidget
from .internals import deleted_cells, has_keyboard, listen, on_control_message
from .panes import Panes

_REPORTED_LOSS = "deleted, emptied, made Raw or merged into another."
_UNREPORTED = (
    "This front end does not say which cells the notebook holds, so a prompt whose cell was deleted, emptied or made "
    "Raw may be counted. To be sure, restart the kernel and run all cells."
)


class FrontEnd:
    def __init__(self, shell: Any, session: Session, panes: Panes, undo: ExitStack) -> None:
        self._shell, self._session, self._panes = shell, session, panes
        self._cells = NotebookCells(session)
        self._saved_files = 0
        listen(shell, undo, post_execute=self._take_report)  # It follows a silent run too, which is how a report comes.
        on_control_message(shell, "prompt_kit_action", PaneWidget.hear_urgently, undo)
        self._take_report()

    def _take_report(self) -> None:
        # VS Code says only this. On a remote server, its session's name is new at each start.
        if path := self._shell.user_ns.get("__vsc_ipynb_file__"):
            locate(self._session, Path(path))
        if not (sent := vars(self._shell).pop("prompt_kit_report", None)):
            return
        # The page may have a later extension than this kernel's kit.
        report = NotebookReport(**{each.name: sent[each.name] for each in fields(NotebookReport)})
        self._panes.follow_moves(self._cells.take(report))
        if report.saved_files != self._saved_files:
            self._saved_files = report.saved_files
            self._panes.doubt_all()

    def before_cell(self, cell_id: str | None) -> None:
        self._cells.forget(deleted_cells(self._shell) or ())
        is_reported = self._cells.is_reported
        self._session.doubt = _UNREPORTED if cell_id and has_keyboard(self._shell) and not is_reported else ""
        why = _REPORTED_LOSS if is_reported else "deleted or cut. If the cell is back, run it again."
        for kind, name in self._session.ownership.take_dropped():
            print(f"The {kind} {name!r} is gone, since its cell was {why}", file=sys.stderr, flush=True)
