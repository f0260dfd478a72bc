"""What notebooks in one server cannot keep apart. Verification shows it only on the paths that requests take."""

import ast
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ..notebook.selection.imports import Imports
from ..notebook.selection.selection import Selection
from ..notebook.tracking.modules import module_key
from ..notebook.tracking.process import variable_key
from .carrying.named_files import NamedFile
from .refusal import ExportRefused, listed

_IN_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)


@dataclass
class ProcessUse:
    imports: Imports
    reads: set[str]
    """The keys of the libraries' settings and the environment variables that can affect it."""
    sets: dict[str, list[str]]
    """Those that it sets, each with its lines."""
    relative_paths: list[str]
    """The lines that open one during a request."""


def process_use(selection: Selection, named: list[NamedFile]) -> ProcessUse:
    imports, sets = selection.imports, dict[str, list[str]]()
    packages = selection.packages_in_use - imports.local.keys() - {"prompt_kit"}
    for code in selection.code:
        for step in selection.kept[code].steps:
            for key in () if step.is_import else step.changes | step.guesses | step.touches:
                sets.setdefault(key, []).append(code.where_is(step.node))
    functions = {
        code.where for code in selection.code if any(isinstance(each, _IN_FUNCTIONS) for each in ast.walk(code.node))
    }
    relative = [each.where for each in named if each.is_opened and each.is_relative and each.where in functions]
    return ProcessUse(
        imports, {*map(module_key, packages), *map(variable_key, imports.environment.read)}, sets, relative
    )


def refuse_mix_ups(notebooks: Mapping[str, ProcessUse], elsewhere: list[str]) -> None:
    """`elsewhere` names those that are not in the first one's folder, where the server works."""
    for name in elsewhere:
        if lines := notebooks[name].relative_paths:
            problem = "opens a relative path in a function, but one server has one working folder, the first notebook's"
            raise ExportRefused(f"{name} {problem}. Put here() around the path.{listed(lines)}")
    for name, use in notebooks.items():
        others = {
            other: each.imports.local for other, each in notebooks.items() if other != name and each.imports.local
        }
        for module, holder in sorted(use.imports.late.items()):
            for other in (each for each in others if use.imports.modules_use_kit or module in others[each]):
                raise ExportRefused(
                    f"{holder or name} imports {module} inside a function, so in one server it could get that of "
                    f"{other}. Move the import to the top of its file or cell."
                )
    if shared := listed(_shared_settings(notebooks)):
        raise ExportRefused(
            "Notebooks in one server share its environment and the settings of libraries, so these lines would affect "
            f"others too. Put the same line in each notebook, or take it out.{shared}"
        )


def _shared_settings(notebooks: Mapping[str, ProcessUse]) -> Iterator[str]:
    """The lines of one notebook that set something for another too, unless that one has the same line."""
    for name, use in notebooks.items():
        for other, theirs in notebooks.items():
            for key in sorted(use.sets.keys() & theirs.reads) if other != name else ():
                same = {line.partition(": ")[2] for line in theirs.sets.get(key, ())}
                yield from (
                    f"{name}, {line} (also for {other})"
                    for line in use.sets[key]
                    if line.partition(": ")[2] not in same and not (same and "load_dotenv" in line)
                )
