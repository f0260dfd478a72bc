"""Prompts, from a template or from a function."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import Any, Protocol

from ..arguments.functions import AuthorFunction
from ..arguments.signature import Argument, Later, Signature, resolved
from ..content.composing import Composer, Resources
from ..content.files import relative_path
from ..content.media import mime_for
from ..errors import DefinitionError, Fault, check_texts
from ..hints import hint, nearest
from ..kit_error import Place
from ..templates.names import Needs, needs_of
from ..templates.parser import RAW_FIX
from ..templates.sandbox import missing_partial
from ..templates.template import Template
from ..text import Json, without_none
from .fast_path import is_plain_signature, is_plain_template
from .skill import SkillOptions

RESERVED_NAMES = {"self", "not", "true", "false", "none", "True", "False", "None"}


class Home(Resources, Protocol):
    """Where a prompt finds the partials and the resources that it names."""

    @property
    def partials(self) -> Mapping[str, Template]: ...

    @property
    def partials_version(self) -> int:
        """It changes whenever a partial does."""


def check_name(name: Any) -> str:
    if isinstance(name, str) and re.fullmatch(r"[A-Za-z0-9_][A-Za-z0-9_.-]*", name):
        return name
    plain = unicodedata.normalize("NFKD", str(name)).encode("ascii", "ignore").decode().lower()
    suggestion = re.sub(r"[^a-z0-9_.]+", "-", plain).strip("-.") or "my-prompt"
    raise DefinitionError(f"{name!r} is not a valid name: use letters, digits, _, . and -. Try {suggestion}.")


def check_variable(name: Any) -> None:
    if not isinstance(name, str) or not name.isidentifier() or name in RESERVED_NAMES:
        fix = re.sub(r"\W|^(?=\d)", "_", str(name)) + ("_" if name in RESERVED_NAMES else "")
        raise DefinitionError(f"A template cannot use the name {name!r}. Call it {fix}.", argument=name)


@dataclass(kw_only=True, eq=False)
class Prompt(ABC):
    home: Home
    name: str
    title: str | None = None
    description: str | None = None
    icon: str | None = None
    examples: list[dict[str, str]] = field(default_factory=list)
    skill: SkillOptions | None = None
    _signature: Signature | None = None
    public = True

    def __post_init__(self) -> None:
        check_name(self.name)
        check_texts(self.label, title=self.title, description=self.description)
        if self.icon and not is_url(self.icon):
            self.icon = relative_path(self.icon)

    @property
    def label(self) -> str:
        return f"prompt {self.name!r}"

    @abstractmethod
    def signature(self) -> Signature:
        """The arguments as they stand now."""

    @abstractmethod
    def messages(self, values: dict[str, Any], composer: Composer) -> list[Json]: ...

    @abstractmethod
    def source(self) -> Any:
        """The author's text or function, for comparing it with an export's."""

    def bind(self, given: Mapping[str, str]) -> dict[str, Any]:
        return self.signature().bind(given)

    def complete(self, name: str, typed: str, others: Mapping[str, str]) -> Json:
        return self.signature().complete(name, typed, others)

    def check(self) -> None:
        """Raises for any mistake that shows without a request."""
        signature = self.signature()
        signature.check()
        for example in self.examples:
            self.check_example(example, signature)
        if self.skill and not self.home.folder.here(self.skill.files).is_dir():
            problem = f"There is no folder {self.skill.files!r}. The path starts from the notebook's folder."
            raise DefinitionError(problem, argument="skill(")
        try:
            self._icons()
        except Fault as error:
            raise DefinitionError(f"The icon cannot be read: {error.message}") from None

    def check_example(self, example: Mapping[str, str], signature: Signature) -> None:
        check_example_names(example, signature.arguments)

    @property
    def is_fast(self) -> bool:
        """Whether a request with small arguments is sure to end quickly, and to run none of the author's code."""
        return False

    def listed_arguments(self) -> list[Argument]:
        # One broken prompt must not empty the list. A request for it says what is wrong.
        try:
            signature: Signature | None = self.signature()
        except Exception:  # noqa: BLE001
            signature = self._signature
        return list(signature.arguments.values()) if signature else []

    def listing(self, signature: Signature | None = None) -> Json:
        try:
            icons = self._icons()
        except Fault:
            icons = None
        arguments = [
            each.listing() for each in (signature.arguments.values() if signature else self.listed_arguments())
        ]
        return without_none(
            name=self.name, title=self.title, description=self.description, arguments=arguments, icons=icons
        )

    def _icons(self) -> list[Json] | None:
        if not self.icon:
            return None
        if is_url(self.icon):
            return [{"src": self.icon}]
        contents = self.home.read_file(self.icon, mime_for(self.icon))
        if not contents.mime.startswith("image/"):
            raise Fault(f"{self.icon!r} is not an image. Use a PNG, JPEG, SVG or WebP file.")
        return [{"src": f"data:{contents.mime};base64,{contents.base64}", "mimeType": contents.mime}]


