"""The form, the tester and the browser, in real JupyterLab."""

import json
import re

from playwright.sync_api import expect
from programs import eventually, node_tool
from sample_cells import ECHO, REVIEW, pick, result, suggestions

HOSTILE = (
    '<img src="http://127.0.0.1:9/a" onerror="window.ran=1"><script>window.ran=1</script> '
    "![a](http://127.0.0.1:9/b) [b](javascript:window.ran=1) $x^2$"
)


def test_suggestions_open_under_the_field_and_follow_the_fields_they_depend_on(start):
    pane = start(REVIEW).live(1)
    expect(pane.locator(".pk-role")).to_have_text(["user", "assistant"])
    pane.get_by_label("code *").clear()
    pane.get_by_label("code *").press_sequentially("a\n  b")
    expect(result(pane).locator("pre").first).to_contain_text("```python\na\n  b\n```", use_inner_text=True)

    pick(pane, "language", "python")
    pick(pane, "framework", "django")
    pick(pane, "language", "rust")
    field = pane.get_by_label("framework")
    field.click()
    expect(suggestions(pane)).to_have_text(["actix", "axum"])
    field.fill("")
    field.press_sequentially("axm")
    expect(suggestions(pane).locator("mark")).to_have_text(["a", "x", "m"])
    box, menu = field.bounding_box(), pane.locator(".pk-menu").bounding_box()
    assert abs(menu["x"] - box["x"]) < 2
    assert min(abs(menu["y"] - box["y"] - box["height"]), abs(box["y"] - menu["y"] - menu["height"])) < 8
    field.press("Enter")
    expect(result(pane)).to_contain_text("Review this **rust** code for axum")
    expect(result(pane).locator("mark", has_text="axum")).to_be_visible()
    expect(suggestions(pane)).to_have_count(0)

    pane.get_by_text("Copy as example").click()
    expect(pane).to_contain_text("Copied.")
    assert pane.page.evaluate("navigator.clipboard.readText()") == (
        'example(code="a\\n  b", language="rust", framework="axum")'
    )


def test_two_closed_lists_one_of_which_follows_the_other(start):
    cell = (
        "%%prompt p\nlanguage: one_of(FRAMEWORKS)\nframework: one_of(frameworks)\n---\n{{ language }}/{{ framework }}"
    )
    pane = start(cell).live(1)
    expect(result(pane)).to_contain_text("python/django")
    pick(pane, "language", "rust")
    expect(result(pane)).to_contain_text("rust/actix")
    pick(pane, "framework", "axum")
    expect(result(pane)).to_contain_text("rust/axum")
    pick(pane, "language", "python")
    expect(pane.locator(".pk-wrong")).to_contain_text("axum")
    pick(pane, "framework", "flask")
    expect(result(pane)).to_contain_text("python/flask")


def test_an_enter_that_comes_before_the_suggestions_picks_from_the_new_ones(start):
    source = "def late():\n    RELEASED.wait()\n    return ['apple', 'pear']\nRELEASED.set()"
    notebook = start(source, "%%prompt p\nfruit: suggest(late) = ''\n---\n[{{ fruit }}]", "")
    pane = notebook.live(2)
    pane.get_by_label("fruit").click()
    expect(suggestions(pane)).to_have_text(["apple", "pear"])
    notebook.run(3, "RELEASED.clear()")
    pane.get_by_label("fruit").press_sequentially("pe\n")
    notebook.run(3, "RELEASED.set()")
    expect(result(pane)).to_contain_text("[pear]")


def test_a_menu_hides_when_its_field_is_scrolled_out_of_sight(start):
    notebook = start(REVIEW, "\n" * 100)
    notebook.live(1).get_by_label("language").click()
    expect(suggestions(notebook.live(1))).to_have_count(3)
    notebook.page.mouse.wheel(0, 1500)
    expect(notebook.live(1).locator(".pk-menu")).to_be_hidden()


def test_examples_views_and_errors(start):
    pane = start(REVIEW).live(1)
    pane.get_by_label("Example", exact=True).select_option(index=1)
    expect(result(pane)).to_contain_text("fn main() {}")
    pane.get_by_role("button", name="Markdown").click()
    expect(result(pane).locator("strong")).to_have_text("rust")
    pane.get_by_role("button", name="JSON").click()
    expect(result(pane)).to_contain_text('"role": "assistant"')
    assert json.loads(result(pane).locator("pre").inner_text())["description"] == "Review code."

    pane.get_by_label("depth").press_sequentially("deep")
    expect(pane.locator(".pk-argument:has(label:text('depth')) .pk-wrong")).to_contain_text("Argument 'depth'")
    pane.get_by_label("depth").clear()
    expect(pane.locator(".pk-wrong")).to_have_count(0)


