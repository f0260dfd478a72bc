"""Which of a notebook's statements an export keeps, and how they read."""

import pytest
from servers import imported

USES_X = "%%prompt p\nglobal X\n---\n{{ X }}"


def exported_text(notebook, name="p", **arguments):
    return imported(notebook.folder / "server.py").kit.get(name, **arguments).text


def test_needed_statements_travel_with_their_comments_and_scratch_stays(notebook):
    notebook.run(
        "import os, re\nimport json\nscratch_a = 1\n\n# Why it is so.\nX = ['é']  # Trailing.\nprint(X); X.append('b')",
        "assert X\nX.count('b')\ndisplay(X)\nscratch_b = X[0]\nos.getpid()",
        "for n in 'cd':\n    print(scratch_a)\n    X += [re.sub('d', 'e', n)]\n    assert scratch_b\n"
        "if X:\n    print(1)\nelse:\n    X = []",
        "X[0] = 'a'\ndel X[1]",
        USES_X,
    )
    report, source = notebook.export()
    assert exported_text(notebook) == notebook.get("p") == "a, c, e"
    assert "# Why it is so.\nX = ['é']  # Trailing.\nX.append('b')\n" in source
    assert [
        word for word in ("scratch", "print", "assert", "display", "json", "count", "getpid") if word in source
    ] == []
    assert "Warning" not in report


def test_only_the_last_of_each_definition_is_kept(notebook):
    function = "from prompt_kit import kit\n@kit.prompt\ndef q():\n    return helper() + '{}'"
    notebook.run("X = 'stale'", "def helper():\n    return 'stale'", "%%prompt p\nstale", function.format("stale"))
    notebook.run(USES_X, function.format("2"), "X = 'fresh'", "def helper():\n    return '1'")
    notebook.run("%%prompt gone\nstale", "%prompt remove gone")
    assert "stale" not in notebook.export()[1]
    assert (exported_text(notebook), exported_text(notebook, "q")) == ("fresh", "12")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["A = 1", "X = A + 1", "A = 5"], "2"),
        (["X = 1", "X += 1", "X += 1"], "3"),
        (["A = 1", "def f():\n    return A", "X = f()", "A = 2"], "1"),
        (["X = 1", "if False:\n    X = 2"], "1"),
        (["X = [1, 2]", "last = X.pop()"], "1"),
        (["R = {'a': 2, 'b': 1}", "X = sorted('ab', key=lambda k: R[k])", "R = None"], "b, a"),
        (
            [
                "K = 3",
                "class C:\n    n = K\n    def __str__(self):\n        return str(self.n + L)",
                "X = C()",
                "L = 1",
            ],
            "4",
        ),
        (["import os.path", "import os", "from math import *", "X = os.path.basename(f'a/{floor(pi)}')"], "3"),
        (["from __future__ import annotations", "def f(a: Later = 1):\n    return a", "X = f()"], "1"),
        (["import os", "os.environ['PK_TWICE'] = 'a'", "import os", "X = os.environ.pop('PK_TWICE', 'none')"], "a"),
        (["import contextlib\nX = 1", "with contextlib.suppress(KeyError):\n    X = {}[0]"], "1"),
        (["X = n = 1", "for n in []:\n    X = 2", "X += n"], "2"),
        (["X = 1", "try:\n    X = {}[0]\nexcept KeyError:\n    pass"], "1"),
        (["%%capture\nX = 7"], "7"),
        (["X = 1", "#| keep\n%load_ext prompt_kit\nglobals().update(X=2)"], "2"),
    ],
)
def test_the_export_holds_what_the_kernel_held(notebook, cells, expected):
    notebook.run(*cells, USES_X)
    notebook.export()
    assert exported_text(notebook) == notebook.get("p") == expected


def test_a_block_brings_no_earlier_use_of_its_own_names(notebook):
    notebook.run(
        "from io import StringIO\nwith StringIO() as f:\n    f.write('scratch')\n    A = 'scratch'",
        "for row in ['scratch']:\n    B = C = row",
        "with StringIO('a') as f:\n    A = f.read()",
        "try:\n    B = {}[0]\nexcept KeyError:\n    B = 'b'\nif A:\n    C = 'c'\nelse:\n    C = ''",
        "X = []\nfor row in [A, B, C]:\n    X.append(row)",
        "for row in [{}]:\n    row['scratch'] = 1",
        USES_X,
    )
    assert "scratch" not in notebook.export()[1]
    assert exported_text(notebook) == "a, b, c"


