"""Finds where an export and its kernel differ, and tells real differences from those that come by themselves."""

import ast
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from itertools import groupby, islice
from pathlib import Path

from mcp.types import INTERNAL_ERROR

from ...notebook.selection.selection import Selection
from ...notebook.selection.statements import Code
from ...notebook.session.journal import definition_key
from ...notebook.session.session import Session
from ..writing.layout import Layout
from . import questions
from .fingerprints import OPAQUE, PartDigests, Verdict, verdict_on
from .fresh_process import Draft, FilesUsed, FreshProcess, GuardTripped, ProcessFailed, Start, put_on_stage
from .questions import EXAMPLE, OVERRAN, VARIABLE, Answer, Question, RecordingConnection
from .state import ABSENT, State
from .transcript import MOST_PURSUED, Difference, Transcript, answers_of

MOST_TRIES = 8
TRYING_SECONDS = 2
MORE_STARTS = 3
CLOCK_TICK_SECONDS = 1
_DRAWING = {"datetime", "random", "secrets", "time", "uuid"}
_DATA = (VARIABLE, "held")
_HASHING = {"frozenset", "hash", "set"}

Answers = dict[Question, Answer]


@dataclass
class Comparison:
    start: Start
    compared: Counter[str] = field(default_factory=Counter)
    differences: list[Difference] = field(default_factory=list)
    varying: list[Question] = field(default_factory=list)
    """From one request to the next."""
    unsettled: list[Question] = field(default_factory=list)
    """What comes out differently at each start, or differs inside a library's object."""
    differing_names: set[str] = field(default_factory=set)
    """The unsettled variables, and those that they were made from which differ too."""
    unproven: list[Question] = field(default_factory=list)
    """Data with parts that could not be compared."""
    failing: list[tuple[Question, Answer]] = field(default_factory=list)
    """On both sides. Each with the kernel's answer."""
    overran: list[Question] = field(default_factory=list)
    """In the kernel, so the export was not asked."""
    changed_by_tools: list[str] = field(default_factory=list)
    """The variables that were not compared, since the author's calls of tools may have changed them."""
    files: FilesUsed = field(default_factory=FilesUsed)
    transcript: Transcript = field(default_factory=Transcript)


