import ast

from awkward_text import texts
from hypothesis import example, given

from prompt_kit.export.writing.header import ExportFacts, header_text, read_facts


@given(texts)
@example("\x7f")
def test_any_facts_are_read_back_and_stay_a_comment(text):
    facts = ExportFacts([*filter(None, text.split(", "))], text, [text, "HOME"], [text])
    header = header_text(["mcp>=2"], facts)
    assert (read_facts(header), ast.parse(header).body) == (facts, [])
