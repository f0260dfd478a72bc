"""Matches typed text against a source's values."""

import re

from ..spelling import folded
from ..text import Json

MOST_VALUES = 100


def ranked(values: list[str], typed: str) -> list[str]:
    """Exact matches, then prefixes, substrings and subsequences, each in the source's order."""
    if not typed:
        return values
    wanted = folded(typed)
    exact, prefixes, substrings, scattered = [], [], [], []
    spelling = None
    for value in values:
        text = folded(value)
        if text == wanted:
            exact.append(value)
        elif text.startswith(wanted):
            prefixes.append(value)
        elif wanted in text:
            substrings.append(value)
        elif len(text) > len(wanted):  # Spares a long paste the making of its pattern.
            spelling = spelling or _letters_in_order(wanted)
            if spelling.match(text):
                scattered.append(value)
    return exact + prefixes + substrings + scattered


def _letters_in_order(wanted: str) -> re.Pattern[str]:
    """Possessive, since backtracking is some twenty times slower on misses."""
    return re.compile("".join(f"[^{letter}]*+{letter}" for letter in map(re.escape, wanted)))


def completion(found: list[str], before: str = "") -> Json:
    values = [before + each for each in found[:MOST_VALUES]]
    return {"values": values, "total": len(found), "hasMore": len(found) > MOST_VALUES}
