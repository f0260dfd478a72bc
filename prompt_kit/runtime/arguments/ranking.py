"""Matches typed text against a source's values."""

import re

from ..spelling import folded
from ..text import Json

MOST_VALUES = 100


def ranked(values: list[str], typed: str) -> list[str]:
    """Exact matches, then prefixes, substrings and subsequences, each in the source's order."""
    wanted = folded(typed)
    if not wanted:
        return values
    if not any(len(folded(value)) >= len(wanted) for value in values):
        return []  # Spares a long paste the making of its pattern.
    # Possessive, because a backtracking pattern is some twenty times slower on misses.
    scattered = re.compile("".join(f"[^{letter}]*+{letter}" for letter in map(re.escape, wanted))).match
    exact, prefixes, substrings, subsequences = [], [], [], []
    for value in values:
        text = folded(value)  # One at a time: memory for them all costs more than the folding.
        if wanted not in text:
            if scattered(text):
                subsequences.append(value)
        elif not text.startswith(wanted):
            substrings.append(value)
        elif text == wanted:
            exact.append(value)
        else:
            prefixes.append(value)
    return [*exact, *prefixes, *substrings, *subsequences]


def completion(matches: list[str], before: str = "") -> Json:
    values = [before + match for match in matches[:MOST_VALUES]]
    return {"values": values, "total": len(matches), "hasMore": len(matches) > MOST_VALUES}
