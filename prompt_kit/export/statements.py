"""The journal as a list of statements, each with what it needs and what it gives."""

import ast
import copy
import sys
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field

from ..authoring.cells import Cell, PromptCell
from ..authoring.journal import CellRun, PythonRun, Removal
from ..authoring.python_names import Names, SourceText, names_in
from ..authoring.session import Session
from ..runtime.errors import shorten
from ..runtime.registry import Change, Kind
from .effects import EffectReader, Effects, magic_name
from .flow import flow_of

_OWN_MAGICS = {"load_ext", "reload_ext", "prompt", "resource", "partial"}


def key(kind: Kind, name: str) -> str:
    """A definition in the collection is followed like a variable, under a name that no variable can have."""
    return f"{kind} {name!r}"


@dataclass(eq=False)
class Statement:
    label: str
    names: Names = field(default_factory=Names)
    needs: set[str] = field(default_factory=set)
    """The names whose earlier values it may read: not its own loop's variable, say."""
    replaces: set[str] = field(default_factory=set)
    """The names whose earlier values cannot outlive it."""
    effects: Effects = field(default_factory=Effects)
    kept_anyway: bool = False

    @property
    def where(self) -> str:
        return self.label

    def note(self, change: Change) -> None:
        definition = key(change.kind, change.name)
        if change.removed and definition not in self.names.binds:
            self.names.reads.add(definition)
            self.needs.add(definition)
        self.names.binds.add(definition)
        self.replaces.add(definition)


@dataclass(eq=False, kw_only=True)
class Code(Statement):
    run: PythonRun
    node: ast.stmt
    text: SourceText
    previous_line: int
    """Where the statement before it in the cell ends."""
    whole: bool
    """Its cell is marked `#| keep`."""

    @property
    def first_line(self) -> int:
        return min(each.lineno for each in [self.node, *getattr(self.node, "decorator_list", [])])

    @property
    def lines(self) -> list[str]:
        return [line.strip() for line in self.run.code.split("\n")[self.first_line - 1 : self.node.end_lineno]]

    @property
    def where(self) -> str:
        # IPython drops a cell's leading blank lines, so the author's numbers are that much higher.
        typed = self.run.typed.split("\n")
        line = self.first_line + next((index for index, text in enumerate(typed) if text.strip()), 0)
        return f"{self.label}, line {line}: {shorten(typed[min(line, len(typed)) - 1].strip(), 80)}"


@dataclass(eq=False, kw_only=True)
class Definition(Statement):
    cell: Cell


@dataclass(eq=False, kw_only=True)
class Forgetting(Statement):
    name: str


def statements_of(session: Session) -> list[Statement]:
    reader = EffectReader(session.namespace, session.kit)
    statements: list[Statement] = []
    for entry in [*session.journal, *filter(None, [session.run_so_far()])]:
        if isinstance(entry, CellRun):
            statements.append(_definition(entry))
        elif isinstance(entry, Removal):
            statements.append(_forgetting(entry.label, entry.change))
        else:
            statements += _python(entry, reader)
    _blame_magics(statements)
    code = [each for each in statements if isinstance(each, Code)]
    _see_through_imports(code)
    _release_settings_made_again(code)
    return statements


def _definition(entry: CellRun) -> Definition:
    statement = Definition(entry.label, cell=entry.cell)
    statement.note(Change(entry.cell.kind, entry.cell.name))
    if isinstance(entry.cell, PromptCell):
        header = entry.cell.header
        statement.names.reads_later.update(header.globals)
        for line in header.arguments.values():
            statement.names.reads_later |= line.type.names | (line.default.names if line.default else set())
    return statement


def _forgetting(label: str, change: Change) -> Forgetting:
    statement = Forgetting(label, name=change.name)
    statement.note(change)
    return statement


def parse_quietly(source: str | bytes) -> ast.Module:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The author saw these when the code ran.
        return ast.parse(source)


def _python(run: PythonRun, reader: EffectReader) -> Iterator[Statement]:
    try:
        body = parse_quietly(run.code).body
    except (SyntaxError, ValueError):
        return
    text = SourceText(run.code)
    whole = run.typed.lstrip().partition("\n")[0].split() in (["#|", "keep"], ["#|keep"])
    changes_at: dict[int, list[Change]] = {}
    for line, change in run.changes:
        changes_at.setdefault(line, []).append(change)
    for index, node in enumerate(body):
        previous_line = (body[index - 1].end_lineno or 0) if index else 0
        statement = Code(run.label, run=run, node=node, text=text, previous_line=previous_line, whole=whole)
        lines = range(statement.first_line, (node.end_lineno or node.lineno) + 1)
        changes = [change for line in lines for change in changes_at.get(line, ())]
        if magic_name(node) in _OWN_MAGICS:
            yield from (_forgetting(run.label, change) for change in changes if change.removed)
            continue
        if run.failed_line is not None and lines[-1] >= run.failed_line:
            if changes:
                statement.effects.obstacle = "a statement that failed halfway. Mend it and run the cell again"
                for change in changes:
                    statement.note(change)
                yield statement
            return
        if whole or not reader.is_scratch(node):
            _analyse(statement, changes, reader)
            yield statement


