"""Tools: functions that a model calls."""

import json
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from mcp import types
from mcp.server.mcpserver import Audio, Context, Image

from ..arguments.functions import AuthorFunction
from ..arguments.parameters import Parameters
from ..content.composing import Composer, Resources
from ..content.parts import Attachment, Turn
from ..errors import DefinitionError, ErrorKind, Fault, ToolError, check_texts
from ..text import Json, as_json, to_json, without_none
from .prompts import check_example_names, check_name

CANNOT_ASK = "This tool has a question for the person, and this client cannot ask it."
CONTEXT: ContextVar[Context[Any, Any] | None] = ContextVar("tool_context", default=None)
"""That of the client that is calling. With none, it is the author who calls."""
HINTS = {
    "read_only": "readOnlyHint",
    "destructive": "destructiveHint",
    "idempotent": "idempotentHint",
    "open_world": "openWorldHint",
}
_CONTENT = (Attachment, Audio, Image, Turn, *types.ContentBlock.__args__)


@dataclass(eq=False)
class Tool:
    home: Resources
    function: AuthorFunction
    name: str
    title: str | None
    hints: dict[str, bool | None]
    examples: list[Json]
    public = True

    def __post_init__(self) -> None:
        check_name(self.name)
        check_texts(self.label, title=self.title)
        for name, value in self.hints.items():
            if not isinstance(value, bool | None):
                raise DefinitionError(f"{name}= takes True or False, not {value!r:.60}.")
        if self.read_only and self.hints["destructive"]:
            raise DefinitionError(f"The {self.label} cannot be both read_only and destructive. Remove one.")

    @property
    def label(self) -> str:
        return f"tool {self.name!r}"

    @property
    def description(self) -> str | None:
        return self.function.description

    @property
    def read_only(self) -> bool:
        return bool(self.hints["read_only"])

    @cached_property
    def signature(self) -> Parameters:
        return Parameters(self.label, self.function.declarations)

    def source(self) -> Any:
        return self.function.function

    def check(self) -> None:
        self.signature.check()
        check_example_names((name for each in self.examples for name in each), self.signature.schema()["properties"])

    def listing(self) -> Json:
        annotations = {HINTS[name]: value for name, value in self.hints.items() if value is not None}
        about = without_none(name=self.name, title=self.title, description=self.description)
        return about | {"inputSchema": self.signature.schema()} | without_none(annotations=annotations or None)

    def call(self, given: Json, without_client: Callable[[], Any]) -> Json:
        self.function.refuse_reloaded_types()
        values = self.signature.values(given)
        if self.function.context_name:
            values[self.function.context_name] = CONTEXT.get() or without_client()
        return self._result(self.function(values))

    def _result(self, returned: Any) -> Json:
        if isinstance(returned, types.InputRequiredResult) and not CONTEXT.get():
            raise ToolError(CANNOT_ASK)
        if isinstance(returned, types.CallToolResult | types.InputRequiredResult):
            return as_json(returned)
        if isinstance(returned, bytes | bytearray):
            fault = Fault('it returned bytes. Return embed(data=...) or image(data=..., mime="image/png").')
            raise fault.of_kind(ErrorKind.MISTAKE)
        if isinstance(returned, str):
            return {"content": [{"type": "text", "text": returned}], "isError": False}
        if returned is None:
            return {"content": [], "isError": False}
        returned = list(returned) if isinstance(returned, Iterator) else returned
        parts = returned if isinstance(returned, list | tuple) else [returned]
        if any(isinstance(each, _CONTENT) for each in parts):
            messages = Composer(self.home, self.name).messages(map(_as_content, parts))
            return {"content": [each["content"] for each in messages], "isError": False}
        text = to_json(returned)
        data = json.loads(text, parse_constant=lambda _: None)  # JSON has no NaN.
        text = to_json(data) if "NaN" in text or "Infinity" in text else text
        if isinstance(data, str):  # A date or a path.
            return self._result(data)
        # Before 2026-07-28, it must be an object.
        structured = data if isinstance(data, dict) else {"result": data}
        return {"content": [{"type": "text", "text": text}], "structuredContent": structured, "isError": False}


def only_reads(listing: Json) -> bool:
    """By its entry in a list of tools, which may be another server's."""
    return bool(listing.get("annotations", {}).get("readOnlyHint"))


def _as_content(part: Any) -> Any:
    if isinstance(part, Audio | Image):
        return part.to_image_content() if isinstance(part, Image) else part.to_audio_content()
    return part if isinstance(part, (str, *_CONTENT)) else to_json(part)


def as_sent(arguments: Json) -> Json:
    """Python's values, as a client would send them."""
    return dict(json.loads(to_json(arguments)))
