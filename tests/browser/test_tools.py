"""A tool's form, in real JupyterLab."""

from playwright.sync_api import expect
from sample_cells import SHOP_TOOLS, pick, result

OTHER = '''
from pathlib import Path
from typing import Literal
from mcp.server.mcpserver import MCPServer

server = MCPServer("other")

@server.tool(annotations={"readOnlyHint": True})
def add(numbers: list[int], unit: Literal["g", "kg"] = "g") -> str:
    """Add <b>up</b>."""
    with Path("calls.txt").open("a") as calls:
        calls.write("called\\n")
    return f"<i>{sum(numbers)}</i> {unit}"

server.run()
'''


def call(pane):
    return pane.get_by_role("button", name="Call", exact=True)


def calls_but_previews(notebook):
    return notebook.run_last("print([each for each in CALLS if each != 'stock kettle'])")


def test_a_tool_runs_once_for_each_press_and_never_otherwise(start):
    notebook = start(SHOP_TOOLS)
    reading, writing = notebook.live(1).nth(0), notebook.live(1).nth(1)
    expect(result(reading)).to_contain_text('"count": 3')
    expect(result(writing)).to_have_text("It has not been called.")
    expect(writing).to_contain_text('"description": "How many."')

    writing.get_by_label("count").press_sequentially("2")
    call(writing).dblclick()
    expect(result(writing)).to_contain_text("Reserved.")
    expect(result(reading)).to_contain_text('"count": 1')
    pick(reading, "product", "teapot")
    expect(result(reading)).to_contain_text("This result is for other values.")
    writing.get_by_label("View as").select_option("codex")
    expect(result(writing)).to_contain_text("Codex sends any structured content")
    writing.get_by_role("button", name="Refresh").click()
    expect(calls_but_previews(notebook)).to_have_text("['reserve kettle']")
    expect(result(writing)).to_contain_text("Reserved.")

    call(writing).click()
    expect(result(writing)).to_contain_text("Only 1 are left.")
    assert notebook.axe_findings() == []
    notebook.reload()
    expect(result(writing)).to_contain_text("Only 1 are left.")
    expect(calls_but_previews(notebook)).to_have_text("['reserve kettle', 'reserve kettle']")
    assert "Only 1" not in notebook.save()

    notebook.run(1, SHOP_TOOLS.replace('"Reserved."', '"Yours."'))
    expect(result(writing)).to_have_text("It has not been called.")
    expect(writing.get_by_label("count")).to_have_value("2")
    call(writing).click()
    expect(result(writing)).to_contain_text("Yours.")


def test_presses_while_the_kernel_is_busy_make_one_call(start):
    notebook = start(SHOP_TOOLS, "")
    writing = notebook.live(1).nth(1)
    expect(call(writing)).to_be_visible()
    notebook.select(2)
    notebook.set_source("import os, time\nwhile not os.path.exists('go'):\n    time.sleep(0.05)")
    notebook.page.evaluate("() => { jupyterapp.commands.execute('notebook:run-cell') }")
    expect(notebook.cell(2)).to_contain_text("[*]")
    for _ in range(3):
        call(writing).press("Enter")
    (notebook.path.parent / "go").touch()
    expect(result(writing)).to_contain_text("Reserved.")
    expect(calls_but_previews(notebook)).to_have_text("['reserve kettle']")


def test_the_browser_tells_a_tool_from_a_prompt_of_its_name(start):
    notebook = start(SHOP_TOOLS, "%%prompt reserve --quiet\nAsk first.", "%prompt")
    browser = notebook.live(3)
    expect(result(browser)).to_contain_text("Ask first.")
    browser.get_by_role("option", name="reserve tool").click()
    expect(result(browser)).to_have_text("It has not been called.")
    browser.get_by_role("button", name="Completion").click()
    call(browser).click()
    expect(result(browser)).to_contain_text("Reserved.")
    expect(calls_but_previews(notebook)).to_have_text("['reserve kettle']")


def test_another_servers_tool_runs_only_at_a_press(start, lab):
    (lab.root / "other.py").write_text(OTHER)
    pane = start("%prompt connect other.py").live(1)
    expect(pane).to_contain_text("Add <b>up</b>.")
    pane.get_by_label("numbers").press_sequentially("[1, 2]")
    pick(pane, "unit", "kg")
    call(pane).click()
    expect(result(pane)).to_contain_text("<i>3</i> kg")
    pane.get_by_label("View as").select_option("claude-code")
    expect(result(pane).locator("pre")).to_have_text(['{"result":"<i>3</i> kg"}'])
    assert (lab.root / "calls.txt").read_text() == "called\n"