def _analyse(statement: Code, changes: list[Change], reader: EffectReader) -> None:
    node, run = statement.node, statement.run
    running = node if statement.whole else without_scratch(node, reader)
    statement.names = names_in(running)
    statement.needs, statement.replaces = flow_of(running)
    if "*" in statement.names.binds:
        statement.names.binds |= star_names(node)
        if isinstance(node, ast.ImportFrom):
            statement.replaces = set(statement.names.binds)
    effects = statement.effects = reader.read(node, whole=statement.whole)
    for change in changes:
        statement.note(change)
    sets_up_kit = any(map(reader.is_kit, effects.assigns_into))
    may_define = not run.watched and any(map(reader.is_kit, effects.method_calls))
    is_future = isinstance(node, ast.ImportFrom) and node.module == "__future__"
    statement.kept_anyway = (statement.whole and not run.superseded) or sets_up_kit or may_define or is_future
    # What a call did to the collection is known exactly, so its name is no reason to keep one.
    effects.method_calls = {name: call for name, call in effects.method_calls.items() if not reader.is_kit(name)}


def _see_through_imports(code: list[Code]) -> None:
    """A second `import os` gives the same module, so it does not undo `os.environ["A"] = "b"`."""
    imported: set[str] = set()
    altered: set[str] = set()
    for statement in code:
        if isinstance(statement.node, ast.Import | ast.ImportFrom):
            statement.replaces -= altered
            imported |= statement.names.binds
            continue
        imported -= statement.names.binds
        if not statement.run.superseded:
            altered |= imported & statement.effects.alters
        altered -= statement.names.binds


def _release_settings_made_again(code: list[Code]) -> None:
    """`kit.name = "a"` is kept for its own sake, but not once its cell has run again and set the same thing."""
    set_later: set[tuple[str | None, str]] = set()
    for statement in reversed(code):
        if statement.kept_anyway and isinstance(statement.node, ast.Assign) and statement.effects.assigns_into:
            settings = {(statement.run.cell_id, ast.unparse(target)) for target in statement.node.targets}
            if statement.run.superseded and settings <= set_later:
                statement.kept_anyway, statement.effects.assigns_into, statement.effects.alters = False, set(), set()
            set_later |= settings


def star_names(node: ast.stmt) -> set[str]:
    modules = [sys.modules.get(each.module or "") for each in ast.walk(node) if isinstance(each, ast.ImportFrom)]
    return {name for module in modules if module for name in getattr(module, "__all__", None) or vars(module)}


def nested_scratch(node: ast.AST, reader: EffectReader) -> Iterator[tuple[ast.stmt, bool]]:
    """The scratch inside a compound statement, and whether each is all that is left of its block."""
    if not isinstance(node, ast.If | ast.For | ast.While | ast.With | ast.Try | ast.Match):
        return
    clauses = [node, *getattr(node, "handlers", []), *getattr(node, "cases", [])]
    for block in (getattr(clause, name, []) for clause in clauses for name in ("body", "orelse", "finalbody")):
        only_scratch = all(map(reader.is_scratch, block))
        for index, each in enumerate(block):
            if reader.is_scratch(each):
                yield each, only_scratch and index == 0
            else:
                yield from nested_scratch(each, reader)


def without_scratch(node: ast.stmt, reader: EffectReader) -> ast.AST:
    spots = {(each.lineno, each.col_offset) for each, _ in nested_scratch(node, reader)}
    if not spots:
        return node

    class Dropper(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST:
            if isinstance(node, ast.stmt) and (node.lineno, node.col_offset) in spots:
                return ast.Pass()
            return self.generic_visit(node)

    return Dropper().visit(copy.deepcopy(node))


def _blame_magics(statements: list[Statement]) -> None:
    """A name that changed while a cell ran, though none of its Python binds it, is the work of its magic."""
    set_by_functions = {name for each in statements for name in each.names.binds_later}
    runs: dict[int, list[Code]] = {}
    for statement in statements:
        if isinstance(statement, Code):
            runs.setdefault(id(statement.run), []).append(statement)
    for codes in runs.values():
        unexplained = codes[0].run.rebound - set_by_functions - {name for each in codes for name in each.names.binds}
        magics = [each for each in codes if magic_name(each.node)]
        for name in unexplained if magics else ():
            mentioning = [each for each in magics if name in ast.unparse(each.node)]
            (mentioning or magics)[-1].names.binds.add(name)