def test_looking_at_a_table_stays_out_and_changing_it_travels(notebook):
    notebook.run(
        "import pandas\nT = pandas.DataFrame({'a': [1, None]})",
        "T.groupby('a').size()\nscratch = T.a.isna().sum()\nT.fillna(0, inplace=True)\nT.insert(0, 'b', 2)",
        "from pathlib import Path\nPath('scratch').touch()\nX = T.count().tolist()",
        USES_X,
    )
    report, source = notebook.export()
    assert [word for word in ("groupby", "scratch") if word in source] == []
    assert "Warning" not in report
    assert exported_text(notebook) == "2, 2"


def test_an_edited_setting_leaves_no_trace(notebook):
    for name in ("stale", "fresh"):
        notebook.run(f"from prompt_kit import kit\nkit.name = '{name}'\nX = 1", cell_id="setup")
    notebook.run(USES_X)
    report, source = notebook.export()
    assert ("stale" in source, "fresh" in source, "Warning" in report) == (False, True, False)


def test_a_function_prompt_comes_back_when_the_cell_that_replaced_it_goes(notebook):
    notebook.run("from prompt_kit import kit\n@kit.prompt\ndef p():\n    return 'first'", cell_id="a")
    notebook.run("%%prompt p\nsecond", cell_id="b")
    notebook.run("1", cell_id="c", deleted=["b"])
    notebook.export()
    assert exported_text(notebook) == notebook.get("p") == "first"


def test_what_local_modules_and_named_constants_ask_for_is_listed(notebook, folder):
    (folder / "team_tools").mkdir()
    (folder / "team_tools/__init__.py").write_text("from .inner import value")
    (folder / "team_tools/inner.py").write_text("import os, yaml\nvalue = os.getenv('IN_MODULE')")
    notebook.run(
        "from os import environ as env, getenv\nfrom team_tools import value\nNAME = 'BY_CONSTANT'",
        "X = [value, env.get(NAME), getenv(key='BY_KEYWORD'), [n for n in ('IN_LOOP',) if n in env]]",
        USES_X,
    )
    report = notebook.export()[0]
    assert "settings: BY_CONSTANT, BY_KEYWORD, IN_LOOP, IN_MODULE\n" in report
    assert "Local modules that it needs from its root: team_tools\n" in report
    assert '#     "PyYAML>=' in (folder / "server.py").read_text("utf-8")


def test_a_failed_cell_counts_up_to_its_failure(notebook):
    notebook.fails("X = 1\n1 / 0\nX = 2")
    notebook.fails("X = (")
    notebook.run(USES_X)
    notebook.export()
    assert exported_text(notebook) == "1"


def test_statements_above_the_export_line_count(notebook):
    notebook.run("X = 1", USES_X, "X = 2\n%prompt export server.py\nX = 3")
    assert exported_text(notebook) == "2"


def test_whatever_defined_a_prompt_is_kept(notebook):
    notebook.run(
        "import prompt_kit as pk\ndef make(team):\n    from prompt_kit import kit as k\n    k.add_template(team, team)",
        "for team in 'abc':\n    make(team)",
        "pk.kit.remove('b')\npk.kit.instructions = 'Hello'",
        "%prompt remove c",
    )
    notebook.export()
    kit = imported(notebook.folder / "server.py").kit
    assert (kit.get("a").text, kit.instructions, repr(kit)) == ("a", "Hello", notebook.value("repr(kit)"))


def test_names_of_the_notebook_do_not_hide_the_kits(notebook):
    notebook.run(
        "kit = 'drums'\nfiles = ['a']\nlater = Annotated = one_of = '!'",
        "%%prompt p\nf: one_of(files) = files[0]  # F\n"
        "global kit, later, Annotated, one_of\n---\n{{ kit }}{{ f }}{{ later }}",
    )
    notebook.export()
    assert imported(notebook.folder / "server.py").prompt_kit.kit.get("p").text == "drumsa!"


