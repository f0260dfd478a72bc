"""An export is right or loud."""

import sys
from types import SimpleNamespace

import pytest
from kernels import Kernel
from packages import files_in
from servers import imported

from prompt_kit.export.verification.fresh_process import starting_environment

USES_X = "%%prompt p\nglobal X\n---\n{{ X }}"
UNREACHED_X = "%%prompt p\nshow: bool = False\nglobal X\n---\nText {% if show %}{{ X }}{% endif %}"
KIT = "from prompt_kit import here, kit, one_of\n"
SECRET = "'hunter' + '2'"


class Unseen(str):
    """Code that runs outside any cell, as a widget's callback does."""


def refusal(notebook, *cells):
    for cell in cells:
        notebook.run(cell, silent=isinstance(cell, Unseen))
    error = notebook.fails("%prompt export server.py")
    assert not (notebook.folder / "server.py").exists()
    return error


def lacking(words, text):
    return [each for each in words if each not in text]


@pytest.mark.parametrize(
    ("cell", "change"),
    [
        ("X = ['a']", "X.append(S)"),
        ("X = [1]", "X[0] = 1.0"),
        ("class C:\n    __slots__ = ('v',)\nX = [C()]", "X[0].v = S"),
        ("T = []\ndef X(table=T):\n    return table", "T.append(S)"),
        ("import pandas\nX = pandas.DataFrame({'a': ['7']})", "X['a'] = X['a'].astype(int)"),
        ("import numpy\nX = numpy.zeros(1_000_000)", "X[654_321] = 1"),
        ("import sqlite3\nX = sqlite3.connect(':memory:')", "X.execute('create table t (a)')"),
    ],
)
def test_data_that_no_request_reaches_is_compared_and_its_value_is_not_shown(notebook, cell, change):
    error = refusal(notebook, f"S = {SECRET}", cell, Unseen(change), UNREACHED_X)
    assert lacking(["the variable X holds other data", "a thread or a widget", "#| freeze"], error) == []
    assert "hunter2" not in error


def test_a_request_exempts_only_the_part_that_it_changes(notebook):
    counting = (
        "X = {'calls': 0, 'cache': {}, 'tone': 'dry'}\ndef f(word):\n    X['calls'] += 1\n    X['cache'][word] = 1"
    )
    notebook.run(counting, "%%prompt p word=a --quiet\nword: str\nglobal f\n---\n{{ f(word) }}A")
    notebook.get("p", word="earlier")
    assert "Warning" not in notebook.export()[0]
    (notebook.folder / "server.py").unlink()
    assert "the variable X holds other data" in refusal(notebook, Unseen("X['tone'] = 'warm'"))


def test_a_change_that_was_out_of_sight_is_kept_once_verification_finds_the_difference(notebook):
    setup = "import operator\nX = list(range(50_000))\nSET_SECOND = operator.methodcaller('__setitem__', 1, 'b')"
    notebook.run(setup, "done = SET_SECOND(X)\nscratch = [1].copy()", UNREACHED_X)
    assert "scratch" not in notebook.export("--strict")[1]
    assert imported(notebook.folder / "server.py").kit.get("p", show=True).text.startswith("Text 0, b, 2")


def test_a_call_that_looks_like_a_setting_and_writes_is_left_out(notebook, folder):
    library = "def add_note(text):\n    with open('notes.txt', 'a') as file:\n        file.write(text)\nword = 'w'"
    (folder / "site-packages").mkdir()
    (folder / "site-packages/notes_client.py").write_text(library)
    importing = "#| keep\nimport sys\nsys.path.append('site-packages')"
    notebook.run(importing, "import notes_client\nnotes_client.add_note('once')\nX = notes_client.word", USES_X)
    source = notebook.export("--strict")[1]
    assert ((folder / "notes.txt").read_text(), "add_note" in source) == ("once", False)


def test_rows_that_are_not_committed_are_named(notebook):
    cell = "import sqlite3\nX = sqlite3.connect('a.db')\nX.execute('create table t (a)')\n"
    cell += "X.execute('insert into t values (1)')"
    assert "Run X.commit()" in refusal(notebook, cell, UNREACHED_X)


@pytest.mark.parametrize("afterwards", ["T = []\nT.append('scratch')", "del T"])
def test_a_change_to_a_list_that_a_prompt_holds_is_kept(notebook, afterwards):
    define = "kit.add_template('p', '{{ t }} {{ T }}', arguments={'t': one_of(T)}, globals={'T': T})"
    notebook.run(f"{KIT}T = ['a']\n{define}", "T.append('b')\nT += ['c']\nT[0] = 'z'", afterwards)
    assert "scratch" not in notebook.export()[1]
    assert imported(notebook.folder / "server.py").kit.get("p", t="c").text == "c z, b, c"


