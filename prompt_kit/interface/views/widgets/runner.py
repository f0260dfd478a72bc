"""The Run button of a workbench: the reply as it streams in, and the one before it."""

import contextvars
import threading
from collections.abc import Callable
from dataclasses import dataclass

from ....clients.profiles import LENSES
from ....models.dialogue import Dialogue
from ....models.reply import Sampling, ToolCall
from ....models.running import stream_reply
from ....models.toolbox import Toolbox
from ....notebook.session.model_choice import ModelChoice
from ....notebook.session.session import current_session
from ....runtime.kit_error import KitError
from ....runtime.text import Json
from ..conversation import View
from ..replies import ReplyView, reply_turn
from .pane import Pane


@dataclass
class Attempt:
    view: ReplyView
    messages: list[Json] | None = None


class _Stopped(Exception):
    pass


class Runner:
    """But for its thread, it is used with the pane's lock held."""

    def __init__(self, pane: Pane, choice: ModelChoice, attempts: list[Attempt]) -> None:
        self._pane, self._choice = pane, choice
        self.attempts = attempts
        """The previous one and the latest. They outlive the pane, so that an edit of its cell can be judged."""

    @property
    def names(self) -> list[str]:
        return [each.name for each in self._choice.models]

    @property
    def is_running(self) -> bool:
        return any(each.view.is_running for each in self.attempts)

    def start(self, name: str, client: str, messages: Callable[[], list[Json]]) -> None:
        if self.is_running:
            return
        whole = [each for each in self.attempts if each.view.reply]  # One that failed must not push out a good one.
        self.attempts = [*whole[-1:], attempt := Attempt(ReplyView(name if name in self.names else ""))]
        work = [self._work, attempt, client, messages]
        threading.Thread(target=contextvars.copy_context().run, args=work, daemon=True).start()

    def stop(self) -> None:
        for each in self.attempts:
            if each.view.is_running:
                each.view.stop()

    def html(self, shown: list[Json] | None, view: View) -> str:
        """`shown` is the conversation above them."""
        titles = ["previous reply", "reply"][-len(self.attempts) :]
        return "".join(
            reply_turn(each.view, view, title=title, note="" if each.messages in (None, shown) else "before the change")
            for each, title in zip(self.attempts, titles, strict=False)
        )

    def _work(self, attempt: Attempt, client: str, messages: Callable[[], list[Json]]) -> None:
        view = attempt.view

        def update(change: Callable[[], None]) -> None:
            with self._pane.lock:
                if view.is_running:
                    change()
                    self._pane.changed()

        def show(text: str, calls: list[ToolCall]) -> None:
            if not view.is_running:
                raise _Stopped
            if view.advance(text, calls):
                update(lambda: None)

        try:
            models = self._choice.or_given(None)
            model = next((each for each in models if each.name == view.model), models[0])
            attempt.messages = messages()
            update(lambda: setattr(view, "model", model.name))
            # Of another's server, only its own word says which tools are harmless.
            toolbox = Toolbox(current_session(), client=LENSES.get(client)) if self._pane.connection.is_local else None
            reply = stream_reply(model, Dialogue(attempt.messages, toolbox), Sampling(), show)
            update(lambda: view.finish(reply))
        except KitError as error:
            words = error.explain()
            update(lambda: view.stop(words))
        except _Stopped:
            pass
        finally:
            update(view.stop)
