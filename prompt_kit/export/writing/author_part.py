"""The notebook's own part of an export: the kept statements with their comments, and the kit's names that they need."""

import ast
from collections.abc import Iterator

from ...notebook.selection.selection import Selection
from ...notebook.selection.slicing import Kept, dropped_nodes
from ...notebook.selection.statements import CellDefinition, Code, Frozen, Removed, Statement
from ...notebook.selection.steps import Step, blocks_of, first_line
from ...notebook.session.session import Session
from ...notebook.syntax.literals import inline
from ...runtime import api
from .cell_code import call_for
from .frozen_code import frozen_source
from .header import PACKAGE

_FROM_TYPING = {"Annotated", "Literal"}
_STANDS_APART = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
Edit = tuple[int, int, str]


class AuthorPart:
    def __init__(self, session: Session, selection: Selection, *, thin: bool) -> None:
        self._session, self._selection, self._thin = session, selection, thin
        kept = selection.kept
        self.futures: list[str] = []
        self._last_binding = {
            name: index for index, each in enumerate(kept) for name in _binds(each) | _binds_unseen(kept[each])
        }
        self._rebound_by_functions = {
            name for each in kept.values() for step in each.steps for name in step.names.binds_later
        }
        self.taken = self._rebound_by_functions.union(*map(_bound_to_other_things, kept))
        self._provided = {name for each in selection.code for name, _ in kit_imports(each.node)} & set(api.__all__)
        self._provided = (self._provided | {"kit"}) - self.taken
        self._imported_from_typing: set[str] = set()
        self.texts = {each: text for index, each in enumerate(kept) if (text := self._text(index, each))}
        self.first_lines: dict[Statement, int] = {}
        self.source = self._joined()
        self.typing_names, self.kit_names = sorted(self._provided & _FROM_TYPING), sorted(self._provided - _FROM_TYPING)
        """Those that the code expects to find bound, in place of an import."""

    def _joined(self) -> str:
        pieces: list[str] = []
        previous, line = None, 1
        for statement, text in self.texts.items():
            gap = _gap(previous, statement)
            self.first_lines[statement] = line + len(gap)
            pieces += [gap, text]
            previous, line = statement, line + len(gap) + text.count("\n")
        return "".join(pieces)

    def _text(self, index: int, statement: Statement) -> str:
        def is_settled(name: str) -> bool:
            return self._last_binding.get(name, -1) < index and name not in self._rebound_by_functions

        if isinstance(statement, CellDefinition):
            return call_for(statement.cell, self._session.registry, self._qualify, is_settled)
        if isinstance(statement, Removed):
            return f"{self._qualify('kit')}.remove({inline(statement.change.name)})"
        if isinstance(statement, Frozen):
            return frozen_source(statement, thin=self._thin)
        assert isinstance(statement, Code)
        if isinstance(statement.node, ast.ImportFrom) and statement.node.module == "__future__":
            self.futures = sorted({*self.futures, ast.unparse(statement.node)})
            return ""
        self._imported_from_typing |= _typing_imports(statement.node)
        return _source_of(statement, self._selection.kept[statement], self._provided)

    def _qualify(self, name: str) -> str:
        if name in self.taken:
            return f"{PACKAGE}.{name}"
        if name not in self._imported_from_typing:
            self._provided.add(name)
        return name


def _binds(statement: Statement) -> set[str]:
    if isinstance(statement, Frozen):
        return {statement.name}
    return statement.binds if isinstance(statement, Code) else set()


def _binds_unseen(kept: Kept) -> set[str]:
    """As `globals().update(...)` does."""
    return {name for step in kept.steps if step.names.reads & {"exec", "globals", "vars"} for name in step.changes}


def _bound_to_other_things(statement: Statement) -> set[str]:
    """The names that a statement binds, less those that it imports as the kit means them."""
    node = statement.node if isinstance(statement, Code) else ast.Pass()
    same = {name for name, value in kit_imports(node) if value == f"{PACKAGE}.{name}"}
    return _binds(statement) - same - _typing_imports(node)


def _typing_imports(node: ast.AST) -> set[str]:
    is_typing = isinstance(node, ast.ImportFrom) and node.module == "typing"
    return {alias.name for alias in getattr(node, "names", ()) if is_typing and not alias.asname} & _FROM_TYPING


def _gap(previous: Statement | None, statement: Statement) -> str:
    if previous is None:
        return ""
    if any(isinstance(getattr(each, "node", None), _STANDS_APART) for each in (previous, statement)):
        return "\n\n\n"
    same_cell = isinstance(previous, Code) and isinstance(statement, Code) and previous.run is statement.run
    return "\n" if same_cell and isinstance(statement, Code) and not _follows_blank_line(statement) else "\n\n"


