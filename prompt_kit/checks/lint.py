"""The rules that read a prompt's definition, with fixes that fit the way in which it was written."""

import dis
import inspect
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from jinja2 import nodes

from ..notebook.syntax.literals import inline
from ..notebook.syntax.magic_line import as_word
from ..runtime.arguments.signature import Signature
from ..runtime.catalog.handlers import Handlers
from ..runtime.catalog.prompts import FunctionPrompt, Home, Prompt, TemplatePrompt
from ..runtime.catalog.skill import is_hidden, side_files
from ..runtime.errors import DefinitionError, Fault
from ..runtime.hints import hint, nearest, shorten, some_of
from ..runtime.templates.names import needs_of
from ..runtime.templates.parser import RAW_FIX
from ..runtime.templates.template import Template
from ..skills.logic import logic_in
from ..skills.skill import LONGEST_DESCRIPTION, NoSkill, skill_of, skill_through_tool
from .findings import Finding
from .locations import Location

_REWRITTEN = re.compile(r"[^A-Za-z0-9_-]")
_USES_PARTIAL = (nodes.Include, nodes.Import, nodes.FromImport, nodes.Extends)
_DESCRIPTION = '"What it does."'
_MOST_SKILL_LINES = 500
_LONGEST_IN_SKILL = {"description": LONGEST_DESCRIPTION, "compatibility": 500}
_SKILL_KEYS = ("auto", "files", "shell", "license", "compatibility", "metadata", "allowed-tools", "argument-hint")


def lint_prompt(prompt: Prompt, signature: Signature, location: Location) -> Iterator[Finding]:
    name = prompt.name
    if not (prompt.description or "").strip():
        fix = _how_to_describe(prompt, location)
        yield Finding("missing-description", name, "It has no description to show in a menu.", fix, location.place)
    if _REWRITTEN.search(name):
        problem = "Some clients rewrite a name with characters outside A-Z, a-z, 0-9, _ and -."
        yield Finding("rewritten-name", name, problem, f"Call it {_REWRITTEN.sub('-', name)}.", location.place)
    used, optional = _used_arguments(prompt, signature), None
    for each, argument in signature.arguments.items():
        faults = []
        if not argument.type.description:
            faults += [("missing-description", "has no description", _how_to_describe_argument(prompt, each, location))]
        if each not in used:
            faults += [("unused-argument", "is unused: its value never reaches the model", "Use it or remove it.")]
        if argument.required and optional:
            problem = f"is required but follows the optional {optional!r}, and some clients fill them in order"
            faults += [("required-after-optional", problem, f"Move it above {optional!r}.")]
        if _REWRITTEN.search(each):
            faults += [("rewritten-name", "has a name that some clients rewrite", "Keep to A-Z, a-z, 0-9 and _.")]
        for rule, problem, fix in faults:
            yield Finding(rule, name, f"The argument {each!r} {problem}.", fix, location.of_argument(each))
        optional = optional or (None if argument.required else each)


def _how_to_describe(prompt: Prompt, location: Location) -> str:
    if cell := location.prompt_cell:
        if cell.header.description is not None:
            return f"Write `{_DESCRIPTION}` in place of the empty description."
        if cell.has_rule:
            return f"Put `{_DESCRIPTION}` on a new line right below the %%prompt line."
        return f"Put two new lines right below the %%prompt line: `{_DESCRIPTION}` and `---`."
    if isinstance(prompt, FunctionPrompt):
        has_a_body = inspect.isroutine(prompt.source()) and prompt.function.name != "<lambda>"
        start = "Start the function" if has_a_body else "Write it as a function with def, and start that"
        return f'{start} with a docstring: `""{_DESCRIPTION}""`.'
    return f"Add `description={_DESCRIPTION}` to the call that defines it."


