"""A forked kernel must serve the other tests as a new interpreter would."""

import os

import psutil
import pytest
from kernels import Kernel
from programs import eventually

STATE = "__import__('os').getpid(), __import__('os').getcwd(), __import__('sys').path, hash('text')"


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
            pid, cwd, path, _ = kernel.value(f"({STATE})")
            assert kernel.value(f"__import__('os').environ[{variable!r}]") == "set"
            found.append((is_forked(pid), cwd, path))
    assert found == [(True, str(folder), path), (False, str(folder), path)]


def test_forks_differ_in_their_hashes_and_end_when_killed(folder):
    hashes = set()

    def another_differs():
        with Kernel(folder) as kernel:
            pid, *_, seen = kernel.value(f"({STATE})")
            assert is_forked(pid)
        eventually(lambda: not psutil.pid_exists(pid))
        hashes.add(seen)
        return len(hashes) == 2

    eventually(another_differs)
