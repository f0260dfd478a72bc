"""What a database connection holds in this process. What it has written to a file is there for any other."""

import ast
import hashlib
import sqlite3
from contextlib import closing, suppress
from typing import Any

from .classes import has, is_a
from .modules import inherited, package_of


def _rows(connection: sqlite3.Connection, query: str) -> list[Any]:
    with closing(sqlite3.Cursor(connection)) as cursor:  # Not `cursor()`, which would apply the author's row factory.
        return cursor.execute(query).fetchall()


def sqlite_state(connection: sqlite3.Connection, *, exact: bool) -> list[Any]:
    """Reads no file, which another connection may have locked."""
    try:
        databases = _rows(connection, "pragma database_list")
    except sqlite3.ProgrammingError:
        return ["closed"]
    state: list[Any] = [inherited(connection, name) for name in ("row_factory", "text_factory", "isolation_level")]
    for _, name, file in databases:
        if file:  # Rows that are not committed are in no file.
            state.append(exact and inherited(connection, "in_transaction"))
        elif exact and name == "main":
            state.append(hashlib.sha256(repr(_tables(connection)).encode("utf-8", "surrogatepass")).hexdigest())
        elif not exact and (version := _rows(connection, f'pragma "{name}".schema_version')[0][0]):
            state += [version, inherited(connection, "total_changes")]
    return state


def _tables(connection: sqlite3.Connection) -> list[Any]:
    schema = _rows(connection, "select type, name, sql from sqlite_master order by 1, 2")
    names = [str(name).replace('"', '""') for kind, name, _ in schema if kind == "table"]
    return [schema, *(_rows(connection, f'select * from "{name}"') for name in names)]


def opens_a_database(statement: ast.stmt) -> bool:
    """That may make its file, which is no write."""
    call = next((each.func for each in ast.walk(statement) if isinstance(each, ast.Call)), None)
    return getattr(call, "attr", getattr(call, "id", None)) == "connect" and not getattr(statement, "body", None)


def is_database(value: object) -> bool:
    """A connection or a cursor of any driver, or an engine or a session of SQLAlchemy."""
    return is_database_class(type(value))


def is_database_class(kind: type) -> bool:
    return any(all(has(kind, name) for name in names) for names in [("execute", "close"), ("raw_connection",)])


def is_in_memory(database: Any) -> bool | None:
    """None for a driver that the kit does not know."""
    with suppress(Exception):  # It is closed.
        if is_a(database, sqlite3.Cursor, sqlite3.Connection):
            connection = inherited(database, "connection") if is_a(database, sqlite3.Cursor) else database
            return not _rows(connection, "pragma database_list")[0][2]
        if package_of(type(database).__module__).strip("_") == "duckdb":
            with closing(database.cursor()) as cursor:
                return not any(file for *_, file in cursor.execute("pragma database_list").fetchall())
        if package_of(type(database).__module__) == "sqlalchemy":
            url = (getattr(database, "bind", None) or database).engine.url
            return url.get_backend_name() == "sqlite" and url.database in (None, "", ":memory:")
    return None
