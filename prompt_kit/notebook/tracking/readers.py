"""Reads what an object holds, by its type. It runs none of the author's code, so it goes past every override."""

import array
import datetime
import gc
import io
import itertools
import random
import re
import sqlite3
import sys
import types
import weakref
from collections import OrderedDict, defaultdict, deque
from collections.abc import Iterable
from contextlib import suppress
from contextvars import ContextVar
from enum import Enum
from functools import cached_property, lru_cache, partial
from operator import length_hint
from typing import Any

from .arrays import library_readers
from .classes import (
    attributes_of,
    bases_of,
    descends,
    for_each_class,
    has,
    is_a,
    is_compiled,
    members,
    module_of,
    mro,
    name_of,
    qualified_name,
)
from .contents import BYTES_FOR_AN_ITEM, SAMPLE, SCALAR_IDS, Contents, Reader, Visibility, is_over
from .databases import is_database_class, is_in_memory, sqlite_state
from .modules import inherited, is_authors, is_local, is_the_kits, module_key, package_of

_PLUMBING = {"aiohttp", "httpcore", "httpcore2", "httpx", "httpx2", "matplotlib", "mpl_toolkits", "ssl", "urllib3"}
_REMOTE = {"ftplib", "grpc", "psycopg", "psycopg2", "pymongo", "redis", "smtplib", "socket", "subprocess", "zmq"}
_MACHINERY = {
    *("IPython", "_abc", "_asyncio", "_contextvars", "_thread", "asyncio", "concurrent", "ipykernel", "logging"),
    *("multiprocessing", "traitlets", "tqdm"),
}
_ID = re.compile(r"[\w-]{0,20}[\da-f]{8}-[\da-f]{4}-[47][\da-f]{3}-[\da-f]{4}-[\da-f]{12}$")
_VIEWS = (types.MappingProxyType, *map(type, ({}.keys(), {}.values(), {}.items())))
_ticks = itertools.count()


def contents_of(value: Any, most: int | None) -> Contents:
    """Beyond `most` items it gives a sample. None asks for all."""
    try:
        return _reader_for(type(value))(value, most)
    except Exception:  # A thread is changing it, or it is not what its class suggests.
        return Contents(visibility=Visibility.OPAQUE)


@for_each_class
def _reader_for(kind: type) -> Reader:
    module = module_of(kind)
    package = package_of(module)
    for bases, reader in [*_BY_BASE, *library_readers(kind)]:
        if descends(kind, *bases):
            return reader
    if any(map(is_authors, mro(kind))):
        return _instance
    for bases, reader in _UNLESS_AUTHORS:
        if issubclass(kind, bases):
            return reader
    if is_the_kits(module):
        return lambda value, _: Contents([vars(value).get(name) for name in ("origin", "function")])
    if package == "typing":
        return lambda value, _: Contents([getattr(value, name, ()) for name in ("__args__", "__metadata__")])
    if package in _REMOTE:
        return _remote
    if package in _PLUMBING or module == "http.client":
        return lambda *_: Contents(visibility=Visibility.PLUMBING)
    if package.strip("_") == "duckdb" and has(kind, "fetchall"):  # Only a query would tell whether it has a file.
        return partial(_in_memory, "duckdb")
    if is_database_class(kind):
        return lambda value, most: _in_memory(package, value, most) if is_in_memory(value) else _remote(value, most)
    if has(kind, "extract_cookies"):  # It notes the time of each request.
        return lambda value, _: Contents([vars(value)["_cookies"]], visibility=Visibility.LIBRARY)
    if package in _MACHINERY or kind is object:
        return lambda *_: Contents()
    if has(kind, "__next__") and is_compiled(kind):
        return _iterator
    return _value if _is_a_value(kind) else _library_object


def _wraps_authors(value: Any, depth: int) -> bool:
    """A library's object may pass a question on to an object of the author's that it holds."""
    held = [value]
    for _ in range(depth):
        held = [each for each in gc.get_referents(*held)[:SAMPLE] if not is_a(each, type, types.FunctionType)]
        if any(_has_authors_class(type(each)) for each in held):
            return True
    return False


_has_authors_class = for_each_class(is_authors)


def _sampled(items: Iterable[Any], from_the_end: Iterable[Any], size: int, most: int | None) -> list[Any]:
    if not is_over(size, most):
        return list(items)
    return [*itertools.islice(items, SAMPLE), *itertools.islice(from_the_end, SAMPLE), size]


