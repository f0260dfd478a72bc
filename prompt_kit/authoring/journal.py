"""The record of what ran in a kernel, in order. An export is selected from it."""

from dataclasses import dataclass, field

from ..runtime.registry import Change
from .cells import Cell


@dataclass
class PythonRun:
    """One run of a code cell."""

    label: str
    """How a message names the cell."""
    code: str = ""
    """As it ran: a magic or a shell escape is a call on `get_ipython()`."""
    typed: str = ""
    cell_id: str | None = None
    failed_line: int | None = None
    rebound: set[str] = field(default_factory=set)
    """The names that pointed at something else afterwards."""
    redefines: bool = False
    """One of those had a value before."""
    changes: list[tuple[int, Change]] = field(default_factory=list)
    """What it did to the collection, by the line of its top-level code that was running."""
    watched: bool = True
    """False if some of it ran before the extension was loaded, so that `changes` may lack some."""
    stale: bool = False
    """Its cell has since been edited or deleted."""
    superseded: bool = False
    """Its cell has since been run again or deleted."""


@dataclass
class CellRun:
    label: str
    cell: Cell


@dataclass
class Removal:
    label: str
    change: Change


Entry = PythonRun | CellRun | Removal
