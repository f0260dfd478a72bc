"""The servers that speed.py compares: the same prompts, as a user of each library would write them."""

import hashlib
import subprocess
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import speed_release
import speed_tools
from kernels import write_notebook

from prompt_kit.export.writing.module import runtime_files

OURS = "prompt_kit"
ARGUMENTS = {"code": "def add(a, b):\n    return a + b", "language": "python", "focus": "naming"}
REQUEST = """\
You are reviewing change {number} to a <language> project that several teams depend on. Read the code below with care,
and pay most attention to <focus>. List each problem that you find, the most serious first. For each one give the line,
say what could go wrong for a user, and show the smallest edit that would fix it. Leave matters of taste aside unless
they hide a fault, and say so plainly if you find nothing of note.

<code>"""
REPLY = """\
I will read the <language> code of change {number} twice: once for what it is meant to do, and once for how it can fail.
Then I will list the problems in order of weight, each with its line and a small edit."""

# No two prompts share a text, as in a real collection, so that no cache flatters a server.
CELL = """\
%%prompt review-{number}
"Review change {number}."
code: Text  # The code of change {number}
language: Literal["python", "rust", "go"]  # The language of change {number}
focus: str = "correctness"  # What matters most in change {number}
---
{request}
{{% assistant %}}
{reply}
"""
FUNCTION = '''
@server.prompt(name="review-{number}")
{define} review_{number}(
    code: Annotated[str, Field(description="The code of change {number}")],
    language: Annotated[Literal["python", "rust", "go"], Field(description="The language of change {number}")],
    focus: Annotated[str, Field(description="What matters most in change {number}")] = "correctness",
) -> list[Message]:
    """Review change {number}."""
    return [
        {user}(f"""{request}"""),
        {assistant}(f"""{reply}"""{role}),
    ]

'''
SCRIPT = """\
import sys
from typing import Annotated, Literal

{imports}
from pydantic import Field

server = {kind}("reviews")

{functions}
if __name__ == "__main__":
    if "--http" in sys.argv:
        server.run(transport="{transport}", port=int(sys.argv[-1]))
    else:
        server.run()
"""


@dataclass(frozen=True)
class Peer:
    imports: str
    transport: str
    user: str
    assistant: str
    role: str = ""


PEERS = {
    "MCPServer": Peer(
        "from mcp.server.mcpserver import AssistantMessage, MCPServer, Message, UserMessage",
        "streamable-http",
        "UserMessage",
        "AssistantMessage",
    ),
    "FastMCP": Peer(
        "from fastmcp import FastMCP\nfrom fastmcp.prompts import Message",
        "http",
        "Message",
        "Message",
        ', role="assistant"',
    ),
}

CANDIDATES = 100_000
CANDIDATE_CELL = f"""\
AREAS = ["Billing", "accounts", "search", "storage", "gateway", "reports", "mobile"]
KINDS = ["handlers", "models", "tests", "views", "migrations"]
PATHS = [f"src/{{AREAS[n % 7]}}/{{KINDS[n % 5]}}/part_{{n // 100}}/module_{{n}}.py" for n in range({CANDIDATES})]
"""
COMPLETING_CELL = "%%prompt explain\npath: suggest(PATHS)\n---\nExplain {{ path }}.\n"


def _texts(number, opening, closing):
    texts = {"request": REQUEST.format(number=number), "reply": REPLY.format(number=number)}
    return {name: text.replace("<", opening).replace(">", closing) for name, text in texts.items()}


def prompt_cells(count):
    return [CELL.format(number=number, **_texts(number, "{{ ", " }}")) for number in range(count)]


def _functions(count, **words):
    return "".join(FUNCTION.format(number=number, **_texts(number, "{", "}"), **words) for number in range(count))


class Servers:
    """Writes each server into a folder. An export is made again only if its cells or the runtime have changed."""

    def __init__(self, folder: Path, *, async_peers: bool) -> None:
        self._folder, self._define = folder, "async def" if async_peers else "def"
        folder.mkdir(parents=True, exist_ok=True)

    def with_prompts(self, count):
        ours = self._export(f"kit_{count}", prompt_cells(count))
        return {OURS: ours} | {kind: self._peer(kind, count, partial(_functions, count)) for kind in PEERS}

    def with_releases(self, count):
        ours = self._export("kit_releases", speed_release.cells(count))
        functions = partial(speed_release.functions, count)
        return {OURS: ours} | {kind: self._peer(kind, "releases", functions) for kind in PEERS}

    def with_tools(self, count):
        ours = self._export(f"kit_tools_{count}", speed_tools.cells(count))
        functions = partial(speed_tools.functions, count)
        return {OURS: ours} | {kind: self._peer(kind, f"tools_{count}", functions) for kind in PEERS}

    def with_candidates(self, *, accented=False):
        cell = CANDIDATE_CELL.replace("part_", "Stück_") if accented else CANDIDATE_CELL
        return self._export("kit_accented" if accented else "kit_candidates", [cell, COMPLETING_CELL])

    def _export(self, name, cells):
        server = self._folder / f"{name}.py"
        stamp = server.with_suffix(".stamp")
        made_of = hashlib.sha256(repr([cells, runtime_files()]).encode()).hexdigest()
        if not (server.exists() and stamp.exists() and stamp.read_text() == made_of):
            print(f"Exporting {server}", file=sys.stderr)
            notebook = write_notebook(server.with_suffix(".ipynb"), *cells)
            command = Path(sys.executable).with_name("prompt-kit")
            subprocess.run([command, "export", notebook, "-o", server, "--force"], stdout=sys.stderr, check=True)
            stamp.write_text(made_of)
        return server

    def _peer(self, kind, name, functions):
        words = vars(PEERS[kind]) | {"kind": kind, "define": self._define}
        server = self._folder / f"{kind.lower()}_{name}.py"
        server.write_text(SCRIPT.format(functions=functions(**words), **words), "utf-8")
        return server
