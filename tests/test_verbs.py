import codecs
import json
import subprocess
import sys

import pytest
from kernels import command, write_notebook

from prompt_kit.notebook.verbs import offered

PROMPT = """%%prompt pick
"Pick a tool."
language: one_of(["python", "rust"])
tool: suggest(lambda language: [f"{language}-fmt", "a=b?"]) = ""
example(language="rust")
---
Use {{ tool or "anything" }} for {{ language }}."""


def test_the_magic_lists_shows_completes_and_removes(notebook):
    notebook.run(PROMPT)
    assert "pick language [tool]\n      Pick a tool." in notebook.run("%prompt").text
    assert notebook.run("%prompt show pick language=python tool='a b'").text.endswith("Use a b for python.")
    assert notebook.run("%prompt complete pick tool ru language=rust").text.startswith("rust-fmt\n(1 value")
    assert notebook.run("%prompt complete pick tool language=rust tool=a=b?").text.startswith("a=b?\n")
    assert json.loads(notebook.run("%prompt complete pick language --json").stdout) == {
        "completion": {"values": ["python", "rust"], "total": 2, "hasMore": False}
    }
    assert "Removed" in notebook.run("%prompt remove pick").stdout
    assert "Unknown prompt 'pick'" in notebook.fails("%prompt show pick")


@pytest.mark.parametrize(
    ("line", "words"),
    [("%prompt --help", "complete"), ("%prompt export --help", "--force"), ("%%prompt --help", "--quiet")],
)
def test_the_magics_have_help(notebook, line, words):
    assert words in notebook.run(line).stdout


def test_a_misspelt_verb_is_mended(notebook):
    assert "Did you mean 'show'" in notebook.fails("%prompt shwo p")


def test_loading_again_keeps_the_collection(notebook):
    notebook.run("%%prompt p\nx", "%reload_ext prompt_kit")
    assert notebook.get("p") == "x"


def test_the_command_runs_the_notebook_in_its_folder_and_leaves_it_alone(capsys, folder):
    (folder / "name.txt").write_text("from-file")
    path = write_notebook(
        folder / "a.ipynb",
        "print('noise')\nimport os\nos.system('echo noise')\nfrom prompt_kit import kit\n"
        "kit.add_template(open('name.txt').read(), 'x')",
        PROMPT,
        "%prompt export own.py\n%prompt show nope\n%prompt remove pick",
    )
    path.write_bytes(codecs.BOM_UTF8 + path.read_bytes().replace(b"\n", b"\r\n"))
    before = path.read_bytes()
    done = subprocess.run([sys.executable, "-m", "prompt_kit", "list", path, "--json"], capture_output=True, check=True)
    assert [each["name"] for each in json.loads(done.stdout)["prompts"]] == ["from-file"]
    assert (path.read_bytes(), sorted(each.name for each in folder.iterdir())) == (before, ["a.ipynb", "name.txt"])


def test_the_command_shows_and_completes(capsys, folder):
    path = write_notebook(folder / "a.ipynb", PROMPT)
    assert command(capsys, "show", path, "pick") == (0, "── user ──\nUse anything for rust.\n", "")
    status, out, _ = command(capsys, "complete", path, "pick", "tool", "fmt", "language=python", "--json")
    assert (status, json.loads(out)["completion"]["values"]) == (0, ["python-fmt"])
    status, out, err = command(capsys, "show", path, "pick", "language=go", "--json")
    assert (status, json.loads(out)["error"]["code"]) == (1, -32602)
    assert "'python', 'rust'" in err


@pytest.mark.parametrize(
    ("cell", "words"), [("x = 1\n{}['key']", "KeyError"), ("import os\nos._exit(1)", "ended the kernel")]
)
def test_a_failing_cell_is_named(capsys, folder, cell, words):
    status, _, err = command(capsys, "list", write_notebook(folder / "a.ipynb", cell))
    assert status == 1
    assert "a.ipynb, cell 2" in err
    assert words in err


@pytest.mark.parametrize("contents", [b"", b"print(1)", b"[]", b'{"nbformat": 4}', "{}".encode("utf-16")])
def test_a_file_that_is_no_notebook_is_named(capsys, folder, contents):
    (folder / "a.ipynb").write_bytes(contents)
    status, _, err = command(capsys, "list", folder / "a.ipynb")
    assert status == 1
    assert "a.ipynb is not" in err


@pytest.mark.parametrize(
    "words", [[], ["lsit"], ["list"], ["list", "none.ipynb"], ["export", __file__], ["show", __file__, "p", "x"]]
)
def test_wrong_usage_exits_with_two(capsys, words):
    status, out, err = command(capsys, *words)
    assert (status, out) == (2, "")
    assert err


@pytest.mark.parametrize("verb", [[], *([name] for name in offered(command=True))])
def test_the_command_has_help(capsys, verb):
    status, out, _ = command(capsys, *verb, "--help")
    assert status == 0
    assert out.startswith("usage: prompt-kit")
