"""What a client makes of a prompt on its way to the model. The steps are those that profiles.toml names."""

import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby

from ..runtime.content.flattening import flattened, tool_content
from ..runtime.content.results import kind_of, text_message, text_of
from ..runtime.errors import RequestError
from ..runtime.hints import quoted
from ..runtime.serving.opencode import DOLLAR, command_in, placeholders
from ..runtime.text import Json, to_json
from .connection import CatalogEntry, Values
from .profiles import Client, ClientRule

NO_PROMPTS = "has no prompts, only tools"
JSON_ENCODES = 'sends every prompt as a JSON string: in quotes, with \\n for a new line and \\" for a quote'
_NOUNS = {"resource": "embedded resources", "image": "images", "audio": "audio", "link": "links"}
_TAGS = {"resource": "embed", "image": "image", "audio": "audio", "link": "link"}
_SHELL_SPAN = re.compile(r"!`[^`]+`")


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
    fetched: list[Json] = field(default_factory=list)
    """What the model gets next, if it calls the tool that a skill names."""

    @property
    def typed(self) -> list[str]:
        """The values in the order of the arguments."""
        return [self.values.get(each.name, "") for each in self.entry.fields]

    def replace(self, kind: str, text_for: Callable[[Json], str | None]) -> bool:
        """Puts text in the place of each content of that kind for which there is some."""
        before = self.messages
        texts = [text_for(each["content"]) if kind_of(each["content"]) == kind else None for each in before]
        self.messages = [
            each if text is None else text_message(each["role"], text) for each, text in zip(before, texts, strict=True)
        ]
        return self.messages != before


Effect = tuple[str, str] | None
"""A loss's `what` and `cause`, if there was one."""


def texts_of(messages: Iterable[Json]) -> list[str]:
    return [each["content"]["text"] for each in messages if each["content"]["type"] == "text"]


def tag_pattern(*names: str) -> str:
    """Finds these tags in a template, or their functions in Python."""
    return rf"\{{%[-+]? *({'|'.join(names)})\b|\b({'|'.join(names)})\("


def deliver(
    client: Client, entry: CatalogEntry, values: Values, result: Json, ask: Callable[[Values], Json]
) -> Delivery:
    """`result` is the server's for `values`. A client that sends something else gets its answer from `ask`."""

    def served(reply: Json) -> list[Json]:
        if client.calls_tool:
            return [{"role": "user", "content": each} for each in tool_content(reply["messages"], client.serving)]
        return flattened(reply["messages"]) if client.serving.flatten else list(reply["messages"])

    delivery = Delivery(entry, values, lambda other: served(ask(other)), served(result))
    return _followed(delivery, client.rules)


def seen_by(client: Client, result: Json) -> list[Json]:
    """The content that a client gives its model, of a tool's result."""
    content, structured, added = result["content"], result.get("structuredContent"), []
    if structured is not None and client.structured in ("alone", "too"):
        content = [each for each in content if client.structured == "too" or each["type"] != "text"]
        added = [{"type": "text", "text": json.dumps(structured, ensure_ascii=False, separators=(",", ":"))}]
    messages = [{"role": "user", "content": each} for each in content]
    delivery = Delivery(CatalogEntry("tool", "", {}, []), {}, lambda _: messages, messages)
    return [each["content"] for each in _followed(delivery, client.tool_rules).messages] + added


def _followed(delivery: Delivery, rules: Iterable[ClientRule]) -> Delivery:
    for rule in rules:
        step = globals().get(rule.step.replace("-", "_"))  # A rule such as no-completion has none.
        if step and (found := step(delivery, rule)):
            delivery.losses.append(Loss(rule, *found))
    if not delivery.arrives:
        delivery.messages = []
    return delivery


# The steps that act on the values that a person types.


def _ask_instead(delivery: Delivery, values: Values) -> str | None:
    """Gives the error, if the server refuses these values."""
    try:
        delivery.messages = delivery.ask(values)
    except RequestError as error:
        delivery.arrives = False
        return error.message
    return None


def _field_line(name: str) -> str:
    return rf"\b{name} *:"


def splits_arguments(delivery: Delivery, rule: ClientRule) -> Effect:
    """The messages stay as they are, as for a person who quotes each value."""
    for each, text in zip(delivery.entry.fields, delivery.typed, strict=True):
        if each.multiline or len(text.split()) > 1:
            return f"gives {each.name!r} only one word, unless its value is typed in quotes", _field_line(each.name)
    return None


