"""An exported module on disk. Its stamp tells whether it was edited, and its folder has a record as any other."""

import re
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from ...notebook.syntax.literals import inline
from ...saving import write_atomically
from ..refusal import ExportRefused
from ..writing.header import STAMP, ExportFacts, is_untouched, read_facts
from ..writing.module import folder_beside
from ..writing.packing import Files
from .folder import FolderTarget, is_only_compiled
from .record import as_written
from .target import CHOOSE_OR_FORCE, Stale, Target, comparable

# Any two exports differ in the stamp, so that is where Git's first conflict is.
_CONFLICT = re.compile(rb"<{7}.*\n" + STAMP.pattern + rb"(?s:.*?)^={7}\n" + STAMP.pattern, re.MULTILINE)


class ModuleTarget(Target):
    def refuse_bad_path(self) -> None:
        path = self.path
        if path.suffix != ".py" or path.is_dir():
            fix = "Give a file name that ends in .py, such as server.py. For a folder, add --as package."
            raise ExportRefused(f"{path.name} cannot be a server. {fix}")
        # Verification cannot see this: its process has the libraries before it has the file.
        if is_library(path.stem):
            fix = f"Give another name, such as {path.stem}_server.py."
            raise ExportRefused(f"Python would import {path.name} in place of the module {path.stem}. {fix}")

    def refuse_foreign(self, files: Files | None = None) -> None:
        self._folder.refuse_foreign(files and self._in_folder(files))
        for other in self.path.parent.glob("*.py") if self.record().names else ():
            if other.resolve() != self.path and _loads(other, self._folder.path.name):
                fix = f"Export {other.name} again under that name, or delete it."
                raise ExportRefused(f"{other.name} is a renamed export that uses {self._folder.path.name} too. {fix}")
        contents = self._contents()
        if not contents or is_untouched(contents) or _CONFLICT.match(contents):
            return
        if not STAMP.search(contents):
            raise ExportRefused(f"{self.path.name} was not written by prompt_kit. {CHOOSE_OR_FORCE}")
        fix = "Move the edits into the notebook, then replace it with --force."
        raise ExportRefused(f"{self.path.name} was edited after it was exported. {fix}")

    def read(self, name: str) -> bytes | None:
        return self._folder.read(name)

    def facts(self) -> ExportFacts:
        return read_facts(self._contents().decode(errors="replace")) or ExportFacts()

    def sources(self, folder: Path) -> list[Path]:
        return super().sources(self.path.parent / self.facts().notebook_folder)

    def stale_files(self, files: Files) -> Stale:
        inner = self._folder.stale_files(self._in_folder(files))
        stale = {f"{self._folder.path.name}/{name}": each for name, each in inner.items()}
        old, new = (comparable(each.partition(b"\n")[2]) for each in (self._contents(), files[self.path.name]))
        return stale if old == new and is_untouched(self._contents()) else {self.path.name: (old, new)} | stale

    def recover(self) -> None:
        self._folder.recover()

    def write(self, files: Files) -> None:
        if len(files) == 1 and not self.record().names:
            write_atomically(self.path, files[self.path.name])
            return
        try:
            self._folder.write(self._in_folder(files), beside={self.path.name: files[self.path.name]})
        finally:
            if len(files) == 1 and is_only_compiled(self._folder.path):
                shutil.rmtree(self._folder.path, ignore_errors=True)

    @property
    def _folder(self) -> FolderTarget:
        return FolderTarget(self.path.with_name(folder_beside(self.path.name)))

    def _in_folder(self, files: Files) -> Files:
        return {name.partition("/")[2]: data for name, data in files.items() if "/" in name}

    def _contents(self) -> bytes:
        return as_written(self.path.read_bytes()) if self.path.exists() else b""


def _loads(module: Path, folder: str) -> bool:
    with suppress(OSError), module.open("rb") as file:
        return bool(STAMP.match(as_written(file.readline()))) and f"folder={inline(folder)}".encode() in file.read()
    return False


def is_library(name: str) -> bool:
    origin = Path(getattr(sys.modules.get(name), "__file__", None) or "")
    is_installed = not {"site-packages", "dist-packages"}.isdisjoint(origin.parts)
    return is_installed or name in {*sys.stdlib_module_names, "prompt_kit", "uvicorn"}
