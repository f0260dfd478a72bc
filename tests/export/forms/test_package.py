"""A package, as it is installed, run, imported and read."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from packages import files_in, git, put, serving, started
from programs import free_port, listening
from servers import client_of
from uv import find_uv_bin

from prompt_kit.cli import main

NOTEBOOKS = Path(__file__).parents[3] / "notebooks"


@pytest.fixture(scope="module")
def assistant(tmp_path_factory):
    """The Git notebook's package, whose notebook has gone."""
    top = tmp_path_factory.mktemp("assistant")
    course = shutil.copytree(NOTEBOOKS, top / "course")
    package = top / "the é package"
    assert main(["export", str(course / "git-assistant.ipynb"), "-o", str(package), "--as", "package", "--strict"]) == 0
    shutil.rmtree(course)
    return package


def uv(*words):
    return [find_uv_bin(), "--quiet", *words]


def from_git(package, scratch):
    shutil.copytree(package, scratch / "repository")
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Export"]):
        git(scratch / "repository", *words)
    return f"git+{(scratch / 'repository').as_uri()}"


def from_wheel(package, scratch):
    subprocess.run(uv("build", "-o", scratch, package), check=True)  # By way of the source archive.
    return next(scratch.glob("*.whl"))


@pytest.mark.parametrize("source", [lambda package, _: package, from_git, from_wheel], ids=["folder", "git", "wheel"])
def test_it_runs_under_uvx(assistant, tmp_path, source):
    command = uv(
        "tool", "run", "--isolated", "--python", sys.executable, "--from", source(assistant, tmp_path), "git-assistant"
    )
    with started(command, env={name: text for name, text in os.environ.items() if name != "PYTHONPATH"}) as client:
        assert client.names() == ["draft-release-notes", "review-code", "review-pr", "summarize-changes"]
        assert "Add discount codes" in str(client.get_prompt("review-pr", {"number": "3"}))


def test_a_reviewer_finds_plain_code(assistant):
    code = b"".join(data for name, data in files_in(assistant).items() if name.endswith(".py"))
    assert not re.search(rb"\bexec\(|^(from|import) prompt_kit", code, re.MULTILINE)
    ruff = shutil.which("ruff", path=Path(sys.executable).parent) or pytest.skip("needs the lint extra")
    for flags in ([], ["--isolated"]):
        found = subprocess.run([ruff, "check", "--no-cache", *flags], cwd=assistant, capture_output=True, text=True)
        assert found.returncode == 0, found.stdout


def test_it_can_be_imported_and_served_by_uvicorn(assistant, tmp_path):
    environment = os.environ | {"PYTHONPATH": str(assistant / "src")}
    code = "import os; from git_assistant import kit; print(os.getcwd(), kit.complete('review-pr', 'number').values)"
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment, text=True)
    assert printed == f"{tmp_path} ['3', '4']\n"
    port = free_port()
    command = [sys.executable, "-m", "uvicorn", "--factory", "git_assistant:create_app", "--port", port]
    with listening(command, port, env=environment), client_of(f"http://127.0.0.1:{port}/mcp") as client:
        assert client.suggestions("review-pr", "number") == ["3", "4"]


def test_the_code_runs_as_it_did_in_the_notebook(notebook, folder, package):
    put(folder, {"a.md": "The package's own"})
    notebook.run(
        "from __future__ import annotations\nfrom dataclasses import dataclass\nfrom prompt_kit import kit, embed",
        "@dataclass\nclass Team:\n    name: str",
        "#| freeze\nTEAM = Team('ops')",
        "#| keep\nprint('not for the wire')",
        "if __name__ == '__main__':\n    create_app = 'mine'",
        "@kit.prompt\ndef p(n: int = 1):\n    return [f'{TEAM} {create_app} {1 / n}', embed(file='a.md')]",
    )
    assert "Warning" not in notebook.run(f'%prompt export "{package}" --as package').stdout
    put(folder, {"a.md": "Another"})
    with serving(package, "--flatten", "--root", folder) as client:
        assert re.match(r"(?s)Team\(name='ops'\) mine 0.5.*The package's own", client.text("p", n="2"))
        assert client.server_info.name == "team-prompts"


def test_the_readme_says_how_to_install_and_keeps_descriptions_as_text(notebook, package):
    about = "<img src=x> [a](http://b) `c` *d* _e_ snake_case | &amp;"
    notebook.run(f'%%prompt p --quiet\n"# {about}"\nx: str = ""  # {about}\n---\n{{{{ x }}}}')
    notebook.run(f'%prompt export "{package}" --as package')
    installing, _, prompts = (package / "README.md").read_text("utf-8").partition("## Prompts")
    assert re.search(r"codex mcp add .*\n```\n\nThen add .*\n\n```toml\nrequired = true", installing)
    tokens = MarkdownIt().parse(prompts)
    texts = [[(part.type, part.content) for part in each.children] for each in tokens if each.children]
    assert texts[1:] == [[("text", f"# {about}")], [("code_inline", "x"), ("text", f" (optional): {about}")]]


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("kit.name = 'Team prompts!'", 'kit.name = "team-prompts"'),
        ("kit.name = '提示'", 'kit.name = "team-prompts"'),
        ("kit.name = 'json'", "in place of the module json"),
        ("kit.name = 'mcp'", "in place of the module mcp"),
        ("kit.name = 'class'", "a keyword"),
        ("kit.name = 'a' * 65", "at most 64"),
        ("kit.name = 'git'\nkit.add_template('q', 'x', description=['git', 'log'][1])", "the program git"),
        ("kit.version = 'spring'", 'kit.version = "1.2.0"'),
    ],
)
def test_a_name_or_a_version_that_no_package_may_have(notebook, package, setting, words):
    notebook.run("from prompt_kit import kit", setting, "%%prompt p --quiet\nA")
    assert words in notebook.fails(f'%prompt export "{package}" --as package')
    assert not package.exists()


def test_a_name_that_is_no_identifier_gets_a_module(notebook, package):
    notebook.run("from prompt_kit import kit\nkit.name = '2026.team-prompts'", "%%prompt p --quiet\nA")
    notebook.run(f'%prompt export "{package}" --as package')
    scripts = tomllib.loads((package / "pyproject.toml").read_text())["project"]["scripts"]
    assert scripts == {"2026.team-prompts": "_2026_team_prompts:main"}
