"""On the command line, a cell stops at a call to a model or a tool that may write. So does one that needs it."""

import sys
from typing import Any

from ...notebook.selection.magics import parse_quietly
from ...notebook.session.journal import PythonRun
from ...notebook.session.model_choice import CallSkipped
from ...notebook.session.session import Session
from ...notebook.syntax.python_names import names_in
from .kernel import STOPPED

_AT_A_CALL = (
    "It stopped at a call to a model or to a tool that may write. The command makes those only in a `#| freeze` cell."
)


class SkippedCalls:
    def __init__(self, shell: Any, session: Session) -> None:
        self._session = session
        session.skips_model_calls = True
        shell.events.register("post_run_cell", self._after)

    def _after(self, result: Any) -> None:
        error, session = result and result.error_in_exec, self._session
        run = session.journal[-1] if session.journal else None
        if session.current_run or not isinstance(run, PythonRun):
            return
        if isinstance(error, CallSkipped):
            why = _AT_A_CALL
        elif isinstance(error, NameError) and error.name in session.names_of_skipped_calls:
            why = f"It stopped for want of {error.name}, which comes from a call that was not made."
        else:
            return
        session.stopped_runs.append(run)
        session.names_of_skipped_calls |= dict.fromkeys(_bound_from(run), run.label)
        print(f"{STOPPED}{why}", file=sys.stderr, flush=True)


def _bound_from(run: PythonRun) -> set[str]:
    """The names that the cell had yet to bind."""
    skipped = [node for node in parse_quietly(run.code).body if (node.end_lineno or 0) >= (run.failed_line or 0)]
    return set(names_in(*skipped).binds)
