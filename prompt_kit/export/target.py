"""The exported file on disk: whose it is, and whether it is stale."""

import hashlib
import re
import sys
from pathlib import Path

from .refusal import ExportRefused

FORMAT = 1
_STAMP = re.compile(rb"# Written by prompt_kit \(format \d+, checksum (\w+)\)\..*\n")


def refuse_unfit(path: Path) -> None:
    if path.suffix != ".py" or path.is_dir():
        raise ExportRefused(f"{path.name} cannot be a server. Give a file name that ends in .py, such as server.py.")
    # Verification cannot see this: its process has the libraries before it has the file.
    if _is_library(path.stem):
        mend = f"Give another name, such as {path.stem}_server.py."
        raise ExportRefused(f"Python would import {path.name} in place of the module {path.stem}. {mend}")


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
    """As written, whatever Git or an editor has done to its line endings and its start."""
    return path.read_bytes().removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")


def refuse_foreign(path: Path) -> None:
    if not path.exists() or not (contents := contents_of(path)):
        return
    stamp = _STAMP.search(contents)
    if stamp is None:
        raise ExportRefused(
            f"{path.name} was not written by prompt_kit. Choose another name, or replace it with --force."
        )
    if stamp.start() or stamp[1].decode() != _checksum(contents[stamp.end() :]):
        mend = "Move the edits into the notebook, then replace it with --force."
        raise ExportRefused(f"{path.name} was edited after it was exported. {mend}")


def refuse_stale(path: Path, contents: bytes) -> None:
    if not path.is_file() or contents_of(path) != contents:
        state = "is not what this notebook gives now" if path.is_file() else "does not exist"
        raise ExportRefused(f"{path.name} is stale: it {state}. Export it again, without --check.")
