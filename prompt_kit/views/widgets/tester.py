"""The completion tester: type, and see what the server suggests and why."""

import time
from dataclasses import replace
from functools import partial

import ipywidgets

from ...clients.connection import CatalogEntry, Completion, Connection
from ...runtime.errors import InvalidArgument
from .. import snippets
from ..conversation import heading
from ..listings import completion_report
from ..plain import completion_text
from .factory import fill, label, on_value
from .form import Form
from .pane import DimmingResult, Pane, StaticView


class Tester(Pane):
    def __init__(
        self,
        connection: Connection,
        target: str,
        argument: str | None = None,
        values: dict[str, str] | None = None,
        parent: Pane | None = None,
    ) -> None:
        """`values` holds the typed text too, under the argument's name."""
        super().__init__(connection, parent)
        self.target = target
        self._argument, self._values = argument, values or {}
        self._entry: CatalogEntry | None = None
        self._form: Form | None = None
        self._picker = self.factory.make(ipywidgets.Dropdown, "pk-field", description="Argument")
        self._typed = self.factory.make(ipywidgets.Text, "pk-field pk-typed", description="Typed so far")
        self._others = self.factory.html("pk-note", '<div class="pk-divider">The other arguments</div>')
        self._output, self._snippet = self.factory.html("pk-output"), self.factory.html("pk-copy")
        self._asking = DimmingResult(self.lock, self._output)
        self._left = self.factory.box("pk-form")
        self._columns = self.factory.box("pk-columns", self._left, self.factory.box("pk-result", self._output))
        on_value(self._picker, self._pick)
        on_value(self._typed, self._ask)
        self.reload()

    def reload(self) -> None:
        self._load(self._fetch, self._build)

    def close(self) -> None:
        with self.lock:
            self._asking.cancel()
            self._drop_form()
            super().close()

    def _fetch(self) -> CatalogEntry:
        entry = self.connection.entry(self.target)
        if not entry.fields:
            raise InvalidArgument(f"{self.target} has no arguments to complete.")
        return entry

    def _build(self, entry: CatalogEntry) -> None:
        if entry != self._entry:
            self._drop_form()
            self._entry = entry
            names = [each.name for each in entry.fields]
            if self._argument not in names:
                self._argument = next((each.name for each in entry.fields if each.completes), names[0])
            self._picker.options = [(label(name), name) for name in names]
            self._picker.value = self._argument
            self._new_form()
        fill(self._head, heading(entry.listing))
        self.root.children = [self._head, self._columns]
        self._ask()

    def _pick(self) -> None:
        with self.lock:
            if self._form and self._picker.value not in (None, self._argument):
                self._drop_form()
                self._argument = self._picker.value
                self._new_form()
                self._ask()

    def _drop_form(self) -> None:
        if self._form and self._argument:
            self._values = self._form.values | {self._argument: self._typed.value}
            self._left.children = [self._picker, self._typed]
            self._form.close()
        self._form = None

    def _new_form(self) -> None:
        assert self._entry and self._argument
        self._typed.value = self._values.get(self._argument, "")
        follows = next(each.follows for each in self._entry.fields if each.name == self._argument)
        self._form = Form(
            self.connection,
            replace(self._entry, fields=sorted(self._entry.fields, key=lambda each: each.name not in follows)),
            self._values,
            factory=self.factory,
            lock=self.lock,
            on_change=self._ask,
            without=self._argument,
        )
        others = [self._others, *self._form.widgets] if self._form.widgets else []
        self._left.children = [self._picker, self._typed, *others, self._snippet]
        self._form.suggest()

    def _ask(self) -> None:
        with self.lock:
            if self._form and self._entry and self._argument:
                self.last_used = time.monotonic()
                others = dict(self._form.values)
                self._asking.submit(
                    partial(self.connection.complete, self._entry, self._argument, self._typed.value, others),
                    self._show,
                )

    def _show(self, asked: Completion) -> None:
        assert self._entry
        entry = self._entry
        fill(self._output, completion_report(asked, entry, live=True))
        can_test = self.connection.is_local and asked.result
        fill(self._snippet, snippets.copyable("Copy as test", snippets.assert_line(asked)) if can_test else "")
        self._settle(
            lambda: StaticView(completion_text(asked), heading(entry.listing) + completion_report(asked, entry))
        )