def _how_to_describe_argument(prompt: Prompt, name: str, location: Location) -> str:
    if not (cell := location.prompt_cell):
        if isinstance(prompt, FunctionPrompt):
            return f"End the docstring with one `Args:` line, and below it, indented, `{name}: What it is`."
        declared = f'`"{name}": Annotated[str, "What it is"]`'
        return (
            f"Import Annotated from typing, and give each argument its type and text in arguments=, as in {declared}."
        )
    if cell.header.arguments:
        return "End its line with a comment: `# What it is`."
    # Once one is declared, the others must be too.
    lines = ", ".join(f"`{each}: str  # What it is`" for each in prompt.signature().arguments)
    if cell.has_rule:
        return f"Declare every argument on a line of its own, right above the first --- line: {lines}."
    return f"Declare every argument on a line of its own, above the text: {lines}. One `---` line ends the header."


def how_to_add_example(prompt: Prompt, values: dict[str, str], location: Location) -> str:
    values = {name: shorten(text, 200) for name, text in values.items()}
    if not (cell := location.prompt_cell):
        pairs = ", ".join(f"{inline(name)}: {inline(text)}" for name, text in values.items())
        call = "@kit.prompt(...)" if isinstance(prompt, FunctionPrompt) else "the call that defines it"
        return f"Add `examples=[{{{pairs}}}]` to {call}, with values of your own."
    if cell.has_rule:
        pairs = ", ".join(f"{name}={inline(text)}" for name, text in values.items())
        return f"Put `example({pairs})` right above the first --- line, with values of your own."
    pairs = " ".join(f"{name}={as_word(text)}" for name, text in values.items())
    return f"Add `{pairs}` to the %%prompt line, with values of your own."


def _used_arguments(prompt: Prompt, signature: Signature) -> set[str]:
    """One that only narrows another's choices is used too."""
    used = {other for name in signature.arguments for other in signature.dependencies_of(name)}
    if isinstance(prompt, FunctionPrompt):
        return used | _read_by(prompt.function.function, set(signature.arguments))
    assert isinstance(prompt, TemplatePrompt)
    partials = prompt.home.partials
    if prompt.needs().missing_partials:
        return set(signature.arguments)
    used.update(prompt.needs().variables)
    if not used >= signature.arguments.keys() and any(map(_computes_a_partial, [prompt.template, *partials.values()])):
        used.update(name for partial in partials.values() for name in needs_of(partial, partials.get).variables)
    return used


def _computes_a_partial(template: Template) -> bool:
    tags: Iterator[Any] = template.parsed.tree.find_all(_USES_PARTIAL)
    return not all(isinstance(tag.template, nodes.Const) for tag in tags)


def _read_by(function: Callable[..., Any], parameters: set[str]) -> set[str]:
    code = getattr(function, "__code__", None)
    if code is None or inspect.unwrap(function) is not function or {"locals", "vars"} & set(code.co_names):
        return parameters
    loads = (each.argval for each in dis.get_instructions(code) if "LOAD_FAST" in each.opname)
    return {*code.co_cellvars, *(name for load in loads for name in (load if isinstance(load, tuple) else [load]))}


def broken(prompt: Prompt, location: Location) -> Iterator[Finding]:
    """What a later cell can break, or has yet to supply."""
    try:
        if isinstance(prompt, TemplatePrompt):
            prompt.check_partials()
            prompt.check_variables()
    except DefinitionError as error:
        yield Finding("broken-definition", prompt.name, error.problem, "", error.place or location.place)


def lint_template(name: str, template: Template, home: Home) -> Iterator[Finding]:
    for path, (mime, line) in template.files.items():
        try:
            home.read_file(path, mime)
        except Fault as error:
            yield Finding("broken-definition", name, f"It cannot attach: {error.message}", "", template.place(line))
    yield from _unused_blocks(name, template, home)
    lines = set()
    for output in template.parsed.tree.find_all(nodes.Output):
        for before, node in zip([None, *output.nodes], output.nodes, strict=False):
            if node.lineno not in lines and _looks_pasted(node, getattr(before, "data", "")):
                lines.add(node.lineno)
                problem = "These double braces look like pasted text, but the template evaluates them and drops them."
                yield Finding("pasted-braces", name, problem, RAW_FIX, template.place(node.lineno))


