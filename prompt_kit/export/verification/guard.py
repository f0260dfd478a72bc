"""Watches what an export does outside its process."""

import ast
import os
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ...notebook.tracking.databases import opens_a_database
from ...notebook.tracking.files import FileWatch
from ...notebook.tracking.modules import is_importing, is_local_file
from ...notebook.tracking.outside import HARMFUL, Act, listening
from ...runtime.content.files import Folder

_THOROUGHNESS = 10


class Reads:
    """The files that it reads or looks for, as it starts and as it answers."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self.from_root: set[str] = set()
        """Data and folders, by a path that is relative or in the root."""
        self.opened: set[str] = set()
        """All that it read or listed, wherever it lies, but for Python's own and installed files."""
        self.sought: set[str] = set()
        self._written: set[str] = set()
        self.is_paused = False
        """While the guard looks at the author's folders."""
        sys.addaudithook(self._hear)

    def _hear(self, event: str, details: tuple[Any, ...]) -> None:
        if event == "subprocess.Popen" and not is_importing():
            self._note_words(*details[1:3])
        if event not in ("open", "os.listdir", "os.scandir", "sqlite3.connect") or self.is_paused:
            return
        if not isinstance(details[0], str | bytes | os.PathLike) or not (path := os.fsdecode(details[0])):
            return
        if event == "sqlite3.connect":
            self._note_read(path.removeprefix("file:").partition("?")[0] or ":memory:")
        elif event == "open" and details[2] & (os.O_TRUNC | os.O_EXCL):
            self._written.add(str(Path(path).absolute()))
        elif event == "open" and details[2] & os.O_WRONLY:
            return
        elif (event == "open" and not path.endswith((".py", ".pyc"))) or not is_importing():
            self._note_read(path)

    def note_sought(self, name: object) -> None:
        if isinstance(name, str | os.PathLike) and name != ":memory:" and not is_importing():
            self.sought.add(os.path.abspath(name))  # noqa: PTH100 (it also takes out each ..)

    def _note_read(self, name: str) -> None:
        with suppress(OSError, ValueError):
            path = Path(name)
            self.note_sought(name)
            if name == os.devnull or not (is_local_file(whole := str(path.absolute())) and path.exists()):
                return
            if whole not in self._written:
                self.opened.add(whole)
            if (not path.is_absolute() or path.is_relative_to(self._root)) and not name.endswith(".py"):
                self.from_root.add(whole)

    def _note_words(self, words: Any, folder: Any) -> None:
        """What another program opens cannot be seen, but a file on its command line is likely."""
        for word in words[1:] if isinstance(words, list | tuple) else ():
            with suppress(OSError, TypeError, ValueError):
                if (path := Path(folder or "", word)).is_file() and is_local_file(str(path.absolute())):
                    self.opened.add(str(path.absolute()))


class _Stopped(BaseException):
    """Not an `Exception`, which the author's code may catch and try again."""


class Guard:
    """Lists what it does as it starts, and stops what the author did not ask for."""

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
    frames = traceback.walk_stack(sys._current_frames()[thread])
    return next((line for at, line in frames if (at.f_code.co_filename, at.f_code.co_name) == (file, "<module>")), None)
