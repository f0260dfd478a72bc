"""Tools in the verbs, under their cell, and at the Tab key."""

import json

import pytest
from kernels import command, write_notebook
from sample_cells import SHOP_TOOLS

from prompt_kit.clients.schemas import choices_of, from_texts

CALLS = "__import__('__main__').CALLS"


def test_a_cell_shows_each_tool_and_calls_only_a_read_only_example(notebook):
    shown = notebook.run(SHOP_TOOLS, cell_id="a")
    assert "stock (read-only tool)\n\nSay how many are in stock." in shown.text
    assert '{"product": "kettle", "count": 3}' in shown.text
    assert "reserve (tool that may write)" in shown.text
    assert shown.text.endswith("It has not been called.")
    assert notebook.run("x = 1", "", cell_id="b").displays == []
    notebook.run("%prompt show reserve", "%prompt show reserve product=teapot", "%prompt show stock product=teapot")
    notebook.run("%prompt show reserve --json", "%prompt")
    assert set(notebook.value(CALLS)) == {"stock kettle"}


def test_a_cell_of_many_tools_gets_the_browser(notebook):
    shown = notebook.run("from prompt_kit import kit\nfor n in range(9):\n    kit.tool(name=f't{n}')(lambda: 1)")
    assert shown.text.startswith("Tools:\n  t0\n  t1\n")


def test_an_example_is_sent_as_its_author_gave_it(notebook):
    shown = notebook.run(
        "from typing import Any\nfrom prompt_kit import kit\n"
        "@kit.tool(read_only=True, examples=[{'a': '', 'b': None, 'c': '1', 'd': ['x, y']}])\n"
        "def t(a: str, b: int | None, c: Any, d: list[str]):\n    return repr([a, b, c, d])"
    )
    assert shown.text.endswith("['', None, '1', ['x, y']]")


def test_a_form_does_not_preview_a_tool_that_was_edited_to_write(notebook):
    notebook.run(SHOP_TOOLS)
    code = """
connection = get_ipython().prompt_kit_magics.session.connection
entry = connection.entry("stock", is_tool=True)
kit.tool(name="stock", examples=[{"product": "kettle"}])(reserve)
assert connection.preview(entry, entry.examples[0], fill=True).result is None
"""
    notebook.run(code, silent=True)
    assert "reserve kettle" not in notebook.value(CALLS)


def test_the_magic_calls_once_and_an_export_does_not_again(notebook):
    notebook.run(SHOP_TOOLS)
    assert notebook.run("%prompt call reserve product=kettle count=2").text == "Reserved."
    refused = notebook.attempt("%prompt call reserve product=teapot --json")
    assert (json.loads(refused.stdout)["isError"], bool(refused.error)) == (True, True)
    assert "Did you mean 'reserve'" in notebook.fails("%prompt call resreve")
    assert "Structured content" in notebook.run("kit.call('stock', product='teapot')").html
    assert "%prompt" not in notebook.export()[1]
    assert [each for each in notebook.value(CALLS) if "reserve" in each] == ["reserve kettle", "reserve teapot"]


def test_a_prompt_and_a_tool_may_share_a_name(notebook):
    notebook.run(SHOP_TOOLS, "%%prompt stock\nAsk about {{ thing }}.")
    assert "Ask about" in notebook.run("%prompt show stock").text
    assert json.loads(notebook.run("%prompt show stock --tool --json").stdout)["annotations"] == {"readOnlyHint": True}
    assert "stock thing\n\nTools:\n  reserve product [count]\n      Set" in notebook.run("%prompt").text
    assert notebook.completions("%prompt show stock ") == ["%prompt show stock thing="]
    assert notebook.completions("%prompt call stock product=t") == ["%prompt call stock product=teapot"]
    assert notebook.completions("%prompt call r") == ["%prompt call reserve"]
    assert "Removed the tool" in notebook.run("%prompt remove stock --tool").stdout
    assert "Unknown tool" in notebook.fails("%prompt remove stock --tool")


def test_the_command_lists_and_calls_in_a_notebook_of_only_tools(folder, capsys):
    path = write_notebook(folder / "shop.ipynb", SHOP_TOOLS, "%prompt call reserve product=kettle count=3")
    listed = json.loads(command(capsys, "list", path, "--json")[1])
    assert [each["name"] for each in listed["tools"]] == ["reserve", "stock"]
    assert command(capsys, "call", path, "reserve", "product=kettle", "count=3")[:2] == (0, "Reserved.\n")
    status, printed, _ = command(capsys, "call", path, "reserve", "product=kettle", "count=x", "--json")
    assert (status, json.loads(printed)["isError"]) == (1, True)


@pytest.mark.parametrize(
    ("own", "text", "value", "choices"),
    [
        ({"type": "string", "enum": ["1"]}, "1", "1", ["1"]),
        ({"anyOf": [{"$ref": "#/$defs/Code"}, {"type": "null"}]}, "1", "1", ["1", "2"]),
        ({"type": ["integer", "null"]}, "1", 1, []),
        ({"type": "number"}, "many", "many", []),
        ({"type": "boolean"}, "true", True, ["true", "false"]),
        ({"$ref": "#/$defs/Loop"}, '{"a": [1]}', {"a": [1]}, []),
        (True, "[1]", [1], []),
    ],
)
def test_text_becomes_what_the_schema_takes(own, text, value, choices):
    named = {"Code": {"type": "string", "enum": ["1", "2"]}, "Loop": {"$ref": "#/$defs/Loop"}}
    schema = {"properties": {"x": own}, "$defs": named}
    assert (from_texts(schema, {"x": text}), choices_of(schema, "x")) == ({"x": value}, choices)
