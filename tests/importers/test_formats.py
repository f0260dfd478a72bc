import pytest
from imports import import_files, import_paths, write_files

FIX = """\
---
description: Fix an issue
argument-hint: [number]
allowed-tools: Bash(git:*)
---

Fix issue $ARGUMENTS in ${{ github.repository }}.
"""


def test_a_command_becomes_a_cell_that_reads_as_if_written_by_hand():
    result = import_files({"Fix issue.md": FIX})
    assert result.cells == [
        '%%prompt fix-issue --title "Fix issue"\n'
        '"Fix an issue"\n'
        'arguments: Text = ""  # [number]\n'
        "skill(\n"
        "    auto=True,\n"
        '    argument_hint=["number"],\n'
        '    allowed_tools="Bash(git:*)",\n'
        '    placeholders={"arguments": "$ARGUMENTS"},\n'
        ")\n"
        "---\n"
        "Fix issue {{ arguments }} in ${% raw %}{{ github.repository }}{% endraw %}."
    ]
    assert result.notes == ["## `fix-issue`\n\nMarkdown or text prompt from `in/Fix issue.md`."]
    assert result.text("fix-issue", arguments="7") == "Fix issue 7 in ${{ github.repository }}."


@pytest.mark.parametrize(
    ("path", "contents", "argument", "lead"),
    [
        ("p.md", "Do it.\n", "arguments", "\n\nARGUMENTS: "),
        ("p.txt", "Do it.", "arguments", "\n\nARGUMENTS: "),
        ("p/SKILL.md", "Do it.\n", "arguments", "\n\nARGUMENTS: "),
        ("p.prompt.md", "Do it.\n", "input", "\n\n"),
        ("p.toml", 'prompt = "Do it."', "args", "\n\n"),
        ("p/system.md", "Do it.\n", "input", "\n"),
    ],
)
def test_the_users_text_is_appended_as_the_source_tool_does(path, contents, argument, lead):
    result = import_files({path: contents})
    assert result.arguments("p") == [f"{argument}?"]
    assert result.text("p") == "Do it."
    assert result.text("p", **{argument: "now"}) == f"Do it.{lead}now"


@pytest.mark.parametrize(
    ("settings", "description", "hint"),
    [
        ("description: Ship it\nargument-hint: [a] [b]", "Ship it", "[a] [b]"),
        ("description: Use when: it breaks\nargument-hint: <a> | --b", "Use when: it breaks", "<a> | --b"),
        ("argument-hint: [a] [b]\ndescription: >\n  Two\n  lines", "Two lines", "[a] [b]"),
        ("description: 'It's fine'\nargument-hint: [a, b]", "It's fine", "[a, b]"),
        ('description: |\n  One \\ "1"\n  Two\nargument-hint: {a}', 'One \\ "1"\nTwo', "{a}"),
        ("Description: 1.10\nargument-hint: no", "1.10", "no"),
        ('description: "\\ud83d\\ude00 \\ud83d"\nargument-hint:\n  - a\n  - b', "😀 \ufffd", "a b"),
        ('description: "\\UFFFFFFFF"', "\\UFFFFFFFF", None),
        ('description: "Say "hi" now"\nargument-hint: "<a>" "<b>"', 'Say "hi" now', '"<a>" "<b>"'),
        ("description:Tight", "Tight", None),
        ('"description": Use when: asked', "Use when: asked", None),
        ("description: See: this\nhttps://example.com", "See: this https://example.com", None),
        ("description: null\nargument-hint:", "Body", None),
        ("description: Deep\nx: " + "[" * 5000, "Deep", None),
        ("", "Body", None),
    ],
    ids=lambda value: str(value)[:20],
)
def test_front_matter_comes_through_whether_or_not_it_is_yaml(settings, description, hint):
    result = import_files({"p.md": f"---\n{settings}\n---\n# Body\nText"})
    assert result.prompts["p"]["description"] == description
    assert result.hints("p") == [hint or "Your text for the prompt"]
    assert result.text("p") == "# Body\nText"


