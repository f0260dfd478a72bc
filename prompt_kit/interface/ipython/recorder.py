"""Feeds a session with what IPython runs."""

import traceback
from collections.abc import Callable
from contextlib import ExitStack, nullcontext
from types import CodeType
from typing import Any

from ...notebook.selection.freezing import freeze
from ...notebook.session.journal import PythonRun
from ...notebook.session.session import Session
from ...notebook.syntax.tracebacks import failed_line
from ...notebook.tracking.tracker import Observation
from ...runtime.catalog.registry import CELL_KINDS
from .inner_code import add_inner_code, inner_run
from .internals import listen, past_errors, running_cell, wrap_method


class Recorder:
    def __init__(self, shell: Any, session: Session, undo: ExitStack) -> None:
        self._shell, self._session = shell, session
        self.before_cell: list[Callable[[str | None], None]] = []
        """Each gets the cell's id. Neither list hears of a cell that a magic runs."""
        self.after_cell: list[Callable[[PythonRun], None]] = []
        self._catch_up()
        listen(shell, undo, pre_run_cell=self._before, post_run_cell=self._after)
        wrap_method(shell, "run_code", self._run_statement, undo)
        wrap_method(shell, "run_cell", self._run_any_cell, undo)

    def _catch_up(self) -> None:
        """Takes what ran before the extension was loaded from the history, the running cell included."""
        history = self._shell.history_manager
        typed, code = history.input_hist_raw, history.input_hist_parsed
        failures = past_errors(self._shell)
        runs = [PythonRun(f"cell [{n}]", code[n], typed[n], number=n, watched=False) for n in range(1, len(typed))]
        for number, run in enumerate(runs, start=1):
            run.shows_value = number in history.output_hist
            if number in failures:
                run.failed_line = failed_line(failures[number], number)
        running = runs.pop() if runs and "load_ext" in runs[-1].code else None
        self._session.journal += runs
        for run in runs:
            add_inner_code(run, self._shell, self._session.registry.folder.path)
        for run in runs:
            if run.directive == "freeze":
                freeze(self._session, run)
        if running:
            running.cell_id = running_cell(self._shell)
            self._session.begin(running)

    def _before(self, info: Any) -> None:
        if self._session.current_run:
            self._begin_inner(info.raw_cell)
        elif info.store_history or not self._session.notebook_path:  # VS Code runs code of its own, and not silently.
            label, cell_id = f"cell [{len(self._shell.history_manager.input_hist_raw)}]", running_cell(self._shell)
            for hear in self.before_cell:
                hear(cell_id)
            code = getattr(info, "transformed_cell", None) or self._transformed(info.raw_cell)
            self._session.begin(PythonRun(label, code, info.raw_cell, cell_id, running_line=0))

    def _begin_inner(self, typed: str) -> None:
        assert self._session.current_run
        run = inner_run(self._session.current_run, self._transformed(typed), typed)
        run.running_line = 0
        self._session.begin(run)

    def _transformed(self, typed: str) -> str:
        try:
            return str(self._shell.transform_cell(typed))
        except Exception:  # IPython is about to report it.
            return ""

    async def _run_statement(self, run_code: Any, code: CodeType, *others: Any, **options: Any) -> Any:
        code = code.replace(co_name="<module>")  # The kit knows a cell's frames by it. Colab's IPython changes it.
        run, watching = self._session.current_run, nullcontext()
        if run and (lines := [line for *_, line in code.co_lines() if line]):
            run.running_line = min(lines)
            if not _is_own_magic(code):
                observation = run.observations.setdefault(run.running_line, Observation())
                watching = self._session.tracker.watching(code, observation)  # type: ignore[assignment]
        with watching:
            return await run_code(code, *others, **options)

    def _run_any_cell(self, run_cell: Any, raw_cell: str, *others: Any, **options: Any) -> Any:
        if not (options.get("silent") and self._session.current_run and raw_cell.strip()):
            return run_cell(raw_cell, *others, **options)
        self._begin_inner(raw_cell)
        result = None
        try:
            result = run_cell(raw_cell, *others, **options)
        finally:
            self._after(result)
        return result

    def _after(self, result: Any) -> None:
        run = self._session.current_run
        if run is None or (result is not None and not result.info.raw_cell.strip()):
            return  # A blank cell has no pre_run_cell.
        if result is not None:
            run.number = result.execution_count or 0
            run.shows_value = result.result is not None
        if result is None or not result.success:
            run.failed_line = self._failed_line(result and result.error_in_exec)
        self._session.end()
        add_inner_code(run, self._shell, self._session.registry.folder.path, result and result.error_in_exec)
        if run.directive == "freeze":
            freeze(self._session, run)
        for hear in () if self._session.current_run else self.after_cell:
            hear(run)

    def _failed_line(self, error: BaseException | None) -> int:
        for frame, line in traceback.walk_tb(error.__traceback__ if error else None):
            if frame.f_globals is self._session.namespace:
                return line
        return 0


def _is_own_magic(code: CodeType) -> bool:
    return code.co_names[:1] == ("get_ipython",) and code.co_consts[0] in CELL_KINDS and len(code.co_names) == 2
