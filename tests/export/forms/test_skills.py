"""Skills in a folder that others write to as well, in a plugin, and on their way back out after an import."""

import json
import os

import pytest
from compare_skills import compare
from kernels import command, write_notebook
from packages import files_in, put
from servers import on_stdio

GREET = '%%prompt greet\n"Greet."\nwho: str  # Whom\n---\nSay hello to {{ who }}.\nBe brief.'
OTHER = '%%prompt other\n"Other."\nskill(auto=True, files="extras")\n---\nUse scripts/go.sh.'
LOGIC = '%%prompt pick\n"Pick."\nloud: bool = False  # Shout\n---\n{{ "A" if loud else "a" }}'


@pytest.fixture
def export(capsys, folder):
    put(
        folder, {"extras/scripts/go.sh": "echo\r\n", "extras/.env": "A=1", "extras/.keep": "", "extras/SKILL.md": "Old"}
    )
    (folder / "extras/scripts/go.sh").chmod(0o755)

    def export(*cells, flags="", name="n.ipynb", form="skills", to="out"):
        notebook = write_notebook(folder / name, *cells)
        status, printed, error = command(capsys, "export", notebook, "--as", form, "-o", folder / to, *flags.split())
        return status, printed + error

    return export


def skills_in(folder):
    return sorted(each.parent.name for each in (folder / "out").glob("*/SKILL.md"))


def test_side_files_travel_byte_for_byte_and_a_changed_word_is_a_changed_line(export, folder):
    status, printed = export(GREET, OTHER)
    before, script = files_in(folder / "out"), folder / "out/other/scripts/go.sh"
    assert (status, script.read_bytes(), os.access(script, os.X_OK)) == (
        0,
        (folder / "extras/scripts/go.sh").read_bytes(),
        True,
    )
    assert ("left out: '.env', '.keep'" in printed, sorted(files_in(folder / "out/other"))) == (
        1,
        ["SKILL.md", "scripts/go.sh"],
    )
    changed = GREET.replace("brief", "warm")
    assert [export(GREET, OTHER, flags="--check")[0], "+Be warm." in export(changed, OTHER, flags="--check")[1]] == [
        0,
        1,
    ]
    export(changed, OTHER.replace('")\n', '")  # check: ignore hidden-file\n'))
    old, new = (each["greet/SKILL.md"].splitlines() for each in (before, files_in(folder / "out")))
    assert [pair for pair in zip(old, new, strict=True) if len(set(pair)) > 1] == [(b"Be brief.", b"Be warm.")]
    assert [(folder / "out/other" / name).exists() for name in (".keep", ".env")] == [True, False]


def test_only_its_own_unedited_skills_are_replaced_or_removed(export, folder):
    put(folder, {"out/by-hand/SKILL.md": "Mine"})
    export("%%prompt third\nC", name="second.ipynb")
    export(GREET, OTHER, "%%prompt gone\nG")
    assert (export(GREET, flags="--only greet")[0], len(skills_in(folder))) == (0, 5)
    (folder / "out/other/SKILL.md").write_text("Edited")
    assert "Removed: gone\n" in export(GREET)[1]
    assert (skills_in(folder), (folder / "out/other/scripts").is_dir()) == (
        ["by-hand", "greet", "other", "third"],
        True,
    )
    before = files_in(folder / "out")
    status, printed = export(GREET, OTHER, "%%prompt by-hand\nA", "%%prompt third\nB")
    assert (status, files_in(folder / "out")) == (1, before)
    assert [name for name in ("by-hand", "other", "third") if f"{name}/SKILL.md" not in printed] == []


