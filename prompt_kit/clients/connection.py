"""A server as the views see it, be it the notebook's own collection or another: what it offers, and what it answers."""

import time
from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from ..runtime.catalog.handlers import LISTS, completion_params
from ..runtime.catalog.registry import Kind
from ..runtime.content.uris import fill_uri, parse_uri
from ..runtime.errors import RequestError
from ..runtime.text import Json

Values = dict[str, str]
"""Arguments, as a client sends them."""


def without_blanks(values: dict[str, str]) -> dict[str, str]:
    """An empty string counts as not given."""
    return {name: text for name, text in values.items() if text}


@dataclass(frozen=True)
class Field:
    name: str
    description: str = ""
    required: bool = False
    hint: str = ""
    """What an empty box shows: the default, or the type."""
    multiline: bool = False
    completes: bool = False
    follows: frozenset[str] = frozenset()
    """The arguments that its suggestions depend on."""


@dataclass
class CatalogEntry:
    kind: Kind
    target: str
    """A prompt's name, or a resource's URI or URI template."""
    listing: Json
    fields: list[Field]
    examples: list[dict[str, str]] = field(default_factory=list)
    is_template: bool = False
    """A prompt that is known to be a template, as a cell's is."""

    @property
    def is_prompt(self) -> bool:
        return self.kind == "prompt"

    def request_for(self, values: dict[str, str]) -> tuple[str, Json]:
        if self.is_prompt:
            return "prompts/get", {"name": self.target, "arguments": values}
        return "resources/read", {"uri": fill_uri(parse_uri(self.target), values) if self.fields else self.target}


@dataclass
class Preview:
    name: str
    arguments: dict[str, str]
    result: Json | None = None
    error: RequestError | None = None
    stood_in: list[str] = field(default_factory=list)
    """The arguments whose values the kit made up."""
    awaited: list[str] = field(default_factory=list)
    """Nothing was asked, since these have no value yet."""
    insertions: list[tuple[int, int, str]] | None = None
    """Where a template's expressions landed. Unknown for a function or another server."""


@dataclass
class Completion:
    params: Json
    seconds: float
    result: Json | None = None
    error: RequestError | None = None

    @property
    def values(self) -> list[str]:
        return list(self.result["completion"]["values"]) if self.result else []


class Connection(ABC):
    title = ""
    is_local = False

    @abstractmethod
    def request(self, method: str, params: Json | None = None) -> Json:
        """The result as it comes off the wire, all its pages in one. An error is a `RequestError`."""

    @abstractmethod
    def entry(self, target: str) -> CatalogEntry: ...

    def catalog(self) -> Json:
        return {key: self.request(method)[key] for method, key in LISTS.items()}

    def preview(self, entry: CatalogEntry, given: dict[str, str], *, fill: bool) -> Preview:
        """`fill`: do what can be done about required arguments that `given` does not mention."""
        shown = Preview(entry.target, given)
        shown.awaited = [each.name for each in entry.fields if fill and each.required and each.name not in given]
        return shown if shown.awaited else self._ask(entry, shown)

    def _ask(self, entry: CatalogEntry, shown: Preview) -> Preview:
        try:
            shown.result = self.request(*entry.request_for(without_blanks(shown.arguments)))
        except RequestError as error:
            shown.error = error
        return shown

    def complete(self, entry: CatalogEntry, argument: str, typed: str, others: dict[str, str]) -> Completion:
        context = {name: text for name, text in others.items() if text and name != argument}
        params = completion_params(entry.target, argument, typed, context)
        if entry.is_prompt:  # Another server's prompt may have a colon in its name.
            params["ref"] = {"type": "ref/prompt", "name": entry.target}
        asked, started = Completion(params, 0), time.perf_counter()
        try:
            asked.result = self.request("completion/complete", params)
        except RequestError as error:
            asked.error = error
        asked.seconds = time.perf_counter() - started
        return asked
