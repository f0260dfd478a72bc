"""A digest of a value's plain data that is the same in any process, and gives nothing of the value away."""

import hashlib
import re
import sys
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, time, timedelta
from enum import Enum
from functools import cached_property, partial
from numbers import Number
from pathlib import PurePath
from types import FunctionType, MethodType, SimpleNamespace
from typing import Any
from uuid import UUID

OPAQUE = "opaque"
"""For what holds no plain data that can be seen: a module, a connection, a library's object."""

_SCALARS = (str, bytes, bytearray, Number, type(None), range, date, time, timedelta, PurePath, UUID)
_CYCLE = "cycle"
_COMMONEST = {str, int, float}


def digest(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:32]


class Fingerprints:
    """Make a new one whenever values may have changed: a table that many of them share is read once."""

    def __init__(self) -> None:
        self._settled: dict[int, tuple[Any, str]] = {}

    def of(self, value: Any) -> str:
        walk = _Walk(self._settled)
        try:
            described = walk.describe(value)
        except Exception:  # It nests too deep, or a thread is changing it.
            return OPAQUE
        if not walk.met_cycle:  # The digests inside a cycle depend on where it was entered.
            self._settled.update(walk.seen)
        return described if described == OPAQUE else digest(described)


class _Walk:
    def __init__(self, settled: dict[int, tuple[Any, str]]) -> None:
        self._settled = settled
        self.seen: dict[int, tuple[Any, str]] = {}  # It holds the values too, so that no id is used again.
        self.met_cycle = False

    def describe(self, value: Any) -> str:
        if type(value) in _COMMONEST or (isinstance(value, _SCALARS) and not _is_authors(type(value))):
            return repr(value)
        if known := self._settled.get(id(value)) or self.seen.get(id(value)):
            self.met_cycle |= known[1] == _CYCLE
            return known[1]
        self.seen[id(value)] = value, _CYCLE
        parts = self._parts(value)
        described = OPAQUE if parts is None else digest(f"{type(value).__name__}{parts}")
        self.seen[id(value)] = value, described
        return described

    def _each(self, values: Iterable[Any]) -> list[str]:
        return [self.describe(value) for value in list(values)]

    def _parts(self, value: Any) -> list[str] | None:
        if isinstance(value, dict):
            return self._each(value) + self._each(value.values())
        if isinstance(value, list | tuple | deque):
            return self._each(value)
        if isinstance(value, set | frozenset):
            return sorted(self._each(value))
        inside = _inside(value)
        return None if inside is None else self._each(inside)


def _is_authors(value: Any) -> bool:
    return getattr(value, "__module__", None) == "__main__"


def _inside(value: Any) -> list[Any] | None:
    if isinstance(value, Enum):
        return [value.name, value.value]
    if isinstance(value, re.Pattern):
        return [value.pattern, value.flags]
    if isinstance(value, FunctionType) and _is_authors(value):
        return [value.__qualname__, value.__defaults__, value.__kwdefaults__, _closed_over(value), _public(value)]
    if isinstance(value, MethodType) and _is_authors(value.__func__):
        return [value.__self__, value.__func__]
    if isinstance(value, partial) and _is_authors(value.func):
        return [value.func, value.args, value.keywords]
    if isinstance(value, type):
        return [value.__qualname__, _public(value)] if _is_authors(value) else None
    if _is_authors(type(value)) or type(value) is SimpleNamespace:
        return [type(value), _state(value), str(value) if isinstance(value, _SCALARS) else None]
    return _in_table(value)


def _closed_over(function: FunctionType) -> list[Any]:
    values = []
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # Not yet set.
            values.append(cell.cell_contents)
    return values


def _public(holder: Any) -> dict[str, Any]:
    """Less the bookkeeping of Python, enums and pydantic."""
    return {name: value for name, value in sorted(vars(holder).items()) if not name.endswith("_")}


def _state(instance: Any) -> dict[str, Any]:
    slots = [name for kind in type(instance).__mro__ if _is_authors(kind) for name in vars(kind).get("__slots__", ())]
    state = {name: getattr(instance, name, None) for name in slots if not name.startswith("__")}
    state |= getattr(instance, "__dict__", {})
    # A cached property is there only if something happened to look at it.
    return {
        name: state[name]
        for name in sorted(state)
        if not isinstance(getattr(type(instance), name, None), cached_property)
    }


def _in_table(value: Any) -> list[Any] | None:
    pandas, numpy = sys.modules.get("pandas"), sys.modules.get("numpy")
    if pandas and isinstance(value, pandas.DataFrame | pandas.Series):
        return [value.to_csv()]
    if numpy and isinstance(value, numpy.ndarray):
        return [value.shape, value.tolist() if value.dtype.hasobject else hashlib.sha256(value.tobytes()).digest()]
    return None
