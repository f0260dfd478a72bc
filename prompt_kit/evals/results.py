"""What an evaluation found."""

import statistics
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import astuple, dataclass, field
from functools import cached_property
from typing import Any, Self

from ..clients.connection import Values
from ..models.reply import Reply
from ..runtime.text import Json, as_text
from .cases import Case
from .labels import Labels, count_labels
from .reply_file import Request
from .scores import Mark
from .statistics import Estimate, mean_of, paired_difference

SAVED, PREVIOUS = "the saved run", "the previous run"
CaseScores = dict[str, float]
"""By each case's id. A case that could not be scored is absent."""


@dataclass(frozen=True)
class Variant:
    prompt: str
    model: str
    client: str | None = None
    flags: tuple[str, ...] = ()
    """Those of the server that the client is taken to use."""

    def __str__(self) -> str:
        return f"{self.prompt} on {self.model}" + (f" {self._route}" if self.client else "")

    @property
    def _route(self) -> str:
        return f"through {self.client}" + (f" with {' '.join(self.flags)}" if self.flags else "")

    def as_json(self) -> Json:
        return {"prompt": self.prompt, "model": self.model, "client": self.client}

    def beside(self, other: "Variant") -> str:
        """Only what sets it apart."""
        if self.client != other.client:
            return self._route if self.client else "the whole prompt"
        return self.prompt if self.model == other.model else self.model


@dataclass
class Sample:
    reply: Reply | None
    marks: dict[str, Mark] = field(default_factory=dict)


@dataclass
class Trial:
    """One case in one variant."""

    values: Values
    intended: list[Json]
    """The messages as the server gives them, which is what a judge is shown."""
    requests: list[Request] = field(default_factory=list)
    """One for each repeat, or none if a client lets nothing through."""
    samples: list[Sample] = field(default_factory=list)

    @property
    def messages(self) -> list[Json]:
        return self.requests[0].dialogue.messages if self.requests else []

    def score(self, name: str) -> float | None:
        """The mean over the repeats that were scored."""
        values = [value for each in self.samples if (value := each.marks[name].value) is not None]
        return statistics.fmean(values) if values else None


@dataclass(frozen=True)
class Summary:
    variant: Variant
    score: str
    estimate: Estimate | None
    cases: int
    """Those that were scored."""
    unscored: int


@dataclass(frozen=True)
class Difference:
    score: str
    base: Variant | str
    other: Variant
    estimate: Estimate | None
    """None if no case was scored in both."""
    cases: int
    gained: int
    lost: int

    @classmethod
    def of(cls, score: str, base: Variant | str, other: Variant, changes: list[float]) -> Self:
        gained, lost = sum(each > 1e-9 for each in changes), sum(each < -1e-9 for each in changes)
        return cls(score, base, other, paired_difference(changes) if changes else None, len(changes), gained, lost)

    @property
    def verdict(self) -> str:
        return self.estimate.verdict if self.estimate else "unclear"


@dataclass
class Failures:
    """Those with one score and reason."""

    score: str
    reason: str
    samples: list[tuple[str, Sample]] = field(default_factory=list)
    """Each with its case's id."""


@dataclass
class PromptResults:
    cases: dict[str, Case]
    """By their ids."""
    scores: list[str]
    trials: dict[Variant, dict[str, Trial]]
    """The base first."""
    masked: Callable[[str], str]
    """For showing a case or its messages. The replies and the reasons are masked already."""
    earlier: dict[str, dict[str, Trial]] = field(default_factory=dict)
    """The previous run and the saved run, by their titles."""
    pasted: dict[str, list[str]] = field(default_factory=dict)
    """For each prompt, the cases whose text stands in it."""

    @property
    def base(self) -> Variant:
        return next(iter(self.trials))

    def label(self, variant: Variant) -> str:
        others = list(self.trials)[1:]
        if variant != self.base:
            return variant.beside(self.base)
        return ", ".join(dict.fromkeys(map(variant.beside, others))) or variant.prompt

    def case_scores(self, variant: Variant, score: str) -> CaseScores:
        return _scores(self.trials[variant], score)

    def earlier_scores(self, title: str, score: str) -> CaseScores:
        return _scores(self.earlier[title], score)

    def columns(self, case: str) -> dict[str, str]:
        """As they may be shown."""
        return {name: self.masked(as_text(each)) for name, each in self.cases[case].columns.items()}

    def failures(self, variant: Variant) -> list[Failures]:
        """Every reply that got less than a full score. The commonest reason comes first."""
        groups: dict[tuple[str, str], Failures] = {}
        for case, trial in self.trials[variant].items():
            for sample in trial.samples:
                for name, mark in sample.marks.items():
                    if mark.value is not None and mark.value < 1:
                        group = groups.setdefault((name, mark.reason), Failures(name, mark.reason))
                        group.samples.append((case, sample))
        return sorted(groups.values(), key=lambda each: -len(each.samples))

    def labels(self, variant: Variant) -> Labels | None:
        trials = self.trials[variant]
        replies = [(case, each.reply.text) for case, trial in trials.items() for each in trial.samples if each.reply]
        arguments = {name for trial in trials.values() for name in trial.values}
        return count_labels([(self.cases[case], text) for case, text in replies], arguments, self.masked)

    @cached_property
    def summaries(self) -> list[Summary]:
        found = ((variant, score, self.case_scores(variant, score)) for score in self.scores for variant in self.trials)
        return [
            Summary(variant, score, mean_of([*each.values()]) if each else None, len(each), len(self.cases) - len(each))
            for variant, score, each in found
        ]

    @cached_property
    def differences(self) -> list[Difference]:
        found = []
        for score in self.scores:
            base = self.case_scores(self.base, score)
            for other in list(self.trials)[1:]:
                found.append(self._difference(score, self.base, base, other))
            for title in self.earlier:
                if before := self.earlier_scores(title, score):
                    found.append(self._difference(score, title, before, self.base))
        return found

    def _difference(self, score: str, base: Variant | str, before: CaseScores, other: Variant) -> Difference:
        """A gain must hold without the cases that stand in the prompt. A loss counts on those too."""
        after, pasted = self.case_scores(other, score), set(self.pasted.get(other.prompt, ()))
        changes = {case: after[case] - before[case] for case in before if case in after}
        found = Difference.of(score, base, other, list(changes.values()))
        if pasted and found.verdict == "better":
            return Difference.of(score, base, other, [each for case, each in changes.items() if case not in pasted])
        return found

    def samples(self) -> Iterator[tuple[Variant, str, int, Sample]]:
        for variant, trials in self.trials.items():
            for case, trial in trials.items():
                yield from ((variant, case, repeat, each) for repeat, each in enumerate(trial.samples, start=1))


