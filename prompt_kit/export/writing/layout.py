"""A notebook as the module that is compared with its kernel, and where each statement is in it."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from ...notebook.selection.magics import parse_quietly
from ...notebook.selection.selection import Selection
from ...notebook.selection.statements import Code, Statement
from ...notebook.selection.steps import steps_of
from ...notebook.session.session import Session
from .author_part import AuthorPart
from .header import ExportFacts
from .module import ModuleWriter, Written
from .notebook_code import NotebookCode, notebook_code
from .packing import PackedFile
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

    @cached_property
    def authors(self) -> AuthorPart:
        return AuthorPart(self.session, self.selection, thin=self.requirements.options.thin)

    @cached_property
    def code(self) -> NotebookCode:
        return notebook_code(self.authors, self.selection, self.requirements, self.files)

    @cached_property
    def written(self) -> Written:
        """Its header says nothing, since it is only run."""
        facts = ExportFacts([], self.notebook_folder)
        return ModuleWriter(self.name, [], facts, self.requirements.options.thin).of_one(self.code)

    @cached_property
    def first_lines(self) -> dict[Statement, int]:
        """In the module."""
        return {statement: self.written.lines_above[0] + line for statement, line in self.authors.first_lines.items()}

    def statement_at(self, line: int) -> Statement | None:
        return next((each for each, first in reversed(self.first_lines.items()) if first <= line), None)

    def place_of(self, line: int) -> str | None:
        """Where that line of the file is in the notebook."""
        statement = self.statement_at(line)
        if not isinstance(statement, Code):
            return statement.where if statement else None
        # Lines are dropped as a statement is copied, so its steps are found again by their syntax.
        line -= self.first_lines[statement] - 1
        copies = (step for node in parse_quietly(self.authors.texts[statement]).body for step in steps_of(node))
        around = {ast.dump(each.own) for each in copies if each.node.lineno <= line <= (each.node.end_lineno or 0)}
        steps = [step for step in self.selection.kept[statement].steps if ast.dump(step.own) in around]
        return statement.where_is(steps[-1].node) if steps else statement.where

    def guarded_lines(self) -> Iterator[int]:
        """Those of the author's statements that are not marked `#| keep`."""
        for statement, text in self.authors.texts.items():
            if isinstance(statement, Code) and not statement.whole:
                yield from range(self.first_lines[statement], self.first_lines[statement] + text.count("\n") + 1)
