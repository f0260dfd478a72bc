"""The arguments of a prompt, or the variables of a resource template: checked, converted and completed."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from pydantic.fields import FieldInfo

from ..errors import DefinitionError, ErrorKind, InvalidArgument, unknown_name
from ..hints import hint, some_of
from ..text import Json, as_typed, without_none
from ..workers import awaited
from .callables import check_callable
from .ranking import MOST_VALUES, best_matches, completion
from .sources import Source
from .value_types import InvalidValue, NoChoices, ValueType, read_type

REQUIRED: Any = object()


@dataclass(frozen=True)
class Later:
    function: Callable[[], Any]


def later(function: Callable[[], Any]) -> Any:
    """In `add_template`: a default, a global or a declaration that is computed for each request."""
    if not callable(function):
        raise DefinitionError("later() takes a function, as in later(date.today) or later(lambda: LIMIT).")
    check_callable(function)
    return Later(function)


def resolved(value: Any) -> Any:
    return awaited(value.function()) if isinstance(value, Later) else value


@dataclass(frozen=True)
class Argument:
    name: str
    type: ValueType
    default: Any = REQUIRED

    @property
    def required(self) -> bool:
        return self.default is REQUIRED

    @property
    def default_text(self) -> str:
        """The default as a client would type it. Empty where there is none, or it is computed for each request."""
        return "" if self.required or isinstance(self.default, Later) else as_typed(self.default)

    def default_value(self) -> Any:
        if isinstance(self.default, str) and self.default:
            return self.type.read_default(self.default)
        # A copy, or a template that appends to its list would change it for the next request.
        return copy.deepcopy(self.default) if isinstance(self.default, list | dict | set) else resolved(self.default)

    def listing(self) -> Json:
        return without_none(name=self.name, description=self.type.description, required=self.required)


def declare(name: str, declaration: Any) -> Argument:
    """An argument from a type or a `(type, default)`."""
    try:
        declaration = resolved(declaration)
        if isinstance(declaration, tuple) and len(declaration) != 2:
            raise DefinitionError('Give a type or (type, default). Describe it with Annotated[int, "Text"].')
        annotation, default = declaration if isinstance(declaration, tuple) else (declaration, REQUIRED)
        if isinstance(default, FieldInfo):
            annotation, default = Annotated[annotation, default], REQUIRED
        value_type = read_type(annotation)
    except DefinitionError as error:
        raise _blamed_on(name, error) from None
    default = REQUIRED if default is ... else default
    if default is REQUIRED and (info := value_type.field_info):
        default = Later(partial(info.get_default, call_default_factory=True))
    return Argument(name, value_type, default)


def _blamed_on(name: str, error: DefinitionError) -> DefinitionError:
    return DefinitionError(f"Argument {name!r}: {error.problem}", error.place, argument=name)


class Signature:
    def __init__(self, owner: str, declarations: Mapping[str, Any]) -> None:
        self.owner = owner
        self.arguments = {name: declare(name, declaration) for name, declaration in declarations.items()}
        self._required = [each for each in self.arguments.values() if each.required]

    def check(self) -> None:
        for name, argument in self.arguments.items():
            try:
                argument.type.check()
                if source := argument.type.completer:
                    self._check_dependencies(name, source)
            except DefinitionError as error:
                raise _blamed_on(name, error) from None

    def _check_dependencies(self, name: str, source: Source) -> None:
        others = [other for other in self.arguments if other != name]
        for parameter in source.dependencies:
            if parameter.name not in others and parameter.default is parameter.empty:
                raise DefinitionError(
                    f"Its source takes {parameter.name!r}, which is not another argument. "
                    f"{hint(parameter.name, others, 'other arguments')} "
                    "To get the typed text, use suggest(function, search=True)."
                )

    def dependencies_of(self, name: str) -> list[str]:
        """The arguments that an argument's source depends on, directly or through another."""
        found = [name]
        for each in found:
            source = self.arguments[each].type.completer
            parameters = [parameter.name for parameter in source.dependencies] if source else []
            found += [other for other in parameters if other in self.arguments and other not in found]
        return found[1:]

    def bind(self, given: Mapping[str, str]) -> dict[str, Any]:
        """Every argument's value for one request."""
        for name in given:
            if name not in self.arguments and given[name]:
                self.argument(name)
        if missing := self.missing(given):
            noun = "argument" if len(missing) == 1 else "arguments"
            problem = f"Missing {noun} {some_of(missing, 50)} for {self.owner}."
            raise InvalidArgument(problem, {"arguments": missing, "missing": True}).of_kind(ErrorKind.MISSING_ARGUMENTS)
        values = _Values(self, given, forgiving=False)
        return {
            name: values.converted(name) if _is_given(argument, given) else values.default(name)
            for name, argument in self.arguments.items()
        }

    def missing(self, given: Mapping[str, str]) -> list[str]:
        return [each.name for each in self._required if not _is_given(each, given)]

    def complete(self, name: str, typed: str, others: Mapping[str, str]) -> Json:
        value_type = self.argument(name).type
        source = value_type.completer
        if source is None:
            return completion([], 0)
        last = (typed.rpartition(",")[2] if value_type.item else typed).lstrip()
        before = typed[: len(typed) - len(last)] if value_type.item else ""
        values = _Values(self, {**others, name: ""}, forgiving=True)
        found = values.offered(source, last if value_type.item else typed)
        if source.search:
            return completion(found, len(found), before)
        best, total = best_matches(found, last, MOST_VALUES)
        if not total and last != last.rstrip():
            best, total = best_matches(found, last.rstrip(), MOST_VALUES)
        return completion(best, total, before)

    def offered(self, name: str, others: Mapping[str, str]) -> list[str]:
        """All of a source's values, where a completion stops at a hundred."""
        source = self.argument(name).type.completer
        return _Values(self, others, forgiving=True).offered(source) if source else []

    def argument(self, name: str) -> Argument:
        if name not in self.arguments:
            raise unknown_name("argument", name, self.arguments, self.owner)
        return self.arguments[name]


