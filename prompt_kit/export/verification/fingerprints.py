"""Digests of a value and of its parts that are the same in any process, and give nothing of the value away."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import Any

from ...notebook.tracking.classes import is_a
from ...notebook.tracking.contents import SCALAR_IDS, UNSEEN, Contents, Visibility
from ...notebook.tracking.modules import package_of
from ...notebook.tracking.readers import contents_of

OPAQUE = "opaque "
"""How the digest starts of a value with a part that cannot be seen, such as a connection."""
INSIDE = "inside"
"""The step of a path that leads into a library's object."""
ARRAY = "array"
SHAPE = "shape"
"""The last step of the path for a container's type and keys."""
SEPARATOR = "\t"

_TIME = "time"
"""Stays readable in a key, since what a library has timed is never the same twice."""
_CYCLE = "cycle"
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_MOST_PARTS = 200_000
_MOST_ITEMS_APART = 1000

Moved = Sequence[Sequence[str]]
"""Pairs of a folder's copy and its original, as a text spells them. A path in the one counts as in the other."""
PartDigests = dict[str, str]


def digest(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:32]


def moved_back(text: str, moved: Moved) -> str:
    for copy, original in moved:
        text = text.replace(copy, original)
    return text


class Fingerprints:
    """Make a new one whenever values may have changed: a table that many of them share is read once."""

    def __init__(self, moved: Moved = ()) -> None:
        self._moved = moved
        self._seen: dict[int, tuple[Any, str]] = {}  # It holds the values too, so that no id is used again.

    def of(self, value: Any) -> str:
        try:
            return self._describe(value)
        except (RecursionError, ValueError):  # It nests too deep, or is a number too long to print.
            self._seen.clear()
            return OPAQUE

    def of_parts(self, value: Any) -> dict[str, str]:
        """By the path to each."""
        found: dict[str, str] = {}
        pending, visited = [("", value)], set()
        for path, part in pending:
            contents = None if id(type(part)) in SCALAR_IDS or id(part) in visited else contents_of(part, None)
            visited.add(id(part))
            is_long = contents and not contents.keys and len(contents.items) > _MOST_ITEMS_APART
            if not contents or is_long or is_a(part, set, frozenset) or len(pending) > _MOST_PARTS:
                found[path] = self.of(part)
                continue
            if contents.visibility is not Visibility.PLAIN:
                path += SEPARATOR + INSIDE
            elif contents.memory is not None:
                path += SEPARATOR + ARRAY
            parts = dict(self._parts(contents))
            found[path + SEPARATOR + SHAPE] = digest(f"{_type_name(part)}{list(parts)}")
            pending += [(path + SEPARATOR + key, each) for key, each in parts.items()]
        return found

    def _digest(self, text: str) -> str:
        return digest(moved_back(text, self._moved))

    def _parts(self, contents: Contents) -> Iterator[tuple[str, Any]]:
        keys = [f"[{self.of(key)}{_TIME if type(key) is str and _TIME in key else ''}]" for key in contents.keys]
        keys = keys or list(map(str, range(len(contents.items))))
        yield from zip(keys, contents.items, strict=True)
        yield from ((f".{name}", contents.attributes[name]) for name in sorted(contents.attributes))

    def _describe(self, value: Any) -> str:
        if type(value) is bytes:
            return hashlib.sha256(value).hexdigest()[:32]
        if id(type(value)) in SCALAR_IDS:
            return self._digest(repr(value))
        if known := self._seen.get(id(value)):
            return known[1]
        self._seen[id(value)] = value, _CYCLE
        contents = contents_of(value, None)
        is_set = is_a(value, set, frozenset)
        parts = [
            *self._each(contents.keys),
            *(sorted(map(self._describe, contents.items)) if is_set else self._each(contents.items)),
            *(
                part
                for name in sorted(contents.attributes)
                for part in (name, self._describe(contents.attributes[name]))
            ),
        ]
        is_opaque = contents.visibility in UNSEEN or any(each.startswith(OPAQUE) for each in parts)
        described = (OPAQUE if is_opaque else "") + digest(f"{_type_name(value)}{parts}")
        self._seen[id(value)] = value, described
        return described

    def _each(self, values: Any) -> list[str]:
        kinds = set(map(id, map(type, values)))
        if kinds <= SCALAR_IDS and id(bytes) not in kinds:
            return [self._digest(_ADDRESS.sub("", repr(values)) if len(values) == 1 else repr(list(values)))]
        return [self._digest(repr(each)) if type(each) is str else self._describe(each) for each in values]


def _type_name(value: Any) -> str:
    """A frozen value has a list in place of IPython's own."""
    return next(each for each in type(value).__mro__ if package_of(each.__module__) != "IPython").__name__


class Verdict(IntEnum):
    SAME = 0
    """But for the parts that requests change."""
    UNPROVEN = 1
    """One side has parts that a cache, or a library's bookkeeping, would explain."""
    DIFFERS_INSIDE = 2
    """Within a library's object."""
    DIFFERS = 3


def verdict_on(
    kernel: PartDigests, export: PartDigests, kernel_after: PartDigests, export_after: PartDigests
) -> Verdict:
    """Whether a variable differs. Takes each side's parts before the requests, then after them."""
    touched = _differing(kernel, kernel_after) | _differing(export, export_after)

    def judge(path: str) -> Verdict:
        is_in_both = path in kernel and path in export
        if not is_in_both and any(each in touched for each in _shapes_above(path)):
            return Verdict.UNPROVEN
        steps = path.split(SEPARATOR)
        if INSIDE not in steps:
            return Verdict.DIFFERS
        attributes = [step for step in steps[steps.index(INSIDE) :] if step.startswith(".")]
        is_private = any(each.startswith("._") for each in attributes) and ARRAY not in steps
        is_timing = any("time" in step for step in steps[steps.index(INSIDE) :])
        is_bookkeeping = is_private or is_timing or not is_in_both or steps[-1] == SHAPE
        return Verdict.UNPROVEN if is_bookkeeping else Verdict.DIFFERS_INSIDE

    return max(map(judge, _differing(kernel, export) - touched), default=Verdict.SAME)


def _differing(one: PartDigests, other: PartDigests) -> set[str]:
    return {path for path, _ in one.items() ^ other.items()}


def _shapes_above(path: str) -> list[str]:
    steps = path.split(SEPARATOR)
    return [SEPARATOR.join([*steps[:length], SHAPE]) for length in range(1, len(steps))]
