"""What the workbench, the tester and the browser have in common."""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

from ....clients.connection import Connection
from ....notebook.tracking.process import RANDOM_STATES, ProcessState
from ....runtime.errors import RequestError
from ....runtime.text import Json
from ..conversation import error_box
from ..markup import small
from ..plain import error_text
from .background import LatestResult

T = TypeVar("T")

SLOW_SECONDS = 1
WORKING = small("Working…")


@dataclass(frozen=True)
class SavedView:
    """What the notebook's file keeps of a pane. It follows from the cell's text, never from what was typed."""

    text: str
    html: str
    failed: bool = False
    is_stale: bool = False


@dataclass
class LiveView:
    """What the page draws. The types are in `frontend/pane/view.ts`."""

    head: str
    controls: Json | None = None
    result: str = ""
    finder: Json | None = None
    is_busy: bool = False
    is_suggesting: bool = False


class Pane(ABC):
    """It exists at once, and fills itself from a thread. `view` and `act` are called with the lock held."""

    target = ""
    """The prompt or resource that it shows, if it shows one."""

    def __init__(self, connection: Connection, parent: "Pane | None" = None) -> None:
        self.connection = connection
        self.lock: threading.RLock = parent.lock if parent else threading.RLock()
        self.on_change: Callable[[], None] = parent.changed if parent else lambda: None
        self.saved_view = SavedView("Working…", WORKING)
        self.loaded = threading.Event()
        self.is_stale = self.is_closed = False
        self._is_costly = False
        self._doubts = 0
        self._failure: RequestError | None = None
        self._loading, self._answering = LatestResult(self.lock), LatestResult(self.lock)

    @abstractmethod
    def _fetch(self) -> Any:
        """Asks the server, on a thread."""

    @abstractmethod
    def _take(self, fetched: Any) -> SavedView:
        """Shows what was fetched."""

    @abstractmethod
    def act(self, action: Json) -> None:
        """Takes what the person did on the page."""

    @abstractmethod
    def _view(self) -> LiveView: ...

    @property
    def is_costly(self) -> bool:
        """Since it was last renewed, an answer was slow or drew random numbers. That should not happen unasked."""
        return self._is_costly

    @property
    def is_busy(self) -> bool:
        return self._loading.is_busy or self._answering.is_busy

    def view(self) -> LiveView:
        view = LiveView(error_box(self._failure)) if self._failure else self._view()
        view.is_busy |= self.is_busy
        return view

    def changed(self) -> None:
        self.on_change()

    def doubt(self) -> None:
        """The notebook may have changed, so an answer that is on its way will be old when it comes."""
        self._doubts += 1

    def mark_stale(self) -> None:
        with self.lock:
            if not (self.is_closed or (self.is_stale and self.saved_view.is_stale)):
                self.is_stale, self.saved_view = True, replace(self.saved_view, is_stale=True)
                self.changed()

    def close(self) -> None:
        with self.lock:
            self.is_closed = True
            self._loading.cancel()
            self._answering.cancel()
            self.loaded.set()

    def _measured(self, work: Callable[[], T]) -> T:
        started, before = time.monotonic(), ProcessState()
        try:
            return work()
        finally:
            if time.monotonic() - started > SLOW_SECONDS or RANDOM_STATES & ProcessState().changes_since(before):
                self._is_costly = True

    def _answer(self, work: Callable[[], T], show: Callable[[T], None]) -> None:
        """For what the person did, which leaves the saved view as it is."""

        def finish(got: T) -> None:
            show(got)
            self.changed()

        self.is_stale = False
        self._answering.submit(partial(self._measured, work), finish)

    def reload(self) -> None:
        """Asks the server afresh for all that is shown, and keeps what was typed."""
        doubts = self._doubts

        def attempt() -> Any:
            try:
                return self._measured(self._fetch)
            except RequestError as error:
                return error

        def finish(got: Any) -> None:
            if isinstance(got, RequestError):
                self._failure, saved = got, SavedView(error_text(got), error_box(got), failed=True)
            else:
                self._failure, saved = None, self._take(got)
            self.is_stale = doubts != self._doubts
            self.saved_view = replace(saved, is_stale=self.is_stale)
            if not self._loading.is_busy:
                self.loaded.set()
            self.changed()

        with self.lock:
            if not self.is_closed:
                self._is_costly = False
                self.loaded.clear()
                self._loading.submit(attempt, finish)
