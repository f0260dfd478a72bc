"""Makes a notebook's skills, with their side files, for a folder of skills or for a plugin."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ...checks.locations import Location, Locations
from ...notebook.session.notebook import notebook_file
from ...notebook.session.session import Session
from ...notebook.tracking.files import is_dotenv
from ...runtime.catalog.prompts import Prompt
from ...runtime.catalog.skill import is_hidden, side_entries, side_files
from ...runtime.hints import some_of
from ...runtime.limits import size_text
from ...saving import Executable
from ...skills.skill import CODEX_SETTINGS, NoSkill, Skill, skill_for
from ..options import ExportOptions
from ..refusal import ExportRefused, listed
from ..secrets import IGNORE, SecretSearch
from .packing import Files


@dataclass
class NotebookSkills:
    notebook: Path | None
    prompts: list[str]
    made: list[Skill] = field(default_factory=list)
    refused: dict[str, str] = field(default_factory=dict)
    """The prompts that can be none, each with the reason."""


def skills_of(session: Session, options: ExportOptions) -> NotebookSkills:
    registry, found = session.registry, NotebookSkills(notebook_file(session), list(session.registry.prompts))
    search, locations = SecretSearch(session), Locations(session)
    for name, prompt in sorted(registry.prompts.items()):
        if options.only and name not in options.only:
            continue
        try:
            skill = skill_for(prompt, session.handlers, in_plugin=options.form == "plugin")
            location = locations.of(("prompt", name))
            _add_side_files(skill, prompt, location, options.path)
            for file, data in () if location.ignores("secret") else files_of([skill]).items():
                if secret := search.in_file(file, data):
                    raise NoSkill(
                        f"has {file.partition('/')[2]}, which {secret}. If it is no secret, add {IGNORE} to its cell"
                    )
        except NoSkill as reason:
            found.refused[name] = search.finder.masked_in_report(str(reason))
        else:
            found.made.append(skill)
    return found


def _add_side_files(skill: Skill, prompt: Prompt, location: Location, target: Path) -> None:
    if not (prompt.skill and (name := prompt.skill.files)):
        return
    folder, limit, hidden = prompt.home.folder, prompt.home.limits.file_bytes, []
    top, files = folder.here(name).resolve(), side_files(folder, name)
    for inner, path in files.items():
        is_named = location.cell is not None and inner in location.cell.text
        if path.is_relative_to(target) and not top.is_relative_to(target):
            continue
        if is_hidden(inner) and not (location.ignores("hidden-file") and (is_named or not is_dotenv(path))):
            hidden.append(inner)
            continue
        if path.stat().st_size > limit:
            raise NoSkill(f"has {inner}, which is over the limit of {size_text(limit)}. Raise kit.limits.file_bytes")
        data = (Executable if os.name == "posix" and path.stat().st_mode & 0o100 else bytes)(path.read_bytes())
        if inner == CODEX_SETTINGS and inner in skill.files:
            if not re.search(rb"allow_implicit_invocation: *false", data):
                fix = "Put `policy: {allow_implicit_invocation: false}` in that file, or write skill(auto=True)"
                raise NoSkill(f"has its own {inner}, which lets Codex pick the skill by itself. {fix}")
        elif skill.files.get(inner, data) != data and path != folder.here(inner).resolve():
            raise NoSkill(f"attaches a file that would be {inner}, as one of its side files is. Rename either")
        skill.files[inner] = data
    if hidden:
        fix = "To take them, add `# check: ignore hidden-file` to its cell."
        skill.notes.append(f"These hidden files were left out: {some_of(hidden)}. {fix}")
    if links := sorted(side_entries(folder, name).keys() - files.keys()):
        fix = "Only a link to a file in the same folder is followed, so put copies in their place."
        skill.notes.append(f"These links were left out: {some_of(links)}. {fix}")


def joined_skills(notebooks: list[NotebookSkills]) -> tuple[dict[str, Skill], dict[str, str]]:
    """The skills by their names, and the prompts that have none. Notebooks may share a prompt."""
    skills: dict[str, Skill] = {}
    refused = {name: reason for each in notebooks for name, reason in each.refused.items()}
    for skill in (skill for each in notebooks for skill in each.made):
        if (other := skills.setdefault(skill.name, skill)) != skill:
            fix = 'Give one another name, as in skill(name="...")'
            refused[skill.prompt] = f"would be the skill {skill.name}, as another prompt {other.prompt!r} is. {fix}"
    return skills, refused


def files_of(skills: Iterable[Skill]) -> Files:
    return {
        f"{skill.name}/{name}": data
        for skill in skills
        for name, data in {"SKILL.md": skill.text.encode(), **skill.files}.items()
    }


def notes_on(skills: Iterable[Skill], refused: dict[str, str]) -> Iterator[str]:
    yield from (f"{skill.prompt}: {note}" for skill in skills for note in dict.fromkeys(skill.notes))
    yield from (f"{name} has no skill. It {reason}." for name, reason in refused.items())


def refuse_unfit(refused: dict[str, str], fit: Collection[str]) -> None:
    if refused:
        reasons = listed((f"{name} {reason}." for name, reason in refused.items()), len(refused))
        others = f" Or export the others, with --only {' '.join(fit) if len(fit) <= 8 else 'NAME ...'}." if fit else ""
        way_out = f"With --as plugin, a prompt that needs a server gets a skill that calls it there.{others}"
        raise ExportRefused(f"Nothing was written: these prompts cannot be skills by themselves.{reasons}\n{way_out}")
