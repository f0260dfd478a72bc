"""Any other MCP server as a peer: the kit's one use of the SDK's client."""

import asyncio
import atexit
import logging
import os
import tempfile
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from typing import Any

import anyio
from mcp import Client, ConnectionClosedError, MCPError, StdioServerParameters, types
from mcp.client.oauth import BearerAuth
from mcp.client.stdio import stdio_client

from ..runtime.catalog.handlers import LISTS, listed
from ..runtime.catalog.registry import Key
from ..runtime.content.uris import parse_uri
from ..runtime.errors import DefinitionError, InvalidArgument, RequestError
from ..runtime.hints import quoted, shorten
from ..runtime.text import Json, encodable
from .connection import CatalogEntry, Connection, Field, tool_fields
from .processes import end_group, search_path

MOST_PAGES = 1000
_WATCH_SECONDS = 0.25
_CONNECT_AGAIN = "See that the server is running, and run the cell again."
_ENVELOPE = {"_meta", "resultType", "ttlMs", "cacheScope"}
_LIST_CHANGES = (
    types.PromptListChangedNotification,
    types.ToolListChangedNotification,
    types.ResourceListChangedNotification,
)

# The SDK logs a traceback for each stray line that a server prints, and a kernel would show it.
for _name in ("mcp.client", "mcp.shared.jsonrpc_dispatcher"):
    logging.getLogger(_name).addHandler(logging.NullHandler())


class Disconnected(RequestError):
    """The server cannot be reached, has ended, or does not answer."""

    def __init__(self, message: str) -> None:
        super().__init__(types.CONNECTION_CLOSED, message)


class _NotingLoop(asyncio.SelectorEventLoop):
    """The SDK does not say which process it started, but starts it through the loop."""

    server: asyncio.SubprocessTransport | None = None

    async def subprocess_exec(self, *arguments: Any, **options: Any) -> Any:
        self.server, protocol = await super().subprocess_exec(*arguments, **options)
        return self.server, protocol


