"""A slow provider on loopback that times its callers. It spends little CPU, since it shares the cores with them."""

import asyncio
import json
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))

from provider import KEY, _OpenAI, text_in

WAIT_SECONDS = 0.05
ANSWER = "bug"
_HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"


@dataclass
class Tally:
    seconds: float
    """From the first request's arrival to the last reply."""
    most_in_flight: int
    texts: list[str]
    mean_wait: float
    """Over WAIT_SECONDS by as much as the stand-in itself was late."""


class _Server:
    def __init__(self, wait):
        self._wait = wait
        self._texts, self._spans, self._in_flight, self._most = [], [], 0, 0

    async def serve(self):
        """Until stdin closes, so that it cannot outlive the benchmark."""
        server = await asyncio.start_server(self._converse, "127.0.0.1", 0)
        print(server.sockets[0].getsockname()[1], flush=True)
        await asyncio.to_thread(sys.stdin.read)
        print(json.dumps(asdict(self._tally())))

    def _tally(self):
        if not self._spans:
            return Tally(0, 0, self._texts, 0)
        arrivals, replies = zip(*self._spans, strict=True)
        mean_wait = (sum(replies) - sum(arrivals)) / len(replies)
        return Tally(max(replies) - min(arrivals), self._most, self._texts, mean_wait)

    async def _converse(self, reader, writer):
        with suppress(asyncio.IncompleteReadError, asyncio.CancelledError, ConnectionError):
            while True:
                head = await reader.readuntil(b"\r\n\r\n")
                await self._answer(head, reader, writer)
        writer.close()

    async def _answer(self, head, reader, writer):
        arrived = time.perf_counter()
        self._in_flight += 1
        self._most = max(self._most, self._in_flight)
        length = int(head.lower().partition(b"content-length:")[2].split()[0])
        body = json.loads(await reader.readexactly(length))
        self._texts.append(text_in(body))
        reply = json.dumps(_OpenAI(body).whole(ANSWER, "stop")).encode()
        await asyncio.sleep(arrived + self._wait - time.perf_counter())
        writer.write(_HEAD % len(reply) + reply)
        self._in_flight -= 1
        self._spans.append((arrived, time.perf_counter()))


class StandIn:
    def __init__(self, process):
        self._process = process
        url = f"http://127.0.0.1:{int(process.stdout.readline())}/v1"
        self.environment = {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": KEY}

    def finish(self):
        return Tally(**json.loads(self._process.communicate()[0]))


@contextmanager
def standing_in(wait=WAIT_SECONDS):
    words = [sys.executable, __file__, str(wait)]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            yield StandIn(process)
        finally:
            if process.returncode is None:
                process.terminate()


if __name__ == "__main__":
    asyncio.run(_Server(float(sys.argv[1])).serve())
