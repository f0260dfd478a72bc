"""What an object holds, less the caches that merely reading it can fill."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

SCALARS = frozenset({str, int, float, bool, bytes, complex, type(None)})
SCALAR_IDS = frozenset(map(id, SCALARS))
"""Looking for a class itself would hash it, which is its metaclass's code."""
SAMPLE = 100
BYTES_FOR_AN_ITEM = 100
"""Hashing this many takes as long as looking at one item of a list."""


class Visibility(Enum):
    PLAIN = auto()
    """Data whose every change matters."""
    LIBRARY = auto()
    """A change may be no more than the library's bookkeeping."""
    OPAQUE = auto()
    """Some of its state is out of Python's sight."""
    PLUMBING = auto()
    """It is not read, since a call hardly ever changes what it will do: an HTTP client, or a plot."""


UNSEEN = (Visibility.OPAQUE, Visibility.PLUMBING)


@dataclass(slots=True)
class Contents:
    items: Sequence[Any] = ()
    keys: Sequence[Any] = ()
    """For a mapping, one for each item."""
    attributes: Mapping[str, Any] = field(default_factory=dict)
    visibility: Visibility = Visibility.PLAIN
    is_sample: bool = False
    is_copy: bool = False
    """The items were made for this look, so their identities mean nothing."""
    is_remote: bool = False
    """It talks to something outside the process, in a way that cannot be watched."""
    names: Collection[str] = ()
    """What its code can look up: the notebook's names, or the key of its module."""
    memory: object = None
    """The array whose memory it shares, or a token for a database that many objects lead to."""


Reader = Callable[[Any, int | None], Contents]


def is_over(size: int, most: int | None) -> bool:
    return most is not None and size > most
