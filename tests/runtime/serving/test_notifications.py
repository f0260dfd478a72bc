"""Prompts that come and go while a server runs, and what its clients are told."""

from contextlib import ExitStack

import pytest
from programs import eventually
from servers import ERAS, Notices, client_of, export, log_of, on_http, on_stdio

CELL = """
from prompt_kit import Collection, here, kit

@kit.prompt
def add(name: str):
    kit.add_template(name, "Added.")
    return "done"

@kit.prompt
def remove(name: str):
    kit.remove(name)
    return "done"

@kit.resource("marks://{name}")
def mark(name: str):
    kit.add_resource(f"mark://{name}", "Marked.")
    return "done"

@kit.refresh(every=0.02)
def recipes():
    with here("rounds").open("a") as rounds:
        rounds.write(".")
    made = Collection()
    for line in here("recipes").read_text().splitlines():
        name, text = line.split(":")
        made.add_template(name, text)
    return made
"""
PROMPTS, RESOURCES = "notifications/prompts/list_changed", "notifications/resources/list_changed"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("changes")
    (folder / "recipes").write_text("soup:Boil.")
    return export(folder, CELL)


@pytest.fixture
def notices():
    return Notices()


@pytest.fixture(params=[(way, mode) for way in ("stdio", "http") for mode in ERAS], ids=" ".join)
def client(request, server, notices):
    way, mode = request.param
    write_recipes(server, "soup:Boil.")
    with ExitStack() as stack:
        if way == "http":
            connection = client_of(stack.enter_context(on_http(server)).url, mode, message_handler=notices)
        else:
            connection = on_stdio(server, mode=mode, message_handler=notices)
        client = stack.enter_context(connection)
        stack.enter_context(client.listening())
        # An older client on HTTP opens its stream in the background.
        eventually(lambda: client.read_resource("marks://first") and not let_rounds_pass(server) and notices.methods)
        yield client


def write_recipes(server, text):
    server.with_name("draft").write_text(text)
    server.with_name("draft").replace(server.with_name("recipes"))


def let_rounds_pass(server):
    rounds = server.with_name("rounds")
    enough = rounds.stat().st_size + 5
    eventually(lambda: rounds.stat().st_size >= enough)


def test_clients_are_told_of_each_real_change_and_no_other(client, notices, server):
    def changes_told():
        """Counted once a later notice has arrived, so that none is on its way."""
        let_rounds_pass(server)
        marks = notices.methods.count(RESOURCES)
        client.read_resource("marks://next")
        eventually(lambda: notices.methods.count(RESOURCES) > marks)
        return notices.methods.count(PROMPTS)

    assert (changes_told(), client.text("soup")) == (0, "Boil.")
    client.text("add", name="extra")
    assert (changes_told(), client.text("extra")) == (1, "Added.")
    client.text("remove", name="extra")
    assert (changes_told(), client.names()) == (2, ["add", "remove", "soup"])

    write_recipes(server, "bread:Bake.\ntea:Steep.")
    assert (changes_told(), client.names()) == (3, ["add", "bread", "remove", "tea"])
    write_recipes(server, "not a recipe")
    assert (changes_told(), client.text("tea")) == (3, "Steep.")
    assert log_of(server).count("Refreshing with recipes() failed: ValueError") == 1
    write_recipes(server, "tea:Steep for {{ minutes }}.")
    assert (changes_told(), client.text("tea", minutes="3")) == (4, "Steep for 3.")


def test_clients_are_told_when_a_templates_file_comes_or_goes(client, notices, server):
    server.with_name("menu.md").write_text("Soup.")
    for recipes, count in [('soup:{% embed file="menu.md" %}', 1), ("soup:Boil.", 0)]:
        let_rounds_pass(server)
        told = notices.methods.count(RESOURCES)
        write_recipes(server, recipes)
        eventually(lambda told=told: notices.methods.count(RESOURCES) > told)
        assert [each.name for each in client.list_resources().resources].count("menu.md") == count


def test_a_server_whose_first_refresh_fails_starts_and_tries_again(server):
    write_recipes(server, "not a recipe")
    with on_stdio(server) as client:
        assert client.names() == ["add", "remove"]
        let_rounds_pass(server)
        assert log_of(server).count("Refreshing with recipes() failed") == 1
        write_recipes(server, "soup:Boil.")
        assert eventually(lambda: "soup" in client.names())