def _scores(trials: dict[str, Trial], score: str) -> CaseScores:
    return {case: value for case, trial in trials.items() if (value := trial.score(score)) is not None}


@dataclass(repr=False)
class Results:
    prompts: list[PromptResults]
    calls: int
    cost: float | None
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unguarded: list[str] = field(default_factory=list)
    """The prompts of which nothing could be compared with the saved run."""
    is_saved: bool = False
    why_stopped: str = ""

    @property
    def summaries(self) -> list[Summary]:
        return [one for each in self.prompts for one in each.summaries]

    @property
    def differences(self) -> list[Difference]:
        return [one for each in self.prompts for one in each.differences]

    @cached_property
    def unscored(self) -> Counter[str]:
        """How many replies went without a score, for each reason."""
        samples = (sample for each in self.prompts for *_, sample in each.samples())
        return Counter(
            why for each in samples for why in {mark.reason for mark in each.marks.values() if mark.value is None}
        )

    def __repr__(self) -> str:
        means = (
            f"{each.score} of {each.variant}: {each.estimate and round(each.estimate.value, 3)}"
            for each in self.summaries
        )
        return f"<Results: {'; '.join(means)}>"

    def failures(self, minimum: float | None) -> list[str]:
        """Why a run should fail. `--update` accepts one that is worse than the saved run."""
        if self.why_stopped:
            return [self.why_stopped]
        found = []
        for mean in self.summaries:
            if minimum is not None and mean.estimate and mean.estimate.value < minimum - 1e-9:
                found.append(f"The mean of {mean.score} for {mean.variant} is under {minimum:g}.")
        for each in () if self.is_saved else self.differences:
            if each.base == SAVED and each.verdict == "worse":
                found.append(f"{each.other} is worse than the saved run on {each.score}. To accept that, add --update.")
        for prompt in () if self.is_saved else self.unguarded:
            problem = f"Nothing of {prompt} could be compared with the saved run, as after a rename."
            found.append(f"{problem} Save it with --update.")
        return found

    def as_json(self) -> Json:
        def numbers(estimate: Estimate | None, name: str) -> Json:
            return dict(zip((name, "low", "high"), astuple(estimate) if estimate else [None] * 3, strict=True))

        return {
            "calls": self.calls,
            "results": [
                each.variant.as_json()
                | {"score": each.score}
                | numbers(each.estimate, "mean")
                | {"cases": each.cases + each.unscored, "unscored": each.unscored}
                for each in self.summaries
            ],
            "comparisons": [
                {"score": each.score, "base": str(each.base), "other": str(each.other)}
                | numbers(each.estimate, "difference")
                | {"verdict": each.verdict}
                for each in self.differences
            ],
            "failures": [
                variant.as_json() | _failures_json(each, group)
                for each in self.prompts
                for variant in each.trials
                for group in each.failures(variant)
            ],
            "labels": [
                variant.as_json() | {"column": labels.column, "counts": labels.counts}
                for each in self.prompts
                for variant in each.trials
                if (labels := each.labels(variant))
            ],
        }

    def to_pandas(self) -> Any:
        """One row for each reply: the case's columns, the variant, the reply, and each score with its reason."""
        import pandas

        return pandas.DataFrame([_row(each, *sample) for each in self.prompts for sample in each.samples()])


def _failures_json(results: PromptResults, group: Failures) -> Json:
    cases = [
        {"case": results.cases[case].where, "columns": results.columns(case)}
        | {"reply": sample.reply and sample.reply.text, "value": sample.marks[group.score].value}
        | _calls_json(sample.reply)
        for case, sample in group.samples
    ]
    return {"score": group.score, "reason": group.reason, "cases": cases}


def _calls_json(reply: Reply | None) -> Json:
    return {"calls": reply.as_json()["calls"]} if reply and reply.calls else {}


def _row(results: PromptResults, variant: Variant, case: str, repeat: int, sample: Sample) -> Json:
    reply = sample.reply
    own: Json = variant.as_json() | {"repeat": repeat, "reply": reply and reply.text}
    own |= {"cost": reply and reply.cost, "seconds": reply and reply.seconds} | _calls_json(reply)
    for name, mark in sample.marks.items():
        own |= {name: mark.value, f"{name}_reason": mark.reason}
    return {f"case_{name}" if name in own else name: value for name, value in results.cases[case].columns.items()} | own
