"""Holds View as, `check --client` and the server to what real clients sent a mock model, as run.py recorded it."""

import json
import re
import shlex
import shutil

import pytest
from kernels import Kernel
from mcp import types
from servers import export, on_stdio
from skill_cases import PLUGIN_CELLS, SKILL_CASES
from trial_cases import (
    CASES,
    CELLS,
    GIT_CASES,
    GIT_NOTEBOOK,
    RECORDINGS,
    WAREHOUSE_CALLS,
    WAREHOUSE_NOTEBOOK,
    WAREHOUSE_PROMPT,
)

from prompt_kit.clients.profiles import CLIENTS, LENSES
from prompt_kit.clients.settings import SETTINGS
from prompt_kit.runtime.content.results import body_of, kind_of

RECORDED = {path.stem: json.loads(path.read_text("utf-8")) for path in sorted(RECORDINGS.glob("*.json"))}
SKILLS = {path.stem: json.loads(path.read_text("utf-8")) for path in sorted(RECORDINGS.glob("skills/*.json"))}
RUNS = sorted({(name, " ".join(each["flags"])) for name in RECORDED for each in RECORDED[name]["prompts"]})
# Not the prompt: the typed line, a client's framing, and what the server has opencode tell the model.
FRAMING = re.compile(r"CALL |<command-message>|Wall time:|\[Image: source|Attached media|<audio content omitted")
RELAYED = re.compile(r"Call the tool whose name|Do nothing but tell me")
VIEW_AS = """
def view_as(name, values, client, flags):
    from prompt_kit.interface.views.widgets.workbench import FormState, Workbench
    session = get_ipython().prompt_kit_magics.session
    state = FormState(client=client, flatten="--flatten" in flags, tools="--tools" in flags)
    pane = Workbench(session.connection, session.model_choice, name, values, state)
    pane.loaded.wait()
    while pane.is_busy:
        __import__("time").sleep(0.001)
    pane.close()
    return pane._shown.shown + pane._shown.delivery.fetched

def result_as(name, values, client):
    from prompt_kit.clients.delivery import seen_by
    from prompt_kit.clients.profiles import CLIENTS
    return seen_by(CLIENTS[client], kit.call(name, **values).wire)
"""


@pytest.fixture(scope="module")
def kernels(tmp_path_factory):
    """By the server's name."""
    git_cells = json.loads(GIT_NOTEBOOK.read_text("utf-8"))["cells"]
    git_sources = ["".join(each["source"]) for each in git_cells if each["cell_type"] == "code"]
    with Kernel(tmp_path_factory.mktemp("trial")) as trial, Kernel(tmp_path_factory.mktemp("git")) as git:
        trial.run(*CELLS)
        shutil.copy(GIT_NOTEBOOK.with_name("STYLE.md"), git.folder)
        git.run(*(each for each in git_sources if not re.search("^%prompt ", each, re.MULTILINE)))
        for each in (trial, git):
            each.run(VIEW_AS, silent=True)
        yield {"trial": trial, "git-assistant": git}


@pytest.fixture(scope="module")
def warehouse(tmp_path_factory):
    cells = json.loads(WAREHOUSE_NOTEBOOK.read_text("utf-8"))["cells"]
    sources = ["".join(each["source"]) for each in cells if each["cell_type"] == "code"]
    with Kernel(tmp_path_factory.mktemp("warehouse")) as kernel:
        kernel.run(*(each for each in sources if not re.search("^%prompt ", each, re.MULTILINE)))
        kernel.run(VIEW_AS, silent=True)
        yield kernel


def in_the_warehouse(client):
    return json.loads((RECORDINGS / f"warehouse/{client}.json").read_text("utf-8"))


def cases(client, flags):
    return [each for each in RECORDED[client]["prompts"] if each["flags"] == flags.split()]


def ran_a_command(case):
    """Such a recording shows what opencode does with a prompt that the server must therefore withhold."""
    return ["user", "text", "Use RAN\n here."] in case["received"]


def received(case):
    """The prompt's part of it, as (kind, text)."""
    if ran_a_command(case):
        return []
    return [(kind, text) for _, kind, text in case["received"] if not (FRAMING.match(text) or RELAYED.match(text))]


def served(kernels, case):
    return kernels[case["server"]].value(f"kit.get({case['prompt']!r}, **{case['values']}).wire['messages']")


def is_same(shown, recorded):
    """The view has ‹words› for what it cannot know. The order of JSON's keys is the client's own."""
    if recorded.startswith("{"):
        return json.loads(shown) == json.loads(recorded)
    return re.fullmatch(re.sub("‹.*?›", ".+", re.escape(shown)), recorded, re.DOTALL)


