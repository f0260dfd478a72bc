"""Reads what an object holds, by its type."""

import array
import gc
import io
import itertools
import random
import re
import sqlite3
import sys
import types
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import suppress
from contextvars import ContextVar
from enum import Enum
from functools import cached_property, lru_cache, partial
from operator import length_hint
from typing import Any
from weakref import WeakKeyDictionary, WeakSet, WeakValueDictionary

from .arrays import library_readers
from .contents import BYTES_FOR_AN_ITEM, SAMPLE, SCALARS, Contents, Reader, Visibility, is_over
from .databases import is_database_class, is_in_memory, sqlite_state
from .modules import is_authors, is_local, is_the_kits, module_key, package_of

_NETWORKING = {
    *("aiohttp", "botocore", "grpc", "httpcore", "httpcore2", "httpx", "httpx2", "psycopg", "psycopg2", "pymongo"),
    *("redis", "smtplib", "ftplib", "socket", "ssl", "subprocess", "urllib3", "zmq"),
}
_MACHINERY = {
    *("IPython", "_abc", "_asyncio", "_contextvars", "_thread", "asyncio", "concurrent", "ipykernel", "logging"),
    *("multiprocessing", "traitlets", "tqdm", "weakref"),
}
_ticks = itertools.count()


def contents_of(value: Any, most: int | None) -> Contents:
    """Beyond `most` items it gives a sample, and runs none of the object's own code. None asks for all."""
    try:
        return _reader_for(type(value))(value, most)  # type: ignore[arg-type]
    except Exception:  # A thread is changing it, or it is not what its class suggests.
        return Contents(visibility=Visibility.OPAQUE)


@lru_cache(4096)
def _reader_for(kind: type) -> Reader:
    package = package_of(kind.__module__)
    for bases, reader in [*_BY_BASE, *library_readers()]:
        if issubclass(kind, bases):
            return reader
    if is_authors(kind):
        return _instance
    if is_the_kits(str(kind.__module__)):
        return lambda value, _: Contents([vars(value).get(name) for name in ("origin", "function")])
    if package == "typing":
        return lambda value, _: Contents([getattr(value, name, ()) for name in ("__args__", "__metadata__")])
    if package in _NETWORKING or kind.__module__ == "http.client":
        return lambda *_: Contents(visibility=Visibility.OPAQUE, is_remote=True)
    if is_database_class(kind):
        is_embedded = package.strip("_") == "duckdb"  # Only a query would tell, and that is too slow here.
        return lambda value, _: Contents(
            visibility=Visibility.OPAQUE, is_remote=not (is_embedded or is_in_memory(value))
        )
    if package in ("matplotlib", "mpl_toolkits"):  # Thousands of objects, which change whenever they are drawn.
        return lambda *_: Contents(visibility=Visibility.OPAQUE)
    if package in _MACHINERY or kind is object:
        return lambda *_: Contents()
    if hasattr(kind, "__next__") and _is_compiled(kind):
        return _iterator
    if _is_a_value(kind):
        return lambda value, most: Contents([hash(value) if most else repr(value)])
    return _library_object


