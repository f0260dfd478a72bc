"""A prompt's messages, and the turns in which a model has called tools since."""

from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Self

from ..notebook.session.model_choice import ChosenModel
from ..runtime.content.results import in_words
from ..runtime.text import Json
from .reply import Reply, ToolCall, Usage
from .toolbox import Toolbox


@dataclass(frozen=True, eq=False)
class Dialogue:
    messages: list[Json]
    toolbox: Toolbox | None = None
    served_by: ToolCall | None = None
    """For a client with no prompts: the call of which the messages are the result."""
    turns: tuple[Reply, ...] = ()
    results: tuple[list[list[Json]], ...] = ()
    """For each turn, the content that each of its calls gave."""

    @property
    def tools(self) -> list[Json]:
        return self.toolbox.listing if self.toolbox else []

    @property
    def sent(self) -> object:
        """All that the next request holds, to record its reply under."""
        if not self.tools:
            return self.messages
        tools = [[each["name"], each.get("description"), each["inputSchema"]] for each in self.tools]
        turns = [[turn.response, [each.is_error for each in turn.calls]] for turn in self.turns]
        return [self.messages, tools, self.served_by and str(self.served_by), turns, self.results]

    def with_start(self, text: str, model: ChosenModel) -> str:
        """The whole of the assistant's turn. Some models go on from one that was begun, and send only the rest."""
        begun = [] if self.turns else list(takewhile(lambda each: each["role"] == "assistant", reversed(self.messages)))
        start = "\n\n".join(in_words(each["content"]) for each in reversed(begun))
        if model.is_on_ollama:  # It depends on the model's template, so the reply may have started over.
            return text if text.startswith(start) else start + text
        return start + text if model.provider == "anthropic" or "claude" in model.name else text

    async def after(self, turn: Reply) -> Self:
        """With that turn, and its calls carried out in their order."""
        done = [await self.toolbox.carry_out(each) for each in turn.calls] if self.toolbox else []
        turn = replace(turn, calls=[call for call, _ in done])
        return replace(self, turns=(*self.turns, turn), results=(*self.results, [content for _, content in done]))

    @property
    def calls(self) -> list[ToolCall]:
        return [call for turn in self.turns for call in turn.calls]

    @property
    def reply(self) -> Reply | None:
        """None while the model has another turn."""
        turns = self.turns
        if not turns or (self.toolbox and turns[-1].calls and len(turns) < self.toolbox.max_turns):
            return None
        costs, usages = [each.cost for each in turns], [each.usage for each in turns]
        return replace(
            turns[-1],
            usage=Usage(sum(each.input_tokens for each in usages), sum(each.output_tokens for each in usages)),
            cost=None if None in costs else sum(filter(None, costs), 0.0),
            seconds=round(sum(each.seconds for each in turns), 3),
            calls=self.calls,
            is_out_of_turns=bool(turns[-1].calls),
            response={},
            _offered=[each["name"] for each in self.tools],
        )
