"""Reads what a client sent as JSON-RPC, and words the reply to what is not. Both transports use it."""

import json
from contextlib import suppress
from typing import Any

from mcp import types
from pydantic import ValidationError
from pydantic_core import from_json

from ..text import Json, encodable

MOST_IN_BATCH = 100
_LAST_WITH_BATCHES = "2025-03-26"
_SHAPE = (
    'This is not a JSON-RPC request. Send an object with "jsonrpc": "2.0", a string as "method", '
    'an object as "params", and a string or an integer as "id".'
)


class Malformed(Exception):
    def __init__(self, code: int, message: str, request_id: types.RequestId | None = None) -> None:
        self.reply = error_reply(code, message, request_id)


def error_reply(code: int, message: str, request_id: types.RequestId | None = None) -> Json:
    """MCP allows no null as an id."""
    reply = {"jsonrpc": "2.0", "error": {"code": code, "message": message}}
    return reply if request_id is None else reply | {"id": request_id}


def decoded(data: bytes) -> Any:
    try:
        return from_json(data)
    except ValueError as error:
        problem = f"This is not JSON in UTF-8: {error}. Send each message whole, and on stdio as one line."
        raise Malformed(types.PARSE_ERROR, problem, id_in(data)) from None


def message_of(value: Any) -> types.JSONRPCMessage | None:
    """None for a response. The server asks nothing, and to refuse a bad one could start an endless exchange."""
    if isinstance(value, dict):
        if "method" not in value and ("result" in value or "error" in value):
            return None
        # Some clients give a notification a null id.
        is_notification = "id" not in value or (value["id"] is None and _has_a_notifications_name(value))
        with suppress(ValidationError):
            return (types.JSONRPCNotification if is_notification else types.JSONRPCRequest).model_validate(value)
    raise Malformed(types.INVALID_REQUEST, _SHAPE, _id_of(value))


def _has_a_notifications_name(value: Json) -> bool:
    return str(value.get("method")).startswith("notifications/")


def read_batch(values: list[Any], version: str | None) -> tuple[list[types.JSONRPCMessage], list[Json]]:
    """Its messages, and the replies to the members that are refused."""
    if version is None or version > _LAST_WITH_BATCHES:
        problem = f"A batch needs a session of protocol {_LAST_WITH_BATCHES} or older. Send each message by itself."
        raise Malformed(types.INVALID_REQUEST, problem)
    if not 0 < len(values) <= MOST_IN_BATCH:
        problem = f"A batch has a limit of 1 to {MOST_IN_BATCH} messages, and this one holds {len(values):,}."
        raise Malformed(types.INVALID_REQUEST, problem)
    messages, refusals = [], []
    for value in values:
        try:
            message = message_of(value)
        except Malformed as error:
            refusals.append(error.reply)
            continue
        if isinstance(message, types.JSONRPCRequest) and message.method == "initialize":
            refusals.append(
                error_reply(types.INVALID_REQUEST, "Send initialize by itself, not in a batch.", message.id)
            )
        elif message:
            messages.append(message)
    return messages, refusals


def id_in(data: bytes) -> types.RequestId | None:
    """Python's parser takes more than the SDK's does, such as half of a surrogate pair."""
    try:
        return _id_of(json.loads(data.decode(errors="surrogateescape")))
    except (ValueError, RecursionError):
        return None


def id_in_start(data: bytes) -> types.RequestId | None:
    """Of a message whose end has not been read."""
    try:
        return _id_of(from_json(data.rstrip(b"0123456789"), allow_partial=True))  # A number may be cut short.
    except ValueError:
        return None


def _id_of(value: Any) -> types.RequestId | None:
    found = value.get("id") if isinstance(value, dict) else None
    return found if type(found) is int or (type(found) is str and encodable(found) == found) else None
