"""Runs an export, the SDK's MCPServer and FastMCP on the same prompts and tools, and prints a table. Linux only."""

import argparse
import os
import platform
import re
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))

import psutil
import speed_release
import speed_tools
from servers import MODERN
from speed_clients import LEGACY, connected, cpu_seconds, on_http, on_stdio, peak_mib
from speed_servers import ARGUMENTS, CANDIDATES, OURS, PEERS, Servers

from prompt_kit.runtime.catalog.handlers import completion_params
from prompt_kit.runtime.serving.pacing import PER_SECOND

FEW = 10
MANY_TOOLS = 200
CONNECTIONS = 16
TURN_SECONDS = 1.0
"""How long a server is kept busy in each round."""
COMPLETION_PAUSE_SECONDS = 1 / PER_SECOND
"""The kit's rate limit would make it wait. A request costs more after a wait, so every server gets the same."""
TYPED = {
    "prefix": "src/",
    "substring": "module_",
    "subsequence": "srcmodpy",
    "miss": "srcmodpyz",
}
"""The hard cases: every candidate matches, or fails only at the last letter."""
REVIEWS = [("prompts/get", {"name": f"review-{number}", "arguments": ARGUMENTS}) for number in range(FEW)]
RELEASES = [
    ("prompts/get", {"name": f"release-{number}", "arguments": speed_release.ARGUMENTS}) for number in range(FEW)
]
SERVICES = [
    ("completion/complete", completion_params(f"release-{number}", "service", "ref", {"team": "payments"}))
    for number in range(FEW)
]


@dataclass(frozen=True)
class Row:
    title: str
    unit: str
    more_is_better: bool = False

    def cells(self, figures):
        medians = {name: statistics.median(each) for name, each in figures.items()}
        shown = [self._shown(medians[name]) for name in (OURS, *PEERS)]
        ours = medians.pop(OURS)
        ratio = ours / max(medians.values()) if self.more_is_better else min(medians.values()) / ours
        return [self.title, *shown, f"{ratio:.2f}×"]

    def _shown(self, figure):
        return f"{figure:,.{2 if self.unit == 's' else 0}f} {self.unit}".strip()


class Agreement:
    """Ends the run if two answers to one question differ."""

    def __init__(self):
        self._first = {}

    def check(self, question, server, answer):
        first_server, first = self._first.setdefault(question, (server, answer))
        if answer != first:
            raise SystemExit(f"{first_server} and {server} disagree on {question}:\n{first!s:.900}\n{answer!s:.900}")

    def check_list(self, server, result, count):
        # Descriptions of arguments are left out: FastMCP adds a JSON schema to some.
        listed = {
            each["name"]: (each["description"], [(one["name"], one["required"]) for one in each["arguments"]])
            for each in result["prompts"]
        }
        self.check(f"a list of {count}", server, listed)

    def check_answer(self, server, request, result):
        method, params = request
        name = params.get("ref", params)["name"]
        answer = result.get("messages") or result.get("structuredContent") or result["completion"]
        self.check(f"{method} of {name}", server, answer)


