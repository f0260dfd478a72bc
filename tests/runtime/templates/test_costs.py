"""No number and no text makes a template slow or large: it is refused at a limit first."""

import sys
from decimal import Decimal
from fractions import Fraction

import jinja2
import pytest
from jinja2.defaults import DEFAULT_FILTERS, DEFAULT_NAMESPACE, DEFAULT_TESTS

from prompt_kit.runtime.errors import Fault
from prompt_kit.runtime.templates.sandbox import SANDBOX

VALUES = {"n": 10**12, "m": 100_000, "long": "a" * 2**21, "huge": Decimal("1e999999999"), "third": Fraction(1, 3)}
VALUES |= {"alike": range(0, 60_000 * sys.hash_info.modulus, sys.hash_info.modulus), "a_set": frozenset()}
TWICE = "{% for i in range(m) %}{% for j in range(m) %}BODY{% endfor %}{% endfor %}"
LOOP = "{% for i in range(m) %}{{ long }}{% endfor %}"


def growing(start, step, then=""):
    loop = f"{{% for i in range(m) %}}{{% set ns.x = {step} %}}{{% endfor %}}"
    return f"{{% set ns = namespace(x={start}) %}}{loop}{then}"


COSTLY_VALUES = [
    *("1.5 | round(n, 'floor')", "1.5 | round(precision=n, method='ceil')", "5 | round(-n)", "'a' | round(9, 'ceil')"),
    *("'a' | center(n)", "'a' | center(width=n)", "['a'] | map('center', n)", "range(m) | map('center', m) | list"),
    *("'a' | indent(n)", "('a\\n' * m) | indent(m)", "('a\\u2028' * m) | indent(long)", "[1] | tojson(indent=n)"),
    *("range(m) | tojson(m)", "[1] | batch(n, 0) | list", "[1] | slice(n) | list", "lipsum(n)"),
    *("lipsum(1, max=n)", "long | replace('a', long)", "long | replace('', long)", "long | join(long)"),
    *("range(m) | join(long)", "long | wordwrap(1)", "long | wordwrap", "('a ' * m) | wordwrap(1, wrapstring=long)"),
    *("(')' * m ~ 'a)') | urlize", "('a.com ' * m) | urlize(target=long)", "('a ' * m * 100) | title"),
    *("('<a> ' * m * 50) | striptags", "('a ' * m * 100) | wordcount", "long | trim('b' * m ~ 'a')"),
    *("([[1] * 20] * m) | sum(start=[])", "(long * 8) | list", "range(m) | sort(attribute='real,' * m ~ 'real')"),
    *("('f' * m) | int(base=16)", "huge | int", "huge | round", "'%d' % huge", "'{:f}'.format(huge)"),
    *("'%*d' | format(n, 1)", "'%999999999999d' | format(1)", "'%.*f' % (n, 1.0)", "'%*s' % (-n, 1)"),
    *("('%(a)s' * m) % {'a': long}", "'%(a)999999999999s' % {'a': 1}", "'%999999999999d'.encode() % 1"),
    *("'%999999999999d' is odd", "'%999999999999d' is even", "'%999999999999d' is divisibleby 3"),
    *("'{:{}}'.format(1, n)", "'{:.{}f}'.format(1.0, n)", "('{0}' * m).format(long)", "2 ** 50000"),
    *("'{a:>{b}}'.format_map({'a': 1, 'b': n})", "('{:{}}' | safe).format(1, n)", "('a' | safe).center(n)"),
    *("'a'.center(n)", "'a'.ljust(n)", "'a'.rjust(n, '-')", "'1'.zfill(n)", "'a'['zfill'](n)", "'a'.encode().ljust(n)"),
    *("('a' | attr('zfill'))(n)", "'\\t'.expandtabs(n)", "'\\t'.expandtabs(tabsize=n)", "long.replace('a', long)"),
    *("long.join(long[:m])", "long.translate({97: long})", "long.rfind('ab' ~ 'a' * m)", "long.strip('b' * m ~ 'a')"),
    *("long.rsplit('ab' ~ 'a' * m)", "('ab ' * m * 100).split()", "('ab\\n' * m * 100).splitlines()"),
    *("long.encode('punycode')", "m.to_bytes(n, 'big')", "m.to_bytes(length=n)", "m.from_bytes(long.encode())"),
    *("'a' * n", "n * [1]", "[long] * m", "[range(m)] * m", "2 ** n", "third ** -n", "range(n)"),
    *("('a ' * m * 20) | title", "('a\\u2003' * m * 20) | title", "alike | unique | list", "{}.fromkeys(alike)"),
    *("alike | batch(1) | unique(attribute=0) | list", "dict(alike | batch(2))", "namespace(alike | batch(2))"),
    *("{}.update(alike | batch(2))", "a_set.union(alike)", "a_set.issubset(alike | select)"),
]
COSTLY_TEMPLATES = [
    *(TWICE.replace("BODY", body) for body in ("", "{% continue %}", "{% if j > m %}{% break %}{% endif %}")),
    *(TWICE.replace("BODY", body) for body in ("{% user %}a", "{% embed data='' %}", "{% include 'empty' %}")),
    *(f"{{% set x %}}{LOOP}{{% endset %}}", f"{{% filter length %}}{LOOP}{{% endfilter %}}"),
    f"{{% macro f() %}}{LOOP}{{% endmacro %}}{{{{ f() }}}}",
    f"{{% macro f() %}}{{{{ caller() }}}}{{% endmacro %}}{{% call f() %}}{LOOP}{{% endcall %}}",
    f"{{{{ self.b() | length }}}}{{% block b %}}{LOOP}{{% endblock %}}",
    "{% set x %}{% for i in range(m) %}{% user %}{{ long ~ i }}{% endfor %}{% endset %}",
    "{% macro f(k) %}{% if k %}{{ f(k - 1) }}{{ f(k - 1) }}{% endif %}{% endmacro %}{{ f(60) }}",
    "{% macro f(k) %}{{ f(k - 1) }}{% endmacro %}{{ f(n) }}",
    "{% macro f(s) %}{{ f(s ~ s) }}{% endmacro %}{{ f('a') }}",
    "{% for i in range(m) recursive %}{{ loop(range(m)) }}{% endfor %}",
    *(growing("'a'", step) for step in ("ns.x ~ ns.x", "ns.x + ns.x", "'%s%s' % (ns.x, ns.x)", "[ns.x, ns.x] | join")),
    *(growing("'\"'", step) for step in ("ns.x | tojson", "ns.x | replace('\"', '\"\"')", "ns.x.encode().hex()")),
    *(growing("[1]", step) for step in ("ns.x + ns.x", "ns.x + [long ~ i]", "ns.x.extend(ns.x) or ns.x")),
    *(growing("3", "ns.x * ns.x"), growing("0", "long | upper"), growing("[]", "[ns.x]", "{{ ns.x }}")),
    growing("[]", "[ns.x, ns.x] if i < 60 else ns.x", "{{ ns.x | tojson }}"),
    "{% set l = [] %}{% for i in range(m) %}{{ l.append(long ~ i) }}{% endfor %}",
    "{% set l = [1] %}{% for i in l %}{{ l.append(i) }}{% endfor %}",
    *(
        f"{{% set d, l = {{}}, [0] * m %}}{{% for i in alike %}}{{{{ {each} }}}}{{% endfor %}}"
        for each in (
            *("long.startswith(long)", "long.endswith(('b', long))", "'a'.startswith(('b',) * 99)", "l.pop(0)"),
            *("d.get(long)", "d.pop(long, 0)", "d.setdefault(i)", "d.update({i: 0})", "d.update({(0, i): 0})"),
        )
    ),
    "{% for i in range(m) %}{{ 'b' in long }}{% endfor %}",
]


