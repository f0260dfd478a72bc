"""The YAML at the top of a Markdown file, read as leniently as the tools that own such files do."""

import json
import re
import textwrap
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import yaml

from ..runtime.hints import quoted
from ..runtime.limits import size_text
from .records import Unreadable, distinct, unused_settings

LIMIT = 64 * 1024

_OPENING = re.compile(r"\s*^---[^\S\n]*\n", re.MULTILINE)
_CLOSING = re.compile(r"^---[^\S\n]*$", re.MULTILINE)
_PREAMBLE = re.compile(r"[\s\ufeff]*+(?:`{3,}[\w-]*[ \t]*\n|(?:<!--(?s:.*?)-->\s*+)++|#.*\n)?")
_KEY = re.compile(r"""^["']?([A-Za-z_][\w-]*)["']?[ \t]*:(?!//)""", re.MULTILINE)
_LOOSE_LINE = re.compile(r"\n(?![\s#\]}]|- )(.+)")
# "# " starts a remark, but "#42", "the # sign" and "# of rows" are text.
_REMARK = re.compile(r"(?<!\bthe)(?<!\ba)[ \t](#+(?!\S)(?! of\b).*)")
_WINDOWS_PATH = r"(?<![\w\\])[A-Za-z]:\\(?![\\\"]|n(?![a-z]))|[\s\"]\.\.?\\[a-z](?<!\\n)"
_UNMEANT_ESCAPE = re.compile(rf"{_WINDOWS_PATH}|(?<!\\)\\(?:[0abefvNLP_]|r(?!\\n))")


class _AsWritten(yaml.SafeLoader):
    def construct_object(self, node: Any, deep: bool = False) -> Any:
        """What would come back in another spelling stays text: 1.10, 010, 12:30, `no` and dates."""
        value = super().construct_object(node, deep)
        is_kept = value is None or (isinstance(value, int | float) and repr(value).lower() == node.value.lower())
        return node.value if isinstance(node, yaml.ScalarNode) and not is_kept else value

    def compose_node(self, parent: Any, index: Any) -> Any:
        """A few lines of aliases can stand for gigabytes."""
        if self.check_event(yaml.AliasEvent):
            raise yaml.YAMLError
        return super().compose_node(parent, index)


@dataclass
class Document:
    body: str
    settings: dict[str, Any] = field(default_factory=dict)
    """As YAML reads them, with every scalar a text. None for one that is not YAML."""
    written: list[tuple[str, str]] = field(default_factory=list)
    """Each key, with all that follows its colon."""
    changes: list[str] = field(default_factory=list)
    spellings: dict[str, str] = field(default_factory=dict)
    """Each key as it was written, by its small letters."""

    def text(self, key: str) -> str:
        """A value with no quotes is taken as it is written: YAML would cut `Close #42`, and make `[file]` a list."""
        value, written = self.settings.get(key), dict(self.written).get(key, "")
        line = " ".join(_REMARK.sub("", re.sub(r"\n[ \t]*#.*", "", written)).split())
        if isinstance(value, list) and line.startswith("- "):
            value = " ".join(distinct(each for each in value if isinstance(each, str))) or None
        if isinstance(value, str) and line[:1] in "\"'|>*-" and not (line[:1] == '"' and _UNMEANT_ESCAPE.search(line)):
            return value.strip()
        return "" if line in ("~", "null") else _unquoted(line)

    def value(self, key: str) -> Any:
        """With its YAML type, unless that would lose a part of what was written."""
        with suppress(yaml.YAMLError, RecursionError, ValueError, OverflowError, TypeError, LookupError):
            typed = json.loads(json.dumps(yaml.load(f"key:{dict(self.written)[key]}", _AsWritten)["key"], default=str))
            if not isinstance(typed, str) or typed.split() == self.text(key).split():
                return typed
        return self.text(key)

    def items(self, key: str) -> dict[str, str]:
        """Each item's name, and its description if it has one."""
        if not isinstance(self.settings.get(key), list | dict):
            return dict.fromkeys(re.findall(r"[^\s,]+", self.text(key)), "")
        written = dict(self.written).get(key, "")
        uncut = re.sub(r"(?<=\w: )[^\"'|>\[{\n].* #\S.*", lambda plain: json.dumps(plain[0]), written)
        value = _as_yaml(f"{key}:{uncut}").get(key) or self.settings[key]
        items = value if isinstance(value, list) else [value]
        return {name: about for item in items for name, about in _described(item).items()}

    def changes_using(self, *keys: str, keeps_others: bool = False) -> list[str]:
        changes = list(self.changes)
        for key in keys:
            value, text, written = self.settings.get(key), self.text(key), [w for k, w in self.written if k == key]
            if len(written) > 1:
                changes.append(f"Its `{key}` is set more than once. The last was used.")
            if written and (remark := _REMARK.search(written[-1])) and remark[1].strip() not in text:
                fix = "To keep it, put the whole value in quotes."
                changes.append(f"In its `{key}`, {quoted(remark[1])} was taken for a comment. {fix}")
            elif text and isinstance(value, str) and text.split() != value.split():
                changes.append(f"In its `{key}`, {quoted(text)} was kept as written, though YAML would change it.")
        return changes + ([] if keeps_others else unused_settings(self.settings, keys))


