"""Adds a collection to someone else's server: the SDK's MCPServer, or FastMCP."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

from mcp import types
from mcp.server import NotificationOptions, Server
from mcp.server.lowlevel.server import HandlerEntry

from .announcing import Announcer
from .errors import DefinitionError
from .handlers import LISTS, Handlers, target_of
from .server import METHODS, Context, as_reply, respond
from .text import Json

REQUEST: ContextVar[Context | None] = ContextVar("request", default=None)


def mount(handlers: Handlers, host: Any) -> None:
    # Neither offers a way to share the completion handler, or to learn of a session, but through its inner server.
    inner = getattr(host, "_lowlevel_server", None) or getattr(host, "_mcp_server", None)
    if not isinstance(inner, Server):
        raise DefinitionError(f"add_to() takes an MCPServer or a FastMCP server, not {type(host).__name__}.")
    is_fastmcp = hasattr(host, "add_provider")
    if is_fastmcp:
        from .fastmcp_provider import KitProvider

        host.add_provider(KitProvider(handlers))  # So that its middleware and its checks on access apply.
        host.providers.insert(0, host.providers.pop())  # The first wins a shared name, and the kit completes it.
    _Router(handlers, inner, {"completion/complete"} if is_fastmcp else set(METHODS))
    bus = getattr(inner, "subscriptions", None) if is_fastmcp else host._subscriptions  # FastMCP 4.2.0 has none.
    _announce_changes(Announcer(handlers.registry, bus), inner)


class _Router:
    """Stands before the host's handlers, also before those that it registers later."""

    def __init__(self, handlers: Handlers, inner: Server[Any], methods: set[str]) -> None:
        self._handlers, self._methods = handlers, methods
        if inner.get_request_handler("completion/complete") is None:
            inner.add_request_handler("completion/complete", types.CompleteRequestParams, _no_completions)
        self._hosts_entry = inner.get_request_handler
        inner.get_request_handler = self._entry  # type: ignore[method-assign]

    def _entry(self, method: str) -> HandlerEntry[Any] | None:
        entry = self._hosts_entry(method)
        if entry is None or method not in METHODS:
            return entry
        return HandlerEntry(entry.params_type, partial(self._route, entry))

    async def _route(self, hosts: HandlerEntry[Any], context: Context, checked: Any) -> Any:
        method, params = context.method, dict(context.params or {})
        if method in self._methods and self._is_ours(method, params):
            ours = as_reply(method, await respond(self._handlers, context, method, params))
            return _joined(LISTS[method], ours, await hosts.handler(context, checked)) if method in LISTS else ours
        reset = REQUEST.set(context)
        try:
            return await hosts.handler(context, checked)
        finally:
            REQUEST.reset(reset)

    def _is_ours(self, method: str, params: Json) -> bool:
        registry = self._handlers.registry
        if method in LISTS:
            return not params.get("cursor")
        if method == "resources/read":
            return registry.serves(params["uri"])
        target = params.get("ref", params)
        resource = registry.resources.get(target.get("uri", ""))
        return target.get("name") in registry.prompts or bool(resource and resource.public)


async def _no_completions(_context: Context, _params: Any) -> Json:
    return as_reply("completion/complete", {"completion": {"values": []}})


def _joined(key: str, ours: Json, theirs: Any) -> Json:
    """Where both have a name, the kit's entry is listed, since the kit answers for it."""
    page: Json = (
        theirs if isinstance(theirs, dict) else theirs.model_dump(by_alias=True, mode="json", exclude_none=True)
    )
    taken = set(map(target_of, ours[key]))
    return page | {key: [entry for entry in page[key] if target_of(entry) not in taken] + ours[key]}


def _announce_changes(announcer: Announcer, inner: Server[Any]) -> None:
    hosts_lifespan, hosts_options = inner.lifespan, inner.create_initialization_options
    hosts_greeting = inner.get_notification_handler("notifications/initialized")

    @asynccontextmanager
    async def lifespan(server: Server[Any]) -> AsyncIterator[Any]:
        async with hosts_lifespan(server) as state:
            with announcer.running():
                yield state

    async def greet(context: Context, params: Any) -> None:
        await announcer.greet(context)
        if hosts_greeting:
            await hosts_greeting.handler(context, params)

    def options(notification_options: NotificationOptions | None = None, *args: Any, **kwargs: Any) -> Any:
        made = hosts_options(notification_options, *args, **kwargs)
        for capability in filter(None, [made.capabilities.prompts, made.capabilities.resources]):
            capability.list_changed = True
        return made

    inner.lifespan = lifespan
    inner.create_initialization_options = options  # type: ignore[method-assign]
    inner.add_notification_handler("notifications/initialized", types.NotificationParams, greet)
