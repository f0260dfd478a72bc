"""What would make a server that leaks, or that is not the notebook."""

import json

import pytest
from kernels import command, write_notebook
from servers import imported

USES_X = "%%prompt p\nglobal X\n---\n{{ X }}"
CALLS_X = "%%prompt p\nglobal X\n---\n{{ X() }}"
READS_X = "%%prompt p\nglobal X\n---\n{{ X.table('t').fetchall() }}"
TOKEN = "ghp_" + "a1B2" * 9
IGNORE = "# check: ignore secret"


def refusal(notebook, *cells):
    for cell in cells:
        notebook.run(cell)
    error = notebook.fails("%prompt export server.py")
    assert not (notebook.folder / "server.py").exists()
    return error


def lacking(words, text):
    return [each for each in words if each not in text]


@pytest.mark.parametrize(
    ("cell", "place", "comment"),
    [
        (f"n = 1\nX = [\n    n, len('{TOKEN}')]", "line 3: n, len('‹secret›')]", IGNORE),
        (f"# Was {TOKEN}\nX = 1", "line 1: # Was ‹secret›", IGNORE),
        ("#| freeze\nX = 'ghp_' + 'a1B2' * 9", "line 2: X = 'ghp_' + ", IGNORE),
        (f"%%prompt q\nA\nUse {TOKEN}", "prompt 'q', line 3: Use ‹secret›", f"{{{IGNORE} #}}"),
        (f"%%partial q\n{TOKEN}", "partial 'q', line 2: ‹secret›", f"{{{IGNORE} #}}"),
    ],
)
def test_a_secret_is_refused_until_its_own_cell_ignores_it(notebook, cell, place, comment):
    error = refusal(notebook, f"X = 0  {IGNORE}", cell, USES_X)
    assert (lacking([place, "a GitHub token", "os.environ", IGNORE], error), TOKEN in error) == ([], False)
    notebook.run(f"{cell}\n{comment}")
    assert TOKEN in notebook.export()[1]


def test_a_comment_may_ignore_secrets_everywhere(notebook):
    notebook.run(f"{IGNORE} everywhere", f"%%resource docs://a\n{TOKEN}")
    assert TOKEN in notebook.export()[1]


def test_a_secret_that_stays_in_the_notebook_refuses_nothing(notebook):
    notebook.run(f"unused = '{TOKEN}'\nX = 1", USES_X, f"%%prompt q key={TOKEN}\n{{{{ key | length }}}}")
    assert TOKEN not in notebook.export()[1]


def test_a_token_that_was_edited_out_is_neither_exported_nor_printed(notebook, folder):
    notebook.run(f"TOKEN = '{TOKEN}'", cell_id="a")
    notebook.run("HEADERS = {'auth': TOKEN}\nX = len(HEADERS)", cell_id="b")
    notebook.run(USES_X, cell_id="c")
    notebook.run("import os\nTOKEN = os.getenv('TEAM_TOKEN')", cell_id="a")
    findings = [each for each in notebook.check()["findings"] if each["rule"] == "secret"]
    error = notebook.fails("%prompt export server.py")
    assert lacking(["since edited or deleted", "a GitHub token", "restart the kernel"], error) == []
    assert (len(findings), TOKEN in error + json.dumps(findings), list(folder.iterdir())) == (1, False, [])
    notebook.run("HEADERS = {'auth': TOKEN}\nX = len(HEADERS)", cell_id="b")
    assert TOKEN not in notebook.export("--strict")[1]


@pytest.mark.parametrize(
    ("good", "bad", "cell_id", "words"),
    [
        ("%%prompt q\nOld", "%%prompt q\nNew {% if %}", "a", "for the prompt 'q'"),
        ("%%prompt q\nOld", "%%prompt q\nNew {% if %}", None, "for the prompt 'q'"),
        ("%%prompt q\nOld", "%%prompt renamed\nNew {% if %}", "a", "for the prompt 'q'"),
        ("%%partial q\nOld", "%%partial q\nNew {% if %}", "a", "for the partial 'q'"),
        ("kit.add_template('q', 'Old')", "kit.add_template('q', 'New'", "a", "for the prompt 'q'"),
        ("X = 100", "X = 1 0", "a", "line 1: X = 100"),
        ("#| freeze\nX = 100", "#| freeze\nX = 10 / 0", "a", "line 2: X = 10 / 0"),
    ],
)
def test_the_old_text_of_a_failed_cell_is_refused_until_it_is_fixed(notebook, good, bad, cell_id, words):
    notebook.run("from prompt_kit import kit\nX = 0", USES_X)
    notebook.run(good, cell_id=cell_id)
    notebook.fails(bad, cell_id=cell_id)
    assert lacking(["failed when they last ran", words], refusal(notebook)) == []
    notebook.run(good, cell_id=cell_id)
    notebook.export("--strict")


