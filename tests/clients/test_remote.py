"""`%prompt connect`, to servers that work and to those that do not."""

import json
import os
import re
import subprocess
import sys
import textwrap

import psutil
import pytest
from programs import eventually, free_port, listening, node_tool

from prompt_kit.clients.remote import Disconnected, RemoteConnection
from prompt_kit.interface.verbs.servers import _server_named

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

async def complete(context, params):
    await get(context, params.ref)

server = Server("other", on_list_prompts=page, on_get_prompt=get, on_completion=complete)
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


CHILDREN = """
import subprocess
child = "import signal, time; signal.signal(signal.SIGTERM, signal.SIG_IGN); time.sleep(600)"
pids = [subprocess.Popen([sys.executable, "-c", child]).pid]
pathlib.Path(__file__).with_suffix(".children").write_text(repr(pids))
"""


def children(folder):
    return [psutil.Process(pid) for pid in json.loads((folder / "other.children").read_text())]


def have_ended(processes):
    def has_ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(has_ended, processes))


def watched(connection):
    told = []
    connection.catalog()
    connection.watchers.append(lambda: told.append(connection.is_open))
    return told


def test_stop_ends_the_servers_children_and_no_others(notebook, folder):
    other_server(folder, CHILDREN)
    notebook.run("import subprocess", "%prompt connect other.py", "mine = subprocess.Popen(['sleep', '600'])")
    started = children(folder)
    notebook.run("%prompt stop")
    assert notebook.value("[mine.poll(), mine.kill()]") == [None, None]
    assert have_ended(started)


@pytest.mark.parametrize(
    ("name", "words"),
    [("p0", "no answer to completion/complete in 0.5 s"), ("p1", "has ended.*\n.*\nout of mem")],
)
def test_a_server_that_hangs_or_dies_while_it_completes(folder, name, words):
    connection = RemoteConnection(other_server(folder, CHILDREN), seconds=90)
    told, started = watched(connection), children(folder)
    connection._seconds = 0.5 if name == "p0" else 90
    error = connection.complete(connection.entry(name), "a", "", {}).error
    assert isinstance(error, Disconnected)
    assert re.search(words, error.message)
    assert (told, have_ended(started)) == ([False], True)


@pytest.mark.parametrize("change", ["", CHILDREN], ids=["alone", "with children"])
def test_a_server_that_dies_unasked_is_noticed(folder, change):
    connection = RemoteConnection(other_server(folder, change), seconds=90)
    told, started = watched(connection), children(folder) if change else []
    psutil.Process(int((folder / "other.pid").read_text())).kill()
    eventually(lambda: told and have_ended(started))
    with pytest.raises(Disconnected, match=r"has ended\. Run the cell again"):
        connection.catalog()
    assert told == [False]


def test_a_server_at_a_url_that_has_died_is_noticed_at_the_next_request(notebook, folder):
    notebook.run("%%prompt p\nHi", "%prompt export server.py")
    port = free_port()
    with listening([sys.executable, folder / "server.py", "--http", port], port):
        connection = RemoteConnection(f"http://127.0.0.1:{port}/mcp", seconds=90)
        told = watched(connection)
    with pytest.raises(Disconnected, match="was lost"):
        connection.catalog()
    assert told == [False]


def test_closing_tells_the_watchers_once(folder):
    connection = RemoteConnection(other_server(folder), seconds=90)
    told = watched(connection)
    connection.close()
    connection.close()
    assert told == [False]


@pytest.mark.parametrize("command", ["python other.py", "python3 other.py", "/bin/sh -c 'python other.py'"])
def test_python_is_the_kernels_own(fresh_kernel, folder, command):
    other_server(folder)
    output = fresh_kernel.run("%load_ext prompt_kit", "%env PATH=/usr/bin:/bin", f"%prompt connect --json {command}")
    assert len(json.loads(output.stdout)["prompts"]) == 3


@pytest.mark.parametrize(
    ("word", "start", "mode", "by_itself"),
    [
        ("./s.py", "#!/bin/sh", 0o755, True),
        ("./s.py", "#!/bin/sh", 0o644, False),
        ("s.py", "#!/bin/sh", 0o755, False),  # The system would look for it on the PATH.
    ],
)
def test_python_runs_a_script_that_the_system_could_not_start(folder, monkeypatch, word, start, mode, by_itself):
    monkeypatch.chdir(folder)
    (folder / word).write_text(start)
    (folder / word).chmod(mode)
    assert _server_named([word]) == ([word] if by_itself else [sys.executable, word])


def test_lab_puts_its_environment_first_on_the_path(tmp_path):
    (tmp_path / "jupyterlab.py").write_text("import shutil; print(shutil.which('prompt-kit'), shutil.which('python'))")
    paths = os.pathsep.join([str(tmp_path), *sys.path])
    environment = os.environ | {"PATH": "/usr/bin:/bin", "PYTHONPATH": paths, "JUPYTER_DATA_DIR": str(tmp_path)}
    command = [sys.executable, "-m", "prompt_kit", "lab", tmp_path / "course"]
    found = subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout
    folder = os.path.split(sys.executable)[0]
    assert found.endswith(f"{folder}/prompt-kit {folder}/python\n")


@pytest.mark.parametrize(
    ("words", "fix"),
    [
        ("localhost:8000/mcp", "`http://localhost:8000/mcp`"),
        *[(each, "starts with http://") for each in ("127.0.0.1:9000", "[::1]:9000/x", "example.com/mcp")],
        ("http:/localhost:8000/mcp", "`http://localhost:8000/mcp`"),
        ("ws://localhost:8000/mcp", "`http://localhost:8000/mcp`"),
        *[
            (f"--timeout={each} other.py", "is not a number from 0.001 to 1,000,000")
            for each in ("inf", "nan", "0", "1e99", "soon")
        ],
        *[(f"--timeout {each} other.py", "is not a number from 0.001 to 1,000,000") for each in ("-5", "inf")],
    ],
)
def test_a_slip_on_the_line_starts_nothing(notebook, words, fix):
    assert fix in notebook.fails(f"%prompt connect {words}")
    assert notebook.value("len(get_ipython().prompt_kit_magics.session.remotes)") == 0


def test_a_url_connects(notebook):
    url = re.search(r"http://\S+/mcp", notebook.run("%%prompt hello\nHi", "%prompt serve").stdout)[0]
    assert "hello" in notebook.run(f"%prompt connect --timeout 120 --json {url}").stdout
