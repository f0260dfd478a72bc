"""The state of one request's rendering, and the allowance of work that it spends.

A deadline cannot end one long operation, which holds the interpreter's lock, and comes too late to save memory.
So whatever a template repeats or builds is paid for first. Work is counted in characters built.
"""

from collections import Counter
from collections.abc import Mapping
from contextvars import ContextVar
from typing import Protocol

import jinja2

from ..content.composing import Composer
from ..errors import Fault
from ..limits import Limits, size_text

STEP = 128
"""The work of one turn of a loop. Anything smaller is not worth counting."""
CALL = 10 * STEP
"""The work of a macro, a partial or a message."""
SCAN = 32
"""So many characters are searched or copied for the work of one that is built and kept."""


class Partial(Protocol):
    @property
    def compiled(self) -> jinja2.Template: ...


class Rendering:
    def __init__(self, composer: Composer, partials: Mapping[str, Partial], *, marks_values: bool) -> None:
        self.composer, self.partials, self.limits = composer, partials, composer.limits
        self.marks_values = marks_values
        """Whether output must tell a value from the template's own text."""
        self.is_indenting = False
        self.partial_depth = self.macro_depth = 0
        self.keys_seen: set[int] = set()
        self.keys_by_hash: Counter[int] = Counter()
        """How many different keys have had each hash."""
        self._work_left: float = self.limits.template_steps * STEP

    def spend(self, work: float) -> None:
        self._work_left -= work
        if self._work_left < 0:
            raise Fault(
                f"the template's work is over the limit of {self.limits.template_steps:,} steps. "
                "Ask for less, or raise kit.limits.template_steps."
            )

    def check_size(self, size: float) -> None:
        # A small limit on the result does not stop a template from cutting a long text down to it.
        if size > self.limits.result_bytes and size > Limits.result_bytes:
            raise Fault(
                f"a value in the template would be over the limit of {size_text(self.limits.result_bytes)}. "
                "Ask for less, or raise kit.limits.result_bytes."
            )


RENDERING: ContextVar[Rendering] = ContextVar("rendering")


def spend(work: float) -> None:
    if work >= STEP:
        RENDERING.get().spend(work)


def build(size: float) -> None:
    """Pays for a value of this size."""
    if size >= STEP:
        rendering = RENDERING.get()
        rendering.check_size(size)
        rendering.spend(size)
