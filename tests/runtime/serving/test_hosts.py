"""An export's collection inside someone else's server."""

import fastmcp
import pytest
from mcp import Client, types
from mcp.server import MCPServer
from programs import eventually
from servers import ERAS, Notices, client_of, export, imported, refusal, wire

from prompt_kit import Collection
from prompt_kit.runtime.errors import DefinitionError

CELLS = [
    """
import sys
from prompt_kit import kit, one_of

@kit.resource("paints://{colour}", mime="text/markdown")
def paint(colour: one_of(["red", "green"])):
    return f"# {colour}"

@kit.resource("paints://secret/recipe", public=False)
def recipe():
    return "Ochre."

@kit.prompt
def leave(word: str):
    sys.exit()
""",
    "%%resource notes://rules\nBe brief.",
    """%%prompt decorate --title Decorate --icon https://example.com/brush.png
"Plan a room."
colour: one_of(["red", "green"])  # The colour
---
Paint it {{ colour }}.
{% embed "paints://{colour}" %}
{% link "notes://rules" %}
{% assistant %}
{% audio data="RIFF".encode(), mime="audio/wav" %}
""",
]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    return export(tmp_path_factory.mktemp("mounted"), *CELLS)


@pytest.fixture
def kit(server):
    return imported(server).kit


@pytest.fixture(params=["MCPServer", "FastMCP"])
def host(request):
    host = MCPServer("host", log_level=None) if request.param == "MCPServer" else fastmcp.FastMCP("host")

    @host.prompt()
    def own(word: str) -> str:
        return f"Own {word}."

    @host.resource("own://page")
    def page() -> str:
        return "Own page."

    return host


def inside(host, *given, **options):
    return client_of(getattr(host, "_mcp_server", host), *given, **options)


def give_completions(host):
    @host.completion()
    async def complete(ref, argument, context):
        return types.Completion(values=["from the host"])


@pytest.mark.parametrize("mode", ERAS)
def test_both_sides_are_served(kit, host, mode):
    kit.add_to(host)
    with inside(host, mode) as client:
        assert sorted(client.names()) == ["decorate", "leave", "own"]
        (listed,) = [wire(each) for each in client.list_prompts().prompts if each.name == "decorate"]
        assert listed == kit._registry.prompts["decorate"].listing()
        assert wire(client.get_prompt("decorate", {"colour": "red"})) == kit.get("decorate", colour="red").wire
        assert client.text("own", word="way") == "Own way."
        assert sorted(each.uri for each in client.list_resources().resources) == ["notes://rules", "own://page"]
        assert [each.uri_template for each in client.list_resource_templates().resource_templates] == [
            "paints://{colour}"
        ]
        texts = [client.read_resource(uri).contents[0].text for uri in ("paints://green", "own://page")]
        assert texts == ["# green", "Own page."]


@pytest.mark.parametrize("order", ["host first", "kit first", "kit alone"])
def test_the_host_keeps_its_completions(kit, host, order):
    steps = {"host first": [give_completions, kit.add_to], "kit first": [kit.add_to, give_completions]}
    for step in steps.get(order, [kit.add_to]):
        step(host)
    with inside(host, "legacy") as client:
        assert client.server_capabilities.completions is not None
        assert client.suggestions("decorate", "colour", "g") == ["green"]
        assert client.suggestions("paints://{colour}", "colour", "red") == ["red"]
        assert client.suggestions("own", "word") == ([] if order == "kit alone" else ["from the host"])


def test_errors_keep_their_codes_and_words(kit, host):
    kit.add_to(host)
    with inside(host) as client:
        assert refusal(client.text, "leave", word="x") == (-32603, "Prompt 'leave' failed: SystemExit")
        assert refusal(client.text, "decorate") == (-32602, "Missing argument 'colour' for prompt 'decorate'.")
        assert refusal(client.read_resource, "paints://blue")[0] == -32602
        assert "Ochre" not in refusal(client.read_resource, "paints://secret/recipe")[1]
        assert client.text("own", word="way") == "Own way."


def test_missing_arguments_are_asked_for_until_all_are_given(kit, host):
    async def person(_context, form):
        return types.ElicitResult(action="accept", content={form.requested_schema["required"][0]: "green", "more": "x"})

    kit.add_template("pair", "{{ walls }} and {{ doors }}")
    kit.add_to(host)
    with inside(host, elicitation_callback=person) as client:
        assert client.get_prompt("decorate").messages[0].content.text == "Paint it green."
        assert client.text("pair") == "green and green"


def test_a_name_on_both_sides_is_listed_answered_and_completed_by_the_kit(kit, host):
    kit.add_template("own", "The kit's.", arguments={"loud": (bool, False)})
    kit.add_resource("own://page", "The kit's page.")
    kit.add_to(host)
    with inside(host) as client:
        (listed,) = [each for each in client.list_prompts().prompts if each.name == "own"]
        assert [argument.name for argument in listed.arguments] == ["loud"]
        assert (client.text("own"), client.suggestions("own", "loud")) == ("The kit's.", ["true", "false"])
        assert client.read_resource("own://page").contents[0].text == "The kit's page."


def test_two_collections_share_a_host(kit, host):
    other = Collection()
    other.add_template("flag", "{{ on }}", arguments={"on": bool})
    kit.add_to(host)
    other.add_to(host)
    with inside(host) as client:
        assert sorted(client.names()) == ["decorate", "flag", "leave", "own"]
        assert client.suggestions("flag", "on", "t") + client.suggestions("decorate", "colour", "g") == [
            "true",
            "green",
        ]


@pytest.mark.parametrize("mode", ERAS)
def test_refreshing_goes_on_when_another_client_leaves(kit, host, mode):
    names, notices = [], Notices()

    @kit.refresh(every=0.02)
    def listed():
        made = type(kit)()  # An export has a Collection class of its own.
        for name in names:
            made.add_template(name, "Fresh.")
        return made

    async def pass_by():
        async with Client(getattr(host, "_mcp_server", host), mode=mode) as passing:
            await passing.list_prompts()

    kit.add_to(host)
    with inside(host, mode, message_handler=notices) as client, client.listening():
        client.portal.call(pass_by)
        names.append("fresh")
        assert eventually(lambda: notices.methods) == ["notifications/prompts/list_changed"]
        assert client.text("fresh") == "Fresh."


def test_anything_else_is_refused():
    with pytest.raises(DefinitionError, match="an MCPServer or a FastMCP server, not dict"):
        Collection().add_to({})
