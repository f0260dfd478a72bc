"""What a package's tools save outlasts its updates."""

import shutil
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from kernels import command, write_notebook
from packages import carried, files_in, put, serving, started

from prompt_kit.runtime.exported.lasting_files import lasting_folder


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts these files in the place of the installed ones, starts, and gives the root."""
    monkeypatch.setenv("PROMPT_KIT_DATA", str(tmp_path / "data"))

    def install(files, notebook_folder="files"):
        shutil.rmtree(tmp_path / "notes", ignore_errors=True)
        put(tmp_path / "notes/files", files)
        return lasting_folder(tmp_path / "notes", notebook_folder) / "files"

    return install


def test_an_update_changes_only_what_no_tool_has_changed(install, capsys):
    root = install(dict.fromkeys(["new", "docs/dropped", "both", "edited", "deleted", "edited and dropped"], "1"))
    put(root, dict.fromkeys(["both", "edited", "edited and dropped", "made", "made and shipped"], "mine"))
    (root / "deleted").unlink()
    install({"new": "2", "both": "2", "edited": "1", "deleted": "1", "made and shipped": "2", "docs/added": "2"})
    kept = ["edited and dropped", "both", "made and shipped"]
    assert files_in(root) == {"new": b"2", "docs/added": b"2"} | dict.fromkeys([*kept, "edited", "made"], b"mine")
    assert [line.partition(",")[0] for line in capsys.readouterr().err.splitlines()] == [
        f"Kept {root / each}" for each in kept
    ]


def test_deleting_the_root_starts_afresh(install):
    shutil.rmtree(install({"a": "1"}))
    assert files_in(install({"a": "1"})) == {"a": b"1"}


def test_a_folder_and_a_file_may_take_each_others_names(install):
    install({"a/b": "1", "c": "1"})
    assert files_in(install({"a": "2", "c/d": "2"})) == {"a": b"2", "c/d": b"2"}


def test_an_update_that_moves_the_notebooks_folder_hides_nothing_that_was_saved(install):
    install({"a": "1"})
    root = install({"nb/a": "1"}, "files/nb")
    assert files_in(root) == {"nb/a": b"1"}
    put(root, {"nb/notes": "mine"})
    with pytest.raises(SystemExit, match=r"saved their files in .*files.nb, .* works in .*files\. Rename"):
        install({"a": "1"})
    assert files_in(root.rename(root.with_name("old"))) == {"nb/a": b"1", "nb/notes": b"mine"}
    assert files_in(install({"a": "1"})) == {"a": b"1"}


def test_a_duckdb_file_stays_with_its_log(install):
    put(install({"a.duckdb": "1"}), {"a.duckdb.wal": "mine"})
    assert files_in(install({"a.duckdb": "2"})) == {"a.duckdb": b"1", "a.duckdb.wal": b"mine"}


def test_a_database_whose_changes_are_still_in_its_log_is_kept(install, tmp_path):
    with closing(sqlite3.connect(tmp_path / "a.db")) as first:
        first.executescript("PRAGMA journal_mode=WAL; CREATE TABLE notes (text)")
    shipped = (tmp_path / "a.db").read_bytes()
    root = install({"a.db": shipped})
    with closing(sqlite3.connect(root / "a.db", isolation_level=None)) as running:
        running.execute("INSERT INTO notes VALUES ('mine')")
        install({"a.db": "Another version"})
        assert (root / "a.db").read_bytes() == shipped


def test_servers_that_start_at_once_do_not_undo_each_others_writes(install, tmp_path):
    put(tmp_path / "notes/files", {"log": ""} | {f"other {number}": "x" for number in range(50)})

    def start_and_write(_):
        with (lasting_folder(tmp_path / "notes", "files") / "files/log").open("a") as log:
            log.write("x")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(start_and_write, range(8)))
    assert (tmp_path / "data/notes/files/log").read_text() == "x" * 8


def test_a_folder_that_cannot_be_written_is_named_with_the_fix(install, tmp_path):
    (tmp_path / "data").touch()
    with pytest.raises(SystemExit, match=r"data.notes, and cannot.*Set PROMPT_KIT_DATA"):
        install({})


NOTES = '''from prompt_kit import here, kit
@kit.tool
def add_note(text: str):
    """Add a note."""
    with here("notes.md").open("a") as notes, open("log.txt", "a") as log:
        notes.write(text), log.write("+")
    return here("log.txt").read_text()'''
SUMMARY = '%%prompt summary\n{% embed file="STYLE.md" %}{% embed file="notes.md" %}'


def test_a_package_keeps_what_a_tool_saved_and_takes_the_rest_of_an_update(
    capsys, folder, package, tmp_path, monkeypatch
):
    monkeypatch.setenv("HOME", str(home := tmp_path / "home"))
    notebook = write_notebook(folder / "notes.ipynb", NOTES, SUMMARY)
    for style, log in (("Be brief.", "+"), ("Be kind.", "++")):
        put(folder, {"STYLE.md": style, "notes.md": f"Since {style}"})
        shutil.rmtree(package, ignore_errors=True)
        assert command(capsys, "export", notebook, "--as", "package", "--strict", "-o", package)[0] == 0
        assert (home / ".prompt-kit-data").exists() == (log == "++")  # An export leaves it alone.
        installed = files_in(package)
        with serving(package, env={"HOME": str(home)}) as client:
            assert client.call_tool("add_note", {"text": " Hi."}).content[0].text == log
            texts = [each.content.resource.text for each in client.get_prompt("summary", {}).messages]
        assert texts == [style, "Since Be brief." + " Hi." * len(log)]
        assert files_in(package) == installed
    assert "`~/.prompt-kit-data/team_prompts/files`" in (package / "README.md").read_text()


@pytest.mark.parametrize(
    "summary",
    [
        SUMMARY,
        "from prompt_kit import embed\n@kit.prompt\n"
        "def summary(): return [embed(file='STYLE.md'), embed(file='notes.md')]",
    ],
)
def test_a_module_packs_no_file_that_its_tool_may_change(capsys, folder, summary):
    put(folder, {"STYLE.md": "Be brief.", "notes.md": "Notes:"})
    notebook = write_notebook(folder / "notes.ipynb", NOTES, summary)
    status, printed, _ = command(capsys, "export", notebook, "--strict", "-o", folder / "server.py")
    assert (status, "notes.md" in printed) == (0, True)
    (folder / "STYLE.md").unlink()
    with started([sys.executable, folder / "server.py"]) as client:
        client.call_tool("add_note", {"text": " Hi."})
        assert [each.content.resource.text for each in client.get_prompt("summary", {}).messages] == [
            "Be brief.",
            "Notes: Hi.",
        ]


@pytest.mark.parametrize(("tool", "copies"), [(NOTES, []), ("", ["STYLE.md", "notes.md"])])
def test_a_plugins_skill_holds_no_copy_of_a_file_that_a_tool_may_change(capsys, folder, package, tool, copies):
    put(folder, {"STYLE.md": "Be brief.", "notes.md": "Notes:"})
    notebook = write_notebook(folder / "n.ipynb", tool, SUMMARY)
    assert command(capsys, "export", notebook, "--as", "plugin", "-o", package)[0] == 0
    assert sorted(files_in(package / "skills/summary").keys() & {"STYLE.md", "notes.md"}) == copies
    assert ("--tools" in (package / "mcp.json").read_text()) == bool(tool)


def test_a_package_has_the_folders_that_its_tool_saves_in(capsys, folder, package, tmp_path):
    saving = '''from prompt_kit import here, kit
@kit.tool
def save(name: str):
    """Save a report."""
    here("logs/last.txt").write_text(name), here("reports", name).touch()
    return " ".join(each.name for each in here("reports").iterdir())'''
    for name in ("logs", "reports", "private"):
        (folder / name).mkdir()
    assert (
        command(capsys, "export", write_notebook(folder / "n.ipynb", saving), "--as", "package", "-o", package)[0] == 0
    )
    assert carried(package) == ["logs/.keep", "reports/.keep"]
    with serving(package, env={"PROMPT_KIT_DATA": str(tmp_path / "data")}) as client:
        assert client.call_tool("save", {"name": "a.md"}).content[0].text == "a.md"
