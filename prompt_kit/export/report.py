"""What the author is told of an export that was accepted."""

import ast
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ..runtime.errors import shorten
from .module import Layout
from .refusal import KEEP_MEND
from .statements import Code
from .verification import explaining
from .verification.comparing import Comparison


@dataclass
class ExportReport:
    path: Path
    prompts: int
    resources: int
    statements: int
    compared: Counter[str]
    written: bool
    method_calls: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    variables: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def report_on(layout: Layout, path: Path, comparison: Comparison, *, written: bool) -> ExportReport:
    selection, registry = layout.selection, layout.session.registry
    sizes = len(registry.prompts), len(registry.resources), len(selection.code)
    report = ExportReport(path, *sizes, comparison.compared, written)
    report.files = [file.name for file in layout.files]
    report.variables = layout.requirements.variables
    for statement in selection.code:
        calls = statement.effects.method_calls
        needed = selection.needed_for[statement] - statement.names.binds
        report.method_calls += [_call_at(statement, calls[name]) for name in sorted(needed & calls.keys())]
    report.warnings = [*_warnings(layout), *explaining.warnings_of(comparison, selection)]
    return report


def _warnings(layout: Layout) -> Iterator[str]:
    selection = layout.selection
    left_out = [each for each in selection.bare_calls_left_out if not each.run.stale]
    if calls := [_call_at(each, call) for each in left_out for call in each.effects.bare_calls]:
        heading = f"These calls were left out. If the server needs one, {KEEP_MEND}."
        yield heading + explaining.listed(calls, most=len(calls))
    if stale := [each.where for each in selection.code if each.run.stale]:
        heading = "The collection still needs code from cells that were since edited or deleted."
        yield heading + explaining.listed(stale, most=len(stale))
    if modules := layout.requirements.local_modules:
        yield f"Local modules are not packed. Ship them in the root folder: {', '.join(modules)}."
    if any("create_app" in each.names.binds for each in selection.code):
        yield "Your create_app takes the place of the kit's. Rename it to serve under uvicorn."
    if guarded := [each.where for each in selection.code if _runs_only_as_a_script(each)]:
        heading = "This code does not run when the file is imported, as by uvicorn. Take it out of its `if`."
        yield heading + explaining.listed(guarded)


def _runs_only_as_a_script(statement: Code) -> bool:
    return isinstance(statement.node, ast.If) and ast.unparse(statement.node.test) == "__name__ == '__main__'"


def _call_at(statement: Code, call: str) -> str:
    return f"{shorten(call, 80)} in {statement.label}"