def is_url(icon: str) -> bool:
    return icon.startswith(("https://", "http://", "data:"))


def read_examples(examples: Iterable[Mapping[str, Any]] | None, read: Callable[[Json], Json]) -> list[Json]:
    listed = list(examples or ())
    if not all(isinstance(example, Mapping) for example in listed):
        raise DefinitionError('examples= takes a list of dicts, as in [{"language": "python"}].')
    return [read(dict(example)) for example in listed]


def check_example_names(example: Iterable[str], arguments: Collection[str]) -> None:
    for name in (each for each in example if each not in arguments):
        fix = hint(name, arguments, "arguments")
        raise DefinitionError(f"An example gives {name!r}, which is not an argument. {fix}")


@dataclass(kw_only=True, eq=False)
class FunctionPrompt(Prompt):
    function: AuthorFunction

    def signature(self) -> Signature:
        self._signature = self._signature or Signature(self.label, self.function.declarations)
        self.function.refuse_reloaded_types()
        return self._signature

    def messages(self, values: dict[str, Any], composer: Composer) -> list[Json]:
        return list(composer.messages(self.function(values)))

    def source(self) -> Any:
        return self.function.function


@dataclass(kw_only=True, eq=False)
class TemplatePrompt(Prompt):
    template: Template
    declarations: Mapping[str, Any] | None = None
    """None: each free variable is a required string."""
    globals: Mapping[str, Any] = field(default_factory=dict)
    _needs: tuple[int, Needs] | None = None

    @property
    def is_fast(self) -> bool:
        is_compiled = "compiled" in vars(self.template)  # Compiling can be slow.
        return bool(is_compiled and self._is_plain and self._signature and is_plain_signature(self._signature))

    @cached_property
    def _is_plain(self) -> bool:
        return not (self.globals or self._declares_later) and is_plain_template(self.template.parsed.tree)

    @cached_property
    def _declares_later(self) -> bool:
        return any(isinstance(each, Later) for each in (self.declarations or {}).values())

    def needs(self) -> Needs:
        version = self.home.partials_version
        if self._needs is None or self._needs[0] != version:
            self._needs = version, needs_of(self.template, self.home.partials.get)
        return self._needs[1]

    def signature(self) -> Signature:
        declarations = self.declarations
        if self._signature and declarations is not None and not self._declares_later:
            return self._signature
        if declarations is None:
            declarations = {name: str for name in self.needs().variables if name not in self.globals}
        if not self._signature or self._declares_later or list(declarations) != list(self._signature.arguments):
            self._signature = Signature(self.label, declarations)
        return self._signature

    def bind(self, given: Mapping[str, str]) -> dict[str, Any]:
        if self.declarations is None:
            self.check_partials()  # A missing one may be where an argument comes from.
        return super().bind(given)

    def check(self) -> None:
        for name in [*(self.declarations or ()), *self.globals]:
            check_variable(name)
            if name in self.globals and name in (self.declarations or ()):
                raise DefinitionError(f"{name!r} is both an argument and a global. Rename one.", argument=name)
        _ = self.template.compiled
        self.check_variables()
        super().check()

    def check_example(self, example: Mapping[str, str], signature: Signature) -> None:
        # A partial that is defined further down may yet bring the argument.
        if self.declarations is not None or not self.needs().missing_partials:
            super().check_example(example, signature)

    def undeclared(self) -> dict[str, Place]:
        if self.declarations is None:
            return {}
        needed = self.needs().variables.items()
        return {name: place for name, place in needed if name not in self.declarations and name not in self.globals}

    def check_variables(self) -> None:
        for name, place in self.undeclared().items():
            match = nearest(name, [*(self.declarations or ()), *self.globals])
            declare = f"Declare it as an argument, as in `{name}: str`, or as a global. {RAW_FIX}"
            raise DefinitionError(
                f"{name!r} is not declared. {f'Did you mean {match!r}?' if match else declare}", place
            )

    def check_partials(self) -> None:
        for name, place in self.needs().missing_partials.items():
            raise DefinitionError(missing_partial(name, self.home.partials), place)

    def messages(self, values: dict[str, Any], composer: Composer) -> list[Json]:
        self.check_variables()  # A partial may have changed since the definition.
        variables = {name: resolved(value) for name, value in self.globals.items()}
        for name, value in values.items():
            variables[name] = value if type(value) is str else _plain(value)
        return self.template.render(variables, composer, self.home.partials)

    def source(self) -> Any:
        return self.template.source()


def _plain(value: Any) -> Any:
    """A template gets an Enum's value, not its member."""
    if type(value) in (list, tuple, set, frozenset):
        return type(value)([item if type(item) is str else _plain(item) for item in value])
    return value.value if isinstance(value, Enum) else value