def _looks_pasted(node: nodes.Node, text_before: str) -> bool:
    if isinstance(node, nodes.TemplateData | nodes.EnvironmentAttribute):  # Text, or a role tag.
        return False
    if isinstance(node, nodes.Name) and re.search(r"(?<![\w:\\])\\[a-z]{3,}\Z", text_before[-40:]):
        return True  # A LaTeX command.
    parts = [node, *node.find_all(nodes.Node)]
    if any(isinstance(part, nodes.Name | nodes.Call | nodes.Filter | nodes.Mul | nodes.Concat) for part in parts):
        return False
    # A string is the usual way to write a brace or white space on purpose.
    strings = [part.value for part in parts if isinstance(part, nodes.Const) and isinstance(part.value, str)]
    return all(text.strip() and not re.search(r"[{}]|^-{3}|^%", text) for text in strings)


def _unused_blocks(name: str, template: Template, home: Home) -> Iterator[Finding]:
    ancestors: list[Template] = []
    child = template
    while extends := child.parsed.tree.find(nodes.Extends):
        parent = home.partials.get(getattr(extends.template, "value", ""))
        if parent is None or parent in ancestors:
            return
        ancestors.append(child := parent)
    offered = [block.name for each in ancestors for block in each.parsed.tree.find_all(nodes.Block)]
    for block in template.parsed.tree.body if ancestors else ():
        if isinstance(block, nodes.Block) and block.name not in offered:
            problem = f"What it extends has no block {block.name!r}, so this text is never sent."
            yield Finding(
                "unused-block", name, problem, hint(block.name, offered, "blocks"), template.place(block.lineno)
            )


def lint_skill(prompt: Prompt, handlers: Handlers, location: Location) -> Iterator[Finding]:
    """The limits of the format, for a prompt that has `skill(...)`."""
    assert prompt.skill
    finding = partial(Finding, "skill-format", prompt.name, place=location.first(r"\bskill *[(=]"))
    try:
        skill = skill_through_tool(prompt) if logic_in(prompt) else skill_of(prompt, handlers)
    except NoSkill as reason:
        problem, _, fix = str(reason).rpartition(". ") if ". " in str(reason) else (reason, "", "Change that line")
        yield finding(f"It cannot be a skill by itself, since it {problem}.", f"{fix}.")
        return
    settings, lines = skill.front_matter, skill.text.count("\n")
    for key, longest in _LONGEST_IN_SKILL.items():
        if len(str(settings.get(key, ""))) > longest:
            yield finding(f"Its {key} is over the format's limit of {longest:,} characters.", "Shorten it.")
    metadata = settings.get("metadata", {})
    if not (isinstance(metadata, dict) and all(isinstance(each, str) for each in metadata.values())):
        yield finding("Its metadata is not a dict of texts, as the format wants.", "Put each value in quotes.")
    for key in prompt.skill.front_matter if prompt.skill.placeholders is None else ():
        if key not in (*_SKILL_KEYS, "arguments") and (meant := nearest(key, _SKILL_KEYS)):
            yield finding(f"{key!r} becomes a key of the front matter.", f"Did you mean {meant.replace('-', '_')}?")
    if lines > _MOST_SKILL_LINES:
        problem = f"Its skill has {lines:,} lines, and the format advises at most {_MOST_SKILL_LINES}."
        yield finding(problem, "Move details into files beside it, with skill(files=...).", given_level="note")
    names = side_files(prompt.home.folder, prompt.skill.files) if prompt.skill.files else ()
    if hidden := list(filter(is_hidden, names)):
        problem, fix = f"Its skill leaves out {some_of(hidden)}.", "To take them, ignore this rule in its cell."
        yield Finding("hidden-file", prompt.name, problem, fix, location.first(r"\bfiles\b"))
