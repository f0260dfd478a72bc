import json
import os
import tomllib

import anyio
import pytest
import yaml
from kernels import command
from mcp import Client, StdioServerParameters
from servers import export

from prompt_kit.clients.profiles import CLIENTS
from prompt_kit.clients.settings import SETTINGS


@pytest.mark.parametrize("client", CLIENTS)
def test_settings_parse_and_start_the_server_from_anywhere(server, client, capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(server.parent)
    status, printed, note = command(capsys, "config", client, server.name, "--root", "a project")
    settings = {"codex": tomllib.loads, "goose": yaml.safe_load}.get(client, json.loads)(printed)
    keys = {
        "vscode": "servers",
        "zed": "context_servers",
        "codex": "mcp_servers",
        "goose": "extensions",
        "opencode": "mcp",
    }
    entry = settings[keys.get(client, "mcpServers")]["my-team-v2"]
    program, *words = (
        entry["command"] if client == "opencode" else [entry.get("cmd") or entry["command"], *entry["args"]]
    )
    env = entry[{"goose": "envs", "opencode": "environment"}.get(client, "env")]
    assert (status, env, "N, SHOP_URL" in note) == (0, {"N": "5", "SHOP_URL": ""}, True)

    async def fetch():
        started = StdioServerParameters(command=program, args=words, env=env | {"PATH": os.defpath}, cwd=tmp_path)
        async with Client(started) as connection:
            return (await connection.get_prompt("p")).messages[0].content.text

    with capsys.disabled():
        assert anyio.run(fetch) == "a project 5 '' True"


def test_settings_take_the_remedies_and_edit_nothing(server, notebook):
    shown = notebook.run(
        f"import os; os.chdir({str(server.parent)!r})", "%prompt config cursor server.py --flatten --tools"
    )
    assert json.loads(shown.stdout)["mcpServers"]["my-team-v2"]["args"] == [str(server), "--flatten", "--tools"]
    assert ".cursor/mcp.json" in shown.text
    assert not (server.parent / ".cursor").exists()


@pytest.mark.parametrize(
    ("name", "cause"), [("none.py", "Export the server first"), ("prompts.ipynb", "not an export")]
)
def test_settings_for_what_is_no_server(server, capsys, name, cause):
    status, printed, complaint = command(capsys, "config", "zed", server.with_name(name))
    assert (status, printed, cause in complaint) == (1, "", True)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("config") / 'it\'s "my" é \\ work'
    (folder / "a project").mkdir(parents=True)
    setup = "import os\nfrom prompt_kit import here, kit\nkit.name = 'my_team.v2'\nN = int(os.environ.get('N', '5'))"
    where = "def where():\n    return f\"{here().name} {N} {os.getenv('SHOP_URL')!r} {bool(os.getenv('PATH'))}\""
    return export(folder, setup, where, "%%prompt p\nglobal where\n---\n{{ where() }}")


def test_every_client_has_settings():
    assert SETTINGS.keys() == CLIENTS.keys()


def test_the_docstring_is_only_for_people(server, capsys):
    source = server.read_text("utf-8")
    server.with_name("edited.py").write_text(source.replace("An MCP prompt server", "Our prompts", 1), "utf-8")
    assert '"SHOP_URL"' in command(capsys, "config", "zed", server.with_name("edited.py"))[1]
