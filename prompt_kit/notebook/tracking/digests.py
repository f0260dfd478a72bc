"""A quick digest of all that a value leads to, within a bound. It holds no object, so it keeps none alive."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from .contents import SCALAR_IDS, UNSEEN, Visibility
from .readers import contents_of

_ITEMS_FOR_A_STEP = 40
_BYTES_FOR_A_STEP = 4000


@dataclass(slots=True)
class Digest:
    data: int = 0
    inside: int = 0
    """For what lies inside a library's objects."""
    ids: set[int] = field(default_factory=set)
    """Of the objects that it reached. Values that have one in common may change together."""
    names: set[str] = field(default_factory=set)
    """What the code in it can look up."""
    is_complete: bool = True
    is_remote: bool = False
    hidden: set[int] = field(default_factory=set)
    """The ids of the objects in it that keep state out of sight."""
    steps: int = 0
    """What it cost. A count, not a time, so that a notebook gives the same export on any machine."""


def digest_of(value: Any, most_steps: int, *, is_inside: bool = False) -> Digest:
    if id(type(value)) in SCALAR_IDS:
        return Digest()
    digest = Digest()
    tokens: tuple[list[Any], list[Any]] = [], []
    seen = {id(value): value}  # It holds them during the walk, so that no id is used twice.
    pending = deque([(value, is_inside)])

    def note(parts: Sequence[Any], is_inside: bool, is_copy: bool) -> None:
        kinds, into = tuple(map(id, map(type, parts))), tokens[is_inside]
        if SCALAR_IDS.issuperset(kinds):
            into.append(hash((kinds, *parts, parts.count(-1) if id(int) in kinds else 0)))  # -1 hashes as -2 does.
            digest.steps += len(parts) // _ITEMS_FOR_A_STEP
            if parts and type(parts[-1]) is bytes:
                digest.steps += len(parts[-1]) // _BYTES_FOR_A_STEP
            return
        digest.steps += len(parts) // 4
        into.append(kinds)
        for kind, part in zip(kinds, parts, strict=True):
            if kind in SCALAR_IDS:
                into.append(part if part != -1 else "-1")
                continue
            into.append(is_copy or id(part))
            if id(part) not in seen:
                seen[id(part)] = part
                pending.append((part, is_inside))

    while pending and digest.steps < most_steps:
        value, is_inside = pending.popleft()
        contents = contents_of(value, 2 * most_steps)
        is_inside = is_inside or contents.visibility is not Visibility.PLAIN
        digest.steps += 3 if contents.is_copy else 1
        digest.names.update(contents.names)
        digest.is_remote |= contents.is_remote
        digest.is_complete &= not contents.is_sample and contents.visibility not in UNSEEN
        if contents.visibility is Visibility.OPAQUE:
            digest.hidden.add(id(contents.memory or value))
        if contents.memory is not None:
            digest.ids.add(id(contents.memory))
        if contents.keys:
            note(contents.keys, is_inside, contents.is_copy)
        note(contents.items, is_inside, contents.is_copy)
        if contents.attributes:
            note([*contents.attributes, *contents.attributes.values()], is_inside, is_copy=False)
    digest.is_complete &= not pending
    digest.data, digest.inside = (hash(tuple(each)) for each in tokens)
    digest.ids.update(seen)
    return digest
