"""What the author is told of an export that was accepted."""

import ast
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from .verification.comparing import Comparison
from .writing.frozen_code import size_of
from .writing.layout import Layout
from .writing.requirements import seen_from

SLOW_SECONDS = 1


@dataclass(kw_only=True)
class ExportReport:
    path: Path
    written: bool
    prompts: list[str]
    resources: int
    statements: int
    compared: Counter[str]
    start_seconds: float
    slow: dict[str, float]
    """The statements that take long at each start, by where they are."""
    packed: list[str]
    frozen: dict[str, int]
    """With the size of each."""
    needed_files: list[str]
    local_modules: list[str]
    variables: list[str]
    warnings: list[str]


def report_on(layout: Layout, path: Path, found: Comparison, warnings: list[str], *, written: bool) -> ExportReport:
    selection, registry = layout.selection, layout.session.registry
    root, packed = registry.folder.path, [file.name for file in layout.files]
    files = {seen_from(root, each) for each in [*map(Path, found.files_read), *_named_files(layout)]}
    slow: dict[str, float] = {}
    for line, seconds in found.start.durations:
        statement = layout.statement_at(line)
        is_import = isinstance(getattr(statement, "node", None), ast.Import | ast.ImportFrom)
        if statement in selection.code and seconds > SLOW_SECONDS and not is_import:
            slow[statement.where] = seconds
    return ExportReport(
        path=path,
        written=written,
        prompts=sorted(registry.prompts),
        resources=len(registry.resources),
        statements=len(selection.code),
        compared=found.compared,
        start_seconds=found.start.seconds,
        slow=slow,
        packed=packed,
        frozen={each.name: size_of(each.value) for each in selection.frozen},
        needed_files=sorted(files - {".", *packed, *layout.requirements.local_modules}),
        local_modules=layout.requirements.local_modules,
        variables=layout.requirements.variables,
        warnings=warnings,
    )


def _named_files(layout: Layout) -> Iterator[Path]:
    """Verification sees no file that compiled code opens, nor one on a path that no request took."""
    selection, root = layout.selection, layout.session.registry.folder.path
    nodes = (node for code in selection.code for node in ast.walk(selection.node_of(code)))
    texts = {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    for text in (each for each in texts if "." in each and "\n" not in each):
        with suppress(OSError, ValueError):  # It is no path.
            yield from filter(Path.is_file, {root / text, Path(text).absolute()})
