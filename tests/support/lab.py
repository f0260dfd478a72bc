"""Drives real JupyterLab in Chromium, for the tests, the benchmarks and the screenshot."""

import json
import os
import secrets
import sys
from contextlib import closing, contextmanager
from urllib.parse import quote

import nbformat
from nbformat.sign import NotebookNotary
from playwright.sync_api import expect, sync_playwright
from programs import axe_script, chromium, free_port, listening

expect.set_options(timeout=60_000)

SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "extensionmanager-extension/plugin": {"enabled": False},
    "notebook-extension/tracker": {"windowingMode": "none"},
    "docmanager-extension/plugin": {"autosave": False},
}
CHROMIUM_FLAGS = [
    *("--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"),
    *("--disable-gpu", "--disable-software-rasterizer"),  # A GPU that is imitated takes much of the processor.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",  # No request leaves this machine.
]
AXE = """async () => (await axe.run([".jp-OutputArea .pk", "[class*=cm-pk]"])).violations
    .filter(each => ["serious", "critical"].includes(each.impact))
    .flatMap(each => each.nodes.map(node => `${each.id}: ${node.html.slice(0, 120)} ${node.failureSummary}`))"""
EMPTY_THE_WINDOW = "[...jupyterapp.shell.widgets('main')].forEach(each => each.dispose())"
# An earlier test may have left text there, or hidden the method.
RESET_THE_CLIPBOARD = "() => { delete navigator.clipboard.writeText; return navigator.clipboard.writeText('') }"
PANEL = "window.jupyterapp?.shell.currentWidget"
KERNEL = f"{PANEL}?.sessionContext?.session?.kernel"


@contextmanager
def headless_browser():
    """Playwright holds this thread's event loop until the block ends."""
    program = chromium()
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=CHROMIUM_FLAGS)


