import codecs
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from kernels import command, write_notebook
from servers import ask

from prompt_kit.interface.verbs.dispatch import read_verb

pytestmark = pytest.mark.usefixtures("no_forks")

PROMPT = """%%prompt pick
"Pick a tool."
language: one_of(["python", "rust"])
tool: suggest(lambda language: [f"{language}-fmt", "a=b?"]) = ""
example(language="rust")
---
Use {{ tool or "anything" }} for {{ language }}."""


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


def test_cells_run_with_the_garbage_collector_on(capsys, folder):
    status, _, err = command(capsys, "list", write_notebook(folder / "a.ipynb", "import gc\nassert gc.isenabled()"))
    assert (status, err) == (0, "")


def test_a_pattern_that_the_shell_left_alone_is_expanded(capsys, folder, monkeypatch):
    monkeypatch.chdir(folder)
    for name in ("a", "b", "[ab]"):
        write_notebook(folder / f"{name}.ipynb", "%%prompt p\nHi")
    assert read_verb(["list", "?.ipynb"], command=True)[1].notebooks == [Path("a.ipynb"), Path("b.ipynb")]
    assert read_verb(["list", "[ab].ipynb"], command=True)[1].notebooks == [Path("[ab].ipynb")]
    assert "?.ipynb matches 2 files" in command(capsys, "show", "?.ipynb", "p")[2]
    assert "There is no notebook 'c*.ipynb'" in command(capsys, "list", "c*.ipynb")[2]
    assert command(capsys, "show", "a*.ipynb", "p")[:2] == (0, "── user ──\nHi\n")


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_bars_show_only_on_a_terminal(capsys, folder, monkeypatch, is_terminal):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    many = "from prompt_kit import kit\nfor number in range(200):\n    kit.add_template(f'p{number}', 'Hi')"
    err = command(capsys, "check", write_notebook(folder / "a.ipynb", many, *["pass"] * 200))[2]
    assert ("Running cells: 0 of" in err, "Checking: 0 of 200" in err, bool(err)) == (is_terminal,) * 3


def test_a_kernel_that_cannot_start_is_no_traceback(capsys, folder):
    (folder / "ipykernel_launcher.py").write_text("raise SystemExit(1)")
    status, _, err = command(capsys, "list", write_notebook(folder / "a.ipynb"))
    assert (status, "-m ipykernel_launcher` in" in err) == (1, True)


def test_the_kernel_picks_its_own_ports_and_a_key(capsys, folder):
    """A port that is picked for it may be taken before it binds it."""
    launcher = """import pathlib, sys
assert not pathlib.Path(sys.argv[2]).exists()
from ipykernel import kernelapp
kernelapp.launch_new_instance()"""
    (folder / "ipykernel_launcher.py").write_text(launcher)
    path = write_notebook(folder / "a.ipynb", "assert len(get_ipython().kernel.session.key) > 30")
    assert command(capsys, "list", path)[::2] == (0, "")


def test_the_command_and_its_export_read_utf8_whatever_the_systems_default(folder):
    (folder / "people.csv").write_text("Zoë, 李", "utf-8")
    write_notebook(
        folder / "a.ipynb", "NAMES = open('people.csv').read()", "%%prompt p\nglobal NAMES\n---\n{{ NAMES }}"
    )
    in_ascii = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    words = [sys.executable, "-m", "prompt_kit", "export", "a.ipynb", "-o", "server.py"]
    subprocess.run(words, cwd=folder, env=os.environ | in_ascii, check=True)
    result = ask(folder / "server.py", lambda client: client.get_prompt("p"), env=in_ascii)
    assert result.messages[0].content.text == "Zoë, 李"
