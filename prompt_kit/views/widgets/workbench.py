"""A prompt's form beside its conversation, which follows each key."""

import time
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import ipywidgets

from ...clients.connection import CatalogEntry, Connection, Preview, without_blanks
from ...clients.delivery import Delivery, deliver
from ...clients.profiles import CLIENTS, Client
from ...clients.stand_ins import placeholder
from ...runtime.text import Json
from .. import snippets
from ..client_view import as_client
from ..conversation import conversation, heading
from ..plain import preview_text
from .background import after
from .factory import fill, label, on_value, set_class
from .form import Form
from .pane import DimmingResult, Pane, StaticView

FORM_DELAY_SECONDS = 0.03
"""A cell waits for its conversation alone. The form's controls, which cost as much again, follow it."""

_VIEWS = [("Exact text", "text"), ("Markdown", "markdown"), ("JSON", "json")]
_CLIENTS = [("Server", ""), *((client.title, name) for name, client in CLIENTS.items())]


@dataclass
class FormState:
    """What a person did to a form, for the one that replaces it."""

    example: dict[str, str] = field(default_factory=dict)
    """The prompt's first example at that time."""
    values: dict[str, str] = field(default_factory=dict)
    view: str = "text"
    client: str = ""
    flatten: bool = False

    def values_for(self, entry: CatalogEntry) -> dict[str, str]:
        """Where the author has since edited the example, that is the newer wish."""
        example = entry.examples[0] if entry.examples else {}
        kept = {name: text for name, text in self.values.items() if example.get(name) == self.example.get(name)}
        names = {each.name for each in entry.fields}
        return example | {name: text for name, text in kept.items() if name in names}


@dataclass
class _Shown:
    preview: Preview
    through: tuple[Client, Delivery] | None = None


