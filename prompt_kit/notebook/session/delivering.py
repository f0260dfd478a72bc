"""What a client's model gets of a prompt, be it as an MCP prompt or as the skill that a plugin has for it."""

import shlex
from contextlib import suppress
from dataclasses import replace

from ...clients.connection import CatalogEntry, Connection, Values
from ...clients.delivery import Delivery, Loss, deliver
from ...clients.local import LocalConnection
from ...clients.profiles import Client
from ...runtime.catalog.handlers import Handlers
from ...runtime.catalog.prompts import Prompt
from ...runtime.content.results import caption, kind_of, text_message, text_of
from ...runtime.hints import some_of
from ...runtime.options import Serving
from ...runtime.text import Json
from ...skills.live_text import filled, placeholder_pattern
from ...skills.skill import NoSkill, Skill, argument_names, skill_for


def delivered(client: Client, connection: Connection, entry: CatalogEntry, values: Values, result: Json) -> Delivery:
    """`result` is the server's for `values`."""
    delivery = deliver(client, entry, values, result, lambda others: connection.request(*entry.request_for(others)))
    if not client.frames:
        return delivery
    assert isinstance(connection, LocalConnection)
    prompt = connection.handlers.registry.prompt(entry.target)
    try:
        skill = skill_for(prompt, connection.handlers, in_plugin=True)
    except NoSkill as reason:
        delivery, found = replace(delivery, messages=[], losses=[]), {"no-skill": f"gets no skill, since it {reason}"}
    else:
        delivery, found = _as_skill(client, skill, prompt, delivery, [each["content"] for each in result["messages"]])
    delivery.losses += [Loss(rule, found[rule.step]) for rule in client.rules if found.get(rule.step)]
    return delivery


def serving_for(client: Client, handlers: Handlers) -> Serving:
    """A plugin's server offers as tools just the prompts that its skills fetch."""
    fetched = []
    for name, prompt in handlers.registry.prompts.items() if client.frames else ():
        with suppress(NoSkill):
            fetched += [name] * skill_for(prompt, handlers, in_plugin=True).calls_tool
    return Serving.of(client.serving.flatten, fetched or None) if client.frames else client.serving


def _as_skill(
    client: Client, skill: Skill, prompt: Prompt, delivery: Delivery, contents: list[Json]
) -> tuple[Delivery, dict[str, str]]:
    """With what there is to say under each rule."""
    words = list(delivery.typed)
    while words and not words[-1]:
        words.pop()
    typed, names = shlex.join(words), argument_names(prompt)
    places = [*words, *[""] * len(names)]
    kinds = {
        "$ARGUMENTS": {"$ARGUMENTS": typed},
        "$0": {mark: word for index, word in enumerate(words) for mark in (f"${index}", f"$ARGUMENTS[{index}]")},
        "$name": {f"${name}": word for name, word in zip(names, places, strict=False)},
    }
    values = {mark: word for kind in client.fills for mark, word in kinds[kind].items()}
    body = filled(f"{skill.body}\n", placeholder_pattern(names), values)
    if typed and body == filled(f"{skill.body}\n", placeholder_pattern(names), {}):
        body += f"\n\nARGUMENTS: {typed}"
    parts = {"name": skill.name, "typed": f" {typed}".rstrip(), "body": body, "file": skill.text}
    messages = [text_message("user", frame.format(**parts)) for frame in client.frames]
    attached = [each for each in contents if each["type"] != "text"]
    if skill.calls_tool:
        binary = [
            caption(each) for each in attached if text_of(each) is None and kind_of(each) in ("audio", "resource")
        ]
        found = {"lost-to-flatten": f"gets only a note in place of {binary[0]}"} if binary else {}
        return replace(delivery, messages=messages, fetched=delivery.messages), found
    marks = (prompt.skill and prompt.skill.placeholders) or {}
    left = [mark for mark in marks.values() if any(mark in each for each in kinds.values()) and mark not in values]
    found = {"leaves-placeholders": f"leaves {some_of(left)} as text, with no value in its place"} if left else {}
    found |= {"opens-files": "leaves it to the model to open the attached files"} if attached else {}
    return replace(
        delivery, messages=messages + [{"role": "user", "content": each} for each in attached], losses=[]
    ), found
