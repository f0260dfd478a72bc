"""What is asked of a model, and what it answers."""

import json
import re
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from ..notebook.session.model_choice import ChosenModel
from ..runtime.content.results import in_words
from ..runtime.hints import shorten
from ..runtime.kit_error import KitError
from ..runtime.text import Json, without_none

_FENCED = re.compile(r"\s*(`{3,})[\w-]*[ \t]*\n(.*?)\n?\1\s*", re.DOTALL)


class ModelError(KitError):
    """No reply came. That says nothing about the prompt."""

    def __init__(self, words: str, *, is_lasting: bool = False) -> None:
        super().__init__(words)
        self.is_lasting = is_lasting
        """Any other request to that model would fail in the same way."""


class NotJson(AssertionError, ValueError):
    """It is an assertion too, so that in a score function it fails the case and not the run."""


@dataclass(frozen=True)
class Sampling:
    max_tokens: int | None = None
    temperature: float | None = None
    timeout: float = 300
    """How many seconds a model may be silent, retries included."""

    def __post_init__(self) -> None:
        if not (isinstance(self.timeout, int | float) and self.timeout > 0):
            raise KitError(f"timeout takes a number of seconds above 0, not {self.timeout!r}.")

    def as_dict(self) -> dict[str, Any]:
        """What the provider is given."""
        return without_none(max_tokens=self.max_tokens, temperature=self.temperature)


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0

    @property
    def total_tokens(self) -> int:
        return self.input_tokens + self.output_tokens


@dataclass(frozen=True, kw_only=True)
class Reply:
    text: str
    model: str
    usage: Usage
    cost: float | None
    """In US dollars, or None if the model's price is not known."""
    seconds: float
    is_cut: bool = False
    """It ended at the limit on tokens."""
    is_refusal: bool = False
    """The model declined, or the provider's filter withheld the reply."""

    def json(self) -> Any:
        """The text as JSON. A code fence around the whole of it is ignored."""
        fenced = _FENCED.fullmatch(self.text)
        try:
            return json.loads(fenced[2] if fenced else self.text)
        except (ValueError, RecursionError) as error:
            raise NotJson(f"The reply is not JSON ({error}): {shorten(self.text, 80)!r}") from None

    def __str__(self) -> str:
        return self.text

    def __eq__(self, other: object) -> bool:
        """It equals its text, or a score that says `reply == label` would fail every case in silence."""
        if isinstance(other, Reply):
            return vars(self) == vars(other)
        return self.text == other if isinstance(other, str) else NotImplemented

    def __hash__(self) -> int:
        return hash(self.text)


def with_start(text: str, model: ChosenModel, messages: list[Json]) -> str:
    """The whole of the assistant's last turn. Some models go on from one that was begun, and send only the rest."""
    begun = list(takewhile(lambda each: each["role"] == "assistant", reversed(messages)))
    start = "\n\n".join(in_words(each["content"]) for each in reversed(begun))
    if model.is_on_ollama:  # It depends on the model's template, so the reply may have started over.
        return text if text.startswith(start) else start + text
    return start + text if model.provider == "anthropic" or "claude" in model.name else text
