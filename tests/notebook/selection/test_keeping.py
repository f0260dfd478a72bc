"""Each route by which a statement can change what a prompt needs, and each look-alike that changes nothing.

A line that ends in `# in` must be in the export, and one that ends in `# out` must not. The prompt calls `show`.
One that ends in `# late` is out of the tracker's sight, and is kept once verification has found a difference. So is
each `# in` line when the case is read from its source alone, as for cells that ran before `%load_ext`.
"""

import re
import textwrap

import pytest
from selecting import selected

PROMPT = "%%prompt p --quiet\nglobal show\n---\n{{ show() }}"
AUTHORS_PART = """
def _authors_part():
    from prompt_kit.export.writing.author_part import AuthorPart
    from prompt_kit.notebook.selection.selection import Selector
    session = get_ipython().prompt_kit_magics.session
    selection = Selector(session).select()
    return AuthorPart(session, selection, thin=True).source
"""

OBJECTS = {
    "a loop that skips": """
        X = []
        for n in range(4):
            if n % 2:
                continue  # in
            X.append(n)
        show = lambda: X
    """,
    "another name": """
        X = ['a']
        other = X
        other.append('b')  # in
        copy = list(X)
        copy.append('c')  # out
        show = lambda: X""",
    "a part": """
        X = {'a': [], 'b': {}}
        part = X['a']
        part.append(1)  # in
        X.get('b')['k'] = 2  # in
        holder = {'x': X}
        holder['n'] = 1  # out
        show = lambda: X""",
    "a list that is put in while it equals the old one": """
        X, A = {'k': []}, []
        def put(table, items):
            table['k'] = items
        put(X, A)  # in
        A.append(1)  # in
        show = lambda: X""",
    "a loop's variable": """
        A, B, C = [], [], []
        for each in (A, B):
            each.append(1)  # in
        for each in [C]:
            each.append(2)  # out
        [each.append(3) for each in (A,)]  # in
        show = lambda: A""",
    "helpers": """
        X = []
        def add(items, word):
            items.append(word)
            return len(items)
        def add_twice(word):
            return add(X, word) + add(X, word)
        def size(items):
            items = list(items)
            items.append(None)
            return len(items)
        def table():
            return X
        n = add_twice('a')  # in
        m = size(X)  # out
        table().append('b')  # in
        list(map(add_twice, 'cd'))  # in
        show = lambda: X""",
    "a global that a function rebinds": """
        X = 1
        def reset():
            global X
            X = 2
        done = reset()  # in
        show = lambda: X""",
    "a closure": """
        def make():
            items = []
            return items.append, lambda: items
        add, show = make()
        add(1)  # in""",
    "methods": """
        class Store:
            def __init__(self):
                self.rows = []
            def put(self, row):
                self.rows.append(row)
            def report(self):
                return len(self.rows)
        store = Store()
        store.put(1)  # in
        n = store.report()  # out
        store.report()  # out
        show = lambda: store.rows""",
    "decorators": """
        R, OTHER = {}, {}
        def register(name):
            def add(f):
                R[name] = f
                return f
            return add
        @register('a')  # in
        def a(): return WORD
        def b(): return 2  # out
        WORD = 'late'  # in
        show = lambda: R['a']()""",
    "a class's attribute that ends in an underscore": """
        class Model:
            weights_ = {}
        def fit(kind):
            kind.weights_['a'] = 1
        fit(Model)  # in
        show = lambda: Model.weights_""",
    "a method that is passed as a value": """
        from collections import deque
        def take(pop):
            return pop(deque([1, 2]))
        X = take(deque.pop)
        take(deque.popleft)  # out
        show = lambda: X""",
    "weak and context-local holders": """
        import contextvars, weakref
        class Tag:
            known = weakref.WeakValueDictionary()
            def __init__(self, name):
                Tag.known[name] = self
        cat = Tag('cat')  # in
        TONE = contextvars.ContextVar('tone', default='plain')
        TONE.set('formal')  # in
        show = lambda: (list(Tag.known), TONE.get())""",
    "subclasses": """
        class Base: pass
        class A(Base): pass  # in
        show = lambda: [each.__name__ for each in Base.__subclasses__()]""",
    "iterators": """
        rows = iter([1, 2, 3, 4])
        next(rows)  # in
        numbers = (n for n in range(9))
        for n in numbers:  # in
            break
        X = list(rows) + list(numbers)
        show = lambda: X""",
    "a file that is read in steps": """
        from pathlib import Path
        Path('t.txt').write_text('head\\nrow')  # out
        file = open('t.txt')
        file.readline()  # in
        X = file.read()
        show = lambda: X""",
    "library functions": """
        import heapq, json, random
        X = [3, 1]
        heapq.heappush(X, 0)  # in
        random.Random(1).shuffle(X)  # in
        text = json.dumps(X)  # out
        print(X.pop())  # in
        print(X)  # out
        show = lambda: X""",
    "tables": """
        import pandas as pd
        T = pd.DataFrame({'a': [2, 1, None], 'b': list('xyz')})
        def clean(table):
            table['b'] = table['b'].str.upper()
        def summary(table):
            table = table.copy()
            table['c'] = 1
            return table
        clean(T)  # in
        report = summary(T)  # out
        T.groupby('b').size()  # out
        T.to_csv('t.csv')  # out
        part = T[T.a > 1]
        part['c'] = 1  # out
        same = T
        same.loc[0, 'a'] = 5  # in
        T.dropna(inplace=True)  # in
        show = lambda: T""",
    "arrays, small and large": """
        import numpy as np
        A, LARGE = np.zeros(4), np.zeros(3_000_000)
        view = A[:2]
        view[0] = 1  # in
        def mark(array):
            array[7] = 1
        mark(LARGE)  # in
        tail = LARGE[-5:]
        tail += 1  # late
        doubled = LARGE * 2
        doubled[0] = 1  # out
        LARGE.sum()  # out
        show = lambda: (A, LARGE)""",
    "a row of a long list": """
        ROWS = [{'n': n} for n in range(50_000)]
        row = ROWS[31_337]
        row['n'] = 0  # late
        total = sum(each['n'] for each in ROWS)  # out
        show = lambda: ROWS""",
    "a generator of numbers": """
        import numpy as np
        rng = np.random.default_rng(0)
        unused = rng.normal()  # in
        X = rng.normal()
        later = rng.normal()  # out
        show = lambda: X""",
    "a library's object that is made and used at once": """
        from configparser import ConfigParser
        def fill(config):
            config.clear()
        fill(ConfigParser())  # out
        ConfigParser().add_section('a')  # out
        show = lambda: ConfigParser()""",
    "a function under another name": """
        measure = len
        def size(items):
            return measure(items)
        size('a')  # out
        def measure(items): return 0
        show = lambda: size('b')""",
    "a library's object": """
        import configparser
        config = configparser.ConfigParser()
        config.add_section('a')  # in
        config.sections()  # out
        show = lambda: config.sections()""",
}
IN_A_KERNEL = {
    "a magic on a path that never ran": """
        try:
            import json
        except ImportError:
            !pip install json  # out
            import json
        show = lambda: json""",
    "the environment": """
        import os
        os.environ['PK_A'] = 'old'  # out
        os.environ['PK_A'] = 'new'  # in
        def configure():
            os.environ['PK_B'] = 'b'
        configure()  # in
        os.environ['PK_MAX_TOKENS_A'] = '9'  # in
        os.environ['PK_OTHER_TOKEN'] = 'for a trial'  # out
        show = lambda: os.getenv('PK_A') + os.getenv('PK_B')""",
    "an environment that nothing reads": """
        import os
        os.environ['PK_UNREAD'] = 'a'  # out
        show = lambda: 1""",
    "the working folder": """
        import os
        os.mkdir('data')  # out
        os.chdir('data')  # in
        show = lambda: os.listdir()""",
    "a seed": """
        import random
        random.random()  # out
        random.seed(1)  # out
        random.seed(0)  # in
        random.choice('ab')  # in
        X = random.random()
        random.choice('cd')  # out
        show = lambda: X""",
    "NumPy's seed, and a library that draws from it": """
        import numpy as np, pandas as pd
        np.random.seed(0)  # in
        pd.Series([1, 2, 3]).sample(2)  # in
        X = np.random.rand()
        show = lambda: X""",
    "options": """
        import decimal, locale, numpy as np, pandas as pd
        np.set_printoptions(precision=3)  # in
        pd.options.display.precision = 3  # in
        decimal.getcontext().prec = 11  # in
        show = lambda: str(pd.Series([decimal.Decimal(1) / 3]))""",
    "options that nothing reads": """
        import pandas as pd
        pd.set_option('display.precision', 4)  # out
        show = lambda: 1""",
    "a library's own table": """
        import mimetypes, time
        mimetypes.add_type('text/x-team', '.team')  # in
        time.sleep(0)  # out
        show = lambda: (mimetypes.guess_type('a.team'), time)""",
    "a local module": """
        import pathlib, sys
        pathlib.Path('lib').mkdir()  # out
        pathlib.Path('lib/team_notes.py').write_text('N = []\\ndef note(x): N.append(x)\\ndef notes(): return N')
        sys.modules.pop('team_notes', None)
        sys.path.insert(0, str(pathlib.Path('lib').resolve()))  # in
        from team_notes import note
        note(1)  # in
        from team_notes import notes as show""",
}
STRINGS = {
    "a query, a type and eval": """
        import pandas as pd
        LIMIT = 4  # in
        class Item: pass  # in
        STEP = 2  # in
        n = 9  # out
        QUERY = 'n > @LIMIT'
        def show(items: list['Item'] = ()):
            return pd.DataFrame({'n': [5]}).query(QUERY), eval('STEP')""",
}
DATABASES = {
    "a schema that an ORM reads": """
        from sqlalchemy import create_engine
        from sqlalchemy.ext.automap import automap_base
        engine, Base = create_engine('sqlite:///orm.db'), automap_base()
        Base.prepare(autoload_with=engine)  # in
        show = lambda: Base.classes.keys()""",
    "a write above a needed line in a try": """
        import sqlite3
        db = sqlite3.connect('log.db')
        try:
            db.execute('create table t (a)')  # out
            db.commit()  # out
            X = 1
        except sqlite3.Error:
            X = 0
        show = lambda: X""",
    "one in memory": """
        import sqlite3, pandas as pd
        db = sqlite3.connect(':memory:')
        db.execute('create table t (a)')  # in
        cursor = db.cursor()
        cursor.execute('insert into t values (1)')  # in
        pd.DataFrame({'a': [2]}).to_sql('u', db)  # in
        db.execute('select * from t').fetchall()  # out
        peek = pd.read_sql('select * from t', db)  # out
        db.row_factory = sqlite3.Row  # in
        db.create_function('twice', 1, lambda n: 2 * n)  # in
        show = lambda: db.execute('select a from t').fetchall()""",
    "one in a file": """
        import sqlite3
        db = sqlite3.connect('shop.db')
        cursor = db.cursor()
        cursor.execute('create table t (a)')  # out
        cursor.executemany('insert into t values (?)', [(1,), (2,)])  # out
        db.commit()  # out
        cursor.execute('select 0')  # out
        cursor.execute('select a from t')  # in
        cursor.fetchone()  # in
        X = cursor.fetchall()
        show = lambda: (X, cursor)""",
}
BLOCKS = {
    "a loop that also reports": """
        import time
        ROWS, log = [{}, {}], []
        def upload(row):
            open('sent.txt', 'w').write(str(row))
        for row in ROWS:
            row['n'] = 1  # in
            upload(row)  # out
            log.append(row)  # out
            time.sleep(0)  # in
            if not row:
                break  # in
            elif log:  # out
                print(row)
        show = lambda: ROWS""",
    "a file that a kept block writes": """
        with open('a.txt', 'w') as file:
            X = 1
            file.write('a')  # out
        show = lambda: X""",
    "an error that steers": """
        def check(n):
            assert n
        try:
            check(0)  # in
            X = 1
        except AssertionError:
            print('no')  # out
            X = 2
        try:
            Y = 1
            check(1)  # out
        except AssertionError:
            pass
        show = lambda: X + Y""",
}
CASES = OBJECTS | STRINGS | DATABASES | BLOCKS
RESTORING = """
import sys
for module, line in [('numpy', 'set_printoptions(precision=8)'), ('pandas', 'reset_option("display.precision")')]:
    if module in sys.modules:
        eval(f'sys.modules[module].{line}')
__import__('decimal').getcontext().prec = 28
[__import__('os').environ.pop(name) for name in list(__import__('os').environ) if name.startswith('PK_')]
"""


