"""A statement as its steps (its simple statements, and the headers of their blocks), and the paths through them."""

import ast
import copy
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from ..syntax.python_names import Names, names_in
from ..tracking.outside import HARMFUL, Act

Node = TypeVar("Node", bound=ast.AST)
_COMPOUND = (ast.If, ast.For, ast.AsyncFor, ast.While, ast.With, ast.AsyncWith, ast.Try, ast.TryStar, ast.Match)
_BLOCKS = ("body", "orelse", "finalbody")
_ALWAYS_BINDING = (
    *(ast.Assign, ast.AnnAssign, ast.ImportFrom, ast.Delete),
    *(ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef),
    *(ast.Name, ast.Tuple, ast.List),  # As the targets of `for` and `with`.
)


@dataclass(eq=False)
class Step:
    node: ast.stmt
    own: ast.stmt
    """The node without its blocks."""
    parent: "Step | None"
    names: Names
    needs: set[str] = field(default_factory=set)
    """Besides the names that it spells out: what the functions that it calls look up, and state that has no name."""
    changes: set[str] = field(default_factory=set)
    guesses: set[str] = field(default_factory=set)
    """It changed these inside a library's object, or was meant to change them where the kit cannot see."""
    touches: set[str] = field(default_factory=set)
    """It used these, which hide their state. It is kept for them, unless that would bring in code that cannot run."""
    doubts: set[str] = field(default_factory=set)
    """It may have changed these. If verification finds a difference, it is kept where that is safe, or else named."""
    definitions: set[str] = field(default_factory=set)
    """The keys among `changes` of what it defines or removes."""
    replaces: set[str] = field(default_factory=set)
    runs_code: bool = False
    asks_kit: bool = False
    acts: dict[Act, str] = field(default_factory=dict)
    """What it did outside the process, and to what."""
    is_remote: bool = False
    """It uses a connection on which the kit cannot tell what it did."""
    is_trial: bool = False
    """It is fed by `kit.get` or `kit.complete`."""
    is_output: bool = False
    """A print, an assert, a plot or a magic."""
    draws_unseeded: bool = False
    """It may be a library that draws a number and does not use it."""
    varies_by_start: bool = False
    """It reads the date, or draws with no seed by a call such as `random.choice`."""

    @property
    def gives(self) -> set[str]:
        return self.names.binds | self.changes | self.guesses

    @property
    def harm(self) -> dict[Act, str]:
        return {act: subject for act, subject in self.acts.items() if act in HARMFUL}

    @property
    def is_safe(self) -> bool:
        """Whether the server may run it on the mere chance that it matters."""
        return not (self.acts or self.is_remote or self.is_trial)

    @property
    def is_import(self) -> bool:
        return isinstance(self.own, ast.Import | ast.ImportFrom)

    @property
    def enclosing(self) -> Iterator["Step"]:
        step = self.parent
        while step:
            yield step
            step = step.parent


def first_line(node: ast.stmt) -> int:
    return min(each.lineno for each in [node, *getattr(node, "decorator_list", [])])


def last_name(node: object) -> str:
    """The `b` of `a.b`."""
    return str(getattr(node, "attr", None) or getattr(node, "id", ""))


def blocks_of(node: ast.AST) -> list[list[ast.stmt]]:
    if not isinstance(node, _COMPOUND):
        return []
    clauses = [*getattr(node, "handlers", []), *getattr(node, "cases", [])]
    own = [getattr(node, name, []) for name in _BLOCKS]
    return [block for block in [own[0], *(clause.body for clause in clauses), *own[1:]] if block]


def steps_of(node: ast.stmt, parent: Step | None = None) -> Iterator[Step]:
    inner = [each for block in blocks_of(node) for each in block]
    own = without(node, set(inner))
    step = Step(node, own, parent, names_in(own))
    yield step
    for each in inner:
        yield from steps_of(each, step)


def without(node: Node, dropped: Container[ast.AST]) -> Node:
    """A copy for reading, in which a block may be empty."""
    if not isinstance(node, (*_COMPOUND, ast.ExceptHandler, ast.match_case)):
        return node
    node = copy.copy(node)
    for name in (*_BLOCKS, "handlers", "cases"):
        if block := getattr(node, name, None):
            setattr(node, name, [without(each, dropped) for each in block if each not in dropped])
    return node


def awaits(node: ast.AST) -> bool:
    if isinstance(node, ast.Await | ast.AsyncFor | ast.AsyncWith) or getattr(node, "is_async", False):
        return True
    return not isinstance(node, ast.AsyncFunctionDef) and any(map(awaits, ast.iter_child_nodes(node)))


class Flow(NamedTuple):
    needs: set[str]
    """Read, on some path, before the statement itself binds them."""
    replaces: set[str]
    """Bound on every path."""


def flow_of(node: ast.AST) -> Flow:
    match node:
        case ast.If():
            return _in_turn(flow_of(node.test), _either(_block(node.body), _block(node.orelse)))
        case ast.For():
            return _in_turn(flow_of(node.iter), _perhaps([node.target, *node.body]), _perhaps(node.orelse))
        case ast.While():
            return _in_turn(flow_of(node.test), _perhaps(node.body), _perhaps(node.orelse))
        case ast.With():
            opening = [part for item in node.items for part in (item.context_expr, item.optional_vars)]
            swallows = any("suppress" in ast.unparse(item.context_expr) for item in node.items)
            return _in_turn(_block(opening), _perhaps(node.body) if swallows else _block(node.body))
        case ast.Try():
            endings = [_block([*node.body, *node.orelse]), *map(flow_of, node.handlers)]
            return _in_turn(_either(*endings), _block(node.finalbody))
        case ast.ExceptHandler():
            return _in_turn(_block([node.type]), Flow(set(), {node.name} if node.name else set()), _block(node.body))
        case ast.Import():
            # `import a.b` binds `a` without undoing `import a.c`.
            return Flow(set(), {each.asname or each.name for each in node.names if each.asname or "." not in each.name})
    names = names_in(node)
    return Flow(names.reads, names.binds if isinstance(node, _ALWAYS_BINDING) else set())


def _block(nodes: Iterable[ast.AST | None]) -> Flow:
    return _in_turn(*(flow_of(node) for node in nodes if node))


def _perhaps(nodes: Iterable[ast.AST]) -> Flow:
    return Flow(_block(nodes).needs, set())


def _in_turn(*steps: Flow) -> Flow:
    whole = Flow(set(), set())
    for step in steps:
        whole.needs.update(step.needs - whole.replaces)
        whole.replaces.update(step.replaces)
    return whole


def _either(*paths: Flow) -> Flow:
    return Flow(set.union(*(path.needs for path in paths)), set.intersection(*(path.replaces for path in paths)))
