"""What a top-level statement does besides binding names, as far as its syntax and the kernel's values tell."""

import ast
import re
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any

from ..authoring.python_names import chain_of, root_name
from ..runtime import api
from ..runtime.collection import Collection

_SCRATCH_FUNCTIONS = {"print", "display"}
_QUESTIONS = {"get", "complete"}
_INERT_FUNCTIONS = {"dict", "dir", "help", "len", "list", "pprint", "repr", "sorted", "str", "type", "vars"}
_READING_METHODS = {
    *("copy", "count", "get", "index", "items", "keys", "values"),
    *("exists", "glob", "is_dir", "is_file", "iterdir", "read_bytes", "read_text", "resolve", "rglob"),
}
_CHANGING_A_TABLE = re.compile(r"insert|pipe|pop|update|to_(csv|excel|json|parquet|pickle|sql)|__\w+__")
_KNOWN_LIBRARIES = {"builtins", "collections", "pathlib"}
_UNCHANGEABLE = (str, bytes, int, float, frozenset)


@dataclass
class Effects:
    assigns_into: set[str] = field(default_factory=set)
    method_calls: dict[str, str] = field(default_factory=dict)
    """For each name, a call on it that may change it."""
    alters: set[str] = field(default_factory=set)
    """The names whose objects it changes in place, and to no other effect."""
    bare_calls: list[str] = field(default_factory=list)
    """Calls of a function or on a module, made for their effect alone."""
    calls_author_code: bool = False
    asks_kit: bool = False
    obstacle: str | None = None
    """Why it cannot run outside a notebook, with the mend."""


class EffectReader:
    def __init__(self, namespace: Mapping[str, Any], kit: Collection) -> None:
        self._namespace, self._kit = namespace, kit

    def is_kit(self, name: str | None) -> bool:
        """Whether this name leads to the collection: `kit`, another name for it, or the package."""
        value = self._namespace.get(name or "")
        return value is self._kit or (isinstance(value, ModuleType) and value.__name__ == "prompt_kit")

    def is_scratch(self, node: ast.AST) -> bool:
        if isinstance(node, ast.Assert):
            return True
        if not isinstance(node, ast.Expr):
            return False
        value = node.value
        if isinstance(value, ast.Call) and isinstance(value.func, ast.Name):
            return value.func.id in _SCRATCH_FUNCTIONS
        return any(map(self._is_question, chain_of(value)))

    def _is_question(self, node: ast.AST) -> bool:
        if not (isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr in _QUESTIONS):
            return False
        return isinstance(self._namespace.get(root_name(node) or ""), Collection) or self.is_kit(root_name(node))

    def read(self, statement: ast.stmt, *, whole: bool) -> Effects:
        """`whole`: scratch work counts too, as in a kept cell."""
        effects = Effects(obstacle=_obstacle(statement))
        for node in self._running_now(statement, whole):
            match node:
                case ast.Attribute(ctx=ast.Store() | ast.Del()) | ast.Subscript(ctx=ast.Store() | ast.Del()):
                    effects.assigns_into.update(filter(None, [root_name(node)]))
                case ast.AugAssign(target=ast.Name(id=name)) if self._is_container(name):
                    effects.alters.add(name)
                case ast.Expr(value=ast.Call() as call) if self._is_bare(call):
                    effects.bare_calls.append(ast.unparse(call))
                case ast.Call():
                    self._note_call(node, node.func, effects)
                case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                    for decorator in node.decorator_list:
                        self._note_call(decorator, decorator, effects)
                case ast.Await() | ast.AsyncFor() | ast.AsyncWith() | ast.comprehension(is_async=1):
                    effects.obstacle = "top-level await. Move it into an async function, which a prompt can call"
        effects.alters |= effects.assigns_into | set(filter(self._is_container, effects.method_calls))
        return effects

    def _is_container(self, name: str) -> bool:
        """A name that has since been deleted may have been one, and a prompt may still hold its object."""
        return name not in self._namespace or isinstance(self._namespace[name], list | dict | set | deque)

    def _running_now(self, node: ast.AST, whole: bool) -> Iterator[ast.AST]:
        pending = [node]
        while pending:
            node = pending.pop()
            if whole or not self.is_scratch(node):
                yield node
                if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                    pending += [*node.decorator_list, node.args]
                elif not isinstance(node, ast.Lambda):
                    pending += reversed(list(ast.iter_child_nodes(node)))

    def _is_bare(self, call: ast.Call) -> bool:
        if isinstance(call.func, ast.Name):
            return call.func.id not in _INERT_FUNCTIONS
        if isinstance(call.func, ast.Attribute) and _is_on_a_result(call.func):
            return call.func.attr not in _READING_METHODS and not magic_name(call)
        name = root_name(call)
        return isinstance(self._namespace.get(name or ""), ModuleType) and not self.is_kit(name)

    def _note_call(self, call: ast.expr, callee: ast.expr, effects: Effects) -> None:
        name = root_name(callee)
        value = self._namespace.get(name or "")
        if self._is_question(call):
            effects.asks_kit = effects.calls_author_code = True
            return
        only_defines = self.is_kit(name) and getattr(callee, "attr", None) != "refresh"
        if not only_defines and not any(value is getattr(api, public) for public in api.__all__):
            effects.calls_author_code = True
        if not (name and isinstance(callee, ast.Attribute)) or (
            isinstance(value, ModuleType) and not self.is_kit(name)
        ):
            return
        if not (_only_reads(value, callee.attr, call) or isinstance(value, _UNCHANGEABLE) or _is_on_a_result(callee)):
            effects.method_calls.setdefault(name, ast.unparse(call))


def _only_reads(value: Any, method: str, call: ast.expr) -> bool:
    library = type(value).__module__.partition(".")[0]
    if library == "pandas":  # Nearly all of its methods give a new table, and notebooks are full of them.
        in_place = any(each.arg in ("inplace", None) for each in getattr(call, "keywords", ()))
        return not (in_place or _CHANGING_A_TABLE.fullmatch(method))
    return method in _READING_METHODS and library in _KNOWN_LIBRARIES


def _is_on_a_result(method: ast.Attribute) -> bool:
    """As in `load().split()`: that calls no method of `load`."""
    return any(isinstance(node, ast.Call) and isinstance(node.func, ast.Name) for node in chain_of(method))


def magic_name(node: ast.AST) -> str | None:
    """`time` for what IPython made of `%time ...`, and `!` for a shell escape."""
    match node:
        case ast.Expr(value=ast.Call() as call):
            return magic_name(call)
        case ast.Call(func=ast.Attribute(value=ast.Call(func=ast.Name(id="get_ipython")), attr=method), args=arguments):
            if method in ("system", "getoutput"):
                return "!"
            if method.endswith("_magic") and arguments and isinstance(arguments[0], ast.Constant):
                return "!" if arguments[0].value in ("sx", "system", "bash", "sh") else str(arguments[0].value)
    return None


def _obstacle(statement: ast.stmt) -> str | None:
    for node in ast.walk(statement):
        if magic := magic_name(node):
            if magic == "!":
                return "a shell escape. Use subprocess instead"
            return f"the magic %{magic}. Write it as plain Python"
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("prompt_kit."):
            return f"an import from {node.module}, which is internal. Import from prompt_kit itself"
    return None
