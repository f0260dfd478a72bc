"""Serves over standard input and output.

The reading and the writing each have a daemon thread. The SDK's own files would make two trips to a
pool for each message, and a read that is waiting there keeps the process from ending on a signal.
"""

import asyncio
import os
import sys
import threading
from contextlib import suppress
from queue import SimpleQueue
from typing import BinaryIO

import anyio
from anyio.abc import ObjectReceiveStream, ObjectSendStream
from mcp.shared.message import SessionMessage

from .conversation import Conversation
from .sdk_internals import rebind_standard_handle
from .server import LAST_REPLIES_SECONDS, KitServer
from .shutdown import exit_soon, on_stop_signals

MOST_UNREAD_BYTES = 1024 * 1024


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
    asyncio.run(_Wire(server, reader, writer).serve())


class _Wire:
    def __init__(self, server: KitServer, reader: BinaryIO, writer: BinaryIO) -> None:
        self._server, self._reader, self._output = server, reader, _Output(writer)
        self._conversation = Conversation(self._output.write_line)
        self._lines: asyncio.Queue[bytes] = asyncio.Queue()
        """An empty one stands for the end of input, or for a signal."""

    async def serve(self) -> None:
        loop = asyncio.get_running_loop()
        to_server, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
        outgoing, from_server = anyio.create_memory_object_stream[SessionMessage]()
        async with anyio.create_task_group() as tasks:

            def stop() -> None:
                self._lines.put_nowait(b"")
                loop.call_later(2 * LAST_REPLIES_SECONDS, tasks.cancel_scope.cancel)  # If the client does not read.

            on_stop_signals(lambda: loop.call_soon_threadsafe(stop))
            threading.Thread(target=self._read, args=[loop], name="prompt-kit stdin", daemon=True).start()
            tasks.start_soon(self._pass_in, to_server)
            tasks.start_soon(self._pass_out, from_server)
            await self._server.run(incoming, outgoing, self._server.create_initialization_options())
        self._output.close()

    def _read(self, loop: asyncio.AbstractEventLoop) -> None:
        with suppress(RuntimeError):  # The loop has ended.
            with suppress(OSError):
                for line in self._reader:
                    loop.call_soon_threadsafe(self._lines.put_nowait, line)
            loop.call_soon_threadsafe(self._lines.put_nowait, b"")

    async def _pass_in(self, to_server: ObjectSendStream[SessionMessage | Exception]) -> None:
        async with to_server:
            while line := await self._lines.get():
                for message in self._conversation.read(line):
                    await to_server.send(message)
            exit_soon()  # A client that has stopped reading would hold the last reply up for ever.
            await anyio.wait_all_tasks_blocked()
            await self._server.finish_requests()
            await anyio.sleep(0.01)  # For lines that were on their way when a signal came.
            for line in filter(None, [self._lines.get_nowait() for _ in range(self._lines.qsize())]):
                for message in self._conversation.read(line):
                    await to_server.send(message)
            self._server.listeners.close()
            await anyio.wait_all_tasks_blocked()

    async def _pass_out(self, from_server: ObjectReceiveStream[SessionMessage]) -> None:
        async with from_server:
            async for each in from_server:
                self._conversation.write(each.message)
                await self._output.keep_up()


class _Output:
    def __init__(self, writer: BinaryIO) -> None:
        self._writer = writer
        self._queue: SimpleQueue[bytes] = SimpleQueue()
        self._queued = self._written = 0
        self._thread = threading.Thread(target=self._drain, name="prompt-kit stdout", daemon=True)
        self._thread.start()

    def write_line(self, text: str) -> None:
        data = f"{text}\n".encode()
        self._queued += len(data)
        self._queue.put(data)

    async def keep_up(self) -> None:
        while self._queued - self._written > MOST_UNREAD_BYTES:
            await asyncio.sleep(0.005)

    def close(self) -> None:
        self._queue.put(b"")
        self._thread.join(LAST_REPLIES_SECONDS)

    def _drain(self) -> None:
        while data := self._queue.get():
            with suppress(OSError):  # The client has gone, and the input will end too.
                self._writer.write(data)
                self._writer.flush()
            self._written += len(data)
