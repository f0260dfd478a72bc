"""Keeps a session in step with the notebook as the author sees it: where it is, and which cells it holds."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from ..syntax.cells import CELL_MAGIC
from .journal import CellRun, PythonRun
from .ownership import Claim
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
        locate(session, Path(report.root, report.path).expanduser())
        before, self._held[report.notebook] = self._held.get(report.notebook, set()), set(report.cells)
        has_run = session.ownership.cells_run
        unrun = {cell_id: text for cell_id, text in report.cells.items() if cell_id not in has_run}
        self._follow(before, report.cells)
        self.forget(before)
        return self._recall(unrun)

    def _recall(self, unrun: dict[str, str]) -> dict[str, str]:
        back = {}
        for cell_id, typed in self._session.ownership.cells_gone.items():
            # It may have been edited before it went. With no line left, it was emptied and used for something else.
            is_back = not set(_lines(typed)).isdisjoint(_lines(unrun.get(cell_id, "")))
            if heir := cell_id if is_back else _holder(typed, unrun):
                self._session.ownership.recall(cell_id, heir)
                back[cell_id] = heir
        return back

    def _follow(self, before: set[str], cells: dict[str, str]) -> None:
        """A definition goes with its opening, since a split or a merge gives ids with no regard to the text."""
        ownership = self._session.ownership
        new = {cell_id: text for cell_id, text in cells.items() if cell_id not in before}
        for cell_id in sorted(before & ownership.claims.keys()) if new else ():
            for key, claim in list(ownership.claims[cell_id].items()):
                heir = _heir(claim, cells.get(cell_id), new)
                if heir and key not in ownership.claims.get(heir, {}):
                    ownership.hand_over(key, cell_id, heir)
                    if cell_id in cells:  # One that went has its claim again if it comes back.
                        del ownership.claims[cell_id][key]

    def forget(self, cell_ids: Iterable[str]) -> None:
        """Spares those that a notebook is known to hold."""
        for cell_id in sorted(set(cell_ids).difference(*self._held.values())):
            self._session.ownership.forget(cell_id)


def _heir(claim: Claim, own: str | None, new: dict[str, str]) -> str | None:
    """The new cell that has the definition's opening, if the text of its own cell has lost that."""
    if own is not None and own.strip() == claim.run.typed.strip():
        return None
    if not (defined := _defined_by(claim.run.typed)):
        opening = _opening(claim)
        return None if not opening or _holds(own or "", opening) else _holder(opening, new)
    if (kept := _defined_by(own or "")) == defined:
        return None
    openings = {cell_id: found for cell_id, text in new.items() if (found := _defined_by(text))}
    renamed = next(iter(openings), None) if own and not kept else None  # The top half, before it was reported.
    return next((cell_id for cell_id, each in openings.items() if each == defined), renamed)


def _defined_by(text: str) -> tuple[str, ...] | None:
    return found.group("kind", "name") if (found := CELL_MAGIC.match(text)) else None


def _opening(claim: Claim) -> str:
    """A function down to its name, or the whole of another statement."""
    for node in ast.parse(claim.run.code).body if claim.line else ():
        first = min(each.lineno for each in [node, *getattr(node, "decorator_list", ())])
        if first <= claim.line <= (last := node.end_lineno or first):
            is_function = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
            return "\n".join(claim.run.code.split("\n")[first - 1 : node.lineno if is_function else last])
    return ""


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _holder(typed: str, cells: dict[str, str]) -> str | None:
    return next((cell_id for cell_id, text in cells.items() if _holds(text, typed)), None)


def _holds(text: str, typed: str) -> bool:
    """A pasted copy has a new id, and so has a cell that others were merged into, with blank lines between."""
    if typed.lstrip().startswith("%%"):
        return text.split() == typed.split()
    return "\n".join(["", *_lines(typed), ""]) in "\n".join(["", *_lines(text), ""])


def locate(session: Session, path: Path) -> None:
    """A kernel on another machine does not have the front end's folders, and may run on another system."""
    session.notebook_name = path.name if path.is_file() else PureWindowsPath(path).name
    session.notebook_path = path if path.is_file() else session.registry.folder.here(session.notebook_name)


def notebook_file(session: Session) -> Path | None:
    """Without the extension, a kernel keeps its notebook's first name, which another notebook may have taken since."""
    if session.notebook_path:
        return session.notebook_path
    guess = session.registry.folder.here(session.notebook_name or "")
    if not guess.is_file():
        return None
    if session.runs_each_cell_once or not (cells_run := session.ownership.cells_run):
        return guess
    import nbformat  # It is slow to load, and most kernels never need it.

    runs = [each for each in session.journal if isinstance(each, PythonRun)]
    defining = {run.typed for run in runs if run.changes or any(isinstance(each, CellRun) for _, each in run.inner)}
    try:
        saved = nbformat.read(guess, 4).cells
    except (OSError, ValueError, nbformat.ValidationError):  # Such as a Jupytext file.
        return guess
    return guess if any(cell.get("id") in cells_run or cell.source in defining for cell in saved) else None
