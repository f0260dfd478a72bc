"""What a notebook's export answered where it matched its kernel, so that any form can be held to it with no kernel."""

from dataclasses import dataclass, field

from ...progress import with_progress
from ...runtime.catalog.handlers import LISTS
from .data import PartDigests, Verdict, verdict_on
from .fingerprints import Moved
from .fresh_process import FreshProcess, ProcessFailed
from .questions import OVERRAN, Answer, Question, answer_in
from .state import ABSENT

MOST_ASKED_AGAIN = 20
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
        def ask(question: Question) -> Answer:
            try:
                return answer_in(export.request(*question.asking), moved)
            except ProcessFailed as failure:
                raise ProcessFailed(f"{failure.what} when asked for {question.label}") from None

        found: list[Difference] = []
        asked = [each for each in self.requests if is_alone or each[0].asking[0] not in LISTS]
        for question, expected, is_exact in with_progress(asked, "Asking the export"):
            actual = ask(question)
            if actual.digest == OVERRAN:
                return [*found, (question, expected, actual)]  # Each further request could take the whole limit.
            if actual != expected if is_exact else actual.code and not expected.code:
                found.append((question, expected, actual))
        # Notebooks share one process, and so its random state: a draw may fall otherwise than it did alone.
        steady = [each for each in found[:MOST_ASKED_AGAIN] if all(ask(each[0]) == each[2] for _ in range(4))]
        return steady + found[MOST_ASKED_AGAIN:]
