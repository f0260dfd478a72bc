"""The files that a package lacks: which of them refuse it, which explain a failure, and which are only reported."""

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from .carrying import CarriedFiles, LeftFile, Obstacle, is_dotenv, is_the_systems
from .contents import ExportContents
from .forms.package import carried_files
from .refusal import ExportRefused, listed
from .report import ExportReport
from .writing.requirements import seen_from

_NEVER_HARMLESS = (Obstacle.LARGE, Obstacle.EXPORTED)


class MissingFiles:
    def __init__(self, contents: ExportContents, patterns: Sequence[str]) -> None:
        self._contents, self._patterns = contents, patterns
        self._carried = [each.carried for each in contents.notebooks if each.carried]
        self._uses_project = any(each.may_read_folder for each in self._carried)
        # An example may give a path, as a client would.
        asked = json.dumps([one[0].asking for each in contents.notebooks for one in each.transcript.requests])
        self._is_given_paths = any(json.dumps(str(each.root))[1:-1] in asked for each in self._carried)

    @property
    def _left(self) -> list[LeftFile]:
        return [one for each in self._carried for one in each.left if one.path not in self._contents.dropped]

    def refuse_at_once(self) -> None:
        for pattern in self._patterns:
            if not any(pattern in each.patterns_matched for each in self._carried):
                raise ExportRefused(
                    f"--include {pattern} matches no file. A pattern starts from the notebook's folder."
                )
        _refuse([each for each in self._left if each.is_essential])
        if not self._uses_project:
            _refuse([each for each in self._left if each.obstacle in _NEVER_HARMLESS])
        for carried in self._carried:
            for each in carried.named:
                if each.is_opened and Path(each.text).is_absolute() and each.path.is_relative_to(carried.root):
                    fix = f"Write here({seen_from(carried.root, each.path)!r}) in its place."
                    raise ExportRefused(
                        f"This path leads to the notebook's folder, which others lack. {fix}\n  {each.where}"
                    )

    def refuse_reads_of_the_original(self, opened: set[Path], stage: Path) -> None:
        if self._uses_project or self._is_given_paths:
            return
        names = [
            seen_from(each.root, path)
            for path in sorted(opened)
            for each in self._carried
            if path.is_relative_to(each.root) and not path.is_relative_to(stage) and not is_the_systems(path, each.root)
            if is_dotenv(path) or "/." not in f"/{path.relative_to(each.root).as_posix()}"
        ]
        if names:
            raise ExportRefused(
                "Nothing was written: as a copy in another place, the export still reads the notebook's folder, which "
                "others lack. Use here() in place of an absolute path, also in %cd, sys.path and frozen values."
                + listed(names)
            )

    def drop_clients_files(self, opened: set[Path], stage: Path) -> bool:
        """Those that the copy read only through `project()`. Says whether the package has changed."""
        if not (self._uses_project or self._is_given_paths):
            return False
        read = {Path(os.path.normpath(each)) for each in opened}
        from_copy = {path for name, path in carried_files(self._contents).items() if stage / name in read}
        optional = {each.taken[name] for each in self._carried for name in each.only_read} - self._contents.dropped
        inside = {one.path for each in self._carried for one in each.left if one.path.is_relative_to(each.root)}
        self._contents.dropped |= (optional | inside) & read - from_copy
        _refuse([each for each in self._left if each.obstacle in _NEVER_HARMLESS])
        return bool(optional & read - from_copy)

    def causes(self) -> Iterator[str]:
        """For an export that failed as a copy."""
        if self._left:
            yield "These files were not taken:" + listed(map(str, self._left))
        if named := self._only_named():
            yield f"The code names files that no request read. If it needs one, add it:{listed(map(_flag, named))}"
        patterns = [pattern for each in self._carried for pattern in _partly_taken(each)]
        if patterns:
            flags = listed(map(_flag, patterns))
            yield f"It lists folders of which only the files that it read were taken. To take more:{flags}"
        elif any(each.listed for each in self._carried):
            yield "It lists a folder, whose order differs from one copy to the next. Put sorted() around the listing."

    def add_to(self, report: ExportReport) -> None:
        if not self._carried:
            return
        report.carried = sorted(name.split("/", 3)[3] for name in carried_files(self._contents))
        report.packed, report.needed_files, report.local_modules = [], [], []
        report.only_named = self._only_named()
        report.variables = [each.name for each in self._contents.variables]
        settings = {
            one.name: each.dotenv for each in self._carried for one in each.left if is_dotenv(one.path) and each.dotenv
        }
        report.settings_files = list(settings)
        if others := [str(each) for each in self._left if each.name not in settings]:
            report.warnings.append(f"The export lacks these files, so a request that needs one fails.{listed(others)}")

    def _only_named(self) -> list[str]:
        names = {
            seen_from(each.root, one.path)
            for each in self._carried
            for one in each.named
            if not one.is_opened and one.path not in each.taken.values()
        }
        return sorted(names - {each.name for each in self._left})


def _refuse(files: list[LeftFile]) -> None:
    if files:
        raise ExportRefused(
            f"Nothing was written: the server needs files that cannot be taken.{listed(map(str, files))}"
        )


def _partly_taken(carried: CarriedFiles) -> Iterator[str]:
    """A pattern for each listed folder that has more files, of the kinds that were taken from it if there are any."""
    taken = set(carried.taken.values())
    for folder in filter(Path.is_dir, carried.listed):
        files = {each for each in folder.iterdir() if each.is_file() and not each.name.startswith(".")}
        kinds = {each.suffix for each in files & taken} or {each.suffix for each in files} - {".ipynb"}
        for suffix in sorted(kinds & {each.suffix for each in files - taken}):
            yield f"{seen_from(carried.root, folder)}/*{suffix}".removeprefix("./")


def _flag(pattern: str) -> str:
    return f'--include "{pattern}"'
