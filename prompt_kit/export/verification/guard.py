"""Lists what an export does outside its process as it starts, and stops what the author did not ask for."""

import ast
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ...notebook.tracking.databases import opens_a_database
from ...notebook.tracking.files import FileWatch
from ...notebook.tracking.outside import HARMFUL, Act, listening
from ...runtime.content.files import Folder
from .reads import Reads

_THOROUGHNESS = 10


class _Stopped(BaseException):
    """Not an `Exception`, which the author's code may catch and try again."""


class Guard:
    def __init__(self, root: Path, guarded: set[int], places: list[str], reads: Reads) -> None:
        self._guarded, self._reads = guarded, reads
        self._files = FileWatch(Folder(root), places, _THOROUGHNESS)
        self.acts: dict[tuple[int, Act], str] = {}
        """By the export's line."""
        self.tripped: dict[str, object] = {}

    @contextmanager
    def watching(self, statement: ast.stmt, path: Path) -> Iterator[None]:
        thread, is_guarded = threading.get_ident(), statement.lineno in self._guarded

        def note(act: Act, subject: str) -> None:
            if act is Act.WRITE and not self._files.is_authors(subject):
                return
            line = _running_line(thread, os.fspath(path)) or statement.lineno
            self.acts.setdefault((line, act), subject)
            if is_guarded and act in HARMFUL:
                self.tripped = {"line": line, "act": act, "subject": subject, "is_done": False}
                raise _Stopped

        nodes = list(ast.walk(statement)) if is_guarded and not hasattr(statement, "decorator_list") else []
        self._reads.is_paused = True
        if may_write := any(isinstance(each, ast.Call) for each in nodes) and not opens_a_database(statement):
            self._files.begin(
                each.value for each in nodes if isinstance(each, ast.Constant) and type(each.value) is str
            )
        else:
            self._files.forget()
        self._reads.is_paused = False
        with listening(note), suppress(_Stopped):
            yield
        self._reads.is_paused = True
        if may_write and not self.tripped and (written := self._files.written()):  # Compiled code cannot be stopped.
            self.tripped = {"line": statement.lineno, "act": Act.WRITE, "subject": written[0], "is_done": True}
        self._reads.is_paused = False


def _running_line(thread: int, file: str) -> int | None:
    frame = sys._current_frames().get(thread)
    while frame and (frame.f_code.co_filename, frame.f_code.co_name) != (file, "<module>"):
        frame = frame.f_back
    return frame.f_lineno if frame else None
