"""What an export does to a folder or a bundle that is in its place, and how two exports merge."""

import json
import re
import zipfile

import pytest
from kernels import command, write_notebook
from packages import files_in, git, put, serving

from prompt_kit.export.refusal import ExportRefused
from prompt_kit.export.targets.folder import FolderTarget

EXPORT = "%prompt export team --as package"
CODE = "src/team/notebook.py"


@pytest.fixture
def team(notebook, folder):
    notebook.run("%%prompt p --quiet\nA")
    return folder / "team"


def test_a_folder_with_other_files_is_refused_and_force_only_adds(notebook, team):
    put(team, {".git/HEAD": "main", "notes.txt": "mine"})
    assert "holds files that prompt_kit did not write" in notebook.fails(EXPORT)
    assert list(files_in(team)) == [".git/HEAD", "notes.txt"]
    notebook.run(f"{EXPORT} --force", EXPORT, f"{EXPORT} --check")
    assert (team / "notes.txt").read_text() == "mine"


def test_a_second_export_removes_only_what_the_first_wrote(notebook, folder, team):
    put(folder, {"docs/a.md": "A"})
    notebook.run('%%prompt q --quiet\n{% embed file="docs/a.md" %}', "%prompt export team --as plugin")
    put(team, {"LICENSE": "mine", "src/team/files/mine.txt": "mine", "src/team/__pycache__/x.pyc": ""})
    notebook.run("%prompt remove q", "import prompt_kit\nprompt_kit.kit.name = 'renamed'", EXPORT)
    left = [name for name in files_in(team) if not name.startswith(("src/renamed/", ".prompt-kit/"))]
    assert left == ["LICENSE", "README.md", "pyproject.toml", "src/team/files/mine.txt"]
    assert not (team / ".claude-plugin").exists()


def test_a_file_of_someone_elses_is_not_replaced_by_a_new_one(package):
    FolderTarget(package).write({"README.md": b"A"})
    put(package, {"plugin.json": "mine"})
    with pytest.raises(ExportRefused, match=r"plugin\.json"):
        FolderTarget(package).refuse_foreign({"README.md": b"A", "plugin.json": b"{}"})


def test_an_edit_is_kept_until_force(notebook, team):
    names = sorted([CODE, "README.md", "pyproject.toml", "src/team/_runtime/api.py"])
    notebook.run(EXPORT)
    put(team, {each: data.replace(b"\n", b"\r\n") for each, data in files_in(team).items()})
    notebook.run(f"{EXPORT} --check")
    put(team, {name: (team / name).read_bytes() + b"# mine\n" for name in names})
    assert sorted(notebook.fails(EXPORT).rpartition("--force.")[2].split()) == names
    stale = notebook.fails(f"{EXPORT} --check")
    assert ("is stale" in stale, sorted(stale.rpartition("--check.")[2].partition("---")[0].split())) == (True, names)
    notebook.run(f"{EXPORT} --force")
    assert [name for name in names if b"# mine" in (team / name).read_bytes()] == []


def test_a_record_cannot_have_files_outside_the_folder_removed(package, tmp_path):
    FolderTarget(package).write({"README.md": b"A"})
    put(tmp_path, {"mine.txt": "mine"})
    with (package / ".prompt-kit/written.txt").open("a") as record:
        record.writelines(f"{json.dumps(name)}\n    0\n" for name in ("../mine.txt", str(tmp_path / "mine.txt")))
    FolderTarget(package).write({"README.md": b"B"})
    assert (tmp_path / "mine.txt").exists()


def test_check_writes_nothing_and_sees_a_changed_data_file(notebook, folder, team):
    assert ("does not exist" in notebook.fails(f"{EXPORT} --check"), team.exists()) == (True, False)
    put(folder, {"a.md": "A"})
    notebook.run('%%prompt p --quiet\n{% embed file="a.md" %}', EXPORT)
    assert "is up to date" in notebook.run(f"{EXPORT} --check").stdout
    put(folder, {"a.md": "B"})
    assert (
        notebook.fails(f"{EXPORT} --check").strip().endswith("a.md, as it is\n+++ as it would be\n@@ -1 +1 @@\n-A\n+B")
    )


