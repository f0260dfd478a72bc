"""What the Tab key offers on a magic's line and in a prompt cell."""

import re
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from typing import Any

from ...notebook.session.session import Session
from ...notebook.syntax.cells import CELL_MAGIC, PARSERS
from ...notebook.syntax.expressions import HEADER_NAMES
from ...notebook.syntax.magic_line import as_word, split_words
from ...runtime.arguments.ranking import ranked
from ...runtime.content.parts import CONTENT_KINDS, OPTIONS
from ...runtime.kit_error import KitError
from ...runtime.templates.parser import JINJA_TAGS, LOOP_CONTROLS, ROLES
from ...runtime.templates.sandbox import SANDBOX
from ..verbs.dispatch import offered
from .internals import wrap_method

Offer = tuple[str, Iterable[str]]
"""The text to replace, and what it could become."""

_VERB_LINE = re.compile(r"\s*%prompt\s")
_LAST_WORD = re.compile(r"""(?<!\S)(?:[\w-]+=)?(?:"[^"]*|'[^']*|\S*)$""")
_QUOTES = "\"'"
_HEADER_STARTS = ("example(", "global ", "skill(")
_SKILL_KEYWORDS = ("auto", "files", "shell", "allowed_tools", "compatibility", "description", "license", "name")
_TAGS = [*ROLES, *CONTENT_KINDS, *JINJA_TAGS, *LOOP_CONTROLS, "else", "elif", "raw"]
_END_TAGS = [f"end{tag}" for tag in ("if", "for", "raw", "block", "macro", "call", "filter", "set", "with")]
_TYPES = ["str", "int", "float", "bool", "list", *sorted(HEADER_NAMES)]

Suggest = Callable[[str, str, dict[str, str]], list[str]]
"""From an argument's name, the typed text and the other arguments, to its values."""

_RULE = re.compile(r"^---[ \t]*$", re.MULTILINE)
_LIKE_A_HEADER = re.compile(r"""\s*(?:["']|example\(|skill\(|global |[a-z_]\w* ?:|\w*\Z)(?!.*\{[{%])""", re.DOTALL)
"""For the text above the cursor in a cell that has no --- line yet."""


def answer_tab(kernel: Any, session: Session, undo: ExitStack) -> None:
    """In the kernel's own handler, since Colab's IPython has no matcher that sees the whole cell."""

    def do_complete(usual: Callable[[str, int], Any], code: str, cursor_pos: int) -> Any:
        if (found := completions(session, code, code[:cursor_pos])) is None:
            return usual(code, cursor_pos)
        fragment, words = found
        words = words or [fragment]  # Or JupyterLab could put a word of the header into the midst of prose.
        start = cursor_pos - len(fragment)
        types = [{"start": start, "end": cursor_pos, "text": word, "type": "keyword"} for word in words]
        reply = {"status": "ok", "matches": words, "cursor_start": start, "cursor_end": cursor_pos}
        return reply | {"metadata": {"_jupyter_types_experimental": types}}

    wrap_method(kernel, "do_complete", do_complete, undo)


def completions(session: Session, cell: str, before: str) -> tuple[str, list[str]] | None:
    """`before` is the cell up to the cursor. None leaves the matter to IPython."""
    line, magic = before.rpartition("\n")[2], CELL_MAGIC.match(before)
    offer: Offer | None = None
    with suppress(KitError):
        if magic and "\n" not in before.lstrip():
            offer = _on_magic_line(session, magic["kind"], line) if magic["line"] else None
        elif magic and magic["kind"] != "resource":
            offer = _in_cell(session, cell, before)
        elif not magic and _VERB_LINE.match(line):
            offer = _on_verb_line(session, line)
    if offer is None:
        return None
    fragment, words = offer
    known = list(dict.fromkeys(words))
    # A value with a space comes in quotes, whether or not they were typed.
    typed = fragment.lstrip(_QUOTES)
    return fragment, [word for word in known if word.lstrip(_QUOTES).startswith(typed)] or ranked(known, typed)


def _words_and_fragment(line: str) -> tuple[list[str], str]:
    """The finished words after the magic, and the one at the cursor, whose quote may still be open."""
    fragment = _LAST_WORD.search(line)
    assert fragment
    return split_words(line[: fragment.start()])[1:], fragment[0]


def _on_magic_line(session: Session, kind: Any, line: str) -> Offer:
    words, fragment = _words_and_fragment(line)
    flags = PARSERS[kind]().flags
    if words and words[-1] in flags and words[-1] not in ("--raw", "--quiet"):
        return fragment, []
    if kind != "prompt" or not words or fragment.startswith("-"):
        return fragment, flags
    if words[0] not in session.registry.prompts:  # Its arguments are known once its cell has run.
        return fragment, [] if fragment else flags
    names, suggest = _arguments_of(session, words[0])
    fragment, pairs = _pairs(names, suggest, words[1:], fragment)
    return fragment, [*pairs, *([] if line[-1:].strip() else flags)]


def _pairs(names: list[str], suggest: Suggest, given: list[str], fragment: str) -> Offer:
    others = dict(word.split("=", 1) for word in given if "=" in word)
    name, equals, typed = fragment.partition("=")
    if not equals:
        return fragment, [f"{each}=" for each in names if each not in others]
    return typed, map(as_word, suggest(name, typed.lstrip(_QUOTES), others) if name in names else [])


