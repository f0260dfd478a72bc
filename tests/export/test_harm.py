"""What wrote or called a model is never run again unasked, and what did neither is kept where it may matter."""

import pytest
from kernels import command, write_notebook
from servers import imported, on_stdio

USES_X = "%%prompt p\nglobal X\n---\n{{ X }}"
ASKING = """import openai
client = openai.OpenAI(base_url=URL, api_key='none')
def ask(text):
    reply = client.chat.completions.create(model='m', messages=[{'role': 'user', 'content': text}])
    return reply.choices[0].message.content"""
STORE = """import duckdb
class Store:
    def __init__(self, file=':memory:'):
        self.con = duckdb.connect(file)
        self.con.sql('create table if not exists t (a text)')
    def add(self, text):
        self.con.execute('insert into t values (?)', [text])
        return self
    def __str__(self):
        return str(self.con.sql('select count(*) from t').fetchall()[0][0])"""


def lacking(words, text):
    return [each for each in words if each not in text]


def refusal(notebook, *cells):
    notebook.run(*cells)
    return notebook.fails("%prompt export server.py")


@pytest.fixture
def asking(notebook, provider):
    notebook.run(f"URL = {provider.url + '/v1'!r}", ASKING)
    return provider


def test_each_needed_call_is_quoted_before_anything_runs_and_each_way_out_works(notebook, asking, folder):
    cells = ["A = ask('a')\nscratch = ask('b')", "X = [A]\nfor text in 'c':\n    print(text)\n    X.append(ask(text))"]
    error = refusal(notebook, *cells, USES_X)
    words = ["line 1: A = ask('a')  (sends data to 127.0.0.1:", "line 4: X.append(ask(text))", "#| freeze", "#| keep"]
    assert (lacking(words, error), "scratch" in error, len(asking.requests)) == ([], False, 3)
    notebook.run(f"#| freeze\n{cells[0]}", f"#| keep\n{cells[1]}")
    asking.requests.clear()
    report = notebook.export("--strict")[0]
    assert lacking(["reach outside the server", "line 5: X.append(ask(text))  (sends data to"], report) == []
    assert (len(asking.requests), imported(folder / "server.py").kit.get("p").text) == (1, notebook.get("p"))


def test_each_needed_write_is_quoted_and_not_made_again(notebook, folder):
    cells = [
        "import polars, sqlite3\nA = open('log.txt', 'a').write('.')",
        "def save():\n    polars.DataFrame({'a': [1]}).write_parquet('a.parquet')\n    return 1\nB = save()",
        "db = sqlite3.connect('a.db')\ndb.execute('create table t (a)')",
        "C = db.execute('delete from t').rowcount\ndb.commit()\nX = A, B, C",
    ]
    error = refusal(notebook, *cells, USES_X)
    assert lacking(["line 2: A = ", "(writes log.txt)", "B = save()  (writes a.parquet)", "line 1: C = "], error) == []
    assert ("connect" in error, (folder / "log.txt").read_text()) == (False, ".")


def test_a_fetch_a_program_and_a_database_are_only_listed(notebook, provider):
    fetching = f"import http.client\nline = http.client.HTTPConnection({provider.url[7:]!r})"
    notebook.run(fetching, "def get():\n    line.request('GET', '/')\n    return len(line.getresponse().read())")
    notebook.run("import sqlite3, subprocess\nA = get()\nB = subprocess.call('true')\nC = sqlite3.connect('a.db')")
    notebook.run("X = A, B, C.execute('select 1').fetchall()", USES_X)
    expected = ["A = get()  (fetches from 127.0.0.1", "(starts a program)", "(connects to a.db)"]
    assert lacking(expected, notebook.export("--strict")[0]) == []


def test_a_paid_call_that_only_used_needed_objects_is_left_out_in_silence(notebook, asking):
    counting = "CACHE = {}\ndef search(text):\n    CACHE[text] = ask(text)\n    return len(store.con.sql('from t'))"
    notebook.run(
        STORE,
        "store = Store().add('a')",
        counting,
        "found = search('scratch')\nask('scratch')",
    )
    notebook.run("%%prompt p text=a\ntext: str\nglobal search\n---\n{{ search(text) }}")
    assert "scratch" not in notebook.export("--strict")[1]


def test_a_paid_call_that_fills_a_store_in_memory_is_needed(notebook, asking):
    error = refusal(notebook, STORE, "X = Store()", "X.add(ask('a'))", USES_X)
    assert lacking(["line 1: X.add(ask('a'))", "Build it on disk in one cell, and open it in another"], error) == []


def test_a_paid_call_that_turns_out_to_matter_is_named_and_not_repeated(notebook, asking):
    error = refusal(notebook, "X = []\ndef note(text):\n    X.append(ask(text))\n    return 1", "n = note('a')", USES_X)
    assert (lacking(["not run again", "line 1: n = note('a')", "#| freeze"], error), len(asking.requests)) == ([], 1)


