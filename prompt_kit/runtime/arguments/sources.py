"""Where an argument's choices and suggestions come from."""

import inspect
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import EnumType
from functools import cached_property
from operator import countOf
from typing import Annotated, Any, Never

from ..content.files import NOTEBOOK_FOLDER, Folder, relative_path
from ..errors import DefinitionError, Fault
from ..text import as_typed, in_order
from .callables import call_by_name, check_callable, name_of, named_parameters


@dataclass(frozen=True)
class Files:
    pattern: str
    folder: Folder

    def __post_init__(self) -> None:
        object.__setattr__(self, "pattern", relative_path(self.pattern))

    def __iter__(self) -> Iterator[str]:
        return iter(self.folder.glob(self.pattern))


class Source:
    # `typing` caches each type that it can hash, with all its choices. Before these versions, a union needs the hash.
    if sys.version_info >= (3, 12, 3) or (3, 11, 9) <= sys.version_info < (3, 12):
        __hash__ = None  # type: ignore[assignment]

    def __init__(self, origin: Any, *, closed: bool, search: bool = False) -> None:
        self.closed, self.search = closed, search
        self.origin = list(origin) if isinstance(origin, Iterator) else origin
        self.function: Callable[..., Any] | None = None
        if callable(origin) and not isinstance(origin, EnumType):
            self.function = origin
            check_callable(origin)
        elif search:
            raise DefinitionError("search=True needs a function, which gets the typed text.")
        elif isinstance(origin, str | bytes) or not isinstance(origin, Iterable):
            raise DefinitionError(
                f'A source is a collection such as ["a", "b"], files("*.md") or a function, not {origin!r:.60}.'
            )
        if search and not self._parameters:
            raise DefinitionError("With search=True the function's first parameter gets the typed text. Add one.")

    @cached_property
    def _parameters(self) -> list[inspect.Parameter]:
        return [] if self.function is None else named_parameters(self.function)

    @property
    def is_fixed(self) -> bool:
        return self.function is None and not isinstance(self.origin, Files)

    @cached_property
    def dependencies(self) -> list[inspect.Parameter]:
        return self._parameters[self.search :]

    def values(self, others: dict[str, Any], typed: str = "") -> list[str]:
        """The values in the source's order, each once."""
        found = self.origin
        if self.function:
            leading = [typed] if self.search else []
            found = call_by_name(self.function, self.dependencies, others, leading)
            if type(found) is not list and (isinstance(found, str | bytes) or not isinstance(found, Iterable)):
                raise Fault(f"{name_of(self.function)}() returned {type(found).__name__}. Return or yield strings.")
        texts = list(found if type(found) is list else in_order(found))
        if countOf(map(type, texts), str) < len(texts):
            texts = [item if type(item) is str else as_typed(item) for item in texts if item is not None]
        return texts if len(set(texts)) == len(texts) else list(dict.fromkeys(texts))  # A set is the quicker to make.


def one_of(source: Any, *surplus: Never) -> Any:
    """The type of an argument that must be one of the source's values."""
    if surplus:
        raise DefinitionError('Put the choices in brackets: one_of(["a", "b"]).')
    return Annotated[str, Source(source, closed=True)]


def suggest(source: Any, *, search: bool = False) -> Any:
    """The type of an argument that takes anything, and completes from the source.

    With `search=True` the source is a function that does its own matching on its first parameter.
    """
    return Annotated[str, Source(source, closed=False, search=search)]


def files(pattern: str) -> Files:
    """The files that match a glob pattern, as a source."""
    return Files(pattern, NOTEBOOK_FOLDER)
