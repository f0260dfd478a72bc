"""The catalogue and completion results as HTML."""

import re
from html import escape

from ...clients.connection import CatalogEntry, Completion
from ...runtime.hints import shorten
from ...runtime.text import Json
from .conversation import error_box, wire_card
from .markup import marked, small
from .plain import catalog_rows, completion_summary, empty_note

MOST_ROWS = 300
MOST_MARKED = 500
TOOL_TAG = ' <span class="pk-tag">tool</span>'


def catalog(listing: Json, is_local: bool) -> str:
    rows = [(TOOL_TAG * (title == "Tools"), *row) for title, some in catalog_rows(listing).items() for row in some]
    if not rows:
        return small(empty_note(is_local))
    cells = "".join(
        f"<tr><td><code><b>{escape(name)}</b></code>{tag}</td><td><code>{escape(usage)}</code></td>"
        f"<td>{escape(shorten(about, 200))}</td></tr>"
        for tag, name, usage, about in rows[:MOST_ROWS]
    )
    notice = small(f"Cut in this view: {MOST_ROWS} of {len(rows):,}.") if len(rows) > MOST_ROWS else ""
    return f"<table><tr><th>Name</th><th>Arguments</th><th>Description</th></tr>{cells}</table>{notice}"


def completion_report(asked: Completion, entry: CatalogEntry, *, live: bool = False) -> str:
    """`live`: with the time taken and the exchange, which a saved notebook can do without."""
    argument = asked.params["argument"]
    if asked.error:
        body, reply = error_box(asked.error), {"error": asked.error.error.model_dump(exclude_none=True)}
    else:
        assert asked.result is not None
        typed = argument["value"]
        shown = [shorten(value, 500) for value in asked.values[:MOST_ROWS]]
        items = "".join(f"<li><code>{with_matches(value, typed)}</code></li>" for value in shown)
        took = f" · {asked.seconds * 1000:.1f} ms" if live else ""
        body = f'<ol class="pk-values" tabindex="0">{items}</ol>' if items else _why_none(asked, entry)
        body, reply = body + small(completion_summary(asked.result["completion"]) + took), {"result": asked.result}
    if not live:
        return small(f"{argument['name']}, with {argument['value']!r} typed:") + body
    request = {"method": "completion/complete", "params": asked.params}
    return f'{body}<div class="pk-exchange">{_titled("Request", request)}{_titled("Reply", reply)}</div>'


def _titled(title: str, message: Json) -> str:
    return f"<div>{small(title)}{wire_card(message)}</div>"


def _why_none(asked: Completion, entry: CatalogEntry) -> str:
    given = asked.params.get("context", {}).get("arguments", {})
    field = next((each for each in entry.fields if each.name == asked.params["argument"]["name"]), None)
    if field and not field.completes:
        return "<div>No suggestions: this argument has no source.</div>"
    lacking = [each.name for each in entry.fields if field and each.name in field.follows and each.name not in given]
    reason = f" They may depend on {', '.join(lacking)}." if lacking else ""
    return f"<div>No suggestions.{escape(reason)}</div>"


def with_matches(value: str, typed: str) -> str:
    """Marks the typed text as one run if it is there, else its letters one by one."""
    typed = typed.lstrip()[:MOST_MARKED]
    in_order = "".join(f"(?>.*?({re.escape(letter)}))" for letter in typed)
    if found := re.search(f"({re.escape(typed)})", value, re.I) or re.match(in_order, value, re.I | re.S):
        return marked(value, [found.span(number) for number, _ in enumerate(found.groups(), start=1)])
    return escape(value)
