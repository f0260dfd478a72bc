"""Ends a server's process cleanly, whatever its author's code is doing."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

from ..turns import wait_for_writers

LAST_SECONDS = 3
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def on_stop_signals(stop: Callable[[], object]) -> None:
    def stop_once(*_: object) -> None:
        exit_soon()
        for each in _STOP_SIGNALS:
            signal.signal(each, signal.SIG_IGN)
        stop()

    for each in _STOP_SIGNALS:
        signal.signal(each, stop_once)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=_restore_signals)


def _restore_signals() -> None:
    """A process that the author forks is not the server: `terminate()` must end it at once."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


@contextmanager
def also_on_stop_signals(notice: Callable[[], object]) -> Iterator[None]:
    """In a process that is another server's to stop: its own handlers still run."""
    signals = _STOP_SIGNALS if threading.current_thread() is threading.main_thread() else ()
    theirs: dict[int, Any] = {each: handler for each in signals if callable(handler := signal.getsignal(each))}

    def both(number: int, frame: FrameType | None) -> None:
        notice()
        theirs[number](number, frame)

    for number in theirs:
        signal.signal(number, both)
    try:
        yield
    finally:
        for number, their_handler in theirs.items():
            if signal.getsignal(number) is both:
                signal.signal(number, their_handler)


def exit_soon() -> None:
    """Python's own exit comes first, with its clean-up, unless it waits on a thread that the author left stuck."""
    timer = threading.Timer(LAST_SECONDS, _exit)
    timer.daemon = True
    timer.start()


def _exit() -> None:
    wait_for_writers()
    os._exit(0)
