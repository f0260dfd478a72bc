"""Where a package whose tools may write works: in a copy of its files that outlasts the installed ones."""

import hashlib
import os
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

VARIABLE = "PROMPT_KIT_DATA"
USUAL_PLACE = "~/.prompt-kit-data"
"""The same on every system: clients pass on the home folder, but not all of them XDG_DATA_HOME or APPDATA."""
_LOGS = ("-wal", "-journal")
"""SQLite keeps changes beside a database, and they fit no other version of it."""


def lasting_folder(package: Path) -> Path:
    """It stands for the package's folder, and its `files` are up to date."""
    folder = (Path(os.environ.get(VARIABLE) or USUAL_PLACE).expanduser() / package.name).resolve()
    try:
        if folder != package:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            _update(folder, package / "files")
    except (OSError, sqlite3.Error) as error:
        fix = f"Set {VARIABLE} to a folder that it may write in."
        raise SystemExit(f"This server keeps what its tools save in {folder}, and cannot: {error}. {fix}") from None
    return folder


def _update(folder: Path, installed: Path) -> None:
    """Follows each change in the installed files, except where a tool has changed that file too."""
    files = (each for each in installed.rglob("*") if each.is_file() and "__pycache__" not in each.parts)
    now = {each.relative_to(installed).as_posix(): _digest(each) for each in files}
    (root := folder / "files").mkdir(exist_ok=True)
    # A database, for its lock: several clients may start the server at once.
    with closing(sqlite3.connect(folder / "copied.db", timeout=60)) as record, record:
        record.execute("BEGIN EXCLUSIVE")
        record.execute("CREATE TABLE IF NOT EXISTS copied (name TEXT, digest TEXT)")
        before = dict(record.execute("SELECT name, digest FROM copied"))
        stale = sorted(name for name in before.keys() | now.keys() if before.get(name) != now.get(name))
        related = {name: [_without_log(name) + each for each in ("", *_LOGS)] for name in stale}
        edited = [
            name
            for name in stale
            if any(_digest(root / each) not in (before.get(each), now.get(each)) for each in related[name])
        ]
        for name in stale:
            if name in edited:
                print(f"Kept {root / name}, since a tool has changed it. The update's is not used.", file=sys.stderr)
            elif name in now:
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(installed / name, folder / "copying").replace(root / name)
            else:
                (root / name).unlink(missing_ok=True)
        record.execute("DELETE FROM copied")
        record.executemany("INSERT INTO copied VALUES (?, ?)", now.items())


def _without_log(name: str) -> str:
    return name.rpartition("-")[0] if name.endswith(_LOGS) else name


def _digest(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
