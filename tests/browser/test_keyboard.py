"""The panes with no mouse, and as axe-core sees them."""

import pytest
from playwright.sync_api import expect
from programs import eventually
from sample_cells import ECHO, REVIEW, result, suggestions


def tab_to(control):
    for _ in range(60):
        if control.evaluate("control => control === document.activeElement"):
            return
        control.page.keyboard.press("Tab")
    pytest.fail(f"Tab never reached {control}")


def test_a_form_the_tester_and_the_browser_by_keyboard_alone(start):
    notebook = start(REVIEW, "%prompt complete review framework", ECHO + " {# x #}", "%prompt")
    form, tester, browser, keys = notebook.live(1), notebook.live(2), notebook.live(4), notebook.page.keyboard
    expect(result(browser)).to_contain_text("<hi>")
    for _ in range(3):
        keys.press("ArrowUp")
    tab_to(form.get_by_label("Example", exact=True))
    keys.press("ArrowDown")
    expect(result(form)).to_contain_text("fn main() {}")
    tab_to(form.get_by_label("framework"))
    expect(suggestions(form)).to_have_text(["actix", "axum"])
    keys.press("Escape")
    expect(suggestions(form)).to_have_count(0)
    keys.press("ArrowDown")
    expect(suggestions(form)).to_have_count(2)
    keys.press("ArrowDown")
    expect(form.get_by_role("option", name="axum")).to_have_attribute("aria-selected", "true")
    keys.press("Enter")
    tab_to(form.get_by_role("button", name="Markdown"))
    keys.press("Space")
    expect(result(form)).to_contain_text("Review this rust code for axum")

    tab_to(tester.get_by_label("Typed so far"))
    keys.type("fl")
    tab_to(tester.get_by_label("language"))
    keys.type("py\n")
    expect(tester.locator(".pk-values li")).to_have_text(["flask"])
    tab_to(tester.get_by_text("Copy as test"))
    keys.press("Enter")
    assert 'values == ["flask"]' in eventually(notebook.clipboard)

    tab_to(browser.get_by_label("Search"))
    keys.press("ArrowDown")
    expect(result(browser)).to_contain_text("print(1)")
    keys.press("Enter")
    expect(browser.get_by_label("code *")).to_be_focused()
    keys.type("typed")
    expect(result(browser)).to_contain_text("typed")


def test_a_menu_that_is_reopened_at_once_waits_for_its_own_suggestions(start):
    """The earlier ones would show, go when the kernel hears of the Escape, and take any arrow key with them."""
    form = start(REVIEW, "1").live(1)
    form.get_by_label("language").focus()
    expect(suggestions(form).first).to_be_visible()
    shown_before_any_reply = form.get_by_label("language").evaluate("""async field => {
        for (const key of ["Escape", "ArrowDown"]) {
            field.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
            for (let turn = 0; turn < 20; turn++) await null;
        }
        return field.getAttribute("aria-expanded");
    }""")
    assert shown_before_any_reply == "false"
    expect(suggestions(form).first).to_be_visible()


def test_keys_in_a_pane_are_no_commands_but_saving_and_running_work(start):
    notebook = start(REVIEW, ECHO, "%prompt")
    form, browser, keys = notebook.live(1), notebook.live(3), notebook.page.keyboard
    form.get_by_label("View as").focus()
    keys.type("codex")
    expect(form.get_by_label("View as")).to_have_value("codex")
    form.get_by_role("button", name="JSON").click()
    keys.type("ddxamb")
    browser.get_by_label("Prompts, tools and resources").focus()
    keys.type("code")
    expect(browser.get_by_label("Search")).to_have_value("code")
    expect(browser.locator(".pk-rows li")).to_have_count(1)
    expect(notebook.page.locator(".jp-CodeCell")).to_have_count(4)

    notebook.live(2).get_by_label("word").fill("mine")
    keys.press("Control+s")
    eventually(lambda: "pk-still" in notebook.path.read_text("utf-8"))
    notebook.live(2).get_by_role("button", name="JSON").press("Control+Enter")
    expect(notebook.cell(2).locator(".jp-InputPrompt")).to_have_text("[5]:")


@pytest.mark.parametrize("theme", ["JupyterLab Light", "JupyterLab Dark"])
def test_axe_finds_nothing_serious(start, theme):
    code = "def f(n=1):  # Why\\n    return 'text'"
    notebook = start(
        REVIEW.replace("print(1)", code)
        + "{# A remark #}{% user %}{% embed data='+a\\n-b\\n' * 15, mime='text/x-diff' %}",
        "%%resource docs://style --mime text/markdown\n# Style",
        f"%%prompt coloured\n```python\n{code}\n```".replace("\\n", "\n"),
        "%prompt show review depth=deep",
        "%prompt complete review language y",
        "%prompt check --client gemini-cli",
        "%prompt export server.py --force",
        "%prompt config codex server.py",
        "%prompt",
        height=5000,
    )
    notebook.theme(theme)
    expect(result(notebook.live(9))).to_contain_text("Why")
    notebook.live(9).get_by_role("button", name="JSON").click()
    notebook.live(1).get_by_label("framework").fill("a")
    expect(suggestions(notebook.live(1))).to_have_count(3)
    assert notebook.axe_findings() == []
    notebook.theme("JupyterLab Light")


def test_line_breaks_by_paste_and_by_shift_enter(start):
    notebook = start("%%prompt p\n[{{ code }}]", "1")
    pane, keys = notebook.live(1), notebook.page.keyboard
    pane.get_by_label("code").fill("<>")
    keys.press("ArrowLeft")
    notebook.page.evaluate("navigator.clipboard.writeText('def f():\\r\\n    return 1')")
    keys.press("Control+v")
    keys.press("Shift+Enter")
    keys.type("add more")
    expect(result(pane)).to_contain_text("add more>")
    assert result(pane).locator("pre").inner_text() == "[<def f():\n    return 1\nadd more>]"


def test_enter_in_the_browser_waits_for_the_form_that_was_picked(start):
    notebook = start("%%prompt alpha\n{{ a }}", ECHO.replace("'hi'", "'slow'"), "%prompt")
    browser = notebook.live(3)
    expect(result(browser)).to_contain_text("‹a›")
    browser.get_by_label("Search").press_sequentially("echo\n")
    expect(browser).to_contain_text("Working…")
    expect(browser.get_by_label("Search")).to_be_focused()
    notebook.run_unseen("RELEASED.set()")
    expect(browser.get_by_label("word")).to_be_focused()


def test_escape_closes_a_menu_and_then_leaves_the_form(start):
    notebook = start(REVIEW, "1")
    form, keys = notebook.live(1), notebook.page.keyboard
    form.get_by_label("language").click()
    expect(suggestions(form).first).to_be_visible()
    keys.press("Escape")
    expect(form.get_by_label("language")).to_be_focused()
    keys.press("Escape")
    expect(notebook.cell(1)).to_be_focused()
    keys.press("b")
    expect(notebook.page.locator(".jp-CodeCell")).to_have_count(4)
