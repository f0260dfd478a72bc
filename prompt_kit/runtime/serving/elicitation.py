"""Asks a client for the required arguments that its request lacks."""

from contextlib import suppress
from typing import Any

from mcp.server import ServerRequestContext

from ..catalog.handlers import Handlers, completion_params
from ..errors import ErrorKind, InvalidArgument, RequestError
from ..text import Json, as_arguments, without_none

_SINCE = "2026-07-28"
_KEY = "arguments"


def can_elicit(context: ServerRequestContext[Any, Any]) -> bool:
    capabilities = context.session.client_capabilities if context.protocol_version >= _SINCE else None
    elicitation = capabilities.elicitation if capabilities else None
    return elicitation is not None and (elicitation.form is not None or elicitation.url is None)


async def question_for(handlers: Handlers, params: Json, error: InvalidArgument) -> Json | None:
    """None where the error is about anything else than missing arguments."""
    if error.kind is not ErrorKind.MISSING_ARGUMENTS:
        return None
    name, given = params["name"], params.get("arguments") or {}
    signature = await handlers.start_signature(name, awaits=True).outcome()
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


def with_answers(params: Json) -> Json:
    """The retried request. If the person declined, the arguments are still missing, and the error says so."""
    response = params["inputResponses"].get(_KEY) or {}
    answers = (response.get("content") or {}) if response.get("action") == "accept" else {}
    return params | {"arguments": (params.get("arguments") or {}) | as_arguments(answers)}
