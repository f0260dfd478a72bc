"""The notebook's own collection as a peer. Every answer comes from the handlers that serve clients."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ..runtime.arguments.signature import Argument, Signature
from ..runtime.catalog.handlers import Handlers
from ..runtime.catalog.prompts import TemplatePrompt
from ..runtime.hints import shorten
from ..runtime.templates.sandbox import INSERTIONS
from ..runtime.text import Json
from .connection import CatalogEntry, Connection, Field, Preview, Values, tool_fields, without_blanks
from .context_settings import ContextSettings
from .schemas import as_texts
from .stand_ins import stand_ins


class LocalConnection(Connection):
    is_local = True

    def __init__(self, handlers: Handlers, settings: ContextSettings | None = None) -> None:
        self._settings = settings or ContextSettings()
        self.handlers, self._registry = handlers, handlers.registry
        self.last_shown: dict[str, dict[str, str]] = {}
        """The values of each target's latest preview."""
        self.after_call: Callable[[], None] = lambda: None
        """A tool that a person called may have changed what any preview shows."""

    def request(self, method: str, params: Json | None = None) -> Json:
        self._settings.apply()
        return self.handlers.request(method, params)

    def entry(self, target: str, *, is_tool: bool = False) -> CatalogEntry:
        if is_tool:
            return self._tool_entry(target)
        if ":" in target and target not in self._registry.resources:
            return CatalogEntry("resource", target, self._registry.describe(target), [])
        signature = self.handlers.signature_of(target)
        fields = [_field(argument, signature) for argument in signature.arguments.values()]
        if ":" in target:
            resource = self._registry.resources[target]
            in_uri = [each for each in fields if each.name in resource.pattern.variable_names]
            return CatalogEntry("resource", target, resource.listing(), in_uri)
        prompt = self._registry.prompt(target)
        return CatalogEntry(
            "prompt", target, prompt.listing(signature), fields, prompt.examples, isinstance(prompt, TemplatePrompt)
        )

    def _tool_entry(self, name: str) -> CatalogEntry:
        tool = self._registry.tool(name)
        listing = self._guarded(name, tool.listing)
        fields = {each.name: each for each in tool_fields(listing["inputSchema"])}
        for each in fields.keys() & tool.signature.arguments.keys():
            kind, plain = tool.signature.arguments[each].type, fields[each]
            fields[each] = replace(plain, multiline=plain.multiline or kind.multiline, completes=bool(kind.completer))
        examples = list(map(as_texts, tool.examples))
        return CatalogEntry("tool", name, listing, list(fields.values()), examples, json_examples=tool.examples)

    def _guarded(self, tool: str, work: Callable[[], Json]) -> Json:
        """For what runs the author's sources."""
        self._settings.apply()
        return self._registry.calls.new(f"Tool {tool!r}", work, self._registry.limits.completion_seconds).result()

    def _complete_tool(self, tool: CatalogEntry, argument: str, typed: str, others: Values) -> Json:
        signature = self._registry.tool(tool.target).signature
        return self._guarded(tool.target, partial(signature.complete, argument, typed, others))

    def _is_harmless(self, tool: CatalogEntry, given: Values) -> bool:
        now = self._registry.tools.get(tool.target)  # It may have been edited since the entry was made.
        return bool(now and now.read_only and tool.request_for(without_blanks(given))[1]["arguments"] in now.examples)

    def call(self, tool: CatalogEntry, given: Values) -> Preview:
        called = super().call(tool, given)
        if not tool.is_read_only:
            self.after_call()
        return called

    def preview(self, entry: CatalogEntry, given: dict[str, str], *, fill: bool) -> Preview:
        if entry.kind == "tool":
            return super().preview(entry, given, fill=False)
        lacking = fill and any(each.required and each.name not in given for each in entry.fields)
        made_up = stand_ins(self.handlers, entry.target, given) if lacking else {}
        shown = Preview(entry.target, given | made_up, stood_in=list(made_up))
        self.last_shown[entry.target] = shown.arguments
        if entry.is_template:
            shown.insertions = []
        reset = INSERTIONS.set(shown.insertions)
        try:
            return self._ask(entry, shown)
        finally:
            INSERTIONS.reset(reset)


def _field(argument: Argument, signature: Signature) -> Field:
    kind = argument.type
    return Field(
        argument.name,
        kind.description or "",
        argument.required,
        _hint(argument),
        multiline=kind.multiline,
        completes=kind.completer is not None,
        follows=frozenset(signature.dependencies_of(argument.name)),
    )


def _hint(argument: Argument) -> str:
    if default := argument.default_text:
        return f"default: {shorten(default, 60)}"
    if argument.type.item:
        return "items, with commas between"
    return "" if argument.type.base is str or argument.type.members else getattr(argument.type.base, "__name__", "")
