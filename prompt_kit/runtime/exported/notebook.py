"""What an exported notebook knows as `prompt_kit`: the public names, tied to its folder, and its ways to set up."""

import base64
import importlib
import io
import os
import pickle
import sys
import zlib
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial, reduce
from pathlib import Path
from typing import Annotated, Any, Literal

from .. import api
from ..arguments.sources import Files
from ..collection import Collection, handlers_of
from ..content.files import Folder
from ..content.media import mime_for
from .local_modules import (
    FolderFinder,
    forget_modules,
    set_aside_namesakes,
    settle_import_path,
    standing_in_for_the_kit,
)


class ExportedNotebook:
    def __init__(
        self,
        name: str,
        root: Path,
        *,
        own_folder: Path,
        project: Folder,
        modules: set[str],
        on_loaded: Callable[["ExportedNotebook"], None],
    ) -> None:
        """`own_folder` holds the export's attached files and frozen values, which stay the same under another root.

        `modules` names the local modules of the notebooks so far.
        """
        self._folder = folder = Folder(root)
        self._own_folder, self._modules, self._on_loaded = own_folder, modules, on_loaded
        settle_import_path()
        self._others_path = set(sys.path)
        self.finder = FolderFinder(lambda: [entry for entry in sys.path if entry not in self._others_path], ())
        self.borrowed = ExitStack()
        """What it changed in the process, for an importer to get back."""

        class RootedCollection(Collection):
            _folder = folder

        vars(self).update({name: getattr(api, name) for name in api.__all__}, Annotated=Annotated, Literal=Literal)
        self.Collection = RootedCollection
        self.here = folder.here
        self.project = project.here
        self.files = partial(Files, folder=folder)
        self.kit: Collection = RootedCollection(name)
        self._registry = handlers_of(self.kit).registry
        self._registry.checks_at_once = False

    def pack(
        self, name: str, text: str | None = None, *, path: str = "", encoded: str = "", mime: str | None = None
    ) -> None:
        """Takes in an attached file. A thin export holds it as text or as base64, and any other gives its path."""
        if path:
            data = (self._own_folder.parent / path).read_bytes()
        else:
            data = base64.b64decode(encoded) if text is None else text.encode()
        self._folder.packed[name] = data
        self._registry.attached_files[name] = mime or mime_for(name)

    def work_in_root(self) -> None:
        """The author's code starts in the root, as the notebook did in its folder."""
        os.chdir(self._folder.path)

    def import_from_root(self, *parts: str) -> None:
        """Lets the code import the modules that lay beside its notebook, or in that folder."""
        sys.path.append(folder := str(self._folder.here(*parts)))
        self._others_path.discard(folder)

    def use_local_modules(self, *names: str) -> None:
        """They run anew for this notebook, and what they import from prompt_kit is this notebook's."""
        forget_modules(self._modules.intersection(names))  # Each notebook had its own copy in its kernel.
        self._modules.update(names)
        self.finder.names = names
        sys.meta_path.insert(0, self.finder)
        self.borrowed.callback(sys.modules.update, set_aside_namesakes(self.finder))
        self.borrowed.enter_context(standing_in_for_the_kit({name: getattr(self, name) for name in api.__all__}))

    def find_dotenv_as_in_a_notebook(self) -> None:
        """python-dotenv then looks for a .env from the working folder, and not from the code's file."""
        holders = [vars(importlib.import_module(name)) for name in ("dotenv", "dotenv.main")]
        original = holders[0]["find_dotenv"]

        def find_dotenv(filename: str = ".env", raise_error_if_not_found: bool = False, usecwd: bool = True) -> Any:
            return original(filename, raise_error_if_not_found, usecwd=True)

        for each in holders:
            each["find_dotenv"] = find_dotenv
            self.borrowed.callback(each.update, find_dotenv=original)

    def thaw(self, encoded: str, namespace: dict[str, Any]) -> Any:
        return _thaw(zlib.decompress(base64.b64decode(encoded)), namespace)

    def thaw_file(self, name: str, namespace: dict[str, Any]) -> Any:
        return _thaw((self._own_folder / name).read_bytes(), namespace)

    def share_sqlite_connections(self) -> None:
        from ..sqlite import share_new_connections

        share_new_connections()

    def finish_loading(self) -> None:
        self.finder.folders = [str(Path(entry).resolve()) for entry in self.finder.folders()].copy
        self._on_loaded(self)


def _thaw(pickled: bytes, namespace: dict[str, Any]) -> Any:
    """A value that `#| freeze` stored. `namespace` holds the classes and the other values that it refers to."""

    class Unpickler(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            if module != "__main__":
                runtime = str(__package__).rpartition(".")[0]
                return super().find_class(module.replace("prompt_kit.runtime", runtime, 1), name)
            first, *inner = name.split(".")
            return reduce(getattr, inner, namespace[first])

        def persistent_load(self, name: Any) -> Any:
            return namespace[name]

    return Unpickler(io.BytesIO(pickled)).load()