def test_a_renamed_notebook_takes_over_only_the_skills_that_it_gives_unchanged(export, folder):
    export("%%prompt a\nA", "%%prompt b\nB", name="客" * 40 + ".ipynb")
    next(folder.glob("*.ipynb")).unlink()  # It may as well be a colleague's, on another machine.
    assert [export("%%prompt a\nMine")[0], export("%%prompt a\nA", "%%prompt b\nB")[0]] == [1, 0]
    assert (export("%%prompt a\nMine")[0], skills_in(folder)) == (0, ["a"])
    assert [each.name for each in (folder / "out/.prompt-kit").iterdir()] == ["..%2Fn.ipynb.txt"]


def test_each_notebook_of_one_export_keeps_its_own_skills_and_may_hand_one_over(capsys, export, folder):
    first, second = write_notebook(folder / "n.ipynb", GREET), write_notebook(folder / "m.ipynb", "%%prompt a\nA")
    assert command(capsys, "export", first, second, "--as", "skills", "-o", folder / "out")[0] == 0
    assert (export(GREET)[0], skills_in(folder)) == (0, ["a", "greet"])
    assert [export("%%prompt a\nB", GREET, name="m.ipynb")[0], export("%%prompt c\nC")[0]] == [0, 0]
    assert skills_in(folder) == ["a", "c", "greet"]


def test_an_edit_is_seen_in_a_skill_about_merge_conflicts(export, folder):
    export(cell := "%%prompt merge\nResolve:\n<<<<<<< HEAD\nours")
    (file := folder / "out/merge/SKILL.md").write_text(file.read_text() + "Mine\n")
    assert (export(cell)[0], "merge/SKILL.md is no longer the notebook's" in export(GREET)[1]) == (1, True)
    assert file.read_text().endswith("Mine\n")


def test_links_are_reported_and_the_notebook_is_no_side_file(export, folder):
    (folder / "shared").symlink_to(folder / "extras")
    (folder / "outside").symlink_to(__file__)
    assert "links were left out: 'outside', 'shared'" in export(OTHER.replace("extras", "."))[1]
    assert sorted(files_in(folder / "out/other")) == ["SKILL.md", "extras/SKILL.md", "extras/scripts/go.sh"]


@pytest.mark.parametrize(
    ("cells", "flags", "words"),
    [
        ([GREET, LOGIC], "", ["pick branches on 'loud'", "--as plugin", "--only greet."]),
        (["%%prompt a_b\nA", "%%prompt A-b\nB"], "", ["would be the skill a-b"]),
        ([GREET], "--only gret", ["Did you mean 'greet'"]),
        (["%%prompt p\nghp_" + "a1B2" * 9], "", ["looks like a secret", "ignore secret"]),
        (["%%prompt p\nghp_" + "a1B2" * 9, "# check: ignore secret\nNAME = 'SKILL.md'"], "", ["looks like a secret"]),
        (["%%prompt p\nskill(files='codex')\n---\nA"], "", ["lets Codex pick the skill"]),
        (["%%prompt p\nskill(auto=True, files='codex')\n---\n{% embed file='a.md' %}"], "", ["would be a.md"]),
        (["%%prompt p\nskill(auto=yes)\n---\nA"], "", ["line 2", "write out the value of auto"]),
        (["%%prompt p\nskill(files='nowhere')\n---\nA"], "", ["line 2", "no folder 'nowhere'"]),
    ],
)
def test_a_refusal_names_the_prompt_and_writes_nothing(export, folder, cells, flags, words):
    put(folder, {"codex/agents/openai.yaml": "interface: {}", "codex/a.md": "One", "a.md": "Another"})
    status, printed = export(*cells, flags=flags)
    assert (status, [each for each in words if each not in printed], (folder / "out").exists()) == (1, [], False)


def test_a_plugin_has_a_skill_for_each_prompt_and_offers_those_with_logic_as_tools(export, folder, package):
    status, printed = export(GREET, OTHER, LOGIC, "%%prompt __\nA", form="plugin", to=package)
    assert (status, "Skills: greet, other, pick\n" in printed, "__ has no skill" in printed) == (0, True, True), printed
    assert "Call the tool `pick`" in (package / "skills/pick/SKILL.md").read_text()
    assert os.access(package / "skills/other/scripts/go.sh", os.X_OK)
    for manifest in ("mcp.json", ".claude-plugin/plugin.json", "gemini-extension.json"):
        assert json.loads((package / manifest).read_text())["mcpServers"]["team-prompts"]["args"][-2:] == [
            "--tools",
            "pick",
        ]


