"""One notebook's code, ready for any form of export."""

import ast
import sys
from dataclasses import dataclass

from ...notebook.selection.magics import parse_quietly
from ...notebook.selection.selection import Selection
from ...notebook.selection.vocabulary import PLOTTING_PACKAGES
from ...notebook.syntax.literals import inline
from ...notebook.syntax.python_names import SourceText
from ...runtime import api
from .author_part import AuthorPart
from .frozen_code import pickle_name
from .header import PACKAGE
from .packing import Files, PackedFile, Placing
from .requirements import Requirements

FINISH = f"{PACKAGE}.finish_loading()"
_STAND_INS = {
    "display": "def display(*values, **options):  # A server has no notebook to show them in.\n    pass",
    "get_ipython": "def get_ipython():  # What IPython's own gives outside a notebook.\n    return None",
}


@dataclass(kw_only=True)
class NotebookCode:
    imports: list[str]
    """Those that must come first, and those that the kit's own lines need."""
    setup: list[str]
    """What makes the process as the kernel was."""
    kit_names: list[str]
    taken: set[str]
    """The names that the author bound to things of their own."""
    stand_ins: list[str]
    packed: list[PackedFile]
    source: str
    """The author's statements."""
    pickles: Files
    """Its frozen values that are no literals."""

    def preamble(self, first_line: str, placing: Placing | None, *, binds_all: bool = False) -> str:
        """What stands between the imports and the author's statements. `first_line` binds `prompt_kit`."""
        names = sorted(set(api.__all__) - self.taken) if binds_all else self.kit_names
        lines = [first_line, *self.setup, *(file.source(placing) for file in self.packed)]
        lines += [f"{name} = {PACKAGE}.{name}" for name in names]
        return "\n\n\n".join(["\n".join(lines), *self.stand_ins, ""])

    def files(self, placing: Placing | None, folder: str) -> Files:
        """Those that its text names. A thin export, which has no folder for attached files, holds them all itself."""
        if not placing:
            return {}
        pickles = {f"{folder}/{name}": data for name, data in self.pickles.items()}
        return pickles | {placing(file.name): file.data for file in self.packed}


def notebook_code(
    authors: AuthorPart, selection: Selection, requirements: Requirements, packed: list[PackedFile]
) -> NotebookCode:
    typing = [f"from typing import {', '.join(authors.typing_names)}"] if authors.typing_names else []
    return NotebookCode(
        imports=authors.futures + typing,
        setup=_setup(selection, requirements),
        kit_names=authors.kit_names,
        taken=authors.taken,
        stand_ins=[text for name, text in _STAND_INS.items() if name in selection.unbound],
        packed=packed,
        pickles={pickle_name(each): each.value.pickled for each in selection.frozen if each.value.literal is None},
        source=_as_if_main(authors.source),
    )


def _setup(selection: Selection, requirements: Requirements) -> list[str]:
    lines, in_use = [f"{PACKAGE}.work_in_root()"], selection.packages_in_use
    for folder in requirements.import_folders:
        lines.append(f"{PACKAGE}.import_from_root({'' if folder == '.' else inline(folder)})")
    if selection.imports.local:
        lines.append(f"{PACKAGE}.use_local_modules({', '.join(map(inline, sorted(selection.imports.local)))})")
    if "dotenv" in selection.imports.libraries and "dotenv" in sys.modules:
        lines.append(f"{PACKAGE}.find_dotenv_as_in_a_notebook()")
    if in_use & {"sqlite3", "sqlalchemy", "sqlmodel"}:
        lines.append(f"{PACKAGE}.share_sqlite_connections()")
    if in_use & PLOTTING_PACKAGES or "plot" in selection.imports.words:
        lines.append('__import__("os").environ.setdefault("MPLBACKEND", "agg")  # A plot opens no window.')
    if "pandas" in in_use:
        lines.append('__import__("pandas").set_option("display.max_columns", 20)  # Its default in a notebook.')
    return lines


def _as_if_main(source: str) -> str:
    """A notebook's code ran as `__main__`, which an imported export is not."""
    if "__main__" not in source:
        return source
    text = SourceText(source)
    tests = (node for node in ast.walk(parse_quietly(source)) if isinstance(node, ast.Compare))
    edits = [(*text.span(node), "True") for node in tests if ast.unparse(node) == "__name__ == '__main__'"]
    return text.cut(0, len(text.data), edits)
