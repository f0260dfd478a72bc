"""Walks back from the end of the record, and keeps each step that gives something which is still needed."""

import ast
from collections.abc import Callable, Container
from dataclasses import dataclass, field

from ..tracking.outside import Act
from .analysis import ALWAYS, Record, closure
from .magics import magic_of
from .statements import CellDefinition, Code, Frozen, Removed, Statement
from .steps import Step, flow_of, last_name, without

_JUMPS = (ast.Break, ast.Continue, ast.Raise)


@dataclass
class Kept:
    """Why a statement is kept, and how much of it."""

    gives: set[str]
    """The needed names that it binds or changes."""
    needs: set[str]
    steps: list[Step] = field(default_factory=list)
    touched: set[str] = field(default_factory=set)
    """Those among `gives` that it is not known to change."""
    unopened: list[Step] = field(default_factory=list)
    """`with` headers that open a file for writing, which no kept step uses."""


@dataclass
class Doubt:
    """A step that is left out, though it changed or may have changed something needed."""

    code: Code
    step: Step
    names: set[str]

    def bears_on(self, variables: set[str]) -> bool:
        """The state of the process may bear on any."""
        return bool(self.names & variables) or not all(map(str.isidentifier, self.names))


def walk_back(
    record: Record, wanted: set[str], ambient: set[str], barred: Container[Code], *, widely: bool = False
) -> tuple[dict[Statement, Kept], list[Doubt], set[str]]:
    """Any code that runs needs what is `ambient`. A `barred` statement is not kept on the chance that it matters.

    `widely` keeps each safe step that may have changed something needed. The last result is what nothing gives.
    """
    found, doubts, live = dict[Statement, Kept](), list[Doubt](), wanted | ambient | {ALWAYS}
    definitions = {name for name in record.looks_up if not name.isidentifier()}
    asked = definitions | record.ever_looked_up | closure(record.ever_looked_up, record.looks_up)
    for statement in reversed(record.statements):
        if isinstance(statement, Code):
            kept = _keep_code(statement, live, statement in barred, widely, doubts)
            replaced = {name for step in kept.steps for name in step.replaces} if kept else _deleted(statement)
        else:
            kept = _keep_other(statement, live)
            replaced = kept.gives if kept else set()
        live -= replaced
        if not kept:
            continue
        found[statement] = kept
        live |= kept.needs
        if any(step.asks_kit for step in kept.steps):
            live |= asked
        if any(map(_looks_around, kept.steps)):
            live |= ambient
    return dict(reversed(found.items())), doubts[::-1], live


def _looks_around(step: Step) -> bool:
    """False for `os.environ["A"] = "b"`, which can see no earlier setting."""
    is_plain = isinstance(step.own, ast.Assign) and isinstance(step.own.value, ast.Constant)
    is_import = isinstance(step.own, ast.Import) and [each.name for each in step.own.names] == ["os"]
    return not (is_plain or is_import)


def _deleted(code: Code) -> set[str]:
    """What `%reset` removed is gone from the server too, without the magic."""
    return code.steps[0].replaces - code.binds if code.magic else set()


def _keep_other(statement: Statement, live: set[str]) -> Kept | None:
    if isinstance(statement, Frozen):
        return Kept({statement.name}, set(statement.value.names)) if statement.name in live else None
    assert isinstance(statement, CellDefinition | Removed)
    needs = {statement.key} if isinstance(statement, Removed) else set()
    return Kept({statement.key}, needs) if statement.key in live else None


def _keep_code(code: Code, live: set[str], is_barred: bool, widely: bool, doubts: list[Doubt]) -> Kept | None:
    cannot_run = code.failed or bool(code.magic)

    def gives(step: Step) -> set[str]:
        if cannot_run:  # Verification shows whether its changes matter. What only it can bind refuses the export.
            return step.definitions | (set() if code.failed else step.names.binds)
        if is_barred:
            return step.gives
        return step.gives | step.touches | (step.doubts if widely and step.is_safe else set())

    is_needed = any(not live.isdisjoint(gives(step)) for step in code.steps)
    is_whole = code.whole and not code.failed and not (code.magic and code.steps[0].is_output)
    steps, inner = [], set[str]()
    if is_whole and (is_needed or not code.cell.superseded):
        steps = code.steps
    elif is_needed:
        steps, inner = _needed_steps(code, live, gives, steering=not is_barred)
    for step in reversed(code.steps):
        suspected = step.doubts | step.touches | (step.gives - _deleted(code) if cannot_run else set())
        if code.failed and len(code.steps) == 1:
            suspected = suspected - step.names.binds
        if (names := {name for name in suspected if name in live or name in inner}) and step not in steps:
            doubts.append(Doubt(code, step, names))
    if not steps:
        return None
    given = {name for step in steps for name in gives(step) if name in live}
    needs = flow_of(without(code.node, dropped_nodes(code, steps))).needs.union(*(step.needs for step in steps))
    opening = [step for step in steps if isinstance(step.own, ast.With) and _mentions(step, "open") and not is_whole]
    unused = [step for step in opening if Act.WRITE in step.acts and not step.names.binds & (live | inner)]
    return Kept(given, needs, steps, given.difference(*(step.gives for step in steps)), unused)


def _mentions(step: Step, word: str) -> bool:
    return any(last_name(node) == word for node in ast.walk(step.own))


def _needed_steps(
    code: Code, live: set[str], gives: Callable[[Step], set[str]], *, steering: bool
) -> tuple[list[Step], set[str]]:
    """Also gives the names that those steps read. `steering` adds the steps that may decide where a block ends."""
    kept: set[Step] = set()
    inner: set[str] = set()
    opened: set[str] = set()

    def is_needed(step: Step) -> bool:
        is_giving = any(name in live or name in inner for name in gives(step))
        return is_giving or _holds_together(step, kept, opened, steering)

    while fresh := [step for step in code.steps if step not in kept and is_needed(step)]:
        for step in {each for chosen in fresh for each in (chosen, *chosen.enclosing)} - kept:
            kept.add(step)
            inner |= step.names.reads | step.needs
            is_opening = last_name(getattr(getattr(step.own, "value", None), "func", None)) == "open"
            if (isinstance(step.own, ast.With) or is_opening) and not step.harm:
                opened |= step.names.binds
    return [step for step in code.steps if step in kept], inner


def _holds_together(step: Step, kept: set[Step], opened: set[str], steering: bool) -> bool:
    """Whether the kept steps would behave differently without this one, though it gives them nothing."""
    if isinstance(step.own, _JUMPS):
        return bool(kept)
    if not opened.isdisjoint(step.names.reads) and not (step.harm or step.is_remote):  # As a temporary file is filled.
        return True
    if step.is_output or not step.is_safe or magic_of(step.own) or step.parent not in kept:
        return False
    return _mentions(step, "sleep") or (steering and any(_steers(step, block, kept) for block in step.enclosing))


def _steers(step: Step, block: Step, kept: set[Step]) -> bool:
    """A `while` may wait for something outside the process. In a `try`, an error skips the steps below."""
    if isinstance(block.own, ast.Try | ast.TryStar) or "suppress" in ast.dump(block.own):
        return any(each.node.lineno > step.node.lineno and block in each.enclosing for each in kept)
    return isinstance(block.own, ast.While)


def dropped_nodes(code: Code, kept: list[Step]) -> set[ast.AST]:
    """The outermost of the steps that are left out of a kept statement."""
    keeping = set(kept)
    return {step.node for step in code.steps if step not in keeping and step.parent in keeping}
