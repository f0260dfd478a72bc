"""Decides which files of the notebook's folder a package carries, and why any other is left behind."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from ..checks.secrets import SecretFinder
from ..runtime.content.files import project, relative_path
from ..runtime.errors import DefinitionError
from ..runtime.limits import size_text
from .named_files import NamedFile, named_files
from .refusal import ExportRefused
from .verification.fresh_process import FilesUsed
from .writing.layout import Layout
from .writing.requirements import seen_from

_KIT = Path(__file__).resolve().parents[1]
_SYSTEM = [*map(Path, ["/dev", "/etc", "/lib", "/opt", "/proc", "/run", "/sys", "/usr", "/Library", "/System"])]


class Obstacle(Enum):
    """Each with its fix."""

    HIDDEN = "Give it a name with no leading dot, or read its values from the environment."
    SECRET = "Take the secret out, and read it from the environment."
    OUTSIDE = "Move it into the notebook's folder, or install it as a library if it is a module."
    LARGE = "Ship less of it, or raise kit.limits.file_bytes."
    EXPORTED = "Export to a folder that the server does not read."


@dataclass
class LeftFile:
    name: str
    path: Path
    obstacle: Obstacle
    reason: str
    is_essential: bool
    """A module or an attached file. The server may be able to do without any other."""

    def __str__(self) -> str:
        return f"{self.name} {self.reason}. {self.obstacle.value}"


@dataclass
class CarriedFiles:
    root: Path
    """What is carried lies in this folder, and is named from it."""
    taken: dict[str, Path] = field(default_factory=dict)
    only_read: set[str] = field(default_factory=set)
    """Those of them that may prove to be the client's, read through `project()`."""
    left: list[LeftFile] = field(default_factory=list)
    listed: list[Path] = field(default_factory=list)
    """The folders that the server looked into."""
    named: list[NamedFile] = field(default_factory=list)
    patterns_matched: set[str] = field(default_factory=set)
    dotenv: dict[str, str] = field(default_factory=dict)
    """The variables that a .env file gave."""
    may_read_folder: bool = False
    """Through `project()`, which in a notebook is its folder."""


@dataclass
class Carrier:
    layout: Layout
    root: Path
    target: Path
    secret_finder: SecretFinder

    def files(self, used: FilesUsed, patterns: Sequence[str]) -> CarriedFiles:
        folder = self.layout.session.registry.folder
        found = CarriedFiles(self.root, may_read_folder=self._uses_project())
        found.named = list(named_files(self.layout.selection, folder.path))
        opened = [path for path in map(_normal, used.opened) if not is_the_systems(path, self.root)]
        found.listed = [path for path in opened if path.is_dir() and path.is_relative_to(self.root)]
        read = [*filter(Path.is_file, opened), *(each.path for each in found.named if each.is_opened)]
        read += [log for path in read if (log := Path(f"{path}-wal")).is_file() and log.stat().st_size]  # SQLite's.
        essential = {*map(_normal, [*self._modules(used), *(folder.here(each.name) for each in self.layout.files)])}
        chosen = essential | {*map(_normal, [*used.offered, *self._included(patterns, found)])}
        for path in sorted(chosen | {*map(_normal, read)}):
            name = Path(os.path.relpath(path, self.root)).as_posix()
            if obstacle := self._obstacle(path):
                shown = str(path) if name.startswith("../../") else name
                found.left.append(LeftFile(shown, path, *obstacle, path in essential))
                found.dotenv |= _variables_in(path) if is_dotenv(path) else {}
            else:
                found.taken[name] = path
                found.only_read |= set() if path in chosen else {name}
        return found

    def _obstacle(self, path: Path) -> tuple[Obstacle, str] | None:
        limit, real = self.layout.session.kit.limits.file_bytes, path.resolve()
        if is_dotenv(path):
            return Obstacle.HIDDEN, "holds settings"
        if not (path.is_relative_to(self.root) and real.is_relative_to(self.root)):
            how = "is a link that leads out of" if path.is_relative_to(self.root) else "is outside"
            return Obstacle.OUTSIDE, f"{how} the notebook's folder"
        if real.is_relative_to(self.target):
            return Obstacle.EXPORTED, "is part of the export itself"
        if any(part.startswith(".") for each in (path, real) for part in each.relative_to(self.root).parts):
            return Obstacle.HIDDEN, "is hidden"
        if (size := path.stat().st_size) > limit:
            return Obstacle.LARGE, f"has {size_text(size)}, over the limit of {size_text(limit)}"
        try:
            text = path.read_text("latin-1")
        except OSError as error:
            raise ExportRefused(f"{path} cannot be read: {error.strerror}.") from None
        for kind, start, _ in self.secret_finder.find(text):
            return Obstacle.SECRET, f"holds what looks like a secret ({kind}, line {text.count(chr(10), 0, start) + 1})"
        return None

    def _modules(self, used: FilesUsed) -> Iterator[Path]:
        """A local package travels whole, since a function may import any part of it."""
        for place in self.layout.selection.imports.local.values():
            if place.is_file():
                yield place
            elif (place / "__init__.py").is_file():
                yield from (each for each in place.rglob("*.py") if "/." not in f"/{seen_from(place, each)}")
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
                if "__pycache__" not in path.parts and not path.resolve().is_relative_to(self.target):
                    found.patterns_matched.add(pattern)
                    yield path

    def _uses_project(self) -> bool:
        selection, namespace = self.layout.selection, self.layout.session.namespace
        names = selection.variables | selection.imports.words
        return any(namespace.get(name, project if name == "project" else None) is project for name in names)


def is_the_systems(path: Path, root: Path) -> bool:
    """What libraries read by themselves."""
    if any(path.is_relative_to(each) and not root.is_relative_to(each) for each in (_KIT, Path(sys.prefix))):
        return True
    if path.is_relative_to(root) or is_dotenv(path):
        return False
    return any(map(path.is_relative_to, _SYSTEM)) or any(part.startswith(".") for part in path.parts)


def _normal(path: str | Path) -> Path:
    """With no `..`, but with its links as they are."""
    return Path(os.path.normpath(path))


def is_dotenv(path: Path) -> bool:
    return path.name.startswith(".env") or path.suffix == ".env"


def _variables_in(path: Path) -> dict[str, str]:
    with suppress(ImportError):  # Then the code reads the file by itself, and cannot do without it.
        from dotenv import dotenv_values

        return {name: os.environ.get(name, value) for name, value in dotenv_values(path).items() if value is not None}
    return {}
