"""The wording that errors share: a nearest match, a short list, a quoted value."""

import difflib
from collections.abc import Iterable


def nearest(word: str, options: Iterable[str]) -> str | None:
    by_folded = {option.casefold(): option for option in options}
    matches = difflib.get_close_matches(word[:100].casefold(), list(by_folded)[:5000], n=1)
    return by_folded[matches[0]] if matches else None


def hint(word: str, options: Iterable[str], plural: str) -> str:
    """The nearest of `options` to a word that is not among them, else some of them."""
    known = list(options)
    if match := nearest(word, known):
        return f"Did you mean {match!r}?"
    return f"The {plural} are {some_of(known)}." if known else f"There are no {plural}."


def some_of(options: list[str], most: int = 8) -> str:
    shown = ", ".join(quoted(option) for option in options[:most])
    return f"{shown} and {len(options) - most:,} more" if len(options) > most else shown


def quoted(text: str) -> str:
    return repr(shorten(text, 120))


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"
