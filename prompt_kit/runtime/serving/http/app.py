"""The SDK's ASGI application, behind the checks on who may ask."""

import asyncio
import contextvars
import hmac
from contextlib import AbstractContextManager, nullcontext
from functools import partial

from mcp.server.transport_security import TransportSecuritySettings
from mcp.types import INTERNAL_ERROR, INVALID_PARAMS, INVALID_REQUEST
from starlette.datastructures import MutableHeaders
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ...limits import MIB, size_text
from ..sdk_internals import let_streams_finish
from ..server import KitServer
from ..shutdown import also_on_stop_signals
from .access import NEEDS_TOKEN, Access
from .addresses import LOOPBACK, in_url, is_loopback

PATH, HEALTH_PATH = "/mcp", "/health"
_LOOPBACK_NAMES = (LOOPBACK, "localhost", "[::1]")


class App:
    def __init__(self, server: KitServer, access: Access, host: str = LOOPBACK) -> None:
        self._server, self._access, self._limits = server, access, server.handlers.registry.limits
        # JSON can take six bytes for one.
        self._most_bytes = 6 * self._limits.argument_bytes + MIB
        names = [*_LOOPBACK_NAMES, *map(in_url, access.allowed_hosts)]
        if is_loopback(host):
            names.append(in_url(host))
        hosts = [spelling for name in names for spelling in (name, f"{name}:*")]
        origins = [f"{scheme}://{each}" for scheme in ("http", "https") for each in hosts]
        self._security = TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=origins)
        self._inner = self._sdk_app()
        self._has_lifespan = False
        self._own_life: tuple[asyncio.Task[None], asyncio.Event] | None = None

    def _sdk_app(self) -> ASGIApp:
        sign_in = self._access.sign_in
        app = self._server.streamable_http_app(
            streamable_http_path=PATH,
            # Plain JSON costs less, but a tool's progress, questions and cancellation need a stream.
            json_response=not self._server.has_own_tools,
            stateless_http=self._server.stateless,
            max_request_body_size=self._most_bytes,
            transport_security=self._security,
            auth=sign_in.settings if sign_in else None,
            token_verifier=sign_in,
        )
        if sign_in:
            app.add_middleware(_telling_of_outages)
            app.add_middleware(_pointing_within_mount, str(sign_in.settings.resource_server_url))
        return app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            if not self._has_lifespan:
                await self._start_by_itself()
            await self._app_for(scope)(scope, receive, send)
        elif scope["type"] == "lifespan":
            self._has_lifespan = True
            if self._server.has_own_tools:
                let_streams_finish()
            with self._ending_streams_on_stop():
                await self._inner(scope, receive, send)
        else:
            await self._inner(scope, receive, send)

    async def _start_by_itself(self) -> None:
        """A mounted app is told of no start or stop. So it lives from its first request until the event loop ends."""

        async def live(started: asyncio.Event) -> None:
            try:
                # Each runs only once, and a test client may bring one loop after another.
                self._inner = self._sdk_app()
                with self._ending_streams_on_stop():
                    async with self._server.session_manager.run():
                        started.set()
                        await asyncio.Future()
            finally:
                started.set()

        if not self._own_life or self._own_life[0].done():
            started = asyncio.Event()
            # In a context of its own, or refresh functions would go on as the first caller.
            self._own_life = asyncio.create_task(live(started), context=contextvars.Context()), started
        await self._own_life[1].wait()

    def _app_for(self, scope: Scope) -> ASGIApp:
        path = scope["path"].removeprefix(scope.get("root_path", ""))
        if path == HEALTH_PATH and scope["method"] in ("GET", "HEAD"):
            return PlainTextResponse("ok")
        # The layers that find the SDK's one route cost a tenth of a request. Of its checks, only sign-in lies in them.
        is_direct = path == PATH and not self._access.sign_in
        return self._refusal(scope) or (self._server.session_manager.handle_request if is_direct else self._inner)

    def _ending_streams_on_stop(self) -> AbstractContextManager[None]:
        end_streams = partial(asyncio.get_running_loop().call_soon_threadsafe, self._end_streams)
        return also_on_stop_signals(end_streams) if self._server.stateless else nullcontext()

    def _end_streams(self) -> None:
        """Uvicorn waits for every stream before it tells an app that it is stopping. A client may listen anew."""
        self._server.listeners.close()
        asyncio.get_running_loop().call_later(0.1, self._end_streams)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = dict(scope["headers"])
        if self._access.token:
            scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
            if not (scheme.lower() == b"bearer" and hmac.compare_digest(token.strip(), self._access.token.encode())):
                problem = "Send the header Authorization: Bearer TOKEN."
                return _error(401, INVALID_REQUEST, problem, {"WWW-Authenticate": "Bearer"})
        elif not self._access.may_leave_loopback:
            # Under uvicorn the binding is not the kit's to refuse, and anyone can send Host: localhost.
            if is_loopback((scope.get("server") or ("",))[0]) is False:
                return _error(403, INVALID_REQUEST, f"Serving beyond loopback {NEEDS_TOKEN}")
            # By the names alone. The caller may have written the values, and uvicorn copies them to scope["client"].
            if any(name == b"forwarded" or name.startswith(b"x-forwarded-") for name in headers):
                return _error(403, INVALID_REQUEST, f"Serving through a proxy {NEEDS_TOKEN}")
        length = headers.get(b"content-length", b"")
        if length.isdigit() and int(length) > self._most_bytes:
            limit = size_text(self._limits.argument_bytes)
            return _error(413, INVALID_PARAMS, f"The arguments are over the limit of {limit}.")
        return None


def _error(status: int, code: int, message: str, headers: dict[str, str] | None = None) -> Response:
    """The request is not read, so its id is unknown."""
    return JSONResponse({"jsonrpc": "2.0", "id": None, "error": {"code": code, "message": message}}, status, headers)


def _telling_of_outages(app: ASGIApp) -> ASGIApp:
    """On a 401 a client would drop a token that may be good, and send the person to an issuer that is down."""
    from .oauth import PAUSE_SECONDS, IssuerError

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await app(scope, receive, send)
        except IssuerError:
            problem = "The OAuth issuer cannot be reached to check the token. Try again."
            await _error(503, INTERNAL_ERROR, problem, {"Retry-After": str(PAUSE_SECONDS)})(scope, receive, send)

    return guarded


def _pointing_within_mount(app: ASGIApp, resource: str) -> ASGIApp:
    """A refusal points to metadata at the top of the site. A mounted app serves that path below its own."""
    origin, mount = "/".join(resource.split("/")[:3]), resource.removesuffix("/").removesuffix(PATH)

    async def pointing(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_corrected(message: Message) -> None:
            if message.get("status") in (401, 403) and "www-authenticate" in (headers := MutableHeaders(scope=message)):
                challenge = headers["www-authenticate"]
                headers["www-authenticate"] = challenge.replace(f'"{origin}/.well-known/', f'"{mount}/.well-known/')
            await send(message)

        await app(scope, receive, send_corrected if scope.get("root_path") else send)

    return pointing
