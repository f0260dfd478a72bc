"""The kit's filters, and Jinja's filters and tests made to read a value as a template shows it.

Each of Jinja's filters is classed here by how it reads its input. One that is in no class is not offered.
"""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

import jinja2
from jinja2.filters import make_attrgetter

from ..text import as_item, fence, in_order, to_json
from . import values
from .rendering import check_size
from .sizes import CAPS, modulo
from .values import awaited_items, no_function, reached, shown

Function = Callable[..., Any]

_USUAL_INDENT = 8


def _ordered_items(value: Any) -> Any:
    return awaited_items(in_order(value))


def _first_items(value: Any) -> Any:
    return in_order(no_function(value))


_UNCHANGED = ("attr", "d", "default")
# How each of the others reads its input. Jinja would call str(), which shortens a table and turns None into a word,
# and would follow a set's own order, which differs between the kernel and the server.
_READERS: dict[Function, tuple[str, ...]] = {
    shown: (
        *("capitalize", "center", "e", "escape", "indent", "lower", "replace"),
        *("striptags", "title", "trim", "truncate", "upper", "wordcount", "wordwrap"),
    ),
    values.for_str: ("forceescape", "pprint", "safe", "urlencode", "urlize", "xmlattr"),
    no_function: (
        *("abs", "count", "dictsort", "filesizeformat", "float", "int"),
        *("items", "last", "length", "random", "round"),
    ),
    _first_items: ("first",),
    _ordered_items: ("batch", "list"),
    awaited_items: (
        *("groupby", "map", "max", "min", "reject", "rejectattr", "reverse"),
        *("select", "selectattr", "slice", "sort", "sum", "unique"),
    ),
}


def kit_filters(jinjas: Mapping[str, Function]) -> dict[str, Function]:
    filters = {name: jinjas[name] for name in _UNCHANGED}
    for read, names in _READERS.items():
        filters |= {name: _guarded(jinjas[name], read, CAPS.get(name)) for name in names}
    return filters | {"fence": _fence, "format": _format, "join": _join, "string": shown, "tojson": _tojson}


def _guarded(original: Function, read: Function, cap: Function | None) -> Function:
    def guarded(value: Any, args: tuple[Any, ...], kwargs: dict[str, Any], *first: Any) -> Any:
        value = read(value)
        if cap:
            cap(value, *args, **kwargs)
        return reached(original(*first, value, *args, **kwargs))

    if hasattr(original, "jinja_pass_arg"):  # It takes the environment or the context first.
        return wraps(original)(lambda first, value, /, *args, **kwargs: guarded(value, args, kwargs, first))
    return wraps(original)(lambda value, /, *args, **kwargs: guarded(value, args, kwargs))


@jinja2.pass_environment
def _join(environment: jinja2.Environment, items: Any, d: Any = "", attribute: str | int | None = None) -> str:
    items = values.loop_items(items)
    if attribute is not None:
        items = map(make_attrgetter(environment, attribute), items)
    texts, separator = [item if type(item) is str else shown(item, as_item) for item in items], shown(d)
    check_size(sum(map(len, texts)) + len(separator) * len(texts))
    return separator.join(texts)


def _format(pattern: Any, *args: Any, **kwargs: Any) -> Any:
    def argument(value: Any) -> Any:
        return value if hasattr(type(value), "__float__") and not hasattr(type(value), "__len__") else shown(value)

    named = {name: argument(value) for name, value in kwargs.items()}
    return modulo(shown(pattern), named or tuple(map(argument, args)))


def _tojson(value: Any, indent: Any = None) -> str:
    value = values.printable(value)
    if isinstance(indent, int) and indent > _USUAL_INDENT:
        check_size((len(to_json(value, 1)) - len(to_json(value, 0)) + 1) * indent)  # That many levels are indented.
    return to_json(value, indent)


def _fence(value: Any, language: Any = "") -> str:
    return fence(shown(value), shown(language))
