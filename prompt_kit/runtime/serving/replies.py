"""Fits the handlers' answer to the client that asked: its protocol version, and whether it can be asked back."""

import json
from contextvars import ContextVar
from typing import Any

from mcp import MCPError, types
from pydantic import BaseModel

from ..catalog.handlers import Handlers
from ..content.results import in_words
from ..errors import RequestError
from ..text import Json, encodable, to_json
from .asking import Context, call_tool, can_elicit, get_or_ask

REQUEST: ContextVar[Context | None] = ContextVar("request", default=None)
"""The request that a host is handling, for code that the host calls without it."""

METHODS: dict[str, type[BaseModel]] = {
    "prompts/list": types.PaginatedRequestParams,
    "prompts/get": types.GetPromptRequestParams,
    "tools/list": types.PaginatedRequestParams,
    "tools/call": types.CallToolRequestParams,
    "completion/complete": types.CompleteRequestParams,
    "resources/list": types.PaginatedRequestParams,
    "resources/templates/list": types.PaginatedRequestParams,
    "resources/read": types.ReadResourceRequestParams,
}
_UNCACHED = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
_CONTENT_SINCE = {"audio": "2025-03-26", "resource_link": "2025-06-18"}
_FIELDS_SINCE = {
    "annotations": "2025-03-26",
    "structuredContent": "2025-06-18",
    "title": "2025-06-18",
    "icons": "2025-11-25",
}
_NEWEST = max(*_CONTENT_SINCE.values(), *_FIELDS_SINCE.values())


async def respond(handlers: Handlers, context: Context | None, method: str, params: Json) -> Json:
    """The handlers' answer, fitted to the client that asks."""
    may_ask = method == "prompts/get" and context and can_elicit(context)
    try:
        if method == "tools/call":
            result = await call_tool(handlers, context, params)
        else:
            result = await (get_or_ask(handlers, params) if may_ask else handlers.answer(method, params))
    except RequestError as error:
        error.log()
        raise MCPError(error.code, encodable(error.message), _sendable(error.data)) from None
    return for_version(result, context.protocol_version) if context else result


def _sendable(data: Any) -> Any:
    """An author's error can hold anything, and what the SDK cannot encode ends the server."""
    try:
        return json.loads(encodable(to_json(data)))
    except Exception:  # noqa: BLE001
        return None


def as_reply(method: str, result: Json) -> Json:
    """With the fields that 2026-07-28 requires. The SDK drops them for older clients."""
    return (_UNCACHED if method.endswith(("/list", "/read")) else {"resultType": "complete"}) | result


def for_version(result: Json, version: str) -> Json:
    """An older client rejects a result that holds an unknown kind of content."""
    if version >= _NEWEST:  # Versions are dates.
        return result
    fitted = _known_fields(result, version)
    if "messages" in result:
        fitted["messages"] = [each | {"content": _content(each["content"], version)} for each in result["messages"]]
    if "content" in result:
        fitted["content"] = [_content(each, version) for each in result["content"]]
    for key in result.keys() & {"prompts", "tools"}:
        fitted[key] = [_known_fields(entry, version) for entry in result[key]]
    return fitted


def _known_fields(entry: Json, version: str) -> Json:
    return {name: value for name, value in entry.items() if version >= _FIELDS_SINCE.get(name, "")}


def _content(content: Json, version: str) -> Json:
    is_known = version >= _CONTENT_SINCE.get(content["type"], "")
    return content if is_known else {"type": "text", "text": in_words(content)}
