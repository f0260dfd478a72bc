"""A folder of skills, which other notebooks and people write to as well. Each notebook has its own record there."""

import os
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote

from ...runtime.content.files import RECORD
from ...saving import Executable
from ..refusal import ExportRefused, listed
from ..writing.packing import Files
from .folder import FolderTarget
from .record import FileRecord, as_written, record_of
from .replacing import replace_files

_RECORDS = RECORD.rpartition("/")[0]


@dataclass
class SkillsTarget(FolderTarget):
    notebook: Path | None = None
    """None if the kernel does not know it. Then nothing is known to be its own, to be removed."""
    only: bool = False

    @property
    def _record_name(self) -> str:
        source = Path(os.path.relpath(self.notebook, self.path)).as_posix() if self.notebook else "unknown"
        return f"{_RECORDS}/{quote(source, safe='')}.txt"

    def record(self) -> FileRecord:
        return FileRecord(self.read(self._record_name) or b"")

    def refuse_foreign(self, files: Files | None = None) -> None:
        """What a notebook that is gone wrote may be replaced, since that one was renamed."""
        others = (each for each in self.path.glob(f"{_RECORDS}/*.txt") if not (self.path / unquote(each.stem)).exists())
        records = [self.record(), *(FileRecord(each.read_bytes()) for each in others)]
        found = ((name, self.read(name), data) for name, data in (files or {}).items())
        in_the_way = [
            name
            for name, old, new in found
            if old is not None and as_written(old) != as_written(new)
            if not any(name in each.names and not each.is_edited(name, old) for each in records)
        ]
        if in_the_way:
            problem = f"These files of {self.path.name} were edited, or are not this notebook's."
            fix = 'Move any edits into the notebook, and replace them with --force. Or rename yours: skill(name="...").'
            raise ExportRefused(f"{problem} {fix}{listed(in_the_way)}")

    def surplus(self, files: Files) -> list[str]:
        """Its files that it no longer has. A skill that is gone stays whole if someone has edited it."""
        record, skills = self.record(), set(map(_skill_of, files))
        old = {name: data for name in record.names - files.keys() if (data := self.read(name)) is not None}
        edited = {name for name, data in old.items() if record.is_edited(name, data)}
        spared = {_skill_of(name) for name in (old if self.only or not self.notebook else edited)} - skills
        return sorted(name for name in old.keys() - edited if _skill_of(name) not in spared)

    def stale_files(self, files: Files) -> dict[str, tuple[bytes, bytes]]:
        changed = [name for name, data in files.items() if self._differs(name, data)]
        return {name: (self.read(name) or b"", files.get(name, b"")) for name in [*changed, *self.surplus(files)]}

    def _differs(self, name: str, data: bytes) -> bool:
        old = self.read(name)
        lacks_bit = isinstance(data, Executable) and not os.access(self.path / name, os.X_OK)
        return old is None or as_written(old) != as_written(data) or lacks_bit

    def write(self, files: Files, *, beside: Files | None = None) -> None:
        """A file that is already there as it should be stays whose it was: it may be the author's original."""
        record, surplus = self.record(), self.surplus(files)
        self.refuse_links([*surplus, *files])
        changed = {name: data for name, data in files.items() if self.read(name) != data or self._differs(name, data)}
        own = {name: data for name, data in files.items() if name in changed or name in record.names}
        others = {name for name in record.names - {*files, *surplus} if (self.path / name).exists()}
        replace_files(self.path, changed | {self._record_name: record_of(own) + record.entries_of(others)}, surplus)


def _skill_of(name: str) -> str:
    return name.partition("/")[0]
