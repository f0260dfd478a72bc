"""A kit's cell in the editor."""

import pytest
from playwright.sync_api import expect
from sample_cells import ECHO, REVIEW, result

PROSE = "Don't be unkind, for it is not true that 3 in 4 people like it. " * 8
KEPT = """example(word='a "b" 🙂')"""
COLOURS = """line => {
    const texts = document.createTreeWalker(line, NodeFilter.SHOW_TEXT), found = new Set();
    while (texts.nextNode()) found.add(getComputedStyle(texts.currentNode.parentElement).color);
    return [...found];
}"""


def line(notebook, index, text):
    return notebook.cell(index).locator(".cm-line", has_text=text)


def test_the_header_is_python_and_the_body_is_wrapped_prose(start):
    notebook = start(f"{REVIEW}{PROSE}\n{{% raw %}}{{{{ kept }}}}{{% endraw %}} {{#anchor}}", f"x = 1  # {PROSE}")
    cell = notebook.cell(1)
    expect(cell.locator(".cm-pk-variable")).to_have_count(4)
    expect(cell.locator(".cm-pk-assistant")).to_have_text("{% assistant %}")
    expect(cell.locator(".cm-pk-tag")).to_have_text(["{% raw %}", "{% endraw %}"])
    for theme in ("JupyterLab Dark", "JupyterLab Light"):
        notebook.theme(theme)
        (ink,) = line(notebook, 1, "Don't be").evaluate(COLOURS)
        assert line(notebook, 1, "On it.").evaluate(COLOURS) == [ink]
        assert len(line(notebook, 1, "suggest(frameworks)").evaluate(COLOURS)) > 2
        marks = [cell.locator(f".cm-pk-{kind}").first.evaluate(COLOURS)[0] for kind in ("variable", "tag", "role")]
        assert len({ink, *marks}) == 4
    fits = "box => box.scrollWidth <= box.clientWidth"
    assert [notebook.cell(index).locator(".cm-scroller").evaluate(fits) for index in (1, 2)] == [True, False]


def test_the_editing_comes_and_goes_with_the_magic(start):
    notebook = start("")
    cell, keys = notebook.cell(1), notebook.page.keyboard
    cell.locator(".cm-content").click()
    keys.type("%%prompt p\nFor these:\nif {{ a }}")
    expect(cell.locator(".cm-pk-variable")).to_have_text("{{ a }}")
    assert notebook.source(1) == "%%prompt p\nFor these:\nif {{ a }}"
    for magic in ("%%prompt p --raw", "%%resource a://b"):
        notebook.set_source(f"{magic}\n{{{{ a }}}}")
        expect(cell.locator(".cm-pk-magic")).to_have_text(magic)
        expect(cell.locator(".cm-pk-variable")).to_have_count(0)
    notebook.set_source("import os")
    expect(cell.locator(".cm-pk-magic")).to_have_count(0)
    assert len(line(notebook, 1, "import").evaluate(COLOURS)) == 2


def test_an_error_marks_its_line_until_the_line_is_mended(start):
    notebook = start("", "")
    marked = notebook.cell(1).locator(".cm-pk-error")
    for source, blamed in [
        ("%%prompt p\nn: intt\n---\n{{ n }}", "n: intt"),
        ("%%partial p\nOne\n{% oops %}", "{% oops %}"),
        ("\n%%prompt p\nglobal FRAMEWORKS\n---\nOne\n{{ FRAMEWORKS['go'] }}", "{{ FRAMEWORKS['go'] }}"),
    ]:
        notebook.run(1, source)
        expect(marked).to_have_text(blamed)
    notebook.set_source(source.replace("One", "One\nTwo"))
    expect(marked).to_have_text(blamed)
    notebook.set_source(source.replace("go", "rust"))
    expect(marked).to_have_count(0)
    notebook.set_source(source)
    expect(marked).to_have_count(1)
    notebook.run(2, "FRAMEWORKS['go'] = ['gin']")
    expect(marked).to_have_count(0)


@pytest.mark.parametrize(
    ("cell", "written"),
    [
        (ECHO, ECHO.replace("---", f"{KEPT}\n---")),
        ("%%prompt echo\n<{{ word }}>", f"%%prompt echo\n{KEPT}\n---\n<{{{{ word }}}}>"),
    ],
    ids=["header", "none"],
)
def test_keep_as_example_writes_the_header(start, cell, written):
    notebook = start(cell, "%prompt show echo")
    notebook.live(1).get_by_label("word").fill(" ")
    notebook.live(1).get_by_label("word").clear()
    expect(notebook.live(1).get_by_text("Keep as example")).to_be_disabled()
    for index, outcome in ((2, "Written into the header"), (1, "has this example already")):
        notebook.live(index).get_by_label("word").fill('a "b" 🙂')
        expect(result(notebook.live(index))).to_contain_text('<a "b" 🙂>')
        notebook.live(index).get_by_text("Keep as example").click()
        expect(notebook.live(index)).to_contain_text(outcome)
    assert notebook.source(1) == written
    notebook.run(1)
    expect(notebook.live(1).locator("option:checked").first).to_contain_text('. a "b" 🙂')


def test_keep_as_example_waits_for_all_that_was_typed(start, lab):
    held = "import pathlib, time\ndef echo(word):\n    while len(word) > 3 and not pathlib.Path('go').exists():\n"
    notebook = start(f"{held}        time.sleep(0.02)\n    return word", ECHO)
    pane = notebook.live(2)
    pane.get_by_label("word").fill("all")
    expect(result(pane)).to_contain_text("all")
    pane.get_by_label("word").press_sequentially(" of it")
    pane.get_by_text("Keep as example").click()
    expect(pane.get_by_text("Waiting for the kernel")).to_be_visible()
    assert notebook.source(2) == ECHO
    (lab.root / "go").touch()
    expect(pane).to_contain_text("Written into the header")
    assert notebook.source(2) == ECHO.replace("---", 'example(word="all of it")\n---')


def test_an_errors_tooltip_is_its_first_line(start):
    marked = start("%%prompt p\ntopic: str\n---\n{{ topc }}").cell(1).locator(".cm-pk-error")
    expect(marked).to_have_attribute("title", "'topc' is not declared. Did you mean 'topic'?")
    expect(marked).not_to_contain_class("cm-pk-warning")


def test_ctrl_slash_makes_the_comment_that_fits_and_takes_it_back(start):
    cell = "%%prompt p\nn: int = 1\n---\n# Title\n{{ n }}"
    notebook = start(cell)
    keys = notebook.page.keyboard
    for source, first, last, commented in [
        (cell, 0, 4, "# %%prompt p\n# n: int = 1\n# ---\n# # Title\n# {{ n }}"),
        (cell, 1, 1, "%%prompt p\n# n: int = 1\n---\n# Title\n{{ n }}"),
        (cell, 1, 4, "%%prompt p\n# n: int = 1\n# ---\n# # Title\n# {{ n }}"),
        (cell, 3, 4, "%%prompt p\nn: int = 1\n---\n{# # Title\n{{ n }} #}"),
        ("%%partial p\nText", 0, 1, "# %%partial p\n# Text"),
        ("%%resource a://b\nText", 1, 1, "%%resource a://b\nText"),
    ]:
        notebook.cell(1).locator(".cm-content").click()
        notebook.set_source(source)
        for key in ["Control+Home", *["ArrowDown"] * first, *["Shift+ArrowDown"] * (last - first), "Shift+End"]:
            keys.press(key)
        for expected in (commented, source):
            keys.press("Control+/")
            assert notebook.source(1) == expected