def kit_imports(node: ast.AST) -> list[tuple[str, str]]:
    """For an import of prompt_kit: each name that it binds, and what that is in an export."""
    if isinstance(node, ast.ImportFrom) and node.module == PACKAGE:
        pairs = [(alias.asname or alias.name, alias.name) for alias in node.names]
        pairs = [(name, name) for name in api.__all__] if pairs == [("*", "*")] else pairs
        return [(bound, f"{PACKAGE}.{name}") for bound, name in pairs]
    if isinstance(node, ast.Import):
        return [(alias.asname or PACKAGE, PACKAGE) for alias in node.names if alias.name == PACKAGE]
    return []


def _source_of(code: Code, kept: Kept, provided: set[str]) -> str:
    """`provided` holds the kit's names that the file binds once, above the author's part."""
    text, node = code.text, code.node
    start, end = text.span(node)
    if code.first_line < node.lineno:
        start = text.line_start(code.first_line)
    dropping = list(_dropping_edits(code, kept.steps))
    others = [*_import_edits(code, provided), *_script_edits(code), *_unopening_edits(code, kept.unopened)]
    edits = dropping + [each for each in others if not any(cut[0] <= each[0] < cut[1] for cut in dropping)]
    source = text.cut(start, end, edits)
    if not source:
        return ""
    source = "".join(f"{name} = " for name in sorted(code.result_names)) + source
    after = text.cut(end, text.line_start((node.end_lineno or node.lineno) + 1)).rstrip()
    comment = after if after.lstrip().startswith("#") else ""
    return "\n".join([*_comments_above(code), source + comment])


def _follows_blank_line(code: Code) -> bool:
    line = code.first_line - len(_comments_above(code))
    return line == 1 or not code.text.cut(code.text.line_start(line - 1), code.text.line_start(line)).strip()


def _comments_above(code: Code) -> list[str]:
    comments: list[str] = []
    for number in range(code.first_line - 1, code.previous_line, -1):
        line = code.text.cut(code.text.line_start(number), code.text.line_start(number + 1)).rstrip()
        if not line.startswith("#") or line.startswith(("#|", "# ///")):
            break
        comments.insert(0, line)
    return comments


def _import_edits(code: Code, provided: set[str]) -> Iterator[Edit]:
    for node in ast.walk(code.node):
        if isinstance(node, ast.stmt) and (imported := kit_imports(node)):
            at_top = node is code.node
            others = [alias for alias in getattr(node, "names", []) if isinstance(node, ast.Import)]
            parts = [f"import {ast.unparse(alias)}" for alias in others if alias.name != PACKAGE]
            parts += [
                f"{name} = {value}"
                for name, value in imported
                if name != value and not (at_top and name in provided and value == f"{PACKAGE}.{name}")
            ]
            yield *code.text.span(node), "\n".join(parts) if at_top else "; ".join(parts) or "pass"


def _dropping_edits(code: Code, kept: list[Step]) -> Iterator[Edit]:
    text, dropped = code.text, dropped_nodes(code, kept)
    for block in (block for step in kept for block in blocks_of(step.node)):
        for node in filter(dropped.__contains__, block):
            first, last = first_line(node), node.end_lineno or node.lineno
            start, end = text.line_start(first) + node.col_offset, text.span(node)[1]
            line_start, line_end = text.line_start(first), text.line_start(last + 1)
            after = text.cut(end, line_end).strip()
            alone = not text.cut(line_start, start).strip() and (not after or after.startswith("#"))
            holds_block_open = (
                node is block[0] and dropped.issuperset(block) and not text.data.startswith(b"elif", start)
            )
            if alone and not holds_block_open:
                yield line_start - 1, min(line_end - 1, text.span(code.node)[1]), ""
            else:
                yield start, end, "pass"


def _unopening_edits(code: Code, headers: list[Step]) -> Iterator[Edit]:
    for item in (item for step in headers if isinstance(step.own, ast.With) for item in step.own.items):
        yield *code.text.span(item.context_expr), '__import__("contextlib").nullcontext()'


def _script_edits(code: Code) -> Iterator[Edit]:
    for node in ast.walk(code.node) if code.run.script else ():
        if isinstance(node, ast.Name) and node.id == "__file__":
            yield *code.text.span(node), f"str({PACKAGE}.here({code.run.script!r}))"
