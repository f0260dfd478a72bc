"""The rules for tools, and for the names by which prompts point a model to them."""

import difflib
import re
from collections.abc import Collection, Iterator
from functools import partial

from ..notebook.session.session import Session
from ..runtime.catalog.tools import Tool
from ..runtime.content.results import Failed, content_size, text_of
from ..runtime.errors import RequestError
from ..runtime.hints import shorten
from ..runtime.limits import size_text
from ..runtime.options import Serving
from ..runtime.text import Json, to_json
from .findings import Finding
from .locations import Location
from .result_rules import LARGE_BYTES, LARGE_CHARACTERS
from .secrets import SecretFinder

LONGEST_NAME = 64
_LIKE_A_NAME = re.compile(r"(?<![\w/.-])(?:[A-Za-z]\w*(?:[-_]+\w+|[A-Z]\w*)+|(?<=`)\w+(?=[`(]))(?![\w/-]|\.\w)")
_CLOSE = 0.88


def lint_tool(tool: Tool, session: Session, location: Location, serving: Serving) -> Iterator[Finding]:
    finding, listing = partial(Finding, subject=tool.name, place=location.place), tool.listing()
    twin = next((each for each in session.registry.tools.values() if each.description == tool.description), tool)
    if not (tool.description or "").strip():
        problem = "The tool has no description, so a model cannot tell when to call it."
        yield finding("missing-description", problem=problem, fix="Give the function a docstring.")
    elif twin is not tool:
        problem = f"The tool has the same description as {twin.name!r}, so a model cannot choose between them."
        yield finding("missing-description", problem=problem, fix="Say in each docstring when to call that one.")
    for name, schema in listing["inputSchema"]["properties"].items():
        if not schema.get("description"):
            problem = f"The parameter {name!r} has no description."
            fix = f'Add "{name}: ..." under "Args:" in the docstring.'
            yield finding("missing-description", problem=problem, fix=fix, place=location.of_argument(name))
    if "." in tool.name or len(tool.name) > LONGEST_NAME:
        problem = f"Some clients rewrite or refuse a tool's name with a dot, or of over {LONGEST_NAME} characters."
        yield finding("rewritten-name", problem=problem, fix="Give it another with name=.")
    if serving.is_tool(tool.name) and tool.name in session.registry.prompts:
        problem = "A prompt has this name too, so --tools cannot offer that prompt."
        yield finding("defined-twice", problem=problem, fix="Rename the tool or the prompt.")


def try_examples(tool: Tool, session: Session, location: Location, secret_finder: SecretFinder) -> Iterator[Finding]:
    """A tool that may write is not called. Its examples are only held against its parameters."""
    for index, example in enumerate(tool.examples):
        finding = partial(Finding, subject=tool.name, place=location.of_example(index))
        result, given = _tried(tool, example, session), shorten(to_json(example), 200)
        text = "\n".join(text_of(each) or "" for each in result.get("content", ()))
        if result.get("isError"):
            detail = result.error.explain() if isinstance(result, Failed) else text
            problem, fix = f"Example {index + 1} fails, with {given}.", "Fix its values, or the line that raised."
            yield finding("example-fails", problem=problem, fix=fix, detail=detail)
        if (size := sum(map(content_size, result.get("content", ())))) > LARGE_BYTES or len(text) > LARGE_CHARACTERS:
            problem = f"The result with {given} is too large for a model: {size_text(size)}."
            fix = "Take a limit as a parameter, and give it a low default."
            yield finding("large-result", problem=problem, fix=fix)
        for kind, *_ in list(secret_finder.find(text))[:1]:
            problem = f"The result with {given} holds what looks like a secret: {kind}."
            yield finding("secret", problem=problem, fix="The model gets it. Keep it out of the result.")


def _tried(tool: Tool, example: Json, session: Session) -> Json:
    if tool.read_only:
        return session.connection.request("tools/call", {"name": tool.name, "arguments": example})
    try:
        seconds = session.kit.limits.render_seconds
        session.registry.calls.new(tool.label, partial(tool.signature.values, example), seconds).result()
    except RequestError as error:
        return Failed(error)
    return {}


def misspelt_tools(text: str, tools: Collection[str], others: Collection[str]) -> dict[str, str]:
    """Each word that is nearly a tool's name, with that name. `others` are the names of prompts and arguments."""
    by_letters = {_letters(name): name for name in tools}
    words = (each.rpartition("__")[2] for each in dict.fromkeys(_LIKE_A_NAME.findall(text if tools else "")))
    return {
        word: by_letters[close[0]]
        for word in words
        if word not in tools and word not in others and word.casefold() not in tools
        if (close := difflib.get_close_matches(_letters(word), by_letters, 1, _CLOSE))
    }


def _letters(name: str) -> str:
    return re.sub(r"[-_.]", "", name).casefold()
