"""A project that an earlier export left, be it a folder or an archive."""

import tomllib
from abc import abstractmethod
from contextlib import suppress

from ..refusal import ExportRefused, listed
from ..writing.frozen_code import without_frozen_values
from .record import RECORD, FileRecord, with_record
from .target import Files, Target, as_written


class ProjectTarget(Target):
    @abstractmethod
    def read(self, name: str) -> bytes | None:
        """None if there is no such file."""

    def record(self) -> FileRecord:
        return FileRecord(self.read(RECORD) or b"")

    def refuse_edited(self) -> None:
        record = self.record()
        found = ((name, self.read(name)) for name in sorted(record.names))
        if edited := [name for name, data in found if data is not None and record.is_edited(name, data)]:
            fix = "Move the edits into the notebook or its files, then replace them with --force."
            raise ExportRefused(f"Files of {self.path.name} were edited after it was exported. {fix}{listed(edited)}")

    def displaced(self, files: Files) -> str | None:
        old, new = (_notebooks_in(each) for each in (self.read("pyproject.toml"), files["pyproject.toml"]))
        gone = [name for name in old if name and name not in new]
        if gone and (all(new) or len(old) > len(new)):
            fix = "To keep them, name every notebook in `prompt-kit export`."
            return f"{self.path.name} held the prompts of {', '.join(gone)}, which this export lacks. {fix}"
        return None

    def is_current(self, files: Files) -> bool:
        files = with_record(files)
        del files[RECORD]
        found = ((self.read(name), data) for name, data in files.items())
        is_same = (old is not None and _comparable(old) == _comparable(new) for old, new in found)
        return self.record().names == files.keys() and all(is_same)


def _comparable(data: bytes) -> bytes:
    return without_frozen_values(as_written(data))


def _notebooks_in(pyproject: bytes | None) -> list[str]:
    with suppress(ValueError, KeyError, TypeError):
        return list(tomllib.loads(as_written(pyproject or b"").decode())["tool"]["prompt-kit"]["notebooks"])
    return []
