"""Splits a template into text and tags. Jinja reads only the inside of a tag.

Jinja's own lexer would rewrite line endings, take every `{#` for a comment, and could not
tell a tag alone on its line from one that ends a line.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from jinja2 import Environment, TemplateSyntaxError
from jinja2.lexer import Token, name_re  # type: ignore[attr-defined]

OPENING = re.compile(r"\{\{|\{%|\{#(?=[\s-]|\Z)")
_INSIDE_TAG = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|%\}|[(\[{}\])]""", re.DOTALL)
RAW = re.compile(r"\{%[-+]?\s*raw\s*[-+]?%\}")
_END_RAW = re.compile(r"\{%[-+]?\s*endraw\s*[-+]?%\}")
_INCLUDE = re.compile(r"\{%[-+]?\s*include\b")
_REST_OF_LINE = re.compile(r"([ \t]*)(\r?\n|\Z)")
_CLOSING = {"{{": "}}", "{%": "%}", "{#": "#}"}


@dataclass
class Tag:
    start: int
    end: int
    silent: bool
    """A comment, or an edge of a raw block: Jinja never sees it."""


def is_name_character(character: str) -> bool:
    """By Jinja's own table of Unicode."""
    return bool(name_re.match(character))


def tokens(environment: Environment, source: str, first_line: int) -> Iterator[Token]:
    """Jinja's kinds of token, and one more: an `indent` follows the word of an indented include."""
    text_start = counted = 0
    line = first_line
    for tag in tags(source, first_line):
        before, after = _swallowed(source, tag, text_start)
        line += source.count("\n", counted, text_start)
        if before > text_start:
            yield Token(line, "data", source[text_start:before])
        line += source.count("\n", text_start, tag.start)
        counted = tag.start
        if not tag.silent:
            inside = _inside(environment, source[tag.start : tag.end], line)
            if before < tag.start and source[tag.start + 2] != "-" and _INCLUDE.match(source, tag.start):
                yield from islice(inside, 2)
                yield Token(line, "indent", source[before : tag.start])
            yield from inside
        text_start = after
    if text_start < len(source):
        yield Token(line + source.count("\n", counted, text_start), "data", source[text_start:])


def _inside(environment: Environment, tag: str, line: int) -> Iterator[Token]:
    try:
        for token in environment.lexer.tokenize(tag):
            yield Token(token.lineno + line - 1, token.type, token.value)
    except TemplateSyntaxError as error:
        raise TemplateSyntaxError(error.message or "", error.lineno + line - 1) from None


def tags(source: str, first_line: int) -> Iterator[Tag]:
    def unclosed(start: int, opening: str, closing: str) -> TemplateSyntaxError:
        return TemplateSyntaxError(f"{opening} is never closed by {closing}", first_line + source.count("\n", 0, start))

    position = 0
    while opening := OPENING.search(source, position):
        start = opening.start()
        if raw := RAW.match(source, start):
            if not (end_raw := _END_RAW.search(source, raw.end())):
                raise unclosed(start, "{% raw %}", "{% endraw %}")
            yield Tag(start, raw.end(), silent=True)
            yield Tag(end_raw.start(), end_raw.end(), silent=True)
            position = end_raw.end()
            continue
        closing = _CLOSING[opening[0]]
        end = source.find(closing, start + 2) if closing == "#}" else _find_closing(source, start + 2, closing)
        if end < 0:
            raise unclosed(start, opening[0], closing)
        position = end + 2
        yield Tag(start, position, silent=closing == "#}")


def _find_closing(source: str, position: int, closing: str) -> int:
    """The first `closing` outside strings and brackets."""
    depth = 0
    for mark in _INSIDE_TAG.finditer(source, position):
        if depth <= 0 and source.startswith(closing, mark.start()):
            return mark.start()
        if mark[0] in ("(", "[", "{"):
            depth += 1
        elif mark[0] in (")", "]", "}", "%}"):
            depth -= 1
    return -1


def _swallowed(source: str, tag: Tag, text_start: int) -> tuple[int, int]:
    """The span that a tag takes out of the text: itself, and any white space that goes with it."""
    start, end = tag.start, tag.end
    opens_with, closes_with = source[start + 2], source[end - 3]
    indent = start
    while indent and source[indent - 1] in " \t":
        indent -= 1
    rest = _REST_OF_LINE.match(source, end)
    if rest and source[start + 1] != "{" and source[indent - 1 : indent] in ("", "\n"):
        if opens_with != "+":
            start = indent
        if closes_with != "+":
            end = rest.end(1) if _INCLUDE.match(source, tag.start) else rest.end()
    if opens_with == "-":
        start = text_start + len(source[text_start:start].rstrip())
    if closes_with == "-":
        while source[end : end + 1].isspace():
            end += 1
    return start, end
