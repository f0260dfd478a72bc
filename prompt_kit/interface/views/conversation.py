"""A prompt's result as HTML."""

import re
from html import escape
from itertools import groupby
from typing import Any, Literal
from urllib.parse import quote

from ...clients.connection import CatalogEntry, Preview
from ...clients.schemas import as_texts
from ...runtime.catalog.registry import KINDS
from ...runtime.content.results import Failed, PromptResult, ToolResult, body_of, content_size, kind_of, text_of
from ...runtime.errors import RequestError
from ...runtime.hints import shorten
from ...runtime.limits import MIB, size_text
from ...runtime.text import Json, to_json
from .markup import MOST_CHARACTERS, Span, exact, markdown, marked, occurrences, small
from .plain import awaited_note, counted, error_title, stand_in_note, tool_label

View = Literal["text", "markdown", "json"]

MOST_MESSAGES = 60
MOST_MEDIA_BYTES = 2 * MIB
OPEN_CARD_LINES = 30
BASE64_SHOWN = 60


def heading(entry: CatalogEntry) -> str:
    name, listing = KINDS[entry.kind].prefix + entry.target, entry.listing
    about = " · ".join(filter(None, [listing.get("title"), listing.get("description")]))
    tag = f'<span class="pk-tag">{tool_label(entry)}</span> ' if entry.kind == "tool" else ""
    words = f'<span class="pk-soft">{escape(shorten(about, 600))}</span>'
    return f'<div class="pk-head"><b>{escape(name)}</b> {tag}{words}</div>'


def definition_card(tool: CatalogEntry) -> str:
    description, schema = tool.listing.get("description"), to_json(tool.listing["inputSchema"], indent=2)
    inside = (exact(description) if description else small("It has no description.")) + exact(schema, language="json")
    return (
        f'<div class="pk-message pk-told">{_card("What the model is told: description and schema", inside, True)}</div>'
    )


def conversation(preview: Preview, view: View = "text") -> str:
    note = small(stand_in_note(preview)) if preview.stood_in else ""
    if preview.error:
        return error_box(preview.error) + note
    if preview.result is None:
        return small(awaited_note(preview))
    messages = preview.result.get("messages")
    if view == "json":
        body = wire_card(preview.result)
    elif "content" in preview.result:
        body = _tool_result(preview, view)
    elif messages is None:
        body = "".join(
            content_card({"type": "resource", "resource": each}, view) for each in preview.result["contents"]
        )
    else:
        body = _turns(messages, preview, view)
    return body + (small(tally(messages)) if messages is not None else "") + note


def result_html(result: PromptResult | ToolResult) -> str:
    return conversation(Preview(result.name, as_texts(result.arguments), result.wire))


def _tool_result(preview: Preview, view: View) -> str:
    result = preview.result or {}
    contents = result["content"]
    blocks = "".join(_message(each, 0, preview, view) for each in contents[:MOST_MESSAGES]) or small("No content.")
    if len(contents) > MOST_MESSAGES:
        blocks += small(f"Cut in this view: {MOST_MESSAGES} of {len(contents):,} blocks. A client gets them all.")
    if "structuredContent" in result:
        structured = exact(to_json(result["structuredContent"], indent=2), language="json")
        blocks += f'<div class="pk-message">{_card("Structured content", structured, False)}</div>'
    if isinstance(result, Failed) and (explained := result.error.explain()) != result.error.message:
        blocks += small("Only you see this:") + exact(explained.removeprefix(f"{result.error.message}\n"))
    label, css_class = ("error result", "is-error") if result.get("isError") else ("result", "user")
    return f'<div class="pk-turn pk-{css_class}"><b class="pk-role">{label}</b>{blocks}</div>'


def error_box(error: RequestError) -> str:
    message, _, more = error.explain().partition("\n")
    body = f"<b>{error_title(error)}</b> {escape(shorten(message, 2000))}{exact(more) if more else ''}"
    return f'<div class="pk-error" role="alert">{body}</div>'


