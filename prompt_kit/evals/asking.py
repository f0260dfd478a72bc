"""Gets the replies that the record lacks, several at a time."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING

from ..models.reply import ModelError, Reply
from ..models.waiting import wait_for
from ..session.model_choice import ChosenModel
from .reply_file import ReplyFile, Request

if TYPE_CHECKING:
    from ..models.provider import OpenModel

MOST_LASTING_FAILURES = 3
"""In a row. After that a model is not asked again, since each try waits through its retries."""
NOT_RECORDED = "No reply is recorded for these messages, with this model, --max-tokens and --temperature."


class Asker:
    def __init__(self, record: ReplyFile, *, concurrency: int, offline: bool, fresh: bool) -> None:
        self._record, self._concurrency, self._offline = record, concurrency, offline
        self._answers: dict[str, Reply | ModelError] = {} if fresh else dict(record.replies)
        self._models: dict[str, OpenModel] = {}
        self._failures: Counter[str] = Counter()
        self._given_up: dict[str, ModelError] = {}
        self.calls = 0
        self.cost: float | None = 0
        """Of the replies that were asked for. None once the price of one is not known."""

    def answer(self, request: Request) -> Reply | ModelError | None:
        """None if it is yet to be asked for."""
        return self._answers.get(request.key) or (ModelError(NOT_RECORDED) if self._offline else None)

    def lacking(self, requests: Iterable[Request]) -> list[Request]:
        return list({each.key: each for each in requests if self.answer(each) is None}.values())

    def open(self, models: Iterable[ChosenModel]) -> None:
        """Raises for a missing key, before anything is paid for."""
        from ..models.provider import OpenModel

        self._models = {name: OpenModel(model) for name, model in {each.name: each for each in models}.items()}
        self._record.check_writable()

    def ask(self, rounds: Iterable[Iterable[Request]], tick: Callable[[], None]) -> None:
        """Each round is made once the one before it has its replies."""
        wait_for(self._ask_all(rounds), tick)

    async def _ask_all(self, rounds: Iterable[Iterable[Request]]) -> None:
        async with AsyncExitStack() as closing:
            for model in self._models.values():
                await closing.enter_async_context(model.connected())
            for requests in rounds:
                waiting = iter(self.lacking(requests))
                workers = [asyncio.create_task(self._work(waiting)) for _ in range(self._concurrency)]
                try:
                    await asyncio.gather(*workers)
                finally:
                    for each in workers:
                        each.cancel()

    async def _work(self, waiting: Iterator[Request]) -> None:
        for request in waiting:
            self._answers[request.key] = self._given_up.get(request.model.name) or await self._ask_one(request)

    async def _ask_one(self, request: Request) -> Reply | ModelError:
        name = request.model.name
        try:
            reply = await self._models[name].ask(request.messages, request.sampling)
        except ModelError as error:
            self.calls += 1
            self._failures[name] = self._failures[name] + 1 if error.is_lasting else 0
            if self._failures[name] >= MOST_LASTING_FAILURES:
                self._given_up[name] = error
            return error.with_traceback(None)
        self._record.add(request, reply)
        self.calls, self._failures[name] = self.calls + 1, 0
        self.cost = None if self.cost is None or reply.cost is None else self.cost + reply.cost
        return reply
