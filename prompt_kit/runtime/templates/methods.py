"""Calls the methods of Python's own texts, collections and numbers, and pays for each."""

from collections.abc import Callable
from types import BuiltinFunctionType
from typing import Any

from . import costs
from .awaiting import ORDINARY, reached
from .hashing import paid_keys, paid_pairs, pay_for_key
from .rendering import SCAN, STEP, build, spend
from .values import awaited_items, refuse_function

_OWNERS = (str, bytes, bytearray, list, tuple, dict, set, frozenset, int)

# Any other method takes time in proportion to its owner at most, and is paid for by that and by its result.
PRICES: dict[str, Callable[..., None]] = {
    **dict.fromkeys(("center", "ljust", "rjust", "zfill", "to_bytes"), costs.padding),
    **dict.fromkeys(("rfind", "rindex", "rpartition"), costs.searching),
    **dict.fromkeys(("strip", "lstrip", "rstrip"), costs.trimming),
    **dict.fromkeys(("encode", "decode"), costs.coding),
    **dict.fromkeys(("append", "extend", "insert", "add", "update", "setdefault"), costs.keeping),
    **dict.fromkeys(("striptags", "unescape"), costs.by_word),
    "expandtabs": costs.expanding_tabs,
    "replace": costs.replacing,
    "translate": costs.translating,
    "split": costs.splitting,
    "rsplit": costs.splitting_from_right,
    "splitlines": costs.splitting_lines,
}
# These build nothing, and take no time in proportion to their owner. Some do in proportion to their argument.
_IMMEDIATE: dict[str, Callable[..., None] | None] = {
    **dict.fromkeys(("items", "keys", "values", "popitem")),
    **dict.fromkeys(("startswith", "endswith"), costs.matching_an_end),
    **dict.fromkeys(("get", "discard"), costs.looking_up),
    "pop": costs.popping,
}
_TAKING_KEYS = frozenset(
    {"update", "union", "intersection", "difference", "symmetric_difference", "issubset", "issuperset", "isdisjoint"}
    | {"intersection_update", "difference_update", "symmetric_difference_update"}
)


def is_built_in(method: Any) -> bool:
    """Not so a method that the author's own class adds to a dict or a string."""
    owner = method.__self__
    if type(method) is BuiltinFunctionType:
        return isinstance(owner, _OWNERS) or owner is int  # As in `n.from_bytes(...)`.
    return isinstance(owner, str) and type(owner).__module__ == "markupsafe"


def call_method(method: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    owner, name = method.__self__, method.__name__
    if name in _IMMEDIATE:
        if args and (price := _IMMEDIATE[name]):
            price(owner, *args)
        result = method(*args, **kwargs)
        return result if type(result) in ORDINARY else reached(result)
    if name == "join" and len(args) == 1:
        args = (_pieces(owner, args[0]),)
    elif name == "extend":
        args = tuple(map(awaited_items, args))
    elif name in _TAKING_KEYS:
        takes_pairs = isinstance(owner, dict)
        args = tuple(
            paid_pairs(each) if takes_pairs and not isinstance(each, dict) else paid_keys(each) for each in args
        )
    elif name in ("add", "setdefault") and args:
        pay_for_key(args[0])
    if price := PRICES.get(name):
        price(owner, *args, **kwargs)
    elif isinstance(owner, (str, bytes, bytearray)):
        spend(len(owner) // SCAN)
    else:
        spend(costs.length_of(owner) * (STEP if name == "sort" else costs.POINTER))
    result = method(*args, **kwargs)
    if result is not owner:
        pay_for(result)
    return result


def pay_for(result: Any) -> None:
    if isinstance(result, (str, bytes)):
        build(len(result))
    elif type(result) is int:
        costs.arithmetic(result.bit_length())


def _pieces(separator: Any, items: Any) -> list[Any]:
    pieces = list(awaited_items(items))
    try:
        size = sum(map(len, pieces))
    except TypeError:
        for piece in pieces:
            refuse_function(piece)
        return pieces  # The method says which one is no text.
    build(size + len(separator) * len(pieces))
    return pieces
