"""How much one request may take."""

import math
from dataclasses import dataclass, fields

from .errors import DefinitionError, Fault
from .hints import hint

MIB = 1024 * 1024


@dataclass
class Limits:
    argument_bytes: int = 4 * MIB
    file_bytes: int = 32 * MIB
    result_bytes: int = 32 * MIB
    render_seconds: float = 30
    tool_seconds: float = 300
    completion_seconds: float = 5
    partial_depth: int = 50

    def __setattr__(self, name: str, value: object) -> None:
        if name not in (names := [each.name for each in fields(self)]):
            raise DefinitionError(f"There is no limit {name!r}. {hint(name, names, 'limits')}")
        if not (isinstance(value, int | float) and 0 < value < math.inf):
            raise DefinitionError(f"kit.limits.{name} takes a number above 0, not {value!r}. To lift it, set it high.")
        super().__setattr__(name, value)

    def check_result(self, size: int) -> None:
        if size > self.result_bytes:
            raise Fault(f"the result is over the limit of {size_text(self.result_bytes)}.")


def size_text(size: int) -> str:
    for unit, scale in (("MiB", MIB), ("KiB", 1024)):
        if size >= scale:
            return f"{size / scale:.1f}".removesuffix(".0") + f" {unit}"
    return f"{size} byte{'' if size == 1 else 's'}"
