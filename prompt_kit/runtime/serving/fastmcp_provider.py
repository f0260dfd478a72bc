"""A collection as a FastMCP provider. It is imported only when `add_to` is given a FastMCP server."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any

from fastmcp import FastMCP
from fastmcp.exceptions import DisabledError, NotFoundError, ResourceError
from fastmcp.prompts.base import (
    InputRequiredPromptResult,
    Message,
    Prompt,
    PromptResult,
)
from fastmcp.resources import (
    Resource,
    ResourceContent,
    ResourceResult,
    ResourceTemplate,
)
from fastmcp.server.providers import Provider
from fastmcp.tools.base import InputRequiredToolResult, Tool, ToolResult
from mcp import types
from pydantic import Field

from ..catalog.registry import Registry
from ..host import Part, part_of
from ..text import Json, as_json, without_none
from .replies import REQUEST

Answer = Callable[[str, Json], Awaitable[Json]]


class FastResources:
    """A FastMCP server's resources, behind its middleware and its checks on access."""

    def __init__(self, host: FastMCP[Any]) -> None:
        self._host = host

    async def read(self, uri: str) -> list[Part] | None:
        try:
            result = await self._host.read_resource(uri)
        except (DisabledError, NotFoundError):
            return None
        except ResourceError as error:
            raise error.__cause__ or error from None  # The cause has the author's lines.
        return [(each.content, each.mime_type) for each in result.contents]

    async def listing(self, uri: str) -> Json | None:
        for resource in await self._host.list_resources():
            if str(resource.uri) == uri:
                return as_json(resource.to_mcp_resource())
        matching = (each for each in await self._host.list_resource_templates() if each.matches(uri) is not None)
        return next((as_json(each.to_mcp_template()) for each in matching), None)

    async def tools(self) -> list[Json]:
        return [as_json(each.to_mcp_tool()) for each in await self._host.list_tools()]

    async def call(self, name: str, arguments: Json) -> Json:
        result = await self._host.call_tool(name, arguments)
        structured = without_none(structuredContent=result.structured_content)
        return {"content": list(map(as_json, result.content)), "isError": result.is_error} | structured


class _KitPrompt(Prompt):
    answer: Any = Field(exclude=True)

    async def render(self, arguments: dict[str, Any] | None = None) -> PromptResult:
        result = await self.answer("prompts/get", _params(self.name, arguments))
        if "messages" not in result:
            return InputRequiredPromptResult(types.InputRequiredResult.model_validate(result))
        messages = map(types.PromptMessage.model_validate, result["messages"])
        return PromptResult([Message(each.content, each.role) for each in messages], result.get("description"))


class _KitTool(Tool):
    answer: Any = Field(exclude=True)

    async def run(self, arguments: dict[str, Any]) -> ToolResult:
        result = await self.answer("tools/call", _params(self.name, arguments))
        if "content" not in result:
            return InputRequiredToolResult(types.InputRequiredResult.model_validate(result))
        return ToolResult.from_mcp_result(types.CallToolResult.model_validate(result))


def _params(name: str, arguments: Json | None) -> Json:
    context = REQUEST.get()
    sent = (context.params if context else None) or {}
    return {"name": name, "arguments": arguments} | {key: sent.get(key) for key in ("inputResponses", "requestState")}


class _KitResource(Resource):
    answer: Any = Field(exclude=True)
    as_asked: str = Field(exclude=True)
    """FastMCP normalises `uri`."""

    async def read(self) -> ResourceResult:
        (body,) = (await self.answer("resources/read", {"uri": self.as_asked}))["contents"]
        return ResourceResult([ResourceContent(*part_of(body))])


class KitProvider(Provider):
    def __init__(self, host: FastMCP[Any], registry: Registry, answer: Answer, serving: Callable[[], Any]) -> None:
        super().__init__()
        self._host, self._registry, self._answer, self._serving = host, registry, answer, serving

    @asynccontextmanager
    async def lifespan(self) -> AsyncIterator[None]:
        """A server that is mounted in another is reached only through its providers."""
        async with self._serving():
            yield

    async def is_listed(self, ref: Json) -> bool:
        """For this caller. FastMCP applies its rules to lists and gets, but not to completions."""
        if ref["type"] == "ref/prompt":
            return any(each.name == ref["name"] for each in await self._host.list_prompts())
        return any(each.uri_template == ref["uri"] for each in await self._host.list_resource_templates())

    async def _listed(self, method: str, key: str) -> list[Json]:
        entries: list[Json] = (await self._answer(method, {}))[key]
        return entries

    async def _list_prompts(self) -> list[Prompt]:
        return [_KitPrompt(**each, answer=self._answer) for each in await self._listed("prompts/list", "prompts")]

    async def _get_prompt(self, name: str, version: Any = None) -> Prompt | None:
        return _KitPrompt(name=name, answer=self._answer) if name in self._registry.prompts else None

    async def _list_tools(self) -> list[Tool]:
        return list(map(self._tool, await self._listed("tools/list", "tools")))

    async def _get_tool(self, name: str, version: Any = None) -> Tool | None:
        return self._tool(self._registry.tools[name].listing()) if name in self._registry.tools else None

    def _tool(self, listing: Json) -> Tool:
        about = {name: value for name, value in listing.items() if name != "inputSchema"}
        return _KitTool(**about, parameters=listing["inputSchema"], answer=self._answer)

    async def _list_resources(self) -> list[Resource]:
        return [self._resource(each) for each in await self._listed("resources/list", "resources")]

    async def _get_resource(self, uri: str, version: Any = None) -> Resource | None:
        return self._resource({"uri": uri, "name": uri}) if self._registry.serves(uri) else None

    async def _list_resource_templates(self) -> list[ResourceTemplate]:
        listed = await self._listed("resources/templates/list", "resourceTemplates")
        return [ResourceTemplate(uri_template=each["uriTemplate"], parameters={}, **_about(each)) for each in listed]

    async def _get_resource_template(self, uri: str, version: Any = None) -> None:
        return None  # _get_resource answers for these too, by the kit's rules of matching.

    def _resource(self, listing: Json) -> Resource:
        return _KitResource(uri=listing["uri"], as_asked=listing["uri"], answer=self._answer, **_about(listing))


def _about(listing: Json) -> Json:
    return {"name": listing["name"], "description": listing.get("description"), "mime_type": listing.get("mimeType")}
