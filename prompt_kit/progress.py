"""A progress bar on stderr, for work that is long enough to want one."""

from collections.abc import Collection, Iterable
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")

MANY = 200


def with_progress(items: Collection[T], doing: str) -> Iterable[T]:
    """The bar shows at once for many items, and otherwise after two seconds."""
    bar = "{desc}: {n_fmt} of {total_fmt} |{bar:20}|"
    return tqdm(items, doing, leave=False, delay=0 if len(items) >= MANY else 2, mininterval=0.5, bar_format=bar)
