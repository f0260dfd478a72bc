"""Prompts that follow the project's state: a function that is asked for them again and again."""

import asyncio
from collections import ChainMap
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ..content.parts import ResourceContents
from ..errors import RequestError
from ..templates.template import Template
from ..workers import Call
from .prompts import Prompt, TemplatePrompt
from .registry import SERVED_KINDS, Key, Kind, Registry
from .resources import Resource
from .tools import Tool

Definitions = dict[Key, tuple[Any, Any]]
"""Each definition, and what of it a client could notice."""


class _Scope:
    """The home of a refreshed prompt: the collection that it came in, and then the one that serves it."""

    def __init__(self, own: Registry, outer: Registry) -> None:
        self.folder, self.limits, self.attached_files = outer.folder, outer.limits, outer.attached_files
        self.read_file, self.describe = outer.read_file, outer.describe
        self.partials = ChainMap(dict(own.partials), outer.partials)
        self._resources, self._outer = dict(own.resources), outer

    @property
    def partials_version(self) -> int:
        return self._outer.partials_version

    def read(self, uri: str, *, embedding: bool = False) -> ResourceContents:
        served = self._outer.matching(uri)
        own = self._resources.get(served.uri) if served and embedding else None
        return own.read(uri) if own else self._outer.read(uri, embedding=embedding)


class Refresher:
    def __init__(self, registry: Registry, name: str, produce: Callable[[], Registry], every: float) -> None:
        self._registry, self._name, self._produce, self._every = registry, name, produce, every
        earlier = registry.refreshers.get(name)
        inherited = earlier._made if isinstance(earlier, Refresher) else {}
        # Each counts as changed, so that a notebook sees the new function define it.
        self._made: Definitions = {key: (definition, None) for key, (definition, _) in inherited.items()}
        self._is_polled = False
        self._logged: str | None = None

    def begin(self) -> None:
        """An author sees a first failure. A server starts without these prompts, and tries again."""
        try:
            made = self._ask().result()
        except RequestError as error:
            if self._registry.checks_at_once:
                raise
            self._log_once(error)
            made = self._made
        self._apply(made)
        self._registry.put("refresher", self._name, self)

    async def keep_fresh(self) -> None:
        if self._is_polled:
            return
        self._is_polled = True
        try:
            while True:
                await asyncio.sleep(self._every)
                if not self._is_current:
                    return
                await self.renew()
        finally:
            self._is_polled = False

    async def renew(self) -> None:
        try:
            made = await self._ask().outcome()
        except RequestError as error:
            self._log_once(error)
        else:
            self._logged = None
            if self._is_current:
                self._apply(made)

    def retire(self) -> None:
        self._apply({})

    def _log_once(self, error: RequestError) -> None:
        if self._logged != error.explain():
            self._logged = error.explain()
            error.log()

    @property
    def _is_current(self) -> bool:
        return self._registry.refreshers.get(self._name) is self

    def _ask(self) -> Call[Definitions]:
        seconds = self._registry.limits.render_seconds
        return self._registry.calls.new(f"Refreshing with {self._name}()", self._adopt, seconds)

    def _adopt(self) -> Definitions:
        returned = self._produce()
        scope = _Scope(returned, self._registry)
        made: Definitions = {}
        for kind in reversed(SERVED_KINDS):  # Prompts last, so that what they use is there before them.
            for name, definition in list(returned.table(kind).items()):
                adopted = replace(definition, home=scope) if isinstance(definition, Prompt | Tool) else definition
                made[kind, name] = adopted, _as_clients_see_it(definition)
        return made

    def _apply(self, made: Definitions) -> None:
        before, self._made = self._made, made
        for (kind, name), (definition, visible) in made.items():
            table = self._registry.table(kind)
            earlier, visible_before = before.get((kind, name), (None, None))
            if visible == visible_before and table.get(name) is earlier:
                table[name] = definition  # Its globals and functions may be newer.
                continue
            other = table.get(name)
            is_another_refreshers = any(each is other for each in self._refreshed((kind, name)))
            if other is not earlier and not is_another_refreshers:
                self._registry.hidden[kind, name] = other
            if visible != visible_before or not is_another_refreshers:  # Or the two would take turns for ever.
                self._registry.put(kind, name, definition, "refreshed")
        for (kind, name), (definition, _) in before.items():
            if (kind, name) not in made:
                self._let_go(kind, name, definition)

    def _refreshed(self, key: Key) -> list[Any]:
        """What the other refreshers hold under that name."""
        others = [each for name, each in list(self._registry.refreshers.items()) if name != self._name]
        return [each._made[key][0] for each in others if isinstance(each, Refresher) and key in each._made]

    def _let_go(self, kind: Kind, name: str, definition: Any) -> None:
        """The name passes to another refresher that holds it, and at last back to what the author wrote."""
        others = self._refreshed((kind, name))
        successor = others[-1] if others else self._registry.hidden.pop((kind, name), None)
        if self._registry.table(kind).get(name) is not definition:
            return
        if successor:
            self._registry.put(kind, name, successor, "let go")
        else:
            self._registry.remove(name, kind, "let go")


def _as_clients_see_it(definition: Prompt | Tool | Resource | Template) -> Any:
    if isinstance(definition, Template):
        return definition.text
    return definition.listing(), definition.template.text if isinstance(definition, TemplatePrompt) else None
