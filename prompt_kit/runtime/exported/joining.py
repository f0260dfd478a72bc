"""Serves the collections of several notebooks as one, while each keeps its own partials and folder."""

from collections import ChainMap
from dataclasses import replace
from functools import partial
from typing import Any

from ..catalog.handlers import Handlers
from ..catalog.registry import KINDS, Cause, Change, Kind, Registry
from ..collection import Collection, handlers_of
from ..content.parts import ResourceContents


class JoinedCollection(Collection):
    def __init__(self, first: Collection) -> None:
        super().__init__(first.name)
        self.version, self.instructions = first.version, first.instructions
        self._registry = self._joined = _JoinedRegistry(handlers_of(first).registry)
        self._handlers = Handlers(self._joined)

    def join(self, other: Collection) -> None:
        self._joined.join(handlers_of(other).registry)


class _JoinedRegistry(Registry):
    """It holds nothing of its own. Where members share a name, the first one's is served."""

    def __init__(self, first: Registry) -> None:
        super().__init__(first.folder)
        self._members: list[Registry] = []
        self.partials, self.limits = first.partials, replace(first.limits)
        self.join(first)

    def join(self, member: Registry) -> None:
        self._members.append(member)
        # Views, since a refresher writes to its member's.
        for table in ("prompts", "tools", "resources", "attached_files"):
            setattr(self, table, ChainMap(*(getattr(each, table) for each in self._members)))
        for name, limit in vars(member.limits).items():  # The highest, so that every prompt still answers.
            setattr(self.limits, name, max(limit, getattr(self.limits, name)))
        member.calls.hosts = self.calls.hosts  # Its refresh functions run for the same hosts.
        member.announcers = self.announcers
        member.watchers.append(partial(self._pass_on, member))
        for name in member.refreshers:
            self._pass_on(member, Change("refresher", name))

    def _pass_on(self, member: Registry, change: Change) -> None:
        if change.kind == "refresher":  # Each goes on, though another notebook has one of its name.
            number, refresher = self._members.index(member), member.refreshers.get(change.name)
            change = replace(change, name=f"{change.name} {number}" if number else change.name)
            self.refreshers.pop(change.name, None)
            self.refreshers |= {change.name: refresher} if refresher else {}
        self._tell(change)

    def put(self, kind: Kind, name: str, definition: Any, cause: Cause = "author") -> None:
        self._members[0].put(kind, name, definition, cause)

    def remove(self, name: str, kind: Kind | None = None, cause: Cause = "author") -> Kind:
        holders = [each for each in self._members if any(name in each.table(one) for one in KINDS)]
        for each in holders[1:]:
            each.remove(name, kind, cause)
        return (holders or self._members)[0].remove(name, kind, cause)

    def read_file(self, name: str, mime: str) -> ResourceContents:
        owners = (each for each in self._members if each.type_of_file(name))
        return next(owners, self._members[0]).read_file(name, mime)
