"""A pane on the page, as one widget."""

import time
from importlib import resources
from typing import Any
from weakref import WeakValueDictionary

import anywidget
import traitlets

from ....runtime.text import Json, encodable
from ..markup import styles
from .pane import Pane

_BY_ID: "WeakValueDictionary[str, PaneWidget]" = WeakValueDictionary()


def _synced() -> Any:
    return traitlets.Any(None).tag(sync=True)


class PaneWidget(anywidget.AnyWidget):
    """The traits go only to the page. What the person does comes back as numbered messages."""

    _esm = resources.files(__package__).joinpath("pane.js").read_text("utf-8")
    _css = styles("style.css", "reports.css", "widgets/pane.css")
    status, finder, controls, head, result, hides = (_synced() for _ in range(6))
    layout = _synced()  # Its default is a second widget, which nothing here uses.

    def __init__(self, pane: Pane, model_id: str, hides: str) -> None:
        """`hides` is the class of an output to hide while this lives."""
        self._pane, self._heard, self.last_used = pane, 0, time.monotonic()
        super().__init__(model_id=model_id, hides=hides, **self._drawn())
        self.on_msg(self._hear)
        _BY_ID[self.model_id] = self

    def publish(self) -> None:
        with self._pane.lock, self.hold_sync():
            for name, value in self._drawn().items():
                setattr(self, name, value)

    @staticmethod
    def hear_urgently(content: Json) -> None:
        """With its own number, it would pass for the actions that are still in line behind a cell."""
        if widget := _BY_ID.get(content["widget"]):
            widget._hear(widget, content["action"] | {"number": 0}, None)

    def _hear(self, _widget: object, action: Json, _buffers: object) -> None:
        pane, self.last_used = self._pane, time.monotonic()
        with pane.lock:
            if pane.is_closed:
                return
            self._heard = max(self._heard, action["number"])
            if action["action"] == "refresh":
                pane.reload()
            else:
                pane.act(action)
            view = pane.view()
            if not (view.is_busy or view.is_suggesting):  # Otherwise the answer publishes, which saves a message.
                self.publish()

    def _drawn(self) -> Json:
        view, is_stale = self._pane.view(), self._pane.is_stale
        status = {"heard": self._heard, "busy": view.is_busy, "suggesting": view.is_suggesting, "stale": is_stale}
        traits = {"finder": view.finder, "controls": view.controls, "head": view.head, "result": view.result}
        return {"status": status | {"widget": self.comm.comm_id if self.comm else ""}, **encodable(traits)}
