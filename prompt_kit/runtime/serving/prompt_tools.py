"""Prompts offered as tools, for clients that have no prompts."""

import math
from contextlib import suppress
from enum import Enum
from operator import itemgetter
from typing import Any

from pydantic import PydanticUserError

from ..arguments.ranking import MOST_VALUES
from ..arguments.signature import Argument
from ..arguments.value_types import ValueType
from ..catalog.handlers import Handlers
from ..catalog.prompts import Prompt
from ..content.flattening import tool_content
from ..content.results import Failed
from ..errors import RequestError, unknown_name
from ..options import Serving
from ..text import Json, as_arguments, as_typed, encodable, without_none

_JSON_TYPES = {str: ["string"], int: ["integer", "number"], float: ["number"], bool: ["boolean"]}


class PromptTools:
    """A tool of the author's keeps its name, and a prompt of that name is then no tool."""

    def __init__(self, handlers: Handlers, serving: Serving) -> None:
        self._handlers, self._registry, self._serving = handlers, handlers.registry, serving
        for name in sorted(serving.tools or ()):
            if not self._registry.refreshers and name not in self._registry.tools:  # Else the prompt may yet come.
                self._registry.prompt(name)

    def has(self, name: str) -> bool:
        return self._serving.is_tool(name) and name in self._registry.prompts and name not in self._registry.tools

    def listing(self) -> list[Json]:
        return encodable([_listing(each) for name, each in sorted(self._registry.prompts.items()) if self.has(name)])

    async def listed_beside(self, own: list[Json]) -> list[Json]:
        call = self._registry.calls.new("tools/list", self.listing, self._registry.limits.render_seconds)
        return sorted(own + await call.outcome(), key=itemgetter("name"))

    async def call(self, name: str, arguments: Json) -> Json:
        if not self.has(name):
            known = sorted([*self._registry.tools, *filter(self.has, self._registry.prompts)])
            raise unknown_name("tool", name, known)
        try:
            result = await self._handlers.answer("prompts/get", {"name": name, "arguments": as_arguments(arguments)})
        except RequestError as error:
            error.log()
            return Failed(error)
        return {"content": tool_content(result["messages"], self._serving), "isError": False}


def _listing(prompt: Prompt) -> Json:
    arguments = prompt.listed_arguments()
    schema = {
        "type": "object",
        "properties": {argument.name: _property(argument) for argument in arguments},
        "required": [argument.name for argument in arguments if argument.required],
        "additionalProperties": False,
    }
    about = {key: value for key, value in prompt.listing().items() if key != "arguments"}
    return about | {"inputSchema": schema, "annotations": {"readOnlyHint": True}}  # So that no client asks first.


def _property(argument: Argument) -> Json:
    schema = _schema(argument.type)
    return schema | without_none(description=argument.type.description, default=_default(argument, schema))


def _default(argument: Argument, schema: Json) -> Any:
    """Only one that fits the schema, since a model may send it back."""
    default = argument.default.value if isinstance(argument.default, Enum) else argument.default
    if type(default) not in (str, int, float, bool) or (type(default) is float and not math.isfinite(default)):
        return None
    default = as_typed(default) if schema["type"] == "string" else default
    fits = schema["type"] in _JSON_TYPES[type(default)] and default in schema.get("enum", [default])
    return default if fits else None


def _schema(value_type: ValueType) -> Json:
    if value_type.item:
        return {"type": "array", "items": _schema(value_type.item)}
    schema: Json = {}
    with suppress(PydanticUserError):  # Not every type has a schema.
        schema = value_type.adapter.json_schema()
    if "type" not in schema or "$defs" in schema:
        schema = {"type": "string"}  # Every argument can be given so.
    source = value_type.source
    if source and source.closed and source.is_fixed and 0 < len(choices := source.values({})) <= MOST_VALUES:
        members = (value_type.members or {}).values()
        is_integer = all(type(each) is int for each in members) if members else schema["type"] == "integer"
        if is_integer and all(choice.lstrip("-").isdecimal() for choice in choices):
            return {"type": "integer", "enum": list(map(int, choices))}
        return {"type": "string", "enum": list(map(as_typed, choices))}
    return schema