@pytest.mark.parametrize(
    ("value", "meant", "said"),
    [
        ("Close ticket #42", "Close ticket #42", "was kept as written"),
        ("#42 and #43", "#42 and #43", "was kept as written"),
        ("Count the # of rows", "Count the # of rows", "was kept as written"),
        ("Close\n  ticket #42", "Close ticket #42", "was kept as written"),
        ("[WIP] #42", "[WIP] #42", None),
        ("Close #42  # Keep it short", "Close #42", "'# Keep it short' was taken for a comment"),
        ("Ship it # Required", "Ship it", "'# Required' was taken for a comment"),
        ('"Ship" #42', "Ship", None),
        ("!important fixes only", "!important fixes only", "was kept as written"),
        ("&mut borrows", "&mut borrows", "was kept as written"),
        (r'"Clean C:\temp\new"', r"Clean C:\temp\new", "was kept as written"),
        (r'"Find \bword\b"', r"Find \bword\b", "was kept as written"),
        ("One\ndescription: Two", "Two", "set more than once"),
        ("Port to C#", "Port to C#", None),
        ('"Close #42 (now).\\nQ:\\nA"', "Close #42 (now).\nQ:\nA", None),
        (">\n  Close #42\n# Remark", "Close #42", None),
    ],
)
@pytest.mark.parametrize("beside", ["", "\ntools: [a] [b]"], ids=["valid", "invalid"])
def test_what_yaml_reads_otherwise_than_it_was_meant_is_kept_or_reported(value, meant, said, beside):
    result = import_files(dict.fromkeys(["p.md", "q.prompt.md"], f"---\ndescription: {value}{beside}\n---\nText"))
    assert [each["description"] for each in result.prompts.values()] == [meant] * 2
    assert result.report.count(said or "`description`") == (2 if said else 0)


def test_an_anchor_that_is_used_is_yaml():
    assert (
        import_files({"p.md": "---\nx: &d Ship it\ndescription: *d\n---\nA"}).prompts["p"]["description"] == "Ship it"
    )


def test_a_number_sign_stays_in_hints_too():
    listed = "---\narguments:\n- name: pr\n  description: Such as #42\n---\n$pr"
    result = import_files({"p.md": listed, "q.md": "---\nargument-hint: #issue\n---\nText"})
    assert result.hints("p") + result.hints("q") == ["Such as #42", "#issue"]


@pytest.mark.parametrize(
    "text",
    [
        "---\nProse.\n---\nMore",
        "---\n# Title\n---\nMore",
        "---\nNote: a\nb\n---",
        "---\nA",
        "---\nFollow these rules:\n- Be brief\n---\nMore",
        "---\nhttps://example.com is the site.\nRead it.\n---\nMore",
    ],
)
def test_prose_between_rules_is_not_front_matter(text):
    assert import_files({"p.md": text}).text("p") == text


def test_a_setting_keeps_its_spelling_at_any_depth():
    [cell] = import_files({"a/SKILL.md": "---\nmetadata:\n  v: 1.10\n  on: [010, 12:30, 2, 1.5, true]\n---\nA"}).cells
    assert 'metadata={"v": "1.10", "on": ["010", "12:30", 2, 1.5, True]}' in cell


@pytest.mark.parametrize(("place", "is_taken"), [("pdf", True), ("Downloads", False)])
def test_a_skills_file_given_alone_takes_side_files_only_from_a_folder_of_its_name(tmp_path, place, is_taken):
    write_files(tmp_path / place, {"SKILL.md": "---\nname: pdf\n---\nA", "taxes.txt": "Private"})
    assert ("files=" in import_paths([tmp_path / place / "SKILL.md"]).cells[0]) == is_taken


def test_a_skill_is_named_by_its_front_matter_else_its_folder():
    broken = "---\nname: PDF tools\ndescription: Use when: asked\n---\nA"
    result = import_files({"a/SKILL.md": broken, "b/SKILL.md": "B"})
    assert list(result.prompts) == ["b", "pdf-tools"]
    assert result.prompts["pdf-tools"]["title"] == "PDF tools"
    assert "not valid YAML" in result.report


