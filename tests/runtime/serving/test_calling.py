"""Tools as a real client meets them, in both eras of the protocol, on the kit's server and on a host."""

import asyncio
import queue
import time
from functools import partial

import httpx2
import pytest
from fastmcp import FastMCP
from mcp import types
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from programs import eventually
from pydantic import BaseModel
from servers import (
    ERAS,
    MODERN,
    client_of,
    export,
    on_a_thread,
    on_http,
    on_pipes,
    on_stdio,
    refusal,
    under_uvicorn,
    wire,
)

from prompt_kit import Collection
from prompt_kit.runtime.collection import server_for
from prompt_kit.runtime.options import Serving


class Sure(BaseModel):
    yes: bool


@pytest.fixture
def log():
    return []


@pytest.fixture
def shop(kit, log):
    kit.add_resource("shop://stock", "Full.")
    kit.add_template("greet", "Hello.")
    kit.tool(name="look", read_only=True)(lambda n=1: [n])

    @kit.tool
    async def drop(ctx: Context):
        log.append("began")
        await ctx.report_progress(1, 2, "Half")
        answers = [await ctx.elicit(question, Sure) for question in ("Sure?", "Really?")]
        return " ".join(each.action for each in answers)

    @kit.tool
    async def restock(ctx: Context):
        await ctx.notify_resource_updated("shop://other")
        kit.announce("shop://stock")

    return kit


@pytest.fixture
def url(shop):
    with on_a_thread(shop) as served:
        yield served.url


@pytest.fixture(params=["kit", "http", "sdk", "fastmcp"])
def server(request, shop):
    if request.param == "kit":
        return server_for(shop)
    if request.param == "http":
        return request.getfixturevalue("url")
    host = MCPServer("host", log_level=None) if request.param == "sdk" else FastMCP("host")
    host.tool(name="own")(lambda: "the host's")
    shop.add_to(host)
    return getattr(host, "_mcp_server", host)


@pytest.mark.parametrize("mode", ERAS)
def test_a_client_gets_what_the_author_does(shop, server, mode):
    with client_of(server, mode) as client:
        tools = {each.name: each for each in client.list_tools().tools}
        assert (tools["look"].annotations.read_only_hint, tools["drop"].input_schema["properties"]) == (True, {})
        for given in ({"n": 2}, {"n": "two"}, {"m": 2}):
            assert wire(client.call_tool("look", given)) == shop.call("look", **given).wire
        assert "own" not in tools or client.call_tool("own").content[0].text == "the host's"
        assert "cannot ask" in client.call_tool("drop").content[0].text


@pytest.mark.parametrize("mode", ERAS)
def test_progress_and_questions_reach_the_client_and_nothing_runs_twice(server, log, mode):
    async def answer(_context, params):
        log.append(params.message)
        is_first = params.message == "Sure?"
        return (
            types.ElicitResult(action="accept", content={"yes": True})
            if is_first
            else types.ElicitResult(action="decline")
        )

    async def note(*progress):
        heard.put(progress)

    heard = queue.SimpleQueue()
    with client_of(server, mode, elicitation_callback=answer) as client:
        assert client.call_tool("drop", progress_callback=note).content[0].text == "accept decline"
        assert (log, heard.get(timeout=60)) == (["began", "Sure?", "Really?"], (1, 2, "Half"))


@pytest.mark.parametrize("mode", ERAS)
def test_a_call_that_is_cancelled_over_http_gives_up_its_turn(shop, url, log, mode):
    @shop.tool
    async def wait():
        log.append("began")
        await asyncio.sleep(600)

    with client_of(url, mode) as client:
        call = client.portal.start_task_soon(client.client.call_tool, "wait")
        eventually(lambda: log)
        call.cancel()
        assert not client.call_tool("restock", read_timeout_seconds=60).is_error


def test_an_answer_of_the_wrong_kind_cancels_the_question(shop):
    async def never(*_asked): ...

    with client_of(server_for(shop), MODERN, elicitation_callback=never) as client:
        call = partial(client.client.session.call_tool, "drop", allow_input_required=True)
        result = client.portal.call(call)
        for _ in range(2):
            answers = {"answer": types.ListRootsResult(roots=[])}
            result = client.portal.call(partial(call, request_state=result.request_state, input_responses=answers))
        assert result.content[0].text == "cancel cancel"


def test_a_refresh_function_can_bring_the_first_tool(kit, log):
    @kit.refresh(every=0.1)
    def later():
        made = Collection()
        for name in log:
            made.tool(name=name)(lambda: "Here.")
        return made

    with client_of(server_for(kit), "legacy") as client:
        log.append("late")
        assert eventually(lambda: client.list_tools().tools)[0].name == "late"


