"""The code that `%%time`, `%%capture` and `%run` ran, where IPython ran it out of the recorder's sight."""

import os
import re
import shlex
import tokenize
import traceback
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...notebook.selection.magics import Magic, magics_in
from ...notebook.session.journal import PythonRun
from ...notebook.tracking.files import name_from

_WRAPPING = ("time", "capture")
_MOST_DEPTH = 10


def inner_run(outer: PythonRun, code: str, typed: str) -> PythonRun:
    """For a cell that a magic in `outer` runs now."""
    magic = next((each for line, each in magics_in(outer.code) if line == outer.running_line), None)
    if magic and magic.name == "run":
        number = 1 + sum(line == outer.running_line for line, _ in outer.inner)
        return PythonRun(f"code cell {number} of {magic.line.split()[-1]}, run by {outer.label}", code, typed)
    return PythonRun(outer.label, code, typed, lines_above=_lines_above(outer, typed))


def _lines_above(outer: PythonRun, body: str) -> int:
    return outer.lines_above + outer.typed.count("\n", 0, max(outer.typed.rfind(body.rstrip()), 0))


def add_inner_code(
    run: PythonRun, shell: Any, folder: Path, error: BaseException | None = None, depth: int = 0
) -> None:
    """Call it as soon as the cell has ended, since a file that it ran may change."""
    recorded = {line for line, _ in run.inner}
    for line, magic in magics_in(run.code) if depth < _MOST_DEPTH else ():
        if line in recorded or (run.failed_line is not None and line > run.failed_line):
            continue
        inner = []
        with suppress(OSError, ValueError, SyntaxError):  # The magic stays, and refuses an export that needs it.
            inner = list(_runs_of(magic, run, shell, folder))
        if inner and line == run.failed_line:
            inner = inner[:1]
            inner[0].failed_line = _inner_line(error)
        for each in inner:
            each.watched = run.watched
            add_inner_code(each, shell, folder, depth=depth + 1)
            run.inner.append((line, each))


def _inner_line(error: BaseException | None) -> int:
    frames = traceback.walk_tb(error.__traceback__ if error else None)
    lines = [line for frame, line in frames if frame.f_code.co_name == "<module>"]
    return lines[1] if len(lines) > 1 else 0


def _runs_of(magic: Magic, outer: PythonRun, shell: Any, folder: Path) -> Iterator[PythonRun]:
    if magic.name in _WRAPPING and magic.body:
        above = _lines_above(outer, magic.body)
        yield PythonRun(outer.label, shell.transform_cell(magic.body), magic.body, lines_above=above)
    if magic.name != "run":
        return
    words = shlex.split(shell.var_expand(magic.line), posix=os.name != "nt")
    flags = "".join(word for word in words if word.startswith("-"))
    name = next((word for word in words if not word.startswith("-")), "")
    places = (Path(start, name + ending).expanduser() for start in (".", folder) for ending in ("", ".py"))
    path = next(filter(Path.is_file, places), None)
    if path is None or "m" in flags:
        return
    if path.suffix == ".ipynb":
        import nbformat  # It takes seconds to load, which every `%load_ext` would pay.

        cells = [each.source for each in nbformat.read(path, 4).cells if each.cell_type == "code"]
        for number, typed in enumerate(filter(str.strip, cells), start=1):
            yield PythonRun(f"code cell {number} of {name}, run by {outer.label}", shell.transform_cell(typed), typed)
        return
    with tokenize.open(path) as file:
        text = file.read()
    if words[-1] != name and re.search(r"\b(argv|argparse|click|typer)\b", text):
        return  # Copied into the export, it would read the server's command line.
    label = f"{name}, run by {outer.label}"
    if path.suffix == ".ipy":
        yield PythonRun(label, shell.transform_cell(text), text)
    else:
        script = None if "i" in flags else name_from(folder, path.resolve())
        yield PythonRun(label, text.lstrip("\n"), text, script=script)
