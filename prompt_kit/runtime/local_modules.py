"""The author's own modules in an export, where prompt_kit is not installed and notebooks share one process."""

import sys
from collections.abc import Iterable
from importlib.util import find_spec
from types import ModuleType
from typing import Any

_KIT = "prompt_kit"


class LocalModules:
    def __init__(self) -> None:
        self._used: set[str] = set()
        self._displaced: list[ModuleType | None] = []

    def begin(self, names: Iterable[str], public_names: dict[str, Any]) -> None:
        """Each notebook had its own copy of these in its kernel, so an earlier notebook's is forgotten."""
        shared = self._used.intersection(names)
        for name in [name for name in sys.modules if name.partition(".")[0] in shared]:
            del sys.modules[name]
        self._used.update(names)
        if _KIT in sys.modules or find_spec(_KIT):
            self._displaced.append(sys.modules.get(_KIT))
        sys.modules[_KIT] = stand_in = ModuleType(_KIT)
        vars(stand_in).update(public_names, __all__=list(public_names))

    def give_back(self) -> None:
        """For an importer who has the real prompt_kit. Any other keeps the stand-in, for imports inside functions."""
        while self._displaced:
            sys.modules.pop(_KIT, None)
            if earlier := self._displaced.pop():
                sys.modules[_KIT] = earlier
