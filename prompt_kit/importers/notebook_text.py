"""The notebook that holds the imported prompts, each in a `%%prompt` cell that serves exactly its text."""

import re
from dataclasses import dataclass
from typing import Any

from nbformat import v4

from ..notebook.syntax.literals import inline
from ..notebook.syntax.single_braces import single_braces
from ..runtime.catalog.skill import EXACT
from ..runtime.hints import shorten
from ..runtime.templates.lexer import OPENING
from ..runtime.text import encodable
from .discovery import PromptFile
from .names import argument_name, digest, unique
from .records import CONTROLS, FoundPrompt, ImportedArgument, Piece, Use, one_line

_MOST_PREVIEWS = 50
_MOST_QUOTED = 5
_WIDEST = 100
_KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}
_INTRODUCTION = """\
# Imported prompts

Run all the cells: the last one lists the prompts. `%prompt show NAME` previews one, and `%prompt export server.py` \
writes them as an MCP server. `%prompt export .agents/skills --as skills` writes them as skills."""

# A last { would join the braces of the tag that follows it.
_NEEDS_RAW = re.compile(rf"(?:{OPENING.pattern}|\{{\Z)(?:.*[}}%#]\}}|.*)")
_NEEDS_QUOTING = re.compile(rf"([{CONTROLS}]+|\{{%(?=[-+]?\s*+endraw)|(?m:^%%(?=prompt |resource |partial )))")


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
        cells.append(v4.new_code_cell(_cell_text(prompt.name, prompt.found, quiet=quiet), id=f"prompt-{key}"))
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


def _cell_text(name: str, found: FoundPrompt, *, quiet: bool) -> str:
    # Required ones first, for the clients that fill arguments by position.
    arguments = sorted(found.arguments, key=lambda argument: argument.default is not None)
    names = dict(zip(arguments, unique([argument_name(each.label) for each in arguments], "_"), strict=True))
    title = title_of(found)
    magic = ["%%prompt", name, *([_title_option(title)] if title not in ("", name) else [])]
    if quiet:
        magic.append("--quiet")
    # Never an empty header: below a description and its ---, no text can be taken for a header or front matter.
    description = inline(encodable(found.description).strip() or title or name)
    header = [description, *_declarations(names), *_skill_statement(found, names)]
    return "\n".join([" ".join(magic), *header, "---", _template(found, names)])


def title_of(found: FoundPrompt) -> str:
    """As near to the original as a magic's line can hold."""
    title = one_line(found.title or found.name)
    if '" ' in title and "' " in title:  # Either would close its own kind of quotes.
        title = title.replace("' ", "\u2019 ")
    return title if title.strip("-") else ""


def _title_option(title: str) -> str:
    quote = "'" if '"' in title and "' " not in title else '"'
    return f"--title{'=' if title.startswith('-') else ' '}{quote}{title}{quote}"


def _declarations(names: dict[ImportedArgument, str]) -> list[str]:
    lines = []
    for argument, name in names.items():
        line = f"{name}: {'Text' if argument.multiline else 'str'}"
        if argument.default is not None:
            line += f" = {inline(argument.default)}"
        about = one_line(argument.hint) or (one_line(argument.label) if argument.label != name else "")
        lines.append(f"{line}  # {about}" if about else line)
    return lines


def _skill_statement(found: FoundPrompt, names: dict[ImportedArgument, str]) -> list[str]:
    if found.skill is None:
        return []
    keywords = found.skill | {"placeholders": {name: one.placeholder for one, name in names.items() if one.placeholder}}
    given = [f"**{_literal(value)}" if key == EXACT else f"{key}={_literal(value)}" for key, value in keywords.items()]
    line = f"skill({', '.join(given)})"
    return [line] if len(line) <= _WIDEST else ["skill(", *(f"    {each}," for each in given), ")"]


def _literal(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_literal(key)}: {_literal(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    return inline(value) if isinstance(value, str) else repr(value)


def _template(found: FoundPrompt, names: dict[ImportedArgument, str]) -> str:
    template = "".join(_part(part, names) for part in found.parts)
    if found.appended:
        lead, argument = found.appended
        name = names[argument]
        # The tags stand alone on their lines, so the text's own line ending is the first of the lead.
        template += f"\n{{% if {name} %}}{lead}{{{{ {name} }}}}\n{{% endif %}}"
    # Or the cell would warn that these were meant as arguments.
    for braces in reversed(list(single_braces(template, names.values()))):
        end = braces.start + len(braces.typed)
        template = f"{template[: braces.start]}{{% raw %}}{braces.typed}{{% endraw %}}{template[end:]}"
    return template


def _part(part: Piece, names: dict[ImportedArgument, str]) -> str:
    if isinstance(part, Use):
        values = [names[argument] for argument in part.arguments]
        value = values[0] if len(values) == 1 else f'[{", ".join(values)}] | select | join(" ")'
        return f"{{{{ {value} or {inline(part.fallback)} }}}}" if part.fallback else f"{{{{ {value} }}}}"
    return "".join(
        f"{{{{ {inline(piece)} }}}}" if index % 2 else _NEEDS_RAW.sub(r"{% raw %}\g<0>{% endraw %}", piece)
        for index, piece in enumerate(_NEEDS_QUOTING.split(part))
    )
