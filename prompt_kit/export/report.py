"""What the author is told of an export that was accepted."""

import ast
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ..notebook.tracking.outside import Act
from .carrying.named_files import NamedFile
from .harm import in_words
from .verification.comparing import Comparison
from .writing.frozen_code import size_of
from .writing.layout import Layout
from .writing.requirements import seen_from

SLOW_SECONDS = 1


@dataclass(kw_only=True)
class ExportReport:
    path: Path
    written: bool = False
    prompts: list[str]
    tools: list[str]
    resources: list[str]
    statements: int
    compared: Counter[str]
    changed_by_tools: list[str]
    start_seconds: float
    slow: dict[str, float]
    """The statements that take long at each start, by where they are."""
    outside: list[str]
    """The lines that reach outside the process at each start, each with what it does."""
    packed: list[str]
    frozen: dict[str, int]
    """With the size of each."""
    needed_files: list[str]
    local_modules: list[str]
    variables: list[str]
    warnings: list[str]
    carried: list[str] = field(default_factory=list)
    only_named: list[str] = field(default_factory=list)
    """Files that the code names and a package does not carry."""
    settings_files: list[str] = field(default_factory=list)
    next_step: str = ""
    skills: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass
class SkillsReport:
    path: Path
    written: bool
    skills: list[str]
    removed: list[str]
    notes: list[str]
    """What became of the parts that a skill cannot say."""


def report_on(
    layout: Layout, path: Path, found: Comparison, named: list[NamedFile], warnings: list[str]
) -> ExportReport:
    selection, registry = layout.selection, layout.session.registry
    root, packed = registry.folder.path, [file.name for file in layout.files]
    files = {seen_from(root, each) for each in [*map(Path, found.files.from_root), *(each.path for each in named)]}
    slow: dict[str, float] = {}
    for line, seconds in found.start.durations:
        statement = layout.statement_at(line)
        is_import = isinstance(getattr(statement, "node", None), ast.Import | ast.ImportFrom)
        if statement in selection.code and seconds > SLOW_SECONDS and not is_import:
            slow[statement.where] = seconds
    return ExportReport(
        path=path,
        prompts=sorted(registry.prompts),
        tools=sorted(registry.tools),
        changed_by_tools=found.changed_by_tools,
        resources=sorted(registry.resources),
        statements=len(selection.code),
        compared=found.compared,
        start_seconds=found.start.seconds,
        slow=slow,
        outside=_outside(layout, found),
        packed=packed,
        frozen={each.name: size_of(each.value) for each in selection.frozen},
        needed_files=sorted(files - {".", *packed, *layout.requirements.local_modules}),
        local_modules=layout.requirements.local_modules,
        variables=layout.requirements.variables,
        warnings=warnings,
    )


def _outside(layout: Layout, found: Comparison) -> list[str]:
    """A line's request says more than the connection that came before it, and so replaces it."""
    folder = layout.session.registry.folder.path.resolve()
    doing = {layout.place_of(line): in_words(act, to, folder) for line, act, to in found.start.acts if act != Act.READ}
    return [f"{place}  ({words})" for place, words in doing.items() if place]


def joined(reports: Mapping[str, ExportReport]) -> ExportReport:
    """Takes each notebook's by its name."""
    every = list(reports.values())
    if len(every) == 1:
        return every[0]

    def union(names: Callable[[ExportReport], Iterable[str]]) -> list[str]:
        return sorted({name for each in every for name in names(each)})

    return ExportReport(
        path=every[0].path,
        prompts=union(lambda each: each.prompts),
        tools=union(lambda each: each.tools),
        changed_by_tools=union(lambda each: each.changed_by_tools),
        resources=union(lambda each: each.resources),
        statements=sum(each.statements for each in every),
        compared=sum((each.compared for each in every), Counter()),
        start_seconds=max(each.start_seconds for each in every),
        slow={f"{name}, {where}": seconds for name, each in reports.items() for where, seconds in each.slow.items()},
        outside=[f"{name}, {line}" for name, each in reports.items() for line in each.outside],
        packed=union(lambda each: each.packed),
        frozen={f"{one} of {name}": size for name, each in reports.items() for one, size in each.frozen.items()},
        needed_files=union(lambda each: each.needed_files),
        local_modules=union(lambda each: each.local_modules),
        variables=union(lambda each: each.variables),
        warnings=[f"In {name}: {warning}" for name, each in reports.items() for warning in each.warnings],
    )
