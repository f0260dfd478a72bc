"""The YAML at the top of a Markdown file, read as leniently as the tools that own such files do."""

import re
import textwrap
from dataclasses import dataclass, field

import yaml

from ..runtime.hints import quoted
from ..runtime.limits import size_text
from .records import Unreadable, unused_settings
from .yaml_values import changes_within, reading, written

LIMIT = 64 * 1024

_OPENING = re.compile(r"\s*^---[^\S\n]*\n", re.MULTILINE)
_CLOSING = re.compile(r"^---[^\S\n]*$", re.MULTILINE)
_PREAMBLE = re.compile(r"[\s\ufeff]*+(?:`{3,}[\w-]*[ \t]*\n|(?:<!--(?s:.*?)-->\s*+)++|#.*\n)?")
_KEY = re.compile(r"""^["']?([A-Za-z_][\w-]*)["']?[ \t]*:(?!//)""", re.MULTILINE)
_BRACKETED_HINT = re.compile(r"^argument-hint:[ \t]*\[.*", re.MULTILINE)
_LOOSE_LINE = re.compile(r"\n(?![\s#\]}]|- )(.+)")


@dataclass(frozen=True)
class _Value:
    """Read only when asked for, and each node once: aliases can make a small block stand for a huge one."""

    written: str
    node: yaml.Node | None = None

    def text(self) -> str:
        if isinstance(self.node, yaml.SequenceNode) and not self.node.flow_style:
            return " ".join(reading(each).text for each in dict.fromkeys(self.node.value)).strip() or self.written
        return reading(self.node).text if self.node else self.written

    def items(self) -> dict[str, str]:
        """Each item's name, and its description if it has one."""
        if not isinstance(self.node, yaml.CollectionNode):
            return dict.fromkeys(re.findall(r"[^\s,]+", self.text()), "")
        nodes = dict.fromkeys(self.node.value) if isinstance(self.node, yaml.SequenceNode) else [self.node]
        return {name: about for node in nodes for name, about in _described(node).items()}


@dataclass
class Document:
    body: str
    settings: dict[str, _Value] = field(default_factory=dict)
    changes: list[str] = field(default_factory=list)
    keys: list[str] = field(default_factory=list)
    """As they are written, with any repeats."""

    def text(self, key: str) -> str:
        return self.settings[key].text().strip() if key in self.settings else ""

    def items(self, key: str) -> dict[str, str]:
        return self.settings[key].items() if key in self.settings else {}

    def changes_using(self, *keys: str) -> list[str]:
        used = [(key, node) for key in keys if key in self.settings and (node := self.settings[key].node)]
        readings = [f"In its `{key}`, {change}" for key, node in used for change in changes_within(node)]
        repeats = [f"Its `{key}` is set more than once. The last was used." for key in keys if self.keys.count(key) > 1]
        return self.changes + readings + repeats + unused_settings(self.settings, keys)


def read_document(text: str) -> Document:
    if (document := _split(text)).body != text:
        return document
    # Below a code fence, a comment or a heading, the file's tool sends it as text. The description is still good.
    try:
        settings = _split(_PREAMBLE.sub("", text, count=1)).settings
    except Unreadable:
        settings = {}
    if "description" not in settings:
        return document
    change = "Its front matter does not start the file, so it stays in the text. Only its description was used."
    return Document(text, {"description": settings["description"]}, [change])


def _split(text: str) -> Document:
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
    settings, keys = _as_yaml(block), [key.lower() for key in _KEY.findall(textwrap.dedent(block))]
    if any(" " not in key for key in settings) or not block.strip():  # To YAML, "Follow these rules:" is a key too.
        return Document(body, settings, keys=keys)
    block = textwrap.dedent(block)
    if settings := _entry_by_entry(block):
        return Document(body, settings, _leniencies(block), keys)
    return Document(text)  # Prose between two rules.


def _leniencies(block: str) -> list[str]:
    # `argument-hint: [a] [b]` is not YAML, but it is how Claude Code's own manual writes a hint.
    rest = _BRACKETED_HINT.sub("argument-hint:", block)
    changes = [] if _as_yaml(rest) else ["Its front matter is not valid YAML, so each setting was read by itself."]
    # Without its closing ---, front matter runs on to the first rule of the text.
    if loose := next(filter(None, map(_LOOSE_LINE.search, _KEY.split(block)[2::2])), None):
        changes.append(f"{quoted(loose[1])} was taken for front matter. If it is prompt text, put a --- line above it.")
    return changes


def _as_yaml(block: str) -> dict[str, _Value]:
    # Nodes, not objects: `name: 1.10` and `argument-hint: [file]` stay as written, and no alias is expanded.
    try:
        root = yaml.compose(block, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError):  # The last two: an escape beyond Unicode.
        return {}
    return {key.lower(): _Value(written(node), node) for key, node in _entries(root).items()}


def _entries(node: yaml.Node | None) -> dict[str, yaml.Node]:
    pairs = node.value if isinstance(node, yaml.MappingNode) else []
    return {key.value: value for key, value in pairs if isinstance(key, yaml.ScalarNode)}


def _scalar(node: yaml.Node | None) -> str:
    return reading(node).text if isinstance(node, yaml.ScalarNode) else ""


def _described(node: yaml.Node) -> dict[str, str]:
    """Authors write `x`, `x: Text`, `x: {description: Text}` and `{name: x, description: Text}`."""
    if isinstance(node, yaml.ScalarNode):
        return {node.value: ""}
    entries = _entries(node)
    if (name := _scalar(entries.get("name"))) and " " not in name:
        return {name: _scalar(entries.get("description"))}
    return {key: _scalar(_entries(value).get("description", value)) for key, value in entries.items()}


def _entry_by_entry(block: str) -> dict[str, _Value]:
    """One bad entry, nearly always `argument-hint: [a] [b]`, must not spoil the others."""
    above, *pieces = _KEY.split(block)
    keys, rests = pieces[::2], pieces[1::2]
    starts_with_prose = any(line.strip() and not line.lstrip().startswith("#") for line in above.split("\n"))
    if starts_with_prose or not any(key.islower() or key in ("Name", "Description") for key in keys):
        return {}
    settings = {}
    for key, rest in zip(keys, rests, strict=True):
        as_written = _unquoted(" ".join(rest.split()))
        settings[key.lower()] = _as_yaml(f"{key}:{rest}").get(key.lower(), _Value(as_written))
    return settings


def _unquoted(text: str) -> str:
    """Less the quotes around the whole, as in 'It's fine'. Those of "a" "b" are part of the text."""
    quote, inside = text[:1], text[1:-1]
    if quote not in ("'", '"') or not text.endswith(quote):
        return text
    closes_early = re.match(rf"[^{quote}]*[^\s{quote}]{quote}\s", inside) and inside.count(quote) % 2 == 0
    return text if closes_early else inside
