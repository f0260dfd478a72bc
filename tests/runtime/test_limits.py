"""Each limit is a refusal that says so, and the server answers afterwards."""

import math
import sys
import time
from concurrent.futures import wait
from dataclasses import asdict

import httpx2
import pytest
from programs import eventually
from servers import client_of, export, on_http, on_stdio, refusal

from prompt_kit.runtime.errors import DefinitionError
from prompt_kit.runtime.workers import MOST_STUCK_CALLS

SIZES = """
from prompt_kit import embed, kit

kit.limits.argument_bytes = 1024
kit.limits.file_bytes = 2048
kit.limits.result_bytes = 4096
kit.limits.partial_depth = 5

kit.add_template("echo", "{{ word }}")
kit.add_template("repeated", "{{ 'x' * times }}", arguments={"times": int})
kit.add_partial("down", "{% if depth %}{% with depth = depth - 1 %}{% include 'down' %}{% endwith %}{% endif %}")
kit.add_template("nested", "{% include 'down' %}reached", arguments={"depth": int})

@kit.prompt
def long(size: int):
    return "x" * size

@kit.resource("long://{size}")
def long_resource(size: int):
    return "x" * size

@kit.prompt
def document(name: str):
    return embed(file=name, within="docs")
"""
HANGS = """
import asyncio, threading, time
from prompt_kit import kit, suggest

kit.limits.render_seconds = 3
kit.limits.completion_seconds = 2
NOW = {"running": set(), "loops": set()}
RELEASE = threading.Event()

def hang(how):
    NOW["running"].add(how)
    try:
        while how.endswith("spin"):
            pass
        if how.endswith("block"):
            RELEASE.wait()
    finally:
        NOW["running"].discard(how)
    return "done"

@kit.prompt
def plain(how: suggest(lambda typed: [hang(typed)], search=True)):
    return hang(how)

@kit.prompt
def stubborn(how: str):
    return hang(how)

@kit.resource("stubborn://{how}")
def stubborn_page(how: str):
    return hang(how)

@kit.prompt
async def awaited(how: str):
    if how == "sleep":
        NOW["running"].add(how)
        try:
            await asyncio.Event().wait()
        finally:
            NOW["running"].discard(how)
    return hang(how)

@kit.prompt
async def loops(word: str):
    NOW["loops"].add(asyncio.get_running_loop())
    return str(len(NOW["loops"]))

@kit.prompt
def running(action: str):
    if action == "release":
        RELEASE.set()
    return ",".join(sorted(NOW["running"])) or "nothing"

kit.add_template("looping", "{% for _ in range(n) %}" * 2 + "{% endfor %}" * 2, arguments={"n": int})
"""


@pytest.fixture(scope="module")
def small_server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sizes")
    (folder / "docs").mkdir()
    (folder / "docs/fits.txt").write_text("x" * 2048)
    (folder / "docs/over.txt").write_text("x" * 2049)
    return export(folder, SIZES)


@pytest.fixture(scope="module", params=["stdio", "http"])
def client(request, small_server):
    if request.param == "http":
        with on_http(small_server) as process, client_of(process.url) as client:
            yield client
    else:
        with on_stdio(small_server) as client:
            yield client


@pytest.fixture(scope="module")
def hanging_server(tmp_path_factory):
    return export(tmp_path_factory.mktemp("hangs"), HANGS)


@pytest.fixture
def hanging(hanging_server):
    with on_stdio(hanging_server) as client:
        yield client


def is_running(client, what):
    return eventually(lambda: client.text("running", action="look") == what)


def timeout(name):
    return -32603, f"Prompt {name!r} failed: timeout, at the limit of 3 s."


def test_the_defaults(kit):
    assert list(asdict(kit.limits).values()) == [4 * 2**20, 32 * 2**20, 32 * 2**20, 30, 300, 5, 50]


@pytest.mark.parametrize("value", [None, 0, -1, "30", math.inf, math.nan])
def test_a_limit_is_a_positive_number(kit, value):
    with pytest.raises(DefinitionError, match=r"kit\.limits\.render_seconds"):
        kit.limits.render_seconds = value


def test_a_misspelt_limit_gets_the_nearest_name(kit):
    with pytest.raises(DefinitionError, match="Did you mean 'render_seconds'"):
        kit.limits.render_second = 1


