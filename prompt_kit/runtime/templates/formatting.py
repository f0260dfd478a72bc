"""`%` and `str.format`, where a pattern can ask for any width, and can show one value many times."""

import re
from collections.abc import Callable, Iterable, Mapping
from datetime import date, time
from functools import lru_cache
from typing import Any

from jinja2 import Environment
from jinja2.sandbox import SandboxedEscapeFormatter, SandboxedFormatter

from .costs import arithmetic, bits_of
from .rendering import RENDERING, STEP, build, spend
from .values import Printable

_PERCENT = re.compile(
    r"%(?:\(((?:[^()]|\([^()]*+\))*+)\))?[-+ #0]*+(\*|[0-9]*+)(?:\.(\*|[0-9]*+))?[hlL]?(.?)", re.DOTALL
)
_NUMBER = re.compile(r"(\.?)(\d+)")
_SHORT_PATTERN, _SMALL_TEXT = 512, 4096
_SIMPLE = frozenset({str, int, float, bool})


def _number(digits: str) -> int:
    return int(digits.lstrip("0")[:19] or 0)


def _fields(pattern: str) -> list[tuple[str | None, str, str, str]]:
    """Each has a key, a width, a precision and a kind."""
    return [(each[1], each[2], each[3] or "", each[4]) for each in _PERCENT.finditer(pattern) if each[4] != "%"]


@lru_cache(maxsize=1024)
def _narrow_keys(pattern: str) -> tuple[str, ...] | None:
    """The keys that a `%` pattern reads. None if a field may be wide."""
    fields = _fields(pattern)
    if any(len(part) > 2 or part == "*" for _, width, precision, _ in fields for part in (width, precision)):
        return None
    return tuple(key for key, *_ in fields if key is not None)


@lru_cache(maxsize=1024)
def _is_narrow(pattern: str) -> bool:
    """Whether each field of a `str.format` pattern is narrow, and reads no attribute or item."""
    return not re.search(r"\d{3}|\{[^{}]*\{|\{[^{}:]*[.\[]", pattern)


def _are_small(values: Iterable[Any]) -> bool:
    """With a short and narrow pattern, these can go straight to Python."""
    return all(type(each) in _SIMPLE and (type(each) is not str or len(each) <= _SMALL_TEXT) for each in values)


def percent(pattern: Any, values: Any) -> Any:
    if type(pattern) is str and len(pattern) < _SHORT_PATTERN and (keys := _narrow_keys(pattern)) is not None:
        given = values if type(values) is tuple else (values,)
        is_by_key = type(values) is dict and len(keys) == pattern.count("%") - 2 * pattern.count("%%")
        if _are_small(map(values.get, keys) if is_by_key else given):
            text = pattern % values
            build(len(text))
            return text
    letters = pattern if isinstance(pattern, str) else pattern.decode("latin-1")
    spend(letters.count("%") * STEP * 4)
    fields = _fields(letters)
    if isinstance(values, Mapping) and fields and isinstance(pattern, str) and all(each[0] for each in fields):
        values = {each[0]: values[each[0]] for each in fields}  # The other keys may hold anything.
    printable = Printable(values)
    build(_size(fields, printable.value))
    text = pattern % printable.value
    return printable.checked(text) if isinstance(text, str) else text


def _size(fields: list[tuple[str | None, str, str, str]], values: Any) -> int:
    in_turn = iter(values if isinstance(values, tuple) else [values])
    size = 0
    for key, width, precision, kind in fields:
        asked = [next(in_turn, 0) if part == "*" else _number(part) for part in (width, precision)]
        is_text = kind in "sra"  # Its precision only cuts.
        size += sum(abs(each) for each in asked[: 1 if is_text else 2] if isinstance(each, int))
        value = values.get(key) if key is not None and isinstance(values, Mapping) else next(in_turn, None)
        if key is not None:
            size += Printable(value).size
        if not is_text:
            arithmetic(bits_of(value))
    return size


class _Formatter(SandboxedFormatter):
    _size = 0

    def get_field(self, field_name: str, args: Any, kwargs: Any) -> tuple[Any, str]:
        value, key = super().get_field(field_name, args, kwargs)
        return value if type(value) in _SIMPLE else Printable(value).value, key

    def format_field(self, value: Any, format_spec: str) -> Any:
        if format_spec and not isinstance(value, (date, time)):
            numbers = _NUMBER.findall(format_spec)
            build(sum(_number(digits) for dot, digits in numbers if not (dot and isinstance(value, str))))
            arithmetic(bits_of(value))
        text = super().format_field(value, format_spec)
        self._size += len(text)
        rendering = RENDERING.get()
        rendering.check_size(self._size)
        rendering.spend(len(text) + STEP)
        return text


class _MarkupFormatter(_Formatter, SandboxedEscapeFormatter):
    pass


def format_method(environment: Environment, method: Any) -> Callable[..., str]:
    """Stands in for the `format` or `format_map` of one string."""
    pattern = method.__self__

    def fill(args: tuple[Any, ...], named: Any) -> Any:
        if hasattr(pattern, "__html__"):
            return type(pattern)(_MarkupFormatter(environment, escape=pattern.escape).vformat(pattern, args, named))
        return type(pattern)(_Formatter(environment).vformat(pattern, args, named))

    def format(*args: Any, **named: Any) -> Any:
        if len(pattern) < _SHORT_PATTERN and _is_narrow(pattern) and _are_small((*args, *named.values())):
            text = method(*args, **named)
            build(len(text))
            return text
        return fill(args, named)

    def format_map(mapping: Any, /) -> Any:
        return fill((), mapping)

    return format if method.__name__ == "format" else format_map
