"""The list of the files that an export wrote, with checksums that tell whether one was edited since.

Each definition has a checksum of its own, under a label that stays the same. So where Git can merge two exports, it
can merge their records, and the result is right.
"""

import ast
import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import PurePosixPath, PureWindowsPath

from ...notebook.selection.magics import parse_quietly
from ...runtime.content.files import RECORD
from ..writing.packing import Files

_HEADING = (
    "# Written by prompt_kit (format 1): the files of this export. The next one replaces or removes only these.\n"
)
_ENTRY = re.compile(r'^("(?:[^"\\\n]|\\.)*").*\n((?: +\w+\n)*)', re.MULTILINE)
# Two branches may change one data file. Git then keeps both checksums, which means that none is known.
_ATTRIBUTES = {".prompt-kit/.gitattributes": b"written.txt merge=union\n"}


def with_record(files: Files) -> Files:
    if not files:
        return {}
    return files | _ATTRIBUTES | {RECORD: record_of(files | _ATTRIBUTES)}


def record_of(files: Files) -> bytes:
    lines = [
        f"{json.dumps(name)} {label}".rstrip() + f"\n    {checksum}\n"
        for name in sorted(files)
        for label, checksum in _checksums(name, files[name])
    ]
    return "".join([_HEADING, *lines]).encode()


class FileRecord:
    def __init__(self, data: bytes) -> None:
        self._checksums: dict[str, list[str]] = {}
        self._merged: set[str] = set()
        for entry in _ENTRY.finditer(as_written(data).decode(errors="replace")):
            with suppress(ValueError):
                if _is_inside(name := json.loads(entry[1])):
                    self._checksums.setdefault(name, []).extend(checksums := entry[2].split())
                    self._merged |= set() if len(checksums) == 1 else {name}

    @property
    def names(self) -> set[str]:
        return set(self._checksums)

    def entries_of(self, names: set[str]) -> bytes:
        lines = (
            f"{json.dumps(name)}\n    {checksum}\n" for name in sorted(names) for checksum in self._checksums[name]
        )
        return "".join(lines).encode()

    def is_merged(self, name: str) -> bool:
        return name in self._merged

    def is_intact(self, name: str, data: bytes) -> bool:
        return sorted(checksum for _, checksum in _checksums(name, data)) == sorted(self._checksums.get(name, []))

    def is_edited(self, name: str, data: bytes) -> bool:
        return not (self.is_intact(name, data) or has_conflict(data))


def as_written(data: bytes) -> bytes:
    """Whatever Git or an editor has done to its line endings and its start."""
    return data.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")


def has_conflict(data: bytes) -> bool:
    """One of Git's, which a new export resolves."""
    return bool(re.search(rb"(?m)^<{7} ", data))


def _is_inside(name: str) -> bool:
    path = PureWindowsPath(name)
    return not (path.anchor or {"..", ".git"} & set(path.parts)) and bool(path.parts) and "\0" not in name


def _checksums(name: str, data: bytes) -> Iterator[tuple[str, str]]:
    lines = as_written(data).splitlines(keepends=True)
    sections = [("", 0), *_sections(name, lines), ("", len(lines))]
    for (label, start), (_, end) in pairwise(sections):
        yield label, hashlib.sha256(b"".join(lines[start:end])).hexdigest()[:16]


def _sections(name: str, lines: list[bytes]) -> Iterator[tuple[str, int]]:
    """Each one's label, and the index of its first line."""
    path = PurePosixPath(name)
    if name == "README.md":
        headings = ((index, line) for index, line in enumerate(lines) if line.startswith(b"##"))
        yield from ((line.decode(errors="replace").strip("#` \n"), index) for index, line in headings)
    elif path.suffix == ".py" and len(path.parts) == 3 and not path.name.startswith("__"):
        with suppress(SyntaxError, ValueError):
            for before, node in pairwise(parse_quietly(b"".join(lines)).body):
                if label := _defined_by(node):
                    yield label, before.end_lineno or 0
                elif _defined_by(before) or node.lineno > (before.end_lineno or 0) + 1:
                    yield "statements", before.end_lineno or 0


def _defined_by(node: ast.stmt) -> str | None:
    match node:
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            return name
        case ast.Expr(ast.Call(ast.Attribute(attr=method), [ast.Constant(str(name)), *_])) if method.startswith("add_"):
            return ascii(name)[1:-1]
    return None
