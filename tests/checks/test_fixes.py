"""Each test does to the cell just what the fix says, and checks again."""

import re

import pytest

UPDATE = "--snapshots pins.json --update"
FUNCTION = "@kit.prompt()\ndef p(who):\n    return f'Hi {who}'"
TEMPLATE = "kit.add_template('p', 'Hi {{ who }}')"


@pytest.fixture
def notebook(notebook):
    notebook.run("from prompt_kit import kit")
    return notebook


def findings(notebook, cell, rule, flags=""):
    return [each for each in notebook.check(cell, flags=flags)["findings"] if each["rule"] == rule]


def followed(cell, fix):
    code = re.findall(r"`([^`]+)`", fix)
    below_the_magic = cell.replace("\n", "\n{}\n", 1).replace("{}", "\n".join(code), 1)
    edits = {
        "right below the %%prompt line": below_the_magic,
        "above the text": below_the_magic,
        "in place of the empty description": cell.replace('""', code[0]),
        "right above the first --- line": cell.replace("\n---\n", "\n" + "\n".join(code) + "\n---\n", 1),
        "to the %%prompt line": cell.replace("\n", f" {code[0]}\n", 1),
        "End its line": cell.replace(": str\n", f": str  {code[0]}\n"),
        "Start the function": cell.replace(":\n", f":\n    {code[0]}\n", 1),
        "End the docstring": cell.replace('."""', f'.\n\n    {code[0]}\n        {code[-1]}\n    """'),
        "to @kit.prompt(...)": cell.replace("prompt()", f"prompt({code[0]})"),
        "to the call": f"{cell[:-1]}, {code[0]})",
        "in arguments=": f"from typing import Annotated\n{cell[:-1]}, arguments={{{code[0]}}})",
    }
    (edited,) = [text for words, text in edits.items() if words in fix]
    return edited


@pytest.mark.parametrize(
    "cell",
    [
        "%%prompt p\nHi {{ who }}",
        "%%prompt p\nwho: str\n---\nHi {{ who }}",
        '%%prompt p\n""\nwho: str\n---\nHi {{ who }}',
        "%%prompt p\n---\nHi {{ who }}",
        "%%prompt p\nexample(who='A')\n---\nHi {{ who }}{{ who[:0] }}",
        FUNCTION,
        TEMPLATE,
    ],
)
def test_missing_descriptions(notebook, cell):
    for left in (2, 1):
        found = findings(notebook, cell, "missing-description")
        assert len(found) == left
        cell = followed(cell, found[0]["fix"])
    assert notebook.check(cell)["findings"] == []
    assert notebook.get("p", who="you") == "Hi you"


def test_arguments_are_declared_all_at_once(notebook):
    cell = "%%prompt p\n{{ a }} {{ b }}"
    cell = followed(cell, findings(notebook, cell, "missing-description")[1]["fix"])
    assert [each["problem"] for each in notebook.check(cell)["findings"]] == [
        "It has no description to show in a menu."
    ]
    assert notebook.get("p", a="1", b="2") == "1 2"


@pytest.mark.parametrize(
    "cell",
    ["%%prompt p\nHi {{ who }}", "%%prompt p\nwho: Literal['a b']\nn: int\n---\n{{ who * n }}", FUNCTION, TEMPLATE],
)
def test_an_update_names_a_prompt_that_has_no_example(notebook, cell):
    assert findings(notebook, cell, "not-pinned") == []
    (note,) = findings(notebook, cell, "not-pinned", UPDATE)
    assert (note["subject"], "no example to give 'who'" in note["problem"]) == ("p", True)
    report = notebook.check(followed(cell, note["fix"]), flags=UPDATE)
    assert (report["notes"], report["tried"]["snapshot"]) == (0, 1)


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        (["%%prompt p n=x\nn: int\n---\n{{ n }}"], "'x' is not valid"),
        (["%%prompt p a=x\n{{ a }}{{ b }}"], "Missing argument 'b'"),
        (["%%prompt p\n{{ 1 / 0 }}"], "ZeroDivisionError"),
        (["T = int", "%%prompt p\nn: T\n---\n{{ n }}", "del T"], "does not render"),
    ],
)
def test_an_update_names_a_prompt_that_fails(notebook, cells, reason):
    (note,) = [each for each in notebook.check(*cells, flags=UPDATE)["findings"] if each["rule"] == "not-pinned"]
    assert (note["subject"], reason in note["problem"], bool(note["fix"])) == ("p", True, True)