def test_a_cell_that_failed_below_its_definition_has_no_old_text(notebook, folder):
    cell = "from prompt_kit import kit\nX = {!r}\nkit.add_template('p', X)\nassert X == 'Old'"
    notebook.run(cell.format("Old"), cell_id="a")
    notebook.fails(cell.format("New"), cell_id="a")
    notebook.export("--strict")
    assert imported(folder / "server.py").kit.get("p").text == "New"


@pytest.mark.parametrize("finishing", ["X = {'n': X['n']}", "del X[salary]"])
def test_a_value_that_a_failed_cell_had_not_finished_with_is_refused(notebook, finishing):
    notebook.fails(f"X = {{'n': 'a', 'salary': 1}}\nHIDE = salary\n{finishing}")
    assert lacking(["failed before it had finished", "line 1: X = {"], refusal(notebook, USES_X)) == []


def test_an_import_that_draws_is_not_blamed_for_chance(notebook, folder):
    (folder / "site-packages").mkdir()
    library = "import random\nrandom.random()\nclass Model:\n    def __init__(self):\n        self._id = id(self)"
    (folder / "site-packages/pk_drawing.py").write_text(library)
    notebook.run("#| keep\nimport sys\nsys.path.append('site-packages')", "from pk_drawing import Model\nX = Model()")
    notebook.run("%%prompt p\nglobal X\n---\n{{ X is defined }}")
    assert "Wrote" in notebook.export("--strict")[0]


def test_strict_refuses_two_cells_with_one_name_in_a_terminal(capsys, folder):
    words = ["export", write_notebook(folder / "n.ipynb", "%%prompt p\nA", "%%prompt p\nB"), "-o", folder / "server.py"]
    status, _, error = command(capsys, *words, "--strict")
    assert (status, "is defined by both" in error, command(capsys, *words)[0]) == (1, True, 0)


def test_a_module_that_was_edited_since_its_import_is_refused(notebook, folder):
    source = "def word(n):\n    return {!r} if n == 7 else ''"
    (folder / "pk_edited.py").write_text(source.format("old"))
    notebook.run("from pk_edited import word", "%%prompt p\nn: int\nglobal word\n---\nA{{ word(n) }}")
    (folder / "pk_edited.py").write_text(source.format("newer"))
    assert lacking(["changed since the kernel imported", "pk_edited"], refusal(notebook)) == []


def test_a_function_that_finds_names_as_it_runs_needs_keep(notebook, folder):
    cell = "b = 2\ndef X(name='X'):\n    return name == 'X' or globals().get(name)"
    asking = "%%prompt p\nname: str = 'X'\nglobal X\n---\n{{ X(name) }}"
    assert lacking(["globals()", "line 2: def X(", "#| keep"], refusal(notebook, cell, asking)) == []
    notebook.run(f"#| keep\n{cell}")
    notebook.export()
    assert imported(folder / "server.py").kit.get("p", name="b").text == "2"


def test_a_magic_that_a_request_can_reach_is_refused(notebook):
    error = refusal(notebook, "def X():\n    !ls", "%%prompt p\nglobal X\n---\nA")
    assert lacking(["a shell escape. Use subprocess", "line 1: def X()"], error) == []


def test_code_under_if_main_runs_on_import_too(notebook, folder):
    notebook.run("X = 0\nif __name__ == '__main__':\n    X = 1", USES_X)
    notebook.export("--strict")
    assert imported(folder / "server.py").kit.get("p").text == "1"


IMPORTS = "#| keep\nimport datetime as dt, functools, random, time, uuid, pandas as pd\nfrom prompt_kit import kit"
LETTERS = "set('abcdefghijklmnop')"


@pytest.mark.parametrize(
    ("cell", "later", "line"),
    [
        ("X = uuid.uuid4()", "", "X = uuid.uuid4()"),
        ("n = uuid.uuid4()", "X = str(n)", "n = uuid.uuid4()"),
        ("n = random.choice([1])", "X = n + 1", "n = random.choice([1])"),
        (f"X = list({LETTERS})", "", "X = list("),
        ("X = int(time.time())\ntime.sleep(1)", "", "X = int("),
        ("X = dt.date.today()", "", "X = dt.date.today()"),
        ("def year():\n    return dt.datetime.now().year\nn = year()", "X = f'{n}'", "n = year()"),
        ("X = dt.date.fromtimestamp(time.time())", "", "X = dt.date.fromtimestamp("),
        ("X = time.strftime('%Y')", "", "X = time.strftime("),
        ("X = pd.Timestamp('today').year", "", "X = pd.Timestamp("),
    ],
)
def test_a_value_that_differs_at_each_start_is_refused_with_both_answers(notebook, folder, cell, later, line):
    error = refusal(notebook, IMPORTS, cell, later or "pass", USES_X)
    assert (lacking(["differently at each start", line, "#| freeze", "#| keep"], error), error.count(", line")) == (
        [],
        1,
    )
    notebook.run(f"#| freeze\n{cell}", later or "pass")
    notebook.export("--strict")
    assert imported(folder / "server.py").kit.get("p").text == notebook.get("p")
    notebook.run(f"#| keep\n{cell}", later or "pass")
    assert line in notebook.export("--strict")[1]