def test_values_survive_a_rerun_and_python_cells_reach_the_preview(start):
    notebook = start(ECHO, "")
    notebook.live(1).get_by_label("word").fill("mine")
    expect(result(notebook.live(1))).to_contain_text("<mine>")
    notebook.run(1, f"{ECHO} again")
    expect(result(notebook.live(1))).to_contain_text("<mine> again")
    notebook.run(2, "def echo(word):\n    return word.upper()")
    expect(result(notebook.live(1))).to_contain_text("MINE again")


def test_a_slow_result_holds_up_nothing_and_replaces_nothing(start):
    notebook = start(ECHO, "")
    pane = notebook.live(1)
    pane.get_by_label("word").fill("slow")
    expect(pane).to_contain_text("Waiting for the kernel")
    pane.get_by_label("word").fill("quick")
    expect(result(pane)).to_contain_text("<quick>")
    notebook.run(2, "RELEASED.set()\nimport time; time.sleep(0.5); print('released')")
    expect(notebook.cell(2).locator(".jp-OutputArea")).to_contain_text("released")
    assert "<quick>" in result(pane).inner_text()


def test_the_tester_and_the_test_that_it_copies(start):
    many = "del kit\nFRAMEWORKS['many'] = [f'name {n}' for n in range(150)]"
    notebook = start(many, REVIEW, "%prompt complete review framework language=python")
    pane = notebook.live(3)
    pane.get_by_label("Typed so far").press_sequentially("fa")
    expect(pane.locator(".pk-values li")).to_have_text(["fastapi", "flask"])
    expect(pane.locator(".pk-values mark")).to_have_text(["fa", "f", "a"])
    expect(result(pane)).to_contain_text("total: 2 · hasMore: false")
    expect(pane.locator(".pk-exchange")).to_contain_text('"method": "completion/complete"')
    pane.get_by_label("language").fill("cobol")
    expect(pane.locator(".pk-error")).to_contain_text("return [name for name in FRAMEWORKS[language]]")

    pane.get_by_label("language").fill("many")
    pane.get_by_label("Typed so far").clear()
    expect(result(pane)).to_contain_text("total: 150")
    pane.get_by_text("Copy as test").click()
    test = eventually(notebook.clipboard)
    expect(notebook.run_last(f"{test}\nprint('it holds')")).to_have_text("it holds")
    for change, undo in (("append('x')", "pop()"), ("insert(50, FRAMEWORKS['many'].pop())", "sort()")):
        expect(notebook.run_last(f"FRAMEWORKS['many'].{change}\n{test}")).to_contain_text("AssertionError")
        notebook.run_last(f"FRAMEWORKS['many'].{undo}")


def test_the_browser_searches_and_follows_redefinitions(start):
    notebook = start(REVIEW, ECHO, "%prompt", "")
    pane = notebook.live(3)
    expect(pane.locator(".pk-rows li")).to_have_count(2)
    pane.get_by_label("Search").press_sequentially("code")
    expect(pane.locator(".pk-rows li")).to_have_text(["/review Review code."])
    expect(result(pane)).to_contain_text("print(1)")
    notebook.run(4, "%%prompt review\n'Review code.'\n---\nRewritten.")
    expect(result(pane)).to_contain_text("Rewritten.")
    pane.get_by_label("Search").clear()
    pane.get_by_role("option", name="/echo").click()
    pane.get_by_label("word").fill("there")
    expect(result(pane)).to_contain_text("<there>")


def test_connect_browses_another_server(start):
    pane = start(f'%prompt connect "{node_tool("mcp-server-everything")}"').live(1)
    pane.get_by_label("Search").fill("completable")
    pick(pane, "department", "Sales")
    pane.get_by_label("name *").click()
    expect(suggestions(pane)).to_have_text(["David", "Eve", "Frank"])
    suggestions(pane).get_by_text("Eve").click()
    expect(result(pane)).to_contain_text("Please promote Eve to the head of the Sales team.")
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
        expect(result(notebook.live(index))).to_contain_text("<script>window.ran=1</script>")
    notebook.live(2).get_by_role("button", name="Markdown").click()
    expect(notebook.live(2).locator(".pk-markdown")).to_have_count(2)
    notebook.live(2).get_by_label("a *").click()
    expect(suggestions(notebook.live(2))).to_contain_text(["<script>window.ran=1</script>"])
    page = notebook.page
    expect(page.locator(".jp-OutputArea").locator("img, script, mjx-container, a[href^=javascript]")).to_have_count(0)
    assert page.evaluate("window.ran") is None


