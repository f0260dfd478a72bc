"""What a prompt's `skill(...)` says. A server only offers its files, as resources."""

import posixpath
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..content.files import RECORD, Folder, relative_path
from ..errors import DefinitionError

EXACT = "**"
"""Under this key are the front matter's keys that are spelt exactly."""
KEYWORDS = {"auto": bool, "files": str, "shell": bool, "placeholders": dict, "unescaped": list}
_NO_SIDE_FILES = {".git", "__pycache__", "node_modules", ".DS_Store", ".ipynb_checkpoints"}


@dataclass(frozen=True)
class SkillOptions:
    auto: bool = False
    files: str = ""
    shell: bool = False
    placeholders: dict[str, str] | None = None
    """From an import: what stood for each argument. The skill then gets no words of the kit's."""
    unescaped: list[str] = field(default_factory=list)
    """Also from an import: what looks like a placeholder and had no backslash, such as awk's $1."""
    front_matter: dict[str, Any] = field(default_factory=dict)


def read_skill(given: Mapping[str, Any] | None) -> SkillOptions | None:
    if given is None:
        return None
    if not (isinstance(given, Mapping) and all(isinstance(key, str) for key in given)):
        raise DefinitionError('skill= takes a dict, as in {"auto": True}.')
    own = {key: given[key] for key in KEYWORDS if key in given}
    for key, value in own.items():
        if not isinstance(value, KEYWORDS[key]):
            fix = f'For a key of the front matter, write **{{"{key}": ...}}.'
            raise DefinitionError(f"In skill(...), {key} takes a {KEYWORDS[key].__name__}, not {value!r:.60}. {fix}")
    others = {key.replace("_", "-"): value for key, value in given.items() if key not in (*KEYWORDS, EXACT)}
    own |= {"files": relative_path(own["files"])} if own.get("files") else {}
    return SkillOptions(**own, front_matter=others | dict(given.get(EXACT, {})))


def side_entries(folder: Folder, name: str) -> dict[str, Path]:
    """The files and links in a skill's folder, by their paths there, less SKILL.md and the author's notebooks."""
    top, home = folder.here(name).resolve(), folder.path.resolve()
    found = {path.relative_to(top).as_posix(): path for path in sorted(top.rglob("*"))}
    exports = tuple(each.removesuffix(RECORD) for each in found if each.endswith(f"/{RECORD}"))
    return {
        inner: path
        for inner, path in found.items()
        if inner.lower() != "skill.md" and not (_NO_SIDE_FILES & {*inner.split("/")} or inner.startswith(exports))
        if (path.is_symlink() or path.is_file()) and (path.parent, path.suffix) != (home, ".ipynb")
    }


def side_files(folder: Folder, name: str) -> dict[str, Path]:
    """No link to a folder is followed, and none that leads out of the skill's."""
    top, entries = folder.here(name).resolve(), side_entries(folder, name)
    return {inner: path for inner, path in entries.items() if path.is_file() and path.resolve().is_relative_to(top)}


def is_hidden(name: str) -> bool:
    """Or in a hidden folder. `name` is a side file's."""
    return "/." in f"/{name}"


def offered_files(folder: Folder, name: str) -> list[str]:
    """By their paths from the notebook's folder. An export has them packed."""
    packed = [each for each in folder.packed if each.startswith(f"{name}/") or name == "."]
    visible = (inner for inner in (() if packed else side_files(folder, name)) if not is_hidden(inner))
    return packed or [posixpath.normpath(f"{name}/{inner}") for inner in visible]
