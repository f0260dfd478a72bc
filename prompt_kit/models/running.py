"""One conversation on one model, with the reply streamed."""

import re
from collections.abc import Callable
from dataclasses import replace

from ..clients.connection import CatalogEntry, Connection, Values, without_blanks
from ..clients.delivery import Delivery, deliver
from ..clients.profiles import Client
from ..notebook.session.model_choice import ChosenModel
from ..notebook.session.session import Session
from ..runtime.kit_error import KitError
from ..runtime.text import Json, encodable
from .extra import require_extra
from .masking import Masker
from .reply import ModelError, Reply, Sampling, with_start
from .waiting import wait_for

_LAST_WORD = re.compile(r"[!-~]{1,300}\Z")


class NothingArrives(KitError):
    """A client passes nothing of the prompt on to its model."""


def prompt_entry(session: Session, name: str) -> CatalogEntry:
    """Raises for any other name, a resource's too."""
    return session.connection.entry(session.registry.prompt(name).name)


def messages_for(connection: Connection, entry: CatalogEntry, values: Values) -> list[Json]:
    return list(connection.request(*entry.request_for(without_blanks(values)))["messages"])


def passed_on(
    client: Client, connection: Connection, entry: CatalogEntry, values: Values, served: list[Json]
) -> list[Json]:
    """What that client makes of the messages that were served for these values."""

    def ask(others: Values) -> Json:
        return connection.request(*entry.request_for(others))

    return arriving(deliver(client, entry, values, {"messages": served}, ask))


def arriving(delivery: Delivery) -> list[Json]:
    if not delivery.messages:
        raise NothingArrives(" ".join(["Nothing reaches the model.", *(each.problem for each in delivery.losses)]))
    return delivery.messages


def stream_reply(model: ChosenModel, messages: list[Json], sampling: Sampling, show: Callable[[str], None]) -> Reply:
    """`show` is called often, on this thread, with the text so far, masked. To stop the reply, it raises."""
    require_extra()
    from .provider import OpenModel

    masker, pieces = Masker(), list[str]()
    opened = OpenModel(model, masker)

    async def ask() -> Reply:
        async with opened.connected():
            return await opened.ask(messages, sampling, pieces.append)

    def so_far() -> str:
        return encodable(with_start("".join(pieces), model, messages)) if pieces else ""

    def tick() -> None:
        show(masker.masked(_LAST_WORD.sub("", so_far())))  # Half of a secret would not look like one.

    tick()
    try:
        reply = wait_for(ask(), tick)
    except KitError:
        show(masker.masked(so_far()))
        raise
    reply = replace(reply, text=masker.masked(reply.text))
    if reply.is_refusal:
        said = f" It said: {reply.text!r}" if reply.text else ""
        raise ModelError(f"{model.name} refused to reply. Change the prompt or the values.{said}")
    return reply
