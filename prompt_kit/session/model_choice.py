"""Which models an author has chosen, and whether they may be called now. It loads no library."""

import os
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from ..runtime.kit_error import KitError

VARIABLE = "PROMPT_KIT_MODEL"
EXAMPLE = "anthropic:claude-haiku-4-5"
IS_SCORING = ContextVar("is_scoring", default=False)


class CallSkipped(BaseException):
    """Not an `Exception`, which the author's code may catch and try again."""


@dataclass(frozen=True)
class ChosenModel:
    name: str
    instance: Any = field(default=None, compare=False)
    """What pydantic-ai is given, where that is not the name: as a rule, one of its `Model` objects."""

    @classmethod
    def of(cls, given: Any) -> "ChosenModel":
        if isinstance(given, ChosenModel):
            return given
        if isinstance(given, str):
            return cls(given.strip())
        if isinstance(name := getattr(given, "model_id", None), str):
            return cls(name, given)
        raise KitError(f"A model is a name such as {EXAMPLE!r}, or a Model of pydantic-ai, not {type(given).__name__}.")


@dataclass
class ModelChoice:
    chosen: list[ChosenModel] = field(default_factory=list)
    variable_wins: bool = False
    """On the command line, the environment is the caller's word and the notebook's choice only a default."""
    watchers: list[Callable[[], None]] = field(default_factory=list)

    def choose(self, models: list[ChosenModel]) -> None:
        self.chosen = _told_apart(models)
        for watcher in self.watchers:
            watcher()

    @property
    def models(self) -> list[ChosenModel]:
        from_variable = [ChosenModel(name) for name in os.environ.get(VARIABLE, "").replace(",", " ").split()]
        return from_variable if from_variable and (self.variable_wins or not self.chosen) else self.chosen

    def or_given(self, given: Any) -> list[ChosenModel]:
        """`given` is a model, a list of them, or nothing."""
        listed = given if isinstance(given, list | tuple) else [] if given is None else [given]
        if models := _told_apart([ChosenModel.of(each) for each in listed] or self.models):
            return models
        how = f"add `--model {EXAMPLE}`" if self.variable_wins else f"run `%prompt model {EXAMPLE}` in a cell"
        raise KitError(f"No model is chosen. To choose one, {how}, or set {VARIABLE}.")


def _told_apart(models: list[ChosenModel]) -> list[ChosenModel]:
    """Two `Model` objects can have one name and differ in their settings."""
    found: dict[str, ChosenModel] = {}
    for model in models:
        if (other := found.get(model.name)) and other.instance is not model.instance:
            model = ChosenModel(f"{model.name} ({len(found) + 1})", model.instance or model.name)
        found.setdefault(model.name, model)
    return list(found.values())
