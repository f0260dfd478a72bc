import ast
from pathlib import Path

from awkward_text import texts
from hypothesis import example, given

from prompt_kit.export.writing.header import ExportFacts, header_text, read_facts


@given(texts)
@example("\x7f")
def test_any_facts_are_read_back_and_stay_a_comment(text):
    facts = ExportFacts(text, text, [text, "HOME"], [text])
    header = header_text(["mcp>=2"], facts)
    assert (read_facts(header), ast.parse(header).body) == (facts, [])


def test_the_first_format_gives_the_same_facts():
    source = (Path(__file__).parents[2] / "releases/0.1.0/thin.py").read_text("utf-8")
    source = source.replace("how it serves.", "how it serves.\nEnvironment variables that it reads: A, B")
    assert read_facts(source) == ExportFacts("team.ipynb", ".", ["A", "B"])