def authors_part(notebook):
    notebook.run(AUTHORS_PART, silent=True)
    return notebook.value("_authors_part()")


def misplaced(source, exported, sides="in|out"):
    marked = re.findall(rf"^\s*(.*?)  # ({sides})$", source, re.MULTILINE)
    assert "  # " in source
    lines = [line.strip().partition("  #")[0] for line in exported.split("\n")]
    return [f"{line} should be {side}" for line, side in marked if (line in lines) != (side != "out")]


@pytest.mark.parametrize("name", CASES)
def test_what_changed_needed_state_is_kept_and_nothing_else(folder, monkeypatch, name):
    monkeypatch.chdir(folder)
    source = textwrap.dedent(CASES[name])
    assert misplaced(source, selected(source, watched=True)) == []
    for watched in (True, False):
        (folder / str(watched)).mkdir()
        monkeypatch.chdir(folder / str(watched))
        assert misplaced(source, selected(source, watched=watched, widely=True), "in|late") == []


@pytest.mark.parametrize("name", IN_A_KERNEL)
def test_so_is_what_changed_the_process(notebook, name):
    source = textwrap.dedent(IN_A_KERNEL[name])
    notebook.run(source, PROMPT)
    watched = authors_part(notebook)
    notebook.forget_observations()
    unwatched = authors_part(notebook)
    notebook.run(RESTORING, silent=True)
    assert misplaced(source, watched) == []
    assert misplaced(source, unwatched) == []


