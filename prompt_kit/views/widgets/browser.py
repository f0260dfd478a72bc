"""The browser: search a server's catalogue, pick an entry, and try it."""

from collections.abc import Callable
from html import escape

import ipywidgets

from ...clients.connection import Connection
from ...runtime.arguments.ranking import ranked
from ...runtime.catalog.handlers import target_of
from ...runtime.hints import shorten
from ...runtime.text import Json, encodable
from ..listings import catalog
from ..markup import small
from ..plain import catalog_text, counted
from .background import Debounced
from .factory import fill, on_value
from .pane import Pane, StaticView
from .tester import Tester
from .workbench import FormState, Workbench

MOST_ROWS = 300


class Browser(Pane):
    def __init__(self, connection: Connection, disconnect: Callable[[], None] | None = None) -> None:
        super().__init__(connection)
        self._disconnect = disconnect
        self._listings: dict[str, Json] = {}
        self._counts = ""
        self._detail: Workbench | Tester | None = None
        self._states: dict[str, FormState] = {}
        self._is_listing = False
        self._search = self.factory.make(
            ipywidgets.Text, "pk-field", description="Search", placeholder="names and descriptions"
        )
        self._list = self.factory.make(ipywidgets.Select, "pk-list", description="Prompts and resources", rows=6)
        self._mode = self.factory.make(ipywidgets.ToggleButtons, "pk-tabs", options=["Preview", "Completion"])
        self._found = self.factory.html("pk-note")
        leave = self.factory.button("Disconnect", "Close the connection", self._leave) if disconnect else None
        controls = self.factory.box(
            "pk-form", self._search, self._found, self.factory.box("pk-tools", self._mode, leave)
        )
        self._finder = self.factory.box("pk-columns pk-finder", controls, self.factory.box("pk-result", self._list))
        on_value(self._search, self._filter)
        on_value(self._list, self._open)
        on_value(self._mode, self._open)
        self._watcher = Debounced(self.reload)
        connection.watchers.append(self._watcher)
        self.reload()

    def reload(self) -> None:
        self._load(self.connection.catalog, self._build)

    def close(self) -> None:
        self.connection.unwatch(self._watcher)
        with self.lock:
            self._close_detail()
            super().close()
        if self._disconnect:
            self._disconnect()

    def _leave(self) -> None:
        def leave() -> Json:
            assert self._disconnect
            self._disconnect()
            return self.connection.catalog()  # It raises, with words for the closed connection.

        self._load(leave, self._build)

    def _build(self, listing: Json) -> None:
        self._listings = {target_of(each): each for entries in listing.values() for each in entries}
        prompts = len(listing["prompts"])
        self._counts = f"{counted(prompts, 'prompt')}, {counted(len(self._listings) - prompts, 'resource')}"
        title = f'<div class="pk-head"><b>{escape(self.connection.title)}</b></div>' if self.connection.title else ""
        fill(self._head, title + ("" if self._listings else catalog(listing, self.connection.is_local)))
        before = self._detail
        self._filter()
        if before and before is self._detail:
            before.reload()
        text = "\n\n".join(filter(None, [self.connection.title, catalog_text(listing, self.connection.is_local)]))
        self._settle(lambda: StaticView(text, title + catalog(listing, self.connection.is_local)))

    def _filter(self) -> None:
        with self.lock:
            found = search(self._listings, self._search.value)
            shown, picked = found[:MOST_ROWS], self._list.value
            self._is_listing = True
            self._list.options = [(_row(target, self._listings[target]), target) for target in shown]
            self._list.value = picked if picked in shown else next(iter(shown), None)
            self._is_listing = False
            matches = f"{len(found):,} of {self._counts}" if self._search.value.strip() else self._counts
            fill(
                self._found, small(matches + (f". The first {MOST_ROWS} are listed." if len(found) > MOST_ROWS else ""))
            )
            self._open()

    def _open(self) -> None:
        with self.lock:
            if self._is_listing:
                return
            target, kind = self._list.value, Workbench if self._mode.value == "Preview" else Tester
            if not (self._detail and self._detail.target == target and isinstance(self._detail, kind)):
                self._close_detail()
                state = self._states.get(target, FormState())
                if target is not None and kind is Workbench:
                    self._detail = Workbench(self.connection, target, state=state, parent=self)
                elif target is not None:
                    self._detail = Tester(self.connection, target, values=state.example | state.values, parent=self)
            finder = [self._finder] if self._listings else []
            self.root.children = [self._head, *finder, *([self._detail.root] if self._detail else [])]

    def _close_detail(self) -> None:
        detail, self._detail = self._detail, None
        if isinstance(detail, Workbench):
            self._states[detail.target] = detail.state
        if detail:
            self.root.children = [each for each in self.root.children if each is not detail.root]
            detail.close()


def search(listings: dict[str, Json], query: str) -> list[str]:
    """Names that hold the query, then entries that hold all its words, then names that hold its letters."""
    words, by_name = query.casefold().split(), ranked(list(listings), query.strip())
    named = [target for target in by_name if query.strip().casefold() in target.casefold()]
    described = [
        target
        for target, each in listings.items()
        if all(word in _row(target, each, 2000).casefold() for word in words)
    ]
    return list(dict.fromkeys([*named, *described, *by_name]))


def _row(target: str, listing: Json, length: int = 140) -> str:
    about = " ".join(filter(None, [listing.get("title") and f"{listing['title']}:", listing.get("description")]))
    name = target if listing.keys() & {"uri", "uriTemplate"} else f"/{target}"
    return encodable(shorten(" · ".join(filter(None, [name, " ".join(about.split()).removesuffix(":")])), length))
