"""The errors of a definition and of a request."""

import sys
import traceback
from collections.abc import Iterable
from contextlib import suppress
from enum import Enum, auto
from typing import Any, Self

from mcp import MCPError
from mcp.types import INTERNAL_ERROR, INVALID_PARAMS

from .hints import hint, quoted
from .kit_error import KitError, Place, author_lines


class DefinitionError(KitError, ValueError):
    """A mistake in a prompt, tool, resource or partial."""

    def __init__(self, problem: str, place: Place | None = None, *, argument: str | None = None) -> None:
        super().__init__(problem)
        self.problem, self.place, self.argument = problem, place, argument

    def __str__(self) -> str:
        return f"{self.problem}\n  {self.place}" if self.place else self.problem


class ErrorKind(Enum):
    REFUSED = auto()
    """The author's code, or a limit, would not take the input."""
    MISSING_ARGUMENTS = auto()
    INVALID_VALUE = auto()
    NO_CHOICES = auto()
    """An argument's source gave nothing to choose from."""
    UNKNOWN_NAME = auto()
    MISTAKE = auto()
    """The definition is wrong, whatever the input."""
    CRASH = auto()
    """The author's code raised, and `cause` is what it raised."""
    OTHER = auto()


class RequestError(KitError, MCPError):
    """An error reply. The client gets `message`; the kind, the cause and the notes are for the author's side."""

    kind = ErrorKind.OTHER
    cause: BaseException | None = None

    def of_kind(self, kind: ErrorKind) -> Self:
        self.kind = kind
        return self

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

    kind = ErrorKind.REFUSED

    def __init__(self, message: str, data: dict[str, Any] | None = None) -> None:
        super().__init__(INVALID_PARAMS, str(message), data)


class ToolError(InvalidArgument):
    """Raise this in a tool, and its text reaches the model."""


class Fault(RequestError):
    """The server's side failed, for a reason that a client may be told."""

    def __init__(self, message: str) -> None:
        super().__init__(INTERNAL_ERROR, message)


def unknown_name(noun: str, name: str, known: Iterable[str], owner: str = "") -> InvalidArgument:
    problem = f"Unknown {noun} {quoted(name)}{owner and f' for {owner}'}. {hint(name, known, f'{noun}s')}"
    return InvalidArgument(problem).of_kind(ErrorKind.UNKNOWN_NAME)


def timeout_error(subject: str, seconds: float) -> Fault:
    error = Fault(f"{subject} failed: timeout, at the limit of {seconds:g} s.")
    error.error.data = {"timeout": seconds}
    return error


def is_timeout(wire_error: dict[str, Any]) -> bool:
    """For an error as a client gets it. An author's own data travels only with -32602."""
    return wire_error["code"] == INTERNAL_ERROR and "timeout" in (wire_error.get("data") or {})


def reply_for(error: BaseException, subject: str) -> RequestError:
    """What a client is told when working on `subject` raised `error`."""
    detail = author_lines(error.__traceback__)
    reply: RequestError
    if isinstance(error, MCPError) and error.code == INVALID_PARAMS:
        reply = InvalidArgument(error.message, error.data)
    elif type(error).__name__ == "ToolError" and type(error).__module__.startswith(("mcp.", "fastmcp.")):
        reply = InvalidArgument(str(error))
    elif isinstance(error, Fault):
        reply = Fault(f"{subject} failed: {error.message}")
        reply.error.data = error.data
    elif isinstance(error, DefinitionError):
        reply = Fault(f"{subject} failed: {error.problem}").of_kind(ErrorKind.MISTAKE)
        detail += [f"  {error.place}"] if error.place else []
    else:
        # The error's own words can hold secrets, so only its kind goes out.
        reply = Fault(f"{subject} failed: {type(error).__name__}").of_kind(ErrorKind.CRASH)
        detail += ["".join(traceback.format_exception_only(error)).rstrip()]
        if type(error).__module__ == "sqlite3" and "same thread" in str(error):  # Every misuse has one class.
            detail.append(
                "Requests run on worker threads. If the connection was opened before `%load_ext prompt_kit`, "
                "run its cell again. Otherwise open it inside the function that uses it."
            )
    reply.cause = error
    if isinstance(error, InvalidArgument | Fault):
        reply.kind, reply.cause = error.kind, error.cause or error
    for note in [*detail, *(getattr(error, "__notes__", ()) if isinstance(error, KitError) else ())]:
        reply.add_note(note)
    return reply


def check_texts(owner: str, **fields: object) -> None:
    """For optional fields that are listed: the SDK refuses a whole list over one of the wrong type."""
    for name, value in fields.items():
        if value is not None and not isinstance(value, str):
            raise DefinitionError(f"The {name} of {owner} is {type(value).__name__}. Give a string, or None.")
