"""One client's lines on stdio, as the SDK's messages and back. The SDK's own reader drops bad lines and batches."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from mcp import types
from mcp.shared.message import ServerMessageMetadata, SessionMessage
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS

from ..text import Json
from .messages import Malformed, decoded, message_of, read_batch

_OPTIONAL_ID_SINCE = "2025-11-25"


@dataclass
class _Batch:
    replies: list[str]
    open: int = 0


class Conversation:
    def __init__(self, write_line: Callable[[str], None]) -> None:
        self._write_line = write_line
        self._version: str | None = None
        """What `initialize` asked for. The client may send more before it has the reply."""
        self._batches: dict[types.RequestId | None, list[_Batch]] = {}
        """By the ids that they wait for."""

    def read(self, line: bytes) -> list[SessionMessage]:
        """The messages to serve. Whatever else the line holds is answered here."""
        if line.isspace():
            return []
        try:
            value = decoded(line)
            if isinstance(value, list):
                return self._begin_batch(*read_batch(value, self._version))
            message = message_of(value)
        except Malformed as error:
            self._write_line(self._refusal(error.reply))
            return []
        if isinstance(message, types.JSONRPCRequest) and message.method == "initialize":
            asked = (message.params or {}).get("protocolVersion")
            self._version = asked if asked in HANDSHAKE_PROTOCOL_VERSIONS else None
        return [SessionMessage(message)] if message else []

    def write(self, message: types.JSONRPCMessage) -> None:
        text = message.model_dump_json(by_alias=True, exclude_unset=True)
        if self._batches and isinstance(message, types.JSONRPCResponse | types.JSONRPCError):
            self._settle(message.id, text)
        else:
            self._write_line(text)

    def _refusal(self, reply: Json) -> str:
        """Older versions have no error without an id, so JSON-RPC's null stands there."""
        is_old = self._version is not None and self._version < _OPTIONAL_ID_SINCE
        return json.dumps({"id": None} | reply if is_old else reply)

    def _begin_batch(self, messages: list[types.JSONRPCMessage], refusals: list[Json]) -> list[SessionMessage]:
        batch, served = _Batch(list(map(self._refusal, refusals))), []
        for message in messages:
            metadata = None
            if isinstance(message, types.JSONRPCRequest):
                batch.open += 1
                self._batches.setdefault(message.id, []).append(batch)
                metadata = ServerMessageMetadata(on_request_unanswered=partial(self._cancelled, message.id))
            served.append(SessionMessage(message, metadata))
        self._write_if_whole(batch)
        return served

    async def _cancelled(self, request_id: types.RequestId) -> None:
        self._settle(request_id)

    def _settle(self, request_id: types.RequestId | None, reply: str | None = None) -> None:
        if waiting := self._batches.get(request_id):
            batch = waiting.pop(0)
            if not waiting:
                del self._batches[request_id]
            batch.open -= 1
            batch.replies += [reply] if reply else []
            self._write_if_whole(batch)
        elif reply:
            self._write_line(reply)

    def _write_if_whole(self, batch: _Batch) -> None:
        if batch.replies and not batch.open:
            self._write_line(f"[{','.join(batch.replies)}]")
