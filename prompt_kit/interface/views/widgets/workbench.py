"""A prompt's form beside its conversation, which follows each key."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, partial

from ....clients.connection import CatalogEntry, Connection, Preview, Values, without_blanks
from ....clients.delivery import Delivery
from ....clients.profiles import CLIENTS, LENSES
from ....clients.stand_ins import placeholder
from ....models.running import arriving
from ....notebook.session.delivering import delivered
from ....notebook.session.model_choice import ModelChoice
from ....runtime.hints import some_of
from ....runtime.kit_error import KitError
from ....runtime.options import Serving
from ....runtime.text import Json
from .. import snippets
from ..conversation import View, conversation, heading
from ..notices import as_client
from ..plain import preview_text
from .form import Form
from .pane import WORKING, LiveView, Pane, SavedView
from .runner import Attempt, Runner


@dataclass
class Drawing:
    preview: Preview
    draw: Callable[[View], str]
    delivery: Delivery | None = None

    @property
    def shown(self) -> list[Json] | None:
        return self.delivery.messages if self.delivery else (self.preview.result or {}).get("messages")

    def to_send(self, entry: CatalogEntry) -> list[Json]:
        """A stand-in serves a preview, but nobody wants to pay for a reply to it."""
        given = without_blanks(self.preview.arguments).keys() - self.preview.stood_in
        if empty := [each.name for each in entry.fields if each.required and each.name not in given]:
            raise KitError(f"Nothing was sent, since a required field is empty. Fill in {some_of(empty)}.")
        if self.shown is None:
            raise KitError("Nothing was sent, since the prompt gives no conversation for these values.")
        return arriving(self.delivery) if self.delivery else self.shown


@dataclass
class FormState:
    """What a person did to a form, for the one that replaces it."""

    example: int = 0
    example_values: Values = field(default_factory=dict)
    """As they were at that time."""
    typed: Values = field(default_factory=dict)
    view: View = "text"
    client: str = ""
    flatten: bool = False
    tools: bool = False
    model: str = ""
    attempts: list[Attempt] = field(default_factory=list)

    def fitted(self, examples: list[Values], names: set[str]) -> "FormState":
        """For a prompt that may have been edited. Where the example's value changed, that is the newer wish."""
        old = self.example_values
        index = examples.index(old) if self.example and old in examples else self.example
        index = index if index < len(examples) else 0
        new = examples[index] if examples else {}
        typed = {name: text for name, text in self.typed.items() if name in names and new.get(name) == old.get(name)}
        if typed and (same := _index_of(new | typed, examples)) is not None:
            index, new, typed = same, examples[same], {}
        return replace(self, example=index, example_values=new, typed=typed)


