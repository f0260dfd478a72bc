"""A beginner's slips, each of which gets its line and its fix."""

import re

import pytest


def followed(cell, message):
    changes = re.findall(r"`([^`]+)` for `([^`]+)`", message)
    assert changes, message
    for meant, typed in changes:
        cell = cell.replace(typed, meant, 1)
    for declaration in re.findall(r"declare `([^`]+)` in the header", message):
        cell = cell.replace("\n---\n", f"\n{declaration}\n---\n")
    return cell


def with_line_rewritten(cell, message):
    lines = cell.split("\n")
    lines[int(re.search(r", line (\d+):", message)[1]) - 1] = re.search(r"Write `([^`]+)`", message)[1]
    return "\n".join(lines)


def assert_it_is_sound(notebook, cell):
    output = notebook.run(cell)
    assert (output.stderr, "-3260" in output.text) == ("", False), output.text


@pytest.mark.parametrize(
    ("cell", "name"),
    [
        ("%prompt greet\nSay hello to {{ who }}.", "greet"),
        ("\n%prompt greet\r\nHow are you?\r\n", "greet"),
        ('%prompt greet --title "Hi there"\n"Greet."\nwho: str\n---\nHello {{ who }}', "greet"),
        ("%prompt shop\nFind the best price.", "shop"),
        ("%prompt list\nList the files in {{ folder }}.", "list"),
        ("%prompt check\ncode: str = 'x'\n---\nCheck {{ code }}", "check"),
        ("%prompt import\nBring it in.", "import"),
        ("%prompt\nSay hello.", "NAME"),
        ("%resource docs://style\nBe brief.", "docs://style"),
        ("%partial footer\nThanks", "footer"),
    ],
)
def test_one_percent_sign(notebook, cell, name):
    error = notebook.fails(cell)
    assert "starts with two % signs" in error
    assert_it_is_sound(notebook, with_line_rewritten(cell, error))
    assert name in notebook.run(f"%prompt remove {name}").stdout


def test_one_percent_sign_below_other_lines(notebook):
    error = notebook.fails("# Mine\nx = 1\n%prompt greet\nSay hello.")
    assert "Write `%%prompt greet` on its first line.\n  this cell, line 3:" in error


@pytest.mark.parametrize(
    "cell",
    [
        "%prompt list\nprint('ran')",
        "%prompt\n# Then\nfor word in ['ran']:\n    print(word)",
        "%prompt show p\n%prompt list\n!echo ran",
        "%prompt list\nTotal = 1\nprint(f'{{ x }} ran')",
        "Total = 1\n%prompt list\nTotal\nprint('ran')",
        "%prompt list\nimport asyncio\nawait asyncio.sleep(0)\nprint('ran')",
        '%prompt list\ntext = """\n---\n{{ x }}\n%prompt greet\nSay hello.\n"""\nprint("ran")',
        "partial = 2\nx = (5\n%partial\n)\nprint('ran')",
    ],
)
def test_a_verb_above_python_runs_both(notebook, cell):
    assert "ran" in notebook.run("%%prompt p\nHi", cell).stdout


def test_a_mistake_in_python_or_in_a_verb_stays_what_it_is(notebook):
    assert "SyntaxError" in notebook.fails("%prompt list\nx = (1")
    assert "SyntaxError" in notebook.fails('%prompt list\nprint "a"')
    assert "NameError" in notebook.fails("%prompt list\nResults.shape")
    assert "%%prompt greet" in notebook.fails("%prompt greet\nHello")
    assert "Did you mean 'check'?" in notebook.fails("%prompt chek\nx = 1")


