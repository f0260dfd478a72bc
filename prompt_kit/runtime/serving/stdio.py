"""Serves over standard input and output.

The SDK's own transport drops a bad line in silence and makes three trips to a pool of threads for each request. A read
that waits in that pool also keeps the process from ending.
"""

import asyncio
import json
import os
import select
import sys
import threading
from contextlib import suppress
from queue import SimpleQueue
from typing import BinaryIO

import anyio
from anyio.abc import ObjectReceiveStream, ObjectSendStream
from mcp import types
from mcp.shared.message import SessionMessage
from pydantic import ValidationError

from ..text import encodable
from .sdk_internals import rebind_standard_handle
from .server import LAST_REPLIES_SECONDS, KitServer
from .shutdown import exit_soon, on_stop_signals

_NOT_A_REQUEST = (
    'This is not a JSON-RPC request. Send one object on each line, with "jsonrpc": "2.0", a string as "method", '
    'an object as "params", and a string or an integer as "id".'
)


def claim_wire() -> tuple[BinaryIO, BinaryIO]:
    """Takes stdin and stdout for the protocol, before any author code can read or print."""
    sys.stdout.flush()
    reader, writer = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)
    os.dup2(2, 1)
    rebind_standard_handle(0)
    rebind_standard_handle(1)
    sys.stdout = sys.stderr
    return reader, writer


def serve_stdio(server: KitServer, reader: BinaryIO, writer: BinaryIO) -> None:
    async def serve() -> None:
        incoming, loop = _Input(server, reader, outgoing), asyncio.get_running_loop()
        # A moment later, so that what was sent before the signal is answered.
        on_stop_signals(lambda: loop.call_soon_threadsafe(loop.call_later, 0.05, incoming.end))
        await server.run(incoming, outgoing, server.create_initialization_options())

    outgoing = _Output(writer)
    asyncio.run(serve())
    outgoing.finish()


class _Input(ObjectReceiveStream[SessionMessage | Exception]):
    def __init__(self, server: KitServer, reader: BinaryIO, output: "_Output") -> None:
        self._server, self._output = server, output
        self._lines: asyncio.Queue[bytes | None] = asyncio.Queue()
        given = reader, asyncio.get_running_loop()
        threading.Thread(target=self._read, args=given, name="prompt-kit stdin", daemon=True).start()

    def end(self) -> None:
        self._lines.put_nowait(None)

    async def receive(self) -> SessionMessage:
        while (line := await self._lines.get()) is not None:
            try:
                return SessionMessage(_message_in(line))
            except ValidationError as error:
                if line.strip():
                    self._output.write(_refusal(line, error))
        # The SDK drops the requests that are still open when its input ends.
        exit_soon()
        await anyio.wait_all_tasks_blocked()
        await self._server.finish_requests()
        self._server.listeners.close()
        await anyio.wait_all_tasks_blocked()
        raise anyio.EndOfStream

    async def aclose(self) -> None:
        pass

    def _read(self, reader: BinaryIO, loop: asyncio.AbstractEventLoop) -> None:
        with suppress(RuntimeError):  # The loop has ended.
            with suppress(OSError):
                for line in reader:
                    loop.call_soon_threadsafe(self._lines.put_nowait, line)
            loop.call_soon_threadsafe(self.end)


def _message_in(line: bytes) -> types.JSONRPCMessage:
    message = types.jsonrpc_message_adapter.validate_json(line, by_name=False)
    if isinstance(message, types.JSONRPCNotification) and "id" in json.loads(line):
        # A request with an id such as 1.5 passes for a notification. But some clients give those a null id.
        return (
            message if message.method.startswith("notifications/") else types.JSONRPCRequest.model_validate_json(line)
        )
    return message


def _refusal(line: bytes, error: ValidationError) -> types.JSONRPCError:
    first, request_id = error.errors()[0], None
    # Python's parser takes more than the SDK's does, such as half of a surrogate pair.
    with suppress(ValueError, RecursionError, LookupError, TypeError):
        found = json.loads(line.decode(errors="replace"))["id"]
        request_id = encodable(found) if type(found) in (int, str) else None
    problem = types.ErrorData(code=types.INVALID_REQUEST, message=_NOT_A_REQUEST)
    if first["type"] == "json_invalid":
        problem = types.ErrorData(code=types.PARSE_ERROR, message=f"{first['msg']}. Send one line of UTF-8.")
    return types.JSONRPCError(jsonrpc="2.0", id=request_id, error=problem)


class _Output(ObjectSendStream[SessionMessage]):
    """Writes at once where that cannot block, and otherwise on a thread."""

    def __init__(self, writer: BinaryIO) -> None:
        self._writer = writer
        self._queue: SimpleQueue[bytes] = SimpleQueue()
        self._queued = self._written = 0
        self._thread = threading.Thread(target=self._drain, name="prompt-kit stdout", daemon=True)
        self._thread.start()

    async def send(self, item: SessionMessage) -> None:
        self.write(item.message)

    async def aclose(self) -> None:
        pass

    def write(self, message: types.JSONRPCMessage) -> None:
        data = message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n"
        if self._queued == self._written and self._has_room_for(data):
            self._write(data)
        else:
            self._queued += 1
            self._queue.put(data)

    def finish(self) -> None:
        """Gives the client a moment to read the last replies."""
        self._queue.put(b"")
        self._thread.join(LAST_REPLIES_SECONDS)

    def _has_room_for(self, data: bytes) -> bool:
        """A pipe that is ready takes PIPE_BUF bytes without blocking. Windows cannot say whether it is ready."""
        return len(data) <= getattr(select, "PIPE_BUF", 0) and bool(select.select([], [self._writer], [], 0)[1])

    def _write(self, data: bytes) -> None:
        with suppress(OSError):  # The client has gone, and the input will end too.
            self._writer.write(data)
            self._writer.flush()

    def _drain(self) -> None:
        while data := self._queue.get():
            self._write(data)
            self._written += 1