def _sampled(items: Collection[Any], most: int | None) -> list[Any]:
    if most is None or len(items) <= most:
        return list(items)
    if isinstance(items, list | tuple):
        return [*items[:: len(items) // SAMPLE], items[-1], len(items)]
    last = () if isinstance(items, set | frozenset) else reversed(items)  # type: ignore[call-overload]
    return [*itertools.islice(items, SAMPLE), *itertools.islice(last, SAMPLE), len(items)]


def _collection(value: Any, most: int | None) -> Contents:
    return Contents(_sampled(value, most), attributes=_extras(value), is_sample=is_over(len(value), most))


def _mapping(value: Any, most: int | None) -> Contents:
    items, keys = _sampled(value.values(), most), _sampled(value.keys(), most)
    return Contents(items, keys, _extras(value), is_sample=is_over(len(value), most))


def _extras(container: Any) -> dict[str, Any]:
    kind = type(container)
    if kind in (list, dict, tuple, set):
        return {}
    own = _attributes(container) | {"class": kind} if is_authors(kind) else {}
    return own | ({"default": container.default_factory} if hasattr(kind, "default_factory") else {})


def _scalar(value: Any, most: int | None) -> Contents:
    base: Any = next(each for each in type(value).__mro__ if each in SCALARS)
    return Contents([base.__repr__(value)], attributes=_extras(value))


def _buffer(value: Any, most: int | None) -> Contents:
    with memoryview(value) as view:
        is_large = is_over(view.nbytes // BYTES_FOR_AN_ITEM, most)
        return Contents([len(view), bytes(view[:: len(view) // SAMPLE] if is_large else view)], is_sample=is_large)


def _stream(value: Any, most: int | None) -> Contents:
    if value.closed:
        return Contents(["closed"])
    if isinstance(value, io.StringIO | io.BytesIO):
        is_large = is_over(sys.getsizeof(value) // BYTES_FOR_AN_ITEM, most)
        return Contents([most and value.tell(), is_large or value.getvalue()], is_sample=is_large)
    return Contents(is_remote=True) if value.writable() else _iterator(value, most)


def _iterator(value: Any, most: int | None) -> Contents:
    if most is None:
        return Contents()  # Where it stands shows in what was taken from it.
    held = [each for each in gc.get_referents(value) if not isinstance(each, type | types.CodeType)]
    if isinstance(value, types.GeneratorType):
        return Contents([value.gi_frame and value.gi_frame.f_lasti, *held])
    if hasattr(value, "__length_hint__"):
        return Contents([length_hint(value), *held])
    # Nothing tells where it stands, so whatever reaches it may have moved it.
    return Contents([next(_ticks), *filter(lambda each: isinstance(each, Iterator), held)], (), {}, Visibility.LIBRARY)


@lru_cache(4096)
def names_in_code(code: types.CodeType) -> frozenset[str]:
    inner = (names_in_code(each) for each in code.co_consts if isinstance(each, types.CodeType))
    return frozenset(code.co_names).union(*inner)


def _function(value: types.FunctionType, most: int | None) -> Contents:
    module = value.__globals__.get("__name__", value.__module__)  # `%run` takes the name away afterwards.
    if not (module == "__main__" or is_local(module) or is_authors(value) or "<locals>" in value.__qualname__):
        return Contents()
    enclosed = []
    for cell in value.__closure__ or ():
        with suppress(ValueError):  # Not yet set.
            enclosed.append(cell.cell_contents)
    contents = Contents([value.__qualname__, value.__defaults__, value.__kwdefaults__, *enclosed], (), _public(value))
    if module == "__main__":
        contents.names = names_in_code(value.__code__)
    elif is_local(module):
        contents.names = [module_key(str(module))]
    else:
        contents.visibility = Visibility.LIBRARY
    return contents


def _class(value: type, most: int | None) -> Contents:
    if not is_authors(value):
        # One that a library made for this notebook, such as an ORM's base, has state of its own.
        is_made = _is_made_at_run_time(value)
        return Contents([value.__qualname__], visibility=Visibility.OPAQUE if is_made else Visibility.PLAIN)
    # The methods with two underscores are code too. Enums and pydantic keep their own books under such names.
    methods = {name: each for name, each in vars(value).items() if isinstance(each, types.FunctionType)}
    own = {name: each for name, each in methods.items() if most} | _public(value)
    names = [value.__name__] if value.__module__ == "__main__" else [module_key(value.__module__)]
    return Contents([value.__qualname__, *filter(is_authors, value.__bases__)], (), own, names=names)


def _is_made_at_run_time(kind: type) -> bool:
    module = getattr(sys.modules.get(kind.__module__), "__dict__", {})
    return "__module__" in vars(kind) and "." not in kind.__qualname__ and module.get(kind.__name__) is not kind


def _public(holder: Any) -> dict[str, Any]:
    """Python and its enums keep their own books under names with an underscore at each end."""
    return {name: each for name, each in vars(holder).items() if not (name.startswith("_") and name.endswith("_"))}


def _module(value: types.ModuleType, most: int | None) -> Contents:
    return Contents(names=[module_key(value.__name__)] if is_local(value.__name__) else ())


def _attributes(value: Any) -> dict[str, Any]:
    kind = type(value)
    found = {}
    for name, slot in _slots(kind):  # type: ignore[arg-type]
        with suppress(AttributeError):  # Not set.
            found[name] = slot.__get__(value)
    with suppress(AttributeError):
        found |= object.__getattribute__(value, "__dict__")
    cached = _cached_properties(kind)  # type: ignore[arg-type]
    return {name: each for name, each in found.items() if name not in cached} if cached else found


@lru_cache(4096)
def _slots(kind: type) -> list[tuple[str, Any]]:
    members = (pair for base in kind.__mro__ if "__slots__" in vars(base) for pair in vars(base).items())
    return [(name, each) for name, each in members if type(each) is types.MemberDescriptorType and name[:2] != "__"]


@lru_cache(4096)
def _cached_properties(kind: type) -> set[str]:
    return {name for base in kind.__mro__ for name, each in vars(base).items() if isinstance(each, cached_property)}


def _instance(value: Any, most: int | None) -> Contents:
    visibility = Visibility.OPAQUE if _is_compiled(type(value)) else Visibility.PLAIN  # type: ignore[arg-type]
    return Contents([type(value)], (), _attributes(value), visibility)


def _library_object(value: Any, most: int | None) -> Contents:
    attributes = {name: each for name, each in _attributes(value).items() if "cache" not in name}
    if not _is_compiled(type(value)):  # type: ignore[arg-type]
        return Contents((), (), attributes, Visibility.LIBRARY)
    if most is None:
        with suppress(Exception):  # It cannot be pickled, so it gives no account of itself.
            return Contents(list(value.__reduce_ex__(4)[1:3]), (), attributes, Visibility.LIBRARY)
    return Contents((), (), attributes, Visibility.OPAQUE)


@lru_cache(4096)
def _is_compiled(kind: type) -> bool:
    """Such a class can keep state where no attribute shows it."""
    own = [vars(base) for base in kind.__mro__[:-1]]
    return any(isinstance(each.get("__new__"), types.BuiltinFunctionType) for each in own) or not any(
        "__dict__" in each or "__slots__" in each for each in own
    )


def _is_a_value(kind: type) -> bool:
    """As a date or a path is: what has a hash and an equality of its own does not change."""
    has_both = kind.__hash__ not in (None, object.__hash__) and kind.__eq__ is not object.__eq__  # type: ignore[comparison-overlap]
    return has_both and not hasattr(kind, "__setitem__")


def _sqlite(value: sqlite3.Connection, most: int | None) -> Contents:
    return Contents(sqlite_state(value, exact=most is None), is_copy=True, is_remote=not is_in_memory(value))


def _parts(*names: str) -> Reader:
    return lambda value, _: Contents([getattr(value, name) for name in names], is_copy=True)


_BY_BASE: list[tuple[Any, Reader]] = [
    (Enum, lambda value, _: Contents([type(value), value.name, value.value])),
    ((dict, types.MappingProxyType), _mapping),
    ((WeakKeyDictionary, WeakValueDictionary), lambda value, most: _mapping(dict(value.items()), most)),
    (WeakSet, lambda value, _: Contents([len(value)])),
    (ContextVar, lambda value, _: Contents([value.get(None)])),
    ((list, tuple, set, frozenset, deque), _collection),
    ((str, int, float, bytes), _scalar),
    ((bytearray, array.array), _buffer),
    (types.FunctionType, _function),
    (type, _class),
    (types.ModuleType, _module),
    (types.MethodType, _parts("__self__", "__func__")),
    ((types.BuiltinMethodType, types.MethodWrapperType), _parts("__self__", "__name__")),
    ((classmethod, staticmethod, type(lru_cache(len))), _parts("__wrapped__")),
    (property, _parts("fget", "fset")),
    (cached_property, _parts("func")),
    (partial, _parts("func", "args", "keywords")),
    (re.Pattern, _parts("pattern", "flags")),
    (types.GenericAlias | types.UnionType, _parts("__args__")),
    ((types.MemberDescriptorType, types.GetSetDescriptorType, types.MethodDescriptorType), _parts()),
    (types.SimpleNamespace, lambda value, _: Contents(attributes=vars(value))),
    (tuple(map(type, ({}.keys(), {}.values(), {}.items()))), lambda value, _: Contents(gc.get_referents(value))),
    (random.SystemRandom, _parts()),
    (random.Random, lambda value, _: Contents([hash(value.getstate()[1])])),
    (io.IOBase, _stream),
    (sqlite3.Connection, _sqlite),
    (sqlite3.Cursor, _parts("connection", "row_factory")),
    (sqlite3.Row, lambda value, _: Contents(list(value), value.keys())),
]
