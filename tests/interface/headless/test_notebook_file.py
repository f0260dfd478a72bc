import codecs
import itertools
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import jupytext
import nbformat
import pytest
from kernels import command
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from prompt_kit.interface.headless.notebook_file import code_cells, tags_of
from prompt_kit.runtime.kit_error import KitError

ROOT = Path(__file__).parents[3]
RELEASE = ROOT / "tests/releases/0.1.0"
FORMATS = ["py:percent", "py:light", "py:hydrogen", "md", "md:myst"]
COMMENTING = {"custom_cell_magics": "prompt,resource,partial"}
SETTINGS = [{}, COMMENTING, COMMENTING | {"notebook_metadata_filter": "-all"}]
KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}
AWKWARD = [
    new_code_cell("%load_ext prompt_kit"),
    new_markdown_cell("Some words."),
    new_code_cell("#| freeze\nx = 1\n\ny = 2"),
    new_code_cell(
        '%%prompt a\n"É."\nn: int = 1\n---\n# Title\n\nDon\'t.\n\n\n!ls  \n# %x\ncat it\n```python\nx\n```\nWhy?'
    ),
    new_code_cell("%%partial heading\n# Only\n#\n# headings"),
    new_code_cell("%%resource a://b\nplain", metadata={"tags": ["raises-exception"]}),
    new_code_cell("1 / 0", metadata={"tags": ["skip-execution"]}),
]


def converted(notebook, stem, form, **settings):
    notebook = nbformat.from_dict(notebook)
    notebook.metadata["jupytext"] = settings
    path = stem.with_suffix("." + form.partition(":")[0])
    jupytext.write(notebook, path, fmt=form)
    return path


def cells_of(path):
    return [(cell.source, tags_of(cell)) for _, cell in code_cells(path)]


@pytest.mark.parametrize("settings", SETTINGS, ids=["plain", "commenting", "no header"])
@pytest.mark.parametrize("form", FORMATS)
def test_a_text_file_gives_the_notebooks_cells(folder, form, settings):
    nbformat.write(new_notebook(cells=AWKWARD), folder / "awkward.ipynb")
    for original in [folder / "awkward.ipynb", *ROOT.glob("notebooks/*.ipynb")]:
        path = converted(nbformat.read(original, 4), folder / "a", form, **settings)
        assert cells_of(path) == cells_of(original), original.name
    path.write_bytes(codecs.BOM_UTF8 + path.read_bytes().replace(b"\n", b"\r\n"))
    assert cells_of(path) == cells_of(original)


@pytest.mark.parametrize(("start", "blank"), [("# %%\n", "#"), ("# %%\n", ""), ("", "#")])
def test_a_body_that_a_person_commented(folder, start, blank):
    body = f"# %%prompt a\n# # Title\n{blank}\n# Why?\n#   !ls\n# # cat it"
    (folder / "a.py").write_text(f"{start}# %load_ext prompt_kit\n\n{start}{body}\n")
    assert cells_of(folder / "a.py")[1] == ("%%prompt a\n# Title\n\nWhy?\n  !ls\n# cat it", [])


TRAPS = ["%%", "%% remark", "In[1]:", "+ item", "# + item", "-", '"""', '"""\n```python\nx\n```\n"""', "+++", "!ls"]
TRAPS += ["1. Run:\n   ```sh\n   make\n   ```", "  ```\n  a\n  ```", "````", "<!-- #region -->"]


@pytest.mark.parametrize("settings", SETTINGS[:2], ids=["plain", "commenting"])
@pytest.mark.parametrize("form", FORMATS)
def test_a_template_is_read_whole_or_its_cell_is_named(folder, form, settings):
    refusals = []
    for trap, gap, below in itertools.product(TRAPS, ["\n", "\n\n"], [[], ["x = 1"], ["%%prompt b\nB"]]):
        sources = ["%load_ext prompt_kit", gap.join(["%%prompt a\nA", trap, "Z"]), *below]
        notebook = new_notebook(cells=list(map(new_code_cell, sources)), metadata={"kernelspec": KERNEL})
        path = converted(notebook, folder / "a", form, **settings)
        try:
            assert cells_of(path) == [(each, []) for each in sources]
        except KitError as error:
            refusals.append(str(error))
    assert 0 < len(refusals) <= 24
    assert all("cannot hold the cell `%%prompt a`" in each and ".ipynb" in each for each in refusals)


def test_markdown_in_which_prompts_pass_for_the_language_is_refused(folder):
    cells = [new_code_cell(each) for each in ("%load_ext prompt_kit", "%%prompt a\nA", "%%prompt b\nB")]
    with pytest.raises(KitError, match="names no kernel"):
        code_cells(converted(new_notebook(cells=cells), folder / "a", "md", **COMMENTING))


def test_a_myst_cell_with_longer_fences_holds_an_indented_block(folder):
    source = "%%prompt a\n1. Run:\n   ```sh\n   make\n   ```\n2. Never push."
    (folder / "a.md").write_text(f"```{{code-cell}}\n{source}\n```\n")
    with pytest.raises(KitError, match=r"fence on line 6 ends it.*add a backtick"):
        code_cells(folder / "a.md")
    (folder / "a.md").write_text(f"````{{code-cell}}\n{source}\n````\n")
    assert cells_of(folder / "a.md") == [(source, [])]


def test_a_myst_cell_that_open_prose_swallows_is_named(folder):
    cells = [new_code_cell("%load_ext prompt_kit"), new_markdown_cell("```sh\nls"), new_code_cell("%%prompt a\nA")]
    with pytest.raises(KitError, match="hides the cell `%%prompt a` in the text of cell 2"):
        code_cells(converted(new_notebook(cells=cells, metadata={"kernelspec": KERNEL}), folder / "a", "md:myst"))


