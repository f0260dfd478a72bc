"""The YAML at the top of a Markdown file, read as leniently as the tools that own such files do."""

import re
import textwrap
from dataclasses import dataclass, field

import yaml

from ..runtime.limits import size_text
from .records import Unreadable, unused_settings

LIMIT = 64 * 1024

_OPENING = re.compile(r"\s*^---[ \t]*\n", re.MULTILINE)
_CLOSING = re.compile(r"^---[ \t]*$", re.MULTILINE)
_KEY = re.compile(r"^([A-Za-z_][\w-]*)[ \t]*:", re.MULTILINE)


@dataclass(frozen=True)
class _Value:
    text: str
    items: list[str] | None = None


@dataclass
class Document:
    body: str
    settings: dict[str, _Value] = field(default_factory=dict)
    changes: list[str] = field(default_factory=list)

    def text(self, key: str) -> str:
        return self.settings[key].text.strip() if key in self.settings else ""

    def words(self, key: str) -> list[str]:
        items = self.settings[key].items if key in self.settings else None
        return items or re.findall(r"[^\s,]+", self.text(key))

    def changes_using(self, *keys: str) -> list[str]:
        return self.changes + unused_settings(self.settings, keys)


def read_document(text: str) -> Document:
    opening = _OPENING.match(text)
    if not opening:
        return Document(text)
    closing = _CLOSING.search(text, opening.end())
    block = text[opening.end() : closing.start() if closing else None]
    if not closing:
        if re.match(r"(?i)\s*(name|description|argument-hint|allowed-tools|agent|mode|model|tools):", block):
            raise Unreadable("Its front matter never ends. Put a --- line below it.")
        return Document(text)
    if len(block) > LIMIT:
        if _KEY.match(block):
            raise Unreadable(f"Its front matter is over the limit of {size_text(LIMIT)}. Shorten it.")
        return Document(text)
    body = text[closing.end() :]
    if (settings := _as_yaml(block)) or not block.strip():
        return Document(body, settings)
    if settings := _entry_by_entry(textwrap.dedent(block)):
        return Document(body, settings, ["Its front matter is not valid YAML, so each setting was read by itself."])
    return Document(text)  # Prose between two rules.


def _as_yaml(block: str) -> dict[str, _Value]:
    # Nodes, not objects: `name: 1.10` and `argument-hint: [file]` stay as written, and no alias is expanded.
    try:
        root = yaml.compose(block, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError):  # The last two: an escape beyond Unicode.
        return {}
    pairs = root.value if isinstance(root, yaml.MappingNode) else []
    return {key.value.lower(): _value(node, block) for key, node in pairs if isinstance(key, yaml.ScalarNode)}


def _value(node: yaml.Node, block: str) -> _Value:
    if isinstance(node, yaml.ScalarNode):
        return _Value("" if not node.style and node.value in ("~", "null") else node.value)
    written = block[node.start_mark.index : node.end_mark.index]
    items = [item.value for item in node.value if isinstance(item, yaml.ScalarNode)]
    return _Value(" ".join(items) if items and not written.startswith("[") else written, items)


def _entry_by_entry(block: str) -> dict[str, _Value]:
    """One bad entry, nearly always `argument-hint: [a] [b]`, must not spoil the others."""
    above, *pieces = _KEY.split(block)
    keys, rests = pieces[::2], pieces[1::2]
    starts_with_prose = any(line.strip() and not line.lstrip().startswith("#") for line in above.split("\n"))
    if starts_with_prose or not any(key.islower() or key in ("Name", "Description") for key in keys):
        return {}
    settings = {}
    for key, rest in zip(keys, rests, strict=True):
        as_written = re.sub(r"""^(["'])(.*)\1$""", r"\2", " ".join(rest.split()))
        settings[key.lower()] = _as_yaml(f"{key}:{rest}").get(key.lower(), _Value(as_written))
    return settings
