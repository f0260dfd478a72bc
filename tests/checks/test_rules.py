"""Each rule names a planted fault, and passes the same notebook once it is fixed."""

import json

import pytest
from kernels import command, write_notebook

from prompt_kit.checks.findings import RULES

KEY = "ghp_" + "a1B2" * 9


def prompt(*header, body="Say {{ x }}.", name="p"):
    return "\n".join([f"%%prompt {name} --quiet", '"About."', *header, "---", body])


def function(signature, *body):
    lines = ['"""About.', "", "Args:", "    x: The x", "    y: The y", '"""', *body]
    return f"from prompt_kit import *\n@kit.prompt\ndef p({signature}):\n" + "\n".join(f"    {each}" for each in lines)


X = "x: str  # The x"
FROM_SOURCE = prompt("x: one_of(source)  # The x")
LANGUAGES = 'y: one_of(["go", "c", "zig"])  # The y'
TABLE = 'T = {"go": ["gin"], "c": ["gtk"]}'
FULL_TABLE = 'T = {"go": ["gin"], "c": ["gtk"], "zig": ["zap"]}'
LOOK_UP = prompt(LANGUAGES, X, "global T", body="{{ x }} {{ T[y] }}")
DEPENDENT = ["def source(y):\n    return T[y]", prompt(LANGUAGES, "x: one_of(source)  # The x")]
SEARCH = prompt("x: suggest(source, search=True)  # The x")
REFRESH = "from prompt_kit import *\nN = 1\n@kit.refresh\ndef more():\n    return 1 / N and Collection()"
BASE = "%%partial base\n{% block task %}Do it.{% endblock %}"

