"""The Python expressions of a header. The kernel evaluates the very text that an export is given."""

import ast
import linecache
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Annotated, Any, Literal

from ...runtime.api import Text, files, later, one_of, suggest
from ...runtime.kit_error import TEMPLATE_FILE, Place
from .python_names import SourceText, names_in

_CALLED = {"one_of", "suggest", "files"}
_SUBSCRIPTED = {"Literal", "Annotated"}
HEADER_NAMES = {"Text", *_CALLED, *_SUBSCRIPTED}
_KIT = SimpleNamespace(
    Text=Text, one_of=one_of, suggest=suggest, files=files, Literal=Literal, Annotated=Annotated, later=later
)
_KIT_ALIAS = "_prompt_kit_"

Qualify = Callable[[str], str]
"""How to write one of the kit's names so that no name of the notebook hides it."""


def in_kernel(name: str) -> str:
    return f"{_KIT_ALIAS}.{name}"


def evaluate(source: str, namespace: dict[str, Any], place: Place) -> Any:
    """The value of source that was qualified by `in_kernel`. A function in it fails at the header's line."""
    filename = f"{TEMPLATE_FILE}the header of {place.owner}>"
    known = linecache.getlines(filename)
    lines = [*(known + [""] * place.number)[: place.number - 1], place.text, *known[place.number :]]
    linecache.cache[filename] = (0, None, lines, filename)
    code = "\n" * (place.number - 1) + f"lambda {_KIT_ALIAS}: ({source}\n)"
    return eval(compile(code, filename, "eval"), namespace)(_KIT)


class Expression:
    def __init__(self, node: ast.expr, text: SourceText, *, is_type: bool = False) -> None:
        self.node, self._text, self._is_type = node, text, is_type
        self._kit_nodes = list(_kit_names(node, is_type))
        found = names_in(ast.parse(f"({self.source(in_kernel)}\n)"))
        self.names = (found.reads | found.reads_later) - {_KIT_ALIAS}
        """Those of the notebook, or built in."""

    def source(self, qualify: Qualify) -> str:
        edits = [(*self._text.span(name), qualify(name.id)) for name in self._kit_nodes]
        source = self._text.cut(*self._text.span(self.node), edits)
        # A node's span leaves out the parentheses that let it run over several lines.
        return f"({source})" if "\n" in source and not isinstance(self.node, ast.Call | ast.List | ast.Dict) else source

    def bare_values(self) -> list[str]:
        """The names that stand where text could: as a whole value, in a list, or in a `Literal`."""
        values = [] if self._is_type else [self.node]
        for node in ast.walk(self.node):
            match node:
                case ast.List(items) | ast.Subscript(ast.Name(id="Literal"), ast.Tuple(items)):
                    values += items
        return [each.id for each in values if isinstance(each, ast.Name)]

    @property
    def is_constant(self) -> bool:
        try:
            ast.literal_eval(self.node)
        except (ValueError, TypeError):
            return False
        return True

    @property
    def computes_nothing(self) -> bool:
        """Whether evaluating it once is as good as at each request, given that its names keep their objects."""
        return self._only_refers(self.node)

    def _only_refers(self, node: ast.AST) -> bool:
        match node:
            case ast.Name() | ast.Constant() | ast.Lambda() | ast.UnaryOp(operand=ast.Constant()):
                return True
            case ast.Call(func=ast.Name(id=name) as callee) if callee in self._kit_nodes or name in ("Field", "range"):
                parts = [*node.args, *(keyword.value for keyword in node.keywords)]
                return all(map(self._only_refers, parts))
            case ast.Subscript(value=ast.Name(id=name) as generic):
                is_generic = generic in self._kit_nodes or name in ("list", "set", "tuple", "dict", "Optional")
                return is_generic and self._only_refers(node.slice)
            case ast.BinOp(op=ast.BitOr(), right=ast.Constant(value=None)):
                return self._only_refers(node.left)
            case ast.List() | ast.Tuple() | ast.Set():
                return all(map(self._only_refers, node.elts))
        return False


def _kit_names(node: ast.AST, is_type: bool) -> Iterator[ast.Name]:
    """The header's names are the kit's where they are used as the kit's are; `files[0]` is the notebook's."""
    if isinstance(node, ast.Name) and node.id == "Text" and is_type:
        yield node
    head = node.func if isinstance(node, ast.Call) else node.value if isinstance(node, ast.Subscript) else None
    fitting = _CALLED if isinstance(node, ast.Call) else _SUBSCRIPTED
    for child in ast.iter_child_nodes(node):
        if child is head and isinstance(child, ast.Name) and child.id in fitting:
            yield child
        else:
            yield from _kit_names(child, is_type and not isinstance(node, ast.Call))
