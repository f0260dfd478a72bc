import asyncio
from typing import Annotated

import pytest
from mcp import types

from prompt_kit import InvalidArgument, assistant, embed, here, image, link, user
from prompt_kit.runtime.collection import handlers_of
from prompt_kit.runtime.errors import DefinitionError, Fault


def test_the_listing_comes_from_signature_and_docstring(kit):
    @kit.prompt(title="Triage")
    def triage_issue(issue: Annotated[int, "Its number"], labels: list[str] | None = None, depth=2):
        """Triage an issue.

        Args:
            labels (list): Labels to consider,
                if any.
            depth: How far to look.

        Be brief.
        """
        return f"{issue + depth}"

    assert handlers_of(kit).request("prompts/list")["prompts"] == [
        {
            "name": "triage_issue",
            "title": "Triage",
            "description": "Triage an issue.\n\nBe brief.",
            "arguments": [
                {"name": "issue", "description": "Its number", "required": True},
                {"name": "labels", "description": "Labels to consider, if any.", "required": False},
                {"name": "depth", "description": "How far to look.", "required": False},
            ],
        }
    ]
    assert kit.get("triage_issue", issue="1", depth="5").text == triage_issue(1, depth=5) == "6"


def test_everything_that_a_function_may_return(kit, folder):
    (folder / "a.md").write_text("A")
    kit.add_resource("docs://b", "B")

    @kit.prompt(name="all")
    async def everything():
        return [
            "one",
            assistant("two", embed(file="a.md")),
            user(image(data=b"x", mime="image/png"), link("docs://b")),
            types.TextContent(text="three"),
            types.PromptMessage(role="assistant", content=types.TextContent(text="four")),
        ]

    result = kit.get("all")
    assert [(each.role, each.content.type) for each in result.messages] == [
        ("user", "text"),
        ("assistant", "text"),
        ("assistant", "resource"),
        ("user", "image"),
        ("user", "resource_link"),
        ("user", "text"),
        ("assistant", "text"),
    ]
    assert result.text == "one\n\ntwo\n\nA\n\nthree\n\nfour"
    assert "── assistant ──\n[resource: resource://files/a.md, text/markdown, 1 byte]\nA" in repr(result)


def test_returning_none_is_an_error(kit):
    kit.prompt(name="p")(lambda: None)
    with pytest.raises(Fault, match=r"'p'.*returned None"):
        kit.get("p")


def test_a_computed_file_needs_its_folder_in_python_too(kit, folder):
    (folder / "docs").mkdir()
    (folder / "docs/a.md").write_text("A")
    kit.prompt(name="unsafe")(lambda doc: embed(file=doc))
    kit.prompt(name="safe")(lambda doc: embed(file=doc, within="docs"))
    assert kit.get("safe", doc="docs/a.md").text == "A"
    with pytest.raises(Fault, match="within="):
        kit.get("unsafe", doc="docs/a.md")


def test_author_code_can_refuse_an_argument(kit):
    @kit.prompt
    def p():
        raise InvalidArgument("There is no issue 100")

    with pytest.raises(InvalidArgument) as caught:
        kit.get("p")
    assert (caught.value.code, caught.value.message) == (-32602, "There is no issue 100")


def test_get_works_in_async_code_and_inside_async_prompts(kit):
    @kit.prompt
    async def inner():
        await asyncio.sleep(0)
        return "in"

    @kit.prompt
    async def outer():
        return kit.get("inner").text + "out"

    async def caller():
        return kit.get("outer").text

    assert asyncio.run(caller()) == "inout"


def test_arguments_may_share_the_names_of_gets_own(kit):
    kit.add_template("p", "{{ name }}{{ argument }}{{ typed }}")
    assert kit.get("p", name="a", argument="b", typed="c").text == "abc"
    assert kit.complete("p", "name", "", argument="b", typed="c").values == []


def test_prompts_are_listed_by_name_and_can_be_removed(kit):
    for name in ("b", "c", "a"):
        kit.add_template(name, "x")
    kit.remove("c")
    assert [each["name"] for each in handlers_of(kit).request("prompts/list")["prompts"]] == ["a", "b"]
    with pytest.raises(DefinitionError, match="no prompt"):
        kit.remove("c")


def test_star_parameters_are_refused(kit):
    with pytest.raises(DefinitionError, match="Name each argument"):
        kit.prompt(name="p")(lambda **rest: "")


def test_here_is_the_notebooks_folder(kit, folder):
    assert (here(), here("data.csv")) == (folder, folder / "data.csv")


def test_a_docstring_can_open_with_its_arguments(kit):
    @kit.prompt
    def p(a: str):
        """Args:
        a: The first.
        """

    assert kit._registry.prompts["p"].listing() == {
        "name": "p",
        "arguments": [{"name": "a", "description": "The first.", "required": True}],
    }
