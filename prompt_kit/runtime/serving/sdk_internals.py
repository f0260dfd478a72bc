"""All that the runtime uses of the SDK and FastMCP beyond their documented interface.

An export accepts any later 2.x of the SDK, so where a part has gone, only the feature that needs it is lost.
"""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from mcp.server import Server
from mcp.server.session import ServerSession
from mcp.server.subscriptions import SubscriptionBus

_TRACING = "OpenTelemetryMiddleware"


def on_session_end(session: ServerSession, callback: Callable[[], object]) -> bool:
    """There is no public hook for it. False if it cannot be had."""
    try:
        session._connection.exit_stack.callback(callback)
    except AttributeError:
        return False
    return True


def connection_of(session: ServerSession) -> object:
    """Each request has a session of its own."""
    return getattr(session, "_connection", session)


def rebind_standard_handle(descriptor: int) -> None:
    """On Windows, a child inherits a handle that `dup2` leaves as it was. Elsewhere this does nothing."""
    with suppress(ImportError, OSError):
        from mcp.os.win32.utilities import rebind_std_handle_to_fd

        rebind_std_handle_to_fd(descriptor)


def let_streams_finish() -> None:
    """The SDK's library for streams would cut them all at a signal, and with them the replies to open calls."""
    with suppress(ImportError):
        from sse_starlette.sse import AppStatus

        AppStatus.enable_automatic_graceful_drain = False


def inner_server(host: Any) -> Server[Any] | None:
    """Neither MCPServer nor FastMCP offers another way to share the completion handler, or to learn of a session."""
    inner = getattr(host, "_lowlevel_server", None) or getattr(host, "_mcp_server", None)
    return inner if isinstance(inner, Server) else None


def subscription_bus(host: Any, inner: Server[Any]) -> SubscriptionBus | None:
    """A host's clients listen for changes there. FastMCP 4.2.0 has none."""
    return getattr(host, "_subscriptions", None) or getattr(inner, "subscriptions", None)


def intercept_requests(server: Server[Any], methods: set[str], route: Callable[..., Awaitable[Any]]) -> None:
    """`route` gets the host's handler first, also one that the host registers later.

    Middleware would not do: it runs before the SDK has checked the parameters and the handshake.
    """
    hosts_entry = server.get_request_handler

    def entry(method: str) -> Any:
        found = hosts_entry(method)
        return replace(found, handler=partial(route, found.handler)) if found and method in methods else found

    server.get_request_handler = entry  # type: ignore[method-assign]


def advertise_list_changes(server: Server[Any]) -> None:
    """A host decides its capabilities inside `run`, which takes no option for them."""
    hosts_options = server.create_initialization_options

    def options(*args: Any, **kwargs: Any) -> Any:
        made = hosts_options(*args, **kwargs)
        for capability in filter(
            None, [made.capabilities.prompts, made.capabilities.resources, made.capabilities.tools]
        ):
            capability.list_changed = True
        return made

    server.create_initialization_options = options  # type: ignore[method-assign]


def trace_only_when_configured(server: Server[Any]) -> None:
    """Spans that nothing collects are a good part of a request's cost. `Server.middleware` is provisional."""
    with suppress(Exception):
        from opentelemetry import trace

        if isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider | trace.NoOpTracerProvider):
            server.middleware[:] = [each for each in server.middleware if type(each).__name__ != _TRACING]
