"""The kit's errors, and the wording that they share."""

import difflib
import linecache
import sys
import traceback
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from types import TracebackType
from typing import Any

from mcp import MCPError
from mcp.types import INTERNAL_ERROR, INVALID_PARAMS

TEMPLATE_FILE = "<template "
"""How the file name of a compiled template starts."""

_MACHINERY = {
    __name__.partition(".")[0],
    "prompt_kit",
    "jinja2",
    "asyncio",
    "concurrent",
    "contextlib",
    "functools",
    "IPython",
}


@dataclass(frozen=True)
class Place:
    """A line of the author's text."""

    owner: str
    number: int
    text: str

    def __str__(self) -> str:
        return f"{self.owner}, line {self.number}:\n    {shorten(self.text.strip(), 160)}"


class KitError(Exception):
    """An error whose words are enough: it is shown with the author's lines and none of the kit's."""

    def explain(self) -> str:
        return str(self)

    def _render_traceback_(self) -> list[str]:
        return [*author_lines(self.__traceback__), f"{type(self).__name__}: {self.explain()}"]


class DefinitionError(KitError, ValueError):
    """A mistake in a prompt, resource or partial."""

    def __init__(self, problem: str, place: Place | None = None, *, argument: str | None = None) -> None:
        super().__init__(problem)
        self.problem, self.place, self.argument = problem, place, argument

    def __str__(self) -> str:
        return f"{self.problem}\n  {self.place}" if self.place else self.problem


class RequestError(KitError, MCPError):
    """An error reply. The client gets `message`; the notes are for the author alone."""

    @property
    def detail(self) -> str:
        return "\n".join(getattr(self, "__notes__", ()))

    def explain(self) -> str:
        return f"{self.message}\n{self.detail}".rstrip()

    def log(self) -> None:
        """Tells whoever runs the server of a failure on its side."""
        if self.code == INTERNAL_ERROR:
            with suppress(OSError, ValueError):  # The client may have closed stderr.
                print(self.explain(), file=sys.stderr, flush=True)


class InvalidArgument(RequestError):
    """Raise this to tell the person who picked the prompt what is wrong with their input."""

    def __init__(self, message: str, data: dict[str, Any] | None = None) -> None:
        super().__init__(INVALID_PARAMS, str(message), data)


class Fault(RequestError):
    """The server's side failed, for a reason that a client may be told."""

    def __init__(self, message: str) -> None:
        super().__init__(INTERNAL_ERROR, message)


def reply_for(error: BaseException, subject: str) -> RequestError:
    """What a client is told when working on `subject` raised `error`."""
    detail = author_lines(error.__traceback__)
    reply: RequestError
    if isinstance(error, MCPError) and error.code == INVALID_PARAMS:
        reply = InvalidArgument(error.message, error.data)
    elif isinstance(error, Fault):
        reply = Fault(f"{subject} failed: {error.message}")
    elif isinstance(error, DefinitionError):
        reply = Fault(f"{subject} failed: {error.problem}")
        detail += [f"  {error.place}"] if error.place else []
    else:
        # The error's own words can hold secrets, so only its kind goes out.
        reply = Fault(f"{subject} failed: {type(error).__name__}")
        detail += ["".join(traceback.format_exception_only(error)).rstrip()]
        if "same thread" in detail[-1]:
            detail += ["Requests run on worker threads. Make that object inside the function that uses it."]
    for note in [*detail, *(getattr(error, "__notes__", ()) if isinstance(error, KitError) else ())]:
        reply.add_note(note)
    return reply


def author_lines(trace: TracebackType | None) -> list[str]:
    """The frames of a traceback that the author wrote or called, the innermost twelve."""
    lines = []
    for frame, number in traceback.walk_tb(trace):
        filename, function = frame.f_code.co_filename, frame.f_code.co_name
        module = str(frame.f_globals.get("__name__"))
        if filename.startswith(TEMPLATE_FILE):
            owner = filename.removeprefix(TEMPLATE_FILE).removesuffix(">")
        elif module.partition(".")[0] in _MACHINERY:
            continue
        elif module == "__main__":
            owner = "this cell" if function == "<module>" else f"in {function}()"
        else:
            owner = f"in {function}() of {module}"
        lines.append(f"  {Place(owner, number, linecache.getline(filename, number))}".rstrip())
    return lines[-12:]


def check_texts(owner: str, **fields: object) -> None:
    """For optional fields that are listed: the SDK refuses a whole list over one of the wrong type."""
    for name, value in fields.items():
        if value is not None and not isinstance(value, str):
            raise DefinitionError(f"The {name} of {owner} is {type(value).__name__}. Give a string, or None.")


def nearest(word: str, options: Iterable[str]) -> str | None:
    by_folded = {option.casefold(): option for option in options}
    matches = difflib.get_close_matches(word[:100].casefold(), list(by_folded)[:5000], n=1)
    return by_folded[matches[0]] if matches else None


def hint(word: str, options: Iterable[str], plural: str) -> str:
    """The nearest of `options` to a word that is not among them, else some of them."""
    known = list(options)
    if match := nearest(word, known):
        return f"Did you mean {match!r}?"
    return f"The {plural} are {some_of(known)}." if known else f"There are no {plural}."


def some_of(options: list[str], most: int = 8) -> str:
    shown = ", ".join(quoted(option) for option in options[:most])
    return f"{shown} and {len(options) - most:,} more" if len(options) > most else shown


def quoted(text: str) -> str:
    return repr(shorten(text, 120))


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"