def test_a_bundle_is_replaced_only_if_it_is_the_kits_own(notebook, folder, team):
    bundle = folder / "team.mcpb"
    bundle.write_text("mine")
    assert "was not written by prompt_kit" in notebook.fails("%prompt export team.mcpb")
    notebook.run("%prompt export team.mcpb --force")
    first = bundle.read_bytes()
    notebook.run("%prompt export team.mcpb", "%prompt export team.mcpb --check")
    assert bundle.read_bytes() == first
    with zipfile.ZipFile(bundle, "a") as archive:
        archive.writestr("icon.png", "mine")
    assert "icon.png" in notebook.fails("%prompt export team.mcpb")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("team.py --as package", "Give the name of a folder"),
        ("team --as bundle", "ends in .mcpb"),
        ("team", "For a folder, add --as package"),
        ("team --as pakage", "Did you mean package?"),
        ("team --as package --thin", "cannot be --thin"),
        ("team.py --include a", "Add --as package"),
    ],
)
def test_a_form_that_does_not_fit_the_path_or_the_flags(notebook, folder, team, line, words):
    assert words in notebook.fails(f"%prompt export {line}")
    assert list(folder.iterdir()) == []


CELLS = {
    "first": '%%prompt first\n"One."\nFirst.',
    "second": '%%prompt second\n"Two."\nSecond {{ x }}.',
    "import": "from prompt_kit import here, kit",
    "third": "@kit.prompt\ndef third():\n    return here('texts.txt').read_text()",
}
CELLS = {name: text.replace('."\n', '."\n---\n') for name, text in CELLS.items()}
OURS = {
    "first": '%%prompt first\n"One, changed."\ntone: one_of(["a", "b"])\n---\nFirst.\n\nNow {{ tone }}.\n\nAnd more.'
}
THEIRS = {
    "second": '%%prompt second\n"Two, changed."\nx: suggest(["c"])\n---\nOther {{ x }}.',
    "third": CELLS["third"].replace("@kit.prompt", "@kit.prompt(title='Three')"),
}


def test_two_branches_that_change_different_prompts_merge_and_pass_the_check(capsys, folder):
    def export(changes, texts, *flags):
        put(folder, {"texts.txt": texts})
        path = write_notebook(folder / "n.ipynb", *(CELLS | changes).values())
        status, _, error = command(capsys, "export", path, "-o", folder / "team", "--as", "plugin", *flags)
        assert status == 0, error

    def commit():
        git(folder, "add", "team")
        git(folder, "commit", "-qm", "Export")

    put(folder, {".gitignore": "*.txt\n!written.txt\n"})
    git(folder, "init", "-qb", "main")
    export({}, "a\n\nb\n")
    commit()
    git(folder, "checkout", "-qb", "theirs")
    export(THEIRS, "a\n\nB\n")
    commit()
    git(folder, "checkout", "-q", "main")
    export(OURS, "A\n\nb\n")
    commit()
    git(folder, "merge", "--no-edit", "theirs")
    export(OURS | THEIRS, "A\n\nB\n", "--check")
    with serving(folder / "team") as client:
        assert [client.text("second", x="c"), client.text("third")] == ["Other c.", "A\n\nB\n"]
        assert "Now b." in client.text("first", tone="b")
    # Only the data file, which both changed, needed Git to keep two checksums. A forge that cannot merges the rest.
    record = (folder / "team/.prompt-kit/written.txt").read_text()
    assert re.findall(r'"(.*)".*\n +\w+\n +\w+\n', record) == ["src/team/files/texts.txt"]
    put(folder, {"team/src/team/files/texts.txt": "My edit"})
    status, _, error = command(capsys, "export", folder / "n.ipynb", "-o", folder / "team", "--as", "plugin")
    assert (status, error.endswith("src/team/files/texts.txt\n")) == (1, True)
