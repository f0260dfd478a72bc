"""Turns a parameter's annotation into the type that it names, however deep its quotes."""

import ast
import inspect
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from types import CodeType, MethodType, SimpleNamespace
from typing import Any, get_type_hints

from ..errors import DefinitionError
from .callables import layers, name_of


class Annotations:
    """Make it while the function is being defined: the variables of the code around it are gone afterwards."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function, self._layers = function, layers(function)

    def type_of(self, parameter: inspect.Parameter) -> Any:
        annotation = parameter.annotation
        if type(annotation) is type:
            return annotation
        namespace = getattr(self._layers[-1], "__globals__", {})
        try:
            holder = SimpleNamespace(__annotations__={"type": _without_outer_quotes(annotation)})
            return get_type_hints(holder, namespace, self._locals, include_extras=True)["type"]
        except NameError as error:
            fix = "Define it first. A parameter's type is needed to run, so import it outside `if TYPE_CHECKING:`."
            problem = f"{error}. {fix}"
        except (SyntaxError, AttributeError, TypeError) as error:
            problem = f'{error}. Use a type such as str or int, and describe it with Annotated[str, "Text"].'
        raise DefinitionError(
            f"The type of {parameter.name!r} in {name_of(self._function)}() cannot be read: {problem}",
            argument=parameter.name,
        )

    @cached_property
    def _locals(self) -> Mapping[str, Any]:
        """The names of the classes and functions that the definition stands in."""
        written = self._layers[-1]
        scopes: list[Any] = []
        if "." in getattr(written, "__qualname__", "") and hasattr(written, "__code__"):
            owners = [each.__self__ for each in self._layers if isinstance(each, MethodType)]
            kinds = [kind for each in owners for kind in (each if isinstance(each, type) else type(each)).__mro__]
            # A method named `date` or `list` must not hide the type.
            scopes += [{name: each for name, each in vars(kind).items() if _may_be_a_type(each)} for kind in kinds[:-1]]
            scopes += _enclosing_variables(written.__code__)
        return ChainMap(*scopes)


def _may_be_a_type(value: Any) -> bool:
    return isinstance(value, type) or not (value is None or hasattr(type(value), "__get__"))


def _enclosing_variables(code: CodeType) -> Iterator[Mapping[str, Any]]:
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_code.co_flags & inspect.CO_NEWLOCALS and _holds(frame.f_code, code):
            yield dict(frame.f_locals)


def _holds(outer: CodeType, code: CodeType) -> bool:
    return outer.co_filename == code.co_filename and code.co_qualname.startswith(f"{outer.co_qualname}.")


def _without_outer_quotes(annotation: Any) -> Any:
    """`"date" | None` is a type to a checker, but Python cannot evaluate it."""
    if not (isinstance(annotation, str) and "|" in annotation):
        return annotation
    tree = ast.parse(annotation.strip(), mode="eval")
    for node in ast.walk(tree):
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
            node.left, node.right = _unquoted(node.left), _unquoted(node.right)
    return ast.unparse(tree)


def _unquoted(node: ast.expr) -> ast.expr:
    while isinstance(node, ast.Constant) and isinstance(node.value, str):
        node = ast.parse(node.value.strip(), mode="eval").body
    return node
