import pandas as pd
import pytest

from prompt_kit.runtime.collection import handlers_of
from prompt_kit.runtime.errors import DefinitionError, Fault


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{{ '<a> & \"b\"' }}", '<a> & "b"'),
        ("[{{ none }}|{{ none ~ 'x' }}|{{ none | upper }}|{{ 'a' if false }}]", "[|x||]"),
        ("{{ [1, 'a', [2, 3]] }}; {{ 'ab' | map('upper') }}", "1, 'a', [2, 3]; A, B"),
        ("{{ {'z': 'é <b>', 'a': 1} | tojson }}", '{"z": "é <b>", "a": 1}'),
        ("{{ {'a': {'b': 1}} | tojson(indent=1) }}", '{\n "a": {\n  "b": 1\n }\n}'),
        ("# Title {#anchor} and ${#a[@]} #}", "# Title {#anchor} and ${#a[@]} #}"),
        ("a{# gone #}b{#- gone -#} c{#\ngone #}d", "abcd"),
        ("{{ '}} %} {# x' }}", "}} %} {# x"),
        ("{{ 'x' | fence }}", "```\nx\n```"),
        ("{{ 'a ```` b\\n' | fence('md') }}", "`````md\na ```` b\n`````"),
        ("{{ 'x' | fence('a`\\nb') }}", "```a b\nx\n```"),
        ("a\n  {% if true %}  \n  b\n\t{% endif %}\nc", "a\n  b\nc"),
        ("a\n {# note #}\nb\n{# two\nlines #}\nc", "a\nb\nc"),
        ("a\n{% set x = [\n1] %}\nb", "a\nb"),
        ("a{% if true %} b{% endif %}\nc {# note #}\nd", "a b\nc \nd"),
        ("  {% if true %}a{% endif %}\nb", "  a\nb"),
        ("a\n{% raw %}\n{{ x }} {# y #}\n  {% if %}\n{% endraw %}\nb", "a\n{{ x }} {# y #}\n  {% if %}\nb"),
        ("a {% raw %}{{{% endraw %}\nb", "a {{\nb"),
        ("a \n {%- if true -%} \n b {{- 1 -}}\n c{% endif %}", "ab1c"),
        ("\n \n\t\n  a  \n\n\n b \t\n  \n", "  a  \n\n\n b \t"),
        ("a\r\nb\rc\u2028d\x0c.", "a\r\nb\rc\u2028d\x0c."),
        ("a\r\n{% if true %}\r\nb\r\n{% endif %}\r\n", "a\r\nb"),
    ],
)
def test_what_a_template_gives(text, template, expected):
    assert text(template) == expected


def test_roles_start_messages_and_empty_ones_are_dropped(render):
    template = "{% user %}\n\n{% assistant %}\nA\n{% assistant %}B{% user %}\n \n{% user %}\nC"
    assert render(template) == [("assistant", "A"), ("assistant", "B"), ("user", "C")]


@pytest.mark.parametrize(
    "template",
    [
        "Q{% if true %}{% assistant %}{% endif %}A",
        "{% for text in 'QA' %}{% if loop.last %}{% assistant %}{% endif %}{{ text }}{% endfor %}",
        "Q{% include 'answer' %}",
        "{% macro m(x) %}{% assistant %}{{ x }}{% endmacro %}Q{{ m('A') }}",
        "{% macro m() %}Q{{ caller() }}{% endmacro %}{% call m() %}{% assistant %}A{% endcall %}",
        "{% set turn %}{% include 'answer' %}{% endset %}Q{{ turn }}",
        "{% from 'macros' import reply %}Q{{ reply('A') }}",
        "{% import 'macros' as m %}Q{{ m.reply('A') }}",
        "{% extends 'base' %}{% block rest %}{{ super() }}A{% endblock %}",
    ],
)
def test_tags_survive_every_construct(kit, render, template):
    kit.add_partial("answer", "{% assistant %}\nA\n")
    kit.add_partial("macros", "{% macro reply(x) %}{% assistant %}{{ x }}{% endmacro %}")
    kit.add_partial("base", "Q{% block rest %}{% assistant %}{% endblock %}")
    assert render(template) == [("user", "Q"), ("assistant", "A")]


