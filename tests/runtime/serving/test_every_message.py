"""Every message gets the reply that it is owed: bad ones, batches, cursors, and too many completions."""

import json
from concurrent.futures import FIRST_COMPLETED, wait

import httpx2
import pytest
from mcp import types
from servers import ERAS, MODERN, client_of, export, greeting, on_a_thread, on_http, on_pipes, refusal, under_uvicorn

from prompt_kit.runtime.collection import server_for
from prompt_kit.runtime.serving import pacing

CELLS = [
    "%%prompt hello\nHello, {{ word }}.",
    "%%resource notes://rules\nBe brief.",
    """
import threading
from prompt_kit import kit

@kit.prompt
def stuck(word: str):
    return threading.Event().wait() if word == "x" else word
""",
]
BATCHING, LATER = "2025-03-26", "2025-11-25"
HEADERS = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
TOKEN = {"Authorization": "Bearer open-sesame"}
NO_ID = "no id"


def rpc(number, method="ping", **params):
    return {"jsonrpc": "2.0", "id": number, "method": method, "params": params}


def hello(number, word):
    return rpc(number, "prompts/get", name="hello", arguments={"word": word})


def as_bytes(message):
    return message if isinstance(message, bytes) else json.dumps(message).encode()


def gist(reply):
    if "error" in reply:
        return reply.get("id", NO_ID), reply["error"]["code"]
    return reply["id"], reply["result"]["messages"][0]["content"]["text"] if reply["result"] else "pong"


NOTICE = {"jsonrpc": "2.0", "method": "notifications/roots/list_changed"}
BAD = [
    (b"not json", NO_ID, -32700),
    (b"\xff\xfe", NO_ID, -32700),
    (b"[" * 100_000, NO_ID, -32700),
    (as_bytes(rpc(7))[:-1], NO_ID, -32700),
    (as_bytes(hello(7, "?")).replace(b"?", b"\xe9"), 7, -32700),
    (hello("seven", "\ud800"), "seven", -32700),
    (rpc("\ud800"), NO_ID, -32700),
    *[(value, NO_ID, -32600) for value in (5, "ping", None, {}, [], [rpc(7)], NOTICE | {"params": 5})],
    *[(rpc(number), NO_ID, -32600) for number in (None, True, 1.5, [7])],
    *[(rpc(7) | change, 7, -32600) for change in ({"jsonrpc": "1.0"}, {"method": 5}, {"params": [1]})],
    ({"id": 0}, 0, -32600),
    (rpc(7, "prompts/get", name=5), 7, -32602),
]
BATCH = [hello(1, "Ann"), NOTICE, rpc("1"), hello(1, "Bo"), rpc(3, "nothing"), {"id": 4}, rpc(5, "initialize")]
BATCH_REPLIES = {(1, "Hello, Ann."), ("1", "pong"), (1, "Hello, Bo."), (3, -32601), (4, -32600), (5, -32600)}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    return export(tmp_path_factory.mktemp("messages"), *CELLS)


@pytest.fixture(scope="module")
def pipes(server):
    with on_pipes(server, "--tools") as pipes:
        yield pipes


@pytest.fixture(scope="module")
def old_pipes(server):
    with on_pipes(server, version=BATCHING) as pipes:
        yield pipes


@pytest.fixture(scope="module")
def url(server):
    with on_http(server, "--tools") as process:
        yield process.url


@pytest.fixture(scope="module")
def guarded_url(server):
    """With a token, and no sessions."""
    with under_uvicorn(server, env={"PROMPT_KIT_TOKEN": "open-sesame"}) as process:
        yield process.url


@pytest.fixture(scope="module")
def post():
    with httpx2.Client(headers=HEADERS, timeout=90) as http:
        yield lambda url, message, headers=None: http.post(url, content=as_bytes(message), headers=headers)


