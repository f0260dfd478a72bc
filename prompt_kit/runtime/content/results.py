"""What `kit.get`, `kit.call` and `kit.complete` return, and a conversation as plain text."""

import json
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from mcp import types

from ..errors import RequestError
from ..limits import size_text
from ..text import Json, byte_size, encodable, fence


@dataclass(frozen=True, repr=False)
class PromptResult:
    name: str
    arguments: dict[str, str]
    wire: Json
    """The result as a client receives it."""

    @cached_property
    def messages(self) -> list[types.PromptMessage]:
        return [types.PromptMessage.model_validate(message) for message in self.wire["messages"]]

    @property
    def text(self) -> str:
        """All the text, that of embedded resources included, with a blank line between messages."""
        texts = (text_of(message["content"]) for message in self.wire["messages"])
        return "\n\n".join(text for text in texts if text is not None)

    def __repr__(self) -> str:
        return transcript(self.wire["messages"])


class Failed(dict[str, Any]):
    """A tool's error as a result, so that the model reads it and can try again. The author gets `error` too."""

    def __init__(self, error: RequestError) -> None:
        super().__init__(content=[{"type": "text", "text": encodable(error.message)}], isError=True)
        self.error = error


@dataclass(frozen=True, repr=False)
class ToolResult:
    name: str
    arguments: Json
    wire: Json
    """The result as a client receives it."""

    @property
    def text(self) -> str:
        """All the text, that of embedded resources included."""
        return "\n\n".join(text for text in map(text_of, self.wire["content"]) if text is not None)

    @property
    def data(self) -> Any:
        """The structured result, or None. A list is a list here, though on the wire an object holds it."""
        structured = self.wire.get("structuredContent")
        with suppress(ValueError):
            if structured == {"result": (bare := json.loads(self.text))}:
                return bare
        return structured

    @property
    def is_error(self) -> bool:
        return bool(self.wire.get("isError"))

    def __repr__(self) -> str:
        if isinstance(self.wire, Failed):
            return f"Error: {self.wire.error.explain()}"
        shown = "\n\n".join(each["text"] if "text" in each else caption(each) for each in self.wire["content"])
        return "Error: " * self.is_error + (shown or "(no content)")


@dataclass(frozen=True)
class CompletionResult:
    values: list[str]
    total: int
    has_more: bool


def text_message(role: str, text: str) -> Json:
    return {"role": role, "content": {"type": "text", "text": text}}


def body_of(content: Json) -> Json:
    """Where its text, URI and type are: an embedded resource has them one level down."""
    body: Json = content.get("resource", content)
    return body


def text_of(content: Json) -> str | None:
    text: str | None = body_of(content).get("text")
    return text


def kind_of(content: Json) -> str:
    return str(content["type"]).removeprefix("resource_")


def content_size(content: Json) -> int:
    """In bytes, before base64."""
    body = body_of(content)
    encoded = body.get("blob") or body.get("data") or ""
    return byte_size(body.get("text")) + len(encoded.rstrip("=")) * 3 // 4


def caption(content: Json) -> str:
    """One line that stands for content other than text."""
    body = body_of(content)
    kind = kind_of(content)
    facts = [body.get("uri"), body.get("mimeType"), None if kind == "link" else size_text(content_size(content))]
    return f"[{kind}: {', '.join(filter(None, facts))}]"


def in_words(content: Json) -> str:
    """Any content as text alone."""
    if content["type"] == "text":
        return str(content["text"])
    if (text := text_of(content)) is not None:
        return f"{caption(content)}\n{fence(text)}"
    if kind_of(content) == "link":
        return " ".join(filter(None, [caption(content), content.get("description")]))
    return f"{caption(content)} (Left out: this client cannot take it.)"


def transcript(messages: list[Json]) -> str:
    blocks = []
    for message in messages:
        content = message["content"]
        lines = [f"── {message['role']} ──", None if content["type"] == "text" else caption(content), text_of(content)]
        blocks.append("\n".join(filter(None, lines)).removesuffix("\n"))
    return "\n\n".join(blocks) or "(no messages)"
