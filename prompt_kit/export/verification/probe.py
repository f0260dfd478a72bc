"""The fresh process. It runs an export as `python FILE` would, says how the start went, and lets it serve on stdio.

The server gets one more method, with which the kernel asks about its data.
"""

# ruff: noqa: E402

import __future__

import ast
import gc
import importlib
import json
import math
import os
import re
import sys
import time
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

import psutil

# While the kernel is still planning.
gc.disable()
from mcp.types import RequestParams

from ...notebook.tracking.modules import is_local
from ...runtime.serving import server  # noqa: F401
from .guard import Guard, Reads
from .state import State

gc.freeze()
gc.enable()

METHOD = "probe/state"
_NOTABLE_SECONDS = 0.1


def main() -> None:
    loading_seconds = sum(psutil.Process().cpu_times()[:2])
    output = os.fdopen(os.dup(1), "w")
    draft = json.loads(sys.stdin.buffer.readline())
    path, module = Path(draft["path"]), _as_main(draft)
    preloaded = set(sys.modules)
    sys.modules.update(dict.fromkeys(set(draft["hidden"]) - preloaded))
    hook = Reads(Path(draft["root"]))
    guard = Guard(Path(draft["root"]), set(draft["guarded"]), draft["places"], hook)
    offered: set[str] = set()
    start: dict[str, Any] = {"durations": []}
    began = time.perf_counter()
    try:
        if path.is_dir():
            program = vars(importlib.import_module(path.name))["_package"].load(as_main=True)
        else:
            _run(path, module, guard, start, offered)
            program = vars(module)["_package"].load() if draft["modules"] else module.prompt_kit
    except BaseException as error:
        start["failure"] = _described(error, draft["modules"] or ["__main__"])
    start["acts"] = [(line, act, subject) for (line, act), subject in guard.acts.items()]
    if guard.tripped:
        start["forbidden"] = guard.tripped
    print(json.dumps(start | {"seconds": loading_seconds + time.perf_counter() - began}), file=output, flush=True)
    output.close()
    if "failure" in start or "forbidden" in start:
        os._exit(0)
    _note_searches(type(program._folder), hook)
    notebooks = [sys.modules[name] for name in draft["modules"]] or [module]
    states = [State(each.prompt_kit.kit, vars(each), draft["moved"]) for each in notebooks]

    async def answer(context: Any, _checked: Any) -> dict[str, Any]:
        name, *arguments = context.params["call"]
        if name != "files":
            return {"value": getattr(states[context.params["notebook"]], name)(*arguments)}
        used = {"from_root": hook.from_root, "opened": hook.opened, "offered": offered, "imported": _imported()}
        if not path.is_dir():  # What it reads from its own folder is no file of the author's.
            used = {how: {each for each in used[how] if path.parent not in Path(each).parents} for how in used}
        used["sought"] = hook.sought
        used["modules"] = sys.modules.keys() - preloaded
        return {"value": {how: sorted(paths) for how, paths in used.items()}}

    def prepare(served: Any) -> None:
        served.add_request_handler(METHOD, RequestParams, answer)
        served.pace.burst = math.inf  # A large notebook has thousands of completions to compare.

    program.main(prepare)


def _as_main(draft: dict[str, Any]) -> ModuleType:
    path = draft["path"]
    if not draft["thin"]:
        for name in [name for name in sys.modules if name.partition(".")[0] == "prompt_kit"]:
            del sys.modules[name]
        sys.modules["prompt_kit"] = None  # type: ignore[assignment]
    root = [] if Path(path).is_dir() else ["--root", draft["root"]]  # A package finds its own.
    sys.argv, sys.path[:0] = [path, *root, "--project", draft["project"]], [draft["beside"]]
    module = sys.modules["__main__"] = ModuleType("__main__")
    module.__file__ = path
    return module


def _run(path: Path, module: ModuleType, guard: Guard, start: dict[str, Any], offered: set[str]) -> None:
    """One statement at a time, to know what each does. The last would serve."""
    flags = 0
    for node in ast.parse(path.read_bytes(), path).body[:-1]:
        code = compile(ast.Module([node], []), path, "exec", flags, dont_inherit=True)
        flags |= code.co_flags & __future__.annotations.compiler_flag
        with guard.watching(node, path):
            began = time.perf_counter()  # The guard's look at the files can take longer than the statement.
            exec(code, vars(module))
            seconds = time.perf_counter() - began
        if guard.tripped:
            return
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "prompt_kit":
            _note_offers(module.prompt_kit._folder, offered)
        if seconds > _NOTABLE_SECONDS:
            start["durations"].append((node.lineno, seconds))


def _note_offers(folder: Any, offered: set[str]) -> None:
    glob = folder.glob

    def noting(pattern: str) -> list[str]:
        names: list[str] = glob(pattern)
        offered.update(str(folder.here(name)) for name in names)
        return names

    folder.glob = noting


def _note_searches(folder_class: Any, hook: Reads) -> None:
    """From now on. Asking whether a file exists raises no event, and `within=` refuses before it looks."""
    stat, chosen_bytes = os.stat, folder_class.chosen_bytes

    def noting_stat(path: Any, **options: Any) -> os.stat_result:
        hook.note_sought(path)
        return stat(path, **options)

    def noting_choice(folder: Any, name: str, within: str, limit: int) -> Any:
        hook.note_sought(folder.here(within, Path(name).name))
        return chosen_bytes(folder, name, within, limit)

    hook.sought.clear()
    os.stat, folder_class.chosen_bytes = noting_stat, noting_choice


def _imported() -> list[str]:
    return [str(Path(vars(each)["__file__"]).absolute()) for name, each in list(sys.modules.items()) if is_local(name)]


def _described(error: BaseException, modules: list[str]) -> dict[str, Any]:
    """Only these errors' words are sure to hold names, and no values."""
    frames = [(frame.f_globals, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    own = [
        (each["__name__"], line) for each, line in frames if each.get("__name__") in modules and each is not globals()
    ]
    words = f": {error}" if isinstance(error, NameError | ImportError | SyntaxError | FileNotFoundError) else ""
    if isinstance(error, ImportError) and (error.name or "").partition(".")[0] == "prompt_kit":
        words = ": a module that it imports needs a part of prompt_kit that an export lacks"
    if re.search(r"(?i)\block(ed)?\b|already accessed", str(error)):
        words = ", since a file that it opens has a lock"
    missing = error.name if isinstance(error, NameError) else None
    where = {"lines": [line for _, line in own], "notebook": modules.index(own[0][0]) if own else None}
    return {"what": f"raised {type(error).__name__}{words}", "missing": missing} | where


if __name__ == "__main__":
    main()
