"""Writes a file whole or not at all."""

import errno
import os
import secrets
import stat
from contextlib import suppress
from pathlib import Path


class Executable(bytes):
    """The contents of a file that has its run bits set."""


def write_atomically(path: Path, contents: bytes, *, replace: bool = True) -> None:
    """A symbolic link stays, and the file that it names is written. A replaced file keeps its permissions.

    Without `replace`, a file that exists is a FileExistsError, so only one of several writers succeeds.
    """
    with suppress(FileExistsError):  # A file is in the folder's place. The next step says so more clearly.
        path.parent.mkdir(parents=True, exist_ok=True)
    path = Path(os.path.realpath(path))
    if path.is_symlink() or (path.exists() and not path.is_file()):
        path.stat()  # Links that lead in a circle have an error of their own.
        raise OSError(errno.EINVAL, "It is not a regular file", str(path))
    temporary = path.with_name(f".prompt-kit-{secrets.token_hex(4)}.tmp")
    try:
        write_new(temporary, contents, like=path)
        if not replace:
            path.touch(exist_ok=False)  # A hard link would claim and fill it at once, but not every disk has them.
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_new(path: Path, contents: bytes, *, like: Path) -> None:
    """`like` is the file that it will replace, if there is one."""
    with path.open("xb") as file:
        if like.is_file():
            _copy_permissions(like.stat(), path)  # First, so that private contents are never open to others.
        if isinstance(contents, Executable):
            path.chmod((mode := path.stat().st_mode) | (mode & 0o444) >> 2)
        file.write(contents)
        file.flush()
        os.fsync(file.fileno())


def _copy_permissions(old: os.stat_result, path: Path) -> None:
    if os.name == "posix":
        with suppress(OSError):  # Any member may keep the group, but only root the owner.
            os.chown(path, -1, old.st_gid)
            os.chown(path, old.st_uid, -1)
    path.chmod(stat.S_IMODE(old.st_mode))
