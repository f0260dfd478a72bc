"""How an export begins. Nothing is loaded until it is asked for, so that a server can claim stdout first."""

import codecs
import gc
import importlib
import locale
import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, NoReturn

if TYPE_CHECKING:
    from .exported.notebook import ExportedNotebook
    from .program import Program

OPTIONAL = "PROMPT_KIT_OPTIONAL"
"""Names the variables that a client sets even if its user gave no value."""
INHERITED = "PROMPT_KIT_INHERITED_"
"""In front of such a name, the value that the client itself had."""


def reads_utf8() -> bool:
    """Whether `open(path)` does. On Windows it reads the region's code page, before Python 3.15."""
    return codecs.lookup(locale.getpreferredencoding(do_setlocale=False)).name == "utf-8"


def restart_in_utf8() -> None:
    """Only a starting Python can be told so. A program that has set `sys.argv` to run this one is not run twice."""
    if not reads_utf8() and sys.argv[1:] == sys.orig_argv[len(sys.orig_argv) - len(sys.argv) + 1 :]:
        os.environ["PYTHONUTF8"] = "1"  # For the programs that it starts.
        become([sys.executable, "-X", "utf8", *sys.orig_argv[1:]])


def become(command: list[str]) -> NoReturn:
    """Windows cannot replace a process, so there this one waits, and leaves Ctrl+C to the other."""
    if os.name == "posix":
        os.execv(command[0], command)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.exit(subprocess.call(command, stdin=sys.stdin, stdout=sys.stdout, stderr=sys.stderr))


def start(module: str, file: str, **options: Any) -> "Program":
    if is_own_process := module == "__main__":
        restart_in_utf8()
        # What the SDK's import makes lives as long as the server, and searching it for garbage is a tenth of the start.
        gc.disable()
    from .program import Program

    if is_own_process:
        gc.freeze()
        gc.enable()
    return Program(module, file, **options)


class Package:
    """An export in which each notebook is a module of its own."""

    def __init__(
        self,
        module: str,
        file: str,
        *,
        name: str,
        root: str,
        notebooks: dict[str, str],
        needs: Sequence[str] = (),
        folder: str | None = None,
        may_write: bool = False,
    ) -> None:
        """`notebooks` gives each one's module, and its folder as seen from the root. `needs` names variables.

        An export that is no Python package has its notebooks in the `folder` beside its file.
        """
        if folder:
            module += ".notebooks"
            sys.modules[module] = holder = ModuleType(module)
            vars(holder).update(__path__=[str(Path(file).resolve().with_name(folder) / "notebooks")], _package=self)
            for notebook in notebooks:
                sys.modules.pop(f"{module}.{notebook}", None)  # From an earlier import under this name.
        self._start = partial(
            start, file=file, notebook_folder=root, folder=folder or "_runtime", name=name, may_write=may_write
        )
        self._name, self._needs = name, needs
        self._folders = {f"{module}.{notebook}": place for notebook, place in notebooks.items()}
        self._program: Program | None = None

    def main(self) -> None:
        self.load(as_main=True).main()

    def create_app(self, *, flatten: bool = False, tools: list[str] | None = None) -> Any:
        """A stateless ASGI application, for any number of workers or replicas."""
        return self.load().create_app(flatten=flatten, tools=tools)

    def load(self, *, as_main: bool = False) -> "Program":
        program = self._started(as_main)
        for module in self._folders:
            importlib.import_module(module)
        return program

    def notebook(self, module: str) -> "ExportedNotebook":
        """What that module knows as `prompt_kit`."""
        program, modules = self._started(as_main=False), list(self._folders)
        if len(modules) == 1:
            return program
        for earlier in modules[: modules.index(module)]:  # It may have been imported by its own name.
            importlib.import_module(earlier)
        return program.notebook(self._folders[module])

    def _started(self, as_main: bool) -> "Program":
        if self._program:
            return self._program
        self._program = self._start("__main__" if as_main else "")
        _drop_unfilled_settings()
        if missing := [name for name in self._needs if name not in os.environ]:
            print(f"{self._name} needs {', '.join(missing)} in its environment.", file=sys.stderr)
        return self._program


def _drop_unfilled_settings() -> None:
    """A blank would override the user's own value, and the default in the code."""
    for name in os.environ.get(OPTIONAL, "").split():
        if os.environ.get(name) in ("", f"${{user_config.{name}}}"):
            del os.environ[name]
            if inherited := os.environ.get(INHERITED + name):
                os.environ[name] = inherited
