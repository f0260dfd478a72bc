"""A collection as a FastMCP provider. It is imported only when `add_to` is given a FastMCP server."""

import base64
from typing import Any

from fastmcp.prompts.base import InputRequiredPromptResult, Message, Prompt, PromptResult
from fastmcp.resources import Resource, ResourceContent, ResourceResult, ResourceTemplate
from fastmcp.server.providers import Provider
from mcp import types
from pydantic import Field

from ..catalog.handlers import Handlers
from ..text import Json
from .replies import REQUEST, respond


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
