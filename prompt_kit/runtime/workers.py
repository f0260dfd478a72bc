"""Runs author code away from the thread that speaks the protocol, under a deadline.

The standard pools will not do: they are bounded, so calls that hang use them up, and
they are joined at exit, so one stuck call keeps the process alive.
"""

import asyncio
import contextvars
import ctypes
import inspect
import os
import threading
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import replace
from queue import SimpleQueue
from typing import Any, Generic, TypeVar

from .errors import Fault, reply_for, timeout_error
from .host import HOST, Host

T = TypeVar("T")
Outcome = tuple[Any, BaseException | None]

MOST_IDLE_THREADS = 32
MOST_STUCK_CALLS = 256
"""For each prompt or resource: beyond this it is refused, so that its threads cannot fill the process."""
LOOP_WAIT_SECONDS = 1.0
"""How long a coroutine waits for the shared loop, which another may be blocking."""
HOST_GRACE_SECONDS = 1.0
"""A host's loop that has not ended a call this long after its deadline is taken to be blocked."""

_idle: list["SimpleQueue[Call[Any]]"] = []
LOCK = threading.Lock()
_current: contextvars.ContextVar["Call[Any] | None"] = contextvars.ContextVar("call", default=None)
_inside_coroutine = contextvars.ContextVar("inside_coroutine", default=False)


class Calls:
    """Starts one collection's calls, and counts those that never ended."""

    def __init__(self) -> None:
        self.stuck: Counter[str] = Counter()
        self.hosts: list[Host] = []
        """Those that are serving the collection. The last stands in for work that no host asked for."""
        self.idle_host: Host | None = None
        """The last that it was added to, for previews while none is serving."""
        self.last_turn: threading.Event | None = None

    def new(self, subject: str, work: Callable[[], T], seconds: float, owner: str = "") -> "Call[T]":
        return Call(self, subject, work, seconds, owner)


class Call(Generic[T]):
    """Work that runs on a thread of its own once it is waited for. Whatever goes wrong is a `RequestError`."""

    def __init__(self, calls: Calls, subject: str, work: Callable[[], T], seconds: float, owner: str = "") -> None:
        """`owner` is what a call that never ends is counted against, if not its subject."""
        self._stuck, self._owner = calls.stuck, owner or subject
        if self._stuck[self._owner] >= MOST_STUCK_CALLS:
            raise Fault(f"{subject} failed: it is at the limit of {MOST_STUCK_CALLS} calls that never ended.")
        self._host = HOST.get() or next(iter(calls.hosts[-1:]), calls.idle_host)
        self._subject, self._work, self._seconds = subject, work, min(seconds, threading.TIMEOUT_MAX)
        self._context, self._outer = contextvars.copy_context(), _current.get()
        self._deadline = time.monotonic() + self._seconds
        self._outcome: Future[Outcome] = Future()
        self._outcome.set_running_or_notify_cancel()  # So that a client who gives up cannot cancel it.
        self._thread: int | None = None
        self._ended = self._abandoned = False
        self.task: asyncio.Task[Any] | None = None
        """The author's coroutine, while the work waits for it."""
        self.endings: set[Callable[[Call[Any]], str | None]] = set()
        """Each gives back something that the work took, and may say why the work failed after all.

        It says so in words, since it may belong to another export's copy of these classes.
        """

    def _start(self) -> None:
        try:
            inbox = _idle.pop()
        except IndexError:
            inbox = SimpleQueue()
            threading.Thread(target=_serve, args=(inbox,), name="prompt-kit worker", daemon=True).start()
        inbox.put(self)

    @property
    def is_over(self) -> bool:
        """Its answer is settled, though the work of one that timed out may still be running."""
        return self._ended or self._abandoned

    def result(self) -> T:
        if self._host and self._host.thread == threading.get_ident():
            self._host = replace(self._host, loop=None)
        self._start()
        try:
            wait([self._outcome], self._seconds)
        finally:
            self.abandon()  # Also on an interrupt.
        return self._value()

    async def outcome(self) -> T:
        self._start()
        # If the client gives up first, the timer stays, so that the work still meets its deadline.
        timer = asyncio.get_running_loop().call_later(self._seconds, self.abandon)
        await asyncio.wrap_future(self._outcome)
        timer.cancel()
        return self._value()

    def _value(self) -> T:
        value: T
        value, failure = self._outcome.result()
        if failure:
            raise failure
        return value

    def run(self) -> bool:
        """Does the work, and says whether the thread is fit for more."""
        value = failure = None
        try:
            try:
                self._thread = threading.get_ident()
                self._context.run(_current.set, self)
                self._context.run(HOST.set, self._host)
                try:
                    value = self._context.run(self._work)
                finally:
                    faults = [fault for ending in list(self.endings) if (fault := ending(self))]
                if faults:
                    raise Fault(faults[0])
            except BaseException as error:  # noqa: BLE001
                failure = reply_for(error, self._subject)
        finally:
            with LOCK:
                self._ended = True
                if self._abandoned:
                    self._stuck[self._owner] -= 1
        if self._abandoned:
            return False
        self._outcome.set_result((value, failure))
        return True

    def run_on_host(self, awaitable: Awaitable[Any], loop: asyncio.AbstractEventLoop, thread: int) -> Outcome:
        """From the call's own thread, which keeps the deadline too: a blocked loop fires no timer."""
        outcome = asyncio.run_coroutine_threadsafe(_caught(awaitable), loop)
        try:
            with suppress(TimeoutError):
                return outcome.result(
                    min(self._deadline + HOST_GRACE_SECONDS - time.monotonic(), threading.TIMEOUT_MAX)
                )
            self.abandon()
            raise SystemExit
        finally:
            outcome.cancel()
            while self.task and asyncio.current_task(loop) is self.task:  # A finalizer can swallow an interrupt.
                _interrupt(thread, asyncio.CancelledError)  # An exit could end the host.
                time.sleep(HOST_GRACE_SECONDS)

    def abandon(self) -> None:
        with LOCK:
            if self._ended or self._abandoned:
                return
            self._abandoned = True
            self._stuck[self._owner] += 1
            self._kill()
        if task := self.task:
            with suppress(RuntimeError):  # It had a loop of its own, which has just closed.
                task.get_loop().call_soon_threadsafe(task.cancel)
        self._outcome.set_result((None, self._timeout()))

    def _kill(self) -> None:
        if self._thread != threading.get_ident():
            _interrupt(self._thread)
        if task := self.task:
            _author_loop.interrupt_if_held_by(task)

    def _timeout(self) -> Fault:
        return timeout_error(self._subject, self._seconds)


