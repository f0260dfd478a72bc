"""The manifests, followed as a client follows them."""

import json
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from packages import put, started
from programs import node_tool
from uv import find_uv_bin

PROMPT = """
import os
from prompt_kit import here, kit, project
kit.name = "Team_Prompts"

@kit.prompt
def p(secret: bool = False):
    token = os.environ["API_TOKEN"] if secret else ""
    team, cut = os.getenv("TEAM", "usual"), float(os.getenv("CUT", 0.8))
    return f"{here('a.txt').read_text()} {team} {cut} {token} {project().name}"
"""
ENVIRONMENT = {name: text for name, text in os.environ.items() if name != "PYTHONPATH"} | {
    "PATH": f"{Path(find_uv_bin()).parent}{os.pathsep}{os.environ['PATH']}",
    "UV_PYTHON": sys.executable,
}


@pytest.fixture
def export(notebook, folder):
    put(folder, {"a.txt": "A"})
    return lambda line: notebook.run(PROMPT, f"%prompt export {line}")


def following(entry, values, cwd=None, **inherited):
    def filled(text):
        return re.sub(r"\$\{(.*?)\}", lambda found: str(values.get(found[1], found[0])), text)

    variables = {name: filled(text) for name, text in entry.get("env", {}).items()}
    return started([entry["command"], *map(filled, entry["args"])], ENVIRONMENT | inherited | variables, cwd)


def test_each_manifest_of_a_plugin_starts_the_server(export, package, folder):
    export(f'"{package}" --as plugin')

    def read(name):
        return json.loads((package / name).read_text())

    claude, gemini, portable = read(".claude-plugin/plugin.json"), read("gemini-extension.json"), read("mcp.json")
    names = [
        each["name"]
        for each in (claude, gemini, read("plugin.json"), *read(".claude-plugin/marketplace.json")["plugins"])
    ]
    assert set(names) == {"team-prompts"}
    assert {name: (each["required"], each["sensitive"]) for name, each in claude["userConfig"].items()} == {
        "API_TOKEN": (True, True),
        "CUT": (False, False),
        "TEAM": (False, False),
    }
    assert [(each["envVar"], each["sensitive"]) for each in gemini["settings"]] == [
        ("API_TOKEN", True),
        ("CUT", False),
        ("TEAM", False),
    ]
    given = {"user_config.API_TOKEN": "t", "user_config.TEAM": "", "user_config.CUT": "", "TEAM:-": "mine", "CUT:-": ""}
    with following(claude["mcpServers"]["team-prompts"], {"CLAUDE_PLUGIN_ROOT": package} | given, folder) as client:
        assert client.text("p", secret="true") == f"A mine 0.8 t {folder.name}"
    for manifest, root in ((gemini, "extensionPath"), (portable, "PLUGIN_ROOT")):
        with following(manifest["mcpServers"]["team-prompts"], {root: package}, folder, CUT="0.5") as client:
            assert client.text("p") == f"A usual 0.5  {folder.name}"


def test_uvx_runs_the_latest_export_of_a_folder(notebook, package):
    for text in ("Old", "New"):
        notebook.run(f"%%prompt p --quiet\n{text}", f'%prompt export "{package}" --as package')
        with started(["uvx", "--from", package, "team-prompts"], ENVIRONMENT) as client:
            assert client.text("p") == text


def test_a_bundle_is_valid_and_its_unpacked_command_answers(export, folder, tmp_path):
    export("team.mcpb")
    with zipfile.ZipFile(folder / "team.mcpb") as archive:
        archive.extractall(unpacked := tmp_path / "unpacked")
    manifest = json.loads((unpacked / "manifest.json").read_text())
    assert (manifest["prompts_generated"], "prompts" in manifest) == (True, False)
    assert manifest["user_config"]["API_TOKEN"]["sensitive"]
    # A client leaves an optional setting blank, or its placeholder as it is.
    given = {
        "__dirname": unpacked,
        "user_config.API_TOKEN": "t",
        "user_config.CUT": "",
        "user_config.project_folder": folder,
    }
    with following(manifest["server"]["mcp_config"], given) as client:
        assert client.text("p", secret="true") == f"A usual 0.8 t {folder.name}"
    subprocess.run([node_tool("mcpb"), "validate", unpacked / "manifest.json"], check=True)
