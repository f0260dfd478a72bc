"""Reaches an exported package as a colleague does: with no prompt_kit, from some other folder."""

import subprocess
import sys
import tempfile
from contextlib import contextmanager

from mcp import StdioServerParameters
from mcp.client.stdio import stdio_client
from servers import BARE, client_of

AS_MODULE = BARE.replace("runpy.run_path", "runpy.run_module")


def put(folder, files):
    for name, contents in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)


def files_in(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in sorted(found)}


def module_of(package):
    (module,) = (each for each in (package / "src").iterdir() if each.is_dir())
    return module


def carried(package):
    return list(files_in(module_of(package) / "files"))


@contextmanager
def started(command, env=None, cwd=None):
    with tempfile.TemporaryDirectory() as elsewhere:
        words = list(map(str, command))
        parameters = StdioServerParameters(command=words[0], args=words[1:], env=env, cwd=cwd or elsewhere)
        with client_of(stdio_client(parameters, errlog=sys.__stderr__), "legacy") as client:
            yield client


def serving(package, *flags, env=None, cwd=None):
    command = [sys.executable, "-c", AS_MODULE, module_of(package).name, *flags]
    return started(command, {"PYTHONPATH": str(package / "src")} | (env or {}), cwd)


def git(folder, *words):
    identity = ["-c", "user.name=A", "-c", "user.email=a@example.com", "-c", "commit.gpgsign=false"]
    return subprocess.run(["git", *identity, *words], cwd=folder, check=True, capture_output=True, text=True).stdout