@pytest.mark.parametrize(
    ("body", "fix"),
    [
        ("{{ a or b }} {{last name}}", "`last_name` for `last name`"),
        ("{{ your first name | upper }}", "`your_first_name`"),
        ("{{ user's name }}, it's you", "`users_name`"),
        ("{{ text to put in French }}", "`text_to_put_in_French`"),
        ("{{ x upper }}", "put a | before it"),
        ("{% if a %}{{ first-name }}{% endif %}", "`first_name` for `first-name`"),
        ("first_name: str\n---\n{{ first-name | upper }}", "`first_name` for `first-name`"),
        ("name: str\n---\n{{ name }}{{ first-name }}", "`first_name` for `first-name`"),
        *[
            (f"{{% if a == 'x' %}}1\n{{% {word} a %}}2{{% endif %}}", f"`elif` for `{word}`")
            for word in ("else if", "elseif", "elsif", "else_if")
        ],
        *[(f"{{% if a %}}1\n{{% {word} %}}", "`endif`") for word in ("end", "end if", "/if", "fi", "end_if")],
        *[
            (f"{{% if {condition} %}}yes{{% endif %}}", fix)
            for fix, conditions in {
                "`==`": ("a = a", "(a = 'x=y')", "a === a"),
                "comparisons are": ("a <> 'b'", "a is 'x=y'", "a equals 'b'"),
                "`and`, `or` and `not`": ("a && a", "false || a", "!a or a", "a AND NOT false"),
                "straight quotes": ("a == \u201cxy\u201d", "a == \u2018xy\u2019"),
                "`a` for `{{ a }}`": ("{{ a }} == 'x=y'",),
                "`b in a`": ("a contains '='",),
                "`a` for `$a`": ("a != '&&' and $a",),
            }.items()
            for condition in conditions
        ],
        *[(body, "`{% if a %}`") for body in ("{{#if a}}1{{/if}}", "{{#unless a}}", "{{ if a }}1{{ endif }}")],
        *[(body, "`{% for item in items %}`") for body in ("{{#each a}}{{this}}{{/each}}", "{% for x of a %}")],
        ("{{> footer }}", '`{% include "footer" %}`'),
        ("{{ a ? 'yes' : 'no' }}", "`b if a else c`"),
        ("{{ a | replace: 'y', 'z' }}", "`replace(...)`"),
        ("{% embed file=STYLE.md %}", '`file="STYLE.md"`'),
        ("{% image mime='image/png', file=./art/logo-2.png %}", '`file="./art/logo-2.png"`'),
        ("{% embed file=name %}", "A computed file= needs its folder"),
        ("{{{ a }}}", "`{{ a }}`"),
        ("{% if a }1{% endif %}", "ends with %}"),
    ],
)
def test_a_tag_from_another_language(cells, body, fix):
    cell = f"%%prompt p\n{body}"
    error = cells.error(cell)
    assert (fix in error, f"prompt 'p', line {len(cell.splitlines())}:" in error) == (True, True), error


@pytest.mark.parametrize(
    "tags",
    [
        "{% if f(a=1) and a != '&& = ! \u201c {{ x }}' %}{% endif %}",
        "{% set a = b[c | length: 2] %}{{ a if b is not none else c }} Why? Say: a && b!",
        "{{ {'a': b | first, 'c': 1} }}{% for a in b %}{% endfor %}",
    ],
)
def test_valid_tags_are_not_blamed_for_another_error_on_their_line(cells, tags):
    assert "There is no filter 'nope'" in cells.error(f"%%prompt p\n{tags}{{{{ a | nope }}}}")


@pytest.mark.parametrize(
    ("body", "given", "text"),
    [
        ("{% if a %}1{{ else }}2{% endif %}", {"a": "y"}, "1"),
        ("Hello {name}, it's {day}.", {"name": "A", "day": "B"}, "Hello A, it's B."),
        ("Put {{ text }} into {language}.", {"text": "A", "language": "B"}, "Put A into B."),
        ("name: str\n---\nHello {name|upper} ({mood})", {"name": "a", "mood": "b"}, "Hello A (b)"),
        ("first_name: str\n---\nHello {first name}", {"first_name": "A"}, "Hello A"),
        ("Review:\n```\n{code}\n```", {"code": "A"}, "Review:\n```\nA\n```"),
        ("code: str\n---\nReview `{code}`", {"code": "A"}, "Review `A`"),
        ("{% for x in a %}\n- {x}\n{% endfor %}", {"a": "AB"}, "- A\n- B"),
    ],
)
def test_a_slip_that_still_defines_the_prompt_is_a_warning(cells, body, given, text):
    cell = f"%%prompt p\n{body}"
    warning = cells.warnings(cell)
    assert re.match(r".*\n  prompt 'p', line \d:\n", warning)
    assert list(cells.session.registry.prompts) == ["p"]
    cells.assert_sound(followed(cell, warning))
    assert cells.kit.get("p", **given).text == text


