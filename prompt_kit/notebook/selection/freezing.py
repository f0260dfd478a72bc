"""`#| freeze`: stores the values that a cell leaves behind, and puts them in the place of its code."""

import ast
import random
import sys
from collections.abc import Iterator

from ..session.journal import PythonRun
from ..session.session import Session
from ..tracking.process import RANDOM, RANDOM_STATES, is_setting
from .analysis import analyse
from .inputs import inputs_checksum
from .statements import Code, Frozen, Statement
from .storing import stored

_AS_SOURCE = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)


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
    run.frozen = stored(values, session.kit.limits.file_bytes)
    inputs = inputs_checksum(record, [code[index] for index in own], set(names), session.registry.folder.path)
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
