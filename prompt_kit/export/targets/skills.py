"""A folder of skills, which other notebooks and people write to as well. Each notebook has its own record there."""

import os
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from ...notebook.tracking.files import name_from
from ...runtime.content.files import RECORD
from ...saving import Executable
from ..refusal import ExportRefused, listed
from ..writing.packing import Files
from .folder import FolderTarget
from .record import FileRecord, as_written, record_of
from .replacing import replace_files
from .target import Stale

_RECORDS = RECORD.rpartition("/")[0]


@dataclass
class SkillsTarget(FolderTarget):
    skills: dict[Path | None, set[str]]
    """Those of each notebook. If the kernel does not know its notebook, nothing is known to be its own to remove."""
    only: bool

    def refuse_foreign(self, files: Files | None = None) -> None:
        own, found = self._own().values(), ((name, self.read(name), data) for name, data in (files or {}).items())
        in_the_way = [
            name
            for name, old, new in found
            if old is not None and as_written(old) != as_written(new)
            if not any(each.is_intact(name, old) for each in own)
        ]
        if in_the_way:
            problem = f"These files of {self.path.name} were edited, or are not this notebook's."
            fix = 'Move any edits into the notebook, and replace them with --force. Or rename yours: skill(name="...").'
            raise ExportRefused(f"{problem} {fix}{listed(in_the_way)}")

    def dropped(self, files: Files) -> dict[str, bool]:
        """The files that these notebooks no longer have, and no other one has, each with whether it was edited."""
        own, skills = self._own().values(), set(map(folder_of, files))
        others = [record for name, record in self._others().items() if not self._is_orphan(name)]
        return {
            name: not any(each.is_intact(name, old) for each in own)
            for name in sorted({name for each in own for name in each.names} - files.keys())
            if folder_of(name) in skills or not (self.only or None in self.skills)
            if (old := self.read(name)) is not None and not any(each.is_intact(name, old) for each in others)
        }

    def surplus(self, files: Files) -> list[str]:
        """What to remove. A skill that is gone stays whole if someone has edited it."""
        dropped = self.dropped(files)
        spared = {folder_of(name) for name, is_edited in dropped.items() if is_edited} - set(map(folder_of, files))
        return [name for name, is_edited in dropped.items() if not is_edited and folder_of(name) not in spared]

    def stale_files(self, files: Files) -> Stale:
        changed = [name for name, data in files.items() if self._differs(name, data)]
        return {name: (self.read(name) or b"", files.get(name, b"")) for name in [*changed, *self.surplus(files)]}

    def write(self, files: Files, *, beside: Files | None = None) -> None:
        """A file that is there as it should be, and that no export wrote, stays the author's own."""
        own, others, surplus = self._own(), self._others(), self.surplus(files)
        self.refuse_links([*surplus, *files])
        recorded = {name for each in [*own.values(), *others.values()] for name in each.names}
        taken = {name: data for name, data in files.items() if name in recorded or self._differs(name, data)}
        changed = {name: data for name, data in taken.items() if self.read(name) != data or self._differs(name, data)}
        for notebook, record in own.items():
            kept = {name for name in record.names - {*files, *surplus} if (self.path / name).exists()}
            written = {name: data for name, data in taken.items() if folder_of(name) in self.skills[notebook]}
            changed[self._record_name(notebook)] = record_of(written) + record.entries_of(kept)
        renamed = [name for name, record in others.items() if self._is_orphan(name) and record.names <= taken.keys()]
        replace_files(self.path, changed, [*surplus, *renamed])

    def _differs(self, name: str, data: bytes) -> bool:
        old = self.read(name)
        lacks_bit = isinstance(data, Executable) and not os.access(self.path / name, os.X_OK)
        return old is None or as_written(old) != as_written(data) or lacks_bit

    def _record_name(self, notebook: Path | None) -> str:
        source = name_from(self.path, notebook) if notebook else "unknown"
        return f"{_RECORDS}/{source.replace('%', '%25').replace('/', '%2F').replace(':', '%3A')}.txt"

    def _own(self) -> dict[Path | None, FileRecord]:
        return {each: FileRecord(self.read(self._record_name(each)) or b"") for each in self.skills}

    def _others(self) -> dict[str, FileRecord]:
        names = {f"{_RECORDS}/{each.name}" for each in self.path.glob(f"{_RECORDS}/*.txt")}
        return {name: FileRecord(self.read(name) or b"") for name in names - set(map(self._record_name, self.skills))}

    def _is_orphan(self, record_name: str) -> bool:
        """Its notebook was renamed, or is on someone else's machine."""
        return not (self.path / unquote(Path(record_name).stem)).exists()


def folder_of(name: str) -> str:
    return name.partition("/")[0]
