"""The SDK's private parts are where the runtime expects them, and the loss of one costs no more than its feature."""

import subprocess
import sys
import threading
from types import SimpleNamespace

import pytest
import uvicorn
from fastmcp import FastMCP
from mcp.server import MCPServer
from programs import eventually
from servers import client_of

from prompt_kit.runtime.collection import server_for
from prompt_kit.runtime.serving import sdk_internals
from prompt_kit.runtime.serving.http import LOOPBACK, Access, HttpServer
from prompt_kit.runtime.serving.uvicorn_internals import close_connections

TRACED = """
import anyio
from mcp import Client
from opentelemetry import trace
from prompt_kit import kit
from prompt_kit.runtime.collection import server_for

class Tracer(trace.NoOpTracer):
    def start_span(self, name, *given, **options):
        if options.get("kind") is trace.SpanKind.SERVER:
            print(name)
        return trace.INVALID_SPAN

class Provider(trace.NoOpTracerProvider.__base__):
    def get_tracer(self, *given, **options):
        return Tracer()

async def main():
    kit.add_template("p", "A")
    async with Client(server_for(kit)) as client:
        await client.get_prompt("p")
        trace.set_tracer_provider(Provider())
        await client.get_prompt("p")

anyio.run(main)
"""
REBOUND = """
import os
from mcp.os.win32 import utilities
from prompt_kit.runtime.serving.stdio import claim_wire

assert utilities.rebind_std_handle_to_fd
places = {0: os.stat(os.devnull), 1: os.fstat(2)}
utilities.rebind_std_handle_to_fd = lambda number: print(number, os.path.samestat(os.fstat(number), places[number]))
claim_wire()
"""


def test_the_handles_of_windows_are_rebound_once_the_descriptors_have_moved():
    done = subprocess.run([sys.executable, "-c", REBOUND], input="", capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("", "0 True\n1 True\n")


def test_a_closed_session_is_forgotten(kit):
    server = server_for(kit)
    http = HttpServer(server, Access.read(), LOOPBACK, 0)
    threading.Thread(target=http.serve_until_stopped, daemon=True).start()
    try:
        with client_of(http.url, "legacy"):
            eventually(lambda: server._notifier._sessions)
            assert http.server_state.connections
        assert eventually(lambda: not (server._notifier._sessions or server.session_versions))
    finally:
        http.stop()


def test_a_provider_gets_spans_even_if_it_is_set_late_and_is_not_the_usual_one():
    done = subprocess.run([sys.executable, "-c", TRACED], capture_output=True, text=True, check=True)
    assert done.stdout == "prompts/get p\n"


def test_the_sdks_tracing_is_found(kit):
    assert [each.__module__ for each in server_for(kit).middleware] == [sdk_internals.__name__]


@pytest.mark.parametrize("host", [MCPServer("host", log_level=None), FastMCP("host")], ids=type)
def test_a_hosts_inner_server_and_bus_are_found(host):
    assert sdk_internals.subscription_bus(host, sdk_internals.inner_server(host)).publish


def test_without_them_only_their_features_are_lost(kit):
    bare = SimpleNamespace()
    sdk_internals.trace_only_when_configured(bare)
    close_connections(uvicorn.Server.__new__(uvicorn.Server))
    assert (sdk_internals.on_session_end(bare, print), sdk_internals.subscription_bus(bare, bare)) == (False, None)
    host = MCPServer("host", log_level=None)
    del host._subscriptions
    kit.add_template("p", "A")
    kit.add_to(host)
    with client_of(host) as client:
        assert client.text("p") == "A"