def test_harmless_lines_fill_what_cannot_be_seen_into_unless_they_need_what_cannot_run(notebook, asking, folder):
    filling = "con = duckdb.connect()\ncon.sql('create table t (a int)')\ncursor = con.cursor()"
    notebook.run("import duckdb, random", filling, "made = cursor.execute('insert into t values (1)')")
    scratch = [
        "rows = con.sql('select 1 as scratch').df()\nprint(con.table('t'), 'scratch')",
        "scratch = ask('a')\nother = con.values([scratch])",
        "scratch = random.random()\nother = con.values([scratch])",
        "scratch = open('gone.txt').read()\nother = con.values([scratch])",
        "con.sql(\"copy t to 'scratch.csv'\")",
    ]
    (folder / "gone.txt").touch()
    notebook.run(*scratch, "%%prompt p\nn: int\nglobal con\n---\nA{{ con.sql('from t').fetchall() if n == 7 }}")
    (folder / "gone.txt").unlink()
    assert "scratch" not in notebook.export("--strict")[1]
    with on_stdio(folder / "server.py") as client:
        assert client.text("p", n="7") == notebook.get("p", n=7) != "A"


def test_a_line_that_writes_only_in_the_server_is_stopped(notebook, folder):
    (folder / "a.txt").write_text("A")
    notebook.run("import os\nX = os.path.exists('a.txt') or bool(open('a.txt', 'w'))", USES_X)
    (folder / "a.txt").unlink()
    error = notebook.fails("%prompt export server.py")
    assert (lacking(["writes a.txt, so it was stopped", "line 2: X = "], error), (folder / "a.txt").exists()) == ([], 0)


def test_verification_stops_at_a_file_that_compiled_code_changed(notebook, folder):
    (folder / "a.csv").write_text("A")
    notebook.run("import os, polars\nX = os.path.exists('a.csv') or polars.DataFrame([1]).write_csv('a.csv')", USES_X)
    (folder / "a.csv").unlink()
    assert lacking(["writes a.csv", "check the file", "line 2: X = "], notebook.fails("%prompt export server.py")) == []


@pytest.mark.parametrize("opening", ["con = duckdb.connect('a.duckdb')", "con = None"], ids=["start", "request"])
def test_a_locked_database_is_named_with_a_fix_that_works(notebook, opening):
    building = "import duckdb\nbuilder = duckdb.connect('a.duckdb')\nbuilder.sql('create table t as select 7')"
    using = "def X():\n    return (con or duckdb.connect('a.duckdb')).sql('from t').fetchall()"
    error = refusal(notebook, building, opening, using, USES_X.replace("X }}", "X() }}"))
    assert lacking(["holds the lock", "read_only=True"], error) == []
    notebook.run("builder.close()\ncon and con.close()", "con = duckdb.connect('a.duckdb', read_only=True)")
    notebook.export("--strict")


SHELF = """import duckdb, os
MODEL = duckdb.connect()
class Shelf:
    def __init__(self, place, model):
        self.place, self.model = place, model
    def fill(self):
        os.mkdir(self.place)
        self.model.values([1]).to_csv(os.path.join(self.place, os.urandom(4).hex()))
    def clear(self):
        for name in os.listdir(self.place) if os.path.exists(self.place) else ():
            self.model.values([0]).to_csv(os.path.join(self.place, name))"""


@pytest.mark.parametrize(
    "resetting",
    ["if os.path.exists('db'):\n    Shelf('db', MODEL).clear()", "old = Shelf('db', MODEL)\nold.clear()"],
    ids=["a branch that did not run", "a call that found nothing"],
)
def test_what_would_empty_a_store_that_was_built_since_is_not_taken_for_harmless(notebook, folder, resetting):
    notebook.run(SHELF, resetting, "Shelf('db', MODEL).fill()", "X = Shelf('db', MODEL)")
    notebook.run(USES_X.replace("X }}", "X.place }}"))
    assert ".clear()" not in notebook.export("--strict")[1]
    assert [each.read_text() for each in (folder / "db").iterdir()] == ["col0\n1\n"]


def test_a_store_that_was_opened_again_keeps_what_fills_its_memory_and_no_query(notebook):
    using = (
        "X = Shelf('db', MODEL)\ninner = X\nscratch = inner.model.values([1])\nX.model.sql('create table t (a int)')"
    )
    notebook.run(
        SHELF, "Shelf('db', MODEL).fill()", using + ";", USES_X.replace("X }}", "X.model.table('t').columns }}")
    )
    assert "scratch" not in notebook.export("--strict")[1]


def test_verification_does_not_change_a_file_a_second_time(notebook, folder):
    (folder / "a.csv").write_text("A")
    writing = "X = os.path.exists('a.csv') or os.system('echo run >> runs.txt')"
    notebook.run("import os\nBIG = list(range(99_999))\nn = sum(BIG)", writing + " or len(BIG)", USES_X)
    (folder / "a.csv").unlink()
    assert "check the file" in notebook.fails("%prompt export server.py")
    assert (folder / "runs.txt").read_text() == "run\n"


