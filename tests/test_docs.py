import re
from pathlib import Path
from urllib.parse import unquote

import pytest
from markdown_it import MarkdownIt
from packages import serving

ROOT = Path(__file__).parent.parent
WALK = ROOT / "docs/start.md"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLES = [
    pytest.param(code, id=page.name)
    for page in PAGES
    if page != WALK
    for code in re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)
]


@pytest.mark.parametrize("code", EXAMPLES)
def test_each_python_example_runs(notebook, code):
    assert notebook.attempt(code).error is None


def blocks_of(page):
    """Each fenced block, as its language and its text."""
    tokens = MarkdownIt().parse(page.read_text("utf-8"))
    return [(token.info, token.content.removesuffix("\n")) for token in tokens if token.type == "fence"]


def test_the_readmes_cell_gives_the_message_and_the_export_that_it_shows(notebook):
    cell, message, exported = [text for language, text in blocks_of(PAGES[0]) if language == "text"]
    assert notebook.run(cell).text == message
    assert exported in notebook.export()[1]


def test_the_opening_walk_gives_the_output_that_it_shows_and_a_plugin_that_works(fresh_kernel, folder):
    for language, text in blocks_of(WALK):
        if language in ("python", "ipython"):
            output = fresh_kernel.run(text)
            assert output.stderr == ""
        elif language == "text":
            assert text in output.text + output.stdout
    plugin = folder / "shop-support"
    install = dict(blocks_of(WALK))["sh"]
    assert all(f"`{line}`" in (plugin / "README.md").read_text("utf-8") for line in install.splitlines())
    assert "Call order_status first." in (plugin / "skills/answer/SKILL.md").read_text("utf-8")
    with serving(plugin) as client:
        assert client.get_prompt("answer", {"question": "And B2?"}).messages[0].content.text.endswith("And B2?")
        assert client.call_tool("order_status", {"order": "B2"}).content[0].text == "Order B2 is waiting for stock."


def html_of(page):
    return MarkdownIt().enable("table").render(page.read_text("utf-8"))


def anchors_of(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"<h\d>(.*?)</h\d>", html_of(page), re.DOTALL)
    return {re.sub(r"<.*?>|&\w+;|[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def leads_somewhere(page, link):
    path, _, anchor = unquote(link).partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors_of(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_pictures_and_anchors_lead_somewhere(page):
    links = re.findall(r' (?:href|src|srcset)="(?!https?:)([^"]*)"', html_of(page))
    assert [link for link in links if not leads_somewhere(page, link)] == []


def test_ci_runs_the_readmes_test_command():
    (line,) = [text for language, text in blocks_of(PAGES[0]) if language == "sh" and "pytest" in text]
    assert f"({line})" in (ROOT / ".ci/run").read_text("utf-8").splitlines()