@pytest.mark.filterwarnings("ignore::mcp.shared.exceptions.MCPDeprecationWarning")
def test_an_older_client_gets_the_logs_from_the_level_that_it_set(kit, log):
    @kit.tool
    async def talk(ctx: Context):
        await ctx.info("Quiet")
        await ctx.error("Loud")

    async def note(params):
        log.append(params.data)

    with client_of(server_for(kit), "legacy", logging_callback=note) as client:
        client.portal.call(client.client.set_logging_level, "warning")
        client.call_tool("talk")
        assert eventually(lambda: log) == ["Loud"]


@pytest.mark.filterwarnings("ignore::mcp.shared.exceptions.MCPDeprecationWarning")
def test_an_older_client_hears_of_the_resource_that_it_subscribed_to(shop):
    heard = queue.SimpleQueue()

    async def note(message):
        heard.put(str(message.params.uri))

    with client_of(server_for(shop), "legacy", message_handler=note) as client:
        client.portal.call(client.client.subscribe_resource, "shop://stock")
        client.call_tool("restock")
        assert heard.get(timeout=60) == "shop://stock"


def test_so_does_a_newer_one(shop):
    with client_of(server_for(shop), MODERN) as client:
        listening = client.client.listen(resource_subscriptions=["shop://stock"])
        with client.portal.wrap_async_context_manager(listening) as changes:
            client.call_tool("restock")
            assert client.portal.call(changes.__anext__).uri == "shop://stock"


def test_prompts_are_read_only_tools_beside_the_authors_which_keep_their_names(shop):
    shop.add_template("look", "A prompt.")
    with client_of(server_for(shop, Serving.of(False, True))) as client:
        tools = {each.name: each.annotations and each.annotations.read_only_hint for each in client.list_tools().tools}
        assert tools == {"drop": None, "greet": True, "look": True, "restock": None}
        assert [client.call_tool(name).content[0].text for name in ("greet", "look")] == ["Hello.", "[1]"]
        assert refusal(client.call_tool, "gret") == (-32602, "Unknown tool 'gret'. Did you mean 'greet'?")


ASKING = """from prompt_kit import kit
from mcp.server.mcpserver import Context
@kit.tool
async def ask(ctx: Context):
    return (await ctx.session.elicit_form("Sure?", {"type": "object", "properties": {}})).action"""
WRITING = """from prompt_kit import here, kit
import time
@kit.tool(read_only=True)
def look() -> list[int]:
    return [1]
@kit.tool
def write():
    here('begun').touch()
    time.sleep(4.5)
    here('done').touch()"""


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    return export(tmp_path_factory.mktemp("tools"), WRITING)


def test_an_export_of_tools_alone_serves_them_with_no_flag(exported):
    with on_stdio(exported) as client:
        assert client.call_tool("look").structured_content == {"result": [1]}
    assert not exported.with_name("begun").exists()


def test_an_old_client_gets_only_fields_that_it_knows(exported):
    with on_pipes(exported, version="2024-11-05") as pipes:
        assert [sorted(each) for each in pipes.result("tools/list")["tools"]] == [["inputSchema", "name"]] * 2
        assert sorted(pipes.result("tools/call", name="look")) == ["content", "isError"]


def test_a_server_that_loses_its_client_finishes_the_write_in_hand(exported):
    with on_pipes(exported) as pipes:
        pipes.send("tools/call", name="write")
        while not exported.with_name("begun").exists():
            time.sleep(0.01)
        pipes.process.stdin.close()
        assert (pipes.process.wait(), exported.with_name("done").exists()) == (0, True)


@pytest.mark.parametrize("serving", [on_http, under_uvicorn])
def test_a_server_that_is_stopped_answers_the_call_in_hand_and_finishes_it(tmp_path, serving):
    server = export(tmp_path, WRITING.replace("4.5", "2"))
    with serving(server) as process, client_of(process.url, "legacy") as client:
        client.list_tools()  # Or the client would ask for them after the call.
        call = client.portal.start_task_soon(client.client.call_tool, "write")
        eventually((tmp_path / "begun").exists)
        process.terminate()
        if serving is on_http:
            assert refusal(call.result, 60) == (-32603, "The server is stopping.")
        else:
            assert not call.result(60).is_error
        process.wait()
    assert (tmp_path / "done").exists()


def test_without_sessions_only_a_newer_client_that_takes_forms_is_asked(tmp_path):
    async def decline(*_asked):
        return types.ElicitResult(action="decline")

    with under_uvicorn(export(tmp_path, ASKING)) as process:
        for mode, words in ((MODERN, "decline"), ("legacy", "cannot ask")):
            with client_of(process.url, mode, elicitation_callback=decline) as client:
                assert words in client.call_tool("ask").content[0].text
        meta = {
            "io.modelcontextprotocol/protocolVersion": MODERN,
            "io.modelcontextprotocol/clientCapabilities": {"elicitation": {"url": {}}},
        }
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "ask", "_meta": meta}}
        headers = {"MCP-Protocol-Version": MODERN, "Mcp-Method": "tools/call", "Mcp-Name": "ask"}
        assert "cannot ask" in httpx2.post(process.url, json=message, headers=headers, timeout=60).text
