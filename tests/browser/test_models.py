"""Run and eval on the page, against a stand-in provider."""

import re
import threading

import nbconvert
import nbformat
import pytest
from playwright.sync_api import expect
from programs import node_tool
from provider import ANTHROPIC, KEY, OPENAI, Calls, Refusal, Streamed, results_in, text_in
from sample_cells import REVIEW, result

HOSTILE = "<img src=http://example.com/a.png onerror=alert(1)> ![b](http://example.com/b.png)"


@pytest.fixture
def start_with(start, provider):
    def start_with(*cells, **window):
        notebook = start(*cells, **window)
        notebook.run_unseen(f"__import__('os').environ.update({provider.environment})")
        return notebook

    return start_with


def press(pane, name):
    pane.get_by_role("button", name=name, exact=True).click()


def test_run_streams_stops_and_keeps_the_previous_reply(start_with, provider):
    notebook = start_with(REVIEW)
    pane, replies = notebook.live(1), notebook.live(1).locator(".pk-reply")
    press(pane, "Run")
    expect(replies).to_contain_text("No model is chosen")
    notebook.run_last(f"%prompt model {OPENAI} {ANTHROPIC}")
    pane.get_by_label("Model").select_option(ANTHROPIC)
    go_on = threading.Event()
    provider.respond = lambda body: Streamed(["Looks fine ", go_on, "to me."])
    press(pane, "Run")
    expect(replies).to_contain_text("Looks fine")
    expect(replies).to_contain_text("writing…")
    go_on.set()
    expect(replies).to_contain_text(f"Looks fine to me.{ANTHROPIC} · 1,000 tokens in, 100 out · $0.0015")

    pane.get_by_label("framework").press_sequentially("flask")
    expect(result(pane)).to_contain_text("for flask")
    notebook.run(1, REVIEW.replace("Review this", "Read this"))
    expect(result(pane)).to_contain_text("Read this")
    assert len(provider.requests) == 1
    pane.get_by_label("View as").select_option("gemini-cli")
    provider.respond = lambda body: Streamed([f"{HOSTILE} ", never := threading.Event(), str(never)])
    press(pane, "Markdown")
    press(pane, "Run")
    expect(replies).to_contain_text(["previous reply before the change", "<img src=http"])
    press(pane, "Stop")
    expect(replies.last).to_contain_text("stopped")
    assert [each["role"] for each in provider.requests[1]["messages"]] == ["user"]
    assert text_in(provider.requests[1]).startswith('"Read this **python** code for flask')

    provider.respond = lambda body: Refusal(401, f"Wrong key {KEY}", "authentication_error")
    press(pane, "Run")
    expect(replies).to_contain_text(["Looks fine to me.", "refused the key"])
    assert KEY not in notebook.page.content() + notebook.save()


def test_run_asks_for_an_empty_field_and_stop_does_not_wait_for_a_cell(start_with, provider, lab):
    notebook = start_with("%%prompt lint\ncode: str\n---\nCheck {{ code }}", f"%prompt model {OPENAI}", "")
    pane, replies = notebook.live(1), notebook.live(1).locator(".pk-reply")
    press(pane, "Run")
    expect(replies).to_contain_text("Fill in 'code'")
    assert provider.requests == []

    provider.respond = lambda body: Streamed(["Looks fine ", threading.Event(), "to me."])
    pane.get_by_label("code").fill("x = 1")
    press(pane, "Run")
    expect(replies).to_contain_text("Looks fine")
    notebook.select(3)
    notebook.set_source(
        "import os, time\nprint('begun')\nwhile not os.path.exists('go on'): time.sleep(0.1)\nprint('ended')"
    )
    notebook.page.evaluate("() => { jupyterapp.commands.execute('notebook:run-cell') }")
    expect(notebook.output(3)).to_contain_text("begun")
    try:
        press(pane, "Stop")
        expect(replies).to_contain_text("stopped")
    finally:
        (lab.root / "go on").touch()
    expect(notebook.output(3)).to_contain_text("begun ended")
    assert [text_in(each) for each in provider.requests] == ["Check x = 1"]


def test_run_works_in_the_browser_on_a_connected_server(start_with, provider):
    pane = start_with(f"%prompt model {OPENAI}", f'%prompt connect "{node_tool("mcp-server-everything")}"').live(2)
    pane.get_by_label("Search").fill("args-prompt")
    pane.get_by_label("city").fill("Oslo")
    press(pane, "Run")
    expect(pane.locator(".pk-reply")).to_contain_text("Hello there.")
    assert "Oslo" in text_in(provider.requests[0])


