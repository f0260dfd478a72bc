"""The notebook that holds the imported prompts."""

import re
from dataclasses import dataclass

from nbformat import v4

from ..runtime.hints import shorten
from .cell_text import cell_text
from .discovery import PromptFile
from .names import digest
from .records import FoundPrompt, one_line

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
    found: FoundPrompt


def notebook_text(prompts: list[Imported]) -> str:
    """The same for the same prompts: a cell's id comes from its prompt's name."""
    quiet = len(prompts) > _MOST_PREVIEWS  # Hundreds of previews would make the page too heavy to use.
    cells = [
        v4.new_markdown_cell(_INTRODUCTION, id="introduction"),
        v4.new_code_cell("%load_ext prompt_kit", id="setup"),
    ]
    for prompt in prompts:
        key = digest(prompt.name)[:16]
        cells.append(v4.new_markdown_cell(_about(prompt), id=f"about-{key}"))
        cells.append(v4.new_code_cell(cell_text(prompt.name, prompt.found, quiet=quiet), id=f"prompt-{key}"))
    cells.append(v4.new_code_cell("%prompt", id="catalogue"))
    return f"{v4.writes(v4.new_notebook(cells=cells, metadata={'kernelspec': _KERNEL}))}\n"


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
