"""What a search found."""

from dataclasses import dataclass, field

from ...runtime.text import Json
from ..results import Difference, Results
from ..statistics import Estimate

_KEYS = ("verdict", "template", "difference", "low", "high", "calls", "search_cases", "test_cases")


@dataclass(frozen=True)
class Candidate:
    title: str
    outcome: str
    score: float | None = None
    """On the search cases, if it was run on all of them."""


@dataclass(repr=False, kw_only=True)
class Improvement:
    prompt: str
    original: str
    template: str
    has_cell: bool
    search_cases: int
    test_cases: int
    course: list[Candidate]
    test: Results
    """The original and the best candidate on the test cases, if there is one. It counts the search's calls too."""
    overall: Difference | None = None
    taken: list[str] = field(default_factory=list)
    """The phrases that the template has from cases."""

    def __post_init__(self) -> None:
        estimate = (self.overall and self.overall.estimate) or Estimate(0.0, 0.0, 0.0)
        self.difference, self.low, self.high = estimate.value, estimate.low, estimate.high
        self.calls = self.test.calls

    @property
    def worse_scores(self) -> list[str]:
        return [each.score for each in self.test.differences if each.verdict == "worse"]

    @property
    def verdict(self) -> str:
        verdict = self.overall.verdict if self.overall else "unclear"
        return "unclear" if verdict == "better" and self.worse_scores else verdict

    def __repr__(self) -> str:
        return f"<Improvement of {self.prompt}: {self.verdict}, {self.difference:+.2f}>"

    def as_json(self) -> Json:
        return {key: getattr(self, key) for key in _KEYS}