@pytest.mark.parametrize(
    "use",
    [
        "{{ m() | trim }}",
        "{{ m() ~ 'x' }}",
        "{% filter upper %}{{ m() }}{% endfilter %}",
        "{{ [m()] }}",
        "{{ m() | e }}",
    ],
)
def test_nothing_flattens_tags_silently(render, use):
    with pytest.raises(Fault, match="would drop the role"):
        render("{% macro m() %}{% assistant %}A{% endmacro %}" + use)


@pytest.mark.parametrize(
    ("partial", "template", "expected"),
    [
        ("P\n", "a {% include 'x' %} b", "a P b"),
        ("P", "a\n  {% include 'x' %}\nb", "a\n  P\nb"),
        ("P\n\n", "a\n{% include 'x' %}\nb", "a\nP\n\nb"),
        ("{% for n in [1, 2] %}\n- {{ n }}\n{% endfor %}\n", "{% include 'x' %}\nb", "- 1\n- 2\nb"),
        ("{{ 'value\\n' }}", "<{% include 'x' %}>", "<value\n>"),
        ("P", "a{% include 'nope' ignore missing %}{% include ['nope', 'x'] %}", "aP"),
    ],
)
def test_a_partial_loses_its_final_newline(kit, text, partial, template, expected):
    kit.add_partial("x", partial)
    assert text(template) == expected


@pytest.mark.parametrize(
    ("partial", "expected"),
    [
        ("a\n\n b\n", "\t a\n\n\t  b"),
        ("a\r\n\r\nb\r\n", "\t a\r\n\r\n\t b"),
        ("", ""),
        ("a\n  {% include 'inner' %}\nb", "\t a\n\t   c\n\t   1\n2\n\t b"),
        ("{% for n in 'ab' %}\n{{ n }}\n{% endfor %}", "\t a\n\t b"),
        ("{{ v }}\n{{ v ~ '\\n' }}a", "\t 1\n2\n\t 1\n2\na"),
        ("{% macro m() %}a\n{{ v }}\nb{% endmacro %}{{ m() }}", "\t a\n\t 1\n2\n\t b"),
        ("{% extends 'base' %}{% block b %}{{ super() }}\nc{% endblock %}", "\t a\n\t b\n\t c"),
    ],
)
def test_an_include_indents_the_partials_lines_and_leaves_values_whole(kit, text, partial, expected):
    kit.add_partial("x", partial)
    kit.add_partial("inner", "c\n{{ v }}")
    kit.add_partial("base", "{% block b %}a\nb{% endblock %}")
    kept = "{% set y %}\n\t {% include ['nope', 'x'] %}\n{% endset %}"
    template = kept + "<\n\t {% include 'x' %}\n{{ y }}  {% include 'nope' ignore missing %}>"
    assert text(template, globals={"v": "1\n2"}) == f"<\n{expected}\n{expected}\n  >"


def test_an_indent_goes_on_past_tags_and_stays_out_of_what_they_attach(kit, render):
    kit.add_partial("x", "a\n{% embed data='1\\n2' %}\n{% assistant %}\nb")
    first, (_, attached), last = render("  {% include 'x' %}\nc")
    assert (first, attached["resource"]["text"], last) == (("user", "  a"), "1\n2", ("assistant", "  b\nc"))


def test_a_dash_takes_the_indent_away(kit, text):
    kit.add_partial("x", "a\nb")
    assert text("<\n  {%- include 'x' %}\n  {% include 'nope' ignore missing %}\n>") == "<a\nb\n\n>"


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{% for x in 'abc' %}\n{% if x == 'b' %}\n  {% continue %}\n{% endif %}\n{{ x }}\n{% endfor %}", "a\nc"),
        ("{% for x in 'ab' %}{% for y in 'cd' %}{{ x }}{{ loop.length }}{% break %}{% endfor %}{% endfor %}", "a2b2"),
        ("{% for x in 'ab' %}{{ x }}{% break %}{% else %}none{% endfor %}", "a"),
        ("{% for x in 'ab' if x recursive %}{{ x }}{% continue %}{% else %}none{% endfor %}", "ab"),
        ("{% for x in 'ab' %}{{ x }}{% for y in [] %}{% else %}{% break %}{% endfor %}{% endfor %}", "a"),
        ("{% for x in [0, 1] %}{% if x %}{% set y = x %}{% else %}{% continue %}{% endif %}{{ y }}{% endfor %}", "1"),
    ],
)
def test_a_loop_can_break_and_continue(text, template, expected):
    assert text(template) == expected


