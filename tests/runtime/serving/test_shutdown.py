"""A server ends cleanly, whatever its author's code and its clients are doing."""

import os
import select
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from programs import eventually
from servers import MODERN, export, greeting, log_of, on_http, on_pipes, under_uvicorn

CELL = """#| keep
import asyncio, atexit, sys, threading
from prompt_kit import kit

atexit.register(print, "cleaned up", file=sys.stderr)

def block(word):
    if word != "x":  # The export tries each prompt, and would wait.
        return word
    print("stuck", file=sys.stderr, flush=True)
    threading.Event().wait()

@kit.prompt
def stuck(word: str):
    return block(word)

@kit.prompt
async def stuck_in_a_pool(word: str):
    return await asyncio.to_thread(block, word)

@kit.prompt
def long(size: int):
    return "x" * size
"""
HEADERS = {"Accept": "application/json, text/event-stream"}
SIGNALS = [signal.SIGINT, signal.SIGTERM]
with_signals = pytest.mark.skipif(os.name == "nt", reason="Windows has no such signals to send")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    return export(tmp_path_factory.mktemp("stopping"), CELL)


def rpc(method, **params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def stop(process, how):
    if how in SIGNALS:
        process.send_signal(how)
    else:
        process.stdin.close()


def listening_for_changes(url):
    meta = {"io.modelcontextprotocol/protocolVersion": MODERN, "io.modelcontextprotocol/clientCapabilities": {}}
    request = rpc("subscriptions/listen", notifications={"promptsListChanged": True}, _meta=meta)
    headers = HEADERS | {"MCP-Protocol-Version": MODERN, "Mcp-Method": request["method"]}
    return httpx2.stream("POST", url, json=request, headers=headers, timeout=90)


@pytest.mark.parametrize("how", ["end of input", *(pytest.param(each, marks=with_signals) for each in SIGNALS)])
def test_stdio_answers_every_request_and_ends_with_a_call_stuck(server, how):
    with on_pipes(server) as pipes:
        pipes.send("prompts/get", name="stuck", arguments={"word": "x"})
        eventually(lambda: "stuck" in log_of(server))
        pipes.send("prompts/get", name="long", arguments={"size": "3"})
        stop(pipes.process, how)
        assert pipes.read()["result"]["messages"][0]["content"]["text"] == "xxx"
        assert pipes.read()["error"] == {"code": -32603, "message": "The server is stopping."}
        assert pipes.process.wait(20) == 0
    assert log_of(server).split("\n") == ["stuck", "cleaned up", ""]


def test_replies_that_wait_for_a_late_reader_are_not_dropped(server):
    with on_pipes(server) as pipes:
        for _ in range(4):
            pipes.send("prompts/get", name="long", arguments={"size": "600000"})
        pipes.process.stdin.close()
        select.select([pipes.process.stdout], [], [], 90)
        time.sleep(0.1)  # The client is late.
        assert pipes.process.stdout.read().count(b"x" * 600_000) == 4


def test_a_thread_that_python_would_wait_for_does_not_keep_the_process(server):
    with on_pipes(server) as pipes:
        pipes.send("prompts/get", name="stuck_in_a_pool", arguments={"word": "x"})
        eventually(lambda: "stuck" in log_of(server))
        pipes.process.stdin.close()
        assert pipes.process.wait(20) == 0


@pytest.mark.parametrize("how", ["end of input", pytest.param(signal.SIGTERM, marks=with_signals)])
def test_a_client_that_stops_reading_does_not_keep_the_process(server, how):
    with on_pipes(server) as pipes:
        pipes.send("prompts/get", name="long", arguments={"size": "5000000"})
        assert pipes.process.stdout.read(1) == b"{"
        stop(pipes.process, how)
        assert pipes.process.wait(20) == 0


@with_signals
@pytest.mark.parametrize("how", SIGNALS)
def test_http_ends_with_a_call_stuck_and_streams_open(server, how):
    with ThreadPoolExecutor() as pool, on_http(server) as process:
        greeted = httpx2.post(process.url, json=rpc("initialize", **greeting("2025-11-25")), headers=HEADERS)
        headers = HEADERS | {"Mcp-Session-Id": greeted.headers["Mcp-Session-Id"]}
        request = rpc("prompts/get", name="stuck", arguments={"word": "x"})
        call = pool.submit(httpx2.post, process.url, json=request, headers=headers, timeout=90)
        eventually(lambda: "stuck" in log_of(server))
        with httpx2.stream("GET", process.url, headers=headers) as old, listening_for_changes(process.url) as new:
            assert (old.status_code, new.status_code) == (200, 200)
            process.send_signal(how)
            assert process.wait(20) == 0
    assert call.result().json()["error"]["message"] == "The server is stopping."
    assert log_of(server).split("\n")[1:] == ["stuck", "cleaned up", ""]


@with_signals
@pytest.mark.parametrize("workers", [1, 2])
def test_uvicorn_does_not_wait_for_a_client_that_listens_for_changes(server, workers):
    with under_uvicorn(server, "--workers", workers) as process, listening_for_changes(process.url) as stream:
        assert stream.status_code == 200
        process.terminate()
        process.wait(20)
    assert "Application shutdown complete" in log_of(server)