def session(post, url, version):
    headers = {"Mcp-Session-Id": post(url, rpc(0, "initialize", **greeting(version))).headers["Mcp-Session-Id"]}
    post(url, {"jsonrpc": "2.0", "method": "notifications/initialized"}, headers)
    post(url, rpc(0), headers)
    return headers


def replies_to(pipes, *messages):
    """All that comes before the reply to a later request."""
    for message in [*messages, rpc("last")]:
        pipes.write(as_bytes(message))
    return list(iter(pipes.read, {"jsonrpc": "2.0", "id": "last", "result": {}}))


def answer(pipes, message):
    pipes.write(as_bytes(message))
    return pipes.read()


@pytest.mark.parametrize(("message", "number", "code"), BAD, ids=range(len(BAD)))
def test_a_bad_line_is_answered(pipes, message, number, code):
    assert gist(answer(pipes, message)) == (number, code)
    assert replies_to(pipes) == []


def test_what_is_owed_no_reply_gets_none(pipes, old_pipes):
    responses = [{"jsonrpc": "2.0", "id": 1, "result": {}}, {"jsonrpc": "2.0", "error": {}}]
    assert replies_to(pipes, b"", b" \r", NOTICE, NOTICE | {"id": None}, *responses) == []
    assert replies_to(old_pipes, [NOTICE, *responses]) == []


def test_a_batch_on_stdio_gets_one_line(old_pipes):
    assert set(map(gist, answer(old_pipes, BATCH))) == BATCH_REPLIES
    assert list(map(gist, answer(old_pipes, [5]))) == [(None, -32600)]
    for refused in ([], [rpc(1)] * 101):
        assert "limit of 1 to 100" in answer(old_pipes, refused)["error"]["message"]


def test_a_cancelled_member_does_not_hold_up_its_batch(old_pipes):
    assert replies_to(old_pipes, [rpc(1, "prompts/get", name="stuck", arguments={"word": "x"}), rpc(2)]) == []
    cancel = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}
    assert list(map(gist, answer(old_pipes, cancel))) == [(2, "pong")]


def test_a_batch_over_http_gets_one_body(post, url, guarded_url):
    for target, headers in [(url, session(post, url, BATCHING)), (guarded_url, TOKEN)]:
        response = post(target, BATCH, headers)
        assert (response.status_code, set(map(gist, response.json()))) == (200, BATCH_REPLIES)
        response = post(target, [NOTICE], headers)
        assert (response.status_code, response.content) == (202, b"")
        assert gist(post(target, [], headers).json()) == (NO_ID, -32600)


def test_a_batch_passes_no_guard_that_one_request_would_not(post, url, guarded_url):
    assert post(guarded_url, BATCH).status_code == 401
    assert post(guarded_url, BATCH, TOKEN | {"Origin": "https://stranger.test"}).status_code == 403
    assert post(url, BATCH).status_code == 400
    assert post(url, BATCH, {"Mcp-Session-Id": "unknown"}).status_code == 404


def test_a_later_version_is_told_to_send_no_batch(post, url, guarded_url, pipes):
    stated = [(guarded_url, TOKEN | {"MCP-Protocol-Version": each}) for each in ("2025-06-18", LATER, MODERN)]
    responses = [post(target, BATCH, headers) for target, headers in [(url, session(post, url, LATER)), *stated]]
    assert {each.status_code for each in responses} == {400}
    for reply in [answer(pipes, BATCH), *(each.json() for each in responses)]:
        assert gist(reply) == (NO_ID, -32600)
        assert "Send each message by itself" in reply["error"]["message"]