class Workbench(Pane):
    def __init__(
        self,
        connection: Connection,
        target: str,
        given: dict[str, str] | None = None,
        state: FormState | None = None,
        parent: Pane | None = None,
    ) -> None:
        """`given` takes the place of the first example."""
        super().__init__(connection, parent)
        self.target = target
        self._given, self._state = given, state or FormState()
        self._entry: CatalogEntry | None = None
        self._form: Form | None = None
        self._shown: _Shown | None = None
        self._picked_example: dict[str, str] | None = None
        self._view = self.factory.make(ipywidgets.ToggleButtons, "pk-tabs", options=_VIEWS, value=self._state.view)
        self._output, self._snippet = self.factory.html("pk-output"), self.factory.html("pk-copy")
        self._rendering = DimmingResult(self.lock, self._output)
        again = self.factory.button("Refresh", "Ask the server again", self.reload)
        self._examples: Any = None
        self._left = self.factory.box("pk-form")
        self._client = self.factory.make(
            ipywidgets.Dropdown, "pk-lens", description="View as", options=_CLIENTS, value=self._state.client
        )
        self._flatten: Any = None
        self._tools = self.factory.box("pk-tools", self._view, self._client, again)
        right = self.factory.box("pk-result", self._tools, self._output)
        self._columns = self.factory.box("pk-columns", self._left, right)
        on_value(self._view, self._draw)
        on_value(self._client, self._change_client)
        self.reload()

    @property
    def state(self) -> FormState:
        with self.lock:
            if not (self._form and self._entry):
                return self._state
            first = self._entry.examples[0] if self._entry.examples else {}
            typed = {name: self._form.values[name] for name in self._form.edited}
            if self._picked_example is not None:
                typed = dict.fromkeys(first, "") | self._picked_example | typed
            return FormState(first, typed, self._view.value, self._client.value, self._is_flattened)

    @property
    def _is_flattened(self) -> bool:
        return bool(self._flatten.value) if self._flatten else self._state.flatten

    def reload(self) -> None:
        self._load(partial(self._fetch, self.state), self._build)

    def close(self) -> None:
        with self.lock:
            self._state = self.state
            self._rendering.cancel()
            if self._form:
                self._form.close()
            super().close()

    def _fetch(self, state: FormState) -> tuple[CatalogEntry, Preview]:
        entry = self.connection.entry(self.target)
        values = state.values_for(entry) if self._given is None else self._given | state.values
        return entry, self.connection.preview(entry, values, fill=self._given is None)

    def _build(self, fetched: tuple[CatalogEntry, Preview]) -> None:
        entry, preview = fetched
        fill(self._head, heading(entry.listing))
        if self.static_view.done():
            self._fit_form(entry, preview)
        else:
            self._shown = _Shown(preview)
            self._draw()
            after(FORM_DELAY_SECONDS, partial(self._add_first_form, entry, preview))
        self.root.children = [self._head, self._columns]
        self._settle(lambda: StaticView(preview_text(preview), heading(entry.listing) + conversation(preview)))

    def _add_first_form(self, entry: CatalogEntry, preview: Preview) -> None:
        with self.lock:
            if not (self._form or self.is_closed):
                self._fit_form(entry, preview)

    def _fit_form(self, entry: CatalogEntry, preview: Preview) -> None:
        state = self.state
        if self._form and self._entry == entry:  # Leave the controls alone: someone may be typing.
            self._render()
        else:
            # A real value that stands in goes into its field, where the other fields' suggestions can follow it.
            values = {name: text for name, text in preview.arguments.items() if text != placeholder(name)}
            self._rendering.cancel()
            self._new_form(entry, values, {name for name, text in state.values.items() if values.get(name) == text})
            self._show(_Shown(preview))
            set_class(self._client, "pk-empty", not entry.is_prompt)
            if self._client.value:
                self._change_client()
        assert self._form
        self._form.suggest()

    def _new_form(self, entry: CatalogEntry, values: dict[str, str], edited: set[str]) -> None:
        old, self._entry, self._picked_example = self._form, entry, None
        self._form = Form(self.connection, entry, values, factory=self.factory, lock=self.lock, on_change=self._changed)
        self._form.edited = edited
        if self._examples:
            self._examples.close()
        self._examples = self._example_picker(entry, values) if entry.examples and entry.fields else None
        self._left.children = [each for each in (self._examples, *self._form.widgets, self._snippet) if each]
        set_class(self._left, "pk-empty", not entry.fields)
        if old:
            old.close()

    def _example_picker(self, entry: CatalogEntry, values: dict[str, str]) -> Any:
        options = [
            (label(snippets.example_label(each, number)), number - 1) for number, each in enumerate(entry.examples, 1)
        ]
        picker = self.factory.make(
            ipywidgets.Dropdown,
            "pk-field pk-examples",
            description="Example",
            options=options,
            value=_index(entry, values),
        )

        def pick() -> None:
            with self.lock:
                if self._form and picker.value not in (None, _index(entry, self._form.values)):
                    self._picked_example = entry.examples[picker.value]
                    self._form.set_values(self._picked_example)

        on_value(picker, pick)
        return picker

    def _changed(self) -> None:
        assert self._form and self._entry
        self.last_used = time.monotonic()
        self._render()
        if self._examples:
            self._examples.value = _index(self._entry, self._form.values)

    def _render(self) -> None:
        assert self._form and self._entry
        client = CLIENTS.get(self._client.value)
        asking = partial(self._ask, self._entry, dict(self._form.values), client, self._is_flattened)
        self._rendering.submit(asking, self._show)

    def _change_client(self) -> None:
        with self.lock:
            if not self._flatten:  # Made when first needed, since each widget slows the cell.
                self._flatten = self.factory.make(
                    ipywidgets.ToggleButton, "pk-switch", description="--flatten", value=self._state.flatten
                )
                on_value(self._flatten, self._change_client)
                self._tools.children = [*self._tools.children[:-1], self._flatten, self._tools.children[-1]]
            set_class(self._flatten, "pk-empty", not self._client.value)
            if self._form:
                self._render()

    def _ask(self, entry: CatalogEntry, values: dict[str, str], client: Client | None, flatten: bool) -> _Shown:
        def ask(others: dict[str, str]) -> Json:
            return self.connection.request(*entry.request_for(others))

        preview = self.connection.preview(entry, values, fill=self._given is None)
        if not (client and preview.result and entry.is_prompt):
            return _Shown(preview)
        return _Shown(
            preview, (client, deliver(client, entry, preview.arguments, preview.result, ask, flatten=flatten))
        )

    def _show(self, shown: _Shown) -> None:
        assert self._form and self._entry
        self._shown = shown
        self._draw()
        self._form.show_error(shown.preview.error)
        if self.connection.is_local and self._entry.is_prompt and self._entry.fields:
            fill(
                self._snippet,
                snippets.copyable("Copy as example", snippets.example_line(self._entry, self._form.values)),
            )

    def _draw(self) -> None:
        with self.lock:
            if self._shown and self._shown.through:
                fill(self._output, as_client(*self._shown.through, self._view.value))
            elif self._shown:
                fill(self._output, conversation(self._shown.preview, self._view.value))


def _index(entry: CatalogEntry, values: dict[str, str]) -> int | None:
    """Which example these values are, if any."""
    given = without_blanks(values)
    return next((index for index, each in enumerate(entry.examples) if without_blanks(each) == given), None)
