"""The limits of the format of skills, for a prompt that has `skill(...)`."""

from collections.abc import Iterator
from functools import partial

from ..runtime.catalog.handlers import Handlers
from ..runtime.catalog.prompts import Prompt
from ..runtime.catalog.skill import is_hidden, side_files
from ..runtime.hints import nearest, some_of
from ..skills.logic import logic_in
from ..skills.skill import LONGEST_DESCRIPTION, NoSkill, skill_of, skill_through_tool
from .findings import Finding
from .locations import Location

MOST_LINES = 500
_LONGEST = {"description": LONGEST_DESCRIPTION, "compatibility": 500}
_KNOWN_KEYS = ("auto", "files", "shell", "license", "compatibility", "metadata", "allowed-tools", "argument-hint")


def lint_skill(prompt: Prompt, handlers: Handlers, location: Location) -> Iterator[Finding]:
    assert prompt.skill
    finding = partial(Finding, "skill-format", prompt.name, place=location.first(r"\bskill *[(=]"))
    try:
        skill = skill_through_tool(prompt) if logic_in(prompt) else skill_of(prompt, handlers)
    except NoSkill as reason:
        problem, _, fix = str(reason).rpartition(". ") if ". " in str(reason) else (reason, "", "Change that line")
        yield finding(f"It cannot be a skill by itself, since it {problem}.", f"{fix}.")
        return
    settings, lines = skill.front_matter, skill.text.count("\n")
    for key, longest in _LONGEST.items():
        if len(str(settings.get(key, ""))) > longest:
            yield finding(f"Its {key} is over the format's limit of {longest:,} characters.", "Shorten it.")
    metadata = settings.get("metadata", {})
    if not (isinstance(metadata, dict) and all(isinstance(each, str) for each in metadata.values())):
        yield finding("Its metadata is not a dict of texts, as the format wants.", "Put each value in quotes.")
    for key in prompt.skill.front_matter if prompt.skill.placeholders is None else ():
        if key not in (*_KNOWN_KEYS, "arguments") and (meant := nearest(key, _KNOWN_KEYS)):
            yield finding(f"{key!r} becomes a key of the front matter.", f"Did you mean {meant.replace('-', '_')}?")
    if lines > MOST_LINES:
        problem = f"Its skill has {lines:,} lines, and the format advises at most {MOST_LINES}."
        yield finding(problem, "Move details into files beside it, with skill(files=...).", given_level="note")
    names = side_files(prompt.home.folder, prompt.skill.files) if prompt.skill.files else ()
    if hidden := list(filter(is_hidden, names)):
        problem, fix = f"Its skill leaves out {some_of(hidden)}.", "To take them, ignore this rule in its cell."
        yield Finding("hidden-file", prompt.name, problem, fix, location.first(r"\bfiles\b"))
