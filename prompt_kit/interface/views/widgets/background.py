"""Keeps slow work off the kernel's thread, and stale results off the page."""

import contextvars
import threading
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

MOST_AT_ONCE = 3
"""So one slow request holds up no newer one, and a burst of typing does not start one for each key."""


class LatestResult:
    """Runs jobs on threads, and shows a result only if none that was asked for later has been shown."""

    def __init__(self, lock: threading.RLock) -> None:
        self._lock = lock
        self._asked = self._shown = 0
        self._slots = threading.Semaphore(MOST_AT_ONCE)

    @property
    def is_busy(self) -> bool:
        return self._shown < self._asked

    def submit(self, work: Callable[[], T], show: Callable[[T], None]) -> None:
        with self._lock:
            self._asked += 1
            # With the context, what the author's code prints goes to the cell that started it.
            job = [self._do, self._asked, work, show]
            threading.Thread(target=contextvars.copy_context().run, args=job, daemon=True).start()

    def cancel(self) -> None:
        with self._lock:
            self._shown = self._asked

    def _do(self, number: int, work: Callable[[], T], show: Callable[[T], None]) -> None:
        with self._slots:
            if number < self._asked or number <= self._shown:  # Nobody waits for it any more.
                return
            result = work()
        with self._lock:
            if number > self._shown:
                self._shown = number
                show(result)


class Debounced:
    """Calls a function after a delay, once for all the calls that came in that time."""

    def __init__(self, function: Callable[[], None], seconds: float = 0.2) -> None:
        self._function, self._seconds = function, seconds
        self._is_due = False

    def __call__(self) -> None:
        if not self._is_due:
            self._is_due = True
            timer = threading.Timer(self._seconds, self._fire)
            timer.daemon = True
            timer.start()

    def _fire(self) -> None:
        self._is_due = False
        self._function()
