"""The author's side of a set of prompts, tools, resources and partials."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar, overload

from .arguments.functions import AuthorFunction
from .catalog.handlers import Handlers, completion_params
from .catalog.prompts import FunctionPrompt, TemplatePrompt, check_name, read_examples
from .catalog.refresh import Refresher
from .catalog.registry import LISTED_KINDS, Registry
from .catalog.resources import Resource
from .catalog.skill import read_skill
from .catalog.tools import Tool, as_sent
from .content.files import NOTEBOOK_FOLDER
from .content.results import CompletionResult, PromptResult, ToolResult
from .errors import DefinitionError, Fault
from .limits import Limits
from .options import PLAIN, Serving
from .serving.server import KitServer
from .templates.template import Template
from .text import Json, as_arguments, as_typed
from .workers import awaited

F = TypeVar("F", bound=Callable[..., Any])
Examples = Iterable[Mapping[str, Any]]


class Collection:
    """Prompts, tools, resources and partials that are served together."""

    _folder = NOTEBOOK_FOLDER

    def __init__(self, name: str | None = None) -> None:
        self.name = name
        self.version = "0.1.0"
        self.instructions: str | None = None
        self._registry = Registry(self._folder)
        self._handlers = Handlers(self._registry)

    def __repr__(self) -> str:
        prompts, tools, resources = (len(self._registry.table(kind)) for kind in LISTED_KINDS)
        return f"<Collection of {prompts} prompts, {tools} tools and {resources} resources>"

    @property
    def limits(self) -> Limits:
        return self._registry.limits

    @overload
    def prompt(self, function: F, /) -> F: ...
    @overload
    def prompt(
        self,
        /,
        *,
        name: str | None = None,
        title: str | None = None,
        examples: Examples | None = None,
        skill: Json | None = None,
    ) -> Callable[[F], F]: ...
    def prompt(
        self,
        function: F | None = None,
        /,
        *,
        name: str | None = None,
        title: str | None = None,
        examples: Examples | None = None,
        skill: Json | None = None,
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
                    examples=read_examples(examples, as_arguments),
                    skill=read_skill(skill),
                    function=author,
                )
            )
            return function

        return register if function is None else register(function)

    def tool(
        self,
        function: Any = None,
        /,
        *,
        name: str | None = None,
        title: str | None = None,
        read_only: bool | None = None,
        destructive: bool | None = None,
        idempotent: bool | None = None,
        open_world: bool | None = None,
        examples: Examples | None = None,
    ) -> Any:
        """Makes a tool of a function. The kit itself calls it only if it is `read_only`, and only with its examples."""
        hints = {"read_only": read_only, "destructive": destructive, "idempotent": idempotent, "open_world": open_world}

        def register(function: F) -> F:
            if not callable(function):
                raise DefinitionError(f"Give the name by keyword: @kit.tool(name={function!r}).")
            author = AuthorFunction(function, takes_context=True)
            self._registry.add_tool(
                Tool(self._registry, author, name or author.name, title, hints, read_examples(examples, as_sent))
            )
            return function

        return register if function is None else register(function)

    def resource(
        self,
        uri: str,
        *,
        name: str | None = None,
        description: str | None = None,
        mime: str | None = None,
        public: bool = True,
        exempt: Iterable[str] = (),
    ) -> Callable[[F], F]:
        """Makes a resource, or a resource template, of a function that returns text or bytes.

        A variable may hold `../` or an absolute path only if that is one of its choices, or if `exempt` names it.
        """
        if not isinstance(uri, str):
            raise DefinitionError('Give the resource a URI, as in @kit.resource("docs://rules").')

        def register(function: F) -> F:
            self._registry.add_resource(
                Resource(uri, function, mime=mime, name=name, description=description, public=public, exempt=exempt)
            )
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
        skill: Json | None = None,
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
                examples=read_examples(examples, as_arguments),
                skill=read_skill(skill),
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
        """Forgets a prompt; failing that, a tool, a resource, a partial or a refresh function."""
        self._registry.remove(name)

    @overload
    def refresh(self, function: F, /) -> F: ...
    @overload
    def refresh(self, /, *, every: float = 5) -> Callable[[F], F]: ...
    def refresh(self, function: F | None = None, /, *, every: float = 5) -> F | Callable[[F], F]:
        """Serves what a function's `Collection` holds: at once, then afresh every so many seconds while serving."""
        if not (isinstance(every, int | float) and every > 0 and (function is None or callable(function))):
            raise DefinitionError("Give the seconds between refreshes by keyword, as in @kit.refresh(every=5).")

        def register(function: F) -> F:
            name = getattr(function, "__name__", "refresh")
            Refresher(self._registry, name, lambda: self._registry_from(awaited(function())), every).begin()
            return function

        return register if function is None else register(function)

    def _registry_from(self, returned: Any) -> Registry:
        if not isinstance(returned, Collection) or returned is self:
            what = "the collection that it refreshes" if returned is self else type(returned).__name__
            raise Fault(f"it returned {what}. Fill a new Collection(), and return that.")
        return returned._registry

    def add_to(self, server: Any) -> None:
        """Adds the collection to an MCPServer or a FastMCP server, which keeps its own prompts and completions."""
        from .serving.hosts import Mounted

        Mounted(self._handlers, server)  # The host keeps it.

    def get(self, name: str, /, **arguments: Any) -> PromptResult:
        """The result that a client gets for these arguments."""
        typed = as_arguments(arguments)
        return PromptResult(name, typed, self._ask("prompts/get", {"name": name, "arguments": typed}))

    def call(self, name: str, /, **arguments: Any) -> ToolResult:
        """Calls a tool as a client would. It really runs, and an error is a result with `is_error`."""
        given = as_sent(arguments)
        return ToolResult(name, given, self._ask("tools/call", {"name": name, "arguments": given}))

    def announce(self, uri: str) -> None:
        """Tells the clients that have subscribed to a resource that it has changed."""
        self._registry.announce(str(uri))

    def complete(self, name: str, argument: str, typed: str = "", /, **others: Any) -> CompletionResult:
        """The suggestions that a client gets, for a prompt's argument or a resource template's variable."""
        params = completion_params(name, argument, as_typed(typed), as_arguments(others))
        found = self._ask("completion/complete", params)["completion"]
        return CompletionResult(found["values"], found["total"], found["hasMore"])

    def _ask(self, method: str, params: Json) -> Json:
        if self._handlers.on_author_request:
            self._handlers.on_author_request(method, params)
        return self._handlers.request(method, params)


def server_for(collection: Collection, serving: Serving = PLAIN, *, stateless: bool = False) -> KitServer:
    about = {"name": collection.name or "prompt-kit", "version": collection.version}
    return KitServer(collection._handlers, serving, **about, instructions=collection.instructions, stateless=stateless)


def handlers_of(collection: Collection) -> Handlers:
    """The way in for the kit's other layers, kept off the class that authors see."""
    return collection._handlers
