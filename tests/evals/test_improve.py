"""`improve` in a kernel and in a terminal, against a stand-in provider."""

import json

import pytest
from kernels import command, write_notebook
from provider import ANTHROPIC, OPENAI, text_in

BETTER = "Think.\nLabel this: {{ text }}"
CELLS = [
    "%%prompt triage --quiet\ntext: str\n---\nLabel this: {{ text }}",
    "from prompt_kit.evals import evaluation\n"
    "tickets = evaluation('triage', [{'text': f'Ticket {n}'} for n in range(30)])\n"
    "tickets.score(lambda reply: reply == 'Right', name='right');",
]


def respond(body):
    if "Improve the template" in text_in(body):
        return f"```\n{BETTER}\n```"
    return "Right" if "Think." in text_in(body) else "Wrong"


@pytest.fixture
def tickets(with_models, provider):
    provider.respond = respond
    with_models.run(*CELLS, f"%prompt model {OPENAI}")
    return with_models


def test_the_magic_and_python_give_one_result_and_change_no_prompt(tickets, provider):
    shown = tickets.run(f"%prompt improve triage --writer {ANTHROPIC} --json")
    assert shown.stderr.startswith("This makes up to 600 calls")
    found = json.loads(shown.stdout)
    assert list(found) == ["verdict", "template", "difference", "low", "high", "calls", "search_cases", "test_cases"]
    assert (found["verdict"], found["template"], found["difference"], found["calls"]) == ("better", BETTER, 1, 61)
    assert [each["model"] for each in provider.requests].count("claude-haiku-4-5") == 1
    report = tickets.run(f"found = tickets.improve(writer={ANTHROPIC!r}); found")
    assert (report.text.startswith("Better. "), ">Apply</button>" in report.html) == (True, True)
    assert tickets.value(f"{{key: getattr(found, key) for key in {list(found)}}}") == found | {"calls": 0}
    assert tickets.get("triage", text="a") == "Label this: a"


def test_an_interrupted_search_goes_on_with_no_call_made_twice(tickets, provider):
    def interrupting(body):
        if len(provider.requests) == 25:
            tickets.interrupt()
            tickets.wait_for("Waiting for the calls in flight")
        return respond(body)

    provider.respond = interrupting
    assert "goes on from there" in tickets.fails("%prompt improve triage --concurrency 1")
    found = json.loads(tickets.run("%prompt improve triage --json").stdout)
    assert (found["verdict"], found["calls"], len(set(map(text_in, provider.requests)))) == ("better", 36, 61)


def test_a_search_through_a_client_is_scored_on_what_that_client_passes_on(tickets, provider):
    tickets.run(CELLS[0] + "\n{% assistant %}\nSure.\n{% user %}\nGo on.")
    tickets.run("%prompt improve triage --client gemini-cli")
    assert {"Go on." in text_in(each) for each in provider.requests if "Improve" not in text_in(each)} == {False}


def test_a_terminal_prints_the_template_and_repeats_no_search_of_the_notebooks(capsys, provider, folder):
    provider.respond = respond
    notebook = write_notebook(
        folder / "n.ipynb", *CELLS, f"tickets.improve(model={ANTHROPIC!r})", "%prompt improve triage"
    )
    status, printed, _ = command(capsys, "improve", notebook, "triage", "--model", OPENAI)
    assert (status, printed[:8], printed.endswith(f"The new template:\n{BETTER}\n")) == (0, "Better. ", True)
    assert ("\n+Think.\n" in printed, "Gained on right: case " in printed) == (True, True)
    assert command(capsys, "export", notebook, "-o", folder / "server.py", "--strict")[0] == 0
    assert [each["model"] for each in provider.requests] == ["gpt-4o-mini"] * 61
