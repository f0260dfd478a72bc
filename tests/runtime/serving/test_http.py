"""Who may ask over HTTP. Only loopback is ever bound: other addresses are put to the guards with no socket."""

import os
import subprocess
import sys

import anyio
import httpx2
import pytest
from mcp.client.streamable_http import streamable_http_client
from servers import BARE, ERAS, client_of, export, greeting, imported, on_http, under_uvicorn

TOKEN = {"Authorization": "Bearer open-sesame"}
GREETING = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": greeting("2025-11-25")}
ACCEPT = {"Accept": "application/json, text/event-stream"}
NEVER_BINDS = """
import sys
sys.addaudithook(lambda event, _: event == "socket.bind" and sys.exit("stopped before binding"))
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    return export(tmp_path_factory.mktemp("guards"), "%%prompt hello\nHello.")


@pytest.fixture(scope="module", params=["--http", "uvicorn"])
def url(request, server):
    env = {"PROMPT_KIT_TOKEN": "open-sesame"}
    if request.param == "uvicorn":
        serving = under_uvicorn(server, env=env | {"PROMPT_KIT_ALLOW_HOSTS": "other.test, prompts.test"})
    else:
        serving = on_http(server, "--allow-host", "other.test,prompts.test", env=env)
    with serving as process:
        yield process.url


def statuses(url, headers):
    """For a request of each era, which the SDK routes apart."""
    meta = {"io.modelcontextprotocol/protocolVersion": ERAS[0], "io.modelcontextprotocol/clientCapabilities": {}}
    modern = GREETING | {"method": "prompts/list", "params": {"_meta": meta}}
    routing = {"MCP-Protocol-Version": ERAS[0], "Mcp-Method": "prompts/list"}
    return {
        httpx2.post(url, json=body, headers=ACCEPT | more | headers, timeout=90).status_code
        for body, more in [(GREETING, {}), (modern, routing)]
    }


@pytest.mark.parametrize(
    ("header", "value", "status"),
    [
        ("Host", "localhost:1234", 200),
        ("Host", "prompts.test", 200),
        ("Host", "prompts.test:443", 200),
        ("Host", "stranger.test", 421),
        ("Host", "prompts.test.stranger.test", 421),
        ("Origin", "http://localhost:6274", 200),
        ("Origin", "https://prompts.test", 200),
        ("Origin", "https://stranger.test", 403),
        ("Origin", "http://localhost.stranger.test", 403),
        ("Origin", "null", 403),
        ("Authorization", "bearer open-sesame", 200),
        ("Authorization", "Bearer open", 401),
        ("Authorization", "Bearer", 401),
        ("Authorization", "Basic open-sesame", 401),
        ("Authorization", "Bearer é".encode(), 401),
    ],
)
def test_a_header_is_checked(url, header, value, status):
    assert statuses(url, TOKEN | {header: value}) == {status}
    assert statuses(url, TOKEN) == {200}


@pytest.mark.parametrize("method", ["GET", "POST", "DELETE"])
def test_every_method_needs_the_token(url, method):
    response = httpx2.request(method, url, timeout=90)
    assert (response.status_code, response.headers["WWW-Authenticate"]) == (401, "Bearer")


@pytest.mark.parametrize("mode", ERAS)
def test_a_client_with_the_token_is_served(url, mode):
    with client_of(streamable_http_client(url, http_client=httpx2.AsyncClient(headers=TOKEN)), mode) as client:
        assert client.text("hello") == "Hello."


@pytest.mark.parametrize(
    ("flags", "token", "words"),
    [
        ([], "", ["PROMPT_KIT_TOKEN", "--no-auth", "--allow-host"]),
        (["--allow-host", "prompts.test"], " ", ["PROMPT_KIT_TOKEN"]),
        ([], "open-sesame", ["--allow-host"]),
        (["--no-auth", "--allow-host", "*"], "", ["not a host name"]),
        (["--no-auth", "--allow-host", "prompts.test"], "", ["stopped before binding"]),
        (["--allow-host", "prompts.test"], "open-sesame", ["stopped before binding"]),
    ],
)
def test_what_binding_beyond_loopback_needs(server, flags, token, words):
    command = [sys.executable, "-c", NEVER_BINDS + BARE, server, "--http", "0.0.0.0:0", *flags]
    env = os.environ | {"PROMPT_KIT_TOKEN": token}
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=90)
    assert done.returncode == (1 if words == ["stopped before binding"] else 2)
    assert [word for word in words if word not in done.stderr] == []


@pytest.mark.parametrize(
    ("env", "headers", "status"),
    [({}, {}, 403), ({"PROMPT_KIT_NO_AUTH": "1"}, {}, 404), ({"PROMPT_KIT_TOKEN": "open-sesame"}, TOKEN, 404)],
)
def test_the_app_wants_a_token_when_its_socket_is_not_loopback(server, monkeypatch, env, headers, status):
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    app = imported(server).create_app()

    async def as_if_bound_widely(scope, receive, send):
        await app(scope | {"server": ("192.0.2.1", 80)}, receive, send)

    async def ask():
        async with httpx2.AsyncClient(transport=httpx2.ASGITransport(as_if_bound_widely)) as in_memory:
            return await in_memory.get("http://localhost/past-the-guard", headers=headers)

    assert anyio.run(ask).status_code == status
