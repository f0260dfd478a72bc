from datetime import date
from decimal import Decimal
from enum import Enum, IntEnum
from itertools import count
from pathlib import Path
from typing import Annotated, Literal, Optional

import pytest
from pydantic import BaseModel, Field

from prompt_kit import InvalidArgument, Text, later, one_of, suggest
from prompt_kit.runtime.collection import handlers_of
from prompt_kit.runtime.errors import DefinitionError


class Tone(Enum):
    WARM = "warm"
    DRY = "dry"


class Level(IntEnum):
    LOW = 1
    HIGH = 2


class Point(BaseModel):
    x: int


@pytest.fixture
def convert(kit):
    def convert(declared, typed):
        received = []

        def prompt(value):
            received.append(value)
            return "ok"

        prompt.__annotations__["value"] = declared
        kit.prompt(prompt)
        kit.get("prompt", value=typed)
        return received[0]

    return convert


@pytest.mark.parametrize(
    ("declared", "typed", "expected"),
    [
        (str, "  a \r\n", "  a \r\n"),
        (Text, " \n", " \n"),
        (suggest(["a"]), " B ", " B "),
        (int, " 7 ", 7),
        (float, "2.5\n", 2.5),
        (Decimal, "1.10", Decimal("1.10")),
        (Path, " a/b ", Path("a/b")),
        (date, " 2026-01-31 ", date(2026, 1, 31)),
        (Annotated[int, Field(gt=0)], "1", 1),
        (Point, '{"x": "1"}', Point(x=1)),
        (dict[str, int], '{"a": 1}', {"a": 1}),
        *[(bool, word, True) for word in ("true", "YES", "On", " 1 ")],
        *[(bool, word, False) for word in ("FALSE", "no", "oFF", "0")],
        (list[str], "a, b ,,c", ["a", "b", "c"]),
        (list[str], '["a,b", " c", 1.10]', ["a,b", " c", "1.10"]),
        (list[str], "[wip] one, two", ["[wip] one", "two"]),
        (list[one_of(["Paris, France", "Rome"])], "rome, paris,france, Rome", ["Rome", "Paris, France", "Rome"]),
        (list[one_of(["a", "b", "a, b"])], "a, b", ["a", "b"]),
        (list[int], "[1, 2]", [1, 2]),
        (list[int] | None, "1,2", [1, 2]),
        (list[Tone], "Warm, dry", [Tone.WARM, Tone.DRY]),
        (list[one_of(["a", "b"])], "B,a", ["b", "a"]),
        (Annotated[list[int], one_of([1, 2])], "2", [2]),
        (set[int], "1,1", {1}),
        (Literal["a", "b"], " A ", "a"),
        (Literal[1, 2], "2", 2),
        (Tone, "DRY", Tone.DRY),
        (Level, "2", Level.HIGH),
        (one_of(["go", "Go"]), "Go", "Go"),
        (one_of({"key": "value"}), "KEY", "key"),
        (one_of(["a"]) | None, "A", "a"),
        (Optional[int], "3", 3),  # noqa: UP045
        (Annotated[int, one_of([10, 20])], " 20", 20),
        (Annotated[int, suggest([10, 20])], "15", 15),
    ],
)
def test_a_string_is_converted(convert, declared, typed, expected):
    value = convert(declared, typed)
    assert (value, type(value)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("declared", "typed", "words"),
    [
        (int, "seven", "integer"),
        (int, "1.5", "integer"),
        (Annotated[int, Field(gt=0)], "0", "greater than 0"),
        (Annotated[str, Field(max_length=2)], "abc", "at most 2"),
        (Annotated[list[int], Field(max_length=1)], "1,2", "at most 1"),
        (bool, "maybe", "true or false"),
        (date, "31/01/2026", "date"),
        (list[int], "1, x", "'x'"),
        (list[str], "['a', 'b']", "JSON array"),
        (Literal["python", "rust"], "pyton", "Did you mean 'python'"),
        (Tone, "cold", "'warm', 'dry'"),
        (one_of(["go", "Go"]), "GO", "letter case"),
        (one_of(range(500)), "x", "and 492 more"),
        (Annotated[int, one_of([10])], "11", "'10'"),
    ],
)
def test_an_unfit_value_is_refused_by_name(convert, declared, typed, words):
    with pytest.raises(InvalidArgument) as caught:
        convert(declared, typed)
    assert caught.value.code == -32602
    assert "'value'" in caught.value.message
    assert words in caught.value.message


