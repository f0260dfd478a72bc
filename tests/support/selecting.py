"""Source in, kept statements out, with no kernel. Only for code that leaves this process as it was."""

import ast
from pathlib import Path

from prompt_kit import Collection
from prompt_kit.export.writing.author_part import AuthorPart
from prompt_kit.notebook.selection.selection import Selector
from prompt_kit.notebook.session.journal import PythonRun
from prompt_kit.notebook.session.session import Session
from prompt_kit.notebook.tracking.tracker import Observation, Tracker
from prompt_kit.runtime.content.files import Folder


def watched_session(source, **names):
    """One in which this ran as a cell, in the working folder."""
    session = Session(Collection(), {"__name__": "__main__", **names})
    session.tracker = Tracker(session.namespace, Folder(Path.cwd()))
    run = PythonRun("cell", source, source)
    session.begin(run)
    for node in ast.parse(source).body:
        code = compile(ast.Module([node], []), "<cell>", "exec")
        with session.tracker.watching(code, run.observations.setdefault(node.lineno, Observation())):
            exec(code, session.namespace)
    session.end()
    return session


def selected(source, *, watched, widely=False):
    """The author's part of the export for a prompt that calls `show`."""
    session = watched_session(source)
    if not watched:
        session.journal[0].observations.clear()
    session.run_cell("prompt", "p", "global show\n---\n{{ show() }}")
    return AuthorPart(session, Selector(session).select(widely=widely), thin=True).source
