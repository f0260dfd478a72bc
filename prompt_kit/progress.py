"""A progress bar on stderr, for work that is long enough to want one."""

import sys
from collections.abc import Collection, Iterable
from typing import Any, Self, TypeVar

from tqdm import tqdm

T = TypeVar("T")

MANY = 200
_BAR = "{desc}: {n_fmt} of {total_fmt} |{bar:20}|"


def with_progress(items: Collection[T], doing: str) -> Iterable[T]:
    """The bar shows at once for many items, and otherwise after two seconds."""
    return tqdm(items, doing, leave=False, delay=0 if len(items) >= MANY else 2, mininterval=0.5, bar_format=_BAR)


class CallsBar:
    """Says how many calls to a model there will be, then counts them."""

    def __init__(self) -> None:
        self._bar: tqdm[Any] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def __call__(self, done: int, count: int) -> None:
        if self._bar is None and count:
            print(calls_ahead(count), file=sys.stderr, flush=True)
            self._bar = tqdm(desc="Asking", total=count, leave=False, delay=1, mininterval=0.5, bar_format=_BAR)
        if self._bar is not None:
            self._bar.update(done - self._bar.n)


def calls_ahead(count: int) -> str:
    return f"This makes {'1 call' if count == 1 else f'up to {count:,} calls'} to a model."
