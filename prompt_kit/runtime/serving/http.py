"""Serves over Streamable HTTP, behind the checks on who may ask."""

import asyncio
import hmac
import ipaddress
import json
import os
import socket
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import uvicorn
from mcp.server.transport_security import TransportSecuritySettings
from mcp.types import INVALID_PARAMS, INVALID_REQUEST
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..kit_error import KitError
from ..limits import MIB, size_text
from .server import KitServer
from .shutdown import also_on_stop_signals
from .uvicorn_internals import close_connections

LOOPBACK = "127.0.0.1"
PATH = "/mcp"
_LOOPBACK_NAMES = (LOOPBACK, "localhost", "[::1]")
_NEEDS_TOKEN = "Serving beyond loopback needs a token. Set PROMPT_KIT_TOKEN, or if something else guards the server,"


@dataclass(frozen=True)
class Access:
    token: str
    allowed_hosts: tuple[str, ...]
    no_auth: bool

    @classmethod
    def read(cls, allowed_hosts: Iterable[str] = (), no_auth: bool = False) -> "Access":
        """From the environment, with what the command line adds."""
        listed = " ".join([*allowed_hosts, os.environ.get("PROMPT_KIT_ALLOW_HOSTS", "")])
        names = tuple(listed.replace(",", " ").split())
        for name in names:
            if "/" in name or "*" in name:
                raise KitError(f"{name!r} is not a host name. Allow each name by itself, as in prompts.example.com.")
        no_auth = no_auth or os.environ.get("PROMPT_KIT_NO_AUTH") == "1"
        return cls(os.environ.get("PROMPT_KIT_TOKEN", "").strip(), names, no_auth)

    def check_binding(self, host: str) -> None:
        if host == "localhost" or _is_loopback(host):
            return
        fixes = [] if self.token or self.no_auth else [f"{_NEEDS_TOKEN} give --no-auth."]
        if not self.allowed_hosts:
            fixes.append("Serving beyond loopback needs the name that clients will use: give --allow-host NAME.")
        if fixes:
            raise KitError("\n".join(fixes))


@lru_cache(maxsize=64)
def _is_loopback(host: str) -> bool | None:
    """None for what is no IP address."""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return None
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def _in_url(host: str) -> str:
    return f"[{host}]" if host.count(":") > 1 and not host.startswith("[") else host


class App:
    """The ASGI application."""

    def __init__(self, server: KitServer, access: Access, host: str = LOOPBACK) -> None:
        self._server, self._access, self._limits = server, access, server.handlers.registry.limits
        # JSON can take six bytes for one.
        self._most_bytes = 6 * self._limits.argument_bytes + MIB
        names = [*_LOOPBACK_NAMES, *map(_in_url, access.allowed_hosts)]
        if _is_loopback(host):
            names.append(_in_url(host))
        hosts = [spelling for name in names for spelling in (name, f"{name}:*")]
        origins = [f"{scheme}://{each}" for scheme in ("http", "https") for each in hosts]
        self._inner: ASGIApp = server.streamable_http_app(
            streamable_http_path=PATH,
            json_response=True,
            stateless_http=server.stateless,
            max_request_body_size=self._most_bytes,
            transport_security=TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=origins),
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" and self._server.stateless:
            loop = asyncio.get_running_loop()
            with also_on_stop_signals(lambda: loop.call_soon_threadsafe(self._end_streams)):
                return await self._inner(scope, receive, send)
        if scope["type"] != "http":
            return await self._inner(scope, receive, send)
        # The SDK's checks all lie behind its one route, and the layers that find that route cost a tenth of a request.
        app = self._server.session_manager.handle_request if scope["path"] == PATH else self._inner
        headers = dict(scope["headers"])
        if b"content-length" not in headers:
            send = self._naming_the_limit(scope, receive, send)
        return await (self._refusal(scope, headers) or app)(scope, receive, send)

    def _end_streams(self) -> None:
        """Uvicorn waits for every stream before it tells an app that it is stopping. A client may listen anew."""
        self._server.listeners.close()
        asyncio.get_running_loop().call_later(0.1, self._end_streams)

    def _refusal(self, scope: Scope, headers: dict[bytes, bytes]) -> Response | None:
        if self._access.token:
            scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
            if not (scheme.lower() == b"bearer" and hmac.compare_digest(token.strip(), self._access.token.encode())):
                return _error(401, INVALID_REQUEST, "Send the header Authorization: Bearer TOKEN.")
        elif not self._access.no_auth and _is_loopback((scope.get("server") or ("",))[0]) is False:
            # Under uvicorn the binding is not the kit's to refuse, and anyone can send Host: localhost.
            return _error(403, INVALID_REQUEST, f"{_NEEDS_TOKEN} PROMPT_KIT_NO_AUTH=1.")
        length = headers.get(b"content-length", b"")
        return self._too_long() if length.isdigit() and int(length) > self._most_bytes else None

    def _too_long(self) -> Response:
        limit = size_text(self._limits.argument_bytes)
        return _error(413, INVALID_PARAMS, f"The arguments are over the limit of {limit}.")

    def _naming_the_limit(self, scope: Scope, receive: Receive, send: Send) -> Send:
        """The SDK measures a body that comes in chunks, but its refusal is no JSON-RPC error."""
        is_replaced = False

        async def reworded(message: Message) -> None:
            nonlocal is_replaced
            if message.get("status") == 413:
                is_replaced = True
                await self._too_long()(scope, receive, send)
            elif not is_replaced:
                await send(message)

        return reworded


def _error(status: int, code: int, message: str) -> Response:
    body = json.dumps({"jsonrpc": "2.0", "id": None, "error": {"code": code, "message": message}})
    return Response(body, status, {"WWW-Authenticate": "Bearer"} if status == 401 else None, "application/json")


class HttpServer(uvicorn.Server):
    """Bound once it is made, so that a port in use is an error there and then."""

    def __init__(self, server: KitServer, access: Access, host: str, port: int) -> None:
        access.check_binding(host)
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            self._socket = socket.create_server((host, port), family=family, backlog=2048)
        except OSError as error:
            reason = (error.strerror or "it is refused").partition(" (while")[0]
            raise KitError(f"Cannot listen on {_in_url(host)}:{port}: {reason}. Choose another port.") from None
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Accepted connections inherit it.
        self.port: int = self._socket.getsockname()[1]
        self.url = f"http://{_in_url(host)}:{self.port}{PATH}"
        self._server = server
        app = App(server, access, host)
        super().__init__(uvicorn.Config(app, log_config=None, access_log=False, server_header=False, lifespan="on"))

    def serve_until_stopped(self) -> None:
        self.run([self._socket])

    def stop(self) -> None:
        self.should_exit = True

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Gives open requests a second, then hangs up: uvicorn would wait on streams that never end."""
        closing = asyncio.create_task(super().shutdown(sockets))
        self._server.listeners.close()
        await self._server.finish_requests()
        await asyncio.wait([closing], timeout=0.2)  # For the last replies to go out.
        close_connections(self)
        self.force_exit = not (await asyncio.wait([closing], timeout=0.5))[0]
        await closing
