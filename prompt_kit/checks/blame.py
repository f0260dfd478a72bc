"""Reads a failed render's error, to tell the author's fault from that of a value which the audit made up."""

import re
from urllib.parse import unquote

from mcp.types import INVALID_PARAMS

from ..runtime.errors import RequestError
from .sampling import Values

_PARSING = re.compile(r"^[\w.]*\b(?:JSONDecode|Syntax|Parse)Error:", re.MULTILINE)
_SLIP = re.compile(
    r"^[\w.]*\b(?:Name|UnboundLocal|Import|ModuleNotFound|Type|Attribute|Undefined)Error: (?!.*(?:None|no element))",
    re.MULTILINE,
)


def _words(error: RequestError) -> str:
    """What was raised, less the traceback's lines of code."""
    if error.code == INVALID_PARAMS:
        return unquote(error.message)
    return "\n".join(line for line in error.explain().split("\n") if not line.startswith(" "))


def names(error: RequestError, value: str) -> bool:
    if error.code != INVALID_PARAMS and value.lstrip("-").isdigit():  # A crash's words can hold any number by chance.
        return bool(re.search(rf"^KeyError: '?{value}'?$", _words(error), re.MULTILINE))
    return bool(re.search(rf"(?<!\w){re.escape(value)}(?!\w)", _words(error)))


def is_authors_refusal(error: RequestError) -> bool:
    """The kit's own refusals carry data."""
    return error.code == INVALID_PARAMS and not error.data


def lacks_choices(error: RequestError) -> str:
    """The argument whose source gave nothing, if that is the error."""
    return str(error.data["arguments"][0]) if error.data and error.message.endswith("there are none now.") else ""


def is_a_slip(error: RequestError) -> bool:
    """A mistake that a better value would not mend, such as a misspelt name."""
    return error.code != INVALID_PARAMS and bool(_SLIP.search(_words(error)))


def blames_a_stand_in(error: RequestError, made_up: Values, some_render: bool) -> bool:
    """An author's refusal, or a parser's, may not name the value."""
    if any(names(error, text) for text in made_up.values()):
        return True
    return bool(made_up) and not some_render and (is_authors_refusal(error) or bool(_PARSING.search(_words(error))))
