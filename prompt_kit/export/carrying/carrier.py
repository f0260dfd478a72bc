"""Decides which files of the notebook's folder a package carries, and why any other is left behind."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from ...notebook.tracking.files import is_dotenv, is_hidden, is_the_systems, name_from
from ...runtime.content.files import RECORD, project, relative_path
from ...runtime.errors import DefinitionError
from ...runtime.limits import size_text
from ..refusal import ExportRefused
from ..secrets import FALSE_ALARM_IN_FILE, SecretSearch
from ..verification.comparing import Comparison
from ..verification.fresh_process import FilesUsed
from ..writing.frozen_code import texts_in
from ..writing.layout import Layout
from ..writing.requirements import seen_from
from .chosen_files import FileChoosers, file_choosers
from .named_files import NamedFile, named_folders, with_backslashes

_AGENTS_FOLDERS = {".agents", ".claude"}
"""They are hidden, but hold skills and commands, which are written to be shared."""


class Obstacle(Enum):
    """Each with its fix."""

    DOTENV = "Load it with python-dotenv, so that the server can do without it."
    HIDDEN = "If others may have it, give it a name with no leading dot."
    SECRET = f"Take the secret out, and read it from the environment. {FALSE_ALARM_IN_FILE}"
    OUTSIDE = "To take files from a folder above the notebook's, name that folder, as in `--files-from ..`."
    LARGE = "Ship less of it, or raise kit.limits.file_bytes."
    EXPORTED = "Keep exports outside the folders that the server reads."


@dataclass
class LeftFile:
    name: str
    path: Path
    obstacle: Obstacle
    reason: str
    is_essential: bool
    """A module or an attached file. The server may be able to do without any other."""


@dataclass
class CarriedFiles:
    root: Path
    """What is carried lies in this folder, and is named from it."""
    folder: Path
    """The notebook's, which is that one or lies in it."""
    taken: dict[str, Path] = field(default_factory=dict)
    only_read: set[str] = field(default_factory=set)
    """Those of them that may prove to be the client's, read through `project()`."""
    left: list[LeftFile] = field(default_factory=list)
    listed: list[Path] = field(default_factory=list)
    """The folders that the server looked into."""
    named: list[NamedFile] = field(default_factory=list)
    named_folders: set[Path] = field(default_factory=set)
    patterns_matched: set[str] = field(default_factory=set)
    dotenv: dict[str, str] = field(default_factory=dict)
    """The variables that a .env file gave."""
    uses_project: bool = False
    picked: set[Path] = field(default_factory=set)
    """By --include or a `files()` source."""
    choosers: FileChoosers = field(default_factory=FileChoosers)