class Comparer(ExitStack):
    """Make it early: the fresh process loads its libraries while the export is planned."""

    def __init__(self, session: Session, path: Path, *, for_replay: bool) -> None:
        super().__init__()
        self._session, self._path, self._for_replay = session, path, for_replay
        self._state, self._kernel = State(session.kit, session.namespace), RecordingConnection(session)
        self._called_tools = set(session.handlers.called_tools)
        calls = session.registry.calls
        self.callback(setattr, calls, "idle_host", calls.idle_host)
        calls.idle_host = None  # An export has no host.
        # A client starts a server from any folder.
        self._elsewhere, self._stage = self._new_folder(), self._new_folder()
        self._waiting = [self._launch()]

    def _new_folder(self) -> Path:
        return Path(self.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))).resolve()

    def _launch(self) -> FreshProcess:
        return self.enter_context(FreshProcess(self._elsewhere))

    def _draft(self, layout: Layout) -> Draft:
        root = str(self._session.registry.folder.path.resolve())
        return Draft(
            path=str(self._stage / layout.name),
            beside=str(self._path.parent),
            root=root,
            project=root,  # As in a notebook.
            render_seconds=self._session.kit.limits.render_seconds,
            thin=layout.requirements.options.thin,
            guarded=list(layout.guarded_lines()),
            places=list(self._session.tracker.files.places),
        )

    def compare(self, layout: Layout) -> Comparison:
        """Raises `ProcessFailed` if the export does not start or stops, and `GuardTripped` before it asks anything."""
        put_on_stage(self._stage, layout.written.files)
        export = self._waiting.pop() if self._waiting else self._launch()
        found = Comparison(export.start(self._draft(layout)))
        state = questions.on_state(self._session, layout.selection, export.state("definitions"))
        expected, actual = self._digests(state), self._digests(state, export)
        data = [each for each in state if each.sort in _DATA and expected[each] != actual[each]]
        data = [each for each in data if ABSENT not in (expected[each].digest, actual[each].digest)]
        before = self._parts(data, export)
        if self._for_replay or layout.requirements.libraries:
            settled = [each for each in state if expected[each] == actual[each]]
            parts = export.state("parts", [each.asking for each in settled])
            found.transcript.state = list(zip(settled, map(actual.__getitem__, settled), parts, strict=True))

        self._kernel.ask_everything()
        found.overran = [question for question, answer in self._kernel.answers.items() if answer.digest == OVERRAN]
        requests = [question for question, answer in self._kernel.answers.items() if answer.digest != OVERRAN]
        expected |= self._kernel.answers
        actual |= answers_of(requests, export)
        found.differences = [(each, expected[each], actual[each]) for each in actual if actual[each].digest == OVERRAN]
        if found.differences:
            return found

        verdicts = dict(zip(data, map(verdict_on, *before, *self._parts(data, export)), strict=True))
        alike = {each for each in actual if _agree(each, expected[each], actual[each])}
        _note_agreement(found, {each: expected[each] for each in actual if each in alike})
        _note_verdicts(found, verdicts, layout.selection)
        found.transcript.requests = [(each, actual[each], each in alike) for each in requests]
        state = [each for each in state if each not in alike and each not in {*found.unproven, *found.unsettled}]
        state = [each for each in state if verdicts.get(each) is not Verdict.SAME]
        requests = [each for each in requests if each not in alike and not (each.sort == "list" and state)]
        state, requests = self._without_tools_traces(state, requests, layout.selection, found)
        found.files = export.files_used()
        if differing := state + self._steady(_first_few(requests), expected, actual, export, found):
            starts = self._more_starts(layout, state, {each: actual[each] for each in differing})
            by_start = [each for each in differing if len({answers[each] for answers in starts}) > 1]
            found.differences = [(each, expected[each], actual[each]) for each in differing if each not in by_start]
            # A request that reads the clock looked steady only because no second had passed.
            steady = self._steady([each for each in by_start if each in requests], expected, actual, export, found)
            found.unsettled += [each for each in by_start if each in state or each in steady]
        if found.unsettled:
            found.differing_names = self._differing_names(found.unsettled, layout.selection, export)
        return found

    def _without_tools_traces(
        self, state: list[Question], requests: list[Question], selection: Selection, found: Comparison
    ) -> tuple[list[Question], list[Question]]:
        """What the author's calls of tools left in memory is not shipped, so neither it nor what shows it can match."""
        reached = selection.behind(definition_key("tool", name) for name in self._called_tools)
        differing = {each.about for each in (*state, *found.unproven, *found.unsettled) if each.sort in _DATA}
        traces = differing & reached
        # Another definition may hold the same object, as in `one_of(STOCK)`.
        traces |= {each.about for each in state if each.sort == "held" and traces & selection.behind([each.about])}
        found.unsettled = [each for each in found.unsettled if each.about not in traces]
        found.changed_by_tools = sorted({each.about for each in state if each.sort in _DATA} & traces)
        state = [each for each in state if not (each.sort in _DATA and each.about in traces)]
        return state, [each for each in requests if not traces & selection.behind([each.about])]

    def _differing_names(self, unsettled: list[Question], selection: Selection, export: FreshProcess) -> set[str]:
        behind = selection.behind(each.about for each in unsettled)
        asked = questions.on_variables(self._session, behind - selection.variables)
        expected, actual = self._digests(asked), self._digests(asked, export)
        differing = [each for each in asked if expected[each] != actual[each]]
        return {each.about for each in (*unsettled, *differing) if each.sort == VARIABLE}

    def works_without(self, layout: Layout, transcript: Transcript, modules: list[str]) -> bool:
        with FreshProcess(self._elsewhere) as export, suppress(ProcessFailed, GuardTripped):
            export.start(replace(self._draft(layout), hidden=modules))
            differences = transcript.state_differences(export, 0)
            return not (differences or transcript.request_differences(export, (), is_alone=True))
        return False

    def _digests(self, asked: list[Question], export: FreshProcess | None = None) -> Answers:
        subjects = [each.asking for each in asked]
        digests = export.state("digests", subjects) if export else self._state.digests(subjects)
        return dict(zip(asked, map(Answer, digests), strict=True))

    def _parts(self, asked: list[Question], export: FreshProcess) -> tuple[list[PartDigests], list[PartDigests]]:
        subjects = [each.asking for each in asked]
        return self._state.parts(subjects), export.state("parts", subjects)

    def _steady(
        self, requests: list[Question], expected: Answers, actual: Answers, export: FreshProcess, found: Comparison
    ) -> list[Question]:
        """Those that each side answers the same again. The others are noted as varying."""
        steady, started = requests, time.monotonic()
        for _ in range(MOST_TRIES):
            again = answers_of(steady, export)
            steady = [
                each for each in steady if (self._kernel.again(each), again.get(each)) == (expected[each], actual[each])
            ]
            if time.monotonic() - started > TRYING_SECONDS * len(steady):
                break
        found.varying += [each for each in requests if each not in steady]
        return steady

    def _more_starts(self, layout: Layout, state: list[Question], first: Answers) -> list[Answers]:
        """They show what is settled anew at each start."""
        requests = [each for each in first if each not in state]
        starts, next_tick = [first], time.monotonic() + CLOCK_TICK_SECONDS
        for number in range(1, MORE_STARTS + 1 if _may_draw(layout.selection) else 2):
            with FreshProcess(self._elsewhere) as export:
                if number == MORE_STARTS:
                    time.sleep(max(0, next_tick - time.monotonic()))  # Or all could read the same time of day.
                export.start(self._draft(layout))
                starts.append(first | self._digests(state, export) | answers_of(requests, export))
            if all(any(answers[each] != first[each] for answers in starts) for each in first):
                break
        return starts


