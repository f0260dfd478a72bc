"""Only a request that is sure to end quickly, and runs none of the author's code, may skip the worker."""

from enum import Enum
from typing import Annotated, Literal

import pytest
from pydantic import AfterValidator, BaseModel

from prompt_kit import later, one_of
from prompt_kit.runtime import workers


class Model(BaseModel):
    n: int = 1


class Unusual(Enum):
    A = "a"


@pytest.fixture
def takes_a_worker(kit, monkeypatch):
    started, start = [], workers.Calls.new
    monkeypatch.setattr(workers.Calls, "new", lambda *given, **options: started.append(1) or start(*given, **options))

    def ask(template, x="a", **options):
        kit.add_partial("part", "A")
        kit.add_template("p", template, **options)
        kit.get("p", x=x)  # The first request may have to compile it.
        started.clear()
        kit.get("p", x=x)
        return bool(started)

    return ask


@pytest.mark.parametrize("declared", [str, (str, "b"), Literal["a", "b"], one_of(["a"])])
def test_filling_in_values_needs_none(takes_a_worker, declared):
    assert not takes_a_worker("{% if x %}{{ x | upper }}{% endif %}{% assistant %}A", arguments={"x": declared})


@pytest.mark.parametrize(
    "template",
    [
        "{% for letter in x %}A{% endfor %}",
        "{{ x * 2 }}",
        "{{ x.upper() }}",
        "{{ x | center(9) }}",
        "{{ x }}{% include 'part' %}",
        "{% set y = x %}{{ y }}",
        "{% embed data=x %}",
        "{{ x }}" * 500,
    ],
    ids=lambda template: template[:40],
)
def test_a_template_that_computes_takes_one(takes_a_worker, template):
    assert takes_a_worker(template)


@pytest.mark.parametrize(
    "options",
    [
        {"globals": {"g": 1}},
        {"arguments": {"x": later(lambda: str)}},
        {"arguments": {"x": (str, later(str))}},
        {"arguments": {"x": one_of(lambda: ["a"])}},
        {"arguments": {"x": one_of(["a", *map(str, range(500))])}},
        {"arguments": {"x": one_of(["a", Model()])}},
        {"arguments": {"x": Unusual}},
        {"arguments": {"x": Annotated[str, AfterValidator(str)]}},
        {"arguments": {"x": Model}, "x": "{}"},
        {"x": "a" * 20_000},
    ],
    ids=range(10),
)
def test_the_authors_values_and_long_arguments_take_one(takes_a_worker, options):
    assert takes_a_worker("{{ x }}", **options)
