"""What a collection holds as cells are run again, renamed, copied and deleted."""

import json

from servers import imported


def listing(notebook):
    return json.loads(notebook.run("%prompt list --json").stdout)


def prompts(notebook):
    return {each["name"]: each for each in listing(notebook)["prompts"]}


def test_rerun_cells_take_effect_with_no_prompt_rerun(notebook):
    prompt = (
        "%%prompt p\nc: one_of(COLOURS) = DEFAULT\nglobal f\n---\n{{ c }}{{ f() }}{% include 'x' %}{% embed 'a://b' %}"
    )
    notebook.run("COLOURS = ['red']; DEFAULT = 'red'; f = lambda: 1", "%%partial x\nX", "%%resource a://b\nB", prompt)
    assert notebook.get("p") == "red1X\n\nB"
    notebook.run("COLOURS = ['blue']; DEFAULT = 'blue'; f = lambda: 2", "%%partial x\nY", "%%resource a://b\nC")
    assert notebook.get("p") == notebook.get("p", c="BLUE") == "blue2Y\n\nC"


def test_a_partial_can_come_later_and_bring_arguments(notebook):
    assert "%%partial x" in notebook.run("%%prompt p who=me\n{% include 'x' %}").text
    notebook.run("%%partial x\n{{ who }}")
    assert prompts(notebook)["p"]["arguments"] == [{"name": "who", "required": True}]


def test_a_cell_run_again_replaces_and_a_failing_one_does_not(notebook):
    notebook.run("%%prompt p\nOld", "%%prompt p\nNew", cell_id="a")
    notebook.fails("%%prompt renamed\n{% oops %}", cell_id="a")
    notebook.fails("%%prompt p\n{% oops %}", cell_id="a")
    assert (list(prompts(notebook)), notebook.get("p")) == (["p"], "New")


def test_a_renamed_cell_drops_its_old_name_only_with_cell_ids(notebook):
    notebook.run("%%prompt old\nx", "%%prompt new\nx", cell_id="a")
    notebook.run("%%resource a://old\nx", "%%resource a://new\nx", cell_id="b")
    notebook.run("%%prompt one\nx", "%%prompt two\nx")
    assert list(prompts(notebook)) == ["new", "one", "two"]
    assert [each["uri"] for each in listing(notebook)["resources"]] == ["a://new"]


def test_a_renamed_function_drops_its_old_name(notebook):
    cell = "from prompt_kit import kit\n@kit.prompt\ndef {}():\n    return 'x'"
    notebook.run(cell.format("old"), cell.format("new"), cell_id="a")
    assert list(prompts(notebook)) == ["new"]


def test_a_copied_then_renamed_cell_leaves_the_original(notebook):
    notebook.run("%%prompt p\nOriginal", cell_id="a")
    notebook.run("%%prompt p\nCopy", "%%prompt q\nCopy", cell_id="b")
    assert (notebook.get("p"), notebook.get("q")) == ("Original", "Copy")


def test_a_deleted_cell_takes_its_definition_and_says_so(notebook):
    notebook.run("%%prompt p\nx", cell_id="a")
    assert "'p' is gone" in notebook.run("1", cell_id="b", deleted=["a"]).stderr
    assert prompts(notebook) == {}


def test_renaming_a_copied_function_cell_leaves_the_original(notebook):
    cell = "from prompt_kit import kit\n@kit.prompt\ndef {}():\n    return {!r}"
    notebook.run(cell.format("p", "original"), cell_id="a")
    notebook.run(cell.format("p", "copy"), cell.format("q", "copy"), cell_id="b")
    notebook.export()
    assert notebook.get("p") == imported(notebook.folder / "server.py").kit.get("p").text == "original"