def test_imported_macros_see_the_arguments_of_each_request(kit):
    kit.add_partial("macros", "{% set loud = who | upper %}{% macro hi() %}{{ loud }}{% endmacro %}")
    kit.add_template("p", "{% from 'macros' import hi %}{{ hi() }}")
    assert [kit.get("p", who="a").text, kit.get("p", who="b").text] == ["A", "B"]


@pytest.mark.parametrize(
    ("template", "names"),
    [
        ("{{ b }}{{ a }}{{ b }}", ["b", "a"]),
        ("{{ a }}{% include 'x' %}{{ c }}", ["a", "inner", "c"]),
        ("{% set inner = 1 %}{% include 'x' %}", []),
        ("{% embed 'git://{repo}/{+path}{?n}' %}", ["repo", "path", "n"]),
        ("{{ range }} {{ namespace.x }} {{ dict(a=b) }}", ["range", "namespace", "b"]),
        ("{% if a %}{% set n = 1 %}{% elif b %}{% set n = 2 %}{% else %}{% set n = 3 %}{% endif %}{{ n }}", ["a", "b"]),
        ("{% if a %}{% set n = 1 %}{% endif %}{{ n }}", ["a", "n"]),
        ("{% set n = n + 1 %}", ["n"]),
        ("{% for x in xs if x > low %}{{ loop.index }}{% set y = x %}{% endfor %}{{ y }}", ["xs", "low", "y"]),
        ("{% macro m(a, b=c) %}{{ a }}{{ late }}{{ d }}{% endmacro %}{% set late = 1 %}{{ m(1) }}", ["c", "d"]),
        ("{% with a = b %}{{ a }}{% endwith %}", ["b"]),
        ("{% set ns = namespace(n=0) %}{% set ns.n = step %}", ["step"]),
        ("{% extends 'base' %}{% block body %}{{ own }}{% endblock %}", ["top", "own"]),
        ("{% extends 'base' %}{% block body %}{{ super() }}{% endblock %}", ["top", "default"]),
        ("{% include 'loop' %}", ["again"]),
    ],
)
def test_arguments_are_inferred_in_order_of_first_use(kit, template, names):
    kit.add_partial("x", "{{ inner }}")
    kit.add_partial("base", "{{ top }}{% block body %}{{ default }}{% endblock %}")
    kit.add_partial("loop", "{% if again %}{% include 'loop' %}{% endif %}")
    kit.add_template("p", template)
    listed = handlers_of(kit).request("prompts/list")["prompts"][0]["arguments"]
    assert listed == [{"name": name, "required": True} for name in names]


@pytest.mark.parametrize("use", ["{{ table }}", "{{ table | fence }}", "{{ '' ~ table }}", "{{ table | indent }}"])
def test_a_pandas_table_is_whole(text, use):
    table = pd.DataFrame({f"column{n}": range(200) for n in range(40)})
    table["words"], table["lists"], table["exact"] = "w" * 300, [list(range(150))] * 200, 0.123456789012
    shown = text(use, globals={"table": table})
    assert "..." not in shown
    assert shown.count("w" * 300) == shown.count("148, 149]") == shown.count("0.123456789012") == 200
    assert "column20" in shown


def test_a_pandas_column_is_whole(text):
    column = pd.Series(["w" * 300] * 2000)
    assert text("{{ column }}", globals={"column": column}).count("w" * 300) == 2000
    assert text("{{ column.values }}", globals={"column": column}).count("w" * 300) == 2000


def test_an_async_functions_result_is_awaited(text):
    async def latest(n):
        return {"n": n}

    assert text("{{ latest(2).n }}", globals={"latest": latest}) == "2"


def test_the_sandbox_hides_internals(render):
    with pytest.raises(Fault, match="SecurityError"):
        render("{{ ''.__class__.__mro__ }}")


