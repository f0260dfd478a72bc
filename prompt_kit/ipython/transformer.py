"""Rewrites a cell before IPython reads it, so that the kit's magics get the text as it was typed."""

import io
import re
import tokenize

from ..session.journal import DIRECTIVE

CELL_MAGIC = re.compile(
    r"(?P<above>(?:[ \t]*(?:#.*)?\r?\n)*)[ \t]*%%(?P<kind>prompt|resource|partial)(?=\s|\Z)(?P<line>.*)\n?"
)
_MAGIC_BELOW = re.compile(r"^%%(prompt|resource|partial) ", re.MULTILINE)
_VERB_LINE = re.compile(r"%prompt[ \t]+(\S.*\?)\s*")


def reach_the_magic(lines: list[str]) -> list[str]:
    """Gets a cell to its magic where IPython would not: below a comment, with no body, or ending in `?`."""
    text = "".join(lines)
    if (directive := DIRECTIVE.match(text)) and re.match(r"%%(?!prompt|resource|partial)", text[directive.end() :]):
        return text[directive.end() :].splitlines(keepends=True)  # IPython wants a cell magic on the first line.
    if found := CELL_MAGIC.match(text):
        body = text[found.end() :] or "\n"
        return [f"get_ipython().run_cell_magic({found['kind']!r}, {found['line'].strip()!r}, {body!r})\n"]
    below = _MAGIC_BELOW.search(text)
    if below and not text.lstrip().startswith("%%") and not _ends_inside_a_string(text[: below.start()]):
        return [f"get_ipython().run_line_magic('%{below[1]}', '')\n"]
    asks = (_VERB_LINE.fullmatch(line) for line in lines)
    return [
        f"get_ipython().run_line_magic('prompt', {ask[1]!r})\n" if ask else line
        for ask, line in zip(asks, lines, strict=True)
    ]


def _ends_inside_a_string(code: str) -> bool:
    try:
        list(tokenize.generate_tokens(io.StringIO(code).readline))
    except (tokenize.TokenError, SyntaxError):
        return True
    return False
