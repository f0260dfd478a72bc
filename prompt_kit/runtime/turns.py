"""Calls that may change the world. They run one at a time, in order, and none is killed midway."""

import contextvars
import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar

from .errors import Fault
from .workers import LOCK, Call, Calls

T = TypeVar("T")
IS_WRITING = contextvars.ContextVar("is_writing", default=False)
_running: set["WritingCall[Any]"] = set()


class WritingCall(Call[T]):
    _has_begun = False
    _previous: threading.Event | None = None

    def __init__(self, calls: Calls, subject: str, work: Callable[[], T], seconds: float) -> None:
        super().__init__(calls, subject, work, seconds)
        self._done = threading.Event()
        if not IS_WRITING.get():  # One that another calls is part of that one's turn.
            with LOCK:
                self._previous, calls.last_turn = calls.last_turn, self._done

    @property
    def is_over(self) -> bool:
        return self._ended

    def run(self) -> bool:
        try:
            if self._previous:
                self._previous.wait()
            with LOCK:
                self._has_begun = not self._abandoned
            if not self._has_begun:
                self._work = lambda: None  # type: ignore[assignment, return-value]
            _running.add(self)
            self._context.run(IS_WRITING.set, True)
            return super().run()
        finally:
            _running.discard(self)
            self._done.set()

    def _kill(self) -> None:
        """An async function is still cancelled at its next `await`."""

    def _timeout(self) -> Fault:
        error = super()._timeout()
        error.error.message += " The call may still finish." if self._has_begun else " The call never started."
        return error


def wait_for_writers() -> None:
    """Before the process ends. Each gets the rest of its time."""
    for turn in list(_running):
        turn._done.wait(max(turn._deadline - time.monotonic(), 0))
