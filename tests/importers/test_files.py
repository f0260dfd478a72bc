import json
import os

import nbformat
import pytest
from compare_import import Gap, difference
from compare_import import main as compare
from imports import import_files, import_paths, write_files
from kernels import command
from markdown_it import MarkdownIt

from prompt_kit.importers.discovery import LIMIT

CSV = 'act,prompt\nPoet,"Write, about ${topic:the sea};\n""briefly"""\nCafé guide,Recommend one\n'
SAMPLES = {
    "p.csv": CSV,
    "p.toml": 'description = "Café"\nprompt = """\nOne\nTwo {{args}}\n"""\n',
    "p.md": "---\ndescription: Café\nargument-hint: [a] [b]\n---\nOne\nTwo $ARGUMENTS\n",
    "p.prompt.md": "---\ndescription: Café\n---\nOne\n${input:two}\n",
    "p/SKILL.md": "---\nname: cafe\n---\nOne\n",
    "q/system.md": "One\n{{two}}\n",
}
SAVINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: f"\ufeff{text}",
    "no final newline": str.rstrip,
    "blank edges": lambda text: f"\n\n{text}\n\n",
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("path", SAMPLES)
def test_a_file_as_people_save_it_gives_the_same_cells(path, saving):
    clean = import_files({path: SAMPLES[path]}).cells
    shouted = path[0] + path[1:].upper()
    assert clean
    assert import_files({shouted: SAVINGS[saving](SAMPLES[path])}).cells == clean


@pytest.mark.parametrize(
    "saved",
    [
        CSV.replace("act,prompt", " Act ,PROMPT"),
        CSV.replace("act,", "act;").replace("Poet,", "Poet;").replace("guide,", "guide;"),
        CSV.replace("act,", "act\t").replace("Poet,", "Poet\t").replace("guide,", "guide\t"),
        CSV.replace("act,", "act, ").replace("Poet,", "Poet, ").replace("guide,", "guide, "),
        CSV.replace("\nCafé", "\n\n,\n  \nact,prompt\nCafé"),
        CSV.replace("\nCafé", '\n\ufeff"act","prompt"\nCafé'),
        CSV.replace("\nPoet", "\n---,---\nPoet"),
        f"```csv\n{CSV}```\n",
        f"sep=,\nMy prompts,\n{CSV}",
        CSV.replace("one\n", "one,,\n"),
        CSV.encode("utf-16"),
        'id,prompt,act\n1,"Write, about ${topic:the sea};\n""briefly""",Poet\n2,Recommend one,Café guide',
    ],
)
def test_a_csv_as_spreadsheets_save_it_gives_the_same_cells(saved):
    result = import_files({"p.csv": saved})
    assert result.cells == import_files({"p.csv": CSV}).cells
    assert result.text("poet") == 'Write, about the sea;\n"briefly"'
    assert "Skipped" not in result.report


