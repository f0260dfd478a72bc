import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from client_settings import command_of, entry_of, environment_of, started
from kernels import command
from servers import export

from prompt_kit.clients.processes import typed
from prompt_kit.clients.profiles import CLIENTS
from prompt_kit.clients.settings import SETTINGS, registration_commands

SHOP = {"SHOP_URL": "https://shop.example"}
BOTH = ["--flatten", "--tools"]
SETUP = """import os
from prompt_kit import here, kit
import shop
kit.name = 'my_team.v2'
USUAL = 'web'
DRAFT, TEAM, CUT = os.getenv('DRAFT', False), os.getenv('TEAM', USUAL), float(os.getenv('CUT', 0.8))
def said():
    return f"{bool(DRAFT)} {TEAM} {CUT} {shop.URL} {bool(os.environ['PATH'])} {here().name}"
"""
PROMPT = "%%prompt p\nglobal said\n---\n{{ said() }}"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("config") / 'it\'s "my" é \\ work'
    (folder / "a project").mkdir(parents=True)
    for root in (folder, folder / "a project"):
        (root / "shop.py").write_text("import os\nURL = os.environ['SHOP_URL']")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SHOP_URL", SHOP["SHOP_URL"])
        return export(folder, SETUP, PROMPT)


@pytest.mark.parametrize("client", CLIENTS)
def test_settings_pasted_unchanged_give_what_the_kernel_gave(server, client, capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(server.parent)
    status, printed, note = command(capsys, "config", client, server.name, "--root", "a project")
    name, entry = entry_of(client, printed)
    assert (status, name) == (0, "my-team-v2")
    assert "needs the environment variable SHOP_URL." in note
    assert "can do without the environment variables CUT, DRAFT, TEAM," in note
    if client == "claude-desktop":
        assert (entry["env"], "Fill in" in note) == ({"SHOP_URL": ""}, True)
        entry["env"] = SHOP
    assert environment_of(client, entry, SHOP) == SHOP
    with capsys.disabled(), started(client, entry, tmp_path, SHOP) as connection:
        assert connection.text("p") == "False web 0.8 https://shop.example True a project"


@pytest.mark.parametrize("client", CLIENTS)
def test_the_note_shows_how_to_set_an_optional_variable(server, client, capsys):
    _, printed, note = command(capsys, "config", client, server)
    addition = re.search("To set one, add (.*) to the server's entry", note)[1]
    if client in ("codex", "goose"):
        edited = f"{printed}    {addition}"
    else:
        edited = re.sub(r"\n    }\n  }\n}", f", {addition}}}}}}}", printed)
    assert environment_of(client, entry_of(client, edited)[1], SHOP)["CUT"] == "VALUE"


def test_a_variable_that_a_library_sets_is_not_required(notebook, folder, capsys):
    (folder / ".env").write_text("FROM_FILE=yes")
    notebook.run(
        "import os\nfrom dotenv import load_dotenv\nload_dotenv('.env')",
        "%env FROM_MAGIC=too",
        "SAID = os.environ['FROM_FILE'] + os.environ['FROM_MAGIC']",
        "%%prompt p\nglobal SAID\n---\n{{ SAID }}",
        "%prompt export server.py",
    )
    entry = entry_of("cursor", command(capsys, "config", "cursor", folder / "server.py")[1])[1]
    assert "env" not in entry
    with capsys.disabled(), started("cursor", entry, folder.parent, {}) as connection:
        assert connection.text("p") == notebook.get("p")


def test_an_export_of_the_first_format_is_to_be_exported_again(capsys):
    status, _, error = command(capsys, "config", "cursor", Path(__file__).parents[1] / "releases/0.1.0/thin.py")
    assert (status, "Export it again" in error) == (1, True)


def test_settings_take_the_remedies_and_edit_nothing(server, notebook):
    shown = notebook.run(
        f"import os; os.chdir({str(server.parent)!r})", "%prompt config cursor server.py --flatten --tools"
    )
    assert command_of("cursor", entry_of("cursor", shown.stdout)[1])[1:] == [str(server), "--flatten", "--tools"]
    assert ".cursor/mcp.json" in shown.text
    assert not (server.parent / ".cursor").exists()


@pytest.mark.parametrize(
    ("name", "cause"), [("none.py", "Export the server first"), ("prompts.ipynb", "not an export")]
)
def test_settings_for_what_is_no_server(server, capsys, name, cause):
    status, printed, complaint = command(capsys, "config", "zed", server.with_name(name))
    assert (status, printed, cause in complaint) == (1, "", True)


def test_settings_for_a_notebook_give_the_command_that_exports_it(server, capsys):
    notebook = server.with_name("prompts.ipynb")
    suggested = re.search("run `(.*)`", command(capsys, "config", "zed", notebook)[2])[1]
    assert shlex.split(suggested) == ["prompt-kit", "export", str(notebook), "-o", "server.py"]


@pytest.mark.parametrize(
    ("client", "typed"), [("claude-code", "/mcp__my-team-v2__PROMPT"), ("opencode", "/my-team-v2:PROMPT")]
)
def test_the_note_on_what_to_type_has_the_servers_name(server, capsys, client, typed):
    assert f"Type {typed} and" in command(capsys, "config", client, server)[2]


def test_every_client_has_settings():
    assert SETTINGS.keys() == CLIENTS.keys()


def test_the_docstring_is_only_for_people(server, capsys):
    source = server.read_text("utf-8")
    server.with_name("edited.py").write_text(source.replace("An MCP prompt server", "Our prompts", 1), "utf-8")
    assert '"SHOP_URL"' in command(capsys, "config", "cursor", server.with_name("edited.py"))[1]


@pytest.mark.parametrize(
    ("client", "flags"),
    [("claude-code", []), ("gemini-cli", ["--flatten"]), *((each, BOTH) for each in ("opencode", "codex", "copilot"))],
)
def test_a_client_gets_the_flags_that_it_needs_and_is_told_so(server, capsys, client, flags):
    _, printed, note = command(capsys, "config", client, server)
    assert [each for each in command_of(client, entry_of(client, printed)[1]) if each in BOTH] == flags
    assert re.findall(r"The settings have (\S+), since", note) == flags
    _, printed, note = command(capsys, "config", client, server, "--no-flatten", "--no-tools")
    assert not set(BOTH).intersection(command_of(client, entry_of(client, printed)[1]))
    assert re.findall(r"Without (\S+), prompts may not arrive whole", note) == flags


@pytest.mark.parametrize("character", ["\x01", "\x1b", "\x7f", "\t", "\n", "😀"])
def test_codex_gets_valid_toml_for_any_path(server, capsys, tmp_path, character):
    (root := tmp_path / f"a{character}b").mkdir()
    entry = entry_of("codex", command(capsys, "config", "codex", server, "--root", root)[1])[1]
    assert str(root) in entry["args"]
    assert entry["required"] is True


@pytest.mark.parametrize("client", CLIENTS)
def test_no_settings_approve_a_tool_in_advance(server, capsys, client):
    for target in (server, "https://example.com/mcp"):
        printed = command(capsys, "config", client, target)[1].replace(str(server.parents[1]), "")
        assert not re.search("approv|allow|trust|permission", printed, re.IGNORECASE)


@pytest.mark.parametrize(
    ("client", "words", "flags"),
    [
        ("codex", "--tools q --tools p", ["--flatten", "--tools", "p", "q"]),
        ("claude-code", "--tools p --name n", ["--tools", "p"]),
        ("claude-code", "--tools", ["--tools"]),
    ],
)
def test_tools_takes_names_as_the_server_does(server, capsys, client, words, flags):
    printed = command(capsys, "config", client, server, *words.split())[1]
    assert command_of(client, entry_of(client, printed)[1])[2:] == flags
    assert command(capsys, "config", client, "https://example.com/mcp", *words.split())[0] == 2


def test_relative_settings_hold_no_path_of_this_machine(server, capsys, monkeypatch):
    monkeypatch.chdir(server.parent)
    _, printed, note = command(capsys, "config", "codex", server, "--relative", "--root", "a project")
    started_so = ["uv", "run", "--script", f"./{server.name}", "--root", "./a project", *BOTH]
    assert command_of("codex", entry_of("codex", printed)[1]) == started_so
    assert "into .codex/config.toml" in note
    assert "no settings for one project" in command(capsys, "config", "goose", server, "--relative")[2]
    monkeypatch.chdir("a project")
    assert "which is outside" in command(capsys, "config", "cursor", server, "--relative")[2]


def test_on_windows_a_printed_command_has_double_quotes_where_it_needs_any(monkeypatch):
    with monkeypatch.context() as windows:
        windows.setattr(sys, "platform", "win32")
        line = typed("uvx", "--from", r"C:\Zoë\team", r"C:\My work\team", r"C:\R&D")
    assert line == r'uvx --from C:\Zoë\team "C:\My work\team" "C:\R&D"'


def test_a_shell_reads_each_registration_command_as_meant():
    run = ["uvx", "--from", "git+https://example.com/it's $HOME.git#subdirectory=a b", "team"]

    def words(line):
        shell = ["sh", "-c", f"printf '%s\\n' {line}"]
        return subprocess.run(shell, env={"KEY": "a b"}, capture_output=True, text=True, check=True).stdout.splitlines()

    lines = {client: words(line) for client, line in registration_commands("my_team", run, ["HOME", "KEY"]).items()}
    entry = {"name": "my-team", "command": "uvx", "args": run[1:], "env": {"KEY": "${env:KEY}"}}
    assert json.loads(lines.pop("vscode")[2]) == entry
    assert {client: each[3:] for client, each in lines.items()} == {
        "claude-code": ["--env", "KEY=${KEY}", "--transport", "stdio", "--scope", "user", "my-team", "--", *run],
        "gemini-cli": ["-s", "user", "-e", "KEY=${KEY}", "my-team", "uvx", "--", *run[1:], "--flatten"],
        "codex": ["my-team", "--env", "KEY=a b", "--", *run, "--flatten", "--tools"],
        "opencode": ["my-team", "--env", "KEY={env:KEY}", "--", *run, "--flatten", "--tools"],
    }
