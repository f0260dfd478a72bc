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
_LOGS = ("-wal", "-journal", ".wal")
"""SQLite and DuckDB keep changes beside a database, and they fit no other version of it."""


def lasting_folder(package: Path, notebook_folder: str) -> Path:
    """It stands for the package's folder, and its `files` are up to date."""
    folder = (Path(os.environ.get(VARIABLE) or USUAL_PLACE).expanduser() / package.name).resolve()
    try:
        if folder != package:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            _update(folder, package / "files", notebook_folder)
    except (OSError, sqlite3.Error) as error:
        fix = f"Set {VARIABLE} to a folder that it may write in."
        raise SystemExit(f"This server keeps what its tools save in {folder}, and cannot: {error}. {fix}") from None
    return folder


def _update(folder: Path, installed: Path, notebook_folder: str) -> None:
    """Follows each change in the installed files, except where a tool has changed that file too."""
    now, root = _digests(installed), folder / "files"
    # A database, for its lock: several clients may start the server at once.
    with closing(sqlite3.connect(folder / "copied.db", timeout=60)) as record, record:
        record.execute("BEGIN EXCLUSIVE")
        record.execute("CREATE TABLE IF NOT EXISTS copied (name TEXT, digest TEXT)")
        before = dict(record.execute("SELECT name, digest FROM copied")) if root.exists() else {}
        if (earlier := before.pop(".", notebook_folder)) != notebook_folder and _digests(root) != before:
            raise SystemExit(
                f"This server's tools saved their files in {folder / earlier}, and since its update it works in "
                f"{folder / notebook_folder}. Rename {root}, start the server, and copy the saved files there."
            )
        # What was dropped goes first, since a new file may have a folder's name, or differ only in letter case.
        for name in [*sorted(before.keys() - now.keys()), *sorted(name for name, _ in now.items() - before.items())]:
            database = next((name.removesuffix(each) for each in _LOGS if name.endswith(each)), name)
            related = [database + each for each in ("", *_LOGS)]
            if any(_digest(root / each) not in (before.get(each), now.get(each)) for each in related):
                print(
                    f"Kept {root / name}, since a tool has changed it. The update is in {installed}.", file=sys.stderr
                )
            elif name in now:
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                if (root / name).is_dir():
                    (root / name).rmdir()
                if not name.endswith("/.keep"):  # It stands for its folder, which a tool may list.
                    shutil.copyfile(installed / name, folder / "copying").replace(root / name)
            else:
                (root / name).unlink(missing_ok=True)
        root.mkdir(exist_ok=True)
        record.execute("DELETE FROM copied")
        record.executemany("INSERT INTO copied VALUES (?, ?)", [*now.items(), (".", notebook_folder)])


def _digests(folder: Path) -> dict[str, str | None]:
    files = (each for each in folder.rglob("*") if each.is_file() and "__pycache__" not in each.parts)
    return {each.relative_to(folder).as_posix(): _digest(each) for each in files}


def _digest(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
