"""Keeps the secrets in a reply, and the models' own keys, out of whatever is shown or stored."""

import re

from ..checks.secrets import MASK, SecretFinder

_SHORTEST_KEY = 8
"""A shorter one is a stand-in, such as "none", and masking it would spoil replies."""


class Masker(SecretFinder):
    def add_key_of(self, model: object) -> None:
        key = getattr(getattr(model, "client", None), "api_key", None)
        if isinstance(key, str) and len(key) >= _SHORTEST_KEY:
            self._spellings[key] = "the model's key"

    def secrets_in(self, text: str) -> list[str]:
        return [text[start:end] for _, start, end in self.find(text)]

    def masked_about(self, words: str, reply: str) -> str:
        """They may quote a part of the reply's secret, or change its case, so that it no longer looks like one."""
        for secret in self.secrets_in(reply):
            parts = (
                re.escape(secret[at : at + _SHORTEST_KEY]) for at in range(max(len(secret) - _SHORTEST_KEY, 0) + 1)
            )
            words = re.sub(rf"[\w+/-]{{0,200}}(?:{'|'.join(parts)})[\w+/=-]*", MASK, words, flags=re.IGNORECASE)
        return self.masked(words)