TONE = "import os\ndef tone(asked=True):\n    return os.environ.get('TONE', 'flat') if asked else 'flat'"
ASKS_TONE = "%%prompt p --quiet\nasked: bool = False\nglobal tone\n{}\n---\n{{{{ tone(asked) }}}}"


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        ([ASKS_TONE.format("example()\nexample(asked=True)")], "prompt 'p' (example 2) differs"),
        ([ASKS_TONE.format(""), "assert kit.get('p', asked=True)"], "prompt 'p' (a kit.get call in the notebook)"),
        ([ASKS_TONE.format(""), "%prompt show p asked=yes --json"], "prompt 'p' (the last preview)"),
        (["%%prompt p\nt: suggest(lambda: ['a', tone()])\n---\nA"], "prompt 'p' (the suggestions for t)"),
        (["@kit.resource('a://b')\ndef b():\n    return tone()"], "resource 'a://b' (its result)"),
        (["kit.add_template('p', '{% if false %}' + tone() + '{% endif %}')"], "prompt 'p' is defined differently"),
        (["kit.add_template(tone(), 'A')"], "prompt 'flat' is only in the export"),
        (["kit.add_template('p', 'A')\nkit.instructions = tone()"], "kit.instructions differs"),
        (["kit.add_template('p', 'A')\nkit.limits.render_seconds = ord(tone()[0])"], "kit.limits differs"),
        (["kit.add_template('p', 'A', globals={'T': tone()})"], "a value inside prompt 'p' differs"),
        ([ASKS_TONE.format("")], "prompt 'p' (with a choice of asked) differs"),
        (
            ["@kit.prompt\ndef p(a: one_of(['a', 'b', 'c'])):\n    return tone(a == 'b')"],
            "(with a choice of a) differs",
        ),
        (["@kit.prompt\ndef p(note: str = ''):\n    return tone(note)"], "(with a choice of note) differs"),
    ],
)
def test_each_way_in_is_compared(notebook, cells, words):
    error = refusal(notebook, KIT + TONE, Unseen("os.environ['TONE'] = 'warm'"), *cells)
    notebook.run("del os.environ['TONE']", silent=True)
    assert lacking([words, "has set TONE"], error) == []


def test_an_export_that_does_not_start_names_the_line(notebook, folder):
    (folder / "a.txt").write_text("1")
    notebook.run(f"import pathlib\nX = int(pathlib.Path('a.txt').read_text())\nY = {SECRET}")
    (folder / "a.txt").write_text("hunter2")
    error = refusal(notebook, USES_X)
    assert lacking(["raised ValueError", "line 2: X = int(", "#| freeze"], error) == []
    assert "hunter2" not in error


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        ("X = len(Out) >= 0", "Only a notebook has Out"),
        ("X = []\nfor n in (1, 0):\n    X.append(1 / n)", "This failed halfway"),
        ("#| keep\nimport os, sys\nX = 'ipykernel' in sys.modules or os._exit(7)", "exit status 7"),
    ],
)
def test_other_causes_get_their_own_words(notebook, cell, words):
    notebook.attempt(cell)
    assert words in refusal(notebook, UNREACHED_X)


def test_a_file_that_changed_since_its_cell_ran(notebook, folder):
    (folder / "a.txt").write_text("old")
    notebook.run(f"{KIT}X = here('a.txt').read_text()")
    (folder / "a.txt").write_text("new")
    assert "has changed since" in refusal(notebook, USES_X)


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        (["X = 1", USES_X, "del X"], ["fail, in the kernel too", "no longer has 'X'"]),
        ([f"{KIT}@kit.prompt\ndef p(key: str):\n    return {{}}[key]"], ["fail, in the kernel too", "stand-in"]),
        (["import random", "%%prompt p\nglobal random\n---\n{{ random.random() }}"], ["vary", "prompt 'p'"]),
        (["%%prompt p n=x\nn: int\n---\n{{ n }}"], ["fail, in the kernel too", "example 1", "'n'"]),
        (["def create_app():\n    return 1\nX = create_app()", USES_X], ["create_app", "Rename"]),
    ],
)
def test_what_only_warns(notebook, cells, words):
    notebook.run(*cells)
    assert lacking(words, notebook.export()[0].partition("Warning: ")[2]) == []


HANGS = f"""{KIT}import threading
@kit.prompt(examples=EXAMPLES)
def p(word: str):
    print(word, file=open(here('calls'), 'a'), flush=True)
    if word != 'quick':
        threading.Event().wait()
    return word
"""


