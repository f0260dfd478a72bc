"""The error for a cell that was begun with one % in place of two."""

from ..runtime.errors import DefinitionError
from ..runtime.kit_error import Place

ONE_PERCENT = "\0one %"
"""Given to a cell magic in place of its line, so that the error is shown as any other of that magic."""
_STAND_INS = {"prompt": "my-prompt", "resource": "docs://my-text", "partial": "my-partial"}


def one_percent_error(text: str) -> DefinitionError:
    """`text` is the cell up to the end of the line at fault."""
    above, _, typed = text.rstrip().rpartition("\n")
    kind, *rest = typed.strip().removeprefix("%").split(maxsplit=1)
    move = ", and move what is above it to another cell" if above.strip() else ""
    return DefinitionError(
        f"A cell that defines a {kind} starts with two % signs. "
        f"Write `%%{kind} {rest[0] if rest else _STAND_INS[kind]}`{move}.",
        Place("this cell", text.rstrip().count("\n") + 1, typed),
    )
