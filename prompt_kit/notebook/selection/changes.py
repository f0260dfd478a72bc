"""Decides which step of a statement changed what, and how sure that is."""

import ast
from collections.abc import Container
from dataclasses import dataclass, field
from enum import IntEnum

from ..syntax.python_names import names_in
from ..tracking.outside import Act
from ..tracking.process import RANDOM_STATES, variable_of
from ..tracking.tracker import Observation
from .effects import Effects
from .magics import magic_inside
from .statements import Code
from .steps import Step
from .values import KernelValues
from .vocabulary import READING_SQL, WRITING_SQL

_LOOKING = {"dir", "help", "isinstance", "len", "repr", "str", "type"}


class Level(IntEnum):
    """`Step` has a set for each, and says what it means."""

    DOUBT = 1
    TOUCH = 2
    GUESS = 3
    CHANGE = 4


@dataclass(eq=False)
class Reading:
    """A step, with what its source says."""

    code: Code
    step: Step
    effects: Effects
    carries: set[str]
    """What the code that it defines or passes on will look up."""
    named: set[str] = field(default_factory=set)
    """What it says that it changes, also through a function or a loop's variable."""
    levels: dict[str, Level] = field(default_factory=dict)

    @property
    def reaches(self) -> set[str]:
        return self.step.names.reads | self.step.needs

    @property
    def is_active(self) -> bool:
        return bool(self.effects.called or self.named)

    def note(self, names: set[str], level: Level) -> None:
        self.levels |= {name: max(level, self.levels.get(name, level)) for name in names}


class Changes:
    def __init__(self, values: KernelValues, names: set[str], imported: Container[str]) -> None:
        self._values, self._names, self._imported = values, names, imported
        self._related: dict[str, set[str]] = {}
        """Names that met in a step with one that was not seen whole, and so may lead to the same objects."""

    def settle(self, readings: list[Reading], seen: Observation | None) -> None:
        """For the steps that were watched as one."""
        _note_named(readings)
        for each in readings:
            if each.step.parent or not each.code.failed:  # Most statements fail before they have changed anything.
                each.note(each.effects.targets, Level.CHANGE)
                self._note_unseen(each, seen)
        if seen:
            _note_seen(readings, seen)
        for each in readings:
            step = each.step
            sets = dict(zip(Level, [step.doubts, step.touches, step.guesses, step.changes], strict=True))
            for name, level in each.levels.items():
                if name in self._names or not name.isidentifier():
                    sets[level if self._counts(each, name, level, seen) else Level.DOUBT].add(name)

    def _note_unseen(self, reading: Reading, seen: Observation | None) -> None:
        """What the step may have changed where the tracker could not look."""
        effects, step, values = reading.effects, reading.step, self._values
        whole = seen.seen_whole - seen.seen_in_part if seen else set()
        unseen = set(filter(values.can_change, (reading.reaches & self._names) - whole))
        related = self._relate(step, unseen, reading.reaches)
        if reading.is_active or not seen:
            reading.note(related, Level.DOUBT)
        if not seen:
            reading.note(effects.likely, Level.TOUCH)
            if reading.code.magic and not step.is_output:  # Nothing is known of it but the names on its line.
                reading.note(set(reading.code.magic.line.split()) & self._names, Level.DOUBT)
        reading.note({name for name in effects.likely - whole if not name.isidentifier()}, Level.CHANGE)
        if (reading.named or effects.called - _LOOKING) and not (step.is_output or _only_queries(effects)):
            for name in (name for name in unseen if values.hides_state(name) and not values.is_table(name)):
                reading.note(values.sharing_hidden_state(name), Level.TOUCH)
        for name in (reading.named | effects.receivers) & unseen:
            reading.note(values.sharing_hidden_state(name), Level.GUESS if seen else Level.TOUCH)
        # `nx.add_path(graph, stops)` is for the graph. With nothing to show for it, a call may be for its library.
        if not (seen and seen.touched) and not any(map(values.can_change, effects.receivers & self._names)):
            reading.note({name for name in effects.receivers if not name.isidentifier()}, Level.TOUCH)

    def _relate(self, step: Step, unseen: set[str], reaches: set[str]) -> set[str]:
        related = {name for name in unseen if name not in self._imported}
        related = related.union(*(self._related.get(name, ()) for name in reaches))
        for name in step.names.binds - step.names.reads if not step.parent else ():
            self._related.pop(name, set()).discard(name)
        group = related | step.names.binds | step.changes
        self._related |= dict.fromkeys(group if related else (), group)
        return related

    def _counts(self, reading: Reading, name: str, level: Level, seen: Observation | None) -> bool:
        """A step that should not run again counts only for what it is meant to change. Verification does the rest."""
        effects, step = reading.effects, reading.step
        if name in effects.targets or reading.code.directive:
            return True
        if step.is_trial:
            return name in effects.likely & step.names.reads
        if level is Level.CHANGE:
            return not (step.harm and name.isidentifier()) or effects.is_for_effect
        if effects.plots or step.acts.keys() & {Act.WRITE, Act.START, Act.UNKNOWN}:
            return False  # What it did is still there when the server starts.
        if step.is_remote and not self._only_hands_to(name, reading, seen):
            return False
        if step.is_output:  # Printing an object only fills its caches, unless it is used up as an iterator is.
            return self._values.has(name, "__next__")
        if step.harm:  # As `store.add(texts)`, which pays to fill a store in memory. An upload changes nothing here.
            is_filled = self._values.hides_state(name) or bool(seen and name in seen.changed_inside)
            return level is Level.GUESS and effects.is_for_effect and is_filled
        return level is Level.GUESS or not (step.acts or reading.code.cell.superseded)

    def _only_hands_to(self, name: str, reading: Reading, seen: Observation | None) -> bool:
        """Whether a library's object merely gets a path or a function that leads outside, as in `graph.add_node(f)`."""
        if self._values.has_authors_methods(name) or any(map(self._values.is_remote, reading.step.names.reads)):
            return False
        if any(map(self._values.is_remote, reading.effects.uses)):
            return bool(seen and name in seen.changed_inside)
        return name in reading.effects.receivers


