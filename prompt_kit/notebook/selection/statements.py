"""The record as a list of statements, with those that a magic ran in their place."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce
from operator import or_

from ...runtime.catalog.registry import Change
from ...runtime.hints import shorten
from ..session.journal import CellRun, FrozenValue, JournalEntry, PythonRun, Removal, definition_key
from ..session.session import Session
from ..syntax.cells import Cell, PromptCell
from ..syntax.expressions import Expression
from ..syntax.python_names import SourceText
from ..tracking.tracker import Observation
from .magics import OWN_MAGICS, Magic, magic_of, parse_quietly, with_plain_python
from .steps import Step, first_line, steps_of


@dataclass(eq=False)
class Statement:
    label: str

    @property
    def where(self) -> str:
        return self.label


@dataclass(eq=False, kw_only=True)
class Code(Statement):
    runs: list[PythonRun]
    """Its own, then those of the magics that ran it."""
    node: ast.stmt
    text: SourceText
    previous_line: int
    """Where the statement before it in the cell ends."""
    steps: list[Step]
    failed: bool = False
    is_displayed: bool = False
    result_names: set[str] = field(default_factory=set)
    """Those of `_` and `_5` that IPython gave its value, and that the notebook reads."""

    @property
    def run(self) -> PythonRun:
        return self.runs[0]

    @property
    def cell(self) -> PythonRun:
        return self.runs[-1]

    @property
    def directive(self) -> str | None:
        return next(filter(None, (run.directive for run in self.runs)), None)

    @property
    def whole(self) -> bool:
        return any(run.directive == "keep" for run in self.runs)

    @property
    def first_line(self) -> int:
        return first_line(self.node)

    @property
    def binds(self) -> set[str]:
        return {name for step in self.steps for name in step.names.binds}

    @property
    def magic(self) -> Magic | None:
        """If the statement is one, or assigns the result of one."""
        return magic_of(getattr(self.node, "value", None) or self.node)

    @property
    def where(self) -> str:
        return self.where_is(self.node)

    def where_is(self, node: ast.stmt) -> str:
        # IPython drops a cell's leading blank lines, so the author's numbers are that much higher.
        typed = self.run.typed.split("\n")
        line = first_line(node) + next((index for index, text in enumerate(typed) if text.strip()), 0)
        if self.run.directive and typed[line : line + 1] and typed[line].startswith("%%"):
            line += 1
        shown = shorten(typed[min(line, len(typed)) - 1].strip(), 120)
        return f"{self.label}, line {line + self.run.lines_above}: {shown}"


@dataclass(eq=False, kw_only=True)
class CellDefinition(Statement):
    cell: Cell

    @property
    def key(self) -> str:
        return definition_key(self.cell.kind, self.cell.name)

    @property
    def expressions(self) -> list[Expression]:
        lines = self.cell.header.arguments.values() if isinstance(self.cell, PromptCell) else ()
        return [each for line in lines for each in (line.type, line.default) if each]

    @property
    def looks_up(self) -> set[str]:
        declared = self.cell.header.globals if isinstance(self.cell, PromptCell) else ()
        return set(declared).union(*(each.names for each in self.expressions))


@dataclass(eq=False, kw_only=True)
class Removed(Statement):
    change: Change

    @property
    def key(self) -> str:
        return definition_key(self.change.kind, self.change.name)


@dataclass(eq=False, kw_only=True)
class Frozen(Statement):
    name: str
    value: FrozenValue
    origin: Code
    """The last statement of its cell that bound or changed it."""

    @property
    def where(self) -> str:
        return self.origin.where


@dataclass
class Group:
    """Statements that were watched as one: those on a line, or under a magic such as `%%time`."""

    code: list[Code]
    observation: Observation | None = None
    changes: list[Change] = field(default_factory=list)


RecordItem = Group | CellDefinition | Removed


def parts_of(session: Session) -> list[RecordItem]:
    entries = session.entries
    inner = {entry for run in entries if isinstance(run, PythonRun) for _, entry in run.inner}
    reader = _Reader(session, set(entries))
    return [part for entry in entries if entry not in inner for part in reader.parts(entry, [])]


@dataclass
class _Reader:
    session: Session
    recorded: set[JournalEntry]

    def parts(self, entry: JournalEntry, outer: list[PythonRun]) -> Iterator[RecordItem]:
        if isinstance(entry, Removal):
            yield Removed(entry.label, change=entry.change)
        elif isinstance(entry, CellRun):
            if entry in self.recorded:
                yield CellDefinition(entry.label, cell=entry.cell)
        else:
            yield from self._python([entry, *outer])

    def _python(self, runs: list[PythonRun]) -> Iterator[RecordItem]:
        run = runs[0]
        at_line: dict[int, list[object]] = {}
        for line, each in [*run.observations.items(), *run.changes, *run.inner]:
            at_line.setdefault(line, []).append(each)
        for code in self._lines(runs):
            span = range(code[0].first_line, (code[-1].node.end_lineno or 0) + 1)
            found = [each for line in span for each in at_line.get(line, ())]
            observations = [each for each in found if isinstance(each, Observation)]
            group = Group(code, _merged(observations), [each for each in found if isinstance(each, Change)])
            inner = [each for each in found if isinstance(each, JournalEntry)]
            parts = [part for each in inner for part in self.parts(each, runs)]
            if run.running_line is not None and span[-1] >= run.running_line:
                yield from parts
                return
            if (magic := code[0].magic) and magic.name in OWN_MAGICS:
                yield from parts
                yield from (Removed(run.label, change=each) for each in group.changes if each.removed)
            else:
                yield from _with_inner(group, parts, any(each in self.recorded for each in inner))
            if code[-1].failed:
                return

    def _lines(self, runs: list[PythonRun]) -> list[list[Code]]:
        """The run's statements, with those that share a line together."""
        run = runs[0]
        try:
            source = with_plain_python(run.code, self.session.namespace)
            body = parse_quietly(source).body
        except (SyntaxError, ValueError):
            return []
        text, previous_line = SourceText(source), 0
        lines: list[list[Code]] = []
        for node in body:
            steps = list(steps_of(node))
            code = Code(run.label, runs=runs, node=node, text=text, previous_line=previous_line, steps=steps)
            code.failed = run.failed_line is not None and (node.end_lineno or 0) >= run.failed_line
            code.is_displayed = node is body[-1] and any(each.shows_value for each in runs)
            if code.first_line > previous_line:
                lines.append([])
            lines[-1].append(code)
            previous_line = node.end_lineno or 0
        return lines if run.failed_line != 0 else []