@pytest.mark.parametrize(
    ("body", "meant"),
    [
        ("n: str\n---\n{{ n + 1 }}", "n: int"),
        ("n: str = '2'\n---\n{{ 0.5 / n }}", "n: float"),
        ("{% if n > 3 %}Many{% else %}Few{% endif %}", "n: int"),
    ],
)
def test_text_that_is_used_as_a_number(cells, body, meant):
    assert f"`{meant}`" in cells.warnings(f"%%prompt p\n{body}")
    cells.assert_sound(f"%%prompt p n=2\n{meant}\n---\n{body.splitlines()[-1]}")


def test_a_template_that_python_adds_in_a_notebook_has_its_slips_explained(notebook):
    error = notebook.fails("from prompt_kit import kit\nkit.add_template('p', '{% if a = 1 %}{% endif %}')")
    assert "write `==` for `=`" in error


def test_single_braces_in_a_partial_and_beside_an_example(notebook):
    assert "partial 'f', line 2" in notebook.run("%%partial f\nYours, {author}").stderr
    cell = "%%prompt p name=Ada\nHello {name}"
    assert notebook.run(followed(cell, notebook.fails(cell))).text.endswith("Hello Ada")


@pytest.mark.parametrize(
    "cell",
    [
        "%%prompt p\na: int\nb: float\n---\n{{ a-b }} {{ a-1 }}",
        "%%prompt p a=3\n{{ a|int-1 }} {{ a ~ 'a-b' }}",
        "%%prompt p a=3\n{{ a }}{% set a = a|int %}{{ a-1 }}",
        "%%prompt p a=3\n{{ a * 2 }} {{ a + '1' }} {{ a == 1 }} {{ a|length > 1 }} {{ a < 'b' }}",
        "%%prompt p --raw\nname: str\n---\nHello {name}",
        "%%prompt p\n{{ name }} {% raw %}{name}{% endraw %} {# {name} #} {{ '{name}' }}",
        '%%prompt p\nname: str = "a"\n---\n{% embed "x://{name}" %}',
        '%%prompt p\n{{ name }}\nReply with {"name": "{name}"} or {} or {1, 2} or {x}.\n{\n  "to": "{name}"\n}',
        "%%prompt p\n{{ name }}\n```js\nhello {name}\n```\nUse `{name}`, ${name}, \\textbf{name} and /users/{name}.",
        "%%prompt p\n{{ name }}\nprint(f'Hi {name}')\nimport { name } from 'x'\n<h1>{name}</h1>",
        "%%prompt p\nname: str\n---\n```python\nprint(f'Hi {name}')\n```",
        "%%prompt p\nt: Annotated[str, one_of([x for x in 'ab'])] = 'a'\nu: str | None = None\n---\n{{ t }}{{ u }}",
        "%%prompt p\nt: Literal['a'] = ''\nn: Literal[1.0, 2.5] = 1\nexample(t='A')\n---\n{{ t }}{{ n }}",
    ],
)
def test_what_is_no_slip(cells, cell):
    cells.python("@kit.resource('x://{name}')\ndef x(name):\n    return name")
    cells.assert_sound(cell)


def test_open_and_endless_choices_are_not_compared(cells):
    assert cells.warnings("%%prompt p\nt: suggest(['a']) = 'b'\nn: one_of(range(10**12)) = 5\n---\n{{ t }}") == ""


