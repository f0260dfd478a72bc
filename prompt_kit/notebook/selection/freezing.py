"""`#| freeze`: stores the values that a cell leaves behind, and puts them in the place of its code."""

import ast
import hashlib
import importlib
import io
import math
import os
import pickle
import pprint
import random
import re
import sys
import types
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...runtime.hints import shorten
from ...runtime.limits import size_text
from ..session.journal import FrozenValue, PythonRun
from ..session.session import Session
from ..syntax.cells import source_of
from ..tracking.contents import SCALARS
from ..tracking.files import is_the_systems, name_from
from ..tracking.modules import is_local_file, package_of
from ..tracking.process import RANDOM, RANDOM_STATES, is_setting
from .analysis import Record, analyse
from .imports import imports_of
from .slicing import walk_back
from .statements import CellDefinition, Code, Frozen, Statement

_AS_SOURCE = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)
_MOST_LITERAL_CHARACTERS = 20_000
_LIKE_A_FILE = re.compile(r"[\w./\\-]{1,200}\.\w{1,10}")
_NO_INPUTS = (".pyc", ".replies.jsonl")


def freeze(session: Session, run: PythonRun) -> None:
    """Call it before anything else runs. For a cell from the history, a value that has since changed is not stored."""
    record = analyse(session)
    code = [each for each in record.statements if isinstance(each, Code)]
    own = [index for index, each in enumerate(code) if run in each.runs]
    changed_since = {name for each in code[own[-1] + 1 :] for name in _given(each)} if own else set()
    names = dict.fromkeys(name for index in own if not _is_source(code[index]) for name in sorted(_given(code[index])))
    values = {name: session.namespace[name] for name in names if name in session.namespace}
    for state in RANDOM_STATES & names.keys():
        values[state] = random.getstate() if state == RANDOM else sys.modules["numpy.random"].get_state()
    run.frozen = _stored(values, session.kit.limits.file_bytes)
    inputs = _inputs_checksum(record, [code[index] for index in own], set(names), session.registry.folder.path)
    for value in run.frozen.values():
        value.inputs = inputs
    for name in changed_since & run.frozen.keys():
        run.frozen[name].problem = "it has changed since the cell ran, before the extension was loaded"


def _given(code: Code) -> set[str]:
    return {name for step in code.steps for name in step.gives}


def _is_source(code: Code) -> bool:
    """Functions, classes, imports and definitions travel as code, and so do the process's settings."""
    if code.failed or code.magic:
        return False
    if any(step.definitions for step in code.steps):
        return True
    if binding := [step for step in code.steps if step.names.binds - {"_"}]:
        return all(_defines(step.own) for step in binding)
    return any(is_setting(name) for step in code.steps for name in step.changes | step.touches)


def _defines(node: ast.stmt) -> bool:
    return isinstance(node, _AS_SOURCE) or isinstance(getattr(node, "value", None), ast.Lambda)


def with_frozen_values(statements: list[Statement]) -> list[Statement]:
    cells: dict[PythonRun, list[Code]] = {}
    for code in (each for each in statements if isinstance(each, Code)):
        if run := next((run for run in reversed(code.runs) if run.frozen is not None), None):
            cells.setdefault(run, []).append(code)
    instead = {code: found for run, cell in cells.items() for code, found in _replacements(run, cell)}
    return [each for statement in statements for each in instead.get(statement, [statement])]  # type: ignore[call-overload]


def _replacements(run: PythonRun, cell: list[Code]) -> Iterator[tuple[Code, list[Statement]]]:
    """A value stands where it was first bound, or below the last of the cell's classes and values that it holds."""
    instead: list[list[Statement]] = [[each] if _is_source(each) else [] for each in cell]
    place = {name: index for index, each in enumerate(cell) if instead[index] for name in each.binds}
    defined = dict(place)
    for name, value in (run.frozen or {}).items():
        giving = [index for index, each in enumerate(cell) if name in _given(each) and not _is_source(each)]
        is_bound = any(name in each.binds for each in cell)
        if not giving or defined.get(name, -1) > giving[-1]:
            continue
        if value.problem and not is_bound and all(name not in step.changes for each in cell for step in each.steps):
            continue  # A client, say, which the cell only used.
        first = giving[-1] if name in RANDOM_STATES else max(giving[0], defined.get(name, 0))
        place[name] = max([first, *(place.get(each, 0) for each in value.names)])
        instead[place[name]].append(Frozen(cell[0].label, name=name, value=value, origin=cell[giving[-1]]))
    return zip(cell, instead, strict=True)


class _TooLarge(Exception):
    pass


def _stored(values: dict[str, Any], limit: float) -> dict[str, FrozenValue]:
    """A value that holds one of those before it refers to it by name, so that the two still share it."""
    found: dict[str, FrozenValue] = {}
    earlier: dict[int, str] = {}
    for name, value in values.items():
        found[name] = _as_literal(value, earlier, limit) or _as_pickle(value, earlier, limit)
        if name in found[name].names:  # A pickle holds only the name of a function or a class.
            found[name].problem = "it is defined in a block that also binds values"
        if type(value) not in SCALARS and type(value) is not tuple and not found[name].problem:
            earlier.setdefault(id(value), name)
    return found


