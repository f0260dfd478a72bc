"""A tool's parameters: their JSON schema, and a model's arguments checked against them."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Annotated, Any, NotRequired, cast, get_args

from pydantic import (
    ConfigDict,
    PydanticUserError,
    TypeAdapter,
    ValidationError,
    with_config,
)
from pydantic.fields import FieldInfo
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import PydanticSerializationError, to_jsonable_python
from typing_extensions import TypedDict

from ..errors import DefinitionError, ErrorKind, InvalidArgument
from ..hints import hint, shorten
from ..text import Json, as_arguments, as_typed, encodable, without_none
from .ranking import MOST_VALUES
from .signature import Argument, Later, Signature
from .sources import Source
from .value_types import InvalidValue, ValueType, choose, split_items

MOST_PROBLEMS = 10


class _Untitled(GenerateJsonSchema):
    """A title would only repeat the name, and the model pays for each word."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


class Parameters(Signature):
    """Completion and forms use it as a prompt's signature. A call's values are JSON, not strings."""

    def __init__(self, owner: str, declarations: dict[str, Any]) -> None:
        super().__init__(owner, declarations)
        self._declarations = declarations

    @cached_property
    def _adapter(self) -> TypeAdapter[Json]:
        fields = {}
        for name, declared in self._declarations.items():
            kind, default = declared if isinstance(declared, tuple) else (declared, None)
            kind = Annotated[kind, default] if isinstance(default, FieldInfo) else kind
            fields[name] = kind if self.arguments[name].required else NotRequired[kind]
        holder: Any = cast("Any", TypedDict)("Arguments", fields)
        return TypeAdapter(with_config(ConfigDict(extra="forbid", coerce_numbers_to_str=True))(holder))

    @cached_property
    def _schema(self) -> Json:
        schema = self._adapter.json_schema(schema_generator=_Untitled)
        return {name: value for name, value in schema.items() if name != "title"}

    @cached_property
    def _listed(self) -> dict[str, Argument]:
        """By the name in the schema, which may be an alias."""
        names = self._schema["properties"]
        renamed = iter(each for name, each in self.arguments.items() if name not in names)
        return {name: self.arguments.get(name) or next(renamed) for name in names}

    def check(self) -> None:
        for name, argument in self.arguments.items():
            if source := argument.type.completer:
                self._check_dependencies(name, source)
            if _choices_in(self._declarations[name]) > bool(source and source.closed):
                fix = "Use a Literal there, or check the value in the function."
                raise DefinitionError(f"one_of() cannot be deep inside the parameter {name!r}. {fix}")
        try:
            _ = self._schema
        except PydanticUserError as error:
            fix = "Use str, a number, a list, a dict, a dataclass or a pydantic model."
            problem = str(error).partition("\n")[0].partition(". ")[0]
            raise DefinitionError(f"A parameter of {self.owner} cannot be given as JSON: {problem}. {fix}") from None

    def schema(self) -> Json:
        listed = self._schema["properties"]
        return self._schema | {"properties": {name: _property(self._listed[name], listed[name]) for name in listed}}

    def values(self, given: Json) -> dict[str, Any]:
        """All that is wrong is said at once, since each try costs the model a turn."""
        known, problems, failed = {}, [], set()
        for name, value in given.items():
            if name not in self._listed:
                problems.append(f"Unknown argument {shorten(name, 80)!r}. {hint(name, self._listed, 'arguments')}")
            elif value is not None or self._listed[name].default is not None:  # `x: str = None` takes its default.
                try:
                    known[name] = self._prepared(name, value, given)
                except InvalidValue as reason:
                    failed.add(name)
                    problems.append(f"Argument {name!r}: {reason}")
        try:
            values = self._adapter.validate_json(encodable(json.dumps(known, ensure_ascii=False)))
        except ValidationError as error:
            problems += _in_words(error, failed)
        if problems:
            problem = "\n".join(sorted(problems)[:MOST_PROBLEMS])
            raise InvalidArgument(problem).of_kind(ErrorKind.INVALID_VALUE)
        return {name: values[name] if name in values else each.default_value() for name, each in self.arguments.items()}

    def _prepared(self, name: str, value: Any, given: Json) -> Any:
        """A form gives text for everything, and some models do for a list or an object."""
        argument, kind = self._listed[name], self._listed[name].type
        if isinstance(value, str) and not (kind.members or _takes_text(self._schema["properties"][name])):
            if value.lstrip().startswith(("[", "{")):
                with suppress(ValueError, RecursionError):
                    value = json.loads(value)
            elif kind.item:
                value = split_items(value)
        if value is None or not (kind.completer and kind.completer.closed):
            return value
        others = {each.name: given.get(other) for other, each in self._listed.items() if other != name}
        choices = self.offered(argument.name, as_arguments(others))
        if kind.item and isinstance(value, list):
            return [_chosen(each, kind.item, choices) for each in value]
        return _chosen(value, kind, choices)


