"""A progress bar on stderr, for work that is long enough to want one."""

import sys
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any, Self, TypeVar

from tqdm import tqdm

T = TypeVar("T")

MANY = 200
_BAR = "{desc}: {n_fmt} of {total_fmt} |{bar:20}|"
kernel_is_watched = True
"""A kernel's stderr is no terminal, but shows under a cell. A command's kernel is told where it goes."""


def _new_bar(items: Iterable[T] | None = None, **settings: Any) -> "tqdm[Any]":
    is_watched = sys.stderr.isatty() or (kernel_is_watched and type(sys.stderr).__module__.startswith("ipykernel"))
    return tqdm(items, leave=False, mininterval=0.5, disable=not is_watched, **settings)


def with_progress(items: Collection[T], doing: str) -> Iterable[T]:
    """The bar shows at once for many items, and otherwise after two seconds."""
    return _new_bar(items, desc=doing, delay=0 if len(items) >= MANY else 2, bar_format=_BAR)


@dataclass(frozen=True)
class CallCount:
    """How far the calls to a model have come."""

    done: int
    count: int
    """At most."""
    seconds: float
    is_stopping: bool

    @property
    def words(self) -> str:
        if self.is_stopping:
            return "Waiting for the calls in flight, which are paid for. Interrupt again to drop them."
        return f"This makes {'1 call' if self.count == 1 else f'up to {self.count:,} calls'} to a model."


class CallsBar:
    """Says how many calls to a model there will be, then counts them."""

    def __init__(self) -> None:
        self._bar: tqdm[Any] | None = None
        self._said = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def __call__(self, calls: CallCount) -> None:
        if calls.words != self._said:
            self._said = calls.words
            tqdm.write(calls.words, file=sys.stderr)
        if self._bar is None:
            self._bar = _new_bar(desc="Asking", total=calls.count, delay=1, miniters=0, bar_format=_BAR + " {elapsed}")
        self._bar.update(calls.done - self._bar.n)
