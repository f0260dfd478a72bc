"""The fresh process: runs an export up to where it would serve, then answers questions. A line is a message."""

import json
import linecache
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

from ...runtime.server import KitServer
from ...runtime.stdio import claim_wire
from ...runtime.stopping import exit_soon
from .witness import Witness


def main() -> None:
    reader, writer = claim_wire()

    def say(message: Any) -> None:
        writer.write(json.dumps(message).encode() + b"\n")
        writer.flush()

    path, source, thin = json.loads(reader.readline())
    try:
        witness = _start(path, source, thin)
    except BaseException as error:
        say({"failure": _described(error, path)})
    else:
        say({"definitions": witness.definitions()})
        for line in reader:
            for answer in witness.answers(json.loads(line)):
                say(answer)
    exit_soon()


def _start(path: str, source: str, thin: bool) -> Witness:
    """As `python FILE` would, though the file is not in place yet."""
    if not thin:
        for name in [name for name in sys.modules if name.partition(".")[0] == "prompt_kit"]:
            del sys.modules[name]
        sys.modules["prompt_kit"] = None  # type: ignore[assignment]
    sys.argv, sys.path[:0] = [path], [str(Path(path).parent)]
    linecache.cache[path] = (len(source), None, [f"{line}\n" for line in source.split("\n")], path)
    module = sys.modules["__main__"] = ModuleType("__main__")
    module.__file__ = path
    exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    KitServer(module.prompt_kit.kit).create_initialization_options()
    return Witness(module.prompt_kit.kit, vars(module))


def _described(error: BaseException, path: str) -> dict[str, Any]:
    """Only these errors' words are sure to hold names, and no values."""
    lines = [each.line for each in traceback.extract_tb(error.__traceback__) if each.filename == path]
    words = f": {error}" if isinstance(error, NameError | ImportError | SyntaxError) else ""
    if isinstance(error, ImportError) and (error.name or "").partition(".")[0] == "prompt_kit":
        words = ": a module that it imports needs prompt_kit, which an export runs without"
    return {"error": type(error).__name__ + words, "lines": lines}


if __name__ == "__main__":
    main()
