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
TOOLS = """
from mcp import types
from mcp.server.mcpserver import Context
from pydantic import BaseModel

from prompt_kit import ToolError, audio

def tool(name, function):
    function.__doc__ = f"What the runner calls {name}."
    # The runner leaves questions unanswered, and those of a tool that may write would hold up the others.
    kit.tool(name=f"test_{name}", read_only=True)(function)

tool("simple_text", lambda: "The reading room is open.")
tool("image_content", lambda: image("test://static-binary"))
tool("audio_content", lambda: audio(data=b"RIFF", mime="audio/wav"))
tool("embedded_resource", lambda: embed("test://static-text"))
tool("multiple_content_types", lambda: ["A cover:", image("test://static-binary"), embed("test://static-text")])

def lost():
    raise ToolError("That book is lost.")

async def counting(ctx: Context):
    for done in (0, 50, 100):
        await ctx.report_progress(done, 100)
    return "Counted."

async def talking(ctx: Context):
    for step in ("Looking", "Fetching", "Stamping"):
        await ctx.info(step)
    return "Lent."

class Reader(BaseModel):
    username: str
    email: str

async def enrol(ctx: Context, message: str = "Who are you?"):
    return (await ctx.elicit(message, Reader)).action

tool("error_handling", lost)
tool("tool_with_progress", counting)
tool("tool_with_logging", talking)
tool("elicitation", enrol)

def form(**properties):
    return {"type": "object", "properties": properties}

def asking(*forms):
    async def ask(ctx: Context):
        return [(await ctx.session.elicit_form("Fill this in.", each)).action for each in forms]
    return ask

WORDS = {"type": "string", "enum": ["option1", "option2", "option3"]}
TITLED = [{"const": f"value{number}", "title": f"Shelf {number}"} for number in (1, 2, 3)]
DEFAULTS = form(
    name={"type": "string", "default": "John Doe"},
    age={"type": "integer", "default": 30},
    score={"type": "number", "default": 95.5},
    status={"type": "string", "enum": ["active", "inactive", "pending"], "default": "active"},
    verified={"type": "boolean", "default": True},
)
CHOICES = form(
    untitledSingle=WORDS,
    titledSingle={"type": "string", "oneOf": TITLED},
    legacyEnum=WORDS | {"enumNames": ["One", "Two", "Three"]},
    untitledMulti={"type": "array", "items": WORDS},
    titledMulti={"type": "array", "items": {"anyOf": TITLED}},
)
NAME = form(name={"type": "string"})
tool("elicitation_sep1034_defaults", asking(DEFAULTS))
tool("elicitation_sep1330_enums", asking(CHOICES))
tool("input_required_result_multi_round", asking(NAME, NAME))
tool("input_required_result_tampered_state", asking(NAME))

async def confirm(ctx: Context):
    await ctx.session.elicit_form("Lend it?", form(ok={"type": "boolean"}))
    return "state-ok"

def greet(ctx: Context):
    # The runner wants a key of its own choosing, so this one writes its question by hand.
    if isinstance((ctx.input_responses or {}).get("user_name"), types.ElicitResult):
        return "Hello."
    question = types.ElicitRequestFormParams(message="Who are you?", requested_schema=NAME)
    return types.InputRequiredResult(input_requests={"user_name": types.ElicitRequest(params=question)})

tool("input_required_result_request_state", confirm)
tool("input_required_result_elicitation", greet)
"""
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
    tools-list tools-call-simple-text tools-call-image tools-call-audio tools-call-embedded-resource
    tools-call-mixed-content tools-call-error tools-call-with-progress
"""
SCENARIOS = {
    "2025-11-25": f"""{IN_BOTH_ERAS} ping server-initialize server-session-lifecycle
        logging-set-level resources-subscribe resources-unsubscribe tools-call-with-logging tools-call-elicitation
        elicitation-sep1034-defaults elicitation-sep1330-enums""",
    "2026-07-28": f"""{IN_BOTH_ERAS} sep-2164-resource-not-found
        input-required-result-non-tool-request input-required-result-unsupported-methods
        input-required-result-basic-elicitation input-required-result-request-state input-required-result-multi-round
        input-required-result-missing-input-response input-required-result-result-type
        input-required-result-tampered-state input-required-result-ignore-extra-params
        input-required-result-validate-input""",
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    return export(tmp_path_factory.mktemp("official"), FUNCTIONS, TOOLS, TEMPLATE)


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
    """The runner takes one scenario or all, and is slow to start. The rest ask for sampling and the like, and fail."""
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
