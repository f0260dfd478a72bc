"""Takes the pictures in docs/ from real JupyterLab, in its light and its dark theme."""

import shutil
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))

from lab import headless_browser, jupyterlab
from playwright.sync_api import expect

DOCS = Path(__file__).parents[2] / "docs"
SETUP = """%load_ext prompt_kit
from prompt_kit import here

FRAMEWORKS = {"python": ["django", "fastapi", "flask"], "rust": ["actix", "axum"]}

def frameworks(language):
    return FRAMEWORKS[language]

here("STYLE.md").write_text("# House style\\n- Names explain themselves.\\n- A comment says why.\\n");
"""
CELL = """%%prompt review-code
"Review code against the house style."
code: Text                           # The code to review
language: one_of(FRAMEWORKS)         # Its language
framework: suggest(frameworks) = ""  # Its framework, if any
example(code="def add(item, cart=[]):\\n    cart.append(item)", language="python", framework="fastapi")
---
{% embed file="STYLE.md" %}
{% assistant %}
I will follow that style.
{% user %}
Review this {{ language }} code{% if framework %}, written for {{ framework }}{% endif %}:
{{ code | fence(language) }}"""

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, headless_browser() as browser, jupyterlab(browser, Path(home)) as lab:
        notebook = lab.open(lab.write("review.ipynb", SETUP, CELL), width=1120, height=1200, scale=1.5).run_all()
        pane = notebook.live(1)
        notebook.page.add_style_tag(content=".jp-cell-toolbar, .jp-Collapser { visibility: hidden }")
        for theme, name in (("JupyterLab Light", "workbench.png"), ("JupyterLab Dark", "workbench-dark.png")):
            notebook.theme(theme)
            pane.get_by_label("framework").fill("fa")
            expect(pane.get_by_role("option", name="flask")).to_be_visible()
            expect(pane.locator(".pk-output")).to_contain_text("written for fa:")
            box = notebook.cell(1).bounding_box()
            notebook.page.screenshot(path=DOCS / name, clip=box | {"height": box["height"] + 14}, animations="disabled")
            pane.get_by_label("framework").blur()
        notebook.close()

        shutil.copytree(DOCS.parent / "notebooks", lab.root, dirs_exist_ok=True)
        lesson = lab.open("7-evaluating.ipynb", width=1120, height=9000, scale=1.5).run_all()
        expect(lesson.page.locator(".jp-Cell").filter(has_text="Not yet.").locator(".jp-InputPrompt")).to_contain_text(
            "[1"
        )
        lesson.wait_until_idle()
        reports = lesson.page.locator(".pk-eval")
        expect(reports.last).to_contain_text("The new template")
        reports.nth(1).locator(".pk-grid summary").first.click()
        for theme, ending in (("JupyterLab Light", ".png"), ("JupyterLab Dark", "-dark.png")):
            lesson.theme(theme)
            for name, report, below in (("eval", reports.nth(1), 4), ("improve", reports.last, 0)):
                report.evaluate("each => each.scrollIntoView()")
                box, last = report.bounding_box(), report.locator(".pk-grid tr").nth(below).bounding_box()
                lesson.page.screenshot(path=DOCS / (name + ending), clip=box | {"height": last["y"] - box["y"]})
