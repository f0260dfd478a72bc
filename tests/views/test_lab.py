"""The widgets, in real JupyterLab."""

import json

import pytest
from lab import jupyterlab
from playwright.sync_api import expect
from programs import eventually, node_tool

SETUP = """%load_ext prompt_kit
import threading
from prompt_kit import kit

FRAMEWORKS = {"python": ["django", "fastapi", "flask"], "rust": ["actix", "axum"], "cobol": None}
RELEASED = threading.Event()

def frameworks(language):
    return [name for name in FRAMEWORKS[language]]

def echo(word):
    if word == "slow":
        RELEASED.wait()
    return f"<{word}>"
"""
REVIEW = """%%prompt review
"Review code."
code: Text                           # The code
language: one_of(FRAMEWORKS)         # Its language
framework: suggest(frameworks) = ""
depth: int = 1
example(code="print(1)", language="python")
example(code="fn main() {}", language="rust")
---
Review this **{{ language }}** code for {{ framework or "anything" }}, to depth {{ depth }}:
{{ code | fence(language) }}
{% assistant %}
On it.
"""
ECHO = "%%prompt echo\n'Say a word back.'\nword: str\nglobal echo\nexample(word='hi')\n---\n{{ echo(word) }}"
HOSTILE = (
    '<img src="http://127.0.0.1:9/a" onerror="window.ran=1"><script>window.ran=1</script> '
    "![a](http://127.0.0.1:9/b) [b](javascript:window.ran=1) $x^2$"
)


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with jupyterlab(tmp_path_factory.mktemp("lab")) as lab:
        yield lab


@pytest.fixture
def start(lab, request):
    """Opens and runs a notebook of these cells, after SETUP."""
    opened = []

    def start(*cells, **window):
        opened.append(lab.open(lab.write(f"{request.node.name}.ipynb", SETUP, *cells), **window).run_all())
        return opened[-1]

    yield start
    for each in opened:
        assert each.outside_requests == []
        if not each.page.is_closed():
            each.close()


def output(pane):
    return pane.locator(".pk-output")


def chips(pane, name):
    return pane.locator(f".pk-field:has(label:text-matches('^{name}')) + .pk-suggestions button")


def test_the_preview_follows_typing_and_a_dependent_pick(start):
    pane = start(REVIEW).live(1)
    expect(output(pane)).to_contain_text("print(1)")
    expect(pane.locator(".pk-role")).to_have_text(["user", "assistant"])
    expect(chips(pane, "framework")).to_have_text(["django", "fastapi", "flask"])

    pane.get_by_label("code *").clear()
    pane.get_by_label("code *").press_sequentially("a\n  b")
    expect(output(pane).locator("pre").first).to_contain_text("```python\na\n  b\n```", use_inner_text=True)
    chips(pane, "language").get_by_text("rust").click()
    expect(chips(pane, "framework")).to_have_text(["actix", "axum"])
    pane.get_by_label("framework").press_sequentially("axu")
    expect(chips(pane, "framework")).to_have_text(["axum"])
    pane.get_by_label("framework").press("Tab")
    pane.page.keyboard.press("Enter")
    expect(output(pane)).to_contain_text("Review this **rust** code for axum")
    expect(output(pane).locator("mark", has_text="axum")).to_be_visible()

    pane.get_by_text("Copy as example").click()
    assert pane.page.evaluate("navigator.clipboard.readText()") == (
        'example(code="a\\n  b", language="rust", framework="axum")'
    )


def test_examples_views_and_errors(start):
    pane = start(REVIEW).live(1)
    pane.get_by_label("Example").select_option(index=1)
    expect(output(pane)).to_contain_text("fn main() {}")
    pane.get_by_role("button", name="Markdown").click()
    expect(output(pane).locator("strong")).to_have_text("rust")
    pane.get_by_role("button", name="JSON").click()
    expect(output(pane)).to_contain_text('"role": "assistant"')
    assert json.loads(output(pane).locator("pre").inner_text())["description"] == "Review code."

    pane.get_by_label("depth").press_sequentially("deep")
    expect(pane.locator(".pk-field:has-text('depth') + .pk-note .pk-wrong")).to_contain_text("Argument 'depth'")
    pane.get_by_label("depth").clear()
    expect(pane.locator(".pk-wrong")).to_have_count(0)


def test_values_survive_a_rerun_and_python_cells_reach_the_preview(start):
    notebook = start(ECHO, "")
    notebook.live(1).get_by_label("word").fill("mine")
    expect(output(notebook.live(1))).to_contain_text("<mine>")
    notebook.run(1, f"{ECHO} again")
    expect(output(notebook.live(1))).to_contain_text("<mine> again")
    notebook.run(2, "def echo(word):\n    return word.upper()")
    expect(output(notebook.live(1))).to_contain_text("MINE again")


def test_a_slow_result_holds_up_nothing_and_replaces_nothing(start):
    notebook = start(ECHO, "")
    pane = notebook.live(1)
    pane.get_by_label("word").fill("slow")
    expect(pane.locator(".pk-busy")).to_be_attached()
    pane.get_by_label("word").fill("quick")
    expect(output(pane)).to_contain_text("<quick>")
    notebook.run(2, "RELEASED.set()\nimport time; time.sleep(0.5); print('released')")
    expect(notebook.cell(2).locator(".jp-OutputArea")).to_contain_text("released")
    assert "<quick>" in output(pane).inner_text()


