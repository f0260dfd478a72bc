"""Serves over standard input and output.

The event loop reads and writes for itself where that cannot block, and otherwise a daemon thread does. The SDK's own
files would make two trips to a pool for each message, and a read that waits there keeps the process from ending.
"""

import asyncio
import os
import select
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import BinaryIO

import anyio
from anyio.abc import ObjectReceiveStream, ObjectSendStream
from mcp.shared.message import SessionMessage

from .conversation import Conversation
from .sdk_internals import rebind_standard_handle
from .server import LAST_REPLIES_SECONDS, KitServer
from .shortcut import Shortcut
from .shutdown import exit_soon, on_stop_signals

MOST_UNREAD_BYTES = 1024 * 1024
_READ_BYTES = 64 * 1024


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
        self._shortcut = Shortcut(server, self._conversation.write)
        self._for_sdk: asyncio.Queue[SessionMessage | None] = asyncio.Queue()
        """None stands for the end of input, or for a signal."""

    async def serve(self) -> None:
        loop = asyncio.get_running_loop()
        to_server, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
        outgoing, from_server = anyio.create_memory_object_stream[SessionMessage]()
        async with anyio.create_task_group() as tasks:

            def stop() -> None:
                loop.call_later(0.01, self._for_sdk.put_nowait, None)  # After what was sent before the signal.
                loop.call_later(2 * LAST_REPLIES_SECONDS, tasks.cancel_scope.cancel)  # If the client does not read.

            on_stop_signals(lambda: loop.call_soon_threadsafe(stop))
            _Input(self._reader, self._receive).start()
            tasks.start_soon(self._pass_in, to_server)
            tasks.start_soon(self._pass_out, from_server)
            await self._server.run(incoming, outgoing, self._server.create_initialization_options())
        self._output.close()

    def _receive(self, line: bytes) -> None:
        if not line:
            self._for_sdk.put_nowait(None)
            return
        for message in self._conversation.read(line):
            if not self._shortcut.take(message):
                self._for_sdk.put_nowait(message)

    async def _pass_in(self, to_server: ObjectSendStream[SessionMessage | Exception]) -> None:
        async with to_server:
            while message := await self._for_sdk.get():
                await to_server.send(message)
            self._output.is_ending = True
            exit_soon()  # A client that has stopped reading would hold the last reply up for ever.
            await anyio.wait_all_tasks_blocked()
            await self._server.finish_requests()
            await anyio.sleep(0.01)  # For lines that were on their way when a signal came.
            for message in filter(None, [self._for_sdk.get_nowait() for _ in range(self._for_sdk.qsize())]):
                await to_server.send(message)
            self._server.listeners.close()
            await anyio.wait_all_tasks_blocked()

    async def _pass_out(self, from_server: ObjectReceiveStream[SessionMessage]) -> None:
        async with from_server:
            async for each in from_server:
                self._conversation.write(each.message)
                await self._output.keep_up()


class _Input:
    """Hands each line to `receive` on the event loop, and at the end an empty one."""

    def __init__(self, reader: BinaryIO, receive: Callable[[bytes], None]) -> None:
        self._reader, self._receive, self._loop = reader, receive, asyncio.get_running_loop()
        self._unfinished = bytearray()

    def start(self) -> None:
        try:
            self._loop.add_reader(self._reader, self._read_what_has_come)
        except (NotImplementedError, OSError):  # Windows, or a regular file.
            threading.Thread(target=self._read_to_the_end, name="prompt-kit stdin", daemon=True).start()

    def _read_what_has_come(self) -> None:
        try:
            data = os.read(self._reader.fileno(), _READ_BYTES)
        except BlockingIOError:
            return
        except OSError:
            data = b""
        if not data:
            self._loop.remove_reader(self._reader)
        self._split(data)

    def _read_to_the_end(self) -> None:
        with suppress(RuntimeError):  # The loop has ended.
            with suppress(OSError):
                for line in self._reader:
                    self._loop.call_soon_threadsafe(self._split, line)
            self._loop.call_soon_threadsafe(self._split, b"")

    def _split(self, data: bytes) -> None:
        """The last line of the input needs no newline."""
        *endings, rest = (data or b"\n").split(b"\n")
        for ending in endings:
            line = b"".join([self._unfinished, ending, b"\n"])
            self._unfinished.clear()
            self._receive(line)
        self._unfinished += rest
        if not data:
            self._receive(b"")


class _Output:
    def __init__(self, writer: BinaryIO) -> None:
        self._writer = writer
        self._queue: SimpleQueue[bytes] = SimpleQueue()
        self._queued = self._written = 0
        self.is_ending = False
        self._thread = threading.Thread(target=self._drain, name="prompt-kit stdout", daemon=True)
        self._thread.start()

    def write_line(self, text: str) -> None:
        data = f"{text}\n".encode()
        if self._queued == self._written and self._has_room_for(data):
            self._write(data)
        else:
            self._queued += len(data)
            self._queue.put(data)

    def _has_room_for(self, data: bytes) -> bool:
        """A pipe that is ready takes PIPE_BUF bytes without blocking. Windows cannot say whether it is ready."""
        return len(data) <= getattr(select, "PIPE_BUF", 0) and bool(select.select([], [self._writer], [], 0)[1])

    def _write(self, data: bytes) -> None:
        with suppress(OSError):  # The client has gone, and the input will end too.
            self._writer.write(data)
            self._writer.flush()

    async def keep_up(self) -> None:
        """At the end nothing is held back, since the SDK drops the replies that it still has."""
        while self._queued - self._written > MOST_UNREAD_BYTES and not self.is_ending:
            await asyncio.sleep(0.005)

    def close(self) -> None:
        self._queue.put(b"")
        self._thread.join(LAST_REPLIES_SECONDS)

    def _drain(self) -> None:
        while data := self._queue.get():
            self._write(data)
            self._written += len(data)