@pytest.mark.parametrize(("description", "reported"), [("Compare two", False), ("Use when: asked", True)])
def test_a_hint_in_brackets_is_not_reported_as_bad_yaml(description, reported):
    result = import_files({"p.md": f"---\nargument-hint: [old] [new]\ndescription: {description}\n---\n$ARGUMENTS"})
    assert result.prompts["p"]["description"] == description
    assert ("not valid YAML" in result.report) == reported


def test_named_indexed_and_whole_arguments_agree():
    text = "$pr-id $pr $prs $ARGUMENTS[0] $ARGUMENTS[2] ($ARGUMENTS) \\$ARGUMENTS $ARGUMENTS_FILE"
    result = import_files({"p.md": f"---\narguments: [pr, pr-id]\n---\n{text}"})
    assert result.arguments("p") == ["pr?", "pr_id?", "arg2?", "arguments?"]
    served = result.text("p", pr="a", pr_id="b", arg2="c", arguments="d e")
    assert served == "b a $prs a c (a b c d e) $ARGUMENTS $ARGUMENTS_FILE"


def test_copilot_inputs():
    text = "${selection} ${input:tier|Pro} ${input:file} ${file} ${input:file:Which: one} ${other}"
    result = import_files({"x.prompt.md": f"---\nname: plan\n---\n{text}"})
    assert result.arguments("plan") == ["file", "tier?", "selection?", "file_2?"]
    assert result.hints("plan")[0] == "Which: one"
    assert result.text("plan", file="f", selection="s", file_2="g") == "s Pro f g f ${other}"


def test_a_copilot_hint_or_default_may_hold_braces():
    result = import_files({"p.prompt.md": "${input:route:As in /users/{id}} ${input:body|{}}"})
    assert result.hints("p") == ["As in /users/{id}", None]
    assert result.text("p", route="/a") == "/a {}"


def test_a_shell_variable_called_input_is_no_copilot_input():
    text = "${input:-$fallback} ${input:=a} ${input:?} ${input:0:2} ${input:2} ${input: -1} [a](https://example.com)"
    result = import_files({"p.prompt.md": text})
    assert result.text("p") == text
    assert "not run or read" not in result.report


def test_gemini_fills_only_args():
    result = import_files({"p.toml": "description = 'D'\nprompt = '{{{args}}} {{ args }} {{x}}'"})
    assert result.prompts["p"]["description"] == "D"
    assert result.text("p", args="a") == "{a} {{ args }} {{x}}"


def test_fabric_variables_are_required():
    result = import_files({"p/system.md": "{{input}} by {{author}}, {{ x }}", "q/system.md": "As {{author}}:"})
    assert result.arguments("p") == result.arguments("q") == ["author", "input?"]
    assert result.text("p", author="A", input="I") == "I by A, {{ x }}"
    assert result.text("q", author="A", input="I") == "As A:\nI"


def test_csv_variables():
    text = "${Tone:warm} ${Your name} ${Your_name} ${2nd} ${self} ${主题} ${Tone} ${} ${-}"
    result = import_files({"p.csv": f"act,prompt\nPoet,{text}"})
    assert result.arguments("poet") == ["Your_name", "Your_name_2", "arg_2nd", "self_", "主题", "Tone?"]
    assert result.hints("poet") == ["Your name", "Your_name", "2nd", "self", None, None]
    given = {"Your_name": "a", "Your_name_2": "b", "arg_2nd": "c", "self_": "d", "主题": "e"}
    assert result.text("poet", **given) == "warm a b c d e warm ${} ${-}"


def test_each_place_keeps_its_own_default():
    result = import_files({"p.csv": "act,prompt\nP,${size:big} ${size:small} ${size}"})
    assert result.text("p") == "big small big"
    assert result.text("p", size="x") == "x x x"


def test_only_a_text_with_braces_gets_raw_tags():
    result = import_files({"p.csv": "act,prompt\nplain,Hello\nbraces,{{ a }} {% b %}"})
    assert result.cells == [
        '%%prompt plain\n"plain"\n---\nHello',
        '%%prompt braces\n"braces"\n---\n{% raw %}{{ a }} {% b %}{% endraw %}',
    ]


def test_a_csv_cell_may_be_long():
    assert import_files({"p.csv": f"act,prompt\nP,{'x' * 200_000}"}).text("p") == "x" * 200_000


