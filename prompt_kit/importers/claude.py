"""Claude Code commands, which plain Markdown and text are read as, and Agent Skills, which share their syntax."""

import re

from ..runtime.text import without_blank_edges
from .front_matter import Document, read_document
from .numbered import NUMBERED, NumberedUses
from .records import FoundPrompt, ImportedArgument, Piece, SourceFile, Use, distinct, first_paragraph, split, user_text

_WORD_END = "(?![A-Za-z0-9_])"
_HINT_PART = re.compile(r"<[^<>]*>|\[[^\[\]]*\]")
# After an @, only what looks like a path: @param and @someone are no files.
_DIRECTIVE = re.compile(
    r"(?<![\w`])!`[^`\n]+`"
    r"|^```!(?=\s)[^`]*"
    r"|(?<![^\s(])@(?:[\w~-]*(?:[./][\w./~-]*[\w/]|/)|\$[\w/.-]*\w|(?:\w*file|[A-Z]{4,})\b)"
    r"|\$\{CLAUDE_\w+\}",
    re.MULTILINE,
)


def read_command(source: SourceFile) -> list[FoundPrompt]:
    return [_read(source, read_document(source.text), source.name)]


def read_skill(source: SourceFile) -> list[FoundPrompt]:
    document = read_document(source.text)
    return [_read(source, document, document.text("name") or source.name)]


def _read(source: SourceFile, document: Document, name: str) -> FoundPrompt:
    placeholders = _Placeholders(source, document)
    parts = split(document.body, placeholders.pattern, placeholders.read)
    found = FoundPrompt(
        name=name,
        title=document.text("name"),
        description=document.text("description") or first_paragraph(document.body),
        parts=parts,
        arguments=placeholders.awaited(),
        changes=document.changes_using("name", "description", "argument-hint", "arguments") + placeholders.changes,
        left_as_text=distinct(_DIRECTIVE.findall(document.body)),
    )
    if not found.arguments:
        found.append("\n\nARGUMENTS: ", placeholders.everything)
    return found


class _Placeholders:
    def __init__(self, source: SourceFile, document: Document) -> None:
        self._listed = document.items("arguments")
        self._names = [name for name in self._listed if re.fullmatch(r"[^\W\d][\w-]*", name)]
        self._hint = document.text("argument-hint")
        self._positions: dict[int, ImportedArgument] = {}
        self._whole = Use([])
        self.everything = user_text("arguments", self._hint or self._summary())
        forms = [r"ARGUMENTS\[(?P<index>[0-9]{1,4})\]", f"ARGUMENTS{_WORD_END}", NUMBERED, "(?P<price>[0-9])"]
        if self._names:
            forms.append(f"(?P<name>{'|'.join(sorted(self._names, key=len, reverse=True))}){_WORD_END}")
        self.pattern = re.compile(rf"(?P<escape>(?<!\\)\\)?\$(?:{'|'.join(forms)})")
        start, _ = without_blank_edges(document.body)
        body = document.body[start:]  # As `split` sees it.
        matches = (match for match in self.pattern.finditer(body) if not match["escape"])
        others = {match.lastgroup for match in matches} - {"digit", "price"}
        declared = len(self._names) or len(_HINT_PART.findall(self._hint)) or len(self._hint.split())
        self._numbered = NumberedUses(body, declared=declared, has_others=bool(others), asked=source.positional)
        self._first = 0 if others & {"index", "name"} or self._counts_from_zero() else 1
        self.changes = list(self._numbered.changes(self._first, source.text.count("\n") - body.count("\n") + 1))

    def _counts_from_zero(self) -> bool:
        """Claude Code does now. Commands from before that start at $1, and so reach the number of their arguments."""
        digits = self._numbered.digits
        return 0 in digits or max(digits, default=0) < len(self._names)

    def _summary(self) -> str:
        return "; ".join(f"{name}: {about}" for name, about in self._listed.items() if about)

    def read(self, match: re.Match[str]) -> Piece:
        if match["escape"]:
            return match[0][1:]
        if match["price"] or (match["digit"] and match.start() not in self._numbered.starts):
            return match[0]
        if name := match.groupdict().get("name"):
            return Use([self._at(self._names.index(name))])
        if number := match["index"] or match["digit"]:
            return Use([self._at(int(number))])
        self._whole.arguments = [self.everything]
        return self._whole

    def _at(self, number: int) -> ImportedArgument:
        position = number - self._first
        label = self._names[position] if position < len(self._names) else f"arg{number}"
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
            arguments.append(self.everything)
            self._whole.arguments = list(arguments)
        return arguments
