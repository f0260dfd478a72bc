"""Matches typed text against a source's values."""

import re

from .text import Json

MOST_VALUES = 100


def ranked(values: list[str], typed: str) -> list[str]:
    """Exact matches, then prefixes, substrings and subsequences, each in the source's order."""
    wanted = typed.casefold()
    if not wanted:
        return values
    folded = [value.casefold() for value in values]
    if len(wanted) > max(map(len, folded), default=0):
        return []
    # Possessive, because a backtracking pattern is some twenty times slower on misses.
    scattered = re.compile("".join(f"[^{letter}]*+{letter}" for letter in map(re.escape, wanted))).match
    tiers: tuple[list[str], ...] = ([], [], [], [])
    for value, text in zip(values, folded, strict=True):
        if wanted in text:
            tiers[0 if text == wanted else 1 if text.startswith(wanted) else 2].append(value)
        elif scattered(text):
            tiers[3].append(value)
    return [value for tier in tiers for value in tier]


def completion(matches: list[str], before: str = "") -> Json:
    values = [before + match for match in matches[:MOST_VALUES]]
    return {"values": values, "total": len(matches), "hasMore": len(matches) > MOST_VALUES}
