"""What a client makes of a prompt's result on its way to the model."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import groupby

from ..runtime.content.flattening import flattened
from ..runtime.content.results import kind_of, text_of
from ..runtime.errors import RequestError
from ..runtime.hints import quoted
from ..runtime.text import Json
from .connection import CatalogEntry, Values
from .profiles import Client, ClientRule

NO_PROMPTS = "has no prompts, only tools"
_DOLLAR = re.compile(r"\$(\d{1,9}|ARGUMENTS)")
_NOUNS = {"resource": "embedded resources", "image": "images", "audio": "audio", "link": "links"}
_TAGS = {"resource": "embed", "image": "image", "audio": "audio", "link": "link"}


@dataclass(frozen=True)
class Loss:
    rule: ClientRule
    what: str
    cause: str = ""
    """A pattern for the line of the prompt that brings it about."""

    @property
    def problem(self) -> str:
        return f"{self.rule.evidence.client} {self.what.rstrip('.')}."


@dataclass
class Delivery:
    entry: CatalogEntry
    values: Values
    ask: Callable[[Values], list[Json]]
    """The server's messages for other values."""
    messages: list[Json]
    losses: list[Loss] = field(default_factory=list)
    arrives: bool = True

    @property
    def typed(self) -> list[str]:
        """The values in the order of the arguments."""
        return [self.values.get(each.name, "") for each in self.entry.fields]


def deliver(
    client: Client, entry: CatalogEntry, values: Values, result: Json, ask: Callable[[Values], Json], *, flatten: bool
) -> Delivery:
    """`result` is the server's for `values`. A client that sends something else gets its answer from `ask`."""

    def served(reply: Json) -> list[Json]:
        return flattened(reply["messages"]) if flatten else list(reply["messages"])

    delivery = Delivery(entry, values, lambda other: served(ask(other)), served(result))
    for rule in client.rules:
        if rule.effect != "lacks" and (found := _STEPS[rule.step](delivery, rule)):
            delivery.losses.append(Loss(rule, *found))
    if not delivery.arrives:
        delivery.messages = []
    return delivery


_Effect = tuple[str, str] | None


def _text(role: str, text: str) -> Json:
    return {"role": role, "content": {"type": "text", "text": text}}


def _texts(messages: Iterable[Json]) -> list[str]:
    return [each["content"]["text"] for each in messages if each["content"]["type"] == "text"]


def _tag(*names: str) -> str:
    return rf"\{{%[-+]? *({'|'.join(names)})\b|\b({'|'.join(names)})\("


def _replace(delivery: Delivery, kind: str, text_for: Callable[[Json], str | None]) -> bool:
    """Puts text in the place of each content of that kind for which there is some."""
    before = delivery.messages
    texts = [text_for(each["content"]) if kind_of(each["content"]) == kind else None for each in before]
    delivery.messages = [
        each if text is None else _text(each["role"], text) for each, text in zip(before, texts, strict=True)
    ]
    return delivery.messages != before


def _join(delivery: Delivery, texts: Iterable[str]) -> None:
    """The text becomes one message. Attachments follow it."""
    joined = "\n\n".join(texts)
    attached = [each | {"role": "user"} for each in delivery.messages if each["content"]["type"] != "text"]
    delivery.messages = [_text("user", joined), *attached] if joined else attached


def _drops_content(delivery: Delivery, rule: ClientRule) -> _Effect:
    kinds = [kind for kind in rule.kinds if any(kind_of(each["content"]) == kind for each in delivery.messages)]
    delivery.messages = [each for each in delivery.messages if kind_of(each["content"]) not in kinds]
    nouns = " and ".join(_NOUNS[kind] for kind in kinds)
    return (f"drops {nouns}", _tag(*map(_TAGS.__getitem__, kinds))) if kinds else None


def _rereads_files(delivery: Delivery, rule: ClientRule) -> _Effect:
    uris = (each["content"].get("resource", {}).get("uri", "") for each in delivery.messages)
    uri = next((uri for uri in uris if uri.startswith("file:")), None)
    return (f"attaches the file at {quoted(uri)}, if there is one, and not the embedded text", "file:") if uri else None


def _heads_roles(delivery: Delivery, rule: ClientRule) -> _Effect:
    spoken = [each for each in delivery.messages if each["content"]["type"] == "text"]
    turns = [(role, "\n\n".join(_texts(turn))) for role, turn in groupby(spoken, key=lambda each: each["role"])]
    _join(delivery, (f"--{role.upper()}\n{text}" if len(turns) > 1 else text for role, text in turns))
    return None


def _drops_roles(delivery: Delivery, rule: ClientRule) -> _Effect:
    had_roles = any(each["role"] != "user" for each in delivery.messages)
    _join(delivery, _texts(delivery.messages))
    return ("sends the assistant's turns as the user's", _tag("assistant")) if had_roles else None


def _first_message_only(delivery: Delivery, rule: ClientRule) -> _Effect:
    messages, cause = delivery.messages, _tag("assistant", *_TAGS.values())
    delivery.messages = [_text("user", text) for text in _texts(messages[:1])]
    if not delivery.messages:
        return "gives an error, since the first message is not text", cause
    return (f"sends only the first message of {len(messages)}", cause) if len(messages) > 1 else None


