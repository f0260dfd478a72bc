"""While a server runs: keeps its refreshers going, and tells its clients when a list changes."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from contextvars import Context, copy_context
from functools import partial
from typing import Any

from mcp.server import ServerRequestContext
from mcp.server.session import ServerSession
from mcp.server.subscriptions import (
    PromptsListChanged,
    ResourcesListChanged,
    ResourceUpdated,
    SubscriptionBus,
    ToolsListChanged,
)

from ..catalog.registry import KINDS, Change, Registry, files_named
from ..templates.template import Template
from .sdk_internals import connection_of, on_session_end

GATHERING_SECONDS = 0.05
"""A loop that adds a hundred prompts makes one notification."""

_NOTICES: dict[str, tuple[Any, Callable[[ServerSession], Awaitable[None]]]] = {
    "prompts": (PromptsListChanged, ServerSession.send_prompt_list_changed),
    "resources": (ResourcesListChanged, ServerSession.send_resource_list_changed),
    "tools": (ToolsListChanged, ServerSession.send_tool_list_changed),
}


class Notifier:
    def __init__(self, registry: Registry, bus: SubscriptionBus | None, *, tools: bool = False) -> None:
        self._registry, self._bus, self._tools = registry, bus, tools
        self._sessions: set[ServerSession] = set()
        """The bus reaches only the clients of 2026-07-28."""
        self._subscribers: dict[tuple[object, str], ServerSession] = {}
        """Those older clients again, by their connection and the URI."""
        self._changed: set[str] = set()
        self._templates: list[Template] = []
        """As clients last heard of them. The files that they name are listed as resources."""
        self._tasks: set[asyncio.Task[None]] = set()
        self._lifespans = 0
        """A host can enter its lifespan once for each connection."""

    async def add_session(self, context: ServerRequestContext[Any, Any], _params: Any = None) -> None:
        if on_session_end(context.session, partial(self._sessions.discard, context.session)):
            self._sessions.add(context.session)

    async def subscribe(self, context: ServerRequestContext[Any, Any], params: Any) -> dict[str, Any]:
        key = connection_of(context.session), str(params.uri)
        if context.method == "resources/unsubscribe":
            self._subscribers.pop(key, None)
        elif key not in self._subscribers and on_session_end(
            context.session, partial(self._subscribers.pop, key, None)
        ):
            self._subscribers[key] = context.session
        return {}

    @contextmanager
    def running(self) -> Iterator[None]:
        self._lifespans += 1
        if self._lifespans == 1:
            self._watcher = partial(self._from_any_thread, asyncio.get_running_loop(), copy_context())
            self._registry.watchers.append(self._watcher)
            self._registry.announcers.append(self._watcher)
            self._templates = self._registry.templates()
            for refresher in list(self._registry.refreshers.values()):
                self._start(refresher.keep_fresh())
        try:
            yield
        finally:
            self._lifespans -= 1
            if not self._lifespans:
                self._registry.watchers.remove(self._watcher)
                self._registry.announcers.remove(self._watcher)
                self._changed.clear()
                for task in self._tasks:
                    task.cancel()

    def _from_any_thread(self, loop: asyncio.AbstractEventLoop, context: Context, change: Change | str) -> None:
        """In the server's context: a refresher that a request adds must not go on as that request's caller."""
        with suppress(RuntimeError):  # The server has just stopped.
            loop.call_soon_threadsafe(self._note, change, context=context)

    def _note(self, change: Change | str) -> None:
        """A string is the URI of a resource whose contents have changed."""
        if isinstance(change, str):
            for session in (each for (_, uri), each in self._subscribers.items() if uri == change):
                self._start(_deliver(session.send_resource_updated(change)))
            if self._bus:
                self._start(self._bus.publish(ResourceUpdated(uri=change)))
            return
        if change.kind == "refresher":
            if refresher := self._registry.refreshers.get(change.name):
                self._start(refresher.keep_fresh())
            return
        if not self._changed:
            self._start(self._notify())
        changed = KINDS[change.kind].changes
        self._changed |= {changed, "tools"} if self._tools and changed == "prompts" else {changed}

    async def _notify(self) -> None:
        await asyncio.sleep(GATHERING_SECONDS)
        changed, self._changed = self._changed, set()
        before, after = self._templates, self._registry.templates()
        self._templates = after
        await self._tell(changed)
        # On a thread, since it may be the first to parse these templates.
        if "resources" not in changed and await asyncio.to_thread(lambda: files_named(before) != files_named(after)):
            await self._tell({"resources"})

    async def _tell(self, changed: set[str]) -> None:
        for event, send in (_NOTICES[name] for name in sorted(changed)):
            for session in self._sessions:
                self._start(_deliver(send(session)))
            if self._bus:
                await self._bus.publish(event())

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)


async def _deliver(sending: Awaitable[None]) -> None:
    with suppress(TimeoutError):  # That client has stopped reading.
        await asyncio.wait_for(sending, 10)
