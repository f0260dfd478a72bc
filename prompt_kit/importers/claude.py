"""Claude Code commands, which plain Markdown and text are read as, and Agent Skills, which share their syntax."""

import re

from ..runtime.hints import some_of
from .front_matter import Document, read_document
from .records import FoundPrompt, ImportedArgument, Piece, SourceFile, Use, distinct, first_paragraph, split, user_text

_WORD_END = "(?![A-Za-z0-9_])"
_NUMBERED = rf"(?P<digit>[0-9]){_WORD_END}(?![.,][0-9])"  # $20 and $1.50 are prices.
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
    placeholders = _Placeholders(document, numbered=source.positional)
    parts = split(document.body, placeholders.pattern, placeholders.read)
    found = FoundPrompt(
        name=name,
        title=document.text("name"),
        description=document.text("description") or first_paragraph(document.body),
        parts=parts,
        arguments=placeholders.awaited(),
        changes=document.changes_using("name", "description", "argument-hint", "arguments"),
        left_as_text=distinct(_DIRECTIVE.findall(document.body)),
    )
    if not found.arguments:
        found.append("\n\nARGUMENTS: ", placeholders.everything)
    numbers = distinct(f"${digit}" for digit in re.findall(rf"(?<!\\)\${_NUMBERED}", document.body))
    if numbers and not source.positional:
        found.changes.append(f"Taken for text: {some_of(sorted(numbers))}. If these are arguments, use --positional.")
    return found


class _Placeholders:
    def __init__(self, document: Document, *, numbered: bool) -> None:
        self._listed = document.items("arguments")
        self._names = [name for name in self._listed if re.fullmatch(r"[^\W\d][\w-]*", name)]
        self._hint = document.text("argument-hint")
        self._positions: dict[int, ImportedArgument] = {}
        self._first_position = 0 if self._names else 1  # Older commands start at $1.
        self._whole = Use([])
        self.everything = user_text("arguments", self._hint or self._summary())
        forms = [r"ARGUMENTS\[(?P<index>[0-9]{1,4})\]", f"ARGUMENTS{_WORD_END}"]
        if self._names:
            forms.append(f"(?P<name>{'|'.join(sorted(self._names, key=len, reverse=True))}){_WORD_END}")
        if numbered:
            forms.append(_NUMBERED)
        self.pattern = re.compile(rf"(?P<escape>(?<!\\)\\)?\$(?:{'|'.join(forms)})")

    def _summary(self) -> str:
        return "; ".join(f"{name}: {about}" for name, about in self._listed.items() if about)

    def read(self, match: re.Match[str]) -> Piece:
        groups = match.groupdict()
        if groups["escape"]:
            return match[0][1:]
        if name := groups.get("name"):
            return Use([self._at(self._names.index(name))])
        if number := groups["index"] or groups.get("digit"):
            if groups["index"] or number == "0":
                self._first_position = 0
            return Use([self._at(int(number))])
        self._whole.arguments = [self.everything]
        return self._whole

    def _at(self, position: int) -> ImportedArgument:
        label = self._names[position] if position < len(self._names) else f"arg{position}"
        return self._positions.setdefault(position, ImportedArgument(label, self._listed.get(label, ""), default=""))

    def awaited(self) -> list[ImportedArgument]:
        """A client may fill arguments by position, so one that the text passes over still holds its place."""
        for position in range(self._first_position, min(max(self._positions, default=0), 10)):
            self._at(position)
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
