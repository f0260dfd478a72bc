"""Answers the verification's questions. The kernel and the fresh process each have one."""

import builtins
import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import astuple
from typing import Any, NamedTuple

from mcp import MCPError

from ...runtime.collection import Collection, handlers_of
from ...runtime.handlers import LISTS, target_asked, target_of
from ...runtime.registry import CELL_KINDS
from ...runtime.text import Json
from .fingerprints import Fingerprints, digest

ABSENT = "absent"
OVERRAN = "overran"
SECONDS_AFTER_OVERRUN = 1
_TIMEOUT = "timeout, at the limit of"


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
        self._fingerprints = Fingerprints()
        self._overran: set[str] = set()
        """The prompts and resources that have had the whole limit once, and do not get it again."""

    def definitions(self) -> list[tuple[str, str]]:
        return [(kind, name) for kind in CELL_KINDS for name in sorted(self._handlers.registry.table(kind))]

    def answers(self, questions: Iterable[list[Any]]) -> Iterator[Answer]:
        """A question is the name of a method below, and its arguments."""
        self._listed, self._fingerprints = None, Fingerprints()
        for method, *arguments in questions:
            try:
                yield Answer(getattr(self, f"_{method}")(*arguments))
            except MCPError as error:
                yield Answer("error", error.code, error.message)

    def _request(self, method: str, params: Json, patience: float | None = None) -> str:
        subject = target_asked(params)
        self._fingerprints = Fingerprints()
        seconds = SECONDS_AFTER_OVERRUN if subject in self._overran else patience or math.inf
        try:
            return digest(json.dumps(self._handlers.request(method, params, patience=seconds)))
        except MCPError as error:
            if _TIMEOUT not in error.message:
                raise
        if patience is None and method != "completion/complete":
            self._overran.add(subject)
        return OVERRAN

    def _variable(self, name: str) -> str:
        holder = self._namespace if name in self._namespace else vars(builtins)
        return self._fingerprints.of(holder[name]) if name in holder else ABSENT

    def _global(self, prompt: str, name: str) -> str:
        given = getattr(self._handlers.registry.prompts.get(prompt), "globals", {})
        return self._fingerprints.of(given[name]) if name in given else ABSENT

    def _setting(self, name: str) -> str:
        return self._fingerprints.of(astuple(self._kit.limits) if name == "limits" else getattr(self._kit, name))

    def _definition(self, kind: Any, name: str) -> str:
        """How it is listed, and the text and values that it was made from."""
        if self._listed is None:
            lists = (self._handlers.request(method)[key] for method, key in LISTS.items())
            self._listed = {target_of(entry): entry for entries in lists for entry in entries}
        definition = self._handlers.registry.table(kind).get(name)
        if definition is None:
            return ABSENT
        listing = None if kind == "partial" else self._listed.get(name)
        return self._fingerprints.of([listing, definition.ingredients()])
