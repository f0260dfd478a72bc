"""What the author should know of an export that is written all the same."""

import ast
from collections.abc import Iterator

from jinja2 import nodes

from ..checks.secrets import SecretFinder
from ..runtime.catalog.registry import Registry
from ..runtime.content.files import project
from ..runtime.errors import InvalidArgument
from ..selection.magics import magic_inside
from ..selection.selection import Selection
from ..selection.statements import Code, Frozen, Statement
from ..selection.strings import computes_names
from ..session.failed_cells import failed_definitions
from ..tracking.modules import is_edited
from .refusal import AFRESH, FREEZE, listed
from .verification import explaining
from .verification.comparing import Comparison
from .writing.author_code import asks_if_main
from .writing.layout import Layout


def warnings_for(layout: Layout, found: Comparison, secret_finder: SecretFinder, *, as_script: bool) -> Iterator[str]:
    """`as_script`: the notebook's code is the exported file's own, not a module within the export."""
    selection, session = layout.selection, layout.session

    def at(lines: list[int]) -> list[str]:
        return [place + _frozen_note(layout.statement_at(line)) for line in lines if (place := layout.place_of(line))]

    runs_again = f"If the server needs only its result, {FREEZE}."
    headed = [
        (
            "The file holds what looks like a secret. Read it from os.environ, and revoke it if it is real.",
            list(_secrets(layout, secret_finder)),
        ),
        (
            "The cell of each of these was last run with an error, so its older text may be exported. "
            "Fix the cell and run it again.",
            [f"{key}: {run.label}" for key, run in failed_definitions(session).items()],
        ),
        (
            "These name a resource that does not exist, so they cannot answer, unless add_to gives them a host's.",
            list(_unknown_uris(session.registry)),
        ),
        *explaining.warnings_of(found, selection),
        (f"This opens a connection at each start. {runs_again}", at(found.start.connecting)),
        (f"This writes a file at each start. {runs_again}", at(found.start.writing)),
        (
            "This reads the client's folder as the server starts, so the server dies wherever the file is missing. "
            "Read it inside the prompt, or use here() for a file of your own.",
            at([line for line in found.start.reading if _uses_project(layout, line)]),
        ),
        (
            f"These have changed since the kernel imported them; the server has the new code. To match, {AFRESH}.",
            [name for name in sorted(selection.imports.local) if is_edited(name)],
        ),
        (
            f"The collection still needs code from cells that were since edited or deleted. Put it back, or {AFRESH}.",
            [each.where for each in selection.code if each.cell.stale],
        ),
        (
            "This finds names as it runs, so the export may lack some. Look the values up in a dict of your own.",
            [
                f"{each.where} (with {how})"
                for each in selection.code
                if (how := computes_names(selection.node_of(each)))
            ],
        ),
        (
            "This function holds a magic or a shell escape. A request that reaches it fails: write it as plain Python.",
            [each.where for each in selection.code if _has_magic_for_later(each, selection)],
        ),
        (
            "Your create_app takes the place of the kit's. Rename it to serve under uvicorn.",
            [each.where for each in selection.code if as_script and "create_app" in each.binds],
        ),
        (
            "This code does not run when the file is imported, as by uvicorn. Take it out of its `if`.",
            [each.where for each in selection.code if as_script and _runs_only_as_a_script(each)],
        ),
    ]
    return (heading + listed(entries) for heading, entries in headed if entries)


def _frozen_note(statement: Statement | None) -> str:
    if isinstance(statement, Code) and statement.cell.frozen is not None:
        return " (its cell is frozen, but this line travels as code: bind the result to a name on the line above)"
    return ""


def _uses_project(layout: Layout, line: int) -> bool:
    statement, namespace = layout.statement_at(line), layout.session.namespace
    needs = layout.selection.kept[statement].needs if statement else ()
    return any(namespace.get(name) is project for name in needs)


def _secrets(layout: Layout, secret_finder: SecretFinder) -> Iterator[str]:
    texts = [(each.where, text) for each, text in layout.texts.items() if not isinstance(each, Frozen)]
    texts += [(f"the file {file.name}", file.content) for file in layout.files if isinstance(file.content, str)]
    found = ((where, next(secret_finder.find(text), None)) for where, text in texts)
    return (f"{where} ({secret[0]})" for where, secret in found if secret)


def _unknown_uris(registry: Registry) -> Iterator[str]:
    for template in (each for each in registry.templates() if not each.raw and ":" in each.text):
        for call in template.parsed.tree.find_all(nodes.Call):
            given = {each.key: each.value for each in call.kwargs}
            is_tag = getattr(call.node, "name", None) == "attach" and "data" not in given
            if is_tag and isinstance(uri := given.get("uri"), nodes.Const) and not registry.matching(str(uri.value)):
                try:
                    registry.describe(str(uri.value))
                except InvalidArgument as error:
                    yield f"{template.owner}, line {template.place(call.lineno).number}: {error.message}"


def _has_magic_for_later(code: Code, selection: Selection) -> bool:
    is_function = isinstance(code.node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
    is_reachable = any(name in selection.variables or not name.isidentifier() for name in selection.kept[code].gives)
    return is_function and is_reachable and bool(magic_inside(code.node))


def _runs_only_as_a_script(code: Code) -> bool:
    return isinstance(code.node, ast.If) and asks_if_main(code.node.test)
