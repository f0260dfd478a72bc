"""From paths to a notebook on disk, and the record of what happened."""

from dataclasses import dataclass
from pathlib import Path

from ..notebook.tracking.files import name_from
from ..progress import with_progress
from ..runtime.catalog.skill import side_files
from ..runtime.content.files import Folder
from ..runtime.hints import quoted, some_of
from ..runtime.kit_error import KitError
from ..saving import write_atomically
from .discovery import PromptFile, find
from .formats import SKILL, Format
from .names import prompt_name, told_apart
from .notebook_text import Imported, notebook_text, title_of
from .records import BadRow, FoundPrompt, Skip, Unreadable, one_line

_Read = list[tuple[PromptFile, FoundPrompt]]


class ImportRefused(KitError):
    """The notebook may not, or cannot, be written."""


@dataclass(frozen=True)
class ImportReport:
    path: Path
    prompts: list[Imported]
    """With none, nothing was written."""
    skips: list[Skip]
    other_files: int


def import_prompts(
    paths: list[Path], target: Path, *, given_format: Format | None, positional: bool | None, force: bool
) -> ImportReport:
    try:
        if target.is_dir():
            raise ImportRefused(f"{target} is a folder. Choose another name.")
        if target.exists() and not force:
            raise FileExistsError
        search = find(paths, given_format)
        read, skips = _read_all(search.files, positional=positional)
        for file, found in (each for each in read if each[0].format is SKILL and SKILL.knows(each[0].path)):
            _name_side_files(found, file.path, target.absolute().parent.resolve(), is_alone=file.path in paths)
        prompts = _named(read)
        if prompts:
            write_atomically(target, notebook_text(prompts).encode(), replace=force)
    except FileExistsError:
        raise ImportRefused(f"{target} exists. Choose another name, or replace it with --force.") from None
    except OSError as error:
        raise ImportRefused(f"{target} was not written: {error.strerror}.") from None
    skips = sorted({*search.skips, *skips}, key=lambda skip: (skip.path.parts, skip.line or 0))
    return ImportReport(target, prompts, skips, search.other_files)


def _name_side_files(found: FoundPrompt, file: Path, notebook_folder: Path, *, is_alone: bool) -> None:
    """They stay where they are. A SKILL.md that was given alone may lie anywhere, such as among the downloads."""
    assert found.skill is not None
    folder = file.absolute().parent.resolve()
    name = name_from(notebook_folder, folder)
    if is_alone and prompt_name(found.title).lower() != prompt_name(folder.name).lower():
        found.changes.append("No side files were taken, since its folder has another name. To get them, import that.")
    elif files := side_files(Folder(notebook_folder), name):
        found.skill["files"] = name
        found.changes.append(f"Its side files stay where they are, for an export to take: {some_of(list(files))}.")


def _read_all(files: list[PromptFile], *, positional: bool | None) -> tuple[_Read, list[Skip]]:
    prompts: _Read = []
    skips = []
    for file in with_progress(files, "Importing"):
        try:
            results = file.format.read(file.source(positional))
        except Unreadable as reason:
            skips.append(Skip(file.path, str(reason)))
            continue
        prompts += [(file, each) for each in results if isinstance(each, FoundPrompt)]
        skips += [Skip(file.path, each.reason, each.line) for each in results if isinstance(each, BadRow)]
    return prompts, skips


def _named(prompts: _Read) -> list[Imported]:
    wanted = [prompt_name(found.name) for _, found in prompts]
    names = told_apart(wanted, [file.folders for file, _ in prompts])
    named = []
    for (file, found), first_choice, name in zip(prompts, wanted, names, strict=True):
        if name != first_choice:
            found.changes.append(f"Named {name}, since another prompt is also called {first_choice}.")
            if title_of(found) == first_choice:  # A client that shows titles would show the two alike.
                found.name, found.title = name, ""
        if title_of(found) != one_line(found.title or found.name):
            found.changes.append(
                f"Its title is now {quoted(title_of(found))}: a magic's line cannot hold the original."
            )
        named.append(Imported(name, file, found))
    return named
