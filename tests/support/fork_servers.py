"""Starts kernels and verification probes as forks of a process that has imported their libraries.

The tests start hundreds of them, and the imports take most of each one's time. Four processes take part:

- The stand-in is the Python that a test or the kit started. `startup/sitecustomize.py` has it call a server.
- A server has done the imports, and forks a supervisor for each call.
- The supervisor declines a start with another interpreter or other variables, and the stand-in then runs as usual.
  Otherwise it forks again, reports how that fork ends, and kills it if the stand-in or the tests end first.
- The fork runs the module, with the stand-in's arguments, folder and standard streams.
"""

import fcntl
import gc
import importlib
import json
import os
import runpy
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from select import select

STDIN, STREAMS = 0, 3
VARIABLES_THAT_MAY_DIFFER = ("PYTEST_", "JPY_", "JUPYTER", "PYDEVD_", "_RJEM_")  # Importing polars sets the last.


@contextmanager
def fork_servers():
    """Gives the variables that make a starting Python call them."""
    # Not in TMPDIR, since the path of a socket must be short.
    with tempfile.TemporaryDirectory(dir="/tmp") as sockets, ExitStack() as running:
        paths = [str(Path(__file__).with_name("startup")), *filter(None, [os.environ.get("PYTHONPATH")])]
        variables = {"FORK_SERVERS": sockets, "PYTHONPATH": os.pathsep.join(paths)}
        options = {"cwd": sockets, "env": os.environ | variables, "stdin": subprocess.PIPE, "start_new_session": True}
        for kind, flags in {"kernel": [], "probe": ["-P"]}.items():
            with socket.create_server(f"{sockets}/{kind}", family=socket.AF_UNIX) as listener:
                command = [sys.executable, *flags, __file__, kind, str(listener.fileno())]
                # Forks share the order of their sets. Two servers take turns, so that a dependence on it still shows.
                for _ in range(2):
                    server = subprocess.Popen(command, stdout=subprocess.PIPE, pass_fds=[listener.fileno()], **options)
                    running.enter_context(server)
        yield variables


def serve(kind, listener):
    # However the tests end, they close this pipe. That sends SIGIO, which ends the server.
    tests = os.dup(STDIN)
    fcntl.fcntl(tests, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(tests, fcntl.F_SETFL, os.O_ASYNC)
    readable, _, _ = select([tests, listener], [], [])  # So that tests which start nothing do not pay for the imports.
    if tests in readable:
        return
    variables = _fixed(os.environ)
    _preload(kind)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        stand_in, _ = listener.accept()
        if os.fork() == 0:
            break
        stand_in.close()

    # This is a supervisor.
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    listener.close()
    request = _receive(stand_in)
    if request.get("prefix") != sys.prefix or _fixed(request["env"]) != variables:
        os._exit(0)
    if fork := os.fork():
        _supervise(fork, stand_in, tests)
        os._exit(0)

    # This is the fork.
    stand_in.close()
    os.close(tests)
    _run(request)


def _fixed(variables):
    return {name: value for name, value in variables.items() if not name.startswith(VARIABLES_THAT_MAY_DIFFER)}


def _preload(kind):
    """Not ipywidgets, whose import registers it with the running kernel, and so not the magics."""
    kernels = ["ipykernel.kernelapp", "jinja2", "markdown_it", "mcp"]
    for name in ["prompt_kit.export.verification.probe"] if kind == "probe" else kernels:
        importlib.import_module(name)
    gc.freeze()


def _receive(stand_in):
    """Takes over its streams. The request is empty if it was killed meanwhile."""
    _, descriptors, _, _ = socket.recv_fds(stand_in, bufsize=1, maxfds=STREAMS)
    for number, descriptor in enumerate(descriptors):
        os.dup2(descriptor, number)
        os.close(descriptor)
    with stand_in.makefile() as lines:
        return json.loads(lines.readline() or "{}")


def _supervise(fork, stand_in, tests):
    def report(number):
        with suppress(OSError):
            stand_in.sendall(b"%d\n" % number)

    def kill_when_either_ends():
        select([stand_in, tests], [], [])
        for kill in (os.killpg, os.kill):  # The fork may have no group yet.
            with suppress(ProcessLookupError):
                kill(fork, signal.SIGKILL)

    os.closerange(0, STREAMS)
    report(fork)
    threading.Thread(target=kill_when_either_ends).start()
    report(os.waitstatus_to_exitcode(os.waitpid(fork, 0)[1]))


def _run(request):
    os.setsid()
    os.chdir(request["folder"])
    os.environ.clear()
    os.environ.update(request["env"])
    module, *sys.argv[1:] = request["words"]
    if "JPY_PARENT_PID" in os.environ and module == "ipykernel_launcher":  # ipykernel reads it only as it loads.
        sys.argv.append(f"--IPKernelApp.parent_handle={os.getppid()}")
    sys.modules.pop(module, None)
    runpy.run_module(module, run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    if not sys.flags.safe_path:
        del sys.path[0]
    serve(sys.argv[1], socket.socket(fileno=int(sys.argv[2])))
