"""The files that the code names. Verification sees none that compiled code opens, or that no request reached."""

import ast
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

from ..selection.selection import Selection

_JOINING = {"here", "Path", "join", "joinpath", "str", "fspath"}
_ONLY_TEXT = {"endswith", "startswith", "remove", "discard", "replace", "print", "append", "add", "get", "samefile"}
_READING = {"open", "read_text", "read_bytes"}


@dataclass(frozen=True)
class NamedFile:
    path: Path
    is_absolute: bool
    """As the code spells it."""
    where: str
    is_opened: bool
    """As far as its place tells. A name in a list or a comparison may as well be one to skip."""


def named_files(selection: Selection, namespace: Mapping[str, Any], folder: Path) -> Iterator[NamedFile]:
    given = {name: namespace.get(name) for kept in selection.kept.values() for name in kept.gives}
    known = {name: _from(folder, value) for name, value in given.items() if isinstance(value, str | PurePath)}
    for code in selection.code:
        statement = selection.node_of(code)
        for spelt, is_opened in _Paths(statement, known).within(statement):
            for path in _files(spelt, folder):
                yield NamedFile(path, spelt.is_absolute(), code.where, is_opened)


def _from(folder: Path, value: str | PurePath) -> PurePath:
    """A variable's path is absolute once `here()` has made it."""
    path = PurePath(value[:1000] if isinstance(value, str) else value)
    return path.relative_to(folder) if path.is_relative_to(folder) else path


class _Paths:
    """Works out the paths that one statement builds from constants."""

    def __init__(self, statement: ast.stmt, known: Mapping[str, PurePath]) -> None:
        nodes = list(ast.walk(statement))
        parameters = {each.arg for each in nodes if isinstance(each, ast.arg)}
        self._known, self._local = known, dict[str, PurePath | None].fromkeys(parameters)
        for node in nodes:
            match node:
                case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), value=ast.expr() as value):
                    self._local[name] = self._path(value)
                case ast.For(target=ast.Name(name)) | ast.comprehension(target=ast.Name(name)):
                    self._local[name] = None

    def within(self, parent: ast.AST) -> Iterator[tuple[PurePath, bool]]:
        """Each whole path, and whether it is opened there."""
        for node in ast.iter_child_nodes(parent):
            if path := self._path(node):
                yield path, _opens(parent)
            elif not _is_in_project(node):
                yield from self.within(node)

    def _path(self, node: ast.AST) -> PurePath | None:
        match node:
            case ast.Constant(str(text)) if len(text) < 1000:
                return PurePath(text)
            case ast.Name(name, ast.Load()):
                return self._local.get(name, self._known.get(name))
            case ast.BinOp(left, ast.Div(), right):
                parts = [left, right]
            case ast.Call(ast.Attribute(owner, "joinpath"), given, []):
                parts = [owner, *given]
            case ast.Call(_, given, []) if _called(node) in _JOINING:
                parts = given
            case _:
                return None
        paths = [path for each in parts if (path := self._path(each))]
        return PurePath(*paths) if len(paths) == len(parts) else None


def _files(spelt: PurePath, folder: Path) -> list[Path]:
    with suppress(OSError, ValueError):  # It is no path.
        if "." in spelt.name:
            return list(filter(Path.is_file, dict.fromkeys([folder / spelt, Path(spelt).absolute()])))
    return []


def _called(node: ast.AST) -> str | None:
    function = getattr(node, "func", None)
    return getattr(function, "id", None) or getattr(function, "attr", None)


def _is_in_project(node: ast.AST) -> bool:
    return _is_in_project(node.left) if isinstance(node, ast.BinOp) else _called(node) == "project"


def _opens(parent: ast.AST) -> bool:
    if isinstance(parent, ast.Call):
        return _called(parent) not in _ONLY_TEXT | _JOINING
    return isinstance(parent, ast.keyword) or getattr(parent, "attr", None) in _READING
