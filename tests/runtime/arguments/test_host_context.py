"""A parameter that a host would fill with its Context is refused, not taken for an argument."""

from typing import Annotated, Any, Literal, Optional

import fastmcp
import pytest
from mcp.server import ServerRequestContext
from mcp.server.mcpserver import Context
from pydantic import BaseModel

from prompt_kit import one_of
from prompt_kit.runtime.errors import DefinitionError

Alias = Context[dict, Any]


class Derived(fastmcp.Context):
    pass


TYPES = [
    Context,
    fastmcp.Context,
    ServerRequestContext[dict, Any],
    Derived,
    Alias,
    fastmcp.Context | None,
    Annotated[Context | None, "The request"],
]
QUOTED = [
    Optional["fastmcp.Context"],
    "Context",
    "'Alias'",
    "Annotated[fastmcp.Context, 'The request'] | None",
]
USES = {
    "prompt": lambda kit, function: kit.prompt(function),
    "resource": lambda kit, function: kit.resource("a://b")(function),
}


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("annotation", TYPES, ids=str)
def test_it_is_refused_with_what_to_use(kit, use, annotation):
    def function(ctx=None):
        return ""

    function.__annotations__["ctx"] = annotation
    with pytest.raises(DefinitionError, match=r"'ctx'.*Context.*get_access_token\(\).*embed"):
        USES[use](kit, function)


@pytest.mark.parametrize("use", ["prompt", "resource"])
@pytest.mark.parametrize("annotation", QUOTED, ids=str)
def test_so_is_one_in_quotes(kit, use, annotation):
    def function(ctx=None):
        return ""

    function.__annotations__["ctx"] = annotation
    with pytest.raises(DefinitionError, match=r"'ctx'.*Context.*get_access_token"):
        USES[use](kit, function)


def test_so_is_a_templates_argument(kit):
    with pytest.raises(DefinitionError, match=r"Argument 'ctx'.*get_access_token"):
        kit.add_template("p", "{{ ctx }}", arguments={"ctx": Context | None})


def test_other_uses_of_the_word_are_left_alone(kit):
    class Context(BaseModel):
        place: str

    def places(kind: "Literal['Context']", unused: "NotDefined" = None):  # noqa: F821
        return [kind]

    @kit.prompt
    def p(context: Context, kind: Annotated[Literal["Context"], "Context"], place: one_of(places)):
        return f"{context.place} {place}"

    assert kit.get("p", context='{"place": "Oslo"}', kind="Context", place="Context").text == "Oslo Context"
