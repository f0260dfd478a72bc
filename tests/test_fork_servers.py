"""A forked kernel must serve the other tests as a new interpreter would."""

import os

import psutil
import pytest
from kernels import Kernel, command, write_notebook
from programs import eventually

STATE = "__import__('os').getpid(), __import__('os').getcwd(), __import__('sys').path"


@pytest.fixture(autouse=True)
def _needs_forks():
    if "FORK_SERVERS" not in os.environ:
        pytest.skip("needs Linux, and no --no-forks")


def is_forked(pid):
    return "fork_servers.py" in psutil.Process(pid).cmdline()[1]


def test_a_fork_has_the_folder_and_import_path_of_a_new_interpreter(folder, monkeypatch):
    found = []
    for variable in ("JUPYTER_HARMLESS", "ANY_OTHER"):
        monkeypatch.setenv(variable, "set")
        with Kernel(folder) as kernel:
            pid, cwd, path = kernel.value(f"({STATE})")
            assert kernel.value(f"__import__('os').environ[{variable!r}]") == "set"
            found.append((is_forked(pid), cwd, path))
    assert found == [(True, str(folder), path), (False, str(folder), path)]


@pytest.mark.skipif("PYTHONHASHSEED" in os.environ, reason="PYTHONHASHSEED is set")
def test_forks_differ_in_their_hashes(folder):
    hashes = set()

    def another_differs():
        with Kernel(folder) as kernel:
            hashes.add(kernel.value("hash('text')"))
        return len(hashes) == 2

    eventually(another_differs, "a second hash")


def test_a_fork_ends_when_its_stand_in_is_killed(folder):
    with Kernel(folder) as kernel:
        pid = kernel.value("__import__('os').getpid()")
        assert is_forked(pid)
    eventually(lambda: not psutil.pid_exists(pid), "the fork's end")


def test_a_commands_kernel_loads_the_sdk_lazily_as_it_does_for_a_user(capsys, folder, monkeypatch):
    noting = """import mcp.types, sys
with open("log", "a") as log:
    print("fork_servers" in sys.orig_argv[1], mcp.types.Tool.model_config.get("defer_build"), file=log)"""
    path = write_notebook(folder / "a.ipynb", noting)
    command(capsys, "list", path)
    monkeypatch.delenv("FORK_SERVERS")
    command(capsys, "list", path)
    lazy = (folder / "log").read_text().split()[-1]
    assert (folder / "log").read_text().split() == ["True", lazy, "False", lazy]
