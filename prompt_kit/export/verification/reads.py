"""Notes the files that an export reads or looks for, as it starts and as it answers."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...notebook.tracking.modules import is_importing, is_local_file


class Reads:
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
            if not (is_local_file(whole := str(path.absolute())) and path.exists()):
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
