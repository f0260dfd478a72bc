"""Makes widgets that are styled by CSS class, and closes them together."""

import re
from collections.abc import Callable
from typing import Any

import ipywidgets

from ...runtime.hints import shorten
from ...runtime.text import encodable
from ..markup import page
from .background import after

CLOSING_SECONDS = 0.25

_styles: dict[type, Any] = {}
"""Each widget would otherwise open one more for its style, and none is ever set."""


class WidgetFactory:
    def __init__(self, parent: "WidgetFactory | None" = None) -> None:
        self._made: list[Any] = []
        # One to a pane, and no fewer: in the browser, a layout slows with the number of views that listen to it.
        self._layout: Any = parent._layout if parent else self._own(ipywidgets.Layout())

    def _own(self, widget: Any) -> Any:
        self._made.append(widget)
        return widget

    def make(self, kind: Any, css: str, **traits: Any) -> Any:
        if trait := getattr(kind, "style", None):
            if trait.klass not in _styles or _styles[trait.klass].comm is None:
                _styles[trait.klass] = trait.klass()
            traits["style"] = _styles[trait.klass]
        # `add_class` is the public way, and costs a message to the browser for each class.
        return self._own(kind(_dom_classes=css.split(), layout=self._layout, **traits))

    def box(self, css: str, *children: Any) -> Any:
        return self.make(ipywidgets.Box, css, children=[each for each in children if each is not None])

    def html(self, css: str, body: str = "") -> Any:
        return self.make(ipywidgets.HTML, css, value=_html(body))

    def button(self, text: str, tooltip: str, on_click: Callable[[], None]) -> Any:
        button = self.make(ipywidgets.Button, "pk-button", description=text, tooltip=tooltip)
        button.on_click(lambda _: on_click())
        return button

    def close(self) -> None:
        """The widgets go deaf now, and close in a moment, so that the cell which replaces them need not wait."""
        made, self._made = self._made, []
        for widget in made:
            if widget.comm:
                widget.comm.on_msg(None)
        after(CLOSING_SECONDS, lambda: [widget.close() for widget in reversed(made)])


def _html(body: str) -> str:
    return page(body, styled=False) if body else ""


def fill(widget: Any, body: str) -> None:
    widget.value = _html(body)


def label(text: str, length: int = 80) -> str:
    """For a description or an option. The front end hands descriptions to MathJax."""
    return encodable(shorten(re.sub(r"\s+", " ", text), length)).replace("$", "\uff04").replace("\\", "\uff3c")


def on_value(widget: Any, callback: Callable[[], None]) -> None:
    widget.observe(lambda _: callback(), "value")


def set_class(widget: Any, name: str, wanted: bool) -> None:
    if wanted != (name in widget._dom_classes):
        (widget.add_class if wanted else widget.remove_class)(name)