@dataclass
class Carrier:
    layout: Layout
    root: Path
    target: Path
    secret_search: SecretSearch

    def files(self, comparison: Comparison, named: list[NamedFile], patterns: Sequence[str]) -> CarriedFiles:
        folder, used = self.layout.session.registry.folder, comparison.files
        found = CarriedFiles(self.root, folder.path.resolve(), named=named, uses_project=self._uses_project())
        self._refuse_absolute_paths(found.named)
        folders = named_folders(self.layout.selection, self.layout.session.namespace, found.folder)
        inside = (each for each in folders if self.root in each.parents and not self._is_exported(each / "file"))
        found.named_folders = {each for each in inside if not is_hidden(each, self.root)}
        opened = [path for path in map(_normal, used.opened) if not is_the_systems(path, self.root)]
        found.listed = [path for path in opened if path.is_dir() and path.is_relative_to(self.root)]
        read = [*filter(Path.is_file, opened), *(each.path for each in found.named if each.is_opened)]
        read += [log for path in read if (log := Path(f"{path}-wal")).is_file() and log.stat().st_size]  # SQLite's.
        essential = {*map(_normal, [*self._modules(used), *(folder.here(each.name) for each in self.layout.files)])}
        found.picked = {*map(_normal, used.offered), *map(_normal, self._included(patterns, found))}
        chosen = essential | found.picked
        spelt = {each.path for each in named}
        for path in sorted(chosen | {*map(_normal, read)}):
            if obstacle := self._obstacle(path, is_named=path in chosen or path in spelt):
                shown = name_from(found.folder, path)
                shown = str(path) if shown.startswith("../../../") else shown
                found.left.append(LeftFile(shown, path, *obstacle, path in essential))
                found.dotenv |= _variables_in(path) if is_dotenv(path) else {}
            else:
                found.taken[name := name_from(self.root, path)] = path
                found.only_read |= set() if path in chosen else {name}
        self._refuse_backslashes(found.taken)
        found.choosers = file_choosers(self.layout, comparison.transcript)
        return found

    def _refuse_absolute_paths(self, named: list[NamedFile]) -> None:
        """Verification misses those that no request reaches, and cannot tell them from a path of `project()`."""
        problem = "leads to the notebook's folder, which others lack"
        for each in named:
            if each.is_opened and each.is_spelt_absolute and each.path.is_relative_to(self.root):
                fix = f"Write here({seen_from(self.layout.session.registry.folder.path, each.path)!r}) in its place."
                raise ExportRefused(f"This path {problem}. {fix}\n  {each.where}")
        for frozen in self.layout.selection.frozen:
            if re.search(
                rf"{re.escape(': '.join(self.root.parts))}|{re.escape(str(self.root))}\b", texts_in(frozen.value)
            ):
                fix = "Freeze relative names, and pass them to here() where they are used."
                raise ExportRefused(f"The frozen {frozen.name} holds a path that {problem}. {fix}\n  {frozen.where}")

    def _refuse_backslashes(self, names: Collection[str]) -> None:
        selection = self.layout.selection
        for code in selection.code:
            for text in with_backslashes(selection.node_of(code), names):
                fix = f"Write {text!r}, which works on every system."
                raise ExportRefused(f"Only Windows finds a path with backslashes. {fix}\n  {code.where}")

    def _obstacle(self, path: Path, *, is_named: bool) -> tuple[Obstacle, str] | None:
        limit, real = self.layout.session.kit.limits.file_bytes, path.resolve()
        if is_dotenv(path):
            return Obstacle.DOTENV, "holds settings"
        if not (path.is_relative_to(self.root) and real.is_relative_to(self.root)):
            how = "is a link that leads out of" if path.is_relative_to(self.root) else "is outside"
            return Obstacle.OUTSIDE, f"{how} the notebook's folder"
        if self._is_exported(real):
            return Obstacle.EXPORTED, "is part of an export"
        parts = {part for each in (path, real) for part in each.relative_to(self.root).parts if part.startswith(".")}
        if parts - (_AGENTS_FOLDERS if is_named else set()):
            return Obstacle.HIDDEN, "is hidden"
        if (size := path.stat().st_size) > limit:
            return Obstacle.LARGE, f"has {size_text(size)}, over the limit of {size_text(limit)}"
        try:
            data = path.read_bytes()
        except OSError as error:
            raise ExportRefused(f"{path} cannot be read: {error.strerror}.") from None
        secret = self.secret_search.in_file(seen_from(self.layout.session.registry.folder.path, path), data)
        return (Obstacle.SECRET, secret) if secret else None

    def _is_exported(self, path: Path) -> bool:
        folders = (each for each in path.parents if each.is_relative_to(self.root) and each != self.root)
        return path.is_relative_to(self.target) or any((each / RECORD).is_file() for each in folders)

    def _modules(self, used: FilesUsed) -> Iterator[Path]:
        """A local package travels whole, since a function may import any part of it."""
        for place in self.layout.selection.imports.local.values():
            if place.is_file():
                yield place
            elif (place / "__init__.py").is_file():
                yield from (each for each in place.rglob("*.py") if not is_hidden(each, place))
        imported = (path for path in map(_normal, used.imported) if path.is_file())
        places = [self.root, *map(_normal, self.layout.selection.imports.local.values())]
        yield from (path for path in imported if any(map(path.is_relative_to, places)) and path != self.target)

    def _included(self, patterns: Sequence[str], found: CarriedFiles) -> Iterator[Path]:
        folder = self.layout.session.registry.folder
        for pattern in patterns:
            try:
                names = folder.glob(relative_path(pattern))
            except (DefinitionError, ValueError):
                raise ExportRefused(
                    f"--include {pattern} is no pattern from the notebook's folder, like docs/*.md."
                ) from None
            for path in map(folder.here, names):
                if "__pycache__" not in path.parts and not self._is_exported(path.resolve()):
                    found.patterns_matched.add(pattern)
                    yield path

    def _uses_project(self) -> bool:
        selection, namespace = self.layout.selection, self.layout.session.namespace
        names = selection.variables | selection.imports.words
        return any(namespace.get(name, project if name == "project" else None) is project for name in names)


def _normal(path: str | Path) -> Path:
    """With no `..`, but with its links as they are."""
    return Path(os.path.normpath(path))


def _variables_in(path: Path) -> dict[str, str]:
    with suppress(ImportError):  # Then the code reads the file by itself, and cannot do without it.
        from dotenv import dotenv_values

        return {name: os.environ.get(name, value) for name, value in dotenv_values(path).items() if value is not None}
    return {}
