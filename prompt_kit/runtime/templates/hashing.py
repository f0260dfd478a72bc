"""Pays for the keys that a template puts into sets and dicts.

A text's hash is salted, but a number's is not. A set compares each new key with all the others of the same hash,
so a client's multiples of 2**61 - 1 would take quadratic time.
"""

import sys
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any

from .costs import POINTER
from .rendering import RENDERING, STEP, spend
from .values import paid_items

_MODULUS = sys.hash_info.modulus


def pay_for_key(key: Any) -> None:
    if type(key) is str or not isinstance(key, (int, Decimal, tuple)):
        return
    if isinstance(key, int) and -_MODULUS < key < _MODULUS:
        return
    try:
        shared, own = hash(key), _fingerprint(key)
    except TypeError:
        return  # The operation itself will say that this is no key.
    rendering = RENDERING.get()
    if own not in rendering.keys_seen:
        rendering.keys_seen.add(own)
        rendering.keys_by_hash[shared] += 1
    # Squared, because they also slow down each later look-up.
    rendering.spend(STEP + rendering.keys_by_hash[shared] ** 2 * POINTER)


def _fingerprint(key: Any) -> int:
    """A salted hash, which tells keys apart without keeping them alive."""
    if isinstance(key, tuple):
        spend(len(key) * STEP // 2)
        return hash(tuple(map(_fingerprint, key)))
    if isinstance(key, (int, Decimal)):
        key = hex(key) if isinstance(key, int) else str(key)
        spend(len(key))
    return hash(key)


def paid_keys(keys: Any) -> Any:
    """The same keys, or a list of them if they can be read only once."""
    keys = _readable_twice(keys)
    if isinstance(keys, Iterable):
        for key in keys:
            pay_for_key(key)
    return keys


def paid_pairs(pairs: Any) -> Any:
    """For what `dict()` takes: a mapping, or pairs of a key and a value."""
    if hasattr(pairs, "keys"):
        return pairs  # A copy of one mapping brings no new keys together.
    pairs = _readable_twice(pairs)
    if isinstance(pairs, Iterable):
        for pair in pairs:
            if isinstance(pair, (list, tuple)) and pair:
                pay_for_key(pair[0])
    return pairs


def _readable_twice(items: Any) -> Any:
    items = paid_items(items)
    return list(items) if isinstance(items, Iterator) else items
