"""A client's call of a tool, with the progress and the questions that go back to it meanwhile."""

import asyncio
import inspect
import secrets
from dataclasses import replace
from typing import Any, cast, get_args
from weakref import WeakKeyDictionary

from mcp import types
from mcp.server import ServerRequestContext

from ..catalog.context import tool_context
from ..catalog.handlers import Handlers
from ..catalog.tools import CANNOT_ASK, CONTEXT
from ..content.results import Failed
from ..errors import InvalidArgument, ToolError
from ..text import Json
from .elicitation import STATELESS_SINCE, takes_forms
from .sdk_internals import connection_of

Request = ServerRequestContext[Any, Any]
_KEY = "answer"
_TOKEN = "waiting "
_waiting: dict[str, "_Conversation"] = {}
_LOG_LEVELS = get_args(types.LoggingLevel)
_lowest_levels: WeakKeyDictionary[object, int] = WeakKeyDictionary()


async def set_log_level(request: Request, params: types.SetLevelRequestParams) -> Json:
    _lowest_levels[connection_of(request.session)] = _LOG_LEVELS.index(params.level)
    return {}


async def call_tool(handlers: Handlers, request: Request | None, params: Json) -> Json:
    tool = handlers.registry.tools.get(params["name"])
    if not (request and tool and tool.function.context_name):
        result = await handlers.answer("tools/call", params)
    elif not (token := params.get("requestState") or "").startswith(_TOKEN):
        result = await _Conversation(handlers, request, params).next()
    elif conversation := _waiting.pop(token, None):
        result = await conversation.answered(request, (params.get("inputResponses") or {}).get(_KEY))
    else:
        raise InvalidArgument("The call that asked this question has ended. Call the tool again.")
    if isinstance(result, Failed):
        result.error.log()
    return result


class _Conversation:
    """Stands in for the client's session, which is on another thread than the tool.

    Since 2026-07-28, a question ends the request and its answer comes in a new one. The tool stays where it is
    meanwhile, so that nothing above its question runs twice.
    """

    def __init__(self, handlers: Handlers, request: Request, params: Json) -> None:
        self._request, self._loop, self._token = request, asyncio.get_running_loop(), _TOKEN + secrets.token_hex()
        self._questions: asyncio.Queue[tuple[Json, asyncio.Future[Any]]] = asyncio.Queue()
        own_request = replace(request, session=cast("Any", self))
        reset = CONTEXT.set(tool_context(handlers.registry, own_request, params))
        self._call = asyncio.create_task(handlers.answer("tools/call", params))
        self._call.add_done_callback(lambda _: _waiting.pop(self._token, None))
        CONTEXT.reset(reset)

    async def next(self) -> Json:
        """The result, or the tool's next question."""
        asking = asyncio.create_task(self._questions.get())
        try:
            await asyncio.wait([self._call, asking], return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:
            self._call.cancel()
            raise
        finally:
            asking.cancel()
        if self._call.done():
            return self._call.result()
        question, self._answer = asking.result()
        _waiting[self._token] = self
        requests = {_KEY: {"method": "elicitation/create", "params": question}}
        return {"resultType": "input_required", "inputRequests": requests, "requestState": self._token}

    async def answered(self, request: Request, answer: Json | None) -> Json:
        self._request = request
        self._answer.set_result(answer if answer and "action" in answer else {"action": "cancel"})
        return await self.next()

    async def _elicit_form(self, message: str, requested_schema: Json, related_request_id: Any = None) -> Any:
        session, is_older = self._request.session, self._request.protocol_version < STATELESS_SINCE
        if not takes_forms(self._request) or (is_older and not session.can_send_request):
            raise ToolError(CANNOT_ASK)
        if is_older:
            return await session.elicit_form(message, requested_schema, related_request_id)
        answer = self._loop.create_future()
        self._questions.put_nowait(({"mode": "form", "message": message, "requestedSchema": requested_schema}, answer))
        return types.ElicitResult.model_validate(await answer)

    async def _log(self, level: str, *given: Any, **named: Any) -> None:
        session: Any = self._request.session
        if _LOG_LEVELS.index(level) >= _lowest_levels.get(connection_of(session), 0):
            await session.send_log_message(level, *given, **named)

    def __getattr__(self, name: str) -> Any:
        own = {"elicit": self._elicit_form, "elicit_form": self._elicit_form, "send_log_message": self._log}
        member: Any = own.get(name) or getattr(self._request.session, name)

        async def on_its_loop(*given: Any, **named: Any) -> Any:
            return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(member(*given, **named), self._loop))

        return on_its_loop if inspect.iscoroutinefunction(inspect.unwrap(member)) else member