@pytest.mark.parametrize("word", ["x" * 1025, "é" * 513, "x" * 2**21], ids=["one over", "in bytes", "a huge body"])
def test_arguments(client, word):
    over = (-32602, "The arguments are over the limit of 1 KiB.")
    assert refusal(client.text, "echo", word=word) == over
    assert refusal(client.suggestions, "echo", "word", word) == over
    assert client.text("echo", word="x" * 1024) == "x" * 1024


def test_a_file(client):
    over = "Prompt 'document' failed: the file 'docs/over.txt' is over the limit of 2 KiB."
    assert refusal(client.get_prompt, "document", {"name": "docs/over.txt"}) == (-32603, over)
    assert len(client.get_prompt("document", {"name": "docs/fits.txt"}).messages[0].content.resource.text) == 2048


def test_a_result(client):
    for code, message in [
        refusal(client.text, "long", size="5000"),
        refusal(client.text, "repeated", times=str(10**12)),
        refusal(client.read_resource, "long://5000"),
    ]:
        assert (code, "over the limit of 4 KiB" in message) == (-32603, True), message
    assert len(client.text("long", size="4000")) == 4000


def test_the_depth_of_partials(client):
    code, message = refusal(client.text, "nested", depth="5")
    assert (code, "limit" in message) == (-32603, True), message
    assert client.text("nested", depth="4") == "reached"


def test_a_call_that_overruns_is_refused_and_ended(hanging):
    calls = {
        "plain": hanging.start("plain", how="spin"),
        "awaited": hanging.start("awaited", how="sleep"),
        "looping": hanging.start("looping", n="100000"),
    }
    over = "Completing 'how' of 'plain' failed: timeout, at the limit of 2 s."
    assert refusal(hanging.suggestions, "plain", "how", "also spin") == (-32603, over)
    for name, call in calls.items():
        assert refusal(call.result) == timeout(name)
    assert is_running(hanging, "nothing")
    assert hanging.suggestions("plain", "how") == ["done"]


def test_a_coroutine_that_spins_is_ended_and_the_loop_is_kept(hanging):
    assert hanging.text("loops", word="before") == "1"
    assert refusal(hanging.text, "awaited", how="spin") == timeout("awaited")
    assert is_running(hanging, "nothing")
    assert hanging.text("loops", word="after") == "1"


def test_a_coroutine_that_blocks_does_not_starve_the_others(hanging):
    blocked = [hanging.start("awaited", how="block") for _ in range(5)]
    assert is_running(hanging, "block")
    assert hanging.text("awaited", how="quickly") == "done"
    assert {refusal(call.result) for call in blocked} == {timeout("awaited")}
    assert hanging.text("awaited", how="quickly") == "done"


def test_hangs_without_end_shut_only_their_own_prompt(hanging):
    stuck = [hanging.start("stubborn", how="block") for _ in range(MOST_STUCK_CALLS)]
    assert hanging.text("plain", how="quickly") == "done"
    wait(stuck)
    assert {refusal(call.result) for call in stuck} == {timeout("stubborn")}
    assert f"limit of {MOST_STUCK_CALLS} calls that never ended" in refusal(hanging.text, "stubborn", how="quickly")[1]
    assert hanging.text("plain", how="quickly") == hanging.text("awaited", how="quickly") == "done"
    hanging.text("running", action="release")
    assert eventually(lambda: not hanging.start("stubborn", how="quickly").exception())


def test_hangs_are_counted_for_a_resource_template_not_for_each_uri(hanging):
    read = hanging.client.read_resource
    wait([hanging.portal.start_task_soon(read, f"stubborn://{number}-block") for number in range(MOST_STUCK_CALLS)])
    assert "calls that never ended" in refusal(hanging.read_resource, "stubborn://quickly")[1]


def test_a_time_limit_can_be_lifted(kit):
    kit.limits.render_seconds = sys.maxsize
    kit.prompt(name="slow")(lambda: time.sleep(0.05) or "Done.")
    assert kit.get("slow").text == "Done."


def test_a_body_far_over_the_limit_is_refused_with_or_without_its_length(small_server):
    body = b" " * 1_100_000
    with on_http(small_server) as process:
        whole, chunked = (httpx2.post(process.url, content=each, timeout=90) for each in (body, iter([body])))
    assert (whole.status_code, chunked.status_code, "too large" in chunked.text) == (413, 413, True)
    assert whole.json()["error"] == {"code": -32602, "message": "The arguments are over the limit of 1 KiB."}
