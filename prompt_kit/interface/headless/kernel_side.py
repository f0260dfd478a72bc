"""The kernel's side of `prompt-kit VERB NOTEBOOK`."""

import gc
import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from IPython.core.getipython import get_ipython
from IPython.display import display

from ...runtime.kit_error import KitError
from ...runtime.text import encodable
from ..ipython.internals import hurry_exit
from ..ipython.magics import install
from ..verbs.dispatch import read_verb
from ..verbs.verb import CollectionVerb, Output, SessionVerb, error_json
from .kernel import STREAMED
from .skipped_calls import SkippedCalls


def begin(notebook_name: str) -> None:
    magics = install(get_ipython())
    magics.headless = magics.session.runs_each_cell_once = True
    magics.session.model_choice.variable_wins = True
    SkippedCalls(get_ipython(), magics.session)
    magics.session.tracker.thoroughness = 20
    gc.freeze()  # The libraries hold no garbage, and searching them slows each cell and the exit.
    gc.enable()
    magics.session.notebook_name = notebook_name


@dataclass
class _Stream:
    """Sends the command the part of a verb's text that is new."""

    is_on: bool
    sent: str = ""

    def __call__(self, partial: Output) -> None:
        if self.is_on and partial.text.startswith(self.sent) and (new := partial.text[len(self.sent) :]):
            display({STREAMED: encodable(new)}, raw=True)
            self.sent = partial.text

    def rest_of(self, text: str) -> str:
        return encodable(text[len(self.sent) :] if text.startswith(self.sent) else f"\n{text}")


def answer(words: list[str], working_folder: str, reply_file: str) -> None:
    """Runs the verb, and leaves the exit status and the output in a file."""
    verb, options = read_verb(words, command=True)
    assert isinstance(verb, SessionVerb)
    if getattr(options, "file", None):
        options.file = Path(working_folder, options.file.expanduser())
    options.notebooks = [Path(working_folder, each) for each in options.notebooks]
    session = install(get_ipython()).session
    session.skips_model_calls = verb.name not in ("call", "run", "eval")
    options.show_partial = stream = _Stream(is_on=not options.json)
    reply: dict[str, Any]
    try:
        if isinstance(verb, CollectionVerb) and len(options.notebooks) > 1:
            reply = {"status": 0, "share": verb.gather(session, options)}
        else:
            found = verb.run(session, options)
            assert isinstance(found, Output)
            reply = {"status": int(found.failed) or found.status, "stdout": stream.rest_of(found.printed(options))}
            reply |= {"stderr": encodable(found.note)} if found.note else {}
    except KitError as error:
        reply = {"status": 1, "stderr": encodable(error.explain())} | ({"stdout": ""} if stream.sent else {})
        if options.json:
            reply["stdout"] = encodable(error_json(error))
    Path(reply_file).write_bytes(pickle.dumps(reply))
    hurry_exit()
