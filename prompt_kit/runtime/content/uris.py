"""URI templates: reading one, and filling its slots."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from mcp import UriTemplate
from mcp.shared.uri_template import InvalidUriTemplate

from ..errors import DefinitionError
from ..text import as_typed


def parse_uri(uri: str) -> UriTemplate:
    try:
        return UriTemplate.parse(uri)
    except InvalidUriTemplate as error:
        raise DefinitionError(f"{uri!r} is not a URI template: {error}. Write slots as {{name}}.") from None


def repeated_keys(pattern: UriTemplate, uri: str) -> dict[str, list[str]]:
    """The values, still encoded, of each query key that comes more than once. The SDK's match keeps only the first."""
    found: dict[str, list[str]] = {}
    for pair in uri.partition("#")[0].partition("?")[2].split("&"):
        name, _, text = pair.partition("=")
        if name in pattern.query_variable_names:
            found.setdefault(name, []).append(text)
    return {name: list(filter(None, texts)) for name, texts in found.items() if len(texts) > 1 and any(texts)}


def fill_uri(pattern: UriTemplate, values: Mapping[str, Any]) -> str:
    slots: dict[str, str | list[str]] = {}
    for variable in pattern.variables:
        value = values.get(variable.name)
        if variable.explode and isinstance(value, list | tuple):
            slots[variable.name] = [as_typed(item) for item in value]
        elif text := as_typed(value):
            # {+path} lets ?, # and %20 through, and the resource would then read another value.
            reserved = variable.operator in ("+", "#")
            slots[variable.name] = quote(text, safe="/:@!$&'()*+,;=") if reserved else text
    uri = pattern.expand(slots)
    if len(pattern.variables) < 2:
        return uri
    simple = {each.name: str(slots.get(each.name, "")) for each in pattern.variables if not each.operator}
    if len(simple) < 2 or simple.items() <= (pattern.match(uri) or {}).items():
        return uri
    # In {a}-{b}, a value's own dash would be read as the one between them, so encode that too.
    marks = {name: f"\0{index}\0" for index, name in enumerate(simple)}
    uri = pattern.expand(slots | marks)
    for name, mark in marks.items():
        uri = uri.replace(quote(mark), re.sub(r"[-._~]", lambda sign: f"%{ord(sign[0]):02X}", quote(simple[name], "")))
    return uri
