"""The settings that libraries keep in context variables, which another thread of the kernel does not see."""

import contextvars
import threading
from typing import Any

# The decimal context, in C and in Python, then NumPy's print options and error handling.
_NAMES = {"current_context", "decimal_context", "format_options", "numpy.ufunc.extobj"}


class ContextSettings:
    """A widget and the live server ask from their own threads, and must get what a cell would."""

    def __init__(self) -> None:
        self._values: dict[contextvars.ContextVar[Any], Any] = {}
        self._thread: int | None = None

    def capture(self) -> None:
        self._thread = threading.get_ident()
        self._values = {each: value for each, value in contextvars.copy_context().items() if each.name in _NAMES}

    def apply(self) -> None:
        if threading.get_ident() != self._thread:
            for variable, value in self._values.items():
                variable.set(value)
