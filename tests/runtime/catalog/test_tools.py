"""What a tool takes and gives, and how calls that may write are run."""

import asyncio
import dataclasses
import datetime
import enum
import json
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated, Literal

import pandas
import pytest
from mcp import MCPError, types
from mcp.server.mcpserver import Context, Elicit, Image, Resolve
from mcp.server.mcpserver.exceptions import ToolError as SdkToolError
from pydantic import BaseModel, Field

from prompt_kit import InvalidArgument, ToolError, embed, image, one_of, suggest
from prompt_kit.runtime.collection import handlers_of
from prompt_kit.runtime.errors import DefinitionError
from prompt_kit.runtime.sqlite import share_new_connections


class Size(enum.Enum):
    SMALL = 1
    LARGE = 2


class Line(BaseModel):
    item: str
    count: int = Field(1, gt=0)


@dataclasses.dataclass
class Point:
    x: int


def listing(kit):
    (entry,) = handlers_of(kit).request("tools/list")["tools"]
    types.Tool.model_validate(entry)
    return entry


@pytest.fixture
def order(kit):
    @kit.tool(title="Order", destructive=False)
    def order(
        shop: one_of(["north", "south"]),
        lines: list[Line],
        shelf: one_of(lambda shop: [f"{shop}-1"]) | None = None,
        tags: list[one_of(["new", "sale"])] = (),
        size: Size = Size.SMALL,
        mode: Literal["fast", 2] = "fast",
        day: datetime.date | None = None,
        json: suggest(["a"]) = "",
        limit: int = Field(5, le=9, description="At most."),
        ctx: Context = None,
    ):
        """Place an order.

        Args:
            shop: Which shop.
            ctx: The context.

        Returns:
            What it got.
        """
        return repr([shop, lines, shelf, tags, size, mode, day, json, limit])

    return kit


def test_the_listing_is_what_a_model_needs_and_no_more(order):
    entry = listing(order)
    schema = entry.pop("inputSchema")
    assert entry == {
        "name": "order",
        "title": "Order",
        "description": "Place an order.",
        "annotations": {"destructiveHint": False},
    }
    assert (schema["required"], schema["additionalProperties"], schema["type"]) == (["shop", "lines"], False, "object")
    properties = schema["properties"]
    assert properties["shop"] == {"type": "string", "enum": ["north", "south"], "description": "Which shop."}
    assert properties["tags"] == {"type": "array", "items": {"type": "string", "enum": ["new", "sale"]}, "default": []}
    assert properties["limit"] == {"type": "integer", "maximum": 9, "default": 5, "description": "At most."}
    assert properties["json"] == {"type": "string", "examples": ["a"], "default": ""}
    assert ("ctx" in properties, schema["$defs"]["Line"]["required"]) == (False, ["item"])


@pytest.mark.parametrize(
    "given",
    [
        {"lines": [{"item": "tea"}], "tags": ["new"], "size": 2, "mode": 2, "limit": 3, "json": "7"},
        {"lines": '[{"item": "tea"}]', "tags": "NEW", "size": "2", "mode": "2", "limit": "3", "json": 7},
        {"lines": [Line(item="tea")], "tags": {"new"}, "size": Size.LARGE, "mode": 2, "limit": 3.0, "json": "7"},
    ],
    ids=["json", "text", "python"],
)
def test_arguments_become_their_types(order, given):
    got = order.call("order", shop="South", shelf="south-1", day="2020-01-02", **given).text
    lines, day = [Line(item="tea")], datetime.date(2020, 1, 2)
    assert got == repr(["south", lines, "south-1", ["new"], Size.LARGE, 2, day, "7", 3])


def test_every_fault_in_the_arguments_is_told_at_once(order):
    result = order.call("order", shop="nort", lines=[{"count": 0}], limt=1, size=3, tags=["sael"], day=None)
    assert result.is_error
    assert result.text.split("\n") == [
        "Argument 'lines[0].count': 0 is not valid. Input should be greater than 0.",
        "Argument 'shop': 'nort' is not one of 'north', 'south'. Did you mean 'north'?",
        "Argument 'size': '3' is not one of '1', '2'.",
        "Argument 'tags': 'sael' is not one of 'new', 'sale'. Did you mean 'sale'?",
        "Missing argument 'lines[0].item'.",
        "Unknown argument 'limt'. Did you mean 'limit'?",
    ]
    assert "'north-1'" in order.call("order", shop="north", lines=[], shelf="south-1").text


@pytest.mark.parametrize(
    ("kind", "default", "given", "got"),
    [
        (Path, None, "[1]", Path("[1]")),
        (int | str, 0, '{"a": 1}', '{"a": 1}'),
        (dict | None, None, '{"a": 1}', {"a": 1}),
        (Literal[0.5, 1.0], 0.5, 1, 1.0),
        (str, None, None, None),
        (int | None, 5, None, None),
    ],
)
def test_a_value_that_fits_the_schema_is_taken_as_it_was_sent(kit, kind, default, given, got):
    @kit.tool
    def t(value: kind = default):
        return repr(value)

    assert kit.call("t", value=given).text == repr(got)


