"""The `Context` that a tool gets."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, cast

from mcp.server import ServerRequestContext
from mcp.server.lowlevel.helper_types import ReadResourceContents
from mcp.server.mcpserver import Context
from mcp.server.subscriptions import ResourceUpdated
from mcp.types import LATEST_PROTOCOL_VERSION, CallToolRequestParams

from ..errors import ToolError
from ..host import part_of
from ..text import Json
from .registry import Registry
from .tools import CANNOT_ASK


class _Server:
    """Stands in for an MCPServer and its bus. The kit itself tells clients when a list changes."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry

    async def publish(self, event: Any) -> None:
        if isinstance(event, ResourceUpdated):
            self._registry.announce(event.uri)

    async def read_resource(self, uri: Any, _context: Any) -> list[ReadResourceContents]:
        contents = await asyncio.to_thread(self._registry.read, str(uri), embedding=True)
        return [ReadResourceContents(*part_of(contents.wire()))]


class _NoSession:
    """In a notebook, progress and logs go nowhere, and nobody can be asked."""

    client_params = client_capabilities = None

    def __getattr__(self, name: str) -> Callable[..., Awaitable[None]]:
        async def sending(*_given: Any, **_named: Any) -> None:
            if name.startswith(("elicit", "create_message", "list_roots")):
                raise ToolError(CANNOT_ASK)

        return sending


NO_CLIENT: ServerRequestContext[Any, Any] = ServerRequestContext(
    session=cast("Any", _NoSession()),
    lifespan_context=None,
    protocol_version=LATEST_PROTOCOL_VERSION,
    method="tools/call",
)


def tool_context(registry: Registry, request: ServerRequestContext[Any, Any], params: Json) -> Context[Any, Any]:
    server, given = cast("Any", _Server(registry)), CallToolRequestParams.model_validate(params)
    return Context(request_context=request, mcp_server=server, subscriptions=server, input_params=given)
