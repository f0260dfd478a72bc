"""Holds many clients against an export under two uvicorn workers on loopback, and checks every reply."""

import argparse
import asyncio
import itertools
import statistics
import sys
import tempfile
import time
from collections import Counter
from contextlib import redirect_stdout
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))

import psutil
from mcp import Client, MCPError, types
from programs import eventually
from servers import ERAS, export, log_of, under_uvicorn

WORKERS, SAMPLES, REPLY_SECONDS = 2, 12, 30
MOST_GROWTH_MIB = 5
"""From a third of the way in, when every thread and cache is there, to the end."""
CELL = """
import asyncio
from prompt_kit import InvalidArgument, embed, kit, suggest

kit.add_template("template", "Hello, {{ word }}.")

@kit.resource("words://{word}")
def backwards(word: str):
    return word[::-1]

@kit.prompt
def function(word: suggest(lambda typed: [typed + "!"], search=True)):
    return [word.upper(), embed(f"words://{word}")]

@kit.prompt
async def coroutine(word: str):
    await asyncio.sleep(0.01)
    return word * 200

@kit.prompt
def refusing(word: str):
    raise InvalidArgument(f"Not {word}.")
"""


async def texts(client, name, word):
    contents = [message.content for message in (await client.get_prompt(name, {"word": word})).messages]
    return [getattr(content, "resource", content).text for content in contents]


async def completions(client, name, word):
    found = await client.complete(types.PromptReference(name=name), {"name": "word", "value": word})
    return found.completion.values


# Each reply depends on a word that only its own request holds, so one that goes astray shows.
QUESTIONS = [
    (texts, "template", lambda word: [f"Hello, {word}."]),
    (texts, "function", lambda word: [word.upper(), word[::-1]]),
    (texts, "coroutine", lambda word: [word * 200]),
    (texts, "refusing", lambda word: (types.INVALID_PARAMS, f"Not {word}.")),
    (completions, "function", lambda word: [f"{word}!"]),
]


class Load:
    def __init__(self, url, clients):
        self.url, self.clients = url, clients
        self.counts, self.waits, self.problems = Counter(), [], Counter()
        self.all_connected, self.is_over = asyncio.Barrier(clients + 1), False

    async def keep_asking(self, number):
        async with Client(self.url, mode=ERAS[number % 2], cache=None) as client:
            await self.all_connected.wait()
            for turn in itertools.count(number):
                if self.is_over:
                    return
                ask, name, expected = QUESTIONS[turn % len(QUESTIONS)]
                word = f"c{number}-t{turn}"
                await self.judge(ask(client, name, word), expected(word))

    async def judge(self, asking, expected):
        started = time.perf_counter()
        try:
            reply = await asyncio.wait_for(asking, REPLY_SECONDS)
        except MCPError as error:
            reply = error.code, error.message
        except TimeoutError:
            reply = types.REQUEST_TIMEOUT, "no reply"
        is_lost = reply[:1] in [(types.REQUEST_TIMEOUT,), (types.CONNECTION_CLOSED,)]
        verdict = "right" if reply == expected else "lost" if is_lost else "wrong"
        self.counts[verdict] += 1
        self.waits.append(time.perf_counter() - started)
        if verdict != "right":
            self.problems[f"{verdict}: {reply!r:.100}"] += 1

    async def run(self, workers, seconds):
        """Gives each sample of the workers' memory. A worker that dies or a connection that breaks raises."""
        samples = []
        async with asyncio.TaskGroup() as group:
            for number in range(self.clients):
                group.create_task(self.keep_asking(number))
            await self.all_connected.wait()
            started = time.monotonic()
            print("seconds  replies  memory of each worker (MiB)")
            for sample in range(1, SAMPLES + 1):
                await asyncio.sleep(started + seconds * sample / SAMPLES - time.monotonic())
                samples.append([worker.memory_info().rss / 2**20 for worker in workers])
                sizes = "".join(f"{size:8.1f}" for size in samples[-1])
                print(f"{time.monotonic() - started:7.0f}  {self.counts.total():7}{sizes}", flush=True)
            self.is_over = True
        return samples


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=100)
    parser.add_argument("--seconds", type=float, default=60)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        with redirect_stdout(sys.stderr):
            server = export(Path(folder), CELL)
        with under_uvicorn(server, "--workers", WORKERS) as process:
            eventually(lambda: log_of(server).count("startup complete") == WORKERS)
            children = psutil.Process(process.pid).children()
            workers = [child for child in children if "--multiprocessing-fork" in child.cmdline()]
            assert len(workers) == WORKERS
            load = Load(process.url, options.clients)
            samples = asyncio.run(load.run(workers, options.seconds))
    growth = max(last - awaited for awaited, last in zip(samples[SAMPLES // 3 - 1], samples[-1], strict=True))
    percentiles = statistics.quantiles(load.waits, n=100)
    print(f"{options.clients} clients, half of each era, for {options.seconds:g} s against {WORKERS} workers")
    print(", ".join(f"{load.counts[verdict]} {verdict}" for verdict in ("right", "wrong", "lost")))
    print(
        f"wait, the clients' own work included: median {percentiles[49]:.2f} s, 99th percentile {percentiles[98]:.2f} s"
    )
    print(f"most growth of a worker after the first third: {growth:.1f} MiB (allowed: {MOST_GROWTH_MIB})")
    for problem, count in load.problems.most_common(5):
        print(f"{count} × {problem}")
    return int(bool(load.problems) or growth > MOST_GROWTH_MIB)


if __name__ == "__main__":
    sys.exit(main())
