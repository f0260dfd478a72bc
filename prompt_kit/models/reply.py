"""What is asked of a model, and what it answers."""

import json
import re
from dataclasses import asdict, dataclass, field
from typing import Annotated, Any

from pydantic import Field

from ..runtime.content.results import caption, in_words, kind_of, text_of
from ..runtime.hints import hint, shorten
from ..runtime.kit_error import KitError
from ..runtime.text import Json, to_json, without_none

MAX_TURNS = 10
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


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: Json
    text: str = ""
    """The result, as the model got it."""
    is_error: bool = False
    before: str = ""
    """What the model said ahead of the call."""
    note: str = ""
    """For the author alone: why the tool did not run, or where it failed."""

    def __str__(self) -> str:
        return f"{self.name}({to_json(self.arguments)})"


@dataclass(frozen=True, kw_only=True)
class Reply:
    """To one request, or else to a whole dialogue, with the sums of its turns."""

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
    calls: list[ToolCall] = field(default_factory=list)
    is_out_of_turns: bool = False
    """The model was still calling tools at the limit on turns."""
    response: Json = field(default_factory=dict, repr=False)
    """One turn with calls, as pydantic-ai gave it. A provider wants it back whole, with any signed thinking."""
    _offered: Annotated[list[str], Field(exclude=True)] = field(default_factory=list, repr=False, compare=False)
    """The tools' names. They are not stored, so an earlier run has none."""

    def called(self, name: str, /, **arguments: Any) -> bool:
        """Whether some call of that tool had at least these arguments."""
        if self._offered and name not in [*self._offered, *(each.name for each in self.calls)]:
            raise KitError(f"called() names {name!r}, which is no tool. {hint(name, self._offered, 'tools')}")
        wanted = json.loads(to_json(arguments))
        return any(each.name == name and wanted.items() <= each.arguments.items() for each in self.calls)

    @property
    def words(self) -> str:
        """All of it that could hold a secret."""
        calls = (f"{each.before}\n{each}\n{each.text}\n{each.note}" for each in self.calls)
        parts = (str(each.get("content", "")) for each in self.response.get("parts", ()))
        return "\n".join([self.text, *calls, *parts])

    def as_json(self) -> Json:
        of_tools, fields = ("calls", "is_out_of_turns", "response"), asdict(self)
        del fields["_offered"]
        return {name: value for name, value in fields.items() if value or name not in of_tools}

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


def is_words(content: Json) -> bool:
    return text_of(content) is not None or kind_of(content) == "link"


def result_text(content: list[Json]) -> str:
    return "\n\n".join(in_words(each) if is_words(each) else caption(each) for each in content)
