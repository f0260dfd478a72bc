"""A collection as the SDK's low-level server."""

import sys
from typing import Any

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from pydantic import BaseModel

from .collection import Collection, handlers_of
from .errors import Fault, RequestError
from .text import mended

METHODS: dict[str, tuple[type[BaseModel], type[BaseModel]]] = {
    "prompts/list": (types.PaginatedRequestParams, types.ListPromptsResult),
    "prompts/get": (types.GetPromptRequestParams, types.GetPromptResult),
    "completion/complete": (types.CompleteRequestParams, types.CompleteResult),
    "resources/list": (types.PaginatedRequestParams, types.ListResourcesResult),
    "resources/templates/list": (types.PaginatedRequestParams, types.ListResourceTemplatesResult),
    "resources/read": (types.ReadResourceRequestParams, types.ReadResourceResult),
}


class KitServer(Server[Any]):
    def __init__(self, collection: Collection) -> None:
        super().__init__(
            collection.name or "prompt-kit", version=collection.version, instructions=collection.instructions
        )
        self._handlers = handlers_of(collection)
        for method, (params_type, _) in METHODS.items():
            self.add_request_handler(method, params_type, self._answer)

    async def _answer(self, context: ServerRequestContext[Any, Any], _checked: Any) -> BaseModel:
        try:
            result = await self._handlers.start(context.method, dict(context.params or {})).outcome()
        except RequestError as error:
            if isinstance(error, Fault):
                print(error.explain(), file=sys.stderr, flush=True)
            raise MCPError(error.code, mended(error.message), mended(error.data)) from None
        return METHODS[context.method][1].model_validate(result)