def test_a_narrow_window_needs_no_sideways_scrolling(start):
    pane = start(REVIEW, width=480).live(1)
    expect(result(pane)).to_contain_text("On it.")
    assert pane.evaluate("pane => pane.scrollWidth <= pane.clientWidth && pane.getBoundingClientRect().right <= 480")


def test_previews_bring_the_same_style_sheet_and_reports_one_other(start):
    """Sheets that differ slow every key in a long notebook."""
    notebook = start(REVIEW, ECHO, "%prompt", "%prompt complete review language")
    expect(notebook.page.locator(".pk-output .pk-user")).to_have_count(3)
    expect(result(notebook.live(4))).to_contain_text("cobol")
    review, echo, listing, tester = notebook.page.locator(".jp-OutputArea style").all_text_contents()
    assert review == echo != listing == tester


def test_viewing_a_prompt_as_a_client(start):
    notebook = start(REVIEW)
    pane = notebook.live(1)
    expect(pane.get_by_label("View as")).to_have_value("")
    pane.get_by_label("View as").select_option("Gemini CLI")
    expect(result(pane)).to_contain_text("sends only the first message of 2")
    expect(result(pane)).not_to_contain_text("On it.")
    expect(result(pane).locator(".pk-finding code")).to_have_text("eval --client gemini-cli")
    pane.get_by_role("button", name="--flatten").click()
    expect(result(pane)).to_contain_text("[assistant]")
    notebook.run(1, REVIEW.replace("On it.", "At once."))
    expect(result(pane)).to_contain_text("At once.")
    expect(result(pane)).to_contain_text("[assistant]")
    pane.get_by_label("View as").select_option("Codex")
    expect(result(pane)).to_contain_text("Nothing reaches the model.")
    pane.get_by_role("button", name="--tools").click()
    expect(result(pane)).to_contain_text("At once.")
    pane.get_by_label("View as").select_option("Server")
    expect(pane.locator(".pk-assistant")).to_contain_text("At once.")


def test_links_long_data_and_opened_cards(start, lab):
    cell = (
        "%%prompt p\nword: str = ''\nglobal PICTURE\n---\n"
        f"[{{{{ word }}}}] [The API]({lab.address}/api)\n"
        '{% image data=PICTURE, mime="image/png" %}\n{% embed data="line\\n" * 90 ~ word, mime="text/plain" %}\n'
        "{% assistant %}\nThe last turn."
    )
    notebook = start("PICTURE = b'abc' * 40_000", cell)
    pane = notebook.live(2)
    card = pane.locator("details", has_text="text/plain")
    card.locator("summary").click()
    card.locator(".pk-body").evaluate("body => { body.scrollTop = 200 }")
    pane.get_by_label("word").press_sequentially("abc")
    expect(result(pane)).to_contain_text("[abc]")
    expect(card.locator(".pk-body")).to_be_visible()
    assert card.locator(".pk-body").evaluate("body => body.scrollTop") == 200

    pane.get_by_role("button", name="JSON").click()
    expect(result(pane)).to_contain_text(re.compile(r'160,000 characters.*"text": "The last turn', re.DOTALL))

    pane.get_by_role("button", name="Markdown").click()
    with pane.page.context.expect_page() as opened:
        pane.get_by_role("link", name="The API").click()
    expect(opened.value).to_have_url(f"{lab.address}/api")
    expect(pane).to_be_attached()


def test_copying_on_a_page_with_no_clipboard_interface(start):
    notebook = start(ECHO)
    notebook.page.evaluate("() => { navigator.clipboard.writeText = undefined }")
    notebook.live(1).get_by_text("Copy as example").click()
    expect(notebook.live(1)).to_contain_text("Copied.")
    assert notebook.clipboard() == 'example(word="hi")'


def test_a_wide_table_scrolls_inside_its_message(start):
    row = "|" + " a_long_column_name |" * 14
    pane = start(f"%%prompt p\n{row}\n|{'---|' * 14}\n{row}").live(1)
    pane.get_by_role("button", name="Markdown").click()
    assert pane.locator("table").evaluate("table => table.scrollWidth > table.clientWidth")
    assert pane.locator(".pk-turn").evaluate("turn => turn.scrollWidth <= turn.clientWidth")
