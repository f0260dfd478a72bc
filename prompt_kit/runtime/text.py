"""How values become text."""

import json
import re
import sys
from collections import OrderedDict, defaultdict, deque
from collections.abc import Iterable, Iterator, KeysView, Mapping, Sequence, ValuesView
from collections.abc import Set as AbstractSet
from dataclasses import fields, is_dataclass
from datetime import date, time
from enum import Enum
from numbers import Number
from pathlib import PurePath
from typing import Any, TypeVar

import pydantic_core
from jinja2 import Undefined
from pydantic import BaseModel

Json = dict[str, Any]
T = TypeVar("T")

_LISTED = (list, tuple, deque, AbstractSet, ValuesView, Iterator)
_DICTS = (dict, defaultdict, OrderedDict)
_TO_LIST = ("tolist", "to_list", "to_pylist")
_IN_A_CELL = str.maketrans({"|": r"\|", "\n": r"\n", "\r": r"\r"})
_LINE_ENDING = re.compile(r"\r?\n")


def as_text(value: Any) -> str:
    """A value as a template shows it."""
    if type(value) is str:
        return value
    if type(value) in (int, float):
        return str(value)
    if isinstance(value, Enum):
        return as_text(value.value)
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if _is_record(value) or (is_dataclass(value) and _has_parts(value)):
        return _nested(value)
    if isinstance(value, _LISTED):
        items = list(in_order(value))
        return ", ".join(map(_nested if any(map(_has_parts, items)) else as_text, items))
    if _is_from(value, "pandas", "DataFrame"):
        return _whole_table(value, header=True)
    if _is_from(value, "pandas", "Series"):
        return _whole_table(value.to_frame(), header=False)
    if is_table(value):
        return _markdown_table(*_names_and_rows(value))
    return as_text(_unpacked(value)) if _is_array(value) else str(value)


def as_item(value: Any) -> str:
    """A value among others, where a row needs its brackets. A table has lines of its own."""
    return _nested(value) if _has_parts(value) and not is_table(value) else as_text(value)


def _is_record(value: Any) -> bool:
    """Its parts have names."""
    is_named_tuple = isinstance(value, Sequence) and hasattr(value, "_fields")
    return type(value) in _DICTS or is_named_tuple or _is_from(value, "sqlite3", "Row")


def _is_array(value: Any) -> bool:
    """Arrays, columns and indexes shorten themselves when they are printed."""
    kind = type(value)
    return hasattr(kind, "__len__") and any(hasattr(kind, name) for name in _TO_LIST)


def _unpacked(array: Any) -> Any:
    if _is_from(array, "numpy", "ndarray") and array.dtype.kind == "M":
        array = array.astype(str)  # tolist() may give bare nanoseconds.
    return next(getattr(array, name) for name in _TO_LIST if hasattr(type(array), name))()


def is_table(value: Any) -> bool:
    """Tables shorten themselves too. The class is asked, since an object's `__getattr__` may answer to any name."""
    kind = type(value)
    has_rows = any(hasattr(kind, name) for name in ("iter_rows", "to_pandas", "to_arrow_table"))
    return (has_rows and hasattr(kind, "columns")) or _is_from(value, "pandas", "DataFrame")


def _names_and_rows(table: Any) -> tuple[list[Any], Iterable[Sequence[Any]]]:
    """By the library's own means where it has any, so that an export needs no other library."""
    kind = type(table)
    if hasattr(kind, "iter_rows"):  # polars, narwhals
        return table.columns, table.iter_rows()
    if hasattr(kind, "itercolumns"):  # pyarrow
        return table.column_names, zip(*map(_unpacked, table.columns), strict=True)
    if hasattr(kind, "fetchall"):  # DuckDB. A new relation, since this one remembers how far it has been read.
        return table.columns, table.select("*").fetchall()
    frame = table.to_pandas()
    return list(frame.columns), frame.itertuples(index=False)


