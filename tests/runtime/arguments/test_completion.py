from enum import Enum
from pathlib import Path
from typing import Annotated, Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from prompt_kit import InvalidArgument, files, one_of, suggest
from prompt_kit.runtime.arguments.ranking import best_matches
from prompt_kit.runtime.errors import Fault
from prompt_kit.runtime.spelling import folded


@pytest.fixture
def complete(kit):
    def complete(declared, typed="", others=None, **declarations):
        kit.add_template("p", "x", arguments={"a": declared, **declarations})
        return kit.complete("p", "a", typed, **(others or {})).values

    return complete


async def awaited():
    return ["x"]


async def streamed():
    yield "y"


def yielded():
    yield from (1, Path("a/b"), 2.5, 1)


@pytest.mark.parametrize(
    ("declared", "expected"),
    [
        (str, []),
        (int, []),
        (bool, ["true", "false"]),
        (bool | None, ["true", "false"]),
        (Literal["b", "a", 3], ["b", "a", "3"]),
        (Enum("E", {"A": "one", "B": 2}), ["one", "2"]),
        (one_of({"b": 1, "a": 2}), ["b", "a"]),
        (one_of({"b": 1, "a": 2}.keys()), ["b", "a"]),
        (one_of({"b", "c", "a"}), ["a", "b", "c"]),
        (one_of({10, 9}), ["9", "10"]),
        (suggest(letter for letter in "ab"), ["a", "b"]),
        (suggest(awaited), ["x"]),
        (suggest(streamed), ["y"]),
        (suggest(yielded), ["1", "a/b", "2.5"]),
        (Annotated[int, suggest([5])], ["5"]),
    ],
)
def test_each_kind_of_source(complete, declared, expected):
    assert complete(declared) == expected
    assert complete(declared) == expected


def test_ranking_is_exact_prefix_substring_subsequence(complete):
    source = ["pretty-yaml", "numpy", "pytest", "go", "PY", "scipy", "numpy", "pyre"]
    assert complete(suggest(source), "pY") == ["PY", "pytest", "pyre", "numpy", "scipy", "pretty-yaml"]


def rank_of(value, typed):
    text, wanted = folded(value), folded(typed)
    letters = iter(text)
    fits = [text == wanted, text.startswith(wanted), wanted in text, all(letter in letters for letter in wanted), True]
    return fits.index(True)


@given(st.data(), st.sampled_from(["abA\n\0", "aäÄßs\u212aİi\ud800¤Ã", "aäÄ\u0308Σς\u1100\u1161가"]), st.integers(1, 9))
def test_searching_in_blocks_ranks_as_one_by_one(data, letters, most):
    texts = st.lists(st.sampled_from(letters), max_size=4).map("".join)
    values, typed = data.draw(st.lists(texts, unique=True, min_size=8)), data.draw(texts.filter(bool))
    expected = sorted((each for each in values if rank_of(each, typed) < 4), key=lambda each: rank_of(each, typed))
    assert best_matches(values, typed, most) == (expected[:most], len(expected))
    values[4:4] = map(str, range(994))  # A block ends among them.
    assert best_matches(values, typed, most) == (expected[:most], len(expected))
    matching = [f"{typed}{number}" for number in range(1000)]  # After such a block, the misses are counted.
    assert best_matches(matching + values[998:], typed, 1)[1] == 1000 + len(set(values[998:]) & set(expected))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("typed", ["]^\\", "^a", "[[", "a-z", "&&~~||--", "^é]"])
def test_typed_text_is_no_pattern(complete, typed):
    spelt = "x".join(typed)
    assert complete(suggest([spelt, "ab", "a.b", *range(1000)]), typed) == [spelt]


def test_at_most_a_hundred_with_the_total(kit):
    kit.add_template("p", "x", arguments={"many": suggest(range(101)), "enough": suggest(range(100))})
    many, enough = kit.complete("p", "many"), kit.complete("p", "enough")
    assert (len(many.values), many.total, many.has_more) == (100, 101, True)
    assert (len(enough.values), enough.total, enough.has_more) == (100, 100, False)


def test_a_list_completes_its_last_item_and_keeps_the_rest(complete):
    assert complete(list[one_of(["red", "green"])], "red, g") == ["red, green"]
    assert complete(list[bool], "t") == ["true"]


def test_files_are_sorted_relative_and_not_hidden(complete, folder):
    for name in ("docs/b.md", "docs/a.md", "docs/sub/c.md", "docs/.secret.md", "docs/.git/d.md", "docs/e.txt"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    assert complete(suggest(files("docs/**/*.md"))) == ["docs/a.md", "docs/b.md", "docs/sub/c.md"]
    assert complete(suggest(files("docs/.git/*"))) == ["docs/.git/d.md"]


def test_files_leave_out_an_exports_runtime(complete, folder):
    for name in ("_a_runtime/.prompt-kit/written.txt", "_a_runtime/files/b.md", "docs/_python_runtime/c.md"):
        (folder / name).parent.mkdir(parents=True)
        (folder / name).touch()
    assert complete(suggest(files("**"))) == ["docs/_python_runtime/c.md"]


def test_a_source_gets_converted_values(complete):
    assert complete(suggest(lambda n: [n + 1]), others={"n": " 4"}, n=int) == ["5"]


@pytest.mark.parametrize("others", [{}, {"n": ""}, {"n": "four"}])
def test_an_unusable_dependency_falls_back_in_order(complete, others):
    def never(n):
        raise AssertionError

    assert complete(suggest(lambda n=1: [n]), others=others, n=(int, 2)) == ["1"]
    assert complete(suggest(lambda n: [n]), others=others, n=(int, 2)) == ["2"]
    assert complete(suggest(never), others=others, n=int) == []


def test_a_search_gets_the_text_and_keeps_its_order(complete):
    search = suggest(lambda typed, unit: [f"z{typed}{unit}", "a", "a"], search=True)
    assert complete(search, "Q", {"unit": "m"}, unit=str) == ["zQm", "a"]


def test_resource_template_variables_complete(kit):
    @kit.resource("db://{table}/{column}")
    def column(table: one_of(["users"]), column: one_of(lambda table: [f"{table}_id"])):
        return column

    assert kit.complete("db://{table}/{column}", "column", table="USERS").values == ["users_id"]


def test_unknown_targets_are_named(kit):
    kit.add_template("p", "{{ topic }}")
    with pytest.raises(InvalidArgument, match="Did you mean 'topic'"):
        kit.complete("p", "topik")
    with pytest.raises(InvalidArgument, match="'x://y'"):
        kit.complete("x://y", "a")


def test_a_source_that_returns_a_string_is_not_spelt_out(complete):
    with pytest.raises(Fault, match="returned str"):
        complete(suggest(lambda: "main\ndev"))
