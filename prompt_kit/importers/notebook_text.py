"""The notebook that holds the imported prompts."""

import json
import re
from dataclasses import dataclass

from ..runtime.errors import shorten
from ..runtime.text import Json
from .cell_text import cell_text
from .finding import PromptFile
from .names import digest
from .records import Found, one_line

_MOST_PREVIEWS = 50
_MOST_QUOTED = 5
_KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}
_INTRODUCTION = """\
# Imported prompts

Run all the cells: the last one lists the prompts. `%prompt show NAME` previews one, and `%prompt export server.py` \
writes them as an MCP server."""


@dataclass(frozen=True)
class Imported:
    name: str
    file: PromptFile
    found: Found


def notebook_text(prompts: list[Imported]) -> str:
    """The same for the same prompts: a cell's id comes from its prompt's name."""
    quiet = len(prompts) > _MOST_PREVIEWS  # Hundreds of previews would make the page too heavy to use.
    cells = [_markdown("introduction", _INTRODUCTION), _code("setup", "%load_ext prompt_kit")]
    for prompt in prompts:
        key = digest(prompt.name)[:16]
        cells.append(_markdown(f"about-{key}", _about(prompt)))
        cells.append(_code(f"prompt-{key}", cell_text(prompt.name, prompt.found, quiet=quiet)))
    cells.append(_code("catalogue", "%prompt"))
    notebook = {"cells": cells, "metadata": {"kernelspec": _KERNEL}, "nbformat": 4, "nbformat_minor": 5}
    # Laid out as Jupyter saves it. Merely importing nbformat takes longer than reading a thousand files.
    return json.dumps(notebook, ensure_ascii=False, indent=1, sort_keys=True) + "\n"


def _markdown(cell_id: str, source: str) -> Json:
    return {"cell_type": "markdown", "id": cell_id, "metadata": {}, "source": source.splitlines(keepends=True)}


def _code(cell_id: str, source: str) -> Json:
    return _markdown(cell_id, source) | {"cell_type": "code", "execution_count": None, "outputs": []}


def _about(prompt: Imported) -> str:
    found = prompt.found
    where = _verbatim(prompt.file.shown) + (f", line {found.line}" if found.line else "")
    text = f"## {_verbatim(prompt.name)}\n\n{prompt.file.format.noun} from {where}."
    if found.left_as_text:
        quoted = ", ".join(_verbatim(shorten(each, 80)) for each in found.left_as_text[:_MOST_QUOTED])
        more = len(found.left_as_text) - _MOST_QUOTED
        text += f" Sent as text, not run or read: {quoted}{f' and {more:,} more' if more > 0 else ''}."
    return text


def _verbatim(text: str) -> str:
    """A code span, in which nothing is Markdown, HTML or mathematics."""
    line = one_line(text)
    ticks = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    return f"{ticks} {line} {ticks}" if "`" in line else f"`{line}`"
