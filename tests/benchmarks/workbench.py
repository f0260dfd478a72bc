"""In real JupyterLab, with 200 prompts: how soon the preview follows a key, and how long a prompt cell runs."""

import statistics
import sys
import tempfile
from datetime import datetime
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))

from lab import headless_browser, jupyterlab
from playwright.sync_api import expect

PROMPTS, KEYS, RERUNS = 200, 100, 60
CELL = """%%prompt review-{number}
"Review code."
code: Text                      # The code
language: one_of(CRITERIA)      # Its language
focus: suggest(criteria) = ""   # What matters most
global CRITERIA
example(code="print({number})", language="python")
---
Review this {{{{ language }}}} code, above all for [{{{{ focus }}}}], then for {{{{ CRITERIA[language] }}}}:
{{{{ code | fence(language) }}}}
{{% assistant %}}
I'll go through the points in order.
"""
SETUP = """%load_ext prompt_kit
CRITERIA = {"python": ["type hints", "error handling"], "rust": ["ownership"]}
def criteria(language):
    return CRITERIA[language]
"""
# From the key's event to the frame after the preview holds the text.
WATCH = """(pane, wanted) => { window.delay = new Promise(resolve => {
    let pressed;
    pane.addEventListener("keydown", event => { pressed = event.timeStamp }, {once: true, capture: true});
    new MutationObserver((_, observer) => {
        if (!pane.querySelector(".pk-output").textContent.includes(wanted)) return;
        observer.disconnect();
        requestAnimationFrame(() => resolve(performance.now() - pressed));
    }).observe(pane, {childList: true, subtree: true});
}) }"""
RERUN = """() => new Promise(resolve => {
    const cell = jupyterapp.shell.currentWidget.content.activeCell.node;
    const field = () => cell.querySelector(".pk-live input");
    const old = field(), started = performance.now();
    new MutationObserver((_, observer) => {
        if (!field() || field() === old) return;
        observer.disconnect();
        requestAnimationFrame(() => resolve(performance.now() - started));
    }).observe(cell, {childList: true, subtree: true});
    jupyterapp.commands.execute("notebook:run-cell");
})"""
TIMING = "jupyterapp.shell.currentWidget.content.widgets[%d].model.getMetadata('execution')"


def wait_until_drawn(page):
    """The browser goes on drawing forms long after the kernel has finished, and may leave out a few that are unseen."""
    before = None
    while before != (before := page.evaluate("document.getElementsByClassName('pk-live').length")):
        page.wait_for_timeout(5000)


def key_delays(pane):
    box = pane.get_by_label("focus")
    box.focus()
    page, pane = pane.page, pane.element_handle()  # Finding it again for each key would fill the page with garbage.
    for count in range(1, KEYS + 1):
        pane.evaluate(WATCH, f"[{'e' * count}]")
        page.keyboard.press("e")
        yield page.evaluate("window.delay")
        page.wait_for_timeout(100)


def cell_times(notebook):
    """From the kernel's taking the cell to its reply, as JupyterLab records them. The form has been sent by then."""
    for _ in range(RERUNS):
        notebook.run(PROMPTS)
        stamps = notebook.page.evaluate(TIMING % PROMPTS)
        start, end = (datetime.fromisoformat(stamps[f"shell.execute_reply{part}"]) for part in (".started", ""))
        yield (end - start).total_seconds() * 1000
        notebook.page.wait_for_timeout(500)


def drawing_times(notebook):
    """The same on the page, with JupyterLab's own work: from the command to the frame after the new form is there."""
    for _ in range(RERUNS):
        yield notebook.page.evaluate(RERUN)
        notebook.page.wait_for_timeout(500)


def report(what, times, target=None):
    times = list(times)
    figures = (
        f"median {statistics.median(times):.0f} ms, 95th percentile {statistics.quantiles(times, n=20)[-1]:.0f} ms"
    )
    print(f"{what}: {figures}" + (f" (target {target} ms)" if target else ""))


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as home,
        headless_browser() as browser,
        jupyterlab(browser, Path(home), recordTiming=True, windowingMode="full") as lab,
    ):
        cells = [CELL.format(number=number) for number in range(PROMPTS)]
        notebook = lab.open(lab.write("many.ipynb", SETUP, *cells)).run_all()
        last = notebook.page.locator(".pk-live", has_text=f"/review-{PROMPTS - 1}")
        expect(last.locator(".pk-turn").first).to_be_visible()
        wait_until_drawn(notebook.page)
        report("Preview after a key", key_delays(last), 75)
        report("Prompt cell", cell_times(notebook), 50)
        report("Prompt cell, until its form is drawn", drawing_times(notebook))
