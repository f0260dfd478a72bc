"""The client lens, and each client's settings."""

import json
import os
import tomllib

import anyio
import pytest
import yaml
from kernels import command
from mcp import Client, StdioServerParameters
from servers import export

from prompt_kit.authoring.local import LocalPeer
from prompt_kit.checks.clients import CLIENTS
from prompt_kit.checks.lens import deliver
from prompt_kit.runtime.collection import handlers_of
from prompt_kit.runtime.results import text_of, transcript


def prompt(body, *header):
    return "\n".join(["%%prompt p --quiet", '"About."', *header, "---", body])


X = "x: str  # The x"
EMBED = prompt("Read:\n{% embed data='Text' %}")
LINK = prompt("Read:\n{% assistant %}\n{% link 'docs://a' %}")
TURNS = prompt("Ask\n{% assistant %}\nAnswer")
PLAIN = prompt("It costs {{ x }}.", X)
PLANTED = [
    ("vscode", "drops-content", "error", prompt("Hear:\n{% audio data='a'.encode(), mime='audio/wav' %}"), 5),
    ("vscode", "drops-content", "error", LINK, 6),
    ("vscode", "rereads-files", "warning", prompt("{% embed 'file:///a.md', data='A' %}"), 4),
    ("claude-code", "splits-arguments", "warning", prompt("{{ x }}", "x: Text  # The x"), 3),
    ("claude-code", "splits-arguments", "warning", prompt("{{ x }}", X, "example(x='a b')"), 3),
    ("gemini-cli", "first-message-only", "error", TURNS, 5),
    ("gemini-cli", "first-message-only", "error", prompt("{% embed data='Text' %}"), 4),
    ("gemini-cli", "no-completion", "note", prompt("{{ x }}", "x: bool  # The x"), None),
    ("opencode", "sends-placeholders", "error", prompt("{{ x }}", "x: int  # The x"), 1),
    ("opencode", "substitutes-late", "warning", prompt("A\n{% if x == 'a' %}B{% endif %}", X, "example(x='a')"), 7),
    ("opencode", "substitutes-late", "warning", prompt("Be {{ x }}.", "x: str = 'brief'  # The x"), 1),
    ("opencode", "rewrites-dollars", "error", prompt("Price:\n$5 for {{ x }}", X), 6),
    ("opencode", "runs-shell", "error", prompt("Wow!`ls`"), 4),
    ("opencode", "drops-content", "error", EMBED, 5),
    ("opencode", "drops-roles", "warning", TURNS, 5),
    ("zed", "one-argument-only", "warning", prompt("{{ x }}{{ y }}", X, "y: str = ''  # The y"), 1),
    ("zed", "uri-for-resource", "warning", EMBED, 5),
    ("zed", "drops-content", "warning", LINK, 6),
    ("goose", "roles-must-alternate", "warning", EMBED, 5),
    ("goose", "placeholder-for-link", "warning", LINK, 6),
    ("codex", "no-prompts", "warning", PLAIN, None),
]


@pytest.mark.parametrize(("client", "rule", "level", "cell", "line"), PLANTED, ids=[f"{a}-{b}" for a, b, *_ in PLANTED])
def test_a_loss_is_named_and_its_remedy_ends_it(notebook, client, rule, level, cell, line):
    assert notebook.check("%%resource docs://a\nA", cell)["findings"] == []
    (finding,) = notebook.check(flags=f"--client {client}")["findings"]
    assert (finding["client"], finding["rule"], finding["level"]) == (client, rule, level)
    assert finding.get("place", {}).get("line") == line
    assert CLIENTS[client].title in finding["detail"]
    if level != "note":
        (remedy,) = [flag for flag in ("--flatten", "--tools") if flag in finding["mend"]]
        left = [each["rule"] for each in notebook.check(flags=f"--client {client} {remedy}")["findings"]]
        assert left == ["lost-to-flatten"] * ("audio" in cell)


def test_a_plain_prompt_loses_nothing_where_there_are_prompts(notebook):
    cell = prompt("It costs {{ x }}.", X, "example(x='$5!`')")
    assert notebook.check(cell, flags="--client " + " ".join(CLIENTS.keys() - {"codex"}))["findings"] == []


def test_a_branch_that_only_one_choice_takes_is_seen(notebook):
    cell = prompt("A{% if x == 'c' %}{% assistant %}B{% endif %}", "x: Literal['a', 'b', 'c']  # The x")
    assert notebook.check(cell, flags="--client gemini-cli --client cursor")["errors"] == 1


def test_a_branch_that_only_an_optional_argument_takes_is_seen(notebook):
    cell = '%%prompt p\n"About."\nx: str = ""  # X\n---\nA{% if x %}{% assistant %}{{ x }}{% endif %}'
    assert [each["rule"] for each in notebook.check(cell, flags="--client gemini-cli")["findings"]] == [
        "first-message-only"
    ]


def test_a_client_that_ignores_list_changes(notebook):
    refresh = "from prompt_kit import *\n@kit.refresh\ndef more():\n    return Collection()"
    assert [each["rule"] for each in notebook.check(PLAIN, refresh, flags="--client zed")["findings"]] == [
        "no-list-changes"
    ]


@pytest.fixture
def seen_by(kit, folder):
    (folder / "a.md").write_text("The file")
    kit.add_template("p", "Ask {{ x }}\n{% embed file='a.md' %}\n{% assistant %}\nAnswer\n{% user %}\nAgain")
    peer = LocalPeer(handlers_of(kit))

    def seen_by(client, flatten=False):
        def ask(values):
            return kit.get("p", **values).wire

        return deliver(CLIENTS[client], peer.entry("p"), {"x": "it"}, ask({"x": "it"}), ask, flatten=flatten).messages

    return seen_by


@pytest.mark.parametrize(
    ("client", "texts"),
    [
        ("vscode", ["--USER\nAsk it\n\n--ASSISTANT\nAnswer\n\n--USER\nAgain", "The file"]),
        ("gemini-cli", ["Ask it"]),
        ("opencode", ["Ask it\n\nAnswer\n\nAgain"]),
        ("zed", ["Ask it", "resource://files/a.md", "Answer", "Again"]),
        ("goose", []),
        ("cursor", ["Ask it", "The file", "Answer", "Again"]),
        ("codex", []),
    ],
)
def test_what_the_model_receives(seen_by, client, texts):
    assert [text_of(each["content"]) for each in seen_by(client)] == texts


@pytest.mark.parametrize("client", sorted(CLIENTS.keys() - {"codex"}))
def test_flatten_loses_no_text(seen_by, client):
    received = transcript(seen_by(client, flatten=True))
    assert [text for text in ("Ask it", "The file", "[assistant]\n\nAnswer", "Again") if text not in received] == []


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("config") / 'it\'s "my" é \\ work'
    (folder / "a project").mkdir(parents=True)
    setup = "import os\nfrom prompt_kit import here, kit\nkit.name = 'my_team.v2'\nN = int(os.environ.get('N', '5'))"
    where = "def where():\n    return f\"{here().name} {N} {os.getenv('SHOP_URL')!r} {bool(os.getenv('PATH'))}\""
    return export(folder, setup, where, "%%prompt p\nglobal where\n---\n{{ where() }}")


@pytest.mark.parametrize("client", CLIENTS)
def test_settings_parse_and_start_the_server_from_anywhere(server, client, capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(server.parent)
    status, printed, aside = command(capsys, "config", client, server.name, "--root", "a project")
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
    assert (status, env, "N, SHOP_URL" in aside) == (0, {"N": "5", "SHOP_URL": ""}, True)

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
