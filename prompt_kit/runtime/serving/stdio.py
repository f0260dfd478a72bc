"""Serves over standard input and output.

The reading and the writing each have a daemon thread. The SDK's own files would make two trips to a
pool for each message, and a read that is waiting there keeps the process from ending on a signal.
"""

import asyncio
import os
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, BinaryIO

import anyio
from mcp.server.stdio import stdio_server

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
    sys.stdout = sys.stderr
    return reader, writer


def serve_stdio(server: KitServer, reader: BinaryIO, writer: BinaryIO) -> None:
    async def serve() -> None:
        loop = asyncio.get_running_loop()
        lines: Any = _lines(reader, server)
        output: Any = _Output(writer)
        with anyio.CancelScope() as serving:
            on_stop_signals(lambda: loop.call_soon_threadsafe(serving.cancel))
            async with stdio_server(lines, output) as (incoming, outgoing):
                await server.run(incoming, outgoing, server.create_initialization_options())
        output.close()

    asyncio.run(serve())


async def _lines(reader: BinaryIO, server: KitServer) -> AsyncIterator[str]:
    loop = asyncio.get_running_loop()
    lines: asyncio.Queue[bytes] = asyncio.Queue()

    def read() -> None:
        with suppress(RuntimeError):  # The loop has ended.
            with suppress(OSError):
                for line in reader:
                    loop.call_soon_threadsafe(lines.put_nowait, line)
            loop.call_soon_threadsafe(lines.put_nowait, b"")

    threading.Thread(target=read, name="prompt-kit stdin", daemon=True).start()
    while line := await lines.get():
        yield line.decode(errors="replace")
    exit_soon()  # A client that has stopped reading would hold the last reply up for ever.
    await anyio.wait_all_tasks_blocked()
    await server.finish_requests()
    await anyio.wait_all_tasks_blocked()


class _Output:
    def __init__(self, writer: BinaryIO) -> None:
        self._writer = writer
        self._queue: SimpleQueue[bytes] = SimpleQueue()
        self._queued = self._written = 0
        self._thread = threading.Thread(target=self._drain, name="prompt-kit stdout", daemon=True)
        self._thread.start()

    async def write(self, text: str) -> None:
        data = text.encode()
        self._queued += len(data)
        self._queue.put(data)

    async def flush(self) -> None:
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
