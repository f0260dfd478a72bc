"""The base of the kit's errors, and the author's lines that they show. It needs no SDK, so the command starts fast."""

import linecache
import traceback
from dataclasses import dataclass
from types import TracebackType

from .hints import shorten

TEMPLATE_FILE = "<template "
"""How the file name of a compiled template starts. Its owner follows, and then perhaps ` #` and a number."""

_MACHINERY = tuple(
    f"{package}."
    for package in (__package__, "prompt_kit", "jinja2", "asyncio", "concurrent", "contextlib", "functools", "IPython")
)


@dataclass(frozen=True)
class Place:
    """A line of the author's text."""

    owner: str
    number: int
    text: str

    def __str__(self) -> str:
        return f"{self.owner}, line {self.number}:\n    {shorten(self.text.strip(), 160)}"


class KitError(Exception):
    """An error whose words are enough: it is shown with the author's lines and none of the kit's."""

    def explain(self) -> str:
        return str(self)

    def _render_traceback_(self) -> list[str]:
        return [*author_lines(self.__traceback__), f"{type(self).__name__}: {self.explain()}"]


def author_lines(trace: TracebackType | None) -> list[str]:
    """The frames of a traceback that the author wrote or called, the innermost twelve."""
    lines = []
    for frame, number in traceback.walk_tb(trace):
        filename, function = frame.f_code.co_filename, frame.f_code.co_name
        module = str(frame.f_globals.get("__name__"))
        if filename.startswith(TEMPLATE_FILE):
            owner = filename.removeprefix(TEMPLATE_FILE).removesuffix(">").partition(" #")[0]
        elif f"{module}.".startswith(_MACHINERY) or filename.startswith("<frozen "):  # It has no source to show.
            continue
        elif module == "__main__":
            owner = "this cell" if function == "<module>" else f"in {function}()"
        else:
            owner = f"in {function}() of {module}"
        lines.append(f"  {Place(owner, number, linecache.getline(filename, number))}".rstrip())
    return lines[-12:]
