"""What kind of thing each of the notebook's names holds. One that was bound again is taken to be of that kind."""

from collections import deque
from collections.abc import Mapping
from functools import cache
from types import FunctionType, ModuleType
from typing import Any

from ...runtime.collection import Collection
from ..tracking.classes import has, is_a, module_of
from ..tracking.contents import SCALAR_IDS
from ..tracking.databases import is_database, is_in_memory
from ..tracking.digests import digest_of
from ..tracking.modules import is_authors, package_of
from ..tracking.tracker import STEPS_FOR_A_VALUE
from .vocabulary import PLOTTING, PLOTTING_PACKAGES

TABLE_PACKAGES = {"duckdb", "_duckdb", "numpy", "pandas", "polars", "pyarrow"}


class KernelValues:
    def __init__(self, namespace: Mapping[str, Any], kit: Collection) -> None:
        self.namespace, self._kit = namespace, kit
        self._digest = cache(lambda name: digest_of(namespace.get(name), 4 * STEPS_FOR_A_VALUE))
        self._is_in_memory = cache(lambda name: is_in_memory(namespace.get(name)))
        self.on_disk: dict[str, bool] = {}
        """For each connection or store, what the line that opened it says. One that is closed cannot be asked."""
        self.reopened: set[str] = set()
        """Stores that came from disk. One may be a copy in memory, so only a call for its effect can change it."""

    def is_kit(self, name: str | None) -> bool:
        """Whether this name leads to the collection: `kit`, another name for it, or the package."""
        value = self.namespace.get(name or "")
        return value is self._kit or (is_a(value, ModuleType) and package_behind(value) == "prompt_kit")

    def is_collection(self, name: str) -> bool:
        return is_a(self.namespace.get(name), Collection)

    def can_change(self, name: str) -> bool:
        return name not in self.namespace or id(type(self.namespace[name])) not in SCALAR_IDS

    def is_table(self, name: str) -> bool:
        return self.has(name, "shape") and package_behind(self.namespace.get(name)) in TABLE_PACKAGES

    def is_data(self, name: str) -> bool:
        """A container or a table that hides nothing, so that `add` or `update` can only mean one thing."""
        is_container = is_a(self.namespace.get(name, []), list, dict, set, deque) or self.is_table(name)
        return is_container and not (self.hides_state(name) or self.is_remote(name))

    def has_authors_methods(self, name: str) -> bool:
        value = self.namespace.get(name)
        return name not in self.namespace or is_authors(value if is_a(value, type) else type(value))

    def is_database(self, name: str) -> bool:
        return is_database(self.namespace.get(name))

    def is_plot(self, name: str) -> bool:
        value = self.namespace.get(name)
        is_plot = package_behind(value) in PLOTTING_PACKAGES or bool(PLOTTING.fullmatch(name))
        return is_plot and not is_a(value, ModuleType, FunctionType, type)

    def has(self, name: str, *members: str) -> bool:
        return all(has(type(self.namespace.get(name)), each) for each in members)

    def hides_state(self, name: str) -> bool:
        return bool(self._digest(name).hidden)

    def sharing_hidden_state(self, name: str) -> set[str]:
        """As a store does with its retriever, or a connection with its cursor."""
        hidden = self._digest(name).hidden
        return {name, *(each for each in self.namespace if hidden and hidden & self._digest(each).hidden)}

    def is_remote(self, name: str) -> bool:
        """Whether it leads out of the process by a way that is not watched, as a connection to a database does."""
        if name in self.on_disk:
            return self.on_disk[name]
        return self._is_in_memory(name) is False if self.is_database(name) else self._digest(name).is_remote


def package_behind(value: Any) -> str:
    """Of a module, a function or a class; else of the value's class."""
    if is_a(value, ModuleType):
        return package_of(vars(value).get("__name__"))
    if type(value) is FunctionType:
        return package_of(value.__module__)
    return package_of(module_of(value if is_a(value, type) else type(value)))