@pytest.mark.parametrize(
    ("header", "fix"),
    [
        ("t: Literal[warm, 'dry'] = warm  # Or warm", """`t: Literal["warm", 'dry'] = "warm"  # Or warm`"""),
        ("t: Literal['warm', 'dry'] = dry", """`t: Literal['warm', 'dry'] = "dry"`"""),
        ("t: one_of([warm, json])", '`t: one_of(["warm", "json"])`'),
        ("t: suggest([warm, MINE]) = MINE", '`t: suggest(["warm", MINE]) = MINE`'),
        ("example(t=t)", '`example(t="t")`'),
        ("t: one_of(warm, dry)", "in quotes"),
        ("t: Literal[very warm, dry] = dry", "needs straight quotes"),
        ("t: Literal[pass, fail]", "needs straight quotes"),
        ("t: Literal[\u201cwarm\u201d, \u201cdry\u201d]", "needs straight quotes"),
        ("t: str = Hello, world!", "needs straight quotes"),
        ("example(t=two words)", "needs straight quotes"),
    ],
)
def test_text_without_quotes(cells, header, fix):
    cells.python("MINE = 'mine'")
    error = cells.error(f"%%prompt p\n{header}\n---\n{{{{ t }}}}")
    assert (fix in error, "line 2:" in error) == (True, True), error


@pytest.mark.parametrize(
    ("header", "word"),
    [("t: Literal[min, max]", "max"), ("t: one_of(['a', json])", "json"), ("t: str = json", "json")],
)
def test_a_word_without_quotes_that_python_knows_is_a_warning(cells, header, word):
    cells.python("import json")
    assert f'write "{word}"' in cells.warnings(f"%%prompt p\n{header}\n---\n{{{{ t }}}}")


@pytest.mark.parametrize(
    ("start", "line"),
    [
        ("\nt: Literal['warm', 'dry'] = 'wram'", 2),
        ("\nt: one_of(TONES) = 'wram'", 2),
        ("\nt: Tone = 'wram'", 2),
        ("\nt: list[one_of(TONES)] = ['dry', 'wram']", 2),
        ("\nt: one_of(TONES)\nexample(t='dry')\nexample(t='wram')", 4),
        (" t=wram\nt: one_of(TONES)", 1),
    ],
)
def test_a_value_outside_its_choices(cells, start, line):
    cells.python("import enum\nTONES = {'warm': 'warm', 'dry': 'dry'}\nTone = enum.Enum('Tone', TONES)")
    cell = f"%%prompt p{start}\n---\n{{{{ t }}}}"
    warning = cells.warnings(cell)
    assert "'wram' is not one of 'warm', 'dry'. Did you mean 'warm'?" in warning
    assert f"line {line}:" in warning
    assert cells.kit.get("p", t="dry").text == "dry"
    cells.assert_sound(cell.replace("wram", "warm"))


def test_no_source_or_default_is_run_to_compare_them(notebook):
    output = notebook.run(
        "calls = []\ndef slow():\n    calls.append(1)\n    return ['a']\n"
        "class Rows:\n    def __iter__(self):\n        return iter(slow())\nROWS = Rows()",
        "%%prompt p --quiet\nt: one_of(slow) = 'b'\nu: one_of(ROWS) = 'b'\nv: Literal['b'] = slow()[0]\n"
        "example(t='b')\n---\n{{ t }}{{ u }}{{ v }}",
    )
    assert (output.stderr, notebook.value("calls")) == ("", [])


def test_a_cell_with_one_percent_sign_is_no_obstacle_to_an_export(notebook):
    notebook.run("%%prompt greet\nHello")
    notebook.fails("%prompt other\nSay hello.")
    assert "greet" in notebook.export()[1]


@pytest.mark.parametrize("value", ["A or B", "B and A", "A or None", "A or os.name", "B if not A else A"])
def test_pythons_own_words_are_not_taken_for_text(cells, value):
    cells.python("import os\nA, B = '', 'b'")
    cells.assert_sound(f"%%prompt p\nx: str = {value}\nexample(x={value})\n---\n[{{{{ x }}}}]")
