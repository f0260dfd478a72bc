"""Odd corners of types, templates and headers."""

from datetime import date
from enum import Enum
from typing import Annotated, Literal

import pandas as pd
import pytest
from servers import imported

from prompt_kit import InvalidArgument, files, one_of, suggest
from prompt_kit.runtime.errors import DefinitionError, Fault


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
    ("declaration", "mend"),
    [(one_of(["a"]) | int, "one source"), (files("*.md"), "one_of"), ((int, 5, "about"), "Annotated")],
)
def test_a_wrong_declaration_gets_its_mend(kit, declaration, mend):
    with pytest.raises(DefinitionError, match=mend):
        kit.add_template("p", "{{ x }}", arguments={"x": declaration})


@pytest.mark.parametrize(
    ("template", "value", "shown"),
    [
        ("{{ v | join('/') }}", ["a", None, ["b", "c"], Colour.RED], "a//b, c/red"),
        ("{{ v | join('/', 'n') }}", [{"n": 1}, {"n": 2}], "1/2"),
        ("{{ v | map('upper') | join('/') }}|{{ none | e }}", ["a", None], "A/|"),
        ("{{ '%s|%.1f' | format(v, 2) }}", None, "|2.0"),
        ("{{ v | join }}{% for x in v %}{{ x }}{% endfor %}{{ v | first }}", set("qwerty"), "eqrtwy" * 2 + "e"),
        ("{{ v }}", {"k": [set("ba"), None]}, "{'k': [{'a', 'b'}, None]}"),
        ("{{ v | tojson }}", {date(2025, 1, 2): 1}, '{"2025-01-02": 1}'),
        ("{{ v | tojson }}", pd.Series({"k": 1, "l": None}), '{"k": 1.0, "l": null}'),
        ("{{ v | tojson }}", pd.DataFrame({"n": [1]}, index=["r"]), '[{"index": "r", "n": 1}]'),
    ],
)
def test_filters_read_values_as_the_template_shows_them(text, template, value, shown):
    assert text(template, globals={"v": value}) == shown


@pytest.mark.parametrize("template", ["{{ [v] | join }}", "{{ '%s' | format(v) }}", "{{ {'t': v} }}"])
def test_no_filter_shortens_a_table(text, template):
    assert "250" in text(template, globals={"v": pd.DataFrame({"n": range(500)})})


@pytest.mark.parametrize(
    ("template", "words"),
    [("{{ {'a': d.nope} }}", "Undefined"), ("{{ d.items }}", r'\["items"\]'), ("{{ d.nope | tojson }}", "Undefined")],
)
def test_what_would_be_sent_by_mistake_fails(text, template, words):
    with pytest.raises(Fault, match=words):
        text(template, globals={"d": {"items": 1}})


def test_an_argument_can_share_a_name_with_a_jinja_function(text):
    template = "{% set n = namespace(a=1) %}{% for i in range(2) %}{{ range }}{% endfor %}{{ namespace }}{{ n.a }}"
    assert text(template, {"range": "r", "namespace": "n"}) == "rrn1"


@pytest.mark.parametrize("lost", ["{% if true %}lost{% endif %}", "{% include 'base' %}"])
def test_nothing_is_dropped_after_extends(kit, lost):
    with pytest.raises(DefinitionError, match="only blocks"):
        kit.add_template("p", "{% extends 'base' %}\n" + lost)


def test_slots_reach_the_resource_as_they_were_given(kit):
    kit.resource("m://{a}-{b}")(lambda a, b: f"{a}|{b}")
    kit.add_template("p", "{% embed 'm://{a}-{b}' if a else 'm://1-2' %}")
    result = kit.get("p", a="x-w", b="y-z.png")
    assert (result.text, result.messages[0].content.resource.mime_type) == ("x-w|y-z.png", "text/plain")


@pytest.mark.parametrize("pattern", ["docs", "docs/**", "**"])
def test_a_folder_as_a_pattern_means_all_its_files(kit, folder, pattern):
    (folder / "docs/deep").mkdir(parents=True)
    (folder / "docs/deep/a.md").touch()
    assert list(files(pattern)) == ["docs/deep/a.md"]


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


@pytest.mark.parametrize(
    ("cell", "mend"),
    [
        ("%%prompt p\nx: bool = false\n---\n{{ x }}", "write True, False or None"),
        ("%%prompt p\nx: one_of('a', 'b')\n---\n{{ x }}", "in brackets"),
        ("%%prompt p\nmy-arg: str\n---\nx", "write my_arg"),
        ("%%prompt p\n\u201cAbout.\u201d\n---\nx", "straight quotes"),
        ("%%prompt p\n'One.'\n'Two.'\n---\nx", '"""'),
        ("%%prompt p\nx:str\n{{ x }}", "no --- line"),
        ("%%prompt p\nx: str\n---\n{{ len(x) }}", "`global len`"),
        ("%%prompt p\nx: one_of(ONCE)\n---\n{{ x }}", "ONCE = list(...)"),
        ('%%prompt p\n{% embed file="docs/{{ x }}" %}', "within="),
        ("x = 1\n%%prompt p\nSay {{ this }}.", "must come first"),
        ("%prompt greet", "%%prompt greet"),
    ],
)
def test_a_slip_gets_its_mend(notebook, cell, mend):
    notebook.run("ONCE = iter('ab')")
    assert mend in notebook.fails(cell)


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        ("%%prompt p\n{{ len(x) }}", "`global len`"),
        ("%%prompt p\nOne\n\n%%prompt q\nTwo", "line 4 is sent as text"),
        ('%%prompt p\n{% embed "STYLE.md" %}', "file='STYLE.md'"),
        ('%%prompt p\n"About."\nx: str = str(1 / 0)\n---\n{{ x }}', "line 3:\n    x: str = str(1 / 0)"),
        ("%%prompt p \u00b5=1\n\u00b5: str\n---\n<{{ \u00b5 }}>", "<1>"),
    ],
)
def test_what_a_cell_tells_its_author(notebook, cell, words):
    output = notebook.run(cell)
    assert words in output.stderr + output.text


def test_a_magic_inside_a_python_string_is_left_alone(notebook):
    assert notebook.run('print(len("""\n%%prompt p\n"""))').stdout == "12\n"


def test_renaming_a_copied_function_cell_leaves_the_original(notebook):
    cell = "from prompt_kit import kit\n@kit.prompt\ndef {}():\n    return {!r}"
    notebook.run(cell.format("p", "original"), cell_id="a")
    notebook.run(cell.format("p", "copy"), cell.format("q", "copy"), cell_id="b")
    notebook.export()
    assert notebook.get("p") == imported(notebook.folder / "server.py").kit.get("p").text == "original"


def test_the_export_follows_quoted_types_try_blocks_and_hidden_builtins(notebook):
    notebook.run(
        "from prompt_kit import kit\nK = int\ntry:\n    X = 1\n    display(X)\nexcept KeyError:\n    print(2)",
        "@kit.prompt\ndef p(n: 'K'):\n    return f'{n + X}'",
        "%%prompt q\nx: float\n---\n{{ x }}",
        "float = 'hidden'",
    )
    notebook.export()
    kit = imported(notebook.folder / "server.py").kit
    assert (kit.get("p", n=1).text, kit.get("q", x=1).text) == ("2", "1.0")