def _on_verb_line(session: Session, line: str) -> Offer | None:
    (words, fragment), verbs = _words_and_fragment(line), offered(command=False)
    if not words or words[0] not in verbs:
        return fragment, [] if words else verbs
    parser = verbs[words[0]].parser(command=False)
    if fragment.startswith("-"):
        return fragment, parser.flags
    kind, choices, given = parser.expected_after(words[1:])
    registry = session.registry
    prompts, resources = sorted(registry.prompts), registry.public_resources()
    words_of = {
        "": parser.flags,
        "NAME": prompts,
        "PROMPT": prompts,
        "called": sorted(registry.tools),
        "shown": [*prompts, *sorted(registry.tools), *(each.uri for each in resources)],
        "completed": [*prompts, *(each.uri for each in resources if each.is_template)],
        "defined": [name for _, name in registry.defined()],
        "M": [each.name for each in session.model_choice.models],
    }
    if choices or kind in words_of:
        return fragment, choices or words_of[kind]
    if kind not in ("ARG", "ARG=VALUE", "typed"):
        return None  # IPython completes paths.
    is_tool = (
        words[0] == "call" or "--tool" in words or (words[0] == "show" and given[0] in registry.tools.keys() - prompts)
    )
    names, suggest = _arguments_of(session, given[0], is_tool=is_tool)
    if kind == "ARG=VALUE" or "=" in fragment:
        return _pairs(names, suggest, given[1:], fragment)
    if kind == "ARG":
        return fragment, names
    values = suggest(given[1], fragment.lstrip(_QUOTES), {}) if len(given) == 2 else []
    _, pairs = _pairs([name for name in names if name != given[1]], suggest, given[2:], fragment)
    return fragment, [*map(as_word, values), *(pairs if fragment or not values else [])]


def _in_cell(session: Session, cell: str, before: str) -> Offer | None:
    is_prompt = cell.lstrip().startswith("%%prompt")
    rule = _RULE.search(cell) if is_prompt else None
    is_unfinished = is_prompt and not rule and _LIKE_A_HEADER.match(before.lstrip().partition("\n")[2])
    header = cell[: rule.start()] if rule else cell if is_unfinished else ""
    arguments = re.findall(r"^(\w+) ?:", header, re.MULTILINE)
    line = before.rpartition("\n")[2]
    word = re.split(r"\W", line)[-1]
    if is_unfinished or len(before) < len(header):
        if word == line and (starts := [each for each in _HEADER_STARTS if word and each.startswith(word)]):
            return word, starts
        if re.fullmatch(r"global [\w, ]*", line):
            return word, sorted(name for name in session.namespace if name.startswith(word) and name[:1] != "_")
        if word == line and is_unfinished:
            return word, []  # It may as well be the first word of the text.
        if re.fullmatch(r"example\((.*[,(] *)?\w*", line):
            return word, [f"{name}=" for name in arguments]
        if re.fullmatch(r"skill\((.*[,(] *)?\w*", line):
            return word, [f"{name}=" for name in _SKILL_KEYWORDS]
        types = [name for name in _TYPES if name.startswith(word)]
        return (word, types) if types and re.fullmatch(r"\w+ ?: *\w*", line) else None  # The rest is Python.
    opening = max(before.rfind("{{"), before.rfind("{%"))
    if opening <= max(before.rfind("}}"), before.rfind("%}")):
        return word, []
    declared = " ".join(re.findall(r"^global (.*)", header, re.MULTILINE))
    local = " ".join(re.findall(r"\{%-? *(?:for|set) +([\w, ]+?) *(?: in |=|%\})", before))
    used = [] if arguments else re.findall(r"\{\{-? *(\w+)\W", cell[:opening] + cell[len(before) :])
    return _in_tag(session, before[opening:], word, [*arguments, *re.findall(r"\w+", f"{declared} {local}"), *used])


def _in_tag(session: Session, tag: str, word: str, variables: list[str]) -> Offer | None:
    registry = session.registry
    if re.fullmatch(r"\{%[-+]?\s*\w*", tag):
        return word, [*_TAGS, *_END_TAGS]
    if quoted := re.fullmatch(r"""\{%[-+]?\s*(\w+)\s+(file=)?["']([^"']*)""", tag):
        name, is_file, typed = quoted.groups()
        if is_file:
            return None  # IPython completes paths.
        if name == "link":
            return typed, [each.uri for each in registry.public_resources()]
        return typed, sorted(registry.resources if name in CONTENT_KINDS else registry.partials)
    if re.search(r"\|\s*\w*$", tag):
        return word, sorted(SANDBOX.filters.keys() - {"or_global"})
    is_content = re.match(rf"\{{%[-+]?\s*({'|'.join(CONTENT_KINDS)})\s", tag)
    return word, [*variables, *(f"{option}=" for option in OPTIONS if is_content)]


def _arguments_of(session: Session, target: str, *, is_tool: bool = False) -> tuple[list[str], Suggest]:
    entry = session.connection.entry(target, is_tool=is_tool)

    def suggest(name: str, typed: str, others: dict[str, str]) -> list[str]:
        return session.connection.complete(entry, name, typed, others).values

    return [each.name for each in entry.fields], suggest
