"""A collection as the SDK's low-level server."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cached_property, partial
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server import InitializationOptions, NotificationOptions, Server
from mcp.server.mcpserver import RequestStateBoundary, RequestStateSecurity
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler

from ..catalog.handlers import LISTS, Handlers
from ..content.flattening import flattened
from ..options import Serving
from ..text import Json, as_json, as_text, encodable
from .asking import Context, set_log_level
from .notifications import Notifier
from .opencode import answer_opencode, is_opencode
from .pacing import Pace
from .prompt_tools import PromptTools
from .replies import METHODS, as_reply, for_version, respond
from .sdk_internals import trace_only_when_configured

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
        self.has_own_tools = False
        self._serving, self._tools = serving, PromptTools(handlers, serving)
        self._notifier = Notifier(self.handlers.registry, bus, tools=serving.has_tools)
        self.add_notification_handler("notifications/initialized", types.NotificationParams, self._notifier.add_session)
        for method in (each for each in METHODS if serving.has_tools or not each.startswith("tools/")):
            self.add_request_handler(method, METHODS[method], self.answer)
        if handlers.registry.tools or handlers.registry.refreshers:
            self.offer_tools()

    def offer_tools(self) -> None:
        """Call it before serving if the author's tools are yet to come: a client asks only once what there is."""
        for method in ("tools/list", "tools/call"):
            self.add_request_handler(method, METHODS[method], self.answer)
        self.add_request_handler("logging/setLevel", types.SetLevelRequestParams, set_log_level)
        if not self.stateless:
            self.add_request_handler("resources/subscribe", types.SubscribeRequestParams, self._notifier.subscribe)
            self.add_request_handler("resources/unsubscribe", types.UnsubscribeRequestParams, self._notifier.subscribe)
        self.has_own_tools = True

    @cached_property
    def _sealing(self) -> RequestStateBoundary:
        """A client must not make up the state that a tool gave it with a question."""
        return RequestStateBoundary(RequestStateSecurity.ephemeral(), default_audience=self.name)

    @asynccontextmanager
    async def _lifespan(self, _server: Server[Any]) -> AsyncIterator[None]:
        trace_only_when_configured(self)
        with self._notifier.running():
            yield

    def create_initialization_options(self, *_args: Any, **_options: Any) -> InitializationOptions:
        tells = not self.stateless  # With no session, an older client cannot be reached.
        return super().create_initialization_options(NotificationOptions(tells, tells, tells))

    def get_capabilities(self, *given: Any, **options: Any) -> types.ServerCapabilities:
        """Only a tool can announce that a resource has changed."""
        capabilities = super().get_capabilities(*given, **options)
        if capabilities.resources and not self.has_own_tools:
            capabilities.resources.subscribe = False
        return capabilities

    async def _listen(self, context: Context, params: types.SubscriptionsListenRequestParams) -> Any:
        if not self.has_own_tools:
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

    async def answer(self, context: Context, checked: Any) -> Json:
        if context.method in LISTS and checked.cursor:
            problem = f"Invalid cursor: this server gives all of {context.method} on one page. Ask without a cursor."
            raise MCPError(types.INVALID_PARAMS, problem)
        try:
            async with asyncio.timeout(self._seconds_left) as request:  # Far cheaper than an anyio scope.
                self._open_requests.add(request)
                try:
                    if context.method == "completion/complete":
                        await self.pace.wait_for_turn(context)
                    if context.method == "tools/call" and self._may_ask(context):
                        return as_json(await self._sealing(context, self._reply))
                    return await self._reply(context)
                finally:
                    self._open_requests.discard(request)
        except TimeoutError:
            raise MCPError(types.INTERNAL_ERROR, "The server is stopping.") from None

    def _may_ask(self, context: Context) -> bool:
        tool = self.handlers.registry.tools.get((context.params or {})["name"])
        return bool(tool and tool.function.context_name)

    async def _reply(self, context: Context) -> Json:
        return as_reply(context.method, await self._result(context))

    async def _result(self, context: Context) -> Json:
        method, params = context.method, dict(context.params or {})
        if method == "tools/list":
            own = await respond(self.handlers, None, method, params)
            return for_version({"tools": await self._tools.listed_beside(own["tools"])}, context.protocol_version)
        if method == "tools/call" and params["name"] not in self.handlers.registry.tools:
            result = await self._tools.call(params["name"], params.get("arguments") or {})
            return for_version(result, context.protocol_version)
        if method == "prompts/get" and is_opencode(context):
            get = partial(respond, self.handlers, context, method)
            result = await answer_opencode(self.handlers, params, get, self._serving)
        else:
            result = await respond(self.handlers, context, method, params)
        if self._serving.flatten and "messages" in result:
            return result | {"messages": flattened(result["messages"])}
        return result