def test_a_parameter_with_an_alias_keeps_its_choices(kit):
    @kit.tool
    def t(origin: Annotated[one_of(["Oslo"]), Field(alias="from")]):
        return origin

    assert listing(kit)["inputSchema"]["properties"] == {"from": {"type": "string", "enum": ["Oslo"]}}
    assert kit.call("t", **{"from": "oslo"}).text == "Oslo"
    assert kit.call("t", **{"from": "Rome"}).text == "Argument 'from': 'Rome' is not one of 'Oslo'."


def test_arguments_that_are_nested_too_deeply_get_a_result(kit):
    kit.tool(name="t")(lambda value: "Taken.")
    assert "recursion limit" in kit.call("t", value=json.loads("[" * 280 + "]" * 280)).text


def test_an_unknown_tool_is_an_error_of_the_protocol(order):
    with pytest.raises(MCPError, match="Did you mean 'order'") as caught:
        order.call("oder")
    assert caught.value.code == -32602


@pytest.mark.parametrize(
    ("returned", "text", "data"),
    [
        ("[1]", "[1]", None),
        ({"result": "é"}, '{"result": "é"}', {"result": "é"}),
        (["a", "b"], '["a", "b"]', ["a", "b"]),
        ([], "[]", []),
        (iter([1]), "[1]", [1]),
        (3, "3", 3),
        (Point(1), '{"x": 1}', {"x": 1}),
        (Line(item="a"), '{"item": "a", "count": 1}', {"item": "a", "count": 1}),
        (pandas.DataFrame({"a": [1.5, None]}), '[{"a": 1.5}, {"a": null}]', [{"a": 1.5}, {"a": None}]),
        ({"n": float("nan"), 2: "bad \udce9"}, '{"n": null, "2": "bad \ufffd"}', {"n": None, "2": "bad \ufffd"}),
        (datetime.date(2020, 1, 2), "2020-01-02", None),
        ({"blob": b"a\xff"}, r'{"blob": "a\\xff"}', {"blob": r"a\xff"}),
        (None, "", None),
    ],
)
def test_results(kit, returned, text, data):
    kit.tool(name="t")(lambda: returned)
    result = kit.call("t")
    assert (result.text, result.data, result.is_error, len(result.wire["content"])) == (text, data, 0, bool(text))
    assert isinstance(result.wire.get("structuredContent", {}), dict)


def test_rows_of_sqlite_keep_their_names(kit):
    db = sqlite3.connect(":memory:", check_same_thread=False)
    db.row_factory = sqlite3.Row
    kit.tool(name="t")(lambda: db.execute("select 1 as n").fetchall())
    assert kit.call("t").data == [{"n": 1}]


def test_content_of_each_kind(kit):
    kit.add_resource("doc://a", "A")
    parts = ["See:", embed("doc://a"), image(data=b"x", mime="image/png"), Image(data=b"x", format="png"), {"n": 1}]
    kit.tool(name="t")(lambda: parts)
    result = kit.call("t")
    assert [each["type"] for each in result.wire["content"]] == ["text", "resource", "image", "image", "text"]
    assert (result.text, result.data) == ('See:\n\nA\n\n{"n": 1}', None)


@pytest.mark.parametrize(
    ("error", "text"),
    [
        (ToolError("Try a year."), "Try a year."),
        (InvalidArgument("Try a year."), "Try a year."),
        (SdkToolError("Try a year."), "Try a year."),
        (KeyError("hunter2"), "Tool 't' failed: KeyError"),
        (SystemExit(3), "Tool 't' failed: SystemExit"),
    ],
)
def test_only_an_error_that_is_meant_for_the_model_reaches_it(kit, error, text):
    @kit.tool
    async def t():
        raise error

    result = kit.call("t")
    assert (result.is_error, result.text) == (True, text)
    assert repr(result).startswith(f"Error: {text}") and str(error) in repr(result)


def test_limits(kit):
    kit.limits.argument_bytes = kit.limits.result_bytes = 1000
    kit.tool(name="t")(lambda numbers="", n=0: "x" * n)
    assert "arguments are over the limit" in kit.call("t", numbers=list(range(1000))).text
    assert "result is over the limit" in kit.call("t", n=2000).text


class Filter(BaseModel):
    table: one_of(["orders"])


def _asks():
    return Elicit("Sure?", Line)


