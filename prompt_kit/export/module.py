"""Lays out the exported file."""

import ast
import bisect
import importlib.metadata
import inspect
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from .. import runtime
from ..authoring.session import Session
from ..runtime import api
from ..selection.selection import Selection
from ..selection.slicing import Kept
from ..selection.statements import Code, Definition, Forgetting, Frozen, Statement
from ..selection.vocabulary import PLOTTING_PACKAGES
from .author_code import PACKAGE, follows_blank_line, kit_imports, source_of
from .cell_code import call_for
from .frozen_code import frozen_source
from .literals import block, inline, lines_below
from .loader import _load_runtime
from .packing import PackedFile
from .requirements import Requirements

RUNTIME_BEGINS = "# ======== prompt_kit's runtime: begins"
RUNTIME_ENDS = "# ======== prompt_kit's runtime: ends"
SERVING = f'\n\nif __name__ == "__main__":\n    {PACKAGE}.main()\n'
STAMP_LINES = 2
_FROM_TYPING = {"Annotated", "Literal"}
_STANDS_APART = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_STAND_INS = {
    "display": "def display(*values, **options):  # A server has no notebook to show them in.\n    pass",
    "get_ipython": "def get_ipython():  # What IPython's own gives outside a notebook.\n    return None",
}


@dataclass
class Layout:
    session: Session
    selection: Selection
    requirements: Requirements
    files: list[PackedFile]
    notebook_folder: str
    """As seen from the exported file."""
    thin: bool

    @cached_property
    def _writer(self) -> "_AuthorPart":
        return _AuthorPart(self.session, self.selection)

    @property
    def texts(self) -> dict[Statement, str]:
        """Each kept statement as the file has it."""
        return self._writer.texts

    @cached_property
    def _preamble(self) -> str:
        """All that is above the notebook's own code, but for the stamp."""
        sections = [
            "".join(f"\n\n{future}" for future in self._writer.futures),
            "from prompt_kit.runtime.program import Program" if self.thin else _runtime_section(),
            "\n".join([*self._setup(), *self._writer.bindings()]),
            *(text for name, text in _STAND_INS.items() if name in self.selection.unbound),
            *(file.source() for file in self.files),
            "",
        ]
        rest = "\n\n\n".join(sections)
        return self._opening(STAMP_LINES + 1 + (self._opening(0) + rest).count("\n")) + rest

    @cached_property
    def source(self) -> str:
        """All but the stamp and the lines that serve."""
        ending = [f"{PACKAGE}.finish_loading()"]
        if "create_app" not in self._writer.taken:
            ending.append(f"create_app = {PACKAGE}.create_app")
        return f"{self._preamble}{self._writer.source}\n\n\n" + "\n".join(ending) + "\n"

    @cached_property
    def first_lines(self) -> dict[Statement, int]:
        """In `source`."""
        above = self._preamble.count("\n")
        return {statement: above + line for statement, line in self._writer.first_lines.items()}

    @cached_property
    def _by_line(self) -> tuple[list[int], list[Statement]]:
        return list(self.first_lines.values()), list(self.first_lines)

    def statement_at(self, line: int) -> Statement | None:
        lines, statements = self._by_line
        return statements[index - 1] if (index := bisect.bisect_right(lines, line)) else None

    def _setup(self) -> list[str]:
        program, in_use = "Program" if self.thin else "_runtime.Program", self.selection.packages_in_use
        lines = [
            f"{PACKAGE} = {program}(__name__, __file__, notebook_folder={inline(self.notebook_folder)})",
            f"{PACKAGE}.work_in_root()",
        ]
        for folder in self.requirements.import_folders:
            lines.append(f"{PACKAGE}.import_from_root({'' if folder == '.' else inline(folder)})")
        if "sqlite3" in in_use:
            lines.append(f"{PACKAGE}.share_sqlite_connections()")
        if in_use & PLOTTING_PACKAGES or "plot" in self.selection.imports.words:
            lines.append('__import__("os").environ.setdefault("MPLBACKEND", "agg")  # A plot opens no window.')
        if "pandas" in in_use:
            lines.append('__import__("pandas").set_option("display.max_columns", 20)  # Its default in a notebook.')
        return lines

    def _opening(self, authors_line: int) -> str:
        lines = ["/// script", 'requires-python = ">=3.11"', "dependencies = ["]
        lines += [f"    {json.dumps(package)}," for package in self.requirements.packages] + ["]", "///"]
        about = [
            f"An MCP prompt server, exported from {self.session.notebook_name or 'a notebook'}.",
            "",
            f"The notebook's own code starts at line {authors_line}.",
            "Run it with --help to see how it serves.",
        ]
        if self.requirements.variables:
            about.append(f"Environment variables that it reads: {', '.join(self.requirements.variables)}")
        docstring = block("\n".join(about) + "\n").replace('"""\\\n', '"""', 1)
        return "".join(f"# {line}\n" for line in lines) + docstring


def _runtime_section() -> str:
    files = sorted(Path(runtime.__file__).parent.glob("*.py"))
    modules = [f"{inline(path.stem)}: lambda: {lines_below(path.read_text('utf-8'))},\n" for path in files]
    version = importlib.metadata.version("prompt-kit")
    return (
        f"{RUNTIME_BEGINS} (version {version}; the notebook's own code follows it)\n# fmt: off\n"
        f"{inspect.getsource(_load_runtime)}\n\n"
        f"_runtime = _load_runtime({{\n{''.join(modules)}}})\n# fmt: on\n{RUNTIME_ENDS}"
    )


class _AuthorPart:
    def __init__(self, session: Session, selection: Selection) -> None:
        self._session, self._selection = session, selection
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
        self.texts = {each: text for index, each in enumerate(kept) if (text := self._text(index, each))}
        self.first_lines: dict[Statement, int] = {}
        self.source = self._joined()

    def bindings(self) -> list[str]:
        """The kit's names that the file uses, in place of an import."""
        lines = [f"{name} = {PACKAGE}.{name}" for name in sorted(self._provided - _FROM_TYPING)]
        if typing := sorted(self._provided & _FROM_TYPING):
            lines += ["", f"from typing import {', '.join(typing)}"]
        return lines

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

        if isinstance(statement, Definition):
            return call_for(statement.cell, self._session.registry, self._qualify, is_settled)
        if isinstance(statement, Forgetting):
            return f"{self._qualify('kit')}.remove({inline(statement.change.name)})"
        if isinstance(statement, Frozen):
            return frozen_source(statement)
        assert isinstance(statement, Code)
        if isinstance(statement.node, ast.ImportFrom) and statement.node.module == "__future__":
            self.futures = sorted({*self.futures, ast.unparse(statement.node)})
            return ""
        return source_of(statement, self._selection.kept[statement].steps, self._provided)

    def _qualify(self, name: str) -> str:
        if name in self.taken:
            return f"{PACKAGE}.{name}"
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
    if isinstance(node, ast.ImportFrom) and node.module == "typing":
        same |= {alias.name for alias in node.names if not alias.asname} & _FROM_TYPING
    return _binds(statement) - same


def _gap(previous: Statement | None, statement: Statement) -> str:
    if previous is None:
        return ""
    if any(isinstance(getattr(each, "node", None), _STANDS_APART) for each in (previous, statement)):
        return "\n\n\n"
    same_cell = isinstance(previous, Code) and isinstance(statement, Code) and previous.run is statement.run
    return "\n" if same_cell and isinstance(statement, Code) and not follows_blank_line(statement) else "\n\n"
