"""Which prompts the server relays for opencode. tests/trials holds what the real program makes of the answers."""

import pytest
from mcp import types
from servers import export, on_stdio

CELLS = [
    "RATE = '$1 a day'",
    "%%prompt plain\n{{ who }} pays.",
    "%%prompt with-global\nglobal RATE\nwho: str\n---\n{{ who }} pays {{ RATE }}.",
    "%%prompt digit-after\n{{ who }}0",
    "%%prompt unused\nwho: str\n---\nNobody pays.",
    "%%prompt review\n{{ who | upper }}",
    "%%prompt code_review\n{{ who | upper }}",
]


@pytest.fixture(scope="module")
def opencode(tmp_path_factory):
    server = export(tmp_path_factory.mktemp("opencode"), *CELLS)
    client_info = types.Implementation(name="opencode", version="1")
    with on_stdio(server, "--tools", mode="legacy", client_info=client_info) as client:
        yield client


def test_a_prompt_that_only_fills_in_is_answered_as_usual(opencode):
    assert opencode.text("plain", who="$1") == "$1 pays."


@pytest.mark.parametrize("name", ["with-global", "digit-after", "unused"])
def test_one_that_opencode_would_damage_is_relayed(opencode, name):
    assert opencode.text(name, who="$1").startswith(f"Call the tool whose name ends in _{name} now.")


def test_the_relay_tells_tools_with_one_ending_apart(opencode):
    assert "I do not mean one that ends in _code_review." in opencode.text("review", who="$1")
    assert "I do not mean" not in opencode.text("code_review", who="$1")


def test_real_values_need_no_relay(opencode):
    assert opencode.text("review", who="ada") == "ADA"
