"""The `Context` that a tool gets where no client is calling."""

from collections.abc import Awaitable, Callable
from typing import Any, cast

from mcp.server import ServerRequestContext
from mcp.server.mcpserver import Context
from mcp.server.subscriptions import ResourceUpdated
from mcp.types import LATEST_PROTOCOL_VERSION

from ..errors import ToolError

CANNOT_ASK = "This tool has a question for the person, and this client cannot ask it."


class Announcer:
    """Stands in for the SDK's bus. The kit itself tells clients when a list changes."""

    def __init__(self, announce: Callable[[str], None]) -> None:
        self._announce = announce

    async def publish(self, event: Any) -> None:
        if isinstance(event, ResourceUpdated):
            self._announce(event.uri)


class _NoSession:
    """In a notebook, progress and logs go nowhere, and nobody can be asked."""

    client_params = client_capabilities = None

    def __getattr__(self, name: str) -> Callable[..., Awaitable[None]]:
        async def sending(*_given: Any, **_named: Any) -> None:
            if name.startswith(("elicit", "create_message", "list_roots")):
                raise ToolError(CANNOT_ASK)

        return sending


def without_client(announce: Callable[[str], None]) -> Context[Any, Any]:
    session, bus = cast("Any", _NoSession()), cast("Any", Announcer(announce))
    request = ServerRequestContext(
        session=session, lifespan_context=None, protocol_version=LATEST_PROTOCOL_VERSION, method="tools/call"
    )
    return Context(request_context=request, subscriptions=bus)
