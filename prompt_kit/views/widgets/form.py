"""A control for each argument, with the server's own suggestions and errors."""

import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from html import escape
from typing import Any

import ipywidgets

from ...clients.connection import CatalogEntry, Completion, Connection, Field
from ...runtime.errors import Fault, RequestError
from ...runtime.hints import shorten
from ...runtime.text import encodable
from .background import LatestResult
from .factory import WidgetFactory, fill, label, on_value, set_class

MOST_SUGGESTIONS = 12


class Form:
    def __init__(
        self,
        connection: Connection,
        entry: CatalogEntry,
        values: dict[str, str],
        *,
        factory: WidgetFactory,
        lock: threading.RLock,
        on_change: Callable[[], None],
        without: str | None = None,
    ) -> None:
        self._connection, self._entry, self._lock, self._on_change = connection, entry, lock, on_change
        self._factory = WidgetFactory(factory)
        self._is_quiet = False
        self.values = dict(values)
        """What was given or typed. A field that nobody has touched is absent; one that was cleared is empty."""
        self.edited: set[str] = set()
        self._rows = {
            each.name: _Row(each, values.get(each.name, ""), self._factory, lock)
            for each in entry.fields
            if each.name != without
        }
        self.widgets = [widget for row in self._rows.values() for widget in row.widgets]
        for name, row in self._rows.items():
            on_value(row.control, partial(self._typed, name))
            if row.list:
                on_value(row.list, partial(self._picked, row))

    def set_values(self, values: dict[str, str]) -> None:
        with self._quietly():
            self.values, self.edited = dict(values), set()
            for name, row in self._rows.items():
                row.put(values.get(name, ""))
        self.suggest()
        self._on_change()

    def suggest(self, after: str | None = None) -> None:
        """Renews the lists: all, or those that the change of one argument can touch."""
        for name, row in self._rows.items():
            if row.list and (after in (None, name) or after in row.field.follows):
                row.latest.submit(partial(self._suggestions, name, dict(self.values)), partial(self._offer, row))

    def show_error(self, error: RequestError | None) -> None:
        blamed = self._blamed(error) if error and not isinstance(error, Fault) else []
        for name, row in self._rows.items():
            row.error = error.message if error and name in blamed else ""
            row.show_note()

    def close(self) -> None:
        for row in self._rows.values():
            row.latest.cancel()
        self._factory.close()

    def _blamed(self, error: RequestError) -> list[str]:
        if isinstance(error.data, dict) and isinstance(named := error.data.get("arguments"), list):
            return named
        return [name for name in self._rows if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", error.message[:2000])]

    @contextmanager
    def _quietly(self) -> Iterator[None]:
        """Changes made in here are the kit's, not the person's."""
        with self._lock:
            before, self._is_quiet = self._is_quiet, True
            try:
                yield
            finally:
                self._is_quiet = before

    def _typed(self, name: str) -> None:
        with self._lock:
            if not self._is_quiet:
                self.values[name] = self._rows[name].control.value
                self.edited.add(name)
                self._on_change()
                self.suggest(after=name)

    def _picked(self, row: "_Row") -> None:
        with self._lock:
            if not self._is_quiet and row.list.value is not None:
                row.put(row.list.value)

    def _suggestions(self, name: str, values: dict[str, str]) -> Completion:
        typed = values.get(name, "")
        found = self._connection.complete(self._entry, name, typed, values)
        if typed and found.values == [typed]:  # Once one is picked, the others are the useful thing to see.
            others = self._connection.complete(self._entry, name, "", values)
            return others if typed in others.values[:MOST_SUGGESTIONS] else found
        return found

    def _offer(self, row: "_Row", found: Completion) -> None:
        shown = list(dict.fromkeys(found.values))[:MOST_SUGGESTIONS]
        total = (found.result or {}).get("completion", {}).get("total") or len(found.values)
        row.remark = f"{total - len(shown):,} more; type to narrow." if total > MOST_SUGGESTIONS else ""
        if found.error and self._connection.is_local:
            row.remark = f"{found.error.message} %prompt complete shows where."
        options = tuple((shorten(encodable(value), 60), value) for value in shown)
        with self._quietly():
            if options != row.list.options:
                row.list.options = options
            row.list.value = row.control.value if row.control.value in shown else None
        row.show_note()


class _Row:
    def __init__(self, field: Field, value: str, factory: WidgetFactory, lock: threading.RLock) -> None:
        self.field, self.error, self.remark = field, "", ""
        self.latest = LatestResult(lock)
        traits = {"description": label(field.name) + (" *" if field.required else ""), "value": encodable(value)}
        if field.choices:
            self.control = factory.make(ipywidgets.Dropdown, "pk-field", options=self._options(value), **traits)
        elif field.multiline or "\n" in value:  # A one-line box would drop the line breaks.
            self.control = factory.make(
                ipywidgets.Textarea, "pk-field", placeholder=label(field.hint), rows=5, **traits
            )
        else:
            self.control = factory.make(ipywidgets.Text, "pk-field", placeholder=label(field.hint), **traits)
        has_list = field.completes and not field.choices
        self.list: Any = factory.make(ipywidgets.ToggleButtons, "pk-suggestions", options=()) if has_list else None
        self._note = factory.html("pk-note", self._note_html())
        self.widgets = [each for each in (self.control, self.list, self._note) if each]

    def _options(self, value: str) -> list[tuple[str, str]]:
        values = dict.fromkeys([*(self.field.choices or ()), value])
        blank = f"({self.field.hint or 'not given'})"
        return [(blank, ""), *((shorten(encodable(each), 80), each) for each in values if each)]

    def put(self, value: str) -> None:
        if self.field.choices and value not in ("", *self.field.choices):
            self.control.options = self._options(value)
        self.control.value = encodable(value)

    def show_note(self) -> None:
        fill(self._note, self._note_html())
        set_class(self.control, "pk-invalid", bool(self.error))

    def _note_html(self) -> str:
        about = escape(shorten(" · ".join(filter(None, [self.field.description, self.remark])), 400))
        error = f'<div class="pk-wrong" role="alert">{escape(shorten(self.error, 600))}</div>' if self.error else ""
        return error + (f'<div class="pk-soft">{about}</div>' if about else "")