def test_the_tester(start):
    pane = start(REVIEW, "%prompt complete review framework language=python").live(2)
    pane.get_by_label("Typed so far").press_sequentially("fa")
    expect(pane.locator(".pk-values li")).to_have_text(["fastapi", "flask"])
    expect(pane.locator(".pk-values mark")).to_have_text(["fa", "f", "a"])
    expect(output(pane)).to_contain_text("total: 2 · hasMore: false")
    expect(pane.locator(".pk-exchange")).to_contain_text('"method": "completion/complete"')
    pane.get_by_text("Copy as test").click()
    assert pane.page.evaluate("navigator.clipboard.readText()") == (
        'assert kit.complete("review", "framework", "fa", language="python").values == ["fastapi", "flask"]'
    )
    pane.get_by_label("language").fill("cobol")
    expect(pane.locator(".pk-error")).to_contain_text("return [name for name in FRAMEWORKS[language]]")


def test_the_browser_searches_and_follows_redefinitions(start):
    notebook = start(REVIEW, ECHO, "%prompt", "")
    pane = notebook.live(3)
    expect(pane.locator(".pk-list option")).to_have_count(2)
    pane.get_by_label("Search").press_sequentially("code")
    expect(pane.locator(".pk-list option")).to_have_text(["/review · Review code."])
    expect(output(pane)).to_contain_text("print(1)")
    notebook.run(4, "%%prompt review\n'Review code.'\n---\nRewritten.")
    expect(output(pane)).to_contain_text("Rewritten.")
    pane.get_by_label("Search").clear()
    pane.get_by_label("Prompts and resources").select_option(index=0)
    pane.get_by_label("word").fill("there")
    expect(output(pane)).to_contain_text("<there>")


def test_connect_browses_another_server(start):
    pane = start(f'%prompt connect "{node_tool("mcp-server-everything")}"').live(1)
    pane.get_by_label("Search").fill("completable")
    chips(pane, "department").get_by_text("Sales").click()
    expect(chips(pane, "name")).to_have_text(["David", "Eve", "Frank"])
    chips(pane, "name").get_by_text("Eve").click()
    expect(output(pane)).to_contain_text("Please promote Eve to the head of the Sales team.")
    pane.get_by_role("button", name="Completion").click()
    pane.get_by_label("Typed so far").fill("E")
    expect(pane.locator(".pk-values li")).to_have_text(["Engineering"])
    pane.get_by_role("button", name="Disconnect").click()
    expect(pane).to_contain_text("The connection is closed")


def test_text_never_runs_and_loads_nothing(start):
    define = (
        f"TEXT = {HOSTILE!r}\nfrom typing import Annotated\nfrom prompt_kit import suggest\n"
        "kit.add_template('p', '{{ a }}{% embed data=a, mime=\"text/markdown\" %}', title=TEXT, description=TEXT,"
        " arguments={'a': Annotated[str, suggest([TEXT]), TEXT]}, examples=[{'a': TEXT}])"
    )
    notebook = start(define, "%prompt show p", "%prompt complete p a", "%prompt")
    for index in (2, 3, 4):
        expect(output(notebook.live(index))).to_contain_text("<script>window.ran=1</script>")
    notebook.live(2).get_by_role("button", name="Markdown").click()
    expect(notebook.live(2).locator(".pk-markdown")).to_have_count(2)
    page = notebook.page
    expect(page.locator(".jp-OutputArea").locator("img, script, mjx-container, a[href^=javascript]")).to_have_count(0)
    assert page.evaluate("window.ran") is None


def test_a_narrow_window_needs_no_sideways_scrolling(start):
    pane = start(REVIEW, width=480).live(1)
    expect(output(pane)).to_contain_text("On it.")
    assert pane.evaluate("pane => pane.scrollWidth <= pane.clientWidth && pane.getBoundingClientRect().right <= 480")


def test_a_saved_notebook_shows_its_previews_with_no_kernel(lab, start, request):
    name = f"{request.node.name}.ipynb"
    notebook = start(REVIEW, "%prompt complete review language", "%prompt")
    expect(output(notebook.live(3))).to_contain_text("On it.")
    expect(notebook.cell(1).locator(".pk-still")).to_be_hidden()
    notebook.command("docmanager:save")
    eventually(lambda: "pk-still" in (lab.root / name).read_text("utf-8"))
    notebook.close()

    reopened = lab.open(name)
    reopened.command("notebook:shutdown-kernel")
    for index, words in enumerate(["On it.", "cobol", "Review code."], start=1):
        expect(reopened.cell(index).locator(".pk-still")).to_contain_text(words)
        expect(reopened.cell(index).locator(".pk-still")).to_be_visible()
        assert "model not found" not in reopened.cell(index).inner_text()
    reopened.close()


def test_all_panes_bring_the_same_style_sheet(start):
    """Sheets that differ slow every key in a long notebook."""
    notebook = start(REVIEW, ECHO, "%prompt")
    expect(notebook.page.locator(".pk-output .pk-user")).to_have_count(3)
    assert len(set(notebook.page.locator(".jp-OutputArea style").all_text_contents())) == 1


def test_viewing_a_prompt_as_a_client(start):
    notebook = start(REVIEW)
    pane = notebook.live(1)
    expect(pane.get_by_label("View as")).to_have_value("Server")
    pane.get_by_label("View as").select_option("Gemini CLI")
    expect(output(pane)).to_contain_text("sends only the first message of 2")
    expect(output(pane)).not_to_contain_text("On it.")
    pane.get_by_role("button", name="--flatten").click()
    expect(output(pane)).to_contain_text("[assistant]")
    notebook.run(1, REVIEW.replace("On it.", "At once."))
    expect(output(pane)).to_contain_text("At once.")
    expect(output(pane)).to_contain_text("[assistant]")
    pane.get_by_label("View as").select_option("Server")
    expect(pane.locator(".pk-assistant")).to_contain_text("At once.")