@pytest.mark.parametrize(
    ("function", "options", "words"),
    [
        ("lambda **named: 1", {}, "no client can list"),
        ("lambda n: 1", {"examples": [{"m": 1}]}, "An example gives 'm'"),
        ("lambda: 1", {"read_only": True, "destructive": True}, "both read_only and destructive"),
        ("lambda: 1", {"read_only": "no"}, "True or False"),
        (sqlite3.Connection, {}, "cannot be given as JSON"),
        (list[Filter], {}, "cannot be deep inside"),
        (dict[str, one_of(["a"])], {}, "cannot be deep inside"),
        (Annotated[Line, Resolve(_asks)], {}, "ctx.elicit"),
    ],
)
def test_a_mistake_shows_at_the_definition(kit, function, options, words):
    def typed(value: function): ...

    with pytest.raises(DefinitionError, match=words):
        kit.tool(name="t", **options)(eval(function) if isinstance(function, str) else typed)


def test_with_no_client_progress_goes_nowhere_and_a_question_is_an_error(kit):
    @kit.tool
    async def t(ask: bool, ctx: Context):
        await ctx.report_progress(1, 2)
        return ask and await ctx.elicit("Sure?", Line)

    assert (kit.call("t", ask=False).data, "cannot ask" in kit.call("t", ask=True).text) == (False, True)
    kit.tool(name="by_hand")(lambda: types.InputRequiredResult(request_state="Waiting."))
    assert "cannot ask" in kit.call("by_hand").text


def test_a_context_reads_the_collections_resources(kit):
    @kit.resource("doc://a")
    async def doc():
        return "A"

    @kit.tool
    async def t(ctx: Context):
        return [each.content for each in await ctx.read_resource("doc://a")]

    assert kit.call("t").data == ["A"]


def test_only_a_person_or_a_tool_that_may_write_calls_one_that_may(kit):
    written = []
    kit.tool(name="write")(lambda: written.append(1))
    kit.tool(name="twice")(lambda: [kit.call("write").is_error, kit.call("write").is_error])
    kit.tool(name="read", read_only=True)(lambda: kit.call("write").text)
    kit.prompt(name="p")(lambda: kit.call("write").text)
    assert "may write" in kit.get("p").text and "may write" in kit.call("read").text
    assert (written, kit.call("twice").data, written) == ([1, 1], [False, False], [1, 1])


def test_a_write_that_overruns_ends_its_transaction_and_one_that_waited_never_starts(kit):
    share_new_connections()
    db, begun, go, done = sqlite3.connect(":memory:"), *(threading.Event() for _ in range(3))
    db.execute("create table t (a)")
    kit.tool(name="count", read_only=True)(lambda: db.execute("select count(*) from t").fetchone()[0])
    kit.tool(name="idle", read_only=True)(lambda: "free")

    @kit.tool
    def write():
        with db:
            db.execute("insert into t values (1)")
            begun.set()
            while not go.wait(0.001):
                pass
            db.execute("insert into t values (2)")
        done.set()

    kit.limits.tool_seconds = 0.5
    with ThreadPoolExecutor() as pool:
        first = pool.submit(kit.call, "write")
        begun.wait()
        assert kit.call("write").text.endswith("timeout, at the limit of 0.5 s. The call never started.")
        assert first.result().text.endswith("The call may still finish.")
    kit.limits.tool_seconds = 60
    assert kit.call("idle").text == "free"
    go.set()
    kit.tool(name="last")(done.is_set)
    assert (kit.call("last").data, kit.call("count").data) == (True, 2)


def test_writes_run_in_the_order_of_their_requests_and_a_cancelled_one_stops(kit):
    log = []

    @kit.tool
    async def write(n: int):
        log.append(n)
        await asyncio.sleep(600 if n == 0 else 0.001)
        log.append(n)

    async def client():
        ask = handlers_of(kit).answer
        calls = [asyncio.create_task(ask("tools/call", {"name": "write", "arguments": {"n": n}})) for n in range(6)]
        while not log:
            await asyncio.sleep(0.001)
        calls[3].cancel()
        await asyncio.wait([calls[3]])
        calls[0].cancel()
        await asyncio.wait(calls)

    asyncio.run(client())
    assert log == [0, 1, 1, 2, 2, 4, 4, 5, 5]


def test_a_write_that_expires_while_its_arguments_are_checked_is_cancelled(kit):
    log, expired = [], threading.Event()

    @kit.tool
    async def write(shop: one_of(lambda: expired.wait() and ["north"])):
        await asyncio.sleep(0)
        log.append(shop)

    @kit.tool
    def read_log():
        return log

    kit.limits.tool_seconds = 0.05
    assert kit.call("write", shop="north").is_error
    kit.limits.tool_seconds = 300
    expired.set()
    assert kit.call("read_log").data == []


def test_an_image_inside_data_is_refused_with_the_fix(kit):
    @kit.tool
    def chart():
        return {"chart": image(data=b"x", mime="image/png")}

    assert "Return it beside the data, in a list" in repr(kit.call("chart"))
