"""A skill says what its prompt does, and its text stays text."""

import datetime
import re
from typing import Annotated, Literal

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from skills_ref import validate

from prompt_kit import Collection, Text, later, one_of
from prompt_kit.runtime.collection import handlers_of
from prompt_kit.runtime.errors import DefinitionError
from prompt_kit.skills.skill import NoSkill, skill_of, skill_through_tool


def made(kit, template, name="p", **options):
    kit.add_template(name, template, **options)
    return skill_of(handlers_of(kit).registry.prompts[name], handlers_of(kit))


def front_matter(skill):
    return yaml.safe_load(re.match(r"(?s)---\n(.*?\n)---\n", skill.text)[1])


EXPLAIN = {
    "description": "Explain a topic.",
    "arguments": {"topic": Annotated[str, "What to explain"], "level": (Literal["novice", "expert"], "novice")},
}


def test_it_names_its_arguments_and_reads_well_whether_or_not_the_client_fills_them_in(kit):
    skill = made(kit, "Explain {{ topic }} to a {{ level }}.", "Explain_it", **EXPLAIN)
    assert skill.text == (
        "---\nname: explain-it\ndescription: Explain a topic.\nargument-hint: <topic> [level]\n"
        "disable-model-invocation: true\n---\n\n"
        "Take these values from the user's request, and ask for any that is required and missing.\n\n"
        "- {topic}: What to explain. Required.\n"
        '- {level}: Optional. One of "novice", "expert". The default is "novice".\n\n'
        "What the user typed after the command, if the client puts it here: $ARGUMENTS\n\n"
        "Then do as follows, with the values put in.\n\nExplain {topic} to a {level}.\n"
    )
    assert yaml.safe_load(skill.files["agents/openai.yaml"]) == {"policy": {"allow_implicit_invocation": False}}


def test_one_for_the_model_with_standard_keys_is_valid(kit, tmp_path):
    keys = {"auto": True, "license": "MIT", "allowed_tools": "Bash(git *)", "metadata": {"version": "1.0"}}
    skill = made(kit, "{{ topic }} {{ level }}", **EXPLAIN, skill=keys)
    (tmp_path / "p").mkdir()
    (tmp_path / "p/SKILL.md").write_text(skill.text)
    assert (validate(tmp_path / "p"), skill.files, front_matter(skill)["allowed-tools"]) == ([], {}, "Bash(git *)")


@pytest.mark.parametrize(
    ("template", "options", "ending"),
    [
        ("Costs $5, not $ARGUMENTS or ${CLAUDE_X}.", {}, r"Costs \$5, not \$ARGUMENTS or \${CLAUDE_X}."),
        ("$a $ab", {"skill": {"arguments": ["a"]}}, r"\$a $ab"),
        ("{a} is {{ a }}", {}, "{a} is <a>"),
        ("${{ price }}", {}, "${price}"),
        ("{{ code | fence(language) }}", {}, "```{language}\n{code}\n```"),
        ("{{ n }} {{ day }}", {"arguments": {"n": int, "day": (datetime.date, "2020-01-02")}}, "{n} {day}"),
        ("{% for rule in R %}\n- {{ rule | upper }}\n{% endfor %}", {"globals": {"R": ["a", "b"]}}, "- A\n- B"),
        ("{% include 'part' %}", {}, "Part {a}"),
        ("Text\n{% if a %}\n{{ a }}\n{% endif %}", {"arguments": {"a": (Text, "")}}, "Text\n{a}"),
        ("Run !`date`", {"skill": {"shell": True}}, "Run !`date`"),
        ("A\n{% assistant %}\nB", {}, "[user]\n\nA\n\n[assistant]\n\nB"),
    ],
)
def test_what_only_fills_in_values(kit, template, options, ending):
    kit.add_partial("part", "Part {{ a }}")
    assert made(kit, template, **options).body.endswith(ending)


