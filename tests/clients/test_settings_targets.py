"""`config` for a package's folder, a repository and a running server."""

import http.server
import socket
import subprocess
import sys
import threading

import pytest
from client_settings import command_of, entry_of, environment_of
from kernels import command
from servers import client_of, export, on_http

from prompt_kit.clients import git_files
from prompt_kit.clients.profiles import CLIENTS

PROJECT = """[project]
name = "team_prompts"
version = "0.1.0"

[project.scripts]
team_prompts = "team_prompts:main"

[tool.prompt-kit]
format = 1
notebooks = ["team.ipynb"]
environment = ["HOME", "SHOP_URL", "TEAM"]
required = ["HOME", "SHOP_URL"]
"""
SHOP = {"SHOP_URL": "https://shop.example"}


@pytest.fixture
def package(folder):
    (folder / "pyproject.toml").write_text(PROJECT)
    return folder


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """Its URL, and its first commit. That has the package in a folder; the second has another at the top."""
    folder = tmp_path_factory.mktemp("git é") / "tools.git"
    (folder / "in/side").mkdir(parents=True)

    def git(*words):
        settings = ["-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "commit.gpgsign=false"]
        return subprocess.run(["git", *settings, *words], cwd=folder, check=True, capture_output=True, text=True).stdout

    git("init")
    git("config", "uploadpack.allowFilter", "true")
    for top, inside in (("[project]\nname = 'other'", PROJECT), (PROJECT.replace("team_", "top_"), "")):
        (folder / "pyproject.toml").write_text(top)
        (folder / "in/side/pyproject.toml").write_text(inside)
        git("add", ".")
        git("commit", "-m", "Change")
    git("branch", "release/1", "HEAD~")
    git("tag", "-a", "-m", "First", "v1", "HEAD~")
    return f"git+{folder.as_uri()}", git("rev-parse", "HEAD~").strip()


@pytest.mark.parametrize("client", CLIENTS)
def test_a_folder_is_all_that_is_printed_of_this_machine(package, client, capsys, monkeypatch):
    monkeypatch.chdir(package)
    status, printed, note = command(capsys, "config", client, ".", "--tools", "--no-flatten")
    name, entry = entry_of(client, printed)
    assert (status, name) == (0, "team-prompts")
    assert command_of(client, entry) == ["uvx", "--from", str(package), "team_prompts", "--tools"]
    assert environment_of(client, entry, SHOP) == ({"SHOP_URL": ""} if client == "claude-desktop" else SHOP)
    assert "can do without the environment variable TEAM," in note
    assert sys.prefix not in printed + note


@pytest.mark.parametrize(
    ("contents", "words"),
    [
        (None, "export --as package"),
        ("[project]\nname = 'other'", "has no [tool.prompt-kit]"),
        ("[project", "is damaged"),
        (PROJECT.replace("format = 1", "format = 2"), "Upgrade"),
        (PROJECT.replace('"team_prompts"', '"--with=x"'), "not as export wrote it"),
    ],
)
def test_a_folder_that_is_no_package(folder, capsys, contents, words):
    if contents:
        (folder / "pyproject.toml").write_text(contents)
    status, printed, complaint = command(capsys, "config", "zed", folder)
    assert (status, printed, words in complaint) == (1, "", True)


@pytest.mark.parametrize("revision", ["v1", "release/1", "{commit}", "{commit:.8}"])
def test_a_repository_gives_its_packages_name_and_variables(repository, capsys, revision):
    url = f"{repository[0]}@{revision.format(commit=repository[1])}#subdirectory=in/side"
    status, printed, note = command(capsys, "config", "cursor", url)
    entry = {"command": "uvx", "args": ["--from", url, "team_prompts"], "env": {"SHOP_URL": "${env:SHOP_URL}"}}
    assert (status, entry_of("cursor", printed), "could not" in note) == (0, ("team-prompts", entry), False)


def test_the_magic_takes_a_repository_and_a_name(repository, notebook):
    name, entry = entry_of("cursor", notebook.run(f"%prompt config cursor {repository[0]} --name ours").stdout)
    assert (name, entry["args"]) == ("ours", ["--from", repository[0], "top_prompts"])


def test_a_repository_with_another_project_at_its_top(repository, capsys):
    status, _, complaint = command(capsys, "config", "cursor", f"{repository[0]}@v1")
    assert (status, "#subdirectory=" in complaint) == (1, True)


@pytest.mark.parametrize(("ending", "guess"), [("@none", "tools"), ("/gone/", "gone"), ("#subdirectory=a/b", "b")])
def test_a_repository_that_cannot_be_read_gives_a_guess(repository, capsys, ending, guess):
    url = repository[0] + ending
    status, printed, note = command(capsys, "config", "cursor", url)
    assert (status, entry_of("cursor", printed)[1]["args"]) == (0, ["--from", url, guess])
    assert f"{guess} is a guess" in note
    _, printed, note = command(capsys, "config", "cursor", url, "--name", "my_team")
    assert (entry_of("cursor", printed)[1]["args"][2], "guess" in note) == ("my_team", False)


def test_git_is_not_waited_for_without_end(capsys, monkeypatch):
    monkeypatch.setattr(git_files, "SECONDS", 1)
    monkeypatch.setenv("no_proxy", "*")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        status, _, note = command(capsys, "config", "zed", f"git+http://127.0.0.1:{silent.getsockname()[1]}/team")
    assert (status, "no answer" in note) == (0, True)


def test_git_asks_for_no_password(capsys, monkeypatch, folder):
    class Locked(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(401)
            self.send_header("WWW-Authenticate", "Basic")
            self.end_headers()

    asker = folder / "ask"
    asker.write_text('#!/bin/sh\ntouch "$0.asked"')
    asker.chmod(0o700)
    for name, value in {"GIT_ASKPASS": asker, "SSH_ASKPASS": asker, "no_proxy": "*"}.items():
        monkeypatch.setenv(name, str(value))
    with http.server.HTTPServer(("127.0.0.1", 0), Locked) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        status, _, note = command(capsys, "config", "zed", f"git+http://127.0.0.1:{server.server_port}/team")
        server.shutdown()
    assert (status, "team is a guess" in note, list(folder.iterdir())) == (0, True, [asker])


@pytest.fixture
def unused_port():
    """Nothing may connect to it."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.parametrize(
    ("client", "kind", "token"),
    [
        ("vscode", {"type": "http"}, "Bearer YOUR_TOKEN"),
        ("claude-code", {"type": "http"}, "Bearer ${MCP_TOKEN}"),
        ("gemini-cli", {"type": "http"}, "Bearer ${MCP_TOKEN}"),
        ("cursor", {}, "Bearer ${env:MCP_TOKEN}"),
        ("zed", {}, "Bearer YOUR_TOKEN"),
        ("codex", {"required": True}, 'bearer_token_env_var = "MCP_TOKEN"'),
        ("goose", {"type": "streamable_http", "name": "prompts", "enabled": True}, 'env_keys: ["MCP_TOKEN"]'),
        ("opencode", {"type": "remote"}, "Bearer {env:MCP_TOKEN}"),
    ],
)
def test_a_running_server_is_not_contacted(capsys, unused_port, client, kind, token):
    url = f"https://127.0.0.1:{unused_port}/mcp"
    status, printed, note = command(capsys, "config", client, url)
    assert (status, entry_of(client, printed)) == (0, ("prompts", kind | {"uri" if client == "goose" else "url": url}))
    assert ("sign-in" in note, token in note) == (True, True)


def test_claude_desktop_is_told_where_to_go(capsys, unused_port):
    status, printed, note = command(capsys, "config", "claude-desktop", url := f"http://localhost:{unused_port}")
    assert (status, printed) == (0, f"{url}\n")
    assert [words for words in ("Connectors", "cannot reach", "/mcp") if words not in note] == []


def test_the_printed_url_reaches_the_server(folder, capsys):
    with on_http(export(folder, "%%prompt p\nHello.")) as process:
        capsys.readouterr()
        name, entry = entry_of("vscode", command(capsys, "config", "vscode", process.url, "--name", "our team")[1])
        with client_of(entry["url"]) as connection:
            assert (name, connection.text("p")) == ("our-team", "Hello.")


@pytest.mark.parametrize(
    ("words", "fix"),
    [
        ("https://team.invalid/mcp --tools --root .", "Give --root and --tools where the server is started"),
        ("http://team.invalid/mcp", "Use https"),
        ("https://github.com/team/prompts.git", "git+https://github.com/team/prompts.git"),
        ("https://github.com/team/all/tree/v1/prompts", "git+https://github.com/team/all@v1#subdirectory=prompts"),
        ("https://team.invalid/prompts.git@v1", "git+https://team.invalid/prompts.git@v1"),
        ("git@team.invalid:team/prompts.git", "git+ssh://git@HOST"),
        ("localhost:8000/mcp", "https://HOST/mcp"),
        ("team.mcpb", "Open the file in Claude Desktop"),
        ("https://team.invalid/team.mcpb", "Open the file in Claude Desktop"),
    ],
)
def test_what_cannot_be_registered_gets_the_fix(capsys, words, fix):
    status, printed, complaint = command(capsys, "config", "vscode", *words.split())
    assert (bool(status), printed) == (True, "")
    assert fix in complaint


@pytest.mark.parametrize(
    "url",
    [
        "https://me:hunter2@{host}/mcp",
        "https://me:hunter2/x@{host}/mcp",
        "https://{host}/mcp?api_key=hunter2",
        "https://{host}/sk-hunter2Abcdefghijklmnopqrs/mcp",
        "https://hunter2@{host}/team.git",
        "git+https://hunter2@{host}/team.git",
        "git+ssh://git:hunter2@{host}/team.git",
        "me:hunter2@{host}/mcp",
    ],
)
def test_a_secret_in_a_url_is_refused_and_not_repeated(capsys, unused_port, url):
    status, printed, complaint = command(capsys, "config", "vscode", url.format(host=f"127.0.0.1:{unused_port}"))
    assert (status, printed, "hunter2" in complaint) == (2, "", False)
