"""Whatever can be called is listed as it is called."""

import builtins
from dataclasses import dataclass
from functools import cache, partial, partialmethod, update_wrapper, wraps

import pytest

from prompt_kit import one_of, suggest
from prompt_kit.runtime.errors import DefinitionError


def letter(tone: "OnlyForTheChecker", pages: "int"):  # noqa: F821
    """Write a letter.

    :param pages: How long.
    """
    return f"{tone} {pages + 1}"


@wraps(letter)
async def awaited_letter(*values, **named):
    return letter(*values, **named)


@wraps(letter)
def supplying(pages):
    return letter("warm", pages)


@wraps(supplying)
def by_position(*values):
    return supplying(*values)


class Decorator:
    def __init__(self, function):
        update_wrapper(self, function)

    def __call__(self, *values, **named):
        return self.__wrapped__(*values, **named)


@dataclass
class Writer:
    tone: str = "warm"

    async def __call__(self, pages: "int"):
        """Write a letter.

        :param pages: How long.
        """
        return letter(self.tone, pages)

    def int(self, tone, pages: "int"):
        """Write a letter.

        :param pages: How long.
        """
        return letter(tone, pages)

    warmly = partialmethod(int, "warm")


class Described(Writer):
    """Write a letter."""

    def __call__(self, pages: builtins.int):  # From Python 3.14 on, plain `int` would be the method below.
        """:param pages: How long."""
        return letter(self.tone, pages)

    def int(self, tone, pages: builtins.int):
        return letter(tone, pages)


class Warm:
    def __str__(self):
        return "warm"


CALLABLES = {
    "partial": partial(letter, "warm"),
    "named partial": update_wrapper(partial(letter, "warm"), letter),
    "keyword that no client could type": update_wrapper(partial(letter, tone=Warm()), letter),
    "async partial": partial(awaited_letter, "warm"),
    "cached partial": cache(partial(letter, "warm")),
    "partial of a cache": partial(cache(letter), "warm"),
    "wrapper that supplies a value": supplying,
    "wrapper without keywords": by_position,
    "object as a wrapper": Decorator(supplying),
    "object": Writer(),
    "object described by its class": Described(),
    "method": Writer().__call__,
    "overriding method": partial(Described().int, "warm"),
    "partialmethod": Writer().warmly,
}


@pytest.mark.parametrize("kind", CALLABLES)
def test_each_kind_is_a_prompt_and_a_resource(kit, kind):
    kit.prompt(name="p")(CALLABLES[kind])
    kit.resource("letters://{pages}")(CALLABLES[kind])
    assert kit._registry.prompts["p"].listing() == {
        "name": "p",
        "description": "Write a letter.",
        "arguments": [{"name": "pages", "description": "How long.", "required": True}],
    }
    assert kit.get("p", pages="2").text == kit._registry.read("letters://2").data == "warm 3"


def test_a_keyword_of_a_partial_is_a_default(kit):
    def note(tone: str, topic: str):
        return f"{tone} {topic}"

    kit.prompt(update_wrapper(partial(note, tone="warm"), note))
    assert [kit.get("note", topic="a", tone=tone).text for tone in ("", "curt")] == ["warm a", "curt a"]


def test_a_source_is_read_alike(kit):
    def sizes(unit, n):
        return [f"{n}{unit}"]

    kit.add_template("p", "x", arguments={"n": int, "a": one_of(update_wrapper(partial(sizes, "m"), sizes))})
    assert kit.complete("p", "a", n=2).values == ["2m"]


def test_the_name_is_that_of_the_function_or_class(kit):
    kit.prompt(partial(letter, "warm"))
    kit.prompt(Writer())
    assert list(kit._registry.prompts) == ["letter", "Writer"]


def test_a_partial_with_too_many_values_is_refused(kit):
    with pytest.raises(DefinitionError, match=r"letter\(\) cannot be read.*partial"):
        kit.prompt(partial(letter, 1, 2, 3))


def test_a_cache_of_what_can_be_read_once_is_refused(kit):
    with pytest.raises(DefinitionError, match="Remove the cache"):
        kit.prompt(partial(cache(awaited_letter), "warm"))
    with pytest.raises(DefinitionError, match="Remove the cache"):
        suggest(cache(lambda: (yield "a")))
