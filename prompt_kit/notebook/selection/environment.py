"""The environment variables that code reads and those that it needs, as far as its source spells out their names."""

import ast
import re
from collections.abc import Iterable, Iterator

from .steps import last_name

_USUAL_NAME = re.compile(r"[A-Z][A-Z0-9_]*")
_CATCHING = {"KeyError", "LookupError", "Exception", "BaseException"}


class Environment:
    """Takes every node of the code. A variable that is tested for, anywhere, is taken to be optional."""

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
        self.read = self._read_in(nodes)
        nodes = nodes if self.read else []
        tested = self._read_in(part for node in nodes for part in _guarded(node))
        self.demanded = (self._read_in(filter(_is_indexing, nodes)) - tested).union(*map(self._insisted_on, nodes))
        """Somewhere, the code fails if one of these is not set."""
        self.supplied = set[str]().union(*map(self._supplied_by, nodes))
        """The code sets these itself."""

    def _read_in(self, nodes: Iterable[ast.AST]) -> set[str]:
        found = set()
        for node in nodes:
            match node:
                case (
                    ast.Subscript(reader, key, ast.Load())
                    | ast.AugAssign(ast.Subscript(reader, key))
                    | ast.Compare(key, [ast.In() | ast.NotIn()], [reader])
                    | ast.Call(ast.Attribute(reader, "get" | "setdefault" | "pop"), [key, *_])
                ) if self._is(reader, "environ"):
                    found |= self._names(key)
                case ast.Call(reader, [key, *_]) | ast.Call(reader, _, [ast.keyword("key", key), *_]):
                    found |= self._names(key) if self._is(reader, "getenv") else set()
        return found

    def _insisted_on(self, node: ast.AST) -> set[str]:
        """By a test that ends the program, be it of the variable or of a name that was bound to it."""
        match node:
            case (
                ast.Assert(value)
                | ast.If(ast.UnaryOp(ast.Not(), value) | ast.Compare(value, [ast.Is()]))
                | ast.If(ast.Compare(_, [ast.NotIn()]) as value)
            ) if isinstance(node, ast.Assert) or _fails(node.body):
                values = self._values.get(value.id, []) if isinstance(value, ast.Name) else [value]
                return self._read_in(values) if len(values) == 1 else set()
        return set()

    def _supplied_by(self, node: ast.AST) -> set[str]:
        match node:
            case ast.Assign([ast.Subscript(reader, key)], value) if self._is(reader, "environ"):
                # `os.environ["A"] = os.environ["A"].strip()` supplies nothing.
                return self._names(key) - self._read_in(filter(_is_indexing, ast.walk(value)))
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


def _is_indexing(node: ast.AST) -> bool:
    is_pop = isinstance(node, ast.Call) and last_name(node.func) == "pop" and len(node.args) == 1
    return is_pop or isinstance(node, ast.Subscript | ast.AugAssign)


def _guarded(node: ast.AST) -> Iterator[ast.AST]:
    """The tests in it, and the code whose KeyError it catches, to go on."""
    match node:
        case ast.Compare():
            yield node
        case ast.If(test) | ast.IfExp(test):
            yield from (each for each in ast.walk(test) if not _is_indexing(each))
        case ast.Try(body, handlers):
            first = next((each for each in handlers if each.type is None or _catches(each.type)), None)
            yield from ast.walk(ast.Module(body, [])) if first and not _fails(first.body) else ()
        case ast.With([ast.withitem(ast.Call(function) as call)]) if last_name(function) == "suppress":
            yield from ast.walk(node) if _catches(call) else ()


def _catches(kinds: ast.expr) -> bool:
    return not _CATCHING.isdisjoint(map(last_name, ast.walk(kinds)))


def _fails(block: list[ast.stmt]) -> bool:
    match block:
        case [*_, ast.Expr(ast.Call(function))]:
            return last_name(function) == "exit"
    return bool(block) and isinstance(block[-1], ast.Raise)
