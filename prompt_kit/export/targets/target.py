"""A place for an export, with the record of what an earlier one wrote there."""

import difflib
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ...runtime.content.files import RECORD
from ...runtime.hints import shorten
from ..refusal import ExportRefused, listed
from ..writing.frozen_code import is_pickle, without_frozen_values
from ..writing.header import ExportFacts, facts_in
from ..writing.packing import Files
from .record import FileRecord, as_written, has_conflict, with_record

Stale = dict[str, tuple[bytes, bytes]]
"""Each file that differs, as it is and as it would be."""
CHOOSE_OR_FORCE = "Choose another name, or replace it with --force."
_MOST_LINES = 40


@dataclass
class Target(ABC):
    path: Path

    @abstractmethod
    def refuse_bad_path(self) -> None: ...

    @abstractmethod
    def refuse_foreign(self, files: Files | None = None) -> None:
        """Refuses if writing would lose someone's work. It is asked early too, when the files are not yet known."""

    @abstractmethod
    def read(self, name: str) -> bytes | None:
        """None if there is no such file."""

    @abstractmethod
    def write(self, files: Files) -> None: ...

    def recover(self) -> None:
        """Undoes what an export that was killed had begun there."""
        return

    def record(self) -> FileRecord:
        return FileRecord(self.read(RECORD) or b"")

    def facts(self) -> ExportFacts:
        """What the export that is there says of itself."""
        return facts_in(as_written(self.read("pyproject.toml") or b"").decode(errors="replace")) or ExportFacts()

    def sources(self, folder: Path) -> list[Path]:
        """The notebooks that what is there came from. `folder` is where to look, if it does not say."""
        return [folder / name for name in self.facts().notebooks]

    def refuse_edited(self, files: Files | None) -> None:
        record = self.record()

        def is_edited(name: str, data: bytes) -> bool:
            if not record.is_merged(name):
                return record.is_edited(name, data)
            # Both branches changed it, so no checksum is known. It is surely safe only if nothing would change.
            return files is not None and comparable(data) != comparable(files.get(name, b"")) and not has_conflict(data)

        found = ((name, self.read(name)) for name in sorted(record.names))
        if edited := [name for name, data in found if data is not None and is_edited(name, data)]:
            fix = "Move the edits into the notebook or its files, then replace them with --force."
            raise ExportRefused(
                f"Files of {self.path.name} were edited or merged after it was exported. {fix}{listed(edited)}"
            )

    def stale_files(self, files: Files) -> Stale:
        record, files, stale = self.record(), with_record(files), {}
        for name in sorted((record.names | files.keys()) - {RECORD}):
            old, new = self.read(name) if name in record.names else None, files.get(name)
            if is_pickle(name):  # A frozen value may differ at each run, so the one in place only has to be whole.
                is_same = name not in record.names or (old is not None and not record.is_edited(name, old))
            else:
                is_same = old is not None and new is not None and comparable(old) == comparable(new)
            if not is_same:
                stale[name] = comparable(old or b""), comparable(new or b"")
        return stale

    def refuse_stale(self, files: Files) -> None:
        if not self.path.exists():
            raise ExportRefused(f"{self.path.name} is stale: it does not exist. Export it, without --check.")
        if stale := self.stale_files(files):
            lines = [shorten(line, 160) for name, each in stale.items() for line in _difference(name, *each)]
            lines[_MOST_LINES:] = [f"and {len(lines) - _MOST_LINES:,} more lines"] if lines[_MOST_LINES:] else []
            problem = f"{self.path.name} is stale: it is not what this notebook gives now."
            raise ExportRefused("\n".join([f"{problem} Export it again, without --check.{listed(stale)}", *lines]))


def _difference(name: str, old: bytes, new: bytes) -> Iterable[str]:
    """Of the author's own texts."""
    if re.search(r"_runtime/(?!files/|notebooks/)", name) or b"\0" in old + new or len(old + new) > 2**20:
        return []
    lines = (each.decode(errors="replace").splitlines() for each in (old, new))
    return difflib.unified_diff(next(lines), next(lines), f"{name}, as it is", "as it would be", n=1, lineterm="")


def comparable(data: bytes) -> bytes:
    return without_frozen_values(as_written(data))
