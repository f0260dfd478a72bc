"""Tells the author's files from the system's, and notices those that compiled code writes, which raises no event."""

import os
import re
import stat
import sys
import tempfile
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path

import psutil

from ...runtime.content.files import Folder

ENTRIES_FOR_A_PLACE = 50
MOST_PLACES = 8
_KIT = Path(__file__).resolve().parents[2]
_SYSTEM = [*map(Path, ["/dev", "/etc", "/lib", "/proc", "/run", "/sys", "/usr", "/Library", "/System"])]
_SYSTEM += [Path(os.environ["SYSTEMROOT"]), Path(r"\\.\nul")] if sys.platform == "win32" else []
_CACHE = re.compile(r"(?i)(?<![a-z])(py)?caches?(?![a-z])")
_NO_DATA = (".ipynb", ".py", ".md", ".log", ".lock", "-shm")
"""An editor saves these at any time, or a library touches them as it reads."""
_LIKE_A_PATH = re.compile(r"(?:[A-Z]:)?[\w.~/\\-]+")
_CLOCK_LAG_NS = 20_000_000

Stamps = dict[str, tuple[int, int]]


class FileWatch:
    """It looks at the working folder, the places that code has named, and the files that the process holds open."""

    def __init__(self, folder: Folder, places: Iterable[str] = (), thoroughness: int = 1) -> None:
        self._folder, self._most = folder, ENTRIES_FOR_A_PLACE * thoroughness
        self.places = dict.fromkeys(places)
        """Those that exist, the latest last. A store is named once, and written to by later statements."""
        self._temporary = Path(tempfile.gettempdir()).resolve()  # Now, since finding it writes a file.
        self._logs = _open_files(only_logs=True)
        """Such as the file to which Jupyter's own output goes."""
        self._named: set[str] = set()
        self._stamps: Stamps | None = None
        self._began = 0

    def forget(self) -> None:
        """Call it when something else may have written."""
        self._stamps = None

    def begin(self, texts: Iterable[str] = ()) -> None:
        """`texts` may name files, also inside SQL or a URL."""
        short = {each for each in texts if len(each) < 1000}
        inside = {word for text in short for word in _LIKE_A_PATH.findall(text) if re.search(r"[/\\.]\w", word)}
        # Two slashes would make Windows look for a host.
        likely = [each for each in [*sorted(inside), *sorted(short)] if re.match(r"(?![/\\]{2})\W*\w", each)]
        likely = likely[:ENTRIES_FOR_A_PLACE]
        self._named = {os.path.abspath(os.path.expanduser(each)) for each in likely}  # noqa: PTH100, PTH111 (slower)
        self._stamps = self._look() if self._stamps is None else self._stamps_of(self._named) | self._stamps
        self._began = time.time_ns() - _CLOCK_LAG_NS

    def written(self) -> list[str]:
        """Since `begin`."""
        for place in filter(os.path.exists, self._named - self.places.keys()):
            self.places[place] = None
        before, self._stamps = self._stamps or {}, self._look()
        changed = [path for path, now in self._stamps.items() if now != before.get(path) and now[0] >= self._began]
        changed += [path for path in before.keys() - self._stamps.keys() if not os.path.lexists(path)]
        return sorted(path for path in changed if not path.endswith(_NO_DATA) and self.is_authors(path))

    def is_authors(self, path: str) -> bool:
        if path in self._logs:
            return False
        is_named = any(Path(path).is_relative_to(place) and Path(place).name.startswith(".") for place in self.places)
        root = self._folder.path.resolve()
        return not _is_scratch(path, root, self._temporary) and (is_named or not is_the_systems(Path(path), root))

    def _look(self) -> Stamps:
        places = {*list(self.places)[-MOST_PLACES:], *self._named, *_open_files()}
        with suppress(OSError):  # The working folder is gone.
            return dict(_stamps_under(os.getcwd(), 2 * self._most)) | self._stamps_of(places)  # noqa: PTH109
        return self._stamps_of(places)

    def _stamps_of(self, places: Iterable[str]) -> Stamps:
        return {path: stamp for place in places for path, stamp in _stamps_under(place, self._most)}


def _open_files(*, only_logs: bool = False) -> set[str]:
    with suppress(OSError, psutil.Error):
        files = psutil.Process().open_files() if sys.platform != "win32" else []  # There it takes 0.1 s.
        return {each.path for each in files if not only_logs or getattr(each, "mode", "a") in ("a", "w")}
    return set()


def _stamps_under(place: str, most: int) -> Iterator[tuple[str, tuple[int, int]]]:
    """An empty file holds nothing to lose. A subfolder that is not read to its end stands for its files."""
    pending = deque([place])
    while pending:
        with suppress(OSError, ValueError):
            status = os.stat(path := pending.popleft())  # noqa: PTH116 (a Path takes ten times as long)
            if stat.S_ISDIR(status.st_mode):
                with os.scandir(path) as entries:
                    inside = list(islice((each.path for each in entries if each.name[0] != "."), most + 1))
                is_whole = len(inside) <= most
                pending += inside[:most]
                most -= len(inside[:most])
                if is_whole or path == place:
                    continue
            if status.st_size:
                yield path, (status.st_mtime_ns, status.st_size)


@lru_cache(1024)
def _is_scratch(name: str, root: Path, temporary: Path) -> bool:
    """In a temporary or a cache folder, other than one that the notebook itself is in."""
    path = Path(name).resolve()
    shared = max((each for each in path.parents if root.is_relative_to(each)), default=Path(path.anchor))
    is_temporary = path.is_relative_to(temporary) and temporary.is_relative_to(shared) and shared != root
    return is_temporary or any(map(_CACHE.search, path.relative_to(shared).parts[:-1]))


def is_the_systems(path: Path, root: Path) -> bool:
    """What libraries read by themselves."""
    if any(
        path.is_relative_to(each) and not root.is_relative_to(each)
        for each in (_KIT, Path(sys.prefix), Path(sys.base_prefix))
    ):
        return True
    if path.is_relative_to(root) or is_dotenv(path):
        return False
    return any(map(path.is_relative_to, _SYSTEM)) or is_hidden(path, Path(path.anchor))


def name_from(folder: Path, path: Path) -> str:
    """With slashes, and with its links as they are."""
    try:
        return Path(os.path.relpath(path, folder)).as_posix()
    except ValueError:  # They are on different drives.
        return path.as_posix()


def is_hidden(path: Path, folder: Path) -> bool:
    return any(part.startswith(".") for part in path.relative_to(folder).parts)


def is_dotenv(path: Path) -> bool:
    return path.name.startswith(".env") or path.suffix == ".env"
