"""Lays what a statement did outside the process to its steps, and adds what could not be watched."""

import ast
import os
from collections.abc import Collection
from pathlib import Path

from ..syntax.python_names import root_name
from ..tracking.databases import opens_a_database
from ..tracking.modules import is_local, package_of
from ..tracking.outside import Act
from ..tracking.tracker import Observation
from . import vocabulary as words
from .changes import Reading
from .steps import first_line
from .values import KernelValues


def note_acts(readings: list[Reading], seen: Observation | None, values: KernelValues, stores: dict[str, bool]) -> None:
    """`stores` are the files that libraries keep, each with whether this statement or a later one wrote it."""
    able, writers = _able(readings), set()
    for (act, lines), subject in seen.acts.items() if seen else ():
        for reading in _at(lines, readings) or able:
            reading.step.acts.setdefault(act, subject)
    able = [each for each in able if not opens_a_database(each.step.own)]
    for path in sorted(seen.unheard if seen else (), key=lambda path: (len(path), path)):
        saving = [each for each in able if any(os.path.basename(path) in text for text in each.effects.texts)]  # noqa: PTH119
        for reading in [each for each in saving if isinstance(each.step.own, ast.Expr)] or able:
            reading.step.acts.setdefault(Act.WRITE, path)
            writers.add(reading)
    for reading in readings:
        step, effects = reading.step, reading.effects
        named = _named(stores, effects.texts) if effects.called else []
        opens_a_store = reading in writers or any(stores[each] for each in named)
        is_query = not (effects.receivers or values.reopened.isdisjoint(effects.uses))
        step.is_remote = bool(effects.called) and any(map(values.is_remote, effects.uses))
        # A driver may not show a write, and one that found no row this time may find one at the next start.
        if step.is_remote and any(map(words.WRITING_SQL.search, effects.texts)):
            step.acts.setdefault(Act.WRITE, "to a database")
        # So may `drop_table`, or a branch that did not run, once the store is there.
        _note_opened(reading, values, opens_a_store, bool(named))
        step.is_remote |= opens_a_store or is_query
        if not seen and effects.called and (unknown := _unguarded(reading, values)):
            step.acts[Act.UNKNOWN] = unknown[0]


def _named(files: Collection[str], texts: set[str]) -> list[str]:
    places = (os.path.abspath(os.path.expanduser(text)) for text in (texts if files else ()))  # noqa: PTH100, PTH111
    apart = tuple(place for place in places if not str(Path.cwd()).startswith(place))
    return [file for file in files if file.startswith(apart)]


def _note_opened(reading: Reading, values: KernelValues, opens_a_store: bool, names_one: bool) -> None:
    step, effects = reading.step, reading.effects
    root = root_name(getattr(step.own, "value", step.own)) or ""
    is_written, is_reopened = opens_a_store or values.on_disk.get(root), names_one or root in values.reopened
    for name in step.names.binds:
        values.on_disk.pop(name, None)
        values.reopened.discard(name)
        if values.is_database(name):
            if step.is_remote or effects.called & {"duckdb.connect", "sqlite3.connect"}:
                is_in_memory = any(":memory:" in each for each in effects.texts) or "connect()" in ast.unparse(step.own)
                values.on_disk[name] = step.is_remote or not is_in_memory
        elif (is_written or is_reopened) and values.hides_state(name) and not values.is_table(name):
            values.on_disk |= {name: True} if is_written else {}
            values.reopened.add(name)


def _at(lines: tuple[int, ...], readings: list[Reading]) -> list[Reading]:
    """Those on that line, in the innermost cell that was running."""
    outermost = min(len(each.code.runs) for each in readings)
    for depth, line in reversed(list(enumerate(lines))):
        in_cell = [each for each in readings if len(each.code.runs) == outermost + depth]
        around = [each for each in in_cell if first_line(each.step.node) <= line <= (each.step.node.end_lineno or 0)]
        if inner := [each for each in around if not any(other.step.parent is each.step for other in around)]:
            return inner
    return []


def _able(readings: list[Reading]) -> list[Reading]:
    """Where only the files tell that the statement wrote, or its line is not known."""
    calling = [each for each in readings if each.effects.called or each.step.asks_kit or each.code.magic]
    calling = [each for each in calling if not each.step.is_output] or calling
    meant = [each for each in calling if each.effects.receivers - each.effects.targets or not each.effects.targets]
    return meant or calling


def _unguarded(reading: Reading, values: KernelValues) -> list[str]:
    """The libraries and the objects through which it could write where verification would not stop it."""
    packages = {package_of(each) for each in reading.effects.called if "." in each} - words.FAMILIAR_PACKAGES
    libraries = {each for each in packages - words.PLAIN_CLIENTS - words.PLOTTING_PACKAGES if not is_local(each)}
    libraries.update(filter(words.STARTING.match, reading.effects.called))
    return sorted(libraries) or sorted(filter(values.hides_state, reading.effects.uses | reading.step.names.binds))
