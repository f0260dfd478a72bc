"""The export, from the record of a notebook to a file in place."""

import ast
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..authoring.cells import PromptCell
from ..authoring.saving import write_whole
from ..authoring.session import Session
from ..runtime.collection import Collection
from ..runtime.errors import DefinitionError
from ..runtime.prompts import TemplatePrompt
from ..runtime.registry import KINDS
from . import target
from .author_code import PACKAGE, kit_imports
from .module import SERVING, Layout
from .packing import files_to_pack
from .refusal import ExportRefused
from .report import ExportReport, report_on
from .requirements import requirements_of
from .selection import Selection, select
from .statements import Definition, key, statements_of
from .verification import explaining
from .verification.comparing import Comparer, Comparison
from .verification.fresh_process import Draft, ProcessFailed


def export(session: Session, path: Path, *, thin: bool, force: bool, check: bool) -> ExportReport:
    """`check`: write nothing, and refuse unless the file is as it would be written."""
    path = path.resolve()
    target.refuse_unfit(path)
    with Comparer(session) as comparer:
        session.refresh()
        layout = _plan(session, path, thin)
        source = layout.source()
        contents = target.stamped(source + SERVING)
        with _reaching(path):
            if check:
                target.refuse_stale(path, contents)
            elif not force:
                target.refuse_foreign(path)
        comparison = _verified(comparer, Draft(path, source, thin), layout)
    if not check:
        with _reaching(path):
            write_whole(path, contents)
    return report_on(layout, path, comparison, written=not check)


@contextmanager
def _reaching(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ExportRefused(f"{path} cannot be written: {error.strerror}. Choose another place.") from None


def _verified(comparer: Comparer, draft: Draft, layout: Layout) -> Comparison:
    selection, variables = layout.selection, layout.requirements.variables
    try:
        comparison = comparer.compare(draft, selection)
    except ProcessFailed as failure:
        raise explaining.refusal_for_failure(failure, selection, variables) from None
    if comparison.differences:
        raise explaining.refusal_for(comparison, selection, variables)
    return comparison


def _plan(session: Session, path: Path, thin: bool) -> Layout:
    registry = session.registry
    _check_collection(session)
    definitions = {key(kind, name) for kind in KINDS for name in registry.table(kind)}
    selection = select(statements_of(session), definitions)
    _check_names(selection)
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


def _check_names(selection: Selection) -> None:
    for statement in selection.code:
        if PACKAGE in statement.names.binds and not any(map(kit_imports, ast.walk(statement.node))):
            raise ExportRefused(f"The export needs the name {PACKAGE} for itself. Rename yours.\n  {statement.where}")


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
