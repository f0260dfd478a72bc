"""Requests that turn back to the client: a prompt's missing arguments, and a tool's progress and questions."""

import asyncio
import inspect
import secrets
from contextlib import suppress
from dataclasses import replace
from typing import Any, cast, get_args
from weakref import WeakKeyDictionary

from mcp import types
from mcp.server import ServerRequestContext
from pydantic import BaseModel, ValidationError

from ..catalog.context import tool_context
from ..catalog.handlers import Handlers, completion_params
from ..catalog.tools import CANNOT_ASK, CONTEXT
from ..content.results import Failed
from ..errors import ErrorKind, InvalidArgument, RequestError, ToolError
from ..text import Json, as_arguments, encodable, without_none
from .sdk_internals import connection_of

Context = ServerRequestContext[Any, Any]

STATELESS_SINCE = "2026-07-28"
MOST_EMPTY_ANSWERS = 2
"""A program that accepts every form unfilled ends with the error that names what is missing."""
_OF_A_PROMPT, _OF_A_TOOL = "arguments", "answer"
"""The key of a question, and of its answer."""
_TOKEN = "waiting "
_LOG_LEVELS = get_args(types.LoggingLevel)

_waiting: dict[str, "_Conversation"] = {}
_lowest_levels: WeakKeyDictionary[object, int] = WeakKeyDictionary()


class _Progress(BaseModel):
    """The client holds it between forms. It needs no signature: a client could send the same as arguments."""

    answers: dict[str, str] = {}
    empty_answers: int = 0


def can_elicit(context: Context) -> bool:
    return context.protocol_version >= STATELESS_SINCE and _takes_forms(context)


def _takes_forms(context: Context) -> bool:
    capabilities = context.session.client_capabilities
    elicitation = capabilities.elicitation if capabilities else None
    return elicitation is not None and (elicitation.form is not None or elicitation.url is None)


def _form(key: str, message: str, schema: Json) -> Json:
    """As a result, which is how a server asks since 2026-07-28."""
    request = {
        "method": "elicitation/create",
        "params": {"mode": "form", "message": message, "requestedSchema": schema},
    }
    return {"resultType": "input_required", "inputRequests": {key: request}}


async def get_or_ask(handlers: Handlers, params: Json) -> Json:
    """The prompt, or a form for what is still missing. If the person declines, the error says what that is."""
    progress, may_ask = None, True
    if params.get("inputResponses") or params.get("requestState"):
        progress, may_ask = await _with_answer(handlers, params)
        params = params | {"arguments": (params.get("arguments") or {}) | progress.answers}
    try:
        return await handlers.answer("prompts/get", params)
    except InvalidArgument as error:
        if may_ask and error.kind is ErrorKind.MISSING_ARGUMENTS and (question := await _question(handlers, params)):
            return encodable(question | ({"requestState": progress.model_dump_json()} if progress else {}))
        raise


async def _with_answer(handlers: Handlers, params: Json) -> tuple[_Progress, bool]:
    """Also whether the person may be asked again. A field that was not asked for is ignored."""
    try:
        earlier = _Progress.model_validate_json(params.get("requestState") or "{}")
    except ValidationError:
        raise InvalidArgument("This requestState is not one that the server gave. Send it back unchanged.") from None
    response = (params.get("inputResponses") or {}).get(_OF_A_PROMPT) or {}
    is_declined = response.get("action") in ("decline", "cancel")
    content = as_arguments(response.get("content") or {}) if response.get("action") == "accept" else {}
    signature = await handlers.signature_call(params["name"]).outcome()
    given = params.get("arguments") or {}
    asked, offered = signature.missing(given), content | earlier.answers
    unanswered = signature.missing(offered)
    answers = {name: offered[name] for name in asked if name not in unanswered}
    progress = _Progress(answers=answers, empty_answers=earlier.empty_answers + (answers == earlier.answers))
    return progress, not is_declined and progress.empty_answers < MOST_EMPTY_ANSWERS


async def _question(handlers: Handlers, params: Json) -> Json | None:
    name, given = params["name"], params.get("arguments") or {}
    signature = await handlers.signature_call(name).outcome()
    missing = signature.missing(given)
    if not missing:
        return None  # The error came from a prompt that this one asked for.
    fields = {}
    for each in missing:
        value_type = signature.arguments[each].type
        choices = await _choices(handlers, name, each, given) if value_type.is_one_choice else None
        fields[each] = without_none(type="string", title=each, description=value_type.description, enum=choices)
    schema = {"type": "object", "properties": fields, "required": missing}
    return _form(_OF_A_PROMPT, f"The prompt {name} needs {', '.join(missing)}.", schema)


async def _choices(handlers: Handlers, name: str, argument: str, given: dict[str, str]) -> list[str] | None:
    with suppress(RequestError):
        reply = await handlers.answer("completion/complete", completion_params(name, argument, "", given))
        if not reply["completion"]["hasMore"]:
            return reply["completion"]["values"] or None
    return None


async def set_log_level(request: Context, params: types.SetLevelRequestParams) -> Json:
    _lowest_levels[connection_of(request.session)] = _LOG_LEVELS.index(params.level)
    return {}


async def call_tool(handlers: Handlers, request: Context | None, params: Json) -> Json:
    tool = handlers.registry.tools.get(params["name"])
    if not (request and tool and tool.function.context_name):
        result = await handlers.answer("tools/call", params)
    elif not (token := params.get("requestState") or "").startswith(_TOKEN):
        result = await _Conversation(handlers, request, params).next()
    elif conversation := _waiting.pop(token, None):
        result = await conversation.answered(request, (params.get("inputResponses") or {}).get(_OF_A_TOOL))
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

    def __init__(self, handlers: Handlers, request: Context, params: Json) -> None:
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
        return question | {"requestState": self._token}

    async def answered(self, request: Context, answer: Json | None) -> Json:
        self._request = request
        self._answer.set_result(answer if answer and "action" in answer else {"action": "cancel"})
        return await self.next()

    async def _elicit_form(self, message: str, requested_schema: Json, related_request_id: Any = None) -> Any:
        session, is_older = self._request.session, self._request.protocol_version < STATELESS_SINCE
        if not _takes_forms(self._request) or (is_older and not session.can_send_request):
            raise ToolError(CANNOT_ASK)
        if is_older:
            return await session.elicit_form(message, requested_schema, related_request_id)
        answer = self._loop.create_future()
        self._questions.put_nowait((_form(_OF_A_TOOL, message, requested_schema), answer))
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
