"""The Jinja environment that every template runs in."""

from collections.abc import Callable, Iterable, MutableMapping
from contextvars import ContextVar
from functools import lru_cache
from types import BuiltinFunctionType, FunctionType, MethodType
from typing import Any

import jinja2
from jinja2.filters import FILTERS
from jinja2.runtime import Context, LoopContext, Macro
from jinja2.sandbox import SandboxedEnvironment
from jinja2.utils import missing

from ..content.parts import Attachment, Turn
from ..content.uris import fill_uri, parse_uri
from ..hints import hint
from . import output, sizes, values
from .compiler import Compiler
from .filters import kit_filters
from .output import Tagged
from .rendering import RENDERING
from .values import printable, reached, result_of_call

INSERTIONS: ContextVar[list[tuple[int, int, str]] | None] = ContextVar("insertions", default=None)
"""Set by a preview, to learn what each `{{ }}` gave: the message's index, the offset in it, and the text."""

_METHODS = (BuiltinFunctionType, MethodType)
_BUILT_IN = (str, bytes, int, list, tuple, dict)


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
        if name not in partials:
            raise MissingPartial(name, missing_partial(name, partials))
        compiled: jinja2.Template = partials[name].compiled
        return compiled


class Sandbox(SandboxedEnvironment):
    code_generator_class = Compiler
    intercepted_binops = frozenset(sizes.OPERATORS)
    concat = staticmethod(output.captured)
    """Jinja would join the output of a macro or a block into a string, and lose the role and content tags."""

    # What the compiled code calls.
    user_turn, assistant_turn = Tagged([Turn("user")]), Tagged([Turn("assistant")])
    buffer = output.Buffer
    reached, inserted = staticmethod(reached), staticmethod(output.inserted)
    texts_to_join, loop_items = staticmethod(sizes.texts_to_join), staticmethod(values.loop_items)

    _parse_uri = staticmethod(lru_cache(maxsize=1024)(parse_uri))

    def __init__(self) -> None:
        # Optimizing would run filters while a template compiles, where no limit holds.
        super().__init__(undefined=_Undefined, finalize=values.shown, loader=_Partials(), cache_size=0, optimized=False)
        self.filters = kit_filters(FILTERS) | {"or_global": self._or_global}
        self.binop_table.update(sizes.OPERATORS)
        self.globals["range"] = sizes.capped_range

    def _or_global(self, value: Any, name: str) -> Any:
        """An argument may be called `range`, and `range(3)` still works."""
        return value if callable(value) else self.globals[name]

    def getattr(self, obj: Any, attribute: str) -> Any:
        is_key = type(obj) is dict and attribute in obj and not hasattr(obj, attribute)  # Jinja's way there is slow.
        return reached(obj[attribute] if is_key else super().getattr(obj, attribute))

    def getitem(self, obj: Any, argument: Any) -> Any:
        return reached(super().getitem(obj, argument))

    def wrap_str_format(self, value: Any) -> Callable[..., str] | None:
        is_format = isinstance(value, _METHODS) and value.__name__ in ("format", "format_map")
        return sizes.format_method(self, value) if is_format and isinstance(value.__self__, str) else None

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        kind = type(function)
        if kind in (FunctionType, MethodType) and not _is_built_in(function):
            # It may be marked unsafe, or want the context.
            return result_of_call(super().call(context, function, *args, **kwargs))
        # Jinja would look for those marks on any object, whose `__getattr__` may answer to every name.
        kwargs.pop("_loop_vars", None)  # These two are only for a function that takes the context.
        kwargs.pop("_block_vars", None)
        if kind is Macro:
            return function(context.eval_ctx, *args, **kwargs)
        if kind is LoopContext:
            return function(*map(values.loop_items, args))
        if not _is_built_in(function):
            return result_of_call(function(*args, **kwargs))
        if cap := sizes.CAPS.get(function.__name__):
            cap(function.__self__, *args, **kwargs)
        elif function.__name__ == "join":
            args = tuple(list(map(values.no_function, values.awaited_items(each))) for each in args)
            sizes.check_join(function.__self__, *args)
        return reached(function(*args, **kwargs))  # As with `pools.get(name)`.

    def escaped(self, value: Any) -> Any:
        return self.filters["escape"](value)

    def indented_partial(self, name: Any, indent: str) -> jinja2.Template:
        partial, copy = self.get_or_select_template(name), object.__new__(jinja2.Template)  # Not compiled again.
        vars(copy).update(vars(partial))
        copy.root_render_func = lambda context: output.indented(partial.root_render_func(context), indent)
        return copy

    def attach(self, kind: str, **source: Any) -> Tagged:
        given = {name: printable(value) for name, value in source.items()}
        return Tagged([RENDERING.get().composer.attach(Attachment(kind, **given))])

    def fill_uri(self, pattern: str, slots: dict[str, Any]) -> str:
        return fill_uri(self._parse_uri(pattern), printable(slots))


def _is_built_in(method: Any) -> bool:
    """Not so a method that the author's own class adds to a dict or a string."""
    if type(method) is BuiltinFunctionType:
        return isinstance(method.__self__, _BUILT_IN)
    return type(method) is MethodType and type(method.__self__).__module__ == "markupsafe"


SANDBOX = Sandbox()
