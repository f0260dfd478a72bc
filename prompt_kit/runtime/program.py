"""An exported file's own `prompt_kit`: the public names, tied to that file."""

import base64
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from . import api
from .arguments.sources import Files
from .collection import Collection, handlers_of, server_for
from .content.files import Folder
from .content.media import mime_for
from .kit_error import KitError
from .options import read_options
from .serving.server import KitServer
from .serving.shutdown import exit_soon, on_stop_signals
from .serving.stdio import claim_wire, serve_stdio


class Program:
    def __init__(self, module: str, file: str, notebook_folder: str) -> None:
        """`notebook_folder` is that folder as seen from the file."""
        path = Path(file).resolve()
        is_main = module == "__main__"
        self._options = read_options(None if is_main else [])
        self._wire = claim_wire() if is_main and not self._options.http else None
        self._folder = folder = Folder(_root(self._options.root, path.parent, notebook_folder))
        self._is_main, self._started_in, self._importers_path = is_main, Path.cwd(), list(sys.path)
        self._working_folder: Path | None = None
        """Where the author's code ended. An export of format 1 has none, and works wherever it is started."""

        class RootedCollection(Collection):
            _folder = folder

        vars(self).update({name: getattr(api, name) for name in api.__all__}, Annotated=Annotated, Literal=Literal)
        self.Collection = RootedCollection
        self.here = folder.here
        self.project = Folder(_project(self._options.project)).here
        self.files = partial(Files, folder=folder)
        self.kit = RootedCollection(path.stem)
        self._registry = handlers_of(self.kit).registry
        self._registry.checks_at_once = False

    def pack(self, name: str, text: str | None = None, *, encoded: str = "", mime: str | None = None) -> None:
        """Takes in a file that the export carries, as text or as base64."""
        self._folder.packed[name] = base64.b64decode(encoded) if text is None else text.encode()
        self._registry.attached_files[name] = mime or mime_for(name)

    def work_in_root(self) -> None:
        """The author's code starts in the root, as the notebook did in its folder."""
        os.chdir(self._folder.path)

    def import_from_root(self, *parts: str) -> None:
        """Lets the file import the modules that lay beside its notebook, or in that folder."""
        sys.path.insert(0, str(self._folder.here(*parts)))

    def thaw(self, encoded: str, namespace: dict[str, Any]) -> Any:
        from .frozen import thaw

        return thaw(encoded, namespace)

    def share_sqlite_connections(self) -> None:
        from .sqlite import share_new_connections

        share_new_connections()

    def finish_loading(self) -> None:
        """Gives an importer its folder back."""
        self._working_folder = Path.cwd()
        if not self._is_main:
            added = (index for index, entry in enumerate(sys.path) if entry not in self._importers_path)
            for index in added:
                sys.path[index] = str(Path(sys.path[index]).resolve())
            os.chdir(self._started_in)

    def create_app(self, *, flatten: bool = False, tools: list[str] | None = None) -> Any:
        """A stateless ASGI application, for any number of workers or replicas."""
        from .serving.http import Access, App

        if self._working_folder:
            os.chdir(self._working_folder)
        return App(server_for(self.kit, flatten=flatten, tools=tools, stateless=True), Access.read())

    def main(self, prepare: Callable[[KitServer], object] | None = None) -> None:
        """`prepare` gets the server before it serves."""
        try:
            server = server_for(self.kit, flatten=self._options.flatten, tools=self._options.tools)
            if prepare:
                prepare(server)
            if self._wire:
                serve_stdio(server, *self._wire)
            else:
                self._serve_http(server)
        except KitError as error:
            print(error.explain(), file=sys.stderr)
            raise SystemExit(2) from None
        exit_soon()

    def _serve_http(self, server: KitServer) -> None:
        from .serving.http import Access, HttpServer

        http = HttpServer(server, Access.from_options(self._options), *self._options.http)
        on_stop_signals(http.stop)  # Uvicorn raises the signal again once it has stopped.
        print(f"Serving {server.name} at {http.url}", file=sys.stderr, flush=True)
        http.serve_until_stopped()


def _project(option: str | None) -> Path:
    folder = Path(option or ".").expanduser().resolve()
    if not folder.is_dir():
        raise SystemExit(f"The project {option!r} is not a folder. Check --project.")
    return folder


def _root(option: str | None, own_folder: Path, notebook_folder: str) -> Path:
    if chosen := option or os.environ.get("PROMPT_KIT_ROOT"):
        root = Path(chosen).expanduser().resolve()
        if not root.is_dir():
            raise SystemExit(f"The root {chosen!r} is not a folder. Check --root and PROMPT_KIT_ROOT.")
        return root
    usual = (own_folder / notebook_folder).resolve()
    return usual if usual.is_dir() else own_folder