@contextmanager
def jupyterlab(browser, home, app="jupyterlab", extension=True, **notebook_settings):
    """A server with private settings, on the folder `home/work`. `app` follows `python -m`."""
    root, port, token = home / "work", free_port(), secrets.token_hex(8)
    root.mkdir(exist_ok=True)
    for plugin, values in SETTINGS.items():
        path = home / "settings/@jupyterlab" / f"{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values | (notebook_settings if plugin.startswith("notebook") else {})))
    (home / "data").mkdir(exist_ok=True)
    (home / "config/labconfig").mkdir(parents=True, exist_ok=True)
    page_config = {"disabledExtensions": {"prompt-kit": not extension}, "exposeAppInBrowser": True, "buildCheck": False}
    (home / "config/labconfig/page_config.json").write_text(json.dumps(page_config))
    folders = {
        "JUPYTER_CONFIG_DIR": "config",
        "JUPYTER_DATA_DIR": "data",
        "JUPYTERLAB_SETTINGS_DIR": "settings",
        "JUPYTERLAB_WORKSPACES_DIR": "workspaces",
    }
    command = [
        *(sys.executable, "-m", *app.split(), "--no-browser", "--ip=127.0.0.1", f"--port={port}"),
        *(f"--IdentityProvider.token={token}", "--LabApp.expose_app_in_browser=True", "--LabApp.news_url=None"),
        *("--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate", "--LabApp.extension_manager=readonly"),
        "--LanguageServerManager.autodetect=False",  # It would start Node.js and npm, to look for language servers.
        *(["--allow-root"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
    ]
    environment = os.environ | {name: str(home / folder) for name, folder in folders.items()}
    with (
        (home / "lab.log").open("w") as log,
        listening(command, port, cwd=root, env=environment, stdout=log, stderr=log),
        closing(Lab(browser, root, f"http://127.0.0.1:{port}", token, app)) as lab,
    ):
        yield lab


def lowest_contrast(page):
    """Of any text against what is behind it. WCAG asks for 4.5."""
    page.add_script_tag(path=axe_script())
    found = page.evaluate("axe.run({runOnly: ['color-contrast']})")
    nodes = [node for each in found["passes"] + found["violations"] for node in each["nodes"]]
    return min(node["any"][0]["data"]["contrastRatio"] for node in nodes)


class Lab:
    def __init__(self, browser, root, address, token, app):
        self.browser, self.root, self.address, self._token, self._app = browser, root, address, token, app
        self._contexts = []
        self._spare_pages = {}
        """By the window's size. To load JupyterLab takes longer than most tests, so a page serves one after another."""

    def write(self, name, *cells):
        kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
        code = [nbformat.v4.new_code_cell(each) for each in cells]
        nbformat.write(nbformat.v4.new_notebook(cells=code, metadata={"kernelspec": kernelspec}), self.root / name)
        return name

    def trust(self, name):
        NotebookNotary(data_dir=str(self.root.parent / "data")).sign(nbformat.read(self.root / name, 4))

    def open(self, name, width=1280, height=900, scale=1):
        spare = self._spare_pages.setdefault((width, height, scale), [])
        if spare:
            notebook = OpenNotebook(spare.pop(), self.address, self.root, spare)
            notebook.command("docmanager:open", path=name)
        else:
            context = self.browser.new_context(
                viewport={"width": width, "height": height},
                device_scale_factor=scale,
                permissions=["clipboard-read", "clipboard-write"],
            )
            self._contexts.append(context)
            notebook = OpenNotebook(context.new_page(), self.address, self.root, spare)
            route = "notebooks" if self._app == "notebook" else f"lab/workspaces/w{secrets.token_hex(4)}/tree"
            notebook.page.set_default_timeout(120_000)
            notebook.page.goto(f"{self.address}/{route}/{quote(name)}?token={self._token}")
        notebook.wait_until_idle()
        notebook.page.evaluate("jupyterapp.shell.collapseLeft()")
        notebook.page.evaluate(RESET_THE_CLIPBOARD)
        return notebook

    def close(self):
        for context in self._contexts:
            context.close()


class OpenNotebook:
    def __init__(self, page, address, root, spare_pages):
        self.page, self._root, self._spare_pages = page, root, spare_pages
        self.outside_requests, self.script_errors = [], []
        own = (address, "data:", "blob:")
        self._listeners = {
            "pageerror": lambda error: self.script_errors.append(error.stack),
            "request": lambda request: request.url.startswith(own) or self.outside_requests.append(request.url),
        }
        for event, listener in self._listeners.items():
            page.on(event, listener)

    def command(self, name, **arguments):
        self.page.evaluate(
            "async ([name, args]) => { await jupyterapp.commands.execute(name, args) }", [name, arguments]
        )

    def wait_until_idle(self):
        # The default polls on every animation frame, which keeps the page drawing.
        self.page.wait_for_function(f"{KERNEL}?.status === 'idle'", polling=50)

    def run_all(self):
        self.command("notebook:run-all-cells")
        return self

    def select(self, index):
        self.page.evaluate("index => { jupyterapp.shell.currentWidget.content.activeCellIndex = index }", index)

    def run(self, index, source=None):
        self.select(index)
        if source is not None:
            self.set_source(source)
        self.command("notebook:run-cell")

    def set_source(self, source):
        self.page.evaluate(
            "text => jupyterapp.shell.currentWidget.content.activeCell.model.sharedModel.setSource(text)", source
        )

    def source(self, index):
        return self.page.evaluate(f"{PANEL}.content.widgets[{index}].model.sharedModel.getSource()")

    def run_last(self, source):
        """Runs the text in a new cell at the end, and gives its output."""
        count = self.page.evaluate(f"{PANEL}.content.widgets.length")
        self.select(count - 1)
        self.command("notebook:insert-cell-below")
        self.run(count, source)
        return self.output(count)

    def run_unseen(self, code):
        """In no cell, so that the kit takes no note of it."""
        self.page.evaluate(f"async code => {{ await {KERNEL}.requestExecute({{code, silent: true}}).done }}", code)

    def on_cell(self, index, *commands):
        self.select(index)
        for command in commands:
            self.command(f"notebook:{command}")

    @property
    def path(self):
        return self._root / self.page.evaluate(f"{PANEL}.context.path")

    def save(self):
        """Gives the file's text."""
        self.page.evaluate(f"{PANEL}.context.save()")
        return self.path.read_text("utf-8")

    def rename(self, name):
        self.page.evaluate(f"name => {PANEL}.context.rename(name)", name)

    def reload(self):
        self.save()
        self.page.goto(self.page.url.partition("/tree/")[0] + "/tree/" + quote(self.path.name))
        self.wait_until_idle()

    def restart(self):
        self.page.evaluate(f"{PANEL}.sessionContext.restartKernel()")
        self.wait_until_idle()

    def clipboard(self):
        return self.page.evaluate("navigator.clipboard.readText()")

    def output(self, index):
        return self.cell(index).locator(".jp-OutputArea")

    def cell(self, index):
        return self.page.locator(".jp-Notebook .jp-Cell").nth(index)

    def live(self, index):
        return self.cell(index).locator(".pk-live")

    def axe_findings(self):
        self.page.add_script_tag(path=axe_script())
        return self.page.evaluate(AXE)

    def theme(self, name):
        self.command("apputils:change-theme", theme=name)
        self.page.wait_for_selector(f"body[data-jp-theme-name='{name}']", state="attached")
        self.page.wait_for_selector("#jupyterlab-splash", state="detached")

    def close(self):
        self.page.evaluate("jupyterapp.serviceManager.sessions.refreshRunning()")
        self.page.evaluate("jupyterapp.serviceManager.sessions.shutdownAll()")
        self.page.evaluate(EMPTY_THE_WINDOW)
        for event, listener in self._listeners.items():
            self.page.remove_listener(event, listener)
        for other in self.page.context.pages[1:]:
            other.close()
        self._spare_pages.append(self.page)
