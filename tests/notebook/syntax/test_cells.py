import json

import pytest

from prompt_kit.notebook.syntax.magic_line import UsageError, split_words


def listing(notebook):
    return json.loads(notebook.run("%prompt list --json").stdout)


def prompts(notebook):
    return {each["name"]: each for each in listing(notebook)["prompts"]}


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("""p --title "Review {code} for $5" """, ["p", "--title", "Review {code} for $5"]),
        (r"p --title Pat's folder=C:\new\ x", ["p", "--title", "Pat's", "folder=C:\\new\\", "x"]),
        (r"""a="two words" b='say "hi"' c="C:\dir\" """, ["a=two words", 'b=say "hi"', "c=C:\\dir\\"]),
        ("""--title='Pat's book' a=x"y a=b="c  e="" "" """, ["--title=Pat's book", 'a=x"y', 'a=b="c', "e=", ""]),
        ("a=#1 # b", ["a=#1", "#", "b"]),
    ],
)
def test_quoting_on_a_magics_line(line, words):
    assert split_words(line) == words


def test_an_unclosed_quote_is_explained():
    with pytest.raises(UsageError, match="never closed"):
        split_words('p a="oops')


def test_a_prompt_cell_shows_its_conversation(notebook):
    output = notebook.run('%%prompt greet who="A <b> $x {y}"\nHello {{ who }}.\n{% assistant %}\nHi.')
    assert output.text == "── user ──\nHello A <b> $x {y}.\n\n── assistant ──\nHi."
    assert "Hello <mark>A &lt;b&gt; $x {y}</mark>." in output.html


def test_a_prompt_with_no_example_is_shown_with_stand_ins(notebook):
    output = notebook.run(
        "from datetime import date\nfrom pydantic import Field",
        "%%prompt p\nb: one_of(lambda a: [a + '!'])\na: Literal['x', 'y']\nn: Annotated[int, Field(gt=10)]\n"
        "day: date\ns: str\n---\n{{ a }} {{ b }} {{ n }} {{ day.year }} {{ s }}",
    )
    assert "x x! 11 2025 ‹s›" in output.text
    assert "stand-in" in output.text


def test_quiet_shows_nothing(notebook):
    assert notebook.run("%%prompt p --quiet\nHello").displays == []


def test_a_failing_preview_does_not_fail_the_cell(notebook):
    output = notebook.run("def boom():\n    return {}['k']", "%%prompt p\nglobal boom\n---\n{{ boom() }}")
    for words in ("-32603", "line 4:\n    {{ boom() }}", "in boom(), line 2", "KeyError: 'k'"):
        assert words in output.text
    assert "p" in prompts(notebook)


def test_the_header_in_full(notebook):
    notebook.run(
        "from pydantic import Field\nSAMPLE = 'sample'",
        '''%%prompt p --title "A title"
"""First line.

Second # line.
"""

# A comment between statements.
from: str  # Who # wrote
name: Literal[
    "a#b",  # not this one
    "c",
] = "c"  # Which
namespace: int = Field(2, gt=0, description="From the field")
example(from=SAMPLE,
        namespace=3)
---\x20\x20
{{ from }} {{ name }} {{ namespace }}
---
end''',
    )
    assert prompts(notebook)["p"] == {
        "name": "p",
        "title": "A title",
        "description": "First line.\n\nSecond # line.",
        "arguments": [
            {"name": "from", "description": "Who # wrote", "required": True},
            {"name": "name", "description": "Which", "required": False},
            {"name": "namespace", "description": "From the field", "required": False},
        ],
    }
    assert notebook.run("%prompt show p").text == "── user ──\nsample c 3\n---\nend"


def test_pairs_on_the_line_are_the_first_example(notebook):
    assert notebook.run('%%prompt p a=line\nexample(a="header")\n---\n{{ a }}').text.endswith("line")


@pytest.mark.parametrize(
    "body",
    [
        ">>> add(1,\n...     2)\n3",
        "In [1]: x\n   ...: y",
        "a\n   \n\tb  \nc",
        "    indented\n    all",
        "$HOME {x} !ls\n%time why?",
        "Task: list the files\nglobal warming",
        '"Quoted", she said.\nRole: editor',
    ],
)
def test_the_body_arrives_as_typed(notebook, body):
    notebook.run("x = 1", f"%%prompt p\n{body}", f"%%resource a://b\n{body}", f"\n%%partial c\n{body}")
    notebook.run("%%prompt q\n{% include 'c' %}\n{% embed 'a://b' %}")
    assert (notebook.get("p"), notebook.get("q")) == (body, f"{body}\n\n{body}")


