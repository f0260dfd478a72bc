"""The exported file on disk: whose it is, and whether it is stale."""

import hashlib
import re
import sys
from pathlib import Path

from .refusal import ExportRefused
from .writing.frozen_code import without_frozen_values
from .writing.header import read_facts

FORMAT = 2
_STAMP = re.compile(rb"# Written by prompt_kit \(format \d+, checksum (\w+)\)\..*\n")
# Any two exports differ in the stamp, so that is where Git's first conflict is.
_CONFLICT = re.compile(rb"<{7}.*\n" + _STAMP.pattern + rb"(?s:.*?)^={7}\n" + _STAMP.pattern, re.MULTILINE)


def refuse_bad_name(path: Path) -> None:
    if path.suffix != ".py" or path.is_dir():
        raise ExportRefused(f"{path.name} cannot be a server. Give a file name that ends in .py, such as server.py.")
    # Verification cannot see this: its process has the libraries before it has the file.
    if _is_library(path.stem):
        fix = f"Give another name, such as {path.stem}_server.py."
        raise ExportRefused(f"Python would import {path.name} in place of the module {path.stem}. {fix}")


def _is_library(name: str) -> bool:
    origin = Path(getattr(sys.modules.get(name), "__file__", None) or "")
    is_installed = not {"site-packages", "dist-packages"}.isdisjoint(origin.parts)
    return is_installed or name in {*sys.stdlib_module_names, "prompt_kit", "uvicorn"}


def stamped(source: str) -> bytes:
    body = source.encode()
    return (
        f"# Written by prompt_kit (format {FORMAT}, checksum {_checksum(body)}). Edit the notebook.\n\n".encode() + body
    )


def _checksum(body: bytes) -> str:
    return hashlib.sha256(body.strip()).hexdigest()[:16]


def contents_of(path: Path) -> bytes:
    """As written, whatever Git or an editor has done to its line endings and its start. Empty if there is no file."""
    return path.read_bytes().removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n") if path.exists() else b""


def _is_untouched(contents: bytes) -> bool:
    stamp = _STAMP.match(contents)
    return stamp is not None and stamp[1].decode() == _checksum(contents[stamp.end() :])


def refuse_foreign(path: Path) -> None:
    contents = contents_of(path)
    if not contents or _is_untouched(contents) or _CONFLICT.match(contents):
        return
    if not _STAMP.search(contents):
        fix = "Choose another name, or replace it with --force."
        raise ExportRefused(f"{path.name} was not written by prompt_kit. {fix}")
    fix = "Move the edits into the notebook, then replace it with --force."
    raise ExportRefused(f"{path.name} was edited after it was exported. {fix}")


def other_notebook(path: Path, contents: bytes) -> str | None:
    """The notebook that the file came from, if it is not the one that `contents` comes from."""
    old, new = (read_facts(each.decode(errors="replace")) for each in (contents_of(path), contents))
    if not (old and new):
        return None
    if old.notebook_folder != new.notebook_folder:
        return f"{old.notebook or 'a notebook'} in another folder"
    return old.notebook if old.notebook and new.notebook and old.notebook != new.notebook else None


def refuse_stale(path: Path, contents: bytes) -> None:
    old = contents_of(path)
    if not _is_untouched(old) or _code_in(old) != _code_in(contents):
        state = "is not what this notebook gives now" if path.is_file() else "does not exist"
        raise ExportRefused(f"{path.name} is stale: it {state}. Export it again, without --check.")


def _code_in(contents: bytes) -> bytes:
    return without_frozen_values(contents.partition(b"\n")[2])
