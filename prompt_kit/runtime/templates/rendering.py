"""The state of one request's rendering."""

from collections.abc import Mapping
from contextvars import ContextVar
from typing import Any

from ..content.composing import Composer
from ..errors import Fault
from ..limits import Limits, size_text


class Rendering:
    def __init__(self, composer: Composer, partials: Mapping[str, Any], *, marks_values: bool) -> None:
        self.composer, self.partials, self.limits = composer, partials, composer.limits
        self.marks_values = marks_values
        """Whether output must tell a value from the template's own text."""
        self.is_indenting = False
        self.partial_depth = 0


RENDERING: ContextVar[Rendering] = ContextVar("rendering")
ITEM_SIZE = 8
"""What one place in a list counts as."""
OBJECT_SIZE = 128
"""What a message or a list counts as, beside what it holds."""


def check_size(size: int) -> None:
    # A small limit on the result does not stop a template from cutting a long text down to it.
    if size > Limits.result_bytes and size > (most := RENDERING.get().limits.result_bytes):
        raise Fault(
            f"a value in the template would be over the limit of {size_text(most)}. "
            "Ask for less, or raise kit.limits.result_bytes."
        )
