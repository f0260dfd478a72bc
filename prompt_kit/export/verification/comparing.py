"""Finds where an export and its kernel differ, and tells real differences from those that come by themselves."""

import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from ...authoring.progress import tracked
from ...authoring.session import Session
from ..selection import Selection
from . import questions
from .fingerprints import OPAQUE
from .fresh_process import Draft, FreshProcess, ProcessFailed
from .questions import EXAMPLE, VARIABLE, Question
from .witness import ABSENT, Answer, Witness

MOST_TRIES = 8
TRYING_SECONDS = 2
MORE_STARTS = 3

Answers = dict[Question, Answer]


@dataclass
class Comparison:
    compared: Counter[str] = field(default_factory=Counter)
    differences: list[tuple[Question, Answer, Answer]] = field(default_factory=list)
    """Each with the kernel's answer and the export's."""
    varying: list[Question] = field(default_factory=list)
    failing_examples: list[tuple[Question, Answer]] = field(default_factory=list)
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
        expected = before | self._ask(requests)
        surplus = questions.on_definitions(sorted(set(self._start(draft)) - set(definitions)))
        expected |= dict.fromkeys(surplus, Answer(ABSENT))
        state += surplus
        actual = self._ask(state + requests, self._export)

        agreed = [each for each in actual if actual[each] == expected[each]]
        self._found.compared.update(each.sort for each in agreed if actual[each].digest != OPAQUE)
        self._found.failing_examples = [(q, actual[q]) for q in agreed if q.sort == EXAMPLE and actual[q].code]
        differing = self._not_changed_by_requests([q for q in state if actual[q] != expected[q]], expected, actual)
        for question in (each for each in requests if actual[each] != expected[each]):
            varies = self._varies(question, expected[question], actual[question])
            (self._found.varying if varies else differing).append(question)
        if differing:
            self._try_more_starts(draft, differing, expected)
        return self._found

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

    def _ask(self, asked: list[Question], process: FreshProcess | None = None) -> Answers:
        asking, answers = [each.asking for each in asked], {}
        seconds = self._session.kit.limits.render_seconds
        replies = process.answers(asking, seconds) if process else self._kernel.answers(asking)
        for question in tracked(asked, "Asking the export" if process else "Asking the kernel"):
            try:
                answers[question] = next(replies)
            except ProcessFailed as failure:
                raise ProcessFailed(f"{failure.what} when asked for {question.label}") from None
        return answers

    def _not_changed_by_requests(self, state: list[Question], expected: Answers, actual: Answers) -> list[Question]:
        """A cache holds whatever each side happened to be asked."""
        in_kernel, in_export = self._ask(state), self._ask(state, self._export)
        return [each for each in state if in_kernel[each] == expected[each] and in_export[each] == actual[each]]

    def _varies(self, question: Question, expected: Answer, actual: Answer) -> bool:
        deadline = time.monotonic() + TRYING_SECONDS
        for _ in range(MOST_TRIES):
            if self._ask([question])[question] != expected or self._ask([question], self._export)[question] != actual:
                return True
            if time.monotonic() > deadline:
                break
        return False

    def _try_more_starts(self, draft: Draft, differing: list[Question], expected: Answers) -> None:
        """In the notebook's folder. They show what is settled anew at each start, and what needs that folder."""
        starts = []
        for process in [self._launch(self._home) for _ in range(MORE_STARTS)]:
            process.start(draft)
            starts.append(self._ask(differing, process))
        for question in differing:
            seen = {answers[question] for answers in starts}
            if len(seen) > 1:
                self._found.varying.append(question)
            elif seen == {expected[question]}:
                self._found.needs_folder.append(question.label)
            else:
                self._found.differences.append((question, expected[question], seen.pop()))
        self._found.differences.sort(key=lambda each: each[0].sort != VARIABLE)  # Causes before effects.