def _ask_instead(delivery: Delivery, values: Values) -> str | None:
    """Gives the error, if the server refuses these values."""
    try:
        delivery.messages = delivery.ask(values)
    except RequestError as error:
        delivery.arrives = False
        return error.message
    return None


def _splits_arguments(delivery: Delivery, rule: ClientRule) -> _Effect:
    fields = delivery.entry.fields
    spaced = [each.name for each, text in zip(fields, delivery.typed, strict=True) if len(text.split()) > 1]
    if spaced:
        words = " ".join(delivery.typed).split()
        _ask_instead(delivery, {each.name: word for each, word in zip(fields, words, strict=False)})
    if name := next(iter(spaced or [each.name for each in fields if each.multiline]), None):
        return f"splits arguments on white space, so {name!r} gets one word", rf"\b{name} *:"
    return None


def _placeholders(delivery: Delivery) -> Values:
    return {each.name: f"${number}" for number, each in enumerate(delivery.entry.fields, start=1)}


def _own_text(delivery: Delivery) -> str:
    """Less the values, which are the person's doing and not the prompt's."""
    text = "\n".join(_texts(delivery.messages))
    for value in delivery.typed:
        text = text.replace(value, "") if re.search("[$`]", value) else text
    return text


def _rewrites_dollars(delivery: Delivery, rule: ClientRule) -> _Effect:
    found = _DOLLAR.search(_own_text(delivery))
    return found and (f"replaces {found[0]} in the text with what the person typed", re.escape(found[0]))


def _sends_placeholders(delivery: Delivery, rule: ClientRule) -> _Effect:
    real = delivery.messages
    error = _ask_instead(delivery, _placeholders(delivery)) if delivery.entry.fields else None
    delivery.messages = real
    return (f"sends $1, $2 and so on in place of the values, and the server answers: {error}", "") if error else None


def _substitutes_late(delivery: Delivery, rule: ClientRule) -> _Effect:
    def value(dollar: re.Match[str]) -> str:
        return " ".join(delivery.typed if dollar[1] == "ARGUMENTS" else delivery.typed[int(dollar[1]) - 1 :][:1])

    if not delivery.arrives:
        return None
    real, is_rewritten = _texts(delivery.messages), _DOLLAR.search(_own_text(delivery))
    if delivery.entry.fields:
        _ask_instead(delivery, _placeholders(delivery))
    _replace(delivery, "text", lambda content: _DOLLAR.sub(value, content["text"]))
    if is_rewritten or "".join(_texts(delivery.messages)).split() == "".join(real).split():
        return None
    return "puts the values in afterwards, so defaults, conditions and filters never see them", _tag("if", "for")


def _runs_shell(delivery: Delivery, rule: ClientRule) -> _Effect:
    found = re.search(r"!`[^`]+`", _own_text(delivery))
    return found and (f"runs {quoted(found[0])} as a shell command", "!`")


def _one_argument_only(delivery: Delivery, rule: ClientRule) -> _Effect:
    count = len(delivery.entry.fields)
    delivery.arrives &= count < 2
    return (f"hides a prompt with two or more arguments, and this has {count}", "") if count > 1 else None


def _uri_for_resource(delivery: Delivery, rule: ClientRule) -> _Effect:
    is_lost = _replace(delivery, "resource", lambda content: content["resource"]["uri"])
    return ("sends only the URI of an embedded resource", _tag("embed")) if is_lost else None


def _roles_must_alternate(delivery: Delivery, rule: ClientRule) -> _Effect:
    for index, message in enumerate(delivery.messages):
        if message["role"] != ("user", "assistant")[index % 2]:
            delivery.arrives = False
            what = f"stops at message {index + 1}, since roles must alternate, starting with the user"
            return what, _tag("assistant", "user", *_TAGS.values())
    return None


def _placeholder_for_link(delivery: Delivery, rule: ClientRule) -> _Effect:
    is_lost = _replace(delivery, "link", lambda _: "‹a placeholder›")
    return ("puts a placeholder where a link was", _tag("link")) if is_lost else None


def _inlines_resources(delivery: Delivery, rule: ClientRule) -> _Effect:
    _replace(delivery, "resource", text_of)
    return None


def _no_prompts(delivery: Delivery, rule: ClientRule) -> _Effect:
    delivery.arrives = False
    return NO_PROMPTS, ""


_STEPS: dict[str, Callable[[Delivery, ClientRule], _Effect]] = {
    "drops-content": _drops_content,
    "drops-roles": _drops_roles,
    "first-message-only": _first_message_only,
    "heads-roles": _heads_roles,
    "inlines-resources": _inlines_resources,
    "no-prompts": _no_prompts,
    "one-argument-only": _one_argument_only,
    "placeholder-for-link": _placeholder_for_link,
    "rereads-files": _rereads_files,
    "rewrites-dollars": _rewrites_dollars,
    "roles-must-alternate": _roles_must_alternate,
    "runs-shell": _runs_shell,
    "sends-placeholders": _sends_placeholders,
    "splits-arguments": _splits_arguments,
    "substitutes-late": _substitutes_late,
    "uri-for-resource": _uri_for_resource,
}