def test_a_refusal_over_http_has_the_requests_id_or_none(post, url, guarded_url):
    long = hello(7, "x" * 26 * 2**20)
    for target, message, headers, status, number in [
        (guarded_url, rpc(7), {}, 401, 7),
        (guarded_url, hello("seven", "x" * 2**20), {}, 401, "seven"),
        (guarded_url, NOTICE, {}, 401, NO_ID),
        (guarded_url, b"not json", {}, 401, NO_ID),
        (url, long, {}, 413, 7),
        (url, rpc(7), {}, 400, 7),
        (url, rpc(7), {"Mcp-Session-Id": "unknown"}, 404, 7),
        (url, rpc(7), {"Accept": "text/html"}, 406, 7),
        *[
            (url, message, {"MCP-Protocol-Version": each}, 400, NO_ID)
            for each in (LATER, MODERN)
            for message in (b"{", 5)
        ],
    ]:
        response = post(target, message, headers)
        assert (response.status_code, gist(response.json())[0]) == (status, number)
    response = httpx2.get(guarded_url, headers=HEADERS | TOKEN, timeout=90)
    assert (response.status_code, response.headers["Allow"], gist(response.json())[0]) == (405, "POST", NO_ID)


@pytest.mark.parametrize("mode", ERAS)
def test_a_cursor_that_the_server_never_gave_is_refused(url, mode):
    with client_of(url, mode) as client:
        for ask in (client.list_prompts, client.list_resources, client.list_resource_templates, client.list_tools):
            code, message = refusal(ask, cursor="2")
            assert (code, "Ask without a cursor" in message) == (-32602, True)
            assert ask(cursor="") == ask()


@pytest.mark.parametrize("mode", ERAS)
def test_updates_of_a_resource_are_not_promised(url, mode):
    with client_of(url, "auto" if mode == MODERN else mode) as client:
        resources = client.server_capabilities.resources
        assert (resources.subscribe, resources.list_changed) == (False, True)
        if mode == MODERN:
            listening = client.client.listen(resources_list_changed=True, resource_subscriptions=["notes://rules"])
            with client.portal.wrap_async_context_manager(listening) as stream:
                assert (stream.honored.resource_subscriptions, stream.honored.resources_list_changed) == (None, True)


def completion(number):
    ref = {"type": "ref/prompt", "name": "hello"}
    return rpc(number, "completion/complete", ref=ref, argument={"name": "word", "value": ""})


def test_completions_past_the_burst_are_all_answered(pipes):
    count = pacing.BURST + pacing.PER_SECOND
    pipes.write(b"\n".join(as_bytes(completion(number)) for number in range(count)))
    replies = [pipes.read() for _ in range(count)]
    assert {each["id"] for each in replies if "result" in each} == set(range(count))


def test_a_completion_past_the_burst_waits_while_other_requests_go_on(kit, monkeypatch):
    monkeypatch.setattr(pacing, "PER_SECOND", 0.001)
    monkeypatch.setattr(pacing, "BURST", 1)
    monkeypatch.setattr(pacing, "MOST_WAIT_SECONDS", 1500)
    kit.add_template("hello", "Hello, {{ word }}.")
    with client_of(server_for(kit)) as client:
        assert client.suggestions("hello", "word") == []
        asking = client.client.complete, types.PromptReference(name="hello"), {"name": "word", "value": ""}
        (refused,), (slowed,) = wait([client.portal.start_task_soon(*asking) for _ in range(2)], 90, FIRST_COMPLETED)
        assert "over the limit" in refused.exception().message
        assert (client.text("hello", word="Ann"), slowed.cancel()) == ("Hello, Ann.", True)


def test_one_client_over_the_limit_does_not_use_up_anothers(kit, post, monkeypatch):
    monkeypatch.setattr(pacing, "PER_SECOND", 0.001)
    monkeypatch.setattr(pacing, "BURST", 3)
    kit.add_template("hello", "Hello, {{ word }}.")
    with on_a_thread(kit) as http:
        greedy, other = (session(post, http.url, LATER) for _ in range(2))
        replies = [post(http.url, completion(1), greedy).json() for _ in range(4)]
        assert ["result" in each for each in replies] == [True, True, True, False]
        assert "over the limit" in replies[-1]["error"]["message"]
        assert "result" in post(http.url, completion(1), other).json()
        assert gist(post(http.url, hello(1, "Ann"), greedy).json()) == (1, "Hello, Ann.")
