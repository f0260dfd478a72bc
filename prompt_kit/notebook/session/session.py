"""One author at work: a collection, the notebook's names, and the journal of what ran."""

import inspect
import re
import sys
import threading
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ...clients.context_settings import ContextSettings
from ...clients.local import LocalConnection
from ...clients.remote import RemoteConnection
from ...runtime import api
from ...runtime.catalog.registry import Change, Key, Kind
from ...runtime.collection import Collection, handlers_of
from ...runtime.errors import DefinitionError, Fault, RequestError
from ...runtime.text import Json
from ...runtime.workers import current_request
from ..syntax.cells import Cell, read_cell
from ..tracking.definitions import held_by
from ..tracking.modules import is_importing
from ..tracking.outside import Act
from ..tracking.tracker import Tracker
from .defining import CellDefiner
from .journal import CellRun, JournalEntry, PythonRun, Removal, definition_key
from .live_server import LiveServer
from .model_choice import IS_SCORING, CallSkipped, ModelChoice
from .ownership import Claim, Claims, Ownership
from .request_log import RequestLog


class Session:
    def __init__(self, kit: Collection, namespace: dict[str, Any], hidden: Iterable[str] = ()) -> None:
        self.kit, self.namespace = kit, namespace
        self.handlers = handlers_of(kit)
        self.registry = self.handlers.registry
        self.context_settings = ContextSettings()
        self.connection = LocalConnection(self.handlers, self.context_settings)
        self.request_log = RequestLog()
        self.tracker = Tracker(namespace, self.registry.folder)
        self.handlers.on_author_request = self._note_request
        self.live_server: LiveServer | None = None
        self.remotes: list[RemoteConnection] = []
        self.journal: list[JournalEntry] = []
        self.notebook_name: str | None = None
        self.notebook_path: Path | None = None
        """Known only where the front end reports it."""
        self.doubt = ""
        """What the front end leaves unknown, in words for the author."""
        self.model_choice = ModelChoice()
        self.evaluations: dict[str, Any] = {}
        """By their prompts' names."""
        self.skips_model_calls = False
        """True while the command line runs the notebook's cells."""
        self.runs_each_cell_once = False
        """So does the command line, which therefore needs no ids to tell cells apart."""
        self.stopped_runs: list[PythonRun] = []
        """Those that ended at such a call, or for want of its result."""
        self._definer = CellDefiner(self.registry, namespace, hidden)
        self.names_of_skipped_calls = self._definer.names_of_skipped_calls
        self._running: list[PythonRun] = []  # More than one where a magic runs a cell of its own.
        self._claims: Claims = {}  # Those of the outermost.
        self._thread: int | None = None
        self.ownership = Ownership(self.registry, self._put_back, self._drop)
        self._acting = False
        self.registry.watchers.append(self._note_change)

    @property
    def current_run(self) -> PythonRun | None:
        return self._running[-1] if self._running else None

    @property
    def entries(self) -> list[JournalEntry]:
        """The journal, and the cells that are running: an export counts the statements above its own line."""
        return [*self.journal, *self._running]

    def begin(self, run: PythonRun) -> None:
        self._thread = threading.get_ident()
        self._nest(run)
        if not self._running:
            self._claims = {}
            self.tracker.begin_cell()
        self._running.append(run)

    def _nest(self, entry: JournalEntry) -> None:
        if outer := self.current_run:
            outer.inner.append((outer.running_line or 0, entry))

    def end(self) -> None:
        run = self._running.pop()
        run.running_line = None
        self.context_settings.capture()
        self.journal.append(run)
        if not self._running and (cell_id := self._cell_of(run)):
            self.ownership.note_run(cell_id, run, self._claims)

    def _cell_of(self, run: PythonRun) -> str | None:
        return run.label if self.runs_each_cell_once else run.cell_id

    def _drop(self, key: Key) -> None:
        if self.registry.hidden.get(key):  # What is served under that name is a refresh function's.
            self.registry.hidden[key] = None
        else:
            self.remove(key[1], key[0])

    def _put_back(self, key: Key, claim: Claim) -> bool:
        try:
            if isinstance(claim.made, Cell):
                self._define(claim.made, claim.run.label)
                return True
            with self._acting_itself():
                if key[0] == "refresher":
                    claim.made.begin()
                else:
                    self.registry.put(*key, claim.made)
        except (DefinitionError, RequestError):
            return False
        self._make_last_to_define(key, claim.run)
        return True

    def _make_last_to_define(self, key: Key, run: PythonRun) -> None:
        """Strikes from the journal what was done to a definition since this run made it."""
        for index, entry in reversed(list(enumerate(self.journal))):
            if isinstance(entry, PythonRun):
                others = [(line, each) for line, each in entry.changes if (each.kind, each.name) != key]
                if len(others) < len(entry.changes) and _is_within(entry, run):
                    return
                entry.changes = others
            else:
                subject = entry.cell if isinstance(entry, CellRun) else entry.change
                if (subject.kind, subject.name) == key:
                    del self.journal[index]

    @contextmanager
    def _acting_itself(self) -> Iterator[None]:
        self._acting = True
        try:
            yield
        finally:
            self._acting = False

    def run_cell(self, kind: Kind, line: str, body: str) -> tuple[Cell, list[str]]:
        """Defines what a `%%` cell holds. Gives the cell as read, and its warnings."""
        cell = read_cell(kind, line, body, self._definer.is_type)
        warnings = self._define(cell, self._label)
        self._own((cell.kind, cell.name), cell)
        return cell, warnings

    def _define(self, cell: Cell, label: str) -> list[str]:
        with self._acting_itself():
            warnings = self._definer.define(cell)
        self.journal.append(CellRun(label, cell))
        self._nest(self.journal[-1])
        return warnings

    def before_model_call(self) -> None:
        self.tracker.note_request()  # Like a `kit.get`, it makes its statement a trial, which an export leaves out.
        if IS_SCORING.get() or threading.current_thread().name.startswith("prompt-kit"):
            raise Fault(
                "a prompt or a score cannot call a model, since that call would be neither asked for nor counted. "
                "For a score, use judge(). For a prompt, get the reply in a `#| freeze` cell."
            )
        self._stop_if_unasked()

    def _stop_if_unasked(self) -> None:
        if self.skips_model_calls and not any(each.directive == "freeze" for each in self._running):
            raise CallSkipped

    def skipped_line(self, pattern: str) -> str | None:
        """The first such line that did not run, since its cell stopped for a call to a model."""
        lines = ((run, line) for run in self.stopped_runs for line in run.code.split("\n")[run.failed_line :])
        return next((f"{run.label}: {line.strip()}" for run, line in lines if re.search(pattern, line)), None)

    def remove(self, name: str, kind: Kind | None = None) -> Kind:
        with self._acting_itself():
            removed = self.registry.remove(name, kind)
        if run := self.current_run:
            # In its place among the cell's statements, where those define the same name.
            run.changes.append((self._top_line(), Change(removed, name, removed=True)))
        else:
            self.journal.append(Removal(self._label, Change(removed, name, removed=True)))
        return removed

    def disconnect(self) -> None:
        """Ends the live server, and the connections to other servers."""
        server, self.live_server = self.live_server, None
        while self.remotes:
            self.remotes.pop().close()
        if server:
            server.stop()

    def refresh(self) -> dict[str, RequestError]:
        """Runs each `@kit.refresh` function now, as a server's start would. Gives the errors of those that fail."""
        failures = {}
        for name, refresher in list(self.registry.refreshers.items()):
            try:
                with self._acting_itself():
                    refresher.begin()
            except RequestError as error:
                failures[name] = error
        return failures

    @property
    def _label(self) -> str:
        return self.current_run.label if self.current_run else "a cell"

    def _own(self, key: Key, made: Any) -> None:
        cell_id = None
        if self._running:
            run = self._running[0]
            cell_id, claim = self._cell_of(run), Claim(made, run, run.running_line or 0)
            if key not in self._claims and (clash := self.ownership.clash(key, claim, cell_id)):
                print(f"Warning: {clash}", file=sys.stderr)
            self._claims[key] = claim
        self.ownership.owners[key] = cell_id

    def _note_request(self, method: str, params: Json) -> None:
        self.tracker.note_request()
        if method != "tools/call":
            self.request_log.note(method, params)
        elif (tool := self.registry.tools.get(params["name"])) and not tool.read_only and not current_request():
            self._stop_if_unasked()
            self.tracker.note_act(Act.WRITE, f"through the {tool.label}")

    def _note_change(self, change: Change) -> None:
        """Ties a change that Python made to the statement that was running."""
        run, key = self.current_run, (change.kind, change.name)
        if self._acting:
            self.tracker.release(definition_key(*key))
        if change.cause == "let go":  # Or an export would keep the old function that returned it.
            undone = Change(*key, cause="refreshed")
            for entry in (each for each in self.entries if isinstance(each, PythonRun)):
                entry.changes = [(line, each) for line, each in entry.changes if each != undone]
            return
        if change.removed:
            self.ownership.disown(key)
            self._claims.pop(key, None)
        if self._acting or run is None or threading.get_ident() != self._thread:
            return
        run.changes.append((self._top_line(), change))
        definition = self.registry.table(change.kind).get(change.name)
        self.tracker.hold(definition_key(*key), held_by(definition))
        if change.cause == "refreshed":  # The cell owns the function, which looks after what it returns.
            return
        # Running a cell again does not import a module again, so what an import defines is not the cell's.
        if change.removed or is_importing():
            self.ownership.owners[key] = None
        else:
            self._own(key, definition)

    def _top_line(self) -> int:
        frames = (frame for frame, _ in traceback.walk_stack(inspect.currentframe()))
        tops = [each for each in frames if each.f_globals is self.namespace and each.f_code.co_name == "<module>"]
        return tops[-min(len(self._running), len(tops))].f_lineno if tops else 0


def _is_within(run: PythonRun, outer: PythonRun) -> bool:
    return run is outer or any(isinstance(each, PythonRun) and _is_within(run, each) for _, each in outer.inner)


_current: list[Session] = []


def make_current(session: Session) -> None:
    _current[:] = [session]


def current_session() -> Session:
    """For `prompt_kit.evals`, to which an author passes none. In a script, it is made for `prompt_kit.kit`."""
    if not _current or _current[0].kit is not api.kit:
        make_current(Session(api.kit, {}))
    return _current[0]
