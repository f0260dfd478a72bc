"""Scores one template after another, on one record of replies and within one budget."""

import statistics
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, field, replace

from ...clients.local import LocalConnection
from ...models.dialogue import Dialogue
from ...models.reply import ModelError, Reply, Sampling
from ...notebook.session.model_choice import ChosenModel
from ...notebook.session.session import Session
from ...runtime.catalog.handlers import Handlers
from ...runtime.catalog.prompts import TemplatePrompt
from ...runtime.kit_error import KitError
from ...runtime.text import Json
from ..asking import INTERRUPTED, Asker
from ..cases import Case
from ..evaluating import Run
from ..plan import EvalOptions, EvalSource, Plan
from ..reply_file import Request
from ..results import Trial


@dataclass
class Version:
    """A template, rendered for some cases."""

    text: str
    plan: Plan
    target: Sequence[str]
    """The scores whose mean is to rise."""
    memorized: set[str]
    """The cases that stand in it, on which it is not compared."""
    trials: dict[str, Trial] = field(default_factory=dict)
    """Those that have been scored."""

    def value(self, case: str) -> float:
        """A missing reply counts as a failure, or a template could gain by breaking the hard cases."""
        return statistics.fmean(self.trials[case].score(name) or 0 for name in self.target)

    def changes_since(self, before: "Version") -> list[float]:
        fair = (case for case in self.trials if case in before.trials and case not in self.memorized | before.memorized)
        scored = (case for case in fair if all(before.trials[case].score(name) is not None for name in self.target))
        return [self.value(case) - before.value(case) for case in scored]

    @property
    def mean(self) -> float:
        return statistics.fmean(map(self.value, self.trials.keys() - self.memorized or self.trials))


@dataclass
class Measurer:
    session: Session
    prompt: TemplatePrompt
    source: EvalSource
    options: EvalOptions
    target: Sequence[str]
    asker: Asker
    per_case: int
    tick: Callable[[], None]

    def version(self, text: str, cases: dict[str, Case]) -> Version:
        """The collection is not touched, so no preview or client ever gets a candidate."""
        session = copy(self.session)
        session.registry = copy(session.registry)
        prompt = replace(self.prompt, template=replace(self.prompt.template, text=text), _needs=None)
        if (order := list(self.prompt.signature().arguments)) != list(prompt.signature().arguments):
            raise KitError(f"Some clients give the arguments by their order, which must stay {', '.join(order)}.")
        session.registry.prompts = session.registry.prompts | {prompt.name: prompt}
        session.handlers = Handlers(session.registry)
        session.connection = LocalConnection(session.handlers, session.context_settings)
        plan = Plan(session, self.source, self.options, cases)
        return Version(text, plan, self.target, set(plan.pasted[prompt.name]))

    def measure(self, versions: Sequence[Version], cases: Sequence[str], limit: int) -> bool:
        """Says whether all were scored. It begins a case only if its most calls still fit under the limit."""
        waiting = [each for each in cases if each not in versions[0].trials]
        while waiting and (count := (limit - self.asker.requests) // (self.per_case * len(versions))) > 0:
            run = Run([each.plan.only(waiting[:count]) for each in versions], self.asker, self.options)
            run.ask(lambda _: self.tick())
            self._stop_if_stuck()
            for version, plan in zip(versions, run.plans, strict=True):
                version.trials |= next(iter(run.results(plan).trials.values()))
            waiting = waiting[count:]
        return not waiting

    def ask_writer(self, writer: ChosenModel, messages: list[Json], number: int) -> Reply:
        request = Request(writer, Dialogue(messages), Sampling(timeout=self.options.sampling.timeout), repeat=number)
        if self.asker.lacking([request]):
            self.asker.open([writer])
            self.asker.ask([request], lambda _: (), self.tick)
        if isinstance(answer := self.asker.answer(request), ModelError):
            raise KitError(f"The search stopped, since the writer failed. {answer} To choose another, give --writer.")
        self._stop_if_stuck()
        assert answer
        return answer

    def _stop_if_stuck(self) -> None:
        if self.asker.interrupted.is_set():
            raise KeyboardInterrupt(INTERRUPTED)
        if failure := self.asker.lasting_failure:
            raise KitError(f"The search stopped. {failure} The replies so far are recorded.")