@pytest.mark.parametrize(
    "source",
    [
        "DATA = [1]\ndef total():\n    return sum(DATA)\nX = total()\nDATA = [2]  # out\nshow = lambda: X",
        "import operator\nX = []\noperator.methodcaller('append', 1)(X)  # in\nshow = lambda: X",
        "X = [-1]\nchange = eval('lambda items: items.__setitem__(0, -2)')\nchange(X)  # in\nshow = lambda: X",
        "X = [1]\nexec('X[0] = 1.0')  # in\nglobals()['Y'] = 2  # in\nshow = lambda: (X, Y)",
        "from collections import defaultdict\nX = defaultdict(list)\nX['read']  # in\nshow = lambda: X",
        "import configparser\nX = configparser.ConfigParser()\nX.read_string('[a]')  # in\nshow = lambda: X",
    ],
)
def test_what_no_source_shows_is_seen(source):
    assert misplaced(source, selected(source, watched=True)) == []


def test_a_trial_stays_out_with_what_it_feeds_and_a_loop_with_other_work_stays(notebook):
    setup = """from prompt_kit import kit
class Client:
    calls = 0
    def chat(self, text):
        self.calls += 1
client, SEEN = Client(), []
def ask():
    return client.chat(kit.get('p').text)
show = lambda: (client, SEEN)"""
    trials = """text = kit.get('p').text  # out
client.chat(text)  # out
ask()  # out
for n in range(2):
    SEEN.append(n)  # in
    client.chat(kit.get('p').text)  # out"""
    notebook.run(setup, PROMPT, trials)
    assert misplaced(trials, authors_part(notebook)) == []


def test_rows_that_an_orm_saved_are_not_saved_again(notebook):
    setup = """from sqlalchemy import Column, Integer, create_engine
from sqlalchemy.orm import Session, declarative_base
Base = declarative_base()
class Row(Base):
    __tablename__ = 'row'
    n = Column(Integer, primary_key=True)
engine = create_engine('sqlite:///rows.db')
Base.metadata.create_all(engine)  # out
session = Session(engine)
try:
    row = Row()
    session.add(row)  # out
    session.commit()  # out
except OSError:
    session.rollback()
show = lambda: session.query(Row).count()"""
    notebook.run(setup, PROMPT)
    assert misplaced(setup, authors_part(notebook)) == []


def test_a_change_between_cells_is_laid_to_no_statement(notebook):
    notebook.run("X = []\ndef show():\n    X.append(1)", PROMPT)
    notebook.get("p")
    notebook.run("size = len(X)  # out")
    assert "size" not in authors_part(notebook)


def test_watching_keeps_no_value_alive(notebook):
    notebook.run("import weakref\nclass Large: pass\nX = [Large()]\nalive = weakref.ref(X[0])")
    assert notebook.run("if X:\n    X = None\n    print(alive())").stdout == "None\n"
