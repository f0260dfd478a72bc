"""The kit's filters, and Jinja's own made to read a value as a template shows it."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

import jinja2

from ..text import as_text, fence, in_order, to_json
from .jinja_internals import attribute_getter, position_of_value

# These would call str() on their input, which shortens a table and turns None into a word.
_ON_TEXT = (
    *("capitalize", "center", "e", "escape", "indent", "lower", "replace"),
    *("striptags", "title", "trim", "truncate", "upper", "wordcount", "wordwrap"),
)
# These would follow a set's own order, which differs between the kernel and the server.
_ON_ITEMS = ("batch", "first", "list")


def kit_filters(jinjas: Mapping[str, Callable[..., Any]]) -> dict[str, Callable[..., Any]]:
    own: dict[str, Callable[..., Any]] = {"fence": fence, "tojson": to_json, "string": as_text}
    own |= {"join": _join, "format": _format, "in_order": in_order}
    own |= {name: _reading_through(as_text, jinjas[name]) for name in _ON_TEXT}
    return own | {name: _reading_through(in_order, jinjas[name]) for name in _ON_ITEMS}


def _reading_through(prepare: Callable[[Any], Any], original: Callable[..., Any]) -> Callable[..., Any]:
    at = position_of_value(original)

    @wraps(original)
    def prepared(*args: Any, **kwargs: Any) -> Any:
        return original(*args[:at], prepare(args[at]), *args[at + 1 :], **kwargs)

    return prepared


@jinja2.pass_environment
def _join(environment: jinja2.Environment, items: Any, d: Any = "", attribute: str | int | None = None) -> str:
    return as_text(d).join(map(as_text, map(attribute_getter(environment, attribute), in_order(items))))


def _format(pattern: Any, *args: Any, **kwargs: Any) -> str:
    def shown(value: Any) -> Any:
        return value if hasattr(value, "__float__") and not hasattr(value, "__len__") else as_text(value)

    return as_text(pattern) % ({name: shown(value) for name, value in kwargs.items()} or tuple(map(shown, args)))
