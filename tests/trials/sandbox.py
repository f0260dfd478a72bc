"""Where a real client runs: with only loopback, a new home, an empty environment, and a terminal of its own."""

import json
import os
import shlex
import socket
import subprocess
import sys
import time

from mock_model import MockModel


def run_isolated(script, *words):
    """In new namespaces. Every process in them ends with the script."""
    unshare = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
    start = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh", sys.executable, script, *words]
    kept = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
    return subprocess.run([*unshare, *start], env=kept, check=False).returncode


def wait(is_ready, seconds=120):
    end = time.monotonic() + seconds
    while not is_ready() and time.monotonic() < end:
        time.sleep(0.2)
    return is_ready()


class Sandbox:
    def __init__(self, top, programs):
        assert [name for _, name in socket.if_nameindex()] == ["lo"], "A client must have no network."
        self.top, self.home, self.project = top, top / "home", top / "project"
        self.home.mkdir(parents=True)
        self.project.mkdir(exist_ok=True)
        self.model = MockModel()
        self.env = {"HOME": str(self.home), "TMPDIR": str(top), "PATH": f"{programs}:{os.environ['PATH']}"}
        self.env |= {"LANG": "C.UTF-8", "TERM": "xterm-256color", "DO_NOT_TRACK": "1"}

    def write(self, path, content):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")

    def run(self, *words, given=""):
        options = {"cwd": self.project, "env": self.env, "capture_output": True, "text": True, "timeout": 300}
        return subprocess.run(words, input=given, check=False, **options).stdout

    def _tmux(self, *words, given=""):
        return self.run("tmux", "-u", "-f", "/dev/null", "-S", str(self.top / "tmux"), *words, given=given)

    def open_terminal(self, *words):
        self._tmux("new-session", "-d", "-x", "160", "-y", "60", shlex.join(words))

    def close_terminal(self):
        self._tmux("kill-server")

    def screen(self):
        return "\n".join(line.rstrip() for line in self._tmux("capture-pane", "-p").splitlines() if line.strip())

    def expect(self, text):
        assert wait(lambda: text in self.screen()), f"The client never showed {text!r}:\n{self.screen()}"

    def press(self, key):
        """A terminal program takes keys that come at once for a paste, so each waits until the screen is still."""
        self._tmux("send-keys", key)
        self.settle()

    def paste(self, text):
        self._tmux("load-buffer", "-", given=text)
        self._tmux("paste-buffer", "-p")
        self.settle()

    def settle(self):
        before = None
        for _ in range(10):
            time.sleep(0.7)
            if before == (before := self.screen()):
                return