def wire_card(data: Json) -> str:
    """Each string is cut by itself, so that a long one hides no message after it."""
    messages = data.get("messages") or data.get("contents") or [data]
    brief = _abridged(data, MOST_CHARACTERS // min(len(messages), MOST_MESSAGES))
    text = to_json(brief, indent=2)
    body = f"<pre>{marked(text, language='json')}</pre>" if len(text) < 3 * MOST_CHARACTERS else exact(text)
    notice = small("Cut in this view: the strings that end in a count. A client gets them whole.")
    return (
        f'<div class="pk-card"><div class="pk-label" tabindex="0">{body}</div></div>{notice if brief != data else ""}'
    )


def _abridged(value: Any, length: int) -> Any:
    if isinstance(value, dict):
        return {
            key: _abridged(each, BASE64_SHOWN if key in ("data", "blob") else length) for key, each in value.items()
        }
    if isinstance(value, list):
        return [_abridged(each, length) for each in value]
    if isinstance(value, str) and len(value) > length:
        return f"{value[:length]}… ({len(value):,} characters)"
    return value


def tally(messages: list[Json]) -> str:
    characters = sum(len(text_of(message["content"]) or "") for message in messages)
    count = counted(len(messages), "message")
    return f"{count} · {characters:,} characters · about {-(-characters // 4):,} tokens (an estimate: characters ÷ 4)"


def _turns(messages: list[Json], preview: Preview, view: View) -> str:
    turns = []
    for role, group in groupby(enumerate(messages[:MOST_MESSAGES]), key=lambda each: each[1]["role"]):
        blocks = "".join(_message(message["content"], index, preview, view) for index, message in group)
        kind = "assistant" if role == "assistant" else "user"
        turns.append(f'<div class="pk-turn pk-{kind}"><b class="pk-role">{kind}</b>{blocks}</div>')
    if len(messages) > MOST_MESSAGES:
        turns.append(small(f"Cut in this view: {MOST_MESSAGES} of {len(messages):,} messages. A client gets them all."))
    return "".join(turns)


def _message(content: Json, index: int, preview: Preview, view: View) -> str:
    if content["type"] != "text":
        return f'<div class="pk-message">{content_card(content, view, _spellings(preview))}</div>'
    text = content["text"]
    spans = _landed(text[:MOST_CHARACTERS], index, preview)
    lines = [line.strip() for start, end in spans for line in text[start:end].splitlines()]
    return (
        f'<div class="pk-message pk-words">{markdown(text, lines) if view == "markdown" else exact(text, spans)}</div>'
    )


def _spellings(preview: Preview) -> list[str]:
    """The values, and the items of those that may be lists."""
    values = list(preview.arguments.values())
    items = [item.strip(' "[]') for value in values if "\n" not in value for item in value.split(",")[:50]]
    return [*values, *(value.strip() for value in values), *items]


def _landed(text: str, index: int, preview: Preview) -> list[Span]:
    values = _spellings(preview)
    if preview.insertions is None:
        return occurrences(text, values)
    return [
        (max(offset + start, 0), offset + end)
        for message, offset, inserted in preview.insertions
        if message == index and offset < len(text)
        for start, end in occurrences(inserted[:MOST_CHARACTERS], values)
    ]


def content_card(content: Json, view: View = "text", values: list[str] | None = None) -> str:
    body = body_of(content)
    kind = kind_of(content)
    uri, mime = shorten(str(body.get("uri", "")), 300), body.get("mimeType") or ""
    facts = [mime, "" if kind == "link" else size_text(content_size(content))]
    label = (
        f'<span class="pk-tag">{escape(kind)}</span> <code>{_marked_uri(uri, values or [])}</code> '
        f'<span class="pk-soft">{escape(" · ".join(filter(None, facts)))}</span>'
    )
    if kind == "link":
        about = " · ".join(filter(None, [body.get("title") or body.get("name"), body.get("description")]))
        return f'<div class="pk-card"><div class="pk-label">{label}{small(shorten(about, 600))}</div></div>'
    text = text_of(content)
    if text is None:
        inside = _player(mime, body.get("data") or body.get("blob") or "")
    else:
        inside = (
            markdown(text)
            if view == "markdown" and mime == "text/markdown"
            else exact(text, language=mime or "text/plain")
        )
    return _card(label, inside, (text or "").count("\n") <= OPEN_CARD_LINES)


def _card(label: str, inside: str, is_open: bool) -> str:
    inside = f'<div class="pk-body" tabindex="0">{inside}</div>'  # The keyboard can scroll it.
    return f'<details class="pk-card"{" open" * is_open}><summary>{label}</summary>{inside}</details>'


def _marked_uri(uri: str, values: list[str]) -> str:
    return marked(
        uri, occurrences(uri, [quote(value, safe=safe, errors="replace") for value in values for safe in ("", "/")])
    )


def _player(mime: str, encoded: str) -> str:
    if not re.fullmatch(r"(image|audio)/[\w.+-]+", mime) or not re.fullmatch(r"[A-Za-z0-9+/=\s]*", encoded):
        return small("Binary content.")
    if len(encoded) * 3 // 4 > MOST_MEDIA_BYTES:
        return small(f"Not shown in this view, which stops at {size_text(MOST_MEDIA_BYTES)}. A client gets it whole.")
    source = f"data:{mime};base64,{encoded}"
    return f'<img alt="The image" src="{source}">' if mime[0] == "i" else f'<audio controls src="{source}"></audio>'
