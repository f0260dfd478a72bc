"""Matches typed text against a source's values.

A source may hold 100,000 values, so all but a few are searched in blocks, each joined into one string of UTF-8.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import compress, islice, takewhile

from ..spelling import folded, folded_utf8
from ..text import Json

MOST_VALUES = 100
_FEW = 200
"""Up to this many values, matching one by one is quicker than compiling a pattern."""
_BLOCK = 1000
"""Small enough to stay in the processor's cache."""
_LONG_TEXT = 100
_ASCII, _BEYOND_ASCII = bytes(range(1, 128)), bytes(range(128, 256))


def ranked(values: list[str], typed: str) -> list[str]:
    return best_matches(values, typed, len(values))[0]


def best_matches(values: list[str], typed: str, most: int) -> tuple[list[str], int]:
    """Exact matches, then prefixes, substrings and subsequences, each in the source's order; and how many match."""
    if not typed:
        return values[:most], len(values)
    if len(values) <= _FEW:
        matches = _one_by_one(values, folded(typed))
        return matches[:most], len(matches)
    search = _Search(folded(_without_separators(typed)), most)
    for start in range(0, len(values), _BLOCK):
        search.look_in(values[start : start + _BLOCK])
    return list(dict.fromkeys(value for rank in search.ranks for value in rank))[:most], search.total


def _one_by_one(values: list[str], wanted: str) -> list[str]:
    exact, prefixes, substrings, scattered = [], [], [], []
    for value in values:
        letters = iter(text := folded(value))
        if text == wanted:
            exact.append(value)
        elif text.startswith(wanted):
            prefixes.append(value)
        elif wanted in text:
            substrings.append(value)
        elif all(letter in letters for letter in wanted):
            scattered.append(value)
    return exact + prefixes + substrings + scattered


class _Search:
    def __init__(self, wanted: str, most: int) -> None:
        self._wanted, self._most = wanted, most
        self._runs = [f"\0{wanted}\0", f"\0{wanted}", wanted]
        self._other_letters = (_ASCII + _BEYOND_ASCII if wanted.isascii() else _ASCII).translate(None, _utf8(wanted))
        self.ranks: list[list[str]] = [[], [], [], []]
        """The first values of each rank. A value is in the lower ranks too."""
        self.total = 0
        self._most_match = False

    def look_in(self, block: list[str]) -> None:
        text, outline = self._joined(block)
        if outline.count("\0") > len(block) + 1:
            text, outline = self._joined(list(map(_without_separators, block)))
        if len(self._wanted) > _LONG_TEXT and max(map(len, outline.split("\0"))) < len(self._wanted):
            return  # Spares a long paste the making of its pattern.
        count = self._count(outline, len(block))
        self.total += count
        if not count:
            return
        # Each run holds the next, so one search that fails rules out those above it.
        # The outline is much shorter, and holds every run that the text does.
        held = list(takewhile(lambda run: run in outline and _utf8(run) in text, reversed(self._runs)))
        finders = [_holding(_utf8(run), text, block) if run in held else () for run in self._runs]
        for rank, found in zip(self.ranks, [*finders, self._spelling(outline, block)], strict=True):
            rank += islice(found, self._most - len(rank))
            if len(rank) == self._most:
                break  # The lower ranks cannot be shown.

    def _count(self, outline: str, size: int) -> int:
        """Each find has its price, so this looks for whichever were fewer in the last block: matches or misses."""
        if self._most_match:
            count = size + 1 - len(self._unmatched.findall(outline))  # It finds the last separator too.
        else:
            count = len(self._scattered.findall(outline))
        self._most_match = count * 2 > size
        return count

    def _joined(self, block: list[str]) -> tuple[bytes, str]:
        """The text, with a separator before and after each value, and its outline.

        The outline lacks the letters that were not typed. If one beyond ASCII was typed, it keeps all such letters.
        """
        text = folded_utf8(["", *block, ""])
        return text, text.translate(None, self._other_letters).decode("utf-8", "surrogatepass")

    @cached_property
    def _letters_in_order(self) -> str:
        """Possessive, since backtracking is some twenty times slower on misses."""
        return "".join(f"{self._any_but(letter)}*+{re.escape(letter)}" for letter in self._wanted)

    def _any_but(self, letter: str) -> str:
        """For ASCII, the outline holds only typed letters. Naming them is a quarter quicker than excluding one."""
        can_name_them = self._wanted.isascii() and len(self._wanted) <= _LONG_TEXT  # A long pattern is slow to compile.
        others = "".join(sorted(set(self._wanted) - {letter})) if can_name_them else ""
        return f"[{re.escape(others)}]" if others else f"[^{re.escape(letter)}\0]"

    @cached_property
    def _scattered(self) -> re.Pattern[str]:
        return re.compile(f"\0{self._letters_in_order}()")  # The empty group spares the copies.

    @cached_property
    def _unmatched(self) -> re.Pattern[str]:
        return re.compile(f"\0(?!{self._letters_in_order})")

    def _spelling(self, outline: str, block: list[str]) -> Iterator[str]:
        yield from compress(block, (self._scattered.match(f"\0{each}") for each in outline.split("\0")[1:]))


def _holding(run: bytes, text: bytes, block: list[str]) -> Iterator[str]:
    start, index = 0, -1
    while (at := text.find(run, start)) >= 0:
        end = text.index(b"\0", at + 1)
        index += text.count(b"\0", start, end)
        yield block[index]
        start = end


def _utf8(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def _without_separators(text: str) -> str:
    return text.replace("\0", "\uffff")


def completion(best: list[str], total: int, before: str = "") -> Json:
    return {"values": [before + each for each in best[:MOST_VALUES]], "total": total, "hasMore": total > MOST_VALUES}
