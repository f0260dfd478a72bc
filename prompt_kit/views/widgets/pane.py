"""What the workbench, the tester and the browser have in common."""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, TypeVar

from ...clients.connection import Connection
from ...runtime.errors import RequestError
from ..conversation import error_box
from ..markup import small
from ..plain import error_text
from .background import Debounced, LatestResult
from .factory import WidgetFactory, fill, set_class

T = TypeVar("T")


@dataclass
class StaticView:
    """A view as it is saved with the notebook."""

    text: str
    html: str


class DimmingResult(LatestResult):
    """Dims a widget while its result is late. A prompt one costs no message to the browser."""

    def __init__(self, lock: threading.RLock, widget: Any) -> None:
        super().__init__(lock)
        self._widget = widget
        self._dim_soon = Debounced(self._dim)

    def submit(self, work: Callable[[], T], show: Callable[[T], None]) -> None:
        def show_clearly(result: T) -> None:
            show(result)
            if not self.is_busy:
                self._dim()

        super().submit(work, show_clearly)
        self._dim_soon()

    def cancel(self) -> None:
        super().cancel()
        self._dim()

    def _dim(self) -> None:
        with self._lock:
            set_class(self._widget, "pk-busy", self.is_busy)


class Pane(ABC):
    """It shows at once, and fills itself from a thread."""

    target = ""
    """The prompt or resource that it shows, if it shows one."""

    def __init__(self, connection: Connection, parent: "Pane | None" = None) -> None:
        self.connection = connection
        self.lock: threading.RLock = parent.lock if parent else threading.RLock()
        self.factory: WidgetFactory = WidgetFactory(parent.factory if parent else None)
        self.static_view: Future[StaticView] = Future()
        self.last_used = time.monotonic()
        self.is_closed = False
        self._loading = LatestResult(self.lock)
        self._head = self.factory.html("pk-top", small("Working…"))
        self.root = self.factory.box("pk-pane" if parent else "pk-live", self._head)

    @abstractmethod
    def reload(self) -> None:
        """Asks the server afresh for all that is shown, and keeps what was typed."""

    def close(self) -> None:
        with self.lock:
            self.is_closed = True
            self._loading.cancel()
            self._settle(lambda: StaticView("", small("Closed before it was ready.")))
            self.factory.close()

    def _load(self, work: Callable[[], T], show: Callable[[T], None]) -> None:
        def attempt() -> T | RequestError:
            try:
                return work()
            except RequestError as error:
                return error

        if not self.is_closed:
            self._loading.submit(attempt, lambda got: self._fail(got) if isinstance(got, RequestError) else show(got))

    def _fail(self, error: RequestError) -> None:
        fill(self._head, error_box(error))
        self.root.children = [self._head]
        self._settle(lambda: StaticView(error_text(error), error_box(error)))

    def _settle(self, static_view: Callable[[], StaticView]) -> None:
        if not self.static_view.done():
            self.static_view.set_result(static_view())