@pytest.mark.parametrize("form", ["py:nomarker", "py:sphinx", "Rmd"])
def test_a_format_that_changes_ordinary_prompts_is_refused(folder, form):
    with pytest.raises(KitError, match=r"can change or cut a prompt.*py:percent"):
        code_cells(converted(new_notebook(cells=AWKWARD, metadata={"kernelspec": KERNEL}), folder / "a", form))


@pytest.mark.parametrize(
    ("name", "contents", "words"),
    [
        ("server.py", (RELEASE / "thin.py").read_bytes(), "exported server, not a notebook. Give the notebook"),
        ("a.csv", b"a,b\n1,2\n", "is not a Jupyter notebook"),
        ("README.md", b"# Our prompts\n\nWords.\n", "is not a notebook"),
        ("README.md", b"```sh\ntouch x\n```\n\n```python\nimport prompt_kit\n```\n", "shell examples"),
        ("setup.py", b"print(1)\n", "is not a notebook"),
        ("a.py", b"", "is not a notebook"),
        ("a.py", "# %%\n".encode("utf-16"), "is not UTF-8"),
        ("a.md", b"---\njupyter: [\n---\n", "is damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_no_notebook_is_refused(folder, name, contents, words):
    (folder / name).write_bytes(contents)
    with pytest.raises(KitError, match=f"{name} .*{words}"):
        code_cells(folder / name)


def test_a_text_file_has_its_notebooks_snapshots_and_export(folder, capsys):
    stored = shutil.copytree(RELEASE, folder / "stored")
    assert command(capsys, "export", stored / "team.ipynb", "-o", stored / "one.py")[0] == 0
    path = converted(nbformat.read(stored / "team.ipynb", 4), stored / "team", "py:percent", **COMMENTING)
    (stored / "team.ipynb").unlink()
    strict = ("--strict", "--ignore", "ends-with-assistant")
    status, report, _ = command(capsys, "check", path, *strict)
    assert (status, "2 snapshots" in report) == (0, True)
    assert command(capsys, "export", path, "-o", stored / "two.py")[0] == 0
    one, two = ((stored / name).read_text("utf-8").partition("\n")[2] for name in ("one.py", "two.py"))
    assert one.replace("team.ipynb", "team.py").replace("_one_runtime", "_two_runtime") == two
    # The snapshots beside it are another notebook's, not a file that was left behind by a rename.
    assert command(capsys, "check", shutil.copy(path, stored / "other.py"), *strict)[0] == 0
    (stored / "two.py").replace(path)
    for rival in list(stored.glob("*.ipynb")):  # They have prompts of the same names.
        rival.unlink()
    assert "2 snapshots" in command(capsys, "check", stored / "other.py")[1]


def test_an_ipynb_does_not_load_jupytext():
    code = (
        "import sys, pathlib, prompt_kit.interface.headless.notebook_file as f; f.code_cells(pathlib.Path(sys.argv[1]))"
    )
    subprocess.run(
        [sys.executable, "-c", f"{code}; assert 'jupytext' not in sys.modules", RELEASE / "team.ipynb"], check=True
    )


def saved_with(folder, cell, **settings):
    notebook = {"nbformat": 4, "nbformat_minor": 5, "metadata": {}, "cells": [new_markdown_cell("Words"), cell]}
    (folder / "a.ipynb").write_text(json.dumps(notebook | settings))
    return folder / "a.ipynb"


@pytest.mark.parametrize(
    "cell",
    [
        *({"cell_type": kind, "source": "1"} for kind in ("cdoe", "Code", None, ["code"])),
        {"celltype": "code", "source": "1"},
        {"cell_type": "code", "input": "1"},
        {"cell_type": "code", "source": None},
        {"cell_type": "code", "source": ["a", 1]},
        {"cell_type": "code", "source": "1", "metadata": []},
        {"cell_type": "code", "source": "1", "metadata": {"tags": "skip-execution"}},
        "x = 1",
    ],
)
def test_a_malformed_cell_is_named_with_its_fix(folder, cell):
    with pytest.raises(KitError, match=f"a.ipynb is damaged: cell 2 is {re.escape(json.dumps(cell))}.*needs"):
        code_cells(saved_with(folder, cell))


def test_what_does_not_decide_what_runs_may_be_missing_or_wrong(folder):
    assert cells_of(saved_with(folder, {"cell_type": "code", "source": ["a\n", "b"], "outputs": None})) == [
        ("a\nb", [])
    ]


def test_an_old_format_is_read_and_a_newer_one_is_refused(folder):
    cells = [nbformat.v3.new_heading_cell("Title"), nbformat.v3.new_code_cell("x = 1")]
    old = nbformat.v3.new_notebook(worksheets=[nbformat.v3.new_worksheet(cells=cells)])
    (folder / "old.ipynb").write_text(nbformat.v3.writes_json(old))
    assert cells_of(folder / "old.ipynb") == [("x = 1", [])]
    with pytest.raises(KitError, match='"nbformat": 5'):
        code_cells(saved_with(folder, new_code_cell("1"), nbformat=5))


@pytest.mark.parametrize(
    ("form", "right", "wrong"), [("md", "python", "pyhton"), ("md:myst", "{code-cell}", "{code-cel}")]
)
def test_a_misspelt_fence_is_named(folder, form, right, wrong):
    cells = [new_code_cell("%load_ext prompt_kit"), new_code_cell("%%prompt a\nA")]
    path = converted(new_notebook(cells=cells, metadata={"kernelspec": KERNEL}), folder / "a", form)
    path.write_text(f"```{wrong}".join(path.read_text().rsplit(f"```{right}", 1)))
    with pytest.raises(KitError, match=f"marked '{wrong}' in cell 2.*Write {right}"):
        code_cells(path)
