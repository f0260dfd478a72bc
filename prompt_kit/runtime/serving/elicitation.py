"""Asks a client for the required arguments that its request lacks."""

from contextlib import suppress
from typing import Any

from mcp.server import ServerRequestContext
from pydantic import BaseModel, ValidationError

from ..catalog.handlers import Handlers, completion_params
from ..errors import ErrorKind, InvalidArgument, RequestError
from ..text import Json, as_arguments, encodable, without_none

STATELESS_SINCE = "2026-07-28"
_KEY = "arguments"
MOST_EMPTY_ANSWERS = 2
"""A program that accepts every form unfilled ends with the error that names what is missing."""


class _Progress(BaseModel):
    """The client holds it between forms. It needs no signature: a client could send the same as arguments."""

    answers: dict[str, str] = {}
    empty_answers: int = 0


def can_elicit(context: ServerRequestContext[Any, Any]) -> bool:
    return context.protocol_version >= STATELESS_SINCE and takes_forms(context)


def takes_forms(context: ServerRequestContext[Any, Any]) -> bool:
    capabilities = context.session.client_capabilities
    elicitation = capabilities.elicitation if capabilities else None
    return elicitation is not None and (elicitation.form is not None or elicitation.url is None)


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
    response = (params.get("inputResponses") or {}).get(_KEY) or {}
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
    form = {"mode": "form", "message": f"The prompt {name} needs {', '.join(missing)}.", "requestedSchema": schema}
    return {"resultType": "input_required", "inputRequests": {_KEY: {"method": "elicitation/create", "params": form}}}


async def _choices(handlers: Handlers, name: str, argument: str, given: dict[str, str]) -> list[str] | None:
    with suppress(RequestError):
        reply = await handlers.answer("completion/complete", completion_params(name, argument, "", given))
        if not reply["completion"]["hasMore"]:
            return reply["completion"]["values"] or None
    return None