def test_a_prompt_that_hangs_on_a_stand_in_is_not_given_the_whole_limit(notebook):
    notebook.run("EXAMPLES = []", HANGS, "kit.limits.render_seconds = 3600\nkit.get('p', word='quick')")
    report = notebook.export()[0]
    assert lacking(["1 kit.get call", "no answer in time", "prompt 'p' (with stand-in values)"], report) == []


def test_the_shorter_wait_for_a_stand_in_leaves_the_shared_limit_alone(notebook, folder):
    watching = """
@kit.prompt
def p(word: str):
    with here("limits").open("a") as log:
        print(kit.limits.render_seconds, file=log)
    return word
"""
    notebook.run(KIT, watching)
    notebook.export()
    assert set((folder / "limits").read_text().split()) == {"30"}


def test_an_example_that_hangs_is_waited_for_once(notebook, folder):
    notebook.run("EXAMPLES = [{'word': 'slow'}, {'word': 'quick'}]", HANGS, "kit.limits.render_seconds = 1")
    assert lacking(["1 example", "no answer in time", "prompt 'p' (example 1)"], notebook.export()[0]) == []
    assert (folder / "calls").read_text().split() == ["slow", "quick", "quick"]


def test_a_prompt_that_hangs_only_in_the_export_refuses_it(notebook):
    cells = [
        f"{KIT}import threading\nREADY = threading.Event()\nkit.limits.render_seconds = 1",
    ]
    error = refusal(notebook, *cells, Unseen("READY.set()"), "@kit.prompt\ndef p():\n    return str(READY.wait())")
    assert "no answer within the limit in the export" in error


@pytest.mark.parametrize(("cell", "starts"), [("X = ['a']", 2), ("import random\nX = random.sample('a', 1)", 4)])
def test_a_refusal_takes_more_starts_only_where_chance_could_be_the_cause(notebook, folder, cell, starts):
    count = f"#| keep\n{KIT}with here('starts').open('a') as log:\n    log.write('.')"
    refusal(notebook, count, cell, Unseen("X.clear()"), USES_X)
    assert (folder / "starts").read_text() == "." * (1 + starts)


def test_cells_from_before_the_extension_count_up_to_their_failures(fresh_kernel, folder):
    fresh_kernel.run("from prompt_kit import kit\nX = ['a']\nkit.add_template('early', 'E')")
    fresh_kernel.fails("X.append('b')\n1 / 0\nX.append('c')")
    fresh_kernel.run("%load_ext prompt_kit", USES_X, "%prompt export server.py")
    kit = imported(folder / "server.py").kit
    assert (kit.get("early").text, kit.get("p").text) == ("E", "a, b")


def test_caches_sets_and_the_authors_classes_give_no_warning(notebook):
    notebook.run(
        f"{KIT}import enum, functools, re, dataclasses, pydantic\nCACHE = {{}}\nWORDS = {{'a', 'b', 'c', 'd'}}\n"
        "class Tone(enum.Flag):\n    A = 1\n    B = 2\nclass M(pydantic.BaseModel):\n    n: int = 1\n"
        "@dataclasses.dataclass\nclass D:\n    m: M\n"
        "    @functools.cached_property\n    def n(self):\n        return 1\n"
        "LOOP = [D(M()), Tone, re.compile('a'), object(), here()]\nLOOP.append(LOOP)\n"
        "def f(word):\n    return CACHE.setdefault(word, len(LOOP) + len(WORDS))\nprint(LOOP[0].n, Tone.A | Tone.B)",
        "%%prompt p word=a\nword: str\nglobal f\n---\n{{ f(word) }}",
        "kit.get('p', word='b')\nprint(f('c'))",
    )
    report = notebook.export()[0]
    assert "Warning" not in report
    assert lacking(["1 definition", "1 example", "1 kit.get call", "not proven"], report) == []


def test_refreshed_prompts_are_compared_as_they_stand_now(notebook, folder):
    body = "    found = Collection()\n    found.add_template(here('name').read_text(), 'A')\n    return found"
    (folder / "name").write_text("old")
    notebook.run(f"{KIT}from prompt_kit import Collection\n@kit.refresh\ndef follow():\n{body}")
    (folder / "name").write_text("new")
    notebook.export()
    assert imported(folder / "server.py").kit.get("new").text == "A"


def test_on_windows_the_starting_environment_is_the_one_that_python_found(monkeypatch):
    with monkeypatch.context() as windows:
        windows.setenv("SET_SINCE", "1")
        windows.setitem(sys.modules, "nt", SimpleNamespace(environ={"Path": "C:\\Tools"}))
        windows.setattr(sys, "platform", "win32")
        found = starting_environment()
    assert found == {"PATH": "C:\\Tools"}