# The rule, the faulty cells, the sound cells, the line, and what the finding says.
PLANTED = [
    ("broken-definition", [prompt(X), REFRESH, "N = 0"], [prompt(X), REFRESH], 3, ["ZeroDivisionError"]),
    ("missing-description", ["%%prompt p\nHello"], [prompt(body="Hello")], 1, ["description"]),
    (
        "ends-with-assistant",
        [prompt("x: bool  # The x", body="Hi{% assistant %}Well,{% if x %}{% user %}Go on.{% endif %}")],
        [prompt(X, body="{{ x }}{% assistant %}Well.{% user %}Go on.")],
        1,
        ["x='false'", "End with a user turn"],
    ),
    ("missing-description", [prompt("x: str")], [prompt(X)], 3, ["'x'", "# What it is"]),
    ("missing-description", [function("x, z", "return x + z")], [function("x, y", "return x + y")], 3, ["'z'"]),
    ("unused-argument", [prompt(X, "y: str  # The y")], [FULL_TABLE, *DEPENDENT], 4, ["'y'", "unused"]),
    ("unused-argument", [function("x, y", "return x")], [function("x, y", "return [y + x for _ in 'a']")], 3, ["'y'"]),
    (
        "unused-argument",
        ["%%partial a\nHello", prompt(X, body="{% include 'a' %}")],
        ["%%partial a\n{{ x }}", prompt(X, body="{% set name = 'a' %}{% include name %}")],
        3,
        ["'x'"],
    ),
    (
        "unused-block",
        [BASE, prompt(body="{% extends 'base' %}\n{% block tsak %}A{% endblock %}")],
        [BASE, prompt(body="{% extends 'base' %}\n{% block task %}A{% endblock %}")],
        5,
        ["'tsak'", "'task'"],
    ),
    (
        "invalid-default",
        [prompt('x: one_of(["a", "b"]) = "c"  # The x')],
        [prompt('x: one_of(["a", "b"]) = ""  # The x')],
        3,
        ["outside its choices", "'c'"],
    ),
    (
        "invalid-default",
        ["D = 'A'", prompt('x: Literal["a", "b"] = D  # The x')],
        ["D = 'a'", prompt('x: Literal["a", "b"] = D  # The x')],
        3,
        ["'A'"],
    ),
    ("invalid-default", [prompt('x: int = "few"  # The x')], [prompt('x: int = "5"  # The x')], 3, ["its type"]),
    (
        "invalid-default",
        [prompt('x: list[one_of(["a", "b"])] = ["a", "z"]  # The x')],
        [prompt('x: list[one_of(["a", "b"])] = ["a", "b"]  # The x')],
        3,
        ["'z'"],
    ),
    (
        "required-after-optional",
        [prompt('y: str = ""  # The y', X, body="{{ x }}{{ y }}")],
        [prompt(X, 'y: str = ""  # The y', body="{{ x }}{{ y }}")],
        4,
        ["'x'", "above 'y'"],
    ),
    ("rewritten-name", [prompt(X, name="git.log")], [prompt(X, name="git_log-2")], 1, ["git-log"]),
    (
        "pasted-braces",
        [prompt(body="One\n\\frac{{1}}{{2}}")],
        [prompt(body="{% raw %}\\frac{{1}}{{2}}{% endraw %} {{ '{{' }} {{ '=' * 3 }} {{ '\\n' }}{% user %}A")],
        5,
        ["{% raw %}"],
    ),
    ("pasted-braces", [prompt(X, body="\\textbf{{x}}")], [prompt(X, body="C:\\users\\{{x}} ${{ x }}")], 5, ["raw"]),
    ("pasted-braces", [prompt(X), "%%partial a\nint m[1][2] = {{1, 2}};"], [prompt(X)], 2, ["raw"]),
    ("large-result", [prompt(body="{{ 'a ' * 60000 }}")], [prompt(body="{{ 'a ' * 40000 }}")], 1, ["120,000"]),
    ("secret", [prompt(body=f"One\nUse {KEY}")], [prompt(body="Use ghp_" + "x" * 36)], 5, ["GitHub token"]),
    ("secret", [prompt(X), f"A = 1\nB = {KEY!r}"], [prompt(X), "key = compute_the_key_of_2026(1) if 0 else 0"], 2, []),
    (
        "secret",
        [f"B = {KEY[:9]!r} + {KEY[9:]!r}", prompt("global B", body="{{ B }}")],
        [prompt(body="postgres://user:password@host, api_key = os.environ['A'], disk-space-check-2026-report-long")],
        1,
        ["result", "GitHub token"],
    ),
    ("unknown-rule", [prompt("# check: ignore secrets", X)], [prompt("# check: ignore secret", X)], 3, ["'secret'"]),
    ("broken-definition", [prompt(body="{% include 'a' %}")], ["%%partial a\nA", prompt(X)], 4, ["%%partial a"]),
    ("broken-definition", [prompt(body="{% if false %}{% embed file='a.md' %}{% endif %}")], [prompt(X)], 4, ["a.md"]),
    ("broken-definition", ["source = ['a']", FROM_SOURCE, "del source"], ["source = ['a']", FROM_SOURCE], 1, []),
    (
        "example-fails",
        [prompt("x: int  # The x", "example(x=1)", "example(x='one')")],
        [prompt("x: int  # The x", "example(x=1)", "example(x='2')")],
        5,
        ["Example 2", "'one'"],
    ),
    (
        "source-fails",
        ["def source():\n    return 1 / 0", FROM_SOURCE],
        ["async def source():\n    return ['a']", FROM_SOURCE],
        3,
        ["'x'", "ZeroDivisionError", "return 1 / 0"],
    ),
    ("source-fails", [TABLE, *DEPENDENT], [FULL_TABLE, *DEPENDENT], 4, ["'x'", "y='zig'", "KeyError"]),
    (
        "source-fails",
        ["import re\ndef source(typed):\n    return [w for w in 'abc' if re.match(typed, w)]", SEARCH],
        ["def source(typed):\n    return [w for w in 'abc' if typed in w]", SEARCH],
        3,
        ["it's ("],
    ),
    (
        "source-fails",
        [TABLE, DEPENDENT[0], prompt('y: one_of(T) = ""  # The y', 'x: suggest(source) = ""  # The x')],
        [TABLE, DEPENDENT[0], prompt('y: one_of(T) = "c"  # The y', 'x: suggest(source) = ""  # The x')],
        4,
        ["KeyError: ''"],
    ),
    ("choice-fails", [TABLE, LOOK_UP], [FULL_TABLE, LOOK_UP], 3, ["'y'", "'zig'", "x='‹x›'"]),
    ("choice-fails", ['T = {"c": 1, "zig": 2}', LOOK_UP], [FULL_TABLE, LOOK_UP], 3, ["offers 'go',"]),
    (
        "choice-fails",
        [prompt("x: Annotated[int, suggest(range(150))]  # The x", body="{{ 1 / (x - 140) }}")],
        [prompt("x: Annotated[int, suggest(range(150))]  # The x", body="{{ 1 / (x + 1) }}")],
        3,
        ["'140'"],
    ),
    ("choice-fails", [FULL_TABLE, "T['c'] = []", *DEPENDENT], [FULL_TABLE, *DEPENDENT], 3, ["offers 'c',"]),
    (
        "choice-fails",
        [
            prompt(X),
            "from prompt_kit import *\n@kit.resource('a://{n}')\ndef a(n: one_of({'x', 'z'})):\n"
            "    return {'x': '1'}[n]",
        ],
        [prompt(X), "from prompt_kit import *\n@kit.resource('a://{n}')\ndef a(n: int):\n    return {7: '1'}[n]"],
        3,
        ["'z'"],
    ),
    (
        "render-fails",
        [function("x: bool, y: bool", "return str(1 / (x or y))")],
        [function("x: bool, y: bool", "if x == y:", "    raise InvalidArgument('Pick one.')", "return 'Fine'")],
        2,
        ["x='false', y='false'"],
    ),
    (
        "render-fails",
        [prompt("x: int = 0  # The x", "example(x=1)", body="{{ 1 / x }}")],
        [prompt("x: int = 2  # The x", "example(x=1)", body="{{ 1 / x }}")],
        1,
        ["no arguments", "ZeroDivisionError"],
    ),
    (
        "needs-example",
        [prompt(X, LANGUAGES, body="{{ y }}{% embed file=x, within='.' %}")],
        ["open('a.md', 'w').write('A')", prompt(X, "example(x='a.md')", body="{% embed file=x, within='.' %}")],
        1,
        ["add an example"],
    ),
    *(
        (
            "needs-example",
            ["import json", function(signature, f"return str({use})")],
            ["import json", function(signature, f"return str({use})").replace("kit.prompt", example)],
            2,
            ["add an example"],
        )
        for signature, use, example in [
            ("x", "json.loads(x)", "kit.prompt(examples=[{'x': '[]'}])"),
            ("x", "{'a': 1}[x]", "kit.prompt(examples=[{'x': 'a'}])"),
            ("x: int", "{7: 1}[x]", "kit.prompt(examples=[{'x': 7}])"),
            ("y, x: one_of(lambda y: ['b'] * (y == 'a'))", "x", "kit.prompt(examples=[{'x': 'b', 'y': 'a'}])"),
        ]
    ),
    (
        "render-fails",
        [prompt('x: str = ""  # The x', body="A{% if x %}{{ x.uper() }}{% endif %}")],
        [function("x='', y=''", "return (open(x).read() if x else 'A') + (y and y.split(':')[1])")],
        1,
        ["x='‹x›'", "uper"],
    ),
    (
        "render-fails",
        [function("x=''", "return 'x' + None if x else 'A'")],
        [function("x='', y=''", "return {}.get(x).upper() if x else {}.get(y)[0] if y else 'A'")],
        2,
        ["TypeError", "x='‹x›'"],
    ),
    *(
        (
            "render-fails",
            ["from prompt_kit import embed", function("x=''", f"return {mistake} if x else 'A'")],
            [function("x=''", "return {}.get(x) if x else 'A'")],
            2,
            [words],
        )
        for mistake, words in [
            ("embed(file='nope.md')", "no file 'nope.md'"),
            ("embed(file=x)", "needs its folder"),
            ("{'text': x}", "returned dict"),
        ]
    ),
    (
        "render-fails",
        [prompt('x: str = ""  # The x', body="A{% if x %}{{ x.NoneSuch }}{% endif %}")],
        [prompt('x: str = ""  # The x', body="A{% if x %}{{ x.split(':')[1] }}{{ {}.get(x).name }}{% endif %}")],
        1,
        ["NoneSuch"],
    ),
    (
        "needs-example",
        [function("x", "raise InvalidArgument('Sorry, there are none now.', {'shelf': x})")],
        [prompt('x: str = ""  # The x', body="A{% if x %}{{ {}.get(x).name }}{% endif %}")],
        2,
        ["add an example"],
    ),
    (
        "render-fails",
        [TABLE, prompt(LANGUAGES, 'x: str = ""  # X', "global T", body="A{% if x %}{{ T[y] }}{% endif %}")],
        [function("x='', y=''", "if not (x or y):", "    raise InvalidArgument('Give one.')", "return x + y")],
        1,
        ["y='zig'"],
    ),
    (
        "render-fails",
        ["from prompt_kit import *\n@kit.resource('a://{n}')\ndef a(n):\n    return misspelt"],
        ["from prompt_kit import *\n@kit.resource('a://{n}')\ndef a(n):\n    return open(n).read()"],
        2,
        ["NameError"],
    ),
    (
        "render-fails",
        [function("x: bool", "return misspelt(x)")],
        [function("x: bool, y=''", "if x and not y:", "    raise InvalidArgument('That needs y.')", "return 'A'")],
        2,
        ["2 cases", "NameError"],
    ),
    (
        "render-fails",
        ["source = list", FROM_SOURCE],
        ["from pydantic import Field", prompt("x: Annotated[list[one_of(['a', 'b', 'c'])], Field(min_length=2)]  # X")],
        3,
        ["'x' has no choices"],
    ),
    (
        "choice-fails",
        [FULL_TABLE, DEPENDENT[0], DEPENDENT[1].replace("{{ x }}", "{{ {'gin': 1, 'gtk': 2}[x] }}")],
        [prompt("x: Annotated[float, one_of([1, 2.5])] = 1.0  # The x")],
        4,
        ["'x' offers 'zap'"],
    ),
    (
        "secret",
        [prompt(X), f"B = 'One\\n{KEY}'"],
        [prompt(body="cache_key: user-profile-2024-v2, token = tokenizer_v2_output_ids, sk-learn-Pipeline-and-others")],
        1,
        ["GitHub token"],
    ),
    ("secret", [prompt(body="password: correct-horse-battery-9")], [prompt(body="pg://me:secret@db")], 4, ["password"]),
]


