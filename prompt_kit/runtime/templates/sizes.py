"""Caps on the operations in which a number, which may be a client's, sets the size of the result.

The deadline cannot end one long operation, which holds the interpreter's lock, and comes too late to save memory.
"""

import re
from collections.abc import Callable, Mapping, Sequence, Sized
from datetime import date, time
from decimal import Decimal
from numbers import Rational
from operator import index
from typing import Any

from jinja2 import Environment
from jinja2.sandbox import MAX_RANGE, SandboxedEscapeFormatter, SandboxedFormatter

from ..errors import Fault
from .rendering import ITEM_SIZE, OBJECT_SIZE, check_size
from .values import for_str, no_function, shown

_MOST_BITS = 100_000
_PERCENT_FIELD = re.compile(r"%(?:\(((?:[^()]|\([^()]*+\))*+)\))?[-+ #0]*+(\*|\d*+)(?:\.(\*|\d*+))?(.?)", re.DOTALL)


def _count(value: Any) -> int:
    """0 for a value that is no whole number: the operation itself will say what is wrong with it."""
    return max(index(value), 0) if hasattr(type(value), "__index__") else 0


def _bits(number: Any) -> int:
    """The size of a number, once it is written out in full. A client can send the Decimal 1e999999999."""
    if isinstance(number, int):
        return number.bit_length()
    if isinstance(number, Decimal):
        return abs(number.adjusted()) * 10 // 3
    return max(_bits(int(number.numerator)), _bits(int(number.denominator))) if isinstance(number, Rational) else 0


def _check_bits(bits: int) -> None:
    if bits > _MOST_BITS:
        raise Fault(f"a number is over the limit of {_MOST_BITS:,} bits.")


def _repeating(items: Any, times: Any) -> None:
    if isinstance(items, str | bytes):
        check_size(len(items) * _count(times))
    elif isinstance(items, Sequence):
        check_size(sum(ITEM_SIZE + (len(each) if isinstance(each, Sized) else 0) for each in items) * _count(times))


def _rounding(value: Any, precision: Any = 0, method: Any = "common") -> None:
    if isinstance(precision, int) and not (isinstance(value, float) and method == "common"):
        _check_bits(_bits(value) + abs(precision) * 10 // 3)
        _repeating(value, 10**precision)  # Jinja multiplies even a text by that.


def _padding(_value: Any, width: Any = 0, *_others: Any, length: Any = 0, **_options: Any) -> None:
    check_size(_count(width) + _count(length))


def _indenting(text: str, width: Any = None, first: Any = False, blank: Any = False) -> None:
    if width:
        check_size((text.count("\n") + 1) * (len(width) if isinstance(width, str) else _count(width)))


def _replacing(text: Any, old: Any, new: Any, count: Any = None) -> None:
    if isinstance(no_function(new), str) and isinstance(old, str) and len(new) > len(old):
        check_size(min(text.count(old), _count(count) or len(text) + 1) * len(new))


CAPS: dict[str, Callable[..., None]] = {
    **dict.fromkeys(("center", "ljust", "rjust", "zfill", "to_bytes"), _padding),
    "batch": lambda _, linecount, fill_with=None: _repeating([] if fill_with is None else [fill_with], linecount),
    "expandtabs": lambda text, tabsize=8: check_size(str(text).count("\t") * _count(tabsize)),
    "indent": _indenting,
    "int": lambda value, *_, **__: _check_bits(_bits(value)),
    "replace": _replacing,
    "round": _rounding,
    "slice": lambda _, slices, fill_with=None: check_size(_count(slices) * OBJECT_SIZE),
}
"""By the name of a filter, or of a built-in type's method. Each takes the same arguments, and runs before it."""


def capped_range(*bounds: int) -> range:
    numbers = range(*bounds)
    if numbers[MAX_RANGE:]:
        raise Fault(f"a range() is over the limit of {MAX_RANGE:,} items.")
    return numbers


def check_join(separator: Any, items: Sequence[Any] = (), *_others: Any) -> None:
    if isinstance(separator, str | bytes):
        check_size(sum(len(separator) + len(each) for each in items if isinstance(each, Sized)))


def texts_to_join(*values: Any) -> list[str]:
    """For `~`."""
    texts = [value if type(value) is str else shown(value) for value in values]
    check_size(sum(map(len, texts)))
    return texts


def _multiply(left: Any, right: Any) -> Any:
    if type(left) is int and type(right) is int:
        _check_bits(left.bit_length() + right.bit_length())
    elif type(left) is not float and type(right) is not float:
        _repeating(left, right)
        _repeating(right, left)
    return left * right


def _power(left: Any, right: Any) -> Any:
    # A whole number to a negative power is a float, but a fraction stays exact.
    if isinstance(left, Rational) and isinstance(right, Rational) and not (isinstance(left, int) and right < 0):
        _check_bits(max(_bits(left) - 1, 0) * abs(int(right.numerator)))
    return left**right


def modulo(left: Any, right: Any) -> Any:
    if not isinstance(left, str):
        return left % right
    fields = _PERCENT_FIELD.findall(left)
    if isinstance(right, Mapping) and (keys := [key for key, *_ in fields if key]):
        right = {key: right[key] for key in keys}  # The other keys may hold anything.
    values = right if isinstance(right, tuple) else right.values() if type(right) is dict else [right]
    # The precision of a text only cuts it.
    sizes = [each for _, width, precision, kind in fields for each in (width, "" if kind == "s" else precision) if each]
    starred = sum(abs(each) for each in values if isinstance(each, int)) if "*" in sizes else 0
    check_size(starred + sum(int(each[:19]) for each in sizes if each != "*"))
    _check_bits(max(map(_bits, values), default=0))
    return left % (tuple(map(for_str, right)) if isinstance(right, tuple) else for_str(right))


OPERATORS = {"*": _multiply, "**": _power, "%": modulo}


class _Formatter(SandboxedFormatter):
    _width = 0

    def get_field(self, field_name: str, args: Any, kwargs: Any) -> tuple[Any, str]:
        value, key = super().get_field(field_name, args, kwargs)
        return for_str(value), key

    def format_field(self, value: Any, format_spec: str) -> Any:
        if format_spec and not isinstance(value, date | time):
            numbers = re.findall(r"(\.?)0*(\d{1,19})", format_spec)
            self._width += sum(int(digits) for dot, digits in numbers if not (dot and isinstance(value, str)))
            check_size(self._width)
            _check_bits(_bits(value))
        return super().format_field(value, format_spec)


class _MarkupFormatter(_Formatter, SandboxedEscapeFormatter):
    pass


def format_method(environment: Environment, method: Any) -> Callable[..., str]:
    """Stands in for the `format` or `format_map` of one string."""
    pattern = method.__self__

    def fill(args: tuple[Any, ...], named: Any) -> Any:
        if hasattr(pattern, "__html__"):
            return type(pattern)(_MarkupFormatter(environment, escape=pattern.escape).vformat(pattern, args, named))
        return type(pattern)(_Formatter(environment).vformat(pattern, args, named))

    if method.__name__ == "format_map":
        return lambda mapping, /: fill((), mapping)
    return lambda *args, **named: fill(args, named)
