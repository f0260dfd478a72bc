"""The CSV of prompts.chat: a prompt to a row."""

import re

from .records import BadRow, FoundPrompt, Piece, SourceFile, Unreadable, Variables, first_paragraph, split
from .tables import Row, read_table

_PLACEHOLDER = re.compile(r"\$\{(?P<name>[^:{}\n]+)(?::(?P<default>[^{}]*))?\}")


def read(source: SourceFile) -> list[FoundPrompt | BadRow]:
    table = read_table(source, ("act", "prompt"))
    names = [each.lower() for each in table.columns]
    if names.count("act") != 1 or names.count("prompt") != 1:
        raise Unreadable("It has no header row with one `act` and one `prompt` column. Add one, or rename the columns.")
    if not table.rows:
        raise Unreadable("It has no rows below its header.")
    return [each if isinstance(each, BadRow) else _prompt(each) for each in table.rows]


def _prompt(row: Row) -> FoundPrompt | BadRow:
    text, variables = row.cells.get("prompt", ""), Variables()

    def use(match: re.Match[str]) -> Piece:
        if not any(map(str.isalnum, match["name"])):
            return match[0]
        return variables.use(match["name"].strip(), default=match["default"] and match["default"].strip())

    try:
        parts = split(text, _PLACEHOLDER, use)
    except Unreadable as reason:
        return BadRow(row.line, str(reason))
    act = row.cells.get("act", "").strip()
    title = act or first_paragraph(text)
    changes = [] if act else ["Its `act` is empty, so it is named after its first words."]
    return FoundPrompt(
        name=title.lower(), title=title, parts=parts, arguments=variables.awaited(), line=row.line, changes=changes
    )
