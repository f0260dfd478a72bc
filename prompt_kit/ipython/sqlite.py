"""Lets requests use the SQLite connections that a notebook opened before it loaded the extension.

Python takes `check_same_thread` only when a connection opens, and one to `:memory:` cannot be opened again.
So the flag is cleared in the object itself, at a place that is found by comparing two connections of our own.
"""

import ctypes
import gc
import sqlite3
from contextlib import closing
from functools import cache

from ..runtime.sqlite import share_new_connections


@cache  # Once is enough, since later connections are opened shared, and the search goes through every object.
def share_connections() -> None:
    share_new_connections()
    if sqlite3.threadsafety == 3 and (flag := _place_of_flag()) is not None:
        for each in gc.get_objects():
            if issubclass(type(each), sqlite3.Connection):
                _fields(each)[flag] = 0


def _place_of_flag() -> int | None:
    with (
        closing(sqlite3.Connection(":memory:", check_same_thread=True)) as tied,
        closing(sqlite3.Connection(":memory:", check_same_thread=False)) as free,
    ):
        pairs = zip(_fields(tied), _fields(free), strict=True)
        places = [place for place, pair in enumerate(pairs) if pair == (1, 0)]
    return places[0] if len(places) == 1 else None


def _fields(connection: sqlite3.Connection) -> "ctypes.Array[ctypes.c_int]":
    count = sqlite3.Connection.__basicsize__ // ctypes.sizeof(ctypes.c_int)
    return (ctypes.c_int * count).from_address(id(connection))
