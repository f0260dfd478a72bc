"""Adds a collection to someone else's server: the SDK's MCPServer, or FastMCP."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from mcp import UriTemplate, types
from mcp.server import MCPServer, Server
from mcp.server.mcpserver import Context as HostContext
from mcp.server.mcpserver.exceptions import ResourceError, ResourceNotFoundError

from ..catalog.handlers import LISTS, Handlers, target_of
from ..errors import DefinitionError, Fault
from ..host import HOST, Host, HostResources, Part, part_of
from ..text import Json, as_json
from .asking import Context
from .notifications import Notifier
from .opencode import without_commands
from .pacing import Pace
from .replies import METHODS, REQUEST, as_reply, respond
from .sdk_internals import (
    advertise_list_changes,
    inner_server,
    intercept_requests,
    subscription_bus,
)


class Mounted:
    """A collection in a host. It answers the requests that are for the collection, and passes the others on."""

    def __init__(self, handlers: Handlers, host: Any) -> None:
        inner = inner_server(host)
        if inner is None:
            raise DefinitionError(f"add_to() takes an MCPServer or a FastMCP server, not {type(host).__name__}.")
        self._handlers, self._registry = handlers, handlers.registry
        self._notifier = Notifier(self._registry, subscription_bus(host, inner))
        self._pace = Pace(has_sessions=False)  # Whether the host checks a session's id is not known here.
        self._resources: HostResources
        self._provider = None
        if hasattr(host, "add_provider"):
            from .fastmcp_provider import FastResources, KitProvider

            self._resources = FastResources(host)
            self._provider = KitProvider(host, self._registry, self._answer, self._serving)
            host.add_provider(self._provider)  # So that its middleware and its checks on access apply.
            host.providers.insert(0, host.providers.pop())  # The first wins a shared name, and the kit completes it.
        else:
            collections = vars(inner).setdefault("prompt_kit_collections", [])  # Each export has its own kit.
            collections.insert(0, handlers)
            self._resources = _SdkResources(host, collections)
        self._registry.calls.idle_host = Host(self._resources, loop=None)
        if inner.get_request_handler("completion/complete") is None:
            inner.add_request_handler("completion/complete", types.CompleteRequestParams, _no_completions)
        intercept_requests(inner, set(METHODS), self._route)
        advertise_list_changes(inner)
        self._join_lifespan_and_sessions(inner)

    async def _route(self, hosts_handler: Any, context: Context, checked: Any) -> Any:
        method, params = context.method, dict(context.params or {})
        reset = REQUEST.set(context)
        try:
            if not self._is_ours(method, params):
                return await hosts_handler(context, checked)
            if method == "completion/complete":
                await self._pace.wait_for_turn(context)
                if self._provider and not await self._provider.is_listed(params["ref"]):
                    return await _no_completions(context, checked)
            ours = as_reply(method, await self._answer(method, params))
            return _joined(LISTS[method], ours, await hosts_handler(context, checked)) if method in LISTS else ours
        finally:
            REQUEST.reset(reset)

    def _is_ours(self, method: str, params: Json) -> bool:
        if self._provider and method != "completion/complete":
            return False  # FastMCP asks its provider.
        if method in LISTS:
            return not params.get("cursor")
        if method == "resources/read":
            return self._registry.serves(params["uri"])
        if method == "tools/call":
            return params["name"] in self._registry.tools
        target = params.get("ref", params)
        resource = self._registry.resources.get(target.get("uri", ""))
        return target.get("name") in self._registry.prompts or bool(resource and resource.public)

    async def _answer(self, method: str, params: Json) -> Json:
        context, reset = REQUEST.get(), HOST.set(Host(self._resources))
        try:
            return without_commands(context, params, await respond(self._handlers, context, method, params))
        finally:
            HOST.reset(reset)

    @asynccontextmanager
    async def _serving(self) -> AsyncIterator[None]:
        """Inside the host's lifespan, which a host can enter once for each connection."""
        host, hosts = Host(self._resources), self._registry.calls.hosts
        hosts.append(host)
        try:
            if len(hosts) == 1:  # Their first run came before the lifespan, and lacked what it opens.
                await asyncio.gather(*(each.renew() for each in list(self._registry.refreshers.values())))
            with self._notifier.running():
                yield
        finally:
            hosts.remove(host)

    def _join_lifespan_and_sessions(self, inner: Server[Any]) -> None:
        hosts_lifespan, hosts_handler = inner.lifespan, inner.get_notification_handler("notifications/initialized")

        @asynccontextmanager
        async def lifespan(server: Server[Any]) -> AsyncIterator[Any]:
            async with hosts_lifespan(server) as state, self._serving():
                yield state

        async def add_session(context: Context, params: Any) -> None:
            await self._notifier.add_session(context)
            if hosts_handler:
                await hosts_handler.handler(context, params)

        inner.lifespan = lifespan
        inner.add_notification_handler("notifications/initialized", types.NotificationParams, add_session)


async def _no_completions(_context: Context, _params: Any) -> Json:
    return as_reply("completion/complete", {"completion": {"values": []}})


def _joined(key: str, ours: Json, theirs: Any) -> Json:
    """Where both have a name, the kit's entry is listed, since the kit answers for it."""
    page = as_json(theirs)
    taken = set(map(target_of, ours[key]))
    return page | {key: [entry for entry in page[key] if target_of(entry) not in taken] + ours[key]}


class _SdkResources:
    def __init__(self, host: MCPServer[Any], collections: list[Handlers]) -> None:
        """The host does not know the resources of the `collections` that were added to it."""
        self._host, self._collections = host, collections

    async def read(self, uri: str) -> list[Part] | None:
        for each in self._collections:
            if each.registry.serves(uri):
                return list(map(part_of, (await each.answer("resources/read", {"uri": uri}))["contents"]))
        try:
            context: Any = HostContext(request_context=REQUEST.get(), mcp_server=self._host)
            found = await self._host.read_resource(uri, context)
        except ResourceNotFoundError:
            return None
        except ResourceError as error:
            raise error.__cause__ or error from None  # The cause has the author's lines.
        if isinstance(found, types.InputRequiredResult):
            raise Fault(f"the host's {uri!r} asks the client for input, so it cannot be attached.")
        return [(each.content, each.mime_type) for each in found]

    async def listing(self, uri: str) -> Json | None:
        found: list[Any] = [each for each in await self._host.list_resources() if str(each.uri) == uri]
        templates = await self._host.list_resource_templates()
        found += [each for each in templates if UriTemplate.parse(each.uri_template).match(uri) is not None]
        return as_json(found[0]) if found else None

    async def tools(self) -> list[Json]:
        return list(map(as_json, await self._host.list_tools()))

    async def call(self, name: str, arguments: Json) -> Json:
        return as_json(await self._host.call_tool(name, arguments))
