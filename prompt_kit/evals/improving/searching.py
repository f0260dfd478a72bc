"""The search: rewrites, then worked examples, then one test of the best."""

import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

from ...models.extra import require_extra
from ...models.toolbox import Toolbox
from ...notebook.session.model_choice import ChosenModel
from ...notebook.session.session import Session
from ...progress import CallCount
from ...runtime.catalog.prompts import TemplatePrompt
from ...runtime.hints import hint
from ...runtime.kit_error import KitError
from ...runtime.text import as_text, as_typed
from ..asking import Asker
from ..evaluating import Progress, files_of
from ..plan import EvalOptions, EvalSource, Plan
from ..reply_file import ReplyFile
from ..results import Difference, PromptResults, Results, Variant
from .budget import Budget, split
from .candidates import Rules
from .examples import Example, drawn, with_examples
from .improvement import Candidate, Improvement
from .measuring import Measurer, Version
from .writer import Failure, request_for, template_in

MOST_REWRITES, MOST_MISSES = 12, 6
REWRITES_SHARE = 0.6
"""Of the search's calls. The rest is for examples."""
FAILURES_SHOWN, FAILURES_TRIED = 5, 8
EXAMPLE_COUNTS = (4, 8, 12)
_PHRASE = re.compile(r"(?<!\S)(?=(\S+(?: \S+){3}))")


@dataclass(frozen=True)
class SearchOptions:
    writer: ChosenModel | None = None
    score: str | None = None
    answer: str | None = None


@dataclass(frozen=True)
class _Course(CallCount):
    state: str = ""

    @property
    def words(self) -> str:
        return super().words if self.is_stopping else self.state


def improve(
    session: Session, source: EvalSource, options: EvalOptions, asked: SearchOptions, progress: Progress
) -> Improvement:
    """A recorded reply counts against the budget too, so a search takes one course however often it is run."""
    require_extra()
    if not isinstance(prompt := session.registry.prompt(source.prompt), TemplatePrompt):
        fix = "Write it as a %%prompt cell, with `global` for its Python. To compare two functions, use eval --against."
        raise KitError(f"{source.prompt} is a Python function, and only a template can be improved. {fix}")
    if options.against or len(options.clients) > 1:
        raise KitError("A search compares with the original, through one client at most. For other variants, use eval.")
    if asked.score is not None and asked.score not in source.scores:
        raise KitError(f"{source.prompt} has no score {asked.score!r}. {hint(asked.score, source.scores, 'scores')}")
    return _Search(session, prompt, source, options, asked, progress).run()


