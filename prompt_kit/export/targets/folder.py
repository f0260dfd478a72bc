"""A project's folder, in which only the files of an earlier export are replaced or removed."""

import os
from pathlib import Path

from ...runtime.content.files import RECORD
from ..refusal import ExportRefused, listed
from ..writing.packing import Files
from .record import as_written, with_record
from .replacing import replace_files, undo_unfinished
from .target import Target


class FolderTarget(Target):
    def refuse_bad_path(self) -> None:
        if self.path.is_file() or (self.path.suffix in (".py", ".mcpb") and not self.path.is_dir()):
            raise ExportRefused(
                f"{self.path.name} cannot hold this export. Give the name of a folder, such as team-prompts."
            )

    def recover(self) -> None:
        undo_unfinished(self.path)

    def read(self, name: str) -> bytes | None:
        return file.read_bytes() if (file := self.path / name).is_file() else None

    def refuse_foreign(self, files: Files | None = None) -> None:
        written = self.record().names
        # Git leaves compiled code behind on a branch that has no export.
        others = sorted(each.name for each in self.path.glob("[!.]*") if not (written or is_only_compiled(each)))
        if others:
            raise ExportRefused(
                f"{self.path.name} holds files that prompt_kit did not write. Choose an empty or a new folder. "
                f"--force writes beside them, and replaces any that has the name of one of its own.{listed(others)}"
            )
        self.refuse_edited(files)
        found = ((name, self.read(name), data) for name, data in (files or {}).items() if name not in written)
        if in_the_way := [name for name, old, new in found if old is not None and as_written(old) != as_written(new)]:
            fix = "Move them away, or replace them with --force."
            raise ExportRefused(
                f"These files of {self.path.name} were not written by prompt_kit. {fix}{listed(in_the_way)}"
            )

    def write(self, files: Files, *, beside: Files | None = None) -> None:
        """The files `beside` the folder are replaced together with it."""
        files, record = with_record(files), self.record()
        surplus = {*record.names, RECORD} - files.keys()
        self.refuse_links([*surplus, *files])
        changed = {name: data for name, data in files.items() if name not in record.names or self.read(name) != data}
        changed |= {f"../{name}": data for name, data in (beside or {}).items()}
        replace_files(self.path, changed, sorted(surplus))

    def refuse_links(self, names: list[str]) -> None:
        """Not even --force is leave to replace someone's file outside the folder."""
        for name in names:
            if not Path(os.path.realpath(self.path / name)).is_relative_to(self.path):
                raise ExportRefused(f"{name} is or lies behind a link that leads out of {self.path.name}. Remove it.")


def is_only_compiled(entry: Path) -> bool:
    return entry.is_dir() and all(each.is_dir() or each.suffix == ".pyc" for each in entry.rglob("*"))
