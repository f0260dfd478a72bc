# Written by prompt_kit (format 1, checksum 4d4a6e4705278b59). Edit the notebook.

# /// script
# requires-python = ">=3.11"
# dependencies = [
#     "jinja2>=3.1.6,<3.2",
#     "mcp>=2.4.1,<3",
# ]
# ///
"""An MCP prompt server, exported from team.ipynb.

Run it with --help to see how it serves.
"""


# ======== prompt_kit's runtime: begins (version 0.1.0; the notebook's own code follows it)
# fmt: off
def _load_runtime(sources: dict[str, str]) -> "Any":
    """Makes these modules a package of this file's own, each compiled when first imported."""
    import gc
    import importlib
    import importlib.machinery
    import sys

    package = f"_prompt_kit_{id(sources):x}"

    class Importer:
        def find_spec(self, name: str, *_: object) -> "Any":
            if name.partition(".")[0] != package:
                return None
            loader: Any = self
            return importlib.machinery.ModuleSpec(name, loader, is_package=name == package)

        def create_module(self, spec: object) -> None:
            return None

        def exec_module(self, module: "Any") -> None:
            name = module.__name__.partition(".")[2] or "__init__"
            exec(compile(sources[name], f"<prompt_kit.runtime.{name}>", "exec", dont_inherit=True), vars(module))

    sys.meta_path.insert(0, Importer())
    if __name__ != "__main__":  # The process is someone else's to tune.
        return importlib.import_module(f"{package}.program")
    # What the SDK's import makes lives as long as the server, and searching it for garbage is a tenth of the start.
    gc.disable()
    program = importlib.import_module(f"{package}.program")
    gc.freeze()
    gc.enable()
    return program