EVALUATION = """
from prompt_kit.evals import evaluation, judge
kit.add_template("triage", "Label: {{ text }}")
kit.add_template("careful", "Think, then label: {{ text }}")
tickets = evaluation("triage", [{"text": f"Ticket {n}", "label": "bug"} for n in range(14)])
tickets.score(lambda reply, label: reply.text == label, name="right")
tickets.score(judge("It is one word."), name="terse")
"""


def test_a_failed_case_opens_also_in_the_saved_notebook(start_with, provider, tmp_path):
    last_call = threading.Event()

    def respond(body):
        text = text_in(body)
        if "You are judging" in text:
            last_call.wait(90)
            return "It has a picture in it.\nFAIL" if HOSTILE in text else "Yes.\nPASS"
        return "bug" if "Think" in text or int(text.split()[-1]) < 7 else HOSTILE

    def open_first_case(report):
        expect(report.locator(".pk-finding").first).to_contain_text(
            "better careful, against triage, on right: +50 points"
        )
        cell = report.locator(".pk-grid td").nth(1)
        expect(cell.get_by_text("It has a picture in it.")).to_be_hidden()
        cell.locator("summary").first.click()
        expect(cell.get_by_text("It has a picture in it.")).to_be_visible()
        expect(cell.locator(".pk-user")).to_contain_text("Label: Ticket 7")
        expect(cell.locator(".pk-reply")).to_contain_text(HOSTILE)

    provider.respond = respond
    notebook = start_with(EVALUATION, "", height=2000)
    notebook.select(2)
    notebook.set_source(f"%prompt eval --model {OPENAI} --against careful")
    notebook.page.keyboard.press("Control+Enter")  # A command would wait for the cell to end.
    report = notebook.output(2)
    expect(report).to_contain_text(re.compile(r"of 56 · [1-9]\d* s"))
    last_call.set()
    open_first_case(report)
    expect(report.locator("progress")).to_have_count(0)
    dots = [each.bounding_box()["x"] for each in report.locator(".pk-track > b").all()]
    assert dots[0] < dots[1]
    for theme in ("JupyterLab Dark", "JupyterLab Light"):
        notebook.theme(theme)
        assert notebook.axe_findings() == []

    saved, _ = nbconvert.HTMLExporter(template_name="basic").from_notebook_node(nbformat.reads(notebook.save(), 4))
    static = notebook.page.context.new_page()
    static.set_content(saved)
    open_first_case(static.locator(".pk-eval"))


def test_thirty_cases_are_evaluated_edited_interrupted_and_renamed_with_no_call_made_twice(start_with, provider, lab):
    labels = ["bug", "billing", "delivery"] * 10
    rows = "".join(f"Ticket {n} about {label},{label}\n" for n, label in enumerate(labels))
    (lab.root / "tickets.csv").write_text(f"text,label\n{rows}")
    prompt, go_on = "%%prompt triage --quiet\ntext: str\n---\nLabel: {{ text }}", threading.Event()

    def respond(body):
        *_, number, _, label = (text := text_in(body)).split()
        if "Think" in text and int(number) >= 10:
            go_on.wait(90)
        return label if "Think" in text and int(number) < 27 else "bug"

    provider.respond = respond
    notebook = start_with(
        prompt,
        "from prompt_kit.evals import evaluation\ntickets = evaluation('triage', cases='tickets.csv')\n"
        "tickets.score(lambda reply, label: reply.text == label, name='right');",
        "",
        name="before.ipynb",
        height=2000,
    )
    notebook.run(3, f"%prompt eval --model {OPENAI}")
    report = notebook.output(3)
    expect(report).to_contain_text("Made 30 calls")

    notebook.run(1, prompt.replace("Label", "Think, and label"))
    notebook.select(3)
    notebook.page.keyboard.press("Control+Enter")  # A command would wait for the cell to end.
    expect(report).to_contain_text(re.compile(r"10 of 30 · [1-9]"))
    notebook.command("notebook:interrupt-kernel")
    expect(report).to_contain_text("Waiting for the calls in flight")
    go_on.set()
    expect(report).to_contain_text("12 unscored: The run was interrupted")
    notebook.wait_until_idle()

    notebook.save()
    notebook.rename("after.ipynb")
    notebook.restart()
    notebook.run_unseen(f"__import__('os').environ.update({provider.environment})")
    notebook.run_all()
    expect(report).to_contain_text("Made 12 calls")
    expect(report).to_contain_text("better This run, against the previous run, on right: +60 points")
    sent = list(map(text_in, provider.requests))
    assert (len(sent), len(set(sent))) == (60, 60)
    cases = report.locator(".pk-grid").first.locator("tr")
    expect(cases.nth(1)).to_contain_text("Ticket 28")
    cases.nth(3).locator("summary").click()
    before, after = cases.nth(3).locator(".pk-reply").all()
    expect(before).to_contain_text("in the previous runbug")
    assert before.bounding_box()["y"] == after.bounding_box()["y"]
    for theme in ("JupyterLab Dark", "JupyterLab Light"):
        notebook.theme(theme)
        assert notebook.axe_findings() == []


