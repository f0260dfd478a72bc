"""The author's score functions."""

import dis
import inspect
import linecache
import numbers
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from types import NoneType
from typing import Any, get_args

from ..models.reply import Reply
from ..notebook.session.model_choice import IS_SCORING
from ..runtime.arguments.annotations import Annotations
from ..runtime.arguments.callables import call_by_name, named_parameters
from ..runtime.arguments.value_types import InvalidValue, ValueType, read_type, split_items
from ..runtime.errors import DefinitionError
from ..runtime.hints import hint, shorten
from ..runtime.kit_error import KitError, Place, author_lines
from ..runtime.text import as_typed
from .cases import Case, Types

REPLY = "reply"


@dataclass(frozen=True)
class Mark:
    """What one score made of one reply."""

    value: float | None
    """From 0 to 1. None if the reply could not be scored."""
    reason: str = ""


class ScoreFunction:
    def __init__(self, name: str, function: Callable[..., Any]) -> None:
        self.name, self._function = name, function
        self._parameters = named_parameters(function)
        self._takes_all = any(each.kind is each.VAR_KEYWORD for each in inspect.signature(function).parameters.values())
        self._only_asserts = _only_asserts(function)
        if not (self._takes_all or any(each.name == REPLY for each in self._parameters)):
            raise KitError(f"The score {name} never sees the reply. Name one of its parameters `{REPLY}`.")
        self._types = dict(_declared_types(function, self._parameters))

    @property
    def columns(self) -> Types:
        names = (each.name for each in self._parameters if each.name != REPLY)
        return {name: self._types[name][0].base if name in self._types else str for name in names}

    def given(self, case: Case) -> dict[str, Any]:
        """The function's arguments, but for the reply."""
        values = dict(case.columns) if self._takes_all else {}
        for each in (each for each in self._parameters if each.name != REPLY):
            name, value = each.name, case.columns.get(each.name)
            kind, takes_none = self._types.get(name, (ValueType(), True))
            if value is None or (isinstance(value, str) and kind.base is not str and not value.strip()):
                if each.default is not each.empty:
                    values.pop(name, None)
                    continue
                if name not in case.columns:
                    fix = f"{hint(name, case.columns, 'columns')} Add the column, or give the parameter a default."
                    raise KitError(f"The score {self.name} wants the column {name!r}, which {case.where} lacks. {fix}")
                if not (takes_none or kind.base is str):
                    fix = "Fill it in, or give the parameter a default."
                    raise KitError(f"The score {self.name} wants {name!r}, which is empty in {case.where}. {fix}")
                value = None
            elif name in self._types and isinstance(value, str | numbers.Real):  # A list or a dict has its types.
                text = as_typed(int(value) if isinstance(value, bool) and kind.base in (int, float) else value)
                try:
                    value = kind.convert(text, partial(_as_choices, text))
                except InvalidValue as reason:
                    raise KitError(f"The score {self.name} cannot take {name!r} from {case.where}: {reason}") from None
            values[name] = value
        return values

    def mark(self, reply: Reply, case: Case) -> Mark:
        values = self.given(case) | {REPLY: reply}
        reset = IS_SCORING.set(True)
        try:
            returned = call_by_name(self._function, self._parameters, values, [])
        except AssertionError as error:
            line = author_lines(error.__traceback__)[-1:]
            return Mark(0.0, str(error) or "".join(line).rpartition("\n")[2].strip())
        except Exception as error:
            fix = (
                "Use reply.json(), with which a reply that is not JSON fails the case."
                if "JSON" in type(error).__name__
                else ""
            )
            lines = "".join(f"\n{each}" for each in author_lines(error.__traceback__))
            raise self._error(f"raised {type(error).__name__}: {error}", reply, case, fix, lines) from None
        finally:
            IS_SCORING.reset(reset)
        if returned is None and self._only_asserts:
            return Mark(1.0)
        is_number = isinstance(returned, numbers.Number) or type(returned).__name__ in ("bool", "bool_")
        if not (is_number and not isinstance(returned, complex) and 0 <= float(returned) <= 1):
            fix = "Return True, False or a number from 0 to 1, or use assert."
            raise self._error(f"returned {shorten(repr(returned), 60)}", reply, case, fix, _last_line(self._function))
        return Mark(float(returned))

    def _error(self, what: str, reply: Reply, case: Case, fix: str, lines: str) -> KitError:
        about = f"That was for {case.where}, with the reply {shorten(reply.text, 120)!r}."
        ending = " ".join(filter(None, [about, fix, "The replies are recorded, so trying again costs no call."]))
        return KitError(f"The score {self.name} {what.rstrip('.')}.{lines}\n{ending}")


def _declared_types(
    function: Callable[..., Any], parameters: list[inspect.Parameter]
) -> Iterator[tuple[str, tuple[ValueType, bool]]]:
    """Each with whether it takes None. A type that no text can be read as is the author's own business."""
    annotations = Annotations(function)
    for each in (each for each in parameters if each.name != REPLY):
        with suppress(DefinitionError):
            if each.annotation is not each.empty:
                annotation = annotations.type_of(each)
            elif (annotation := type(each.default)) not in (bool, int, float):
                continue
            if annotation not in (Any, object):
                (kind := read_type(annotation)).check()
                yield each.name, (kind, NoneType in get_args(annotation))


def _as_choices(text: str) -> list[str]:
    """A source of choices is there for a client, so a score takes any value."""
    return [text, *split_items(text)]


def _only_asserts(function: Callable[..., Any]) -> bool:
    """A None from any other function is a forgotten `return`, or a search that found nothing."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    if code is None:
        return False
    steps = list(dis.get_instructions(code))
    returned = [
        step if step.opname == "RETURN_CONST" else before
        for before, step in pairwise(steps)
        if step.opname in ("RETURN_CONST", "RETURN_VALUE")
    ]
    gives_a_value = any("CONST" not in each.opname or each.argval is not None for each in returned)
    has_assert = any("ASSERTION" in each.opname or each.argrepr == "AssertionError" for each in steps)
    return not gives_a_value and (has_assert or any(name.startswith("assert") for name in code.co_names))


def _last_line(function: Callable[..., Any]) -> str:
    code = getattr(function, "__code__", None)
    if code is None:
        return ""
    number = max((line for *_, line in code.co_lines() if line), default=code.co_firstlineno)
    return f"\n  {Place(f'in {code.co_name}()', number, linecache.getline(code.co_filename, number))}"
