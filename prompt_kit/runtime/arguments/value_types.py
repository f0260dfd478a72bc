"""Reads a declared type, and converts the protocol's strings to it."""

import json
import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import EnumType
from functools import cached_property, lru_cache, reduce
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import PydanticUserError, TypeAdapter, ValidationError
from pydantic.fields import FieldInfo

from ..errors import DefinitionError
from ..hints import nearest, quoted, some_of
from ..spelling import composed, folded
from ..text import as_typed
from .sources import Files, Source


class _Multiline:
    def __repr__(self) -> str:
        return "multi-line"


Text = Annotated[str, _Multiline()]
"""A string that the form gives several lines."""

_SEQUENCES = {list: list, Sequence: list, set: set, frozenset: frozenset, tuple: tuple}
_BOOLEANS = Source(["true", "false"], closed=False)
_NO_CONTEXT = (
    "Only a tool gets a Context, and no client can send one. Remove it. "
    "For the caller, use get_access_token() from mcp.server.auth.middleware.auth_context. "
    'For one of the host\'s resources, use embed("URI"). '
    "For what the host's lifespan opened, keep it in a variable that both can reach."
)


class InvalidValue(Exception):
    """A value does not fit its type. The words say why."""


class NoChoices(InvalidValue):
    """No value could fit, since the source is empty."""


@dataclass
class ValueType:
    base: Any = str
    rules: list[Any] = field(default_factory=list)
    """Bounds and validators, for pydantic."""
    source: Source | None = None
    members: dict[str, Any] | None = None
    """What each choice of a Literal or an Enum stands for."""
    literals: dict[str, str] = field(default_factory=dict)
    """In a union that takes other values too: the author's spelling of each choice, by its composed one."""
    enums: list[EnumType] = field(default_factory=list)
    item: "ValueType | None" = None
    multiline: bool = False
    description: str | None = None
    field_info: FieldInfo | None = None

    @cached_property
    def completer(self) -> Source | None:
        return (self.item or self).source

    @cached_property
    def takes_any_text(self) -> bool:
        return self.is_free_text and not self.rules

    @cached_property
    def is_free_text(self) -> bool:
        return self.base is str and not (self.source and self.source.closed)

    @property
    def is_one_choice(self) -> bool:
        return self.base is bool or bool(self.source and self.source.closed)

    @cached_property
    def adapter(self) -> TypeAdapter[Any]:
        if self.rules:
            bounded: Any = Annotated[self.base, *self.rules]
            return TypeAdapter(bounded)
        # A cache would keep each old version of a notebook's class.
        is_lasting = isinstance(self.base, type) and self.base.__module__ != "__main__"
        return _plain_adapter(self.base) if is_lasting else TypeAdapter(self.base)

    def check(self) -> None:
        """Fails now, not at the first request, if pydantic cannot read this type."""
        try:
            _ = self.adapter
        except (PydanticUserError, TypeError):
            name = getattr(self.base, "__name__", self.base)
            raise DefinitionError(f"A string cannot be read as {name}. Declare str, and convert it.") from None
        if self.item:
            self.item.check()

    def convert(self, text: str, choices: Callable[[], list[str]]) -> Any:
        """`choices` gives the values of the source, which may depend on other arguments."""
        if self.item:
            items = split_items(text)
            if self.base is list and self.item.takes_any_text and not self.rules:
                return items
            if len(items) > 1 and self.item.source and self.item.source.closed:
                items = _rejoined(items, choices())
            return self._validated([self.item.convert(item, choices) for item in items])
        if self.source and self.source.closed:
            text = choose(text, choices())
        if self.members is not None:
            text = text if text in self.members else choose(text, list(self.members))
            return self._validated(self.members[text]) if self.rules else self.members[text]
        if self.base is str:
            return self._validated(text) if self.rules else text
        text = text.strip()
        return self._validated(self.literals.get(composed(text), text) if self.literals else text)

    def read_default(self, text: str) -> Any:
        """`"5"` as the default of an int means 5. One that does not fit stays as it is, and `check` reports it."""
        try:
            return text if self.base is str else self.convert(text, lambda: [text, *split_items(text)])
        except InvalidValue:
            return text

    def _validated(self, value: Any) -> Any:
        try:
            try:
                return self.adapter.validate_python(value)
            except ValidationError:
                if isinstance(value, str) and value.startswith(("{", "[")):
                    return self.adapter.validate_json(value)
                raise
        except ValidationError as error:
            problem = error.errors()[0]
            where = "".join(f"{part}: " for part in problem["loc"])
            reason = "Use true or false" if problem["type"] == "bool_parsing" else problem["msg"]
            raise InvalidValue(f"{quoted(as_typed(value))} is not valid. {where}{reason}.") from None


@lru_cache(maxsize=256)
def _plain_adapter(base: Any) -> TypeAdapter[Any]:
    return TypeAdapter(base)


def choose(text: str, choices: list[str]) -> str:
    for spelling in (text, text.strip()):
        if spelling in choices:
            return spelling
    wanted = folded(text.strip())
    fitting = [choice for choice in choices if folded(choice.strip()) == wanted]
    if len(fitting) == 1:
        return fitting[0]
    if alike := [choice for choice in fitting if composed(choice) == composed(text.strip())]:
        return alike[0]
    if fitting:
        raise InvalidValue(f"{quoted(text)} could be any of {some_of(fitting)}. Match the letter case.")
    if not choices:
        raise NoChoices(f"{quoted(text)} is not a choice: there are none now.")
    guess = f" Did you mean {match!r}?" if (match := nearest(text, choices)) else ""
    raise InvalidValue(f"{quoted(text)} is not one of {some_of(choices)}.{guess}")


