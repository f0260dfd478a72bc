"""Finds, starts and waits for other programs."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

NODE_TOOLS = Path(__file__).parents[1] / "node_modules/.bin"


def _found(path, lack):
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(lack)
    return path


def chromium():
    """The headless shell draws the same pages for a third less processor time."""
    paths = map(shutil.which, ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"])
    return _found(next(filter(None, paths), None), "needs Chromium on PATH")


def require_gh():
    _found(shutil.which("gh"), "needs GitHub's gh on PATH")


def node_tool(name):
    path = shutil.which("node") and shutil.which(name, path=NODE_TOOLS)
    return _found(path, "needs Node.js 22 or later, and `npm install --prefix tests --no-package-lock`")


def axe_script():
    path = NODE_TOOLS.parent / "axe-core/axe.min.js"
    return _found(path.is_file() and path, "needs `npm install --prefix tests --no-package-lock`")


def eventually(condition, what="the condition"):
    """Waits for a true value, and gives it. The deadline only keeps a failure from hanging."""
    deadline = time.monotonic() + 90
    while not (value := condition()):
        assert time.monotonic() < deadline, f"{what} never held"
        time.sleep(0.02)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _port_of(process):
    with suppress(psutil.Error):
        sockets = psutil.Process(process.pid).net_connections()
        return next((each.laddr.port for each in sockets if each.status == psutil.CONN_LISTEN), None)


@contextmanager
def listening(command, port, **options):
    """A server process with its `port`, from when it listens. It is killed afterwards, with its children."""
    process = subprocess.Popen([str(word) for word in command], **options)
    try:
        eventually(lambda: process.poll() is not None or (is_listening(port) if port else _port_of(process)))
        assert process.poll() is None, f"{command} ended before it listened"
        process.port = port or _port_of(process)
        yield process
    finally:
        if process.poll() is None:
            for each in [*psutil.Process(process.pid).children(recursive=True), process]:
                with suppress(psutil.NoSuchProcess):
                    each.kill()
        process.wait()
