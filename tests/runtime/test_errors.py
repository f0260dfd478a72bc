"""An exported server outlives its author's mistakes."""

import pytest
from servers import ERAS, client_of, export, log_of, on_http, on_pipes, on_stdio, refusal

from prompt_kit import InvalidArgument, one_of
from prompt_kit.runtime.errors import DefinitionError, ErrorKind, RequestError

MISTAKES = """
import asyncio, os, sqlite3, subprocess, sys
from mcp.types import TextContent
from prompt_kit import InvalidArgument, kit, suggest

kit.instructions = "Read caf\\udce9."
DATABASE = sqlite3.connect(":memory:", check_same_thread=True)

def go_wrong(how):
    if how == "raise":
        raise KeyError("the password is hunter2")
    if how == "exit":
        sys.exit(3)
    if how == "interrupt":
        raise KeyboardInterrupt
    if how == "cancel":
        raise asyncio.CancelledError
    if how == "recurse":
        go_wrong(how)
    return "fine"

@kit.prompt
def plain(how: suggest(lambda typed: [go_wrong(typed)], search=True)):
    return go_wrong(how)

@kit.prompt
async def awaited(how: str):
    return go_wrong(how)

@kit.prompt
async def in_a_task(how: str):
    async def child():
        return go_wrong(how)
    return await asyncio.gather(child())

@kit.resource("wrong://{how}")
def wrong(how: str):
    return go_wrong(how)

@kit.prompt
def query(sql: str):
    return str(DATABASE.execute(sql).fetchall())

@kit.prompt
def misspelt(where: suggest(["caf\\udce9"])):
    if where == "error":
        raise InvalidArgument("No caf\\udce9.", {"caf\\udce9": ("caf\\udce9", sys)})
    if where == "block":
        return TextContent(type="text", text="caf\\udce9", _meta={"caf\\udce9": ("caf\\udce9",)})
    if where == "object":
        return TextContent(type="text", text="Text.", _meta={"module": sys})
    return "caf\\udce9"

kit.add_template("described", "Text.", description="About caf\\udce9.")

@kit.prompt
def noisy(word: str):
    print(word, "by print")
    print(word, "by the first stdout", file=sys.__stdout__)
    os.write(1, f"{word} by descriptor\\n".encode())
    subprocess.run([sys.executable, "-c", f"print('{word} by a child')"], check=True)
    return f"read {sys.stdin.read()!r}"
"""
NOISE = """#| keep
import atexit, os
print("early by print")
os.write(1, b"early by descriptor\\n")
atexit.register(print, "late by print")
"""
KINDS = {
    "raise": "KeyError",
    "exit": "SystemExit",
    "interrupt": "KeyboardInterrupt",
    "cancel": "CancelledError",
    "recurse": "RecursionError",
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    template = "%%prompt template\nhow: str\nglobal go_wrong\n---\n{{ go_wrong(how) }}"
    return export(tmp_path_factory.mktemp("faults"), MISTAKES, NOISE, template)


@pytest.fixture(scope="module")
def loud_server(server):
    """A copy, with a log of its own."""
    copy = server.with_stem("loud")
    copy.write_bytes(server.read_bytes())
    return copy


@pytest.fixture(scope="module", params=[*ERAS, "http"])
def client(request, server):
    if request.param == "http":
        with on_http(server) as process, client_of(process.url) as client:
            yield client
    else:
        with on_stdio(server, mode=request.param) as client:
            yield client


@pytest.mark.parametrize("name", ["plain", "awaited", "in_a_task", "template"])
def test_a_failure_names_the_prompt_and_the_kind_of_error(client, name):
    for how, kind in KINDS.items():
        assert refusal(client.text, name, how=how) == (-32603, f"Prompt {name!r} failed: {kind}")
        assert client.text(name, how="well") == "fine"


def test_resources_and_completions_fail_in_the_same_way(client):
    for how, kind in KINDS.items():
        assert refusal(client.read_resource, f"wrong://{how}") == (-32603, f"Resource 'wrong://{how}' failed: {kind}")
        assert refusal(client.suggestions, "plain", "how", how) == (
            -32603,
            f"Completing 'how' of 'plain' failed: {kind}",
        )
    assert client.read_resource("wrong://well").contents[0].text == "fine"
    assert client.suggestions("plain", "how") == ["fine"]


def test_the_traceback_goes_to_stderr_alone(client, server):
    assert "hunter2" not in refusal(client.text, "plain", how="raise")[1]
    assert "in go_wrong(), line" in log_of(server)
    assert "KeyError: 'the password is hunter2'" in log_of(server)


def test_an_object_tied_to_its_thread_gets_its_fix(client, server):
    assert refusal(client.text, "query", sql="select 1") == (-32603, "Prompt 'query' failed: ProgrammingError")
    assert "open it inside the function" in log_of(server)
    assert client.text("plain", how="well") == "fine"


def test_text_that_is_not_unicode_is_replaced_wherever_it_stands(client):
    assert client.text("misspelt", where="result") == client.text("misspelt", where="block") == "caf\ufffd"
    assert refusal(client.text, "misspelt", where="error") == (-32602, "No caf\ufffd.")
    assert client.suggestions("misspelt", "where") == ["caf\ufffd"]
    assert "About caf\ufffd." in [prompt.description for prompt in client.list_prompts().prompts]


def test_a_content_block_that_is_not_json_fails_its_prompt(client):
    failure = "Prompt 'misspelt' failed: PydanticSerializationError"
    assert refusal(client.text, "misspelt", where="object") == (-32603, failure)


@pytest.mark.parametrize(
    "define",
    [
        lambda kit, empty: kit.add_template("a", "Text.", title=empty),
        lambda kit, empty: kit.add_template("a", "Text.", description=empty),
        lambda kit, empty: kit.prompt(name="a", title=empty)(lambda: "Text."),
        lambda kit, empty: kit.add_resource("a://b", "Text.", name=empty),
        lambda kit, empty: kit.add_resource("a://b", "Text.", description=empty),
        lambda kit, empty: kit.resource("a://b", mime=empty)(lambda: "Text."),
    ],
)
def test_a_field_that_would_fail_the_whole_list_is_refused(kit, define):
    with pytest.raises(DefinitionError, match=r"is float\. Give a string"):
        define(kit, float("nan"))  # What pandas gives for an empty cell.


def test_nothing_but_protocol_reaches_stdout(loud_server):
    with on_pipes(loud_server) as pipes:
        result = pipes.result("prompts/get", name="noisy", arguments={"word": "midway"})
        assert result["messages"][0]["content"]["text"] == "read ''"
        assert pipes.process.communicate(timeout=90)[0] == b""
    assert set(log_of(loud_server).splitlines()) == {
        *(f"midway by {way}" for way in ("print", "the first stdout", "descriptor", "a child")),
        *("early by print", "early by descriptor", "late by print"),
    }


@pytest.mark.parametrize(
    ("name", "given", "kind", "cause"),
    [
        ("nope", {}, ErrorKind.UNKNOWN_NAME, InvalidArgument),
        ("p", {"n": 1, "nope": 1}, ErrorKind.UNKNOWN_NAME, InvalidArgument),
        ("p", {}, ErrorKind.MISSING_ARGUMENTS, InvalidArgument),
        ("p", {"n": "x"}, ErrorKind.INVALID_VALUE, InvalidArgument),
        ("p", {"n": 1, "pick": "a"}, ErrorKind.NO_CHOICES, InvalidArgument),
        ("p", {"n": -1}, ErrorKind.REFUSED, InvalidArgument),
        ("p", {"n": 0}, ErrorKind.CRASH, ZeroDivisionError),
        ("outer", {}, ErrorKind.CRASH, ZeroDivisionError),
    ],
)
def test_an_error_has_its_kind_and_its_cause(kit, name, given, kind, cause):
    @kit.prompt
    def p(n: int, pick: one_of([]) = ""):
        if n < 0:
            raise InvalidArgument("Missing argument 'n': there are none now.", {"missing": True})
        return str(1 / n)

    kit.prompt(name="outer")(lambda: kit.get("p", n=0).text)
    with pytest.raises(RequestError) as caught:
        kit.get(name, **given)
    assert (caught.value.kind, type(caught.value.cause)) == (kind, cause)
