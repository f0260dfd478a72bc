"""Goes through the record once, and works out what each step needs, what it changes and what it did outside."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass

from ..session.journal import PythonRun, definition_key
from ..session.session import Session
from ..syntax.python_names import root_name
from ..tracking.modules import module_key
from ..tracking.process import NUMPY_RANDOM, RANDOM_STATES
from ..tracking.tracker import Observation
from . import vocabulary as words
from .acts import note_acts
from .changes import Changes, Reading
from .effects import EffectReader, is_showing
from .statements import CellDefinition, Code, Group, Statement, name_results, parts_of
from .steps import Step, flow_of
from .strings import names_in_strings, star_names
from .values import KernelValues

ALWAYS = module_key("prompt_kit")
"""What a statement changes if it is to be kept whatever the definitions need, as `kit.name = "a"` is."""
FIGURE = "the current figure"
_BRANCHING = (ast.If, ast.Try, ast.TryStar, ast.Match)


@dataclass
class Record:
    statements: list[Statement]
    looks_up: dict[str, set[str]]
    """For each name as it stands at the end, the names that the code in its value reads when it is called."""
    ever_looked_up: set[str]
    """The same for any definition, at any time."""


def analyse(session: Session) -> Record:
    parts = parts_of(session)
    groups = [part for part in parts if isinstance(part, Group)]
    code = [each for group in groups for each in group.code]
    name_results(code)
    last_writers = {path: each for each in groups if each.observation for path in each.observation.stores}
    analysis, stores = _Analysis(session, code), dict.fromkeys(last_writers, True)
    statements: list[Statement] = []
    for part in parts:
        if isinstance(part, Group):
            analysis.take(part, stores)
            stores |= {path: False for path, each in last_writers.items() if each is part}
            statements += part.code
        else:
            analysis.define(part.key, part.looks_up if isinstance(part, CellDefinition) else set())
            statements.append(part)
    _release_settings_made_again(code)
    return Record(statements, analysis.looks_up, analysis.ever_looked_up)


def closure(names: Iterable[str], looks_up: dict[str, set[str]]) -> set[str]:
    """What is looked up, at any depth, by the code behind these names."""
    found: set[str] = set()
    pending = list(names)
    while pending:
        fresh = looks_up.get(pending.pop(), found) - found
        found |= fresh
        pending += fresh
    return found


class _Analysis:
    def __init__(self, session: Session, code: list[Code]) -> None:
        for step in (step for each in code for step in each.steps if "*" in step.names.binds):
            step.names.binds = star_names(step.own)
        self._all_names = {*session.namespace}.union(*(each.binds for each in code))
        self._values = KernelValues(session.namespace, session.kit)
        self._tables = set(filter(self._values.is_table, self._all_names))
        self._reader = EffectReader(self._values)
        self._changes = Changes(self._values, self._all_names, self._reader.imported)
        self.looks_up: dict[str, set[str]] = {}
        self.ever_looked_up: set[str] = set()
        self._in_strings: set[str] = set()
        self._seeded: set[str] = set()
        self._from_trials: set[str] = set()
        self._changed_imports: set[str] = set()
        self._plotting_cell: PythonRun | None = None
        self._figures: set[str] = set()

    def define(self, key: str, looks_up: set[str]) -> None:
        self.looks_up[key] = looks_up
        self.ever_looked_up |= looks_up

    def take(self, group: Group, stores: dict[str, bool]) -> None:
        seen = group.observation
        steps = [(code, step) for code in group.code for step in code.steps]
        asked = bool(seen and seen.asked_kit and len(steps) == 1)
        readings = [self._read(code, step, asked) for code, step in steps]
        note_acts(readings, seen, self._values, stores)
        self._note_definitions(group, readings)
        self._changes.settle(readings, seen)
        for reading in readings:
            step = reading.step
            for name in step.changes | step.guesses | (set() if seen else step.touches) if reading.carries else ():
                self.looks_up.setdefault(name, set()).update(reading.carries)
            self._changed_imports |= (step.changes | step.guesses | step.touches) & self._reader.imported.keys()
            self._note_figure(reading)
            self._note_rows(step)
            self._note_replacing(step)
        for state in RANDOM_STATES:
            self._note_draws(readings, state, seen)
        for name, names in seen.looks_up.items() if seen else ():
            self.looks_up[name] = self.looks_up.get(name, set()) & (names | self._in_strings)

    def _read(self, code: Code, step: Step, asked: bool) -> Reading:
        names = step.names
        in_strings = names_in_strings(step.own, self._all_names, self._tables)
        self._in_strings |= in_strings
        names.reads_later |= in_strings
        effects = self._reader.read(step.own, is_displayed=code.is_displayed and step.node is code.node)
        carries = names.reads_later.union(*(self.looks_up.get(name, ()) for name in names.reads))
        if effects.runs_code:
            # A function that is only being defined is not called, unless it is a refresh function.
            is_definition = isinstance(step.own, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
            is_refresh = any(".refresh" in ast.unparse(each) for each in getattr(step.own, "decorator_list", ()))
            called = names.reads_later if is_refresh or not is_definition else set()
            step.needs |= called | closure(names.reads | called, self.looks_up)
        step.runs_code, step.asks_kit = effects.runs_code, effects.asks_kit or asked
        step.varies_by_start = effects.reads_date
        step.is_trial = step.asks_kit or not self._from_trials.isdisjoint(names.reads)
        step.is_output |= effects.plots or is_showing(step.own)
        effects.receivers = set() if step.is_output else effects.receivers
        step.replaces |= effects.replaces
        is_certain = not (code.failed or any(isinstance(each.node, _BRANCHING) for each in step.enclosing))
        for name in names.binds:
            self.looks_up[name] = carries | (set() if is_certain else self.looks_up.get(name, set()))
        if step.is_trial:
            self._from_trials |= names.binds | set(filter(str.isidentifier, effects.targets))
        else:
            self._from_trials -= names.binds
        return Reading(code, step, effects, carries)

    def _note_definitions(self, group: Group, readings: list[Reading]) -> None:
        callers = [each for each in readings if not each.step.is_output] or readings
        definers = [each for each in callers if any(map(self._values.is_kit, each.reaches))]
        importers = [each for each in callers if each.step.runs_code or each.step.is_import]
        definers = definers or importers or callers
        bound_here: set[str] = set()
        for change in group.changes:
            key = definition_key(change.kind, change.name)
            self.define(key, set().union(*(each.carries for each in definers)))
            if change.removed and key not in bound_here:
                definers[0].step.needs.add(key)
            bound_here.add(key)
            definers[0].step.replaces.add(key)
            for each in definers:
                each.step.changes.add(key)
                each.step.definitions.add(key)
        for each in readings:
            code, node = each.code, each.step.own
            sets_up_kit = any(map(self._values.is_kit, each.effects.targets | each.effects.likely))
            may_define = not code.run.watched and not each.step.asks_kit and self._calls_kit(node)
            is_future = isinstance(node, ast.ImportFrom) and node.module == "__future__"
            if (sets_up_kit or may_define or is_future) and not code.failed:
                each.step.changes.add(ALWAYS)
            if may_define:
                self.define(ALWAYS, self.looks_up.get(ALWAYS, set()) | each.carries)

    def _calls_kit(self, node: ast.stmt) -> bool:
        callees = [each.func for each in ast.walk(node) if isinstance(each, ast.Call)]
        own = getattr(node, "decorator_list", None)
        return any(self._values.is_kit(root_name(each)) for each in (callees if own is None else own))

    def _note_figure(self, reading: Reading) -> None:
        """pyplot draws on the latest figure, and a notebook starts each cell with none."""
        step = reading.step
        if not reading.effects.plots:
            return
        if self._plotting_cell is not reading.code.cell:
            self._plotting_cell, self._figures = reading.code.cell, set()
            step.replaces.add(FIGURE)
        elif any(map(words.TAKING_A_FIGURE.fullmatch, reading.effects.called)):
            step.needs.add(FIGURE)
        if not step.acts:
            step.guesses |= {FIGURE, *self._figures, *filter(self._values.is_plot, step.names.reads)}
        self._figures.update(filter(self._values.is_plot, step.names.binds))

    def _note_rows(self, step: Step) -> None:
        """A cursor holds the rows of its last query, where nothing can look."""
        methods = {node.value: node.attr for node in ast.walk(step.own) if isinstance(node, ast.Attribute)}
        for node in ast.walk(step.own) if step.runs_code else ():
            if isinstance(node, ast.Name) and node.id in step.names.reads and self._values.is_database(node.id):
                method, rows = methods.get(node, ""), f"the rows of {node.id}"
                is_iterated = not method and self._values.has(node.id, "fetchall", "__iter__")
                if method == "execute":
                    step.changes.add(rows)
                    step.replaces.add(rows)
                elif method.startswith(("fetch", "description")) or is_iterated:
                    step.changes.add(rows)
                    step.needs.add(rows)

    def _note_draws(self, readings: list[Reading], state: str, seen: Observation | None) -> None:
        """Until there is a seed, one state is as good as another, and no draw needs those before it."""
        drawing = [each for each in readings if state in each.effects.draws]
        if not (drawing or any(state in each.effects.seeds for each in readings)):
            calling = [each for each in readings if each.effects.called]
            likely = [each for each in calling if any(map(words.DRAWING_UNASKED.fullmatch, each.effects.called))]
            drawing = (likely or calling) if seen else likely if state == NUMPY_RANDOM else []
        for each in readings:
            step, draws = each.step, each in drawing and (seen is None or state in seen.changed)
            if state in each.effects.seeds:
                self._seeded.add(state)
                step.changes.add(state)
                is_plain = step.parent is None and isinstance(step.own, ast.Expr) and not step.needs
                (step.replaces if is_plain else step.needs).add(state)
            elif draws and state in self._seeded:
                (step.doubts if step.is_trial or (step.harm and not each.code.directive) else step.changes).add(state)
                step.needs.add(state)
            elif draws:
                # Libraries use `random` for ids and delays, and NumPy's state for their results.
                step.draws_unseeded = state in each.effects.draws or bool(seen and state == NUMPY_RANDOM)
                step.varies_by_start |= state in each.effects.draws

    def _note_replacing(self, step: Step) -> None:
        if step.parent:
            return
        replaced = step.names.binds if isinstance(step.own, ast.ImportFrom) else flow_of(step.node).replaces
        if step.is_import:  # A second import gives the same object, changes and all.
            replaced = replaced - {name for name in self._changed_imports if not self._values.is_kit(name)}
        else:
            self._changed_imports -= step.names.binds
        step.replaces |= replaced


def _release_settings_made_again(code: list[Code]) -> None:
    """A setting is kept for its own sake, but not once its cell has run again and set the same thing."""
    set_later: set[tuple[str | None, str]] = set()
    for statement in reversed(code):
        step = statement.steps[0]
        if isinstance(statement.node, ast.Assign) and any(each.startswith(module_key("")) for each in step.changes):
            settings = {(statement.cell.cell_id, ast.unparse(target)) for target in statement.node.targets}
            if statement.cell.superseded and settings <= set_later:
                step.changes.clear()
            set_later |= settings
