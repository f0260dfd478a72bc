"""The kernel's side of `prompt-kit VERB NOTEBOOK`."""

import gc
import pickle
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from IPython.core.getipython import get_ipython
from IPython.display import display

from ... import progress
from ...notebook.selection.magics import parse_quietly
from ...notebook.session.journal import PythonRun
from ...notebook.session.model_choice import CallSkipped
from ...notebook.session.session import Session
from ...notebook.syntax.python_names import names_in
from ...runtime.kit_error import KitError
from ...runtime.text import encodable
from ..ipython.internals import hurry_exit
from ..ipython.magics import install
from ..verbs.verb import CollectionVerb, Output, failure
from .kernel import STOPPED, STREAMED

_AT_A_CALL = (
    "It stopped at a call to a model or to a tool that may write. The command makes those only in a `#| freeze` cell."
)


def begin(notebook_name: str, *, is_watched: bool) -> None:
    progress.kernel_is_watched = is_watched
    shell: Any = get_ipython()
    magics = install(shell)
    magics.headless = magics.session.runs_each_cell_once = magics.session.skips_model_calls = True
    magics.session.model_choice.variable_wins = True
    shell.events.register("post_run_cell", partial(_note_skipped_call, magics.session))
    magics.session.tracker.thoroughness = 20
    gc.freeze()  # The libraries hold no garbage, and searching them slows each cell and the exit.
    gc.enable()
    magics.session.notebook_name = notebook_name


def _note_skipped_call(session: Session, result: Any) -> None:
    """A cell stops at a call to a model or to a tool that may write. So does one that needs the result."""
    error, run = result and result.error_in_exec, session.journal[-1] if session.journal else None
    if session.current_run or not isinstance(run, PythonRun):
        return
    if isinstance(error, CallSkipped):
        why = _AT_A_CALL
    elif isinstance(error, NameError) and error.name in session.names_of_skipped_calls:
        why = f"It stopped for want of {error.name}, which comes from a call that was not made."
    else:
        return
    skipped = [node for node in parse_quietly(run.code).body if (node.end_lineno or 0) >= (run.failed_line or 0)]
    session.stopped_runs.append(run)
    session.names_of_skipped_calls |= dict.fromkeys(names_in(*skipped).binds, run.label)
    print(f"{STOPPED}{why}", file=sys.stderr, flush=True)


@dataclass
class _Stream:
    """Sends the command the part of a verb's text that is new."""

    is_on: bool
    sent: str = ""

    def __call__(self, so_far: Output) -> None:
        if self.is_on and so_far.text.startswith(self.sent) and (new := so_far.text[len(self.sent) :]):
            display({STREAMED: encodable(new)}, raw=True)
            self.sent = so_far.text

    def finish(self, answer: Output) -> None:
        """Once begun, the text ends here too."""
        if self.sent:
            rest = answer.text.removeprefix(self.sent) if answer.text.startswith(self.sent) else f"\n{answer.text}"
            display({STREAMED: encodable(f"{rest}\n" if answer.text else rest)}, raw=True)
            answer.text = ""


def answer(letter: str) -> None:
    """Runs the verb that the file asks for, and leaves its output there, or its share of several notebooks'."""
    verb, options, working_folder = pickle.loads(Path(letter).read_bytes())
    if getattr(options, "file", None):
        options.file = Path(working_folder, options.file.expanduser())
    options.notebooks = [Path(working_folder, each) for each in options.notebooks]
    session = install(get_ipython()).session
    session.skips_model_calls = verb.name not in ("call", "run", "eval", "improve")
    options.show_partial = stream = _Stream(is_on=not options.json)
    is_share = isinstance(verb, CollectionVerb) and len(options.notebooks) > 1
    try:
        reply = (verb.gather if is_share else verb.run)(session, options)
    except KitError as error:
        reply = failure(error)
    stream.finish(reply)
    Path(letter).write_bytes(pickle.dumps(reply))
    hurry_exit()