class Benchmark:
    def __init__(self, servers, rounds):
        self._servers, self._rounds, self._agreement = servers, rounds, Agreement()
        self._figures = defaultdict(lambda: defaultdict(list))
        self._rows_of_ours = []

    def _turns(self, contestants, rounds):
        """Each in every round, and never the same one first twice running."""
        pairs = list(contestants.items())
        for number in range(rounds):
            yield from pairs[number % len(pairs) :] + pairs[: number % len(pairs)]

    def start(self, count, *, share=1.0):
        """`share` scales the rounds: a short start needs more of them, and a long one leaves time for fewer."""
        for name, server in self._turns(self._servers.with_prompts(count), max(1, round(self._rounds * share))):
            started = time.perf_counter()
            with on_stdio(server) as client:
                self._agreement.check_list(name, client.ask("prompts/list"), count)
                row = Row(f"Start to first list, {count:,} prompts", "s")
                self._figures[row][name].append(client.answered_at - started)
                self._ask(name, [client], ("prompts/get", {"name": f"review-{count - 1}", "arguments": ARGUMENTS}))
                if count > FEW:
                    row = Row(f"Peak memory, {count:,} prompts", "MiB")
                    self._figures[row][name].append(peak_mib(client.process))

    def start_tools(self):
        for name, server in self._turns(self._servers.with_tools(MANY_TOOLS), self._rounds):
            started = time.perf_counter()
            with on_stdio(server) as client:
                tools = client.ask("tools/list")["tools"]
                measure = f"to first list, {MANY_TOOLS} tools"
                self._figures[Row(f"Start {measure}", "s")][name].append(client.answered_at - started)
                self._figures[Row(f"CPU {measure}", "s")][name].append(cpu_seconds(client.process))
                listed = {each["name"]: (each["description"], each["inputSchema"]["required"]) for each in tools}
                self._agreement.check("a list of tools", name, listed)

    def call(self):
        kinds = {
            "CPU for a call of a read-only tool": speed_tools.calls(range(0, 2 * FEW, 2)),
            "CPU for a call of a tool that may write": speed_tools.calls(range(1, 2 * FEW, 2)),
        }
        self._cpu(self._servers.with_tools(2 * FEW), kinds)

    def get(self):
        self._cpu(self._servers.with_prompts(FEW), {"CPU for a get that fills in values": REVIEWS})

    def release(self):
        kinds = {"CPU for a get that loops and embeds": RELEASES, "CPU for a completion from a function": SERVICES}
        self._cpu(self._servers.with_releases(FEW), kinds)

    def _cpu(self, servers, kinds):
        for protocol in (MODERN, LEGACY):
            with ExitStack() as stack:
                clients = {name: stack.enter_context(on_stdio(each, protocol)) for name, each in servers.items()}
                for title, requests in kinds.items():
                    figures = self._figures[Row(f"{title}, stdio, {protocol}", "µs")]
                    for name, client in self._turns(clients, self._rounds):
                        figures[name].append(self._keep_busy(name, client.process, [client], requests)[1])

    def http(self):
        self._http(self._servers.with_prompts(FEW), "request", REVIEWS)

    def http_call(self):
        self._http(self._servers.with_tools(2 * FEW), "call", speed_tools.calls(range(FEW)))

    def _http(self, servers, noun, requests):
        with ExitStack() as stack:
            processes = {name: stack.enter_context(on_http(each)) for name, each in servers.items()}
            for protocol in (MODERN, LEGACY):
                rate = Row(f"HTTP {noun}s a second, {protocol}", "", more_is_better=True)
                cost = Row(f"CPU for one HTTP {noun}, {protocol}", "µs")
                for name, process in self._turns(processes, self._rounds):
                    with ExitStack() as turn:
                        clients = [turn.enter_context(connected(process, protocol)) for _ in range(CONNECTIONS)]
                        figures = self._keep_busy(name, process, clients, requests)
                        for row, figure in zip((rate, cost), figures, strict=True):
                            self._figures[row][name].append(figure)

    def _keep_busy(self, name, process, clients, requests):
        """Requests a second, and the server's CPU microseconds for each. Every client keeps one request open."""
        for request in requests:
            self._ask(name, clients, request)
        open_requests = dict.fromkeys(clients, requests[0])
        started, cpu_before, count = time.perf_counter(), cpu_seconds(process), 0
        for client, (method, params) in open_requests.items():
            client.send(method, **params)
        while open_requests:
            for client in list(open_requests):
                self._agreement.check_answer(name, open_requests.pop(client), client.result())
                count += 1
                if time.perf_counter() - started < TURN_SECONDS:
                    method, params = open_requests[client] = requests[count % FEW]
                    if method == "completion/complete":
                        time.sleep(COMPLETION_PAUSE_SECONDS)
                    client.send(method, **params)
        return count / (time.perf_counter() - started), (cpu_seconds(process) - cpu_before) / count * 1e6

    def _ask(self, name, clients, request):
        method, params = request
        for client in clients:
            self._agreement.check_answer(name, request, client.ask(method, **params))

    def completion(self, *, accented=False):
        """The peers have no matching of their own: an author writes it."""
        first, later = defaultdict(list), defaultdict(list)
        for kind, typed in self._turns(TYPED, self._rounds):
            with on_stdio(self._servers.with_candidates(accented=accented)) as client:
                first[kind].append(_completion_ms(client, kind, typed))
                later[kind] += [_completion_ms(client, kind, typed) for _ in range(3)]
        for when, times in [("a server's first request", first), ("later requests", later)]:
            medians = {kind: statistics.median(each) for kind, each in times.items()}
            each = ", ".join(f"{kind} {median:.0f}" for kind, median in medians.items())
            worst = max(medians.values())
            title = f"Completion over {CANDIDATES:,} {'accented ' * accented}candidates, {when} (the worst of {each})"
            self._rows_of_ours.append([title, f"{worst:.0f} ms", *[""] * (len(PEERS) + 1)])

    def table(self):
        heads = ["Measure", OURS, *PEERS, "Against the better peer"]
        rows = [row.cells(figures) for row, figures in self._figures.items()] + self._rows_of_ours
        return "\n".join(f"| {' | '.join(cells)} |" for cells in [heads, ["---"] * len(heads), *rows])


