"""The kernel knows which cells the notebook holds, and where it is."""

import re

from playwright.sync_api import expect
from sample_cells import ECHO, result
from servers import imported

FUNCTION = "@kit.prompt\ndef coded():\n    return 'From Python'"


def expect_prompts(notebook, *names):
    listed = notebook.run_last("print('prompts:', *sorted(kit._registry.prompts), end='.', flush=True)")
    expect(listed).to_contain_text(" ".join(["prompts:", *names]) + ".")
    return listed


def test_a_moved_or_restored_cell_keeps_its_prompt(start, lab):
    notebook = start(ECHO, FUNCTION, "%%prompt copied\nText", "%prompt")
    rows = notebook.page.locator(".pk-rows li")
    expect(rows).to_have_count(3)
    notebook.on_cell(1, "cut-cell")
    expect(rows).to_have_count(2)
    notebook.on_cell(1, "paste-cell-below")
    expect(rows).to_have_count(3)
    notebook.on_cell(1, "delete-cell")
    expect(rows).to_have_count(2)
    notebook.command("notebook:undo-cell-action")
    expect(rows).to_have_count(3)
    notebook.on_cell(3, "copy-cell", "paste-cell-below")
    notebook.on_cell(3, "delete-cell")

    report = notebook.run_last("%prompt export moved.py")
    expect(report).to_contain_text("coded, copied, echo")
    assert [words for words in ("is gone", "warning", "front end") if words in report.inner_text().lower()] == []
    kit = imported(lab.root / "moved.py").kit
    assert (kit.get("coded").text, kit.get("echo", word="a").text) == ("From Python", "<a>")
    notebook.live(2).get_by_label("word").fill("moved")
    expect(result(notebook.live(2))).to_contain_text("<moved>")


def test_a_deleted_emptied_or_raw_cell_is_no_longer_served(start):
    notebook = start(*(f"%%prompt {name}\nText" for name in ("kept", "emptied", "raw", "deleted")))
    expect(result(notebook.live(4))).to_contain_text("Text")
    notebook.on_cell(4, "delete-cell")
    notebook.reload()
    expect(expect_prompts(notebook, "emptied", "kept", "raw")).to_contain_text(
        re.compile("^The prompt 'deleted' is gone")
    )
    notebook.on_cell(3, "change-cell-to-raw")
    notebook.select(2)
    notebook.set_source(" \n")
    expect_prompts(notebook, "kept")
    notebook.on_cell(3, "change-cell-to-code")
    expect_prompts(notebook, "kept", "raw")


def test_snapshots_go_by_the_notebooks_real_name(lab, opened):
    notebook = lab.open(
        lab.write("Untitled.ipynb", "%load_ext prompt_kit", "%%prompt p\nOld", "%prompt check --update")
    )
    opened.append(notebook)
    notebook.rename("named.ipynb")
    lab.write("Untitled.ipynb", "%%prompt other\nText")
    notebook.run_all()
    expect(notebook.output(2)).to_contain_text("Saved 1 snapshot in named.snapshots.json")
    notebook.run(1, "%%prompt p\nNew")
    expect(notebook.run_last("%prompt check")).to_contain_text("snapshot-changed")
    assert [path.name for path in lab.root.glob("*.snapshots.json")] == ["named.snapshots.json"]
    notebook.rename("renamed.ipynb")
    expect(notebook.run_last("%prompt check")).to_contain_text("rename it to renamed.snapshots.json")