@pytest.mark.parametrize(
    ("path", "layout", "directives"),
    [
        ("p.md", "{}", ["!`touch ran`", "@secret.env", "${CLAUDE_SKILL_DIR}"]),
        ("p.md", "{}", ["@src/", "@Makefile", "@README", "@$1/plan.md"]),
        ("p.prompt.md", "{}", ["#file:secret.env", "${workspaceFolder}", "[rules](../rules.md#tone)"]),
        ("p.toml", "prompt = '{}'", ["!{touch {ran}}", "@{secret.env}"]),
        ("p/system.md", "{}", ["{{plugin:file:read:secret.env}}", "{{ext:run:it}}"]),
    ],
)
def test_directives_stay_text_and_are_listed(path, layout, directives):
    text = f"Ask @pat, pat@example.com: {' '.join(directives)}"
    result = import_files({path: layout.format(text), "secret.env": "hunter2"}, "--no-positional")
    assert result.text("p") == text
    listed = result.report.partition("not run or read:\n")[2].partition("\n\n")[0]
    assert [line.strip() for line in listed.split("\n")[1:]] == directives


@pytest.mark.parametrize(
    "listing",
    [
        "- name: branch\n  description: The branch\n  required: false\n- name: env\n  description: Where to",
        "- branch: The branch\n- env: Where to",
        "  branch: The branch\n  env:\n    description: Where to",
    ],
)
def test_listed_arguments_keep_their_descriptions(listing):
    settings = f"---\narguments:\n{listing}\n---\n"
    result = import_files({"p.md": f"{settings}$branch to $env, $The $false", "q.md": f"{settings}Ship"})
    assert result.text("p", branch="a", env="b") == "a to b, $The $false"
    assert result.hints("p") == ["The branch", "Where to"]
    assert result.hints("q") == ["branch: The branch; env: Where to"]


@pytest.mark.parametrize("above", ["````prompt\n", "<!-- a\nb -->\n<!-- c -->\n\n", "# Title\n\n", " "])
def test_front_matter_below_something_else_stays_text_and_gives_the_description(above):
    text = f"{above}---\nmode: agent\ndescription: Ship it\n---\nText"
    result = import_files({"p.prompt.md": text})
    assert (result.text("p"), result.prompts["p"]["description"]) == (text, "Ship it")
    assert "does not start the file" in result.report


def test_any_space_may_follow_the_rules_of_front_matter():
    result = import_files({"p.md": "---\xa0\ndescription: Ship it\n---\xa0\nText"})
    assert (result.text("p"), result.prompts["p"]["description"]) == ("Text", "Ship it")


@pytest.mark.parametrize(("below", "named"), [("\n# Task\nDo it.", "Do it."), ("--\nDo it.", "--"), ("...\nA", "...")])
def test_text_that_unclosed_front_matter_takes_in_is_reported(below, named):
    result = import_files({"p.md": f"---\ndescription: D\n{below}\n\n---\nMore"})
    assert f"'{named}' was taken for front matter" in result.report


def test_a_list_in_invalid_front_matter_is_not_reported_as_text():
    result = import_files({"p.md": "---\nargument-hint: [a] [b]\n# Why\ntools:\n- a\nx: [\n  b\n]\n---\nText"})
    assert "taken for front matter" not in result.report


def test_a_rule_ends_the_paragraph_that_describes_a_prompt():
    assert import_files({"p.md": "Sum it up.\n---\nMore"}).prompts["p"]["description"] == "Sum it up."


def test_a_prompt_with_no_description_gets_its_first_prose():
    text = "# IDENTITY\n<role>\nYou sum up\nbills.\n\nMore"
    result = import_files({"a/system.md": text, "b.prompt.md": text, "c.toml": f"prompt = '''{text}'''"})
    assert [each["description"] for each in result.prompts.values()] == ["You sum up bills."] * 3


def test_single_braces_stay_text_with_no_warning():
    imported = import_files({".claude/commands/a.md": "Greet {name} about $ARGUMENTS\n{topic}\nBye"})
    (argument,) = [each.rstrip("?") for each in imported.arguments("a")]
    assert imported.text("a", **{argument: "x"}) == "Greet {name} about x\n{topic}\nBye"
