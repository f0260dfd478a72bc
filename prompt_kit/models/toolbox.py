"""The tools that a model is offered, and what becomes of its calls."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from inspect import signature
from typing import Any

from mcp.types import CallToolResult

from ..clients.delivery import seen_by
from ..clients.profiles import Client
from ..notebook.session.delivering import serving_for
from ..notebook.session.session import Session
from ..runtime.arguments.callables import call_by_name, named_parameters
from ..runtime.arguments.functions import AuthorFunction
from ..runtime.catalog.handlers import Handlers
from ..runtime.catalog.tools import Tool, only_reads
from ..runtime.content.results import Failed
from ..runtime.errors import InvalidArgument, RequestError
from ..runtime.hints import hint, quoted, shorten
from ..runtime.kit_error import KitError
from ..runtime.options import PLAIN
from ..runtime.serving.prompt_tools import PromptTools
from ..runtime.text import Json
from .reply import MAX_TURNS, ToolCall, result_text

ACCEPTED = "The call was accepted."
Stubs = Mapping[str, Any] | None


@dataclass(eq=False)
class _StandIn(Tool):
    """It goes through the handlers as a tool does, so it meets the same limits and gives the same errors."""

    real: Tool | None
    stub: Any

    def call(self, given: Json, without_client: Any) -> Json:
        values = self.real.signature.values(given) if self.real else given
        if isinstance(self.stub, Exception):
            raise self.stub.with_traceback(None)
        if not callable(self.stub):
            return self._result(self.stub)
        named = named_parameters(self.stub)
        if not any(each.kind is each.VAR_KEYWORD for each in signature(self.stub).parameters.values()):
            values = {each.name: values[each.name] for each in named if each.name in values}
        return self._result(call_by_name(self.stub, named, values, []))


class Toolbox:
    def __init__(
        self, session: Session, stubs: Stubs = None, client: Client | None = None, max_turns: int = MAX_TURNS
    ) -> None:
        if not isinstance(max_turns, int) or max_turns < 0:
            raise KitError(f"max_turns takes a whole number from 0 up, not {max_turns!r}.")
        if not isinstance(stubs, Mapping | None):
            raise KitError('stubs= takes a dict of functions or values, as in stubs={"save": "Saved."}.')
        self._handlers, self._stubs, self.client, self.max_turns = session.handlers, stubs or {}, client, max_turns
        self._prompts = PromptTools(session.handlers, serving_for(client, session.handlers) if client else PLAIN)
        own = session.connection.request("tools/list")["tools"] + session.handlers.host_tools()
        self._listed = {each["name"]: each for each in own + self._prompts.listing()}
        self._has_skills = bool(client and client.frames)  # Then the model itself fetches the prompt.
        self.listing = list(self._listed.values()) if (own or self._has_skills) and max_turns else []
        for name, stub in self._stubs.items():
            self._check_stub(name, stub)

    def _check_stub(self, name: str, stub: Any) -> None:
        """Else the model would be paid for, and scored on, the author's slip."""
        if name not in self._listed:
            raise KitError(f"stubs= names {name!r}, which is no tool. {hint(str(name), self._listed, 'tools')}")
        if callable(stub) and not self._is_real(name, stub):
            names = self._listed[name]["inputSchema"].get("properties", {})
            for each in named_parameters(stub):
                if each.default is each.empty and each.name not in names:
                    fix = hint(each.name, names, "arguments")
                    raise KitError(f"The stub for {name} takes {each.name!r}, which is no argument of that tool. {fix}")

    def _is_real(self, name: str, stub: Any) -> bool:
        real = self._handlers.registry.tools.get(name)
        return bool(real and callable(stub) and stub == real.source())

    def serves(self, prompt: str) -> bool:
        """Whether the client's model gets that prompt as a tool's result."""
        calls_tool = self.client and self.client.calls_tool and not self._has_skills
        return bool(self.listing and calls_tool and self._prompts.has(prompt))

    async def carry_out(self, call: ToolCall) -> tuple[ToolCall, list[Json]]:
        """The call with its result, and the content that the model gets."""
        try:
            result, note = await self._result(call)
        except RequestError as error:
            result, note = Failed(error), ""
        if isinstance(result, Failed):
            note = "" if isinstance(result.error, InvalidArgument) else result.error.detail
        content = seen_by(self.client, result) if self.client else result["content"]
        return replace(call, text=result_text(content), is_error=bool(result.get("isError")), note=note), content

    async def _result(self, call: ToolCall) -> tuple[Json, str]:
        name, registry = call.name, self._handlers.registry
        if name not in self._listed:
            raise InvalidArgument(f"Unknown tool {quoted(name)}. {hint(name, self._listed, 'tools')}")
        if "INVALID_JSON" in call.arguments:  # That is where pydantic-ai puts what it cannot read.
            raise InvalidArgument("The arguments are not a JSON object. Call the tool again with valid JSON.")
        real, params = registry.tools.get(name), {"name": name, "arguments": call.arguments}
        is_read_only = real.read_only if real else only_reads(self._listed[name])
        if name in self._stubs:
            stub, note = self._stubs[name], "A stub answered."
        elif self._prompts.has(name):
            return await self._prompts.call(name, call.arguments), ""
        elif is_read_only:
            stub, note = real.source() if real else partial(self._ask_host, name), ""
        else:
            stub, note = ACCEPTED, "Not run, since the tool may write."
        if self._is_real(name, stub):
            return await self._handlers.answer("tools/call", params), ""
        if note and not real:
            _check(call.arguments, self._listed[name]["inputSchema"])
        hints = {"read_only": is_read_only or not callable(stub), "destructive": None}
        registry = copy(registry)
        registry.tools = {name: _StandIn(registry, AuthorFunction(lambda: None), name, None, hints, [], real, stub)}
        return await Handlers(registry).answer("tools/call", params), note

    def _ask_host(self, name: str, /, **arguments: Any) -> CallToolResult:
        return CallToolResult.model_validate(self._handlers.call_host_tool(name, arguments))


def _check(arguments: Json, schema: Json) -> None:
    """For a host's tool that does not run, and so cannot say what is wrong."""
    from jsonschema import Draft202012Validator  # type: ignore[import-untyped]
    from referencing import Registry  # With an empty one, no schema is fetched from elsewhere.

    for fault in Draft202012Validator(schema, registry=Registry()).iter_errors(arguments):
        raise InvalidArgument(f"The arguments are not valid at {fault.json_path}: {shorten(fault.message, 300)}.")
