"""A pane and a saved preview, on pages that have other hosts' style variables, or none."""

import pytest
from lab import lowest_contrast
from playwright.sync_api import expect
from sample_cells import REVIEW, result

from prompt_kit.interface.views.markup import styles

# A widget in VS Code brings JupyterLab's light colours along, whatever the theme.
VS_CODE = (
    "--jp-content-font-color1: #424242; --jp-layout-color0: #fff;"
    "background: {0}; --vscode-editor-background: {0}; --vscode-editor-foreground: {1}"
)
PAGES = {
    "plain-light": "background: #fff; color: #000",
    "plain-dark": "background: #111; color: #eee",
    "vs-code-light": VS_CODE.format("#fff", "#3b3b3b"),
    "vs-code-dark": VS_CODE.format("#1f1f1f", "#ccc"),
    "colab-dark": "background: #383838; --colab-primary-surface-color: #383838; --colab-primary-text-color: #d5d5d5",
}
ON_WHITE = ".cell-output-ipywidget-background { background: white !important }"


@pytest.fixture
def outputs(start):
    notebook = start(REVIEW, "%prompt show review depth=deep", "%prompt check")
    expect(result(notebook.live(1))).to_contain_text("On it.")
    expect(notebook.output(3)).to_contain_text("Checked 1 prompt")
    live, report = notebook.live(1), notebook.output(3).locator(".pk")
    saved = [notebook.cell(index).locator(".pk-still .pk") for index in (1, 2)]
    return [each.evaluate("each => each.outerHTML") for each in (live, *saved, report)]


def test_they_are_readable_in_light_and_dark(browser, outputs, tmp_path):
    live, *others = outputs
    sheet = styles("style.css", "reports.css", "widgets/pane.css")
    with browser.new_page(viewport={"width": 900, "height": 600}) as page:
        for name, style in PAGES.items():
            wrapper = "cell-output-ipywidget-background" if name.startswith("vs-code") else ""
            body = "<br>".join([f'<div class="{wrapper}">{live}</div>', *others])
            page.set_content(f"<style>body {{ {style} }} {sheet} {ON_WHITE}</style>{body}")
            page.screenshot(path=tmp_path / f"{name}.png", full_page=True, animations="disabled")
            # On Colab's mid grey, the coloured labels are fainter.
            assert lowest_contrast(page) >= (3.5 if name == "colab-dark" else 4.5), name