def test_a_global_that_requests_rebind_is_looked_up_each_time(notebook):
    notebook.run(
        "N = 0\ndef bump():\n    global N\n    N += 1", "%%prompt p --quiet\nglobal N, bump\n---\n{{ N }}{{ bump() }}"
    )
    notebook.export()
    kit = imported(notebook.folder / "server.py").kit
    assert [kit.get("p").text, kit.get("p").text] == ["0", "1"]


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        ("X = !echo a", ["X", "subprocess", "line 1: X = !echo a"]),
        ("\n\ndef f():\n    !echo\nX = f()", ["subprocess", "#| freeze", "line 5: X = f()", "system('echo')"]),
        ("X = []\nif True:\n    X = !echo a", ["subprocess", "line 2"]),
        ("%%capture X\nprint(1)", ["X", "%capture"]),
        ("X = []\n%timeit -n1 -r1 X.append(1)", ["line 2: %timeit"]),
        ("import asyncio\nX = await asyncio.sleep(0, 1)", ["X", "await", "line 2"]),
        ("X = prompt_kit = 1", ["name prompt_kit", "Rename"]),
        ("#| keep\nX = 1\n%pwd", ["%pwd"]),
    ],
)
def test_code_that_cannot_leave_a_notebook_is_refused(notebook, folder, cell, words):
    notebook.run(cell, USES_X)
    error = notebook.fails("%prompt export server.py")
    assert [each for each in words if each not in error] == []
    assert list(folder.iterdir()) == []


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        ("%%prompt p\n\n{% include 'nope' %}", ["'nope'", "line 3"]),
        ("%%prompt p\n\n{% if false %}{% embed file='nope.md' %}{% endif %}", ["'nope.md'", "line 3"]),
        ("x = 1", ["no prompts"]),
    ],
)
def test_an_incomplete_collection_is_refused(notebook, cell, words):
    notebook.run(cell)
    error = notebook.fails("%prompt export server.py")
    assert [each for each in words if each not in error] == []


def test_files_are_packed_and_listed(notebook, folder):
    contents = {"a.md": b'\xef\xbb\xbf"""\\\r\n', "b.png": bytes(range(256)), "c.txt": b"C", "i.svg": b"<svg/>"}
    for name, data in contents.items():
        (folder / name).write_bytes(data)
    notebook.run(
        "%%partial x\n{% image file='b.png' %}",
        "%%prompt p --icon i.svg\n{% embed file='a.md' %}{% include 'x' %}",
        "from prompt_kit import embed, kit\n@kit.prompt\ndef q():\n    return embed(file='c.txt')",
    )
    expected = [notebook.value(f"kit.get({name!r}).wire") for name in "pq"]
    assert "Packed files: a.md, b.png, c.txt, i.svg" in notebook.export()[0]
    for name in contents:
        (folder / name).unlink()
    kit = imported(folder / "server.py").kit
    assert [kit.get(name).wire for name in "pq"] == expected


def test_two_exports_live_side_by_side(notebook, folder):
    notebook.run(
        "from prompt_kit import here as X", "%%prompt p\nglobal X\n---\nOne {{ X().name }}", "%prompt export a/one.py"
    )
    notebook.run("%%prompt p\nTwo", "%prompt export two.py")
    one, two = imported(folder / "a/one.py").kit, imported(folder / "two.py").kit
    assert (one.name, one.get("p").text, two.name, two.get("p").text) == ("one", f"One {folder.name}", "two", "Two")


def test_the_export_follows_quoted_types_try_blocks_and_hidden_builtins(notebook):
    notebook.run(
        "from prompt_kit import kit\nK = int\ntry:\n    X = 1\n    display(X)\nexcept KeyError:\n    print(2)",
        "@kit.prompt\ndef p(n: 'K'):\n    return f'{n + X}'",
        "%%prompt q\nx: float\n---\n{{ x }}",
        "float = 'hidden'",
    )
    notebook.export()
    kit = imported(notebook.folder / "server.py").kit
    assert (kit.get("p", n=1).text, kit.get("q", x=1).text) == ("2", "1.0")
