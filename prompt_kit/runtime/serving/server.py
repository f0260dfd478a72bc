"""A collection as the SDK's low-level server."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server import InitializationOptions, NotificationOptions, Server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler

from ..catalog.handlers import LISTS, Handlers
from ..content.flattening import flattened
from ..options import Serving
from ..text import Json, as_text, encodable
from .notifications import Notifier
from .opencode import answer_opencode, is_opencode
from .pacing import Pace
from .replies import METHODS, Context, as_reply, for_version, respond
from .sdk_internals import trace_only_when_configured
from .tools import Tools

LAST_REPLIES_SECONDS = 1.0
"""How long open requests get once the server is stopping. Clients wait about two seconds before they kill."""


class KitServer(Server[Any]):
    def __init__(
        self, handlers: Handlers, serving: Serving, *, name: str, version: str, instructions: Any, stateless: bool
    ) -> None:
        bus = InMemorySubscriptionBus()
        self.listeners = ListenHandler(bus)
        super().__init__(
            encodable(str(name)),
            version=encodable(str(version)),
            instructions=encodable(as_text(instructions)) or None,
            lifespan=self._lifespan,
            on_subscriptions_listen=self._listen,
            # No argument is mirrored in a header. The SDK would list every tool on each call to find that out.
            get_tool_input_schema=lambda _name: None,
        )
        self.handlers = handlers
        self.stateless = stateless
        self.pace = Pace(has_sessions=not stateless)
        self._open_requests: set[asyncio.Timeout] = set()
        self._seconds_left: float | None = None
        self._serving, self._tools = serving, Tools(handlers, serving)
        self._notifier = Notifier(self.handlers.registry, bus, tools=serving.has_tools)
        self.add_notification_handler("notifications/initialized", types.NotificationParams, self._notifier.add_session)
        for method, params_type in METHODS.items():
            self.add_request_handler(method, params_type, self._answer_list if method in LISTS else self.answer)
        if serving.has_tools:
            self.add_request_handler("tools/list", types.PaginatedRequestParams, self._answer_list)
            self.add_request_handler("tools/call", types.CallToolRequestParams, self.answer)

    @asynccontextmanager
    async def _lifespan(self, _server: Server[Any]) -> AsyncIterator[None]:
        trace_only_when_configured(self)
        with self._notifier.running():
            yield

    def create_initialization_options(self, *_args: Any, **_options: Any) -> InitializationOptions:
        tells = not self.stateless  # With no session, an older client cannot be reached.
        return super().create_initialization_options(NotificationOptions(tells, tells, tells))

    def get_capabilities(self, *given: Any, **options: Any) -> types.ServerCapabilities:
        """A resource can be a function or a file, so the server cannot know when one changes."""
        capabilities = super().get_capabilities(*given, **options)
        if capabilities.resources:
            capabilities.resources.subscribe = False
        return capabilities

    async def _listen(self, context: Context, params: types.SubscriptionsListenRequestParams) -> Any:
        params.notifications.resource_subscriptions = None  # Or the SDK would confirm them.
        return await self.listeners(context, params)

    async def finish_requests(self) -> None:
        """Gives the open requests a moment, then answers those that are left with an error."""
        with anyio.move_on_after(LAST_REPLIES_SECONDS):
            while self._open_requests:
                await anyio.sleep(0.01)
        self._seconds_left = 0
        while self._open_requests:
            self._open_requests.pop().reschedule(0)

    async def _answer_list(self, context: Context, checked: Any) -> Json:
        if checked.cursor:
            problem = f"Invalid cursor: this server gives all of {context.method} on one page. Ask without a cursor."
            raise MCPError(types.INVALID_PARAMS, problem)
        return await self.answer(context)

    async def answer(self, context: Context, _checked: Any = None) -> Json:
        try:
            async with asyncio.timeout(self._seconds_left) as request:  # Far cheaper than an anyio scope.
                self._open_requests.add(request)
                try:
                    if context.method == "completion/complete":
                        await self.pace.wait_for_turn(context)
                    return as_reply(context.method, await self._result(context))
                finally:
                    self._open_requests.discard(request)
        except TimeoutError:
            raise MCPError(types.INTERNAL_ERROR, "The server is stopping.") from None

    async def _result(self, context: Context) -> Json:
        method, params = context.method, dict(context.params or {})
        if method.startswith("tools/"):
            return for_version(await self._tools.answer(method, params), context.protocol_version)
        if method == "prompts/get" and is_opencode(context):
            get = partial(respond, self.handlers, context, method)
            result = await answer_opencode(self.handlers, params, get, self._serving)
        else:
            result = await respond(self.handlers, context, method, params)
        if self._serving.flatten and "messages" in result:
            return result | {"messages": flattened(result["messages"])}
        return result
