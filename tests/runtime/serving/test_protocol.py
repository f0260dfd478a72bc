"""What each kind of client is sent: older versions, titles and icons, and questions for missing arguments."""

import httpx2
import pytest
from mcp import types
from servers import ERAS, client_of, export, on_pipes, on_stdio, refusal, under_uvicorn, wire

CELLS = [
    """
from typing import Annotated
from prompt_kit import kit, one_of

@kit.prompt
def trip(
    city: Annotated[str, "Where to, caf\\udce9?", one_of(["Oslo", "Lima"])], days: int, note: str = "none"
):
    return f"{days + 1} nights in {city}; {note}"

@kit.prompt
def outer(word: str):
    return kit.get("trip").text
""",
    '%%resource notes://rules --description "The rules."\nBe brief.',
    """%%prompt media --title "All media" --icon icon.svg
Listen.
{% audio data="RIFF".encode(), mime="audio/wav" %}
{% link "notes://rules" %}
{% image file="icon.svg" %}
{% embed "notes://rules" %}
""",
]
KINDS = {
    "2024-11-05": ["text", "text", "text", "image", "resource"],
    "2025-03-26": ["text", "audio", "text", "image", "resource"],
    "2025-06-18": ["text", "audio", "resource_link", "image", "resource"],
    "2025-11-25": ["text", "audio", "resource_link", "image", "resource"],
}
FIELDS = {"2024-11-05": set(), "2025-03-26": set(), "2025-06-18": {"title"}, "2025-11-25": {"title", "icons"}}
MISSING = (-32602, "Missing arguments 'city', 'days' for prompt 'trip'.")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("protocol")
    (folder / "icon.svg").write_text("<svg/>")
    return export(folder, *CELLS)


@pytest.fixture(scope="module")
def url(server):
    with under_uvicorn(server) as process:
        yield process.url


class Person:
    def __init__(self, action="accept", **content):
        self.forms = []
        self._answer = types.ElicitResult(action=action, content=content or None)

    async def __call__(self, _context, form):
        self.forms.append(form)
        return self._answer


@pytest.mark.parametrize("version", KINDS)
def test_an_old_version_gets_only_what_it_knows(server, version):
    with on_pipes(server, "--tools", "media", version=version) as pipes:
        content = [message["content"] for message in pipes.result("prompts/get", name="media")["messages"]]
        assert pipes.result("tools/call", name="media")["content"] == content
        listings = [pipes.result("prompts/list")["prompts"][0], pipes.result("tools/list")["tools"][0]]
    assert [each["type"] for each in content] == KINDS[version]
    assert [listing.keys() & {"title", "icons"} for listing in listings] == [FIELDS[version]] * 2


def test_with_no_session_the_version_comes_from_the_header(url):
    request = {"jsonrpc": "2.0", "id": 1, "method": "prompts/get", "params": {"name": "media"}}
    headers = {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": "2024-11-05"}
    messages = httpx2.post(url, json=request, headers=headers, timeout=90).json()["result"]["messages"]
    audio, link = (message["content"]["text"] for message in messages[1:3])
    assert audio == "[audio: audio/wav, 4 bytes] (Left out: this client cannot take it.)"
    assert link == "[link: notes://rules, text/plain] The rules."


@pytest.mark.parametrize("mode", ERAS)
def test_titles_icons_and_all_content_arrive(url, mode):
    with client_of(url, mode) as client:
        listed = wire(client.list_prompts())
        assert [message.content.type for message in client.get_prompt("media").messages] == KINDS["2025-11-25"]
    assert list(listed) == ["prompts"]
    assert listed["prompts"][0]["title"] == "All media"
    assert listed["prompts"][0]["icons"] == [{"src": "data:image/svg+xml;base64,PHN2Zy8+", "mimeType": "image/svg+xml"}]


def test_the_missing_arguments_are_asked_for(server):
    person = Person(city="Lima", days=2)
    with on_stdio(server, elicitation_callback=person) as client:
        assert client.text("trip", note="by train") == "3 nights in Lima; by train"
    (form,) = person.forms
    assert form.requested_schema["required"] == ["city", "days"]
    assert form.requested_schema["properties"] == {
        "city": {"type": "string", "title": "city", "description": "Where to, caf\ufffd?", "enum": ["Oslo", "Lima"]},
        "days": {"type": "string", "title": "days"},
    }


def test_only_what_is_missing_is_asked_for(url):
    person = Person(days="1")
    with client_of(url, elicitation_callback=person) as client:
        assert client.text("trip", city="Oslo") == "2 nights in Oslo; none"
        assert refusal(client.text, "trip", city="Rome", days="1")[0] == -32602
        assert refusal(client.text, "outer", word="x") == MISSING
    assert [form.requested_schema["required"] for form in person.forms] == [["days"]]


@pytest.mark.parametrize(("action", "forms"), [("decline", 1), ("cancel", 1), ("accept", 2)])
def test_a_person_who_gives_nothing_is_not_asked_for_ever(url, action, forms):
    person = Person(action)
    with client_of(url, elicitation_callback=person) as client:
        assert refusal(client.text, "trip") == MISSING
    assert len(person.forms) == forms


@pytest.mark.parametrize("first", [{"city": "Lima"}, {"city": "Lima", "days": " "}])
def test_after_a_partial_answer_the_rest_is_asked_for(url, first):
    asked = []

    async def person(_context, form):
        asked.append(form.requested_schema["required"])
        return types.ElicitResult(action="accept", content=first if len(asked) == 1 else {"days": 1, "city": "Oslo"})

    with client_of(url, elicitation_callback=person) as client:
        assert client.text("trip") == "2 nights in Lima; none"
    assert asked == [["city", "days"], ["days"]]


def test_a_field_that_was_not_asked_for_is_ignored(url):
    with client_of(url, elicitation_callback=Person(days=1, city="Lima", note="by air", mood="glad")) as client:
        assert client.text("trip", city="Oslo") == "2 nights in Oslo; none"


@pytest.mark.parametrize("state", ["junk", "[]", '{"answers": {"days": []}}'])
def test_a_state_that_the_server_never_gave_is_refused(url, state):
    with client_of(url, elicitation_callback=Person()) as client:
        code, message = refusal(client.get_prompt, "trip", request_state=state)
    assert (code, "Send it back unchanged" in message) == (-32602, True)


def test_an_answer_is_checked_like_any_argument(url):
    with client_of(url, elicitation_callback=Person(city="Oslo", days="many")) as client:
        code, message = refusal(client.text, "trip")
    assert (code, message.startswith("Argument 'days'")) == (-32602, True)


@pytest.mark.parametrize(("mode", "person"), [(ERAS[0], None), ("legacy", Person(city="Oslo", days="1"))])
def test_a_client_that_cannot_be_asked_gets_the_error(url, mode, person):
    with client_of(url, mode, elicitation_callback=person) as client:
        assert refusal(client.text, "trip") == MISSING
