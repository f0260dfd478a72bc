"""Keeps the secrets in a reply, and the models' own keys, out of whatever is shown or stored."""

import re
from dataclasses import replace
from typing import Any

from ..checks.secrets import MASK, SecretFinder
from ..runtime.text import to_json
from .reply import Reply, ToolCall

_SHORTEST_KEY = 8
"""A shorter one is a stand-in, such as "none", and masking it would spoil replies."""


class Masker(SecretFinder):
    def add_key_of(self, model: object) -> None:
        key = getattr(getattr(model, "client", None), "api_key", None)
        if isinstance(key, str) and len(key) >= _SHORTEST_KEY:
            self._spellings[key] = "the model's key"

    def secrets_in(self, text: str) -> list[str]:
        return [text[start:end] for _, start, end in self.find(text)]

    def shown(self, reply: Reply) -> Reply:
        return replace(reply, text=self.masked(reply.text), calls=list(map(self.shown_call, reply.calls)))

    def shown_call(self, call: ToolCall) -> ToolCall:
        secrets = self.secrets_in(to_json(call.arguments))  # Some look like one only beside their key.

        def masked(value: Any) -> Any:
            if isinstance(value, dict):
                return {masked(key): masked(each) for key, each in value.items()}
            if isinstance(value, list):
                return list(map(masked, value))
            is_left = isinstance(value, str) and any(each in to_json(self.masked(value)) for each in secrets)
            return MASK if is_left else self.masked(value) if isinstance(value, str) else value

        return ToolCall(**masked(vars(call)))

    def masked_about(self, words: str, reply: str) -> str:
        """They may quote a part of the reply's secret, or change its case, so that it no longer looks like one."""
        for secret in self.secrets_in(reply):
            parts = (
                re.escape(secret[at : at + _SHORTEST_KEY]) for at in range(max(len(secret) - _SHORTEST_KEY, 0) + 1)
            )
            words = re.sub(rf"[\w+/-]{{0,200}}(?:{'|'.join(parts)})[\w+/=-]*", MASK, words, flags=re.IGNORECASE)
        return self.masked(words)
