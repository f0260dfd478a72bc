"""Ends a server's process cleanly, whatever its author's code is doing."""

import os
import signal
import threading
from collections.abc import Callable

LAST_SECONDS = 3


def on_stop_signals(stop: Callable[[], object]) -> None:
    def stop_once(*_: object) -> None:
        exit_soon()
        for each in (signal.SIGINT, signal.SIGTERM):
            signal.signal(each, signal.SIG_IGN)
        stop()

    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, stop_once)


def exit_soon() -> None:
    """Python's own exit comes first, with its clean-up, unless it waits on a thread that the author left stuck."""
    timer = threading.Timer(LAST_SECONDS, os._exit, [0])
    timer.daemon = True
    timer.start()
