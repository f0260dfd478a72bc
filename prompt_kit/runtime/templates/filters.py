"""The kit's filters, and Jinja's filters and tests made to read a value as a template shows it and to pay their way.

Each of Jinja's is classed here by how it reads its input. One that is in no class is not offered.
"""

import json
from collections.abc import Callable, Iterator, Mapping, Sized
from functools import wraps
from typing import Any

import jinja2

from ..text import fence, in_order, to_json
from . import costs
from .awaiting import ORDINARY, reached
from .formatting import percent
from .hashing import pay_for_key
from .jinja_internals import attribute_getter, position_of_value
from .methods import pay_for
from .operators import modulo, scanned
from .rendering import STEP, build, spend
from .values import Printable, awaited_items, loop_items, refuse_function, shown

Function = Callable[..., Any]

_USUAL_INDENT = 8


def _itself(value: Any) -> Any:
    refuse_function(value)
    return value


def _number(value: Any) -> Any:
    if isinstance(value, str):
        spend(len(value))
    elif type(value) is not float:
        costs.arithmetic(costs.bits_of(_itself(value)))
    return value


def _whole(value: Any) -> Any:
    """For a filter that writes out all that its input holds, in a way of its own."""
    printable = Printable(value)
    spend(printable.size * costs.BY_WORD // 2 + printable.indents * STEP)
    return printable.value


def _ordered_items(value: Any) -> Any:
    return awaited_items(in_order(value))


def _first_items(value: Any) -> Any:
    return value if type(value) is list else in_order(_itself(value))


def _reversible(value: Any) -> Any:
    return value if isinstance(value, str) else awaited_items(value)


def _pairs(value: Any) -> Any:
    spend(costs.length_of(_itself(value)) * STEP)
    if isinstance(value, dict) and not ORDINARY.issuperset(map(type, value.values())):
        return {key: reached(item) for key, item in value.items()}
    return value


_UNCHANGED = ("attr", "d", "default")
# How each of the others reads its input. Jinja would call str(), which shortens a table and turns None into a word,
# and would follow a set's own order, which differs between the kernel and the server.
_READERS: dict[Function, tuple[str, ...]] = {
    shown: (
        *("capitalize", "center", "e", "escape", "indent", "lower", "replace"),
        *("striptags", "title", "trim", "truncate", "upper", "wordcount", "wordwrap"),
    ),
    _whole: ("forceescape", "pprint", "safe", "urlencode", "urlize", "xmlattr"),
    _number: ("abs", "filesizeformat", "float", "int", "round"),
    _itself: ("count", "items", "last", "length", "random"),
    _first_items: ("first",),
    _ordered_items: ("batch", "list"),
    awaited_items: (
        *("groupby", "map", "max", "min", "reject", "rejectattr"),
        *("select", "selectattr", "slice", "sort"),
    ),
    _reversible: ("reverse",),
    _pairs: ("dictsort",),
}


def _as_python_shows(value: Any) -> str:
    return value if type(value) is str else str(Printable(value).value)


def _replacing(text: str, old: Any, new: Any, count: Any = None) -> None:
    costs.replacing(text, _as_python_shows(old), _as_python_shows(new), count)


def _linking(value: Any, *args: Any, **kwargs: Any) -> None:
    Printable([args, kwargs])
    costs.linking(str(value), *args, **kwargs)


# These can cost more than their input and their result show.
_PRICES: dict[str, Function] = {
    **dict.fromkeys(("striptags", "wordcount"), costs.by_word),
    "batch": costs.batching,
    "center": costs.padding,
    "indent": costs.indenting,
    "replace": _replacing,
    "round": costs.rounding,
    "slice": costs.slicing,
    "sort": costs.sorting,
    "title": costs.titling,
    "trim": costs.trimming,
    "urlize": _linking,
    "wordwrap": costs.wrapping,
}
_PICKING = ("first", "last", "max", "min", "random")
"""Their result is one of the items, and nothing new."""


def kit_filters(jinjas: Mapping[str, Function]) -> dict[str, Function]:
    filters = {name: jinjas[name] for name in _UNCHANGED}
    for read, names in _READERS.items():
        for name in names:
            filters[name] = _guarded(jinjas[name], read, _PRICES.get(name), builds=name not in _PICKING)
    own = {"fence": _fence, "format": _format, "join": _join, "string": shown, "sum": _sum, "tojson": _tojson}
    return filters | own | {"unique": _unique}  # type: ignore[return-value]


def _guarded(original: Function, read: Function, price: Function | None, *, builds: bool) -> Function:
    def guarded(value: Any, args: tuple[Any, ...], kwargs: dict[str, Any], *first: Any) -> Any:
        value = read(value)
        if price:
            price(value, *args, **kwargs)
        result = original(*first, value, *args, **kwargs)
        if type(result) is str and len(result) < STEP:
            return result
        if builds and result is not value:
            pay_for(result)
        return result if type(result) in ORDINARY else reached(result)

    if position_of_value(original):
        return wraps(original)(lambda first, value, /, *args, **kwargs: guarded(value, args, kwargs, first))
    return wraps(original)(lambda value, /, *args, **kwargs: guarded(value, args, kwargs))


@jinja2.pass_environment
def _join(environment: jinja2.Environment, items: Any, d: Any = "", attribute: str | int | None = None) -> str:
    items = loop_items(items)
    if attribute is not None:
        items = map(attribute_getter(environment, attribute), items)
    texts, separator = [item if type(item) is str else shown(item) for item in items], shown(d)
    build(sum(map(len, texts)) + len(separator) * (len(texts) - 1))
    return separator.join(texts)


@jinja2.pass_environment
def _sum(environment: jinja2.Environment, iterable: Any, attribute: str | int | None = None, start: Any = 0) -> Any:
    items = awaited_items(iterable)
    if attribute is not None:
        items = map(attribute_getter(environment, attribute), items)
    if isinstance(start, Sized):
        items = list(items)
        costs.adding_up([start, *items])
    return sum(items, start)


@jinja2.pass_environment
def _unique(environment: jinja2.Environment, value: Any, case_sensitive: Any = False, attribute: Any = None) -> Any:
    def first_of_each(items: Any) -> Iterator[Any]:
        seen = set()
        for item in items:
            key = key_of(item)
            if isinstance(key, str) and not case_sensitive:
                spend(len(key) // 4)
                key = key.lower()
            pay_for_key(key)
            if key not in seen:
                seen.add(key)
                yield item

    key_of = attribute_getter(environment, attribute)
    return first_of_each(awaited_items(value))


def _format(pattern: Any, *args: Any, **kwargs: Any) -> Any:
    def argument(value: Any) -> Any:
        return value if hasattr(value, "__float__") and not hasattr(value, "__len__") else shown(value)

    named = {name: argument(value) for name, value in kwargs.items()}
    return percent(shown(pattern), named or tuple(map(argument, args)))


def _tojson(value: Any, indent: Any = None) -> str:
    printable = Printable(value)
    if indent is not None:
        width = len(indent) if isinstance(indent, str) else costs.count_of(indent)
        # Only its JSON tells how many lines a table or a model has. That is worth finding out for a wide indent.
        lines = Printable(json.loads(to_json(printable.value))) if width > _USUAL_INDENT else printable
        build(max(lines.indents, 1) * width)
    return printable.checked(to_json(printable.value, indent))


def _fence(value: Any, language: Any = "") -> str:
    fenced = fence(shown(value), shown(language))
    build(len(fenced))
    return fenced


# These look at a value's type, or compare two values.
_UNCHANGED_TESTS = (
    *("boolean", "callable", "defined", "escaped", "false", "filter", "float", "integer", "iterable", "mapping"),
    *("none", "number", "sameas", "sequence", "string", "test", "true", "undefined"),
    *("==", "!=", "<", "<=", ">", ">=", "eq", "equalto", "ge", "greaterthan", "gt", "le", "lessthan", "lt", "ne"),
)


def kit_tests(jinjas: Mapping[str, Any]) -> dict[str, Function]:
    return {name: jinjas[name] for name in _UNCHANGED_TESTS} | {
        # On a text, % fills in a pattern.
        "odd": lambda value: modulo(value, 2) == 1,
        "even": lambda value: modulo(value, 2) == 0,
        "divisibleby": lambda value, num: modulo(value, num) == 0,
        "in": lambda value, seq: value in scanned(seq),
        "lower": lambda value: scanned(_as_python_shows(value)).islower(),
        "upper": lambda value: scanned(_as_python_shows(value)).isupper(),
    }