def _agree(question: Question, kernel: Answer, export: Answer) -> bool:
    """An example that breaks in the kernel has no answer to match, and a missing name has other words there."""
    both_break = kernel.code == export.code == INTERNAL_ERROR
    return kernel == export or (both_break and question.should_work and not question.made_up)


def _note_agreement(found: Comparison, agreed: Answers) -> None:
    answered = {
        question.about for question, answer in agreed.items() if "prompts/get" in question.asking and not answer.code
    }
    for question, answer in agreed.items():
        never_answers = "prompts/get" in question.asking and question.about not in answered
        is_fault = answer.code == INTERNAL_ERROR or question.sort == EXAMPLE or never_answers
        if answer.code and question.should_work and is_fault:
            found.failing.append((question, answer))
        else:
            found.compared[question.sort] += 1
        if answer.digest.startswith(OPAQUE):
            found.unproven.append(question)


def _note_verdicts(found: Comparison, verdicts: dict[Question, Verdict], selection: Selection) -> None:
    for question, verdict in verdicts.items():
        # A trial of a prompt stays out of the server, and so does the count of calls that it left in some client.
        is_by_trial = any(each.step.is_trial and question.about in each.names for each in selection.doubts)
        if verdict is Verdict.UNPROVEN and selection.unseeded_draws([question.about]):
            found.unsettled.append(question)
        elif verdict is Verdict.UNPROVEN or (verdict > Verdict.UNPROVEN and is_by_trial):
            found.unproven.append(question)
        elif verdict is Verdict.DIFFERS_INSIDE:
            found.unsettled.append(question)


def _first_few(requests: list[Question]) -> list[Question]:
    return [each for _, group in groupby(requests, lambda each: each.about) for each in islice(group, MOST_PURSUED)]


def _may_draw(selection: Selection) -> bool:
    """Whether a start could settle a value by chance. After a wrong "no", the export is refused as differing."""
    imports = selection.imports
    return bool(
        imports.libraries or imports.packages & _DRAWING or imports.local or any(map(makes_a_set, selection.code))
    )


def makes_a_set(code: Code) -> bool:
    """Its order differs from one process to the next."""
    nodes = ast.walk(code.node)
    return any(isinstance(each, ast.Set | ast.SetComp) or getattr(each, "id", "") in _HASHING for each in nodes)
