"""Answers the verification's questions. The kernel and the fresh process each have one."""

import builtins
import json
from collections.abc import Iterable, Iterator
from dataclasses import astuple
from typing import Any, NamedTuple

from mcp import MCPError

from ...runtime.collection import Collection, handlers_of
from ...runtime.handlers import LISTS, target_of
from ...runtime.registry import CELL_KINDS
from ...runtime.text import Json
from .fingerprints import digest, fingerprint

ABSENT = "absent"


class Answer(NamedTuple):
    digest: str
    code: int | None = None
    message: str = ""
    """With `code`, an error reply."""


class Witness:
    """An export has its own copy of the runtime's classes, so nothing here may test for one."""

    def __init__(self, kit: Collection, namespace: dict[str, Any]) -> None:
        self._kit, self._namespace = kit, namespace
        self._handlers = handlers_of(kit)
        self._listed: dict[str, Json] | None = None
        self._shared: dict[int, str] = {}
        """Generated prompts are often given one large table."""

    def definitions(self) -> list[tuple[str, str]]:
        return [(kind, name) for kind in CELL_KINDS for name in sorted(self._handlers.registry.table(kind))]

    def answers(self, questions: Iterable[list[Any]]) -> Iterator[Answer]:
        """A question is the name of a method below, and its arguments."""
        self._listed, self._shared = None, {}
        for method, *arguments in questions:
            try:
                yield Answer(getattr(self, f"_{method}")(*arguments))
            except MCPError as error:
                yield Answer("error", error.code, error.message)

    def _request(self, method: str, params: Json) -> str:
        return digest(json.dumps(self._handlers.request(method, params)))

    def _variable(self, name: str) -> str:
        holder = self._namespace if name in self._namespace else vars(builtins)
        return fingerprint(holder[name]) if name in holder else ABSENT

    def _global(self, prompt: str, name: str) -> str:
        given = getattr(self._handlers.registry.prompts.get(prompt), "globals", {})
        if name not in given:
            return ABSENT
        if id(given[name]) not in self._shared:
            self._shared[id(given[name])] = fingerprint(given[name])
        return self._shared[id(given[name])]

    def _setting(self, name: str) -> str:
        return fingerprint(astuple(self._kit.limits) if name == "limits" else getattr(self._kit, name))

    def _definition(self, kind: Any, name: str) -> str:
        """How it is listed, and the text and values that it was made from."""
        if self._listed is None:
            lists = (self._handlers.request(method)[key] for method, key in LISTS.items())
            self._listed = {target_of(entry): entry for entries in lists for entry in entries}
        definition = self._handlers.registry.table(kind).get(name)
        if definition is None:
            return ABSENT
        return fingerprint([None if kind == "partial" else self._listed.get(name), definition.ingredients()])