def _markdown_table(names: list[Any], rows: Iterable[Sequence[Any]]) -> str:
    def line(cells: Iterable[Any]) -> str:
        return "| " + " | ".join(as_item(cell).translate(_IN_A_CELL) for cell in cells) + " |"

    return "\n".join([line(names), "|" + "---|" * len(names), *map(line, rows)])


def _has_parts(value: Any) -> bool:
    if type(value) in (str, int, float):
        return False
    if is_dataclass(value) or isinstance(value, BaseModel):
        return type(value).__str__ in (object.__str__, BaseModel.__str__)
    return isinstance(value, (Mapping, *_LISTED)) or _is_record(value) or _is_array(value) or is_table(value)


def _nested(value: Any) -> str:
    """As Python would write it, but whole, in a steady order, and with a date or the like as its text in quotes."""
    if type(value) in (str, int, float):
        return repr(value)
    if isinstance(value, Enum):
        return _nested(value.value)
    if isinstance(value, str | Undefined):
        return repr(str.__str__(str(value)))
    if _is_record(value):
        return _record(value)
    if isinstance(value, _LISTED):
        items = [_nested(item) for item in in_order(value)]
        if isinstance(value, tuple):
            return f"({', '.join(items)}{',' * (len(items) == 1)})"
        if isinstance(value, set | frozenset):
            return f"{{{', '.join(items)}}}" if items else "set()"
        return f"[{', '.join(items)}]"
    if is_table(value) or _is_from(value, "pandas", "Series"):
        return _nested(_jsonable(value))
    if _is_array(value):
        return _nested(_unpacked(value))
    if isinstance(value, Number) or hasattr(type(value), "__array__"):
        return str(value)
    if _has_parts(value):
        return _instance(value)
    kind: Any = type(value)
    return repr(value if kind.__str__ in (object.__str__, bytes.__str__) else str(value))


def _instance(value: Any) -> str:
    """Field by field, unless it writes itself in a way of its own, as one that hides a part or holds itself does."""
    own = repr(value)
    names = [each.name for each in fields(value) if each.repr] if is_dataclass(value) else []
    if isinstance(value, BaseModel):
        names = [name for name, each in type(value).model_fields.items() if each.repr]
    pairs = [(name, getattr(value, name, None)) for name in names]
    kind, _, inside = own.partition("(")
    if inside != ", ".join(f"{name}={item!r}" for name, item in pairs) + ")":
        return own
    return f"{kind}({', '.join(f'{name}={_nested(item)}' for name, item in pairs)})"


def _record(value: Any) -> str:
    if hasattr(value, "_fields"):
        parts = (f"{name}={_nested(item)}" for name, item in zip(value._fields, value, strict=False))
        return f"{type(value).__name__}({', '.join(parts)})"
    pairs = value.items() if isinstance(value, dict) else zip(value.keys(), value, strict=True)
    return "{" + ", ".join(f"{_nested(key)}: {_nested(item)}" for key, item in pairs) + "}"


def _is_from(value: Any, module: str, kind: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), kind, ()))


def _whole_table(table: Any, *, header: bool) -> str:
    # Even to_string() rounds floats and cuts a long list in a cell.
    cells = table.astype(object).map(lambda cell: str(cell) if isinstance(cell, list | tuple | dict | set) else cell)
    return str(cells.to_string(header=header, float_format=str))


def in_order(items: Any) -> Any:
    """A set sorted, since its own order changes from one process to the next; anything else as it is."""
    if not isinstance(items, AbstractSet) or isinstance(items, KeysView | type({}.items())):
        return items
    try:
        return sorted(items)
    except TypeError:
        return sorted(items, key=str)


def as_typed(value: Any) -> str:
    """A value as a client would type it."""
    if type(value) is str:
        return value
    if isinstance(value, Enum):
        return as_typed(value.value)
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, PurePath):
        return value.as_posix()
    if isinstance(value, date | time):
        return value.isoformat()
    # An IP network can be iterated too, but has no length, and is typed as one word.
    has_items = isinstance(value, Iterator | BaseModel) or (isinstance(value, Iterable) and hasattr(value, "__len__"))
    return to_json(value) if has_items and not isinstance(value, str | bytes) else str(value)


