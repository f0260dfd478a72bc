"""Decides, part by part, whether a variable differs between the kernel and the export."""

from enum import IntEnum

from .fingerprints import ARRAY, INSIDE, SEPARATOR, SHAPE

PartDigests = dict[str, str]


class Verdict(IntEnum):
    SAME = 0
    """But for the parts that requests change."""
    UNPROVEN = 1
    """One side has parts that a cache, or a library's bookkeeping, would explain."""
    DIFFERS_INSIDE = 2
    """Within a library's object."""
    DIFFERS = 3


def verdict_on(
    kernel: PartDigests, export: PartDigests, kernel_after: PartDigests, export_after: PartDigests
) -> Verdict:
    """Each side's parts before the requests, then after them."""
    touched = _differing(kernel, kernel_after) | _differing(export, export_after)

    def judge(path: str) -> Verdict:
        is_in_both = path in kernel and path in export
        if not is_in_both and any(each in touched for each in _shapes_above(path)):
            return Verdict.UNPROVEN
        steps = path.split(SEPARATOR)
        if INSIDE not in steps:
            return Verdict.DIFFERS
        attributes = [step for step in steps[steps.index(INSIDE) :] if step.startswith(".")]
        is_private = any(each.startswith("._") for each in attributes) and ARRAY not in steps
        is_timing = any("time" in step for step in steps[steps.index(INSIDE) :])
        is_bookkeeping = is_private or is_timing or not is_in_both or steps[-1] == SHAPE
        return Verdict.UNPROVEN if is_bookkeeping else Verdict.DIFFERS_INSIDE

    return max(map(judge, _differing(kernel, export) - touched), default=Verdict.SAME)


def _differing(one: PartDigests, other: PartDigests) -> set[str]:
    return {path for path, _ in one.items() ^ other.items()}


def _shapes_above(path: str) -> list[str]:
    steps = path.split(SEPARATOR)
    return [SEPARATOR.join([*steps[:length], SHAPE]) for length in range(1, len(steps))]