def test_the_environment_is_the_one_that_the_kernel_started_with(folder, monkeypatch):
    monkeypatch.setenv("TEAM_KEY", "hunter2")
    with Kernel(folder) as kernel:
        kernel.run("import os\nX = os.environ['TEAM_KEY']", "%load_ext prompt_kit", USES_X)
        report, source = kernel.export()
    assert "TEAM_KEY" in report and "hunter2" not in report + source


def test_an_old_file_outlives_a_refusal(notebook, folder):
    notebook.run("X = ['a']", USES_X, "%prompt export server.py")
    notebook.run("X.clear()", silent=True)
    before = files_in(folder)
    notebook.fails("%prompt export server.py")
    assert files_in(folder) == before


def test_a_thin_export_imports_the_runtime(notebook, folder):
    notebook.run("%%prompt p\nA {{ x }}")
    notebook.export("--thin")
    source = (folder / "server.py").read_text()
    assert len(source.splitlines()) < 50 and '#     "prompt-kit' in source
    assert imported(folder / "server.py").kit.get("p", x="b").text == "A b"


def test_an_error_that_speaks_of_a_timeout_is_no_hang(notebook):
    refusing = "raise InvalidArgument('timeout, at the limit of 5 s', {'timeout': 5})"
    notebook.run(f"from prompt_kit import *\n@kit.prompt(examples=[{{}}])\ndef p():\n    {refusing}")
    report = notebook.export()[0]
    assert ("fail, in the kernel too" in report, "no answer in time" in report) == (True, False)


@pytest.mark.parametrize(
    "cell",
    [
        "Q, X = [1, 2], 0\nwhile Q:\n    X += Q.pop()\n    os.system('echo sent >> notes.txt')",
        "try:\n    os.remove('notes.txt')\n    X = 3\nexcept OSError:\n    X = 0",
        "with open('notes.txt', 'w') as file:\n    X = 3\n    file.write('draft')",
    ],
)
def test_a_step_that_only_shares_a_block_with_needed_ones_does_nothing_outside(notebook, folder, cell):
    (folder / "notes.txt").touch()
    notebook.run("import os", cell, USES_X)
    (folder / "notes.txt").write_text("precious")
    notebook.export("--strict")
    assert imported(folder / "server.py").kit.get("p").text == "3"
    assert (folder / "notes.txt").read_text() == "precious"


def test_a_class_that_a_library_made_is_not_taken_as_unchanged(notebook):
    making = "from sqlalchemy.orm import declarative_base\nX = declarative_base()\nX.metadata.info.update(a=1)"
    notebook.run(making, "%%prompt p\nn: int\nglobal X\n---\nA{{ X.metadata.info if n == 7 }}")
    notebook.export()
    assert imported(notebook.folder / "server.py").kit.get("p", n=7).text == "A{'a': 1}"


@pytest.mark.parametrize("is_watched", [True, False])
def test_a_magic_that_changed_a_class_is_named_and_freezing_is_not_advised(notebook, is_watched):
    magic = "lambda line, cell: setattr(get_ipython().user_ns[line], 'put', eval(cell)), 'cell', 'add_to'"
    notebook.run(f"get_ipython().register_magic_function({magic})", "class Hand: pass", "%%add_to Hand\nlambda _: 1")
    notebook.run("X = Hand().put()", USES_X)
    if not is_watched:
        notebook.forget_observations()
    error = refusal(notebook)
    assert ("line 1: %%add_to Hand" in error, "plain Python" in error, "freeze" in error) == (True, True, False)


def test_a_kernel_that_reads_text_otherwise_than_a_server_is_told_so(tmp_path, monkeypatch):
    for name, value in {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}.items():
        monkeypatch.setenv(name, value)
    (tmp_path / "a.txt").write_text("Zoë", "utf-8")
    reading = "NAME = open('a.txt', {}).read()"
    with Kernel(tmp_path) as kernel:
        kernel.run("%load_ext prompt_kit", reading.format("errors='replace'"))
        kernel.run("%%prompt p\nglobal NAME\n---\n{{ NAME }}")
        assert 'open(path, encoding="utf-8")' in kernel.fails("%prompt export server.py")
        assert "Wrote" in kernel.run(reading.format("encoding='utf-8'"), "%prompt export server.py").stdout


def test_a_variable_that_only_a_template_reads_is_set_in_the_export(notebook):
    notebook.run(
        "import os\nos.environ['PK_SHOWN'] = 'blue'", "%%prompt p\nglobal os\n---\n{{ os.environ['PK_SHOWN'] }}"
    )
    assert "PK_SHOWN'] = 'blue'" in notebook.export()[1]