def test_an_empty_string_counts_as_not_given(text, kit):
    assert text("{{ n }}{{ s }}", {"n": "", "s": "x"}, arguments={"n": (int, 5), "s": str}) == "5x"
    with pytest.raises(InvalidArgument, match="Missing argument 's'"):
        kit.get("p", s="")


def test_absent_arguments_count_as_empty(kit):
    kit.add_template("p", "{{ n }}", arguments={"n": (int, 5)})
    assert handlers_of(kit).request("prompts/get", {"name": "p"})["messages"][0]["content"]["text"] == "5"


def test_all_missing_arguments_are_named_at_once(kit):
    kit.add_template("p", "{{ a }}{{ b }}")
    with pytest.raises(InvalidArgument, match="'a', 'b'"):
        kit.get("p")


def test_unknown_names_get_the_nearest_match(kit):
    kit.add_template("review-code", "{{ language }}")
    with pytest.raises(InvalidArgument, match=r"'langauge'.*Did you mean 'language'"):
        kit.get("review-code", langauge="x")
    with pytest.raises(InvalidArgument, match=r"'review_code'.*Did you mean 'review-code'"):
        kit.get("review_code")


def test_a_field_gives_default_description_and_bounds(kit):
    arguments = {"n": (int, Field(3, gt=0, description="How many")), "must": (str, Field(description="Needed"))}
    kit.add_template("p", "{{ n }}{{ must }}", arguments=arguments)
    assert handlers_of(kit).request("prompts/list")["prompts"][0]["arguments"] == [
        {"name": "n", "description": "How many", "required": False},
        {"name": "must", "description": "Needed", "required": True},
    ]
    assert kit.get("p", must="!").text == "3!"
    with pytest.raises(InvalidArgument, match="greater than 0"):
        kit.get("p", n=0, must="!")


def test_a_template_gets_an_enums_value(text):
    arguments = {"a": Tone, "b": (Tone, Tone.DRY), "c": list[Level]}
    assert text("{{ a == 'warm' }} {{ b.upper() }} {{ c | tojson }}", {"a": "warm", "c": "1"}, arguments=arguments) == (
        "True DRY [1]"
    )


def test_later_is_computed_for_each_request(kit):
    kit.add_template(
        "p",
        "{{ a }} {{ b }}",
        arguments={"a": (int, later(count().__next__))},
        globals={"b": later(count(10).__next__)},
    )
    assert [kit.get("p").text, kit.get("p").text, kit.get("p", a=7).text] == ["0 10", "1 11", "7 12"]


def test_a_default_list_is_not_shared_between_requests(kit):
    kit.add_template("p", "{{ tags.append('x') }}{{ tags }}", arguments={"tags": (list[str], [])})
    assert [kit.get("p").text, kit.get("p").text] == ["x", "x"]


def test_choices_may_depend_on_a_later_argument(kit):
    arguments = {"city": one_of(lambda country: {"fr": ["Nice"]}[country]), "country": one_of(["fr"])}
    kit.add_template("p", "{{ city }}", arguments=arguments)
    assert kit.get("p", city="nice", country="FR").text == "Nice"
    with pytest.raises(InvalidArgument, match="'country'"):
        kit.get("p", city="Nice", country="xx")


def test_python_values_are_sent_as_a_client_would_type_them(kit):
    kit.add_template("p", "{{ v }}")
    sent = [kit.get("p", v=v).text for v in (True, 3, ["a,b", 1], Tone.DRY, date(2026, 1, 2), Path("a/b"), {"k": "é"})]
    assert sent == ["true", "3", '["a,b", 1]', "dry", "2026-01-02", "a/b", '{"k": "é"}']


@pytest.mark.parametrize(
    ("declared", "words"),
    [
        (["a", "b"], "one_of"),
        (type("Opaque", (), {}), "cannot be read as Opaque"),
        (suggest(lambda langauge: []), "Did you mean 'language'"),
    ],
)
def test_a_bad_declaration_is_refused_at_once(kit, declared, words):
    with pytest.raises(DefinitionError, match=words):
        kit.add_template("p", "x", arguments={"language": str, "a": declared})


def test_a_string_is_no_source():
    with pytest.raises(DefinitionError, match="collection"):
        one_of("abc")


def test_nor_is_a_list_inside_a_default(kit):
    kit.add_template("p", "{{ x['tags'].append('a') }}{{ x['tags'] }}", arguments={"x": (dict, {"tags": []})})
    assert [kit.get("p").text, kit.get("p").text] == ["a", "a"]
