"""An awaitable gives its value, and a function is never sent."""

from functools import cache, partial

import pytest

from prompt_kit.runtime.errors import Fault


async def later(value):
    return value


class Awaitable:
    def __await__(self):
        return later(7).__await__()


class Pantry:
    @property
    async def jars(self):
        return 7

    @property
    async def shelves(self):
        yield 3
        yield 4

    def __getitem__(self, key):
        return later({"a": 7}[key]) if key == "a" else {}[key]


@pytest.mark.parametrize(
    "template",
    [
        *("{{ p.jars }}", "{{ p['jars'] }}", "{{ p.a }}", "{{ p['a'] }}", "{{ p | attr('jars') }}", "{{ p.jars * 1 }}"),
        *("{{ one }}", "{{ one + one - one }}", "{{ custom + 0 }}", "{{ d.k + 0 }}", "{{ d.get('k') + 0 }}"),
        *("{{ many }}", "{{ many | sum }}", "{{ many | first + 0 }}", "{{ many | join }}", "{{ many | max + 0 }}"),
        *("{{ (d | tojson)[6] }}", "{{ (d | string)[6] }}", "{{ '%d' % (one,) }}", "{{ '{0.jars}'.format(p) }}"),
        *("{{ [p] | map(attribute='jars') | sum }}", "{{ [p] | sum('jars') }}", "{{ [p] | join(attribute='jars') }}"),
        *("{{ ([p] | selectattr('jars', 'eq', 7) | first).jars }}", "{{ p.shelves | sum }}", "{{ stream | sum }}"),
        "{% for x in many if x > 1 %}{{ x + 0 }}{% endfor %}",
        "{% for k, v in d.items() %}{{ v + 0 }}{% endfor %}",
        "{% set a, b = [many, many] | sum(start=[]) %}{{ a + 0 }}",
    ],
)
def test_an_awaitable_gives_its_value_in_every_request(kit, template):
    one, stream = later(7), Pantry().shelves
    values = {"p": Pantry(), "one": one, "many": [one], "d": {"k": one}, "custom": Awaitable(), "stream": stream}
    kit.add_template("p", template, globals=values)
    assert kit.get("p").text == kit.get("p").text == "7"
    one.close()


def test_a_connection_is_not_awaited_to_call_its_methods(text):
    class Pool:
        def __await__(self):
            raise RuntimeError("It is open already.")

        async def __aenter__(self):
            return self

        async def count(self):
            return 7

    assert text("{{ pool.count() }}", globals={"pool": Pool()}) == "7"
    assert text("{{ pools.get('a').count() }}", globals={"pools": {"a": Pool()}}) == "7"


@pytest.mark.parametrize(
    "use",
    [
        *("'a' ~ F", "[F]", "{'a': [F]}", "{F: 1}", "[F] | join", "'ab' | join(F)", "', '.join([F])"),
        *(
            "'%s' % F",
            "'%r' % ([F],)",
            "'%(a)s' % {'a': F}",
            "'%s' | format(F)",
            "'{}'.format(F)",
            "'{!r}'.format([F])",
        ),
        *("'{0.copy}'.format(ad)", "F | tojson", "{'a': F} | tojson", "F | string", "F | upper", "F | fence"),
        *("'a' | fence(F)", "F | pprint", "F | safe", "F | forceescape", "F | urlize", "{'a': F} | urlencode"),
        *("{'a': F} | xmlattr", "'a' | replace('a', F)", "F | join", "F | length", "F | default(1)", "[F] | select"),
        *("{% embed data=F %}", "{% embed data=[F] %}", "{% embed F %}", "{% embed data='a', mime=F %}"),
        *(
            "{% set x = F %}{% embed 'a://{x}' %}",
            "{% for x in F %}{% endfor %}",
            "{% filter d(F, true) %}{% endfilter %}",
        ),
        "{% autoescape true %}{{ F }}{% endautoescape %}",
    ],
)
def test_a_method_never_becomes_text(render, use):
    template = (use if "{%" in use else f"{{{{ {use} }}}}").replace("F", "ad.copy")
    with pytest.raises(Fault, match=r'copy is a function.*\["copy"\]'):
        render(template, globals={"ad": {"copy": "Fresh bread"}})


@pytest.mark.parametrize("value", [partial(later), cache(later), [].__len__, str.upper])
def test_nor_does_any_other_kind_of_function(render, value):
    with pytest.raises(Fault, match="is a function"):
        render("{{ value }}", globals={"value": value})


def test_nor_does_a_macro(render):
    with pytest.raises(Fault, match=r"Call it: greet\("):
        render("{% macro greet() %}{% endmacro %}{{ greet }}")


def test_a_function_that_is_not_shown_does_no_harm(text):
    assert text("{{ '%(a)s' % d }}{{ '{a}'.format(**d) }}{{ d | length }}", globals={"d": {"a": 1, "f": len}}) == "112"
