"""Values for required arguments that no example covers, so that a prompt can always be shown."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial

from ..runtime.arguments.signature import Signature
from ..runtime.arguments.value_types import ValueType
from ..runtime.catalog.handlers import Handlers, completion_params
from ..runtime.errors import RequestError

# Dates come first, since pydantic would read a number as one too.
_SAMPLES = (
    *("2025-01-31", "2025-01-31T09:00:00Z", "09:00", "1", "0", "-1", "0.5", "{}", "https://example.com"),
    *("a@example.com", "192.0.2.1", "12345678-1234-4234-8234-123456789012"),
)


def placeholder(name: str) -> str:
    return f"‹{name}›"


def stand_ins(handlers: Handlers, target: str, given: Mapping[str, str]) -> dict[str, str]:
    """One for each required argument that `given` does not mention: its first suggestion, else one of its type."""
    try:
        signature = handlers.signature_of(target)
    except RequestError:
        return {}
    return fill_required(signature, given, partial(_suggestions, handlers, target, signature))


def fill_required(
    signature: Signature, given: Mapping[str, str], suggestions: Callable[[str, dict[str, str]], list[str]]
) -> dict[str, str]:
    wanted = {name: each.type for name, each in signature.arguments.items() if each.required and name not in given}
    found = {name: of_type(name, kind) for name, kind in wanted.items() if not kind.completer}
    # Those with a source come last, in as many rounds as it takes for each to find what it depends on.
    known = -1
    while known < len(found):
        known = len(found)
        for name in wanted:
            if name not in found and (values := suggestions(name, {**given, **found})):
                found[name] = values[0]
    return {name: found.get(name) or of_type(name, kind) for name, kind in wanted.items()}


def _suggestions(handlers: Handlers, target: str, signature: Signature, name: str, others: dict[str, str]) -> list[str]:
    try:
        reply = handlers.request("completion/complete", completion_params(target, name, "", others))
    except RequestError:
        return []
    return whole_values(signature.arguments[name].type, [value for value in reply["completion"]["values"] if value])


def whole_values(value_type: ValueType, suggested: list[str]) -> list[str]:
    """A source suggests one item, but a list may need several."""
    least = max((getattr(rule, "min_length", None) or 1 for rule in value_type.rules), default=1)
    if not value_type.item or least == 1:
        return suggested
    count = len(suggested)
    return [", ".join(suggested[(start + step) % count] for step in range(least)) for start in range(count)]


def of_type(name: str, value_type: ValueType) -> str:
    for text in _candidates(name, value_type):
        with suppress(Exception):  # Unfit, or whatever a validator of the author raises.
            value_type.convert(text, lambda text=text: [text])  # type: ignore[misc]
            return text
    return placeholder(name)


def _candidates(name: str, value_type: ValueType) -> Iterator[str]:
    yield placeholder(name)
    yield from _SAMPLES
    for rule in (value_type.item or value_type).rules:
        for bound, step in (("ge", 0), ("gt", 1), ("le", 0), ("lt", -1), ("multiple_of", 0)):
            if isinstance(number := getattr(rule, bound, None), int | float):
                yield str(number + step)
        if isinstance(length := getattr(rule, "min_length", None), int):
            yield "x" * length
