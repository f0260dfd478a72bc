"""An export as a process: its root, its notebooks, and how it serves."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .collection import server_for
from .content.files import Folder
from .exported.joining import JoinedCollection
from .exported.local_modules import FolderFinder, settle_import_path
from .exported.notebook import ExportedNotebook
from .kit_error import KitError
from .options import Serving, read_options
from .serving.server import KitServer
from .serving.shutdown import exit_soon, on_stop_signals
from .serving.stdio import claim_wire, serve_stdio
from .turns import wait_for_writers


class Program(ExportedNotebook):
    """It stands for its notebook too, if it has only one."""

    def __init__(
        self, module: str, file: str, notebook_folder: str, name: str = "", folder: str = "", may_write: bool = False
    ) -> None:
        """`notebook_folder` is that folder as seen from the file, and `folder` is the export's own.

        `may_write` is for a package that has such a tool.
        """
        path = Path(file).resolve()
        self._is_main = module == "__main__"
        self._name = name or path.stem
        self._options = read_options(None if self._is_main else [])
        self._wire = claim_wire() if self._is_main and not self._options.http else None
        self._started_in, self._importers_path = Path.cwd(), list(sys.path)
        self._project = Folder(_project(self._options.project))
        self._working_folder: Path | None = None
        """Where the author's code ended."""
        chosen = self._options.root or os.environ.get("PROMPT_KIT_ROOT")
        self._is_lasting = may_write and not chosen
        holder = path.parent
        if self._is_lasting:  # Other servers need not load SQLite.
            from .exported.lasting_files import lasting_folder

            holder = lasting_folder(holder, notebook_folder)
        super().__init__(
            self._name,
            _root(chosen, holder, notebook_folder),
            own_folder=path.parent / folder,
            project=self._project,
            modules=set(),
            on_loaded=self._after_loading,
        )

    def notebook(self, folder: str) -> ExportedNotebook:
        """The next of several. `folder` is its own, as seen from the root."""
        root = self._folder.here(folder).resolve()
        return ExportedNotebook(
            self._name,
            root if root.is_dir() else self._folder.path,
            own_folder=self._own_folder,
            project=self._project,
            modules=self._modules,
            on_loaded=self._join,
        )

    def _join(self, notebook: ExportedNotebook) -> None:
        if isinstance(self.kit, JoinedCollection):
            self.kit.join(notebook.kit)
        else:
            self.kit = JoinedCollection(notebook.kit)
        self._after_loading(notebook, moves=True)

    def _after_loading(self, notebook: ExportedNotebook, moves: bool = False) -> None:
        """An importer gets its folder and its `sys.path` back. A server works where its first notebook ended."""
        self._working_folder = self._working_folder or Path.cwd()
        if self._is_lasting:  # A tool may change an attached file.
            notebook._folder.packed.clear()
        if moves or not self._is_main:
            settle_import_path()
            os.chdir(self._working_folder if self._is_main else self._started_in)
        if not self._is_main:
            notebook.borrowed.close()
            if notebook.finder.folders():  # For a module whose name a request computes.
                sys.meta_path.append(FolderFinder(notebook.finder.folders))
            sys.path[:] = self._importers_path

    def create_app(self, *, flatten: bool = False, tools: list[str] | None = None) -> Any:
        """A stateless ASGI application, for any number of workers or replicas."""
        from .serving.http.access import Access
        from .serving.http.app import App

        settle_import_path()
        os.chdir(self._working_folder or self._folder.path)
        return App(server_for(self.kit, Serving.of(flatten, tools), stateless=True), Access.read())

    def main(self, prepare: Callable[[KitServer], object] | None = None) -> None:
        """`prepare` gets the server before it serves."""
        try:
            server = server_for(self.kit, Serving.of(self._options.flatten, self._options.tools))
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
        wait_for_writers()

    def _serve_http(self, server: KitServer) -> None:
        from .serving.http.access import Access
        from .serving.http.listener import HttpServer

        http = HttpServer(server, Access.from_options(self._options), *self._options.http)
        on_stop_signals(http.stop)  # Uvicorn raises the signal again once it has stopped.
        print(f"Serving {server.name} at {http.url}", file=sys.stderr, flush=True)
        http.serve_until_stopped()


def _project(option: str | None) -> Path:
    folder = Path(option or ".").expanduser().resolve()
    if not folder.is_dir():
        raise SystemExit(f"The project {option!r} is not a folder. Check --project.")
    return folder


def _root(chosen: str | None, own_folder: Path, notebook_folder: str) -> Path:
    if chosen:
        root = Path(chosen).expanduser().resolve()
        if not root.is_dir():
            raise SystemExit(f"The root {chosen!r} is not a folder. Check --root and PROMPT_KIT_ROOT.")
        return root
    usual = (own_folder / notebook_folder).resolve()
    return usual if usual.is_dir() else own_folder