def joins_lines(delivery: Delivery, rule: ClientRule) -> Effect:
    joined = {name: re.sub(r"\s+", " ", text) for name, text in delivery.values.items()}
    if joined != delivery.values:
        _ask_instead(delivery, joined)
    for each in delivery.entry.fields:
        if each.multiline or joined.get(each.name) != delivery.values.get(each.name):
            return f"puts the value of {each.name!r} on one line, with single spaces", _field_line(each.name)
    return None


def _placeholders(delivery: Delivery) -> Values:
    return placeholders([each.name for each in delivery.entry.fields])


def _own_text(delivery: Delivery) -> str:
    """Less the values, which are the person's doing and not the prompt's."""
    text = "\n".join(texts_of(delivery.messages))
    for value in delivery.typed:
        text = text.replace(value, "") if re.search("[$`]", value) else text
    return text


def rewrites_dollars(delivery: Delivery, rule: ClientRule) -> Effect:
    found = DOLLAR.search(_own_text(delivery))
    return found and (f"replaces {found[0]} in the text with what the person typed", re.escape(found[0]))


def sends_placeholders(delivery: Delivery, rule: ClientRule) -> Effect:
    real = delivery.messages
    error = _ask_instead(delivery, _placeholders(delivery)) if delivery.entry.fields else None
    delivery.messages = real
    return (f"sends $1, $2 and so on in place of the values, and the server answers: {error}", "") if error else None


def substitutes_late(delivery: Delivery, rule: ClientRule) -> Effect:
    def value(dollar: re.Match[str]) -> str:
        return " ".join(delivery.typed if dollar[1] == "ARGUMENTS" else delivery.typed[int(dollar[1]) - 1 :][:1])

    if not delivery.arrives:
        return None
    real, is_rewritten = texts_of(delivery.messages), DOLLAR.search(_own_text(delivery))
    if delivery.entry.fields:
        _ask_instead(delivery, _placeholders(delivery))
    delivery.replace("text", lambda content: DOLLAR.sub(value, content["text"]))
    if is_rewritten or "".join(texts_of(delivery.messages)).split() == "".join(real).split():
        return None
    return "puts the values in afterwards, so defaults, conditions and filters never see them", tag_pattern("if", "for")


def runs_shell(delivery: Delivery, rule: ClientRule) -> Effect:
    """The server withholds a prompt by its answer to the placeholders. It never sees a span that the person types."""
    found = None
    with suppress(RequestError):
        found = delivery.arrives and command_in(delivery.ask(_placeholders(delivery)))
    if not found:
        delivery.replace("text", lambda content: _SHELL_SPAN.sub("‹the command's output›", content["text"]))
        return None
    delivery.arrives = False
    return f"could run {quoted(found)} as a shell command, so the server withholds the prompt", r"!`|!\{\{|\}\}`"


def one_argument_only(delivery: Delivery, rule: ClientRule) -> Effect:
    count = len(delivery.entry.fields)
    delivery.arrives &= count < 2
    return (f"hides a prompt with two or more arguments, and this has {count}", "") if count > 1 else None


# The steps that act on the server's messages.


def _join(delivery: Delivery, texts: Iterable[str], separator: str = "\n\n") -> None:
    """The text becomes one message. Attachments follow it."""
    joined = separator.join(texts)
    attached = [each | {"role": "user"} for each in delivery.messages if each["content"]["type"] != "text"]
    delivery.messages = [text_message("user", joined), *attached] if joined else attached


def _about(kinds: list[str], what: str) -> Effect:
    nouns = " and ".join(_NOUNS[kind] for kind in kinds)
    return (what.format(nouns), tag_pattern(*map(_TAGS.__getitem__, kinds))) if kinds else None


def drops_content(delivery: Delivery, rule: ClientRule) -> Effect:
    kinds = [kind for kind in rule.kinds if any(kind_of(each["content"]) == kind for each in delivery.messages)]
    delivery.messages = [each for each in delivery.messages if kind_of(each["content"]) not in kinds]
    return _about(kinds, "drops {}")


