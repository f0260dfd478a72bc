"""Makes widgets that are styled by CSS class, and closes them together."""

import re
from collections.abc import Callable
from typing import Any

import ipywidgets

from ...runtime.errors import shorten
from ...runtime.text import mended
from ..markup import page


class Parts:
    def __init__(self, parent: "Parts | None" = None) -> None:
        self._made: list[Any] = []
        self._is_root = parent is None
        self._shared: dict[type, Any] = parent._shared if parent else {}
        """Each widget would otherwise open two more, for its layout and its style."""

    def make(self, kind: Any, css: str, **traits: Any) -> Any:
        for name in ("layout", "style"):
            if trait := getattr(kind, name, None):
                if trait.klass not in self._shared:
                    self._shared[trait.klass] = trait.klass()
                traits[name] = self._shared[trait.klass]
        self._made.append(kind(_dom_classes=css.split(), **traits))
        return self._made[-1]

    def box(self, css: str, *children: Any) -> Any:
        return self.make(ipywidgets.Box, css, children=[each for each in children if each is not None])

    def html(self, css: str, body: str = "") -> Any:
        return self.make(ipywidgets.HTML, css, value=_html(body))

    def button(self, text: str, tooltip: str, on_click: Callable[[], None]) -> Any:
        button = self.make(ipywidgets.Button, "pk-button", description=text, tooltip=tooltip)
        button.on_click(lambda _: on_click())
        return button

    def close(self) -> None:
        for widget in [*reversed(self._made), *(self._shared.values() if self._is_root else ())]:
            widget.close()
        self._made.clear()


def _html(body: str) -> str:
    return page(body, styled=False) if body else ""


def fill(widget: Any, body: str) -> None:
    widget.value = _html(body)


def label(text: str, length: int = 80) -> str:
    """For a description or an option. The front end hands descriptions to MathJax."""
    return mended(shorten(re.sub(r"\s+", " ", text), length)).replace("$", "\uff04").replace("\\", "\uff3c")


def on_value(widget: Any, callback: Callable[[], None]) -> None:
    widget.observe(lambda _: callback(), "value")


def set_class(widget: Any, name: str, wanted: bool) -> None:
    if wanted != (name in widget._dom_classes):
        (widget.add_class if wanted else widget.remove_class)(name)
