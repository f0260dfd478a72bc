"""Reaches an exported file as clients and importers do."""

import importlib.util
import inspect
import json
import os
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack, asynccontextmanager, contextmanager, nullcontext
from functools import partial

import anyio
import pytest
from anyio.from_thread import start_blocking_portal
from kernels import write_notebook
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client.stdio import stdio_client
from programs import free_port, listening

from prompt_kit.cli import main
from prompt_kit.runtime.collection import server_for
from prompt_kit.runtime.serving.http.access import Access
from prompt_kit.runtime.serving.http.addresses import LOOPBACK
from prompt_kit.runtime.serving.http.listener import HttpServer

MODERN = "2026-07-28"
ERAS = [MODERN, "legacy"]

# Runs a file with everything that a bare interpreter lacks made unimportable.
BARE = """
import runpy, sys
for name in ("prompt_kit", "IPython", "ipykernel", "ipywidgets", "nbformat", "nbclient", "traitlets", "markdown_it"):
    sys.modules[name] = None
sys.argv = sys.argv[1:]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


def export(folder, *cells):
    server = folder / "server.py"
    assert main(["export", str(write_notebook(folder / "prompts.ipynb", *cells)), "-o", str(server)]) == 0
    return server


def bare(server, *flags):
    return [sys.executable, "-c", BARE, str(server), *map(str, flags)]


def log_of(server):
    """What the process that was last started from this file wrote to stderr."""
    return server.with_suffix(".log").read_text("utf-8", "replace")


@asynccontextmanager
async def connected(server, *flags, mode=MODERN, env=None, **options):
    """The SDK's client on the file as a subprocess, started from another folder."""
    with tempfile.TemporaryDirectory() as elsewhere, server.with_suffix(".log").open("w") as log:
        parameters = StdioServerParameters(
            command=sys.executable, args=["-c", BARE, str(server), *flags], cwd=elsewhere, env=env
        )
        async with Client(stdio_client(parameters, errlog=log), mode=mode, cache=None, **options) as client:
            yield client


def ask(server, question, *flags, **options):
    async def asking():
        with anyio.fail_after(120):
            async with connected(server, *flags, **options) as client:
                return await question(client)

    return anyio.run(asking)


def wire(result):
    dumped = result.model_dump(by_alias=True, exclude_none=True, mode="json")
    return {name: value for name, value in dumped.items() if name not in ("_meta", "resultType", "ttlMs", "cacheScope")}


def imported(server):
    spec = importlib.util.spec_from_file_location("exported_server", server)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


class Blocking:
    """The SDK's client for plain tests, so that a fixture can share one."""

    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def __getattr__(self, name):
        found = getattr(self.client, name)
        if not inspect.iscoroutinefunction(found):
            return found
        return lambda *given, **options: self.portal.call(partial(found, *given, **options))

    def start(self, name, /, **arguments):
        """A future for a prompt's result."""
        return self.portal.start_task_soon(self.client.get_prompt, name, arguments)

    def listening(self):
        """Subscribes to list changes, which older clients are sent unasked."""
        if self.protocol_version != MODERN:
            return nullcontext()
        changes = self.client.listen(prompts_list_changed=True, resources_list_changed=True, tools_list_changed=True)
        return self.portal.wrap_async_context_manager(changes)

    def text(self, name, /, **arguments):
        return "\n".join(message.content.text for message in self.get_prompt(name, arguments).messages)

    def names(self):
        return [prompt.name for prompt in self.list_prompts().prompts]

    def suggestions(self, name, argument, typed=""):
        ref = types.ResourceTemplateReference(uri=name) if ":" in name else types.PromptReference(name=name)
        return self.complete(ref, {"name": argument, "value": typed}).completion.values


class Notices:
    """A client's `message_handler`."""

    def __init__(self):
        self.methods = []

    async def __call__(self, message):
        if getattr(message, "method", "").endswith("list_changed"):
            self.methods.append(message.method)


@contextmanager
def blocking(connection):
    with start_blocking_portal() as portal:
        # Closed as if all went well, or a failed assert would come out wrapped in exception groups.
        closing = ExitStack()
        try:
            yield Blocking(portal, closing.enter_context(portal.wrap_async_context_manager(connection)))
        finally:
            closing.close()


def client_of(target, mode=MODERN, **options):
    """For a URL, a transport or a server object."""
    return blocking(Client(target, mode=mode, cache=None, read_timeout_seconds=120, **options))


def on_stdio(server, *flags, **options):
    return blocking(connected(server, *map(str, flags), read_timeout_seconds=120, **options))


def refusal(call, /, *given, **options):
    with pytest.raises(MCPError) as caught:
        call(*given, **options)
    return caught.value.code, caught.value.message


@contextmanager
def _serving(command, port, server, env):
    options = {"cwd": server.parent, "env": os.environ | (env or {})}
    with server.with_suffix(".log").open("w") as log, listening(command, port, stderr=log, **options) as process:
        process.url = f"http://127.0.0.1:{process.port}/mcp"
        yield process


def on_http(server, *flags, env=None, port=0):
    """The process, with its `url`."""
    return _serving(bare(server, "--http", port, *flags), port, server, env)


def under_uvicorn(server, *flags, env=None, port=None):
    port = port or free_port()
    words = ["--factory", f"{server.stem}:create_app", "--port", port, "--no-access-log", *flags]
    return _serving([sys.executable, "-m", "uvicorn", *words], port, server, env)


@contextmanager
def on_a_thread(kit):
    """As the live server runs, so that a test can change a constant."""
    http = HttpServer(server_for(kit), Access.read(), LOOPBACK, 0)
    thread = threading.Thread(target=http.serve_until_stopped, daemon=True)
    thread.start()
    try:
        yield http
    finally:
        http.stop()
        thread.join()


def greeting(version):
    return {"protocolVersion": version, "capabilities": {}, "clientInfo": {"name": "tests", "version": "1"}}


class Pipes:
    """JSON-RPC by hand, for what the SDK's client hides: old versions, stray bytes and the exit status."""

    def __init__(self, process):
        self.process, self._last_id = process, 0

    def write(self, line):
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()

    def send(self, method, **params):
        self._last_id += 1
        self.write(json.dumps({"jsonrpc": "2.0", "id": self._last_id, "method": method, "params": params}).encode())

    def read(self):
        return json.loads(self.process.stdout.readline())

    def result(self, method, **params):
        self.send(method, **params)
        return self.read()["result"]


@contextmanager
def on_pipes(server, *flags, version="2025-11-25"):
    with (
        server.with_suffix(".log").open("w") as log,
        subprocess.Popen(bare(server, *flags), stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log) as process,
    ):
        try:
            pipes = Pipes(process)
            assert pipes.result("initialize", **greeting(version))["protocolVersion"] == version
            pipes.write(b'{"jsonrpc": "2.0", "method": "notifications/initialized"}')
            yield pipes
        finally:
            process.kill()