def has_all_content(messages, parts):
    """Every text, link and image is there, and none as raw JSON."""
    texts = [text for _, text in parts]

    def has(content):
        wanted = content["uri"] if kind_of(content) == "link" else body_of(content).get("text")
        return wanted.strip() in "\n".join(texts) if wanted else (kind_of(content), "") in parts

    return all(has(each["content"]) for each in messages) and not any(text.startswith('{"type"') for text in texts)


def is_whole(messages, parts):
    needs_labels = any(each["role"] == "assistant" for each in messages)
    return has_all_content(messages, parts) and needs_labels == ("[assistant]" in str(parts))


def decoded(client, case):
    return [(kind, json.loads(text) if client == "gemini-cli" else text) for kind, text in received(case)]


@pytest.mark.parametrize(("client", "flags"), RUNS)
def test_view_as_shows_what_the_model_was_sent(kernels, client, flags):
    for case in cases(client, flags):
        call = f"view_as({case['prompt']!r}, {case['values']}, {client!r}, {flags!r})"
        shown, parts = kernels[case["server"]].value(call), received(case)
        assert [(each["role"], each["content"]["type"]) for each in shown] == [("user", kind) for kind, _ in parts], (
            case
        )
        for each, (_, text) in zip(shown, parts, strict=True):
            assert is_same(each["content"].get("text", ""), text), (each, text)


@pytest.mark.parametrize(("client", "flags"), RUNS)
def test_check_names_just_the_prompts_that_did_not_arrive_whole(kernels, client, flags):
    trials = [each for each in cases(client, flags) if each["server"] == "trial"]
    broken = {each["prompt"] for each in trials if not is_whole(served(kernels, each), decoded(client, each))}
    findings = kernels["trial"].check(flags=f"--client {client} {flags} --ignore missing-description")["findings"]
    named = {each.get("subject") for each in findings if each["level"] != "note" and each["rule"] != "json-encodes"}
    tried = {each["prompt"] for each in trials}
    assert (tried if None in named else named & tried) == broken


@pytest.mark.parametrize("client", RECORDED)
def test_the_git_prompts_arrive_from_the_printed_settings(kernels, client):
    git = [each for each in cases(client, " ".join(SETTINGS[client].flags)) if each["server"] == "git-assistant"]
    assert [(each["prompt"], each["values"]) for each in git] == GIT_CASES
    broken = [each["prompt"] for each in git if not has_all_content(served(kernels, each), decoded(client, each))]
    assert broken == (["review-code"] if client == "gemini-cli" else [])  # It puts the pasted code on one line.


@pytest.mark.parametrize("client", RECORDED)
def test_the_profile_is_of_the_version_that_was_run(kernels, client):
    recording, evidence = RECORDED[client], CLIENTS[client].evidence
    assert recording["package"].endswith(f"@{evidence.version}")
    assert (evidence.kind, evidence.date) == ("run", recording["date"][:7])
    assert [(each["prompt"], each["values"]) for each in recording["prompts"][: len(CASES)]] == CASES
    rules = {each["rule"] for each in kernels["trial"].check(flags=f"--client {client}")["findings"]}
    assert ("no-completion" in rules) == (recording.get("completes") is False)
    assert ("no-list-changes" in rules) == (recording.get("follows_list_changes") is False)
    assert ("json-encodes" in rules) == (received(recording["prompts"][0])[0][1][0] == '"')


@pytest.mark.parametrize("client", RECORDED)
def test_the_warehouses_prompt_arrived_as_view_as_shows_it(warehouse, client):
    recording, (name, values) = in_the_warehouse(client), WAREHOUSE_PROMPT
    assert recording["package"] == RECORDED[client]["package"]
    shown = warehouse.value(f"view_as({name!r}, {values}, {client!r}, {recording['flags']})")
    for each, (_, text) in zip(shown, received(recording["prompt"]), strict=True):
        assert is_same(each["content"]["text"], text), (each, text)


@pytest.mark.parametrize("client", RECORDED)
def test_the_warehouses_results_arrived_as_view_as_shows_them(warehouse, client):
    """To the letter: only its spaces tell the text from the structured content."""
    for (tool, values), call in zip(WAREHOUSE_CALLS, in_the_warehouse(client)["calls"], strict=True):
        shown = "\n\n".join(each["text"] for each in warehouse.value(f"result_as({tool!r}, {values}, {client!r})"))
        sent = "\n".join(text for role, _, text in call["received"] if role == "tool")
        assert sent.count(shown) == 1, call
        assert sent.count("kettle") == shown.count("kettle")


