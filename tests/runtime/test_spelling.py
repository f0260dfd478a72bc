"""An accent as one code point or as two: either finds the other, and the author's spelling is what comes back."""

from typing import Literal

import pytest

from prompt_kit import InvalidArgument, files, one_of, suggest

ONE, TWO = "B\u00e4cker", "Ba\u0308cker"
both_ways = pytest.mark.parametrize(("authors", "typed"), [(ONE, TWO), (TWO, ONE)])


@both_ways
def test_choices(text, authors, typed):
    for declared in (one_of([authors]), Literal[authors], int | Literal[authors], one_of([authors.lower(), authors])):
        assert text("{{ a }}", {"a": typed}, arguments={"a": declared}) == authors
    with_comma = f"{authors}, Hans"
    given = {"a": f"{typed.upper()}, hans, x"}
    assert text("{{ a[0] }}", given, arguments={"a": list[one_of([with_comma, "x"])]}) == with_comma


def test_both_spellings_can_be_choices(text):
    assert [text("{{ a }}", {"a": each}, arguments={"a": one_of([ONE, TWO])}) for each in (ONE, TWO)] == [ONE, TWO]


@both_ways
def test_completions(kit, authors, typed):
    kit.add_template("p", "x", arguments={"a": suggest(["Backer", f"Zucker{authors}", authors])})
    assert kit.complete("p", "a", typed.upper()[:-1]).values == [authors, f"Zucker{authors}"]


@both_ways
def test_file_names(kit, folder, render, text, authors, typed):
    (folder / authors).mkdir()
    (folder / authors / f"{authors}.md").write_text("Open.")
    (folder / authors / f".{authors}.md").write_text("Hidden.")
    path = f"{typed}/{typed}.md"
    for pattern in (typed, f"{typed}/{authors}*"):
        assert text("{{ a }}", {"a": path}, arguments={"a": one_of(files(pattern))}) == f"{authors}/{authors}.md"
    assert text(f"{{% embed file='{path}' %}}")["resource"]["text"] == "Open."
    chosen = f"{{% embed file=a, within='{typed}' %}}"
    assert render(chosen, {"a": path}) == render(chosen, {"a": f"{authors}/{authors}.md"})
    with pytest.raises(InvalidArgument, match="not a file within"):
        render(chosen, {"a": f"{typed}/.{typed}.md"})