def _with_inner(group: Group, inner: list[RecordItem], were_watched: bool) -> Iterator[RecordItem]:
    groups = [each for each in inner if isinstance(each, Group)]
    if not were_watched:
        if groups:
            group.code = [*(code for each in groups for code in each.code), *group.code]
            group.code[-1].steps[0].is_output = True  # What the magic did is for its statements to answer for.
        yield group
        return
    if seen := group.observation:
        explained = {name for each in groups if each.observation for name in each.observation.bound}
        group.observation = Observation(bound=seen.bound - explained)
    yield from (*inner, group)


def _merged(observations: list[Observation]) -> Observation | None:
    columns = zip(*(vars(each).values() for each in observations), strict=True)
    return Observation(*(reduce(or_, each) for each in columns)) if observations else None


def name_results(code: list[Code]) -> None:
    read = {name for each in code for step in each.steps for name in step.names.reads | step.names.reads_later}
    is_free = True  # IPython leaves `_` alone once the author has bound it.
    for each in code:
        is_free &= "_" not in each.binds
        if each.is_displayed and isinstance(each.node, ast.Expr):
            each.result_names = read & {f"_{each.cell.number}", *(["_"] if is_free else [])}
            each.steps[0].names.binds |= each.result_names
            each.steps[0].replaces |= each.result_names
