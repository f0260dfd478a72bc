"""The rules that read each result which the audit gets: its size, last turn and secrets, and what clients lose."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..clients.connection import CatalogEntry, Connection, Values
from ..clients.profiles import Client, ClientRule
from ..notebook.session.delivering import delivered
from ..runtime.content.results import body_of, caption, content_size, kind_of, text_of
from ..runtime.limits import MIB, size_text
from ..runtime.options import Serving
from ..runtime.text import Json
from .findings import Finding, loss_finding, values_text
from .locations import Location
from .secrets import SecretFinder

LARGE_CHARACTERS = 100_000
LARGE_BYTES = 5 * MIB


@dataclass
class ResultRules:
    connection: Connection
    entry: CatalogEntry
    location: Location
    secret_finder: SecretFinder
    clients: Sequence[Client]
    serving: Serving
    found: dict[str | ClientRule, Finding] = field(default_factory=dict)
    """The first of each rule, for each client."""
    texts: set[str] = field(default_factory=set)
    """What the prompt said in its own words, as opposed to what it attached."""

    def read(self, values: Values, result: Json) -> None:
        contents = [each["content"] for each in result.get("messages", ())] or result.get("contents", [])
        subject = f"The result with {values_text(values)}"
        texts = [text_of(content) or "" for content in contents]
        self.texts.update(each["text"] for each in contents if each.get("type") == "text")
        characters, size = sum(map(len, texts)), sum(map(content_size, contents))
        if self.entry.is_prompt and (characters > LARGE_CHARACTERS or size > LARGE_BYTES):
            problem = f"{subject} is very large: {size_text(size)}, with {characters:,} characters of text."
            self._add("large-result", problem, "Send a part or a summary, or a {% link %} to the whole.")
        if result.get("messages") and result["messages"][-1]["role"] == "assistant":
            problem = f"{subject} ends in an assistant turn, which current Claude models refuse."
            self._add("ends-with-assistant", problem, "End with a user turn, or move those words into the request.")
        kept = {"link", "image"} if self.clients and all(each.calls_tool for each in self.clients) else {"link"}
        binary = (each for each in contents if text_of(each) is None and kind_of(each) not in kept)
        if self.serving.flatten and self.entry.is_prompt and (left_out := next(binary, None)):
            problem = f"--flatten sends only a note in place of {caption(left_out)}."
            self._add("lost-to-flatten", problem, "Say in text what the model needs from it.")
        text = "\n".join([*texts, *(body_of(content).get("uri", "") for content in contents)])
        written = self.location.cell.text if self.location.cell else ""
        for kind, start, end in self.secret_finder.find(text):
            if text[start:end] not in written:  # That one is reported at its line.
                fix = "Every client gets it, and so does the model. Keep it out of the result."
                self._add("secret", f"{subject} holds what looks like a secret: {kind}.", fix)
        for client in self.clients if self.entry.is_prompt else ():
            for loss in delivered(client, self.connection, self.entry, values, result).losses:
                if loss.rule not in self.found:
                    place = self.location.first(loss.cause)
                    self.found[loss.rule] = loss_finding(loss, client, self.entry.target, place)

    def _add(self, rule: str, problem: str, fix: str) -> None:
        self.found.setdefault(rule, Finding(rule, self.entry.target, problem, fix, self.location.place))
