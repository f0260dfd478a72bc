"""What a notebook's export answered where it matched its kernel, so that any form can be held to it with no kernel."""

from dataclasses import dataclass, field

from ...progress import with_progress
from ...runtime.catalog.handlers import LISTS
from .fingerprints import Moved, PartDigests, Verdict, verdict_on
from .fresh_process import FreshProcess, ProcessFailed
from .questions import OVERRAN, Answer, Question, answer_in
from .state import ABSENT

MOST_PURSUED = 20
"""Of the requests that differ, how many are asked again."""
Difference = tuple[Question, Answer, Answer]
"""With the kernel's answer and the export's."""


@dataclass
class Transcript:
    state: list[tuple[Question, Answer, PartDigests]] = field(default_factory=list)
    """As it was before any request."""
    requests: list[tuple[Question, Answer, bool]] = field(default_factory=list)
    """In order, each with whether the kernel gave the same. Any other varies by itself, and must only not fail."""

    def state_differences(self, export: FreshProcess, notebook: int) -> list[Difference]:
        digests = export.state("digests", [question.asking for question, _, _ in self.state], notebook=notebook)
        differing = [
            (*each, Answer(now)) for each, now in zip(self.state, digests, strict=True) if each[1].digest != now
        ]
        parts = export.state("parts", [each[0].asking for each in differing], notebook=notebook)
        return [
            (question, expected, actual)
            for (question, expected, then, actual), now in zip(differing, parts, strict=True)
            if actual.digest == ABSENT or verdict_on(then, now, then, now) is Verdict.DIFFERS
        ]

    def request_differences(self, export: FreshProcess, moved: Moved, *, is_alone: bool) -> list[Difference]:
        asked = [each for each in self.requests if is_alone or each[0].asking[0] not in LISTS]
        found: list[Difference] = []
        answers = answers_of([question for question, _, _ in asked], export, moved)
        for (question, expected, is_exact), actual in zip(asked, answers.values(), strict=False):
            if actual.digest == OVERRAN:
                return [*found, (question, expected, actual)]
            if actual != expected if is_exact else actual.code and not expected.code:
                found.append((question, expected, actual))
        # Notebooks share one process, and so its random state: a draw may fall otherwise than it did alone.
        steady = [
            each for each in found[:MOST_PURSUED] if all(_ask(each[0], export, moved) == each[2] for _ in range(4))
        ]
        return steady + found[MOST_PURSUED:]


def answers_of(asked: list[Question], export: FreshProcess, moved: Moved = ()) -> dict[Question, Answer]:
    answers = {}
    for question in with_progress(asked, "Asking the export"):
        answers[question] = _ask(question, export, moved)
        if answers[question].digest == OVERRAN:
            break  # Each further request could take the whole limit.
    return answers


def _ask(question: Question, export: FreshProcess, moved: Moved) -> Answer:
    try:
        return answer_in(export.request(*question.asking), moved)
    except ProcessFailed as failure:
        raise ProcessFailed(f"{failure.what} when asked for {question.label}") from None