def _chosen(value: Any, kind: ValueType, choices: list[str]) -> Any:
    is_float = type(value) is int and f"{value}.0" in choices  # JavaScript writes 1.0 as 1.
    text = choose(f"{value}.0" if is_float else as_typed(value), choices)
    return to_jsonable_python(kind.members.get(text, text)) if kind.members else text


def _choices_in(kind: Any, outer: tuple[Any, ...] = ()) -> int:
    """How often `one_of` stands in a type. Pydantic would pass over it in a model's field."""
    if isinstance(kind, Source):
        return kind.closed
    fields = getattr(kind, "__annotations__", {}).values() if isinstance(kind, type) and kind not in outer else ()
    parts = kind[:1] if isinstance(kind, tuple) else (*get_args(kind), *fields)
    return sum(_choices_in(each, (*outer, kind)) for each in parts)


def _takes_text(schema: Json) -> bool:
    is_anything = not schema.keys() & {"type", "anyOf", "oneOf", "$ref"}
    return is_anything or schema.get("type") == "string" or any(map(_takes_text, schema.get("anyOf", ())))


def _property(argument: Argument, schema: Json) -> Json:
    kind, source = argument.type, argument.type.completer
    schema = schema | without_none(description=kind.description) | _default(argument)
    is_new = source and source.is_fixed and not (kind.item or kind).members  # Pydantic has listed a Literal's.
    if source and is_new and 0 < len(choices := source.values({})) <= MOST_VALUES:
        return _with_choices(schema, "enum" if source.closed else "examples", choices)
    return schema


def _default(argument: Argument) -> Json:
    if not (argument.required or isinstance(argument.default, Later)):
        with suppress(PydanticSerializationError):
            return {"default": to_jsonable_python(argument.default, inf_nan_mode="null")}
    return {}


def _with_choices(schema: Json, key: str, choices: list[str]) -> Json:
    if "anyOf" in schema:
        return schema | {"anyOf": [_with_choices(each, key, choices) for each in schema["anyOf"]]}
    if "items" in schema:
        return schema | {"items": _with_choices(schema["items"], key, choices)}
    if schema.get("type") == "integer" and all(each.lstrip("-").isdecimal() for each in choices):
        return schema | {key: list(map(int, choices))}
    return schema | {key: choices} if schema.get("type") == "string" else schema


def _in_words(error: ValidationError, explained: set[str]) -> Iterator[str]:
    for problem in error.errors(include_url=False, include_context=False):
        name, *inside = problem["loc"] or ["arguments"]
        place = str(name) + "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in inside)
        if name in explained:
            continue
        if problem["type"] == "missing":
            yield f"Missing argument {place!r}."
        else:
            given = shorten(json.dumps(problem["input"], ensure_ascii=False, default=str), 120)
            yield f"Argument {shorten(place, 120)!r}: {given} is not valid. {problem['msg']}."