def split_items(text: str) -> list[str]:
    if text.lstrip().startswith("["):
        try:
            # An item that is a number stays as it was typed.
            items = zip(json.loads(text), json.loads(text, parse_int=str, parse_float=str), strict=True)
            return [spelt if isinstance(spelt, str) else as_typed(item) for item, spelt in items if item is not None]
        except (ValueError, RecursionError):
            if re.match(r"""\s*\[\s*['"]""", text):
                raise InvalidValue(f'{quoted(text)} is not a JSON array. Write ["a", "b"] or a, b.') from None
    return list(filter(None, map(str.strip, text.split(","))))


def _rejoined(items: list[str], choices: list[str]) -> list[str]:
    """Puts together again a choice that holds a comma, as a completion gives it."""
    known = {tuple(folded(part.strip()) for part in choice.split(",")): choice for choice in choices}
    longest, typed = max(map(len, known), default=1), list(map(folded, items))
    if longest == 1 or all((item,) in known for item in typed):
        return items
    joined, start = [], 0
    while start < len(items):
        size = next((size for size in range(longest, 1, -1) if tuple(typed[start : start + size]) in known), 1)
        joined.append(items[start] if size == 1 else known[tuple(typed[start : start + size])])
        start += size
    return joined


def read_type(annotation: Any) -> ValueType:
    found = ValueType()
    base = _unwrap(annotation, found)
    if base is str:
        return found
    origin, parts = get_origin(base) or base, get_args(base)
    if origin is Literal or isinstance(base, EnumType):
        members = parts if origin is Literal else list(base)
        found.members = {as_typed(member): member for member in members if member is not None}
        found.source = found.source or Source(list(found.members), closed=True)
        found.enums = [base] if isinstance(base, EnumType) else []
        base = Any
    elif isinstance(origin, type) and origin in _SEQUENCES and (origin is not tuple or parts[1:] in ((), (...,))):
        found.item = read_type(parts[0] if parts else str)
        found.item.source, found.source = found.source or found.item.source, None
        found.enums = found.item.enums
        base = _SEQUENCES[origin]
    elif origin in (Union, UnionType):
        return _union([read_type(part) for part in parts], base, found)
    elif base is bool:
        found.source = found.source or _BOOLEANS
    elif base is Any:
        base = str
    elif is_context(origin):
        raise DefinitionError(_NO_CONTEXT)
    elif isinstance(base, Files):
        raise DefinitionError("files(...) is a source, not a type. Write one_of(files(...)) or suggest(files(...)).")
    elif not (isinstance(base, type) or get_origin(base) or hasattr(base, "__supertype__")):
        shown = getattr(base, "__name__", None) or f"{base!r:.60}"
        raise DefinitionError(f"{shown} is not a type. Use one such as str or int; for choices, one_of(...).")
    found.base = base
    return found


def is_context(kind: Any) -> bool:
    """Whether the SDK or FastMCP would fill it. Told by name, since FastMCP may be missing, and is slow to import."""
    bases = kind.__mro__ if isinstance(kind, type) else ()
    return any(each.__name__.endswith("Context") and each.__module__.startswith(("mcp.", "fastmcp.")) for each in bases)


def _union(parts: list[ValueType], base: Any, found: ValueType) -> ValueType:
    if any(part.source and part.members is None and part.base is not bool for part in parts):
        raise DefinitionError("one_of() and suggest() cannot be joined with |. Give one source with all the values.")
    members = {text: member for part in parts for text, member in (part.members or {}).items()}
    is_closed = all(part.members is not None for part in parts)
    found.base, found.members = (Any, members) if is_closed else (base, None)
    found.literals = {} if is_closed else {composed(text): text for text in members}
    found.enums = [each for part in parts for each in part.enums]
    found.source = found.source or (Source(list(members), closed=is_closed) if members else None)
    return found


def _unwrap(annotation: Any, found: ValueType) -> Any:
    """The type inside Annotated, `| None` and aliases. What they say goes into `found`, the outermost last."""
    if type(annotation) is type:
        return annotation
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        base = _unwrap(parts[0], found)
        for note in parts[1:]:
            _absorb(note, found)
        return base
    if origin in (Union, UnionType) and NoneType in parts:
        return _unwrap(reduce(operator.or_, [part for part in parts if part is not NoneType]), found)
    if type(annotation).__name__ == "TypeAliasType":
        return _unwrap(annotation.__value__, found)
    return annotation


def _absorb(note: Any, found: ValueType) -> None:
    if isinstance(note, str):
        found.description = note
    elif get_origin(note) is Annotated:  # one_of(...), suggest(...) or Text, as a note on another type
        _unwrap(note, found)
    elif isinstance(note, Source):
        found.source = note
    elif isinstance(note, _Multiline):
        found.multiline = True
    elif isinstance(note, FieldInfo):
        found.rules += note.metadata
        found.description = note.description or found.description
        found.field_info = found.field_info if note.is_required() else note
    else:
        found.rules.append(note)
