"""`%` and `str.format`, where a pattern can ask for any width, and can show one value many times."""

import re
from collections.abc import Callable, Mapping
from datetime import date, time
from functools import lru_cache, wraps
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
_SIMPLE = frozenset({str, int, float, bool})


def _number(digits: str) -> int:
    return int(digits.lstrip("0")[:19] or 0)


def _fields(pattern: str) -> list[tuple[str | None, str, str, str]]:
    """Each has a key, a width, a precision and a kind."""
    return [(each[1], each[2], each[3] or "", each[4]) for each in _PERCENT.finditer(pattern) if each[4] != "%"]


@lru_cache(maxsize=1024)
def _is_narrow(pattern: str) -> bool:
    return not re.search(r"[0-9]{3}|[*(]", pattern)


def percent(pattern: Any, values: Any) -> Any:
    given = values if type(values) is tuple else (values,)
    if len(pattern) < STEP and type(pattern) is str and _SIMPLE.issuperset(map(type, given)) and _is_narrow(pattern):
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

    def formatted(args: Any, kwargs: Any) -> Any:
        escapes = hasattr(pattern, "__html__")
        formatter = _MarkupFormatter(environment, escape=pattern.escape) if escapes else _Formatter(environment)
        text = formatter.vformat(pattern, args, kwargs)
        return type(pattern)(text) if escapes else text

    if method.__name__ == "format_map":
        return wraps(method)(lambda mapping, /: formatted((), mapping))
    return wraps(method)(lambda *args, **kwargs: formatted(args, kwargs))
