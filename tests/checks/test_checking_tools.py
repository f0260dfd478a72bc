"""Prompts and tools are checked together, and no check or export calls a tool that may write."""

import json

import pytest
from kernels import command, write_notebook
from servers import imported, on_stdio

from prompt_kit.checks.tools import misspelt_tools

NOTES = '''from prompt_kit import ToolError, here, kit
NOTES = ['first']
@kit.tool(examples=[{'text': 'from an example'}])
def add_note(text: str):
    """Add a note.

    Args:
        text: What to note.
    """
    NOTES.append(text)
    here('written').touch()
@kit.tool(read_only=True, examples=[{}])
def list_notes():
    """List the notes."""
    return NOTES'''
SUMMARY = '%%prompt summary\n"Sum up."\nglobal NOTES\n---\nSum up {{ NOTES }}, and call add_note.'


def found(report):
    return [(each["rule"], each["subject"]) for each in report["findings"]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Use the run-script tool.", {"run-script": "run_script"}),
        ("Call `runScript()`, then read_querry.", {"runScript": "run_script", "read_querry": "read-query"}),
        ("Try `serch` or mcp__shop__run_scripts.", {"serch": "search", "run_scripts": "run_script"}),
        ("Use run_script, read-query, mcp__shop__search and `Search`.", {}),
        ("Run script files, research, and searches with ./run-script, run-script.sh or --run-script.", {}),
        ("Give run_scripts_dir, the read-only flag, and write-query.", {}),
    ],
)
def test_a_word_is_taken_for_a_tool_only_if_it_nearly_is_one(text, expected):
    assert misspelt_tools(text, {"run_script", "read-query", "search"}, {"run_scripts_dir"}) == expected


def test_sound_tools_pass_and_the_one_that_writes_is_never_called(notebook, folder):
    assert found(notebook.check(NOTES, SUMMARY, flags="--update --snapshots s.json")) == []
    report = notebook.export("--strict")[0]
    assert ("1 prompt, 2 tools" in report, "1 example" in report, (folder / "written").exists()) == (1, 1, 0)
    changed = NOTES.replace("'first'", "'other'").replace("What to note", "The note")
    assert {subject for _, subject in found(notebook.check(changed, flags="--snapshots s.json"))} == {
        "definition of add_note",
        "summary",
        "tool list_notes",
    }


def test_each_rule(notebook):
    faults = '''
@kit.tool(read_only=True, examples=[{'n': 200_000}, {'n': 0}])
def big(n: int):
    return 'x' * n or 1 / 0
@kit.tool(name='a.b', examples=[{'count': 'many'}])
def twin(count: int = 1):
    """List the notes."""'''
    prompt = '%%prompt p\n"P."\n---\nCall add_note.\n{% if false %}Or list-notes.{% endif %}'
    report = notebook.check(NOTES + faults, prompt)
    assert sorted(found(report)) == [
        *[("example-fails", "a.b"), ("example-fails", "big"), ("large-result", "big")],
        *[("missing-description", "a.b")] * 2,
        *[("missing-description", "big")] * 2,
        *[("rewritten-name", "a.b"), ("unknown-tool", "p")],
    ]
    misspelt = next(each for each in report["findings"] if each["rule"] == "unknown-tool")
    assert (misspelt["place"]["line"], misspelt["fix"]) == (5, "Did you mean 'list_notes'?")


def test_what_a_trial_of_a_tool_left_in_memory_is_neither_shipped_nor_refused(notebook, folder):
    notebook.run(NOTES, SUMMARY, "kit.call('add_note', text='tried')\nprint(kit.call('list_notes').data)")
    (folder / "written").unlink()
    report, source = notebook.export("--strict")
    assert ("fresh at each start: NOTES" in report, "tried" in source, (folder / "written").exists()) == (1, 0, 0)
    with on_stdio(folder / "server.py") as client:
        client.call_tool("add_note", {"text": "real"})
        assert client.text("summary").startswith("Sum up first, real,")


def test_a_call_that_a_prompt_needs_is_not_replayed(notebook):
    notebook.run(NOTES, "X = kit.call('add_note', text='a').text", "%%prompt p\nglobal X\n---\nA{{ X }}")
    assert "(writes through the tool 'add_note')" in notebook.fails("%prompt export server.py")


def test_a_tool_that_differs_in_the_export_refuses_it(notebook):
    notebook.run(NOTES)
    notebook.run("NOTES.append('unseen')", silent=True)
    assert "tool 'list_notes' (example 1) differs" in notebook.fails("%prompt export server.py")


def test_the_command_stops_a_cell_at_a_tool_that_may_write(capsys, folder):
    cells = [NOTES, "assert kit.call('list_notes').data\nkit.call('add_note', text='a')\n1 / 0", SUMMARY]
    status, printed, _ = command(capsys, "check", write_notebook(folder / "n.ipynb", *cells), "--json")
    assert (status, json.loads(printed)["tried"]["tool"], (folder / "written").exists()) == (0, 2, False)


def test_joined_notebooks_and_a_package_have_the_tools(capsys, folder, package):
    notebooks = write_notebook(folder / "a.ipynb", "%%prompt p\nA"), write_notebook(folder / "b.ipynb", NOTES)
    assert command(capsys, "export", *notebooks, "-o", folder / "server.py")[0] == 0
    assert imported(folder / "server.py").kit.call("list_notes").data == ["first"]
    status, printed, _ = command(capsys, "export", *notebooks, "--as", "plugin", "-o", package)
    assert (status, "works in its own copy, under ~/.prompt-kit-data" in printed) == (0, True)
    assert "### `add_note`\n\nAdd a note. It may make changes." in (package / "README.md").read_text()


@pytest.mark.parametrize("making", ["from mcp.server import MCPServer as Host", "from fastmcp import FastMCP as Host"])
def test_a_hosts_tools_and_resources_are_known_and_an_export_says_that_it_lacks_them(notebook, making):
    host = """host = Host('host')
@host.tool()
def run_script(): ...
@host.resource('host://rules')
def rules(): return 'Be kind.'
from prompt_kit import kit
kit.add_to(host)"""
    prompt = '%%prompt p\n"P."\n---\nUse run-script.\n{% embed "host://rules" %}'
    assert found(notebook.check(making, host, prompt)) == [("unknown-tool", "p")]
    assert notebook.get("p").endswith("Be kind.")
    error = notebook.fails("%prompt export server.py --strict")
    assert ("leaves out the server" in error, "the tool 'run_script'" in error, "host://rules" in error) == (1, 1, 1)
    assert notebook.get("p").endswith("Be kind.")
