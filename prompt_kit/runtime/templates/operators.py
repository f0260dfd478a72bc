"""The operators whose result can be far larger than a template's input, each paid for before it runs."""

from collections.abc import Iterator
from numbers import Rational
from typing import Any

from .costs import POINTER, arithmetic, bits_of, repeating, weight_of
from .formatting import percent
from .rendering import RENDERING, SCAN, STEP, spend
from .values import counted, refuse_function, shown

_TEXTS = (str, bytes, bytearray)
_SMALL = 2**256


def _grow(size: int, added: int) -> None:
    """A loop often builds a value piece by piece, and each turn drops the last one's copy. So a copy costs little."""
    rendering = RENDERING.get()
    rendering.check_size(size)
    rendering.spend(added + size // SCAN)


def texts_to_join(*values: Any) -> list[str]:
    texts = [value if type(value) is str else shown(value) for value in values]
    if (size := sum(map(len, texts))) >= STEP:
        _grow(size, size - max(map(len, texts)))
    return texts


def concatenate(*values: Any) -> str:
    return "".join(texts_to_join(*values))


def add(left: Any, right: Any) -> Any:
    if type(left) is int:
        return left + right
    if isinstance(left, _TEXTS) and isinstance(right, _TEXTS):
        if len(left) + len(right) >= STEP:
            _grow(len(left) + len(right), min(len(left), len(right)))
    elif isinstance(left, (list, tuple)) and isinstance(right, (list, tuple)):
        _grow((len(left) + len(right)) * POINTER, weight_of(min(right, left, key=len)))
    elif callable(left) or callable(right):
        refuse_function(left)
        refuse_function(right)
    return left + right


def multiply(left: Any, right: Any) -> Any:
    if type(left) is int and type(right) is int:
        if not (-_SMALL < left < _SMALL and -_SMALL < right < _SMALL):
            arithmetic(left.bit_length() + right.bit_length())
    elif type(left) is not float and type(right) is not float:
        repeating(left, right)
        repeating(right, left)
        arithmetic(bits_of(left) + bits_of(right))
    return left * right


def power(left: Any, right: Any) -> Any:
    # A whole number to a negative power is a float, but a fraction stays exact.
    if isinstance(left, Rational) and isinstance(right, Rational) and not (isinstance(left, int) and right < 0):
        arithmetic(max(bits_of(left) - 1, 0) * abs(int(right.numerator)), "power")
    return left**right


def floor_divide(left: Any, right: Any) -> Any:
    if type(left) is int and not -_SMALL < left < _SMALL:
        arithmetic(left.bit_length())
    return left // right


def modulo(left: Any, right: Any) -> Any:
    if type(left) is int:
        if not -_SMALL < left < _SMALL:
            arithmetic(left.bit_length())
    elif isinstance(left, _TEXTS):
        return percent(left, right)
    return left % right


def scanned(value: Any) -> Any:
    """The right side of `in`."""
    if isinstance(value, str):
        spend(len(value) // SCAN)
    elif isinstance(value, (list, tuple)):
        spend(len(value) * 2)
    elif isinstance(value, Iterator):
        return counted(value)
    return value


def sliced(value: Any) -> Any:
    if isinstance(value, (str, bytes, list, tuple)):
        spend(len(value) // 4 if isinstance(value, (str, bytes)) else len(value) * 2)
    return value


BY_SIGN = {"+": add, "*": multiply, "**": power, "//": floor_divide, "%": modulo}
