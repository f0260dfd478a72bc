"""What users stored with a release keeps working. The files in releases/ were made by that release: never edit them."""

import shutil
import sys
from pathlib import Path

import pytest
from kernels import command
from mcp import StdioServerParameters
from servers import ERAS, client_of, imported

REVIEW = ["Give data a careful review. Tags: bug, chore, feature. Be brief.", "Name things plainly.\n", "Gladly."]


@pytest.fixture
def stored(folder):
    return shutil.copytree(Path(__file__).parent / "releases/0.1.0", folder / "stored")


def texts(result):
    return [getattr(each.content, "resource", each.content).text for each in result.messages]


@pytest.mark.parametrize("mode", ERAS)
@pytest.mark.parametrize("name", ["full.py", "thin.py"])
def test_an_export_serves_as_it_did(stored, tmp_path, name, mode):
    started = StdioServerParameters(command=sys.executable, args=[str(stored / name)], cwd=tmp_path)
    with client_of(started, mode) as client:
        assert client.names() == ["review", "triage"]
        assert texts(client.get_prompt("review", {"team": "data", "depth": "careful"})) == REVIEW
        assert texts(client.get_prompt("triage", {"number": "3"})) == [
            "Triage issue 3.",
            "One change at a time.",
            "On it.",
        ]
        assert client.suggestions("review", "team") == ["web", "data"]
        assert client.read_resource("work://folder").contents[0].text == tmp_path.name


@pytest.mark.parametrize("name", ["full.py", "thin.py"])
def test_an_export_can_be_imported_and_registered(capsys, stored, name):
    before = Path.cwd()
    assert texts(imported(stored / name).kit.get("review", team="data", depth="careful")) == REVIEW
    assert Path.cwd() == before
    status, settings, _ = command(capsys, "config", "cursor", stored / name)
    assert (status, '"team"' in settings) == (0, True)


def test_a_notebook_passes_its_snapshots(capsys, stored):
    status, report, _ = command(capsys, "check", stored / "team.ipynb", "--strict")
    assert (status, "2 snapshots" in report) == (0, True)
    (stored / "STYLE.md").write_text("Another style.")
    status, report, _ = command(capsys, "check", stored / "team.ipynb")
    assert (status, "snapshot-changed" in report) == (1, True)


@pytest.mark.parametrize(("name", "flags"), [("full.py", []), ("thin.py", ["--thin"])])
def test_a_notebook_replaces_its_old_export_without_force(capsys, stored, name, flags):
    status, _, error = command(capsys, "export", stored / "team.ipynb", "-o", stored / name, *flags)
    assert status == 0, error
    assert texts(imported(stored / name).kit.get("review", team="data", depth="careful")) == REVIEW
