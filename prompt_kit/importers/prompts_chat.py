"""The CSV of prompts.chat: a prompt to a row."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass

from .records import BadRow, FoundPrompt, Piece, SourceFile, Unreadable, Variables, first_paragraph, split

_PLACEHOLDER = re.compile(r"\$\{(?P<name>[^:{}\n]+)(?::(?P<default>[^{}]*))?\}")
_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 20
_QUOTING = 'Put the whole cell in double quotes, and write a quote inside it as "".'


@dataclass(frozen=True)
class _Header:
    line: int
    columns: list[str]
    delimiter: str
    padded: bool
    """A space follows each delimiter, and so is no part of the cell."""


def read(source: SourceFile) -> list[FoundPrompt | BadRow]:
    lines = io.StringIO(source.text).readlines()
    usual_limit = csv.field_size_limit(max(len(source.text), csv.field_size_limit()))
    try:
        results = list(_rows(lines, _header(lines)))
    finally:
        csv.field_size_limit(usual_limit)
    if not results:
        raise Unreadable("It has no rows below its header.")
    return results


def _columns(cells: list[str]) -> list[str]:
    return [cell.strip().lower() for cell in cells]


def _header(lines: list[str]) -> _Header:
    """The header tells the delimiter. Guessing it from the rows would fail, since prose is full of commas."""
    for number, line in enumerate(lines[:_HEADER_WITHIN], start=1):
        for delimiter in _DELIMITERS:
            columns = _columns(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)))
            if "act" in columns and "prompt" in columns:
                if columns.count("act") + columns.count("prompt") > 2:
                    raise Unreadable(f"Line {number} names the `act` or `prompt` column twice. Rename one.")
                return _Header(number, columns, delimiter, padded=f"{delimiter} " in line)
    raise Unreadable("It has no header row with an `act` and a `prompt` column. Add one, or rename the columns.")


def _rows(lines: list[str], header: _Header) -> Iterator[FoundPrompt | BadRow]:
    reader = csv.reader(lines[header.line :], delimiter=header.delimiter, skipinitialspace=header.padded, strict=True)
    while (line := header.line + reader.line_num + 1) <= len(lines):
        try:
            cells = next(reader)
            if not _is_layout(cells, header):
                yield _prompt(cells, header, line)
        except Unreadable as reason:
            yield BadRow(line, str(reason))
        except csv.Error:
            if header.line + reader.line_num == line and _closes_its_quotes(lines[line - 1], header.delimiter):
                yield BadRow(line, f"A quote is out of place. {_QUOTING}")
            else:  # Reading on could take the lines of one prompt for rows.
                yield BadRow(line, f"A quote is out of place or never closed, so the rest was not read. {_QUOTING}")
                return


def _is_layout(cells: list[str], header: _Header) -> bool:
    """An empty row, a rule, a code fence's end, or the header again where two files were joined."""
    names = [name.strip('\ufeff"') for name in _columns(cells)]
    return names == header.columns or not "".join(names).strip("-=:`")


def _closes_its_quotes(line: str, delimiter: str) -> bool:
    return line.count('"') % 2 == 0 and line.rpartition('"')[2].strip(" \n")[:1] in ("", delimiter)


def _prompt(cells: list[str], header: _Header, line: int) -> FoundPrompt:
    last_named = max(index for index, column in enumerate(header.columns) if column)
    if any(_columns(cells[last_named + 1 :])):
        raise Unreadable(f"It has more cells than the header, as if a {header.delimiter!r} split one. {_QUOTING}")
    row = dict(zip(header.columns, cells, strict=False))
    text, variables = row.get("prompt", ""), Variables()

    def use(match: re.Match[str]) -> Piece:
        if not any(map(str.isalnum, match["name"])):
            return match[0]
        return variables.use(match["name"].strip(), default=match["default"] and match["default"].strip())

    parts = split(text, _PLACEHOLDER, use)
    act = row.get("act", "").strip()
    title = act or first_paragraph(text)
    changes = [] if act else ["Its `act` is empty, so it is named after its first words."]
    return FoundPrompt(
        name=title.lower(), title=title, parts=parts, arguments=variables.awaited(), line=line, changes=changes
    )
