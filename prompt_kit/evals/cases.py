"""The cases of an evaluation: rows of named values, from a list, a table or a file."""

import csv
import io
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..runtime.hints import shorten
from ..runtime.kit_error import KitError
from ..runtime.limits import MIB, size_text

MOST_BYTES = 256 * MIB
_DELIMITERS = ",;\t"


@dataclass(frozen=True)
class Case:
    where: str
    """How a message names it."""
    columns: dict[str, Any]


def read_cases(source: Any, folder: Path) -> list[Case]:
    if isinstance(source, str | os.PathLike):
        cases = _from_file(folder / Path(source).expanduser())
    elif hasattr(source, "notna") and hasattr(source, "columns"):
        cases = _from_rows(source.astype(object).where(source.notna(), None).to_dict("records"))
    elif isinstance(source, Iterable) and not isinstance(source, Mapping | bytes):
        cases = _from_rows(source)
    else:
        kinds = "a list of dicts, a DataFrame, or the path of a CSV or JSONL file"
        raise KitError(f"cases= takes {kinds}, not {type(source).__name__}.")
    if not cases:
        raise KitError(f"{Path(source).name if isinstance(source, str | os.PathLike) else 'cases='} holds no cases.")
    return cases


def _from_rows(rows: Iterable[Any]) -> list[Case]:
    return [_case(f"case {number}", row) for number, row in enumerate(rows, start=1)]


def _case(where: str, row: Any) -> Case:
    if not isinstance(row, Mapping):
        raise KitError(f'{where} is {shorten(repr(row), 60)}. Give each case its names, as in {{"text": "Hello"}}.')
    return Case(where, {str(name).strip(): value for name, value in row.items()})


def _from_file(path: Path) -> list[Case]:
    if path.suffix.lower() not in (".csv", ".tsv", ".txt", ".jsonl", ".ndjson"):
        raise KitError(f"{path.name} is not a .csv or a .jsonl file. Save it as one, or load it and pass the rows.")
    try:
        if path.stat().st_size > MOST_BYTES:
            raise KitError(f"{path.name} is over the limit of {size_text(MOST_BYTES)}. Take a sample of it.")
        text = path.read_text("utf-8-sig")
    except OSError as error:
        raise KitError(f"{path} cannot be read: {error.strerror}. A path starts from the notebook's folder.") from None
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise KitError(
            f'{path.name} is not UTF-8 text, or holds a NUL. Save it as UTF-8: in Excel, that is the type "CSV UTF-8".'
        )
    return list((_from_jsonl if "json" in path.suffix.lower() else _from_csv)(path.name, text))


def _from_jsonl(name: str, text: str) -> Iterator[Case]:
    for number, line in enumerate(text.split("\n"), start=1):
        if line.strip():
            try:
                row = json.loads(line)
            except (ValueError, RecursionError) as error:
                why = getattr(error, "msg", "it nests too deep")
                raise KitError(
                    f"{name}, line {number}, is not JSON: {why}. Put one whole object on each line."
                ) from None
            yield _case(f"{name}, line {number}", row)


def _from_csv(name: str, text: str) -> Iterator[Case]:
    rows = _rows(name, text)
    header = [each.strip() for each in next(rows, (0, []))[1]]
    if twice := [each for each in header if each and header.count(each) > 1]:
        raise KitError(f"{name} has two columns named {twice[0]!r}. Rename one.")
    width = max((index + 1 for index, each in enumerate(header) if each), default=0)
    for line, cells in rows:
        if any(each.strip() for each in cells[width:]):
            fix = "Put the columns' names in the first row, with no title above, and quote a value that holds a comma."
            raise KitError(f"{name}, line {line}, has more values than the file has columns. {fix}")
        yield Case(
            f"{name}, line {line}", {each: cell.strip() for each, cell in zip(header, cells, strict=False) if each}
        )


def _rows(name: str, text: str) -> Iterator[tuple[int, list[str]]]:
    """Those that are not blank, each with its first line. Spreadsheets choose the separator by the user's country."""
    first = text.lstrip().partition("\n")[0]
    delimiter = max(_DELIMITERS, key=first.count) if any(each in first for each in _DELIMITERS) else ","
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    reader, line = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True), 1
    try:
        for cells in reader:
            if any(each.strip() for each in cells) and cells[0] != "sep=":
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        fix = 'Close each quote, and write a quote inside a quoted value as "".'
        raise KitError(f"{name}, line {line}, is not CSV: {error}. {fix}") from None
