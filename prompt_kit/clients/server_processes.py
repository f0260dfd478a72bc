"""A server's process and those that it starts. The SDK ends them only if the server itself refuses to stop."""

import asyncio
import os
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import psutil

GRACE_SECONDS = 2


class _NotingLoop(asyncio.SelectorEventLoop):
    """The SDK does not say which process it started, but starts it through the loop."""

    def __init__(self, on_start: Callable[[asyncio.SubprocessTransport], None]) -> None:
        super().__init__()
        self._on_start = on_start

    async def subprocess_exec(self, *arguments: Any, **options: Any) -> Any:
        transport, protocol = await super().subprocess_exec(*arguments, **options)
        self._on_start(transport)
        return transport, protocol


class ServerProcesses:
    def __init__(self) -> None:
        self._transport: asyncio.SubprocessTransport | None = None
        self._server: psutil.Process | None = None
        self._children: list[psutil.Process] = []

    def new_loop(self) -> asyncio.AbstractEventLoop:
        # On Windows the SDK puts the server in a job, which ends its children with it.
        return _NotingLoop(self._note_start) if os.name == "posix" else asyncio.new_event_loop()

    def _note_start(self, transport: asyncio.SubprocessTransport) -> None:
        self._transport = transport
        with suppress(psutil.Error):
            self._server = psutil.Process(transport.get_pid())

    @property
    def has_ended(self) -> bool:
        return self._transport is not None and self._transport.get_returncode() is not None

    def note_children(self) -> None:
        """Once its parent has ended, nothing leads to a child that began a session of its own."""
        with suppress(psutil.Error):
            found = self._server.children(recursive=True) if self._server else []
            self._children = [each for each in dict.fromkeys([*self._children, *found]) if _is_alive(each)]

    def end_the_rest(self) -> None:
        """For when the server has ended."""
        left = {*self._children, *self._in_its_session()}
        for each in list(left):
            with suppress(psutil.Error):
                left.update(each.children(recursive=True))
        for stop in (psutil.Process.terminate, psutil.Process.kill):
            for each in left:
                with suppress(psutil.Error):
                    stop(each)  # psutil sees that the id has not gone to another process.
            deadline = time.monotonic() + GRACE_SECONDS
            while (left := set(filter(_is_alive, left))) and time.monotonic() < deadline:
                time.sleep(0.02)

    def _in_its_session(self) -> list[psutil.Process]:
        """The SDK gives the server a session. Its id is the server's, and is not used again while it has members."""
        if self._transport is None or psutil.pid_exists(session := self._transport.get_pid()):
            return []
        members = []
        for pid in psutil.pids():
            with suppress(OSError, psutil.Error):
                if os.getsid(pid) == session:
                    members.append(psutil.Process(pid))
        return members


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
