"""The browser: search a server's catalogue, pick an entry, and try it."""

from html import escape

from ....clients.connection import Connection
from ....clients.remote import RemoteConnection
from ....notebook.session.model_choice import ModelChoice
from ....runtime.arguments.ranking import ranked
from ....runtime.catalog.handlers import listed
from ....runtime.catalog.registry import KINDS, LISTED_KINDS, Key, Kind
from ....runtime.hints import shorten
from ....runtime.text import Json
from ..listings import TOOL_TAG, catalog, with_matches
from ..plain import catalog_text, counted
from .background import Debounced
from .pane import WORKING, LiveView, Pane, SavedView
from .tester import Tester
from .tool_bench import ToolBench
from .workbench import FormState, Workbench

MOST_ROWS = 300


class Browser(Pane):
    def __init__(self, connection: Connection, models: ModelChoice) -> None:
        super().__init__(connection)
        self._models = models
        self._listings: dict[Key, Json] = {}
        self._picked: Key | None = None
        self._query, self._mode = "", "preview"
        self._rows: list[Json] = []
        self._count = ""
        self._head = WORKING
        self._detail: Workbench | Tester | None = None
        self._states: dict[Key | None, FormState] = {}
        if isinstance(connection, RemoteConnection):  # The notebook's own changes reach every pane alike.
            connection.watchers.append(Debounced(self.reload))
        self.reload()

    @property
    def is_costly(self) -> bool:
        return bool(self._detail and self._detail.is_costly)

    def close(self) -> None:
        with self.lock:
            self._close_detail()
            super().close()
        if isinstance(self.connection, RemoteConnection):
            self.connection.close()

    def act(self, action: Json) -> None:
        match action:
            case {"action": "search", "value": query}:
                self._query = query
                self._filter(keeps_pick=False)
            case {"action": "open", "value": value} if (key := tuple(value.split(" ", 1))) in self._listings:
                self._open(key)
            case {"action": "mode", "value": mode}:
                self._mode = mode
                self._open(self._picked)
            case {"action": "disconnect"} if isinstance(self.connection, RemoteConnection):
                self._answer(self.connection.close, lambda _: self.reload())
            case _ if self._detail:
                self._detail.act(action)
                return
        self.changed()  # The list should not wait for a slow prompt.

    def _fetch(self) -> Json:
        return self.connection.catalog()

    def _take(self, listing: Json) -> SavedView:
        self._listings = listed(listing)
        before, title, is_local = self._detail, self.connection.title, self.connection.is_local
        self._filter(keeps_pick=True)
        if before and before is self._detail:
            before.reload()
        html = (f'<div class="pk-head"><b>{escape(title)}</b></div>' if title else "") + catalog(listing, is_local)
        self._head = "" if self._listings else html
        return SavedView("\n\n".join(filter(None, [title, catalog_text(listing, is_local)])), html)

    def _filter(self, *, keeps_pick: bool) -> None:
        query = self._query.strip()
        found = search(self._listings, query)
        shown = found[:MOST_ROWS]
        self._rows = [{"value": " ".join(each), "label": _row(*each, self._listings[each], query)} for each in shown]
        self._count = (
            (f"{len(found):,} of " if query else "")
            + ", ".join(counted(sum(each == kind for each, _ in self._listings), kind) for kind in LISTED_KINDS)
            + (f". The first {MOST_ROWS} are listed." if len(found) > MOST_ROWS else "")
        )
        self._open(self._picked if (keeps_pick or not query) and self._picked in shown else next(iter(shown), None))

    def _open(self, key: Key | None) -> None:
        bench = ToolBench if key and key[0] == "tool" else Workbench
        is_tested = self._mode != "preview" and not bench.is_tool  # No client can ask for a tool's suggestions.
        if key == self._picked and isinstance(self._detail, Tester if is_tested else bench):
            return
        self._close_detail()
        self._picked = key
        if key is None:
            return
        target, state = key[1], self._states.get(key, FormState())
        if not is_tested:
            self._detail = bench(self.connection, self._models, target, state=state, parent=self)
        else:
            self._detail = Tester(self.connection, target, values=state.example_values | state.typed, parent=self)

    def _close_detail(self) -> None:
        detail, self._detail = self._detail, None
        if isinstance(detail, Workbench):
            self._states[self._picked] = detail.state
        if detail:
            detail.close()

    def _view(self) -> LiveView:
        view = self._detail.view() if self._detail else LiveView(self._head)
        if self._listings:
            view.finder = {
                "title": self.connection.title,
                "query": self._query,
                "rows": self._rows,
                "picked": self._picked and " ".join(self._picked),
                "count": self._count,
                "mode": self._mode,
                "can_disconnect": not self.connection.is_local,
            }
        return view


def search(listings: dict[Key, Json], query: str) -> list[Key]:
    """Names that hold the query, then entries that hold all its words, then names that hold its letters."""
    query = query.removeprefix("/")
    words, names = query.casefold().split(), ranked([name for _, name in listings], query)
    by_name = [(kind, name) for name in names for kind in LISTED_KINDS if (kind, name) in listings]
    named = [key for key in by_name if query.casefold() in key[1].casefold()]
    texts = {key: f"{key[1]} {_about(each)[:2000]}".casefold() for key, each in listings.items()}
    described = [key for key, text in texts.items() if all(word in text for word in words)]
    return list(dict.fromkeys([*named, *described, *by_name]))


def _about(listing: Json) -> str:
    return " ".join(": ".join(filter(None, [listing.get("title"), listing.get("description")])).split())


def _row(kind: Kind, target: str, listing: Json, query: str) -> str:
    name = with_matches(shorten(KINDS[kind].prefix + target, 140), query)
    tag = TOOL_TAG if kind == "tool" else ""
    return f'<b>{name}</b>{tag} <span class="pk-soft">{escape(shorten(_about(listing), 140))}</span>'
