"""Lets requests, which run on worker threads, use a SQLite connection that was opened on another."""

import functools
import sqlite3
import sys
from typing import Any

_BEFORE_CHECK_SAME_THREAD = 4
"""How many parameters of `sqlite3.connect` come before that one."""


def share_new_connections() -> None:
    """Makes `check_same_thread=False` the default, where SQLite was built to do its own locking."""
    if sqlite3.threadsafety != 3 or hasattr(sqlite3.connect, "shares_connections"):
        return
    original = sqlite3.connect

    @functools.wraps(original)
    def connect(*given: Any, **options: Any) -> Any:
        if len(given) <= _BEFORE_CHECK_SAME_THREAD:
            options.setdefault("check_same_thread", False)
            if sys.version_info >= (3, 12):  # There, two threads can be handed one cached statement.
                options.setdefault("cached_statements", 0)
        return original(*given, **options)

    vars(connect)["shares_connections"] = True
    sqlite3.connect = sqlite3.dbapi2.connect = connect
