"""From cells in a real kernel to a real client: the preview is what the client gets."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import nbformat
import pytest
from github import REPOSITORY, serving_github
from kernels import command, write_notebook
from mcp import MCPError, types
from packages import files_in
from programs import require_gh
from servers import ERAS, ask, imported, wire

from prompt_kit.runtime.content.results import transcript

pytestmark = pytest.mark.usefixtures("no_forks")

ROOT = Path(__file__).parent.parent
GIT_CELLS = [
    cell.source for cell in nbformat.read(ROOT / "notebooks/git-assistant.ipynb", 4).cells if cell.cell_type == "code"
]


def git(folder, *words):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", *identity, *words], cwd=folder, check=True, capture_output=True)


@pytest.fixture
def repository(folder):
    git(folder, "init", "--initial-branch=main")
    (folder / "STYLE.md").write_text("Short functions.\n")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "Start")
    git(folder, "tag", "v1")
    git(folder, "switch", "-c", "feature/é")
    (folder / "new.py").write_text("print('new')\n")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "Add new")
    return folder


def assert_clients_get_the_previews(notebook, server, more_examples):
    examples = notebook.value("[(n, e) for n, p in kit._registry.prompts.items() for e in p.examples]")
    assert examples
    examples += more_examples
    previews = [notebook.value(f"kit.get({name!r}, **{values!r}).wire") for name, values in examples]
    catalog = json.loads(notebook.run("%prompt list --json").stdout)
    assert catalog.pop("tools") == []

    async def question(client):
        lists = [await client.list_prompts(), await client.list_resources(), await client.list_resource_templates()]
        results = [wire(await client.get_prompt(name, values)) for name, values in examples]
        return client.protocol_version, {k: v for each in lists for k, v in wire(each).items()}, results

    for mode, version in zip(ERAS, ["2026-07-28", "2025-11-25"], strict=True):
        assert ask(server, question, mode=mode) == (version, catalog, previews)
    return previews


def test_the_manuals_whole_notebook(fresh_kernel, repository):
    printed = re.search(r"```\n(%load_ext.*?)```\n\n", (ROOT / "docs/cells.md").read_text("utf-8"), re.DOTALL)[1]
    shown = fresh_kernel.run(*re.split(r"\n\n(?=%%)", printed)).text
    assert fresh_kernel.run("%prompt complete review-code framework language=rust").text.startswith("actix\naxum\n")
    fresh_kernel.export()
    more = [("summarize-changes", {"branch": "feature/é"})]
    review, summary = assert_clients_get_the_previews(fresh_kernel, repository / "server.py", more)
    assert shown == transcript(review["messages"])
    assert review["messages"][0]["content"]["text"] == (
        "Review this python code for:\n- type hints\n- error handling\n```python\nprint(1)\n```"
    )
    assert "+print('new')" in summary["messages"][1]["content"]["resource"]["text"]


def test_the_git_assistant_on_its_demo(notebook, folder):
    shutil.copy(ROOT / "notebooks/STYLE.md", folder)
    for cell in GIT_CELLS:
        assert "Error -326" not in notebook.run(cell).text
    more = [
        ("summarize-changes", {"branch": "feature/discounts"}),
        ("review-pr", {"number": "4"}),
        ("draft-release-notes", {"tag": "v0.2.0", "audience": "developers"}),
        ("draft-release-notes", {"tag": "v0.1.0"}),
    ]
    previews = assert_clients_get_the_previews(notebook, folder / "build/git_assistant.py", more)
    summary, review, notes, first_notes = (transcript(each["messages"]) for each in previews[-4:])
    assert "+def discounted" in summary
    assert "Receipts drop a zero" in review
    assert "── assistant ──\n[resource: resource://files/STYLE.md" in review
    assert ("Add tax" in notes, "Add the cart" in notes, "Add the cart" in first_notes) == (True, False, True)


@pytest.fixture(scope="module")
def git_server(tmp_path_factory):
    from prompt_kit.cli import main

    server = tmp_path_factory.mktemp("git") / "server.py"
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("FORK_SERVERS", raising=False)  # `no_forks` lasts for one test only.
        assert main(["export", str(ROOT / "notebooks/git-assistant.ipynb"), "-o", str(server)]) == 0
    return server


def test_the_git_assistant_on_another_repository(git_server, repository):
    async def question(client):
        found = await client.complete(types.PromptReference(name="summarize-changes"), {"name": "branch", "value": "f"})
        with pytest.raises(MCPError, match="'branch'"):
            await client.get_prompt("summarize-changes", {"branch": "--output=x"})
        return found.completion.values, (await client.read_resource("git://log/v1")).contents[0].text

    branches, log = ask(git_server, question, "--root", str(repository))
    assert branches == ["feature/é"]
    assert log.endswith(" Start\n")


@pytest.fixture
def with_gh(git_server, repository, tmp_path, monkeypatch):
    """The assistant, with the real gh, which refuses a field that it does not know."""
    require_gh()
    git(repository, "remote", "add", "origin", f"{REPOSITORY}.git")
    with serving_github(tmp_path / "gh") as environment:
        for name, value in {**environment, "GIT_ASSISTANT_REPO": str(repository)}.items():
            monkeypatch.setenv(name, value)
        yield imported(git_server).kit


def test_the_git_assistant_asks_gh_where_it_is_set_up(with_gh):
    assert with_gh.complete("review-pr", "number").values == ["7"]
    review = with_gh.get("review-pr", number=7).text
    assert ("#7: Real\n" in review, "+real diff" in review, review.count("# Real issue")) == (True, True, 1)
    with pytest.raises(MCPError, match=r"`gh pr` failed: .*Could not resolve to a PullRequest with the number of 70"):
        with_gh.get("review-pr", number=70)


def test_the_git_assistant_says_why_it_cannot_use_gh_and_tries_again(with_gh, monkeypatch):
    with monkeypatch.context() as expired:
        for name in ("GH_TOKEN", "GH_ENTERPRISE_TOKEN"):
            expired.setenv(name, "expired")
        with pytest.raises(MCPError, match=r"only 3, 4 \(demo data, because .*Bad credentials"):
            with_gh.get("review-pr", number=7)
        assert re.search(r"#3: .*demo data, because .*Bad credentials", with_gh.get("review-pr", number=3).text)
    assert "#7: Real\n" in with_gh.get("review-pr", number=7).text


@pytest.mark.parametrize(
    ("variable", "place", "cause"),
    [
        ("GIT_ASSISTANT_REPO", ".", "`git for-each-ref` failed: fatal: not a git repository"),
        ("GIT_ASSISTANT_REPO", "gone", "gone is not a folder"),
        ("PATH", ".", r"git cannot start: .*Is it installed\?"),
    ],
)
def test_the_git_assistant_says_why_git_failed(git_server, tmp_path, monkeypatch, variable, place, cause):
    monkeypatch.setenv("LC_ALL", "C")
    monkeypatch.setenv(variable, str(tmp_path / place))
    kit = imported(git_server).kit
    for name, values in (("summarize-changes", {"branch": "b"}), ("draft-release-notes", {"tag": "v1"})):
        with pytest.raises(MCPError, match=cause):
            kit.get(name, **values)


def test_the_same_notebook_gives_the_same_bytes(capsys, folder):
    path = write_notebook(
        folder / "a.ipynb",
        "import os, json, re\nA = {'x', 'y', 'z'}",
        "%%prompt p\na: one_of(A)\nglobal os, json, re\n---\n{{ a }}",
    )
    for name in ("one", "two"):
        assert command(capsys, "export", path, "-o", folder / name / "server.py")[0] == 0
    assert files_in(folder / "one") == files_in(folder / "two")
