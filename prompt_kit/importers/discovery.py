"""Which files to read, and their text. A repository's own documents are no prompts."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ..runtime.limits import MIB
from .formats import CLAUDE, COMMANDS, COPILOT, FABRIC, SKILL, Format, format_of
from .names import shared_depth
from .records import Skip, SourceFile, Unreadable, read_data

LIMIT = 16 * MIB

_NOT_ENTERED = {
    *(".git", ".hg", ".svn"),
    *(".venv", "site-packages", "node_modules"),
    *(".ipynb_checkpoints", ".pytest_cache", "__pycache__", "__MACOSX"),
}

# In small letters, these are as likely the names of commands: /security, /todo.
_IN_CAPITALS = re.compile(
    r"(?:AGENTS?|CLAUDE|GEMINI|QWEN|SECURITY|SUPPORT|AUTHORS|CONTRIBUTORS|MAINTAINERS|CODEOWNERS|GOVERNANCE|CREDITS"
    r"|NOTICES?|COPYING|COPYRIGHT|PATENTS|CHANGES|HISTORY|NEWS|RELEASES?|RELEASE[-_]NOTES|INSTALL|TODO|ROADMAP|FAQ)"
    r"(?:\..+)?|(?:README|LICEN[CS]E|CHANGELOG|CONTRIBUTING|THIRD[-_]PARTY)(?:[-_.].+)?"
)
_IN_ANY_CASE = re.compile(
    r"(?:readme|(?:un)?licen[cs]e|changelog|contributing|code[-_]of[-_]conduct|copilot-instructions"
    r"|(?:pull_request|issue)_template)(?:\.[\w-]+)?\.\w+|(?:requirements[\w.-]*|constraints|cmakelists|robots)\.txt",
    re.IGNORECASE,
)
_FOLDERS = ("ISSUE_TEMPLATE", "PULL_REQUEST_TEMPLATE", "LICENSES")
_SIGN_OF_A_PROMPT = re.compile(
    r"\A\s*---[^\S\n]*\n(?:.+\n){0,20}?(?:description|argument-hint|allowed-tools):|(?<!`)\$ARGUMENTS\b"
)


@dataclass(frozen=True)
class PromptFile:
    path: Path
    """As the user gave it."""
    shown: str
    """For the notebook, which should be the same on every machine."""
    format: Format

    @property
    def folders(self) -> tuple[str, ...]:
        return tuple(self.shown.split("/")[:-1])

    def source(self, positional: bool | None = None) -> SourceFile:
        return SourceFile(read_data(self.path, LIMIT), self.format.prompt_name(_absolute(self.path)), positional)


@dataclass
class Search:
    files: list[PromptFile] = field(default_factory=list)
    skips: list[Skip] = field(default_factory=list)
    other_files: int = 0
    """Those in folders whose names show that they are no prompts."""


def find(paths: list[Path], given_format: Format | None) -> Search:
    """Each file once, in an order that does not depend on that of `paths`."""
    search = Search()
    named = {_absolute(path): path for path in paths if not path.is_dir()}
    inside = {_absolute(path): path for top in paths if top.is_dir() for path in _walk(top, named, search.skips)}
    shared = shared_depth(_absolute(path).parent.parts for path in paths)
    skills = {path.parent for path in inside if path.stem == "SKILL" and SKILL.knows(path)}
    patterns = {path.parent for path in inside if FABRIC.knows(path)}
    for absolute, path in sorted((inside | named).items(), key=lambda pair: pair[0].parts):
        known = given_format or format_of(absolute)
        if absolute not in named:
            if absolute.parent in patterns and absolute.name.lower() in ("readme.md", "user.md"):
                search.skips.append(Skip(path, "It goes with the pattern beside it. Give its own path to import it."))
                continue
            if _is_side_file(absolute, skills):
                continue
            if not (known and known.could_read(path)):
                search.other_files += 1
                continue
        if not known:
            search.skips.append(Skip(path, "Its name does not tell its format. Give --format."))
            continue
        file = PromptFile(path, "/".join(absolute.parts[shared:]), known)
        if absolute not in named and format_of(absolute) is CLAUDE and _is_project_document(absolute, file):
            reason = "Its name marks a document of the project, not a prompt. Give its own path to import it."
            search.skips.append(Skip(path, reason))
        else:
            search.files.append(file)
    return search


def _is_side_file(path: Path, skills: set[Path]) -> bool:
    folder = next((each for each in path.parents if each in skills), None)
    if not folder or format_of(path) in (SKILL, COPILOT):
        return False
    # A repository may be a skill and have commands too.
    return next((part for part in path.relative_to(folder).parts if not part.startswith(".")), "") != COMMANDS


def _walk(top: Path, named: dict[Path, Path], skips: list[Skip]) -> Iterator[Path]:
    def unreadable(error: OSError) -> None:
        skips.append(Skip(Path(error.filename), f"It cannot be read: {error.strerror}."))

    real_top = top.resolve()
    for folder, folders, files in os.walk(top, onerror=unreadable):
        folders[:] = sorted(set(folders) - _NOT_ENTERED)
        # macOS leaves a ._ file beside each one that it copies to another kind of disk.
        paths = {Path(folder, name): name in folders for name in [*folders, *files] if not name.startswith("._")}
        for path, is_folder in sorted(paths.items()):
            # A link in somebody else's collection must not put a private file into the notebook.
            if path.is_symlink() and not Path(os.path.realpath(path)).is_relative_to(real_top):
                if _absolute(path) not in named and (is_folder or format_of(path)):
                    skips.append(Skip(path, "It links out of the folder. Give its own path to import it."))
            elif not is_folder:
                yield path


def _absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))  # Not resolved: a link's own name is the prompt's.


def _is_project_document(path: Path, file: PromptFile) -> bool:
    if _IN_CAPITALS.fullmatch(path.stem) or path.parent.name in _FOLDERS:
        return True
    # A command may be called /changelog, or even /readme. Its place or its text shows that.
    is_among_prompts = {COMMANDS, "prompts"} & set(path.parts[-3:-1]) and not path.name.lower().startswith("readme.")
    if not _IN_ANY_CASE.fullmatch(path.name) or is_among_prompts:
        return False
    try:
        return not _SIGN_OF_A_PROMPT.search(file.source().text)
    except Unreadable:
        return True
