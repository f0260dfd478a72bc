"""What the runtime uses of uvicorn beyond its documented interface. Without it, a stop only takes longer."""

from contextlib import suppress

import uvicorn


def close_connections(server: uvicorn.Server) -> None:
    """Its own shutdown waits on streams that never end, and its timeout logs a traceback for each."""
    with suppress(AttributeError):
        for connection in list(server.server_state.connections):
            connection.transport.close()
