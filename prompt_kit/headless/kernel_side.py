"""The kernel's side of `prompt-kit VERB NOTEBOOK`."""

import gc
import pickle
from pathlib import Path
from typing import Any

from IPython.core.getipython import get_ipython

from ..ipython.internals import hurry_exit
from ..ipython.magics import install
from ..runtime.kit_error import KitError
from ..runtime.text import encodable
from ..verbs.dispatch import read_verb
from ..verbs.verb import Output, SessionVerb, error_json


def begin(notebook_name: str) -> None:
    magics = install(get_ipython())
    magics.headless = True
    magics.session.tracker.thoroughness = 20
    gc.freeze()  # The libraries hold no garbage, and searching them slows each cell and the exit.
    gc.enable()
    magics.session.notebook_name = notebook_name


def answer(words: list[str], working_folder: str, reply_file: str) -> None:
    """Runs the verb, and leaves the exit status and the output in a file."""
    verb, options = read_verb(words, command=True)
    assert isinstance(verb, SessionVerb)
    if getattr(options, "file", None):
        options.file = Path(working_folder, options.file.expanduser())
    options.notebooks = [Path(working_folder, each) for each in options.notebooks]
    session = install(get_ipython()).session
    reply: dict[str, Any]
    try:
        if verb.several and len(options.notebooks) > 1:
            reply = {"status": 0, "share": verb.several.gather(session, options)}
        else:
            found = verb.run(session, options)
            assert isinstance(found, Output)
            reply = {"status": int(found.failed), "stdout": encodable(found.printed(options))}
    except KitError as error:
        reply = {"status": 1, "stderr": encodable(error.explain())}
        if options.json:
            reply["stdout"] = encodable(error_json(error))
    Path(reply_file).write_bytes(pickle.dumps(reply))
    hurry_exit()