def _completion_ms(client, kind, typed):
    ref, started = {"type": "ref/prompt", "name": "explain"}, time.perf_counter()
    total = client.ask("completion/complete", ref=ref, argument={"name": "path", "value": typed})["completion"]["total"]
    if total != (0 if kind == "miss" else CANDIDATES):
        raise SystemExit(f"The {kind} {typed!r} matched {total} candidates.")
    return (client.answered_at - started) * 1000


MEASURES = {
    "start-10": partial(Benchmark.start, count=FEW, share=2),
    "start-1000": partial(Benchmark.start, count=1_000),
    "start-10000": partial(Benchmark.start, count=10_000, share=0.2),
    "start-tools": Benchmark.start_tools,
    "call": Benchmark.call,
    "get": Benchmark.get,
    "release": Benchmark.release,
    "http": Benchmark.http,
    "http-call": Benchmark.http_call,
    "completion": Benchmark.completion,
    "completion-accented": partial(Benchmark.completion, accented=True),
}
QUICK = ["start-1000", "get", "release", "completion"]


def machine():
    model = re.search(r"model name\s*:\s*(.*)", Path("/proc/cpuinfo").read_text())
    memory = psutil.virtual_memory().total / 2**30
    hardware = f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores, {memory:.0f} GiB"
    libraries = ", ".join(f"{name} {version(name)}" for name in ("mcp", "fastmcp", "jinja2", "pydantic", "uvicorn"))
    return f"{hardware}, {platform.system()}. Python {platform.python_version()}, {libraries}."


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--only", nargs="+", choices=MEASURES, default=list(MEASURES), help="start-1000 gives the memory too")
    add("--quick", action="store_const", dest="only", const=QUICK, help=f"the same as --only {' '.join(QUICK)}")
    add("--rounds", type=int, default=5, help="each figure is the median of about so many (default: 5)")
    add("--keep", metavar="FOLDER", type=Path, help="keep the servers there, and export them only when out of date")
    add("--async-peers", action="store_true", help="write the peers' prompts as async def, which skips their threads")
    options = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An export keeps its compiled code, as the installed peers do.
    if options.rounds < 1:
        parser.error("--rounds takes a number above 0")
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(Servers(options.keep or Path(scratch), async_peers=options.async_peers), options.rounds)
        for name in options.only:
            print(f"Measuring {name}", file=sys.stderr)
            MEASURES[name](benchmark)
    print(f"{machine()}\n\n{benchmark.table()}")


if __name__ == "__main__":
    main()
