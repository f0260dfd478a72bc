"""Lays out the exported file."""

import ast
import bisect
import importlib.metadata
import inspect
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ... import runtime
from ...selection.magics import parse_quietly
from ...selection.selection import Selection
from ...selection.statements import Code, Statement
from ...selection.steps import Step, blocks_of, steps_of
from ...selection.vocabulary import PLOTTING_PACKAGES
from ...session.session import Session
from ...syntax.literals import block, inline, lines_below
from .author_code import PACKAGE
from .author_part import AuthorPart
from .header import ExportFacts, header_text
from .loader import _load_runtime
from .packing import PackedFile
from .requirements import Requirements

RUNTIME_BEGINS = "# ======== prompt_kit's runtime: begins"
RUNTIME_ENDS = "# ======== prompt_kit's runtime: ends"
SERVING = f'\n\nif __name__ == "__main__":\n    {PACKAGE}.main()\n'
STAMP_LINES = 2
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
    def _authors(self) -> AuthorPart:
        return AuthorPart(self.session, self.selection)

    @property
    def texts(self) -> dict[Statement, str]:
        """Each kept statement as the file has it."""
        return self._authors.texts

    @cached_property
    def _preamble(self) -> str:
        """All that is above the notebook's own code, but for the stamp."""
        sections = [
            "".join(f"\n\n{future}" for future in self._authors.futures),
            "from prompt_kit.runtime.program import Program" if self.thin else _runtime_section(),
            "\n".join([*self._setup(), *self._authors.bindings()]),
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
        if "create_app" not in self._authors.taken:
            ending.append(f"create_app = {PACKAGE}.create_app")
        return f"{self._preamble}{self._authors.source}\n\n\n" + "\n".join(ending) + "\n"

    @cached_property
    def first_lines(self) -> dict[Statement, int]:
        """In `source`."""
        above = self._preamble.count("\n")
        return {statement: above + line for statement, line in self._authors.first_lines.items()}

    @cached_property
    def _by_line(self) -> tuple[list[int], list[Statement]]:
        return list(self.first_lines.values()), list(self.first_lines)

    def statement_at(self, line: int) -> Statement | None:
        lines, statements = self._by_line
        return statements[index - 1] if (index := bisect.bisect_right(lines, line)) else None

    def place_of(self, line: int) -> str | None:
        """Where that line of the file is in the notebook."""
        statement = self.statement_at(line)
        if not isinstance(statement, Code):
            return statement.where if statement else None
        steps = [step for step, lines in self._step_lines(statement) if line in lines]
        return statement.where_is(steps[-1].node) if steps else statement.where

    def guarded_lines(self) -> Iterator[int]:
        """Those of the statements that are kept on a guess, and of the steps that are on trial."""
        for statement, text in self.texts.items():
            kept, first = self.selection.kept[statement], self.first_lines[statement]
            if kept.guessed:
                yield from range(first, first + text.count("\n") + 1)
            elif kept.on_trial and isinstance(statement, Code):
                yield from (
                    line for step, lines in self._step_lines(statement) if step in kept.on_trial for line in lines
                )

    def _step_lines(self, code: Code) -> Iterator[tuple[Step, range]]:
        """Lines are dropped as a statement is copied, so its steps are found again by their syntax."""
        above = self.first_lines[code] - 1
        originals = {ast.dump(step.own): step for step in self.selection.kept[code].steps}
        for copied in (step for node in parse_quietly(self.texts[code]).body for step in steps_of(node)):
            if original := originals.get(ast.dump(copied.own)):
                node, blocks = copied.node, blocks_of(copied.node)
                last = max(blocks[0][0].lineno - 1, node.lineno) if blocks else node.end_lineno or node.lineno
                yield original, range(above + node.lineno, above + last + 1)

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
        variables = self.requirements.variables, self.requirements.required_variables
        facts = ExportFacts(self.session.notebook_name or "", self.notebook_folder, *variables)
        about = [
            f"An MCP prompt server, exported from {self.session.notebook_name or 'a notebook'}.",
            "",
            f"The notebook's own code starts at line {authors_line}.",
            "Run it with --help to see how it serves.",
        ]
        docstring = block("\n".join(about) + "\n").replace('"""\\\n', '"""', 1)
        return header_text(self.requirements.packages, facts) + docstring


def _runtime_section() -> str:
    folder = Path(runtime.__file__).parent
    files = {path.relative_to(folder).as_posix(): path.read_text("utf-8") for path in folder.rglob("*.py")}
    modules = [f"{inline(name)}: lambda: {lines_below(text)},\n" for name, text in sorted(files.items())]
    version = importlib.metadata.version("prompt-kit")
    return (
        f"{RUNTIME_BEGINS} (version {version}; the notebook's own code follows it)\n# fmt: off\n"
        f"{inspect.getsource(_load_runtime)}\n\n"
        f"_runtime = _load_runtime({{\n{''.join(modules)}}})\n# fmt: on\n{RUNTIME_ENDS}"
    )
