"""Feeds a session with what IPython runs."""

import sys
import traceback
from typing import Any

from ..authoring.journal import PythonRun
from ..authoring.session import Session
from .tracebacks import failed_line


def deleted_cells(shell: Any) -> list[str]:
    """JupyterLab names them once, with the next run. Only newer kernels pass that on to IPython's events."""
    request = getattr(shell, "parent_header", None) or {}
    return list(request.get("metadata", {}).get("deletedCells", ()))


class Recorder:
    def __init__(self, shell: Any, session: Session) -> None:
        self._shell, self._session = shell, session
        self._catch_up()
        shell.events.register("pre_run_cell", self._before)
        shell.events.register("post_run_cell", self._after)

    def _catch_up(self) -> None:
        """Takes what ran before the extension was loaded from the history, the running cell included."""
        history = self._shell.history_manager
        typed, code = history.input_hist_raw, history.input_hist_parsed
        failures = getattr(history, "exceptions", {})
        runs = [PythonRun(f"cell [{n}]", code[n], typed[n], watched=False) for n in range(1, len(typed))]
        for number, run in enumerate(runs, start=1):
            if number in failures:
                run.failed_line = failed_line(failures[number].get("traceback", []), number)
        if runs and "load_ext" in runs[-1].code:
            self._session.journal += runs[:-1]
            self._session.begin(runs[-1])
        else:
            self._session.journal += runs

    def _before(self, info: Any) -> None:
        for cell_id in deleted_cells(self._shell):
            for kind, name in self._session.forget_cell(cell_id):
                print(f"The {kind} {name!r} is gone, since its cell was deleted.", file=sys.stderr)
        outer = self._session.current_run
        number = len(self._shell.history_manager.input_hist_raw)
        label = outer.label if outer else f"cell [{number}]"
        self._session.begin(PythonRun(label, self._code(info), info.raw_cell, getattr(info, "cell_id", None)))

    def _code(self, info: Any) -> str:
        try:
            return str(getattr(info, "transformed_cell", None) or self._shell.transform_cell(info.raw_cell))
        except Exception:  # IPython is about to report it.
            return ""

    def _after(self, result: Any) -> None:
        run = self._session.current_run
        if run is None or (result is not None and not result.info.raw_cell.strip()):
            return  # A blank cell has no pre_run_cell.
        if result is not None:
            run.cell_id = getattr(result.info, "cell_id", None)
        if result is None or not result.success:
            run.failed_line = self._failed_line(result and result.error_in_exec)
        self._session.end()

    def _failed_line(self, error: BaseException | None) -> int:
        for frame, line in traceback.walk_tb(error.__traceback__ if error else None):
            if frame.f_globals is self._session.namespace:
                return line
        return 0