def rereads_files(delivery: Delivery, rule: ClientRule) -> Effect:
    uris = (each["content"].get("resource", {}).get("uri", "") for each in delivery.messages)
    uri = next((uri for uri in uris if uri.startswith("file:")), None)
    return (f"attaches the file at {quoted(uri)}, if there is one, and not the embedded text", "file:") if uri else None


def heads_roles(delivery: Delivery, rule: ClientRule) -> Effect:
    spoken = [each for each in delivery.messages if each["content"]["type"] == "text"]
    turns = [(role, "\n\n".join(texts_of(turn))) for role, turn in groupby(spoken, key=lambda each: each["role"])]
    _join(delivery, (f"--{role.upper()}\n{text}" if len(turns) > 1 else text for role, text in turns))
    return None


def drops_roles(delivery: Delivery, rule: ClientRule) -> Effect:
    had_roles = any(each["role"] != "user" for each in delivery.messages)
    delivery.messages = [each | {"role": "user"} for each in delivery.messages]
    return ("sends the assistant's turns as the user's", tag_pattern("assistant")) if had_roles else None


def joins_messages(delivery: Delivery, rule: ClientRule) -> Effect:
    _join(delivery, texts_of(delivery.messages), rule.separator)
    return None


def json_encodes(delivery: Delivery, rule: ClientRule) -> Effect:
    delivery.replace("text", lambda content: to_json(content["text"]))
    return JSON_ENCODES, ""


def raw_json(delivery: Delivery, rule: ClientRule) -> Effect:
    kinds = [kind for kind in rule.kinds if delivery.replace(kind, to_json)]
    return _about(kinds, "sends {} as raw JSON")


def labels_attachments(delivery: Delivery, rule: ClientRule) -> Effect:
    def labelled(content: Json) -> str | None:
        text = text_of(content)
        return text and f"[Resource from ‹server› at {content['resource']['uri']}] {text}"

    delivery.replace("resource", labelled)
    delivery.replace("link", lambda content: f"[Resource link: {content['name']}] {content['uri']}")
    return None


def saves_to_file(delivery: Delivery, rule: ClientRule) -> Effect:
    kinds = [kind for kind in rule.kinds if delivery.replace(kind, lambda _: "‹the path of a file that holds it›")]
    return _about(kinds, "saves binary content to a file, and sends only its path")


def omits_binary(delivery: Delivery, rule: ClientRule) -> Effect:
    def note(content: Json) -> str | None:
        is_attached = content["resource"].get("mimeType", "").startswith(("image/", "application/pdf"))
        return None if is_attached else "‹a note that a binary resource was omitted›"

    is_lost = delivery.replace("resource", note)
    return ("omits a binary resource that is neither an image nor a PDF", tag_pattern("embed")) if is_lost else None


def first_message_only(delivery: Delivery, rule: ClientRule) -> Effect:
    messages, cause = delivery.messages, tag_pattern("assistant", *_TAGS.values())
    delivery.messages = [text_message("user", text) for text in texts_of(messages[:1])]
    if not delivery.messages:
        return "gives an error, since the first message is not text", cause
    return (f"sends only the first message of {len(messages)}", cause) if len(messages) > 1 else None


def uri_for_resource(delivery: Delivery, rule: ClientRule) -> Effect:
    is_lost = delivery.replace("resource", lambda content: content["resource"]["uri"])
    return ("sends only the URI of an embedded resource", tag_pattern("embed")) if is_lost else None


def roles_must_alternate(delivery: Delivery, rule: ClientRule) -> Effect:
    for index, message in enumerate(delivery.messages):
        if message["role"] != ("user", "assistant")[index % 2]:
            delivery.arrives = False
            what = f"stops at message {index + 1}, since roles must alternate, starting with the user"
            return what, tag_pattern("assistant", "user", *_TAGS.values())
    return None


def placeholder_for_link(delivery: Delivery, rule: ClientRule) -> Effect:
    is_lost = delivery.replace("link", lambda _: "‹a placeholder›")
    return ("puts a placeholder where a link was", tag_pattern("link")) if is_lost else None


def inlines_resources(delivery: Delivery, rule: ClientRule) -> Effect:
    delivery.replace("resource", text_of)
    return None


def no_prompts(delivery: Delivery, rule: ClientRule) -> Effect:
    delivery.arrives = False
    return NO_PROMPTS, ""
