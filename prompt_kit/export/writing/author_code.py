"""The author's statements, copied with their comments."""

import ast
from collections.abc import Iterator
from typing import TypeGuard

from ...notebook.selection.slicing import Kept, dropped_nodes
from ...notebook.selection.statements import Code
from ...notebook.selection.steps import Step, blocks_of, first_line
from ...runtime import api

PACKAGE = "prompt_kit"
Edit = tuple[int, int, str]


def kit_imports(node: ast.AST) -> list[tuple[str, str]]:
    """For an import of prompt_kit: each name that it binds, and what that is in an export."""
    if isinstance(node, ast.ImportFrom) and node.module == PACKAGE:
        pairs = [(alias.asname or alias.name, alias.name) for alias in node.names]
        return [(bound, f"{PACKAGE}.{name}") for bound, name in _expanded(pairs)]
    if isinstance(node, ast.Import):
        return [(alias.asname or PACKAGE, PACKAGE) for alias in node.names if alias.name == PACKAGE]
    return []


def _expanded(pairs: list[tuple[str, str]]) -> list[tuple[str, str]]:
    return [(name, name) for name in api.__all__] if pairs == [("*", "*")] else pairs


def source_of(code: Code, kept: Kept, provided: set[str]) -> str:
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


def follows_blank_line(code: Code) -> bool:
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


def asks_if_main(node: ast.AST) -> TypeGuard[ast.Compare]:
    return isinstance(node, ast.Compare) and ast.unparse(node) == "__name__ == '__main__'"
