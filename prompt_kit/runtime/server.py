"""A collection as the SDK's low-level server."""

import asyncio
import json
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any

import anyio
from mcp import MCPError, types
from mcp.server import InitializationOptions, NotificationOptions, Server, ServerRequestContext
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler
from pydantic import BaseModel

from .announcing import Announcer
from .collection import Collection, handlers_of
from .eliciting import can_elicit, question_for, with_answers
from .errors import InvalidArgument, RequestError
from .flattening import flattened
from .handlers import Handlers
from .text import Json, as_text, mended, to_json
from .versions import for_version

if TYPE_CHECKING:
    from .tools import Tools

Context = ServerRequestContext[Any, Any]

METHODS: dict[str, type[BaseModel]] = {
    "prompts/list": types.PaginatedRequestParams,
    "prompts/get": types.GetPromptRequestParams,
    "completion/complete": types.CompleteRequestParams,
    "resources/list": types.PaginatedRequestParams,
    "resources/templates/list": types.PaginatedRequestParams,
    "resources/read": types.ReadResourceRequestParams,
}
LAST_REPLIES_SECONDS = 1.0
"""How long open requests get once the server is stopping. Clients wait about two seconds before they kill."""
_UNCACHED = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}


async def respond(handlers: Handlers, context: Context | None, method: str, params: Json) -> Json:
    """The handlers' answer, fitted to the client that asks."""
    try:
        result = await _answer_or_question(handlers, context, method, params)
    except RequestError as error:
        error.log()
        raise MCPError(error.code, mended(error.message), _sendable(error.data)) from None
    return for_version(result, context.protocol_version) if context else result


def _sendable(data: Any) -> Any:
    """An author's error can hold anything, and what the SDK cannot encode ends the server."""
    try:
        return json.loads(mended(to_json(data)))
    except Exception:
        return None


async def _answer_or_question(handlers: Handlers, context: Context | None, method: str, params: Json) -> Json:
    if method != "prompts/get" or not (context and can_elicit(context)):
        return await handlers.answer(method, params)
    if params.get("inputResponses"):
        return await handlers.answer(method, with_answers(params))
    try:
        return await handlers.answer(method, params)
    except InvalidArgument as error:
        if question := await question_for(handlers, params, error):
            return mended(question)
        raise


def as_reply(method: str, result: Json) -> Json:
    """With the fields that 2026-07-28 requires. The SDK drops them for older clients."""
    return (_UNCACHED if method.endswith(("/list", "/read")) else {"resultType": "complete"}) | result


class KitServer(Server[Any]):
    def __init__(
        self,
        collection: Collection,
        *,
        flatten: bool = False,
        tools: Sequence[str] | None = None,
        stateless: bool = False,
    ) -> None:
        """`tools` names the prompts that are tools too; empty means all."""
        bus = InMemorySubscriptionBus()
        self.listeners = ListenHandler(bus)
        super().__init__(
            mended(str(collection.name or "prompt-kit")),
            version=mended(str(collection.version)),
            instructions=mended(as_text(collection.instructions)) or None,
            lifespan=self._living,
            on_subscriptions_listen=self.listeners,
        )
        if "opentelemetry.sdk" not in sys.modules:
            self.middleware.clear()  # Spans that nothing collects are a good part of a request's cost.
        self.handlers = handlers_of(collection)
        self.stateless = stateless
        self._open_requests: set[asyncio.Timeout] = set()
        self._flatten = flatten
        self._tools = self._offer_tools(tools) if tools is not None else None
        self._announcer = Announcer(self.handlers.registry, bus, tools=tools is not None)
        self.add_notification_handler("notifications/initialized", types.NotificationParams, self._announcer.greet)
        for method, params_type in METHODS.items():
            self.add_request_handler(method, params_type, self._answer)

    def _offer_tools(self, names: Sequence[str]) -> "Tools":
        from .tools import Tools

        self.add_request_handler("tools/list", types.PaginatedRequestParams, self._answer)
        self.add_request_handler("tools/call", types.CallToolRequestParams, self._answer)
        # No argument is mirrored in a header. Without this, the SDK lists every tool on each call to find that out.
        self.get_tool_input_schema = lambda _name: None
        return Tools(self.handlers, names, flatten=self._flatten)

    @asynccontextmanager
    async def _living(self, _server: Server[Any]) -> AsyncIterator[None]:
        with self._announcer.running():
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
