"""Reads the cells to run from a notebook's file: an .ipynb, or a Jupytext text file."""

from pathlib import Path
from typing import Any

import nbformat

from ...notebook.session.notebook_names import TEXT_SUFFIXES
from ...runtime.hints import shorten
from ...runtime.kit_error import KitError
from ...runtime.text import to_json


def code_cells(path: Path) -> list[tuple[int, Any]]:
    """Each with its position among all the cells."""
    try:
        cells = enumerate(_cells_in(path), start=1)
        code = [(position, cell) for position, cell in cells if cell.cell_type == "code" and cell.source.strip()]
        return [(position, cell) for position, cell in code if "skip-execution" not in tags_of(cell)]
    except KitError as error:
        raise KitError(f"{path} {error}") from None
    except OSError as error:
        raise KitError(f"{path} cannot be read: {error.strerror or error}.") from None
    except UnicodeDecodeError:
        raise KitError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except Exception as error:  # nbformat and Jupytext raise many kinds for a damaged file.
        cause = shorten(str(error.__cause__ or error), 160)
        kinds = "a Jupyter notebook (.ipynb) or a Jupytext file (.py, .md)"
        raise KitError(f"{path} is not {kinds}, or is damaged: {cause}") from None


def tags_of(cell: Any) -> list[str]:
    return list(cell.get("metadata", {}).get("tags") or ())


def _cells_in(path: Path) -> Any:
    text = path.read_text(encoding="utf-8-sig")
    if suffix := next((each for each in TEXT_SUFFIXES if each.lower() == path.suffix.lower()), None):
        from .text_notebook import text_cells  # Only these files pay for loading Jupytext.

        return text_cells(text, suffix)
    notebook = nbformat.reader.parse_json(text)
    if "worksheets" in notebook:  # From before version 4 of the format.
        notebook = nbformat.convert(nbformat.reader.reads(text), 4)
    elif notebook.get("nbformat", 4) not in (4, "4"):
        raise KitError(f'has "nbformat": {to_json(notebook["nbformat"])}, but only 4 can be read. Save it in Jupyter.')
    if not isinstance(notebook.get("cells"), list):
        raise KitError('is not a Jupyter notebook: it has no list of "cells".')
    return [_checked(cell, position) for position, cell in enumerate(notebook["cells"], start=1)]


def _checked(cell: Any, position: int) -> Any:
    """Only what decides what is run. Jupyter's whole schema would refuse notebooks that work, as for a missing id."""
    match {"metadata": {}, **cell} if isinstance(cell, dict) else None:
        case {"cell_type": "markdown" | "raw"}:
            return nbformat.from_dict(cell)
        case {"cell_type": "code", "source": str() | list() as source, "metadata": dict(metadata)}:
            if all(isinstance(each, str) for each in source) and isinstance(metadata.get("tags") or [], list):
                return nbformat.from_dict({**cell, "source": "".join(source)})
    raise KitError(
        f"is damaged: cell {position} is {shorten(to_json(cell), 200)}. A cell needs the "
        '"cell_type" "code", "markdown" or "raw", its text as "source", and any "tags" as a list in "metadata". '
        "Correct the file in a text editor."
    )
