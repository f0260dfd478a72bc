"""Reads the declarations and descriptions off an author's function."""

import inspect
import re
from collections.abc import Callable, Mapping
from textwrap import indent
from typing import Annotated, Any

from ..errors import DefinitionError
from .host_context import refuse_context
from .sources import call_by_name
from .value_types import read_type

_ARGS_SECTION = re.compile(r"^([ \t]*)(?:Args|Arguments):[ \t]*\n((?:\1[ \t]+\S.*\n|[ \t]*\n)*)", re.MULTILINE)
_ARGS_ENTRY = re.compile(r"^(\w+)(?: *\(.*?\))?:(.*(?:\n[ \t].*|\n$)*)", re.MULTILINE)


class AuthorFunction:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.name: str = getattr(function, "__name__", "")
        refuse_context(function, inspect.signature(function).parameters.values())
        try:
            self._parameters = list(inspect.signature(function, eval_str=True).parameters.values())
        except NameError as error:
            raise DefinitionError(f"A type of {self.name}() cannot be read: {error}. Define it first.") from None
        self.description, described = _read_docstring(function.__doc__ if inspect.isroutine(function) else None)
        self.declarations = {each.name: self._declaration(each, described.get(each.name)) for each in self._parameters}

    def __call__(self, values: Mapping[str, Any]) -> Any:
        return call_by_name(self.function, self._parameters, dict(values), [])

    def _declaration(self, parameter: inspect.Parameter, description: str | None) -> Any:
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            raise DefinitionError(f"{self.name}() takes {parameter}, which no client can list. Name each argument.")
        annotation = parameter.annotation
        if annotation is parameter.empty:
            annotation = type(parameter.default) if type(parameter.default) in (bool, int, float) else str
        if description and not read_type(annotation).description:
            annotation = Annotated[annotation, description]
        return annotation if parameter.default is parameter.empty else (annotation, parameter.default)


def _read_docstring(docstring: str | None) -> tuple[str | None, dict[str, str]]:
    """The description, and what its `Args:` section says of each argument."""
    text = inspect.cleandoc(docstring or "") + "\n"
    # Entries lose their indent where the section opens the docstring, and some people give them none.
    text = re.sub(
        r"(?<=^Args:\n)(?:\w+.*:.*\n(?:[ \t].*\n)*)+", lambda run: indent(run[0], "  "), text, flags=re.MULTILINE
    )
    section = _ARGS_SECTION.search(text)
    if not section:
        return text.strip() or None, {}
    entries = _ARGS_ENTRY.findall(inspect.cleandoc("\n" + section[2]))
    rest = text[: section.start()] + text[section.end() :]
    return rest.strip() or None, {name: " ".join(words.split()) for name, words in entries}