SHOP = '''
from prompt_kit import kit, one_of
from prompt_kit.evals import evaluation

@kit.tool(read_only=True)
def stock(product: one_of(["kettle", "teapot"])) -> dict:
    """Say how many are left."""
    return {"count": 3}

@kit.tool
def reserve(product: str) -> str:
    """Set one aside."""
    raise SystemExit
'''
ORDERS = """
orders = evaluation("order")
orders.score(lambda reply: reply.called("reserve"), name="reserves");"""


def test_run_and_the_report_show_each_call(start_with, provider):
    turns = [
        Calls(("stock", {"product": "ketle"}), said="Let me look."),
        Calls(("stock", {"product": "kettle"})),
        Calls(("reserve", {"product": HOSTILE})),
        "One is yours.",
    ]
    provider.respond = lambda body: turns[len(results_in(body))]
    notebook = start_with(SHOP, "%%prompt order\nOrder a kettle.", ORDERS, "", height=2400)
    notebook.run_last(f"%prompt model {OPENAI}")
    press(notebook.live(2), "Run")
    notebook.run(4, "%prompt eval")
    notebook.output(4).locator(".pk-grid summary").first.click()
    for shown in (notebook.live(2), notebook.output(4)):
        expect(shown.locator(".pk-reply")).to_contain_text("One is yours.")
        expect(shown.locator(".pk-reply .pk-card")).to_contain_text(["error", '{"count": 3}', "Not run"])
    assert notebook.axe_findings() == []


def test_a_search_shows_its_course_and_apply_can_be_undone(start_with, provider):
    prompt, go_on = "%%prompt triage --quiet\ntext: str\n---\nLabel this.\nTicket: {{ text }}", threading.Event()
    better = f"Think. {HOSTILE} \"'\nSay so for the ticket, as for any other.\nTicket: {{{{ text }}}}"

    def respond(body):
        if "Improve the template" in (text := text_in(body)):
            go_on.wait(90)
            return f"```\n{better}\n```"
        return "Right" if ("Think" in text) != text.endswith("7") else "Wrong"

    provider.respond = respond
    cases = "[{'text': f'Say so for the ticket {n}'} for n in range(60)]"
    scoring = f"evaluation('triage', {cases}).score(lambda reply: reply == 'Right', name='right');"
    notebook = start_with(prompt, f"from prompt_kit.evals import evaluation\n{scoring}", "", height=2000)
    notebook.select(3)
    notebook.set_source(f"%prompt improve triage --model {OPENAI}")
    notebook.page.keyboard.press("Control+Enter")  # A command would wait for the cell to end.
    report = notebook.output(3)
    expect(report).to_contain_text("Best so far on the search cases")
    go_on.set()
    expect(report.locator(".pk-finding").first).to_contain_text(re.compile(r"^Better .* gained and [1-9] lost"))
    expect(report.locator(".pk-removed").first).to_have_text("Label this.")
    expect(report.locator(".pk-added").first).to_contain_text(HOSTILE)
    expect(report.locator(".pk-texts mark")).to_have_text("Say so for the ticket")
    expect(report.locator(".pk-grid").first.locator("tr").nth(1)).to_contain_text(re.compile(r"ticket \d?7"))
    for theme in ("JupyterLab Dark", "JupyterLab Light"):
        notebook.theme(theme)
        assert notebook.axe_findings() == []

    assert notebook.source(1) == prompt
    press(report, "Apply")
    assert notebook.source(1) == prompt.partition("Label")[0] + better
    notebook.page.keyboard.press("Control+z")
    assert notebook.source(1) == prompt
    notebook.page.keyboard.press("Control+End")
    notebook.page.keyboard.type(" Mine.")
    press(report, "Apply")
    expect(report.get_by_role("status")).to_contain_text("nothing was written")
    assert notebook.source(1) == prompt + " Mine."
