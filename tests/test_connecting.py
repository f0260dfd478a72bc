"""`%prompt serve`, `stop` and `connect`."""

import json
import re
import socket
import sys
import textwrap

import anyio
import psutil
import pytest
from mcp import Client, types
from programs import eventually, is_listening, node_tool
from servers import ERAS, MODERN, client_of

from prompt_kit.authoring.remote import Disconnected, RemotePeer

SERVER = """
import os, sys, time, anyio, pathlib
from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server

pathlib.Path(__file__).with_suffix(".pid").write_text(str(os.getpid()))

async def page(context, params):
    number = int(params and params.cursor or 0)
    return types.ListPromptsResult(
        prompts=[types.Prompt(name=f"p{number}")], next_cursor=str(number + 1) if number < 2 else None
    )

async def get(context, params):
    if params.name == "p1":
        print("out of memory", file=sys.stderr, flush=True)
        os._exit(1)
    time.sleep(600)

server = Server("other", on_list_prompts=page, on_get_prompt=get)
CHANGE

async def main():
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())

anyio.run(main)
"""


def other_server(folder, change=""):
    (folder / "other.py").write_text(SERVER.replace("CHANGE", textwrap.dedent(change)))
    return [sys.executable, str(folder / "other.py")]


def assert_it_has_ended(folder):
    assert not psutil.pid_exists(int((folder / "other.pid").read_text()))


def serve(notebook):
    return re.search(r"http://127\.0\.0\.1:(\d+)/mcp", notebook.run("%prompt serve --port 0").stdout)


@pytest.mark.parametrize("mode", ERAS)
def test_a_client_is_told_of_a_rerun_and_gets_the_new_text(notebook, mode):
    notebook.run("%%prompt p\nOld.")
    url = serve(notebook)

    async def converse():
        told = anyio.Event()

        async def on_message(message):
            if isinstance(message, types.PromptListChangedNotification):
                told.set()

        with anyio.fail_after(90):
            async with Client(url[0], mode=mode, message_handler=on_message) as client:
                before = await client.get_prompt("p")
                assert mode == MODERN or client.server_capabilities.prompts.list_changed
                if mode == MODERN:
                    async with client.listen(prompts_list_changed=True) as notices:
                        await anyio.to_thread.run_sync(notebook.run, "%%prompt p\nNew.")
                        await anext(aiter(notices))
                while mode != MODERN and not told.is_set():  # Its stream for notices opens in its own time.
                    await anyio.to_thread.run_sync(notebook.run, "%%prompt p\nNew.")
                    await anyio.sleep(0.2)
                return [each.messages[0].content.text for each in (before, await client.get_prompt("p"))]

    assert anyio.run(converse) == ["Old.", "New."]
    assert "Stopped serving" in notebook.run("%prompt stop").stdout
    assert not is_listening(int(url[1]))


def test_serving_again_keeps_the_address_and_a_taken_port_is_named(notebook):
    assert "Nothing is being served" in notebook.run("%prompt stop").stdout
    url = serve(notebook)
    assert url[0] in notebook.run("%prompt serve").stdout
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Choose another port" in notebook.fails(f"%prompt serve --port {taken.getsockname()[1]}")
    assert is_listening(int(url[1]))


def test_connecting_by_url(notebook):
    notebook.run("%%prompt p\nHello.")
    url = serve(notebook)[0]
    assert json.loads(notebook.run(f"%prompt connect --json {url}").stdout)["prompts"][0]["name"] == "p"
    notebook.run("%prompt stop")
    assert "cannot be reached" in notebook.fails(f"%prompt connect --json {url}")


def test_the_reference_server_is_listed_previewed_and_completed():
    peer = RemotePeer([node_tool("mcp-server-everything")], seconds=90)
    try:
        assert "resource-prompt" in [each["name"] for each in peer.catalogue()["prompts"]]
        shown = peer.preview(peer.entry("resource-prompt"), {"resourceType": "Text", "resourceId": "1"}, fill=True)
        assert shown.result["messages"][1]["content"]["resource"]["uri"].endswith("/1")
        asked = peer.complete(peer.entry("completable-prompt"), "name", "", {"department": "Sales"})
        assert asked.values == ["David", "Eve", "Frank"]
    finally:
        peer.close()


def test_every_page_is_listed_and_stop_ends_the_process(notebook, folder):
    other_server(folder)
    assert re.findall(r"\bp\d\b", notebook.run("%prompt connect other.py").text) == ["p0", "p1", "p2"]
    assert "Disconnected from other" in notebook.run("%prompt stop").stdout
    assert_it_has_ended(folder)


@pytest.mark.parametrize(
    ("name", "words"), [("p0", "no answer to prompts/get in 0.5 s"), ("p1", "has ended.*\n.*\nout of memory")]
)
def test_a_server_that_hangs_or_dies_is_explained_and_ended(folder, name, words):
    peer = RemotePeer(other_server(folder), seconds=90)
    peer.catalogue()
    peer._seconds = 0.5 if name == "p0" else 90
    for _ in range(2):
        with pytest.raises(Disconnected, match=words):
            peer.request("prompts/get", {"name": name})
    assert_it_has_ended(folder)


def test_a_server_that_never_greets_is_ended(folder):
    peer = RemotePeer(other_server(folder, "time.sleep(600)"), seconds=0.2)
    eventually(lambda: (folder / "other.pid").exists() and (folder / "other.pid").read_text())
    with pytest.raises(Disconnected, match="no answer when it was greeted"):
        peer.catalogue()
    assert_it_has_ended(folder)


def test_a_server_with_no_prompts_and_a_command_that_is_not_there(notebook, folder):
    other_server(folder, "server = Server('tools-only')")
    assert "has no prompts" in notebook.run("%prompt connect other.py").text
    assert_it_has_ended(folder)
    assert "no-such-program cannot be started" in notebook.run("%prompt connect no-such-program --flag").text


def test_other_threads_get_the_settings_that_a_cell_made(fresh_kernel):
    fresh_kernel.run(
        "%load_ext prompt_kit",
        "import decimal, numpy\ndecimal.getcontext().prec = 3\nnumpy.set_printoptions(precision=2)",
        "def thirds():\n    return f'{decimal.Decimal(2) / 3} {numpy.array([2 / 3])}'",
        "%%prompt p --quiet\nglobal thirds\n---\n{{ thirds() }}",
    )
    with client_of(serve(fresh_kernel)[0]) as client:
        assert client.text("p") == fresh_kernel.get("p") == "0.667 [0.67]"
    # As a widget asks.
    asking = "get_ipython().prompt_kit_magics.session.peer.request, 'prompts/get', {'name': 'p'}"
    pool = "__import__('concurrent.futures').futures.ThreadPoolExecutor()"
    assert "0.667 [0.67]" in str(fresh_kernel.value(f"{pool}.submit({asking}).result()"))
