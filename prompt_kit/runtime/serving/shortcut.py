"""Answers gets and completions on stdio without the SDK's streams and task groups, which cost more than most prompts.

The SDK still decides who is served: a request comes this way only if the SDK has answered one from the same client,
and if it passes the SDK's own check. Any other goes to the SDK, which then words the refusal.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from copy import copy
from typing import Any

from mcp import MCPError, types
from mcp.shared.message import SessionMessage
from mcp.types.methods import serialize_server_result, validate_client_request

from ..text import Json
from .replies import METHODS, Context
from .sdk_internals import is_tracing
from .server import KitServer

_PARAMETERS = {
    "prompts/get": {"name", "arguments", "_meta"},
    "completion/complete": {"ref", "argument", "context", "_meta"},
}


class Shortcut:
    def __init__(self, server: KitServer, write: Callable[[types.JSONRPCMessage], None]) -> None:
        self._server, self._write = server, write
        self._served: Context | None = None
        """Of a request that the SDK has answered."""
        self._envelope: Json = {}
        self._stamp: Json = {}
        """What the SDK added to that answer."""
        self._greetings = 0
        self._open: dict[asyncio.Task[None], str] = {}
        """With their ids as text, since a cancellation may give 7 as "7"."""
        server.middleware.append(self._watch)

    async def _watch(self, ctx: Context, call_next: Callable[[Context], Awaitable[Any]]) -> Any:
        result = await call_next(ctx)
        if ctx.method in METHODS and ctx.request_id is not None and isinstance(result, dict):
            self._served, self._envelope = ctx, _envelope_of(ctx.params or {})
            self._stamp = {"_meta": result["_meta"]} if "_meta" in result else {}
        return result

    def take(self, item: SessionMessage) -> bool:
        """False if the message is the SDK's to handle. It must be shown every one, in order."""
        message = item.message
        if isinstance(message, types.JSONRPCRequest):
            self._greetings += message.method == "initialize"
            if not item.metadata and (context := self._context_for(message)):  # A batch's members have metadata.
                self._open[task := asyncio.create_task(self._answer(message.id, context))] = str(message.id)
                task.add_done_callback(self._open.pop)
                return True
        elif isinstance(message, types.JSONRPCNotification) and message.method == "notifications/cancelled":
            cancelled = str((message.params or {}).get("requestId"))
            for task in [task for task, request_id in self._open.items() if request_id == cancelled]:
                task.cancel()
        return False

    def _context_for(self, request: types.JSONRPCRequest) -> Context | None:
        method, params = request.method, request.params
        # A second greeting may change the version.
        if not (self._served and params and self._greetings < 2 and params.keys() <= _PARAMETERS.get(method, set())):
            return None
        try:
            validate_client_request(method, self._served.protocol_version, params)
            METHODS[method].model_validate(params, by_name=False)
        except (KeyError, ValueError):
            return None
        if _envelope_of(params) != self._envelope or is_tracing():
            return None
        context = copy(self._served)
        context.method, context.params, context.request_id = method, params, request.id
        return context

    async def _answer(self, request_id: types.RequestId, context: Context) -> None:
        try:
            answer = await self._server.answer(context)
            result = serialize_server_result(context.method, context.protocol_version, answer) | self._stamp
            self._write(types.JSONRPCResponse(jsonrpc="2.0", id=request_id, result=result))
        except MCPError as error:
            self._write(types.JSONRPCError(jsonrpc="2.0", id=request_id, error=error.error))
        except Exception:
            logging.getLogger(__name__).exception("%s could not be answered", context.method)
            failure = types.ErrorData(code=types.INTERNAL_ERROR, message="Internal server error")
            self._write(types.JSONRPCError(jsonrpc="2.0", id=request_id, error=failure))


def _envelope_of(params: Any) -> Json:
    """What a request says of its client. From 2026-07-28 on, that includes the version and the capabilities."""
    meta = params.get("_meta") or {}
    return {name: value for name, value in meta.items() if name.startswith("io.modelcontextprotocol/")}