@pytest.mark.parametrize(
    ("path", "contents", "cause"),
    [
        ("bad.md", "ok\ncafé".encode("cp1252"), "Line 2 is not UTF-8"),
        ("bad.md", "text".encode("utf-16-le"), "Save the file as UTF-8"),
        ("bad.md", " \n", "no prompt text"),
        ("bad.md", "---\ndescription: A\n---\n", "no prompt text"),
        ("bad.md", "---\ndescription: A\nText", "front matter never ends"),
        ("bad.md", f"---\na: {'b' * 70_000}\n---\nText", "limit of 64 KiB"),
        ("bad.toml", "prompt = Text", "not valid TOML"),
        ("bad.toml", "a = " + "[" * 5000, "not valid TOML"),
        ("bad.toml", "Prompt = 'Text'", "Did you mean 'Prompt'?"),
        ("bad.toml", "prompt = ['Text']", "not a string"),
        ("bad.csv", "name,text\nA,B", "no header row"),
        ("bad.csv", "act,prompt,Prompt\nA,B,C", "one `prompt` column"),
        ("bad.csv", "act,prompt\n", "no rows"),
        ("bad.csv", "act,prompt\nA,one, two", "line 2\n    It has more cells than the header"),
        ("bad.csv", 'act,prompt\nA,"one\nB,two\n', "never closed"),
        ("bad.csv", 'act,prompt\nA,"say "hi\nB,two"\n', "the rest was not read"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_named_with_its_cause_and_stops_nothing(path, contents, cause):
    result = import_files({path: contents, "good.md": "Text"})
    assert list(result.prompts) == ["good"]
    skipped = result.report.partition("Skipped:")[2]
    assert path in skipped
    assert cause in skipped


def test_a_bad_row_does_not_stop_the_rows_below():
    result = import_files({"p.csv": 'act,prompt\nA,"say "hi" now"\nB,\nC,Text\n,Be brief'})
    assert list(result.prompts) == ["be-brief", "c"]
    assert "line 2\n    A quote is out of place" in result.report
    assert "line 3\n    It has no prompt text" in result.report


def test_a_file_over_the_limit_is_refused(folder):
    write_files(folder, {"big.md": ""})
    os.truncate(folder / "big.md", LIMIT + 1)
    assert "over the limit of 16 MiB" in import_paths([folder]).report


def test_repeated_names_are_numbered_and_take_no_other_prompts_name():
    rows = "act,prompt\nReview,D\n写诗,E\n写诗,F\n作曲,G\nPat's Größe №,H"
    result = import_files({"review.md": "A", "review.txt": "B", "c/review-2.md": "C", "d.csv": rows})
    names = {result.text(name): name for name in result.prompts}
    assert [names[text] for text in "ABCDH"] == ["review-3", "review-4", "review-2", "review", "pats-grosse-no"]
    assert names["F"] == f"{names['E']}-2"
    assert names["G"] in import_files({"d.csv": "act,prompt\n作曲,G"}).prompts
    assert [result.prompts[names[text]].get("title") for text in "BDE"] == [None, "Review", "写诗"]


def test_a_folder_gives_its_prompts_and_not_what_goes_with_them():
    wanted = [".claude/commands/a.md", "b/SKILL.md", "b/c/SKILL.md", "d/system.md"]
    others = ["b/docs/api.md", "b/run.py", "d/README.md", ".git/e.md", "node_modules/f.md", "._a.md", "logo.png"]
    result = import_files(dict.fromkeys(wanted + others, "Text"))
    assert list(result.prompts) == ["a", "b", "c", "d"]
    assert 'files="' in result.cells[1]
    assert "Passed over 1 file of other types" in result.report
    assert "README.md\n    It goes with the pattern" in result.report


def test_a_link_out_of_a_folder_is_followed_only_when_named(folder):
    write_files(folder, {"private.txt": "Secret", "in/a.md": "Text"})
    (folder / "in/link.md").symlink_to(folder / "private.txt")
    (folder / "in/loop").symlink_to(folder / "in")
    result = import_paths([folder / "in"])
    assert list(result.prompts) == ["a"]
    assert "links out of the folder" in result.report
    assert list(import_paths([folder / "in", folder / "in/link.md", folder / "in/a.md"]).prompts) == ["a", "link"]


def test_format_overrides_the_name(folder):
    write_files(folder, {"a.prompt": "${input:x}", "in/b.md": "${input:x}", "in/c.csv": CSV})
    assert "Give --format" in import_paths([folder / "a.prompt"]).report
    result = import_paths([folder / "a.prompt", folder / "in"], "--format", "copilot")
    assert {name: result.arguments(name) for name in result.prompts} == {"a": ["x"], "b": ["x"]}


def test_a_hostile_file_name_stays_text():
    result = import_files({"`` <img src=x> [a](b) $x$\n# \x1b[2J.md": "!`<script>`"})
    tokens = [child.type for token in MarkdownIt().parse(result.notes[0]) for child in token.children or []]
    assert set(tokens) == {"text", "code_inline"}
    assert "\x1b" not in result.report


def test_the_same_files_give_the_same_valid_notebook_anywhere(folder, capsys):
    for place, order in (("here", list(SAMPLES)), ("there", list(reversed(SAMPLES)))):
        write_files(folder / place, SAMPLES)
        paths = [folder / place / name for name in order]
        assert command(capsys, "import", *paths, "-o", folder / f"{place}.ipynb")[0] == 0
    text = (folder / "here.ipynb").read_text("utf-8")
    assert text == (folder / "there.ipynb").read_text("utf-8")
    nbformat.validate(json.loads(text))
    assert text == nbformat.writes(nbformat.reads(text, 4)) + "\n"


def test_many_files_show_progress_and_get_no_previews(capsys, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    result = import_files({f"{number}.md": "Text" for number in range(200)})
    assert "Importing: 0 of 200" in capsys.readouterr().err
    assert sum(" --quiet\n" in cell for cell in result.cells) == 200


def test_a_notebook_is_replaced_only_with_force_and_only_by_something(folder, capsys):
    write_files(folder, {"a.md": "Text", "empty.md": "", "old.ipynb": "mine"})
    old = folder / "old.ipynb"
    status, _, error = command(capsys, "import", folder / "a.md", "-o", old)
    assert (status, "--force" in error) == (1, True)
    assert command(capsys, "import", folder / "empty.md", "-o", old, "--force")[0] == 1
    assert old.read_text() == "mine"
    assert command(capsys, "import", folder, "-o", old, "--force")[0] == 0
    assert "%%prompt a" in old.read_text()
    assert len(list(folder.iterdir())) == 3


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        ("a.md", 2, "--output"),
        ("a.md -o a.md --force", 2, ".ipynb"),
        ("a.md missing.md -o n.ipynb", 2, "'missing.md'"),
        ("a.md -o n.ipynb --format word", 2, "gemini"),
        ("a.md -o a.md/n.ipynb", 1, "was not written"),
    ],
)
def test_wrong_calls(folder, capsys, monkeypatch, words, status, said):
    monkeypatch.chdir(write_files(folder, {"a.md": "Text"}))
    result = command(capsys, "import", *words.split())
    assert (result[0], said in result[2]) == (status, True)
    assert [path.read_text() for path in folder.iterdir()] == ["Text"]


def test_every_format_is_served_intact_by_the_exported_server(folder, capsys):
    awkward = "global x\n---\n>>> a\n... b\nIn [1]: {% endraw %} {{ c }}\f\u2028\0\n%%prompt d\n# /// script\ne?"
    awkward += "\nFix $1 with awk '{print $1}' for \\$1.00"
    assert compare([write_files(folder, SAMPLES | {"awkward.txt": awkward})]) == 0
    assert "8 of 8 served prompts are intact" in capsys.readouterr().out


def test_the_comparison_sees_a_change():
    pieces, mark = ["a ", Gap("x", "d")], "\ue0000\ue001"
    assert difference(pieces, f"a {mark}", "a d") is None
    for filled, bare in [(f"b {mark}", "a d"), ("a ${x}", "a d"), (f"a {mark}.", "a d"), (f"a {mark}", "a ")]:
        assert difference(pieces, filled, bare)


def test_names_that_differ_only_in_case_are_repeats():
    result = import_files({"a/Review.md": "A", "b/review.md": "B"})
    assert {name: result.text(name) for name in result.prompts} == {"a-Review": "A", "b-review": "B"}


def test_a_command_may_be_called_system_or_skill():
    result = import_files(dict.fromkeys(["commands/system.md", "commands/skill.md"], "Check $ARGUMENTS"))
    assert [result.text(name, arguments="it") for name in ("system", "skill")] == ["Check it"] * 2


@pytest.mark.parametrize("group", ["commands/git", ".claude/commands/tools/git"])
def test_a_command_called_system_may_be_in_a_group(group):
    result = import_files(dict.fromkeys([f"{group}/system.md", f"{group}/user.md"], "Check $ARGUMENTS"))
    assert [result.text(name, arguments="it") for name in ("system", "user")] == ["Check it"] * 2


def test_the_commands_of_a_repository_that_is_a_skill_are_imported():
    paths = ["SKILL.md", "commands/a.md", ".claude/commands/git/b.md", "references/commands/c.md"]
    assert list(import_files(dict.fromkeys(paths, "Text")).prompts) == ["a", "b", "in"]


@pytest.mark.parametrize(
    "names",
    [
        {"db/review.md": "db-review", "web/review.md": "web-review", "web/ship.md": "ship"},
        {"review.md": "review", "db/review.md": "db-review"},
        {"x/db/commands/review.md": "db-review", "x/web/commands/review.md": "web-review"},
        {"a/db/review.md": "a-db-review", "b/db/review.md": "b-db-review"},
        {"db/review/SKILL.md": "db-review", "web/review/system.md": "web-review"},
        {"commands/review.md": "commands-review", "skills/review/SKILL.md": "skills-review"},
        {".claude/commands/review.md": "claude-review", ".github/prompts/review.prompt.md": "github-review"},
        {"db/review.md": "db-review-2", "web/review.md": "web-review", "x/db-review.md": "db-review"},
        {f"{'x' * 70}{n}/review.md": "x" * 51 + "-review" + end for n, end in enumerate(["", "-2"])},
    ],
)
def test_the_folder_tells_clashing_names_apart(names):
    result = import_files({path: path for path in names})
    assert {result.text(name): name for name in result.prompts} == names
    assert [each for each in result.prompts.values() if "title" in each] == []


def test_a_projects_documents_are_passed_over_unless_named(folder):
    documents = [
        *["README.md", "commands/README.md", "commands/readme.md", "README.zh-CN.md", "Changelog.md", "LICENSE.txt"],
        *["CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "CONTRIBUTING.md", "SECURITY.md", "requirements.txt"],
        *[".github/ISSUE_TEMPLATE/bug.md", ".github/pull_request_template.md", ".github/copilot-instructions.md"],
    ]
    prompts = {"commands/changelog.md": "A", "security.md": "A", "README.prompt.md": "A", "license.md": "$ARGUMENTS"}
    result = import_paths([write_files(folder, dict.fromkeys(documents, "Use `$ARGUMENTS`.") | prompts)])
    assert sorted(result.prompts) == ["README", "changelog", "license", "security"]
    assert [name for name in documents if f"{folder / name}\n    Its name marks a document" not in result.report] == []
    assert "CLAUDE" in import_paths([folder, folder / "CLAUDE.md"]).prompts
