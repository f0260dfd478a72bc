"""What an evaluation will ask: every case in every variant, rendered before any model is called."""

from collections import Counter
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from ..clients.connection import CatalogEntry, Values
from ..clients.profiles import Client
from ..models.reply import MAX_TURNS, Sampling
from ..models.running import NothingArrives, messages_for, opening, prompt_entry
from ..models.toolbox import Stubs, Toolbox
from ..notebook.session.model_choice import ChosenModel
from ..notebook.session.session import Session
from ..runtime.errors import RequestError
from ..runtime.hints import hint
from ..runtime.kit_error import KitError
from ..runtime.text import as_arguments
from .cases import Case, Types, read_cases
from .judging import Judge
from .pasted import pasted_cases
from .reply_file import Request
from .results import Sample, Trial, Variant
from .scores import Mark, ScoreFunction
from .stored_runs import digest

MOST_REPLIES = 1_000_000


@dataclass(frozen=True, kw_only=True)
class EvalOptions:
    models: Sequence[ChosenModel]
    against: Sequence[str] = ()
    clients: Sequence[Client] = ()
    judge: ChosenModel | None = None
    sampling: Sampling = field(default_factory=Sampling)
    repeat: int = 1
    concurrency: int = 8
    max_calls: int = 200
    max_turns: int = MAX_TURNS
    offline: bool = False
    fresh: bool = False
    update: bool = False
    record: Path | None = None

    def __post_init__(self) -> None:
        for name, lowest in (("repeat", 1), ("concurrency", 1), ("max_calls", 0)):
            if not isinstance(number := getattr(self, name), int) or number < lowest:
                raise KitError(f"{name} takes a whole number from {lowest} up, not {number!r}.")
        if self.offline and self.fresh:
            raise KitError("offline uses only the record, and fresh ignores it. Leave one out.")
        if self.record and self.record.suffix != ".jsonl":
            raise KitError("Give the record a name that ends in .replies.jsonl.")


@dataclass(frozen=True)
class EvalSource:
    """An evaluation as its author wrote it."""

    prompt: str
    cases: Any
    scores: dict[str, ScoreFunction | Judge] = field(default_factory=dict)
    stubs: Stubs = None


