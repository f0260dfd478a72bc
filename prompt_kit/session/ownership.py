"""Which cell made which definition, as cells are run again, renamed, copied, split, deleted and brought back."""

import ast
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from ..runtime.catalog.registry import Key, Registry
from .journal import PythonRun

Made = dict[Key, Any]
"""What a cell defined: a `Cell` for its magic, and the definition for Python."""


@dataclass
class _GoneCell:
    runs: list[PythonRun]
    flags: list[tuple[bool, bool]]
    """Whether each run was stale, and superseded."""
    made: Made
    successors: dict[Key, Any] = field(default_factory=dict)
    """What took the place of each of its definitions, if anything."""


class Ownership:
    def __init__(
        self,
        registry: Registry,
        put_back: Callable[[Key, Any, list[PythonRun]], bool],
        remove: Callable[[Key], object],
    ) -> None:
        """`put_back` gets what a cell made and that cell's runs, and says whether it could be defined again."""
        self._registry, self._put_back, self._remove = registry, put_back, remove
        self.owners: dict[Key, str | None] = {}
        self._made_by_cell: dict[str, Made] = {}
        """In the order in which the cells last defined anything."""
        self._runs_by_cell: dict[str, list[PythonRun]] = {}
        self._gone: dict[str, _GoneCell] = {}
        self._dropped: list[Key] = []

    @property
    def cells_run(self) -> set[str]:
        return set(self._runs_by_cell)

    @property
    def cells_gone(self) -> dict[str, str]:
        """The text that each last ran, by its id."""
        return {cell_id: gone.runs[-1].typed for cell_id, gone in list(self._gone.items())}

    def note_run(self, cell_id: str, run: PythonRun, made: Made) -> None:
        self._gone.pop(cell_id, None)
        earlier = self._runs_by_cell.setdefault(cell_id, [])
        for each in earlier:
            each.stale = each.typed != run.typed
            each.superseded = each.superseded or run.failed_line is None
        earlier.append(run)
        made_before = self._made_by_cell.get(cell_id, {})
        if made:
            self._made_by_cell.pop(cell_id, None)
        if run.failed_line is None and any(each.stale for each in earlier):
            self._made_by_cell[cell_id] = made
            self._drop(cell_id, made_before.keys() - made.keys())
        else:
            self._made_by_cell[cell_id] = made_before | made

    def forget(self, cell_id: str) -> None:
        """For a cell that the notebook no longer holds. Its definitions go with it."""
        if not (runs := self._runs_by_cell.pop(cell_id, [])):
            return
        made = self._made_by_cell.pop(cell_id, {})
        owned = [key for key in made if self.owners.get(key) == cell_id and self._definition(key)]
        gone = self._gone[cell_id] = _GoneCell(runs, [(run.stale, run.superseded) for run in runs], made)
        for run in runs:
            run.stale = run.superseded = True
        self._dropped += self._drop(cell_id, made)
        gone.successors = {key: self._definition(key) for key in owned}

    def recall(self, cell_id: str, new_id: str) -> None:
        """Undoes `forget`, but for the names that have been defined again since."""
        gone = self._gone.pop(cell_id)
        for run, (stale, superseded) in zip(gone.runs, gone.flags, strict=True):
            run.cell_id, run.stale, run.superseded = new_id, stale, superseded
        self._runs_by_cell.setdefault(new_id, []).extend(gone.runs)
        self._made_by_cell[new_id] = self._made_by_cell.pop(new_id, {}) | gone.made
        for key, successor in gone.successors.items():
            if self._definition(key) is successor:
                self._restore(key)

    def statements(self, cell_id: str) -> dict[Key, str]:
        """The text of the Python statement that made each of the cell's definitions."""
        run, made = self._runs_by_cell[cell_id][-1], self._made_by_cell.get(cell_id, {})
        lines = {(change.kind, change.name): line for line, change in run.changes if not change.removed}
        if not lines:
            return {}
        text = run.code.split("\n")
        found: dict[Key, str] = {}
        for node in ast.parse(run.code).body:
            first = min(each.lineno for each in [node, *getattr(node, "decorator_list", ())])
            last = node.end_lineno or first
            keys = [key for key, line in lines.items() if first <= line <= last and key in made]
            found |= dict.fromkeys(keys, "\n".join(text[first - 1 : last]))
        return found

    def hand_over(self, key: Key, cell_id: str, new_id: str) -> None:
        """For a definition whose statement is now in another cell."""
        run, runs = self._runs_by_cell[cell_id][-1], self._runs_by_cell.setdefault(new_id, [])
        if run not in runs:
            runs.append(run)
        self._made_by_cell.setdefault(new_id, {})[key] = self._made_by_cell[cell_id].pop(key)
        if self.owners.get(key) == cell_id:
            self.owners[key] = new_id

    def take_dropped(self) -> list[Key]:
        """The definitions that went with their cells since the last call, and have not come back."""
        dropped, self._dropped = self._dropped, []
        return [key for key in dict.fromkeys(dropped) if not self._definition(key)]

    def _definition(self, key: Key) -> Any:
        return self._registry.table(key[0]).get(key[1])

    def _drop(self, cell_id: str, keys: Iterable[Key]) -> list[Key]:
        dropped = []
        for key in sorted(keys):
            if self.owners.get(key) == cell_id and self._definition(key) and not self._restore(key):
                self._remove(key)
                dropped.append(key)
        return dropped

    def _restore(self, key: Key) -> bool:
        """A copied cell that is run and then renamed must not take the original's definition away."""
        for cell_id, made in reversed(self._made_by_cell.items()):
            if key in made and self._put_back(key, made[key], self._runs_by_cell[cell_id]):
                self.owners[key] = cell_id
                return True
        return False
