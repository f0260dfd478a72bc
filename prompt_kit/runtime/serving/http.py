"""Serves over Streamable HTTP, behind the checks on who may ask."""

import argparse
import asyncio
import hmac
import os
import socket
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import uvicorn
from mcp.server.transport_security import TransportSecuritySettings
from mcp.types import (
    DEFAULT_NEGOTIATED_VERSION,
    INTERNAL_ERROR,
    INVALID_PARAMS,
    INVALID_REQUEST,
)
from starlette.types import ASGIApp, Receive, Scope, Send

from ..kit_error import KitError
from ..limits import MIB, size_text
from .addresses import in_url, is_loopback, is_this_machine
from .connections import keeping_room
from .exchange import Exchange
from .server import KitServer
from .shutdown import also_on_stop_signals
from .uvicorn_internals import close_connections, server_behind

if TYPE_CHECKING:
    from .oauth import SignIn

LOOPBACK = "127.0.0.1"
PATH = "/mcp"
_LOOPBACK_NAMES = (LOOPBACK, "localhost", "[::1]")
_SESSION_AND_VERSION = (b"mcp-session-id", b"mcp-protocol-version")
_NEEDS_TOKEN = (
    "Serving beyond loopback needs a token. Set PROMPT_KIT_TOKEN, or for sign-in PROMPT_KIT_OAUTH_ISSUER and "
    "PROMPT_KIT_OAUTH_RESOURCE, or if something else guards the server,"
)
_Refusal = tuple[int, int, str, dict[str, str]]
"""The status, the code and message of the error, and the headers."""


@dataclass(frozen=True)
class Access:
    token: str
    allowed_hosts: tuple[str, ...]
    no_auth: bool
    sign_in: "SignIn | None" = None

    @classmethod
    def read(
        cls, allowed_hosts: Iterable[str] = (), no_auth: bool = False, issuer: str = "", resource: str = ""
    ) -> "Access":
        """From the environment, with what the command line adds."""
        listed = " ".join([*allowed_hosts, os.environ.get("PROMPT_KIT_ALLOW_HOSTS", "")])
        names = tuple(listed.replace(",", " ").split())
        for name in names:
            if "/" in name or "*" in name:
                raise KitError(f"{name!r} is not a host name. Allow each name by itself, as in prompts.example.com.")
        no_auth = no_auth or os.environ.get("PROMPT_KIT_NO_AUTH") == "1"
        token = _variable("TOKEN")
        sign_in = _sign_in(issuer or _variable("OAUTH_ISSUER"), resource or _variable("OAUTH_RESOURCE"), token)
        return cls(token, names, no_auth, sign_in)

    @classmethod
    def from_options(cls, options: argparse.Namespace) -> "Access":
        return cls.read(options.allow_host, options.no_auth, options.oauth_issuer, options.oauth_resource)

    @property
    def may_leave_loopback(self) -> bool:
        return bool(self.token or self.sign_in or self.no_auth)

    def check_binding(self, host: str) -> None:
        if is_this_machine(host):
            return
        fixes = [] if self.may_leave_loopback else [f"{_NEEDS_TOKEN} give --no-auth."]
        if not self.allowed_hosts:
            fixes.append("Serving beyond loopback needs the name that clients will use: give --allow-host NAME.")
        if fixes:
            raise KitError("\n".join(fixes))


def _variable(name: str) -> str:
    return os.environ.get(f"PROMPT_KIT_{name}", "").strip()


def _sign_in(issuer: str, resource: str, token: str) -> "SignIn | None":
    if not (issuer or resource):
        return None
    if not issuer:
        raise KitError("Sign-in needs the issuer's URL too. Give --oauth-issuer URL, or set PROMPT_KIT_OAUTH_ISSUER.")
    if not resource:
        raise KitError(
            "Sign-in needs the URL that clients use for this server too, such as https://prompts.example.com/mcp. "
            "Give --oauth-resource URL, or set PROMPT_KIT_OAUTH_RESOURCE."
        )
    if token:
        raise KitError(
            "PROMPT_KIT_TOKEN cannot go with OAuth sign-in: it would let in a caller whom the issuer does not know. "
            "Unset it, or leave out the OAuth settings."
        )
    from .oauth import SignIn

    return SignIn(issuer, resource)