def current_request() -> "Call[Any] | None":
    """The call that this code runs for. A `kit.get` inside a request is part of that request."""
    call, outermost = _current.get(), None
    while call and not call._ended:
        call, outermost = call._outer, call
    return outermost


def _serve(inbox: "SimpleQueue[Call[Any]]") -> None:
    while inbox.get().run() and len(_idle) < MOST_IDLE_THREADS:
        _idle.append(inbox)


def _interrupt(thread: int | None, error: type[BaseException] = SystemExit) -> None:
    """Ends a thread at its next Python instruction: a loop left spinning would slow every other request."""
    if thread is not None:
        ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(error))


class _AuthorLoop:
    """One event loop for all of the author's coroutines, so that their clients and locks outlive a request."""

    def __init__(self) -> None:
        self.loop: asyncio.AbstractEventLoop | None = None
        self._thread: int | None = None
        self.is_blocked = False

    def run(self, awaitable: Awaitable[Any]) -> Outcome | None:
        """None if the loop is blocked, and the awaitable is untouched."""
        if self.is_blocked:
            return None
        turn: Future[None] = Future()

        async def unless_withdrawn() -> Outcome | None:
            if not turn.set_running_or_notify_cancel():
                return None
            turn.set_result(None)
            return await _caught(awaitable)

        loop = self._started()
        outcome = asyncio.run_coroutine_threadsafe(unless_withdrawn(), loop)
        if not wait([turn], LOOP_WAIT_SECONDS).done and turn.cancel():
            self.is_blocked = True
            loop.call_soon_threadsafe(setattr, self, "is_blocked", False)
            return None
        return outcome.result()

    def interrupt_if_held_by(self, task: "asyncio.Task[Any]") -> None:
        if self.loop and asyncio.current_task(self.loop) is task:
            _interrupt(self._thread)

    def _started(self) -> asyncio.AbstractEventLoop:
        with LOCK:
            if self.loop is None:
                self.loop = asyncio.new_event_loop()
                threading.Thread(target=self._turn, args=(self.loop,), name="prompt-kit async", daemon=True).start()
            return self.loop

    def _turn(self, loop: asyncio.AbstractEventLoop) -> None:
        self._thread = threading.get_ident()
        while not loop.is_closed():
            with suppress(SystemExit, KeyboardInterrupt):  # Either stops the loop, if it leaves any task.
                loop.run_forever()


_author_loop = _AuthorLoop()


async def _caught(awaitable: Awaitable[Any]) -> Outcome:
    _inside_coroutine.set(True)
    if call := _current.get():
        call.task = asyncio.current_task()
        if call.task and call._abandoned:  # Before there was a task to cancel.
            call.task.cancel()
    try:
        return await awaitable, None
    except BaseException as error:  # noqa: BLE001
        return None, error
    finally:
        if call:
            call.task = None


async def _listed(items: AsyncIterator[Any]) -> list[Any]:
    return [item async for item in items]


def awaited(value: Any) -> Any:
    """What an author's function gave, awaited if the function was async."""
    if type(value) in (str, list):
        return value
    if inspect.isasyncgen(value):
        value = _listed(value)
    if not inspect.isawaitable(value):
        return value
    result, error = _outcome_of(value)
    if error:
        raise error
    return result


def _outcome_of(awaitable: Awaitable[Any]) -> Outcome:
    host, call = HOST.get(), _current.get()
    if call and host and host.loop and host.loop.is_running() and host.thread != threading.get_ident():
        return call.run_on_host(awaitable, host.loop, host.thread)  # What its lifespan opened works only there.
    # A coroutine that called kit.get holds the shared loop.
    shared = None if _inside_coroutine.get() else _author_loop.run(awaitable)
    return shared or asyncio.run(_caught(awaitable))


def _forget_threads() -> None:
    _idle.clear()
    _author_loop.loop, _author_loop.is_blocked = None, False


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_threads)
