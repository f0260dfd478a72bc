"""A dialogue as pydantic-ai's messages and tools, and the calls in its response."""

import base64
from dataclasses import replace
from itertools import groupby
from typing import Any

from pydantic_ai import (
    BinaryContent,
    ModelMessage,
    ModelMessagesTypeAdapter,
    ModelRequest,
    ModelResponse,
    TextPart,
    ToolCallPart,
    ToolDefinition,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import ModelRequestParameters

from ..runtime.content.results import body_of, caption, in_words
from ..runtime.text import Json
from .dialogue import Dialogue
from .reply import ModelError, Reply, ToolCall, is_words, result_text

_MEDIA = ("image/", "audio/", "video/", "application/pdf")


def offered(dialogue: Dialogue) -> ModelRequestParameters:
    """Not strict, since a client does not hold its model to the schema either."""
    tools = [
        ToolDefinition(
            name=_spelt(each["name"]),
            description=each.get("description"),
            parameters_json_schema=each["inputSchema"],
            strict=False,
        )
        for each in dialogue.tools
    ]
    return ModelRequestParameters(function_tools=tools)


def _spelt(name: str) -> str:
    """MCP allows a dot in a tool's name, and providers do not."""
    return name.replace(".", "_")


def with_calls(reply: Reply, response: ModelResponse, dialogue: Dialogue) -> Reply:
    names = {_spelt(each["name"]): each["name"] for each in dialogue.tools}
    calls = [
        ToolCall(names.get(each.tool_name, each.tool_name), each.args_as_dict(), before="" if index else reply.text)
        for index, each in enumerate(response.tool_calls)
    ]
    kept = {0: {"kind", "parts", "provider_name", "model_name"}}
    (stored,) = ModelMessagesTypeAdapter.dump_python([response], mode="json", include=kept, exclude_none=True)
    return replace(reply, text="", calls=calls, response=stored)


def model_messages(dialogue: Dialogue) -> list[ModelMessage]:
    if call := dialogue.served_by:
        part = ToolCallPart(_spelt(call.name), call.arguments, "call_prompt")
        content = [each["content"] for each in dialogue.messages]
        result = _returned(part, replace(call, text=result_text(content)), content)
        wish = UserPromptPart(f"Call the tool {part.tool_name}, and do what its result says.")
        messages: list[ModelMessage] = [ModelRequest([wish]), ModelResponse([part]), ModelRequest([result])]
    else:
        messages = _prompt(dialogue.messages)
    for turn, results in zip(dialogue.turns, dialogue.results, strict=True):
        (response,) = ModelMessagesTypeAdapter.validate_python([turn.response])
        assert isinstance(response, ModelResponse)
        messages += [response, ModelRequest(list(map(_returned, response.tool_calls, turn.calls, results)))]
    return messages


def _returned(part: ToolCallPart, call: ToolCall, content: list[Json]) -> ToolReturnPart:
    """The call's text has a caption for each part that is not words, which is all that a model gets of some."""
    text = call.text if call.text.strip() else "(no content)"  # Anthropic refuses a blank text.
    media = [_part(each) for each in content if not is_words(each) and _mime(each).startswith(_MEDIA)]
    outcome: Any = "failed" if call.is_error else "success"
    return ToolReturnPart(part.tool_name, [text, *media] if media else text, part.tool_call_id, outcome=outcome)


def _mime(content: Json) -> str:
    return body_of(content).get("mimeType") or ""


def _prompt(messages: list[Json]) -> list[ModelMessage]:
    if not messages:
        raise ModelError("The prompt gives no message for these values, so there is nothing to send.")
    turns: list[ModelMessage] = []
    for role, turn in groupby(messages, key=lambda each: each["role"]):
        contents = [each["content"] for each in turn]
        if role == "assistant":
            turns.append(ModelResponse([TextPart("\n\n".join(map(_assistants_text, contents)))]))
        else:
            parts = list(map(_part, contents))
            texts = [each for each in parts if isinstance(each, str)]
            turns.append(ModelRequest([UserPromptPart("\n\n".join(texts) if texts == parts else parts)]))
    return turns


def _assistants_text(content: Json) -> str:
    if not is_words(content):
        raise ModelError(f"A model takes only text in the assistant's turns. Move {caption(content)} to the user's.")
    return in_words(content)


def _part(content: Json) -> str | BinaryContent:
    if is_words(content):
        return in_words(content)
    body = body_of(content)
    if not (mime := _mime(content)).startswith(_MEDIA):
        fix = "Attach it as text, an image, audio or a PDF, or give its type with mime=."
        raise ModelError(f"No model can take {caption(content)}. {fix}")
    return BinaryContent(base64.b64decode(body.get("data") or body.get("blob") or ""), media_type=mime)
