"""Asks for a prompt as a client would, and keeps what came back, result or error."""

from dataclasses import dataclass, field

from ..runtime.errors import RequestError
from ..runtime.handlers import Handlers
from ..runtime.prompts import TemplatePrompt
from ..runtime.sandbox import INSERTIONS
from ..runtime.text import Json
from .stand_ins import stand_ins


@dataclass
class Preview:
    name: str
    arguments: dict[str, str]
    result: Json | None = None
    error: RequestError | None = None
    stood_in: list[str] = field(default_factory=list)
    """The arguments whose values the kit made up."""
    insertions: list[tuple[int, int, str]] | None = None
    """Where a template's expressions landed. Unknown for a function or another server."""


def first_example(handlers: Handlers, name: str) -> dict[str, str]:
    examples = handlers.registry.prompt(name).examples
    return dict(examples[0]) if examples else {}


def preview(handlers: Handlers, name: str, given: dict[str, str], *, fill: bool) -> Preview:
    made_up = stand_ins(handlers, name, given) if fill else {}
    shown = Preview(name, given | made_up, stood_in=list(made_up))
    if isinstance(handlers.registry.prompts.get(name), TemplatePrompt):
        shown.insertions = []
    reset = INSERTIONS.set(shown.insertions)
    try:
        shown.result = handlers.request("prompts/get", {"name": name, "arguments": shown.arguments})
    except RequestError as error:
        shown.error = error
    finally:
        INSERTIONS.reset(reset)
    return shown