def read_document(text: str) -> Document:
    if (document := _split(text)).body != text:
        return document
    # Below a code fence, a comment or a heading, the file's tool sends it as text. The description is still good.
    try:
        description = _split(_PREAMBLE.sub("", text, count=1)).text("description")
    except Unreadable:
        return document
    change = "Its front matter does not start the file, so it stays in the text. Only its description was used."
    return Document(text, {"description": description}, changes=[change]) if description else document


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
    above, *pieces = _KEY.split(textwrap.dedent(block))
    written = [(key.lower(), rest) for key, rest in zip(pieces[::2], pieces[1::2], strict=True)]
    document = Document(text[closing.end() :], _as_yaml(block), written)
    document.spellings = {key.lower(): key for key in pieces[::2]}
    if any(" " not in key for key in document.settings) or not block.strip():  # To YAML, "Do this:" is a key too.
        return document
    has_a_setting = any(key.islower() or key in ("Name", "Description") for key in pieces[::2])
    if re.sub(r"(?m)^\s*#.*", "", above).strip() or not has_a_setting:
        return Document(text)  # Prose between two rules.
    # One bad entry must not spoil the others. It is nearly always `argument-hint: [a] [b]`, from Claude Code's manual.
    document.settings = {key: _as_yaml(f"{key}:{rest}").get(key) for key, rest in written}
    if any(value is None for key, value in document.settings.items() if key != "argument-hint"):
        document.changes.append("Its front matter is not valid YAML, so each setting was read by itself.")
    # Without its closing ---, front matter runs on to the first rule of the text.
    if loose := next(filter(None, map(_LOOSE_LINE.search, pieces[1::2])), None):
        fix = "If it is prompt text, put a --- line above it."
        document.changes.append(f"{quoted(loose[1])} was taken for front matter. {fix}")
    return document


def _as_yaml(block: str) -> dict[str, Any]:
    try:
        found = yaml.load(block, yaml.BaseLoader)  # It makes only texts, lists and dicts, so 1.10 stays as it is.
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError):  # The last two: an escape beyond Unicode.
        return {}
    return {key.lower(): value for key, value in found.items()} if isinstance(found, dict) else {}


def _described(item: Any) -> dict[str, str]:
    """Authors write `x`, `x: Text`, `x: {description: Text}` and `{name: x, description: Text}`."""
    if not isinstance(item, dict):
        return {item: ""} if isinstance(item, str) else {}
    if isinstance(name := item.get("name"), str) and name and " " not in name:
        item = {name: item}
    abouts = {key: each.get("description") if isinstance(each, dict) else each for key, each in item.items()}
    return {key: about if isinstance(about, str) else "" for key, about in abouts.items()}


def _unquoted(text: str) -> str:
    """Less the quotes around the whole, as in 'It's fine'. Those of "a" "b" are part of the text."""
    whole = re.fullmatch(r"""(["'])(?!.*\1 \1)(.*)\1""", text)
    return whole[2] if whole else text
