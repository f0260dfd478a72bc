"""The answers to MCP requests. Clients, previews and `kit.get` all come through here."""

import json
import math
from collections.abc import Callable
from functools import partial
from typing import Any

from ..arguments.signature import Signature
from ..content.composing import Composer
from ..content.results import Failed
from ..errors import Fault, InvalidArgument, RequestError, reply_for, unknown_name
from ..hints import quoted, shorten
from ..host import HostResources
from ..limits import size_text
from ..text import Json, byte_size, encodable, without_none
from ..turns import IS_WRITING, WritingCall
from ..workers import Call, awaited, current_request
from .context import NO_CLIENT, tool_context
from .fast_path import MOST_ARGUMENT_BYTES
from .prompts import Prompt
from .registry import KINDS, Key, Registry, file_listing
from .resources import Resource
from .tools import Tool

LISTS = {method: key for each in KINDS.values() for method, key in each.lists.items()}


class Handlers:
    def __init__(self, registry: Registry) -> None:
        self.registry = registry
        self.on_author_request: Callable[[str, Json], None] | None = None
        """Told of each `kit.get`, `kit.call` and `kit.complete`."""
        self.called_tools: set[str] = set()
        """What these may have changed in memory is not the notebook's doing."""

    def request(self, method: str, params: Json | None = None, *, timeout: float = math.inf) -> Json:
        """The result, as it goes on the wire. An error reply is a `RequestError`, but a tool's is a `Failed`.

        `timeout` lowers the limit on a render, for this request alone.
        """
        params = params or {}
        tool = self.registry.tool(params["name"]) if method == "tools/call" else None
        try:
            answer = self._tool_call(tool, params, timeout) if tool else self._answer_or_call(method, params, timeout)
            return answer.result() if isinstance(answer, Call) else answer
        except RequestError as error:
            if tool:
                return Failed(error)
            raise

    async def answer(self, method: str, params: Json) -> Json:
        """The same, without holding up the event loop."""
        if method != "tools/call":
            answer = self._answer_or_call(method, params)
            return await answer.outcome() if isinstance(answer, Call) else answer
        tool = self.registry.tool(params["name"])
        try:
            call = self._tool_call(tool, params)
            try:
                return await call.outcome()
            finally:
                call.abandon()  # The client may have cancelled it.
        except RequestError as error:
            return Failed(error)

    def _tool_call(self, tool: Tool, params: Json, timeout: float = math.inf) -> Call[Json]:
        registry, given = self.registry, params.get("arguments") or {}
        self._check_size(byte_size(json.dumps(given, ensure_ascii=False, separators=(",", ":"))))
        if not tool.read_only and current_request() and not IS_WRITING.get():
            raise Fault(f"The {tool.label} may write, so only a person or another such tool may call it.")

        def work() -> Json:
            return self._finish(tool.call(given, partial(tool_context, registry, NO_CLIENT, params)))

        if not (tool.read_only and tool.examples):  # Verification sees for itself what those change.
            self.called_tools.add(tool.name)
        kind = Call if tool.read_only else WritingCall
        return kind(registry.calls, f"Tool {quoted(tool.name)}", work, min(registry.limits.tool_seconds, timeout))

    def _check_size(self, size: int) -> None:
        if size > (limit := self.registry.limits.argument_bytes):
            raise InvalidArgument(f"The arguments are over the limit of {size_text(limit)}.")

    def _answer_or_call(self, method: str, params: Json, timeout: float = math.inf) -> Json | Call[Json]:
        limits = self.registry.limits
        size = byte_size([params.get(key) for key in ("arguments", "argument", "context", "uri")])
        self._check_size(size)
        prompt = self.registry.prompts.get(params["name"]) if method == "prompts/get" else None
        if prompt and size <= MOST_ARGUMENT_BYTES and prompt.is_fast:
            try:
                return self._finish(self._render(prompt, params))
            except Exception as error:  # noqa: BLE001
                raise reply_for(error, self._subject(method, params)) from None
        seconds = limits.completion_seconds if method == "completion/complete" else min(limits.render_seconds, timeout)
        resource = self.registry.matching(params["uri"]) if method == "resources/read" else None
        work = partial(self._answer, method, params)
        return self.registry.calls.new(self._subject(method, params), work, seconds, resource.uri if resource else "")

    def _subject(self, method: str, params: Json) -> str:
        if method == "prompts/get":
            return f"Prompt {quoted(params['name'])}"
        if method == "completion/complete":
            target = params["ref"].get("name") or params["ref"].get("uri", "")
            return f"Completing {quoted(params['argument']['name'])} of {quoted(target)}"
        return f"Resource {quoted(params['uri'])}" if method == "resources/read" else shorten(method, 40)

    def _answer(self, method: str, params: Json) -> Json:
        if method in LISTS:  # One page, since several clients read only the first.
            return encodable({LISTS[method]: self._entries(LISTS[method])})
        if method == "prompts/get":
            return self._finish(self._render(self.registry.prompt(params["name"]), params))
        if method == "resources/read":
            return self._finish({"contents": [self.registry.read(params["uri"]).wire()]})
        argument, others = params["argument"], (params.get("context") or {}).get("arguments") or {}
        found = self._target(params["ref"]).complete(argument["name"], argument["value"], others)
        return self._finish({"completion": found})

    def _finish(self, result: Json) -> Json:
        self.registry.limits.check_result(byte_size(result))
        return encodable(result)

    def _entries(self, key: str) -> list[Json]:
        registry = self.registry
        if key in ("prompts", "tools"):
            return [each.listing() for _, each in sorted(getattr(registry, key).items())]
        if key == "resourceTemplates":
            return [each.listing() for each in registry.public_resources() if each.is_template]
        fixed = [each.listing() for each in registry.public_resources() if not each.is_template]
        return fixed + [file_listing(*each) for each in registry.template_files().items()]

    def _render(self, prompt: Prompt, params: Json) -> Json:
        values = prompt.bind(params.get("arguments") or {})
        messages = prompt.messages(values, Composer(prompt.home, prompt.name))
        return without_none(description=prompt.description, messages=messages)

    def host_tools(self) -> list[Json]:
        """The entries of the tools of the server that `add_to` was given."""
        listed = self._ask_host("The host's tools", lambda host: host.tools()) or []
        return [each for each in listed if each["name"] not in self.registry.tools]

    def call_host_tool(self, name: str, arguments: Json) -> Json:
        try:
            return dict(self._ask_host(f"Tool {quoted(name)}", lambda host: host.call(name, arguments)))
        except RequestError as error:
            return Failed(error)

    def _ask_host(self, subject: str, ask: Callable[[HostResources], Any]) -> Any:
        calls, seconds = self.registry.calls, self.registry.limits.tool_seconds
        if (host := calls.idle_host) is None:
            return None
        return calls.new(subject, lambda: awaited(ask(host.resources)), seconds).result()

    def signature_of(self, name_or_uri: str) -> Signature:
        return self.signature_call(name_or_uri).result()

    def signature_call(self, name_or_uri: str) -> Call[Signature]:
        """For forms and checks. A declaration can run author code, so this is guarded like a request."""

        def work() -> Signature:
            target = self._target(reference(name_or_uri))
            return target.signature() if isinstance(target, Prompt) else target.signature

        return self.registry.calls.new(quoted(name_or_uri), work, self.registry.limits.completion_seconds)

    def _target(self, ref: Json) -> Prompt | Resource:
        if ref["type"] == "ref/prompt":
            return self.registry.prompt(ref["name"])
        resource = self.registry.resources.get(ref["uri"])
        if resource and resource.public:
            return resource
        templates = [each.uri for each in self.registry.public_resources() if each.is_template]
        raise unknown_name("resource template", ref["uri"], templates)


def target_of(listing: Json) -> str:
    """What a request calls a listed prompt or resource."""
    return str(listing.get("uri") or listing.get("uriTemplate") or listing["name"])


def listed(catalog: Json) -> dict[Key, Json]:
    """The entries of all the lists. The list that one is in says what kind it is."""
    lists = [(kind, catalog[key]) for kind, each in KINDS.items() for key in each.lists.values()]
    return {(kind, target_of(entry)): entry for kind, entries in lists for entry in entries}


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