def test_crlf_is_read_as_lf(notebook):
    notebook.run("%%prompt p --title T\r\nn: int = 1  # N\r\n---\r\na\r\n{{ n }}\r\n")
    assert notebook.get("p") == "a\n1"
    assert prompts(notebook)["p"]["title"] == "T"


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("%%prompt p\n---\nRole: editor\n---\nx", "Role: editor\n---\nx"),
        ("%%prompt p\n---\n---\nname: a\n---\nx", "---\nname: a\n---\nx"),
        ("%%prompt p --raw\n---\nname: {{ a }}\n---\nx", "name: {{ a }}\n---\nx"),
        ("%%prompt p --raw\nlimit: int = 5\n{% x", "limit: int = 5\n{% x"),
        ("%%prompt p\n# Title\n ---\n----\nx", "# Title\n ---\n----\nx"),
    ],
)
def test_text_that_looks_like_a_header_can_be_sent(cells, cell, expected):
    cells.warnings(cell)
    assert cells.kit.get("p").text == expected


@pytest.mark.parametrize(
    ("cell", "line", "words"),
    [
        ("%%prompt Code Review\nx", 1, ["code-review"]),
        ('%%prompt "Café crème!"\nx', 1, ["cafe-creme"]),
        ("%%partial My Footer\nx", 1, ["my-footer"]),
        ("%%prompt\nx", 1, ["NAME"]),
        ("%%prompt p --titel T\nx", 1, ["--title"]),
        ("%%prompt p --title Two words\nx", 1, ["'words'", "quotes"]),
        ("%%prompt p --icon none.png\nx", 1, ["none.png"]),
        ("%%prompt p topik=a\n{{ topic }}", 1, ["'topik'", "'topic'"]),
        ("%%resource not-a-uri\nx", 1, ["docs://"]),
        ("%%resource a://{b}\nx", 1, ["@kit.resource"]),
        ("%%partial p\na\n{% nope %}", 3, ["nope"]),
        ("%%prompt p\nYou're an editor.\n---\nx", 2, ["header", "begin the cell with a --- line"]),
        ("%%prompt p\n1. First (one\n---\nx", 2, ["header", "begin the cell with a --- line"]),
        ("%%prompt p\nRole: editor\n---\nx", 2, ["header", "begin the cell with a --- line"]),
        ("%%prompt p\nRole: senior editor\n---\nx", 2, ["header", "begin the cell with a --- line"]),
        ("%%prompt p\nTone: 'warm'\n---\nx", 2, ["header", "begin the cell with a --- line"]),
        ("%%prompt p\nSource: input\n---\nx", 2, ["header", "begin the cell with a --- line"]),
        ("%%prompt p\n\n# Task\n---\nx", 3, ["header", "begin the cell with a --- line"]),
        ("%%prompt p\n---\nmodel: a\ndescription: b\n---\nx", 4, ["header", "front matter", "one more ---"]),
        ("%%prompt p\nlimit: int = 5\nx", 2, ["header", "---"]),
        ("%%prompt p\na: one_of(['x'])  # A\nx", 2, ["header", "---"]),
        ('%%prompt p\n"""About\nit."""\na: Text\nx', 4, ["header", "---"]),
        ("%%prompt p\nglobal TEAMS\nx", 2, ["header", "---"]),
        ("%%prompt p\nexample(a=1)\nx", 2, ["header", "---"]),
        ("%%prompt p\na: str\n'Late.'\n---\nx", 3, ["comes first"]),
        ("%%prompt p\na: str\na: int\n---\nx", 3, ["twice"]),
        ("%%prompt p\nlimit = 5\n---\nx", 2, ["limit: str"]),
        ("%%prompt p\na: strr\n---\nx", 2, ["Did you mean 'str'"]),
        ("%%prompt p\na: date\n---\nx", 2, ["from datetime import date"]),
        ("%%prompt p\na: str = TEAM\n---\nx", 2, ["Did you mean 'TEAMS'"]),
        ("%%prompt p\na: one_of(TEAMS[9])\n---\nx", 2, ["IndexError"]),
        ("%%prompt p\na: one_of(['x'\n---\nx", 2, ["never closed"]),
        ("%%prompt p\na: str\nb: suggest(lambda c: [])\n---\nx", 3, ["'c'", "not another argument"]),
        ("%%prompt p\nglobal NOPE\n---\nx", 2, ["'NOPE'"]),
        ("%%prompt p\nTEAMS: str\nglobal TEAMS\n---\nx", 2, ["both"]),
        ("%%prompt p\na: str\nexample(b=1)\n---\nx", 3, ["'b'"]),
        ("%%prompt p\na: str\nexample(a=python)\n---\nx", 3, ["quotes"]),
        *[(f"%%prompt p\n{name}: str\n---\nx", 2, [f"{name}_"]) for name in ("self", "not", "true", "None")],
        ("%%prompt p\nlanguage: str\n---\n\n{{ langauge }}", 5, ["Did you mean 'language'"]),
        ("%%prompt p\na: str\n---\n{{ TEAMS }}", 4, ["add `global TEAMS`"]),
        ("%%prompt p\na: str\n---\n${{ secrets.KEY }}", 4, ["{% raw %}"]),
    ],
)
def test_a_mistake_gives_its_line_and_the_fix(cells, cell, line, words):
    cells.python("TEAMS = ['web']")
    error = cells.error(cell)
    assert [each for each in words if each not in error] == []
    assert f"line {line}:\n    {cell.splitlines()[line - 1].strip()}" in error


