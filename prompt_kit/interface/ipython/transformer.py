"""Rewrites a cell before IPython reads it, so that the kit's magics get the text as it was typed."""

import io
import re
import tokenize

from IPython.core.getipython import get_ipython
from IPython.core.inputtransformer2 import TransformerManager

from ...notebook.selection.magics import parse_quietly
from ...notebook.session.journal import DIRECTIVE
from ...notebook.syntax.cells import CELL_MAGIC
from ...runtime.kit_error import Place
from ..verbs.dispatch import offered

REFUSE = "%prompt"
"""The name of a line magic that fails with the words that it is given."""
_MAGIC_BELOW = re.compile(r"^%%(prompt|resource|partial)(?=\s).*", re.MULTILINE)
_ONE_PERCENT = re.compile(r"^%(prompt|resource|partial)(?=\s)[ \t]*(\S*).*", re.MULTILINE)
_TEMPLATE_MARK = re.compile(r"^---\s*$|\{\{ *\w[\w |.]*\}\}|\{%.+%\}", re.MULTILINE)
_VERB_LINE = re.compile(r"%prompt[ \t]+(\S.*\?)\s*")


def reach_the_magic(lines: list[str]) -> list[str]:
    """Gets a cell to its magic where IPython would not: below a directive, with no body, or ending in `?`."""
    text = "".join(lines)
    if (directive := DIRECTIVE.match(text)) and re.match(r"%%(?!prompt|resource|partial)", text[directive.end() :]):
        return text[directive.end() :].splitlines(keepends=True)  # IPython wants a cell magic on the first line.
    if found := CELL_MAGIC.match(text):
        body = text[found.end() :] or "\n"
        return [f"get_ipython().run_cell_magic({found['kind']!r}, {found['line'].strip()!r}, {body!r})\n"]
    if not text.lstrip().startswith("%%") and (problem := _misplaced_magic(text)):
        return [f"get_ipython().run_line_magic({REFUSE!r}, {problem!r})\n"]
    asks = (_VERB_LINE.fullmatch(line) for line in lines)
    return [
        f"get_ipython().run_line_magic('prompt', {ask[1]!r})\n" if ask else line
        for ask, line in zip(asks, lines, strict=True)
    ]


def _misplaced_magic(text: str) -> str | None:
    """The error for a definition that is not at the top of its cell, or has one % sign."""
    for found in [*_MAGIC_BELOW.finditer(text), *filter(_lacks_a_percent, _ONE_PERCENT.finditer(text))]:
        above = text[: found.start()]
        if not _ends_inside_a_string(above):
            place = Place("this cell", above.count("\n") + 1, found[0])
            if found.re is _MAGIC_BELOW:
                return f"%%{found[1]} must come first in its cell. Move what is above it to another cell.\n  {place}"
            fix = f"Write `%%{found[1]} {found[2] or 'NAME'}` on its first line."
            return f"A cell that defines a {found[1]} starts with two % signs. {fix}\n  {place}"
    return None


def _lacks_a_percent(found: re.Match[str]) -> bool:
    """`%prompt` with a verb may well have Python below it, but no template."""
    body = found.string[found.end() :]
    if found[1] != "prompt":
        shell = get_ipython()
        return not (shell and shell.find_line_magic(found[1]))  # Another extension may have one of that name.
    if found[2] in offered(command=False) or found[2].startswith("-"):
        return bool(_TEMPLATE_MARK.search(body)) and not _is_python(body)
    return not _is_python(body)


def _is_python(code: str) -> bool:
    try:
        parse_quietly(TransformerManager().transform_cell(code))
    except (SyntaxError, ValueError, RuntimeError):
        return False
    return True


def _ends_inside_a_string(code: str) -> bool:
    try:
        list(tokenize.generate_tokens(io.StringIO(code).readline))
    except (tokenize.TokenError, SyntaxError):
        return True
    return False
