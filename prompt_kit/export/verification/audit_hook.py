"""Notes what an export's code does outside its process, and stops a statement that must do nothing there."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...tracking.modules import is_local_file

_WRITING = os.O_WRONLY | os.O_RDWR
_CONNECTING = {"socket.connect", "socket.sendto"}
_CHANGING_FILES = {"os.remove", "os.rename", "os.truncate", "shutil.rmtree"}
_ALSO_FORBIDDEN = {
    *("os.exec", "os.fork", "os.link", "os.mkdir", "os.posix_spawn", "os.rmdir", "os.spawn", "os.symlink"),
    *("os.system", "socket.getaddrinfo", "socket.gethostbyname", "subprocess.Popen"),
}
_LISTING = {"os.listdir", "os.scandir"}
_EVENTS = {"open", "sqlite3.connect", *_CONNECTING, *_CHANGING_FILES, *_ALSO_FORBIDDEN, *_LISTING}


class Forbidden(BaseException):
    """Not an `Exception`, which the author's code may catch and try again."""


class AuditHook:
    def __init__(self, root: Path) -> None:
        self._root = root
        self.files_read: set[str] = set()
        self._databases: dict[Path, int] = {}
        self.is_guarding = self.has_connected = self.has_written = self.has_forbidden = False
        sys.addaudithook(self._hear)

    def begin_statement(self, *, guarded: bool) -> None:
        self.is_guarding, self.has_connected, self.has_written = guarded, False, False

    def end_statement(self) -> None:
        """SQLite writes from C, where no event is raised."""
        self.is_guarding = False
        now = {path: _modified(path) for path in self._databases}
        self.has_written |= now != self._databases
        self._databases = now

    def _hear(self, event: str, details: tuple[Any, ...]) -> None:
        if event not in _EVENTS:
            return
        path = os.fsdecode(details[0]) if details and isinstance(details[0], str | bytes | os.PathLike) else None
        if event == "sqlite3.connect":
            if path and (file := Path(path.removeprefix("file:").partition("?")[0])).name not in ("", ":memory:"):
                self._forbid_if_guarding()
                self._databases.setdefault(file.absolute(), _modified(file))
                self._note_read(str(file))
        elif event in _LISTING or (event == "open" and not details[2] & _WRITING):
            if path and not path.endswith((".py", ".pyc")) and not (event in _LISTING and _is_importing()):
                self._note_read(path)
        elif not _is_importing() and not (event == "open" and path in (None, os.devnull)):
            self._forbid_if_guarding()
            self.has_connected |= event in _CONNECTING
            self.has_written |= event == "open" or event in _CHANGING_FILES

    def _forbid_if_guarding(self) -> None:
        if self.is_guarding:
            self.has_forbidden = True
            raise Forbidden

    def _note_read(self, name: str) -> None:
        path = Path(name)
        if (not path.is_absolute() or path.is_relative_to(self._root)) and is_local_file(str(path.absolute())):
            with suppress(OSError, ValueError):
                self.files_read.update([str(path.absolute())] if path.exists() else [])


def _modified(path: Path) -> int:
    files = (path, path.with_name(f"{path.name}-wal"))
    return sum(each.stat().st_mtime_ns for each in files if each.is_file() and each.stat().st_size)


def _is_importing() -> bool:
    """What a library does as it loads, such as writing a cache, is not the statement's doing."""
    frame: Any = sys._getframe()
    while frame and frame.f_code.co_name != "_find_and_load":
        frame = frame.f_back
    return frame is not None
