"""Which paths an author's Python gives literally, so that no client can have chosen them.

A path is literal if it is the very object that the author wrote: a constant of the calling function, or one of its
module that no function assigns. An equal string from a client is another object, unless Python shares it, as it does
"." and the interned "docs". So a shared string must also be able to reach that very argument. That is told from the
compiled code, since the source may be missing or have changed on disk.
"""

import dis
import gc
import sys
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import PurePath
from types import CodeType, FrameType, FunctionType
from typing import Any

from .bytecode import CallSite, calls_in, nested_code
from .known_values import Known, constant


def literal_text(path: Any, keyword: str, caller: FrameType) -> str | None:
    """For an argument of the call that `caller` is making. None if it is not literal."""
    if not isinstance(path, str | PurePath):
        return None
    code, namespace = caller.f_code, caller.f_globals
    constants = _constants((name for name in code.co_names if _holds(namespace.get(name), path)), namespace)
    if not constants and not _holds(code.co_consts, path):
        return None
    if isinstance(path, PurePath):
        return path.as_posix()
    text = "".join(list(path))  # A copy, since pathlib interns what it is given.
    if len(path) > 1 and sys.intern(text) is not path:
        return text
    calls = [call for offset, call in calls_in(code, constants).items() if offset <= caller.f_lasti]
    return text if calls and text in calls[-1].keywords.get(keyword, Known()).texts else None


def call_sites(code: CodeType, namespace: Mapping[str, Any]) -> list[CallSite]:
    """With the constants that can reach each argument, for code that is not running."""
    return [
        call for each in nested_code(code) for call in calls_in(each, _constants(each.co_names, namespace)).values()
    ]


def _holds(value: Any, path: Any) -> bool:
    return value is path or (isinstance(value, tuple | frozenset) and any(_holds(each, path) for each in value))


def _constants(names: Iterable[str], namespace: Mapping[str, Any]) -> frozenset[tuple[str, Known]]:
    values = {name: constant(namespace.get(name)) for name in names}
    fixed = ((name, value) for name, value in values.items() if value.texts or value.entries)
    return frozenset((name, value) for name, value in fixed if _is_constant(_Namespace(namespace), name, value))


class _Namespace:
    """A module's names as the key of a cache."""

    def __init__(self, names: Mapping[str, Any]) -> None:
        self.names = names

    def __hash__(self) -> int:
        return id(self.names)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Namespace) and other.names is self.names


@lru_cache(maxsize=1024)
def _is_constant(namespace: _Namespace, name: str, _value: Known) -> bool:
    """Whether no function of the module can have assigned it. Decided once for each value, since the search is slow."""
    holders = [*gc.get_referrers(namespace.names), *list(namespace.names.values())]
    functions = (each for each in holders if isinstance(each, FunctionType) and each.__globals__ is namespace.names)
    # A cell that is running is a function too, and it may bind the name.
    bodies = {function.__code__ for function in functions if function.__name__ != "<module>"}
    return not any(_may_assign(code, name) for body in bodies for code in nested_code(body))


def _may_assign(code: CodeType, name: str) -> bool:
    stores = (each for each in dis.get_instructions(code) if each.opname == "STORE_GLOBAL")
    return "globals" in code.co_names or (name in code.co_names and any(each.argval == name for each in stores))
