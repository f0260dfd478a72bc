"""An exported file's own `prompt_kit`: the public names, tied to that file, and its command line."""

import argparse
import base64
import os
import sys
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from . import api
from .collection import Collection, handlers_of
from .folder import Folder
from .media import mime_for
from .server import KitServer
from .sources import Files
from .stdio import claim_wire, serve_stdio


class Program:
    def __init__(self, module: str, file: str, notebook_folder: str) -> None:
        """`notebook_folder` is that folder as seen from the file."""
        path = Path(file).resolve()
        is_main = module == "__main__"
        self._options = _parser().parse_args(None if is_main else [])
        self._wire = claim_wire() if is_main else None
        self._folder = folder = Folder(_root(self._options.root, path.parent, notebook_folder))

        class RootedCollection(Collection):
            _folder = folder

        vars(self).update({name: getattr(api, name) for name in api.__all__}, Annotated=Annotated, Literal=Literal)
        self.Collection = RootedCollection
        self.here = folder.here
        self.files = partial(Files, folder=folder)
        self.kit = RootedCollection(path.stem)
        self._registry = handlers_of(self.kit).registry
        self._registry.checks_at_once = False

    def pack(self, name: str, text: str | None = None, *, encoded: str = "", mime: str | None = None) -> None:
        """Takes in a file that the export carries, as text or as base64."""
        self._folder.packed[name] = base64.b64decode(encoded) if text is None else text.encode()
        self._registry.attached_files[name] = mime or mime_for(name)

    def import_from_root(self) -> None:
        """Lets the file import the modules that lay beside its notebook."""
        sys.path.insert(0, str(self._folder.path))

    def main(self) -> None:
        assert self._wire, "only a file that is run serves"
        serve_stdio(KitServer(self.kit), *self._wire)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description="An MCP prompt server, on stdio.")
    parser.add_argument("--root", metavar="DIR", help="the folder that paths start from (or set PROMPT_KIT_ROOT)")
    return parser


def _root(option: str | None, own_folder: Path, notebook_folder: str) -> Path:
    if chosen := option or os.environ.get("PROMPT_KIT_ROOT"):
        root = Path(chosen).expanduser().resolve()
        if not root.is_dir():
            raise SystemExit(f"The root {chosen!r} is not a folder. Check --root and PROMPT_KIT_ROOT.")
        return root
    usual = (own_folder / notebook_folder).resolve()
    return usual if usual.is_dir() else own_folder
