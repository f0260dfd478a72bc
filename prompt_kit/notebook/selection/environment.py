"""The environment variables that code reads and those that it needs, as far as its source spells out their names."""

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from .steps import last_name

_USUAL_NAME = re.compile(r"[A-Z][A-Z0-9_]*")
_CATCHING = {"KeyError", "LookupError", "Exception", "BaseException"}
_ASKING = {"get", "getenv"}


@dataclass
class VariableUse:
    read: set[str] = field(default_factory=set)
    demanded: set[str] = field(default_factory=set)
    """Somewhere, the code fails if one of these is not set."""
    supplied: set[str] = field(default_factory=set)
    """The code sets these itself."""
    secret: set[str] = field(default_factory=set)

    @property
    def required(self) -> set[str]:
        return self.demanded - self.supplied

    def add(self, other: "VariableUse") -> None:
        self.read |= other.read
        self.demanded |= other.demanded
        self.supplied |= other.supplied
        self.secret |= other.secret


def variable_use(nodes: list[ast.AST]) -> VariableUse:
    """Takes every node of one module. A variable that the module tests for, anywhere, is taken to be optional."""
    if {"environ", "getenv"}.isdisjoint(getattr(node, "name", None) or last_name(node) for node in nodes):
        return VariableUse()
    reader = _Reader(nodes)
    use = VariableUse(reader.read_in(nodes), supplied=set().union(*map(reader.supplied_by, nodes)))
    indexed = reader.read_in([node for node in nodes if _needs_its_key(node)])
    use.demanded = indexed - reader.read_in(
        [part for node in nodes for each in _guards(node) for part in ast.walk(each)]
    )
    for node in nodes:
        match node:
            case ast.Assert(value):
                use.demanded |= reader.behind(value)
            case ast.If(ast.UnaryOp(ast.Not(), value), body) if _fails(body):
                use.demanded |= reader.behind(value)
            case ast.If(ast.Compare(value, [ast.Is() | ast.NotIn() as sign]) as test, body) if _fails(body):
                use.demanded |= reader.behind(value if isinstance(sign, ast.Is) else test)
    return use


class _Reader:
    def __init__(self, nodes: list[ast.AST]) -> None:
        self._aliases = {node.asname: node.name for node in nodes if isinstance(node, ast.alias) and node.asname}
        self._values: dict[str, list[ast.expr]] = {}
        """From `NAME = "A"` and `for name in ("A", "B")`."""
        for node in nodes:
            match node:
                case ast.Assign([ast.Name(name)], value):
                    self._values.setdefault(name, []).append(value)
                case ast.For(ast.Name(name), items) | ast.comprehension(ast.Name(name), items):
                    self._values.setdefault(name, []).extend(getattr(items, "elts", ()))

    def behind(self, value: ast.expr) -> set[str]:
        """The variable that this reads, or that a name was bound to."""
        values = self._values.get(value.id, []) if isinstance(value, ast.Name) else [value]
        return self.read_in([*values]) if len(values) == 1 else set()

    def read_in(self, nodes: list[ast.AST]) -> set[str]:
        return {name for node in nodes if (key := self._key_read(node)) for name in self._names(key)}

    def _key_read(self, node: ast.AST) -> ast.expr | None:
        match node:
            case (
                ast.Subscript(reader, key, ast.Load())
                | ast.AugAssign(ast.Subscript(reader, key))
                | ast.Compare(key, [ast.In() | ast.NotIn()], [reader])
                | ast.Call(ast.Attribute(reader, "get" | "setdefault" | "pop"), [key, *_])
            ):
                return key if self._is(reader, "environ") else None
            case ast.Call(reader, [key, *_]) | ast.Call(reader, _, [ast.keyword("key", key), *_]):
                return key if self._is(reader, "getenv") else None
        return None

    def supplied_by(self, node: ast.AST) -> set[str]:
        match node:
            case ast.Assign([ast.Subscript(reader, key)], value) if self._is(reader, "environ"):
                # `os.environ["A"] = os.environ["A"].strip()` supplies nothing.
                return self._names(key) - self.read_in(list(filter(_needs_its_key, ast.walk(value))))
            case ast.Call(ast.Attribute(reader, "setdefault"), [key, *_]) if self._is(reader, "environ"):
                return self._names(key)
            case ast.Call(ast.Attribute(reader, "update")) | ast.AugAssign(reader) if self._is(reader, "environ"):
                keys = [key for part in ast.walk(node) for key in getattr(part, "keys", ()) if key]
                return {each.arg for each in getattr(node, "keywords", ())}.union(*map(self._names, keys))
        return set()

    def _is(self, node: ast.AST, wanted: str) -> bool:
        return self._aliases.get(last_name(node), last_name(node)) == wanted

    def _names(self, key: ast.expr) -> set[str]:
        if not isinstance(key, ast.Name):
            return {key.value} if isinstance(key, ast.Constant) and isinstance(key.value, str) else set()
        # Scopes are not told apart here, so a text that looks like no variable's name belongs to some other `name`.
        texts = (each.value for each in self._values.get(key.id, ()) if isinstance(each, ast.Constant))
        return {text for text in texts if isinstance(text, str) and _USUAL_NAME.fullmatch(text)}


def _needs_its_key(node: ast.AST) -> bool:
    is_pop = isinstance(node, ast.Call) and last_name(node.func) == "pop" and len(node.args) == 1
    return is_pop or isinstance(node, ast.Subscript | ast.AugAssign)


def _guards(node: ast.AST) -> Sequence[ast.AST]:
    """The tests in it, and the statements whose KeyError it catches, to go on."""
    match node:
        case ast.Compare(_, [ast.In() | ast.NotIn()], [holder]) if last_name(holder) == "environ":
            return [node]
        case ast.If(test) | ast.IfExp(test):
            return [each for each in ast.walk(test) if isinstance(each, ast.Call) and last_name(each.func) in _ASKING]
        case ast.Try(body, handlers):
            first = next((each for each in handlers if each.type is None or _catches(each.type)), None)
            return body if first and not _fails(first.body) else []
        case ast.With([ast.withitem(ast.Call(function) as call)], body) if last_name(function) == "suppress":
            return body if _catches(call) else []
    return []


def _catches(kinds: ast.expr) -> bool:
    return not _CATCHING.isdisjoint(map(last_name, ast.walk(kinds)))


def _fails(block: list[ast.stmt]) -> bool:
    match block:
        case [*_, ast.Expr(ast.Call(function))]:
            return last_name(function) == "exit"
    return bool(block) and isinstance(block[-1], ast.Raise)
