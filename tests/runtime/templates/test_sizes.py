"""A number that sets a size is refused at a limit, and the deadline ends whatever else takes long."""

import itertools
import threading
from decimal import Decimal
from fractions import Fraction

import jinja2
import pytest
from jinja2.defaults import DEFAULT_FILTERS, DEFAULT_NAMESPACE
from programs import eventually

from prompt_kit.runtime.errors import DefinitionError, Fault
from prompt_kit.runtime.templates.sandbox import SANDBOX

VALUES = {"n": 10**12, "m": 100_000, "long": "a" * 2**21, "huge": Decimal("1e999999999"), "third": Fraction(1, 3)}
VALUES |= {"endless": itertools.repeat(1)}
TWICE = "{% for i in range(m) %}{% for j in range(m) %}BODY{% endfor %}{% endfor %}"
LOOP = "{% for i in range(m) %}{{ long }}{% endfor %}"


def growing(start, step, then=""):
    loop = f"{{% for i in range(m) %}}{{% set ns.x = {step} %}}{{% endfor %}}"
    return f"{{% set ns = namespace(x={start}) %}}{loop}{then}"


COSTLY_VALUES = [
    *("1.5 | round(n, 'floor')", "1.5 | round(precision=n, method='ceil')", "5 | round(-n)", "'a' | round(9, 'ceil')"),
    *("'a' | center(n)", "'a' | center(width=n)", "['a'] | map('center', n)", "'a' | indent(n)"),
    *("('a\\n' * m) | indent(m)", "[1] | tojson(indent=n)", "range(m) | tojson(m)", "[1] | batch(n, 0) | list"),
    *("[1] | slice(n) | list", "long | replace('a', long)", "long | replace('', long)"),
    "long.join(range(m) | map('string'))",
    *("range(m) | join(long)", "huge | int", "huge | round", "'%d' % huge", "'{:f}'.format(huge)"),
    *("'%*d' | format(n, 1)", "'%999999999999d' | format(1)", "'%.*f' % (n, 1.0)", "'%*s' % (-n, 1)"),
    "'%(a)999999999999s' % {'a': 1}",
    *("'{:{}}'.format(1, n)", "'{:.{}f}'.format(1.0, n)", "'{a:>{b}}'.format_map({'a': 1, 'b': n})"),
    *("('{:{}}' | safe).format(1, n)", "('a' | safe).center(n)", "'a'.center(n)", "'a'.ljust(n)", "'a'.rjust(n, '-')"),
    *("'1'.zfill(n)", "'a'['zfill'](n)", "'a'.encode().ljust(n)", "('a' | attr('zfill'))(n)", "'\\t'.expandtabs(n)"),
    *("'\\t'.expandtabs(tabsize=n)", "long.replace('a', long)", "m.to_bytes(n, 'big')", "m.to_bytes(length=n)"),
    *("'a' * n", "n * [1]", "[long] * m", "2 ** n", "2 ** 50000", "third ** -n", "range(n)", "endless | list"),
    "('a\\n' * m) | indent(long)",
]
COSTLY_TEMPLATES = [
    *(LOOP, TWICE.replace("BODY", "{% user %}a")),
    *(f"{{% set x %}}{LOOP}{{% endset %}}", f"{{% filter length %}}{LOOP}{{% endfilter %}}"),
    f"{{% macro f() %}}{LOOP}{{% endmacro %}}{{{{ f() }}}}",
    f"{{% macro f() %}}{{{{ caller() }}}}{{% endmacro %}}{{% call f() %}}{LOOP}{{% endcall %}}",
    f"{{{{ self.b() | length }}}}{{% block b %}}{LOOP}{{% endblock %}}",
    "{% set x %}{% for i in range(m) %}{% user %}{{ long ~ i }}{% endfor %}{% endset %}",
    "{% macro f(s) %}{{ f(s ~ s) }}{% endmacro %}{{ f('a') }}",
    *(growing("'a'", step) for step in ("ns.x ~ ns.x", "[ns.x, ns.x] | join")),
    growing("3", "ns.x * ns.x"),
]


@pytest.mark.parametrize("template", [f"{{{{ {each} }}}}" for each in COSTLY_VALUES] + COSTLY_TEMPLATES)
def test_a_costly_template_is_refused_before_its_deadline(render, template):
    with pytest.raises(Fault, match=r"(over|beyond) the limit of") as caught:
        render(template, globals=VALUES)
    assert "line 1" in caught.value.detail


def test_a_macro_that_never_stops_calling_itself_fails_at_its_line(render):
    with pytest.raises(Fault, match="RecursionError") as caught:
        render("{% macro f(k) %}{{ f(k - 1) }}{% endmacro %}{{ f(1) }}")
    assert "line 1" in caught.value.detail


def test_all_that_jinja_offers_is_classed():
    assert DEFAULT_FILTERS.keys() - SANDBOX.filters.keys() == set(), "Class each in templates/filters.py."
    assert DEFAULT_NAMESPACE.keys() == {"range", "lipsum", "dict", "cycler", "joiner", "namespace"}


