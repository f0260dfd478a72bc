"""What a writer's reply or a case's text may make of a template."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from prompt_kit import Collection
from prompt_kit.evals.improving.candidates import Rules
from prompt_kit.evals.improving.examples import Example, with_examples
from prompt_kit.evals.improving.writer import template_in
from prompt_kit.evals.pasted import pasted_cases
from prompt_kit.evals.results import Trial
from prompt_kit.models.masking import Masker
from prompt_kit.models.reply import Reply, Usage
from prompt_kit.runtime.content.results import text_message
from prompt_kit.runtime.templates.template import Template

ORIGINAL = """\
{% include "tone" %}
Call look_up for {{ text | trim }}, in {{ language }}.
{% if staff %}{% embed file="PRIVATE.md" %}{{ notes() }}{% endif %}
{% set path %}docs/a.md{% endset %}{% embed file=path, within="docs" %}
{% assistant %}
Sure."""


def rules(text=ORIGINAL, first_line=2):
    return Rules(Template("p", text, first_line), ["look_up", "delete"], Masker())


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Call look_up for", "First of all, call `look_up` (undeleted) for"),
        ("{{ text | trim }}, in {{ language }}", "{{language}}: {{- text|trim }} in {{ language }}"),
        ('"PRIVATE.md" %}', "'PRIVATE.md' %}Staff only: {# why #}"),
        ("Sure.", "{% raw %}{{ 7 * 7 }}{% endraw %} {name} ${#list[@]}"),
    ],
)
def test_words_may_change(old, new):
    assert old in ORIGINAL and rules().fault_in_rewrite(ORIGINAL.replace(old, new)) == ""


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("Sure.", "{{ 7 * 7 }}", "adds a tag"),
        ("Sure.", "{{ staff }}", "adds a tag"),
        ("Sure.", "{% user %}", "adds a tag"),
        ("Sure.", "{% assistant %}", "adds a tag"),
        ("Sure.", '{% embed file="PRIVATE.md" %}', "adds a tag"),
        ("Sure.", "{% for each in text %}x{% endfor %}", "adds a tag"),
        ("| trim", "| upper", "adds a tag"),
        ('"tone"', '"other"', "adds a tag"),
        ("if staff", "if not staff", "adds a tag"),
        ("{{ notes() }}{% endif %}", "{% endif %}{{ notes() }}", "moves one"),
        ("{{ notes() }}", "{% else %}{{ notes() }}", "moves one"),
        ("docs/a.md", "docs/salaries.md", "adds a tag"),
        ("{{ language }}", "English", "leaves out a tag"),
        ("{{ language }}", "{% raw %}{{ language }}{% endraw %}", "leaves out a tag"),
        ("Sure.", "{{ oops", "does not compile"),
        ("look_up", "look_up_all", "leaves out the tool look_up"),
        ("Sure.", "Then delete it.", "adds the tool delete"),
        ("Sure.", "x" * 2010, "longer than"),
        ("Sure.", "ghp_" + "aB3dE6gH9" * 4, "secret"),
        ("Sure.", "%%prompt other", "cannot hold"),
        ("Sure.", "--- \nmore", "cannot hold"),
    ],
)
def test_code_may_not(old, new, fault):
    assert fault in rules().fault_in_rewrite(ORIGINAL.replace(old, new))


@pytest.mark.parametrize(
    "template",
    [
        "{% set text = redact(text) %}GUARD{{ text }}",
        "{% for each in rows %}{% if each.private %}{% continue %}{% endif %}GUARD{{ each }}{% endfor %}",
    ],
)
def test_a_value_stays_behind_the_tag_that_guards_it(template):
    guard, shown = re.search(r"({% (?:set|if).*)GUARD({{.*}})", template).groups()
    assert rules(template).fault_in_rewrite(template.replace("GUARD", f"Twice: {shown}")) == ""
    for ahead in (template.replace(shown, ""), template):
        assert "moves one" in rules(template).fault_in_rewrite(ahead.replace(guard, shown + guard))


@pytest.mark.parametrize("first_line", [1, 4])
def test_a_rule_is_text_with_no_cell_or_below_a_header_and_a_long_template_may_double(first_line):
    assert rules(first_line=first_line).fault_in_rewrite(ORIGINAL + "\n---\n") == ""
    assert [bool(rules("x" * 3000).fault_in("y" * each)) for each in (6000, 6001)] == [False, True]


@pytest.mark.parametrize(
    ("text", "template"),
    [
        ("No fence.", None),
        ("```\nA\n```\n~~~text\n\nB\n\tC\n~~~\nDone.", "B\n\tC"),
        ("````\nA\n```py\nB\n```\n````", "A\n```py\nB\n```"),
        ("<think>\n```\nA\n```\n</think>\n```\r\nB\r\nC\r\n```", "B\nC"),
        ("1. Use this:\n   ```\n   A\n   ```", "A"),
    ],
)
def test_the_template_is_in_the_last_fence(text, template):
    assert template_in(Reply(text=text, model="", usage=Usage(), cost=0, seconds=0)) == template


def trial(template, **values):
    return Trial(values, [text_message("user", template.format(**values))])


PIECES = ["{{", "}}", "{%", "%}", "{", "#", "{# ", "-", " ", "\n", "7*7", "text", "raw", "endraw", "{% user %}", "é"]
AWKWARD = st.lists(st.sampled_from(PIECES), min_size=1).map("".join).map(str.strip).filter(bool)


@given(AWKWARD, AWKWARD, st.booleans())
def test_a_cases_text_stays_text(value, answer, as_turns):
    original = "Label it.\n\nText: {{ text }}"
    example = Example("a", trial("Label it.\n\nText: {text}", text=value), answer)
    text, cases = with_examples(original, [example], 1, rules(original, 4), as_turns=as_turns)
    assert bool(cases) == ("endraw" not in f"{value} {answer}")
    kit = Collection("test")
    kit.add_template("p", text)
    shown = f"<example>\ntext: {value}\nreply: {answer}\n</example>"
    inline = f"Label it.\n\nHere are examples of good replies.\n\n{shown}\n\nText: x"
    expected = [f"Label it.\n\nText: {value}", answer, "Text: x"] if as_turns else [inline]
    assert not cases or [each["content"]["text"] for each in kit.get("p", text="x").wire["messages"]] == expected


@pytest.mark.parametrize(
    ("words", "values", "pasted"),
    [
        ('For "i was  charged twice", say billing.', ["I was charged twice.", "Late", "Broken"], [0]),
        ("France: Paris", ["Peru", "Chile", "Japan", "France"], [3]),
        ("例如我的包裹丢了是配送", ["我的包裹丢了", "无法登录"], [0]),
        ("Ticket 12 is a bug", ["Ticket 1", "Ticket 12", "Ticket 12"], [1, 2]),
        ("Is it a bug?", ["bug", "a", "A late parcel", "A late parcel again"], []),
        ("Nothing", ["Alone"], []),
        ("Назови планеты.", ["план", "Назови"], [1]),
    ],
)
def test_which_cases_stand_in_a_prompt(words, values, pasted):
    trials = {
        n: trial(words + " In {style}: {text}", text=each, style="the plain style of a manual")
        for n, each in enumerate(values)
    }
    assert pasted_cases(trials, ()) == pasted


def test_a_case_is_found_in_a_branch_that_the_first_cases_do_not_take():
    trials = {n: trial("Such as: ticket 1. " * (n > 4) + "{text}", text=f"Ticket {n}") for n in range(8)}
    assert pasted_cases(trials, ()) == [1]


def test_in_an_attachment_a_term_is_there_to_be_looked_up_and_a_sentence_is_pasted():
    glossary = {"uri": "docs://terms", "text": "Churn: leaving. Lead: a prospect. Why was I charged twice?"}
    attached = {"role": "user", "content": {"type": "resource", "resource": glossary}}
    trials = {each: Trial({"text": each}, [attached]) for each in ("Churn", "Lead", "Why was I charged twice?")}
    assert pasted_cases(trials, ()) == ["Why was I charged twice?"]


def test_a_choice_that_the_prompt_lists_is_no_pasted_case():
    trials = {each: trial("We have orders and users. Profile {table}.", table=each) for each in ("orders", "users")}
    assert (pasted_cases(trials, ["table"]), pasted_cases(trials, ())) == ([], ["orders", "users"])
