"""The files that a package lacks: which of them refuse it, which explain a failure, and which are only reported."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ...notebook.tracking.files import is_dotenv, is_the_systems
from ...runtime.exported.lasting_files import USUAL_PLACE
from ..contents import ExportContents
from ..forms.package import carried_files
from ..refusal import ExportRefused, listed
from ..report import ExportReport
from ..writing.requirements import seen_from
from .carrier import CarriedFiles, LeftFile, Obstacle

_NEVER_HARMLESS = (Obstacle.LARGE, Obstacle.EXPORTED)


class MissingFiles:
    def __init__(self, contents: ExportContents, patterns: Sequence[str]) -> None:
        self._contents, self._patterns = contents, patterns
        self._carried = [each.carried for each in contents.notebooks if each.carried]
        self._serves_users_files = any(each.uses_project for each in self._carried) or _is_asked_for_paths(contents)
        """In a notebook, the user's files are in its folder too. Only the copy shows which are the server's own."""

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
        if not self._serves_users_files:
            _refuse([each for each in self._left if each.obstacle in _NEVER_HARMLESS])

    def learn_from_copy(self, opened: set[Path], stage: Path) -> bool:
        """Takes what the copy opened. Says whether the package has lost files, and so must be tried again."""
        read = {Path(os.path.normpath(each)) for each in opened}
        for carried in self._carried:
            # What lies outside and was not read again was made by the server, as its temporary files are.
            outside = {each.path for each in carried.left if not each.path.is_relative_to(carried.root)}
            self._contents.dropped |= outside.difference(read, (each.path.resolve() for each in carried.named))
        originals = self._originals_among(each for each in read if not each.is_relative_to(stage))
        if not self._serves_users_files:
            _refuse_originals([name for path, name in originals.items() if is_dotenv(path) or "/." not in f"/{name}"])
            return False
        taken = carried_files(self._contents)
        own = {path for name, path in taken.items() if stage / name in read}
        own.update(path for each in self._carried for name, path in each.taken.items() if name not in each.only_read)
        users = originals.keys() - own
        self._contents.dropped |= users
        _refuse([each for each in self._left if each.obstacle in _NEVER_HARMLESS])
        return not users.isdisjoint(taken.values())

    def refuse_choices_left_out(self, sought: set[Path]) -> None:
        """Takes what the copy's requests looked for among its own files, by the paths of their originals."""
        patterns: list[str] = []
        for each in self._carried:
            computed = {path for path in sought if path.is_relative_to(each.root) and not path.is_dir()}
            computed -= {one.path for one in each.named if one.is_opened}
            taken = {*each.taken.values(), *(one.path for one in each.left)} - self._contents.dropped
            patterns += each.choosers.patterns(each.folder, computed, taken, each.picked)
        if patterns:
            raise ExportRefused(
                "Nothing was written: a request chooses a file, and the export lacks others that it could choose. "
                f"Add them, or name in the same way only those that it should have:{listed(map(_flag, patterns))}\n"
                "If they are the user's files and not yours, read them through project()."
            )

    def _originals_among(self, paths: Iterable[Path]) -> dict[Path, str]:
        """Those in a notebook's folder, each with its name there."""
        return {
            path: path.relative_to(each.root).as_posix()
            for path in sorted(paths)
            for each in self._carried
            if path.is_relative_to(each.root) and not is_the_systems(path, each.root)
        }

    def causes(self) -> Iterator[str]:
        """For an export that failed as a copy."""
        if left := [each for each in self._left if each.obstacle is not Obstacle.DOTENV]:
            yield f"These files were not taken:{_explained(left)}"
            return
        if named := self._only_named():
            yield f"The code names files that no request read. If it needs one, add it:{listed(map(_flag, named))}"
        patterns = [pattern for each in self._carried for pattern in _partly_taken(each)]
        if patterns:
            flags = listed(map(_flag, patterns))
            yield f"It lists folders of which only the files that it read were taken. To take more:{flags}"
        elif any(each.listed for each in self._carried):
            yield "It lists a folder, whose order differs from one copy to the next. Put sorted() around the listing."
        if self._left:
            yield f"If it reads one of these by itself, that is the cause:{_explained(self._left)}"

    def add_to(self, report: ExportReport) -> None:
        if not self._carried:
            return
        report.carried = sorted(name.split("/", 3)[3] for name in carried_files(self._contents))
        report.packed, report.needed_files, report.local_modules = [], [], []
        report.only_named = self._only_named()
        if self._contents.may_write:
            report.notes.append(f"A tool may write, so each user's server works in its own copy, under {USUAL_PLACE}.")
        report.variables = [each.name for each in self._contents.variables]
        settings = {
            one.name: each.dotenv for each in self._carried for one in each.left if is_dotenv(one.path) and each.dotenv
        }
        report.settings_files = list(settings)
        if others := [each for each in self._left if each.name not in settings]:
            report.warnings.append(
                f"The export lacks these files, so a request that needs one fails.{_explained(others)}"
            )

    def _only_named(self) -> list[str]:
        names = {
            seen_from(each.folder, one.path)
            for each in self._carried
            for one in each.named
            if not one.is_opened and one.path not in each.taken.values()
        }
        return sorted(names - {each.name for each in self._left})


def _is_asked_for_paths(contents: ExportContents) -> bool:
    """Whether an example gives a path in the notebook's folder, as a user would give one of their own."""
    requests = (question.asking[1] for each in contents.notebooks for question, _, _ in each.transcript.requests)
    values = [text for params in requests for text in params.get("arguments", {}).values()]
    return any(str(each.folder) in text for each in contents.notebooks for text in values)


def _refuse_originals(names: list[str]) -> None:
    if names:
        raise ExportRefused(
            "Nothing was written: as a copy in another place, the export still reads the notebook's folder, which "
            f"others lack. Use here() in place of an absolute path, also in %cd and sys.path.{listed(names)}"
        )


def _refuse(files: list[LeftFile]) -> None:
    if files:
        raise ExportRefused(f"Nothing was written: the server needs files that cannot be taken.{_explained(files)}")


def _partly_taken(carried: CarriedFiles) -> Iterator[str]:
    """A pattern for each listed folder that has more files, of the kinds that were taken from it if there are any."""
    taken = set(carried.taken.values())
    for folder in filter(Path.is_dir, carried.listed):
        files = {each for each in folder.iterdir() if each.is_file() and not each.name.startswith(".")}
        kinds = {each.suffix for each in files & taken} or {each.suffix for each in files} - {".ipynb"}
        for suffix in sorted(kinds & {each.suffix for each in files - taken}):
            yield f"{seen_from(carried.folder, folder)}/*{suffix}".removeprefix("./")


def _explained(files: list[LeftFile]) -> str:
    """Each fix once, under the files that it is for."""
    kinds = dict.fromkeys(each.obstacle for each in files)
    lists = (listed(f"{each.name} {each.reason}." for each in files if each.obstacle is kind) for kind in kinds)
    return "".join(f"{names}\n{kind.value}" for names, kind in zip(lists, kinds, strict=True))


def _flag(pattern: str) -> str:
    return f'--include "{pattern}"'