@pytest.mark.parametrize(
    ("rule", "faulty", "line", "words"),
    [(*each[:2], *each[3:]) for each in PLANTED],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_planted_fault_is_named(notebook, rule, faulty, line, words):
    report = notebook.check(*faulty)
    (finding,) = report["findings"]
    assert (finding["rule"], finding["place"]["line"], report["passed"]) == (rule, line, RULES[rule] != "error")
    said = "\n".join(finding.get(part, "") for part in ("problem", "fix", "detail"))
    assert [word for word in words if word not in said] == []
    assert KEY not in json.dumps(report)
    assert notebook.check(flags=f"--ignore {rule}")["findings"] == []


@pytest.mark.parametrize("sound", [pytest.param(each[2], id=each[0]) for each in PLANTED])
def test_a_sound_notebook_passes(notebook, sound):
    report = notebook.check(*sound, flags="--strict")
    assert report["findings"] == []
    assert report["tried"]["render"] >= 1


def test_every_rule_is_planted_here_or_has_tests_of_its_own():
    elsewhere = {
        "unknown-tool",
        "skill-format",
        "hidden-file",
        "slow-source",
        "cut-short",
        "lost-to-flatten",
        "snapshot-changed",
        "snapshot-missing",
        "result-varies",
        "not-pinned",
        "defined-twice",
    }
    assert {each[0] for each in PLANTED} | elsewhere == set(RULES)


def test_a_slow_source_is_a_warning(notebook):
    notebook.run("from prompt_kit.checks import audit\nusual, audit.SLOW_SECONDS = audit.SLOW_SECONDS, 0")
    (finding,) = notebook.check("source = ['a']", FROM_SOURCE)["findings"]
    notebook.run("audit.SLOW_SECONDS = usual")
    assert (finding["level"], finding["rule"]) == ("warning", "slow-source")
    assert "slow" in finding["problem"]


def test_an_audit_that_runs_out_of_time_says_so(notebook):
    notebook.run("from prompt_kit.checks import sampling\nusual, sampling.SECONDS_EACH = sampling.SECONDS_EACH, -1")
    report = notebook.check("source = 'a b c'.split()", FROM_SOURCE)
    notebook.run("sampling.SECONDS_EACH = usual")
    assert [each["rule"] for each in report["findings"]] == ["cut-short"]


def test_many_values_give_the_same_bounded_sample_each_time(notebook):
    cells = [
        "source, seen = range(1000), []",
        prompt("x: one_of(source)  # X", "global seen", body="{{ seen.append(x) }}A"),
    ]
    tried = notebook.check(*cells)["tried"]
    first = notebook.value("seen")
    notebook.check("seen.clear()")
    assert (notebook.value("seen"), tried["render"], tried["sampled"]) == (first, 200, 1)
    assert {"0", "999"} < set(first)


def test_a_secret_from_the_environment_is_named_and_not_shown(notebook):
    notebook.run("import os\nos.environ['SHOP_TOKEN'] = ' '.join(['open sesame'] * 2)")
    report = notebook.check(prompt("global os", body="{{ os.getenv('SHOP_TOKEN') }}"))
    notebook.run("del os.environ['SHOP_TOKEN']")
    assert "the value of SHOP_TOKEN" in report["findings"][0]["problem"]
    assert "sesame" not in json.dumps(report)


@pytest.mark.parametrize(
    "value",
    [f"'. ' * 48 + {KEY!r}", f"'One\\n' + {KEY!r}", "'. ' * 50 + SECRET", "SECRET", "SECRET + '\"'"],
)
def test_a_secret_that_is_cut_or_escaped_is_still_masked(notebook, value):
    notebook.run(r"""import os; SECRET = os.environ['SHOP_TOKEN'] = "open a1B2 / it's \\ sesame" * 2""")
    resource = "from prompt_kit import *\n@kit.resource('a://{n}')\ndef a(n: suggest([V])):\n    return 1 / 0"
    report = notebook.check(f"V = {value}", prompt(X, "example(x=V)", body="{{ x.nope }}"), resource)
    notebook.run("del os.environ['SHOP_TOKEN']")
    assert report["errors"] == 2
    assert "a1B2" not in json.dumps(report)


def test_a_password_in_a_resources_uri_is_masked(notebook):
    report = notebook.check("from prompt_kit import *\n@kit.resource('pg://me:a1B2a1B2@db')\ndef a():\n    1 / 0")
    assert report["findings"][0]["subject"] == "pg://me:‹secret›@db"


@pytest.mark.parametrize(
    ("cells", "left"),
    [
        ([prompt("# check: ignore secret, missing-description", "x: str")], ["q"]),
        ([prompt("x: str", body="{# check: ignore missing-description #}\n{{ x }}")], ["q"]),
        ([function("z", "return z  # check: ignore missing-description")], ["q"]),
        (["# check: ignore missing-description everywhere", prompt("x: str")], []),
    ],
)
def test_a_comment_turns_a_rule_off(notebook, cells, left):
    report = notebook.check(*cells, "%%prompt q\nHello")
    assert [each["subject"] for each in report["findings"]] == left
    assert report["ignored"] == 2 - len(left)


def test_the_notebooks_report_is_text_and_only_strict_fails_the_cell(notebook):
    shown = notebook.run(prompt("x: Literal['<b>\\x1b']  # X", body="{{ x.nope }}<img src=a>"), "%prompt check")
    assert "&lt;img src=a&gt;" in shown.html
    assert "<img" not in shown.html
    assert "\x1b" not in shown.text
    assert shown.text.endswith("Failed: 1 error.")
    assert "check failed" in notebook.fails("%prompt check --strict")


def test_a_check_of_nothing_is_no_pass(notebook):
    assert "nothing to check" in notebook.fails("%prompt check")


def test_the_commands_exit_status(folder, capsys):
    path = write_notebook(folder / "a.ipynb", prompt("x: Literal['a', 'b']"))
    status, printed, _ = command(capsys, "check", path)
    assert status == 0
    assert "warning [missing-description] p" in printed
    assert "Checked 1 prompt, 0 resources: 0 examples, 1 source, 2 completions, 2 renders." in printed
    status, printed, _ = command(capsys, "check", path, "--strict", "--json")
    assert (status, json.loads(printed)["warnings"]) == (1, 1)
    status, _, complaint = command(capsys, "check", path, "--client", "gemini")
    assert (status, "Did you mean gemini-cli?" in complaint) == (2, True)