def _collection(base: Any, value: Any, most: int | None) -> Contents:
    size = base.__len__(value)
    if is_over(size, most) and base in (list, tuple):
        items = [*base.__getitem__(value, slice(None, None, size // SAMPLE)), base.__getitem__(value, -1), size]
    else:
        items = _sampled(base.__iter__(value), deque.__reversed__(value) if base is deque else (), size, most)
    return Contents(items, attributes=_extras(value, base), is_sample=is_over(size, most))


def _mapping(value: Any, most: int | None) -> Contents:
    size = dict.__len__(value)
    items, keys = (_sampled(view, reversed(view), size, most) for view in (dict.values(value), dict.keys(value)))
    return Contents(items, keys, _extras(value, dict), is_sample=is_over(size, most))


def _ordered(value: Any, most: int | None) -> Contents:
    contents = _mapping(value, most)
    # Going through it in its own order hashes each key.
    if not contents.is_sample and all(map(_is_plain_key, contents.keys)):
        contents.keys = list(OrderedDict.__iter__(value))
        contents.items = [dict.__getitem__(value, key) for key in contents.keys]
    else:
        contents.is_sample = True
    return contents


def _is_plain_key(key: Any) -> bool:
    return id(type(key)) in SCALAR_IDS or (type(key) is tuple and all(map(_is_plain_key, key)))


def _extras(container: Any, base: type) -> dict[str, Any]:
    kind = type(container)
    if kind is base:
        return {}
    own = attributes_of(container) | {"class": kind} if is_authors(kind) else {}
    return own | ({"default": inherited(container, "default_factory")} if descends(kind, defaultdict) else {})


def _scalar(base: Any, value: Any, most: int | None) -> Contents:
    return Contents([base.__repr__(value)], attributes=_extras(value, base))


def _buffer(base: Any, value: Any, most: int | None) -> Contents:
    size = base.__len__(value)
    is_large = is_over(size * (inherited(value, "itemsize") if base is array.array else 1) // BYTES_FOR_AN_ITEM, most)
    shown = base.__getitem__(value, slice(None, None, size // SAMPLE if is_large else 1))
    return Contents([size, bytes(shown)], is_sample=is_large)


def _stream_in_memory(base: Any, value: Any, most: int | None) -> Contents:
    if inherited(value, "closed"):
        return Contents(["closed"])
    is_large = is_over(base.__sizeof__(value) // BYTES_FOR_AN_ITEM, most)
    return Contents([most and base.tell(value), is_large or base.getvalue(value)], is_sample=is_large)


def _stream(value: Any, most: int | None) -> Contents:
    if _wraps_authors(value, depth=2):
        return Contents(visibility=Visibility.OPAQUE)
    if value.closed:
        return Contents(["closed"])
    return Contents(is_remote=True) if value.writable() else _iterator(value, most)


def _iterator(value: Any, most: int | None) -> Contents:
    if most is None:
        return Contents()  # Where it stands shows in what was taken from it.
    held = [each for each in gc.get_referents(value) if not is_a(each, type, types.CodeType)]
    if type(value) is types.GeneratorType:
        return Contents([value.gi_frame and value.gi_frame.f_lasti, *held])
    if has(type(value), "__length_hint__") and not _wraps_authors(value, depth=1):
        return Contents([length_hint(value), *held])
    # Nothing tells where it stands, so whatever reaches it may have moved it.
    return Contents([next(_ticks), *(each for each in held if has(type(each), "__next__"))], (), {}, Visibility.LIBRARY)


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
    contents = Contents([value.__qualname__, value.__defaults__, value.__kwdefaults__, *enclosed])
    contents.attributes = _public(vars(value))
    if module == "__main__":
        contents.names = names_in_code(value.__code__)
    elif is_local(module):
        contents.names = [module_key(str(module))]
    else:
        contents.visibility = Visibility.LIBRARY
    return contents


def _class(value: type, most: int | None) -> Contents:
    name, module = qualified_name(value), module_of(value)
    if not is_authors(value):
        # One that a library made for this notebook, such as an ORM's base, has state of its own.
        in_module = getattr(sys.modules.get(module), "__dict__", {}).get(name_of(value))
        is_made = "__module__" in members(value) and "." not in name and in_module is not value
        return Contents([name], visibility=Visibility.OPAQUE if is_made else Visibility.PLAIN)
    # The methods with two underscores are code too. Enums and pydantic keep their own books under such names.
    methods = {key: each for key, each in members(value).items() if most and type(each) is types.FunctionType}
    names = [name_of(value)] if module == "__main__" else [module_key(module)]
    return Contents([name, *filter(is_authors, bases_of(value))], (), methods | _public(members(value)), names=names)


def _public(attributes: Any) -> dict[str, Any]:
    """Python and its enums keep their own books under names with an underscore at each end."""
    return {name: each for name, each in attributes.items() if not (name.startswith("_") and name.endswith("_"))}


def _module(value: types.ModuleType, most: int | None) -> Contents:
    name = members(types.ModuleType)["__dict__"].__get__(value)["__name__"]
    if name == "duckdb":  # Its functions work on a database of its own.
        return _in_memory(name, value, most)
    return Contents(names=[module_key(name)] if is_local(name) else ())


def _in_memory(package: str, value: Any, most: int | None) -> Contents:
    """All of a library's connections may lead to one database."""
    return Contents(visibility=Visibility.OPAQUE, memory=sys.modules[package])


def _remote(value: Any, most: int | None) -> Contents:
    return Contents(visibility=Visibility.PLUMBING, is_remote=True)


def _member(value: Enum, most: int | None) -> Contents:
    return Contents([type(value), *map(attributes_of(value).get, ("_name_", "_value_"))])


def _instance(value: Any, most: int | None) -> Contents:
    visibility = Visibility.OPAQUE if is_compiled(type(value)) else Visibility.PLAIN
    return Contents([type(value)], (), attributes_of(value), visibility)


def _library_object(value: Any, most: int | None) -> Contents:
    attributes = {name: each for name, each in attributes_of(value).items() if "cache" not in name}
    if most is None:  # A random id, as LangChain gives each message, is as good as private unless an answer shows it.
        for name in [name for name, each in attributes.items() if type(each) is str and _ID.match(each)]:
            attributes[f"_{name}"] = attributes.pop(name)
    if not is_compiled(type(value)):
        return Contents((), (), attributes, Visibility.LIBRARY)
    if most is None:
        with suppress(Exception):  # It cannot be pickled, so it gives no account of itself.
            return Contents(list(value.__reduce_ex__(4)[1:3]), (), attributes, Visibility.LIBRARY)
    return Contents((), (), attributes, Visibility.OPAQUE)


def _is_a_value(kind: type) -> bool:
    """As a date or a path is: what has a hash and an equality of its own does not change."""
    has_both = kind.__hash__ not in (None, object.__hash__) and kind.__eq__ is not object.__eq__  # type: ignore[comparison-overlap]
    return has_both and not has(kind, "__setitem__")


def _value(value: Any, most: int | None) -> Contents:
    zone = value.tzinfo if is_a(value, datetime.datetime, datetime.time) else None  # The collector does not see it.
    if is_authors(type(zone)) or _wraps_authors(value, depth=3):
        return _library_object(value, most)
    return Contents([hash(value) if most else repr(value)])


def _sqlite(value: sqlite3.Connection, most: int | None) -> Contents:
    if not is_a(inherited(value, "text_factory"), type):  # A query would call it.
        return _remote(value, most)
    return Contents(sqlite_state(value, exact=most is None), is_copy=True, is_remote=not is_in_memory(value))


def _parts(*names: str) -> Reader:
    return lambda value, _: Contents([inherited(value, name) for name in names], is_copy=True)


_BY_BASE: list[tuple[tuple[type, ...], Reader]] = [
    ((Enum,), _member),
    ((OrderedDict,), _ordered),
    ((dict,), _mapping),
    *(((base,), partial(_collection, base)) for base in (list, tuple, set, frozenset, deque)),
    *(((base,), partial(_scalar, base)) for base in (str, int, float, bytes)),
    *(((base,), partial(_buffer, base)) for base in (bytearray, array.array)),
    *(((base,), partial(_stream_in_memory, base)) for base in (io.StringIO, io.BytesIO)),
    ((types.FunctionType,), _function),
    ((type,), _class),
    ((types.ModuleType,), _module),
    ((types.MethodType,), _parts("__self__", "__func__")),
    ((types.BuiltinMethodType, types.MethodWrapperType), _parts("__self__", "__name__")),
    ((classmethod, staticmethod, type(lru_cache(len))), _parts("__wrapped__")),
    ((property,), _parts("fget", "fset")),
    ((cached_property,), _parts("func")),
    ((partial,), _parts("func", "args", "keywords")),
    ((re.Pattern,), _parts("pattern", "flags")),
    ((types.GenericAlias, types.UnionType), _parts("__args__")),
    ((types.MemberDescriptorType, types.GetSetDescriptorType, types.MethodDescriptorType), _parts()),
    ((types.SimpleNamespace,), lambda value, _: Contents(attributes=attributes_of(value))),
    (_VIEWS, lambda value, _: Contents(gc.get_referents(value))),
    ((random.SystemRandom, weakref.ref, *weakref.ProxyTypes), _parts()),
    ((random.Random,), lambda value, _: Contents([hash(super(random.Random, value).getstate())])),
    ((sqlite3.Connection,), _sqlite),
    ((sqlite3.Cursor,), _parts("connection", "row_factory")),
]
_UNLESS_AUTHORS: list[tuple[Any, Reader]] = [
    (ContextVar, lambda value, _: Contents([value.get(None)])),
    (io.IOBase, _stream),
    (sqlite3.Row, lambda value, _: Contents(list(value), value.keys())),
]
"""These readers call the object's methods."""