def test_codex_asks_before_a_tool_unless_its_hints_say_that_it_is_safe():
    def ran(calls):
        return {each["tool"]: "call cancelled" not in each["received"][-1][2] for each in calls}

    recording = in_the_warehouse("codex")
    assert ran(recording["writes"]) == {"unhinted": False, "save_finding": True}
    assert ran(recording["writes_if_told_to_ask"]) == {"save_finding": False, "run_query": True}


def test_only_a_client_with_a_recording_counts_as_run():
    assert {name for name, client in CLIENTS.items() if client.evidence.kind == "run"} == set(RECORDED)


@pytest.fixture(scope="module")
def plugins(kernels, tmp_path_factory):
    """By the plugin's name."""
    with Kernel(tmp_path_factory.mktemp("plugin")) as trial:
        trial.run(*PLUGIN_CELLS["trial"])
        trial.run(VIEW_AS, silent=True)
        yield kernels | {"trial": trial}


def skills(client, *plugins):
    return [each for each in SKILLS[client]["skills"] if each["plugin"] in plugins]


def test_each_view_of_a_skill_is_of_the_version_that_was_run():
    assert {f"{client}-skill" for client in SKILLS} == LENSES.keys() - CLIENTS.keys()
    assert [client for client in SKILLS if SKILLS[client]["package"] != RECORDED[client]["package"]] == []


@pytest.mark.parametrize("client", SKILLS)
def test_the_git_plugin_gives_each_prompt_as_a_command(plugins, client):
    git = skills(client, "git-assistant")
    assert [(each["prompt"], each["values"]) for each in git] == GIT_CASES
    for case in git:
        assert re.match(f"[/$]git-assistant:{case['prompt']} ", case["typed"])
        fetched = [(kind, text) for role, kind, text in case["received"] if role == "tool"]
        assert is_whole(served(plugins, case | {"server": "git-assistant"}), fetched), case


@pytest.mark.parametrize("client", SKILLS)
def test_view_as_shows_the_skill_that_the_model_was_sent(plugins, client):
    tried = skills(client, "git-assistant", "trial")
    assert [(each["prompt"], each["values"]) for each in tried] == GIT_CASES + SKILL_CASES["trial"]
    for case in tried:
        shown = plugins[case["plugin"]].value(f"view_as({case['prompt']!r}, {case['values']}, '{client}-skill', '')")
        if case["prompt"] == "embedded":  # The mock model opens no file.
            assert shown.pop()["content"]["resource"]["text"] == "Be brief."
        for each, (kind, text) in zip(shown, received(case), strict=True):
            assert each["content"]["type"] == kind
            assert is_same(each["content"].get("text", ""), text), (each, text)


@pytest.mark.parametrize("client", SKILLS)
def test_check_names_just_the_skills_that_did_not_arrive_whole(plugins, client):
    def is_broken(case):
        if any(role == "tool" for role, _, _ in case["received"]):
            return not is_whole(served(plugins, case | {"server": "trial"}), received(case))
        return "<$" in str(case["received"])

    findings = plugins["trial"].check(flags=f"--client {client}-skill")["findings"]
    named = {each["subject"] for each in findings if each.get("client") and each["level"] != "note"}
    assert named == {each["prompt"] for each in skills(client, "trial") if is_broken(each)}


def test_a_plugin_reads_the_users_project_or_does_not_answer():
    answers = {
        client: [text for role, _, text in skills(client, "here")[0]["received"] if role == "tool"] for client in SKILLS
    }
    assert answers == {"claude-code": ["The folder is project."], "codex": [], "copilot": []}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    return export(tmp_path_factory.mktemp("server"), *CELLS)


@pytest.mark.parametrize("flags", [flags for client, flags in RUNS if client == "opencode"])
def test_the_server_still_answers_opencode_as_recorded(server, flags):
    opencode = types.Implementation(name="opencode", version="1")
    with on_stdio(server, *flags.split(), mode="legacy", client_info=opencode) as client:
        arguments = {each.name: each.arguments or [] for each in client.list_prompts().prompts}
        for case in (each for each in cases("opencode", flags) if each["server"] == "trial"):
            dollars = {each.name: f"${number}" for number, each in enumerate(arguments[case["prompt"]], start=1)}
            answer = client.get_prompt(case["prompt"], dollars).messages[0].content.text
            recorded = case["received"][0][2]
            assert bool(RELAYED.match(answer)) == (bool(RELAYED.match(recorded)) or ran_a_command(case)), case
            if RELAYED.match(recorded):
                assert recorded.startswith(answer.replace("$ARGUMENTS", shlex.join(case["values"].values())))
