"""What a value goes through before a template uses it: an awaitable gives its result, and no function becomes text."""

import inspect
import sys
from collections import deque
from collections.abc import (
    AsyncGenerator,
    Awaitable,
    Callable,
    Iterable,
    Iterator,
    Mapping,
    Sized,
    ValuesView,
)
from collections.abc import Set as AbstractSet
from concurrent.futures import Future
from functools import partial
from operator import is_
from types import AsyncGeneratorType, CoroutineType
from typing import Any
from weakref import WeakKeyDictionary

from jinja2.runtime import Macro

from ..arguments.callables import name_of
from ..errors import Fault
from ..text import as_text, in_order, is_table
from ..workers import awaited
from .rendering import ITEM_SIZE, check_size

SIMPLE = frozenset({str, int, float, bool, type(None)})
_ORDINARY = SIMPLE | {dict, list, tuple}
"""Most values are of these types, which are neither awaitable nor callable."""
_COLLECTIONS = (list, tuple, deque, AbstractSet, ValuesView)

# A coroutine runs only once, but one that a global holds is read by every request.
_outcomes: WeakKeyDictionary[Any, Future[Any]] = WeakKeyDictionary()


def _is_pending(kind: type) -> bool:
    """A connection or a pool is often awaitable too, and is left as it is so that its methods can be called."""
    return kind is AsyncGeneratorType or (hasattr(kind, "__await__") and not hasattr(kind, "__aenter__"))


def reached(value: Any) -> Any:
    """For what a template reaches without a call."""
    kind: type = type(value)
    if kind in _ORDINARY or not _is_pending(kind):
        return value
    result = _once(value) if kind in (CoroutineType, AsyncGeneratorType) else awaited(value)
    return result if type(result) is kind and kind is not CoroutineType else reached(result)


def result_of_call(value: Any) -> Any:
    """What a call gives is awaited whatever else it is, as with `connect()`."""
    kind: type = type(value)
    return reached(value if kind in _ORDINARY or _is_pending(kind) else awaited(value))


def _once(value: Any) -> Any:
    mine: Future[Any] = Future()
    outcome = _outcomes.setdefault(value, mine)
    if outcome is mine:
        try:
            mine.set_result(awaited(value))
        except BaseException as error:
            del _outcomes[value]  # The error's frames hold the key, so the entry would never go.
            mine.set_exception(error)
            raise
    return outcome.result()


def no_function(value: Any) -> Any:
    if not callable(value) or isinstance(value, type):
        return value
    kind: Any = type(value)
    prints_its_address = kind.__repr__ is object.__repr__ and kind.__str__ is object.__str__
    if prints_its_address or inspect.isroutine(value) or isinstance(value, partial | Macro):
        name = value.name if isinstance(value, Macro) else name_of(value)
        has_keys = inspect.isroutine(value) and isinstance(getattr(value, "__self__", None), Mapping)
        key = f' For the key of that name, write ["{name}"].' if has_keys else ""
        raise Fault(f"{name} is a function, and would be sent as its address. Call it: {name}(...).{key}")
    return value


def printable(value: Any) -> Any:
    """A value that is about to become text: all that it holds is awaited, and none of it is a function."""
    kind: type = type(value)
    if isinstance(value, (dict, *_COLLECTIONS)):
        before = [*value, *value.values()] if isinstance(value, dict) else list(value)
        after = [item if type(item) in SIMPLE else printable(item) for item in before]
        if all(map(is_, before, after)):
            return value
        if isinstance(value, dict):
            return dict(zip(after, after[len(value) :], strict=False))
        return tuple(after) if isinstance(value, tuple) else after
    if isinstance(value, Awaitable | AsyncGenerator):
        result = result_of_call(value)
        return result if type(result) is kind else printable(result)
    return printable(list(_one_by_one(value))) if isinstance(value, Iterator) else no_function(value)


def for_str(value: Any) -> Any:
    """For code that calls `str()` itself, which would shorten a table."""
    return as_text(value) if is_table(value) else printable(value)


def shown(value: Any, write: Callable[[Any], str] = as_text) -> str:
    """The text of a value. Every way from a value to text leads through here, or through `printable`."""
    kind: type = type(value)
    if kind is str:
        return value  # type: ignore[no-any-return]
    if kind in SIMPLE:
        try:
            return "" if value is None else str(value)
        except ValueError:
            raise Fault(f"a number is over the limit of {sys.get_int_max_str_digits():,} digits.") from None
    return write(printable(value))


def _one_by_one(items: Iterable[Any]) -> Iterator[Any]:
    """The deadline can end this loop. It could not end `list()` on an endless iterator, which never leaves C."""
    for count, item in enumerate(items):
        check_size(count * ITEM_SIZE)
        yield reached(item)


def awaited_items(items: Any) -> Any:
    """For a filter, which reads the items itself."""
    if isinstance(items, _COLLECTIONS):
        return list(map(reached, items)) if any(map(_is_pending, set(map(type, items)))) else items
    return _one_by_one(items) if isinstance(items, Iterable) and not isinstance(items, Sized) else no_function(items)


def loop_items(items: Any) -> Any:
    """A loop reads each item by its name, and that awaits it."""
    return in_order(items) if isinstance(items, Sized) else awaited_items(items)
