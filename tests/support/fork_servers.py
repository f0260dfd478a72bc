"""Starts kernels and verification probes as forks of a process that has imported their libraries.

The tests start hundreds of them, and the imports take most of each one's time. A fork is still a process of its own,
which runs the same module. A start with another interpreter or other variables is declined, and goes on as usual.
"""

import fcntl
import gc
import importlib
import json
import os
import runpy
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

PROBE = "prompt_kit.export.verification.probe"
# Not ipywidgets, whose import registers it with the running kernel, and so not the kit.
PRELOADED = {"ipykernel_launcher": ["ipykernel.kernelapp", "jinja2", "markdown_it", "mcp"], PROBE: [PROBE]}
READ_LATER = ("PYTEST_", "JPY_", "JUPYTER", "PYDEVD_")
"""The variables that may differ, since no preloaded library reads them as it loads."""


@contextmanager
def fork_servers():
    """Gives the variables with which a Python is handed over."""
    with tempfile.TemporaryDirectory() as sockets, ExitStack() as running:
        paths = [str(Path(__file__).with_name("startup")), *filter(None, [os.environ.get("PYTHONPATH")])]
        variables = {"FORK_SERVERS": sockets, "PYTHONPATH": os.pathsep.join(paths)}
        for module in PRELOADED:
            with socket.create_server(f"{sockets}/{module.rpartition('.')[2]}", family=socket.AF_UNIX) as listener:
                command = [sys.executable, __file__, module, str(listener.fileno())]
                pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "pass_fds": [listener.fileno()]}
                # Forks share the order of their sets. Two servers take turns, so that a dependence on it still shows.
                for _ in range(2):
                    running.enter_context(subprocess.Popen(command, env=os.environ | variables, **pipes))
        yield variables


def next_fork(module, listener):
    """Returns only in a fork, with its request."""
    variables = _read_at_start(os.environ)
    # However the tests end, they close stdin, and that sends a signal which ends this process.
    fcntl.fcntl(0, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(0, fcntl.F_SETFL, os.O_ASYNC)
    if 0 in select.select([0, listener], [], [])[0]:  # Tests that start no such process do not pay for the imports.
        sys.exit()
    for name in PRELOADED[module]:
        importlib.import_module(name)
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        with listener.accept()[0] as connection:
            if os.fork() == 0:
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                listener.close()
                return _answer(connection, variables)


def _read_at_start(variables):
    return {name: value for name, value in variables.items() if not name.startswith(READ_LATER)}


def _answer(connection, variables):
    """Forks once more, and stays behind to report how that fork ends."""
    for number, descriptor in enumerate(socket.recv_fds(connection, 1, 3)[1]):
        os.dup2(descriptor, number)
        os.close(descriptor)
    with connection.makefile() as lines:
        request = json.loads(lines.readline() or "{}")  # Empty if the starting process was killed meanwhile.
    if request.get("prefix") != sys.prefix or _read_at_start(request["env"]) != variables:
        os._exit(0)
    if (fork := os.fork()) == 0:
        os.setsid()
        return request
    os.closerange(0, 3)
    with suppress(OSError):
        connection.sendall(b"%d\n" % fork)
    threading.Thread(target=_kill_with_its_stand_in, args=(connection, fork)).start()
    with suppress(OSError):
        connection.sendall(b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(fork, 0)[1]))
    os._exit(0)


def _kill_with_its_stand_in(connection, fork):
    with suppress(OSError):
        connection.recv(1)
    for kill in (os.killpg, os.kill):  # The fork may have no group yet.
        with suppress(ProcessLookupError):
            kill(fork, signal.SIGKILL)


def run(module, request):
    os.chdir(request["folder"])
    os.environ.clear()
    os.environ.update(request["env"])
    sys.argv[1:] = request["words"][request["words"].index(module) + 1 :]
    sys.modules.pop(module, None)
    runpy.run_module(module, run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    del sys.path[0]
    run(sys.argv[1], next_fork(sys.argv[1], socket.socket(fileno=int(sys.argv[2]))))
