"""Makes a prompt's SKILL.md, and proves that it says what the prompt does."""

import base64
import mimetypes
import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any
from urllib.parse import quote, unquote

import yaml

from ..clients.stand_ins import placeholder, stand_ins
from ..runtime.arguments.signature import Argument
from ..runtime.catalog.handlers import Handlers
from ..runtime.catalog.prompts import Prompt, TemplatePrompt
from ..runtime.catalog.skill import SkillOptions
from ..runtime.content.composing import Composer
from ..runtime.content.files import FILES_URI
from ..runtime.content.flattening import labelled
from ..runtime.content.results import body_of
from ..runtime.errors import RequestError
from ..runtime.hints import quoted, some_of
from ..runtime.text import Json, as_text, encodable
from .live_text import COMMAND, PATH, escaped, filled, placeholder_pattern
from .logic import fallbacks, is_shown, logic_in, templates_of

LONGEST_NAME, LONGEST_DESCRIPTION = 64, 1024
CODEX_SETTINGS = "agents/openai.yaml"
_MOST_CHOICES = 50
_BRACKETS = ("{}", "<>", "‹›", "⟦⟧")
_SLOT = re.compile("\ufdd0(\\w+)\ufdd1")
"""Unicode keeps these two characters for a program's own use."""
_TYPED = "What the user typed after the command, if the client puts it here: $ARGUMENTS"
_PERSON_ONLY = b"policy:\n  allow_implicit_invocation: false\n"


class NoSkill(Exception):
    """Why a prompt cannot be one. The words follow its name."""