def _note_named(readings: list[Reading]) -> None:
    nodes = (node for each in readings for node in ast.walk(each.step.own))
    loops = [node for node in nodes if isinstance(node, ast.For | ast.comprehension)]
    for each in readings:
        each.named = each.effects.targets | each.effects.likely
        for loop in reversed(loops):
            if each.named & names_in(loop.target).binds:
                each.named |= names_in(loop.iter).reads


def _note_seen(readings: list[Reading], seen: Observation) -> None:
    for name in seen.touched - RANDOM_STATES.union(*(each.step.names.binds for each in readings)):
        is_sure = name in seen.changed | seen.bound | seen.deleted
        for each in _makers(name, seen, readings):
            each.note({name}, Level.CHANGE if is_sure else Level.GUESS)
            if each.code.magic and name in seen.bound | seen.deleted:
                each.step.replaces.add(name)
                each.step.names.binds |= {name} - seen.deleted
        for each in (each for each in readings if each.is_active and not each.step.is_output):
            each.note({name}, Level.DOUBT)


def _makers(name: str, seen: Observation, readings: list[Reading]) -> list[Reading]:
    """The steps whose source says that they change it; failing those, the ones that might."""
    working = [each for each in readings if not each.step.is_output]
    is_rebound, is_variable = name in seen.bound | seen.deleted, name.isidentifier()
    candidates = [
        [each for each in readings if name in each.named or (name in each.effects.receivers and each.step.is_safe)],
        [each for each in readings if name in each.effects.receivers],
        [each for each in readings if variable_of(name) and any(map(variable_of, each.named))],
        [each for each in working if is_rebound and magic_inside(each.step.own)],
        [each for each in readings if is_variable and seen.touched & (each.named | each.effects.receivers)],
        [each for each in readings if is_variable and each.is_active and seen.touched & each.reaches],
        [each for each in working if each.step.runs_code],
        working,
    ]
    return next(filter(None, candidates), readings)


def _only_queries(effects: Effects) -> bool:
    is_query = any(map(READING_SQL.match, effects.texts)) and not any(map(WRITING_SQL.search, effects.texts))
    return is_query and bool({"execute", "query", "sql", "duckdb"} & effects.called)
