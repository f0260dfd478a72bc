"""The catalogue and completion results as HTML."""

from html import escape

from ..runtime.errors import shorten
from ..runtime.text import Json
from .markup import Span, marked, small
from .plain import catalogue_rows, completion_summary

MOST_ROWS = 300


def catalogue(listing: Json) -> str:
    rows = catalogue_rows(listing)
    if not rows:
        return small("Nothing is defined yet. Start a cell with %%prompt NAME.")
    cells = "".join(
        f"<tr><td><code><b>{escape(name)}</b></code></td><td><code>{escape(usage)}</code></td>"
        f"<td>{escape(shorten(about, 200))}</td></tr>"
        for name, usage, about in rows[:MOST_ROWS]
    )
    notice = small(f"Cut in this view: {MOST_ROWS} of {len(rows):,}.") if len(rows) > MOST_ROWS else ""
    return f"<table><tr><th>Name</th><th>Arguments</th><th>Description</th></tr>{cells}</table>{notice}"


def completions(completion: Json, typed: str, seconds: float | None = None) -> str:
    shown = [shorten(value, 500) for value in completion["values"][:MOST_ROWS]]
    items = "".join(f"<li><code>{marked(value, matched_letters(value, typed))}</code></li>" for value in shown)
    took = "" if seconds is None else f" · {seconds * 1000:.1f} ms"
    return f'<ol class="pk-values">{items}</ol>{small(completion_summary(completion) + took)}'


def matched_letters(value: str, typed: str) -> list[Span]:
    """The typed text as one run if it is there, else its letters one by one."""
    letters, wanted = [letter.casefold() for letter in value], [letter.casefold() for letter in typed.lstrip()]
    for start in range(len(letters) - len(wanted) + 1):
        if letters[start : start + len(wanted)] == wanted:
            return [(start, start + len(wanted))]
    spans, position = [], 0
    for letter in wanted:
        if letter not in letters[position:]:
            return []
        position = letters.index(letter, position) + 1
        spans.append((position - 1, position))
    return spans
