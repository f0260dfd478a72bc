"""What keeps a collection from leaving its notebook, as far as can be told without running anything."""

import ast
import re
import sys
from collections.abc import Iterable
from pathlib import Path

from ..notebook.selection.magics import SHELL, Magic, magic_inside, parse_quietly
from ..notebook.selection.selection import Selection
from ..notebook.selection.statements import Code, Statement
from ..notebook.selection.steps import Step, awaits
from ..notebook.selection.strings import computes_names
from ..notebook.session.failed_cells import failed_definitions, has_failed
from ..notebook.session.journal import PythonRun
from ..notebook.session.session import Session
from ..notebook.syntax.python_names import names_in, root_name
from ..notebook.tracking.modules import is_edited
from ..notebook.tracking.outside import Act
from ..runtime.catalog.prompts import TemplatePrompt
from ..runtime.collection import Collection
from ..runtime.errors import DefinitionError
from .refusal import AFRESH, FREEZE, KEEP, ExportRefused, listed
from .writing.author_part import kit_imports
from .writing.header import PACKAGE

_OR_FREEZE = f"or {FREEZE} and run it again, to ship the values"
WAYS_OUT = f"""Change each in one of these ways, and then {AFRESH}:
- To ship its result, {FREEZE}.
- If it should run at each start, {KEEP}.
- A vector store or a database cannot be frozen. Build it on disk in one cell, and open it in another:
    Chroma.from_documents(chunks, embeddings, persist_directory="store")
  and then
    #| keep
    store = Chroma(persist_directory="store", embedding_function=embeddings)
  The second cell needs `#| keep` only if opening the store touches its files or its server, as with Chroma."""
LOAD_FIRST = f"Move `%load_ext prompt_kit` to the top of the notebook, and {AFRESH}."


def refuse_empty(session: Session) -> None:
    registry = session.registry
    if not (registry.prompts or registry.tools or registry.resources):
        own = isinstance(session.namespace.get("kit"), Collection) and session.namespace["kit"] is not session.kit
        fix = "Use `from prompt_kit import kit`: that one is exported." if own else "Run a %%prompt cell first."
        raise ExportRefused(f"The collection has no prompts, tools or resources. {fix}")


def refuse_incomplete(session: Session) -> None:
    for prompt in session.registry.prompts.values():
        if isinstance(prompt, TemplatePrompt):
            try:
                prompt.check_partials()
                prompt.check_variables()
            except DefinitionError as error:
                raise ExportRefused(str(error)) from None


def refuse_obstacles(session: Session, selection: Selection) -> None:
    _refuse_model_calls(session, selection)
    _refuse_failed_cells(session, selection)
    _refuse_edited_modules(selection)
    for code in selection.code:
        kept = selection.kept[code]
        for step in kept.steps:
            if obstacle := _obstacle(code, step):
                names = ", ".join(sorted(kept.gives))
                need = f"The collection needs {names}, which comes from" if names else "A kept statement holds"
                raise ExportRefused(f"{need} {obstacle}.\n  {code.where_is(step.node)}")
        _refuse_unfit_function(code, selection)
        if PACKAGE in code.binds and not any(map(kit_imports, ast.walk(code.node))):
            raise ExportRefused(f"The export needs the name {PACKAGE} for itself. Rename yours.\n  {code.where}")
    _refuse_harm(list(selection.harmful()), session.registry.folder.path.resolve())
    _refuse_shadowed_script_names(selection)
    _refuse_unfit_frozen(selection)


def _refuse_failed_cells(session: Session, selection: Selection) -> None:
    latest = {run.cell_id: run for run in session.entries if isinstance(run, PythonRun) and run.cell_id}
    failed = []
    for code in (*selection.code, *(each.origin for each in selection.frozen)):
        if code.cell.stale and (run := latest.get(code.cell.cell_id or "")) and has_failed(session, run):
            failed.append(f"{run.label}, for {code.where}")
    failed += [each.where for each in selection.frozen if each.origin.failed]
    refuse_older_text(session, failed)
    if unfinished := [each.where for each in selection.code if _is_unfinished(each, selection, session)]:
        problem = "a cell failed before it had finished with these values"
        raise ExportRefused(f"Nothing was written: {problem}. Fix it, and run it again.{listed(unfinished)}")


def refuse_older_text(session: Session, others: list[str]) -> None:
    if failed := [*(f"{run.label}, for the {key}" for key, run in failed_definitions(session).items()), *others]:
        problem = "these cells failed when they last ran, so the export would hold their older text"
        raise ExportRefused(f"Nothing was written: {problem}. Fix each, and run it again.{listed(failed)}")


def _refuse_edited_modules(selection: Selection) -> None:
    is_reloaded = "IPython.extensions.autoreload" in sys.modules
    if edited := [name for name in sorted(selection.imports.local) if not is_reloaded and is_edited(name)]:
        problem = "these modules have changed since the kernel imported them, so you previewed other code"
        raise ExportRefused(f"Nothing was written: {problem}. To load the new code, {AFRESH}.{listed(edited)}")


def _is_unfinished(code: Code, selection: Selection, session: Session) -> bool:
    """As when the line that would drop a private column never ran."""
    run = code.run
    if not (run.failed_line and has_failed(session, run)) or run.superseded:
        return False
    unrun = [node for node in parse_quietly(run.code).body if (node.end_lineno or 0) >= run.failed_line]
    parts = [part for node in unrun for part in ast.walk(node)]
    changed = {root_name(each) for each in parts if isinstance(getattr(each, "ctx", None), ast.Store | ast.Del)}
    return bool(selection.kept[code].gives & changed & names_in(*unrun).reads)


