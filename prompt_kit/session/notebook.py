"""Keeps a session in step with the notebook as the author sees it: where it is, and which cells it holds."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from .journal import CellRun, PythonRun
from .session import Session


@dataclass(frozen=True, kw_only=True)
class NotebookReport:
    """What the JupyterLab extension sends, from `frontend/extension/reporter.ts`."""

    notebook: str
    """The same through a rename and a reload. Several notebooks can share a kernel."""
    root: str
    path: str
    cells: dict[str, str]
    """The text of each code cell that has any, by its id."""
    saved_files: int


class NotebookCells:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._held: dict[str, set[str]] = {}

    @property
    def is_reported(self) -> bool:
        return bool(self._held)

    def take(self, report: NotebookReport) -> dict[str, str]:
        """Gives the cells that came back, each with its id now."""
        session = self._session
        path = Path(report.root, report.path).expanduser()
        session.notebook_name = path.name
        # A kernel on another machine does not have the server's folders.
        session.notebook_path = path if path.is_file() else session.registry.folder.here(path.name)
        before, self._held[report.notebook] = self._held.get(report.notebook, set()), set(report.cells)
        has_run = session.ownership.cells_run
        unrun = {cell_id: text for cell_id, text in report.cells.items() if cell_id not in has_run}
        self.forget(before)
        back = self._recall(unrun)
        self._follow_splits(report.cells, unrun)
        return back

    def _recall(self, unrun: dict[str, str]) -> dict[str, str]:
        back = {}
        for cell_id, typed in self._session.ownership.cells_gone.items():
            # It may have been edited before it went. With no line left, it was emptied and used for something else.
            is_back = not _lines(typed).isdisjoint(_lines(unrun.get(cell_id, "")))
            if heir := cell_id if is_back else _holder(typed, unrun):
                self._session.ownership.recall(cell_id, heir)
                back[cell_id] = heir
        return back

    def _follow_splits(self, cells: dict[str, str], unrun: dict[str, str]) -> None:
        """Only one half of a split cell keeps the id."""
        ownership = self._session.ownership
        for cell_id in sorted(ownership.cells_run & cells.keys()) if unrun else ():
            for key, statement in ownership.statements(cell_id).items():
                if not _holds(cells[cell_id], statement) and (heir := _holder(statement, unrun)):
                    ownership.hand_over(key, cell_id, heir)

    def forget(self, cell_ids: Iterable[str]) -> None:
        """Spares those that a notebook is known to hold."""
        for cell_id in sorted(set(cell_ids).difference(*self._held.values())):
            self._session.ownership.forget(cell_id)


def _lines(text: str) -> set[str]:
    return {line.strip() for line in text.splitlines()} - {""}


def _holder(typed: str, cells: dict[str, str]) -> str | None:
    return next((cell_id for cell_id, text in cells.items() if _holds(text, typed)), None)


def _holds(text: str, typed: str) -> bool:
    """A pasted copy has a new id, and so has a cell that Python cells were merged into."""
    text, typed = text.strip(), typed.strip()
    return text == typed or (not typed.startswith("%%") and f"\n{typed}\n" in f"\n{text}\n")


def notebook_file(session: Session) -> Path | None:
    """Without the extension, a kernel keeps its notebook's first name, which another notebook may have taken since."""
    if session.notebook_path:
        return session.notebook_path
    guess = session.registry.folder.here(session.notebook_name or "")
    if not guess.is_file():
        return None
    if not (cells_run := session.ownership.cells_run):
        return guess
    import nbformat  # It is slow to load, and most kernels never need it.

    runs = [each for each in session.journal if isinstance(each, PythonRun)]
    defining = {run.typed for run in runs if run.changes or any(isinstance(each, CellRun) for _, each in run.inner)}
    try:
        saved = nbformat.read(guess, 4).cells
    except (OSError, ValueError, nbformat.ValidationError):  # Such as a Jupytext file.
        return guess
    return guess if any(cell.get("id") in cells_run or cell.source in defining for cell in saved) else None