@pytest.mark.parametrize(
    ("template", "options", "words"),
    [
        ("{% if a %}A{% endif %}", {}, "branches on 'a'"),
        ("{{ a | upper }}", {}, "computes with it"),
        ("{% include 'part' %}", {}, "line 1 of partial 'part'"),
        ("{{ T[a] }}", {"globals": {"T": {"x": 1}}}, "computes with it"),
        ("{{ f() }}", {"globals": {"f": str}}, "uses f"),
        ("{{ a }}", {"arguments": {"a": one_of(lambda: ["x"])}}, "choices or the default of 'a'"),
        ("{{ a }}", {"arguments": {"a": (str, later(str))}}, "choices or the default of 'a'"),
        ("{% embed 'live://a' %}", {}, "made at each request"),
        ("{{ ['Hi', 'Hello'] | random }}", {}, "picks at random"),
        ("{% macro m() %}{{ a }}{% endmacro %}{{ m() | upper }}", {}, "where a skill would give"),
        ("{% filter indent %}{{ a }}{% endfilter %}", {}, "computes with it"),
        ("A{% if a %}{{ b }}{% endif %}", {}, "branches on 'a'"),
        ("Run !`rm x`", {}, "would run as a command"),
        ("```!\nrm x\n```", {}, "would run as a command"),
        ("{{ T }}", {"globals": {"T": "x!`rm x`"}}, "would run as a command"),
        (r"\$1", {}, "Remove the backslash"),
        ("{{ a }}", {"arguments": {"a": (str, "main")}, "skill": {"placeholders": {"a": "$1"}}}, "default for 'a'"),
        ("A", {"description": "x" * 1025}, "description of over 1,024"),
        ("A", {"skill": {"model": object()}}, "no text, number, list or dict"),
        ("{{ a }} {{ b }}", {"skill": {"placeholders": {"a": "$1"}}}, "no placeholder that fits 'b'"),
    ],
)
def test_what_cannot_be_one_says_why(kit, template, options, words):
    kit.add_partial("part", "{{ a ~ '!' }}")
    kit.resource("live://a")(lambda: "A")
    with pytest.raises(NoSkill, match=words):
        made(kit, template, **options)


def test_attachments_go_beside_it_and_the_report_says_what_became_of_the_rest(kit, folder):
    for name, data in {"SKILL.md": b"inner", "../up.md": b"up", "logo.png": b"\x89PNG"}.items():
        (folder / name).write_bytes(data)
    kit.add_resource("docs://../rules", "Rules")
    tags = (
        "{% embed file='SKILL.md' %}{% embed file='../up.md' %}{% image file='logo.png' %}{% link 'docs://../rules' %}"
    )
    skill = made(kit, tags + "{% assistant %}See @src/a.py", skill={"auto": True})
    assert skill.files == {
        "_SKILL.md": b"inner",
        "up.md": b"up",
        "assets/image.png": b"\x89PNG",
        "assets/-rules.txt": b"Rules",
    }
    assert all(f"]({name})" in skill.body for name in skill.files)
    assert [words for words in ("[assistant]", "image/png", "'@src/a.py'") if words not in str(skill.notes)] == []


def test_an_emoji_in_a_description_stays_readable(kit):
    assert "description: For a 👩\u200d🔬\n" in made(kit, "A", description="For a 👩\u200d🔬").text


@given(st.lists(st.sampled_from([*"a:#\"'\n[]{}!`$1 é\u2028\x85\\", "---", r"\$1"])).map("".join).filter(str.strip))
def test_no_description_breaks_the_front_matter_or_becomes_live(words):
    kit = Collection()
    skill = made(kit, "{{ a }}", description=words, arguments={"a": Annotated[str, words]})
    for each in (skill, skill_through_tool(handlers_of(kit).registry.prompts["p"])):
        assert each.text.partition("\n\n")[0].count("---") == 2
        assert (front_matter(each)["description"], re.search(r"!`|(\\\\|[^\\])\$1|```!", each.body)) == (words, None)


@pytest.mark.parametrize(
    ("skill", "words"), [({"auto": "yes"}, "auto takes a bool"), ({"files": "no"}, "no folder 'no'"), ("a", "a dict")]
)
def test_a_mistake_shows_at_the_definition(kit, skill, words):
    with pytest.raises(DefinitionError, match=words):
        kit.add_template("p", "A", skill=skill)