@pytest.mark.parametrize("template", [f"{{{{ {each} }}}}" for each in COSTLY_VALUES] + COSTLY_TEMPLATES)
def test_a_costly_template_is_refused_before_its_deadline(kit, render, template):
    kit.add_partial("empty", "")
    if template in COSTLY_TEMPLATES:
        kit.limits.template_steps = 250_000  # It only shortens the test.
    with pytest.raises(Fault, match=r"(over|beyond) the limit of") as caught:
        render(template, globals=VALUES)
    assert "line 1" in caught.value.detail


def test_all_that_jinja_offers_is_classed():
    assert DEFAULT_FILTERS.keys() - SANDBOX.filters.keys() == set(), "Class each in templates/filters.py."
    assert DEFAULT_TESTS.keys() == SANDBOX.tests.keys(), "Class each in templates/filters.py."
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
        ("{% for i in range(1000) %}{% for j in range(1000) %}{% endfor %}{% endfor %}done", "done"),
        ("{% for i in range(1000) %}{% for j in range(m) %}{% break %}{% endfor %}{% endfor %}done", "done"),
        ("{% for i in range(9000) if long.startswith('b') %}{% endfor %}done", "done"),
        ("{{ (range(2 ** 64, 2 ** 64 + 9000) | list + [2 ** 64] * 9000) | unique | list | length }}", "9000"),
        (growing("{}", "dict(ns.x, **{'k' ~ i: i}) if i < 3000 else ns.x", "{{ ns.x | length }}"), "3000"),
        ("{{ ('word ' * m) | wordwrap | indent | title | length > m }}", "True"),
    ],
)
def test_a_large_ordinary_job_fits(text, template, expected):
    assert text(template, globals=VALUES) == expected


def test_a_small_result_may_be_cut_from_a_long_text(kit, text):
    kit.limits.result_bytes = 200
    assert text("{{ (long ~ 'b') | upper | truncate(5, true) }}", globals=VALUES) == "AA..."


def test_the_steps_are_a_limit_that_the_author_sets_for_each_request(kit):
    kit.add_template("p", "{% for i in range(n) %}{% endfor %}done", arguments={"n": int})
    kit.limits.template_steps = 100
    with pytest.raises(Fault, match=r"limit of 100 steps.*kit\.limits\.template_steps"):
        kit.get("p", n=101)
    assert kit.get("p", n=90).text == kit.get("p", n=90).text == "done"