@pytest.mark.parametrize(
    ("cells", "line"),
    [
        (["kit.add_template('p', f'It is {dt.date.today()}.')"], "kit.add_template("),
        ([f"S = {LETTERS}", "def X():\n    return ''.join(S)", CALLS_X], "S = set("),
        (["#| keep\nA = random.random()", "X = random.random()", USES_X.replace("X", "X, A", 1)], "X = random"),
        (["#| keep\nA = dt.date.today()", "B = random.choice('a')\nX = f'{A} {B}'", USES_X], "B = random"),
        (["import sqlite3\nX = sqlite3.connect('').execute(\"select date('now')\").fetchone()", USES_X], "X = sqlite3"),
        (["class Day:\n    def __init__(self):\n        self.n = dt.date.today().day\nX = Day()", USES_X], "X = Day()"),
        (["#| keep\nA = ['a']", "X = A + [uuid.uuid4().hex]", USES_X], "X = A + "),
        (["@functools.cache\ndef X():\n    return uuid.uuid4()", CALLS_X], "@functools.cache"),
        (["import duckdb\nX = duckdb.connect()\nX.sql('create table t as select uuid()')", READS_X], "X = duckdb"),
    ],
)
def test_other_ways_to_differ_at_each_start(notebook, cells, line):
    assert lacking(["differently at each start", line], refusal(notebook, IMPORTS.replace("#| keep", ""), *cells)) == []


@pytest.mark.parametrize(
    "cell",
    [
        "def X():\n    return random.random(), dt.date.today()",
        "rng = random.Random()\ndef X():\n    return rng.random()",
        "import numpy\nrng = numpy.random.default_rng()\ndef X():\n    return rng.random()",
        "rng = random.Random()\ndef X(n=0):\n    return n and rng.random()",
        "def X():\n    return int(time.time())",
        "random.seed(1)\nn = random.random()\nX = lambda: n",
        "def load():\n    t = time.time()\n"
        "    print(dt.datetime.now(), time.time() - t)\n    return 1\nn = load()\nX = lambda: n",
        "class Clock:\n    def __call__(self):\n        return dt.date.today()\nX = Clock()",
        "n = dt.date.today()\nprint(n)\nn = dt.date(2030, 1, 1).strftime('%Y')\nX = lambda: n",
        f"S = {LETTERS}\nX = lambda: sorted(S)",
    ],
)
def test_chance_at_a_request_and_what_no_prompt_shows_are_allowed(notebook, cell):
    notebook.run(IMPORTS.replace("#| keep", ""), cell, CALLS_X)
    assert "Wrote" in notebook.export()[0]


@pytest.mark.parametrize("value", ["functools.cache(uuid.uuid4)", "uuid.uuid4().__str__"])
def test_what_a_module_settles_at_each_start_is_refused_until_its_import_is_kept(notebook, folder, value):
    (folder / "pk_settling.py").write_text(f"import functools, uuid\nX = {value}")
    notebook.run("__import__('sys').modules.pop('pk_settling', None)", silent=True)
    importing = "from pk_settling import X"
    assert lacking(["differently at each start", importing], refusal(notebook, importing, CALLS_X)) == []
    notebook.run(f"#| keep\n{importing}")
    assert "Wrote" in notebook.export()[0]


def test_another_notebooks_export_is_replaced_only_by_force_or_once_that_notebook_is_gone(capsys, folder):
    def export(*names, flags=()):
        paths = [write_notebook(folder / name, f"%%prompt {name[0]}\nA") for name in names]
        return command(capsys, "export", *paths, "-o", folder / "server.py", *flags)

    export("a.ipynb", "b.ipynb")
    status, _, error = export("b.ipynb")
    assert (status, "server.py holds the prompts of a.ipynb, which" in error) == (1, True)
    assert export("b.ipynb", flags=["--force"])[0] == 0
    (folder / "b.ipynb").unlink()
    assert export("c.ipynb")[0] == 0
