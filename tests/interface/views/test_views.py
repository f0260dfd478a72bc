"""The HTML and the saved output, short of a browser."""

import html
import re
import threading

import nbformat
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kernels import write_notebook
from nbconvert import HTMLExporter
from nbconvert.preprocessors import ExecutePreprocessor
from programs import eventually

from prompt_kit import suggest
from prompt_kit.clients.local import LocalConnection
from prompt_kit.interface.views import snippets
from prompt_kit.interface.views.conversation import conversation
from prompt_kit.interface.views.listings import with_matches
from prompt_kit.interface.views.markup import exact, markdown, page, warning_box
from prompt_kit.interface.views.widgets.background import LatestResult
from prompt_kit.runtime.collection import handlers_of

PIECES = st.lists(st.sampled_from(["<b>", "&amp;", "```python\n", "```", "\n", "def f():", " ", "é", "![a](b)", '"']))


@pytest.fixture
def view(kit):
    def view(template, values=None, kind="text", **options):
        kit.add_template("p", template, **options)
        connection = LocalConnection(handlers_of(kit))
        return conversation(connection.preview(connection.entry("p"), values or {}, fill=True), kind)

    return view


@given(PIECES.map("".join), st.integers(0, 20), st.integers(0, 20), st.sampled_from(["", "python", "text/x-diff"]))
def test_the_exact_view_is_the_text(text, start, length, language):
    shown = exact(text, [(start, start + length)], language)
    assert html.unescape(re.sub(r"</?(pre|mark|span)\b[^>]*>", "", shown)) == f"\n{text}"


@given(PIECES.map("".join))
def test_markdown_makes_no_tag_of_the_texts_own(text):
    assert not re.search(r"<(b|img)\b", markdown(text))


def test_a_value_is_marked_where_it_landed_and_nowhere_else(view):
    assert "python is not <mark>python</mark>" in view("python is not {{ language }}", {"language": "python"})


def test_cards_players_and_links(view, kit):
    kit.add_resource("git://diff", "+added\n", mime="text/x-diff")
    shown = view(
        '{% embed "git://diff" %}{% link "git://diff" %}'
        '{% image data=raw, mime="image/png" %}{% audio data=raw, mime="audio/wav" %}',
        globals={"raw": b"abc"},
    )
    for part in ("<details", "git://diff", "text/x-diff · 7 bytes", 'class="pk-added">+added', ">link<", "estimate"):
        assert part in shown
    assert re.findall(r'<(img|audio) [^>]*src="(.*?)"', shown) == [
        ("img", "data:image/png;base64,YWJj"),
        ("audio", "data:audio/wav;base64,YWJj"),
    ]


@pytest.mark.parametrize("kind", ["text", "markdown", "json"])
def test_large_content_is_cut_and_says_so(view, kind):
    shown = view("{{ 'x' * 3000000 }}", kind=kind)
    assert (len(shown) < 30_000, "Cut in this view" in shown, "3,000,000 characters" in shown) == (True, True, True)


def test_copied_lines_work_when_pasted(notebook, kit, monkeypatch):
    monkeypatch.setattr("prompt_kit.kit", kit)
    values = {"from": 'a "b"\n\\', "to": "x"}
    kit.add_template("p", "{{ to }}", arguments={"from": str, "to": suggest([f"x{n}" for n in range(20)])})
    connection = LocalConnection(handlers_of(kit))
    exec(snippets.completion_test(connection.complete(connection.entry("p"), "to", "x", values)), {})
    notebook.run(
        f"%%prompt p\nfrom: str\nto: str\n{snippets.example_line(connection.entry('p'), values)}\n---\n{{{{ to }}}}"
    )
    assert notebook.value("kit._registry.prompts['p'].examples") == [values]


def test_an_older_result_never_replaces_a_newer():
    others = set(threading.enumerate())
    latest, shown, release, ended = LatestResult(threading.RLock()), [], threading.Event(), threading.Event()
    latest.submit(lambda: (ended.set(), release.wait(), "old")[2], shown.append)
    ended.wait()
    latest.submit(lambda: "new", shown.append)
    eventually(lambda: shown)
    release.set()
    for thread in set(threading.enumerate()) - others:
        thread.join()
    assert shown == ["new"]


def test_reruns_leave_no_widgets_behind(notebook):
    count = "len(__import__('ipywidgets').widgets.widget._instances)"
    notebook.run("%%prompt p n=6\n{{ n }}", cell_id="a")
    first = notebook.value(count)
    notebook.run(*["%%prompt p n=6\n{{ n }}"] * 8, cell_id="a")
    eventually(lambda: notebook.value(count) <= first)


def test_nbconvert_shows_the_previews(folder):
    notebook = nbformat.read(write_notebook(folder / "a.ipynb", "%%prompt p n=6\n{{ n * 3 }}", "%prompt"), 4)
    ExecutePreprocessor(store_widget_state=False).preprocess(notebook, {"metadata": {"path": str(folder)}})
    page = HTMLExporter().from_notebook_node(notebook)[0]
    assert ('class="pk-turn pk-user"' in page, "666" in page, "<th>Arguments</th>" in page) == (True, True, True)


def test_under_nbconvert_a_later_cell_leaves_a_preview_as_it_is(folder):
    later = "import time\nfrom prompt_kit import kit\nkit.add_resource('a://b', 'text')\ntime.sleep(1)"
    saved = []
    for cells in ([], [later]):
        notebook = nbformat.read(write_notebook(folder / "a.ipynb", "%%prompt p\nHello", *cells), 4)
        ExecutePreprocessor(store_widget_state=False).preprocess(notebook, {"metadata": {"path": str(folder)}})
        saved.append(next(cell.outputs for cell in notebook.cells if cell.source.startswith("%%prompt")))
    assert saved[0] == saved[1]
    assert "Hello" in saved[0][-1].data["text/plain"]


def test_an_output_carries_the_rules_for_reports_only_if_it_needs_them(view):
    assert "pk-finding" not in page(view("Hello {{ 1 }}"))
    assert ".pk-finding{" in page(warning_box("Careful."))
    assert ".pk table{" in page("<table></table>")


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        (" API", "fast<mark>api</mark>&lt;"),
        ("fp<", "<mark>f</mark>asta<mark>p</mark>i<mark>&lt;</mark>"),
        ("pf", "fastapi&lt;"),
        ("", "fastapi&lt;"),
    ],
)
def test_the_typed_letters_are_marked_in_a_suggestion(typed, shown):
    assert with_matches("fastapi<", typed) == shown
