"""Nested data keeps its structure when it is printed."""

import ast
import gc
import random
import sqlite3
import weakref
from collections import defaultdict, deque, namedtuple
from contextlib import closing
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import PurePosixPath
from uuid import UUID

import numpy as np
import pandas as pd
import pytest
import sqlalchemy
from pydantic import BaseModel

from prompt_kit import Collection, later

ROWS = [("DE", None, 3), ("FR", "a, b\nc", 4)]
PRINTED = r"('DE', None, 3), ('FR', 'a, b\nc', 4)"
Sale = namedtuple("Sale", "land note")
Size = Enum("Size", {"BIG": "big"})
DAY = date(2024, 1, 2)


@dataclass
class Order:
    note: str | None


@dataclass
class Login:
    since: object
    password: str = field(default="hidden", repr=False)


@dataclass
class Masked(Login):
    def __repr__(self):
        return "Masked(since=?)"


class Visit(BaseModel):
    day: date
    size: Size


class Item(BaseModel):
    name: str
    count: int


@pytest.mark.parametrize(
    ("value", "printed"),
    [
        (["a", None, "b, c", 1.5], "a, , b, c, 1.5"),
        (np.array([1, 2]), "1, 2"),
        *((rows, PRINTED) for rows in (ROWS, tuple(ROWS), set(ROWS), deque(ROWS), (row for row in ROWS))),
        ([None, "a", [1], (), (2,), set(), {3, 1}], "None, 'a', [1], (), (2,), set(), {1, 3}"),
        ({"a": 1}.items(), "('a', 1)"),
        ([{"a": None}, {"a": ({"z", "y"},)}], "{'a': None}, {'a': ({'y', 'z'},)}"),
        (defaultdict(list, a=[Sale("DE", None)]), "{'a': [Sale(land='DE', note=None)]}"),
        (Sale("DE", None), "Sale(land='DE', note=None)"),
        ([Order("a, b"), None], "Order(note='a, b'), None"),
        ([Item(name="a", count=1)], "Item(name='a', count=1)"),
        ([(DAY, Decimal("1.50"), PurePosixPath("a, b"), Size.BIG, b"x")], "('2024-01-02', 1.50, 'a, b', 'big', b'x')"),
        ({UUID(int=0): timedelta(1)}, "{'00000000-0000-0000-0000-000000000000': '1 day, 0:00:00'}"),
        ([Login(DAY), Masked(DAY)], "Login(since='2024-01-02'), Masked(since=?)"),
        (Login(Size.BIG), "Login(since='big')"),
        ([Visit(day=DAY, size=Size.BIG)], "Visit(day='2024-01-02', size='big')"),
        ([DAY, Decimal("1.50")], "2024-01-02, 1.50"),
        (np.arange(4).reshape(2, 2), "[0, 1], [2, 3]"),
        ({"a": np.array(["x, y"]), "b": np.str_("z"), "c": np.int64(1)}, "{'a': ['x, y'], 'b': 'z', 'c': 1}"),
        ([np.arange(2000)], str(list(range(2000)))),
        (np.array([("a", 1)], dtype="U1,i4"), "('a', 1)"),
        (np.array(["2025-01-31"], dtype="datetime64[ns]"), "2025-01-31T00:00:00.000000000"),
        ([pd.DataFrame({"a": [1, None]})], "[{'a': 1.0}, {'a': None}]"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_how_it_prints(text, value, printed):
    assert text("{{ value }}", globals={"value": value}) == printed


def test_join_keeps_each_row(text):
    assert text("{{ rows | join('; ') }}", globals={"rows": ROWS}) == PRINTED.replace("), (", "); (")
    mixed = ["a", None, DAY, ["b", DAY]]
    assert text("{{ rows | join('; ') }}", globals={"rows": mixed}) == "a; ; 2024-01-02; ['b', '2024-01-02']"
    assert text("{{ rows | join('; ', 'a') }}", globals={"rows": [{"a": [1, 2]}, {"a": [3]}]}) == "[1, 2]; [3]"


def test_a_row_that_holds_itself(text):
    row = Login([])
    row.since.append(row)
    assert text("{{ [row] }}", globals={"row": row}) == "Login(since=[...])"


def test_a_class_that_was_shown_can_be_freed(text):
    kind = type("Old", (), {"name": "a", "__str__": lambda self: "b"})
    rows, alive = [kind()], weakref.ref(kind)
    assert text("{{ rows[0].name }} {{ rows }} {{ rows | join }}", globals={"rows": rows}) == "a b b"
    rows.clear()
    del kind
    gc.collect()
    assert alive() is None


def test_rows_from_a_database(text):
    query = f"select null as a, '{'x' * 999}' as a"
    with closing(sqlite3.connect(":memory:")) as db:
        db.row_factory = sqlite3.Row
        rows = db.execute(query).fetchall()
    assert text("{{ rows }} {{ rows[0] }}", globals={"rows": rows}) == " ".join(
        [f"{{'a': None, 'a': '{'x' * 999}'}}"] * 2
    )
    engine = sqlalchemy.create_engine("sqlite://")
    with engine.connect() as connection:
        rows = connection.exec_driver_sql(query).all()
    engine.dispose()
    assert text("{{ rows }}", globals={"rows": rows}) == f"Row(a=None, a='{'x' * 999}')"


def test_any_nested_value_can_be_read_back(text):
    chance = random.Random(3)

    def made(depth):
        if not depth or chance.random() < 0.3:
            return chance.choice([None, "", "None", "a, b", "'), ('", "\n", 1, 2.5, True])
        items = [made(depth - 1) for _ in range(chance.randrange(3))]
        return chance.choice([items, tuple(items), dict(enumerate(items))])

    for _ in range(100):
        value = [made(3), [made(3)]]
        assert ast.literal_eval(f"[{text('{{ value }}', globals={'value': value})}]") == value


NAMES, CELLS = ["city", "note"], [("Oslo", "a|b\nc"), ("Rome", None)]


class Column:
    def __init__(self, cells):
        self.to = list(cells)

    def __len__(self):
        return len(self.to)

    def to_pylist(self):
        return self.to


class PolarsTable:
    columns = NAMES

    def iter_rows(self):
        return iter(CELLS)


class ArrowTable:
    column_names, columns = NAMES, tuple(map(Column, zip(*CELLS, strict=True)))
    itercolumns = to_pandas = None


class Relation:
    columns, to_arrow_table = NAMES, None

    def select(self, _what):
        return self

    def fetchall(self):
        return CELLS


def sent(template, **variables):
    kit = Collection()
    kit.add_template("p", template, globals=variables)
    return kit.get("p").text


@pytest.mark.parametrize("table", [PolarsTable(), ArrowTable(), Relation()])
def test_a_table_of_another_library_is_sent_whole(table):
    whole = "| city | note |\n|---|---|\n| Oslo | a\\|b\\nc |\n| Rome |  |"
    for use in ("t", "t | string", "'' ~ t", "t | safe", "'%s' % t", "'%s' % (t,)", "'{}'.format(t)"):
        assert sent(f"{{{{ {use} }}}}", t=table) == whole
    assert sent("{{ t | tojson }}", t=table) == '[{"city": "Oslo", "note": "a|b\\nc"}, {"city": "Rome", "note": null}]'
    assert sent("{{ [t] }}", t=table) == "[{'city': 'Oslo', 'note': 'a|b\\nc'}, {'city': 'Rome', 'note': None}]"


def test_a_column_of_another_library_is_sent_whole():
    assert sent("{{ c }} {{ c | tojson }}", c=Column(range(3))) == "0, 1, 2 [0, 1, 2]"


class AnswersToAnyName:
    """As `polars.col` does."""

    def __getattr__(self, name):
        return self

    def __bool__(self):
        raise TypeError("ambiguous")

    def __call__(self, name="none"):
        return [name]

    def __str__(self):
        return "col"


class RaisesAtAnyName(AnswersToAnyName):
    def __getattr__(self, name):
        raise KeyError(name)


@pytest.mark.parametrize("kind", [AnswersToAnyName, RaisesAtAnyName])
def test_an_object_with_its_own_getattr_can_be_called_and_shown(kind):
    col = kind()
    template = "{{ col('a') }} {{ col }} {{ [col] | join }} {{ '%s' | format(col) }} {{ late }}"
    assert sent(template, col=col, late=later(col)) == "a col col col none"
