"""Chooses the statements that the collection needs, by walking back from the end of the record."""

import ast
from collections.abc import Container, Iterable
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
    lasting: set[str] = field(default_factory=set)
    """The variables among those that the export should end with as the kernel has them."""

    @property
    def code(self) -> list[Code]:
        return [each for each in self.kept if isinstance(each, Code)]

    @property
    def bare_calls_left_out(self) -> list[Code]:
        return [each for each in self.left_out if isinstance(each, Code) and each.effects.bare_calls]

    def suspects(self, names: set[str]) -> list[Code]:
        """The statements left out that could have changed what is behind these names."""
        behind = _reach(names, _uses(self.kept)) & _uses(self.kept).keys()
        everything = [*self.kept, *self.left_out]
        leading_there = _leading_to(behind, everything)
        functions = {name for each in everything if _defines_function(each) for name in _touched(each)}
        return [
            each
            for each in self.left_out
            if isinstance(each, Code)
            and _may_change(each, functions)
            and not leading_there.isdisjoint(each.names.reads)
        ]


def select(statements: list[Statement], definitions: set[str]) -> Selection:
    """`definitions` holds the keys of what the collection has now."""
    needed_for: dict[Statement, set[str]] = {}
    # A function reads its globals when it is called, so keeping one can call for statements below it.
    while len(wider := _walk_back(statements, definitions, needed_for)) > len(needed_for):
        needed_for = wider
    selection = Selection(needed_for=wider, used_by_requests=_reach(definitions, _uses(wider)))
    for statement in statements:
        (selection.kept if statement in wider else selection.left_out).append(statement)
    last_to_touch = {name: statement for statement in statements for name in _touched(statement)}
    settled = {name for name in selection.used_by_requests if name not in last_to_touch or last_to_touch[name] in wider}
    selection.lasting = set(filter(str.isidentifier, settled))
    _refuse_obstacles(selection)
    return selection


def _walk_back(
    statements: list[Statement], definitions: set[str], known: dict[Statement, set[str]]
) -> dict[Statement, set[str]]:
    callees = _Reach(_uses(known))
    defined = {name for statement in known for name in statement.names.binds if not name.isidentifier()}
    askable = definitions | defined
    live = askable | {name for statement in known for name in statement.names.reads_later}
    altering = _alterations_of_held(statements, known)
    kept: dict[Statement, set[str]] = {}
    for statement in reversed(statements):
        reasons = (live & _touched(statement)) | altering.get(statement, set())
        if not (reasons or statement.kept_anyway or statement in known):
            continue
        kept[statement] = reasons
        live -= statement.replaces
        live |= statement.needs
        if not callees.read_later.isdisjoint(statement.replaces):
            callees.forget()  # A call further up needs the value from before this statement.
        if statement.effects.calls_author_code:
            asked = askable if statement.effects.asks_kit else set()
            live |= asked | callees.extend(statement.names.reads | asked)
            if not _defines_function(statement):
                live |= statement.names.reads_later  # As in sorted(rows, key=lambda row: RANK[row]).
    return kept


def _alterations_of_held(statements: list[Statement], kept: Container[Statement]) -> dict[Statement, set[str]]:
    """After `one_of(TAGS)` or `ALL = [TAGS]`, a change to that very list matters, though nothing reads its name."""
    held: set[str] = set()
    found = {}
    for statement in statements:
        if altered := held & statement.effects.alters & statement.needs:
            found[statement] = altered
        held -= statement.replaces
        if statement in kept:
            held |= statement.names.reads
    return found


def _defines_function(statement: Statement) -> bool:
    return isinstance(statement, Code) and isinstance(statement.node, ast.FunctionDef | ast.AsyncFunctionDef)


def _may_change(statement: Statement, functions: set[str]) -> bool:
    effects = statement.effects
    calls_own = effects.calls_author_code and not functions.isdisjoint(statement.names.reads)
    return bool(effects.alters or effects.method_calls or effects.bare_calls or calls_own)


def _mentioned(statement: Statement) -> set[str]:
    return statement.names.reads | statement.names.reads_later | statement.names.binds_later


def _touched(statement: Statement) -> set[str]:
    return statement.names.binds | statement.effects.assigns_into | statement.effects.method_calls.keys()


def _uses(kept: Iterable[Statement]) -> dict[str, list[Statement]]:
    """The kept statements behind each name."""
    uses: dict[str, list[Statement]] = {}
    for statement in kept:
        for name in _touched(statement):
            uses.setdefault(name, []).append(statement)
    return uses


class _Reach:
    """The names behind some names. It visits each once, however many statements lead there."""

    def __init__(self, uses: dict[str, list[Statement]]) -> None:
        self._uses = uses
        self.forget()

    def forget(self) -> None:
        self.seen: set[str] = set()
        self.read_later: set[str] = set()

    def extend(self, names: set[str]) -> set[str]:
        """Gives what the functions that it newly reaches read when called."""
        pending = list(names - self.seen)
        self.seen |= names
        found: set[str] = set()
        while pending:
            for statement in self._uses.get(pending.pop(), ()):
                found |= statement.names.reads_later
                fresh = _mentioned(statement) - self.seen
                self.seen |= fresh
                pending += fresh
        self.read_later |= found
        return found


def _reach(names: set[str], uses: dict[str, list[Statement]]) -> set[str]:
    reach = _Reach(uses)
    reach.extend(names)
    return reach.seen


def _leading_to(names: set[str], statements: list[Statement]) -> set[str]:
    """The reverse of `_reach`: the names that have one of these behind them."""
    mentioning: dict[str, list[Statement]] = {}
    for statement in statements:
        for name in _mentioned(statement):
            mentioning.setdefault(name, []).append(statement)
    seen, pending = set(names), list(names)
    while pending:
        for statement in mentioning.get(pending.pop(), ()):
            fresh = _touched(statement) - seen
            seen |= fresh
            pending += fresh
    return seen


def _refuse_obstacles(selection: Selection) -> None:
    for statement in selection.kept:
        if obstacle := statement.effects.obstacle:
            names = ", ".join(sorted(selection.needed_for[statement]))
            need = f"The collection needs {names}, which comes from" if names else "A kept statement holds"
            raise ExportRefused(f"{need} {obstacle}.\n  {statement.where}")
