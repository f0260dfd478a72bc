"""The fresh process. It runs an export as `python FILE` would, says how the start went, and lets it serve on stdio.

The server gets one more method, with which the kernel asks about its data.
"""

import __future__

import ast
import json
import linecache
import os
import sys
import time
import traceback
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

import psutil
from mcp.types import RequestParams

from ...runtime.serving import server  # noqa: F401 (it loads the SDK while the kernel is still planning)
from .audit_hook import AuditHook, Forbidden
from .state import State

METHOD = "probe/state"
_NOTABLE_SECONDS = 0.1


def main() -> None:
    loading_seconds = sum(psutil.Process().cpu_times()[:2])
    output = os.fdopen(os.dup(1), "w")
    draft = json.loads(sys.stdin.buffer.readline())
    module = _as_main(draft)
    hook = AuditHook(Path(draft["root"]), vars(module), set(draft["guarded"]))
    start: dict[str, Any] = {"durations": []}
    began = time.perf_counter()
    try:
        _run(draft, module, hook, start)
    except BaseException as error:
        start["failure"] = _described(error, module)
    start |= {doing: sorted(lines) for doing, lines in hook.lines.items()}
    if hook.forbidden_line:
        start["forbidden"] = hook.forbidden_line
    print(json.dumps(start | {"seconds": loading_seconds + time.perf_counter() - began}), file=output, flush=True)
    output.close()
    if "failure" in start or "forbidden" in start:
        os._exit(0)
    state = State(module.prompt_kit.kit, vars(module))

    async def answer(context: Any, _checked: Any) -> dict[str, Any]:
        name, *arguments = context.params["call"]
        return {"value": sorted(hook.files_read) if name == "files" else getattr(state, name)(*arguments)}

    module.prompt_kit.main(lambda served: served.add_request_handler(METHOD, RequestParams, answer))


def _as_main(draft: dict[str, Any]) -> ModuleType:
    """The file is not in place yet."""
    path, source = draft["path"], draft["source"]
    if not draft["thin"]:
        for name in [name for name in sys.modules if name.partition(".")[0] == "prompt_kit"]:
            del sys.modules[name]
        sys.modules["prompt_kit"] = None  # type: ignore[assignment]
    # In a notebook, project() is the notebook's folder.
    sys.argv, sys.path[:0] = [path, "--root", draft["root"], "--project", draft["root"]], [str(Path(path).parent)]
    linecache.cache[path] = (len(source), None, [f"{line}\n" for line in source.split("\n")], path)
    module = sys.modules["__main__"] = ModuleType("__main__")
    module.__file__ = path
    return module


def _run(draft: dict[str, Any], module: ModuleType, hook: AuditHook, start: dict[str, Any]) -> None:
    """One statement at a time, to know what each does."""
    flags = 0
    for node in ast.parse(draft["source"], draft["path"]).body:
        code = compile(ast.Module([node], []), draft["path"], "exec", flags, dont_inherit=True)
        flags |= code.co_flags & __future__.annotations.compiler_flag
        began = time.perf_counter()
        with hook.watching(node.lineno), suppress(Forbidden):
            exec(code, vars(module))
        if hook.forbidden_line:
            return
        if (seconds := time.perf_counter() - began) > _NOTABLE_SECONDS:
            start["durations"].append((node.lineno, seconds))


def _described(error: BaseException, module: ModuleType) -> dict[str, Any]:
    """Only these errors' words are sure to hold names, and no values."""
    lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_globals is vars(module)]
    words = f": {error}" if isinstance(error, NameError | ImportError | SyntaxError | FileNotFoundError) else ""
    if isinstance(error, ImportError) and (error.name or "").partition(".")[0] == "prompt_kit":
        words = ": a module that it imports needs prompt_kit, which an export runs without"
    missing = error.name if isinstance(error, NameError) else None
    return {"kind": type(error).__name__, "words": words, "lines": lines, "missing": missing}


if __name__ == "__main__":
    main()
