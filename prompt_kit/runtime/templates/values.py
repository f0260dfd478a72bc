"""What a value goes through before a template shows it, or goes over its items."""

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
from functools import lru_cache, partial
from operator import is_
from typing import Any

from jinja2.runtime import Macro

from ..errors import Fault
from ..text import as_text, in_order
from .awaiting import ORDINARY, is_pending, reached, result_of_call
from .rendering import RENDERING, STEP, build, spend

_DEEPEST = 250
_ADDRESS = " at 0x"
_SCALARS = frozenset({int, float, bool, type(None)})
_COLLECTIONS = (list, tuple, deque, AbstractSet, ValuesView)
_CONTAINERS = (dict, *_COLLECTIONS)


def refuse_function(value: Any) -> None:
    if not callable(value) or isinstance(value, type):
        return
    kind: Any = type(value)
    prints_its_address = kind.__repr__ is object.__repr__ and kind.__str__ is object.__str__
    if prints_its_address or inspect.isroutine(value) or isinstance(value, partial | Macro):
        function = value.func if isinstance(value, partial) else value
        name = getattr(function, "__name__", None) or getattr(function, "name", None) or kind.__name__
        has_keys = isinstance(getattr(value, "__self__", None), Mapping)
        key = f' For the key of that name, write ["{name}"].' if has_keys else ""
        raise Fault(f"{name} is a function, and would be sent as its address. Call it: {name}(...).{key}")


@lru_cache(maxsize=512)
def _is_one_object(kind: type) -> bool:
    """Such as a date or a dataclass: it prints itself, and there is nothing to await, call or go over."""
    return not issubclass(kind, (*_CONTAINERS, str, bytes, range, Iterator, Awaitable, AsyncGenerator, Callable))  # type: ignore[arg-type]


class Printable:
    """A value that is about to become text: all that it holds is awaited and paid for, and none of it is a function."""

    def __init__(self, value: Any) -> None:
        self.size = 0
        """The text will be at least this long."""
        self.indents = 0
        """How many levels of indent it takes in all, with one item to a line."""
        self._objects: list[Any] = []
        self.value = self._visit(value, 1)
        build(self.size)

    def checked(self, text: str) -> str:
        """Only the text can tell whether an object, such as a dataclass, prints a function that it holds."""
        if self._objects and _ADDRESS in text:
            for holder in self._objects:
                for held in getattr(holder, "__dict__", {}).values():
                    if callable(held) and repr(held) in text:
                        refuse_function(held)
        build(len(text) - self.size)
        return text

    def _visit(self, value: Any, depth: int) -> Any:
        kind: type = type(value)
        if kind in _SCALARS:
            return value
        if kind is dict or kind is list:
            return self._visit_items(value, depth)
        if _is_one_object(kind):
            self._objects.append(value)
        elif isinstance(value, _CONTAINERS):
            return self._visit_items(value, depth)
        elif isinstance(value, (str, bytes, range)):
            self.size += len(value)
        elif is_pending(kind) or hasattr(kind, "__await__"):
            result = result_of_call(value)
            return result if type(result) is kind else self._visit(result, depth)
        elif isinstance(value, Iterator):
            return self._visit_items(list(counted(value)), depth)
        else:
            refuse_function(value)
        return value

    def _visit_items(self, value: Any, depth: int) -> Any:
        if depth > _DEEPEST:
            raise Fault(f"a value nests beyond the limit of {_DEEPEST}. Does it hold itself?")
        spend((len(value) + 1) * STEP // 2)
        self.indents += (len(value) + 1) * depth
        is_dict = isinstance(value, dict)
        before, after = [*value, *value.values()] if is_dict else list(value), []
        for item in before:
            if type(item) is str:
                self.size += len(item)
                after.append(item)
            else:
                after.append(self._visit(item, depth + 1))
        if all(map(is_, before, after)):
            return value
        if is_dict:
            return dict(zip(after, after[len(value) :], strict=False))
        return tuple(after) if isinstance(value, tuple) else after


def shown(value: Any) -> str:
    """The text of a value. Every way from a value to text leads through here, or through `Printable`."""
    kind: type = type(value)
    if kind is str:
        return value  # type: ignore[no-any-return]
    if kind in _SCALARS:
        try:
            return "" if value is None else str(value)
        except ValueError:
            raise Fault(f"a number is over the limit of {sys.get_int_max_str_digits():,} digits.") from None
    if _is_one_object(kind) and _ADDRESS not in (text := as_text(value)):
        build(len(text))
        return text
    printable = Printable(value)
    return printable.checked(as_text(printable.value))


def counted(items: Iterable[Any]) -> Iterator[Any]:
    """Pays for each item as it is taken."""
    pay = RENDERING.get().spend
    for item in items:
        pay(STEP)
        yield item if type(item) in ORDINARY else reached(item)


def paid_items(items: Any) -> Any:
    """Pays for all the items at once, if their number is known: a loop then costs nothing for each turn."""
    if type(items) in (list, tuple, dict, range, str) or isinstance(items, Sized):
        spend(len(items) * STEP)
        return items
    refuse_function(items)
    return counted(items) if isinstance(items, Iterable) else items


def awaited_items(items: Any) -> Any:
    """For a filter, which reads the items itself. A loop reads each by its name, and that awaits it."""
    items = paid_items(items)
    if isinstance(items, _COLLECTIONS) and any(map(is_pending, set(map(type, items)))):
        return list(map(reached, items))
    return items


def loop_items(items: Any) -> Any:
    return paid_items(items if type(items) is list else in_order(items))


def loop_items_until_break(items: Any) -> Iterator[Any]:
    refuse_function(items)
    return counted(in_order(items))