class _OnOneLine(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> Any:
        return super().represent_scalar(tag, value, '"' if re.search("---|[\n\x85\u2028\u2029]", value) else style)

    def represent_sequence(self, tag: str, sequence: Any, flow_style: bool | None = None) -> Any:
        """So that `argument-hint: [number]`, which YAML reads as a list, stays as people write it."""
        return super().represent_sequence(tag, sequence, len(sequence) == 1 and isinstance(sequence[0], str))


@dataclass
class Skill:
    prompt: str
    name: str
    front_matter: dict[str, Any]
    body: str = ""
    files: dict[str, bytes] = field(default_factory=dict)
    """Beside SKILL.md."""
    notes: list[str] = field(default_factory=list)
    """What became of the parts that a skill cannot say."""
    calls_tool: bool = False

    @property
    def text(self) -> str:
        settings = yaml.dump(self.front_matter, Dumper=_OnOneLine, sort_keys=False, allow_unicode=True, width=2**31)
        settings = settings.replace("---", "--\\x2d")  # Some readers end the front matter at any three dashes.
        return encodable(f"---\n{settings}---\n\n{self.body}\n")


def skill_name(prompt: Prompt) -> str:
    given = str((prompt.skill or SkillOptions()).front_matter.get("name") or prompt.name)
    return "-".join(re.findall("[a-z0-9]+", given.lower()))[:LONGEST_NAME].rstrip("-")


def skill_for(prompt: Prompt, handlers: Handlers, *, in_plugin: bool) -> Skill:
    """In a plugin, a prompt that needs its server gets a skill that calls it as a tool."""
    if prompt.home is not handlers.registry:
        raise NoSkill("comes from a refresh function, so it may change while the server runs")
    try:
        if in_plugin and isinstance(prompt, TemplatePrompt) and prompt.globals:
            raise NoSkill("uses the notebook's data")  # The server's may differ, as when a tool changes it.
        may_write = in_plugin and not all(each.read_only for each in handlers.registry.tools.values())
        if may_write and isinstance(prompt, TemplatePrompt) and any(each.files for each in templates_of(prompt)):
            raise NoSkill("attaches a file that a tool may change")
        return skill_of(prompt, handlers)
    except NoSkill as reason:
        if not in_plugin:
            raise
        if prompt.name in handlers.registry.tools:
            raise NoSkill(f"{reason}. The server cannot offer it, since a tool has its name") from None
    return skill_through_tool(prompt)


def skill_of(prompt: Prompt, handlers: Handlers) -> Skill:
    """One that needs no server."""
    if logic := logic_in(prompt):
        raise NoSkill(logic)
    assert isinstance(prompt, TemplatePrompt)
    try:
        return _filling_in(prompt, handlers)
    except RequestError as error:
        raise NoSkill(f"does not render: {error.message.rstrip('.')}. Mend it, or give it an example") from None


def _filling_in(prompt: TemplatePrompt, handlers: Handlers) -> Skill:
    skill, options = _without_body(prompt), prompt.skill or SkillOptions()
    arguments, as_imported = prompt.signature().arguments, options.placeholders
    if as_imported is not None:  # The cell may have been edited since.
        lacking = [name for name in arguments if name not in as_imported and is_shown(prompt, name)]
        if unfit := [*lacking, *(as_imported.keys() - arguments.keys())]:
            raise NoSkill(f"has no placeholder that fits {some_of(unfit)}. In skill(...), mend or remove placeholders=")
        if given := [name for name, each in arguments.items() if each.default_text or fallbacks(prompt, name)]:
            raise NoSkill(f"has a default for {some_of(given)}, which no placeholder gives. Remove placeholders=")
    slots = {name: f"\ufdd0{name}\ufdd1" * (as_imported is None or name in as_imported) for name in arguments}
    messages = _called(handlers, prompt, lambda: prompt.messages(slots, Composer(prompt.home, prompt.name)))
    if any(each["role"] != "user" for each in messages):
        skill.notes.append("A skill has no turns, so the assistant's are text, under [assistant].")
    text = _as_text(messages, handlers, skill)
    if not options.shell and (command := COMMAND.search(text)):
        fix = "Reword it, or if it should run, write skill(shell=True)"
        raise NoSkill(f"has {quoted(command[0])}, which a client would run as a command. {fix}")
    if as_imported is None and (paths := list(dict.fromkeys(PATH.findall(text)))):
        skill.notes.append(f"A client may attach the file that {some_of(paths)} names.")
    pattern = _pattern(prompt)
    if found := [each[0] for each in pattern.finditer(text) if each[1] and each[2] not in options.unescaped]:
        raise NoSkill(f"has {found[0]}, whose backslash a skill cannot keep. Remove the backslash")
    text = escaped(text, pattern, options.unescaped)
    marks = _marks(list(arguments), text) if as_imported is None else as_imported
    for name in (name for name, mark in marks.items() if mark == "$ARGUMENTS"):  # It gives the numbered ones too.
        text = text.replace(" ".join(filter(None, slots.values())), slots[name])
    skill.body = _SLOT.sub(lambda slot: marks.get(slot[1], slot[0]), text)
    _verify(skill, prompt, handlers, marks)
    if as_imported is None and arguments:
        heading = "Take these values from the user's request, and ask for any that is required and missing."
        about = _about_arguments(prompt, marks)
        skill.body = "\n\n".join([heading, about, _TYPED, "Then do as follows, with the values put in.", skill.body])
    return skill


def skill_through_tool(prompt: Prompt) -> Skill:
    """One that has the model fetch the prompt from the plugin's server."""
    skill, names = _without_body(prompt), [each.name for each in prompt.listed_arguments()]
    calling = f"Call the tool `{prompt.name}` of this plugin's MCP server, and then do what its result says."
    taking = "Take its arguments from the user's request, and ask for any that is required and missing."
    about = [taking, _about_arguments(prompt, {name: f"`{name}`" for name in names}), _TYPED] if names else []
    skill.body, skill.calls_tool = "\n\n".join([calling, *about]), True
    return skill


def _without_body(prompt: Prompt) -> Skill:
    options, name = prompt.skill or SkillOptions(), skill_name(prompt)
    if not name:
        raise NoSkill('has no letter or digit in its name. Give the skill one, as in skill(name="review")')
    settings: Json = {"name": name, "description": prompt.description or prompt.title or prompt.name}
    is_authored, arguments = options.placeholders is None, prompt.listed_arguments()
    if not options.auto:  # These keys are not in the standard, so a skill for the model does without them.
        if is_authored and arguments:
            hints = (f"<{one.name}>" if one.required else f"[{one.name}]" for one in arguments)
            settings["argument-hint"] = " ".join(hints)
        settings["disable-model-invocation"] = True
    skill = Skill(prompt.name, name, settings | options.front_matter | {"name": name})
    if is_authored and len(str(skill.front_matter["description"])) > LONGEST_DESCRIPTION:
        fix = 'Give it a shorter one, as in skill(description="...")'
        raise NoSkill(f"has a description of over {LONGEST_DESCRIPTION:,} characters. {fix}")
    try:
        _ = skill.text
    except yaml.YAMLError:
        raise NoSkill("has a value in skill(...) that is no text, number, list or dict") from None
    if is_authored and not options.auto:
        skill.files[CODEX_SETTINGS] = _PERSON_ONLY  # Codex reads it in place of that key.
    skill.notes += [f"Its skill is called {name}."] if name != prompt.name else []
    return skill


def argument_names(prompt: Prompt) -> list[str]:
    """Those that its front matter declares, which a client fills in as `$name`."""
    listed = (prompt.skill or SkillOptions()).front_matter.get("arguments")
    names = listed if isinstance(listed, list | dict) else re.findall(r"[^\s,]+", str(listed or ""))
    return [each for each in names if isinstance(each, str)]


def _pattern(prompt: Prompt) -> re.Pattern[str]:
    return placeholder_pattern(argument_names(prompt))


def _marks(names: list[str], text: str) -> dict[str, str]:
    """In brackets that the text does not use for those words itself."""
    choices = [{name: f"{left}{name}{right}" for name in names} for left, right in map(tuple, _BRACKETS)]
    free = (each for each in choices if not any(mark in text for mark in each.values()))
    return next(free, choices[-1])


def _about_arguments(prompt: Prompt, marks: dict[str, str]) -> str:
    text = "\n".join(f"- {marks[each.name]}: {_about(prompt, each)}" for each in prompt.listed_arguments())
    return escaped(text, _pattern(prompt), ()).replace("!`", "! `").replace("```!", "``` !")


def _about(prompt: Prompt, argument: Argument) -> str:
    source, description = argument.type.completer, " ".join((argument.type.description or "").split())
    choices = source.values({}) if source and source.is_fixed else []
    defaults = [argument.default_text] if argument.default_text else []
    defaults += fallbacks(prompt, argument.name) if isinstance(prompt, TemplatePrompt) else []
    sentences = [description.removesuffix("."), "Required" if argument.required else "Optional"]
    if source and choices:
        is_whole = source.closed and len(choices) <= _MOST_CHOICES
        listed = ", ".join(f'"{each}"' for each in choices[:_MOST_CHOICES])
        sentences.append(f"{('Any of' if argument.type.item else 'One of') if is_whole else 'For example'} {listed}")
    if defaults:
        sentences.append("The default is " + ", then ".join(f'"{each}"' for each in defaults))
    return " ".join(f"{each}." for each in sentences if each)


def _called(handlers: Handlers, prompt: Prompt, work: Callable[[], Any]) -> Any:
    """In the thread, and within the time, that a request has."""
    return handlers.registry.calls.new(prompt.label, work, handlers.registry.limits.render_seconds).result()


def _as_text(messages: list[Json], handlers: Handlers, skill: Skill) -> str:
    parts = (
        each["text"] if each["type"] == "text" else _attached(each, handlers, skill) for each in labelled(messages)
    )
    return "\n\n".join(parts)


def _attached(content: Json, handlers: Handlers, skill: Skill) -> str:
    """Puts it beside SKILL.md, and gives the sentence that points there."""
    body, registry = body_of(content), handlers.registry
    uri, mime = body.get("uri", ""), body.get("mimeType", "")
    if uri and not uri.startswith("resource://"):
        resource = registry.matching(uri)
        if (resource and resource.function) or (not resource and registry.calls.idle_host):
            raise NoSkill(f"attaches {quoted(uri)}, which is made at each request")
    body = registry.read(uri).wire() if content["type"] == "resource_link" else body
    data = encodable(body["text"]).encode() if "text" in body else base64.b64decode(body.get("blob") or body["data"])
    parts = unquote(uri.removeprefix(FILES_URI)).split("/") if uri.startswith(FILES_URI) else []
    name = "/".join(part.lstrip(".") for part in parts if part.strip("."))
    if not name:
        stem = "-".join(re.findall(r"[\w.]+", uri.partition(":")[2])).strip(".")[-80:] or content["type"]
        name = f"assets/{stem}" + ("" if "." in stem else mimetypes.guess_extension(mime) or "")
    while name.lower() == "skill.md" or any(
        one.lower() == name.lower() and each != data for one, each in skill.files.items()
    ):
        name = posixpath.join(posixpath.dirname(name), f"_{posixpath.basename(name)}")
    if "text" not in body and name not in skill.files:
        skill.notes.append(f"A skill is only text, so the model is told to open its {mime}, the file {name}.")
    skill.files[name] = data
    return f"Read [{name}]({quote(name)}), which is in this skill's folder."


def _verify(skill: Skill, prompt: Prompt, handlers: Handlers, marks: dict[str, str]) -> None:
    """With values put in as a client or the model would, the skill must give what a request for the prompt gives."""
    arguments, options = prompt.signature().arguments, prompt.skill or SkillOptions()
    given = {name: placeholder(name) for name in marks if arguments[name].type.takes_any_text}
    given = {name: text for name, text in next(iter(prompt.examples), {}).items() if name in marks} | given
    given |= stand_ins(handlers, prompt.name, given)
    messages = handlers.request("prompts/get", {"name": prompt.name, "arguments": given})["messages"]
    bound = _called(handlers, prompt, lambda: prompt.bind(given))
    values = {marks[name]: as_text(value) for name, value in bound.items() if name in marks}
    if "$ARGUMENTS" in values:
        values["$ARGUMENTS"] = " ".join(filter(None, values.values()))
    pattern = _pattern(prompt)
    text = filled(skill.body, pattern, values)
    if options.placeholders is None and values:
        text = re.sub("|".join(map(re.escape, values)), lambda mark: values[mark[0]], text)
    # An imported file may have an argument's $1 in its awk too. A client filled both, and will again.
    expected = pattern.sub(
        lambda each: filled(each[0], pattern, values) if each[2] in options.unescaped else each[0],
        _as_text(messages, handlers, skill),
    )
    for ours, theirs in zip_longest(text.strip().split("\n"), expected.strip().split("\n"), fillvalue=""):
        if ours.rstrip() != theirs.rstrip():
            raise NoSkill(f"gives {quoted(theirs)}, where a skill would give {quoted(ours)}")
