"""The author's own modules in an export, where prompt_kit is not installed and notebooks share one process."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

_KIT = "prompt_kit"


@dataclass
class FolderFinder:
    """Finds modules in the author's folders. At the front of `sys.path`, any file there could hide a library."""

    folders: Callable[[], list[str]]
    names: Sequence[str] | None = None
    """The only ones that it looks for."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        is_wanted = path is None and (self.names is None or name in self.names)
        return PathFinder.find_spec(name, self.folders()) if is_wanted else None


def set_aside_namesakes(finder: FolderFinder) -> dict[str, ModuleType]:
    """An importer, or another export, may have loaded a module of its own under one of the finder's names."""
    specs = filter(None, map(finder.find_spec, finder.names or ()))
    loaded = ((spec, getattr(sys.modules.get(spec.name), "__file__", None)) for spec in specs)
    others = {spec.name for spec, file in loaded if file and Path(file).resolve() != Path(spec.origin or "").resolve()}
    return forget_modules(others)


def settle_import_path() -> None:
    """Before the process moves. A relative entry, such as uvicorn's "", would move with it."""
    sys.path[:] = [str(Path(entry).absolute()) for entry in sys.path]


def forget_modules(names: set[str]) -> dict[str, ModuleType]:
    """Takes them and their submodules out of `sys.modules`, and returns them."""
    return {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] in names}


@contextmanager
def standing_in_for_the_kit(public_names: dict[str, Any]) -> Iterator[None]:
    """Where there is no real prompt_kit the stand-in stays, for imports inside functions."""
    earlier = sys.modules.get(_KIT)
    is_installed = _KIT not in sys.modules and find_spec(_KIT)
    sys.modules[_KIT] = stand_in = ModuleType(_KIT)
    vars(stand_in).update(public_names, __all__=list(public_names))
    yield
    if earlier:
        sys.modules[_KIT] = earlier
    elif is_installed:
        del sys.modules[_KIT]