def test_an_undefined_attribute_is_an_error_at_its_line(render):
    with pytest.raises(Fault, match="UndefinedError") as caught:
        render("one\n{% if true %}\n{{ d.nope }}\n{% endif %}", globals={"d": {}})
    assert "line 3:\n    {{ d.nope }}" in caught.value.detail
    assert "jinja2/" not in caught.value.detail


@pytest.mark.parametrize(
    ("mistake", "fix"),
    [
        ("{% system %}", "user message"),
        ("{% enduser %}", "no end tag"),
        ("{% user 'hi' %}", "takes nothing"),
        ("{% asistant %}", "Did you mean {% assistant %}"),
        ("{% if x %}\n\nmore", "Add {% endif %}"),
        ("{% endif %}", "belongs to no open tag"),
        ("{% if x %}{% for a in b %}{% endif %}", "Add {% endfor %} first"),
        ("{{ x | fense }}", "Did you mean 'fence'"),
        ("{% if x %}{{ x | mine }}{% endif %}", "global mine"),
        ("style={{ color: 'red' }}", "{% raw %}"),
        ("{{ .Values.name }}", "{% raw %}"),
        ("{{ it's", "{% raw %}"),
        ("{{}}", "{% raw %}"),
        ("{{ a ? b }}", "{% raw %}"),
        ("{# never closed", "#}"),
        ("{% raw %} x", "{% endraw %}"),
        ("{% break %}", "outside a loop"),
        ("{% for a in b %}{% else %}{% continue %}{% endfor %}", "outside a loop"),
        ("{% for a in b %}{% macro m() %}{% break %}{% endmacro %}{% endfor %}", "the same template, macro"),
        ("{% for a in b %}{% filter upper %}{% break %}{% endfilter %}{% endfor %}", "block or filter"),
        ("{% for a in b %}{% break if a %}{% endfor %}", "{% if CONDITION %}{% break %}"),
        ("{% for a in b %}{% contineu %}{% endfor %}", "Did you mean {% continue %}"),
        ("{% embed %}", "one source"),
        ("{% embed docs://a %}", "in quotes"),
        ("{% embed 'a://b', file='c' %}", "one source"),
        ("{% embed fiel='a' %}", "Did you mean 'file'"),
        ("{% embed file=path %}", "within="),
        ("{% embed file='a' ~ path %}", "within="),
        ("{% embed file=path, within=folder %}", "written out"),
        ("{% embed file='/etc/hosts' %}", "relative"),
        ("{% embed 'a://{b' %}", "URI template"),
        ("{% link file='a' %}", "URI of a resource"),
        ("{% extends 'base' %}lost text", "{% block %}"),
    ],
)
def test_a_mistake_names_its_line_and_the_fix(kit, mistake, fix):
    with pytest.raises(DefinitionError) as caught:
        kit.add_template("p", "{# one #}\n{% set two = 2 %}\n" + mistake)
    assert fix in caught.value.problem
    assert f"line 3:\n    {mistake.splitlines()[0]}" in str(caught.value)


def test_a_missing_partial_is_named_with_its_line(kit, render):
    kit.add_partial("footer", "x")
    with pytest.raises(Fault, match="Did you mean 'footer'") as caught:
        render("a\n{% include 'foter' %}")
    assert "line 2" in caught.value.detail


def test_a_raw_template_is_not_parsed(text):
    assert text("{{ x }} {% system %}\n", raw=True) == "{{ x }} {% system %}"


def test_add_template_never_looks_for_a_header(text):
    assert text("x: int\n---\ny") == "x: int\n---\ny"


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


def test_a_slice_of_two_axes_gets_its_fix(kit):
    with pytest.raises(DefinitionError, match=r"(?s)only one axis.*line 2"):
        kit.add_template("p", "One\n{{ a[:, 0] }}")


def test_a_huge_power_is_refused_before_it_is_computed(text):
    assert text("{{ (2 ** 1000).bit_length() }}") == "1001"
    with pytest.raises(Fault, match="over the limit of 100,000 bits"):
        text("{{ (2 ** 200000).bit_length() }}")


def test_an_example_may_give_the_argument_of_a_partial_that_comes_later(kit):
    kit.add_template("p", "{% include 'later' %}", examples=[{"b": "x"}])
    with pytest.raises(DefinitionError, match="An example gives 'b', which is not an argument"):
        kit.add_template("q", "{{ a }}", examples=[{"b": "x"}])
