"""Finds where an export and its kernel differ, and tells real differences from those that come by themselves."""

import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from mcp.types import INTERNAL_ERROR

from ...authoring.progress import tracked
from ...authoring.session import Session
from ..selection import Selection
from . import questions
from .chance import may_draw
from .fingerprints import OPAQUE
from .fresh_process import Draft, FreshProcess, ProcessFailed
from .questions import EXAMPLE, VARIABLE, Question
from .witness import ABSENT, OVERRAN, Answer, Witness

MOST_TRIES = 8
TRYING_SECONDS = 2
MORE_STARTS = 3
CLOCK_TICK_SECONDS = 1

Answers = dict[Question, Answer]


@dataclass
class Comparison:
    compared: Counter[str] = field(default_factory=Counter)
    differences: list[tuple[Question, Answer, Answer]] = field(default_factory=list)
    """Each with the kernel's answer and the export's."""
    varying: list[Question] = field(default_factory=list)
    failing: list[tuple[Question, Answer]] = field(default_factory=list)
    """On both sides. Each with the kernel's answer."""
    overran: list[Question] = field(default_factory=list)
    """In the kernel, so the export was not asked."""
    needs_folder: list[str] = field(default_factory=list)


class Comparer:
    """Make it early: the fresh process loads its libraries while the export is planned."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._kernel = Witness(session.kit, session.namespace)
        self._home = session.registry.folder.path
        self._open = ExitStack()
        # A client starts a server from any folder.
        elsewhere = self._open.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        self._export = self._launch(Path(elsewhere))
        self._found = Comparison()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self._open.__exit__(*failure)  # type: ignore[arg-type]

    def compare(self, draft: Draft, selection: Selection) -> Comparison:
        """Raises `ProcessFailed` if the export does not start, or stops."""
        definitions = self._kernel.definitions()
        state = questions.on_definitions(definitions) + questions.on_data(self._session, selection)
        before = self._ask(state)
        # A name that the kernel lacks is one that working code does not reach.
        state = [each for each in state if before[each].digest != ABSENT]
        requests = questions.on_requests(self._session)
        expected = before | self._ask(requests, briefly=True)
        self._found.overran = [each for each in requests if expected[each].digest == OVERRAN]
        requests = [each for each in requests if expected[each].digest != OVERRAN]
        surplus = questions.on_definitions(sorted(set(self._start(draft)) - set(definitions)))
        expected |= dict.fromkeys(surplus, Answer(ABSENT))
        state += surplus
        actual = self._ask(state + requests, self._export)

        self._note_agreement({each: expected[each] for each in actual if _agree(each, expected[each], actual[each])})
        state, requests = ([q for q in some if not _agree(q, expected[q], actual[q])] for some in (state, requests))
        if stuck := [each for each in requests if actual[each].digest == OVERRAN]:
            # Each further try would take the whole limit.
            self._found.differences = [(each, expected[each], actual[each]) for each in stuck]
            return self._found
        # Data that requests change is let be: a cache holds whatever each side happened to be asked.
        differing = self._answered_alike_again(state, expected, actual) + self._steady(requests, expected, actual)
        if differing:
            starts = self._more_starts(draft, {each: actual[each] for each in differing}, may_draw(selection))
            self._judge(differing, expected, starts)
        return self._found

    def _note_agreement(self, agreed: Answers) -> None:
        for question, answer in agreed.items():
            broke = answer.code == INTERNAL_ERROR
            if (broke and question.should_work) or (answer.code and question.sort == EXAMPLE):
                self._found.failing.append((question, answer))
            elif answer.digest != OPAQUE:
                self._found.compared[question.sort] += 1

    def _launch(self, folder: Path) -> FreshProcess:
        return self._open.enter_context(FreshProcess(folder))

    def _start(self, draft: Draft) -> list[tuple[str, str]]:
        try:
            return self._export.start(draft)
        except ProcessFailed as failure:
            if not failure.lines:
                raise
        self._export = self._launch(self._home)
        definitions = self._export.start(draft)
        self._found.needs_folder.append("its start")
        return definitions

    def _ask(self, asked: list[Question], process: FreshProcess | None = None, *, briefly: bool = False) -> Answers:
        asking, answers = [each.asking_briefly if briefly else each.asking for each in asked], {}
        seconds = self._session.kit.limits.render_seconds
        replies = process.answers(asking, seconds) if process else self._kernel.answers(asking)
        for question in tracked(asked, "Asking the export" if process else "Asking the kernel"):
            try:
                answers[question] = next(replies)
            except ProcessFailed as failure:
                raise ProcessFailed(f"{failure.what} when asked for {question.label}") from None
        return answers

    def _answered_alike_again(self, asked: list[Question], expected: Answers, actual: Answers) -> list[Question]:
        in_kernel, in_export = self._ask(asked), self._ask(asked, self._export)
        return [each for each in asked if in_kernel[each] == expected[each] and in_export[each] == actual[each]]

    def _steady(self, requests: list[Question], expected: Answers, actual: Answers) -> list[Question]:
        """The others are noted as varying."""
        steady, started = requests, time.monotonic()
        for _ in range(MOST_TRIES):
            steady = self._answered_alike_again(steady, expected, actual)
            if time.monotonic() - started > TRYING_SECONDS * len(steady):
                break
        unchanged = set(steady)
        self._found.varying += [each for each in requests if each not in unchanged]
        return steady

    def _more_starts(self, draft: Draft, first: Answers, by_chance: bool) -> list[Answers]:
        """In the notebook's folder. They show what is settled anew at each start, and what needs that folder."""
        waiting = [self._launch(self._home) for _ in range(MORE_STARTS if by_chance else 1)]
        starts = [self._answers_at_start(waiting.pop(), draft, list(first))]
        if starts == [first] and not by_chance:
            return starts  # Two starts agree, and it cannot be luck.
        next_tick = time.monotonic() + CLOCK_TICK_SECONDS
        waiting += [self._launch(self._home) for _ in range(MORE_STARTS - 1 - len(waiting))]
        for process in waiting:
            if process is waiting[-1] and any(starts[0][each] == starts[-1][each] for each in first):
                time.sleep(max(0, next_tick - time.monotonic()))  # Or all could read the same time of day.
            starts.append(self._answers_at_start(process, draft, list(first)))
        return starts

    def _answers_at_start(self, process: FreshProcess, draft: Draft, asked: list[Question]) -> Answers:
        process.start(draft)
        return self._ask(asked, process)

    def _judge(self, differing: list[Question], expected: Answers, starts: list[Answers]) -> None:
        for question in differing:
            seen = {answers[question] for answers in starts}
            if len(seen) > 1:
                self._found.varying.append(question)
            elif seen == {expected[question]}:
                self._found.needs_folder.append(question.label)
            else:
                self._found.differences.append((question, expected[question], seen.pop()))
        self._found.differences.sort(key=lambda each: each[0].sort != VARIABLE)  # Causes before effects.


def _agree(question: Question, kernel: Answer, export: Answer) -> bool:
    """An example that breaks in the kernel has no answer to match, and a missing name has other words there."""
    both_break = kernel.code == export.code == INTERNAL_ERROR
    return kernel == export or (both_break and question.should_work and not question.made_up)
