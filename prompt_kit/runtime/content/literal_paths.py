"""Which paths an author's Python gives literally, so that no client can have chosen them.

A path is literal if it is a string that can reach that very argument: written there, or in a local variable or a
container that the argument is taken from; or if it is a constant of the module, which no function assigns.

The value cannot tell, since Python keeps one object for equal short strings, a client's and the author's alike. Nor can
the source, which may be missing or have changed on disk. So this follows the compiled code.
"""

import dis
import gc
from collections.abc import Mapping
from functools import lru_cache
from pathlib import PurePath
from types import CodeType, FrameType, FunctionType
from typing import Any

from .bytecode import WrittenCall, calls_in, fixed_texts, nested_code


def literal_texts(call: WrittenCall, keyword: str, namespace: Mapping[str, Any]) -> set[str]:
    """All that this argument can literally be."""
    written = call.keywords.get(keyword, call.others)
    found = set(written.texts)
    for name in written.constants:
        texts = fixed_texts(namespace.get(name))
        if texts and _is_constant(_Namespace(namespace), name, texts):
            found |= texts
    return found


def is_literal(path: Any, keyword: str, caller: FrameType) -> bool:
    """For an argument of the call that `caller` is making."""
    calls = [call for offset, call in calls_in(caller.f_code).items() if offset <= caller.f_lasti]
    text = path.as_posix() if isinstance(path, PurePath) else path
    return isinstance(text, str) and bool(calls) and text in literal_texts(calls[-1], keyword, caller.f_globals)


class _Namespace:
    """A module's names as the key of a cache."""

    def __init__(self, names: Mapping[str, Any]) -> None:
        self.names = names

    def __hash__(self) -> int:
        return id(self.names)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Namespace) and other.names is self.names


@lru_cache(maxsize=1024)
def _is_constant(namespace: _Namespace, name: str, _value: frozenset[str]) -> bool:
    """Whether no function of the module can have assigned it. Decided once for each value, since the search is slow."""
    holders = [*gc.get_referrers(namespace.names), *list(namespace.names.values())]
    functions = (each for each in holders if isinstance(each, FunctionType) and each.__globals__ is namespace.names)
    # A cell that is running is a function too, and it may bind the name.
    bodies = {function.__code__ for function in functions if function.__name__ != "<module>"}
    return not any(_may_assign(code, name) for body in bodies for code in nested_code(body))


def _may_assign(code: CodeType, name: str) -> bool:
    stores = (each for each in dis.get_instructions(code) if each.opname == "STORE_GLOBAL")
    return "globals" in code.co_names or (name in code.co_names and any(each.argval == name for each in stores))
