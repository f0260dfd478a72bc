"""What keeps a collection from leaving its notebook, as far as can be told without running anything."""

import ast
import re

from ..checks.leftover_secrets import leftover_secrets
from ..checks.secrets import SecretFinder
from ..runtime.catalog.prompts import TemplatePrompt
from ..runtime.collection import Collection
from ..runtime.errors import DefinitionError
from ..selection.magics import SHELL, Magic
from ..selection.selection import Selection
from ..selection.statements import Code
from ..selection.steps import Step
from ..session.session import Session
from .refusal import AFRESH, FREEZE, ExportRefused
from .writing.author_code import PACKAGE, kit_imports
from .writing.frozen_code import texts_in

_OR_FREEZE = f"or {FREEZE} and run it again, to ship the values"


def refuse_empty(session: Session) -> None:
    registry = session.registry
    if not (registry.prompts or registry.resources):
        own = isinstance(session.namespace.get("kit"), Collection) and session.namespace["kit"] is not session.kit
        fix = "Use `from prompt_kit import kit`: that one is exported." if own else "Run a %%prompt cell first."
        raise ExportRefused(f"The collection has no prompts or resources. {fix}")


def refuse_incomplete(session: Session) -> None:
    for prompt in session.registry.prompts.values():
        if isinstance(prompt, TemplatePrompt):
            try:
                prompt.check_partials()
                prompt.check_variables()
            except DefinitionError as error:
                raise ExportRefused(str(error)) from None


def refuse_obstacles(session: Session, selection: Selection, secret_finder: SecretFinder) -> None:
    _refuse_model_calls(session, selection)
    for code in selection.code:
        kept = selection.kept[code]
        for step in kept.steps:
            if obstacle := _obstacle(code, step):
                names = ", ".join(sorted(kept.gives))
                need = f"The collection needs {names}, which comes from" if names else "A kept statement holds"
                raise ExportRefused(f"{need} {obstacle}.\n  {code.where_is(step.node)}")
        if PACKAGE in code.binds and not any(map(kit_imports, ast.walk(code.node))):
            raise ExportRefused(f"The export needs the name {PACKAGE} for itself. Rename yours.\n  {code.where}")
    _refuse_shadowed_script_names(selection)
    _refuse_unfit_frozen(selection, secret_finder)
    for each in leftover_secrets(session, secret_finder, selection):
        places = "".join(f"\n  {code.where}" for code in (each.code, each.user) if code)
        raise ExportRefused(f"{each.problem} {each.fix}{places}")


def _refuse_model_calls(session: Session, selection: Selection) -> None:
    """Those that the command line did not make."""
    for name in sorted(selection.variables | selection.unbound):
        if name not in session.namespace and (cell := session.names_of_skipped_calls.get(name)):
            raise ExportRefused(f"The collection needs {name}, which {cell} gets from a model. To ship it, {FREEZE}.")
    if skipped := session.skipped_line(r"\bkit\.(prompt|resource|refresh|add_\w+)\b"):
        fix = f"Move that to a cell of its own, or {FREEZE}"
        raise ExportRefused(f"A cell stopped at a call to a model, above a definition. {fix}.\n  {skipped}")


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
    if _awaits(step.own):
        return f"top-level await. Move it into an async function that a prompt calls, {_OR_FREEZE}"
    for node in ast.walk(step.own):
        if isinstance(node, ast.Import | ast.ImportFrom) and re.search(r"prompt_kit\b.*\bevals\b", ast.unparse(node)):
            return f"prompt_kit.evals, but a server calls no model. To ship a reply's text, {FREEZE}"
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("prompt_kit."):
            return f"an import from {node.module}, which is internal. Import from prompt_kit itself"
    return None


def _awaits(node: ast.AST) -> bool:
    if isinstance(node, ast.Await | ast.AsyncFor | ast.AsyncWith) or getattr(node, "is_async", False):
        return True
    return not isinstance(node, ast.AsyncFunctionDef) and any(map(_awaits, ast.iter_child_nodes(node)))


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


def _refuse_unfit_frozen(selection: Selection, secret_finder: SecretFinder) -> None:
    for frozen in selection.frozen:
        if problem := frozen.value.problem:
            fix = "Bind it in a cell that is not frozen, or freeze only the data that it is made from"
            raise ExportRefused(
                f"{frozen.name} cannot be frozen: {problem}. {fix}. Then run the cell again.\n  {frozen.where}"
            )
        for kind, _, _ in secret_finder.find(texts_in(frozen.value)):
            raise ExportRefused(
                f"{frozen.name} cannot be frozen: it holds what looks like a secret ({kind}). "
                f"Read the secret in a cell that is not frozen, and keep it out of this value.\n  {frozen.where}"
            )
