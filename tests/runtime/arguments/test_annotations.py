"""Quoted types, types that only a checker knows, and types that are defined again."""

import os
from datetime import date
from enum import Enum
from typing import Annotated, Literal, Optional

import pytest
from servers import imported

from prompt_kit import one_of
from prompt_kit.runtime.errors import DefinitionError


def with_type(annotation):
    def p(a) -> "OnlyForTheChecker":  # noqa: F821
        return repr(a)

    p.__annotations__["a"] = annotation
    return p


@pytest.mark.parametrize(
    "annotation",
    [
        "\"'date'\"",
        "'date' | None",
        Optional["date"],
        Annotated["date", "The day"],
        list["date"],
        'list[\'Annotated["date", "The day"]\'] | None',
        Optional[tuple["date", ...]],  # noqa: UP045
    ],
    ids=str,
)
def test_quotes_at_any_depth(kit, annotation):
    kit.prompt(with_type(annotation))
    assert "datetime.date(2021, 3, 4)" in kit.get("p", a="2021-03-04").text


def test_the_strings_of_a_literal_are_no_types(kit):
    kit.prompt(with_type(list[Literal["date", "a | b"]]))
    assert kit.get("p", a="date, a | b").text == "['date', 'a | b']"


def test_a_type_can_name_what_the_code_around_it_defined(kit):
    choices = ["x"]

    class Writer:
        class Tone(Enum):
            WARM = "warm"

        def p(self, tone: "Tone", a: "one_of(choices)"):
            return f"{tone.name} {a}"

    kit.prompt(Writer().p)
    assert kit.get("p", tone="warm", a="X").text == "WARM x"


@pytest.mark.parametrize(
    ("annotation", "fix"),
    [(list["Absent"], "outside `if TYPE_CHECKING:`"), ("The day", "describe it with Annotated")],  # noqa: F821
)
def test_a_type_that_cannot_be_read_names_its_parameter(kit, annotation, fix):
    with pytest.raises(DefinitionError, match=rf"The type of 'a' in p\(\) cannot be read.*{fix}"):
        kit.prompt(with_type(annotation))


def test_an_export_keeps_what_quoted_types_name(notebook):
    notebook.run(
        "from functools import partial\nfrom typing import TYPE_CHECKING, Optional\nfrom prompt_kit import kit, one_of",
        "from datetime import date\nfrom decimal import Decimal\nfrom uuid import UUID\nfrom pydantic import BaseModel",
        "class Order(BaseModel):\n    price: 'Decimal'\nKeys = list['UUID']",
        "def due(lead, days: Optional[list['date']], order: Order = Order(price=1), keys: Keys = []) -> 'Unknown':\n"
        "    return f'{lead} {days[0].month} {order.price * 2}'\nkit.prompt(partial(due, 'Due'))",
        "def make(sizes):\n    @kit.prompt\n    def sized(size: one_of(sizes)):\n        return size\nmake(['S'])",
        "from __future__ import annotations\nif TYPE_CHECKING:\n    from absent import Reply\n"
        "@kit.prompt\ndef thanks() -> Reply | Unknown:\n    return 'Thanks'",
    )
    assert "Warning" not in notebook.export()[0]
    exported = imported(notebook.folder / "server.py").kit
    assert exported.get("due", days="2021-03-04", order={"price": "1.5"}).text == "Due 3 3.0"
    assert (exported.get("sized", size="s").text, exported.get("thanks").text) == ("S", "Thanks")


TONES = "from enum import Enum\nclass Tone(Enum):\n    WARM = 'warm'\n{}\nWORDS = {{Tone.WARM: 'Dear'}}"
GREET = """
from prompt_kit import kit, one_of
@kit.resource("greetings://{tone}/{word}")
@kit.prompt
def greet(tone: Tone, word: one_of(lambda tone: [WORDS[tone]]) = ""):
    return WORDS[tone]
"""
QUESTIONS = [
    "kit.get('greet', tone='warm')",
    "kit.get('greet', tone='warm', word='Dear')",
    "kit.complete('greet', 'word', tone='warm')",
    "kit.complete('greetings://{tone}/{word}', 'word', tone='warm')",
]


def test_a_reloaded_enum_is_named_until_its_cells_have_run_again(fresh_kernel, folder):
    module, importing = folder / "tones.py", "from tones import Tone, WORDS"
    module.write_text(TONES.format(""))
    fresh_kernel.run("%load_ext prompt_kit\n%load_ext autoreload\n%autoreload 2", importing, GREET)
    module.write_text(TONES.format("    DRY = 'dry'"))
    os.utime(module, (module.stat().st_mtime + 5,) * 2)
    for error in map(fresh_kernel.fails, [*QUESTIONS, GREET]):
        assert "Run again the cell that imports Tone, and then the cell that defines greet()." in error
    fresh_kernel.run(importing, GREET)
    assert fresh_kernel.get("greet", tone="warm") == "Dear"
