"""Connections that are opened and left waiting keep no real client out, and fill no log."""

import socket
from contextlib import ExitStack, contextmanager, suppress

import httpx2
import pytest
from mcp.client.streamable_http import streamable_http_client
from programs import eventually
from servers import ERAS, Notices, client_of, export, log_of, on_a_thread, on_http, under_uvicorn

from prompt_kit.runtime.serving import connections
from prompt_kit.runtime.serving.http import LOOPBACK

resource = pytest.importorskip("resource")

CELL = """#| keep
import os, resource
from prompt_kit import kit

if "FILES" in os.environ:
    resource.setrlimit(resource.RLIMIT_NOFILE, [int(os.environ["FILES"])] * 2)

@kit.prompt
def opens(count: int):
    for each in [open(os.devnull) for _ in range(count)]:
        each.close()
    kit.add_template("added", "Added.")
    return "opened"

@kit.prompt
def lower(limit: int):
    if "FILES" in os.environ:
        resource.setrlimit(resource.RLIMIT_NOFILE, [limit] * 2)
    return "lowered"
"""
POST = b"POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
STALLS = {
    "nothing": b"",
    "half the headers": POST + b"Accept: appl",
    "half a body": POST + b"Content-Length: 99\r\n\r\n{",
    "half a body, with the token": POST + b"Authorization: Bearer open-sesame\r\nContent-Length: 99\r\n\r\n{",
    "half a second request": POST + b"Content-Length: 2\r\n\r\n{}P",
    "no HTTP": b"\x16\x03\x01 hello\r\n\r\n",
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    return export(tmp_path_factory.mktemp("crowded"), CELL)


@pytest.fixture(scope="module", params=[(on_http, 1024), (under_uvicorn, 128)], ids=["--http", "uvicorn"])
def served(request, server):
    serving, files = request.param
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(limits[0], 2048), limits[1]))
    with serving(server, env={"FILES": str(files), "PROMPT_KIT_TOKEN": "open-sesame"}) as process:
        process.files, process.log = files, lambda: log_of(server)
        yield process
    resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def real_client(url, *given, **options):
    http = httpx2.AsyncClient(headers={"Authorization": "Bearer open-sesame"}, timeout=90)
    return client_of(streamable_http_client(url, http_client=http), *given, **options)


@contextmanager
def crowd(url, count, sent=b""):
    with ExitStack() as stack:
        opened = []
        for _ in range(count):
            opened.append(stack.enter_context(socket.create_connection((LOOPBACK, httpx2.URL(url).port), timeout=90)))
            with suppress(ConnectionError):
                opened[-1].sendall(sent)
        yield opened


def wait_until_closed(connection):
    with suppress(ConnectionError):
        while connection.recv(4096):
            pass


@pytest.mark.parametrize("sent", STALLS.values(), ids=STALLS)
def test_a_real_client_gets_through_and_its_prompt_can_open_files(served, sent):
    with crowd(served.url, served.files + 6, sent):
        for mode in ERAS:
            with real_client(served.url, mode) as client:
                assert client.text("opens", count="10") == "opened"
    assert len(served.log().splitlines()) < 10


def test_a_stream_that_is_being_served_outlasts_the_crowd(served):
    notices = Notices()
    with real_client(served.url, message_handler=notices) as client, client.listening():
        with crowd(served.url, served.files + 6) as opened:
            wait_until_closed(opened[0])
            with real_client(served.url) as another:
                notices.methods.clear()
                another.text("opens", count="1")
        assert eventually(lambda: notices.methods)


def test_room_is_made_when_there_are_fewer_files_than_at_the_start(served):
    with real_client(served.url) as client:
        client.text("lower", limit=str(served.files // 2))
    with crowd(served.url, served.files), real_client(served.url) as client:
        assert client.text("opens", count="1") == "opened"
    assert served.log().count("run out of open files") == 1
    assert len(served.log().splitlines()) < 10


def test_a_stalled_connection_is_closed_even_where_there_is_room(kit, monkeypatch):
    monkeypatch.setattr(connections, "STALLED_SECONDS", 0.02)
    monkeypatch.setenv("PROMPT_KIT_TOKEN", "open-sesame")
    with on_a_thread(kit) as http:
        for sent in STALLS.values():
            with crowd(http.url, 1, sent) as (connection,):
                wait_until_closed(connection)
        assert eventually(lambda: not http.server_state.connections)