class _Search:
    def __init__(
        self,
        session: Session,
        prompt: TemplatePrompt,
        source: EvalSource,
        options: EvalOptions,
        asked: SearchOptions,
        progress: Progress,
    ) -> None:
        self._prompt, self._options, self._asked, self._progress = prompt, options, asked, progress
        options = replace(options, models=options.models[:1])
        plan = Plan(session, source, options)
        columns = dict.fromkeys(name for case in plan.cases.values() for name in case.columns)
        if asked.answer is not None and asked.answer not in columns:
            raise KitError(f"The cases have no column {asked.answer!r}. {hint(asked.answer, columns, 'columns')}")
        self._search_ids, test_ids = split(plan, set(plan.pasted[prompt.name]))
        self._budget = budget = Budget.of(plan, options, len(test_ids))
        self._cases = {case: plan.cases[case] for case in self._search_ids[: budget.search_cases]}
        self._test_cases = {case: plan.cases[case] for case in test_ids}
        self._record = ReplyFile(files_of(session, options)[0])
        self._asker = asker = Asker(self._record, options)
        target = list(source.scores) if asked.score is None else [asked.score]
        self._measurer = Measurer(session, prompt, source, options, target, asker, budget.per_case, self._tick)
        self._rules = Rules(prompt.template, [each["name"] for each in Toolbox(session).listing], asker.masker)
        self._best = self._original = self._measurer.version(prompt.template.text, self._cases)
        self._tried, self._course = {prompt.template.text.strip()}, list[Candidate]()
        self._started = time.perf_counter()
        self._state = (
            f"This makes up to {options.max_calls:,} calls to a model. The search has {len(self._cases):,} cases, and "
            f"{options.max_calls - budget.for_search:,} calls are kept back for the test cases."
        )

    def run(self) -> Improvement:
        self._tick()
        self._measurer.measure([self._original], list(self._cases), self._budget.for_search)
        samples = [each for trial in self._original.trials.values() for each in trial.samples]
        for name in self._measurer.target:
            if not any(each.reply and each.marks[name].value is not None for each in samples):
                raise KitError(f"The search stopped, since no case could be scored. {samples[-1].marks[name].reason}")
        self._keep(self._original, "The original", "")
        self._cost_of_one = self._asker.requests
        self._try_rewrites()
        self._try_examples()
        found = self._tested()
        if not self._options.offline:
            self._record.end({})
        return found

    def _tick(self) -> None:
        seconds, asker = time.perf_counter() - self._started, self._asker
        self._progress(
            _Course(asker.requests, self._options.max_calls, seconds, asker.interrupted.is_set(), self._state)
        )

    def _keep(self, version: Version, title: str, outcome: str) -> None:
        self._best = version
        self._course.append(Candidate(title, outcome, version.mean))
        self._state = (
            f"Best so far on the search cases: {version.mean:.0%}. The original has {self._original.mean:.0%}."
        )
        self._tick()

    def _failing(self, turn: int) -> list[str]:
        """The best template's, starting from others at each turn."""
        best = self._best
        cases = [case for case in best.trials if best.value(case) < 1 and case not in best.memorized]
        start = turn * FAILURES_SHOWN % max(len(cases), 1)
        return cases[start:] + cases[:start]

    def _can_go_on(self, limit: float) -> bool:
        return bool(self._failing(0)) and self._asker.requests + self._cost_of_one < limit

    def _try_rewrites(self) -> None:
        fault, misses, allowed = "", 0, self._budget.for_search
        for turn in range(MOST_REWRITES):
            failures = list(self._failures(self._failing(turn)))[:FAILURES_SHOWN]
            limit = allowed * REWRITES_SHARE if turn else allowed
            if misses == MOST_MISSES or not (failures and self._can_go_on(limit)):
                return
            messages = request_for(self._best.text, failures, self._rules.most_characters, fault)
            reply = self._measurer.ask_writer(self._asked.writer or self._options.models[0], messages, turn + 1)
            text, title = template_in(reply), f"Rewrite {turn + 1}"
            if fault := "The reply has no whole code fence." if text is None else self._rules.fault_in_rewrite(text):
                self._course.append(Candidate(title, fault))
            else:
                fault = self._try(title, str(text), [], turn)
            misses = misses + 1 if fault else 0

    def _failures(self, cases: list[str]) -> Iterator[Failure]:
        for case in cases:
            columns = {
                name: self._asker.masker.masked(as_text(each)) for name, each in self._cases[case].columns.items()
            }
            if replied := [each for each in self._best.trials[case].samples if each.reply]:
                yield columns, min(replied, key=lambda each: sum(mark.value or 0 for mark in each.marks.values()))

    def _try_examples(self) -> None:
        base = self._best
        examples = [Example(case, base.trials[case], text) for case in base.trials if (text := self._answer(case))]
        for turn, (count, as_turns) in enumerate(product(EXAMPLE_COUNTS, (False, True))):
            most = min(count, len(base.trials) // 3)  # The others are needed to measure it.
            text, cases = with_examples(base.text, drawn(examples, count), most, self._rules, as_turns=as_turns)
            if cases and self._can_go_on(self._budget.for_search):
                title = f"{len(cases)} worked example{'s' * (len(cases) > 1)}, as {'turns' if as_turns else 'text'}"
                self._try(title, text, cases, turn)

    def _answer(self, case: str) -> str:
        if case in self._best.memorized:
            return ""
        if self._asked.answer is not None:
            return as_typed(self._cases[case].columns.get(self._asked.answer)).strip()
        passed = (
            each.reply for each in self._best.trials[case].samples if all(m.value == 1 for m in each.marks.values())
        )
        return next((each.text.strip() for each in passed if each and not each.is_cut), "")

    def _try(self, title: str, text: str, examples: list[str], turn: int) -> str:
        """Keeps it if it does better than the best, and otherwise says why not."""
        score, limit = None, self._budget.for_search
        try:
            version = None if text.strip() in self._tried else self._measurer.version(text, self._cases)
        except KitError as error:
            version, fault = None, f"It cannot be filled in. {str(error).splitlines()[-1]}"
        else:
            fault = "It was tried already."
        self._tried.add(text.strip())
        if version:
            version.memorized.update(examples)
            failing = [case for case in self._failing(turn) if case not in version.memorized][:FAILURES_TRIED]
            is_begun = self._measurer.measure([version], failing, limit)
            if is_begun and sum(version.changes_since(self._best)) < 1e-9:
                fault = "It does no better on the first cases that had failed."
            elif not (is_begun and self._measurer.measure([version], list(self._best.trials), limit)):
                fault = "The search ran out of calls."
            elif sum(version.changes_since(self._best)) < 1e-9:
                fault, score = "It does no better than the best so far.", version.mean
            else:
                self._keep(version, title, "Kept.")
                return ""
        self._course.append(Candidate(title, fault, score))
        return fault

    def _tested(self) -> Improvement:
        asker, options, best, original = self._asker, self._options, self._best, self._original
        prompts, overall, notes, warnings = [], None, [], list(filter(None, [self._record.warning]))
        if errors := asker.errors:
            fix = "Run it again to retry them."
            warnings.append(f"{len(errors):,} of the search's calls failed, and counted as misses. {fix} {errors[0]}")
        if len(original.trials) < len(self._search_ids):
            notes.append(f"Only {len(original.trials):,} search cases fitted under --max-calls.")
        if best is not original:
            self._state = "Comparing the best template with the original, on the test cases."
            pair = before, after = [self._measurer.version(each.text, self._test_cases) for each in (original, best)]
            if not self._measurer.measure(pair, list(self._test_cases), options.max_calls):
                notes.append(f"Only {len(before.trials):,} test cases fitted under --max-calls.")
            variants = [Variant(each, options.models[0].name) for each in ("the original", "the new template")]
            trials = dict(zip(variants, (before.trials, after.trials), strict=True))
            cases = {case: self._test_cases[case] for case in before.trials}
            prompts.append(PromptResults(cases, list(before.plan.scores), trials, asker.masker.masked))
            title = before.target[0] if len(before.target) == 1 else "the mean of all scores"
            overall = Difference.of(title, variants[0], variants[1], after.changes_since(before))
        if best.text.count("{% assistant %}") > original.text.count("{% assistant %}") and not options.clients:
            notes.append("The new template adds turns, which some clients join or drop. --client measures that.")
        if len(options.models) > 1:
            notes.append(f"The search was for {options.models[0].name} alone.")
        return Improvement(
            prompt=self._prompt.name,
            original=original.text,
            template=best.text,
            has_cell=self._prompt.template.first_line > 1,
            search_cases=len(self._search_ids),
            test_cases=len(self._test_cases),
            course=self._course,
            test=Results(prompts, asker.calls, asker.cost, warnings, notes),
            overall=overall,
            taken=[each for each in self._phrases() if each in best.text and each not in original.text],
        )

    def _phrases(self) -> set[str]:
        """Every four words in a row, and each shorter line, of the search cases and of what the prompt made of them."""
        texts = [as_text(each) for case in self._cases.values() for each in case.columns.values()]
        texts += [one["content"].get("text", "") for each in self._original.trials.values() for one in each.intended]
        lines = {line.strip() for text in texts for line in text.splitlines()}
        return {each for line in lines if len(line) > 3 for each in _PHRASE.findall(line) or [line]}
