"""What the kit says under a cell: fixes, confirmations, reports, and the fate of a connected server."""

import sys

import psutil
import pytest
from playwright.sync_api import expect
from programs import eventually
from sample_cells import ECHO, result

SLIPS = [
    ("%prompt greet\nSay hello to {{ who }}.", "Write `%%prompt greet`", None),
    ("%%prompt p\nHi {{ first name }}", "Write `first_name`", "error"),
    ("%%prompt p\nHi {{ first-name }}", "Write `first_name`", "error"),
    ("%%prompt p\n{% if a %}x{% else if b %}y{% endif %}", "Write `elif` for `else if`", "error"),
    ("%%prompt p\n{% if a = b %}x{% endif %}", "write `==` for `=`", "error"),
    ("%%prompt p\ntone: Literal[warm, dry]\n---\n{{ tone }}", 'write `tone: Literal["warm", "dry"]`', "error"),
    ("%%prompt p\nHello {name}", "write `{{ name }}`", "warning"),
    ("%%prompt p\ntone: Literal['warm', 'dry'] = 'wram'\n---\n{{ tone }}", "Did you mean 'warm'?", "warning"),
    ("%%prompt p\nexample(a='drry')\na: Literal['warm', 'dry']\n---\n{{ a }}", "Did you mean 'dry'?", "warning"),
    ("%prompt connect localhost:8000/mcp", "starts with http:// or https://", None),
    ("%prompt connect --timeout inf python server.py", "is not a number from 0.001", None),
]
SERVER = """
import os, pathlib, signal, subprocess, sys
from typing import Annotated
from mcp.server import MCPServer
from prompt_kit import kit, suggest

def words(mood):
    if mood == "dead":
        os._exit(1)
    if mood == "stuck":
        os.kill(os.getpid(), signal.SIGSTOP)
    return ["one"]

@kit.prompt
def p(mood: str = "", word: Annotated[str, suggest(words)] = ""):
    return "Served."

child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"], stdout=subprocess.DEVNULL)
pathlib.Path("child.pid").write_text(str(child.pid))
server = MCPServer("mortal")
kit.add_to(server)
server.run()
"""


def test_each_slip_gets_its_fix_and_its_line_is_marked(start):
    notebook = start("")
    for cell, fix, level in SLIPS:
        notebook.run(1, cell)
        expect(notebook.output(1)).to_contain_text(fix)
        if level:
            expect(notebook.cell(1).locator(f".cm-pk-{level}")).to_have_text(cell.split("\n")[1])


def test_the_fixes_that_check_gives(start):
    notebook = start("%%prompt p\nwho: str\n---\nHi {{ who }}", "%prompt check --update")
    expect(notebook.output(2)).to_contain_text('Put "What it does." on a new line right below the %%prompt line.')
    expect(notebook.output(2).locator(".pk-finding", has_text="not-pinned")).to_contain_text("no example to give 'who'")


def test_resources_and_partials_say_that_they_are_defined(start):
    notebook = start("%%resource docs://style\nBe brief.", "%%partial footer\nThanks.")
    expect(notebook.output(1).locator(".pk-card")).to_contain_text("Be brief.")
    expect(notebook.output(2)).to_contain_text('A prompt uses it with {% include "footer" %}')


def test_export_and_config_reports_set_their_warnings_apart(start):
    config = "%prompt config codex s.py --no-tools"
    notebook = start(ECHO, "%%prompt never\n{{ 1 / 0 }}", "%prompt export s.py --force", config)
    expect(notebook.output(3).locator(".pk-warned")).to_have_text("Exported, with 1 warning")
    expect(notebook.output(3).locator(".pk-is-warning")).to_contain_text("never")
    expect(notebook.output(3).get_by_role("row", name="Prompts")).to_contain_text("echo, never")
    expect(notebook.output(4).locator(".pk-is-warning")).to_contain_text("Without --tools")
    notebook.output(4).get_by_role("button", name="Copy").click()
    assert eventually(notebook.clipboard).strip() == notebook.output(4).locator("pre").inner_text().strip()
    notebook.run_last("%%capture said\n%prompt export s.py")
    expect(notebook.run_last("print(said.stdout)")).to_contain_text("s.py")


def test_the_tab_key(start):
    private = "kit.add_resource('a://open', 'x')\nkit.resource('a://hidden', public=False)(lambda: 'x');"
    notebook = start(private, "%%prompt p\ntone: Literal['warm', 'dry']\n---\n{{ tone }}", "")
    expect(result(notebook.live(2))).to_contain_text("warm")
    offers = notebook.page.locator(".jp-Completer-item:visible", has_text="keyword").locator(".jp-Completer-match")
    for typed, offered in [
        ("%%prompt q\ncode: Lite", ["Literal"]),
        ("%prompt show p tone=", ["warm", "dry"]),
        ("%prompt complete p tone d", ["dry"]),
        ('%%prompt q\n{% link "a://', ["a://open"]),
    ]:
        notebook.cell(3).locator(".cm-content").fill(typed)
        notebook.page.keyboard.press("Tab")
        expect(offers).to_have_text(offered)
        notebook.page.keyboard.press("Escape")


@pytest.mark.skipif(sys.platform == "win32", reason="stops a process with a signal")
@pytest.mark.parametrize(("mood", "words"), [("dead", "has ended"), ("stuck", "gave no answer"), ("", "is closed")])
def test_a_connected_server_that_ends_says_so_and_leaves_no_child(start, lab, mood, words):
    (lab.root / "mortal.py").write_text(SERVER)
    notebook = start(f"%prompt connect --timeout {15 if mood == 'stuck' else 60} python mortal.py")
    pane = notebook.live(1)
    expect(result(pane)).to_contain_text("Served.")
    child = psutil.Process(int((lab.root / "child.pid").read_text()))
    if mood:
        pane.get_by_label("mood").fill(mood)
        pane.get_by_label("word").click()
    else:
        notebook.run_last("%prompt stop")
    expect(pane.locator(".pk-error")).to_contain_text(words)
    eventually(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE)
