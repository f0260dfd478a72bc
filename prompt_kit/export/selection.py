"""Chooses the statements that the collection needs, by walking back from the end of the record."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field

from .refusal import ExportRefused
from .statements import Code, Statement


@dataclass
class Selection:
    kept: list[Statement] = field(default_factory=list)
    left_out: list[Statement] = field(default_factory=list)
    needed_for: dict[Statement, set[str]] = field(default_factory=dict)
    """The names that each kept statement is there for."""
    used_by_requests: set[str] = field(default_factory=set)

    @property
    def code(self) -> list[Code]:
        return [each for each in self.kept if isinstance(each, Code)]


def select(statements: list[Statement], definitions: set[str]) -> Selection:
    """`definitions` holds the keys of what the collection has now."""
    needed_for: dict[Statement, set[str]] = {}
    # A function reads its globals when it is called, so keeping one can call for statements below it.
    while len(wider := _walk_back(statements, definitions, needed_for)) > len(needed_for):
        needed_for = wider
    selection = Selection(needed_for=wider, used_by_requests=_reach(definitions, _uses(wider)))
    for statement in statements:
        (selection.kept if statement in wider else selection.left_out).append(statement)
    _refuse_obstacles(selection)
    return selection


def _walk_back(
    statements: list[Statement], definitions: set[str], known: dict[Statement, set[str]]
) -> dict[Statement, set[str]]:
    uses = _uses(known)
    defined = {name for statement in known for name in statement.names.binds if not name.isidentifier()}
    live = definitions | defined | {name for statement in known for name in statement.names.reads_later}
    kept: dict[Statement, set[str]] = {}
    for statement in reversed(statements):
        reasons = live & _touched(statement)
        if not (reasons or statement.kept_anyway or statement in known):
            continue
        kept[statement] = reasons
        live -= statement.replaces
        live |= statement.names.reads
        if statement.effects.calls_author_code:
            asked = definitions | defined if statement.effects.asks_kit else set()
            live |= asked | _reach(statement.names.reads | asked, uses, later_only=True)
            if not isinstance(getattr(statement, "node", None), ast.FunctionDef | ast.AsyncFunctionDef):
                live |= statement.names.reads_later  # As in sorted(rows, key=lambda row: RANK[row]).
    return kept


def _touched(statement: Statement) -> set[str]:
    return statement.names.binds | statement.effects.assigns_into | statement.effects.method_calls.keys()


def _uses(kept: Iterable[Statement]) -> dict[str, list[Statement]]:
    """The kept statements behind each name."""
    uses: dict[str, list[Statement]] = {}
    for statement in kept:
        for name in _touched(statement):
            uses.setdefault(name, []).append(statement)
    return uses


def _reach(names: set[str], uses: dict[str, list[Statement]], *, later_only: bool = False) -> set[str]:
    """The names behind these. `later_only`: just those that the functions among them read when called."""
    seen, pending = set(names), list(names)
    read_later: set[str] = set()
    while pending:
        for statement in uses.get(pending.pop(), ()):
            read_later |= statement.names.reads_later
            fresh = (statement.names.reads | statement.names.reads_later) - seen
            seen |= fresh
            pending += fresh
    return read_later if later_only else seen


def _refuse_obstacles(selection: Selection) -> None:
    for statement in selection.kept:
        if obstacle := statement.effects.obstacle:
            names = ", ".join(sorted(selection.needed_for[statement]))
            need = f"The collection needs {names}, which comes from" if names else "A kept statement holds"
            raise ExportRefused(f"{need} {obstacle}.\n  {statement.where}")
