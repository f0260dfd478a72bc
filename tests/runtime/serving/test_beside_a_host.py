"""A collection that uses what its host has: the connections of its lifespan, and its resources."""

import asyncio
import socket
import sys
import time
from contextlib import asynccontextmanager
from typing import Literal

import fastmcp
import pytest
from fastmcp.resources import ResourceContent, ResourceResult
from mcp import MCPError
from mcp.server import MCPServer
from programs import eventually
from servers import ERAS, client_of, refusal, wire

from prompt_kit import Collection, embed, image, later, link, one_of


class Line:
    """A real connection, which works only on the loop that opened it."""

    @asynccontextmanager
    async def lifespan(self, _host):
        near, self._far = socket.socketpair()
        self._reader, writer = await asyncio.open_connection(sock=near)
        self._turn = asyncio.Lock()
        with self._far:
            yield {}
            writer.close()

    async def echo(self, word):
        async with self._turn:
            asyncio.get_running_loop().call_soon(self._far.send, f"{word}\n".encode())
            return (await self._reader.readline()).decode().strip()


@pytest.fixture
def line():
    return Line()


@pytest.fixture(params=["MCPServer", "FastMCP"])
def host(request, line):
    if request.param == "MCPServer":
        host = MCPServer("host", log_level=None, lifespan=line.lifespan)
    else:
        host = fastmcp.FastMCP("host", lifespan=line.lifespan)

    @host.resource("own://page", mime_type="text/markdown", description="A page.")
    def page() -> str:
        return "# Own"

    @host.resource("own://echo/{word}", mime_type="text/plain")
    async def echo(word: str) -> str:
        return await line.echo(word)

    @host.resource("own://logo", mime_type="image/png")
    def logo() -> bytes:
        return b"PNG"

    return host


def inside(host, *given, **options):
    return client_of(getattr(host, "_mcp_server", host), *given, **options)


def contents(client, name, **arguments):
    return [each["content"] for each in wire(client.get_prompt(name, arguments))["messages"]]


@pytest.mark.parametrize("mode", ERAS)
def test_all_async_code_can_use_the_lifespans_connection(kit, host, line, mode):
    async def words():
        yield await line.echo("tea")

    @kit.prompt
    async def function(word: one_of(words)):
        return await line.echo(word)

    @kit.resource("kit://{word}")
    async def page(word: str):
        return await line.echo(word)

    @kit.prompt
    def nested():
        return kit.get("function", word="tea").text

    @kit.prompt
    async def nested_async():
        return (await asyncio.to_thread(kit.get, "function", word="tea")).text

    known = {"echo": line.echo, "first": later(lambda: line.echo("hot"))}
    kit.add_template("template", "{{ first }} {{ echo('tea') }}", globals=known)
    kit.add_to(host)
    with inside(host, mode) as client:
        assert client.text("function", word="tea") == client.text("nested") == client.text("nested_async") == "tea"
        assert client.text("template") == "hot tea"
        assert client.suggestions("function", "word") == ["tea"]
        assert client.read_resource("kit://tea").contents[0].text == "tea"


def test_a_refresh_function_runs_when_the_lifespan_has_begun_and_from_then_on(kit, host, line):
    names = ["first"]
    kit._registry.checks_at_once = False  # As in an export, where a first failure is only logged.

    def follow(every, prefix):
        async def listed():
            made = Collection()
            for name in names:
                made.add_template(await line.echo(prefix + name), "Fresh.")
            return made

        listed.__name__ = prefix
        kit.refresh(every=every)(listed)

    follow(3600, "slow-")
    follow(0.02, "quick-")
    kit.add_to(host)
    with inside(host) as client:
        assert sorted(client.names()) == ["quick-first", "slow-first"]
        names.append("second")
        eventually(lambda: "quick-second" in client.names())


@pytest.mark.parametrize("how", ["wait", "spin", "resource"])
def test_the_deadline_holds_and_the_host_goes_on(kit, host, line, how):
    running = []

    @host.resource("own://endless")
    async def endless() -> str:
        try:
            running.append(how)
            while how == "spin":
                pass
            await asyncio.Event().wait()
        finally:
            running.clear()

    @kit.prompt
    async def hang():
        return embed("own://endless") if how == "resource" else await endless()

    kit.limits.render_seconds = 0.5
    kit.add_to(host)
    with inside(host) as client:
        assert refusal(client.text, "hang") == (-32603, "Prompt 'hang' failed: timeout, at the limit of 0.5 s.")
        eventually(lambda: not running)
        assert client.read_resource("own://echo/tea").contents[0].text == "tea"


def test_a_call_that_blocks_the_host_past_its_deadline_is_a_timeout(kit, host):
    @kit.prompt
    async def block():
        time.sleep(0.3)
        return "Late."

    kit.limits.render_seconds = 0.05
    kit.add_to(host)
    with inside(host) as client:
        assert "timeout" in refusal(client.text, "block")[1]


def test_an_exit_does_not_end_the_host(kit, host):
    @kit.prompt
    async def leave():
        sys.exit()

    kit.add_to(host)
    with inside(host) as client:
        assert refusal(client.text, "leave") == (-32603, "Prompt 'leave' failed: SystemExit")
        assert client.names() == ["leave"]


