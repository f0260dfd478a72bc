"""The protocol's own conformance runner and Inspector, against an export."""

import json
import os
import re
import subprocess
import sys

import pytest
from programs import node_tool
from servers import export, on_http

# The names and URIs are those that the runner asks for.
FUNCTIONS = '''
from prompt_kit import embed, image, kit, suggest

DOT = b"GIF89a\\x01\\x00\\x01\\x00\\x00\\x00\\x00;"

@kit.resource("test://static-binary", mime="image/gif")
def dot():
    """The smallest picture."""
    return DOT

@kit.resource("test://template/{id}/data")
def shelf(id: int):
    """What stands on a shelf."""
    return f"Shelf {id} holds atlases."

@kit.prompt
def test_prompt_with_embedded_resource(resourceUri: str):
    """Catalogue a book."""
    return ["Catalogue this.", embed(resourceUri, data="An atlas of rivers.")]

@kit.prompt
def test_prompt_with_image():
    """Judge a cover."""
    return ["Would you pick this up?", image("test://static-binary")]

kit.add_resource("test://static-text", "Open from nine.", description="The opening hours.")
kit.add_template("test_simple_prompt", "Recommend a book.", description="Find something to read.")
kit.add_template("test_input_required_result_prompt", "Find a book on {{ context }}.", description="Search by topic.")
'''
TEMPLATE = """%%prompt test_prompt_with_arguments
"Compare two books."
arg1: suggest(["Paradise Lost", "Testament of Youth"])  # One title
arg2: str                                               # Another
---
Compare {{ arg1 }} with {{ arg2 }}.
"""
IN_BOTH_ERAS = """
    completion-complete dns-rebinding-protection prompts-list
    prompts-get-simple prompts-get-with-args prompts-get-embedded-resource prompts-get-with-image
    resources-list resources-read-text resources-read-binary resources-templates-read
"""
SCENARIOS = {
    "2025-11-25": f"{IN_BOTH_ERAS} ping server-initialize server-session-lifecycle",
    "2026-07-28": f"""{IN_BOTH_ERAS} sep-2164-resource-not-found
        input-required-result-non-tool-request input-required-result-unsupported-methods""",
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    return export(tmp_path_factory.mktemp("official"), FUNCTIONS, TEMPLATE)


@pytest.fixture(scope="module")
def url(server):
    with on_http(server) as process:
        yield process.url


def run(tool, *words, folder):
    env = os.environ | {"HOME": str(folder)}  # The Inspector keeps settings there.
    env["NODE_COMPILE_CACHE"] = str(folder.parent / "node-cache")
    return subprocess.run([node_tool(tool), *words], cwd=folder, env=env, capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize("version", SCENARIOS)
def test_conformance(url, tmp_path, version):
    """The runner takes one scenario or all, and is slow to start. The rest ask for tools and the like, and fail."""
    done = run("conformance", "server", "--url", url, "--spec-version", version, "--suite", "all", folder=tmp_path)
    # A scenario whose checks were all skipped has none that failed, too.
    passed = re.findall(r"([\w-]+): [1-9]\d* passed, 0 failed", done.stdout)
    assert set(SCENARIOS[version].split()) - set(passed) == set(), done.stdout + done.stderr


@pytest.mark.parametrize("era", ["modern", "legacy"])
def test_the_inspector_lists_and_gets(server, tmp_path, era):
    def inspect(*words):
        target = ["--cli", sys.executable, server, "--protocol-era", era, "--format", "json"]
        done = run("mcp-inspector", *target, "--method", *words, folder=tmp_path)
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout)["result"]

    name = "test_prompt_with_arguments"
    assert name in [prompt["name"] for prompt in inspect("prompts/list")["prompts"]]
    result = inspect("prompts/get", "--prompt-name", name, "--prompt-args", "arg1=Emma", "arg2=Persuasion")
    assert result["messages"] == [
        {"role": "user", "content": {"type": "text", "text": "Compare Emma with Persuasion."}}
    ]
