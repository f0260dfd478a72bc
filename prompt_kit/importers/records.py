"""What a format's reader is given, and what it gives."""

import io
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from ..runtime.hints import shorten, some_of
from ..runtime.limits import size_text
from ..runtime.text import encodable, without_blank_edges

CONTROLS = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029"
"""For a character class: what an editor hides, or takes for the end of a line."""


class Unreadable(Exception):
    """Why a file gives no prompt, and the fix."""


@dataclass(frozen=True)
class SourceFile:
    data: bytes
    name: str
    """What the file's path calls the prompt."""
    positional: bool | None = None
    """Whether `$0` to `$9` are arguments. None leaves that to the file."""

    @cached_property
    def text(self) -> str:
        """With LF for every kind of line ending."""
        encoding = "utf-16" if self.data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else "utf-8-sig"
        fix = 'Save the file as UTF-8, which Excel calls "CSV UTF-8".'
        try:
            text = io.TextIOWrapper(io.BytesIO(self.data), encoding).read()
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise Unreadable(f"Line {line} is not UTF-8 text. {fix}") from None
        if "\0" in text and re.search(r"(?:\0[^\0]){3}|\0{3}", text):
            raise Unreadable(f"It is full of NUL bytes, as binary files are. {fix}")
        return text


def read_data(path: Path, limit: int) -> bytes:
    try:
        if not path.is_file():
            raise Unreadable("It is not a regular file, or is a link to nothing.")
        if path.stat().st_size > limit:
            raise Unreadable(f"It is over the limit of {size_text(limit)}. Split it.")
        return path.read_bytes()
    except OSError as error:
        raise Unreadable(f"It cannot be read: {error.strerror}.") from None


@dataclass(eq=False)
class ImportedArgument:
    label: str
    """Its name in the source, which need not be valid or unique."""
    hint: str = ""
    default: str | None = None
    """None: it is required."""
    multiline: bool = False
    placeholder: str = ""
    """What first stood for it in a skill or a command."""


@dataclass
class Use:
    """A placeholder. It gives the values of its arguments, with spaces between."""

    arguments: list[ImportedArgument]
    fallback: str = ""


Piece = str | Use


@dataclass(kw_only=True)
class FoundPrompt:
    """A prompt, in no format's syntax."""

    name: str
    title: str = ""
    """Where it is not just the name."""
    description: str = ""
    parts: list[Piece]
    arguments: list[ImportedArgument]
    appended: tuple[str, ImportedArgument] | None = None
    """An argument that follows the text if it is given, and what stands between the two."""
    line: int | None = None
    """Where it starts, in a file that holds many."""
    changes: list[str] = field(default_factory=list)
    left_as_text: list[str] = field(default_factory=list)
    """What the source tool would have run, read or filled in."""
    skill: dict[str, Any] | None = None
    """For a skill or a command: the keywords of `skill(...)` that give it back."""

    def append(self, lead: str, argument: ImportedArgument) -> None:
        self.arguments.append(argument)
        self.appended = lead, argument


@dataclass(frozen=True)
class BadRow:
    line: int
    reason: str


@dataclass(frozen=True)
class Skip:
    path: Path
    reason: str
    line: int | None = None


def user_text(label: str, hint: str = "") -> ImportedArgument:
    """Whatever the user types after a command's name."""
    return ImportedArgument(label, hint or "Your text for the prompt", default="", multiline=True)


def split(text: str, placeholder: re.Pattern[str], read: Callable[[re.Match[str]], Piece]) -> list[Piece]:
    """The text less its blank edges, as stretches of text and uses in turn. `read` may give text too."""
    start, end = without_blank_edges(text)
    if not end:
        raise Unreadable("It has no prompt text.")
    text = text[start:end].rstrip("\r")
    parts: list[Piece] = []
    stretch, position = [], 0
    for match in placeholder.finditer(text):
        stretch.append(text[position : match.start()])
        position = match.end()
        if isinstance(part := read(match), str):
            stretch.append(part)
        else:
            parts += ["".join(stretch), part]
            stretch = []
    return [*parts, "".join(stretch) + text[position:]]


class Variables:
    """The named placeholders of one prompt, which may each repeat with other hints and defaults."""

    def __init__(self) -> None:
        self._arguments: dict[str, ImportedArgument] = {}
        self._uses: dict[str, list[tuple[Use, str | None]]] = {}

    def use(self, label: str, *, hint: str = "", default: str | None = None) -> Use:
        argument = self._arguments.setdefault(label, ImportedArgument(label))
        argument.hint = argument.hint or hint
        use = Use([argument])
        self._uses.setdefault(label, []).append((use, default))
        return use

    def awaited(self) -> list[ImportedArgument]:
        """In order of first use. Where the defaults of one name differ, each place keeps its own."""
        for label, uses in self._uses.items():
            defaults = distinct(default for _, default in uses if default is not None)
            if len(defaults) == 1:
                self._arguments[label].default = defaults[0]
            elif defaults:
                self._arguments[label].default = ""
                for use, default in uses:
                    use.fallback = defaults[0] if default is None else default
        return list(self._arguments.values())


def distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(texts))


def one_line(text: str) -> str:
    return " ".join(re.sub(f"[{CONTROLS}]", " ", encodable(text)).split())


def first_paragraph(text: str) -> str:
    paragraph = re.split(r"\n[ \t]*\n|\n(?=#|[-=]{3})", text.lstrip()[:2000], maxsplit=1)[0]
    if heading := re.match(r"#{1,6}[ \t]+(.+)", paragraph):
        paragraph = heading[1]
    return shorten(one_line(paragraph), 200)


def first_prose(text: str) -> str:
    """The first paragraph that says something: a pattern opens with a heading or a tag that hundreds share."""
    start = re.search(r"^[ \t]*[^\W\d]", text, re.MULTILINE)
    return first_paragraph(text[start.start() :]) if start else ""


def unused_settings(settings: Iterable[str], used: Iterable[str]) -> list[str]:
    unused = sorted(set(settings) - set(used))
    return [f"Settings left out, having no equivalent: {some_of(unused)}."] if unused else []
