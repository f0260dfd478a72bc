"""A bundle's zip file."""

import io
import zipfile
import zlib
from contextlib import suppress
from functools import cached_property

from ...runtime.content.files import RECORD
from ...saving import write_atomically
from ..refusal import ExportRefused, listed
from ..writing.packing import Files
from .record import with_record
from .target import CHOOSE_OR_FORCE, Target


class ArchiveTarget(Target):
    def refuse_bad_path(self) -> None:
        if self.path.suffix != ".mcpb" or self.path.is_dir():
            fix = "Give a file name that ends in .mcpb, such as team-prompts.mcpb."
            raise ExportRefused(f"{self.path.name} cannot be a bundle. {fix}")

    @cached_property
    def _files(self) -> Files:
        with suppress(FileNotFoundError, zipfile.BadZipFile, zlib.error), zipfile.ZipFile(self.path) as archive:
            if RECORD in archive.namelist():
                return {each.filename: archive.read(each) for each in archive.infolist() if not each.is_dir()}
        return {}

    def read(self, name: str) -> bytes | None:
        return self._files.get(name)

    def refuse_foreign(self, files: Files | None = None) -> None:
        if self.path.exists() and self.path.stat().st_size and not self._files:
            raise ExportRefused(f"{self.path.name} was not written by prompt_kit. {CHOOSE_OR_FORCE}")
        self.refuse_edited(files)
        if added := sorted(self._files.keys() - self.record().names - {RECORD}):
            raise ExportRefused(f"Files were added to {self.path.name}. {CHOOSE_OR_FORCE}{listed(added)}")

    def write(self, files: Files) -> None:
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            for name, data in sorted(with_record(files).items()):
                entry = zipfile.ZipInfo(name)  # It has no date, so that the same files give the same bytes.
                entry.external_attr = 0o100644 << 16
                archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
        write_atomically(self.path, packed.getvalue())
