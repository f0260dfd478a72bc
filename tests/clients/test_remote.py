"""`%prompt connect`, to servers that work and to those that do not."""

import re
import sys
import textwrap

import psutil
import pytest
from programs import eventually, node_tool

from prompt_kit.clients.remote import Disconnected, RemoteConnection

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


def test_the_reference_server_is_listed_previewed_and_completed():
    connection = RemoteConnection([node_tool("mcp-server-everything")], seconds=90)
    try:
        assert "resource-prompt" in [each["name"] for each in connection.catalog()["prompts"]]
        shown = connection.preview(
            connection.entry("resource-prompt"), {"resourceType": "Text", "resourceId": "1"}, fill=True
        )
        assert shown.result["messages"][1]["content"]["resource"]["uri"].endswith("/1")
        asked = connection.complete(connection.entry("completable-prompt"), "name", "", {"department": "Sales"})
        assert asked.values == ["David", "Eve", "Frank"]
    finally:
        connection.close()


def test_every_page_is_listed_and_stop_ends_the_process(notebook, folder):
    other_server(folder)
    assert re.findall(r"\bp\d\b", notebook.run("%prompt connect other.py").text) == ["p0", "p1", "p2"]
    assert "Disconnected from other" in notebook.run("%prompt stop").stdout
    assert_it_has_ended(folder)


@pytest.mark.parametrize(
    ("name", "words"), [("p0", "no answer to prompts/get in 0.5 s"), ("p1", "has ended.*\n.*\nout of memory")]
)
def test_a_server_that_hangs_or_dies_is_explained_and_ended(folder, name, words):
    connection = RemoteConnection(other_server(folder), seconds=90)
    connection.catalog()
    connection._seconds = 0.5 if name == "p0" else 90
    for _ in range(2):
        with pytest.raises(Disconnected, match=words):
            connection.request("prompts/get", {"name": name})
    assert_it_has_ended(folder)


def test_a_server_that_never_greets_is_ended(folder):
    connection = RemoteConnection(other_server(folder, "time.sleep(600)"), seconds=0.2)
    eventually(lambda: (folder / "other.pid").exists() and (folder / "other.pid").read_text())
    with pytest.raises(Disconnected, match="no answer when it was greeted"):
        connection.catalog()
    assert_it_has_ended(folder)


def test_a_server_with_no_prompts_and_a_command_that_is_not_there(notebook, folder):
    other_server(folder, "server = Server('tools-only')")
    assert "has no prompts" in notebook.run("%prompt connect other.py").text
    assert_it_has_ended(folder)
    assert "no-such-program cannot be started" in notebook.run("%prompt connect no-such-program --flag").text