def as_json(model: Any) -> Json:
    """One of the SDK's objects as it goes on the wire."""
    return model if isinstance(model, dict) else model.model_dump(by_alias=True, mode="json", exclude_none=True)


def as_arguments(values: dict[str, Any]) -> dict[str, str]:
    return {name: as_typed(value) for name, value in values.items() if value is not None}


def to_json(value: Any, indent: int | None = None) -> str:
    return json.dumps(_keyed(value), ensure_ascii=False, indent=indent, default=lambda other: _keyed(_jsonable(other)))


def _keyed(value: Any) -> Any:
    """With keys that JSON can hold."""
    if isinstance(value, dict):
        return {key if key is None or type(key) is str else as_typed(key): _keyed(item) for key, item in value.items()}
    return [_keyed(item) for item in value] if isinstance(value, (list, tuple)) else value


def _jsonable(value: Any) -> Any:
    if isinstance(value, Undefined):
        return str(value)  # It raises.
    if isinstance(value, AbstractSet | ValuesView | Iterator | range):
        return list(in_order(value))
    if _is_from(value, "sqlite3", "Row"):
        return dict(value)
    if isinstance(value, bytes):  # Such as a BLOB in a row.
        return value.decode(errors="backslashreplace")
    if (is_frame := _is_from(value, "pandas", "DataFrame")) or _is_from(value, "pandas", "Series"):
        has_labels = value.index.name is not None or value.index.dtype.kind != "i"
        value = value.astype(object).where(value.notna(), None)
        if is_frame:
            return (value.reset_index(allow_duplicates=True) if has_labels else value).to_dict("records")
        return value.to_dict() if has_labels and value.index.is_unique else value.tolist()
    if _is_from(value, f"{__package__}.content.parts", "Attachment"):
        raise TypeError(f"{value.kind}(...) cannot stand inside data. Return it beside the data, in a list.")
    if is_table(value):
        names, rows = _names_and_rows(value)
        return [dict(zip(names, row, strict=True)) for row in rows]
    if hasattr(type(value), "tolist"):
        return value.tolist()
    if _is_array(value):
        return _unpacked(value)
    return pydantic_core.to_jsonable_python(value, fallback=str)


def fence(value: Any, language: Any = "") -> str:
    """A code fence that nothing in the value can close."""
    code = as_text(value)
    ticks = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", code))])
    label = " ".join(as_text(language).replace("`", "").split())
    ending = "" if code.endswith("\n") else "\n"
    return f"{ticks}{label}\n{code}{ending}{ticks}"


def without_blank_edges(text: str) -> tuple[int, int]:
    """Where a message starts and ends once its leading and trailing blank lines are gone."""
    last = len(text.rstrip())
    if not last:
        return 0, 0
    start = text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1
    ending = _LINE_ENDING.search(text, last)
    return start, ending.start() if ending else len(text)


def encodable(value: T) -> T:
    """JSON data with lone surrogates, which no encoder takes, replaced by U+FFFD."""
    try:
        pydantic_core.to_json(value)  # Trying is many times quicker than looking at each string.
    except pydantic_core.PydanticSerializationError:
        text = json.dumps(value, ensure_ascii=False, default=pydantic_core.to_jsonable_python)
        value = json.loads(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
    return value


def byte_size(value: Any) -> int:
    """The UTF-8 size of the strings in JSON data."""
    size, parts = 0, [value]
    for part in parts:
        if isinstance(part, str):
            size += len(part) if part.isascii() else len(part.encode("utf-8", "surrogatepass"))
        elif isinstance(part, dict):
            parts += part.values()
        elif isinstance(part, list):
            parts += part
    return size


def without_none(**given: Any) -> Json:
    """The fields that have a value: the protocol wants the others absent, not null."""
    return {name: value for name, value in given.items() if value is not None}
