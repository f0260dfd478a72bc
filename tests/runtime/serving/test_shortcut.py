"""On stdio, a request that skips the SDK's dispatcher gets the reply that it would have got there."""

import json
import subprocess
from contextlib import contextmanager

import pytest
from programs import eventually
from servers import MODERN, Pipes, bare, export, greeting, log_of, on_pipes

CELLS = [
    "%%resource notes://rules\nBe brief.",
    '%%prompt hello\nword: one_of(["Ann", "Bo"])\n---\n'
    'Hi, {{ word }}.{% embed "notes://rules" %}{% link "notes://rules" %}',
    """
import sys, time
from opentelemetry import trace
from prompt_kit import kit

class Tracer(trace.NoOpTracer):
    def start_span(self, name, *given, **options):
        print("span", name, file=sys.stderr, flush=True)
        return trace.INVALID_SPAN

class Provider(trace.TracerProvider):
    def get_tracer(self, *given, **options):
        return Tracer()

@kit.prompt
def act(word: str):
    if word == "raise":
        raise KeyError(word)
    if word == "wait":
        time.sleep(0.3)
    if word == "trace":
        trace.set_tracer_provider(Provider())
    return word
""",
]
VERSION, CAPABILITIES = "io.modelcontextprotocol/protocolVersion", "io.modelcontextprotocol/clientCapabilities"
ENVELOPE = {VERSION: MODERN, CAPABILITIES: {}}
HELLO = {"name": "hello", "arguments": {"word": "ann"}}
WORD = {"ref": {"type": "ref/prompt", "name": "hello"}, "argument": {"name": "word", "value": "a"}}
REQUESTS = [
    ("prompts/get", HELLO),
    ("prompts/get", {"name": "hello"}),
    ("prompts/get", {"name": "hello", "arguments": {"word": 5}}),
    ("prompts/get", {"name": "act", "arguments": {"word": "raise"}}),
    ("prompts/get", {"name": "absent"}),
    ("prompts/get", {}),
    ("completion/complete", WORD),
    ("completion/complete", WORD | {"context": {"arguments": {"other": None}}}),
    ("completion/complete", WORD | {"ref": {"type": "ref/other"}}),
]
METAS = [
    {},
    {"progressToken": 1},
    {"progressToken": []},
    {VERSION: MODERN},
    ENVELOPE | {VERSION: "2099-01-01"},
    ENVELOPE | {CAPABILITIES: {"elicitation": {}}},
]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    return export(tmp_path_factory.mktemp("shortcut"), *CELLS)


@contextmanager
def ungreeted(server):
    pipes = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE)
    with subprocess.Popen(bare(server), stderr=subprocess.DEVNULL, **pipes) as process:
        try:
            yield Pipes(process)
        finally:
            process.kill()


def reply_to(pipes, method, params):
    pipes.send(method, **params)
    return pipes.read() | {"id": None}


def act(pipes, word):
    pipes.send("prompts/get", name="act", arguments={"word": word})


@pytest.mark.parametrize("version", [MODERN, "2025-11-25", "2024-11-05"])
def test_both_ways_give_the_same_reply(server, version):
    envelope = ENVELOPE if version == MODERN else {}
    with ungreeted(server) if envelope else on_pipes(server, version=version) as pipes:
        for meta in METAS:
            for method, params in REQUESTS:
                pipes.result("prompts/list", _meta=envelope)
                asked = params | {"_meta": envelope | meta}
                by_the_shortcut = reply_to(pipes, method, asked)
                assert by_the_shortcut == reply_to(pipes, method, asked | {"unknown": "leads to the SDK"})


def test_nothing_is_served_before_the_greeting(server):
    with ungreeted(server) as pipes:
        assert [reply_to(pipes, "prompts/get", HELLO)["error"]["code"] for _ in range(2)] == [-32602] * 2


def test_a_second_greeting_changes_the_version(server):
    with on_pipes(server) as pipes:
        assert pipes.result("prompts/get", **HELLO)["messages"][-1]["content"]["type"] == "resource_link"
        pipes.result("initialize", **greeting("2024-11-05"))
        assert pipes.result("prompts/get", **HELLO)["messages"][-1]["content"]["type"] == "text"


@pytest.mark.parametrize("number", [3, "3"])
def test_a_cancelled_request_gets_no_reply(server, number):
    with on_pipes(server) as pipes:
        pipes.result("prompts/list")
        act(pipes, "wait")
        notice = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": number}}
        pipes.write(json.dumps(notice).encode())
        act(pipes, "wait")
        pipes.process.stdin.close()
        assert [json.loads(line)["id"] for line in pipes.process.stdout] == [4]
    assert log_of(server) == ""


def test_requests_are_traced_once_there_is_a_provider(server):
    with on_pipes(server) as pipes:
        pipes.result("prompts/list")
        act(pipes, "trace")
        pipes.read()
        pipes.result("prompts/get", **HELLO)
        eventually(lambda: "span prompts/get hello" in log_of(server))


@pytest.mark.parametrize("kind", ["pipe", "file"])
def test_lines_of_any_length_are_read_and_answered_whole(server, tmp_path, kind):
    words = ["é" * size for size in (1, 100_000, 2_000, 1, 300_000, 1)]
    asked = [{"name": "act", "arguments": {"word": word}, "_meta": ENVELOPE} for word in words]
    requests = [{"jsonrpc": "2.0", "id": n, "method": "prompts/get", "params": each} for n, each in enumerate(asked)]
    lines = "\r\n".join(json.dumps(each, ensure_ascii=False) for each in requests).encode()  # The last has no end.
    (tmp_path / "input").write_bytes(lines)
    with (tmp_path / "input").open("rb") as file:
        given = {"stdin": file} if kind == "file" else {"input": lines}
        done = subprocess.run(bare(server), capture_output=True, check=True, timeout=60, **given)
    replies = sorted(map(json.loads, done.stdout.splitlines()), key=lambda reply: reply["id"])
    assert [each["result"]["messages"][0]["content"]["text"] for each in replies] == words
