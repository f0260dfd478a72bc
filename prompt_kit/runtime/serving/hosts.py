"""Adds a collection to someone else's server: the SDK's MCPServer, or FastMCP."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from mcp import types
from mcp.server import Server

from ..catalog.handlers import LISTS, Handlers, target_of
from ..errors import DefinitionError
from ..text import Json
from .notifications import Notifier
from .replies import METHODS, REQUEST, Context, as_reply, respond
from .sdk_internals import advertise_list_changes, inner_server, intercept_requests, subscription_bus


def mount(handlers: Handlers, host: Any) -> None:
    inner = inner_server(host)
    if inner is None:
        raise DefinitionError(f"add_to() takes an MCPServer or a FastMCP server, not {type(host).__name__}.")
    is_fastmcp = hasattr(host, "add_provider")
    if is_fastmcp:
        from .fastmcp_provider import KitProvider

        host.add_provider(KitProvider(handlers))  # So that its middleware and its checks on access apply.
        host.providers.insert(0, host.providers.pop())  # The first wins a shared name, and the kit completes it.
    if inner.get_request_handler("completion/complete") is None:
        inner.add_request_handler("completion/complete", types.CompleteRequestParams, _no_completions)
    router = _Router(handlers, {"completion/complete"} if is_fastmcp else set(METHODS))
    intercept_requests(inner, set(METHODS), router.route)
    _notify_of_changes(Notifier(handlers.registry, subscription_bus(host, inner)), inner)


class _Router:
    """Answers the requests that are for the collection, and passes the others on."""

    def __init__(self, handlers: Handlers, methods: set[str]) -> None:
        self._handlers, self._methods = handlers, methods

    async def route(self, hosts_handler: Any, context: Context, checked: Any) -> Any:
        method, params = context.method, dict(context.params or {})
        if method in self._methods and self._is_ours(method, params):
            ours = as_reply(method, await respond(self._handlers, context, method, params))
            return _joined(LISTS[method], ours, await hosts_handler(context, checked)) if method in LISTS else ours
        reset = REQUEST.set(context)
        try:
            return await hosts_handler(context, checked)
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


def _notify_of_changes(notifier: Notifier, inner: Server[Any]) -> None:
    hosts_lifespan = inner.lifespan
    hosts_handler = inner.get_notification_handler("notifications/initialized")

    @asynccontextmanager
    async def lifespan(server: Server[Any]) -> AsyncIterator[Any]:
        async with hosts_lifespan(server) as state:
            with notifier.running():
                yield state

    async def add_session(context: Context, params: Any) -> None:
        await notifier.add_session(context)
        if hosts_handler:
            await hosts_handler.handler(context, params)

    inner.lifespan = lifespan
    advertise_list_changes(inner)
    inner.add_notification_handler("notifications/initialized", types.NotificationParams, add_session)