def test_the_hosts_tools_can_ask_the_kit(kit, host, line):
    @kit.prompt
    async def tied():
        return [await line.echo("tea"), embed("own://echo/cake")]

    @kit.prompt
    async def free():
        return ["tea", embed("own://page")]

    @kit.prompt
    async def nested():
        return kit.get("free").text

    @host.tool()
    def plain() -> str:
        return kit.get("tied").text

    @host.tool()
    async def on_a_thread() -> str:
        return (await asyncio.to_thread(kit.get, "tied")).text

    @host.tool()
    async def holding_the_loop() -> str:
        return kit.get("free").text

    kit.add_to(host)
    with inside(host) as client:
        assert [client.call_tool(name).content[0].text for name in ("plain", "on_a_thread")] == ["tea\n\ncake"] * 2
        assert client.call_tool("holding_the_loop").content[0].text == client.text("nested") == "tea\n\n# Own"
    assert kit.get("free").text == "tea\n\n# Own"  # The host has stopped, as in a notebook.


@pytest.mark.parametrize("mode", ERAS)
def test_the_hosts_resources_can_be_attached(kit, host, mode):
    @kit.prompt
    def function(word: str):
        uri = f"own://echo/{word}"
        return [embed("own://page"), embed(uri), image("own://logo"), link("own://page"), link(uri)]

    tags = ['embed "own://page"', 'embed "own://echo/{word}"', 'image "own://logo"', 'link "own://page"']
    kit.add_template("template", "".join(f"{{% {tag} %}}" for tag in [*tags, 'link "own://echo/{word}"']))
    kit.add_to(host)
    with inside(host, mode) as client:
        assert contents(client, "template", word="tea") == (given := contents(client, "function", word="tea"))
    assert [each["resource"] for each in given[:2]] == [
        {"uri": "own://page", "mimeType": "text/markdown", "text": "# Own"},
        {"uri": "own://echo/tea", "mimeType": "text/plain", "text": "tea"},
    ]
    assert given[2] == {"type": "image", "data": "UE5H", "mimeType": "image/png"}
    assert [(each["uri"], each["name"], each.get("description"), each["mimeType"]) for each in given[3:]] == [
        ("own://page", "page", "A page.", "text/markdown"),
        ("own://echo/tea", "echo", None, "text/plain"),
    ]


def test_the_kit_comes_first_then_the_host_with_its_other_collections(kit, host):
    other = Collection()
    other.add_resource("other://page", "Other.")
    other.resource("other://secret", public=False)(lambda: "Secret.")
    kit.add_resource("own://page", "The kit's.")

    @kit.refresh
    def refreshed():
        made = Collection()
        made.prompt(name="show")(lambda uri: [embed(uri), link(uri)])
        return made

    kit.add_to(host)
    other.add_to(host)
    with inside(host) as client:
        shown = [contents(client, "show", uri=uri) for uri in ("own://page", "own://echo/tea", "other://page")]
        assert [each[0]["resource"]["text"] for each in shown] == ["The kit's.", "tea", "Other."]
        assert refusal(client.text, "show", uri="other://secret")[0] == -32602


@pytest.mark.parametrize("attach", [embed, link])
def test_a_uri_that_neither_has_is_refused(kit, host, attach):
    kit.prompt(name="show")(lambda: attach("own://nothing"))
    kit.add_to(host)
    with inside(host) as client:
        code, message = refusal(client.text, "show")
    assert code == -32602
    assert message.startswith("Unknown resource 'own://nothing'.") and "host" in message


def test_a_hosts_failure_keeps_its_words_from_the_client(kit, host, capsys):
    @host.resource("own://broken/{how}")
    def broken(how: str) -> str:
        raise MCPError(-32602, "No such row.") if how == "refuse" else RuntimeError("hunter2")

    kit.add_template("show", '{% embed "own://broken/{how}" %}')
    kit.add_to(host)
    with inside(host) as client:
        assert refusal(client.text, "show", how="refuse") == (-32602, "No such row.")
        assert refusal(client.text, "show", how="crash") == (-32603, "Prompt 'show' failed: RuntimeError")
    assert "RuntimeError: hunter2" in capsys.readouterr().err


def test_fastmcps_rules_and_mounts_apply(kit, line):
    parent, child = fastmcp.FastMCP("parent"), fastmcp.FastMCP("child", lifespan=line.lifespan)
    child.resource("own://hidden", name="hidden", tags={"off"})(lambda: "Hidden.")
    child.resource("own://guarded", name="guarded", auth=lambda _context: False)(lambda: "Guarded.")
    child.resource("own://two", name="two")(lambda: ResourceResult([ResourceContent("a"), ResourceContent("b")]))
    child.resource("own://page", name="page")(lambda: "Own.")
    child.disable(tags={"off"})

    @kit.prompt
    async def show(uri: str):
        return [await line.echo("tea"), embed(uri)]

    kit.add_to(child)
    parent.mount(child)
    with inside(parent) as client:
        assert contents(client, "show", uri="own://page")[1]["resource"]["text"] == "Own."
        assert [refusal(client.text, "show", uri=f"own://{name}")[0] for name in ("hidden", "guarded")] == [-32602] * 2
        assert "has 2 parts" in refusal(client.text, "show", uri="own://two")[1]


def test_what_fastmcp_hides_gives_no_completions(kit):
    for name in ("shown", "hidden"):
        kit.add_template(name, "{{ who }}", arguments={"who": Literal["Ada"]})

    @kit.resource("staff://{who}")
    def staff(who: Literal["Ada"]):
        return who

    kit.add_to(host := fastmcp.FastMCP("host"))
    host.disable(names={"hidden", "staff"})
    with inside(host) as client:
        assert [client.suggestions(each, "who") for each in ("shown", "hidden", "staff://{who}")] == [["Ada"], [], []]