class Workbench(Pane):
    is_tool = False

    def __init__(
        self,
        connection: Connection,
        models: ModelChoice,
        target: str,
        given: Values | None = None,
        state: FormState | None = None,
        parent: Pane | None = None,
    ) -> None:
        """`given` takes the place of the first example."""
        super().__init__(connection, parent)
        self.target, self._given = target, given
        self._state = state or FormState()
        self._form = Form(self, self._render)
        self._form.given, self._form.typed = self._state.example_values, dict(self._state.typed)
        self._runner = Runner(self, models, self._state.attempts)
        self._shown = Drawing(Preview(target, {}), lambda view: WORKING)
        self._wants_run = False
        self._result = WORKING
        self.reload()

    @property
    def state(self) -> FormState:
        return replace(
            self._state, example_values=self._form.given, typed=dict(self._form.typed), attempts=self._runner.attempts
        )

    def close(self) -> None:
        with self.lock:
            self._form.close()
            self._runner.stop()
            super().close()

    def act(self, action: Json) -> None:
        match action:
            case {"action": "example", "value": number} if number and int(number) < len(self._examples):
                self._state.example = int(number)
                self._form.given, self._form.typed = self._examples[int(number)], {}
                self._render()
            case {"action": "view", "value": view}:
                self._state.view, self._result = view, self._shown.draw(view)
            case {"action": "client" | "flatten" | "tools" as setting, "value": value}:
                setattr(self._state, setting, value)
                self._render()
            case {"action": "model", "value": name}:
                self._state.model = name
            case {"action": "run"}:
                self._run()
            case {"action": "stop"}:
                self._wants_run = False
                self._runner.stop()
            case _:
                self._form.act(action)

    @property
    def _examples(self) -> list[Values]:
        return self._examples_of(self._form.entry)

    def _examples_of(self, entry: CatalogEntry) -> list[Values]:
        return entry.examples if self._given is None else [self._given, *entry.examples]

    def _fetch(self) -> tuple[CatalogEntry, Values, Preview]:
        entry = self.connection.entry(self.target, is_tool=self.is_tool)
        first = next(iter(self._examples_of(entry)), {})
        return entry, first, self.connection.preview(entry, first, fill=self._given is None)

    def _take(self, fetched: tuple[CatalogEntry, Values, Preview]) -> SavedView:
        entry, first, preview = fetched
        self._state = self.state.fitted(self._examples_of(entry), {each.name for each in entry.fields})
        self._form.entry, self._form.given, self._form.typed = entry, self._state.example_values, self._state.typed
        draw = cache(partial(conversation, preview))
        if self._form.values == first and not self._state.client:
            self._answering.cancel()
            self._show(Drawing(preview, draw))
        else:
            self._render()
        self._form.suggest()
        return SavedView(preview_text(preview), heading(entry) + draw("text"), bool(preview.error))

    def _render(self) -> None:
        self._answer(partial(self._ask, self._form.entry, self._form.values, self.state), self._show)

    def _ask(self, entry: CatalogEntry, values: Values, state: FormState) -> Drawing:
        preview = self.connection.preview(entry, values, fill=self._given is None)
        if not (state.client and preview.result and entry.is_prompt):
            return Drawing(preview, partial(conversation, preview))
        client = LENSES[state.client].served_with(Serving.of(state.flatten, state.tools))
        delivery = delivered(client, self.connection, entry, preview.arguments, preview.result)
        return Drawing(preview, partial(as_client, client, delivery), delivery)

    def _show(self, answer: Drawing) -> None:
        self._shown, preview = answer, answer.preview
        made_up = {name: preview.arguments[name] for name in preview.stood_in}
        self._form.stand_ins = {name: text for name, text in made_up.items() if text != placeholder(name)}
        self._form.error = preview.error
        self._result = answer.draw(self._state.view)
        if self._wants_run:
            self._run()

    def _run(self) -> None:
        """It sends what is shown, so it waits for the answer to the last key."""
        self._wants_run = self.is_busy
        if not self._wants_run:
            self._runner.start(self._state.model, self._state.client, partial(self._shown.to_send, self._form.entry))

    def _view(self) -> LiveView:
        form, entry, state = self._form, self._form.entry, self._state
        if not entry.target:
            return LiveView(WORKING)
        values = without_blanks(form.stand_ins | form.values)
        is_example = bool(values) and all(each.name in values for each in entry.fields if each.required)
        lenses = LENSES if self.connection.is_local and entry.is_prompt else CLIENTS
        controls = form.view(entry.fields) | {
            "kind": "workbench",
            "target": self.target,
            "examples": [snippets.example_label(each, number) for number, each in enumerate(self._examples, 1)],
            "example": _index_of(form.values, self._examples) if form.typed else state.example,
            "example_line": snippets.example_line(entry, values) if is_example else "",
            "can_copy": self.connection.is_local and entry.is_prompt,
            "can_keep": entry.is_template,
            "view": state.view,
            "clients": [[name, client.title] for name, client in lenses.items() if entry.kind != "resource"],
            "client": state.client,
            "flatten": state.flatten,
            "tools": state.tools,
            "can_run": entry.is_prompt,
            "models": self._runner.names,
            "model": state.model if state.model in self._runner.names else next(iter(self._runner.names), ""),
            "running": self._runner.is_running or self._wants_run,
            "replies": self._runner.html(self._shown.shown, state.view),
        }
        return LiveView(heading(entry), controls, self._result, is_suggesting=form.is_suggesting)


def _index_of(values: Values, examples: list[Values]) -> int | None:
    """Which example these values are, if any."""
    given = without_blanks(values)
    return next((index for index, each in enumerate(examples) if without_blanks(each) == given), None)
