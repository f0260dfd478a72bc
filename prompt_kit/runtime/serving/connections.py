"""Keeps room for real clients, however many connections are opened and left waiting.

Nothing here runs for a request. A connection is looked at only when the server is full, and once a minute.
"""

import asyncio
import errno
import logging
import sys
import time
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import uvicorn

from .uvicorn_internals import accept_in_small_groups, progress_of, watch_connections

MOST_CONNECTIONS = 10_000
STALLED_SECONDS = 60.0
QUIET_SECONDS = 60
_NOISY_LOGGERS = ("uvicorn.error", "mcp.server.transport_security", __name__)
"""Those that write a warning for each bad connection, before any token is asked for."""
_log = logging.getLogger(__name__)


@contextmanager
def keeping_room(server: uvicorn.Server | None) -> Iterator[None]:
    """To be entered before the server listens."""
    if server is None:
        yield
        return
    loop, room, repeats = asyncio.get_running_loop(), _Room(), _Repeats()
    their_handler = loop.get_exception_handler()

    def on_error(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        if "socket" in context and getattr(context.get("exception"), "errno", 0) in (errno.EMFILE, errno.ENFILE):
            room.shrink()
        elif their_handler:
            their_handler(loop, context)
        else:
            loop.default_exception_handler(context)

    loop.set_exception_handler(on_error)
    watch_connections(server, room.admit, room.forget)
    # A group is accepted before any of it is admitted, and a few groups are under way at a time.
    tasks = [accept_in_small_groups(server, min(16, max(1, room.most // 24))), loop.create_task(room.keep_tidy())]
    for name in _NOISY_LOGGERS:
        logging.getLogger(name).addFilter(repeats)
    try:
        yield
    finally:
        for name in _NOISY_LOGGERS:
            logging.getLogger(name).removeFilter(repeats)
        for task in tasks:
            task.cancel()
        loop.set_exception_handler(their_handler)


class _Room:
    def __init__(self) -> None:
        self.most = _most_connections(0)
        self._open: OrderedDict[Any, tuple[asyncio.Transport, object]] = OrderedDict()
        """Each with its progress at the last look. The one that was looked at longest ago is first."""
        self._is_shrinking = False

    def admit(self, connection: Any, transport: asyncio.Transport) -> None:
        if len(self._open) >= self.most:
            _log.warning(
                "The limit of %d connections is reached, so those that have waited longest are closed. "
                "It follows the limit on open files: see `ulimit -n`.",
                self.most,
            )
            if not self._close_one():
                transport.abort()
                return
        self._open[connection] = transport, progress_of(connection)

    def forget(self, connection: Any) -> None:
        self._open.pop(connection, None)

    def shrink(self) -> None:
        """Other code has taken the files. asyncio says so once for each connection that it could not accept."""
        if self._is_shrinking:
            return
        self._is_shrinking = True
        asyncio.get_running_loop().call_soon(setattr, self, "_is_shrinking", False)
        _log.warning("The process has run out of open files, so waiting connections are closed. See `ulimit -n`.")
        self.most = max(8, len(self._open) // 2)
        while len(self._open) > self.most and self._close_one():
            pass

    async def keep_tidy(self) -> None:
        """Closes those that have stalled since the round before."""
        earlier: set[Any] = set()
        while True:
            await asyncio.sleep(STALLED_SECONDS)
            for connection in earlier & self._open.keys():
                self._close_if_stalled(connection)
            for connection in self._open.keys() - earlier:
                self._open[connection] = self._open[connection][0], progress_of(connection)
            earlier = set(self._open)
            self.most = _most_connections(len(self._open))

    def _close_one(self) -> bool:
        """Twice round, since the first look only notes how far each has come. False if all are being served."""
        return any(self._close_if_stalled(next(iter(self._open))) for _ in range(2 * len(self._open)))

    def _close_if_stalled(self, connection: Any) -> bool:
        transport, before = self._open.pop(connection)
        now = progress_of(connection)
        if now is not None and now == before:
            transport.abort()  # A close would wait for a client that does not read.
            return True
        self._open[connection] = transport, now
        return False


def _most_connections(connections: int) -> int:
    """A quarter of the files that the process may still open stay free, for the author's code."""
    if sys.platform == "win32":
        return MOST_CONNECTIONS
    import resource

    free = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    if free == resource.RLIM_INFINITY:
        return MOST_CONNECTIONS
    with suppress(OSError):
        free -= sum(1 for _ in Path("/dev/fd").iterdir()) - connections
    return min(MOST_CONNECTIONS, max(8, free * 3 // 4))


class _Repeats(logging.Filter):
    """Lets each kind of warning through once a minute."""

    def __init__(self) -> None:
        super().__init__()
        self._quiet_until: dict[tuple[str, int], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno != logging.WARNING:
            return True
        place, now = (record.pathname, record.lineno), time.monotonic()
        if now < self._quiet_until.get(place, 0):
            return False
        self._quiet_until[place] = now + QUIET_SECONDS
        return True