@pytest.mark.parametrize(
    "expression",
    [
        "[2.567 | round(2, 'floor'), 1234 | round(-2), 2.5 | round(10 ** 12)] | pprint",
        "['12' | int, 'ff' | int(base=16)] | pprint",
        "words | center(40) ~ words | indent(2, true) ~ words | indent('> ') ~ words | wordwrap(5, wrapstring='/')",
        "words | truncate(9) ~ words | title ~ words | replace('o', 0, 1) ~ words | trim('o') ~ words | wordcount",
        "'<b>see</b> www.a.com' | urlize(target='t') ~ '<b>a</b>' | striptags ~ {'a': 'b c'} | urlencode",
        "{'a': 1, 'b': none, 'c': rows[0].nope} | xmlattr ~ '<' | safe | forceescape ~ 1500 | filesizeformat",
        "[range(5) | batch(2, 0) | list, range(5) | slice(2, 0) | list] | pprint",
        "[rows | groupby('n'), rows[0] | dictsort] | pprint",
        "[rows | sum('n'), [[1], [2]] | sum(start=[]), rows | max(attribute='n')] | pprint",
        "['aAb' | unique | list, 'aAb' | unique(true) | list, (rows * 2) | unique(attribute='n') | list] | pprint",
        "[dict(range(4) | batch(2)), dict(rows[0], b=2), {}.fromkeys([2 ** 70, (1, 2)] | select, 0)] | pprint",
        "[words.startswith(('x', 'n'), 1), words.endswith('e'), [1, 2].pop(0), rows[0].get((1,), 2)] | pprint",
        "[rows | last, 'ab' | reverse] | pprint",
        "rows | selectattr('n', 'odd') | map(attribute='n') | list | pprint ~ none | map('upper') | list | pprint",
        "'%5s|%-5d|%.2f|%%|%*d|%.999999999s' % ('a', 1, 2, 3, 4, 'b') ~ '%(n)03d' % rows[0] ~ '%s' % rows[0]",
        "'{:>5}|{n:,}|{!r}|{:.{}}'.format('a', 'b', 'abc', 999999999, n=1234) ~ '{n}'.format_map(rows[0])",
        "('<{}>' | safe).format('&') ~ ('<%s>' | safe) % '&' ~ ('<' | safe) + '<' ~ (', ' | safe).join(['<', '>'])",
        "words.zfill(30) ~ '\\t'.expandtabs(2) ~ '-'.join(words.split(maxsplit=1)) ~ words.translate({111: '00'})",
        "[7 // 2, 7 % 2, 2 ** -1, 2 * 1.5, [1] * 2 + [2], (1,) + (2,), 2 in range(3), 'o' not in words] | pprint",
        "[words[1:3], 'a' is lower, 4 is divisibleby 2, 1 is in [1], dict(a=1), {}.fromkeys('ab')] | pprint",
    ],
)
def test_an_ordinary_use_gives_what_jinja_gives(text, expression):
    template, values = f"<{{{{ {expression} }}}}>", {"words": "one two\nthree", "rows": [{"n": 1}, {"n": 2}]}
    assert text(template, globals=values) == jinja2.Template(template).render(values)


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        (growing("''", "ns.x ~ 'a' * 50 if i < 8000 else ns.x", "{{ ns.x | length }}"), "400000"),
        (growing("[]", "ns.x + [i] if i < 8000 else ns.x", "{{ ns.x | length }}"), "8000"),
        ("{% for i in range(1500) %}{% for j in range(1500) %}{% endfor %}{% endfor %}done", "done"),
        ("{% for i in range(1000) %}{% for j in range(m) %}{% break %}{% endfor %}{% endfor %}done", "done"),
        ("{% for i in range(1500) %}{% for j in range(1500) %}x{% endfor %}{% endfor %}", "x" * 1500**2),
        (growing("{}", "dict(ns.x, **{'k' ~ i: i}) if i < 3000 else ns.x", "{{ ns.x | length }}"), "3000"),
        ("{{ ('word ' * m) | wordwrap | indent | title | length > m }}", "True"),
    ],
    ids=range(7),
)
def test_a_large_ordinary_job_fits(text, template, expected):
    assert text(template, globals=VALUES) == expected


def test_a_small_result_may_be_cut_from_a_long_text(kit, text):
    kit.limits.result_bytes = 200
    assert text("{{ (long ~ 'b') | upper | truncate(5, true) }}", globals=VALUES) == "AA..."


@pytest.mark.parametrize(
    "template",
    [
        *(TWICE.replace("BODY", body) for body in ("", "{{ '' | trim }}", "{% continue %}")),
        "{% macro f(k) %}{% if k %}{{ f(k - 1) }}{{ f(k - 1) }}{% endif %}{% endmacro %}{{ f(60) }}",
        "{% set l = [1] %}{% for i in l %}{{ l.append(i) }}{% endfor %}",
    ],
)
def test_the_deadline_ends_a_long_loop_and_its_thread(kit, render, template):
    kit.limits.render_seconds, threads = 0.5, []
    note = {"note": lambda: threads.append(threading.current_thread())}
    with pytest.raises(Fault, match="timeout, at the limit"):
        render("{{ note() }}" + template, globals=VALUES | note)
    assert eventually(lambda: not threads[0].is_alive())


def test_there_is_no_limit_on_steps(kit):
    with pytest.raises(DefinitionError, match="There is no limit 'template_steps'"):
        kit.limits.template_steps = 100
