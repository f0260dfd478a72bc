"""Fits the handlers' answer to the client that asked: its protocol version, and whether it can be asked back."""

import json
from contextvars import ContextVar
from typing import Any

from mcp import MCPError, types
from mcp.server import ServerRequestContext
from pydantic import BaseModel

from ..catalog.handlers import Handlers
from ..errors import RequestError
from ..text import Json, encodable, to_json
from .elicitation import can_elicit, get_or_ask
from .versions import for_version

Context = ServerRequestContext[Any, Any]
REQUEST: ContextVar[Context | None] = ContextVar("request", default=None)
"""The request that a host is handling, for code that the host calls without it."""

METHODS: dict[str, type[BaseModel]] = {
    "prompts/list": types.PaginatedRequestParams,
    "prompts/get": types.GetPromptRequestParams,
    "completion/complete": types.CompleteRequestParams,
    "resources/list": types.PaginatedRequestParams,
    "resources/templates/list": types.PaginatedRequestParams,
    "resources/read": types.ReadResourceRequestParams,
}
_UNCACHED = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}


async def respond(handlers: Handlers, context: Context | None, method: str, params: Json) -> Json:
    """The handlers' answer, fitted to the client that asks."""
    try:
        result = await _answer_or_question(handlers, context, method, params)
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


async def _answer_or_question(handlers: Handlers, context: Context | None, method: str, params: Json) -> Json:
    if method == "prompts/get" and context and can_elicit(context):
        return await get_or_ask(handlers, params)
    return await handlers.answer(method, params)


def as_reply(method: str, result: Json) -> Json:
    """With the fields that 2026-07-28 requires. The SDK drops them for older clients."""
    return (_UNCACHED if method.endswith(("/list", "/read")) else {"resultType": "complete"}) | result
