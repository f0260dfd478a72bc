"""The files that the code names. Verification sees none that compiled code opens, or that no request reached."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..selection.selection import Selection

_ONLY_TEXT = {"endswith", "startswith", "remove", "discard", "replace", "print", "append", "add", "get", "count"}


@dataclass(frozen=True)
class NamedFile:
    path: Path
    text: str
    where: str
    is_opened: bool
    """As far as its place tells. A name in a list or a comparison may as well be one to skip."""


def named_files(selection: Selection, folder: Path) -> Iterator[NamedFile]:
    for code in selection.code:
        for parent in ast.walk(selection.node_of(code)):
            for node in ast.iter_child_nodes(parent):
                if isinstance(node, ast.Constant) and isinstance(text := node.value, str) and not _in_project(parent):
                    yield from (NamedFile(path, text, code.where, _opens(parent)) for path in _files(text, folder))


def _files(text: str, folder: Path) -> list[Path]:
    with suppress(OSError, ValueError):  # It is no path.
        if "." in text and "\n" not in text:
            return list(filter(Path.is_file, dict.fromkeys([folder / text, Path(text).absolute()])))
    return []


def _called(node: ast.AST) -> str | None:
    function = getattr(node, "func", None)
    return getattr(function, "id", None) or getattr(function, "attr", None)


def _in_project(parent: ast.AST) -> bool:
    return "project" in (_called(parent), _called(getattr(parent, "left", parent)))


def _opens(parent: ast.AST) -> bool:
    if isinstance(parent, ast.Call):
        return _called(parent) not in _ONLY_TEXT
    is_joined = isinstance(parent, ast.BinOp) and isinstance(parent.op, ast.Div)
    return is_joined or isinstance(parent, ast.Assign | ast.AnnAssign)
