"""Runs a notebook file in a fresh kernel, then a verb in that kernel."""

import pickle
import re
import signal
import sys
import tempfile
from contextlib import ExitStack, closing, nullcontext, suppress
from pathlib import Path
from typing import Any, cast

from ...notebook.syntax.tracebacks import plain_traceback
from ...progress import with_progress
from ...runtime.kit_error import KitError
from ..verbs.verb import CollectionVerb, Options, Output, SessionVerb
from .kernel import KERNEL_SIDE, STOPPED, STREAMED, FreshKernel, KernelEnded


class CellRaised(KitError):
    pass


def run_verb(verb: SessionVerb, options: Options) -> Output:
    if not (isinstance(verb, CollectionVerb) and len(options.notebooks) > 1):
        return cast(Output, _in_kernel(options.notebooks[0], verb, options))
    shares = {}
    for path in {each.resolve(): each for each in options.notebooks}.values():  # A pattern may name one again.
        shares[str(path)] = share = _in_kernel(path, verb, options)
        if isinstance(share, Output):
            raise KitError(f"In {path}: {share.note}")
    return verb.join(shares, options)


def _in_kernel(path: Path, verb: SessionVerb, options: Options) -> object:
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="prompt-kit-")))
        kernel = stack.enter_context(closing(FreshKernel(path.resolve().parent, scratch)))
        from .notebook_file import code_cells, tags_of  # The import takes a second, in which the kernel starts.

        cells, begin = code_cells(path), f"{KERNEL_SIDE}.begin({path.name!r}, is_watched={sys.stderr.isatty()})"
        _run_cell(kernel, begin, "Loading prompt_kit", is_authors=False)
        for position, cell in with_progress(cells, "Running cells"):
            with suppress(CellRaised) if "raises-exception" in tags_of(cell) else nullcontext():
                _run_cell(kernel, cell.source, f"{path.name}, cell {position}")
        if verb.name in ("eval", "improve"):  # They let their calls in flight end, and report on them.
            stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, lambda *_: kernel.interrupt()))
        (letter := scratch / "letter").write_bytes(pickle.dumps((verb, options, Path.cwd())))
        _run_cell(kernel, f"{KERNEL_SIDE}.answer({str(letter)!r})", f"prompt-kit {verb.name}", is_authors=False)
        return pickle.loads(letter.read_bytes())


def _run_cell(kernel: FreshKernel, source: str, where: str, *, is_authors: bool = True) -> None:
    stderr, errors = list[str](), ["It showed no error."]

    def take(output: dict[str, Any]) -> None:
        if "traceback" in output:
            errors.append(
                output["evalue"] if output["ename"] == "PromptError" else plain_traceback(output["traceback"])
            )
        elif output.get("name") == "stderr" and is_authors:
            stderr.append(output["text"])
        elif output.get("name") == "stderr":  # A verb's progress.
            print(output["text"], end="", file=sys.stderr, flush=True)
        elif not is_authors:
            print(output.get("data", {}).get(STREAMED, ""), end="", flush=True)

    try:
        is_ok = kernel.run(source, take, store_history=is_authors)
    except KernelEnded:
        raise KitError(f"{where} ended the kernel.") from None
    if is_ok:
        notes = [found[0] for text in stderr if (found := re.search("(?ms)^Warning: .*", text))]
    elif not (notes := re.findall(f"(?m)^{STOPPED}(It stopped .*)", "".join(stderr))):
        raise CellRaised(f"{where} failed.\n{errors[-1]}")
    for note in notes:
        print(f"{where}: {note.rstrip()}", file=sys.stderr)
