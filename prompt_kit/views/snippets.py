"""Lines of code that a view offers to copy into the notebook."""

import keyword
from html import escape

from ..clients.connection import CatalogEntry, Completion
from ..syntax.literals import inline
from .markup import MOST_CHARACTERS

MOST_ASSERTED = 10

# The text travels in the page as text; this script is the same for every button.
_COPY = "navigator.clipboard?.writeText(this.nextElementSibling.textContent)"


def copyable(action: str, code: str) -> str:
    """Copies the code and shows it, for pages that may not write to the clipboard."""
    if len(code) > MOST_CHARACTERS:
        return ""
    return (
        f'<details class="pk-snippet"><summary onclick="{_COPY}">{action}</summary><pre>{escape(code)}</pre></details>'
    )


def example_line(entry: CatalogEntry, values: dict[str, str]) -> str:
    given = [f"{each.name}={inline(values[each.name])}" for each in entry.fields if values.get(each.name)]
    return f"example({', '.join(given)})"


def example_label(example: dict[str, str], number: int) -> str:
    return f"{number}. " + ", ".join(sorted(example.values(), key=len)[:4])


def assert_line(asked: Completion) -> str:
    ref, argument = asked.params["ref"], asked.params["argument"]
    parts = [inline(ref.get("name") or ref["uri"]), inline(argument["name"]), inline(argument["value"])]
    for name, value in asked.params.get("context", {}).get("arguments", {}).items():
        parts.append(f"**{{{inline(name)}: {inline(value)}}}" if keyword.iskeyword(name) else f"{name}={inline(value)}")
    first = f"[:{MOST_ASSERTED}]" if len(asked.values) > MOST_ASSERTED else ""
    expected = ", ".join(map(inline, asked.values[:MOST_ASSERTED]))
    return f"assert kit.complete({', '.join(parts)}).values{first} == [{expected}]"
