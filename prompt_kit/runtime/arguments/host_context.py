"""Knows a parameter that the SDK or FastMCP would fill with its `Context`. The kit would ask the client for it."""

import ast
import inspect
from collections.abc import Callable, Iterable, Mapping
from types import UnionType
from typing import Annotated, Any, ForwardRef, Union, get_args, get_origin

from ..errors import DefinitionError
from .callables import layers, name_of

INSTEAD = (
    "For the caller, use get_access_token() from mcp.server.auth.middleware.auth_context. "
    'For one of the host\'s resources, use embed("URI"). '
    "For what the host's lifespan opened, keep it in a variable that both can reach."
)
_CLASSES = ("Context", "ServerRequestContext", "_CurrentContext", "_OptionalCurrentContext")


def refuse_context(function: Callable[..., Any], parameters: Iterable[inspect.Parameter]) -> None:
    namespace = getattr(layers(function)[-1], "__globals__", {})
    for each in parameters:
        if _holds_context(each.annotation, namespace) or is_context(type(each.default)):
            problem = f"{name_of(function)}() takes {each.name!r} as a Context, which the kit does not pass. Remove it."
            raise DefinitionError(f"{problem} {INSTEAD}")


def is_context(kind: Any) -> bool:
    """By name, since FastMCP may not be installed, and is slow to import."""
    kind = get_origin(kind) or kind
    bases = kind.__mro__ if isinstance(kind, type) else ()
    return any(each.__name__ in _CLASSES and each.__module__.startswith(("mcp.", "fastmcp.")) for each in bases)


def _holds_context(annotation: Any, namespace: Mapping[str, Any]) -> bool:
    if isinstance(annotation, ForwardRef):
        annotation = annotation.__forward_arg__
    if isinstance(annotation, str):
        try:
            return _names_context(ast.parse(annotation.strip(), mode="eval").body, namespace)
        except (SyntaxError, ValueError):
            return False
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin in (Annotated, Union, UnionType):
        return any(_holds_context(part, namespace) for part in (parts[:1] if origin is Annotated else parts))
    return is_context(annotation)


def _names_context(node: ast.expr, namespace: Mapping[str, Any]) -> bool:
    """Read, not run: a string may name what only a type checker imports, or call a source."""
    match node:
        case ast.Constant(str(text)):
            return _holds_context(text, namespace)
        case ast.BinOp(left, _, right):
            return _names_context(left, namespace) or _names_context(right, namespace)
        case ast.Subscript(outer, inner):
            parts = inner.elts if isinstance(inner, ast.Tuple) else [inner]
            wrapped = {"Annotated": parts[:1], "Optional": parts, "Union": parts}
            types = wrapped.get(ast.unparse(outer).rpartition(".")[2], [outer])
            return any(_names_context(each, namespace) for each in types)
        case ast.Name() | ast.Attribute():
            first, *rest = names = ast.unparse(node).split(".")
            found = namespace.get(first)
            for name in rest:
                found = getattr(found, name, None)
            if found is None:
                return names[-1] in _CLASSES
            return not isinstance(found, str) and _holds_context(found, {})
    return False
