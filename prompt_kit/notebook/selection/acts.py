"""Lays what a statement did outside the process to its steps, and adds what could not be watched."""

import ast

from ..tracking.databases import opens_a_database
from ..tracking.modules import is_local, package_of
from ..tracking.outside import Act
from ..tracking.tracker import Observation
from . import vocabulary as words
from .changes import Reading
from .values import KernelValues


def note_acts(readings: list[Reading], seen: Observation | None, values: KernelValues) -> None:
    for (act, lines), subject in seen.acts.items() if seen else ():
        for reading in _at(lines, readings) or _able(readings, is_unheard=not lines):
            reading.step.acts.setdefault(act, subject)
    for reading in (each for each in readings if each.effects.called):
        step, effects = reading.step, reading.effects
        step.is_remote = any(map(values.is_remote, effects.uses))
        for name in step.names.binds:
            values.on_disk.pop(name, None)
            if values.is_database(name) and (step.is_remote or effects.called & {"duckdb.connect", "sqlite3.connect"}):
                is_in_memory = any(":memory:" in each for each in effects.texts) or "connect()" in ast.unparse(step.own)
                values.on_disk[name] = step.is_remote or not is_in_memory
        # A driver may not show a write, and one that found no row this time may find one at the next start.
        if step.is_remote and any(map(words.WRITING_SQL.search, effects.texts)):
            step.acts.setdefault(Act.WRITE, "to a database")
        if not seen and any(map(words.STARTING.match, effects.called)):
            step.acts[Act.START] = "a program"
        if not seen and (unknown := _unguarded(reading, values)):
            step.acts[Act.UNKNOWN] = unknown[0]


def _at(lines: tuple[int, ...], readings: list[Reading]) -> list[Reading]:
    """Those on that line, in the innermost cell that was running."""
    outermost = min(len(each.code.runs) for each in readings)
    for depth, line in reversed(list(enumerate(lines))):
        in_cell = [each for each in readings if len(each.code.runs) == outermost + depth]
        around = [each for each in in_cell if each.step.first_line <= line <= (each.step.node.end_lineno or 0)]
        if inner := [each for each in around if not any(other.step.parent is each.step for other in around)]:
            return inner
    return []


def _able(readings: list[Reading], is_unheard: bool) -> list[Reading]:
    """Where only the files tell that the statement wrote, or its line is not known."""
    calling = [each for each in readings if each.effects.called or each.step.asks_kit or each.code.magic]
    calling = [each for each in calling if not each.step.is_output] or calling
    meant = [each for each in calling if each.effects.receivers - each.effects.targets or not each.effects.targets]
    return [each for each in meant or calling if not (is_unheard and opens_a_database(each.step.own))]


def _unguarded(reading: Reading, values: KernelValues) -> list[str]:
    """The libraries and the objects through which it could write where verification would not stop it."""
    packages = {package_of(each) for each in reading.effects.called if "." in each} - words.GUARDED_PACKAGES
    libraries = {each for each in packages - words.PLOTTING_PACKAGES if not is_local(each)}
    return sorted(libraries) or sorted(filter(values.hides_state, reading.effects.uses | reading.step.names.binds))
