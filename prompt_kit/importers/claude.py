"""Claude Code commands, which plain Markdown and text are read as, and Agent Skills, which share their syntax."""

import keyword
import re
from typing import Any

from ..runtime.catalog.skill import EXACT, KEYWORDS
from ..runtime.text import without_blank_edges
from ..skills.live_text import COMMAND, PATH, placeholder_pattern
from .front_matter import Document, read_document
from .names import LONGEST
from .numbered import NUMBERED, NumberedUses
from .records import FoundPrompt, ImportedArgument, Piece, SourceFile, Use, distinct, first_paragraph, split, user_text

_WORD_END = "(?![A-Za-z0-9_])"
_READ = ("name", "description", "argument-hint", "arguments")
_HINT_PART = re.compile(r"<[^<>]*>|\[[^\[\]]*\]")
_DIRECTIVE = re.compile(rf"(?<![\w`])!`[^`\n]+`|^```!(?=\s)[^`]*|{PATH.pattern}|\$\{{CLAUDE_\w+\}}", re.MULTILINE)


def read_command(source: SourceFile) -> list[FoundPrompt]:
    return [_read(source, read_document(source.text), source.name)]


def read_skill(source: SourceFile) -> list[FoundPrompt]:
    document = read_document(source.text)
    found = _read(source, document, document.text("name") or source.name)
    if found.skill is not None and len(found.name) > LONGEST and found.name.isascii():  # The prompt's name is cut.
        found.skill["name"] = found.name
    return [found]


def _read(source: SourceFile, document: Document, name: str) -> FoundPrompt:
    placeholders = _Placeholders(source, document)
    parts = split(document.body, placeholders.pattern, placeholders.read)
    found = FoundPrompt(
        name=name,
        title=document.text("name"),
        description=document.text("description") or first_paragraph(document.body),
        parts=parts,
        arguments=placeholders.awaited(),
        changes=document.changes_using(*_READ, keeps_others=True) + placeholders.changes,
        skill=_skill(document, parts, placeholders),
        left_as_text=distinct(_DIRECTIVE.findall(document.body)),
    )
    if not found.arguments:
        found.append("\n\nARGUMENTS: ", placeholders.everything)
    return found


def _skill(document: Document, parts: list[Piece], placeholders: "_Placeholders") -> dict[str, Any]:
    settings = {spelt: document.value(key) for key, spelt in document.spellings.items() if key not in _READ[:2]}
    is_auto = settings.get("disable-model-invocation") is not True
    settings = {key: value for key, value in settings.items() if is_auto or key != "disable-model-invocation"}
    found: dict[str, Any] = {"auto": True} if is_auto else {}
    found |= {"shell": True} if COMMAND.search(document.body) else {}
    for key, value in settings.items():
        word = key.replace("-", "_")
        if "_" in key or word in KEYWORDS or keyword.iskeyword(word):
            found.setdefault(EXACT, {})[key] = value
        else:
            found[word] = value
    pattern = placeholder_pattern(placeholders.names)
    as_text = {each[2] for part in parts if isinstance(part, str) for each in pattern.finditer(part)}
    as_text -= {each[2] for each in pattern.finditer(document.body) if each[1] == "\\" and "{" not in each[2]}
    return found | ({"unescaped": sorted(as_text)} if as_text else {})


class _Placeholders:
    def __init__(self, source: SourceFile, document: Document) -> None:
        self._listed = document.items("arguments")
        self.names = [name for name in self._listed if re.fullmatch(r"[^\W\d][\w-]*", name)]
        self._hint = document.text("argument-hint")
        self._positions: dict[int, ImportedArgument] = {}
        self._whole = Use([])
        self.everything = user_text("arguments", self._hint or self._summary())
        forms = [r"ARGUMENTS\[(?P<index>[0-9]{1,4})\]", f"ARGUMENTS{_WORD_END}", NUMBERED, "(?P<price>[0-9])"]
        if self.names:
            forms.append(f"(?P<name>{'|'.join(sorted(self.names, key=len, reverse=True))}){_WORD_END}")
        self.pattern = re.compile(rf"(?P<escape>(?<!\\)\\)?\$(?:{'|'.join(forms)})")
        start, _ = without_blank_edges(document.body)
        body = document.body[start:]  # As `split` sees it.
        matches = (match for match in self.pattern.finditer(body) if not match["escape"])
        others = {match.lastgroup for match in matches} - {"digit", "price"}
        declared = len(self.names) or len(_HINT_PART.findall(self._hint)) or len(self._hint.split())
        self._numbered = NumberedUses(body, declared=declared, has_others=bool(others), asked=source.positional)
        self._first = 0 if others & {"index", "name"} or self._counts_from_zero() else 1
        self.changes = list(self._numbered.changes(self._first, source.text.count("\n") - body.count("\n") + 1))

    def _counts_from_zero(self) -> bool:
        """Claude Code does now. Commands from before that start at $1, and so reach the number of their arguments."""
        digits = self._numbered.digits
        return 0 in digits or max(digits, default=0) < len(self.names)

    def _summary(self) -> str:
        return "; ".join(f"{name}: {about}" for name, about in self._listed.items() if about)

    def read(self, match: re.Match[str]) -> Piece:
        if match["escape"]:
            return match[0][1:]
        if match["price"] or (match["digit"] and match.start() not in self._numbered.starts):
            return match[0]
        name, number = match.groupdict().get("name"), match["index"] or match["digit"]
        argument = self._at(self.names.index(name) if name else int(number)) if name or number else self.everything
        argument.placeholder = argument.placeholder or match[0]
        if name or number:
            return Use([argument])
        self._whole.arguments = [self.everything]
        return self._whole

    def _at(self, number: int) -> ImportedArgument:
        position = number - self._first
        label = self.names[position] if position < len(self.names) else f"arg{number}"
        return self._positions.setdefault(number, ImportedArgument(label, self._listed.get(label, ""), default=""))

    def awaited(self) -> list[ImportedArgument]:
        """A client may fill arguments by position, so one that the text passes over still holds its place."""
        for number in range(self._first, min(max(self._positions, default=0), 10)):
            self._at(number)
        arguments = [argument for _, argument in sorted(self._positions.items())]
        if arguments:
            hints = [self._hint] if _HINT_PART.sub("", self._hint).strip() else _HINT_PART.findall(self._hint)
            for argument, hint in zip(arguments, hints, strict=False):
                argument.hint = argument.hint or hint
            self.everything.hint = "Any further text"
        if self._whole.arguments:
            for number, argument in self._positions.items():  # $ARGUMENTS shows those that the text passes over.
                argument.placeholder = argument.placeholder or f"${number}"
            arguments.append(self.everything)
            self._whole.arguments = list(arguments)
        return arguments