def _as_literal(value: Any, earlier: dict[int, str], limit: float) -> FrozenValue | None:
    if id(value) in earlier:
        return FrozenValue(literal=earlier[id(value)], names={earlier[id(value)]})
    value = _without_ipython(value)
    pending, seen, size = [value], set(earlier), 0
    while pending:
        part = pending.pop()
        kind = type(part)
        size += 2 + (len(part) if kind in (str, bytes, list, tuple, set, dict) else 0)
        if size > _MOST_LITERAL_CHARACTERS or (kind is float and not math.isfinite(part)):
            return None
        if kind in (list, tuple, set, dict) and id(part) not in seen:
            seen |= set() if kind is tuple else {id(part)}
            pending += [*part, *part.values()] if kind is dict else part
        elif kind not in SCALARS:
            return None
    try:
        literal = pprint.pformat(value, width=120, compact=True, sort_dicts=False)
        ast.parse(literal)
    except (ValueError, SyntaxError, RecursionError):  # A number with thousands of digits, or nesting that is too deep.
        return None
    return FrozenValue(literal=literal) if len(literal) <= min(limit, _MOST_LITERAL_CHARACTERS) else None


def _without_ipython(value: Any) -> Any:
    """The lines from `!ls` come in a list of IPython's own, and a server has no IPython."""
    if package_of(type(value).__module__) == "IPython" and isinstance(value, list | str):
        return list(value) if isinstance(value, list) else str.__str__(value)
    return value


def _as_pickle(value: Any, earlier: dict[int, str], limit: float) -> FrozenValue:
    frozen = FrozenValue()

    class Bounded(io.BytesIO):
        def write(self, data: Any) -> int:
            if self.tell() + memoryview(data).nbytes > limit:
                raise _TooLarge
            return super().write(data)

    class Pickler(pickle.Pickler):
        def persistent_id(self, part: Any) -> str | None:
            if name := earlier.get(id(part)):
                frozen.names.add(name)
            return name

        def reducer_override(self, part: Any) -> Any:
            if isinstance(part, types.ModuleType):
                frozen.modules.add(package_of(part.__name__))
                return importlib.import_module, (part.__name__,)
            if (plain := _without_ipython(part)) is not part:
                return type(plain), (plain,)
            is_code = isinstance(part, type | types.FunctionType | types.BuiltinFunctionType)
            module = getattr(part if is_code or callable(part) else type(part), "__module__", None)
            if module == "__main__" and hasattr(part, "__qualname__"):
                frozen.names.add(package_of(part.__qualname__))
            elif isinstance(module, str) and module != "__main__":
                frozen.modules.add(package_of(module))
            return NotImplemented

    file = Bounded()
    try:
        Pickler(file, protocol=5).dump(value)
    except _TooLarge:
        return FrozenValue(problem=f"it is over the limit of {size_text(int(limit))}, which kit.limits.file_bytes sets")
    except Exception as error:  # Each library has its own.
        return FrozenValue(problem=f"it cannot be pickled ({shorten(str(error), 120)})")
    frozen.pickled = file.getvalue()
    return frozen


def _inputs_checksum(record: Record, cell: list[Code], names: set[str], folder: Path) -> str:
    """By this `export --check` tells that the values are stale. They cannot tell, since a draw differs at each run."""
    if not cell:
        return ""
    if any(code.magic for code in cell):  # It may reach a variable by any word, as in $LIMIT.
        names = names | set(re.findall(r"\w+", cell[0].cell.typed))
    until = replace(record, statements=record.statements[: record.statements.index(cell[-1]) + 1])
    behind = walk_back(until, names, set(), ())[0]
    code = [*(each for each in behind if isinstance(each, Code) and each not in cell), *cell]
    texts = [each.text.cut(*each.text.span(each.node)) for each in code]
    texts += [source_of(each.cell) for each in behind if isinstance(each, CellDefinition)]
    files = {Path(os.path.normpath(folder / each)) for each in _files_used(code)}
    files -= {Path(path) for each in cell for seen in each.run.observations.values() for path in seen.files_written}
    contents = {path.name + _checksum_of(path) for path in files if _is_input(path, folder)}
    # As sets, so that a cell which ran twice, or a folder in another place, gives the same.
    return hashlib.sha256(ascii(sorted({*texts, *contents})).encode()).hexdigest()[:16]


def _files_used(code: list[Code]) -> Iterator[str | Path]:
    for each in code:
        lines = range(each.first_line, (each.node.end_lineno or 0) + 1)
        yield from (path for line, seen in each.run.observations.items() if line in lines for path in seen.files_read)
        # Compiled code and other programs open their files unseen.
        for node in ast.walk(each.node):
            if isinstance(node, ast.Constant) and isinstance(node.value, str) and len(node.value) < 10_000:
                yield from (node.value, *_LIKE_A_FILE.findall(node.value))
            elif isinstance(node, ast.Call) and all(type(getattr(one, "value", 0)) is str for one in node.args):
                yield Path(*(one.value for one in node.args))  # type: ignore[attr-defined]
    for place in imports_of(each.node for each in code).local.values():
        yield from (place, *place.rglob("*.py"))


def _is_input(path: Path, folder: Path) -> bool:
    with suppress(OSError, ValueError):  # It is no path.
        is_hidden = any(part[0] == "." and part != ".." for part in Path(name_from(folder, path)).parts)
        is_authors = not (is_hidden or path.name.endswith(_NO_INPUTS) or is_the_systems(path, folder))
        # Imports list the notebook's own folder and their packages, and the export may lie there too.
        is_listing = path.is_dir() and folder in path.parents and not (path / "__init__.py").exists()
        return (
            (path.is_file() or (is_listing and not re.search(r"_runtime\b|__pycache__", str(path))))
            and is_authors
            and is_local_file(str(path))
        )
    return False


def _checksum_of(path: Path) -> str:
    if path.is_dir():
        return str(sorted(each.name for each in path.glob("[!._]*")))
    checksum = hashlib.sha256()
    with suppress(OSError), path.open("rb") as file:
        while piece := file.read(2**20):
            checksum.update(piece.replace(b"\r", b""))  # Git may have changed its line endings.
    return checksum.hexdigest()
