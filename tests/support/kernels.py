"""Drives a real kernel as a front end does."""

import ast
import json
import re
import threading
from dataclasses import dataclass, field

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager

from prompt_kit.cli import main

_WIPE = """
def _wipe(folder):
    import logging, os, sys, prompt_kit
    from prompt_kit.runtime import api
    shell = get_ipython()
    shell.prompt_kit_magics.close()
    del shell.prompt_kit_magics
    for name in set(shell.user_ns) - set(shell.user_ns_hidden):
        del shell.user_ns[name]
    history = shell.history_manager
    history.input_hist_raw[1:] = history.input_hist_parsed[1:] = []
    shell.compile.reset_compiler_flags()
    logging.root.handlers.clear()  # The SDK's MCPServer sets up logging, which then displays in any cell.
    logging.root.setLevel(logging.WARNING)
    os.chdir(folder)
    sys.path_importer_cache.clear()
    shell.starting_dir = folder
    prompt_kit.kit = api.kit = prompt_kit.Collection()
    prompt_kit.load_ipython_extension(shell)
"""


@dataclass
class Output:
    error: str | None = None
    stdout: str = ""
    stderr: str = ""
    displays: list = field(default_factory=list)
    replaced: list = field(default_factory=list)
    """What the displays held before they were updated."""

    def shown(self, mime):
        return "\n".join(each[mime] for each in self.displays if mime in each and "text/html" in each)

    @property
    def text(self):
        return self.shown("text/plain")

    @property
    def html(self):
        return self.shown("text/html")


class Kernel:
    def __init__(self, folder):
        self.folder = folder
        self._heard, self._news = [], threading.Condition()
        self._manager = KernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))

    def __enter__(self):
        self._manager.start_kernel(cwd=str(self.folder))
        self._client = self._manager.client()
        self._client.start_channels()
        self._client.wait_for_ready(120)
        return self

    def __exit__(self, *_):
        self._client.stop_channels()
        self._manager.shutdown_kernel(now=True)

    def interrupt(self):
        self._manager.interrupt_kernel()

    def wait_for(self, words):
        """On another thread, until the running cell has put out these words."""
        with self._news:
            assert self._news.wait_for(lambda: words in str(self._heard), 90)

    def wipe(self, folder):
        self.folder = folder
        self.run(f"{_WIPE}\n_wipe({str(folder)!r})", silent=True)

    def attempt(self, source, cell_id=None, deleted=(), silent=False):
        content = {"code": source, "silent": silent, "store_history": not silent, "stop_on_error": False}
        metadata = {"cellId": cell_id, "deletedCells": list(deleted)} if cell_id else {}
        return self.send(content, metadata)

    def send(self, content, metadata):
        request = self._client.session.msg("execute_request", content, metadata=metadata)
        self._client.shell_channel.send(request)
        output, places, self._heard = Output(), {}, []
        while True:
            message = self._client.get_iopub_msg(timeout=120)
            if message["parent_header"].get("msg_id") != request["header"]["msg_id"]:
                continue
            kind, body = message["msg_type"], message["content"]
            with self._news:
                self._heard.append(body)
                self._news.notify_all()
            if kind == "stream":
                setattr(output, body["name"], getattr(output, body["name"]) + body["text"])
            elif kind in ("display_data", "execute_result"):
                places[body.get("transient", {}).get("display_id")] = len(output.displays)
                output.displays.append(body["data"])
            elif kind == "update_display_data" and body["transient"]["display_id"] in places:
                output.replaced.append(output.displays[place := places[body["transient"]["display_id"]]])
                output.displays[place] = body["data"]
            elif kind == "error":
                output.error = re.sub(r"\x1b\[[0-9;]*m", "", "\n".join(body["traceback"]))
            elif kind == "status" and body["execution_state"] == "idle":
                break
        if self._reply(request["header"]["msg_id"])["status"] != "ok":
            output.error = output.error or output.stderr
        return output

    def _reply(self, request_id):
        """A kernel that starts slowly is greeted more than once, and answers each."""
        while (reply := self._client.get_shell_msg(timeout=120))["parent_header"]["msg_id"] != request_id:
            pass
        return reply["content"]

    def run(self, *sources, **options):
        """Runs cells that must not fail, and gives the last one's output."""
        for source in sources:
            output = self.attempt(source, **options)
            assert output.error is None, output.error
        return output

    def fails(self, source, **options):
        error = self.attempt(source, **options).error
        assert error, "the cell did not fail"
        return error

    def value(self, expression):
        """Evaluated unseen by the kit, with `kit` in reach."""
        code = f"print(ascii((lambda kit: {expression})(__import__('prompt_kit').kit)))"
        return ast.literal_eval(self.run(code, silent=True).stdout)

    def forget_observations(self):
        """Leaves the record as it is for cells that ran before the extension was loaded."""
        runs = "get_ipython().prompt_kit_magics.session.journal"
        self.run(f"[getattr(run, 'observations', {{}}).clear() for run in {runs}]", silent=True)

    def get(self, name, /, **arguments):
        return self.value(f"kit.get({name!r}, **{arguments!r}).text")

    def completions(self, code):
        reply = self._reply(self._client.complete(code, len(code)))
        return [code[: reply["cursor_start"]].rpartition("\n")[2] + match for match in reply["matches"]]

    def check(self, *cells, flags=""):
        """Runs the cells, and gives the report."""
        return json.loads(self.run(*cells, f"%prompt check --json {flags}").stdout)

    def export(self, flags=""):
        """The report, and the author's part of the file."""
        report = self.run(f"%prompt export server.py {flags}").stdout
        return report, (self.folder / "server.py").read_text("utf-8").partition("\nprompt_kit = ")[2]


def write_notebook(path, *cells):
    notebook = nbformat.v4.new_notebook(
        cells=[nbformat.v4.new_code_cell(each) for each in ("%load_ext prompt_kit", *cells)]
    )
    nbformat.write(notebook, path)
    return path


def command(capsys, *words):
    """Runs `prompt-kit`, and gives its exit status, stdout and stderr."""
    status = main([str(word) for word in words])
    return status, *capsys.readouterr()