class Plan:
    def __init__(
        self, session: Session, source: EvalSource, options: EvalOptions, cases: dict[str, Case] | None = None
    ) -> None:
        """`cases` are some of an earlier plan's, to take in place of all."""
        self.scores, self._session, self._options = source.scores, session, options
        self._stubs = source.stubs
        if not source.scores:
            fix = "Add a function under @NAME.score, where NAME holds what evaluation() returned."
            raise KitError(f"The evaluation of {source.prompt} has no score. {fix}")
        entry = prompt_entry(session, source.prompt)
        self.cases = cases or _by_id(_cases_of(session, source, entry, options.against), entry)
        if len(self.cases) * options.repeat > MOST_REPLIES:
            raise KitError(
                f"That is over the limit of {MOST_REPLIES:,} replies. Take fewer cases, or a lower --repeat."
            )
        for score in source.scores.values():
            for case in self.cases.values():
                score.given(case)
        self.pasted: dict[str, list[str]] = {}
        """For each prompt, the cases whose text stands in it."""
        self.trials: dict[Variant, dict[str, Trial]] = {}
        """By each case's id. The base comes first."""
        intended: dict[str, dict[str, Trial]] = {}
        for prompt, model, client in self._variants(entry):
            if prompt.target not in intended:
                intended[prompt.target] = {key: self._render(prompt, case) for key, case in self.cases.items()}
                with_choices = [each.name for each in prompt.fields if each.completes]
                self.pasted[prompt.target] = pasted_cases(intended[prompt.target], with_choices)
            flags = client.serving.flags if client and not client.frames else ()
            variant = Variant(prompt.target, model.name, client.name if client else None, flags)
            self.trials[variant] = dict(self._planned(prompt, model, client, intended[prompt.target]))

    def only(self, cases: Sequence[str]) -> Self:
        """With these cases, in its last variant."""
        part, (variant, trials) = copy(self), list(self.trials.items())[-1]
        part.trials = {variant: {case: trials[case] for case in cases}}
        return part

    def each_trial(self) -> Iterator[tuple[Case, Trial]]:
        return ((self.cases[case], each) for trials in self.trials.values() for case, each in trials.items())

    def _variants(self, entry: CatalogEntry) -> Iterator[tuple[CatalogEntry, ChosenModel, Client | None]]:
        """Each differs from the base in one thing."""
        first = self._options.models[0]
        yield from ((entry, model, None) for model in self._options.models)
        yield from ((prompt_entry(self._session, name), first, None) for name in self._options.against)
        yield from ((entry, first, each) for each in self._options.clients)

    def _render(self, entry: CatalogEntry, case: Case) -> Trial:
        for name in (each.name for each in entry.fields if each.required and each.name not in case.columns):
            fix = f"{hint(name, case.columns, 'columns')} Name a column like the argument."
            raise KitError(f"{entry.target} needs the argument {name!r}, and {case.where} has no such column. {fix}")
        values = _values(case, entry)
        try:
            return Trial(values, messages_for(self._session.connection, entry, values))
        except RequestError as error:
            raise KitError(
                f"No call was made, since {case.where} fails in {entry.target}.\n{error.explain()}"
            ) from None

    def _planned(
        self, entry: CatalogEntry, model: ChosenModel, client: Client | None, rendered: dict[str, Trial]
    ) -> Iterator[tuple[str, Trial]]:
        options, twins = self._options, Counter[str]()
        toolbox = Toolbox(self._session, self._stubs, client, options.max_turns)
        for key, each in rendered.items():
            trial = Trial(each.values, each.intended)
            try:
                dialogue = opening(self._session, entry, each.values, each.intended, toolbox)
            except NothingArrives as loss:  # That is what the client's loss costs, and no fault of the provider's.
                trial.samples = [Sample(None, dict.fromkeys(self.scores, Mark(0.0, str(loss))))]
            else:
                first = Request(model, dialogue, options.sampling)
                trial.requests = [replace(first, repeat=n + 1, twin=twins[first.key]) for n in range(options.repeat)]
                twins[first.key] += 1
            yield key, trial


def _cases_of(session: Session, source: EvalSource, entry: CatalogEntry, others: Sequence[str]) -> list[Case]:
    if source.cases is not None:
        for_scores = [pair for score in source.scores.values() for pair in score.columns.items()]
        arguments = argument_types(session, source.prompt, *others)
        return read_cases(source.cases, session.registry.folder.path, arguments, for_scores)
    if not entry.examples and any(each.required for each in entry.fields):
        raise KitError(f"{source.prompt} has no examples to be its cases. Add some, or give evaluation() cases=.")
    return [Case(f"example {number}", dict(each)) for number, each in enumerate(entry.examples or [{}], start=1)]


def argument_types(session: Session, *prompts: str) -> Types:
    signatures = [session.handlers.signature_of(prompt_entry(session, each).target) for each in prompts]
    return {name: each.type.base for signature in signatures for name, each in signature.arguments.items()}


def _values(case: Case, entry: CatalogEntry) -> Values:
    return as_arguments({each.name: case.columns[each.name] for each in entry.fields if each.name in case.columns})


def _by_id(cases: Sequence[Case], entry: CatalogEntry) -> dict[str, Case]:
    """An id follows from the case's arguments, so a saved run still pairs up after cases are added or sorted."""
    seen: Counter[str] = Counter()
    found = {}
    for case in cases:
        given = {name: text for name, text in _values(case, entry).items() if text}
        key = digest(given)[:16]
        seen[key] += 1
        found[key if seen[key] == 1 else f"{key}-{seen[key]}"] = case
    return found
