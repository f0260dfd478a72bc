"""What an export tells its author."""

import re

import pytest
from kernels import command, write_notebook

USES_X = "%%prompt p\nglobal X\n---\n{{ X }}"


def lacking(words, text):
    return [each for each in words if each not in text]


def warnings_in(report):
    return report.partition("\nWarning: ")[2]


def test_it_names_the_prompts_and_what_the_server_needs(notebook, folder):
    for name in ("start.txt", "asked.txt", "unasked.txt", "unused.txt", "pk_helper.py"):
        (folder / name).write_text("1")
    notebook.run(
        "import pk_helper, time\nopen('unused.txt').read()\nX = open('start' + '.txt').read(), pk_helper.__name__",
        "slow = time.sleep(1.1)\ndef read(n):\n    return open('unasked.txt' if n == 77 else 'asked' + '.txt').read()",
        "%%prompt q\nn: int\nglobal read, slow\n---\n{{ read(n) }}",
        USES_X,
    )
    report = notebook.export("--strict")[0]
    expected = [
        "Prompts: p, q\n",
        "Files that it needs from its root: asked.txt, start.txt, unasked.txt\n",
        "Local modules that it needs from its root: pk_helper.py\n",
        "#| freeze",
        "line 1: slow = time.sleep(1.1) (",
    ]
    assert lacking(expected, report) == []
    assert float(re.search(r"It starts in ([\d.]+) s", report)[1]) > 1


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        (['%%prompt p\n{{ a }}\n{% embed "doc://typo" %}'], ["does not exist", "line 3", "doc://typo", "never answer"]),
        (['%%prompt p\n{% if false %}{% link "doc://typo" %}{% endif %}A'], ["does not exist", "doc://typo"]),
    ],
)
def test_strict_turns_each_warning_into_a_refusal(notebook, folder, cells, words):
    notebook.run(*cells)
    error = notebook.fails("%prompt export server.py --strict")
    assert lacking(["--strict", "Warning: ", *words], error) == []
    assert not (folder / "server.py").exists()


def test_reading_the_clients_folder_at_the_start_is_a_warning(notebook, folder):
    (folder / "a.txt").write_text("A")
    notebook.run("from prompt_kit import project\nFOLDER = project()\nX = FOLDER, project('a.txt').read_text()", USES_X)
    warning = warnings_in(notebook.export()[0])
    assert ("client's folder" in warning, "line 3: X = " in warning, "line 2" in warning) == (True, True, False)


def test_the_reports_of_several_notebooks_are_joined(capsys, folder):
    cells = {
        "a": ["#| freeze\nX = 1", USES_X],
        "b": [
            "import sqlite3\nX = sqlite3.connect('b.db').total_changes",
            "%%prompt q n=x\nn: int\nglobal X\n---\n{{ X }}",
        ],
    }
    notebooks = [write_notebook(folder / f"{name}.ipynb", *each) for name, each in cells.items()]
    report = command(capsys, "export", *notebooks, "-o", folder / "server.py")[1]
    expected = ["Prompts: p, q\n", "X (1 byte) of a.ipynb", "b.ipynb, cell [2], line 2: X = ", "Warning: In b.ipynb: "]
    assert lacking(expected, report) == []
