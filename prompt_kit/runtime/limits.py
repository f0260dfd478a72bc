"""How much one request may take."""

from dataclasses import dataclass

from .errors import Fault

MIB = 1024 * 1024


@dataclass(slots=True)
class Limits:
    argument_bytes: int = 4 * MIB
    file_bytes: int = 32 * MIB
    result_bytes: int = 32 * MIB
    render_seconds: float = 30
    completion_seconds: float = 5
    partial_depth: int = 50

    def check_result(self, size: int) -> None:
        if size > self.result_bytes:
            raise Fault(f"the result is over the limit of {size_text(self.result_bytes)}.")


def size_text(size: int) -> str:
    for unit, scale in (("MiB", MIB), ("KiB", 1024)):
        if size >= scale:
            return f"{size / scale:.1f}".removesuffix(".0") + f" {unit}"
    return f"{size} byte{'' if size == 1 else 's'}"
