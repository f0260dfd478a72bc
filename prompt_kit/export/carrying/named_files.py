"""The files that the code names. Verification sees none that compiled code opens, or that no request reached."""

import ast
import glob
import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path, PurePath
from typing import Any, TypeGuard

from ...notebook.selection.selection import Selection

_JOINING = {"here", "Path", "join", "joinpath", "str", "fspath"}
_ONLY_TEXT = {"endswith", "startswith", "remove", "discard", "replace", "print", "append", "add", "get", "samefile"}
_READING_SQL = re.compile(r"""(?i)\b(from|join|attach)\s+['"]|\b(read_\w+|\w+_scan)\s*\(""")
_QUOTED = re.compile(r"""['"]([^'"\n]+\.\w+)['"]""")
_READING = {"open", "read_text", "read_bytes"}


@dataclass(frozen=True)
class NamedFile:
    path: Path
    is_relative: bool
    """To the working folder, as a path from `here()` is not."""
    is_spelt_absolute: bool
    where: str
    is_opened: bool
    """As far as its place tells. A name in a list or a comparison may as well be one to skip."""
    may_be_written: bool
    """It is not just given a name there, or attached."""


def named_files(selection: Selection, namespace: Mapping[str, Any], folder: Path) -> Iterator[NamedFile]:
    for where, node, spelt, parent in _named_paths(selection, namespace, folder):
        for path in _files(spelt, folder):
            texts = (each.value for each in ast.walk(node) if isinstance(each, ast.Constant))
            is_spelt_absolute = any(PurePath(text).is_absolute() for text in texts if isinstance(text, str))
            is_opened = not parent or _opens(parent)
            is_idle = isinstance(parent, ast.Assign | ast.AnnAssign) or getattr(parent, "arg", None) == "file"
            yield NamedFile(path, not spelt.is_absolute(), is_spelt_absolute, where, is_opened, not is_idle)


def named_folders(selection: Selection, namespace: Mapping[str, Any], folder: Path) -> set[Path]:
    """Those that exist, and that a path is or lies in. A tool may save there."""
    paths = (Path(os.path.normpath(folder / spelt)) for _, _, spelt, _ in _named_paths(selection, namespace, folder))
    return {each for path in paths for each in (path, path.parent) if os.path.isdir(each)}  # noqa: PTH112 (any text)


def _named_paths(
    selection: Selection, namespace: Mapping[str, Any], folder: Path
) -> Iterator[tuple[str, ast.AST, PurePath, ast.AST | None]]:
    given = {name: namespace.get(name) for kept in selection.kept.values() for name in kept.gives}
    known = {name: PurePath(value) for name, value in given.items() if _may_be_a_path(value)}
    for code in selection.code:
        statement = selection.node_of(code)
        yield from ((code.where, *each) for each in _Paths(statement, known, folder).within(statement))


def with_backslashes(statement: ast.stmt, names: Collection[str]) -> Iterator[str]:
    """The texts that spell a part of one of these paths with backslashes, each as it is with slashes."""
    parts = {part for name in names for part in name.split("/")}
    for node in ast.walk(statement):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and "\\" in node.value:
            text = node.value.replace("\\", "/")
            pattern = f"*/{text.lstrip('./')}*"  # It may be a piece of an f-string, or a pattern itself.
            if parts.intersection(text.split("/")) and any(fnmatchcase(f"/{name}", pattern) for name in names):
                yield text


def _may_be_a_path(value: object) -> TypeGuard[str | PurePath]:
    return isinstance(value, PurePath) or (isinstance(value, str) and len(value) < 1000)


class _Paths:
    """Works out the paths that one statement builds from constants."""

    def __init__(self, statement: ast.stmt, known: Mapping[str, PurePath], folder: Path) -> None:
        self._folder = folder
        nodes = list(ast.walk(statement))
        parameters = {each.arg for each in nodes if isinstance(each, ast.arg)}
        self._known, self._local = known, dict[str, PurePath | None].fromkeys(parameters)
        for node in nodes:
            match node:
                case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), value=ast.expr() as value):
                    self._local[name] = self._path(value)
                case ast.For(target=ast.Name(name)) | ast.comprehension(target=ast.Name(name)):
                    self._local[name] = None

    def within(self, parent: ast.AST) -> Iterator[tuple[ast.AST, PurePath, ast.AST | None]]:
        """Each whole path, and what it stands in, unless that is SQL."""
        for node in ast.iter_child_nodes(parent):
            for name in _QUOTED.findall(text) if _READING_SQL.search(text := self._text(node)) else ():
                found = glob.glob(name, root_dir=self._folder, recursive=True)  # noqa: PTH207 (it may be absolute)
                yield from ((node, PurePath(each), None) for each in found)
            if path := self._path(node):
                yield node, path, parent
            elif not _is_in_project(node):
                yield from self.within(node)

    def _text(self, node: ast.AST) -> str:
        match node:
            case ast.JoinedStr(parts):
                return "".join(map(self._text, parts))
            case ast.FormattedValue(value):
                return str(self._path(value) or "{}")
        return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""

    def _path(self, node: ast.AST) -> PurePath | None:
        match node:
            case ast.Constant(str(text)) if _may_be_a_path(text):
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
        start = [self._folder] if _called(node) == "here" else []
        return PurePath(*start, *paths) if len(paths) == len(parts) else None


def _files(spelt: PurePath, folder: Path) -> list[Path]:
    with suppress(OSError, ValueError):  # It is no path.
        if "." in spelt.name:
            places = (Path(os.path.normpath(each)) for each in (folder / spelt, Path(spelt).absolute()))
            return list(filter(Path.is_file, dict.fromkeys(places)))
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
