"""One HTTP request on its way through the SDK. What the SDK refuses is held back, to be put right or served here."""

import asyncio
import json
from contextlib import suppress
from typing import Any

from mcp import types
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..text import Json
from .messages import Malformed, decoded, error_reply, id_in, id_in_start, read_batch

_ID_BYTES, _ID_SECONDS = 64 * 1024, 0.5
"""How much of a refused request is read to find its id, and for how long."""


class Exchange:
    def __init__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._scope, self._receive, self._send = scope, receive, send
        self._chunks: list[bytes] = []
        self._is_read = False
        self._held: list[Message] = []

    async def pass_to(self, app: ASGIApp) -> int | None:
        """The status of a refusal, which is not sent yet. None once the app has answered."""
        await app(self._scope, self._keep_chunk, self._send_unless_refusing)
        return self._held[0]["status"] if self._held else None

    async def _keep_chunk(self) -> Message:
        message = await self._receive()
        self._chunks.append(message.get("body", b""))
        self._is_read = not message.get("more_body")
        return message

    async def _send_unless_refusing(self, message: Message) -> None:
        if self._held or message.get("status", 0) >= 400:
            self._held.append(message)
        else:
            await self._send(message)

    async def refuse(self, status: int, code: int, message: str, headers: dict[str, str] | None = None) -> None:
        await self._reply(status, error_reply(code, message, await self._request_id()), headers)

    async def pass_on_refusal(self, app: ASGIApp, version: str) -> None:
        """The SDK takes no batch, and writes a null id where it has not looked for one."""
        reply, status = _json_in(self._held), self._held[0]["status"]
        if reply.get("id", 0) is not None:
            for message in self._held:
                await self._send(message)
        elif status == 400 and (body := b"".join(self._chunks)).lstrip().startswith(b"["):
            await self._serve_batch(app, body, version)
        else:
            headers = {name.decode(): value.decode() for name, value in _without_length(self._held[0]["headers"])}
            request_id = await self._request_id()
            del reply["id"]
            await self._reply(status, reply if request_id is None else reply | {"id": request_id}, headers)

    async def _request_id(self) -> types.RequestId | None:
        # A client that has asked whether to send its body is not invited to.
        if b"expect" not in dict(self._scope["headers"]):
            with suppress(TimeoutError):
                async with asyncio.timeout(_ID_SECONDS):
                    while not self._is_read and sum(map(len, self._chunks)) < _ID_BYTES:
                        await self._keep_chunk()
        body = b"".join(self._chunks)
        return id_in(body) if self._is_read else id_in_start(body[:_ID_BYTES])

    async def _serve_batch(self, app: ASGIApp, body: bytes, version: str) -> None:
        """In turn, each as a request of its own, so that every check applies to it."""
        try:
            messages, replies = read_batch(decoded(body), version)
        except Malformed as error:
            await self._reply(400, error.reply)
            return
        statuses = []
        for message in messages:
            sent = await self._answer_to(app, message.model_dump_json(by_alias=True, exclude_unset=True).encode())
            statuses.append(sent[0]["status"])
            if isinstance(message, types.JSONRPCRequest):
                reply = _json_in(sent)
                if "jsonrpc" not in reply:
                    reply = error_reply(types.INVALID_REQUEST, f"This was refused with the status {statuses[-1]}.")
                replies.append(reply | {"id": message.id})
        status = min(statuses, default=400 if replies else 202)
        if replies:
            await self._reply(200 if status == 202 else status, replies)
        else:
            await Response(status_code=status)(self._scope, self._receive, self._send)

    async def _answer_to(self, app: ASGIApp, body: bytes) -> list[Message]:
        unread: list[Message] = [{"type": "http.request", "body": body}]
        sent: list[Message] = []

        async def receive() -> Message:
            return unread.pop() if unread else await self._receive()

        async def send(message: Message) -> None:
            sent.append(message)

        await app({**self._scope, "headers": _without_length(self._scope["headers"])}, receive, send)
        return sent

    async def _reply(self, status: int, content: Json | list[Json], headers: dict[str, str] | None = None) -> None:
        response = Response(json.dumps(content), status, headers, "application/json")
        await response(self._scope, self._receive, self._send)


def _without_length(headers: list[tuple[bytes, bytes]]) -> list[tuple[bytes, bytes]]:
    return [(name, value) for name, value in headers if name != b"content-length"]


def _json_in(response: list[Message]) -> Json:
    """Empty for a response in plain text."""
    content: Any = None
    with suppress(ValueError):
        content = json.loads(b"".join(message.get("body", b"") for message in response))
    return content if isinstance(content, dict) else {}
