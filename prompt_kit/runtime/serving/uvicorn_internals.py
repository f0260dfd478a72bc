"""What the runtime uses of uvicorn beyond its documented interface.

Without it, a stop takes longer, and connections that send nothing are not closed.
"""

import asyncio
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import uvicorn
from starlette.types import Receive


def close_connections(server: uvicorn.Server) -> None:
    """Its own shutdown waits on streams that never end, and its timeout logs a traceback for each."""
    with suppress(AttributeError):
        for connection in list(server.server_state.connections):
            connection.transport.close()


def server_behind(lifespan_receive: Receive) -> uvicorn.Server | None:
    """ASGI shows an app neither its server nor a connection that sends nothing. None under another server."""
    lifespan = getattr(lifespan_receive, "__self__", lifespan_receive)
    for task in asyncio.all_tasks():
        for frame in task.get_stack():
            for value in list(frame.f_locals.values()):
                if isinstance(value, uvicorn.Server) and getattr(value, "lifespan", None) is lifespan:
                    return value
    return None


def watch_connections(
    server: uvicorn.Server, on_made: Callable[[Any, asyncio.Transport], None], on_lost: Callable[[Any], None]
) -> None:
    """Uvicorn looks up the class for each connection."""
    theirs = getattr(server.config, "http_protocol_class", None)
    if not isinstance(theirs, type):
        return

    class _Watched(theirs):  # type: ignore[misc, valid-type]
        def connection_made(self, transport: asyncio.Transport) -> None:
            super().connection_made(transport)
            on_made(self, transport)

        def connection_lost(self, error: Exception | None) -> None:
            on_lost(self)
            super().connection_lost(error)

    server.config.http_protocol_class = _Watched


def progress_of(connection: Any) -> object:
    """It stays equal while the client neither sends a new request nor reads. None while it is being served."""
    try:
        if connection.transport.get_protocol() is not connection:  # It was upgraded, and its end is not reported.
            return "closed" if connection.transport.is_closing() else None
        cycle, unread = connection.cycle, connection.transport.get_write_buffer_size()
        is_served = cycle and not (cycle.more_body or cycle.response_complete or unread)
        return None if is_served else (cycle, unread)
    except AttributeError:
        return None


def accept_in_small_groups(server: uvicorn.Server, size: int) -> asyncio.Task[None]:
    """asyncio accepts a whole backlog at once, which can be more files than the process may open.

    So the server starts with a short backlog, and then the system's queue gets its length back.
    """
    backlog = server.config.backlog
    if sys.platform != "win32":  # It accepts one at a time, and never changes a queue's length.
        server.config.backlog = size

    async def lengthen() -> None:
        while not server.started:
            await asyncio.sleep(0)
        with suppress(AttributeError, OSError):
            for listener in (each for started in server.servers for each in started.sockets):
                with listener.dup() as same:
                    same.listen(backlog)

    return asyncio.create_task(lengthen())
