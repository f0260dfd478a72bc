"""Finds the definitions whose cell was last run with an error, so that an older text still stands."""

import re
from collections import defaultdict

from ..syntax.cells import CELL_MAGIC
from .journal import CellRun, PythonRun, definition_key
from .session import Session

_DECORATED = re.compile(r"\.prompt\b[^@]*?def (\w+)")


def failed_definitions(session: Session) -> dict[str, PythonRun]:
    """By the definition's key."""
    defined_by: dict[str, set[str]] = defaultdict(set)
    failed: dict[str, PythonRun] = {}
    for run in (each for each in session.journal if isinstance(each, PythonRun)):
        keys = defined_by[run.cell_id] if run.cell_id else set()
        keys |= (defined := _defined(run))
        for key in keys:
            failed.pop(key, None)
        if has_failed(session, run):
            failed |= dict.fromkeys((keys | _meant(run)) - defined, run)
    standing = {definition_key(*key) for key in session.registry.defined()}
    return {key: run for key, run in sorted(failed.items()) if key in standing and not run.stale}


def has_failed(session: Session, run: PythonRun) -> bool:
    """A cell that the command stopped at a call to a model has not."""
    return run.failed_line is not None and run not in session.stopped_runs and not run.stale


def _defined(run: PythonRun) -> set[str]:
    keys = {definition_key(change.kind, change.name) for _, change in run.changes}
    return keys | {definition_key(each.cell.kind, each.cell.name) for _, each in run.inner if isinstance(each, CellRun)}


def _meant(run: PythonRun) -> set[str]:
    """What the text of a cell that failed would have defined. Not every front end says which cell it is."""
    keys = {definition_key("prompt", name) for name in _DECORATED.findall(run.typed)}
    if magic := CELL_MAGIC.match(run.typed):
        keys.add(f"{magic['kind']} {magic['name']!r}")
    return keys
