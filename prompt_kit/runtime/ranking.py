"""Matches typed text against a source's values."""

import re
from itertools import compress
from operator import not_

from .text import Json

MOST_VALUES = 100


def ranked(values: list[str], typed: str) -> list[str]:
    """Exact matches, then prefixes, substrings and subsequences, each in the source's order."""
    wanted = typed.casefold()
    if not wanted:
        return values
    # Each pass is a map() or a bare comprehension: one loop with a test for each tier takes twice as long.
    folded = list(map(str.casefold, values))
    if not any(len(text) >= len(wanted) for text in folded):
        return []  # Spares a long paste the making of its pattern.
    holds = [wanted in text for text in folded]
    lacks = list(map(not_, holds))
    # Possessive, because a backtracking pattern is some twenty times slower on misses.
    scattered = re.compile("".join(f"[^{letter}]*+{letter}" for letter in map(re.escape, wanted))).match
    subsequences = compress(compress(values, lacks), map(scattered, compress(folded, lacks)))
    exact, prefixes, substrings = [], [], []
    for value, text in zip(compress(values, holds), compress(folded, holds), strict=True):
        if not text.startswith(wanted):
            substrings.append(value)
        elif text == wanted:
            exact.append(value)
        else:
            prefixes.append(value)
    return [*exact, *prefixes, *substrings, *subsequences]


def completion(matches: list[str], before: str = "") -> Json:
    values = [before + match for match in matches[:MOST_VALUES]]
    return {"values": values, "total": len(matches), "hasMore": len(matches) > MOST_VALUES}
