"""The flags for clients that drop part of a result, or have no prompts."""

import jsonschema
import pytest
from programs import eventually
from servers import ERAS, Notices, client_of, export, on_stdio, refusal, under_uvicorn, wire

CELLS = [
    '''
from datetime import date
from enum import Enum
from typing import Annotated, Literal
from pydantic import Field
from prompt_kit import kit, one_of

class Pace(Enum):
    SLOW = "slow"
    FAST = "fast"

@kit.prompt(title="Plan a walk")
def walk(
    miles: Annotated[int, Field(gt=0)],
    day: date,
    pace: Pace = Pace.SLOW,
    dog: bool = False,
    stops: list[int] | None = None,
    laps: Literal[1, 2] = 1,
    slope: Literal[0.5, 1.5] = 0.5,
    park: one_of(lambda: ["north"]) = "north",
    shoes: one_of(["boots"]) = "",
    budget: float = float("inf"),
):
    """Plan a walk.

    Args:
        miles: How far.
    """
    return repr([miles, day.day, pace.value, dog, stops, laps, slope, park])

@kit.prompt
def add(name: str):
    kit.add_template(name, "Added.")
    return str(1 / len(name.strip("_")))
''',
    "%%resource notes://rules\nBe brief.",
    '%%prompt chat\nHello.\n{% embed "notes://rules" %}\n{% assistant %}\nHi.\n{% user %}\nBye.',
]
COUNTING_APP = """
import server

listings = []
server.kit.add_template("other", "{{ a }}", arguments={"a": server.prompt_kit.later(lambda: listings.append(1) or str)})
server.kit.prompt(name="count")(lambda word: str(len(listings)))

def create_app():
    return server.create_app(tools=[])
"""
FLAT_CHAT = (
    "[user]\n\nHello.\n\n[resource: notes://rules, text/plain, 9 bytes]\n```\nBe brief.\n```"
    "\n\n[assistant]\n\nHi.\n\n[user]\n\nBye."
)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    return export(tmp_path_factory.mktemp("tools"), *CELLS)


@pytest.fixture(scope="module")
def notices():
    return Notices()


@pytest.fixture(scope="module", params=ERAS)
def client(request, server, notices):
    with on_stdio(server, "--tools", mode=request.param, message_handler=notices) as client, client.listening():
        yield client


@pytest.fixture(scope="module")
def flat_client(server):
    with on_stdio(server, "--flatten", "--tools", "chat") as client:
        yield client


@pytest.fixture
def walk(client):
    return next(tool for tool in client.list_tools().tools if tool.name == "walk")


def test_a_tool_has_a_typed_schema(walk):
    assert (walk.title, walk.description, walk.input_schema["required"]) == (
        "Plan a walk",
        "Plan a walk.",
        ["miles", "day"],
    )
    assert walk.input_schema["properties"] == {
        "miles": {"type": "integer", "exclusiveMinimum": 0, "description": "How far."},
        "day": {"type": "string", "format": "date"},
        "pace": {"type": "string", "enum": ["slow", "fast"], "default": "slow"},
        "dog": {"type": "boolean", "default": False},
        "stops": {"type": "array", "items": {"type": "integer"}},
        "laps": {"type": "integer", "enum": [1, 2], "default": 1},
        "slope": {"type": "string", "enum": ["0.5", "1.5"], "default": "0.5"},
        "park": {"type": "string", "default": "north"},
        "shoes": {"type": "string", "enum": ["boots"]},
        "budget": {"type": "number"},
    }


def test_typed_values_reach_the_prompt(client, walk):
    given = {"miles": 3, "day": "2030-01-02", "pace": "fast", "dog": True, "stops": [1, 2], "laps": 2, "slope": "1.5"}
    jsonschema.validate(given, walk.input_schema)
    result = client.call_tool("walk", given)
    assert (result.is_error, result.content[0].text) == (False, "[3, 2, 'fast', True, [1, 2], 2, 1.5, 'north']")


def test_a_tool_keeps_content_and_names_the_roles(client):
    content = client.call_tool("chat").content
    assert [getattr(each, "text", each.type) for each in content] == [
        *("[user]", "Hello.", "resource", "[assistant]", "Hi.", "[user]", "Bye.")
    ]


@pytest.mark.parametrize(
    ("name", "given", "words"),
    [("walk", {"miles": 0, "day": "2030-01-02"}, "Argument 'miles'"), ("add", {"name": "_"}, "ZeroDivisionError")],
)
def test_a_failure_is_a_result_that_the_model_can_read(client, name, given, words):
    result = client.call_tool(name, given)
    assert (result.is_error, words in result.content[0].text) == (True, True)


def test_a_new_prompt_is_announced_as_a_tool(client, notices):
    notices.methods.clear()
    client.text("add", name="extra")
    eventually(lambda: "notifications/tools/list_changed" in notices.methods)
    assert client.call_tool("extra").content[0].text == "Added."


def test_only_the_named_prompts_are_tools(flat_client):
    assert [tool.name for tool in flat_client.list_tools().tools] == ["chat"]
    assert refusal(flat_client.call_tool, "walk") == (-32602, "Unknown tool 'walk'. The tools are 'chat'.")
    assert flat_client.names() == ["add", "chat", "walk"]


def test_flatten_gives_one_user_text(flat_client):
    content = {"type": "text", "text": FLAT_CHAT}
    assert wire(flat_client.get_prompt("chat")) == {"messages": [{"role": "user", "content": content}]}
    assert wire(flat_client.call_tool("chat"))["content"] == [content]


def test_flatten_leaves_one_user_text_as_it_is(flat_client):
    assert flat_client.text("walk", miles="1", day="2030-01-02") == "[1, 2, 'slow', False, None, 1, 0.5, 'north']"


def test_create_app_takes_both_as_keywords(server):
    app = server.with_name("app.py")
    app.write_text("import server\n\ndef create_app():\n    return server.create_app(flatten=True, tools=['chat'])\n")
    with under_uvicorn(app) as process, client_of(process.url) as client:
        assert client.text("chat") == client.call_tool("chat").content[0].text == FLAT_CHAT


def test_the_flag_may_repeat(server):
    with on_stdio(server, "--tools", "chat", "--tools", "walk") as client:
        assert [tool.name for tool in client.list_tools().tools] == ["chat", "walk"]


def test_a_call_over_http_does_not_list_every_tool(server):
    app = server.with_name("counting.py")
    app.write_text(COUNTING_APP)
    with under_uvicorn(app) as process, client_of(process.url) as client:
        client.list_tools()
        first, second = (client.call_tool("count", {"word": "x"}).content[0].text for _ in range(2))
    assert first == second