def test_a_loop_that_computes_and_saves_only_computes_in_the_server(notebook, folder):
    (folder / "a.txt").write_text("1\n2\n")
    loop = """for line in list(open('a.txt')):
    X.execute('insert into t values (?)', [line])
    with open('last.json', 'w') as file:
        json.dump(line, file)
    X.table('t').to_parquet('t.parquet')"""
    making = "import duckdb, json\nX = duckdb.connect()\nX.sql('create table t (a int)')"
    notebook.run(making, loop, USES_X.replace("X }}", "X.table('t').fetchall() }}"))
    assert lacking(["insert into", "last.json", "parquet"], notebook.export("--strict")[1]) == ["last.json", "parquet"]


def test_an_upload_through_a_session_that_keeps_cookies_is_left_out(notebook, provider):
    store = """import requests, time
class Store:
    def __init__(self):
        self.session = requests.Session()
    def add(self, url):
        time.sleep(1)
        self.session.post(url + '/v1/chat/completions', json={'model': 'm', 'messages': []})"""
    notebook.run(store, "X = Store()", f"X.add({provider.url!r})", USES_X.replace("X }}", "X.session.verify }}"))
    assert "X.add(" not in notebook.export("--strict")[1]


def test_what_an_older_thread_sends_meanwhile_is_not_laid_to_a_statement(notebook, asking):
    tracing = "import threading, time\nthreading.Timer(0.5, ask, ['a']).start()"
    notebook.run("ask('a')", tracing, "X = time.sleep(1.5) or 1", USES_X)
    assert len(asking.requests) == 2
    notebook.export("--strict")


def test_a_function_that_reads_a_database_can_be_handed_to_a_library(notebook):
    opening = "import sched, sqlite3\ndb = sqlite3.connect('a.db')\ndef read():\n    return db.execute('select 1')"
    using = USES_X.replace("X }}", "X.queue | length }}")
    notebook.run(opening, "X = sched.scheduler()", "X.enterabs(1, 1, read)", using)
    assert "X.enterabs" in notebook.export()[1]


def test_a_library_that_ran_before_the_extension_asks_for_a_restart(fresh_kernel):
    error = refusal(fresh_kernel, STORE, "X = Store()", "%load_ext prompt_kit", USES_X)
    assert lacking(["line 1: X = Store()", "Move `%load_ext prompt_kit` to the top"], error) == []


def test_a_call_that_ran_before_the_extension_is_stopped_before_it_is_sent(fresh_kernel, provider):
    cells = [f"URL = {provider.url + '/v1'!r}", ASKING, "X = ask('a')", "%load_ext prompt_kit", USES_X]
    error = refusal(fresh_kernel, *cells)
    assert (lacking(["so it was stopped", "line 1: X = ask('a')"], error), len(provider.requests)) == ([], 1)


def test_a_package_carries_the_tables_and_the_files_that_sql_names(capsys, folder):
    for name in ("a.csv", "part1.csv", "part2.csv", "c.csv", "unnamed.csv"):
        (folder / name).write_text("n\n1\n")
    queries = """import duckdb, pandas, polars as pl
frame, NAME = pandas.DataFrame(pl.DataFrame({'n': [1]}).filter(pl.col('n') > 0).rows()), 'c.csv'
query = "select count(*) from frame, 'a.csv', read_csv('part*.csv')"
X = duckdb.sql(query).fetchall() + duckdb.sql(f"from '{NAME}'").fetchall()"""
    notebook = write_notebook(folder / "n.ipynb", queries, USES_X)
    status, printed, error = command(capsys, "export", notebook, "--as", "package", "-o", folder.parent / "out")
    assert status == 0, error
    assert "carries: a.csv, c.csv, part1.csv, part2.csv\n" in printed


WITH_AN_ID = "import argparse, uuid\nX = argparse.Action(['a'], str(uuid.uuid4()))"


def test_a_random_id_inside_a_librarys_object_does_no_harm_if_no_answer_shows_it(notebook):
    notebook.run(WITH_AN_ID, USES_X.replace("X }}", "X.option_strings }}"))
    assert "Wrote" in notebook.export("--strict")[0]


def test_one_that_an_answer_shows_is_refused_until_it_is_frozen(notebook, folder):
    showing = "%%prompt p\nglobal X, KEPT\n---\n{{ X.dest }} {{ KEPT is defined }}"
    error = refusal(notebook, "#| keep\nimport duckdb\nKEPT = duckdb.connect()", WITH_AN_ID, showing)
    assert lacking(["differently at each start", "line 2: X = argparse", "#| freeze"], error) == []
    notebook.run(f"#| freeze\n{WITH_AN_ID}")
    notebook.export("--strict")
    assert imported(folder / "server.py").kit.get("p").text == notebook.get("p")