class App:
    """The ASGI application."""

    def __init__(self, server: KitServer, access: Access, host: str = LOOPBACK) -> None:
        self._server, self._access, self._limits = server, access, server.handlers.registry.limits
        # JSON can take six bytes for one.
        self._most_bytes = 6 * self._limits.argument_bytes + MIB
        names = [*_LOOPBACK_NAMES, *map(in_url, access.allowed_hosts)]
        if is_loopback(host):
            names.append(in_url(host))
        hosts = [spelling for name in names for spelling in (name, f"{name}:*")]
        origins = [f"{scheme}://{each}" for scheme in ("http", "https") for each in hosts]
        self._inner = server.streamable_http_app(
            streamable_http_path=PATH,
            json_response=True,
            stateless_http=server.stateless,
            max_request_body_size=self._most_bytes,
            transport_security=TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=origins),
            auth=access.sign_in.settings if access.sign_in else None,
            token_verifier=access.sign_in,
        )
        if access.sign_in:
            self._inner.add_middleware(_telling_of_outages)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            await self._answer(scope, receive, send)
        else:
            await (self._live if scope["type"] == "lifespan" else self._inner)(scope, receive, send)

    async def _answer(self, scope: Scope, receive: Receive, send: Send) -> None:
        # The layers that find the SDK's one route cost a tenth of a request. Of its checks, only sign-in lies in them.
        is_direct = scope["path"] == PATH and not self._access.sign_in
        app: ASGIApp = self._server.session_manager.handle_request if is_direct else self._inner
        headers = dict(scope["headers"])
        exchange = Exchange(scope, receive, send)
        if refusal := self._refusal(scope, headers):
            await exchange.refuse(*refusal)
        elif (status := await exchange.pass_to(app)) == 413:
            # The SDK measures a body that comes in chunks, but its refusal is no JSON-RPC error.
            await exchange.refuse(*self._too_long())
        elif status:
            await exchange.pass_on_refusal(app, self._version(headers))

    async def _live(self, scope: Scope, receive: Receive, send: Send) -> None:
        end_streams = partial(asyncio.get_running_loop().call_soon_threadsafe, self._end_streams)
        with (
            keeping_room(server_behind(receive)),
            also_on_stop_signals(end_streams) if self._server.stateless else nullcontext(),
        ):
            await self._inner(scope, receive, send)

    def _version(self, headers: dict[bytes, bytes]) -> str:
        session, stated = (headers.get(name, b"").decode("latin-1") for name in _SESSION_AND_VERSION)
        return max(self._server.session_versions.get(session, ""), stated) or DEFAULT_NEGOTIATED_VERSION

    def _end_streams(self) -> None:
        """Uvicorn waits for every stream before it tells an app that it is stopping. A client may listen anew."""
        self._server.listeners.close()
        asyncio.get_running_loop().call_later(0.1, self._end_streams)

    def _refusal(self, scope: Scope, headers: dict[bytes, bytes]) -> _Refusal | None:
        if self._access.token:
            scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
            if not (scheme.lower() == b"bearer" and hmac.compare_digest(token.strip(), self._access.token.encode())):
                return (
                    401,
                    INVALID_REQUEST,
                    "Send the header Authorization: Bearer TOKEN.",
                    {"WWW-Authenticate": "Bearer"},
                )
        elif not self._access.may_leave_loopback and is_loopback((scope.get("server") or ("",))[0]) is False:
            # Under uvicorn the binding is not the kit's to refuse, and anyone can send Host: localhost.
            return 403, INVALID_REQUEST, f"{_NEEDS_TOKEN} PROMPT_KIT_NO_AUTH=1.", {}
        length = headers.get(b"content-length", b"")
        return self._too_long() if length.isdigit() and int(length) > self._most_bytes else None

    def _too_long(self) -> _Refusal:
        limit = size_text(self._limits.argument_bytes)
        return 413, INVALID_PARAMS, f"The arguments are over the limit of {limit}.", {}


def _telling_of_outages(app: ASGIApp) -> ASGIApp:
    """On a 401 a client would drop a token that may be good, and send the person to an issuer that is down."""
    from .issuer import PAUSE_SECONDS, IssuerError

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await app(scope, receive, send)
        except IssuerError:
            problem = "The OAuth issuer cannot be reached to check the token. Try again."
            await Exchange(scope, receive, send).refuse(
                503, INTERNAL_ERROR, problem, {"Retry-After": str(PAUSE_SECONDS)}
            )

    return guarded


class HttpServer(uvicorn.Server):
    """Bound once it is made, so that a port in use is an error there and then."""

    def __init__(self, server: KitServer, access: Access, host: str, port: int) -> None:
        access.check_binding(host)
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            self._socket = socket.create_server((host, port), family=family, backlog=2048)
        except OSError as error:
            reason = (error.strerror or "it is refused").partition(" (while")[0]
            raise KitError(f"Cannot listen on {in_url(host)}:{port}: {reason}. Choose another port.") from None
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Accepted connections inherit it.
        self.port: int = self._socket.getsockname()[1]
        self.url = f"http://{in_url(host)}:{self.port}{PATH}"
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
