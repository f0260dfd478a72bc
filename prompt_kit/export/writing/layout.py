"""A notebook as the module that is compared with its kernel, and where each statement is in it."""

import ast
import bisect
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from ...notebook.selection.magics import parse_quietly
from ...notebook.selection.selection import Selection
from ...notebook.selection.statements import Code, Statement
from ...notebook.selection.steps import Step, blocks_of, steps_of
from ...notebook.session.session import Session
from .author_part import AuthorPart
from .header import ExportFacts
from .module import ModuleWriter, Written
from .notebook_code import NotebookCode, notebook_code
from .packing import Files, PackedFile
from .requirements import Requirements


@dataclass
class Layout:
    session: Session
    selection: Selection
    requirements: Requirements
    files: list[PackedFile]
    name: str
    """Of the module's file."""
    notebook_folder: str
    """As seen from the exported file."""
    thin: bool

    @cached_property
    def authors(self) -> AuthorPart:
        return AuthorPart(self.session, self.selection, thin=self.thin)

    @property
    def texts(self) -> dict[Statement, str]:
        """Each kept statement as the file has it."""
        return self.authors.texts

    @cached_property
    def code(self) -> NotebookCode:
        return notebook_code(self.authors, self.selection, self.requirements, self.files)

    @cached_property
    def _written(self) -> Written:
        """Its header says nothing, since it is only run."""
        return ModuleWriter(self.name, [], ExportFacts([], self.notebook_folder), self.thin).of_one(self.code)

    @property
    def written(self) -> Files:
        return self._written.files

    @property
    def source(self) -> str:
        return self.written[self.name].decode()

    @cached_property
    def first_lines(self) -> dict[Statement, int]:
        """In `source`."""
        return {statement: self._written.lines_above[0] + line for statement, line in self.authors.first_lines.items()}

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
        """Those of the author's statements that are not marked `#| keep`."""
        for statement, text in self.texts.items():
            if isinstance(statement, Code) and not statement.whole:
                yield from range(self.first_lines[statement], self.first_lines[statement] + text.count("\n") + 1)

    def _step_lines(self, code: Code) -> Iterator[tuple[Step, range]]:
        """Lines are dropped as a statement is copied, so its steps are found again by their syntax."""
        above = self.first_lines[code] - 1
        originals = {ast.dump(step.own): step for step in self.selection.kept[code].steps}
        for copied in (step for node in parse_quietly(self.texts[code]).body for step in steps_of(node)):
            if original := originals.get(ast.dump(copied.own)):
                node, blocks = copied.node, blocks_of(copied.node)
                last = max(blocks[0][0].lineno - 1, node.lineno) if blocks else node.end_lineno or node.lineno
                yield original, range(above + node.lineno, above + last + 1)
