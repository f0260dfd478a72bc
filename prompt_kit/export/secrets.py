"""Refuses an export that would hold a secret, unless a comment calls it a false alarm."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from ..checks.locations import CellText, Locations
from ..checks.secrets import SecretFinder
from ..notebook.selection.statements import CellDefinition, Code, Frozen, Statement
from ..notebook.session.session import Session
from ..runtime.hints import shorten
from .refusal import AFRESH, ExportRefused, listed
from .writing.frozen_code import texts_in
from .writing.layout import Layout

IGNORE = "`# check: ignore secret`"
FALSE_ALARM_IN_FILE = f"If it is no secret, put {IGNORE} in the file, or in a cell that names the file."


class SecretSearch:
    def __init__(self, session: Session) -> None:
        self.finder, self._locations = SecretFinder(), Locations(session)
        self._ignoring = [cell for _, cell in self._locations.cells() if _ignores(cell)]
        self._is_off = any(each.everywhere for cell in self._ignoring for each in cell.ignores if each.rule == "secret")

    def refuse_in(self, layout: Layout) -> None:
        if found := [
            each for statement, text in layout.authors.texts.items() for each in self._in_statement(statement, text)
        ]:
            raise ExportRefused(
                f"Nothing was written: the export would hold what looks like a secret.{listed(found)}\n"
                "Read it from os.environ, outside any frozen cell, and revoke it if it is real. "
                f"If it is no secret, add the comment {IGNORE} to its cell. Then run the cells again."
            )
        for file in () if layout.requirements.options.stands_alone else layout.files:  # A package's are carried.
            if secret := self.in_file(file.name, file.data):
                fix = f"Take it out, and revoke it if it is real. {FALSE_ALARM_IN_FILE}"
                raise ExportRefused(f"Nothing was written: the attached file {file.name} {secret}. {fix}")

    def in_file(self, name: str, data: bytes) -> str | None:
        """What the file holds, in words. A comment for the whole notebook was not written with this file in mind."""
        text = data.decode(errors="replace")
        for kind, start, _ in self.finder.find(text):
            names = [name, *(f'files="{each}"' for each in PurePosixPath(name).parents)]  # A skill names a folder.
            if _ignores(CellText(name, text)) or any(each in cell.text for cell in self._ignoring for each in names):
                return None
            return f"holds what looks like a secret ({kind}, line {text.count(chr(10), 0, start) + 1})"
        return None

    def _in_statement(self, statement: Statement, text: str) -> Iterator[str]:
        text = texts_in(statement.value) if isinstance(statement, Frozen) else text
        for kind, start, end in self.finder.find(text):
            cell = self._cell_of(statement)
            is_stale = isinstance(statement, Code) and statement.cell.stale
            if _ignores(cell) or (self._is_off and not is_stale):
                return
            kind += f", in a cell that was since edited or deleted: {AFRESH}" if is_stale else ""
            offset = cell.text.find(text[start:end].partition("\n")[0])
            if isinstance(statement, Frozen) or offset < 0:
                yield f"{statement.where} ({kind}, in the value)"
            else:
                place = cell.place_at(offset)
                line = shorten(self.finder.masked(place.text).strip(), 120)
                yield f"{place.owner}, line {place.number}: {line} ({kind})"

    def _cell_of(self, statement: Statement) -> CellText:
        code = statement.origin if isinstance(statement, Frozen) else statement
        if isinstance(code, Code):
            return CellText(code.label, code.run.typed)
        found = self._locations.of((code.cell.kind, code.cell.name)).cell if isinstance(code, CellDefinition) else None
        return found or CellText(code.label, "")


def _ignores(cell: CellText) -> bool:
    return any(each.rule == "secret" for each in cell.ignores)