_runtime = _load_runtime({
"__init__": '''\
"""Everything between a client's strings and its messages.

An export carries these files under a package name of its own, so they import each other
relatively, and otherwise only the standard library, mcp (with what it brings) and jinja2.
"""
''',
"announcing": '''\
"""While a server runs: keeps its refreshers going, and tells its clients when a list changes."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from mcp.server import ServerRequestContext
from mcp.server.session import ServerSession
from mcp.server.subscriptions import PromptsListChanged, ResourcesListChanged, SubscriptionBus, ToolsListChanged

from .registry import Change, Registry, files_named
from .templates import Template

GATHERING_SECONDS = 0.05
"""A loop that adds a hundred prompts makes one notification."""

_NOTICES: dict[str, tuple[Any, Callable[[ServerSession], Awaitable[None]]]] = {
    "prompts": (PromptsListChanged, ServerSession.send_prompt_list_changed),
    "resources": (ResourcesListChanged, ServerSession.send_resource_list_changed),
    "tools": (ToolsListChanged, ServerSession.send_tool_list_changed),
}


class Announcer:
    def __init__(self, registry: Registry, bus: SubscriptionBus | None, *, tools: bool = False) -> None:
        self._registry, self._bus, self._tools = registry, bus, tools
        self._sessions: set[ServerSession] = set()
        """The bus reaches only the clients of 2026-07-28."""
        self._changed: set[str] = set()
        self._templates: list[Template] = []
        """As clients last heard of them. The files that they name are listed as resources."""
        self._tasks: set[asyncio.Task[None]] = set()
        self._lifespans = 0
        """A host can enter its lifespan once for each connection."""

    async def greet(self, context: ServerRequestContext[Any, Any], _params: Any = None) -> None:
        self._sessions.add(context.session)
        # The SDK has no public hook for the end of a session.
        context.session._connection.exit_stack.callback(self._sessions.discard, context.session)

    @contextmanager
    def running(self) -> Iterator[None]:
        self._lifespans += 1
        if self._lifespans == 1:
            self._watcher = partial(self._from_any_thread, asyncio.get_running_loop())
            self._registry.watchers.append(self._watcher)
            self._templates = self._registry.templates()
            for refresher in list(self._registry.refreshers.values()):
                self._start(refresher.keep_fresh())
        try:
            yield
        finally:
            self._lifespans -= 1
            if not self._lifespans:
                self._registry.watchers.remove(self._watcher)
                self._changed.clear()
                for task in self._tasks:
                    task.cancel()

    def _from_any_thread(self, loop: asyncio.AbstractEventLoop, change: Change) -> None:
        with suppress(RuntimeError):  # The server has just stopped.
            loop.call_soon_threadsafe(self._note, change)

    def _note(self, change: Change) -> None:
        if change.kind == "refresher":
            if refresher := self._registry.refreshers.get(change.name):
                self._start(refresher.keep_fresh())
            return
        if not self._changed:
            self._start(self._announce())
        # A partial can bring arguments to the prompts that include it.
        self._changed |= {"resources"} if change.kind == "resource" else {"prompts", *["tools"] * self._tools}

    async def _announce(self) -> None:
        await asyncio.sleep(GATHERING_SECONDS)
        changed, self._changed = self._changed, set()
        before, after = self._templates, self._registry.templates()
        self._templates = after
        await self._tell(changed)
        # On a thread, since it may be the first to parse these templates.
        if "resources" not in changed and await asyncio.to_thread(lambda: files_named(before) != files_named(after)):
            await self._tell({"resources"})

    async def _tell(self, changed: set[str]) -> None:
        for event, send in (_NOTICES[name] for name in sorted(changed)):
            for session in self._sessions:
                self._start(_deliver(send(session)))
            if self._bus:
                await self._bus.publish(event())

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)


async def _deliver(sending: Awaitable[None]) -> None:
    with suppress(TimeoutError):  # That client has stopped reading.
        await asyncio.wait_for(sending, 10)
''',
"api": '''\
"""The names that authors import."""

from .arguments import later
from .collection import Collection
from .content import assistant, audio, embed, image, link, user
from .errors import InvalidArgument
from .folder import here
from .sources import files, one_of, suggest
from .value_types import Text

__all__ = [
    "Collection",
    "InvalidArgument",
    "Text",
    "assistant",
    "audio",
    "embed",
    "files",
    "here",
    "image",
    "kit",
    "later",
    "link",
    "one_of",
    "suggest",
    "user",
]

kit = Collection()
"""The collection that the magics fill."""
''',
"arguments": '''\
"""The arguments of a prompt, or the variables of a resource template: checked, converted and completed."""

import copy
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from pydantic.fields import FieldInfo

from .errors import DefinitionError, InvalidArgument, hint, quoted, some_of
from .ranking import completion, ranked
from .sources import Source
from .text import Json, as_typed, present
from .value_types import Unfit, ValueType, read_type
from .workers import settled

REQUIRED: Any = object()


@dataclass(frozen=True)
class Later:
    function: Callable[[], Any]


def later(function: Callable[[], Any]) -> Any:
    """In `add_template`: a default, a global or a declaration that is computed for each request."""
    if not callable(function):
        raise DefinitionError("later() takes a function, as in later(date.today) or later(lambda: LIMIT).")
    return Later(function)


def now(value: Any) -> Any:
    return settled(value.function()) if isinstance(value, Later) else value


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
        return copy.deepcopy(self.default) if isinstance(self.default, list | dict | set) else now(self.default)

    def listing(self) -> Json:
        return present(name=self.name, description=self.type.description, required=self.required)


def declare(name: str, declaration: Any) -> Argument:
    """An argument from a type or a `(type, default)`."""
    with _blaming(name):
        declaration = now(declaration)
        if isinstance(declaration, tuple) and len(declaration) != 2:
            raise DefinitionError('Give a type or (type, default). Describe it with Annotated[int, "Text"].')
        annotation, default = declaration if isinstance(declaration, tuple) else (declaration, REQUIRED)
        if isinstance(default, FieldInfo):
            annotation, default = Annotated[annotation, default], REQUIRED
        value_type = read_type(annotation)
    default = REQUIRED if default is ... else default
    if default is REQUIRED and (info := value_type.field_info):
        default = Later(partial(info.get_default, call_default_factory=True))
    return Argument(name, value_type, default)


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except DefinitionError as error:
        raise DefinitionError(f"Argument {name!r}: {error.problem}", error.place, argument=name) from None


class Signature:
    def __init__(self, owner: str, declarations: Mapping[str, Any]) -> None:
        self.owner = owner
        self.arguments = {name: declare(name, declaration) for name, declaration in declarations.items()}

    def check(self) -> None:
        for name, argument in self.arguments.items():
            with _blaming(name):
                argument.type.check()
                if source := argument.type.completer:
                    self._check_dependencies(name, source)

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
        for name, text in given.items():
            if text:
                self.argument(name)
        if missing := self.missing(given):
            noun = "argument" if len(missing) == 1 else "arguments"
            data = {"arguments": missing, "missing": True}
            raise InvalidArgument(f"Missing {noun} {some_of(missing, 50)} for {self.owner}.", data)
        values = _Values(self, given, forgiving=False)
        return {
            name: values.converted(name) if _is_given(argument, given) else values.default(name)
            for name, argument in self.arguments.items()
        }

    def missing(self, given: Mapping[str, str]) -> list[str]:
        return [name for name, each in self.arguments.items() if each.required and not _is_given(each, given)]

    def complete(self, name: str, typed: str, others: Mapping[str, str]) -> Json:
        value_type = self.argument(name).type
        source = value_type.completer
        if source is None:
            return completion([])
        last = (typed.rpartition(",")[2] if value_type.item else typed).lstrip()
        before = typed[: len(typed) - len(last)] if value_type.item else ""
        values = _Values(self, {**others, name: ""}, forgiving=True)
        found = values.offered(source, last if value_type.item else typed)
        if source.search:
            return completion(found, before)
        matches = ranked(found, last)
        if not matches and last != last.rstrip():
            matches = ranked(found, last.rstrip())
        return completion(matches, before)

    def offered(self, name: str, others: Mapping[str, str]) -> list[str]:
        """All of a source's values, where a completion stops at a hundred."""
        source = self.argument(name).type.completer
        return _Values(self, others, forgiving=True).offered(source) if source else []

    def argument(self, name: str) -> Argument:
        if name not in self.arguments:
            mend = hint(name, self.arguments, "arguments")
            raise InvalidArgument(f"Unknown argument {quoted(name)} for {self.owner}. {mend}")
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
        self._choices: dict[str, list[str]] = {}

    def converted(self, name: str) -> Any:
        if name not in self._converted:
            value_type = self._arguments[name].type
            source = value_type.completer
            choices = partial(self._choices_of, name, source) if source else list
            self._converted[name] = self._given[name]  # What a source gets if two depend on each other.
            try:
                self._converted[name] = value_type.convert(self._given[name], choices)
            except Unfit as reason:
                del self._converted[name]
                raise InvalidArgument(f"Argument {name!r}: {reason}", {"arguments": [name]}) from None
        return self._converted[name]

    def _choices_of(self, name: str, source: Source) -> list[str]:
        if name not in self._choices:
            self._choices[name] = self.offered(source)
        return self._choices[name]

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
''',
"bounded": '''\
"""Knows the requests that run none of the author's code and end quickly, and so need no worker thread."""

from jinja2 import nodes

from .arguments import Argument, Signature
from .value_types import ValueType

MOST_ARGUMENT_BYTES = 16 * 1024
_MOST_NODES = 400
_MOST_CHOICES = 200

# Nothing here loops, calls, assigns or multiplies, so the output is a small multiple of the input.
_PLAIN_NODES = (
    *(nodes.Output, nodes.TemplateData, nodes.Const, nodes.Name, nodes.If, nodes.CondExpr),
    *(nodes.Compare, nodes.Operand, nodes.And, nodes.Or, nodes.Not, nodes.Concat, nodes.EnvironmentAttribute),
)
_PLAIN_FILTERS = {"capitalize", "default", "fence", "length", "lower", "string", "title", "trim", "upper"}
_PLAIN_TYPES = (str, int, float, bool, type(None))


def is_plain_template(tree: nodes.Template) -> bool:
    found = list(tree.find_all(nodes.Node))
    return len(found) <= _MOST_NODES and all(map(_is_plain_node, found))


def _is_plain_node(node: nodes.Node) -> bool:
    return node.name in _PLAIN_FILTERS if isinstance(node, nodes.Filter) else isinstance(node, _PLAIN_NODES)


def is_plain_signature(signature: Signature) -> bool:
    """Asked for each request, since a list of choices can change."""
    return all(map(_is_plain_argument, signature.arguments.values()))


def _is_plain_argument(argument: Argument) -> bool:
    return (argument.required or type(argument.default) in _PLAIN_TYPES) and _is_plain_type(argument.type)


def _is_plain_type(value_type: ValueType) -> bool:
    if value_type.rules:
        return False
    if value_type.members is not None:
        if not all(type(member) in _PLAIN_TYPES for member in value_type.members.values()):
            return False
    elif value_type.base not in _PLAIN_TYPES:
        return False
    if not (value_type.source and value_type.source.closed):
        return True
    choices = value_type.source.origin
    is_small = type(choices) in (list, tuple, dict, set, frozenset) and len(choices) <= _MOST_CHOICES
    return is_small and all(type(choice) is str for choice in tuple(choices))
''',
"collection": '''\
"""The author's side of a set of prompts, resources and partials."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar, overload

from .errors import DefinitionError, Fault
from .folder import NOTEBOOK_FOLDER
from .functions import AuthorFunction
from .handlers import Handlers, completion_params
from .limits import Limits
from .prompts import FunctionPrompt, TemplatePrompt, check_name, read_examples
from .registry import Registry
from .resources import Resource
from .results import CompletionResult, PromptResult
from .templates import Template
from .text import Json, as_arguments, as_typed
from .workers import settled

F = TypeVar("F", bound=Callable[..., Any])
Examples = Iterable[Mapping[str, Any]]


class Collection:
    """Prompts, resources and partials that are served together."""

    _folder = NOTEBOOK_FOLDER

    def __init__(self, name: str | None = None) -> None:
        self.name = name
        self.version = "0.1.0"
        self.instructions: str | None = None
        self._registry = Registry(self._folder)
        self._handlers = Handlers(self._registry)

    def __repr__(self) -> str:
        return f"<Collection of {len(self._registry.prompts)} prompts and {len(self._registry.resources)} resources>"

    @property
    def limits(self) -> Limits:
        return self._registry.limits

    @overload
    def prompt(self, function: F, /) -> F: ...
    @overload
    def prompt(
        self, /, *, name: str | None = None, title: str | None = None, examples: Examples | None = None
    ) -> Callable[[F], F]: ...
    def prompt(
        self,
        function: F | None = None,
        /,
        *,
        name: str | None = None,
        title: str | None = None,
        examples: Examples | None = None,
    ) -> F | Callable[[F], F]:
        """Makes a prompt of a function. Its parameters are the arguments, and its docstring the description."""

        def register(function: F) -> F:
            if not callable(function):
                raise DefinitionError(f"Give the name by keyword: @kit.prompt(name={function!r}).")
            author = AuthorFunction(function)
            self._registry.add_prompt(
                FunctionPrompt(
                    home=self._registry,
                    name=name or author.name,
                    title=title,
                    description=author.description,
                    examples=read_examples(examples),
                    function=author,
                )
            )
            return function

        return register if function is None else register(function)

    def resource(self, uri: str, *, mime: str | None = None, public: bool = True) -> Callable[[F], F]:
        """Makes a resource, or a resource template, of a function that returns text or bytes."""
        if not isinstance(uri, str):
            raise DefinitionError('Give the resource a URI, as in @kit.resource("docs://rules").')

        def register(function: F) -> F:
            self._registry.add_resource(Resource(uri, function, mime=mime, public=public))
            return function

        return register

    def add_template(
        self,
        name: str,
        template: str,
        *,
        title: str | None = None,
        description: str | None = None,
        arguments: Mapping[str, Any] | None = None,
        globals: Mapping[str, Any] | None = None,
        examples: Examples | None = None,
        icon: str | None = None,
        raw: bool = False,
    ) -> None:
        """What `%%prompt` does. `arguments` maps a name to a type or to `(type, default)`."""
        if not isinstance(arguments, Mapping | None):
            raise DefinitionError('arguments= takes a dict, as in {"code": str, "limit": (int, 5)}.')
        self._registry.add_prompt(
            TemplatePrompt(
                home=self._registry,
                name=name,
                title=title,
                description=description,
                icon=icon and as_typed(icon),
                examples=read_examples(examples),
                template=Template(f"prompt {name!r}", template, raw=raw),
                declarations=None if arguments is None else dict(arguments),
                globals=dict(globals or {}),
            )
        )

    def add_resource(
        self, uri: str, text: str, *, mime: str | None = None, name: str | None = None, description: str | None = None
    ) -> None:
        """What `%%resource` does."""
        self._registry.add_resource(Resource(uri, text, mime=mime, name=name, description=description))

    def add_partial(self, name: str, template: str) -> None:
        """What `%%partial` does."""
        self._registry.add_partial(check_name(name), Template(f"partial {name!r}", template, is_partial=True))

    def remove(self, name: str) -> None:
        """Forgets a prompt; failing that, a resource, a partial or a refresh function."""
        self._registry.remove(name)

    @overload
    def refresh(self, function: F, /) -> F: ...
    @overload
    def refresh(self, /, *, every: float = 5) -> Callable[[F], F]: ...
    def refresh(self, function: F | None = None, /, *, every: float = 5) -> F | Callable[[F], F]:
        """Serves what a function's `Collection` holds: at once, then afresh every so many seconds while serving."""
        from .refreshing import Refresher

        if not (isinstance(every, int | float) and every > 0 and (function is None or callable(function))):
            raise DefinitionError("Give the seconds between refreshes by keyword, as in @kit.refresh(every=5).")

        def register(function: F) -> F:
            name = getattr(function, "__name__", "refresh")
            Refresher(self._registry, name, lambda: self._registry_from(settled(function())), every).begin()
            return function

        return register if function is None else register(function)

    def _registry_from(self, returned: Any) -> Registry:
        if not isinstance(returned, Collection) or returned is self:
            what = "the collection that it refreshes" if returned is self else type(returned).__name__
            raise Fault(f"it returned {what}. Fill a new Collection(), and return that.")
        return returned._registry

    def add_to(self, server: Any) -> None:
        """Adds the collection to an MCPServer or a FastMCP server, which keeps its own prompts and completions."""
        from .mounting import mount

        mount(self._handlers, server)

    def get(self, name: str, /, **arguments: Any) -> PromptResult:
        """The result that a client gets for these arguments."""
        typed = as_arguments(arguments)
        return PromptResult(name, typed, self._ask("prompts/get", {"name": name, "arguments": typed}))

    def complete(self, name: str, argument: str, typed: str = "", /, **others: Any) -> CompletionResult:
        """The suggestions that a client gets, for a prompt's argument or a resource template's variable."""
        params = completion_params(name, argument, as_typed(typed), as_arguments(others))
        found = self._ask("completion/complete", params)["completion"]
        return CompletionResult(found["values"], found["total"], found["hasMore"])

    def _ask(self, method: str, params: Json) -> Json:
        if self._handlers.on_author_request:
            self._handlers.on_author_request(method, params)
        return self._handlers.request(method, params)


def handlers_of(collection: Collection) -> Handlers:
    """The way in for the kit's other layers, kept off the class that authors see."""
    return collection._handlers
''',
"composing": '''\
"""Turns the parts of one result into the protocol's messages."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from mcp import types
from pydantic_core import to_jsonable_python

from .content import ABSENT, Attachment, Turn
from .errors import Fault
from .folder import file_content, file_uri
from .media import mime_for
from .resources import Contents
from .text import Json, as_text, as_typed, byte_size, mended

if TYPE_CHECKING:
    from .registry import Registry


class Composer:
    def __init__(self, registry: "Registry", prompt_name: str) -> None:
        self.registry, self._prompt_name = registry, prompt_name
        self._unnamed_data = 0
        self._attached_size = 0

    def messages(self, returned: Any, role: str = "user") -> Iterator[Json]:
        """The messages for what a prompt's function returned."""
        if isinstance(returned, str):
            if returned.strip():
                yield {"role": role, "content": {"type": "text", "text": returned}}
        elif isinstance(returned, Turn):
            yield from self.messages(returned.parts, returned.role)
        elif isinstance(returned, Attachment):
            yield {"role": role, "content": self.attach(returned)}
        elif isinstance(returned, types.ContentBlock):
            # Its _meta can hold anything. Here, what is not JSON fails as this prompt's mistake.
            content = to_jsonable_python(mended(returned.model_dump(by_alias=True, exclude_none=True)))
            yield {"role": role, "content": content}
        elif isinstance(getattr(returned, "content", None), types.ContentBlock) and hasattr(returned, "role"):
            yield from self.messages(returned.content, returned.role)  # One of the SDK's messages.
        elif isinstance(returned, list | tuple | Iterator):
            parts: Iterable[Any] = returned
            for part in parts:
                yield from self.messages(part, role)
        else:
            kind = "None" if returned is None else type(returned).__name__
            raise Fault(
                f"it returned {kind}. Return a string, user(...), assistant(...), embed(...) or a list of these."
            )

    def attach(self, wanted: Attachment) -> Json:
        content = self._link(wanted) if wanted.kind == "link" else self._content(wanted)
        self._attached_size += byte_size(content)
        self.registry.limits.check_result(self._attached_size)
        return content

    def _content(self, wanted: Attachment) -> Json:
        contents = self._read(wanted)
        if wanted.kind == "embed":
            return {"type": "resource", "resource": contents.wire()}
        if not contents.mime.startswith(f"{wanted.kind}/"):
            example = "image/png" if wanted.kind == "image" else "audio/wav"
            raise Fault(f'{contents.mime} is not an {wanted.kind} type. Give one, as in mime="{example}".')
        return {"type": wanted.kind, "data": contents.base64, "mimeType": contents.mime}

    def _read(self, wanted: Attachment) -> Contents:
        if wanted.data is not ABSENT:
            return self._data(wanted)
        if wanted.file is ABSENT:
            contents = self.registry.read(as_typed(wanted.uri), embedding=True)
            return Contents(contents.uri, wanted.mime or contents.mime, contents.data)
        name = as_typed(wanted.file)
        mime = wanted.mime or mime_for(name)
        if wanted.within is ABSENT:
            self.registry.attached_files[name] = mime
            return self.registry.read_file(name, mime)
        data = self.registry.folder.chosen_bytes(name, wanted.within, self.registry.limits.file_bytes)
        return Contents(file_uri(name), mime, file_content(name, data, mime))

    def _data(self, wanted: Attachment) -> Contents:
        data = bytes(wanted.data) if isinstance(wanted.data, bytes | bytearray | memoryview) else as_text(wanted.data)
        if wanted.uri is not ABSENT and (uri := as_typed(wanted.uri)):
            return Contents(uri, wanted.mime or mime_for(uri, data), data)
        self._unnamed_data += 1
        uri = f"resource://data/{self._prompt_name}/{self._unnamed_data}"
        return Contents(uri, wanted.mime or mime_for("", data), data)

    def _link(self, wanted: Attachment) -> Json:
        uri = as_typed(wanted.uri)
        listing = self.registry.describe(uri)
        return {"type": "resource_link", **listing, **({"mimeType": wanted.mime} if wanted.mime else {})}
''',
"content": '''\
"""The parts of a conversation, as tags and functions ask for them."""

import sys
from dataclasses import dataclass
from typing import Any

from .errors import DefinitionError
from .folder import relative_path

ABSENT: Any = object()
CONTENT_KINDS = ("embed", "image", "audio", "link")
OPTIONS = ("file", "within", "data", "mime")


@dataclass(frozen=True)
class Turn:
    role: str
    parts: tuple[Any, ...] = ()


@dataclass(frozen=True)
class Attachment:
    kind: str
    uri: Any = ABSENT
    file: Any = ABSENT
    within: Any = ABSENT
    data: Any = ABSENT
    mime: str | None = None


def check_source(kind: str, given: set[str], literal: set[str]) -> None:
    """The rules for a SOURCE: `given` names its parts, and `literal` those that the author wrote out."""
    if kind == "link" and given - {"mime"} != {"uri"}:
        raise DefinitionError('link takes the URI of a resource, as in "docs://rules".')
    if given & {"uri", "file", "data"} not in ({"uri"}, {"file"}, {"data"}, {"uri", "data"}):
        raise DefinitionError(f'{kind} takes one source: a URI such as "docs://rules", file="STYLE.md" or data=VALUE.')
    if "within" in given and "file" not in given:
        raise DefinitionError("within= goes with file=. Remove it.")
    if "file" in given and "file" not in literal and "within" not in given:
        raise DefinitionError(
            'A computed file= needs its folder, as in within="docs": without it a client could ask for any file.'
        )
    if "within" in given and "within" not in literal:
        raise DefinitionError('within= must be written out, as in within="docs", so that no client can choose it.')


def user(*parts: Any) -> Turn:
    """User messages, one for each part."""
    return Turn("user", parts)


def assistant(*parts: Any) -> Turn:
    """Assistant messages, one for each part."""
    return Turn("assistant", parts)


def embed(
    uri: str = ABSENT, *, file: Any = ABSENT, within: str = ABSENT, data: Any = ABSENT, mime: str | None = None
) -> Attachment:
    """An embedded resource."""
    return _attachment("embed", mime, uri=uri, file=file, within=within, data=data)


def image(
    uri: str = ABSENT, *, file: Any = ABSENT, within: str = ABSENT, data: Any = ABSENT, mime: str | None = None
) -> Attachment:
    """Image content."""
    return _attachment("image", mime, uri=uri, file=file, within=within, data=data)


def audio(
    uri: str = ABSENT, *, file: Any = ABSENT, within: str = ABSENT, data: Any = ABSENT, mime: str | None = None
) -> Attachment:
    """Audio content."""
    return _attachment("audio", mime, uri=uri, file=file, within=within, data=data)


def link(uri: str, *, mime: str | None = None) -> Attachment:
    """A link to one of the collection's resources."""
    return _attachment("link", mime, uri=uri)


def _attachment(kind: str, mime: str | None, **source: Any) -> Attachment:
    given = {name: value for name, value in source.items() if value is not ABSENT}
    # A string that the author wrote out is one of the calling code's constants; a client's never is.
    constants = sys._getframe(2).f_code.co_consts
    literal = {name for name, value in given.items() if isinstance(value, str) and any(value is c for c in constants)}
    check_source(kind, set(given), literal)
    for name in literal & {"within" if "within" in given else "file"}:
        given[name] = relative_path(given[name])
    return Attachment(kind, mime=mime, **given)
''',
"eliciting": '''\
"""Asks a client for the required arguments that its request lacks."""

from contextlib import suppress
from typing import Any

from mcp.server import ServerRequestContext

from .errors import InvalidArgument, RequestError
from .handlers import Handlers, completion_params
from .text import Json, as_arguments, present

_SINCE = "2026-07-28"
_KEY = "arguments"


def can_elicit(context: ServerRequestContext[Any, Any]) -> bool:
    capabilities = context.session.client_capabilities if context.protocol_version >= _SINCE else None
    elicitation = capabilities.elicitation if capabilities else None
    return elicitation is not None and (elicitation.form is not None or elicitation.url is None)


async def question_for(handlers: Handlers, params: Json, error: InvalidArgument) -> Json | None:
    """None where the error is about anything else than missing arguments."""
    if not (isinstance(error.data, dict) and error.data.get("missing")):
        return None
    name, given = params["name"], params.get("arguments") or {}
    signature = await handlers.start_signature(name).outcome()
    missing = signature.missing(given)
    if not missing:
        return None  # The error came from a prompt that this one asked for.
    fields = {}
    for each in missing:
        value_type = signature.arguments[each].type
        choices = await _choices(handlers, name, each, given) if value_type.is_one_choice else None
        fields[each] = present(type="string", title=each, description=value_type.description, enum=choices)
    schema = {"type": "object", "properties": fields, "required": missing}
    form = {"mode": "form", "message": f"The prompt {name} needs {', '.join(missing)}.", "requestedSchema": schema}
    return {"resultType": "input_required", "inputRequests": {_KEY: {"method": "elicitation/create", "params": form}}}


async def _choices(handlers: Handlers, name: str, argument: str, given: dict[str, str]) -> list[str] | None:
    with suppress(RequestError):
        reply = await handlers.answer("completion/complete", completion_params(name, argument, "", given))
        if not reply["completion"]["hasMore"]:
            return reply["completion"]["values"] or None
    return None


def with_answers(params: Json) -> Json:
    """The retried request. If the person declined, the arguments are still missing, and the error says so."""
    response = params["inputResponses"].get(_KEY) or {}
    answers = (response.get("content") or {}) if response.get("action") == "accept" else {}
    return params | {"arguments": (params.get("arguments") or {}) | as_arguments(answers)}
''',
"errors": r'''"""The kit's errors, and the wording that they share."""

import difflib
import linecache
import sys
import traceback
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from types import TracebackType
from typing import Any

from mcp import MCPError
from mcp.types import INTERNAL_ERROR, INVALID_PARAMS

TEMPLATE_FILE = "<template "
"""How the file name of a compiled template starts."""

_MACHINERY = {
    __name__.partition(".")[0],
    "prompt_kit",
    "jinja2",
    "asyncio",
    "concurrent",
    "contextlib",
    "functools",
    "IPython",
}


@dataclass(frozen=True)
class Place:
    """A line of the author's text."""

    owner: str
    number: int
    text: str

    def __str__(self) -> str:
        return f"{self.owner}, line {self.number}:\n    {shorten(self.text.strip(), 160)}"


class KitError(Exception):
    """An error whose words are enough: it is shown with the author's lines and none of the kit's."""

    def explain(self) -> str:
        return str(self)

    def _render_traceback_(self) -> list[str]:
        return [*author_lines(self.__traceback__), f"{type(self).__name__}: {self.explain()}"]


class DefinitionError(KitError, ValueError):
    """A mistake in a prompt, resource or partial."""

    def __init__(self, problem: str, place: Place | None = None, *, argument: str | None = None) -> None:
        super().__init__(problem)
        self.problem, self.place, self.argument = problem, place, argument

    def __str__(self) -> str:
        return f"{self.problem}\n  {self.place}" if self.place else self.problem


class RequestError(KitError, MCPError):
    """An error reply. The client gets `message`; the notes are for the author alone."""

    @property
    def detail(self) -> str:
        return "\n".join(getattr(self, "__notes__", ()))

    def explain(self) -> str:
        return f"{self.message}\n{self.detail}".rstrip()

    def log(self) -> None:
        """Tells whoever runs the server of a failure on its side."""
        if self.code == INTERNAL_ERROR:
            with suppress(OSError, ValueError):  # The client may have closed stderr.
                print(self.explain(), file=sys.stderr, flush=True)


class InvalidArgument(RequestError):
    """Raise this to tell the person who picked the prompt what is wrong with their input."""

    def __init__(self, message: str, data: dict[str, Any] | None = None) -> None:
        super().__init__(INVALID_PARAMS, str(message), data)


class Fault(RequestError):
    """The server's side failed, for a reason that a client may be told."""

    def __init__(self, message: str) -> None:
        super().__init__(INTERNAL_ERROR, message)


def reply_for(error: BaseException, subject: str) -> RequestError:
    """What a client is told when working on `subject` raised `error`."""
    detail = author_lines(error.__traceback__)
    reply: RequestError
    if isinstance(error, MCPError) and error.code == INVALID_PARAMS:
        reply = InvalidArgument(error.message, error.data)
    elif isinstance(error, Fault):
        reply = Fault(f"{subject} failed: {error.message}")
    elif isinstance(error, DefinitionError):
        reply = Fault(f"{subject} failed: {error.problem}")
        detail += [f"  {error.place}"] if error.place else []
    else:
        # The error's own words can hold secrets, so only its kind goes out.
        reply = Fault(f"{subject} failed: {type(error).__name__}")
        detail += ["".join(traceback.format_exception_only(error)).rstrip()]
        if "same thread" in detail[-1]:
            detail += ["Requests run on worker threads. Make that object inside the function that uses it."]
    for note in [*detail, *(getattr(error, "__notes__", ()) if isinstance(error, KitError) else ())]:
        reply.add_note(note)
    return reply


def author_lines(trace: TracebackType | None) -> list[str]:
    """The frames of a traceback that the author wrote or called, the innermost twelve."""
    lines = []
    for frame, number in traceback.walk_tb(trace):
        filename, function = frame.f_code.co_filename, frame.f_code.co_name
        module = str(frame.f_globals.get("__name__"))
        if filename.startswith(TEMPLATE_FILE):
            owner = filename.removeprefix(TEMPLATE_FILE).removesuffix(">")
        elif module.partition(".")[0] in _MACHINERY:
            continue
        elif module == "__main__":
            owner = "this cell" if function == "<module>" else f"in {function}()"
        else:
            owner = f"in {function}() of {module}"
        lines.append(f"  {Place(owner, number, linecache.getline(filename, number))}".rstrip())
    return lines[-12:]


def check_texts(owner: str, **fields: object) -> None:
    """For optional fields that are listed: the SDK refuses a whole list over one of the wrong type."""
    for name, value in fields.items():
        if value is not None and not isinstance(value, str):
            raise DefinitionError(f"The {name} of {owner} is {type(value).__name__}. Give a string, or None.")


def nearest(word: str, options: Iterable[str]) -> str | None:
    by_folded = {option.casefold(): option for option in options}
    matches = difflib.get_close_matches(word[:100].casefold(), list(by_folded)[:5000], n=1)
    return by_folded[matches[0]] if matches else None


def hint(word: str, options: Iterable[str], plural: str) -> str:
    """The nearest of `options` to a word that is not among them, else some of them."""
    known = list(options)
    if match := nearest(word, known):
        return f"Did you mean {match!r}?"
    return f"The {plural} are {some_of(known)}." if known else f"There are no {plural}."


def some_of(options: list[str], most: int = 8) -> str:
    shown = ", ".join(quoted(option) for option in options[:most])
    return f"{shown} and {len(options) - most:,} more" if len(options) > most else shown


def quoted(text: str) -> str:
    return repr(shorten(text, 120))


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"
''',
"fastmcp_provider": '''\
"""A collection as a FastMCP provider. It is imported only when `add_to` is given a FastMCP server."""

import base64
from typing import Any

from fastmcp.prompts.base import InputRequiredPromptResult, Message, Prompt, PromptResult
from fastmcp.resources import Resource, ResourceContent, ResourceResult, ResourceTemplate
from fastmcp.server.providers import Provider
from mcp import types
from pydantic import Field

from .handlers import Handlers
from .mounting import REQUEST
from .server import respond
from .text import Json


class _KitPrompt(Prompt):
    handlers: Any = Field(exclude=True)

    async def render(self, arguments: dict[str, Any] | None = None) -> PromptResult:
        context = REQUEST.get()
        answers = (context.params or {}).get("inputResponses") if context else None
        params = {"name": self.name, "arguments": arguments, "inputResponses": answers}
        result = await respond(self.handlers, context, "prompts/get", params)
        if "messages" not in result:
            return InputRequiredPromptResult(types.InputRequiredResult.model_validate(result))
        messages = map(types.PromptMessage.model_validate, result["messages"])
        return PromptResult([Message(each.content, each.role) for each in messages], result.get("description"))


class _KitResource(Resource):
    handlers: Any = Field(exclude=True)
    as_asked: str = Field(exclude=True)
    """FastMCP normalises `uri`."""

    async def read(self) -> ResourceResult:
        (body,) = (await respond(self.handlers, None, "resources/read", {"uri": self.as_asked}))["contents"]
        data = body["text"] if "text" in body else base64.b64decode(body["blob"])
        return ResourceResult([ResourceContent(data, body["mimeType"])])


class KitProvider(Provider):
    def __init__(self, handlers: Handlers) -> None:
        super().__init__()
        self._handlers = handlers

    async def _listed(self, method: str, key: str) -> list[Json]:
        entries: list[Json] = (await respond(self._handlers, REQUEST.get(), method, {}))[key]
        return entries

    async def _list_prompts(self) -> list[Prompt]:
        return [_KitPrompt(**each, handlers=self._handlers) for each in await self._listed("prompts/list", "prompts")]

    async def _get_prompt(self, name: str, version: Any = None) -> Prompt | None:
        return _KitPrompt(name=name, handlers=self._handlers) if name in self._handlers.registry.prompts else None

    async def _list_resources(self) -> list[Resource]:
        return [self._resource(each) for each in await self._listed("resources/list", "resources")]

    async def _get_resource(self, uri: str, version: Any = None) -> Resource | None:
        return self._resource({"uri": uri, "name": uri}) if self._handlers.registry.serves(uri) else None

    async def _list_resource_templates(self) -> list[ResourceTemplate]:
        listed = await self._listed("resources/templates/list", "resourceTemplates")
        return [ResourceTemplate(uri_template=each["uriTemplate"], parameters={}, **_about(each)) for each in listed]

    async def _get_resource_template(self, uri: str, version: Any = None) -> None:
        return None  # _get_resource answers for these too, by the kit's rules of matching.

    def _resource(self, listing: Json) -> Resource:
        return _KitResource(uri=listing["uri"], as_asked=listing["uri"], handlers=self._handlers, **_about(listing))


def _about(listing: Json) -> Json:
    return {"name": listing["name"], "description": listing.get("description"), "mime_type": listing.get("mimeType")}
''',
"filters": '''\
"""The kit's filters, and Jinja's own made to read a value as a template shows it."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

import jinja2
from jinja2.filters import make_attrgetter

from .text import as_text, fence, in_order, to_json

# These would call str() on their input, which shortens a table and turns None into a word.
_ON_TEXT = (
    *("capitalize", "center", "e", "escape", "indent", "lower", "replace"),
    *("striptags", "title", "trim", "truncate", "upper", "wordcount", "wordwrap"),
)
# These would follow a set's own order, which differs between the kernel and the server.
_ON_ITEMS = ("batch", "first", "list")


def kit_filters(jinjas: Mapping[str, Callable[..., Any]]) -> dict[str, Callable[..., Any]]:
    own: dict[str, Callable[..., Any]] = {"fence": fence, "tojson": to_json, "string": as_text}
    own |= {"join": _join, "format": _format, "in_order": in_order}
    own |= {name: _reading_through(as_text, jinjas[name]) for name in _ON_TEXT}
    return own | {name: _reading_through(in_order, jinjas[name]) for name in _ON_ITEMS}


def _reading_through(prepare: Callable[[Any], Any], original: Callable[..., Any]) -> Callable[..., Any]:
    at = int(hasattr(original, "jinja_pass_arg"))

    @wraps(original)
    def prepared(*args: Any, **kwargs: Any) -> Any:
        return original(*args[:at], prepare(args[at]), *args[at + 1 :], **kwargs)

    return prepared


@jinja2.pass_environment
def _join(environment: jinja2.Environment, items: Any, d: Any = "", attribute: str | int | None = None) -> str:
    return as_text(d).join(map(as_text, map(make_attrgetter(environment, attribute), in_order(items))))


def _format(pattern: Any, *args: Any, **kwargs: Any) -> str:
    def shown(value: Any) -> Any:
        return value if hasattr(value, "__float__") and not hasattr(value, "__len__") else as_text(value)

    return as_text(pattern) % ({name: shown(value) for name, value in kwargs.items()} or tuple(map(shown, args)))
''',
"flattening": r'''"""A conversation with its roles written into the text, for clients that would drop them."""

from collections.abc import Iterator
from itertools import groupby

from .results import in_words
from .text import Json


def labelled(messages: list[Json]) -> Iterator[Json]:
    """The content in order, with a label before each turn unless the user is the only speaker."""
    has_roles = any(message["role"] != "user" for message in messages)
    for role, turn in groupby(messages, key=lambda message: message["role"]):
        if has_roles:
            yield {"type": "text", "text": f"[{role}]"}
        yield from (message["content"] for message in turn)


def flattened(messages: list[Json]) -> list[Json]:
    text = "\n\n".join(map(in_words, labelled(messages)))
    return [{"role": "user", "content": {"type": "text", "text": text}}] if text else []
''',
"folder": r'''"""The folder that an author's paths start from, and the files that may be read in it."""

import io
import os
import posixpath
from pathlib import Path, PureWindowsPath
from urllib.parse import quote

from mcp.shared.path_security import is_absolute_path

from .errors import DefinitionError, Fault, InvalidArgument, quoted
from .limits import size_text
from .media import is_binary

FILES_URI = "resource://files/"


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.packed: dict[str, bytes] = {}
        """Files that an export carries, which stand in for those on disk."""

    def here(self, *parts: str | os.PathLike[str]) -> Path:
        """That path in the notebook's folder, or the folder; in an export, under the root."""
        return self.path.joinpath(*parts)

    def glob(self, pattern: str) -> list[str]:
        """Matching files, less the hidden ones that the pattern does not ask for."""
        if pattern.endswith("**") or (self.path / pattern).is_dir():
            pattern = posixpath.join(pattern.removesuffix("**"), "**/*")
        hidden = [part for part in pattern.split("/") if part.startswith(".")]
        found = (path.relative_to(self.path) for path in self.path.glob(pattern) if path.is_file())
        return sorted(
            path.as_posix()
            for path in found
            if all(any(Path(part).match(asked) for asked in hidden) for part in path.parts if part.startswith("."))
        )

    def literal_bytes(self, name: str, limit: int) -> bytes:
        """A file that the author named."""
        if name in self.packed:
            return self.packed[name]
        if not (self.path / name).is_file():
            raise Fault(f"there is no file {name!r}. The path starts from the notebook's folder.")
        return _read(self.path / name, name, limit)

    def chosen_bytes(self, name: str, within: str, limit: int) -> bytes:
        """A file that a client may have named. One refusal for all causes, so that it reveals nothing."""
        refusal = InvalidArgument(
            f"{quoted(name)} is not a file within {within!r}. "
            f"Give a path such as {posixpath.normpath(f'{within}/name.md')!r}, with no part that starts with a dot."
        )
        below = name.removeprefix(f"{within}/").replace("\\", "/")
        if is_absolute_path(name) or _has_hidden_part(below):
            raise refusal
        try:
            path = (self.path / name).resolve(strict=True)
            inside = path.relative_to((self.path / within).resolve())
        except (OSError, ValueError, RuntimeError):
            raise refusal from None
        if _has_hidden_part(inside.as_posix()) or not path.is_file():
            raise refusal
        return _read(path, name, limit)


def _has_hidden_part(path: str) -> bool:
    return any(part.startswith(".") for part in path.split("/"))


def _read(path: Path, name: str, limit: int) -> bytes:
    if path.stat().st_size > limit:
        raise Fault(f"the file {name!r} is over the limit of {size_text(limit)}.")
    return path.read_bytes()


def file_content(name: str, data: bytes, mime: str) -> str | bytes:
    if is_binary(mime):
        return data
    try:
        return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()
    except UnicodeDecodeError:
        mend = 'Save it as UTF-8, or give it a binary type such as mime="application/octet-stream".'
        raise Fault(f"the file {name!r} is not UTF-8 text. {mend}") from None


def relative_path(path: str) -> str:
    """An author's path in the one spelling that is packed and served."""
    if is_absolute_path(path):
        raise DefinitionError(f"{path!r} is an absolute path. Give it relative to the notebook's folder.")
    return posixpath.normpath(PureWindowsPath(path).as_posix())


def file_uri(name: str) -> str:
    return FILES_URI + quote(name, errors="replace")


NOTEBOOK_FOLDER = Folder(Path.cwd())
here = NOTEBOOK_FOLDER.here
''',
"functions": r'''"""Reads the declarations and descriptions off an author's function."""

import inspect
import re
from collections.abc import Callable, Mapping
from textwrap import indent
from typing import Annotated, Any

from .errors import DefinitionError
from .sources import call_by_name
from .value_types import read_type

_ARGS_SECTION = re.compile(r"^([ \t]*)(?:Args|Arguments):[ \t]*\n((?:\1[ \t]+\S.*\n|[ \t]*\n)*)", re.MULTILINE)
_ARGS_ENTRY = re.compile(r"^(\w+)(?: *\(.*?\))?:(.*(?:\n[ \t].*|\n$)*)", re.MULTILINE)


class AuthorFunction:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.name: str = getattr(function, "__name__", "")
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
''',
"handlers": '''\
"""The answers to MCP requests. Clients, previews and `kit.get` all come through here."""

import math
from collections.abc import Callable
from functools import partial

from .arguments import Signature
from .bounded import MOST_ARGUMENT_BYTES
from .composing import Composer
from .errors import InvalidArgument, hint, quoted, reply_for, shorten
from .limits import size_text
from .prompts import Prompt
from .registry import Registry, file_listing
from .text import Json, byte_size, mended, present
from .workers import Call

LISTS = {"prompts/list": "prompts", "resources/list": "resources", "resources/templates/list": "resourceTemplates"}
"""Each method that lists, and the key of its entries."""


class Handlers:
    def __init__(self, registry: Registry) -> None:
        self.registry = registry
        self.on_author_request: Callable[[str, Json], None] | None = None
        """Told of each `kit.get` and `kit.complete`."""
        self._methods: dict[str, Callable[[Json], Json]] = {
            "prompts/list": self._list_prompts,
            "prompts/get": self._get_prompt,
            "completion/complete": self._complete,
            "resources/list": self._list_resources,
            "resources/templates/list": self._list_templates,
            "resources/read": self._read_resource,
        }

    def request(self, method: str, params: Json | None = None, *, patience: float = math.inf) -> Json:
        """The result, as it goes on the wire. An error reply is a `RequestError`.

        `patience` lowers the limit on a render, for this request alone.
        """
        started = self._start(method, params or {}, patience)
        return started.result() if isinstance(started, Call) else started

    async def answer(self, method: str, params: Json) -> Json:
        """The same, without holding up the event loop."""
        started = self._start(method, params)
        return await started.outcome() if isinstance(started, Call) else started

    def _start(self, method: str, params: Json, patience: float = math.inf) -> Json | Call[Json]:
        limits = self.registry.limits
        size = byte_size([params.get(key) for key in ("arguments", "argument", "context", "uri")])
        if size > limits.argument_bytes:
            raise InvalidArgument(f"The arguments are over the limit of {size_text(limits.argument_bytes)}.")
        prompt = self.registry.prompts.get(params["name"]) if method == "prompts/get" else None
        if prompt and size <= MOST_ARGUMENT_BYTES and prompt.is_bounded:
            try:
                return self._finish(self._render(prompt, params))
            except Exception as error:
                raise reply_for(error, self._subject(method, params)) from None
        seconds = limits.completion_seconds if method == "completion/complete" else min(limits.render_seconds, patience)
        resource = self.registry.matching(params["uri"]) if method == "resources/read" else None
        work = partial(self._answer, method, params)
        return Call(self._subject(method, params), work, seconds, owner=resource.uri if resource else None)

    def _subject(self, method: str, params: Json) -> str:
        if method == "prompts/get":
            return f"Prompt {quoted(params['name'])}"
        if method == "completion/complete":
            target = params["ref"].get("name") or params["ref"].get("uri", "")
            return f"Completing {quoted(params['argument']['name'])} of {quoted(target)}"
        return f"Resource {quoted(params['uri'])}" if method == "resources/read" else shorten(method, 40)

    def _answer(self, method: str, params: Json) -> Json:
        result = self._methods[method](params)
        return mended(result) if method.endswith("/list") else self._finish(result)

    def _finish(self, result: Json) -> Json:
        self.registry.limits.check_result(byte_size(result))
        return mended(result)

    def _list_prompts(self, params: Json) -> Json:
        # One page, since several clients read only the first.
        return {"prompts": [prompt.listing() for _, prompt in sorted(self.registry.prompts.items())]}

    def _get_prompt(self, params: Json) -> Json:
        return self._render(self.registry.prompt(params["name"]), params)

    def _render(self, prompt: Prompt, params: Json) -> Json:
        values = prompt.bind(params.get("arguments") or {})
        messages = prompt.messages(values, Composer(prompt.home, prompt.name))
        return present(description=prompt.description, messages=messages)

    def _complete(self, params: Json) -> Json:
        others = (params.get("context") or {}).get("arguments") or {}
        argument = params["argument"]
        return {"completion": self._signature(params["ref"]).complete(argument["name"], argument["value"], others)}

    def signature_of(self, name_or_uri: str) -> Signature:
        return self.start_signature(name_or_uri).result()

    def start_signature(self, name_or_uri: str) -> Call[Signature]:
        """For forms and checks. A declaration can run author code, so this is guarded like a request."""
        work = partial(self._signature, reference(name_or_uri))
        return Call(quoted(name_or_uri), work, self.registry.limits.completion_seconds)

    def _signature(self, ref: Json) -> Signature:
        if ref["type"] == "ref/prompt":
            return self.registry.prompt(ref["name"]).signature()
        resource = self.registry.resources.get(ref["uri"])
        if resource and resource.public:
            return resource.signature
        templates = [each.uri for each in self.registry.public_resources() if each.is_template]
        mend = hint(ref["uri"], templates, "resource templates")
        raise InvalidArgument(f"Unknown resource template {quoted(ref['uri'])}. {mend}")

    def _list_resources(self, params: Json) -> Json:
        fixed = [each.listing() for each in self.registry.public_resources() if not each.is_template]
        return {"resources": fixed + [file_listing(*each) for each in self.registry.template_files().items()]}

    def _list_templates(self, params: Json) -> Json:
        return {"resourceTemplates": [each.listing() for each in self.registry.public_resources() if each.is_template]}

    def _read_resource(self, params: Json) -> Json:
        return {"contents": [self.registry.read(params["uri"]).wire()]}


def target_of(listing: Json) -> str:
    """What a request calls a listed prompt or resource."""
    return str(listing.get("uri") or listing.get("uriTemplate") or listing["name"])


def target_asked(params: Json) -> str:
    """The prompt or resource that a get, a read or a completion is about."""
    return target_of(params.get("ref", params))


def reference(name_or_uri: str) -> Json:
    """What a completion request calls a prompt or a resource template. Only a URI has a colon."""
    if ":" in name_or_uri:
        return {"type": "ref/resource", "uri": name_or_uri}
    return {"type": "ref/prompt", "name": name_or_uri}


def completion_params(target: str, argument: str, typed: str, others: dict[str, str]) -> Json:
    params: Json = {"ref": reference(target), "argument": {"name": argument, "value": typed}}
    return params | ({"context": {"arguments": others}} if others else {})
''',
"http": r'''"""Serves over Streamable HTTP, behind the checks on who may ask."""

import asyncio
import hmac
import ipaddress
import json
import os
import socket
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import uvicorn
from mcp.server.transport_security import TransportSecuritySettings
from mcp.types import INVALID_PARAMS, INVALID_REQUEST
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .errors import KitError
from .limits import MIB, size_text
from .server import KitServer
from .stopping import also_on_stop_signals

LOOPBACK = "127.0.0.1"
PATH = "/mcp"
_LOOPBACK_NAMES = (LOOPBACK, "localhost", "[::1]")
_NEEDS_TOKEN = "Serving beyond loopback needs a token. Set PROMPT_KIT_TOKEN, or if something else guards the server,"


@dataclass(frozen=True)
class Access:
    token: str
    allowed_hosts: tuple[str, ...]
    no_auth: bool

    @classmethod
    def read(cls, allowed_hosts: Iterable[str] = (), no_auth: bool = False) -> "Access":
        """From the environment, with what the command line adds."""
        listed = " ".join([*allowed_hosts, os.environ.get("PROMPT_KIT_ALLOW_HOSTS", "")])
        names = tuple(listed.replace(",", " ").split())
        for name in names:
            if "/" in name or "*" in name:
                raise KitError(f"{name!r} is not a host name. Allow each name by itself, as in prompts.example.com.")
        no_auth = no_auth or os.environ.get("PROMPT_KIT_NO_AUTH") == "1"
        return cls(os.environ.get("PROMPT_KIT_TOKEN", "").strip(), names, no_auth)

    def check_binding(self, host: str) -> None:
        if host == "localhost" or _is_loopback(host):
            return
        mends = [] if self.token or self.no_auth else [f"{_NEEDS_TOKEN} give --no-auth."]
        if not self.allowed_hosts:
            mends.append("Serving beyond loopback needs the name that clients will use: give --allow-host NAME.")
        if mends:
            raise KitError("\n".join(mends))


@lru_cache(maxsize=64)
def _is_loopback(host: str) -> bool | None:
    """None for what is no IP address."""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return None
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def _in_url(host: str) -> str:
    return f"[{host}]" if host.count(":") > 1 and not host.startswith("[") else host


class App:
    """The ASGI application."""

    def __init__(self, server: KitServer, access: Access, host: str = LOOPBACK) -> None:
        self._server, self._access, self._limits = server, access, server.handlers.registry.limits
        # JSON can take six bytes for one.
        self._most_bytes = 6 * self._limits.argument_bytes + MIB
        names = [*_LOOPBACK_NAMES, *map(_in_url, [*access.allowed_hosts, *[host] * bool(_is_loopback(host))])]
        hosts = [spelling for name in names for spelling in (name, f"{name}:*")]
        origins = [f"{scheme}://{each}" for scheme in ("http", "https") for each in hosts]
        self._inner: ASGIApp = server.streamable_http_app(
            streamable_http_path=PATH,
            json_response=True,
            stateless_http=server.stateless,
            max_request_body_size=self._most_bytes,
            transport_security=TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=origins),
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" and self._server.stateless:
            loop = asyncio.get_running_loop()
            with also_on_stop_signals(lambda: loop.call_soon_threadsafe(self._end_streams)):
                return await self._inner(scope, receive, send)
        if scope["type"] != "http":
            return await self._inner(scope, receive, send)
        # The SDK's checks all lie behind its one route, and the layers that find that route cost a tenth of a request.
        app = self._server.session_manager.handle_request if scope["path"] == PATH else self._inner
        headers = dict(scope["headers"])
        if b"content-length" not in headers:
            send = self._naming_the_limit(scope, receive, send)
        return await (self._refusal(scope, headers) or app)(scope, receive, send)

    def _end_streams(self) -> None:
        """Uvicorn waits for every stream before it tells an app that it is stopping. A client may listen anew."""
        self._server.listeners.close()
        asyncio.get_running_loop().call_later(0.1, self._end_streams)

    def _refusal(self, scope: Scope, headers: dict[bytes, bytes]) -> Response | None:
        if self._access.token:
            scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
            if not (scheme.lower() == b"bearer" and hmac.compare_digest(token.strip(), self._access.token.encode())):
                return _error(401, INVALID_REQUEST, "Send the header Authorization: Bearer TOKEN.")
        elif not self._access.no_auth and _is_loopback((scope.get("server") or ("",))[0]) is False:
            # Under uvicorn the binding is not the kit's to refuse, and anyone can send Host: localhost.
            return _error(403, INVALID_REQUEST, f"{_NEEDS_TOKEN} PROMPT_KIT_NO_AUTH=1.")
        length = headers.get(b"content-length", b"")
        return self._too_long() if length.isdigit() and int(length) > self._most_bytes else None

    def _too_long(self) -> Response:
        limit = size_text(self._limits.argument_bytes)
        return _error(413, INVALID_PARAMS, f"The arguments are over the limit of {limit}.")

    def _naming_the_limit(self, scope: Scope, receive: Receive, send: Send) -> Send:
        """The SDK measures a body that comes in chunks, but its refusal is no JSON-RPC error."""
        is_replaced = False

        async def reworded(message: Message) -> None:
            nonlocal is_replaced
            if message.get("status") == 413:
                is_replaced = True
                await self._too_long()(scope, receive, send)
            elif not is_replaced:
                await send(message)

        return reworded


def _error(status: int, code: int, message: str) -> Response:
    body = json.dumps({"jsonrpc": "2.0", "id": None, "error": {"code": code, "message": message}})
    return Response(body, status, {"WWW-Authenticate": "Bearer"} if status == 401 else None, "application/json")


class HttpServer(uvicorn.Server):
    """Bound once it is made, so that a port in use is an error there and then."""

    def __init__(self, server: KitServer, access: Access, host: str, port: int) -> None:
        access.check_binding(host)
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            self._socket = socket.create_server((host, port), family=family, backlog=2048)
        except OSError as error:
            reason = (error.strerror or "it is refused").partition(" (while")[0]
            raise KitError(f"Cannot listen on {_in_url(host)}:{port}: {reason}. Choose another port.") from None
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Accepted connections inherit it.
        self.port: int = self._socket.getsockname()[1]
        self.url = f"http://{_in_url(host)}:{self.port}{PATH}"
        self._server = server
        app = App(server, access, host)
        super().__init__(uvicorn.Config(app, log_config=None, access_log=False, server_header=False, lifespan="on"))

    def serve_until_stopped(self) -> None:
        self.run([self._socket])

    def stop(self) -> None:
        self.should_exit = True

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Gives open requests a second, then hangs up: uvicorn would wait on streams that never end."""
        closing = asyncio.create_task(super().shutdown(sockets))
        self._server.listeners.close()
        await self._server.finish_requests()
        await asyncio.wait([closing], timeout=0.2)  # For the last replies to go out.
        for connection in list(self.server_state.connections):
            connection.transport.close()
        self.force_exit = not (await asyncio.wait([closing], timeout=0.5))[0]
        await closing
''',
"limits": '''\
"""How much one request may take."""

import math
from dataclasses import dataclass, fields

from .errors import DefinitionError, Fault, hint

MIB = 1024 * 1024


@dataclass
class Limits:
    argument_bytes: int = 4 * MIB
    file_bytes: int = 32 * MIB
    result_bytes: int = 32 * MIB
    render_seconds: float = 30
    completion_seconds: float = 5
    partial_depth: int = 50

    def __setattr__(self, name: str, value: object) -> None:
        if name not in (names := [each.name for each in fields(self)]):
            raise DefinitionError(f"There is no limit {name!r}. {hint(name, names, 'limits')}")
        if not (isinstance(value, int | float) and 0 < value < math.inf):
            raise DefinitionError(f"kit.limits.{name} takes a number above 0, not {value!r}. To lift it, set it high.")
        super().__setattr__(name, value)

    def check_result(self, size: int) -> None:
        if size > self.result_bytes:
            raise Fault(f"the result is over the limit of {size_text(self.result_bytes)}.")


def size_text(size: int) -> str:
    for unit, scale in (("MiB", MIB), ("KiB", 1024)):
        if size >= scale:
            return f"{size / scale:.1f}".removesuffix(".0") + f" {unit}"
    return f"{size} byte{'' if size == 1 else 's'}"
''',
"media": '''\
"""MIME types by suffix. The standard library's table differs between machines, so the kit has its own."""

from pathlib import PurePosixPath

BINARY = "application/octet-stream"
PLAIN = "text/plain"

_TEXT_SUFFIXES = {
    "application/json": "json ipynb",
    "application/toml": "toml",
    "application/x-ndjson": "jsonl ndjson",
    "application/xml": "xml",
    "application/yaml": "yaml yml",
    "image/svg+xml": "svg",
    "text/css": "css",
    "text/csv": "csv",
    "text/html": "html htm",
    "text/javascript": "js mjs cjs jsx",
    "text/markdown": "md markdown mdx",
    "text/plain": "txt text log",
    "text/tab-separated-values": "tsv",
    "text/x-c": "c h",
    "text/x-c++": "cc cpp hpp",
    "text/x-diff": "diff patch",
    "text/x-go": "go",
    "text/x-java": "java",
    "text/x-python": "py pyi",
    "text/x-rst": "rst",
    "text/x-ruby": "rb",
    "text/x-rust": "rs",
    "text/x-shellscript": "sh bash",
    "text/x-sql": "sql",
    "text/x-tex": "tex",
    "text/x-typescript": "ts tsx",
}
_BINARY_SUFFIXES = {
    BINARY: "bin pkl npy",
    "application/gzip": "gz tgz",
    "application/msword": "doc",
    "application/pdf": "pdf",
    "application/vnd.apache.parquet": "parquet",
    "application/vnd.ms-excel": "xls",
    "application/vnd.openxmlformats-officedocument.presentationml.presentation": "pptx",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": "xlsx",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": "docx",
    "application/vnd.sqlite3": "sqlite sqlite3 db",
    "application/wasm": "wasm",
    "application/x-tar": "tar",
    "application/zip": "zip",
    "audio/aac": "aac",
    "audio/flac": "flac",
    "audio/mp4": "m4a",
    "audio/mpeg": "mp3",
    "audio/ogg": "ogg oga opus",
    "audio/wav": "wav",
    "image/avif": "avif",
    "image/bmp": "bmp",
    "image/gif": "gif",
    "image/jpeg": "jpg jpeg",
    "image/png": "png",
    "image/tiff": "tif tiff",
    "image/webp": "webp",
    "image/x-icon": "ico",
    "video/mp4": "mp4",
    "video/webm": "webm",
}
_BY_SUFFIX = {
    f".{suffix}": mime for mime, suffixes in (_TEXT_SUFFIXES | _BINARY_SUFFIXES).items() for suffix in suffixes.split()
}


def mime_for(path_or_uri: str, content: str | bytes = "") -> str:
    suffix = PurePosixPath(path_or_uri.partition("?")[0]).suffix.lower()
    return _BY_SUFFIX.get(suffix) or (BINARY if isinstance(content, bytes) else PLAIN)


def is_binary(mime: str) -> bool:
    bare = mime.partition(";")[0].strip().lower()
    if bare.endswith(("+xml", "+json")):
        return False
    return bare in _BINARY_SUFFIXES or bare.startswith(("image/", "audio/", "video/", "font/", "application/vnd."))
''',
"mounting": '''\
"""Adds a collection to someone else's server: the SDK's MCPServer, or FastMCP."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

from mcp import types
from mcp.server import NotificationOptions, Server
from mcp.server.lowlevel.server import HandlerEntry

from .announcing import Announcer
from .errors import DefinitionError
from .handlers import LISTS, Handlers, target_of
from .server import METHODS, Context, as_reply, respond
from .text import Json

REQUEST: ContextVar[Context | None] = ContextVar("request", default=None)


def mount(handlers: Handlers, host: Any) -> None:
    # Neither offers a way to share the completion handler, or to learn of a session, but through its inner server.
    inner = getattr(host, "_lowlevel_server", None) or getattr(host, "_mcp_server", None)
    if not isinstance(inner, Server):
        raise DefinitionError(f"add_to() takes an MCPServer or a FastMCP server, not {type(host).__name__}.")
    is_fastmcp = hasattr(host, "add_provider")
    if is_fastmcp:
        from .fastmcp_provider import KitProvider

        host.add_provider(KitProvider(handlers))  # So that its middleware and its checks on access apply.
        host.providers.insert(0, host.providers.pop())  # The first wins a shared name, and the kit completes it.
    _Router(handlers, inner, {"completion/complete"} if is_fastmcp else set(METHODS))
    bus = getattr(inner, "subscriptions", None) if is_fastmcp else host._subscriptions  # FastMCP 4.2.0 has none.
    _announce_changes(Announcer(handlers.registry, bus), inner)


class _Router:
    """Stands before the host's handlers, also before those that it registers later."""

    def __init__(self, handlers: Handlers, inner: Server[Any], methods: set[str]) -> None:
        self._handlers, self._methods = handlers, methods
        if inner.get_request_handler("completion/complete") is None:
            inner.add_request_handler("completion/complete", types.CompleteRequestParams, _no_completions)
        self._hosts_entry = inner.get_request_handler
        inner.get_request_handler = self._entry  # type: ignore[method-assign]

    def _entry(self, method: str) -> HandlerEntry[Any] | None:
        entry = self._hosts_entry(method)
        if entry is None or method not in METHODS:
            return entry
        return HandlerEntry(entry.params_type, partial(self._route, entry))

    async def _route(self, hosts: HandlerEntry[Any], context: Context, checked: Any) -> Any:
        method, params = context.method, dict(context.params or {})
        if method in self._methods and self._is_ours(method, params):
            ours = as_reply(method, await respond(self._handlers, context, method, params))
            return _joined(LISTS[method], ours, await hosts.handler(context, checked)) if method in LISTS else ours
        reset = REQUEST.set(context)
        try:
            return await hosts.handler(context, checked)
        finally:
            REQUEST.reset(reset)

    def _is_ours(self, method: str, params: Json) -> bool:
        registry = self._handlers.registry
        if method in LISTS:
            return not params.get("cursor")
        if method == "resources/read":
            return registry.serves(params["uri"])
        target = params.get("ref", params)
        resource = registry.resources.get(target.get("uri", ""))
        return target.get("name") in registry.prompts or bool(resource and resource.public)


async def _no_completions(_context: Context, _params: Any) -> Json:
    return as_reply("completion/complete", {"completion": {"values": []}})


def _joined(key: str, ours: Json, theirs: Any) -> Json:
    """Where both have a name, the kit's entry is listed, since the kit answers for it."""
    page: Json = (
        theirs if isinstance(theirs, dict) else theirs.model_dump(by_alias=True, mode="json", exclude_none=True)
    )
    taken = set(map(target_of, ours[key]))
    return page | {key: [entry for entry in page[key] if target_of(entry) not in taken] + ours[key]}


def _announce_changes(announcer: Announcer, inner: Server[Any]) -> None:
    hosts_lifespan, hosts_options = inner.lifespan, inner.create_initialization_options
    hosts_greeting = inner.get_notification_handler("notifications/initialized")

    @asynccontextmanager
    async def lifespan(server: Server[Any]) -> AsyncIterator[Any]:
        async with hosts_lifespan(server) as state:
            with announcer.running():
                yield state

    async def greet(context: Context, params: Any) -> None:
        await announcer.greet(context)
        if hosts_greeting:
            await hosts_greeting.handler(context, params)

    def options(notification_options: NotificationOptions | None = None, *args: Any, **kwargs: Any) -> Any:
        made = hosts_options(notification_options, *args, **kwargs)
        for capability in filter(None, [made.capabilities.prompts, made.capabilities.resources]):
            capability.list_changed = True
        return made

    inner.lifespan = lifespan
    inner.create_initialization_options = options  # type: ignore[method-assign]
    inner.add_notification_handler("notifications/initialized", types.NotificationParams, greet)
''',
"program": '''\
"""An exported file's own `prompt_kit`: the public names, tied to that file, and its command line."""

import argparse
import base64
import os
import sys
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from . import api
from .collection import Collection, handlers_of
from .errors import KitError
from .folder import Folder
from .media import mime_for
from .server import KitServer
from .sources import Files
from .stdio import claim_wire, serve_stdio
from .stopping import exit_soon, on_stop_signals


class Program:
    def __init__(self, module: str, file: str, notebook_folder: str) -> None:
        """`notebook_folder` is that folder as seen from the file."""
        path = Path(file).resolve()
        is_main = module == "__main__"
        self._options = _read_options(None if is_main else [])
        self._wire = claim_wire() if is_main and not self._options.http else None
        self._folder = folder = Folder(_root(self._options.root, path.parent, notebook_folder))

        class RootedCollection(Collection):
            _folder = folder

        vars(self).update({name: getattr(api, name) for name in api.__all__}, Annotated=Annotated, Literal=Literal)
        self.Collection = RootedCollection
        self.here = folder.here
        self.files = partial(Files, folder=folder)
        self.kit = RootedCollection(path.stem)
        self._registry = handlers_of(self.kit).registry
        self._registry.checks_at_once = False

    def pack(self, name: str, text: str | None = None, *, encoded: str = "", mime: str | None = None) -> None:
        """Takes in a file that the export carries, as text or as base64."""
        self._folder.packed[name] = base64.b64decode(encoded) if text is None else text.encode()
        self._registry.attached_files[name] = mime or mime_for(name)

    def import_from_root(self) -> None:
        """Lets the file import the modules that lay beside its notebook."""
        sys.path.insert(0, str(self._folder.path))

    def create_app(self, *, flatten: bool = False, tools: list[str] | None = None) -> Any:
        """A stateless ASGI application, for any number of workers or replicas."""
        from .http import Access, App

        return App(KitServer(self.kit, flatten=flatten, tools=tools, stateless=True), Access.read())

    def main(self) -> None:
        try:
            server = KitServer(self.kit, flatten=self._options.flatten, tools=self._options.tools)
            if self._wire:
                serve_stdio(server, *self._wire)
            else:
                self._serve_http(server)
        except KitError as error:
            print(error.explain(), file=sys.stderr)
            raise SystemExit(2) from None
        exit_soon()

    def _serve_http(self, server: KitServer) -> None:
        from .http import Access, HttpServer

        http = HttpServer(server, Access.read(self._options.allow_host, self._options.no_auth), *self._options.http)
        on_stop_signals(http.stop)  # Uvicorn raises the signal again once it has stopped.
        print(f"Serving {server.name} at {http.url}", file=sys.stderr, flush=True)
        http.serve_until_stopped()


def _read_options(words: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description="An MCP prompt server. With no options it serves on stdio.",
        epilog="PROMPT_KIT_TOKEN sets a bearer token for HTTP.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--root", metavar="DIR", help="the folder that paths start from (or set PROMPT_KIT_ROOT)")
    add("--flatten", action="store_true", help="give each result as one user text message")
    add("--tools", metavar="NAME", nargs="*", action="extend", help="offer these prompts, or all, as tools too")
    add("--http", metavar="[HOST:]PORT", type=_address, help="serve Streamable HTTP at /mcp; on loopback by default")
    add("--allow-host", metavar="NAME", action="append", default=[], help="a name that HTTP clients use; may repeat")
    add("--no-auth", action="store_true", help="serve beyond loopback with no token")
    options = parser.parse_args(words)
    if (options.allow_host or options.no_auth) and not options.http:
        parser.error("--allow-host and --no-auth go with --http")
    return options


def _address(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not (port.isdecimal() and int(port) < 2**16):
        raise argparse.ArgumentTypeError(f"{text!r} is not a port or HOST:PORT, such as 8000 or 127.0.0.1:8000")
    return host.strip("[]") or "127.0.0.1", int(port)


def _root(option: str | None, own_folder: Path, notebook_folder: str) -> Path:
    if chosen := option or os.environ.get("PROMPT_KIT_ROOT"):
        root = Path(chosen).expanduser().resolve()
        if not root.is_dir():
            raise SystemExit(f"The root {chosen!r} is not a folder. Check --root and PROMPT_KIT_ROOT.")
        return root
    usual = (own_folder / notebook_folder).resolve()
    return usual if usual.is_dir() else own_folder
''',
"prompts": r'''"""Prompts, from a template or from a function."""

import builtins
import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import TYPE_CHECKING, Any

from .arguments import Argument, Later, Signature, now
from .bounded import is_plain_signature
from .composing import Composer
from .errors import DefinitionError, Fault, check_texts, hint, nearest
from .folder import relative_path
from .functions import AuthorFunction
from .media import mime_for
from .sandbox import missing_partial
from .template_names import Needs, needs_of
from .template_parser import RAW_MEND
from .templates import Template
from .text import Json, as_arguments, present

if TYPE_CHECKING:
    from .registry import Registry

RESERVED_NAMES = {"self", "not", "true", "false", "none", "True", "False", "None"}


def check_name(name: Any) -> str:
    if isinstance(name, str) and re.fullmatch(r"[A-Za-z0-9_][A-Za-z0-9_.-]*", name):
        return name
    plain = unicodedata.normalize("NFKD", str(name)).encode("ascii", "ignore").decode().lower()
    suggestion = re.sub(r"[^a-z0-9_.]+", "-", plain).strip("-.") or "my-prompt"
    raise DefinitionError(f"{name!r} is not a valid name: use letters, digits, _, . and -. Try {suggestion}.")


def check_variable(name: Any) -> None:
    if not isinstance(name, str) or not name.isidentifier() or name in RESERVED_NAMES:
        mend = re.sub(r"\W|^(?=\d)", "_", str(name)) + ("_" if name in RESERVED_NAMES else "")
        raise DefinitionError(f"A template cannot use the name {name!r}. Call it {mend}.", argument=name)


@dataclass(kw_only=True, eq=False)
class Prompt(ABC):
    home: "Registry"
    name: str
    title: str | None = None
    description: str | None = None
    icon: str | None = None
    examples: list[dict[str, str]] = field(default_factory=list)
    _signature: Signature | None = None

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
    def ingredients(self) -> Any:
        """The author's text or function, for comparing it with an export's."""

    def bind(self, given: Mapping[str, str]) -> dict[str, Any]:
        return self.signature().bind(given)

    def check(self) -> None:
        """Raises for any mistake that shows without a request."""
        signature = self.signature()
        signature.check()
        for example in self.examples:
            self.check_example(example, signature)
        try:
            self._icons()
        except Fault as error:
            raise DefinitionError(f"The icon cannot be read: {error.message}") from None

    def check_example(self, example: Mapping[str, str], signature: Signature) -> None:
        for name in example:
            if name not in signature.arguments:
                mend = hint(name, signature.arguments, "arguments")
                raise DefinitionError(f"An example gives {name!r}, which is not an argument. {mend}")

    @property
    def is_bounded(self) -> bool:
        """Whether a request with small arguments is sure to end quickly, and to run none of the author's code."""
        return False

    def listed_arguments(self) -> list[Argument]:
        # One broken prompt must not empty the list. A request for it says what is wrong.
        try:
            signature: Signature | None = self.signature()
        except Exception:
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
        return present(name=self.name, title=self.title, description=self.description, arguments=arguments, icons=icons)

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


def read_examples(examples: Iterable[Mapping[str, Any]] | None) -> list[dict[str, str]]:
    listed = list(examples or ())
    if not all(isinstance(example, Mapping) for example in listed):
        raise DefinitionError('examples= takes a list of dicts, as in [{"language": "python"}].')
    return [as_arguments(dict(example)) for example in listed]


@dataclass(kw_only=True, eq=False)
class FunctionPrompt(Prompt):
    function: AuthorFunction

    def signature(self) -> Signature:
        self._signature = self._signature or Signature(self.label, self.function.declarations)
        return self._signature

    def messages(self, values: dict[str, Any], composer: Composer) -> list[Json]:
        return list(composer.messages(self.function(values)))

    def ingredients(self) -> Any:
        return self.function.function


def _declare_it(name: str) -> str | None:
    return None


@dataclass(kw_only=True, eq=False)
class TemplatePrompt(Prompt):
    template: Template
    declarations: Mapping[str, Any] | None = None
    """None: each free variable is a required string."""
    globals: Mapping[str, Any] = field(default_factory=dict)
    _needs: tuple[int, Needs] | None = None

    @property
    def is_bounded(self) -> bool:
        if self.globals or not self.template.is_known_plain or self._signature is None or self._declares_later:
            return False
        return is_plain_signature(self._signature)

    @cached_property
    def _declares_later(self) -> bool:
        return any(isinstance(each, Later) for each in (self.declarations or {}).values())

    def needs(self) -> Needs:
        edition = self.home.partials_edition
        if self._needs is None or self._needs[0] != edition:
            self._needs = edition, needs_of(self.template, self.home.find_partial)
        return self._needs[1]

    def signature(self) -> Signature:
        declarations = self.declarations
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

    def check_variables(self, mend_for: Callable[[str], str | None] = _declare_it) -> None:
        if self.declarations is None:
            return
        known = [*self.declarations, *self.globals]
        for name, place in self.needs().variables.items():
            if name not in known:
                match = nearest(name, known)
                is_builtin = name in self.needs().called and hasattr(builtins, name)
                as_builtin = f"To call Python's {name}(), add `global {name}` to the header." if is_builtin else None
                mends = [mend_for(name) or as_builtin, f"Did you mean {match!r}?" if match else None]
                mend = " ".join(filter(None, mends)) or f"Declare it as an argument, as in `{name}: str`. {RAW_MEND}"
                raise DefinitionError(f"{name!r} is not declared. {mend}", place)

    def check_partials(self) -> None:
        for name, place in self.needs().missing_partials.items():
            raise DefinitionError(missing_partial(name, self.home.partials), place)

    def messages(self, values: dict[str, Any], composer: Composer) -> list[Json]:
        self.check_variables()  # A partial may have changed since the definition.
        variables = {name: now(value) for name, value in self.globals.items()}
        variables.update((name, _plain(value)) for name, value in values.items())
        return self.template.render(variables, composer)

    def ingredients(self) -> Any:
        return self.template.ingredients()


def _plain(value: Any) -> Any:
    """A template gets an Enum's value, not its member."""
    if type(value) in (list, tuple, set, frozenset):
        return type(value)(_plain(item) for item in value)
    return value.value if isinstance(value, Enum) else value
''',
"ranking": '''\
"""Matches typed text against a source's values."""

import re

from .text import Json

MOST_VALUES = 100


def ranked(values: list[str], typed: str) -> list[str]:
    """Exact matches, then prefixes, substrings and subsequences, each in the source's order."""
    wanted = typed.casefold()
    if not wanted:
        return values
    if not any(len(value.casefold()) >= len(wanted) for value in values):
        return []  # Spares a long paste the making of its pattern.
    # Possessive, because a backtracking pattern is some twenty times slower on misses.
    scattered = re.compile("".join(f"[^{letter}]*+{letter}" for letter in map(re.escape, wanted))).match
    exact, prefixes, substrings, subsequences = [], [], [], []
    for value in values:
        text = value.casefold()  # One at a time: memory for them all costs more than the folding.
        if wanted not in text:
            if scattered(text):
                subsequences.append(value)
        elif not text.startswith(wanted):
            substrings.append(value)
        elif text == wanted:
            exact.append(value)
        else:
            prefixes.append(value)
    return [*exact, *prefixes, *substrings, *subsequences]


def completion(matches: list[str], before: str = "") -> Json:
    values = [before + match for match in matches[:MOST_VALUES]]
    return {"values": values, "total": len(matches), "hasMore": len(matches) > MOST_VALUES}
''',
"refreshing": '''\
"""Prompts that follow the project's state: a function that is asked for them again and again."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from .errors import RequestError
from .prompts import Prompt, TemplatePrompt
from .registry import CELL_KINDS, Key, Kind, Registry
from .resources import Resource
from .templates import Template
from .workers import Call

Made = dict[Key, tuple[Any, Any]]
"""Each definition, and what of it a client could notice."""


class Refresher:
    def __init__(self, registry: Registry, name: str, produce: Callable[[], Registry], every: float) -> None:
        self._registry, self._name, self._produce, self._every = registry, name, produce, every
        earlier = registry.refreshers.get(name)
        self._made: Made = earlier._made if earlier else {}
        self._hidden: dict[Key, Any] = earlier._hidden if earlier else {}
        """The written definitions whose names it has taken, until it lets go of them."""
        self._is_polled = False
        self._logged: str | None = None

    def begin(self) -> None:
        """An author sees a first failure. A server starts without these prompts, and tries again."""
        try:
            made = self._ask().result()
        except RequestError as error:
            if self._registry.checks_at_once:
                raise
            self._log_once(error)
            made = self._made
        self._apply(made)
        self._registry.put("refresher", self._name, self)

    async def keep_fresh(self) -> None:
        if self._is_polled:
            return
        self._is_polled = True
        try:
            while True:
                await asyncio.sleep(self._every)
                if not self._is_current:
                    return
                try:
                    made = await self._ask().outcome()
                except RequestError as error:
                    self._log_once(error)
                else:
                    self._logged = None
                    if self._is_current:
                        self._apply(made)
        finally:
            self._is_polled = False

    def retire(self) -> None:
        self._apply({})

    def _log_once(self, error: RequestError) -> None:
        if self._logged != error.explain():
            self._logged = error.explain()
            error.log()

    @property
    def _is_current(self) -> bool:
        return self._registry.refreshers.get(self._name) is self

    def _ask(self) -> Call[Made]:
        return Call(f"Refreshing with {self._name}()", self._adopt, self._registry.limits.render_seconds)

    def _adopt(self) -> Made:
        returned = self._produce()
        made: Made = {}
        for kind in reversed(CELL_KINDS):  # Prompts last, so that what they use is there before them.
            for name, definition in list(returned.table(kind).items()):
                adopted = replace(definition, home=self._registry) if isinstance(definition, Prompt) else definition
                made[kind, name] = adopted, _outward(definition)
        return made

    def _apply(self, made: Made) -> None:
        before, self._made = self._made, made
        for (kind, name), (definition, outward) in made.items():
            table = self._registry.table(kind)
            earlier, outward_before = before.get((kind, name), (None, None))
            if outward == outward_before and table.get(name) is earlier:
                table[name] = definition  # Its globals and functions may be newer.
            else:
                if (other := table.get(name)) is not earlier and not self._is_refreshed((kind, name), other):
                    self._hidden[kind, name] = other
                self._registry.put(kind, name, definition)
        for (kind, name), (definition, _) in before.items():
            if (kind, name) not in made:
                self._let_go(kind, name, definition)

    def _is_refreshed(self, key: Key, definition: Any) -> bool:
        """Another refresher's definition must not come back: that one may have dropped it by then."""
        others = list(self._registry.refreshers.values())
        return any(key in each._made and each._made[key][0] is definition for each in others)

    def _let_go(self, kind: Kind, name: str, definition: Any) -> None:
        hidden = self._hidden.pop((kind, name), None)
        if self._registry.table(kind).get(name) is not definition:
            return
        if hidden:
            self._registry.put(kind, name, hidden)
        else:
            self._registry.remove(name, kind)


def _outward(definition: Prompt | Resource | Template) -> Any:
    if isinstance(definition, Template):
        return definition.text
    return definition.listing(), definition.template.text if isinstance(definition, TemplatePrompt) else None
''',
"registry": r'''"""What a collection holds, and who is told when that changes."""

import itertools
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import unquote

from .errors import DefinitionError, InvalidArgument, hint, quoted
from .folder import FILES_URI, Folder, file_content, file_uri
from .limits import Limits
from .prompts import Prompt, TemplatePrompt
from .resources import Contents, Resource
from .templates import Template
from .text import Json

if TYPE_CHECKING:
    from .refreshing import Refresher

Kind = Literal["prompt", "resource", "partial", "refresher"]
Key = tuple[Kind, str]
CELL_KINDS: tuple[Kind, ...] = ("prompt", "resource", "partial")
KINDS: tuple[Kind, ...] = (*CELL_KINDS, "refresher")

_editions = itertools.count()


@dataclass(frozen=True)
class Change:
    kind: Kind
    name: str
    removed: bool = False


class Registry:
    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.limits = Limits()
        self.prompts: dict[str, Prompt] = {}
        self.resources: dict[str, Resource] = {}
        self.partials: dict[str, Template] = {}
        self.refreshers: dict[str, Refresher] = {}
        self.partials_edition = next(_editions)
        self.attached_files: dict[str, str] = {}
        """The literal files that results have held. Those of a function are not known any sooner."""
        self.checks_at_once = True
        """An export was checked when it was written, and starts faster without."""
        self.watchers: list[Callable[[Change], None]] = []

    def table(self, kind: Kind) -> dict[str, Any]:
        table: dict[str, Any] = getattr(self, f"{kind}s")
        return table

    def put(self, kind: Kind, name: str, definition: Any) -> None:
        self.table(kind)[name] = definition
        self._tell(Change(kind, name))

    def add_prompt(self, prompt: Prompt) -> None:
        if self.checks_at_once:
            prompt.check()
        self.put("prompt", prompt.name, prompt)

    def add_resource(self, resource: Resource) -> None:
        if self.checks_at_once:
            resource.signature.check()
        self.put("resource", resource.uri, resource)

    def add_partial(self, name: str, template: Template) -> None:
        if self.checks_at_once:
            _ = template.compiled
        self.put("partial", name, template)

    def remove(self, name: str, kind: Kind | None = None) -> Kind:
        for each in [kind] if kind else KINDS:
            if definition := self.table(each).pop(name, None):
                if each == "refresher":
                    definition.retire()
                self._tell(Change(each, name, removed=True))
                return each
        known = [known for each in KINDS for known in self.table(each)]
        raise DefinitionError(f"There is no prompt, resource or partial {name!r}. {hint(name, known, 'definitions')}")

    def _tell(self, change: Change) -> None:
        if change.kind == "partial":
            self.partials_edition = next(_editions)
        for watcher in list(self.watchers):
            watcher(change)

    def prompt(self, name: str) -> Prompt:
        if prompt := self.prompts.get(name):
            return prompt
        raise InvalidArgument(f"Unknown prompt {quoted(name)}. {hint(name, sorted(self.prompts), 'prompts')}")

    def find_partial(self, name: str) -> Template | None:
        return self.partials.get(name)

    def public_resources(self) -> list[Resource]:
        return [resource for _, resource in sorted(self.resources.items()) if resource.public]

    def templates(self) -> list[Template]:
        """Those of the prompts, then the partials, each by name."""
        own = [each.template for _, each in sorted(self.prompts.items()) if isinstance(each, TemplatePrompt)]
        return own + [each for _, each in sorted(self.partials.items())]

    def template_files(self) -> dict[str, str]:
        return files_named(self.templates())

    def read_file(self, name: str, mime: str) -> Contents:
        data = self.folder.literal_bytes(name, self.limits.file_bytes)
        return Contents(file_uri(name), mime, file_content(name, data, mime))

    def read(self, uri: str, *, embedding: bool = False) -> Contents:
        found = self._locate(uri, embedding=embedding)
        return found.read(uri) if isinstance(found, Resource) else self.read_file(*found)

    def serves(self, uri: str) -> bool:
        try:
            self._locate(uri, embedding=False)
        except InvalidArgument:
            return False
        return True

    def describe(self, uri: str) -> Json:
        """A link to a resource that a client can read."""
        found = self._locate(uri, embedding=False)
        if not isinstance(found, Resource):
            return file_listing(*found)
        found.values(uri)
        return {name: value for name, value in found.listing().items() if name != "uriTemplate"} | {"uri": uri}

    def _locate(self, uri: str, *, embedding: bool) -> Resource | tuple[str, str]:
        resource = self.matching(uri)
        if resource and (resource.public or embedding):
            return resource
        if uri.startswith(FILES_URI):
            name = unquote(uri.removeprefix(FILES_URI))
            if mime := self.template_files().get(name) or self.attached_files.get(name):
                return name, mime
        mend = hint(uri, [each.uri for each in self.public_resources()], "resources")
        if embedding and ":" not in uri:
            mend += f" For a file, write file={quoted(uri)}."
        raise InvalidArgument(f"Unknown resource {quoted(uri)}. {mend}", {"uri": uri})

    def matching(self, uri: str) -> Resource | None:
        """A fixed resource, else the template with the most literal text: never a matter of which came first."""
        if (fixed := self.resources.get(uri)) and not fixed.is_template:
            return fixed
        matches = [each for each in list(self.resources.values()) if each.pattern.match(uri) is not None]
        return max(matches, key=lambda each: (len(re.sub(r"\{.*?\}", "", each.uri)), each.uri), default=None)


def files_named(templates: list[Template]) -> dict[str, str]:
    """The literal files that tags name, with their types."""
    files: dict[str, str] = {}
    for template in templates:
        with suppress(DefinitionError):
            files |= {name: mime for name, (mime, _) in template.files.items()}
    return dict(sorted(files.items()))


def file_listing(name: str, mime: str) -> Json:
    return {"uri": file_uri(name), "name": name, "mimeType": mime}
''',
"resources": r'''"""Resources and resource templates."""

import base64
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from mcp import UriTemplate
from mcp.shared.uri_template import InvalidUriTemplate

from .arguments import Signature
from .errors import DefinitionError, Fault, check_texts
from .functions import AuthorFunction
from .media import PLAIN, is_binary, mime_for
from .text import Json, as_typed, present


@dataclass(frozen=True)
class Contents:
    uri: str
    mime: str
    data: str | bytes

    @property
    def base64(self) -> str:
        raw = self.data.encode("utf-8", "replace") if isinstance(self.data, str) else self.data
        return base64.b64encode(raw).decode()

    def wire(self) -> Json:
        body = {"text": self.data} if isinstance(self.data, str) else {"blob": self.base64}
        return {"uri": self.uri, "mimeType": self.mime, **body}


class Resource:
    """Fixed text, or a function of the variables in its URI."""

    def __init__(
        self,
        uri: str,
        content: str | Callable[..., Any],
        *,
        mime: str | None = None,
        name: str | None = None,
        description: str | None = None,
        public: bool = True,
    ) -> None:
        if not isinstance(uri, str) or not re.fullmatch(r"[A-Za-z][A-Za-z0-9+.-]*:\S+", uri):
            raise DefinitionError(
                f"{uri!r:.80} is not a URI. Give it a scheme and no spaces, as in docs://style-guide."
            )
        if not (isinstance(content, str) or callable(content)):
            raise DefinitionError(f"The text of {uri!r} is {type(content).__name__}. For bytes, use @kit.resource.")
        check_texts(repr(uri), mime=mime, name=name, description=description)
        self.uri, self.mime, self.public = uri, mime, public
        self.pattern = parse_uri(uri)
        self._content = content if isinstance(content, str) else AuthorFunction(content)
        function = None if isinstance(self._content, str) else self._content
        self.name = name or (function and function.name) or uri.partition(":")[2].strip("/")
        self.description = description or (function.description if function else None)
        self.signature = Signature(f"resource {uri!r}", function.declarations if function else {})
        self._check_variables(function)

    def _check_variables(self, function: AuthorFunction | None) -> None:
        variables = self.pattern.variable_names
        for name in variables:
            if not function:
                raise DefinitionError(f"Fixed text cannot fill {{{name}}}. Use @kit.resource on a function.")
            if name not in self.signature.arguments:
                raise DefinitionError(f"The URI has {{{name}}}. Add a parameter {name!r} to {function.name}().")
        for name, argument in self.signature.arguments.items():
            if argument.required and name not in variables:
                raise DefinitionError(f"Nothing fills the parameter {name!r}. Add {{{name}}} to the URI, or a default.")

    @property
    def is_template(self) -> bool:
        return bool(self.pattern.variable_names)

    def listing(self) -> Json:
        address = {"uriTemplate" if self.is_template else "uri": self.uri}
        mime = self.mime or (mime_for(self.uri) if isinstance(self._content, str) else None)
        return address | present(name=self.name, description=self.description, mimeType=mime)

    def ingredients(self) -> Any:
        return self._content if isinstance(self._content, str) else self._content.function

    def values(self, uri: str) -> dict[str, Any]:
        """The checked variables of a URI that this resource matches."""
        return self.signature.bind({name: as_typed(text) for name, text in (self.pattern.match(uri) or {}).items()})

    def read(self, uri: str) -> Contents:
        data = self._content if isinstance(self._content, str) else self._content(self.values(uri))
        if isinstance(data, bytearray | memoryview):
            data = bytes(data)
        if not isinstance(data, str | bytes):
            raise Fault(f"{self.name}() returned {type(data).__name__}. Return text or bytes, as json.dumps() gives.")
        by_suffix = mime_for(uri, data)
        return Contents(
            uri, self.mime or (PLAIN if isinstance(data, str) and is_binary(by_suffix) else by_suffix), data
        )


def parse_uri(uri: str) -> UriTemplate:
    try:
        return UriTemplate.parse(uri)
    except InvalidUriTemplate as error:
        raise DefinitionError(f"{uri!r} is not a URI template: {error}. Write slots as {{name}}.") from None


def fill_uri(pattern: UriTemplate, values: Mapping[str, Any]) -> str:
    slots: dict[str, str | list[str]] = {}
    for variable in pattern.variables:
        value = values.get(variable.name)
        if variable.explode and isinstance(value, list | tuple):
            slots[variable.name] = [as_typed(item) for item in value]
        elif text := as_typed(value):
            # {+path} lets ?, # and %20 through, and the resource would then read another value.
            reserved = variable.operator in ("+", "#")
            slots[variable.name] = quote(text, safe="/:@!$&'()*+,;=") if reserved else text
    uri = pattern.expand(slots)
    simple = {each.name: str(slots.get(each.name, "")) for each in pattern.variables if not each.operator}
    if len(simple) < 2 or simple.items() <= (pattern.match(uri) or {}).items():
        return uri
    # In {a}-{b}, a value's own dash would be read as the one between them, so encode that too.
    marks = {name: f"\0{index}\0" for index, name in enumerate(simple)}
    uri = pattern.expand(slots | marks)
    for name, mark in marks.items():
        uri = uri.replace(quote(mark), re.sub(r"[-._~]", lambda sign: f"%{ord(sign[0]):02X}", quote(simple[name], "")))
    return uri
''',
"results": r'''"""What `kit.get` and `kit.complete` return, and a conversation as plain text."""

from dataclasses import dataclass
from functools import cached_property

from mcp import types

from .limits import size_text
from .text import Json, byte_size, fence


@dataclass(frozen=True, repr=False)
class PromptResult:
    name: str
    arguments: dict[str, str]
    wire: Json
    """The result as a client receives it."""

    @cached_property
    def messages(self) -> list[types.PromptMessage]:
        return [types.PromptMessage.model_validate(message) for message in self.wire["messages"]]

    @property
    def text(self) -> str:
        """All the text, that of embedded resources included, with a blank line between messages."""
        texts = (text_of(message["content"]) for message in self.wire["messages"])
        return "\n\n".join(text for text in texts if text is not None)

    def __repr__(self) -> str:
        return transcript(self.wire["messages"])


@dataclass(frozen=True)
class CompletionResult:
    values: list[str]
    total: int
    has_more: bool


def body_of(content: Json) -> Json:
    """Where its text, URI and type are: an embedded resource has them one level down."""
    body: Json = content.get("resource", content)
    return body


def text_of(content: Json) -> str | None:
    text: str | None = body_of(content).get("text")
    return text


def kind_of(content: Json) -> str:
    return str(content["type"]).removeprefix("resource_")


def content_size(content: Json) -> int:
    """In bytes, before base64."""
    body = body_of(content)
    encoded = body.get("blob") or body.get("data") or ""
    return byte_size(body.get("text")) + len(encoded.rstrip("=")) * 3 // 4


def caption(content: Json) -> str:
    """One line that stands for content other than text."""
    body = body_of(content)
    kind = kind_of(content)
    facts = [body.get("uri"), body.get("mimeType"), None if kind == "link" else size_text(content_size(content))]
    return f"[{kind}: {', '.join(filter(None, facts))}]"


def in_words(content: Json) -> str:
    """Any content as text alone."""
    if content["type"] == "text":
        return str(content["text"])
    if (text := text_of(content)) is not None:
        return f"{caption(content)}\n{fence(text)}"
    if kind_of(content) == "link":
        return " ".join(filter(None, [caption(content), content.get("description")]))
    return f"{caption(content)} (Left out: this client cannot take it.)"


def transcript(messages: list[Json]) -> str:
    blocks = []
    for message in messages:
        content = message["content"]
        lines = [f"── {message['role']} ──", None if content["type"] == "text" else caption(content), text_of(content)]
        blocks.append("\n".join(filter(None, lines)).removesuffix("\n"))
    return "\n\n".join(blocks) or "(no messages)"
''',
"sandbox": '''\
"""The Jinja environment that every template runs in.

Role and content tags put objects into the output, never marker text, which is why no
argument's value can start a message.
"""

from collections.abc import Callable, Iterable, Iterator, MutableMapping
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache
from types import BuiltinFunctionType, FunctionType, MethodType
from typing import Any, NoReturn

import jinja2
from jinja2.runtime import Context
from jinja2.sandbox import MAX_RANGE, SandboxedEnvironment

from .composing import Composer
from .content import Attachment, Turn
from .errors import Fault, hint
from .filters import kit_filters
from .resources import fill_uri, parse_uri
from .text import Json, as_text
from .workers import settled

Part = str | Turn | Json


@dataclass
class Rendering:
    composer: Composer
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


class MissingPartial(jinja2.TemplateNotFound):
    """Jinja's own kind, so that `ignore missing` works."""


def missing_partial(name: str, known: Iterable[str]) -> str:
    as_file = f' For a file, write {{% embed file="{name}" %}}.' if "." in name or "/" in name else ""
    return f"There is no partial {name!r}. {hint(name, known, 'partials')} Define it with %%partial {name}.{as_file}"


class _Partials(jinja2.BaseLoader):
    def load(
        self, environment: jinja2.Environment, name: str, globals: MutableMapping[str, Any] | None = None
    ) -> jinja2.Template:
        registry = RENDERING.get().composer.registry
        if partial := registry.find_partial(name):
            return partial.compiled
        raise MissingPartial(name, missing_partial(name, registry.partials))


class Sandbox(SandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**"})
    concat = staticmethod(_concat)
    user_turn, assistant_turn = Tagged([Turn("user")]), Tagged([Turn("assistant")])
    _parse_uri = staticmethod(lru_cache(maxsize=1024)(parse_uri))

    def __init__(self) -> None:
        super().__init__(undefined=jinja2.StrictUndefined, finalize=_finalize, loader=_Partials(), cache_size=0)
        self.filters.update(kit_filters(self.filters), or_global=self._or_global)
        self.globals["range"] = _bounded_range

    def _or_global(self, value: Any, name: str) -> Any:
        """An argument may be called `range`, and `range(3)` still works."""
        return value if callable(value) else self.globals[name]

    def call(self, context: Context, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        return settled(super().call(context, function, *args, **kwargs))

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        """Refuses a huge value before it is built."""
        limits = RENDERING.get().composer.registry.limits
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
''',
"server": '''\
"""A collection as the SDK's low-level server."""

import asyncio
import json
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any

import anyio
from mcp import MCPError, types
from mcp.server import InitializationOptions, NotificationOptions, Server, ServerRequestContext
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler
from pydantic import BaseModel

from .announcing import Announcer
from .collection import Collection, handlers_of
from .eliciting import can_elicit, question_for, with_answers
from .errors import InvalidArgument, RequestError
from .flattening import flattened
from .handlers import Handlers
from .text import Json, as_text, mended, to_json
from .versions import for_version

if TYPE_CHECKING:
    from .tools import Tools

Context = ServerRequestContext[Any, Any]

METHODS: dict[str, type[BaseModel]] = {
    "prompts/list": types.PaginatedRequestParams,
    "prompts/get": types.GetPromptRequestParams,
    "completion/complete": types.CompleteRequestParams,
    "resources/list": types.PaginatedRequestParams,
    "resources/templates/list": types.PaginatedRequestParams,
    "resources/read": types.ReadResourceRequestParams,
}
LAST_REPLIES_SECONDS = 1.0
"""How long open requests get once the server is stopping. Clients wait about two seconds before they kill."""
_UNCACHED = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}


async def respond(handlers: Handlers, context: Context | None, method: str, params: Json) -> Json:
    """The handlers' answer, fitted to the client that asks."""
    try:
        result = await _answer_or_question(handlers, context, method, params)
    except RequestError as error:
        error.log()
        raise MCPError(error.code, mended(error.message), _sendable(error.data)) from None
    return for_version(result, context.protocol_version) if context else result


def _sendable(data: Any) -> Any:
    """An author's error can hold anything, and what the SDK cannot encode ends the server."""
    try:
        return json.loads(mended(to_json(data)))
    except Exception:
        return None


async def _answer_or_question(handlers: Handlers, context: Context | None, method: str, params: Json) -> Json:
    if method != "prompts/get" or not (context and can_elicit(context)):
        return await handlers.answer(method, params)
    if params.get("inputResponses"):
        return await handlers.answer(method, with_answers(params))
    try:
        return await handlers.answer(method, params)
    except InvalidArgument as error:
        if question := await question_for(handlers, params, error):
            return mended(question)
        raise


def as_reply(method: str, result: Json) -> Json:
    """With the fields that 2026-07-28 requires. The SDK drops them for older clients."""
    return (_UNCACHED if method.endswith(("/list", "/read")) else {"resultType": "complete"}) | result


class KitServer(Server[Any]):
    def __init__(
        self,
        collection: Collection,
        *,
        flatten: bool = False,
        tools: Sequence[str] | None = None,
        stateless: bool = False,
    ) -> None:
        """`tools` names the prompts that are tools too; empty means all."""
        bus = InMemorySubscriptionBus()
        self.listeners = ListenHandler(bus)
        super().__init__(
            mended(str(collection.name or "prompt-kit")),
            version=mended(str(collection.version)),
            instructions=mended(as_text(collection.instructions)) or None,
            lifespan=self._living,
            on_subscriptions_listen=self.listeners,
        )
        if "opentelemetry.sdk" not in sys.modules:
            self.middleware.clear()  # Spans that nothing collects are a good part of a request's cost.
        self.handlers = handlers_of(collection)
        self.stateless = stateless
        self._open_requests: set[asyncio.Timeout] = set()
        self._flatten = flatten
        self._tools = self._offer_tools(tools) if tools is not None else None
        self._announcer = Announcer(self.handlers.registry, bus, tools=tools is not None)
        self.add_notification_handler("notifications/initialized", types.NotificationParams, self._announcer.greet)
        for method, params_type in METHODS.items():
            self.add_request_handler(method, params_type, self._answer)

    def _offer_tools(self, names: Sequence[str]) -> "Tools":
        from .tools import Tools

        self.add_request_handler("tools/list", types.PaginatedRequestParams, self._answer)
        self.add_request_handler("tools/call", types.CallToolRequestParams, self._answer)
        # No argument is mirrored in a header. Without this, the SDK lists every tool on each call to find that out.
        self.get_tool_input_schema = lambda _name: None
        return Tools(self.handlers, names, flatten=self._flatten)

    @asynccontextmanager
    async def _living(self, _server: Server[Any]) -> AsyncIterator[None]:
        with self._announcer.running():
            yield

    def create_initialization_options(self, *_args: Any, **_options: Any) -> InitializationOptions:
        tells = not self.stateless  # With no session, an older client cannot be reached.
        return super().create_initialization_options(NotificationOptions(tells, tells, tells))

    async def finish_requests(self) -> None:
        """Gives the open requests a moment, then answers those that are left with an error."""
        with anyio.move_on_after(LAST_REPLIES_SECONDS):
            while self._open_requests:
                await anyio.sleep(0.01)
        while self._open_requests:
            self._open_requests.pop().reschedule(0)

    async def _answer(self, context: Context, _checked: Any) -> Json:
        try:
            async with asyncio.timeout(None) as request:  # Far cheaper than an anyio scope.
                self._open_requests.add(request)
                try:
                    return as_reply(context.method, await self._result(context))
                finally:
                    self._open_requests.discard(request)
        except TimeoutError:
            raise MCPError(types.INTERNAL_ERROR, "The server is stopping.") from None

    async def _result(self, context: Context) -> Json:
        method, params = context.method, dict(context.params or {})
        if self._tools and method.startswith("tools/"):
            return for_version(await self._tools.answer(method, params), context.protocol_version)
        result = await respond(self.handlers, context, method, params)
        if self._flatten and "messages" in result:
            return result | {"messages": flattened(result["messages"])}
        return result
''',
"sources": '''\
"""Where an argument's choices and suggestions come from."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import EnumType
from functools import cached_property
from typing import Annotated, Any, Never

from .errors import DefinitionError, Fault
from .folder import NOTEBOOK_FOLDER, Folder, relative_path
from .text import as_typed, in_order
from .workers import settled


@dataclass(frozen=True)
class Files:
    pattern: str
    folder: Folder

    def __post_init__(self) -> None:
        object.__setattr__(self, "pattern", relative_path(self.pattern))

    def __iter__(self) -> Iterator[str]:
        return iter(self.folder.glob(self.pattern))


class Source:
    def __init__(self, origin: Any, *, closed: bool, search: bool = False) -> None:
        self.closed, self.search = closed, search
        self.origin = list(origin) if isinstance(origin, Iterator) else origin
        self.function: Callable[..., Any] | None = None
        if callable(origin) and not isinstance(origin, EnumType):
            self.function = origin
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
        if self.function is None:
            return []
        try:
            parameters = inspect.signature(self.function).parameters.values()
        except ValueError:  # Some built-in functions have no signature.
            return []
        return [each for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]

    @property
    def is_fixed(self) -> bool:
        return self.function is None and not isinstance(self.origin, Files)

    @property
    def dependencies(self) -> list[inspect.Parameter]:
        return self._parameters[self.search :]

    def values(self, others: dict[str, Any], typed: str = "") -> list[str]:
        """The values in the source's order, each once."""
        found = self.origin
        if self.function:
            leading = [typed] if self.search else []
            found = call_by_name(self.function, self.dependencies, others, leading)
            if isinstance(found, str | bytes) or not isinstance(found, Iterable):
                name = getattr(self.function, "__name__", "a source")
                raise Fault(f"{name}() returned {type(found).__name__}. Return or yield strings.")
        texts = [item if type(item) is str else as_typed(item) for item in in_order(found) if item is not None]
        return texts if len(set(texts)) == len(texts) else list(dict.fromkeys(texts))  # A set is the quicker to make.


def call_by_name(
    function: Callable[..., Any], parameters: Iterable[inspect.Parameter], values: dict[str, Any], leading: list[Any]
) -> Any:
    """Calls an author's function, plain or async, even if some of its parameters are positional-only."""
    named = dict(values)
    positional = [named.pop(each.name, each.default) for each in parameters if each.kind is each.POSITIONAL_ONLY]
    return settled(function(*leading, *positional, **named))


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
''',
"stdio": '''\
"""Serves over standard input and output.

The reading and the writing each have a daemon thread. The SDK's own files would make two trips to a
pool for each message, and a read that is waiting there keeps the process from ending on a signal.
"""

import asyncio
import os
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, BinaryIO

import anyio
from mcp.server.stdio import stdio_server

from .server import LAST_REPLIES_SECONDS, KitServer
from .stopping import exit_soon, on_stop_signals

MOST_UNREAD_BYTES = 1024 * 1024


def claim_wire() -> tuple[BinaryIO, BinaryIO]:
    """Takes stdin and stdout for the protocol, before any author code can read or print."""
    sys.stdout.flush()
    reader, writer = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return reader, writer


def serve_stdio(server: KitServer, reader: BinaryIO, writer: BinaryIO) -> None:
    async def serve() -> None:
        loop = asyncio.get_running_loop()
        lines: Any = _lines(reader, server)
        output: Any = _Output(writer)
        with anyio.CancelScope() as serving:
            on_stop_signals(lambda: loop.call_soon_threadsafe(serving.cancel))
            async with stdio_server(lines, output) as (incoming, outgoing):
                await server.run(incoming, outgoing, server.create_initialization_options())
        output.close()

    asyncio.run(serve())


async def _lines(reader: BinaryIO, server: KitServer) -> AsyncIterator[str]:
    loop = asyncio.get_running_loop()
    lines: asyncio.Queue[bytes] = asyncio.Queue()

    def read() -> None:
        with suppress(RuntimeError):  # The loop has ended.
            with suppress(OSError):
                for line in reader:
                    loop.call_soon_threadsafe(lines.put_nowait, line)
            loop.call_soon_threadsafe(lines.put_nowait, b"")

    threading.Thread(target=read, name="prompt-kit stdin", daemon=True).start()
    while line := await lines.get():
        yield line.decode(errors="replace")
    exit_soon()  # A client that has stopped reading would hold the last reply up for ever.
    await anyio.wait_all_tasks_blocked()
    await server.finish_requests()
    await anyio.wait_all_tasks_blocked()


class _Output:
    def __init__(self, writer: BinaryIO) -> None:
        self._writer = writer
        self._queue: SimpleQueue[bytes] = SimpleQueue()
        self._queued = self._written = 0
        self._thread = threading.Thread(target=self._drain, name="prompt-kit stdout", daemon=True)
        self._thread.start()

    async def write(self, text: str) -> None:
        data = text.encode()
        self._queued += len(data)
        self._queue.put(data)

    async def flush(self) -> None:
        while self._queued - self._written > MOST_UNREAD_BYTES:
            await asyncio.sleep(0.005)

    def close(self) -> None:
        self._queue.put(b"")
        self._thread.join(LAST_REPLIES_SECONDS)

    def _drain(self) -> None:
        while data := self._queue.get():
            with suppress(OSError):  # The client has gone, and the input will end too.
                self._writer.write(data)
                self._writer.flush()
            self._written += len(data)
''',
"stopping": '''\
"""Ends a server's process cleanly, whatever its author's code is doing."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

LAST_SECONDS = 3
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def on_stop_signals(stop: Callable[[], object]) -> None:
    def stop_once(*_: object) -> None:
        exit_soon()
        for each in _STOP_SIGNALS:
            signal.signal(each, signal.SIG_IGN)
        stop()

    for each in _STOP_SIGNALS:
        signal.signal(each, stop_once)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=_restore_signals)


def _restore_signals() -> None:
    """A process that the author forks is not the server: `terminate()` must end it at once."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


@contextmanager
def also_on_stop_signals(notice: Callable[[], object]) -> Iterator[None]:
    """In a process that is another server's to stop: its own handlers still run."""
    signals = _STOP_SIGNALS if threading.current_thread() is threading.main_thread() else ()
    theirs: dict[int, Any] = {each: handler for each in signals if callable(handler := signal.getsignal(each))}

    def both(number: int, frame: FrameType | None) -> None:
        notice()
        theirs[number](number, frame)

    for number in theirs:
        signal.signal(number, both)
    try:
        yield
    finally:
        for number, their_handler in theirs.items():
            if signal.getsignal(number) is both:
                signal.signal(number, their_handler)


def exit_soon() -> None:
    """Python's own exit comes first, with its clean-up, unless it waits on a thread that the author left stuck."""
    timer = threading.Timer(LAST_SECONDS, os._exit, [0])
    timer.daemon = True
    timer.start()
''',
"template_lexer": r'''"""Splits a template into text and tags. Jinja reads only the inside of a tag.

Jinja's own lexer would rewrite line endings, take every `{#` for a comment, and could not
tell a tag alone on its line from one that ends a line.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from jinja2 import Environment, TemplateSyntaxError
from jinja2.lexer import Token

_OPENING = re.compile(r"\{\{|\{%|\{#(?=[\s-]|\Z)")
_INSIDE_TAG = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|%\}|[(\[{}\])]""", re.DOTALL)
_RAW = re.compile(r"\{%[-+]?\s*raw\s*[-+]?%\}")
_END_RAW = re.compile(r"\{%[-+]?\s*endraw\s*[-+]?%\}")
_INCLUDE = re.compile(r"\{%[-+]?\s*include\b")
_REST_OF_LINE = re.compile(r"([ \t]*)(\r?\n|\Z)")
_CLOSING = {"{{": "}}", "{%": "%}", "{#": "#}"}


@dataclass
class _Tag:
    start: int
    end: int
    silent: bool
    """A comment, or an edge of a raw block: Jinja never sees it."""


def tokens(environment: Environment, source: str, first_line: int) -> Iterator[Token]:
    text_start = counted = 0
    line = first_line
    for tag in _tags(source, first_line):
        before, after = _swallowed(source, tag, text_start)
        line += source.count("\n", counted, text_start)
        if before > text_start:
            yield Token(line, "data", source[text_start:before])
        line += source.count("\n", text_start, tag.start)
        counted = tag.start
        if not tag.silent:
            yield from _inside(environment, source[tag.start : tag.end], line)
        text_start = after
    if text_start < len(source):
        yield Token(line + source.count("\n", counted, text_start), "data", source[text_start:])


def _inside(environment: Environment, tag: str, line: int) -> Iterator[Token]:
    try:
        for token in environment.lexer.tokenize(tag):
            yield Token(token.lineno + line - 1, token.type, token.value)
    except TemplateSyntaxError as error:
        raise TemplateSyntaxError(error.message or "", error.lineno + line - 1) from None


def _tags(source: str, first_line: int) -> Iterator[_Tag]:
    def unclosed(start: int, opening: str, closing: str) -> TemplateSyntaxError:
        return TemplateSyntaxError(f"{opening} is never closed by {closing}", first_line + source.count("\n", 0, start))

    position = 0
    while opening := _OPENING.search(source, position):
        start = opening.start()
        if raw := _RAW.match(source, start):
            if not (end_raw := _END_RAW.search(source, raw.end())):
                raise unclosed(start, "{% raw %}", "{% endraw %}")
            yield _Tag(start, raw.end(), silent=True)
            yield _Tag(end_raw.start(), end_raw.end(), silent=True)
            position = end_raw.end()
            continue
        closing = _CLOSING[opening[0]]
        end = source.find(closing, start + 2) if closing == "#}" else _find_closing(source, start + 2, closing)
        if end < 0:
            raise unclosed(start, opening[0], closing)
        position = end + 2
        yield _Tag(start, position, silent=closing == "#}")


def _find_closing(source: str, position: int, closing: str) -> int:
    """The first `closing` outside strings and brackets."""
    depth = 0
    for mark in _INSIDE_TAG.finditer(source, position):
        if depth <= 0 and source.startswith(closing, mark.start()):
            return mark.start()
        if mark[0] in ("(", "[", "{"):
            depth += 1
        elif mark[0] in (")", "]", "}", "%}"):
            depth -= 1
    return -1


def _swallowed(source: str, tag: _Tag, text_start: int) -> tuple[int, int]:
    """The span that a tag takes out of the text: itself, and any white space that goes with it."""
    start, end = tag.start, tag.end
    opens_with, closes_with = source[start + 2], source[end - 3]
    indent = start
    while indent and source[indent - 1] in " \t":
        indent -= 1
    rest = _REST_OF_LINE.match(source, end)
    if rest and source[start + 1] != "{" and source[indent - 1 : indent] in ("", "\n"):
        if opens_with != "+":
            start = indent
        if closes_with != "+":
            end = rest.end(1) if _INCLUDE.match(source, tag.start) else rest.end()
    if opens_with == "-":
        start = text_start + len(source[text_start:start].rstrip())
    if closes_with == "-":
        while source[end : end + 1].isspace():
            end += 1
    return start, end
''',
"template_names": '''\
"""Finds the names that a template and its partials need from outside, in order of first use."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from jinja2 import nodes

from .errors import Place

if TYPE_CHECKING:
    from .templates import Template

Blocks = dict[str, list[tuple[nodes.Block, "Template"]]]


@dataclass
class Needs:
    variables: dict[str, Place] = field(default_factory=dict)
    called: set[str] = field(default_factory=set)
    missing_partials: dict[str, Place] = field(default_factory=dict)


def needs_of(template: "Template", find_partial: Callable[[str], "Template | None"]) -> Needs:
    needs = Needs()
    _Walk(needs, find_partial, template, {}, set()).whole({"self"})
    return needs


@dataclass
class _Walk:
    """One template. `bound` holds the names that are set on every path so far, and grows as the walk goes on."""

    needs: Needs
    find_partial: Callable[[str], "Template | None"]
    template: "Template"
    blocks: Blocks
    seen: set[tuple[str, frozenset[str], int]]
    top_level: set[str] = field(default_factory=set)

    def whole(self, bound: set[str]) -> None:
        tree = self.template.parsed.tree
        self.top_level = bound
        for block in tree.find_all(nodes.Block):
            self.blocks.setdefault(block.name, []).append((block, self.template))
        extends = tree.find(nodes.Extends)
        self.scope([each for each in tree.body if not (extends and isinstance(each, nodes.Block))], bound)
        if extends:
            self.partials(extends.template, bound, self.blocks)

    def scope(self, body: Iterable[nodes.Node], bound: set[str]) -> None:
        statements = list(body)
        # A macro runs when it is called, and so sees what its scope sets after it.
        macros = [each for each in statements if isinstance(each, nodes.Macro)]
        bound.update(macro.name for macro in macros)
        set_later = {name for each in statements for name in _targets(each)} if macros else set()
        for statement in statements:
            self.visit(statement, bound | set_later if isinstance(statement, nodes.Macro) else bound)

    def visit(self, node: nodes.Node | None, bound: set[str]) -> None:
        match node:
            case None:
                pass
            case nodes.Name(ctx="load") | nodes.NSRef():
                if node.name not in bound:
                    self.needs.variables.setdefault(node.name, self.template.place(node.lineno))
            case nodes.Name():
                bound.add(node.name)
            case nodes.Filter(name="or_global"):
                pass
            case nodes.Call(node=nodes.Name(name=name)):
                self.needs.called.add(name)
                self.scope(node.iter_child_nodes(), bound)
            case nodes.CondExpr():
                for part in (node.expr1, node.test, node.expr2):
                    self.visit(part, bound)
            case nodes.Assign():
                self.scope([node.node, node.target], bound)
            case nodes.AssignBlock() | nodes.FilterBlock() | nodes.Scope():
                self.scope(node.iter_child_nodes(exclude=("target",)), set(bound))
                self.visit(getattr(node, "target", None), bound)
            case nodes.If():
                self.branches(node, bound)
            case nodes.For():
                self.visit(node.iter, bound)
                self.scope([node.target, *filter(None, [node.test]), *node.body], bound | {"loop"})
                self.scope(node.else_, set(bound))
            case nodes.With():
                self.scope([*node.values, *node.targets, *node.body], set(bound))
            case nodes.Macro() | nodes.CallBlock():
                self.visit(getattr(node, "call", None), bound)
                self.scope([*node.args, *node.defaults, *node.body], bound | {"caller", "varargs", "kwargs"})
            case nodes.Block():
                self.block(node, bound if node.scoped else self.top_level)
            case nodes.Include() | nodes.Import() | nodes.FromImport():
                self.visit(node.template, bound)
                self.partials(node.template, bound, {}, optional=getattr(node, "ignore_missing", False))
                bound.update(_targets(node))
            case _:
                self.scope(node.iter_child_nodes(), bound)

    def branches(self, node: nodes.If, bound: set[str]) -> None:
        outcomes = []
        for test, body in [*((each.test, each.body) for each in [node, *node.elif_]), (None, node.else_)]:
            self.visit(test, bound)
            outcomes.append(set(bound))
            self.scope(body, outcomes[-1])
        bound.update(set.intersection(*outcomes))

    def block(self, node: nodes.Block, bound: set[str]) -> None:
        """The block that overrides this one, and those beneath it as far as `super()` reaches."""
        for block, template in self.blocks[node.name]:
            inner = _Walk(self.needs, self.find_partial, template, self.blocks, self.seen, self.top_level)
            inner.scope(block.body, bound | {"super"})
            if all(name.name != "super" for name in block.find_all(nodes.Name)):
                break

    def partials(self, choice: nodes.Expr, bound: set[str], blocks: Blocks, *, optional: bool = False) -> None:
        names = _partial_names(choice)
        found = {name: partial for name in names if (partial := self.find_partial(name))}
        if not optional and not (found and isinstance(choice, nodes.List | nodes.Tuple)):
            for name in names:
                if name not in found:
                    self.needs.missing_partials.setdefault(name, self.template.place(choice.lineno))
        for name, partial in found.items():
            visit = (name, frozenset(bound), id(blocks) if blocks else 0)
            if visit not in self.seen:
                self.seen.add(visit)
                _Walk(self.needs, self.find_partial, partial, blocks, self.seen).whole(set(bound))


def _partial_names(choice: nodes.Node | None) -> list[str]:
    match choice:
        case nodes.Const(value=str(name)):
            return [name]
        case nodes.CondExpr():
            return _partial_names(choice.expr1) + _partial_names(choice.expr2)
        case nodes.List() | nodes.Tuple():
            return [name for item in choice.items for name in _partial_names(item)]
    return []


def _targets(statement: nodes.Node) -> list[str]:
    match statement:
        case nodes.Assign(target=nodes.Name(name=name)) | nodes.AssignBlock(target=nodes.Name(name=name)):
            return [name]
        case nodes.Import():
            return [statement.target]
        case nodes.FromImport():
            return [name if isinstance(name, str) else name[1] for name in statement.names]
    return []
''',
"template_parser": r'''"""Parses a template: Jinja's grammar, the role and content tags, and a mend for each mistake."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NoReturn

from jinja2 import Environment, TemplateSyntaxError, nodes
from jinja2.lexer import TokenStream
from jinja2.parser import Parser

from .content import CONTENT_KINDS, OPTIONS, check_source
from .errors import DefinitionError, hint, nearest
from .folder import relative_path
from .media import mime_for
from .resources import parse_uri
from .template_lexer import tokens

ROLES = ("user", "assistant")
JINJA_TAGS = ("block", "call", "extends", "filter", "for", "from", "if", "import", "include", "macro", "set", "with")
RAW_MEND = "If the braces are meant as text, put them between {% raw %} and {% endraw %}."


class Mistake(TemplateSyntaxError):
    """A syntax error that already says its mend."""


@dataclass
class Parsed:
    tree: nodes.Template
    files: dict[str, tuple[str, int]] = field(default_factory=dict)
    """The literal files that its tags name, each with its type and line."""


class TemplateParser(Parser):
    def __init__(self, environment: Environment, source: str, first_line: int) -> None:
        super().__init__(environment, "")
        self.stream = TokenStream(tokens(environment, source, first_line), None, None)
        self._files: dict[str, tuple[str, int]] = {}
        self._open: list[tuple[str, int]] = []

    def parsed(self) -> Parsed:
        tree = self.parse()
        self._check_filters(tree)
        _check_blocks(tree)
        for node in tree.find_all((nodes.Include, nodes.Import, nodes.FromImport)):
            # Without the context, Jinja would cache a partial's output and hide the arguments from its macros.
            node.with_context = True  # type: ignore[attr-defined]
        for concat in list(tree.find_all(nodes.Concat)):
            concat.nodes = [_filtered(operand, "string") for operand in concat.nodes]
        for loop in list(tree.find_all(nodes.For)):
            loop.iter = _filtered(loop.iter, "in_order")
        for call in list(tree.find_all(nodes.Call)):
            if isinstance(call.node, nodes.Name) and call.node.name in self.environment.globals:
                call.node = _filtered(call.node, "or_global", nodes.Const(call.node.name))
        tree.set_environment(self.environment)
        return Parsed(tree, self._files)

    def parse_statement(self) -> nodes.Node | list[nodes.Node]:
        tag, line = self.stream.current.value, self.stream.current.lineno
        if tag in ROLES:
            next(self.stream)
            if self.stream.current.type != "block_end":
                raise Mistake(f"{{% {tag} %}} takes nothing. Put the message after it.", line)
            return _output(nodes.EnvironmentAttribute(f"{tag}_turn"), line)
        if tag in CONTENT_KINDS:
            try:
                return self._parse_content(next(self.stream).value, line)
            except DefinitionError as error:
                raise Mistake(error.problem, line) from None
        self._open.append((tag, line))
        statement = super().parse_statement()
        self._open.pop()
        return statement

    def _parse_content(self, kind: str, line: int) -> nodes.Output:
        source: dict[str, nodes.Expr] = {}
        while self.stream.current.type != "block_end":
            name = "uri"
            if self.stream.current.type == "name" and self.stream.look().type == "assign":
                name = next(self.stream).value
                next(self.stream)
                if name not in ("uri", *OPTIONS):
                    raise DefinitionError(f"{kind} has no option {name!r}. {hint(name, OPTIONS, 'options')}")
            if name in source:
                raise DefinitionError(f"{kind} takes one {name}. Put a URI or a path in quotes, one to a tag.")
            source[name] = self.parse_expression()
            if self.stream.current.type in ("colon", "div"):
                raise DefinitionError(f'Put the URI or the path in quotes, as in {{% {kind} "docs://rules" %}}.')
            self.stream.skip_if("comma")
        literal = {name: text for name, node in source.items() if (text := _literal(node)) is not None}
        check_source(kind, set(source), set(literal))
        if "{{" in literal.get("file", ""):
            raise DefinitionError('Braces are not filled in a path. Write file="docs/" ~ name, within="docs".')
        if "within" in literal:
            source["within"] = nodes.Const(relative_path(literal["within"]))
        elif "file" in literal:
            path = relative_path(literal["file"])
            source["file"] = nodes.Const(path)
            self._files[path] = (literal.get("mime") or mime_for(path), line)
        if "uri" in source:
            source["uri"] = _with_slots_filled(source["uri"])
        return _output(_call("attach", [nodes.Const(kind)], [nodes.Keyword(*pair) for pair in source.items()]), line)

    def fail_unknown_tag(self, name: str, lineno: int | None = None) -> NoReturn:
        line = lineno or self.stream.current.lineno
        tag, opener = f"{{% {name} %}}", name.removeprefix("end")
        if opener == "system":
            raise Mistake("MCP has no system role. Put that text in a user message: use {% user %}.", line)
        if opener in ROLES or opener in CONTENT_KINDS:
            raise Mistake(f"{{% {opener} %}} has no end tag. Remove {tag}.", line)
        if name in ("else", "elif") or (name != opener and opener in (*JINJA_TAGS, "raw")):
            if len(self._open) > 1:
                inner, opened = self._open[-2]
                raise Mistake(f"{tag} does not fit the {inner} of line {opened}. Add {{% end{inner} %}} first.", line)
            raise Mistake(f"{tag} belongs to no open tag. Remove it, or add the tag that opens it.", line)
        ends = [f"end{inner}" for inner, _ in self._open[:-1]]
        match = nearest(name, [*ROLES, *CONTENT_KINDS, *JINJA_TAGS, "else", "elif", "raw", *ends])
        guess = f"Did you mean {{% {match} %}}? " if match else ""
        raise Mistake(f"There is no tag {tag}. {guess}{RAW_MEND}", line)

    def fail_eof(self, end_tokens: tuple[str, ...] | None = None, lineno: int | None = None) -> NoReturn:
        tag, line = self._open[-1]
        raise Mistake(f"This {{% {tag} %}} is never closed. Add {{% end{tag} %}}.", line)

    def _check_filters(self, tree: nodes.Template) -> None:
        """Jinja would let one inside an `if` wait until that branch runs."""
        for node in tree.find_all((nodes.Filter, nodes.Test)):
            assert isinstance(node, nodes.Filter | nodes.Test)
            is_filter = isinstance(node, nodes.Filter)
            noun, known = ("filter", self.environment.filters) if is_filter else ("test", self.environment.tests)
            if node.name not in known:
                match = nearest(node.name, known)
                guess = f"Did you mean {match!r}? " if match else ""
                mend = f"For a function of yours, add `global {node.name}` to the header and call {node.name}(...)."
                raise Mistake(f"There is no {noun} {node.name!r}. {guess}{mend}", node.lineno)


def _check_blocks(tree: nodes.Template) -> None:
    """Jinja silently drops what follows `extends` outside a block."""
    extended = False
    for statement in tree.body:
        extended = extended or isinstance(statement, nodes.Extends)
        for part in _output_of(statement) if extended else ():
            text = part.data if isinstance(part, nodes.TemplateData) else "a tag"
            if text.strip():
                line = part.lineno + text[: len(text) - len(text.lstrip())].count("\n")
                raise Mistake("After {% extends %}, only blocks are sent. Move this into a {% block %}.", line)


def _output_of(statement: nodes.Node) -> Iterator[nodes.Node]:
    if isinstance(statement, nodes.Output):
        yield from statement.nodes
    elif isinstance(statement, nodes.Include | nodes.CallBlock):
        yield statement
    elif isinstance(statement, nodes.If | nodes.For | nodes.With | nodes.FilterBlock):
        for child in statement.iter_child_nodes():
            yield from _output_of(child)


def _literal(node: nodes.Expr) -> str | None:
    return node.value if isinstance(node, nodes.Const) and isinstance(node.value, str) else None


def _filtered(node: nodes.Node, name: str, *arguments: nodes.Expr) -> nodes.Filter:
    return nodes.Filter(node, name, list(arguments), [], None, None, lineno=node.lineno)


def _with_slots_filled(uri: nodes.Expr) -> nodes.Expr:
    if isinstance(uri, nodes.CondExpr):
        uri.expr1, uri.expr2 = _with_slots_filled(uri.expr1), uri.expr2 and _with_slots_filled(uri.expr2)
    elif (text := _literal(uri)) and (slots := parse_uri(text).variable_names):
        values = nodes.Dict([nodes.Pair(nodes.Const(slot), nodes.Name(slot, "load")) for slot in slots])
        return _call("fill_uri", [uri, values], [])
    return uri


def _call(method: str, arguments: list[Any], keywords: list[nodes.Keyword]) -> nodes.Call:
    return nodes.Call(nodes.EnvironmentAttribute(method), arguments, keywords, None, None)


def _output(value: nodes.Expr, line: int) -> nodes.Output:
    output = nodes.Output([value])
    output.set_lineno(line)
    return output
''',
"templates": r'''"""A template: parsed and compiled on first use, and rendered to messages."""

import linecache
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import Any

import jinja2
from jinja2 import nodes
from jinja2.runtime import Context

from .bounded import is_plain_template
from .composing import Composer
from .content import Turn
from .errors import TEMPLATE_FILE, DefinitionError, Fault, Place
from .sandbox import INSERTIONS, RENDERING, SANDBOX, Inserted, MissingPartial, Rendering, Tagged, parts_of
from .template_parser import RAW_MEND, Mistake, Parsed, TemplateParser
from .text import Json, without_blank_edges


@dataclass(eq=False)
class Template:
    owner: str
    text: str
    first_line: int = 1
    """Where the text starts in its cell."""
    raw: bool = False
    is_partial: bool = False
    is_known_plain: bool = field(default=False, init=False)
    """It is compiled already, and can only put its variables into its text."""

    def __post_init__(self) -> None:
        if not isinstance(self.text, str):
            raise DefinitionError(f"The template of {self.owner} is {type(self.text).__name__}. Give a string.")

    def ingredients(self) -> Any:
        return self.text, self.raw

    @cached_property
    def _lines(self) -> list[str]:
        return self.text.split("\n")

    def place(self, line: int) -> Place:
        index = min(max(line - self.first_line, 0), len(self._lines) - 1)
        return Place(self.owner, self.first_line + index, self._lines[index])

    @cached_property
    def parsed(self) -> Parsed:
        if self.raw:
            return Parsed(nodes.Template([]))
        # The newline that a partial loses must be its own, never the end of a value.
        ending = "\n" if self.is_partial and not self.text.endswith("\n") else ""
        with self._explaining_syntax():
            return TemplateParser(SANDBOX, self.text + ending, self.first_line).parsed()

    @property
    def files(self) -> dict[str, tuple[str, int]]:
        return self.parsed.files if "file" in self.text else {}  # Spares most templates the parse.

    @cached_property
    def compiled(self) -> jinja2.Template:
        filename = f"{TEMPLATE_FILE}{self.owner}>"
        with self._explaining_syntax():
            code = SANDBOX.compile(self.parsed.tree, None, filename)
        lines = [""] * (self.first_line - 1) + self._lines
        linecache.cache[filename] = (len(self.text), None, lines, filename)
        compiled = jinja2.Template.from_code(SANDBOX, code, SANDBOX.globals)  # make_globals() is slow to read.
        if self.is_partial:
            compiled.root_render_func = _as_partial(compiled.root_render_func)
        self.is_known_plain = is_plain_template(self.parsed.tree)
        return compiled

    @contextmanager
    def _explaining_syntax(self) -> Iterator[None]:
        try:
            yield
        except Mistake as error:
            raise DefinitionError(str(error.message), self.place(error.lineno)) from None
        except jinja2.TemplateSyntaxError as error:
            reason = str(error.message).replace("end of print statement", "}}").replace("end of statement block", "%}")
            problem = f"This is not template syntax: {reason.rstrip('.')}. {RAW_MEND}"
            raise DefinitionError(problem, self.place(error.lineno)) from None
        except AssertionError:  # Jinja cannot compile {% set x | f(variable) %}.
            mend = "Apply a filter that takes a variable after the {% endset %}."
            raise DefinitionError(f"Jinja cannot compile this template. {mend}", self.place(1)) from None
        except (RecursionError, SyntaxError):
            raise DefinitionError("This template nests too deep. Split it into partials.", self.place(1)) from None

    def render(self, variables: dict[str, Any], composer: Composer) -> list[Json]:
        reset = RENDERING.set(Rendering(composer))
        try:
            return _messages(iter([self.text]) if self.raw else self.compiled.generate(variables), composer)
        except MissingPartial as error:
            raise DefinitionError(str(error.message)).with_traceback(error.__traceback__) from None
        except jinja2.UndefinedError as error:
            error.add_note("Check the spelling. For a key or an attribute that may be absent, use | default(...).")
            raise
        finally:
            RENDERING.reset(reset)


class _EndOfPartial(str):
    """Tells a partial that the one it extends has already lost the final newline."""


def _as_partial(render: Callable[[Context], Iterator[Any]]) -> Callable[[Context], Iterator[Any]]:
    def render_partial(context: Context) -> Iterator[Any]:
        rendering = RENDERING.get()
        deepest = rendering.composer.registry.limits.partial_depth
        if rendering.depth >= deepest:
            raise Fault(f"partials nest beyond the limit of {deepest}. Does one include itself?")
        rendering.depth += 1
        try:
            held: Any = ""
            for part in parts_of(render(context)):
                if part or isinstance(part, _EndOfPartial):
                    yield held if isinstance(held, str) else Tagged([held])
                    held = part
            if isinstance(held, str) and held.endswith("\n"):
                held = held[:-1].removesuffix("\r")
            yield held if isinstance(held, str) else Tagged([held])
            yield _EndOfPartial()
        finally:
            rendering.depth -= 1

    return render_partial


def _messages(chunks: Iterator[Any], composer: Composer) -> list[Json]:
    messages: list[Json] = []
    role, size = "user", 0
    pending: list[str] = []
    check_size = composer.registry.limits.check_result

    def end_text() -> None:
        text = "".join(pending)
        start, end = without_blank_edges(text)
        if end:
            if (insertions := INSERTIONS.get()) is not None:
                offsets = zip(accumulate(map(len, pending), initial=-start), pending, strict=False)
                insertions += [(len(messages), at, str.__str__(each)) for at, each in offsets if type(each) is Inserted]
            messages.append({"role": role, "content": {"type": "text", "text": text[start:end]}})
        pending.clear()

    for part in parts_of(chunks):
        if isinstance(part, str):
            size += len(part)
            check_size(size)
            pending.append(part)
            continue
        end_text()
        if isinstance(part, Turn):
            role = part.role
        else:
            messages.append({"role": role, "content": part})
    end_text()
    return messages
''',
"text": r'''"""How values become text."""

import json
import re
import sys
from collections.abc import Iterable, Iterator, KeysView, ValuesView
from collections.abc import Set as AbstractSet
from datetime import date, time
from enum import Enum
from pathlib import PurePath
from typing import Any, TypeVar

import pydantic_core
from jinja2 import Undefined

Json = dict[str, Any]
T = TypeVar("T")

_LINE_ENDING = re.compile(r"\r?\n")


def as_text(value: Any) -> str:
    """A value as a template shows it."""
    if isinstance(value, Enum):
        return as_text(value.value)
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, list | tuple | AbstractSet | ValuesView | Iterator):
        return ", ".join(as_text(item) for item in in_order(value))
    if type(value) is dict:
        return _nested(value)
    if _is_from(value, "pandas", "DataFrame"):
        return _whole_table(value, header=True)
    if _is_from(value, "pandas", "Series"):
        return _whole_table(value.to_frame(), header=False)
    if hasattr(type(value), "tolist") and hasattr(type(value), "__len__"):
        return as_text(value.tolist())  # Arrays and indexes shorten themselves too.
    return str(value)


def _nested(value: Any) -> str:
    """As Python would write it, but whole and in a steady order."""
    if type(value) is dict:
        return "{" + ", ".join(f"{key!r}: {_nested(item)}" for key, item in value.items()) + "}"
    if type(value) in (list, set) and value:
        return ("[{}]" if type(value) is list else "{{{}}}").format(", ".join(map(_nested, in_order(value))))
    return as_text(value) if isinstance(value, Undefined) or hasattr(type(value), "__array__") else repr(value)


def _is_from(value: Any, module: str, kind: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), kind, ()))


def _whole_table(table: Any, *, header: bool) -> str:
    # Even to_string() rounds floats and cuts a long list in a cell.
    cells = table.astype(object).map(lambda cell: str(cell) if isinstance(cell, list | tuple | dict | set) else cell)
    return str(cells.to_string(header=header, float_format=str))


def in_order(items: Any) -> Any:
    """A set sorted, since its own order changes from one process to the next; anything else as it is."""
    if not isinstance(items, AbstractSet) or isinstance(items, KeysView | type({}.items())):
        return items
    try:
        return sorted(items)
    except TypeError:
        return sorted(items, key=str)


def as_typed(value: Any) -> str:
    """A value as a client would type it."""
    if isinstance(value, Enum):
        return as_typed(value.value)
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, PurePath):
        return value.as_posix()
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Iterable) and not isinstance(value, str | bytes) and not _prints_itself(value):
        return to_json(value)
    return str(value)


def _prints_itself(value: Any) -> bool:
    """True of an IP network, say, which can be iterated but is typed as one word."""
    return (
        any("__str__" in vars(kind) for kind in type(value).__mro__[:-1])
        and not hasattr(value, "__len__")
        and not hasattr(value, "model_dump")
    )


def as_arguments(values: dict[str, Any]) -> dict[str, str]:
    return {name: as_typed(value) for name, value in values.items() if value is not None}


def to_json(value: Any, indent: int | None = None) -> str:
    return json.dumps(_keyed(value), ensure_ascii=False, indent=indent, default=lambda other: _keyed(_jsonable(other)))


def _keyed(value: Any) -> Any:
    """With keys that JSON can hold."""
    if isinstance(value, dict):
        return {as_typed(key) if key is not None else None: _keyed(item) for key, item in value.items()}
    return [_keyed(item) for item in value] if isinstance(value, list | tuple) else value


def _jsonable(value: Any) -> Any:
    if isinstance(value, Undefined):
        return str(value)  # It raises.
    if isinstance(value, AbstractSet | ValuesView | Iterator | range):
        return list(in_order(value))
    if (is_table := _is_from(value, "pandas", "DataFrame")) or _is_from(value, "pandas", "Series"):
        has_labels = value.index.name is not None or value.index.dtype.kind != "i"
        value = value.astype(object).where(value.notna(), None)
        if is_table:
            return (value.reset_index(allow_duplicates=True) if has_labels else value).to_dict("records")
        return value.to_dict() if has_labels and value.index.is_unique else value.tolist()
    if hasattr(type(value), "tolist"):
        return value.tolist()
    return pydantic_core.to_jsonable_python(value, fallback=str)


def fence(value: Any, language: Any = "") -> str:
    """A code fence that nothing in the value can close."""
    code = as_text(value)
    ticks = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", code))])
    label = " ".join(as_text(language).replace("`", "").split())
    ending = "" if code.endswith("\n") else "\n"
    return f"{ticks}{label}\n{code}{ending}{ticks}"


def without_blank_edges(text: str) -> tuple[int, int]:
    """Where a message starts and ends once its leading and trailing blank lines are gone."""
    last = len(text.rstrip())
    if not last:
        return 0, 0
    start = text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1
    ending = _LINE_ENDING.search(text, last)
    return start, ending.start() if ending else len(text)


def mended(value: T) -> T:
    """JSON data with lone surrogates, which no encoder takes, replaced by U+FFFD."""
    try:
        pydantic_core.to_json(value)  # Trying is many times quicker than looking at each string.
    except pydantic_core.PydanticSerializationError:
        return _without_surrogates(value)  # type: ignore[no-any-return]
    return value


def _without_surrogates(value: Any) -> Any:
    if isinstance(value, str):
        return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if isinstance(value, dict):
        return {_without_surrogates(key): _without_surrogates(item) for key, item in value.items()}
    return list(map(_without_surrogates, value)) if isinstance(value, list | tuple) else value


def byte_size(value: Any) -> int:
    """The UTF-8 size of the strings in JSON data."""
    size, parts = 0, [value]
    for part in parts:
        if isinstance(part, str):
            size += len(part) if part.isascii() else len(part.encode("utf-8", "surrogatepass"))
        elif isinstance(part, dict):
            parts += part.values()
        elif isinstance(part, list):
            parts += part
    return size


def present(**fields: Any) -> Json:
    """The fields that have a value: the protocol wants the others absent, not null."""
    return {name: value for name, value in fields.items() if value is not None}
''',
"tools": '''\
"""Prompts offered as tools, for clients that have no prompts."""

import math
from collections.abc import Sequence
from contextlib import suppress
from enum import Enum
from typing import Any

from mcp import MCPError
from pydantic import PydanticUserError

from .arguments import Argument
from .errors import InvalidArgument, RequestError, hint, quoted
from .flattening import flattened, labelled
from .handlers import Handlers
from .prompts import Prompt
from .ranking import MOST_VALUES
from .text import Json, as_arguments, as_typed, mended, present
from .value_types import ValueType
from .workers import Call

_JSON_TYPES = {str: ["string"], int: ["integer", "number"], float: ["number"], bool: ["boolean"]}


class Tools:
    def __init__(self, handlers: Handlers, names: Sequence[str], *, flatten: bool = False) -> None:
        self._flatten = flatten
        self._handlers, self._registry, self._names = handlers, handlers.registry, set(names)
        if not self._registry.refreshers:  # Else the prompt may yet come.
            for name in names:
                self._registry.prompt(name)

    async def answer(self, method: str, params: Json) -> Json:
        try:
            if method == "tools/list":
                return await Call(method, self._list, self._registry.limits.render_seconds).outcome()
            return await self._call(params["name"], params.get("arguments") or {})
        except RequestError as error:
            error.log()
            raise MCPError(error.code, mended(error.message)) from None

    def _offered(self) -> dict[str, Prompt]:
        prompts = sorted(self._registry.prompts.items())
        return {name: prompt for name, prompt in prompts if name in self._names or not self._names}

    def _list(self) -> Json:
        return mended({"tools": [_listing(prompt) for prompt in self._offered().values()]})

    async def _call(self, name: str, arguments: Json) -> Json:
        if name not in self._registry.prompts or (self._names and name not in self._names):
            raise InvalidArgument(f"Unknown tool {quoted(name)}. {hint(name, self._offered(), 'tools')}")
        try:
            result = await self._handlers.answer("prompts/get", {"name": name, "arguments": as_arguments(arguments)})
        except RequestError as error:  # As a result, so that the model reads it and can try again.
            error.log()
            return {"content": [{"type": "text", "text": mended(error.message)}], "isError": True}
        messages = flattened(result["messages"]) if self._flatten else result["messages"]
        return {"content": list(labelled(messages)), "isError": False}


def _listing(prompt: Prompt) -> Json:
    arguments = prompt.listed_arguments()
    schema = {
        "type": "object",
        "properties": {argument.name: _property(argument) for argument in arguments},
        "required": [argument.name for argument in arguments if argument.required],
        "additionalProperties": False,
    }
    return {key: value for key, value in prompt.listing().items() if key != "arguments"} | {"inputSchema": schema}


def _property(argument: Argument) -> Json:
    schema = _schema(argument.type)
    return schema | present(description=argument.type.description, default=_default(argument, schema))


def _default(argument: Argument, schema: Json) -> Any:
    """Only one that fits the schema, since a model may send it back."""
    default = argument.default.value if isinstance(argument.default, Enum) else argument.default
    if type(default) not in (str, int, float, bool) or (type(default) is float and not math.isfinite(default)):
        return None
    default = as_typed(default) if schema["type"] == "string" else default
    fits = schema["type"] in _JSON_TYPES[type(default)] and default in schema.get("enum", [default])
    return default if fits else None


def _schema(value_type: ValueType) -> Json:
    if value_type.item:
        return {"type": "array", "items": _schema(value_type.item)}
    schema: Json = {}
    with suppress(PydanticUserError):  # Not every type has a schema.
        schema = value_type.adapter.json_schema()
    if "type" not in schema or "$defs" in schema:
        schema = {"type": "string"}  # Every argument can be given so.
    source = value_type.source
    if source and source.closed and source.is_fixed and 0 < len(choices := source.values({})) <= MOST_VALUES:
        members = (value_type.members or {}).values()
        is_integer = all(type(each) is int for each in members) if members else schema["type"] == "integer"
        if is_integer and all(choice.lstrip("-").isdecimal() for choice in choices):
            return {"type": "integer", "enum": list(map(int, choices))}
        return {"type": "string", "enum": list(map(as_typed, choices))}
    return schema
''',
"value_types": r'''"""Reads a declared type, and converts the protocol's strings to it."""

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

from .errors import DefinitionError, nearest, quoted, some_of
from .sources import Files, Source
from .text import as_typed


class _Multiline:
    def __repr__(self) -> str:
        return "multi-line"


Text = Annotated[str, _Multiline()]
"""A string that the form gives several lines."""

_SEQUENCES = {list: list, Sequence: list, set: set, frozenset: frozenset, tuple: tuple}
_BOOLEANS = Source(["true", "false"], closed=False)


class Unfit(Exception):
    """A value does not fit its type. The words say why."""


@dataclass
class ValueType:
    base: Any = str
    rules: list[Any] = field(default_factory=list)
    """Bounds and validators, for pydantic."""
    source: Source | None = None
    members: dict[str, Any] | None = None
    """What each choice of a Literal or an Enum stands for."""
    item: "ValueType | None" = None
    multiline: bool = False
    description: str | None = None
    field_info: FieldInfo | None = None

    @property
    def completer(self) -> Source | None:
        return (self.item or self).source

    @property
    def is_free_text(self) -> bool:
        return self.base is str and not (self.source and self.source.closed)

    @property
    def is_one_choice(self) -> bool:
        return self.base is bool or bool(self.source and self.source.closed)

    @cached_property
    def adapter(self) -> TypeAdapter[Any]:
        if not self.rules:
            return _plain_adapter(self.base)
        bounded: Any = Annotated[self.base, *self.rules]
        return TypeAdapter(bounded)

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
            if len(items) > 1 and self.item.source and self.item.source.closed:
                items = _rejoined(items, choices())
            return self._validated([self.item.convert(item, choices) for item in items])
        if self.source and self.source.closed:
            text = _choose(text, choices())
        if self.members is not None:
            text = _choose(text, list(self.members))
            return self._validated(self.members[text]) if self.rules else self.members[text]
        if self.base is str:
            return self._validated(text) if self.rules else text
        return self._validated(text.strip())

    def read_default(self, text: str) -> Any:
        """`"5"` as the default of an int means 5. One that does not fit stays as it is, and `check` reports it."""
        try:
            return text if self.base is str else self.convert(text, lambda: [text, *split_items(text)])
        except Unfit:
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
            raise Unfit(f"{quoted(as_typed(value))} is not valid. {where}{reason}.") from None


@lru_cache(maxsize=256)
def _plain_adapter(base: Any) -> TypeAdapter[Any]:
    return TypeAdapter(base)


def _choose(text: str, choices: list[str]) -> str:
    for spelling in (text, text.strip()):
        if spelling in choices:
            return spelling
    folded = text.strip().casefold()
    fitting = [choice for choice in choices if choice.strip().casefold() == folded]
    if len(fitting) == 1:
        return fitting[0]
    if fitting:
        raise Unfit(f"{quoted(text)} could be any of {some_of(fitting)}. Match the letter case.")
    if not choices:
        raise Unfit(f"{quoted(text)} is not a choice: there are none now.")
    guess = f" Did you mean {match!r}?" if (match := nearest(text, choices)) else ""
    raise Unfit(f"{quoted(text)} is not one of {some_of(choices)}.{guess}")


def split_items(text: str) -> list[str]:
    if text.lstrip().startswith("["):
        try:
            # An item that is a number stays as it was typed.
            items = zip(json.loads(text), json.loads(text, parse_int=str, parse_float=str), strict=True)
            return [spelt if isinstance(spelt, str) else as_typed(item) for item, spelt in items if item is not None]
        except (ValueError, RecursionError):
            if re.match(r"""\s*\[\s*['"]""", text):
                raise Unfit(f'{quoted(text)} is not a JSON array. Write ["a", "b"] or a, b.') from None
    return [item.strip() for item in text.split(",") if item.strip()]


def _rejoined(items: list[str], choices: list[str]) -> list[str]:
    """Puts together again a choice that holds a comma, as a completion gives it."""
    known = {tuple(part.strip().casefold() for part in choice.split(",")): choice for choice in choices}
    longest, folded = max(map(len, known), default=1), [item.casefold() for item in items]
    if longest == 1 or all((item,) in known for item in folded):
        return items
    joined, start = [], 0
    while start < len(items):
        size = next((size for size in range(longest, 1, -1) if tuple(folded[start : start + size]) in known), 1)
        joined.append(items[start] if size == 1 else known[tuple(folded[start : start + size])])
        start += size
    return joined


def read_type(annotation: Any) -> ValueType:
    found = ValueType()
    base = _unwrap(annotation, found)
    origin, parts = get_origin(base) or base, get_args(base)
    if origin is Literal or isinstance(base, EnumType):
        members = parts if origin is Literal else list(base)
        found.members = {as_typed(member): member for member in members if member is not None}
        found.source = found.source or Source(list(found.members), closed=True)
        base = Any
    elif isinstance(origin, type) and origin in _SEQUENCES and (origin is not tuple or parts[1:] in ((), (...,))):
        found.item = read_type(parts[0] if parts else str)
        found.item.source, found.source = found.source or found.item.source, None
        base = _SEQUENCES[origin]
    elif origin in (Union, UnionType):
        return _union([read_type(part) for part in parts], base, found)
    elif base is bool:
        found.source = found.source or _BOOLEANS
    elif base is Any:
        base = str
    elif isinstance(base, Files):
        raise DefinitionError("files(...) is a source, not a type. Write one_of(files(...)) or suggest(files(...)).")
    elif not (isinstance(base, type) or get_origin(base) or hasattr(base, "__supertype__")):
        shown = getattr(base, "__name__", None) or f"{base!r:.60}"
        raise DefinitionError(f"{shown} is not a type. Use one such as str or int; for choices, one_of(...).")
    found.base = base
    return found


def _union(parts: list[ValueType], base: Any, found: ValueType) -> ValueType:
    if any(part.source and part.members is None and part.base is not bool for part in parts):
        raise DefinitionError("one_of() and suggest() cannot be joined with |. Give one source with all the values.")
    members = {text: member for part in parts for text, member in (part.members or {}).items()}
    is_closed = all(part.members is not None for part in parts)
    found.base, found.members = (Any, members) if is_closed else (base, None)
    found.source = found.source or (Source(list(members), closed=is_closed) if members else None)
    return found


def _unwrap(annotation: Any, found: ValueType) -> Any:
    """The type inside Annotated, `| None` and aliases. What they say goes into `found`, the outermost last."""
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
    if get_origin(note) is Annotated:  # one_of(...), suggest(...) or Text, as a note on another type
        _unwrap(note, found)
    elif isinstance(note, Source):
        found.source = note
    elif isinstance(note, _Multiline):
        found.multiline = True
    elif isinstance(note, str):
        found.description = note
    elif isinstance(note, FieldInfo):
        found.rules += note.metadata
        found.description = note.description or found.description
        found.field_info = found.field_info if note.is_required() else note
    else:
        found.rules.append(note)
''',
"versions": '''\
"""Fits a result to an older protocol version, whose clients reject one that holds an unknown kind of content."""

from .results import in_words
from .text import Json

_CONTENT_SINCE = {"audio": "2025-03-26", "resource_link": "2025-06-18"}
_FIELDS_SINCE = {"title": "2025-06-18", "icons": "2025-11-25"}
_NEWEST = max(*_CONTENT_SINCE.values(), *_FIELDS_SINCE.values())


def for_version(result: Json, version: str) -> Json:
    if version >= _NEWEST:  # Versions are dates.
        return result
    fitted = dict(result)
    if "messages" in result:
        fitted["messages"] = [each | {"content": _content(each["content"], version)} for each in result["messages"]]
    if "content" in result:
        fitted["content"] = [_content(each, version) for each in result["content"]]
    for key in result.keys() & {"prompts", "tools"}:
        fitted[key] = [
            {name: value for name, value in entry.items() if version >= _FIELDS_SINCE.get(name, "")}
            for entry in result[key]
        ]
    return fitted


def _content(content: Json, version: str) -> Json:
    return (
        content if version >= _CONTENT_SINCE.get(content["type"], "") else {"type": "text", "text": in_words(content)}
    )
''',
"workers": '''\
"""Runs author code away from the thread that speaks the protocol, under a deadline.

The standard pools will not do: they are bounded, so calls that hang use them up, and
they are joined at exit, so one stuck call keeps the process alive.
"""

import asyncio
import contextvars
import ctypes
import inspect
import os
import threading
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, Generic, TypeVar

from .errors import Fault, reply_for

T = TypeVar("T")
Outcome = tuple[Any, BaseException | None]

MOST_IDLE_THREADS = 32
MOST_STUCK_CALLS = 256
"""For each prompt or resource: beyond this it is refused, so that its threads cannot fill the process."""
LOOP_PATIENCE_SECONDS = 1.0
"""How long a coroutine waits for the shared loop, which another may be blocking."""

_idle: list["SimpleQueue[Call[Any]]"] = []
_stuck: Counter[str] = Counter()
_lock = threading.Lock()
_current: contextvars.ContextVar["Call[Any] | None"] = contextvars.ContextVar("call", default=None)
_inside_coroutine = contextvars.ContextVar("inside_coroutine", default=False)


class Call(Generic[T]):
    """Work that starts at once on a thread of its own. Whatever goes wrong comes back as a `RequestError`."""

    def __init__(self, subject: str, work: Callable[[], T], seconds: float, *, owner: str | None = None) -> None:
        """`owner` is what a call that never ends is counted against, if not its subject."""
        self._owner = owner or subject
        if _stuck[self._owner] >= MOST_STUCK_CALLS:
            raise Fault(f"{subject} failed: it is at the limit of {MOST_STUCK_CALLS} calls that never ended.")
        self._subject, self._work, self._seconds = subject, work, min(seconds, threading.TIMEOUT_MAX)
        self._context = contextvars.copy_context()
        self._future: Future[T] = Future()
        self._future.set_running_or_notify_cancel()
        self._thread: int | None = None
        self._ended = self._abandoned = False
        self.task: asyncio.Task[Any] | None = None
        """The author's coroutine, while the work waits for it."""
        try:
            inbox = _idle.pop()
        except IndexError:
            inbox = SimpleQueue()
            threading.Thread(target=_serve, args=(inbox,), name="prompt-kit worker", daemon=True).start()
        inbox.put(self)

    def result(self) -> T:
        try:
            with suppress(TimeoutError):
                return self._future.result(self._seconds)
        finally:
            self._abandon()  # Also on an interrupt.
        return self._future.result()

    async def outcome(self) -> T:
        # If the client gives up first, the timer stays, so that the work still meets its deadline.
        timer = asyncio.get_running_loop().call_later(self._seconds, self._abandon)
        try:
            return await asyncio.wrap_future(self._future)
        finally:
            if self._future.done():
                timer.cancel()

    def run(self) -> bool:
        """Does the work, and says whether the thread is fit for more."""
        failure = None
        try:
            try:
                self._thread = threading.get_ident()
                self._context.run(_current.set, self)
                value = self._context.run(self._work)
            except BaseException as error:
                failure = reply_for(error, self._subject)
        finally:
            with _lock:
                self._ended = True
                if self._abandoned:
                    _stuck[self._owner] -= 1
        if self._abandoned:
            return False
        if failure:
            self._future.set_exception(failure)
        else:
            self._future.set_result(value)
        return True

    def _abandon(self) -> None:
        with _lock:
            if self._ended or self._abandoned:
                return
            self._abandoned = True
            _stuck[self._owner] += 1
            _interrupt(self._thread)
        if task := self.task:
            _author_loop.interrupt_if_held_by(task)
            with suppress(RuntimeError):  # It had a loop of its own, which has just closed.
                task.get_loop().call_soon_threadsafe(task.cancel)
        overrun = Fault(f"{self._subject} failed: timeout, at the limit of {self._seconds:g} s.")
        self._future.set_exception(overrun)


def _serve(inbox: "SimpleQueue[Call[Any]]") -> None:
    while inbox.get().run() and len(_idle) < MOST_IDLE_THREADS:
        _idle.append(inbox)


def _interrupt(thread: int | None) -> None:
    """Ends a thread at its next Python instruction: a loop left spinning would slow every other request."""
    if thread is not None:
        ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(SystemExit))


class _AuthorLoop:
    """One event loop for all of the author's coroutines, so that their clients and locks outlive a request."""

    def __init__(self) -> None:
        self.loop: asyncio.AbstractEventLoop | None = None
        self._thread: int | None = None
        self.is_blocked = False

    def run(self, awaitable: Awaitable[Any]) -> Outcome | None:
        """None if the loop is blocked, and the awaitable is untouched."""
        if self.is_blocked:
            return None
        turn: Future[None] = Future()

        async def unless_withdrawn() -> Outcome | None:
            if not turn.set_running_or_notify_cancel():
                return None
            turn.set_result(None)
            return await _caught(awaitable)

        loop = self._started()
        outcome = asyncio.run_coroutine_threadsafe(unless_withdrawn(), loop)
        if not wait([turn], LOOP_PATIENCE_SECONDS).done and turn.cancel():
            self.is_blocked = True
            loop.call_soon_threadsafe(setattr, self, "is_blocked", False)
            return None
        return outcome.result()

    def interrupt_if_held_by(self, task: "asyncio.Task[Any]") -> None:
        if self.loop and asyncio.current_task(self.loop) is task:
            _interrupt(self._thread)

    def _started(self) -> asyncio.AbstractEventLoop:
        with _lock:
            if self.loop is None:
                self.loop = asyncio.new_event_loop()
                threading.Thread(target=self._turn, args=(self.loop,), name="prompt-kit async", daemon=True).start()
            return self.loop

    def _turn(self, loop: asyncio.AbstractEventLoop) -> None:
        self._thread = threading.get_ident()
        while not loop.is_closed():
            with suppress(SystemExit, KeyboardInterrupt):  # Either stops the loop, if it leaves any task.
                loop.run_forever()


_author_loop = _AuthorLoop()


async def _caught(awaitable: Awaitable[Any]) -> Outcome:
    _inside_coroutine.set(True)
    if call := _current.get():
        call.task = asyncio.current_task()
    try:
        return await awaitable, None
    except BaseException as error:
        return None, error
    finally:
        if call:
            call.task = None


async def _listed(items: AsyncIterator[Any]) -> list[Any]:
    return [item async for item in items]


def settled(value: Any) -> Any:
    """What an author's function gave, awaited if the function was async."""
    if inspect.isasyncgen(value):
        value = _listed(value)
    if not inspect.isawaitable(value):
        return value
    # A coroutine that called kit.get holds the shared loop.
    shared = None if _inside_coroutine.get() else _author_loop.run(value)
    result, error = shared or asyncio.run(_caught(value))
    if error:
        raise error
    return result


def _forget_threads() -> None:
    _idle.clear()
    _author_loop.loop, _author_loop.is_blocked = None, False


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_threads)
''',
})
# fmt: on
# ======== prompt_kit's runtime: ends


