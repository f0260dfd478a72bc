"""The prices of the built-in operations that can cost more than their input suggests.

Each function takes the arguments of the filter or method that it is named for, and pays before that runs.
"""

import codecs
import re
from collections.abc import Mapping, Sequence, Sized
from decimal import Decimal
from itertools import accumulate
from numbers import Rational
from operator import index
from typing import Any

from ..errors import Fault
from .rendering import SCAN, STEP, build, spend

MOST_BITS = 100_000
POINTER = 8
"""The size of one place in a list."""
BY_WORD = 32
"""The work for each character, where Python code takes a text apart."""

_SHORT = 64
_LINE_ENDS = "\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"
_WORD_STARTS = (
    f"-({{[< \t{_LINE_ENDS}\x1f\xa0\u1680\u202f\u205f\u3000"
    "\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
)
_LONG_RUN = re.compile(rf"(?<!\S)\S{{{_SHORT},}}|(?<!\s)\s{{{_SHORT},}}")


def count_of(value: Any) -> int:
    """0 for a value that is no whole number: the operation itself will say what is wrong with it."""
    return max(index(value), 0) if hasattr(value, "__index__") else 0


def length_of(value: Any) -> int:
    return len(value) if isinstance(value, Sized) else 0


def weight_of(value: Any, levels: int = 2) -> int:
    """About how much memory a value keeps alive."""
    if type(value) is int:
        return value.bit_length() // 8
    if isinstance(value, (str, bytes, bytearray)):
        return len(value)
    if not isinstance(value, (list, tuple, dict, set)):
        return len(value) * POINTER * 4 if isinstance(value, range) else 0
    spend(len(value) * STEP // 4 if levels else 0)
    items = value.values() if isinstance(value, dict) else value
    return len(value) * POINTER + (sum(weight_of(item, levels - 1) for item in items) if levels else 0)


def bits_of(number: Any) -> int:
    """The size of a number, once it is written out in full."""
    if isinstance(number, int):
        return number.bit_length()
    if isinstance(number, Decimal):
        return abs(number.adjusted()) * 10 // 3
    if isinstance(number, Rational):
        return max(int(number.numerator).bit_length(), int(number.denominator).bit_length())
    return 0


def arithmetic(bits: int, noun: str = "number") -> None:
    if bits > MOST_BITS:
        raise Fault(f"a {noun} is over the limit of {MOST_BITS:,} bits.")
    spend((bits // 64) ** 2)


def repeating(items: Any, times: Any) -> None:
    if isinstance(items, Sequence):
        build((weight_of(items) or len(items) * POINTER) * count_of(times))


def rounding(value: Any, precision: Any = 0, method: Any = "common") -> None:
    if isinstance(precision, int) and not (isinstance(value, float) and method == "common"):
        arithmetic(bits_of(value) + abs(precision) * 10 // 3)
        if isinstance(value, Sized):
            repeating(value, 10**precision)


def padding(_value: Any, width: Any = 0, *_others: Any, length: Any = 0, **_options: Any) -> None:
    build(count_of(width) + count_of(length))


def expanding_tabs(text: Any, tabsize: Any = 8) -> None:
    build(text.count("\t" if isinstance(text, str) else b"\t") * count_of(tabsize))


def indenting(text: str, width: Any = 4, first: Any = False, blank: Any = False) -> None:
    columns = len(width) if isinstance(width, str) else count_of(width)
    if len(text) * columns > _SHORT * STEP or columns > _SHORT:
        lines = 1 + sum(map(text.count, _LINE_ENDS))
        spend(lines * STEP // 2)
        build(lines * columns)


def replacing(text: Any, old: Any, new: Any, count: Any = -1) -> None:
    growth = length_of(new) - length_of(old)
    if growth > 0 and growth * (len(text) + 1) >= STEP:
        found = text.count(old)
        build(growth * (min(found, count) if isinstance(count, int) and count >= 0 else found))


def translating(text: Any, table: Any, *_others: Any, **_options: Any) -> None:
    spend(len(text) * POINTER)
    if isinstance(text, str) and isinstance(table, Mapping):
        longer = {key: len(new) for key, new in table.items() if isinstance(new, str) and len(new) > 1}
        spend(len(longer) * len(text) // SCAN)
        build(sum(text.count(chr(key)) * size for key, size in longer.items() if isinstance(key, int)))


def searching(text: Any, wanted: Any = None, *_others: Any) -> None:
    """To strip, or to search from the right, Python may compare all of one text at each place in the other."""
    spend(len(text) * (length_of(wanted) if length_of(wanted) > _SHORT else 1) // SCAN)


def matching_an_end(text: Any, wanted: Any = None, *_others: Any) -> None:
    if isinstance(wanted, tuple):
        spend(len(wanted) * BY_WORD + sum(min(len(text), length_of(each)) for each in wanted) // SCAN)
    elif len(text) >= STEP * SCAN:
        spend(min(len(text), length_of(wanted)) // SCAN)


def looking_up(_holder: Any, key: Any = None, *_others: Any) -> None:
    """A text is compared with the key that it finds. A tuple or a number is also hashed anew each time."""
    spend(len(key) // SCAN if isinstance(key, (str, bytes)) else weight_of(key) // POINTER)


def popping(holder: Any, key: Any = -1, *_others: Any) -> None:
    if not isinstance(holder, (list, bytearray)):
        looking_up(holder, key)
    elif isinstance(key, int) and -len(holder) <= key < len(holder):  # The items after it move up.
        spend((len(holder) - key % len(holder)) * POINTER // SCAN)


def trimming(text: Any, chars: Any = None) -> None:
    if chars is not None:
        searching(text, chars)


def splitting(text: Any, sep: Any = None, maxsplit: Any = -1, *, keepends: Any = False) -> None:
    if len(text) >= STEP:
        marks = [sep] if isinstance(sep, str | bytes) else " \t" + _LINE_ENDS if isinstance(text, str) else b" \t\n\r"
        pieces = sum(map(text.count, marks))
        spend((min(pieces, maxsplit) if count_of(maxsplit) else pieces) * STEP // 4 + len(text))


def splitting_lines(text: Any, keepends: Any = False) -> None:
    if len(text) >= STEP:
        spend(sum(map(text.count, _LINE_ENDS if isinstance(text, str) else b"\n\r")) * STEP // 4 + len(text))


def splitting_from_right(text: Any, sep: Any = None, maxsplit: Any = -1) -> None:
    searching(text, sep)
    splitting(text, sep, maxsplit)


def coding(text: Any, encoding: Any = "utf-8", errors: Any = "strict") -> None:
    if codecs.lookup(encoding).name in ("punycode", "idna"):
        spend(len(text) ** 2 * BY_WORD)
    elif errors == "namereplace":
        spend(len(text) * STEP)


def keeping(_holder: Any, *added: Any, **named: Any) -> None:
    spend(4 * STEP + sum(map(weight_of, (*added, *named.values()))))


def by_word(text: str) -> None:
    spend(len(text) * BY_WORD)


def titling(text: str) -> None:
    """Each word and each gap becomes several small texts."""
    words = sum(map(text.count, _WORD_STARTS)) if len(text) >= STEP else 0
    spend(len(text) * BY_WORD + words * STEP * 3)


def wrapping(
    text: str, width: Any = 79, break_long_words: Any = True, wrapstring: Any = None, break_on_hyphens: Any = True
) -> None:
    columns = count_of(width) or 1
    spend(len(text) * BY_WORD + len(text) // columns * STEP * 4)
    build((len(text) // columns + text.count("\n")) * length_of(wrapstring))
    if break_long_words:  # What is left of a long word is copied for each line.
        spend(sum(len(run) ** 2 for run in _LONG_RUN.findall(text)) // (columns * SCAN))


def linking(
    text: str,
    trim_url_limit: Any = None,
    nofollow: Any = False,
    target: Any = None,
    rel: Any = None,
    extra_schemes: Any = None,
) -> None:
    spend(len(text) * BY_WORD * (2 + length_of(extra_schemes) // 8))
    build((text.count(".") + text.count(":")) * (length_of(target) + length_of(rel)))
    # Its patterns go over a word again from each of these marks.
    spend(sum(len(run) * sum(map(run.count, ".,@()<>\n")) for run in _LONG_RUN.findall(text)) * POINTER)


def batching(_items: Any, linecount: Any, fill_with: Any = None) -> None:
    if fill_with is not None:
        repeating([fill_with], linecount)


def slicing(_items: Any, slices: Any, fill_with: Any = None) -> None:
    spend(count_of(slices) * (4 * STEP + weight_of(fill_with)))


def sorting(items: Any, reverse: Any = False, case_sensitive: Any = False, attribute: Any = None) -> None:
    spend(max(length_of(items), 1) * (STEP + length_of(attribute) * POINTER))


def adding_up(sequences: list[Any]) -> None:
    """Each addition copies all that came before it."""
    lengths = list(accumulate(map(length_of, sequences)))
    build(lengths[-1] * POINTER)
    spend(sum(lengths) * POINTER // SCAN)


def filler_text(n: Any = 5, html: Any = True, min: Any = 20, max: Any = 100) -> None:
    spend(count_of(n) * (count_of(max) + 1) * STEP * 4)
