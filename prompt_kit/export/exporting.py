"""The export, from the record of a notebook to a file in place and a report on it."""

import ast
import os
from dataclasses import dataclass, field
from pathlib import Path

from ..authoring.cells import PromptCell
from ..authoring.session import Session
from ..runtime.collection import Collection
from ..runtime.errors import DefinitionError, shorten
from ..runtime.prompts import TemplatePrompt
from ..runtime.registry import KINDS
from . import target
from .module import Layout
from .packing import files_to_pack
from .refusal import KEEP_MEND, ExportRefused
from .requirements import requirements_of
from .selection import Selection, select
from .statements import Code, Definition, key, statements_of


@dataclass
class ExportReport:
    path: Path
    prompts: int
    resources: int
    statements: int
    method_calls: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    variables: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def export(session: Session, path: Path, *, thin: bool = False, force: bool = False) -> ExportReport:
    path = path.resolve()
    if path.suffix != ".py" or path.is_dir():
        raise ExportRefused(f"{path.name} cannot be a server. Give a file name that ends in .py, such as server.py.")
    layout = _plan(session, path, thin)
    try:
        if not force:
            target.refuse_foreign(path)
        with target.draft(path, target.stamped(layout.source())):
            return _report(layout, path)
    except OSError as error:
        raise ExportRefused(f"{path} cannot be written: {error.strerror}. Choose another place.") from None


def _plan(session: Session, path: Path, thin: bool) -> Layout:
    registry = session.registry
    _check_collection(session)
    definitions = {key(kind, name) for kind in KINDS for name in registry.table(kind)}
    selection = select(statements_of(session), definitions)
    requirements = requirements_of(_python_in(selection), thin=thin)
    files = files_to_pack(registry, selection.code, session.namespace)
    return Layout(session, selection, requirements, files, _seen_from(path.parent, registry.folder.path), thin)


def _check_collection(session: Session) -> None:
    registry = session.registry
    if not (registry.prompts or registry.resources):
        own = isinstance(session.namespace.get("kit"), Collection) and session.namespace["kit"] is not session.kit
        mend = "Use `from prompt_kit import kit`: that one is exported." if own else "Run a %%prompt cell first."
        raise ExportRefused(f"The collection has no prompts or resources. {mend}")
    for prompt in registry.prompts.values():
        if isinstance(prompt, TemplatePrompt):
            try:
                prompt.check_partials()
                prompt.check_variables()
            except DefinitionError as error:
                raise ExportRefused(str(error)) from None


def _python_in(selection: Selection) -> list[ast.AST]:
    nodes: list[ast.AST] = [statement.node for statement in selection.code]
    for statement in selection.kept:
        if isinstance(statement, Definition) and isinstance(statement.cell, PromptCell):
            for line in statement.cell.header.arguments.values():
                nodes += [each.node for each in (line.type, line.default) if each]
    return nodes


def _seen_from(start: Path, folder: Path) -> str:
    try:
        return Path(os.path.relpath(folder.resolve(), start)).as_posix()
    except ValueError:  # They are on different drives.
        return folder.as_posix()


def _report(layout: Layout, path: Path) -> ExportReport:
    selection, registry = layout.selection, layout.session.registry
    report = ExportReport(path, len(registry.prompts), len(registry.resources), len(selection.code))
    report.files = [file.name for file in layout.files]
    report.variables = layout.requirements.variables
    for statement in selection.code:
        calls = statement.effects.method_calls
        needed = selection.needed_for[statement] - statement.names.binds
        report.method_calls += [_call_at(statement, calls[name]) for name in sorted(needed & calls.keys())]
    left_out = [each for each in selection.left_out if isinstance(each, Code) and not each.run.stale]
    if calls_left := [_call_at(each, call) for each in left_out for call in each.effects.bare_calls]:
        listed = "".join(f"\n  {call}" for call in dict.fromkeys(calls_left))
        report.warnings.append(f"These calls were left out. If the server needs one, {KEEP_MEND}.{listed}")
    if stale := [each.where for each in selection.code if each.run.stale]:
        listed = "".join(f"\n  {where}" for where in stale)
        report.warnings.append(f"The collection still needs code from cells that were since edited or deleted.{listed}")
    if modules := layout.requirements.local_modules:
        report.warnings.append(f"Local modules are not packed. Ship them in the root folder: {', '.join(modules)}.")
    return report


def _call_at(statement: Code, call: str) -> str:
    return f"{shorten(call, 80)} in {statement.label}"
