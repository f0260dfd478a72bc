"""What each client passes on to the model."""

from dataclasses import replace

import pytest

from prompt_kit.clients import delivery
from prompt_kit.clients.delivery import deliver
from prompt_kit.clients.local import LocalConnection
from prompt_kit.clients.profiles import CLIENTS
from prompt_kit.runtime.collection import handlers_of
from prompt_kit.runtime.content.results import text_of, transcript
from prompt_kit.runtime.options import Serving


def prompt(body, *header):
    return "\n".join(["%%prompt p --quiet", '"About."', *header, "---", body])


X = "x: str  # The x"
EMBED = prompt("Read:\n{% embed data='Text' %}")
LINK = prompt("Read:\n{% assistant %}\n{% link 'docs://a' %}")
TURNS = prompt("Ask\n{% assistant %}\nAnswer")
PLAIN = prompt("It costs {{ x }}.", X)
QUIET = "--ignore json-encodes ends-with-assistant"
PLANTED = [
    ("opencode", "drops-content", "error", prompt("See:\n{% image data='a'.encode(), mime='image/png' %}"), 5),
    ("vscode", "drops-content", "error", LINK, 6),
    ("vscode", "rereads-files", "warning", prompt("{% embed 'file:///a.md', data='A' %}"), 4),
    ("claude-code", "splits-arguments", "note", prompt("{{ x }}", "x: Text  # The x"), 3),
    ("claude-code", "splits-arguments", "note", prompt("{{ x }}", X, "example(x='a b')"), 3),
    ("claude-code", "drops-roles", "warning", TURNS, 5),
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
    ("codex", "no-prompts", "error", PLAIN, None),
]


@pytest.mark.parametrize(("client", "rule", "level", "cell", "line"), PLANTED, ids=[f"{a}-{b}" for a, b, *_ in PLANTED])
def test_a_loss_is_named_and_its_remedy_ends_it(notebook, client, rule, level, cell, line):
    assert notebook.check("%%resource docs://a\nA", cell, flags=QUIET)["findings"] == []
    (finding,) = notebook.check(flags=f"--client {client} {QUIET}")["findings"]
    assert (finding["client"], finding["rule"], finding["level"]) == (client, rule, level)
    assert finding.get("place", {}).get("line") == line
    assert CLIENTS[client].title in finding["detail"]
    if level != "note":
        (remedy,) = [flag for flag in ("--flatten", "--tools") if flag in finding["fix"]]
        left = [each["rule"] for each in notebook.check(flags=f"--client {client} {remedy} {QUIET}")["findings"]]
        assert left == []


@pytest.mark.parametrize(
    "flags", ["vscode", "opencode", "opencode --tools", "codex --tools", "codex --tools --flatten"]
)
def test_no_flag_is_offered_for_audio_which_none_can_save(notebook, flags):
    cell = prompt("Hear:\n{% audio data='a'.encode(), mime='audio/wav' %}")
    (finding,) = notebook.check(cell, flags=f"--client {flags}")["findings"]
    assert finding["fix"] == "Say in text what the model needs from it."


def test_a_plain_prompt_loses_nothing_where_there_are_prompts(notebook):
    cell = prompt("It costs {{ x }}.", X, "example(x='$5!`')")
    assert (
        notebook.check(cell, flags=f"--client {' '.join(CLIENTS.keys() - {'codex', 'copilot'})} {QUIET}")["findings"]
        == []
    )


def test_a_prompt_that_can_be_no_skill_is_lost_only_that_way(notebook):
    tool = 'from prompt_kit import kit\n@kit.tool(read_only=True)\ndef p():\n    "Say what is in stock today."'
    cell = prompt("{{ x | upper }}", X)
    findings = notebook.check(tool, cell, flags="--client claude-code claude-code-skill")["findings"]
    lost = [(each["client"], each["rule"]) for each in findings if each["level"] == "error"]
    assert lost == [("claude-code-skill", "no-skill")]


def test_what_holds_for_every_prompt_is_said_once(notebook):
    (finding,) = notebook.check(PLAIN, PLAIN.replace(" p ", " q "), flags="--client gemini-cli --flatten")["findings"]
    assert (finding["rule"], finding["level"], finding.get("subject")) == ("json-encodes", "warning", None)


def test_a_branch_that_only_one_choice_takes_is_seen(notebook):
    cell = prompt("A{% if x == 'c' %}{% assistant %}B{% endif %}", "x: Literal['a', 'b', 'c']  # The x")
    assert notebook.check(cell, flags="--client gemini-cli --client cursor")["errors"] == 1


def test_a_branch_that_only_an_optional_argument_takes_is_seen(notebook):
    cell = '%%prompt p\n"About."\nx: str = ""  # X\n---\nA{% if x %}{% assistant %}{{ x }}{% endif %}'
    assert [each["rule"] for each in notebook.check(cell, flags=f"--client gemini-cli {QUIET}")["findings"]] == [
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
    connection = LocalConnection(handlers_of(kit))

    def seen_by(client, flatten=False):
        def ask(values):
            return kit.get("p", **values).wire

        served = CLIENTS[client].served_with(Serving(flatten))
        return deliver(served, connection.entry("p"), {"x": "it"}, ask({"x": "it"}), ask).messages

    return seen_by


@pytest.mark.parametrize(
    ("client", "texts"),
    [
        ("vscode", ["--USER\nAsk it\n\n--ASSISTANT\nAnswer\n\n--USER\nAgain", "The file"]),
        ("gemini-cli", ['"Ask it"']),
        ("opencode", ["Ask it\nAnswer\nAgain"]),
        ("zed", ["Ask it", "resource://files/a.md", "Answer", "Again"]),
        ("goose", []),
        ("cursor", ["Ask it", "The file", "Answer", "Again"]),
        ("codex", []),
    ],
)
def test_what_the_model_receives(seen_by, client, texts):
    assert [text_of(each["content"]) for each in seen_by(client)] == texts


@pytest.mark.parametrize("client", sorted(CLIENTS.keys() - {"codex", "copilot"}))
def test_flatten_loses_no_text(seen_by, client):
    received = transcript(seen_by(client, flatten=True)).replace("\\n", "\n")
    assert [text for text in ("Ask it", "The file", "[assistant]\n\nAnswer", "Again") if text not in received] == []


@pytest.mark.parametrize(
    ("structured", "texts"),
    [("alone", ['{"n":1}']), ("too", ["One.", '{"n":1}']), ("never", ["One."]), ("unknown", ["One."])],
)
def test_a_model_gets_the_text_of_a_tools_result_or_its_structured_part_or_both(structured, texts):
    client, plain = replace(CLIENTS["codex"], structured=structured), {"content": [{"type": "text", "text": "One."}]}
    assert [each["text"] for each in delivery.seen_by(client, plain | {"structuredContent": {"n": 1}})] == texts
    assert delivery.seen_by(client, plain) == plain["content"]
