"""One conversation on one model, with the reply streamed and its calls carried out."""

import re
from collections.abc import Callable

from ..clients.connection import CatalogEntry, Connection, Values, without_blanks
from ..clients.delivery import Delivery
from ..notebook.session.delivering import delivered
from ..notebook.session.model_choice import ChosenModel
from ..notebook.session.session import Session
from ..runtime.kit_error import KitError
from ..runtime.text import Json, encodable
from .dialogue import Dialogue
from .extra import require_extra
from .masking import Masker
from .reply import ModelError, Reply, Sampling, ToolCall
from .toolbox import Toolbox
from .waiting import wait_for

_LAST_WORD = re.compile(r"[!-~]{1,300}\Z")


class NothingArrives(KitError):
    """A client passes nothing of the prompt on to its model."""


def prompt_entry(session: Session, name: str) -> CatalogEntry:
    """Raises for any other name, a resource's too."""
    return session.connection.entry(session.registry.prompt(name).name)


def messages_for(connection: Connection, entry: CatalogEntry, values: Values) -> list[Json]:
    return list(connection.request(*entry.request_for(without_blanks(values)))["messages"])


def opening(session: Session, entry: CatalogEntry, values: Values, served: list[Json], toolbox: Toolbox) -> Dialogue:
    """With what the toolbox's client, if any, makes of the messages that were served for these values."""
    client, result = toolbox.client, {"messages": served}
    messages = arriving(delivered(client, session.connection, entry, values, result)) if client else served
    served_by = ToolCall(entry.target, without_blanks(values)) if toolbox.serves(entry.target) else None
    return Dialogue(messages, toolbox, served_by)


def arriving(delivery: Delivery) -> list[Json]:
    if not delivery.messages:
        raise NothingArrives(" ".join(["Nothing reaches the model.", *(each.problem for each in delivery.losses)]))
    return delivery.messages


def stream_reply(
    model: ChosenModel, dialogue: Dialogue, sampling: Sampling, show: Callable[[str, list[ToolCall]], None]
) -> Reply:
    """`show` is called often, on this thread, with the text and the calls so far, masked. To stop, it raises."""
    require_extra()
    from .provider import OpenModel

    masker = Masker()
    opened = OpenModel(model, masker)
    state = dialogue, list[str](), list[ToolCall]()
    """With the pieces of the turn at hand, and the calls as they are shown. One value, since two threads use it."""

    async def ask() -> Reply:
        nonlocal state
        async with opened.connected():
            while True:
                now, pieces, _ = state
                now = await now.after(await opened.ask(now, sampling, pieces.append))
                if reply := now.reply:
                    return reply
                state = now, [], list(map(masker.shown_call, now.calls))

    def tick(*, is_last: bool = False) -> None:
        now, pieces, calls = state
        text = encodable(now.with_start("".join(pieces), model)) if pieces else ""
        # Half of a secret would not look like one.
        show(masker.masked(text if is_last else _LAST_WORD.sub("", text)), calls)

    tick()
    try:
        reply = masker.shown(wait_for(ask(), tick))
    except KitError:
        tick(is_last=True)
        raise
    if reply.is_refusal:
        said = f" It said: {reply.text!r}" if reply.text else ""
        raise ModelError(f"{model.name} refused to reply. Change the prompt or the values.{said}")
    return reply
