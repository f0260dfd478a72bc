import re
from pathlib import Path
from urllib.parse import unquote

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLES = [
    pytest.param(code, id=page.name)
    for page in PAGES
    for code in re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)
]


@pytest.mark.parametrize("code", EXAMPLES)
def test_each_python_example_runs(notebook, code):
    assert notebook.attempt(code).error is None


def test_the_readmes_cell_gives_the_message_that_it_shows(notebook):
    cell, message = re.findall(r"^```text\n(.*?)\n```", PAGES[0].read_text("utf-8"), re.DOTALL | re.MULTILINE)[:2]
    assert notebook.run(cell).text == message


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
    (line,) = [line for line in PAGES[0].read_text("utf-8").splitlines() if "pytest" in line and "&&" in line]
    assert f"({line})" in (ROOT / ".ci/run").read_text("utf-8").splitlines()
