"""An event loop may stand still for a quick call, but not for one slow call after another."""

import asyncio
import threading

from prompt_kit.runtime import workers
from prompt_kit.runtime.host import Host


def test_while_a_slow_call_is_open_the_loop_does_not_wait_for_another(monkeypatch):
    calls, released = workers.Calls(), threading.Event()

    async def opened():
        outcome = asyncio.create_task(calls.start("Slow", released.wait, 30).outcome())
        await asyncio.sleep(0)
        return outcome

    async def both():
        first = await opened()
        monkeypatch.setattr(workers, "BLOCKING_SECONDS", 60)
        second = await opened()
        released.set()
        return [await first, await second]

    assert asyncio.run(both()) == [True, True]


def test_a_quick_call_is_answered_without_a_turn_of_the_loop(monkeypatch):
    monkeypatch.setattr(workers, "BLOCKING_SECONDS", 60)

    async def asking():
        turns = []
        asyncio.get_running_loop().call_soon(turns.append, "another request")
        return await workers.Calls().start("Quick", lambda: "done", 30).outcome(), list(turns)

    assert asyncio.run(asking()) == ("done", [])


def test_a_hosts_loop_stays_free_for_the_coroutines_that_run_on_it(monkeypatch):
    monkeypatch.setattr(workers, "BLOCKING_SECONDS", 60)

    async def asking():
        with Host(resources=None).asking():
            call = workers.Calls().start("Async", lambda: workers.awaited(asyncio.sleep(0, "done")), 30, awaits=True)
        return await call.outcome()

    assert asyncio.run(asking()) == "done"
