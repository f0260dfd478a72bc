"""Reads the declarations and descriptions off an author's function."""

import inspect
from collections.abc import Callable, Mapping
from datetime import date, time, timedelta
from enum import Enum, EnumType
from functools import cached_property, partial
from numbers import Number
from pathlib import PurePath
from types import NoneType
from typing import Annotated, Any, get_args, get_origin
from uuid import UUID

from pydantic import BaseModel

from ..errors import DefinitionError
from .annotations import Annotations
from .callables import (
    call_by_name,
    check_callable,
    docstrings_of,
    layers,
    name_of,
    parameters_of,
)
from .docstrings import read_docstring
from .signature import declare
from .value_types import is_context, read_type

_SINGLE_VALUES = (str, Number, NoneType, Enum, date, time, timedelta, PurePath, UUID)
_CAN_BE_TYPED = (*_SINGLE_VALUES, list, tuple, set, frozenset, dict, BaseModel)


class AuthorFunction:
    def __init__(self, function: Callable[..., Any], *, takes_context: bool = False) -> None:
        self.function = function
        self.name = name_of(function)
        self._parameters = self._open_parameters()
        check_callable(function)
        docstrings = [read_docstring(text) for text in dict.fromkeys(docstrings_of(function))]
        self.description = next((each.description for each in docstrings if each.description), None)
        described = {name: text for each in reversed(docstrings) for name, text in each.arguments.items()}
        annotations = Annotations(function)
        contexts = (each.name for each in self._parameters if _is_for_context(annotations.type_of(each)))
        self.context_name = next(contexts, None) if takes_context else None
        self.declarations = {
            each.name: self._declaration(each, annotations, described.get(each.name))
            for each in self._parameters
            if each.name != self.context_name
        }

    def __call__(self, values: Mapping[str, Any]) -> Any:
        return call_by_name(self.function, self._parameters, dict(values), [])

    def refuse_reloaded_types(self) -> None:
        """%autoreload leaves an Enum with two sets of members, so that `tone is Tone.WARM` can be quietly false."""
        for each in self._enums:
            if set(map(type, each.__members__.values())) - {each}:
                fix = f"Run again the cell that imports {each.__name__}, and then the cell that defines {self.name}()."
                raise DefinitionError(f"{each.__name__} was reloaded after {self.name}() took it. {fix}")

    @cached_property
    def _enums(self) -> list[EnumType]:
        return [each for name, declared in self.declarations.items() for each in declare(name, declared).type.enums]

    def _open_parameters(self) -> list[inspect.Parameter]:
        """A partial's keyword is a default, unless it holds what no client could type, such as a connection."""
        try:
            parameters = parameters_of(self.function)
        except ValueError as error:
            fix = "Check any values given to partial(), or call it from a function of your own."
            raise DefinitionError(f"The parameters of {self.name}() cannot be read: {error}. {fix}") from None
        given = {name for each in layers(self.function) if isinstance(each, partial) for name in each.keywords}
        return [each for each in parameters if each.name not in given or isinstance(each.default, _CAN_BE_TYPED)]

    def _declaration(self, parameter: inspect.Parameter, annotations: Annotations, description: str | None) -> Any:
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            raise DefinitionError(
                f"{self.name}() takes {parameter}, which no client can list. "
                "Name each argument, or if this is a decorator's wrapper, give it @functools.wraps."
            )
        if parameter.annotation is parameter.empty:
            annotation: Any = type(parameter.default) if type(parameter.default) in (bool, int, float) else str
        else:
            annotation = annotations.type_of(parameter)
        if description and not read_type(annotation).description:
            annotation = Annotated[annotation, description]
        return annotation if parameter.default is parameter.empty else (annotation, parameter.default)


def _is_for_context(annotation: Any) -> bool:
    if any(type(each).__name__ == "Resolve" for each in getattr(annotation, "__metadata__", ())):
        raise DefinitionError("The kit runs no Resolve(...). Take a Context, and ask with `await ctx.elicit(...)`.")
    return any(is_context(get_origin(each) or each) for each in (annotation, *get_args(annotation)))