def test_check_knows_the_formats_limits(notebook):
    cell = f'%%prompt p\n"P."\nskill(autoo=True, compatibility="{"x" * 501}", metadata={{"n": 1}})\n---\nA'
    report = notebook.check(cell, '%%prompt q\n"Q."\nskill()\n---\n!`ls`')
    assert [(each["rule"], each["place"]["line"]) for each in report["findings"]] == [("skill-format", 3)] * 4


SOURCES = {
    ".claude/commands/fix.md": "---\nargument-hint: [issue] [why]\nallowed-tools: Bash(git *)\n---\nFix $1 for \\$20, "
    "not $20.\n\n```sh\nawk '{print $1}'\n```\n!`git status` in ${CLAUDE_PLUGIN_ROOT}: $ARGUMENTS {{ x }}\n",
    ".claude/commands/plain.md": "Costs \\$1.00. Read @README.md\n",
    ".claude/commands/named.md": "---\narguments: [a, b]\ndisable-model-invocation: true\nshell: bash\nodd_key: 1\n"
    "hooks:\n  Stop: [{run: 'a: b'}]\n---\n$b, $ARGUMENTS[0], $ARGUMENTS and \\$a\n",
    ".claude/skills/pdf/SKILL.md": "---\nname: pdf\ndescription: 'A: #1'\nmetadata:\n  v: '1.10'\n---\nSee ref/\n",
    ".claude/commands/teach.md": "Write \\${CLAUDE_SKILL_DIR} to show ${CLAUDE_SKILL_DIR}.\n",
    ".claude/long/SKILL.md": f"---\nname: {'n' * 64}\ndescription: Long\n---\nA\n",
    ".claude/skills/pdf/ref/a.md": "A\n",
    ".claude/skills/pdf/font.ttf": b"\xff\x00",
}


@pytest.fixture
def sources(folder):
    for name, data in SOURCES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return folder / ".claude"


def test_a_skill_or_a_command_comes_back_out_as_it_went_in(sources, folder):
    found = compare([sources], folder)
    assert (len(found), {path.stem: each for path, each in found.items() if each}) == (6, {"fix": ["text"]})
    # One price had a backslash and the other had none. The safer of the two wins.
    assert (
        (folder / "skills/fix/SKILL.md")
        .read_text()
        .endswith(SOURCES[".claude/commands/fix.md"].split("---\n")[2].replace("not $", "not \\$"))
    )


def test_an_imported_skills_files_are_resources_and_its_originals_are_never_removed(capsys, sources, folder, package):
    notebook, before = folder / "n.ipynb", files_in(sources / "skills/pdf")
    command(capsys, "import", sources / "skills", "-o", notebook)
    assert command(capsys, "export", notebook, "--as", "plugin", "-o", package)[0] == 0
    assert command(capsys, "export", notebook, "-o", folder / "server.py")[0] == 0
    in_place = ["export", notebook, "--as", "skills", "-o", sources / "skills"]
    assert [command(capsys, *in_place)[0], command(capsys, *in_place, "--force")[0]] == [1, 0]
    write_notebook(notebook, GREET)
    assert command(capsys, *in_place)[0] == 0
    assert files_in(sources / "skills/pdf") == {name: data for name, data in before.items() if name != "SKILL.md"}
    sources.rename(folder / "gone")
    with on_stdio(folder / "server.py") as client:
        font, text = (client.read_resource(each.uri).contents[0] for each in client.list_resources().resources)
        assert (font.blob, text.text, str(text.uri).endswith("pdf/ref/a.md")) == ("/wA=", "A\n", True)
