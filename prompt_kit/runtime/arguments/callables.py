"""Sees into any callable: a function, a partial, a bound method, an object, or a wrapper around one of these."""

import inspect
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from inspect import Parameter
from types import FunctionType, MethodType
from typing import Any

from ..errors import DefinitionError
from ..workers import awaited

_STARRED = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
_CACHED = type(cache(len))
# Python 3.14 evaluates all annotations here, the return type too. 3 is FORWARDREF, which lets a name be missing.
_LENIENTLY: dict[str, Any] = {"annotation_format": 3} if sys.version_info >= (3, 14) else {}


def layers(function: Any) -> list[Any]:
    """The callable, then what it calls, down to the function that the author wrote."""
    inner = _inner(function)
    return [function] if inner is None else [function, *layers(inner)]


def _inner(function: Any) -> Any:
    if isinstance(function, partial):
        return function.func
    if isinstance(function, MethodType):
        return function.__func__
    return function.__wrapped__ if _has(function, "__wrapped__") else _call_method(function)


def _has(function: Any, name: str) -> bool:
    """Without asking its `__getattr__`, which may answer to any name, or raise anything."""
    if type(function) is FunctionType:
        return hasattr(function, name)  # Many times quicker.
    return inspect.getattr_static(function, name, None) is not None


def _call_method(function: Any) -> Any:
    """For an object whose class defines `__call__`."""
    method = None if inspect.isroutine(function) or isinstance(function, type) else function.__call__
    return method if isinstance(method, MethodType | FunctionType) else None


def name_of(function: Any) -> str:
    if isinstance(function, type) or _has(function, "__name__"):
        return str(function.__name__)
    return name_of(_inner(function)) if isinstance(function, partial | MethodType) else type(function).__name__


def docstrings_of(function: Any) -> Iterator[str]:
    """Those that the author wrote, the outermost first. An object's class comes last."""
    found = layers(function)
    for each in found:
        if inspect.isroutine(each):
            # getdoc() finds an overridden method's, and for __call__ it ends at the one of `type`.
            text = each.__doc__ if getattr(each, "__name__", "") == "__call__" else inspect.getdoc(each)
        else:
            text = getattr(each, "__dict__", {}).get("__doc__")
        if isinstance(text, str) and text != inspect.getdoc(partial):
            yield text
    for kind in (type(each) for each in found if _call_method(each) and not _has(each, "__wrapped__")):
        if kind.__doc__ and not kind.__doc__.startswith(f"{kind.__name__}("):  # A dataclass makes one up.
            yield kind.__doc__


def parameters_of(function: Any) -> list[Parameter]:
    """Those that a call must fill. `inspect.signature` would skip to the innermost function."""
    inner = _inner(function)
    if isinstance(function, partial):
        return _after(parameters_of(inner), function.args, function.keywords)
    if isinstance(function, MethodType):
        return _after(parameters_of(inner), (function.__self__,), {})
    if inner is None or _has(function, "__signature__"):
        return _own(function)
    if not _has(function, "__wrapped__"):
        return parameters_of(inner)
    wrapper = function if isinstance(function, FunctionType) else _call_method(function)
    return _through(_own(wrapper), parameters_of(inner)) if wrapper else parameters_of(inner)


def _own(function: Any) -> list[Parameter]:
    return list(inspect.signature(function, follow_wrapped=False, **_LENIENTLY).parameters.values())


def _after(parameters: list[Parameter], values: tuple[Any, ...], named: dict[str, Any]) -> list[Parameter]:
    """What is left once these values are given."""

    def stand_in() -> None: ...

    vars(stand_in)["__signature__"] = inspect.Signature(parameters, __validate_parameters__=False)
    return _own(partial(stand_in, *values, **named))


def _through(outer: list[Parameter], inner: list[Parameter]) -> list[Parameter]:
    """A wrapper's own parameters, and those of the wrapped function if it has `*args` or `**kwargs` to pass on."""
    wrapped, kinds = {each.name: each for each in inner}, {each.kind for each in outer}
    own = {each.name: each for each in outer if each.kind not in _STARRED}
    if kinds.isdisjoint(_STARRED):
        return [
            each.replace(annotation=wrapped[name].annotation)
            if name in wrapped and each.annotation is each.empty
            else each
            for name, each in own.items()
        ]
    if Parameter.VAR_KEYWORD not in kinds:
        inner = [
            each.replace(kind=each.POSITIONAL_ONLY) if each.kind is each.POSITIONAL_OR_KEYWORD else each
            for each in inner
        ]
    added = (each for name, each in own.items() if name not in wrapped and each.kind is each.KEYWORD_ONLY)
    return inner + [each for each in added if each.default is each.empty]


def named_parameters(function: Callable[..., Any]) -> list[Parameter]:
    try:
        parameters = parameters_of(function)
    except ValueError:  # Some built-in functions have no signature.
        return []
    return [each for each in parameters if each.kind not in _STARRED]


def check_callable(function: Callable[..., Any]) -> None:
    """A cache hands out the same coroutine or generator each time, and the first request uses it up."""
    kinds = (inspect.iscoroutinefunction, inspect.isgeneratorfunction, inspect.isasyncgenfunction)
    for each in layers(function):
        if isinstance(each, _CACHED) and any(is_one(each.__wrapped__) for is_one in kinds):
            raise DefinitionError(
                f"{name_of(function)}() is async or yields, so its cache would keep a result that can be read only "
                "once. Remove the cache, or move it to a plain function that this one calls."
            )


def call_by_name(
    function: Callable[..., Any], parameters: Iterable[Parameter], values: dict[str, Any], leading: list[Any]
) -> Any:
    """Calls an author's function, plain or async, even if some of its parameters are positional-only."""
    named = dict(values)
    positional = [named.pop(each.name, each.default) for each in parameters if each.kind is each.POSITIONAL_ONLY]
    return awaited(function(*leading, *positional, **named))
