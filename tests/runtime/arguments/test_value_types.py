from enum import Enum
from typing import Annotated, Literal

import pandas as pd
import pytest
from typing_extensions import TypeAliasType

from prompt_kit import InvalidArgument, files, one_of, suggest
from prompt_kit.runtime.errors import DefinitionError


class Colour(Enum):
    RED = "red"


@pytest.mark.parametrize(
    ("declaration", "given", "value"),
    [
        ((int, "5"), None, 5),
        ((bool, "false"), None, False),
        ((list[int], "1, 2"), None, [1, 2]),
        ((int, ""), None, ""),
        ((Colour, "red"), None, "red"),
        (list[dict], '[{"a": 1}]', [{"a": 1}]),
        (list[str], "[1.50, 2]", ["1.50", "2"]),
        (list[str], {"a": 1, "b": 2}.keys(), ["a", "b"]),
        (list[int], range(2), [0, 1]),
        (list[int], pd.Series([1, 2]), [1, 2]),
        (Literal["a"] | Literal["b"], "B", "b"),
        (Literal["auto"] | int, "3", 3),
    ],
)
def test_the_value_that_a_template_gets(kit, declaration, given, value):
    seen = []
    kit.add_template("p", "{{ see(x) }}.", arguments={"x": declaration}, globals={"see": seen.append})
    kit.get("p", x=given)
    assert seen == [value]


def test_unions_keep_their_choices(kit):
    kit.add_template(
        "p", "{{ x }}", arguments={"x": Literal["auto"] | int, "y": (Annotated[Colour, suggest(["red"])], None)}
    )
    assert kit.complete("p", "x").values == ["auto"]
    assert kit.complete("p", "x", "auto ").values == ["auto"]
    with pytest.raises(InvalidArgument, match="purple"):
        kit.get("p", x=1, y="purple")


@pytest.mark.parametrize(
    ("declaration", "fix"),
    [(one_of(["a"]) | int, "one source"), (files("*.md"), "one_of"), ((int, 5, "about"), "Annotated")],
)
def test_a_wrong_declaration_gets_its_fix(kit, declaration, fix):
    with pytest.raises(DefinitionError, match=fix):
        kit.add_template("p", "{{ x }}", arguments={"x": declaration})


def test_a_type_alias_stands_for_its_type(text):
    assert text("{{ n + 1 }}", {"n": "2"}, arguments={"n": TypeAliasType("Count", int | None)}) == "3"


@pytest.mark.parametrize("source", [5, None, "ab"])
def test_a_source_that_is_no_collection_is_refused(source):
    with pytest.raises(DefinitionError, match="A source is a collection"):
        one_of(source)
