"""The Jinja environment that every template runs in.

Role and content tags put objects into the output, never marker text, which is why no
argument's value can start a message.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache
from types import BuiltinFunctionType, FunctionType, MethodType
from typing import Any, NoReturn, Protocol

import jinja2
from jinja2.runtime import Context
from jinja2.sandbox import MAX_RANGE, SandboxedEnvironment
from jinja2.utils import missing

from ..content.composing import Composer
from ..content.parts import Attachment, Turn
from ..content.uris import fill_uri, parse_uri
from ..errors import Fault
from ..hints import hint
from ..text import Json, as_text
from ..workers import awaited
from .filters import kit_filters
from .jinja_internals import join_output_with

Part = str | Turn | Json


class Partial(Protocol):
    @property
    def compiled(self) -> jinja2.Template: ...


@dataclass
class Rendering:
    composer: Composer
    partials: Mapping[str, Partial]
    depth: int = 0


RENDERING: ContextVar[Rendering] = ContextVar("rendering")

INSERTIONS: ContextVar[list[tuple[int, int, str]] | None] = ContextVar("insertions", default=None)
"""Set by a preview, to learn what each `{{ }}` gave: the message's index, the offset in it, and the text."""


def _refuse_flattening(_self: Any, *_others: Any) -> NoReturn:
    raise Fault("a filter or an operator would drop the role or content tags here. Apply it to the text between them.")


class Tagged:
    """Output that holds tags. It is no string, so that nothing can flatten it by accident."""

    def __init__(self, parts: list[Part]) -> None:
        self.parts = parts

    __str__ = __html__ = __add__ = __radd__ = _refuse_flattening


class Inserted(str):
    """An expression's output, still known as such after the `str()` that Jinja puts around it."""

    def __str__(self) -> str:
        return self


class _Carrier(Inserted):
    parts: list[Part]
    __html__ = _refuse_flattening


def parts_of(chunks: Iterable[Any]) -> Iterator[Part]:
    for chunk in chunks:
        if type(chunk) is str:
            yield chunk
        elif isinstance(chunk, Tagged | _Carrier):
            yield from chunk.parts
        else:
            yield chunk if isinstance(chunk, str) else as_text(chunk)


def _finalize(value: Any) -> str:
    if type(value) is str and INSERTIONS.get() is None:
        return value
    if isinstance(value, Tagged):
        carrier = _Carrier()
        carrier.parts = value.parts
        return carrier
    if isinstance(value, FunctionType | MethodType | BuiltinFunctionType):
        name = value.__name__
        key = f' For the key of that name, write ["{name}"].' if isinstance(getattr(value, "__self__", 0), dict) else ""
        raise Fault(f"{name} is a function, and would be sent as its address. Call it: {name}(...).{key}")
    return as_text(value) if INSERTIONS.get() is None else Inserted(as_text(value))


def _concat(chunks: Iterable[Any]) -> Any:
    parts: list[Any] = list(parts_of(chunks))
    return "".join(parts) if all(isinstance(part, str) for part in parts) else Tagged(parts)


def _bounded_range(*bounds: int) -> range:
    numbers = range(*bounds)
    if numbers[MAX_RANGE:]:
        raise Fault(f"a range() is over the limit of {MAX_RANGE:,} items.")
    return numbers


class _Undefined(jinja2.StrictUndefined):
    """Its error has `obj` and `name`, as an AttributeError does."""

    def __init__(self, hint: str | None = None, obj: Any = missing, name: Any = None, exc: Any = jinja2.UndefinedError):
        def error(message: str) -> Any:
            made = exc(message)
            made.obj, made.name = obj, name
            return made

        super().__init__(hint, obj, name, error)  # type: ignore[arg-type]


class MissingPartial(jinja2.TemplateNotFound):
    """Jinja's own kind, so that `ignore missing` works."""


def missing_partial(name: str, known: Iterable[str]) -> str:
    as_file = f' For a file, write {{% embed file="{name}" %}}.' if "." in name or "/" in name else ""
    return f"There is no partial {name!r}. {hint(name, known, 'partials')} Define it with %%partial {name}.{as_file}"


class _Partials(jinja2.BaseLoader):
    def load(
        self, environment: jinja2.Environment, name: str, globals: MutableMapping[str, Any] | None = None
    ) -> jinja2.Template:
        partials = RENDERING.get().partials
        if found := partials.get(name):
            return found.compiled
        raise MissingPartial(name, missing_partial(name, partials))


class Sandbox(SandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**"})
    user_turn, assistant_turn = Tagged([Turn("user")]), Tagged([Turn("assistant")])
    _parse_uri = staticmethod(lru_cache(maxsize=1024)(parse_uri))

    def __init__(self) -> None:
        super().__init__(undefined=_Undefined, finalize=_finalize, loader=_Partials(), cache_size=0)
        join_output_with(self, _concat)
        self.filters.update(kit_filters(self.filters), or_global=self._or_global)
        self.globals["range"] = _bounded_range

    def _or_global(self, value: Any, name: str) -> Any:
        """An argument may be called `range`, and `range(3)` still works."""
        return value if callable(value) else self.globals[name]

    def call(self, context: Context, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        return awaited(super().call(context, function, *args, **kwargs))

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        """Refuses a huge value before it is built."""
        limits = RENDERING.get().composer.limits
        for one, other in ((left, right), (right, left)):
            if operator == "*" and isinstance(one, str | bytes | list | tuple) and isinstance(other, int):
                limits.check_result(len(one) * other)
        # One huge power holds the interpreter's lock, so no deadline could end it.
        whole_power = operator == "**" and isinstance(left, int) and isinstance(right, int)
        if whole_power and (abs(left).bit_length() - 1) * right > 100_000:
            raise Fault("a power is over the limit of 100,000 bits.")
        return super().call_binop(context, operator, left, right)

    def attach(self, kind: str, **source: Any) -> Tagged:
        return Tagged([RENDERING.get().composer.attach(Attachment(kind, **source))])

    def fill_uri(self, pattern: str, values: dict[str, Any]) -> str:
        return fill_uri(self._parse_uri(pattern), values)


SANDBOX = Sandbox()