prompt_kit = _runtime.Program(__name__, __file__, notebook_folder=".")
assistant = prompt_kit.assistant
embed = prompt_kit.embed
here = prompt_kit.here
kit = prompt_kit.kit
one_of = prompt_kit.one_of

from typing import Annotated, Literal


prompt_kit.pack(
    "STYLE.md",
    """\
Name things plainly.
""",
)


from pathlib import Path

kit.name = "team"
TEAMS = here("teams.txt").read_text().split()
TAGS = ["bug"]
TAGS.append("chore")

other = TAGS
other.append("feature")

kit.add_partial(
    "tone",
    """\
Be brief.""",
)

kit.add_resource(
    "docs://rules",
    """\
One change at a time.""",
)

kit.add_template(
    "review",
    """\
Give {{ team }} a {{ depth }} review. Tags: {{ TAGS }}. {% include "tone" %}
{% embed file="STYLE.md" %}
{% assistant %}
Gladly.""",
    description="Review code for a team.",
    arguments={
        "team": Annotated[one_of(TEAMS), "Whose code it is"],
        "depth": (Annotated[Literal["quick", "careful"], "How hard to look"], "quick"),
    },
    globals={"TAGS": TAGS},
)


@kit.prompt(examples=[{"number": 7}])
def triage(number: int):
    """Triage an issue.

    Args:
        number: Its number.
    """
    return [f"Triage issue {number}.", embed("docs://rules"), assistant("On it.")]


@kit.resource("work://folder")
def folder():
    return Path.cwd().name


create_app = prompt_kit.create_app


if __name__ == "__main__":
    prompt_kit.main()
