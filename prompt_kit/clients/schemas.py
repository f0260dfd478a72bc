"""Between a tool's JSON arguments and the text of a form or a command line."""

import json
from contextlib import suppress
from typing import Any

from ..runtime.text import Json, to_json


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else to_json(value)


def as_texts(arguments: Json) -> dict[str, str]:
    return {name: as_text(value) for name, value in arguments.items() if value is not None}


def facts(schema: Json, name: str, keyword: str) -> list[Any]:
    """What an argument's schema gives for a keyword, in all its alternatives. Another server's may have any shape."""
    found: list[Any] = []
    parts = [schema.get("properties", {}).get(name)]
    for part in parts:
        if isinstance(part, dict):
            named = schema.get("$defs", {}).get(str(part.get("$ref")).rpartition("/")[2])
            parts += [each for each in (named, *_as_list(part.get("anyOf"))) if each not in parts]
            found += _as_list(part.get(keyword))
    return found


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def choices_of(schema: Json, name: str) -> list[str]:
    choices = facts(schema, name, "enum") or facts(schema, name, "examples")
    return list(map(as_text, choices or [True, False] * ("boolean" in facts(schema, name, "type"))))


def from_texts(schema: Json, values: dict[str, str]) -> Json:
    """Text is read as JSON unless the argument takes a string. What is not JSON is left for the server to judge."""
    arguments: Json = dict(values)
    for name, text in values.items():
        if "string" not in facts(schema, name, "type"):
            with suppress(ValueError, RecursionError):
                arguments[name] = json.loads(text, parse_constant=str)
    return arguments
