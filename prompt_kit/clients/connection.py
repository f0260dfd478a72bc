"""A server as the views see it, be it the notebook's own collection or another: what it offers, and what it answers."""

import time
from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from ..runtime.arguments.ranking import ranked
from ..runtime.catalog.handlers import LISTS, completion_params
from ..runtime.catalog.registry import Kind
from ..runtime.catalog.tools import only_reads
from ..runtime.content.uris import fill_uri, parse_uri
from ..runtime.errors import RequestError
from ..runtime.hints import shorten
from ..runtime.text import Json
from .schemas import as_text, as_texts, choices_of, facts, from_texts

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


def tool_fields(schema: Json) -> list[Field]:
    def one(name: str) -> Field:
        kinds = [str(each) for each in facts(schema, name, "type") if each not in ("string", "null")]
        hint = " or ".join(f"JSON {each}" if each in ("array", "object") else each for each in kinds)
        own = schema["properties"][name]
        if isinstance(own, dict) and own.get("default") not in (None, ""):
            hint = f"default: {shorten(as_text(own['default']), 60)}"
        about, is_required = str(next(iter(facts(schema, name, "description")), "")), name in schema.get("required", ())
        return Field(name, about, is_required, hint, "object" in kinds, completes=bool(choices_of(schema, name)))

    return [one(name) for name in schema.get("properties", {})]


@dataclass
class CatalogEntry:
    kind: Kind
    target: str
    """A prompt's or a tool's name, or a resource's URI or URI template."""
    listing: Json
    fields: list[Field]
    examples: list[dict[str, str]] = field(default_factory=list)
    is_template: bool = False
    """A prompt that is known to be a template, as a cell's is."""
    json_examples: list[Json] = field(default_factory=list)
    """A tool's examples as its author gave them, which text cannot always tell."""

    @property
    def is_prompt(self) -> bool:
        return self.kind == "prompt"

    @property
    def is_read_only(self) -> bool:
        return only_reads(self.listing)

    def request_for(self, values: dict[str, str]) -> tuple[str, Json]:
        if self.is_prompt:
            return "prompts/get", {"name": self.target, "arguments": values}
        if self.kind == "tool":
            same = (each for each in self.json_examples if without_blanks(as_texts(each)) == values)
            arguments = next(same, from_texts(self.listing["inputSchema"], values))
            return "tools/call", {"name": self.target, "arguments": arguments}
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
    def entry(self, target: str, *, is_tool: bool = False) -> CatalogEntry:
        """A tool may share its name with a prompt."""

    def catalog(self) -> Json:
        return {key: self.request(method)[key] for method, key in LISTS.items()}

    def preview(self, entry: CatalogEntry, given: dict[str, str], *, fill: bool) -> Preview:
        """`fill`: do what can be done about required arguments that `given` does not mention."""
        shown = Preview(entry.target, given)
        if entry.kind == "tool":
            return self._ask(entry, shown) if self._is_harmless(entry, given) else shown
        shown.awaited = [each.name for each in entry.fields if fill and each.required and each.name not in given]
        return shown if shown.awaited else self._ask(entry, shown)

    def _is_harmless(self, tool: CatalogEntry, given: Values) -> bool:
        """Whether this call may be made though nobody asked for it."""
        return False

    def call(self, tool: CatalogEntry, given: Values) -> Preview:
        """Only for a person who asked for this very call."""
        return self._ask(tool, Preview(tool.target, given))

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
            if entry.kind == "tool":
                asked.result = {"completion": self._complete_tool(entry, argument, typed, context)}
            else:
                asked.result = self.request("completion/complete", params)
        except RequestError as error:
            asked.error = error
        asked.seconds = time.perf_counter() - started
        return asked

    def _complete_tool(self, tool: CatalogEntry, argument: str, typed: str, others: Values) -> Json:
        """The protocol has no request for this."""
        return {"values": ranked(choices_of(tool.listing["inputSchema"], argument), typed)}