@pytest.mark.parametrize(
    ("cell", "line", "words"),
    [
        ("# a note\n\n%%prompt p\nHello there.", 3, "%%prompt must come first"),
        ("# a note\n%%resource a://b\nx", 2, "%%resource must come first"),
        ("x = 1\n%%prompt p\nSay {{ this }}.", 2, "must come first"),
        ("%%prompt p --titel T\nx", 1, "--title"),
        ("%%prompt p\na: one_of([][9])\n---\nx", 2, "IndexError"),
        ("%%partial p\na\n{% nope %}", 3, "nope"),
    ],
)
def test_a_mistake_in_a_cell_has_no_traceback(notebook, cell, line, words):
    error = notebook.fails(cell)
    assert words in error
    assert f"line {line}:\n    {cell.splitlines()[line - 1].strip()}" in error
    assert "Traceback" not in error
    assert ".py" not in error


def test_a_mistake_in_python_shows_the_authors_line_alone(notebook):
    error = notebook.fails("from prompt_kit import kit\nkit.get('nope')")
    assert (
        error
        == "  this cell, line 2:\n    kit.get('nope')\nInvalidArgument: Unknown prompt 'nope'. There are no prompts."
    )


def test_the_headers_own_names_win_only_where_called(notebook):
    notebook.run(
        "files = ['mine']\nText = one_of = Literal = 5",
        "%%prompt p\na: one_of(files)\nb: Text | None = None\nc: Literal['x'] = 'x'\n"
        "d: int = Text\n---\n{{ a }}{{ d }}",
    )
    assert notebook.get("p", a="MINE") == "mine5"


def test_a_template_sees_only_its_globals(notebook):
    output = notebook.run("import json\nname = 'notebook'", "%%prompt p\nglobal json\n---\n{{ json.dumps(name) }}")
    assert "`global name`" in output.stderr
    assert notebook.get("p", name="given") == '"given"'


def test_a_default_is_evaluated_per_request(notebook):
    notebook.run("from itertools import count\nc = count()", "%%prompt p --quiet\nn: int = next(c)\n---\n{{ n }}")
    assert [notebook.get("p"), notebook.get("p")] == ["0", "1"]


def test_resource_options_and_icons_are_listed(notebook, folder):
    (folder / "i.png").write_bytes(b"png")
    notebook.run('%%resource a://b --mime text/x-rst --name N --description "D d"\nx', "%%prompt p --icon i.png\nx")
    notebook.run("%%prompt q --icon https://example.com/i.svg\nx")
    assert listing(notebook)["resources"] == [
        {"uri": "a://b", "name": "N", "description": "D d", "mimeType": "text/x-rst"}
    ]
    assert [each["icons"][0]["src"] for each in prompts(notebook).values()] == [
        "data:image/png;base64,cG5n",
        "https://example.com/i.svg",
    ]


def test_a_result_displays_as_its_conversation(notebook):
    output = notebook.run("%%prompt p\nHi {{ who }}", "from prompt_kit import kit\nkit.get('p', who='you')")
    assert output.text == "── user ──\nHi you"
    assert "<mark>you</mark>" in output.html


@pytest.mark.parametrize(
    ("cell", "fix"),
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
    ],
)
def test_a_slip_gets_its_fix(cells, cell, fix):
    cells.python("ONCE = iter('ab')")
    assert fix in cells.error(cell)


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        ("%%prompt p\n{{ len(x) }}", "`global len`"),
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
