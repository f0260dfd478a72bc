"""Reads an MCPServer's resources, for the prompts that were added to it."""

import base64
from dataclasses import replace
from typing import Any

from mcp import MCPError, UriTemplate, types
from mcp.server import MCPServer, Server
from mcp.server.mcpserver import Context as HostContext
from mcp.server.mcpserver.exceptions import ResourceError, ResourceNotFoundError
from pydantic import BaseModel

from ..errors import Fault
from ..text import Json
from .replies import Context


class SdkResources:
    def __init__(self, host: MCPServer[Any], inner: Server[Any], request: Context | None = None) -> None:
        self._host, self._inner, self._request = host, inner, request

    async def read(self, uri: str) -> list[Json] | None:
        try:
            found = await self._host.read_resource(
                uri, HostContext(request_context=self._request, mcp_server=self._host)
            )
        except ResourceNotFoundError:
            return await self._from_other_collections(uri)
        except ResourceError as error:
            raise error.__cause__ or error from None  # The cause has the author's lines.
        if isinstance(found, types.InputRequiredResult):
            raise Fault(f"the host's {uri!r} asks the client for input, so it cannot be attached.")
        return [{"mimeType": each.mime_type, **_body(each.content)} for each in found]

    async def _from_other_collections(self, uri: str) -> list[Json] | None:
        """Those that were added to this host are reached only as a client reaches them."""
        entry = self._inner.get_request_handler("resources/read")
        if not (entry and self._request):
            return None
        request = replace(self._request, method="resources/read", params={"uri": uri})
        try:
            result = await entry.handler(request, types.ReadResourceRequestParams(uri=uri))
        except MCPError as error:
            if error.code == types.INVALID_PARAMS and error.data == {"uri": uri}:
                return None
            raise
        return as_json(result).get("contents")

    async def listing(self, uri: str) -> Json | None:
        found: list[BaseModel] = [each for each in await self._host.list_resources() if str(each.uri) == uri]
        templates = await self._host.list_resource_templates()
        found += [each for each in templates if UriTemplate.parse(each.uri_template).match(uri) is not None]
        return as_json(found[0]) if found else None


def _body(content: str | bytes) -> Json:
    return {"text": content} if isinstance(content, str) else {"blob": base64.b64encode(content).decode()}


def as_json(result: Any) -> Json:
    return result if isinstance(result, dict) else result.model_dump(by_alias=True, mode="json", exclude_none=True)
