"""The notebook's own collection as a peer. Every answer comes from the handlers that serve clients."""

from ..runtime.arguments.signature import Argument, Signature
from ..runtime.catalog.handlers import Handlers
from ..runtime.catalog.prompts import TemplatePrompt
from ..runtime.hints import shorten
from ..runtime.templates.sandbox import INSERTIONS
from ..runtime.text import Json
from .connection import CatalogEntry, Connection, Field, Preview
from .context_settings import ContextSettings
from .stand_ins import stand_ins


class LocalConnection(Connection):
    is_local = True

    def __init__(self, handlers: Handlers, settings: ContextSettings | None = None) -> None:
        self._settings = settings or ContextSettings()
        self._handlers, self._registry = handlers, handlers.registry
        self.last_shown: dict[str, dict[str, str]] = {}
        """The values of each target's latest preview."""

    def request(self, method: str, params: Json | None = None) -> Json:
        self._settings.apply()
        return self._handlers.request(method, params)

    def entry(self, target: str) -> CatalogEntry:
        if ":" in target and target not in self._registry.resources:
            return CatalogEntry("resource", target, self._registry.describe(target), [])
        signature = self._handlers.signature_of(target)
        fields = [_field(argument, signature) for argument in signature.arguments.values()]
        if ":" in target:
            resource = self._registry.resources[target]
            in_uri = [each for each in fields if each.name in resource.pattern.variable_names]
            return CatalogEntry("resource", target, resource.listing(), in_uri)
        prompt = self._registry.prompt(target)
        return CatalogEntry(
            "prompt", target, prompt.listing(signature), fields, prompt.examples, isinstance(prompt, TemplatePrompt)
        )

    def preview(self, entry: CatalogEntry, given: dict[str, str], *, fill: bool) -> Preview:
        lacking = fill and any(each.required and each.name not in given for each in entry.fields)
        made_up = stand_ins(self._handlers, entry.target, given) if lacking else {}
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
