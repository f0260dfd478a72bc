"""A collection as the SDK's low-level server."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server import InitializationOptions, NotificationOptions, Server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler

from ..catalog.handlers import Handlers
from ..content.flattening import flattened
from ..text import Json, as_text, encodable
from .notifications import Notifier
from .replies import METHODS, Context, as_reply, respond
from .sdk_internals import skip_header_checks_of_tools, trace_only_when_configured
from .tools import Tools
from .versions import for_version

LAST_REPLIES_SECONDS = 1.0
"""How long open requests get once the server is stopping. Clients wait about two seconds before they kill."""


@dataclass(frozen=True)
class Identity:
    """What a server tells clients about itself."""

    name: str
    version: str
    instructions: str | None


class KitServer(Server[Any]):
    def __init__(
        self,
        handlers: Handlers,
        identity: Identity,
        *,
        flatten: bool = False,
        tools: Sequence[str] | None = None,
        stateless: bool = False,
    ) -> None:
        """`tools` names the prompts that are tools too; empty means all."""
        bus = InMemorySubscriptionBus()
        self.listeners = ListenHandler(bus)
        super().__init__(
            encodable(str(identity.name)),
            version=encodable(str(identity.version)),
            instructions=encodable(as_text(identity.instructions)) or None,
            lifespan=self._lifespan,
            on_subscriptions_listen=self.listeners,
        )
        trace_only_when_configured(self)
        self.handlers = handlers
        self.stateless = stateless
        self._open_requests: set[asyncio.Timeout] = set()
        self._flatten = flatten
        self._tools = self._offer_tools(tools) if tools is not None else None
        self._notifier = Notifier(self.handlers.registry, bus, tools=tools is not None)
        self.add_notification_handler("notifications/initialized", types.NotificationParams, self._notifier.add_session)
        for method, params_type in METHODS.items():
            self.add_request_handler(method, params_type, self._answer)

    def _offer_tools(self, names: Sequence[str]) -> Tools:
        self.add_request_handler("tools/list", types.PaginatedRequestParams, self._answer)
        self.add_request_handler("tools/call", types.CallToolRequestParams, self._answer)
        skip_header_checks_of_tools(self)
        return Tools(self.handlers, names, flatten=self._flatten)

    @asynccontextmanager
    async def _lifespan(self, _server: Server[Any]) -> AsyncIterator[None]:
        with self._notifier.running():
            yield

    def create_initialization_options(self, *_args: Any, **_options: Any) -> InitializationOptions:
        tells = not self.stateless  # With no session, an older client cannot be reached.
        return super().create_initialization_options(NotificationOptions(tells, tells, tells))

    async def finish_requests(self) -> None:
        """Gives the open requests a moment, then answers those that are left with an error."""
        with anyio.move_on_after(LAST_REPLIES_SECONDS):
            while self._open_requests:
                await anyio.sleep(0.01)
        while self._open_requests:
            self._open_requests.pop().reschedule(0)

    async def _answer(self, context: Context, _checked: Any) -> Json:
        try:
            async with asyncio.timeout(None) as request:  # Far cheaper than an anyio scope.
                self._open_requests.add(request)
                try:
                    return as_reply(context.method, await self._result(context))
                finally:
                    self._open_requests.discard(request)
        except TimeoutError:
            raise MCPError(types.INTERNAL_ERROR, "The server is stopping.") from None

    async def _result(self, context: Context) -> Json:
        method, params = context.method, dict(context.params or {})
        if self._tools and method.startswith("tools/"):
            return for_version(await self._tools.answer(method, params), context.protocol_version)
        result = await respond(self.handlers, context, method, params)
        if self._flatten and "messages" in result:
            return result | {"messages": flattened(result["messages"])}
        return result
