"""Text as HTML: escaped, cut to size, coloured and marked. Nothing in the text can become a tag or a request."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from html import escape
from importlib import resources
from typing import Any

from markdown_it import MarkdownIt
from pygments import lexers, token
from pygments.lexer import Lexer
from pygments.util import ClassNotFound

from ...runtime.text import encodable

Span = tuple[int, int]

MOST_CHARACTERS = 20_000
MOST_LINES = 400

_CLASSES = {
    token.Keyword: "keyword",
    token.Name.Builtin: "keyword",
    token.String: "string",
    token.Number: "number",
    token.Comment: "comment",
    token.Name.Function: "name",
    token.Name.Class: "name",
    token.Name.Tag: "name",
    token.Generic.Subheading: "name",
    token.Generic.Heading: "heading",
    token.Generic.Inserted: "added",
    token.Generic.Deleted: "removed",
}
_LEXER_ALIASES = {"text/x-diff": "diff", "text/markdown": "markdown", "application/yaml": "yaml", "text/x-sql": "sql"}


@cache
def styles(*names: str) -> str:
    css = " ".join(resources.files(__package__).joinpath(name).read_text("utf-8") for name in names)
    css = " ".join(re.sub(r"/\*.*?\*/", "", css, flags=re.DOTALL).split())
    return re.sub(r" ?([{};,]) ?|(:) ", r"\1\2", css).replace(";}", "}")


@cache
def _report_parts() -> re.Pattern[str]:
    """What only reports.css has rules for."""
    usual, rare = (set(re.findall(r"\.(pk-[\w-]+)", styles(name))) for name in ("style.css", "reports.css"))
    return re.compile("|".join(["<table", "<button", "<img", "<audio", *sorted(rare - usual)]))


def page(body: str) -> str:
    """A whole output. It has one of only two style sheets: a browser pays on each key for every one that differs."""
    css = styles("style.css", "reports.css") if _report_parts().search(body) else styles("style.css")
    # The sheet has a line to itself, so that a diff leaves it out. The classes keep MathJax from reading dollar signs.
    return encodable(f'<style>\n{css}\n</style><div class="pk tex2jax_ignore mathjax_ignore">{body}</div>')


def small(text: str) -> str:
    return f'<div class="pk-small">{escape(text)}</div>'


def with_code(text: str) -> str:
    """Escaped text, in which words between backticks are code."""
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text))


def finding_box(label: str, html: str, below: str = "", *, level: str = "") -> str:
    """Its colour is that of `level`, which is the label unless one is given."""
    body = f'<div><b class="pk-role">{label}</b> {html}</div>{below}'
    return f'<div class="pk-turn pk-finding pk-is-{level or label}">{body}</div>'


def warning_box(text: str) -> str:
    """The lines after the first quote code."""
    words, _, code = text.partition("\n")
    return finding_box("warning", with_code(words), exact(code) if code else "")


def cut(text: str) -> tuple[str, str]:
    """The part to show, and HTML that says so if that is not all."""
    shown = "\n".join(text[:MOST_CHARACTERS].split("\n")[:MOST_LINES])
    if len(shown) == len(text):
        return text, ""
    return shown, small(f"Cut in this view: {len(shown):,} of {len(text):,} characters. A client gets them all.")


def occurrences(text: str, values: Iterable[str]) -> list[Span]:
    """Where the values stand in the text as whole words, in any letter case."""
    wanted = sorted({value.strip()[:MOST_CHARACTERS] for value in values if value.strip()}, key=len, reverse=True)
    folded = text.lower() if len(text.lower()) == len(text) else text
    spans: list[Span] = []
    taken = bytearray(len(text))
    for value in map(str.lower, wanted):
        start = folded.find(value)
        while start >= 0:
            end = start + len(value)
            if not (_splits_a_word(text, start) or _splits_a_word(text, end) or any(taken[start:end])):
                spans.append((start, end))
                taken[start:end] = b"\1" * len(value)
            start = folded.find(value, end)
    return sorted(spans)


def _splits_a_word(text: str, index: int) -> bool:
    pair = text[index - 1 : index + 1] if index else ""
    return len(pair) == 2 and pair.isalnum() and pair.isascii()


def marked(text: str, spans: Sequence[Span] = (), language: str = "") -> str:
    """Escaped text with the spans marked, and coloured if `language` is a known name or MIME type."""
    html, pending = [], [span for span in reversed(spans) if span[0] < span[1]]
    for start, piece, css_class in _tokens(text, language):
        end, inner = start + len(piece), []
        while pending and pending[-1][0] < end:
            low, high = max(pending[-1][0], start), min(pending[-1][1], end)
            inner += [escape(text[start:low]), f"<mark>{escape(text[low:high])}</mark>"]
            start = high
            if pending[-1][1] > end:
                break
            pending.pop()
        content = "".join(inner) + escape(text[start:end])
        html.append(f'<span class="pk-{css_class}">{content}</span>' if css_class else content)
    return "".join(html)


def _tokens(text: str, language: str) -> list[tuple[int, str, str]]:
    plain = [(0, text, "")]
    if not (lexer := _lexer(language)):
        return plain
    found, start = [], 0
    for _, kind, piece in lexer.get_tokens_unprocessed(text + "\n"):
        css_class = next((_CLASSES[each] for each in reversed(kind.split()) if each in _CLASSES), "")
        found.append((start, piece[: max(len(text) - start, 0)], css_class))
        start += len(piece)
    return found if "".join(piece for _, piece, _ in found) == text else plain


@lru_cache(maxsize=128)
def _lexer(language: str) -> Lexer | None:
    name = _LEXER_ALIASES.get(language, language)
    if name in ("", "text/plain"):
        return None
    try:
        return lexers.get_lexer_for_mimetype(name) if "/" in name else lexers.get_lexer_by_name(name)
    except ClassNotFound:
        return None


def exact(text: str, spans: Sequence[Span] = (), language: str = "") -> str:
    shown, notice = cut(text)
    # A browser drops the newline that opens a <pre>, so give it one to drop.
    return f"<pre>\n{_with_fences(shown, spans) if not language else marked(shown, spans, language)}</pre>{notice}"


def _with_fences(text: str, spans: Sequence[Span]) -> str:
    return "".join(
        marked(text[start:end], [(max(low - start, 0), high - start) for low, high in spans if high > start], language)
        for start, end, language in _regions(text)
    )


def _regions(text: str) -> Iterator[tuple[int, int, str]]:
    position = 0
    for fence in re.finditer(r"^(`{3,}+)([\w+#-]+)\n(.*?)^\1$", text, re.MULTILINE | re.DOTALL):
        yield position, fence.start(3), ""
        yield *fence.span(3), fence[2]
        position = fence.end(3)
    yield position, len(text), ""


def markdown(text: str, values: Sequence[str] = ()) -> str:
    shown, notice = cut(text)
    return f'<div class="pk-markdown">{_markdown_parser().render(shown, {"values": values})}</div>{notice}'


@cache
def _markdown_parser() -> MarkdownIt:
    def rule(opening: str, closing: str) -> Any:
        def render(_renderer: Any, tokens: Any, index: int, _options: Any, environment: Any) -> str:
            content, language = tokens[index].content, tokens[index].info.partition(" ")[0]
            return opening + marked(content, occurrences(content, environment["values"]), language) + closing

        return render

    def open_link(renderer: Any, tokens: Any, index: int, options: Any, environment: Any) -> Any:
        tokens[index].attrs.update(target="_blank", rel="noopener noreferrer")
        return renderer.renderToken(tokens, index, options, environment)

    # Images are off because they would be fetched.
    parser = MarkdownIt("commonmark", {"html": False, "breaks": True}).disable("image").enable("table")
    parser.add_render_rule("link_open", open_link)
    parser.add_render_rule("table_open", lambda *_: '<table tabindex="0">')  # The keyboard can scroll it.
    parser.add_render_rule("text", rule("", ""))
    parser.add_render_rule("code_inline", rule("<code>", "</code>"))
    for block in ("fence", "code_block"):
        parser.add_render_rule(block, rule("<pre>\n", "</pre>"))
    return parser
