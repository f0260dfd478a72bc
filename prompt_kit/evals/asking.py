"""Gets the replies that the record lacks, several at a time."""

import asyncio
import threading
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable
from contextlib import AsyncExitStack, suppress
from functools import cache
from typing import TYPE_CHECKING

from ..models.masking import Masker
from ..models.reply import ModelError, Reply
from ..models.waiting import wait_for
from ..notebook.session.model_choice import ChosenModel
from .plan import EvalOptions
from .reply_file import ReplyFile, Request
from .stored_runs import digest

if TYPE_CHECKING:
    from ..models.provider import OpenModel

MOST_LASTING_FAILURES = 3
"""In a row. After that a model is not asked again, since each try waits through its retries."""
NOT_RECORDED = "No reply is recorded for these messages, tools and results, with this model and its settings."
INTERRUPTED = "The run was interrupted. The replies so far are recorded, and the same command goes on from there."
OUT_OF_CALLS = "The run stopped at its limit on calls. To go on from there, run it again, or raise --max-calls."

Following = Callable[[Request], Iterable[Request]]
"""What can be asked once that request has its reply."""


class Asker:
    def __init__(self, record: ReplyFile, options: EvalOptions) -> None:
        self._record, self._options, self._calls_left = record, options, options.max_calls
        self._address_of = cache(lambda model: digest(model.address)[:12])  # An address may hold a password.
        self._answers: dict[str, Reply | ModelError | None] = {}
        self._asking: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._models: dict[ChosenModel, OpenModel] = {}
        self._successes: Counter[ChosenModel] = Counter()
        self._failures: Counter[ChosenModel] = Counter()
        self._given_up: dict[ChosenModel, ModelError] = {}
        self.masker, self.interrupted = Masker(), threading.Event()
        self.calls = 0
        self.cost: float | None = 0
        """Of the replies that were asked for. None once the price of one is not known."""

    @property
    def why_stopped(self) -> str:
        return INTERRUPTED if self.interrupted.is_set() else OUT_OF_CALLS if self._calls_left < 0 else ""

    @property
    def requests(self) -> int:
        """How many have been answered, by a model or from the record."""
        return sum(each is not None for each in self._answers.values())

    @property
    def errors(self) -> list[ModelError]:
        return [each for each in self._answers.values() if isinstance(each, ModelError)]

    @property
    def lasting_failure(self) -> ModelError | None:
        """One that any further request would meet."""
        return next(iter(self.errors if self._options.offline else self._given_up.values()), None)

    def identity(self, request: Request) -> str:
        """Requests with the same one share a reply."""
        return f"{request.key}-{self._address_of(request.model)}"

    def answer(self, request: Request) -> Reply | ModelError | None:
        """None if a turn is yet to be asked for or carried out. A reply is as it was given, and may hold a secret."""
        if reply := request.dialogue.reply:
            return reply
        turn = self._turn(request)
        return None if request.dialogue.tools and isinstance(turn, Reply) else turn

    def _turn(self, request: Request) -> Reply | ModelError | None:
        if (identity := self.identity(request)) not in self._answers:
            address = self._address_of(request.model)
            recorded = self._record.reply_to(request, address, offline=self._options.offline, fresh=self._options.fresh)
            self._answers[identity] = recorded or (ModelError(NOT_RECORDED) if self._options.offline else None)
        return self._answers[identity]

    def lacking(self, requests: Iterable[Request]) -> list[Request]:
        return [each for each in requests if self.answer(each) is None]

    async def replay(self, requests: Iterable[Request]) -> None:
        """Takes each dialogue through the turns that are recorded. The tools run, since a result may have changed."""
        shared = iter(requests)
        await asyncio.gather(*(self._advance(shared) for _ in range(self._options.concurrency)))

    async def _advance(self, requests: Iterable[Request]) -> None:
        for request in requests:
            while self.answer(request) is None and isinstance(turn := self._turn(request), Reply):
                if turn.calls and self.interrupted.is_set():
                    return
                await request.take(turn)

    def open(self, models: Iterable[ChosenModel]) -> None:
        """Raises for a missing key, before anything is paid for."""
        from ..models.provider import OpenModel

        self._models = {each: OpenModel(each, self.masker) for each in dict.fromkeys(models)}
        self._record.begin(fresh=self._options.fresh)

    def ask(self, requests: Iterable[Request], following: Following, tick: Callable[[], None]) -> None:
        """An interrupt lets the calls in flight end, since they are paid for. A second one drops them."""
        with suppress(KeyboardInterrupt):
            wait_for(self._ask_all(deque(requests), following), tick, self.interrupted)

    async def _ask_all(self, waiting: deque[Request], following: Following) -> None:
        async with AsyncExitStack() as closing:
            for model in self._models.values():
                await closing.enter_async_context(model.connected())
            workers = [asyncio.create_task(self._work(waiting, following)) for _ in range(self._options.concurrency)]
            try:
                await asyncio.gather(*workers)
            finally:
                for each in workers:
                    each.cancel()

    async def _work(self, waiting: deque[Request], following: Following) -> None:
        while waiting and not self.interrupted.is_set():
            async with self._asking[identity := self.identity(request := waiting.popleft())]:
                if self._turn(request) is None:
                    self._answers[identity] = await self._ask_one(request)
            await self._advance([request])
            waiting.extendleft(self.lacking([*following(request), request]))

    async def _ask_one(self, request: Request) -> Reply | ModelError:
        model = request.model
        if model in self._given_up:
            return self._given_up[model]
        self._calls_left -= 1
        if self._calls_left < 0:
            return ModelError(OUT_OF_CALLS)
        successes = self._successes[model]
        try:
            reply = await self._models[model].ask(request.dialogue, request.sampling)
        except ModelError as error:
            self.calls += 1
            # A model that answered others meanwhile is not down, though this call hung.
            is_down = error.is_lasting and successes == self._successes[model]
            self._failures[model] = self._failures[model] + 1 if is_down else 0
            if self._failures[model] >= MOST_LASTING_FAILURES:
                self._given_up[model] = error
            return error.with_traceback(None)
        is_secret = request.is_about_a_secret or self.masker.secrets_in(reply.words)
        self._record.add(request, self._address_of(model), None if is_secret else reply)
        self.calls, self._failures[model] = self.calls + 1, 0
        self._successes[model] += 1
        self.cost = None if self.cost is None or reply.cost is None else self.cost + reply.cost
        return reply
