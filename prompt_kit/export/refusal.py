"""Why no file was written, and the words that refusals and warnings share."""

from collections.abc import Iterable

from ..runtime.kit_error import KitError

KEEP = "make `#| keep` the first line of its cell"
FREEZE = "make `#| freeze` the first line of its cell"
AFRESH = "restart the kernel and run all the cells"
MOST_LISTED = 8


class ExportRefused(KitError):
    """The export would not have been right."""


def listed(entries: Iterable[str], most: int = MOST_LISTED) -> str:
    unique = list(dict.fromkeys(entries))
    more = [f"and {len(unique) - most:,} more"] if len(unique) > most else []
    return "".join(f"\n  {entry}" for entry in unique[:most] + more)
