"""Asks again for what panes show, once the notebook may have changed it."""

import threading
from collections.abc import Callable, Iterable
from contextvars import Context, copy_context
from dataclasses import dataclass, field

from ..views.widgets.background import Debounced
from ..views.widgets.pane import SLOW_SECONDS, Pane
from ..views.widgets.widget import PaneWidget

MARK_SECONDS = 0.7
"""A pane that is renewed sooner than this is never marked, so most cells cost the page no message."""


@dataclass(eq=False)
class Followed:
    pane: Pane
    widget: PaneWidget
    context: Context = field(default_factory=copy_context)
    """With it, what the author's code prints goes to the pane's own cell."""


class Follower:
    """Renews one pane at a time, the last used first, and only between cells. Those that wait say so."""

    def __init__(self, is_cell_running: Callable[[], bool]) -> None:
        self._is_cell_running = is_cell_running
        self._due: dict[Followed, bool] = {}
        """For each, whether its own definition changed. Only then is a costly one renewed."""
        self._lock, self._renewing = threading.Lock(), threading.Lock()
        self.resume = Debounced(self._renew_all)
        self._mark_soon = Debounced(self._mark, MARK_SECONDS)

    def add(self, panes: Iterable[Followed], *, is_redefined: bool = False) -> None:
        with self._lock:
            for each in panes:
                each.pane.doubt()
                self._due[each] = self._due.get(each, False) or is_redefined
            if not self._due:
                return
        self.resume()
        self._mark_soon()

    def _renew_all(self) -> None:
        with self._renewing:
            while job := self._next():
                followed, is_redefined = job
                pane = followed.pane
                if is_redefined or (pane.loaded.is_set() and not pane.is_costly):
                    followed.context.copy().run(pane.reload)
                    if pane.loaded.wait(SLOW_SECONDS):
                        continue
                pane.mark_stale()

    def _next(self) -> tuple[Followed, bool] | None:
        with self._lock:
            if not self._due or self._is_cell_running():
                return None
            followed = max(self._due, key=lambda each: each.widget.last_used)
            return followed, self._due.pop(followed)

    def _mark(self) -> None:
        with self._lock:  # So that none is marked after it was renewed.
            for each in self._due:
                each.pane.mark_stale()
