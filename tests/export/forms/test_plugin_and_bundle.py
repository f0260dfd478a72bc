"""The manifests, followed as a client follows them."""

import json
import os
import re
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest
from packages import git, put, started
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
    return lambda line, prompt=PROMPT: notebook.run(prompt, f"%prompt export {line}")


def following(entry, values, cwd=None, **inherited):
    def filled(text):
        return re.sub(r"\$\{(.*?)\}", lambda found: str(values.get(found[1], found[0])), text)

    variables = {name: filled(text) for name, text in entry.get("env", {}).items()}
    return started([entry["command"], *map(filled, entry["args"])], ENVIRONMENT | inherited | variables, cwd)


def test_each_manifest_of_a_plugin_starts_the_server(export, package, folder):
    export(f'"{package}" --as plugin', PROMPT.replace("project().name", "1").replace(", project", ""))

    def read(name):
        return json.loads((package / name).read_text())

    claude, gemini, portable = read(".claude-plugin/plugin.json"), read("gemini-extension.json"), read("mcp.json")
    names = [
        each["name"]
        for each in (claude, gemini, read("plugin.json"), *read(".claude-plugin/marketplace.json")["plugins"])
    ]
    assert set(names) == {"team-prompts"}
    assert portable["mcpServers"]["team-prompts"]["args"][3:] == ["--flatten", "--tools", "p"]
    assert "version" not in claude | read("plugin.json"), "with a version, a client ignores new commits"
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
        assert client.text("p", secret="true") == "A mine 0.8 t 1"
    for manifest, root in ((gemini, "extensionPath"), (portable, "PLUGIN_ROOT")):
        with following(manifest["mcpServers"]["team-prompts"], {root: package}, folder, CUT="0.5") as client:
            assert client.text("p") == "A usual 0.5  1"


def test_a_plugin_that_reads_the_project_is_not_offered_to_clients_that_hide_it(export, package, folder):
    assert "Codex cannot start this plugin's server" in export(f'"{package}" --as plugin').stdout
    assert not (package / "mcp.json").exists() and "Agent Plugins" not in (package / "README.md").read_text()
    claude = json.loads((package / ".claude-plugin/plugin.json").read_text())["mcpServers"]["team-prompts"]
    assert claude["args"][3:5] == ["--project", "${CLAUDE_PROJECT_DIR}"]
    entry = json.loads((package / "gemini-extension.json").read_text())["mcpServers"]["team-prompts"]
    with following(entry, {"extensionPath": package}, folder) as client:
        assert client.text("p") == f"A usual 0.8  {folder.name}"


@pytest.mark.parametrize("name", ["healthcare", "Claude_Prompts", "anthropics", "our-official-claude-kit", "inline"])
def test_a_plugin_may_not_have_a_name_that_claude_code_reserves(notebook, package, name):
    notebook.run(f"from prompt_kit import kit\nkit.name = {name!r}", "%%prompt p --quiet\nA")
    assert 'kit.name = "team-prompts"' in notebook.fails(f'%prompt export "{package}" --as plugin')
    notebook.run(f'%prompt export "{package}" --as package')


def test_the_readmes_commands_update_from_git_though_the_version_is_the_same(notebook, package, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    programs, source = tmp_path / "venv/bin", f"git+{package.as_uri()}"
    for text in ("Old", "New"):
        notebook.run(f"%%prompt p --quiet\n{text}", f'%prompt export "{package}" --as package')
        for words in (["init", "-q"], ["add", "."], ["commit", "-qm", text]):
            git(package, *words)
        pip, uvx = (
            re.search(f"`({program} .*?)`", readme)[1].replace("SOURCE", source).split()
            for readme in [(package / "README.md").read_text()]
            for program in ("pip", "uvx")
        )
        # Fetching the libraries would take most of the time.
        subprocess.run([programs / pip[0], *pip[1:], "--quiet", "--no-deps"], check=True, env=ENVIRONMENT)
        libraries = {"PYTHONPATH": sysconfig.get_path("purelib")}
        for command, variables in (([programs / "team-prompts"], libraries), (uvx, {})):
            with started(command, ENVIRONMENT | variables) as client:
                assert client.text("p") == text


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