def _is_given(argument: Argument, given: Mapping[str, str]) -> bool:
    text = given.get(argument.name, "")
    return bool(text if argument.type.is_free_text else text.strip())


class _Values:
    """One request's values, each converted once and when first needed, since choices depend on each other."""

    def __init__(self, signature: Signature, given: Mapping[str, str], *, forgiving: bool) -> None:
        self._arguments, self._given = signature.arguments, given
        self._forgiving = forgiving
        """While completing, the other arguments are half typed: an invalid one counts as not given."""
        self._converted: dict[str, Any] = {}
        self._defaults: dict[str, Any] = {}

    def converted(self, name: str) -> Any:
        if name not in self._converted:
            value_type = self._arguments[name].type
            source = value_type.completer
            self._converted[name] = self._given[name]  # What a source gets if two depend on each other.
            try:
                choices = self.offered(source) if source and source.closed else []
                self._converted[name] = value_type.convert(self._given[name], lambda: choices)
            except InvalidValue as reason:
                del self._converted[name]
                kind = ErrorKind.NO_CHOICES if isinstance(reason, NoChoices) else ErrorKind.INVALID_VALUE
                raise InvalidArgument(f"Argument {name!r}: {reason}", {"arguments": [name]}).of_kind(kind) from None
        return self._converted[name]

    def default(self, name: str) -> Any:
        if name not in self._defaults:
            self._defaults[name] = self._arguments[name].default_value()
        return self._defaults[name]

    def offered(self, source: Source, typed: str = "") -> list[str]:
        others = {}
        for parameter in source.dependencies:
            argument = self._arguments.get(parameter.name)
            if argument and self._is_usable(argument):
                others[parameter.name] = self.converted(parameter.name)
            elif parameter.default is not parameter.empty:
                continue
            elif argument and not argument.required:
                others[parameter.name] = self.default(parameter.name)
            else:
                return []
        return source.values(others, typed)

    def _is_usable(self, argument: Argument) -> bool:
        if not _is_given(argument, self._given):
            return False
        try:
            self.converted(argument.name)
        except InvalidArgument:
            if not self._forgiving:
                raise
            return False
        return True
