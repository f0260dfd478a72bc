"""Tells from a failed render's error whether the author is at fault, or a value that the audit made up."""

import json
import re
from urllib.parse import unquote

from jinja2 import UndefinedError
from mcp.types import INVALID_PARAMS

from ..clients.connection import Values
from ..runtime.arguments.signature import Signature
from ..runtime.errors import ErrorKind, RequestError


def names(error: RequestError, value: str) -> bool:
    """Whether the error is about this value."""
    if error.code == INVALID_PARAMS:
        return _has_word(unquote(error.message), value)
    if value.lstrip("-").isdigit():  # A crash's words can hold any number by chance.
        return isinstance(error.cause, KeyError) and value in map(str, error.cause.args)
    return _has_word(str(error.cause if error.kind is ErrorKind.CRASH else error.message), value)


def _has_word(text: str, word: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text))


def argument_without_choices(error: RequestError, signature: Signature) -> str:
    """Empty for any other error, and for the argument of a resource or a prompt that this one uses."""
    name = error.data["arguments"][0] if error.kind is ErrorKind.NO_CHOICES else ""
    return name if name in signature.arguments else ""


def is_a_bug(error: RequestError) -> bool:
    """A mistake that no better value would avoid, such as a misspelt name."""
    cause = error.cause
    if isinstance(cause, AttributeError | UndefinedError):
        # A lookup of a made-up value gives None, and splitting it gives too short a list.
        name = getattr(cause, "name", None)
        return name is None or (isinstance(name, str) and getattr(cause, "obj", None) is not None)
    if isinstance(cause, TypeError):
        # So is `lookup(value)[0]`. Unlike the two above, a TypeError has no field for its object.
        return not str(cause).startswith("'NoneType' object is not")
    return error.kind is ErrorKind.MISTAKE or isinstance(cause, NameError | ImportError)


def blames_a_stand_in(error: RequestError, made_up: Values, some_render: bool) -> bool:
    """An author's refusal, or a parser's, may not name the value."""
    if any(names(error, text) for text in made_up.values()):
        return True
    return bool(made_up) and not some_render and (error.kind is ErrorKind.REFUSED or _is_from_a_parser(error.cause))


def _is_from_a_parser(cause: BaseException | None) -> bool:
    return isinstance(cause, json.JSONDecodeError | SyntaxError) or type(cause).__name__.endswith("ParseError")
