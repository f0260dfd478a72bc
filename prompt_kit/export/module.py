"""Lays out the exported file."""

import ast
import importlib.metadata
import inspect
import json
from dataclasses import dataclass
from pathlib import Path

from .. import runtime
from ..authoring.session import Session
from ..runtime import api
from .author_code import PACKAGE, follows_blank_line, kit_imports, source_of
from .cell_code import call_for
from .effects import EffectReader
from .literals import block, inline
from .loader import _load_runtime
from .packing import PackedFile
from .requirements import Requirements
from .selection import Selection
from .statements import Code, Definition, Forgetting, Statement

RUNTIME_BEGINS = "# ======== prompt_kit's runtime: begins"
RUNTIME_ENDS = "# ======== prompt_kit's runtime: ends"
SERVING = f'\n\nif __name__ == "__main__":\n    {PACKAGE}.main()\n'
_FROM_TYPING = {"Annotated", "Literal"}
_STANDS_APART = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


@dataclass
class Layout:
    session: Session
    selection: Selection
    requirements: Requirements
    files: list[PackedFile]
    notebook_folder: str
    """As seen from the exported file."""
    thin: bool

    def source(self) -> str:
        """All but the lines that serve."""
        writer = _AuthorPart(self.session, self.selection)
        body = writer.source()
        setup = [
            f"{PACKAGE} = {'Program' if self.thin else '_runtime.Program'}"
            f"(__name__, __file__, notebook_folder={inline(self.notebook_folder)})",
            *([f"{PACKAGE}.import_from_root()"] if self.requirements.local_modules else []),
            *writer.bindings(),
        ]
        sections = [
            self._opening() + "".join(f"\n\n{future}" for future in writer.futures),
            "from prompt_kit.runtime.program import Program" if self.thin else _runtime_section(),
            "\n".join(setup),
            *(file.source() for file in self.files),
            body,
            *([] if "create_app" in writer.taken else [f"create_app = {PACKAGE}.create_app"]),
        ]
        return "\n\n\n".join(filter(None, sections)) + "\n"

    def _opening(self) -> str:
        lines = ["/// script", 'requires-python = ">=3.11"', "dependencies = ["]
        lines += [f"    {json.dumps(package)}," for package in self.requirements.packages] + ["]", "///"]
        origin = self.session.notebook_name or "a notebook"
        about = [f"An MCP prompt server, exported from {origin}.", "", "Run it with --help to see how it serves."]
        if self.requirements.variables:
            about.append(f"Environment variables that it reads: {', '.join(self.requirements.variables)}")
        docstring = block("\n".join(about) + "\n").replace('"""\\\n', '"""', 1)
        return "".join(f"# {line}\n" for line in lines) + docstring


def _runtime_section() -> str:
    folder = Path(runtime.__file__).parent
    modules = [f"{inline(path.stem)}: {block(path.read_text('utf-8'))},\n" for path in sorted(folder.glob("*.py"))]
    version = importlib.metadata.version("prompt-kit")
    return (
        f"{RUNTIME_BEGINS} (version {version}; the notebook's own code follows it)\n# fmt: off\n"
        f"{inspect.getsource(_load_runtime)}\n\n"
        f"_runtime = _load_runtime({{\n{''.join(modules)}}})\n# fmt: on\n{RUNTIME_ENDS}"
    )


class _AuthorPart:
    def __init__(self, session: Session, selection: Selection) -> None:
        self._session, self._kept = session, selection.kept
        self._reader = EffectReader(session.namespace, session.kit)
        self.futures: list[str] = []
        self._last_binding = {name: index for index, each in enumerate(self._kept) for name in each.names.binds}
        self._rebound_by_functions = {name for each in self._kept for name in each.names.binds_later}
        self.taken = self._rebound_by_functions.union(*map(_bound_to_other_things, self._kept))
        self._provided = {name for each in selection.code for name, _ in kit_imports(each.node)} & set(api.__all__)
        self._provided = (self._provided | {"kit"}) - self.taken

    def bindings(self) -> list[str]:
        """The kit's names that the file uses, in place of an import. Call it after `source`."""
        lines = [f"{name} = {PACKAGE}.{name}" for name in sorted(self._provided - _FROM_TYPING)]
        if typing := sorted(self._provided & _FROM_TYPING):
            lines += ["", f"from typing import {', '.join(typing)}"]
        return lines

    def source(self) -> str:
        pieces: list[str] = []
        previous: Statement | None = None
        for index, statement in enumerate(self._kept):
            if text := self._text(index, statement):
                pieces += [_gap(previous, statement), text]
                previous = statement
        return "".join(pieces)

    def _text(self, index: int, statement: Statement) -> str:
        def is_settled(name: str) -> bool:
            return self._last_binding.get(name, -1) < index and name not in self._rebound_by_functions

        if isinstance(statement, Definition):
            return call_for(statement.cell, self._session.registry, self._qualify, is_settled)
        if isinstance(statement, Forgetting):
            return f"{self._qualify('kit')}.remove({inline(statement.name)})"
        assert isinstance(statement, Code)
        if isinstance(statement.node, ast.ImportFrom) and statement.node.module == "__future__":
            self.futures = sorted({*self.futures, ast.unparse(statement.node)})
            return ""
        return source_of(statement, self._reader, self._provided)

    def _qualify(self, name: str) -> str:
        if name in self.taken:
            return f"{PACKAGE}.{name}"
        self._provided.add(name)
        return name


def _bound_to_other_things(statement: Statement) -> set[str]:
    """The names that a statement binds, less those that it imports as the kit means them."""
    node = statement.node if isinstance(statement, Code) else ast.Pass()
    same = {name for name, value in kit_imports(node) if value == f"{PACKAGE}.{name}"}
    if isinstance(node, ast.ImportFrom) and node.module == "typing":
        same |= {alias.name for alias in node.names if not alias.asname} & _FROM_TYPING
    return statement.names.binds - same


def _gap(previous: Statement | None, statement: Statement) -> str:
    if previous is None:
        return ""
    if any(isinstance(getattr(each, "node", None), _STANDS_APART) for each in (previous, statement)):
        return "\n\n\n"
    same_cell = isinstance(previous, Code) and isinstance(statement, Code) and previous.run is statement.run
    return "\n" if same_cell and isinstance(statement, Code) and not follows_blank_line(statement) else "\n\n"