def _refuse_unfit_function(code: Code, selection: Selection) -> None:
    """Verification may not reach the line in it that fails."""
    is_reachable = any(name in selection.variables or not name.isidentifier() for name in selection.kept[code].gives)
    if not (is_reachable and isinstance(code.node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)):
        return
    if magic := magic_inside(code.node):
        what = "a shell escape. Use subprocess instead" if magic.name == SHELL else magic_words(magic, can_freeze=False)
        raise ExportRefused(f"A request can reach this function, and a server cannot run {what}.\n  {code.where}")
    if (how := computes_names(code.node)) and not code.whole:
        raise ExportRefused(
            f"This function finds names with {how}, so the kit cannot tell which the server needs. Look the values up "
            f"in a dict of your own. Or put what it needs in the same cell, and {KEEP}.\n  {code.where}"
        )


def _refuse_model_calls(session: Session, selection: Selection) -> None:
    """Those that the command line did not make."""
    for name in sorted(selection.variables | selection.unbound):
        if name not in session.namespace and (cell := session.names_of_skipped_calls.get(name)):
            raise ExportRefused(
                f"The collection needs {name}, which {cell} gets from a call that was not made. To ship it, {FREEZE}."
            )
    if skipped := session.skipped_line(r"\bkit\.(prompt|tool|resource|refresh|add_\w+)\b"):
        fix = f"Move that to a cell of its own, or {FREEZE}"
        raise ExportRefused(f"A cell stopped at a call to a model or a tool, above a definition. {fix}.\n  {skipped}")


def magic_words(magic: Magic, *, can_freeze: bool = True) -> str:
    if magic.name == SHELL:
        return f"a shell escape. Use subprocess instead, {_OR_FREEZE}"
    if magic.name in ("cd", "pushd", "popd") or not can_freeze:
        return f"the magic %{magic.name}. Write it as plain Python, then {AFRESH}"
    return f"the magic %{magic.name}. Write it as plain Python, {_OR_FREEZE}"


def _obstacle(code: Code, step: Step) -> str | None:
    if code.failed:
        return "a statement that failed halfway. Fix it and run the cell again"
    if code.magic:
        return magic_words(code.magic)
    if awaits(step.own):
        return f"top-level await. Move it into an async function that a prompt calls, {_OR_FREEZE}"
    for node in ast.walk(step.own):
        if isinstance(node, ast.Import | ast.ImportFrom) and re.search(r"prompt_kit\b.*\bevals\b", ast.unparse(node)):
            return f"prompt_kit.evals, but a server calls no model. To ship a reply's text, {FREEZE}"
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("prompt_kit."):
            return f"an import from {node.module}, which is internal. Import from prompt_kit itself"
    return None


def _refuse_shadowed_script_names(selection: Selection) -> None:
    """The functions of a script keep its own names. Copied into one file, they would see the notebook's."""
    read_by: dict[str, Code] = {}
    for code in selection.code:
        is_import = isinstance(code.node, ast.Import | ast.ImportFrom)
        for name in () if is_import else code.binds & read_by.keys():
            if (script := read_by[name].run.script) != code.run.script:
                raise ExportRefused(
                    f"The functions of {script} keep their own {name}, and the notebook has another. "
                    f"Rename one, or share the names with `%run -i {script}`.\n  {code.where}"
                )
        if code.run.script:
            read_by |= {name: code for step in code.steps for name in step.names.reads_later}


def _refuse_unfit_frozen(selection: Selection) -> None:
    for frozen in selection.frozen:
        if problem := frozen.value.problem:
            fix = "Bind it in a cell that is not frozen, or freeze only the data that it is made from"
            raise ExportRefused(
                f"{frozen.name} cannot be frozen: {problem}. {fix}. Then run the cell again.\n  {frozen.where}"
            )


def in_words(act: Act, subject: str, folder: Path) -> str:
    path = Path(subject)
    return f"{act} {path.relative_to(folder).as_posix() if path.is_relative_to(folder) else subject}"


def quoted(steps: Iterable[tuple[Code, Step]], folder: Path) -> list[str]:
    return [
        f"{code.where_is(step.node)}  ({'; '.join(in_words(*each, folder) for each in step.harm.items())})"
        + frozen_note(code)
        for code, step in steps
    ]


def frozen_note(statement: Statement | None) -> str:
    if isinstance(statement, Code) and statement.cell.frozen is not None:
        return " (its cell is frozen, but this line travels as code: bind the result to a name on the line above)"
    return ""


def _refuse_harm(steps: list[tuple[Code, Step]], folder: Path) -> None:
    if unknown := [(code, step) for code, step in steps if Act.UNKNOWN in step.acts]:
        problem = "the server needs these lines, and the kit did not see whether they wrote files or called a model"
        raise ExportRefused(f"Nothing was written or run: {problem}.{listed(quoted(unknown, folder))}\n{LOAD_FIRST}")
    if steps:
        problem = "the server needs these lines, so each start would write or pay again"
        lines = listed(quoted(steps, folder), len(steps))
        raise ExportRefused(f"Nothing was written or run: {problem}.{lines}\n{WAYS_OUT}")