class RemoteConnection(Connection):
    """Connects in the background. A server that hangs or dies is closed, and every later request says why."""

    def __init__(self, server: str | list[str], *, seconds: float, token: str | None = None) -> None:
        self.watchers: list[Callable[[], None]] = []
        """Called, on any thread, when the catalogue may have changed."""
        self._server, self._seconds, self._token = server, seconds, token
        self.title = shorten(server if isinstance(server, str) else " ".join(server), 120)
        self._listings: dict[Key, Json] = {}
        self._connected: Future[Client] = Future()
        self._ending: str | None = None
        self._log: Any = tempfile.TemporaryFile("a+b")  # noqa: SIM115
        self._ending_lock = threading.Lock()
        # On Windows the SDK puts the server in a job, which ends its children with it.
        self._loop = _NotingLoop() if os.name == "posix" else asyncio.new_event_loop()
        self._scope: anyio.CancelScope | None = None
        self._thread = threading.Thread(target=self._run, name="prompt-kit client", daemon=True)
        atexit.register(self.close)
        self._thread.start()

    def close(self, reason: str = "The connection is closed. Run the cell again to connect.") -> None:
        """Returns once the server's process has ended, and those that it started."""
        self._end(reason)
        if threading.current_thread() is not self._thread:  # A watcher may close it.
            self._thread.join(15)

    def _end(self, reason: str) -> None:
        """The first reason stands, and the watchers are told once."""
        with self._ending_lock:
            if self._ending:
                return
            self._ending = reason
        with suppress(RuntimeError):  # It has ended by itself.
            self._loop.call_soon_threadsafe(lambda: self._scope.cancel() if self._scope else None)
        self._tell_watchers()

    def _tell_watchers(self) -> None:
        for watcher in self.watchers:
            watcher()

    @property
    def is_open(self) -> bool:
        return self._ending is None

    @property
    def _process(self) -> asyncio.SubprocessTransport | None:
        return self._loop.server if isinstance(self._loop, _NotingLoop) else None

    def request(self, method: str, params: Json | None = None) -> Json:
        if method not in LISTS:
            return self._exchange(method, params or {})
        key, entries, cursors = LISTS[method], [], [None]
        while len(cursors) <= MOST_PAGES:
            page = self._exchange(method, {"cursor": cursors[-1]})
            entries += page[key]
            if page.get("nextCursor") in (*cursors, ""):
                return {key: entries}
            cursors.append(page["nextCursor"])
        raise Disconnected(f"{method} is over the limit of {MOST_PAGES:,} pages.")

    def catalog(self) -> Json:
        declared = self._client().server_capabilities
        if not (declared.prompts or declared.tools):
            self.close(f"{self.title} has no prompts or tools: it declares neither capability.")
            raise self._disconnected()
        found: Json = {}
        for method, key in LISTS.items():
            try:
                found[key] = self.request(method)[key] if getattr(declared, method.partition("/")[0]) else []
            except RequestError as error:
                if key in ("prompts", "tools") or isinstance(error, Disconnected):
                    raise
                found[key] = []  # Many servers have resources and no templates, or the reverse.
        self._listings = listed(found)
        return found

    def entry(self, target: str, *, is_tool: bool = False) -> CatalogEntry:
        listings = self._listings
        if not (kind := next((kind for kind, name in listings if (name, kind == "tool") == (target, is_tool)), None)):
            raise InvalidArgument(f"The server no longer lists {quoted(target)}.")
        listing = listings[kind, target]
        if is_tool:
            return CatalogEntry(kind, target, listing, tool_fields(listing["inputSchema"]))
        arguments = listing.get("arguments") or []
        if "uriTemplate" in listing:
            with suppress(DefinitionError):
                variables = parse_uri(target).variables
                arguments = [{"name": each.name, "required": each.operator not in ("?", "&")} for each in variables]
        names = frozenset(each["name"] for each in arguments)
        fields = {
            each["name"]: Field(
                each["name"],
                each.get("description") or "",
                bool(each.get("required")),
                completes=self._can_complete(),
                follows=names - {each["name"]},
            )
            for each in arguments
        }
        return CatalogEntry(kind, target, listing, list(fields.values()))

    def _can_complete(self) -> bool:
        client = self._client()
        # The first version had completion, but no way to declare it.
        return bool(client.server_capabilities.completions) or client.protocol_version == "2024-11-05"

    def _client(self) -> Client:
        try:
            client = self._connected.result(self._seconds)
        except TimeoutError:
            self.close(self._silence("when it was greeted", "Check that it is an MCP server"))
        except CancelledError:
            pass
        if self._ending:
            raise self._disconnected()
        return client

    def _disconnected(self) -> Disconnected:
        self.close()
        return Disconnected(str(self._ending))

    def _exchange(self, method: str, params: Json) -> Json:
        client = self._client()
        try:
            asking = asyncio.run_coroutine_threadsafe(_send(client, method, encodable(params)), self._loop)
            return asking.result(self._seconds)
        except TimeoutError:
            self.close(self._silence(f"to {method}", "Run the cell again to connect"))
        except ConnectionClosedError as error:
            self.close(self._failure(error))
        except MCPError as error:
            raise RequestError(error.code, error.message, error.data) from None
        except (CancelledError, Exception) as error:
            if self.is_open:
                raise RequestError(types.INTERNAL_ERROR, f"Unreadable reply: {shorten(str(error), 400)}") from None
        raise self._disconnected()

    def _run(self) -> None:
        try:
            with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
                runner.run(self._hold_connection())
        except BaseException as error:
            self._end(self._failure(error))
        finally:
            self._connected.cancel()
            if self._process:  # The SDK ends its children only if the server itself refuses to stop.
                end_group(self._process.get_pid())
            self._log.close()
            atexit.unregister(self.close)

    async def _hold_connection(self) -> None:
        with anyio.CancelScope() as self._scope:
            if self._ending:
                return
            async with anyio.create_task_group() as tasks:
                if not isinstance(self._server, str):
                    tasks.start_soon(self._watch_process)
                async with self._new_client() as client:
                    if info := client.server_info:
                        self.title = shorten(f"{info.title or info.name} {info.version}".strip(), 120)
                    self._connected.set_result(client)
                    await self._follow_notices(client)
                    await anyio.sleep_forever()

    async def _watch_process(self) -> None:
        """The SDK tells only a pending request of a death, and not even that while a child holds the pipe."""
        while not (self._process and self._process.get_returncode() is not None):
            await anyio.sleep(_WATCH_SECONDS)
        await anyio.sleep(_WATCH_SECONDS)  # Its last words may be an answer.
        self._end(self._death())

    async def _follow_notices(self, client: Client) -> None:
        with suppress(Exception):  # An older server sends its notices unasked.
            async with client.listen(
                prompts_list_changed=True, tools_list_changed=True, resources_list_changed=True
            ) as news:
                async for _ in news:
                    self._tell_watchers()

    def _new_client(self) -> Client:
        async def on_message(message: Any) -> None:
            if isinstance(message, _LIST_CHANGES):
                self._tell_watchers()

        if isinstance(self._server, str):
            auth = BearerAuth(self._token) if self._token else None
            return Client(self._server, cache=None, message_handler=on_message, auth=auth)
        environment = {**os.environ, "PATH": search_path()}
        command = StdioServerParameters(command=self._server[0], args=self._server[1:], env=environment)
        return Client(stdio_client(command, errlog=self._log), cache=None, message_handler=on_message)

    def _silence(self, occasion: str, advice: str) -> str:
        outcome = "the connection was closed" if isinstance(self._server, str) else "it was stopped"
        fix = f"{advice}; for a slow server, give --timeout SECONDS."
        return (
            f"{self.title} gave no answer {occasion} in {self._seconds:g} s, so {outcome}. {fix}{self._stderr_tail()}"
        )

    def _failure(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(self._server, str):
            fix = "Check the URL, which usually ends in /mcp. If it wants a token, give --token-from VARIABLE."
            reason = shorten(str(error), 300).rstrip(".") or type(error).__name__
            if self._connected.done():
                return f"The connection to {self.title} was lost: {reason}. {_CONNECT_AGAIN}"
            return f"{self.title} cannot be reached: {reason}. {fix}"
        if isinstance(error, OSError):
            return f"{self._server[0]} cannot be started: {error.strerror}. Give its full path."
        if isinstance(error, MCPError) and error.code != types.CONNECTION_CLOSED:
            return f"{self.title} refused the connection: {shorten(error.message, 300)}{self._stderr_tail()}"
        return self._death()

    def _death(self) -> str:
        return f"{self.title} has ended. Run the cell again to start it.{self._stderr_tail()}"

    def _stderr_tail(self) -> str:
        with suppress(ValueError):  # The log is closed.
            self._log.seek(max(os.fstat(self._log.fileno()).st_size - 1500, 0))
            if tail := self._log.read().decode(errors="replace").strip():
                return f"\nThe end of its stderr:\n{tail}"
        return ""


async def _send(client: Client, method: str, params: Json) -> Json:
    def complete() -> Awaitable[Any]:
        asked = types.CompleteRequestParams.model_validate(params)
        return client.complete(asked.ref, params["argument"], params.get("context", {}).get("arguments"))

    calls: dict[str, Callable[[], Awaitable[Any]]] = {
        "prompts/list": lambda: client.list_prompts(**params),
        "tools/list": lambda: client.list_tools(**params),
        "tools/call": lambda: client.call_tool(**params),
        "resources/list": lambda: client.list_resources(**params),
        "resources/templates/list": lambda: client.list_resource_templates(**params),
        "prompts/get": lambda: client.get_prompt(**params),
        "resources/read": lambda: client.read_resource(**params),
        "completion/complete": complete,
    }
    result = (await calls[method]()).model_dump(by_alias=True, mode="json", exclude_none=True)
    return {name: value for name, value in result.items() if name not in _ENVELOPE}
