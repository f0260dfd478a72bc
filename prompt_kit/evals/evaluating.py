"""An evaluation from start to end: plan, count, ask, score, compare."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from ..models.dialogue import Dialogue
from ..models.extra import require_extra
from ..models.reply import Reply, Sampling
from ..models.waiting import wait_for
from ..notebook.session.companions import companion
from ..notebook.session.model_choice import ChosenModel
from ..notebook.session.session import Session
from ..progress import CallCount
from ..runtime.hints import some_of
from ..runtime.kit_error import KitError
from . import reply_file, stored_runs
from .asking import OUT_OF_CALLS, Asker
from .cases import Case
from .judging import Judge, verdict_in
from .plan import EvalOptions, EvalSource, Plan
from .reply_file import ReplyFile, Request
from .results import PREVIOUS, SAVED, PromptResults, Results, Sample, Trial
from .scores import Mark, ScoreFunction
from .stored_runs import StoredCase, StoredRun, digest, save_runs, saved_runs

Progress = Callable[[CallCount], None]
"""It is first told before any call is made."""
REFUSED, CUT = "The model refused to reply.", "The reply was cut at the token limit."
OUT_OF_TURNS = "The model was still calling tools at the limit on turns."
NOT_ASKED = "The run was interrupted before this was asked."


def evaluate(session: Session, sources: Sequence[EvalSource], options: EvalOptions, progress: Progress) -> Results:
    """The one way to evaluate. It never makes more than `options.max_calls` calls, with every turn and verdict."""
    require_extra()
    path, saved_path = files_of(session, options)
    record, saved = ReplyFile(path), saved_runs(saved_path)
    run = Run([Plan(session, each, options) for each in sources], Asker(record, options), options)
    run.ask(progress)
    results = Results([], run.asker.calls, run.asker.cost, why_stopped=run.asker.why_stopped)
    is_finished, stored = not results.why_stopped, {}
    for plan in run.plans:
        results.prompts.append(found := run.results(plan))
        prompt = found.base.prompt
        stored[prompt] = run.stored(plan, found)
        for title, earlier in _earlier_runs(stored[prompt], saved.get(prompt), record.runs.get(prompt, [])):
            found.earlier[title] = run.scored_again(earlier, plan, found)
            (results.warnings if title == SAVED else results.notes).extend(_lapses(title, earlier, found))
            if earlier.model != stored[prompt].model:
                results.notes.append(f"For {prompt}, {title} was on {earlier.model}.")
    renamed = sorted(saved.keys() - session.registry.prompts.keys())
    results.unguarded = [each.base.prompt for each in results.prompts if _is_unguarded(each, saved, renamed)]
    results.warnings += run.warnings()
    results.warnings += filter(None, [record.warning])
    if options.offline and not path.exists():
        results.warnings.append(f"There is no record {path.name}. Leave out --offline, or name another with --record.")
    if is_finished and not options.offline:
        with suppress(KitError):  # A record that cannot be written still serves a run that needs no call.
            record.end(stored)
    if options.update and not (is_finished and all(map(_is_whole, results.prompts))):
        results.warnings.append(
            "The run was not saved, since replies or scores are missing. Mend that, and run it again."
        )
    elif options.update:
        save_runs(saved_path, stored)
        results.is_saved = True
        results.notes.append(f"Saved this run in {saved_path.name}.")
    return results


def _earlier_runs(now: StoredRun, saved: StoredRun | None, runs: list[StoredRun]) -> Iterator[tuple[str, StoredRun]]:
    """The previous run is the latest that asked something else, so that running again keeps the comparison."""
    previous = next((each for each in reversed(runs) if each.differs_from(now)), None)
    if previous and not (saved and saved.cases.keys() >= previous.cases.keys() and not saved.differs_from(previous)):
        yield PREVIOUS, previous
    if saved:
        yield SAVED, saved


def _lapses(title: str, earlier: StoredRun, results: PromptResults) -> Iterator[str]:
    prompt, fix = results.base.prompt, " Save the run again with --update." if title == SAVED else ""
    if lapsed := [score for score in results.scores if not results.earlier_scores(title, score)]:
        why = "since the score, its judge or the cases have changed, or its replies held secrets"
        yield f"{prompt} was not compared with {title} on {some_of(lapsed)}, {why}.{fix}"
    elif count := sum(not each.replies for each in earlier.cases.values()):
        yield f"In {title} of {prompt}, the replies to {count:,} of the cases held a secret, and are left out."
    if earlier.scores:
        yield f"The saved run of {prompt} holds no replies, so the kit cannot tell whether a score has changed.{fix}"


def _is_unguarded(results: PromptResults, saved: dict[str, StoredRun], renamed: list[str]) -> bool:
    """Whether a saved run was meant to guard it, and nothing could be compared."""
    if not (run := saved.get(results.base.prompt)):
        return bool(renamed)
    holds_something = bool(run.scores) or any(each.replies or each.verdicts for each in run.cases.values())
    return holds_something and not any(results.earlier_scores(SAVED, score) for score in results.scores)


def _is_whole(results: PromptResults) -> bool:
    """Enough to replace the saved run. A verdict that cannot be read stays so, and is no reason to wait."""
    samples = (sample for trial in results.trials[results.base].values() for sample in trial.samples)
    return all(each.reply for each in samples) and all(
        results.case_scores(results.base, each) for each in results.scores
    )


def files_of(session: Session, options: EvalOptions) -> tuple[Path, Path]:
    """The record and the saved run."""
    if path := options.record:
        stem = path.name.removesuffix(reply_file.SUFFIX).removesuffix(".jsonl")
        return path, path.with_name(stem + stored_runs.SUFFIX)
    fix = "--record", reply_file.SUFFIX
    return companion(session, reply_file.SUFFIX, *fix), companion(session, stored_runs.SUFFIX, *fix)


class Run:
    def __init__(self, plans: list[Plan], asker: Asker, options: EvalOptions) -> None:
        self.plans, self.asker, self._options = plans, asker, options

    def ask(self, progress: Progress) -> None:
        asker, limit, started = self.asker, self._options.max_calls, time.perf_counter()
        judged: dict[Request, list[tuple[Judge, Case, Trial]]] = {}
        for plan in self.plans:
            judges = [each for each in plan.scores.values() if isinstance(each, Judge)]
            for case, trial in plan.each_trial():
                judged |= {request: [(each, case, trial) for each in judges] for request in trial.requests}

        def verdicts_on(request: Request) -> Iterator[Request]:
            if isinstance(reply := asker.answer(request), Reply) and not reply.is_refusal:
                yield from (self._verdict_request(*each, reply) for each in judged.get(request, ()))

        wait_for(asker.replay(judged), lambda: None)
        replies = asker.lacking(judged)
        ready = asker.lacking(verdict for each in judged for verdict in verdicts_on(each)) + replies
        awaited = {
            (judge, judge.given(case), asker.identity(each)) for each in replies for judge, case, _ in judged[each]
        }
        if (count := len(set(map(asker.identity, ready))) + len(awaited)) > limit:
            fix = f"To allow them, give --max-calls {count}, or max_calls={count} in Python."
            raise KitError(f"This needs {count:,} calls, which is over the limit of {limit:,}, so none was made. {fix}")
        later = sum(self._options.max_turns - 1 + len(judged[each]) for each in replies if each.dialogue.tools)
        count = min(count + later, limit)

        def tick() -> None:
            progress(CallCount(asker.calls, count, time.perf_counter() - started, asker.interrupted.is_set()))

        if count:
            tick()
            asker.open([*(each.model for each in ready), *(self._model_of(judge) for judge, *_ in awaited)])
            asker.ask(ready, verdicts_on, tick)

    def _verdict_request(self, judge: Judge, case: Case, trial: Trial, reply: Reply) -> Request:
        messages, twin = judge.request(case, trial.intended, reply), trial.requests[0].twin
        sampling, is_secret = Sampling(timeout=self._options.sampling.timeout), self._holds_a_secret(reply)
        return Request(self._model_of(judge), Dialogue(messages), sampling, twin=twin, is_about_a_secret=is_secret)

    def _holds_a_secret(self, reply: Reply) -> bool:
        return bool(self.asker.masker.secrets_in(reply.words))

    def _model_of(self, judge: Judge) -> ChosenModel:
        return judge.model or self._options.judge or self._options.models[0]

    def _standard(self, judge: Judge, case: Case) -> str:
        """Verdicts can be compared only where this is the same."""
        model = self._model_of(judge)
        return digest([judge.given(case), model.name, model.settings])[:12]

    def _replies(self, trial: Trial) -> list[Reply]:
        return [each for each in map(self.asker.answer, trial.requests) if isinstance(each, Reply)]

    def results(self, plan: Plan) -> PromptResults:
        for case, trial in plan.each_trial():
            for reply in map(self.asker.answer, trial.requests):
                if isinstance(reply, Reply):
                    marks = {name: self._mark(score, reply, case, trial) for name, score in plan.scores.items()}
                    trial.samples.append(Sample(self.asker.masker.shown(reply), marks))
                else:
                    trial.samples.append(Sample(None, dict.fromkeys(plan.scores, Mark(None, str(reply or NOT_ASKED)))))
        return PromptResults(plan.cases, list(plan.scores), plan.trials, self.asker.masker.masked, pasted=plan.pasted)

    def _mark(self, score: ScoreFunction | Judge, reply: Reply, case: Case, trial: Trial) -> Mark:
        """The score sees the reply as it was given. What it says of that is masked."""
        masked = self.asker.masker.masked_about
        if reply.is_refusal:
            return Mark(0.0, REFUSED)
        if isinstance(score, ScoreFunction):
            try:
                mark = score.mark(reply, case)
            except KitError as error:
                raise KitError(masked(error.explain(), reply.words)) from None
        elif isinstance(answer := self.asker.answer(self._verdict_request(score, case, trial, reply)), Reply):
            mark = verdict_in(answer)
        else:
            why = str(answer or NOT_ASKED)
            return Mark(None, why if why in (NOT_ASKED, OUT_OF_CALLS) else f"The judge failed. {why}")
        reason = mark.reason and masked(mark.reason, reply.words)
        ending = CUT if reply.is_cut else OUT_OF_TURNS if reply.is_out_of_turns else ""
        return Mark(mark.value, f"{ending} {reason}".strip() if ending and mark.value not in (1, None) else reason)

    def warnings(self) -> Iterator[str]:
        for plan in self.plans:
            for prompt, cases in plan.pasted.items():
                if places := some_of([plan.cases[each].where for each in cases]).replace("'", ""):
                    fix = "Take them out of the cases, or out of the prompt."
                    yield f"The text of these cases stands in {prompt}, which flatters its scores: {places}. {fix}"
        replies = [reply for plan in self.plans for _, trial in plan.each_trial() for reply in self._replies(trial)]
        if count := sum(each.is_cut for each in replies):
            fix = "If that was not meant, give a higher --max-tokens."
            yield f"{count:,} of the replies ended at the token limit, and were scored as they were cut. {fix}"
        if count := sum(each.is_out_of_turns for each in replies):
            fix = "If that was not meant, give a higher --max-turns."
            yield f"{count:,} of the replies were still calling tools at the last turn, and have no text. {fix}"
        if count := sum(map(self._holds_a_secret, replies)):
            yield f"{count:,} of the replies held what looks like a secret. Each run asks again where a model wrote it."

    def stored(self, plan: Plan, results: PromptResults) -> StoredRun:
        """The base's cases that got a reply."""
        masker, cases = self.asker.masker, {}
        for case, trial in plan.trials[results.base].items():
            if replies := self._replies(trial):
                verdicts = {
                    self._standard(score, plan.cases[case]): value
                    for name, score in plan.scores.items()
                    if isinstance(score, Judge) and (value := trial.score(name)) is not None
                }
                kept = [] if any(map(self._holds_a_secret, replies)) else replies
                cases[case] = StoredCase(asked=self.asker.identity(trial.requests[0]), replies=kept, verdicts=verdicts)
        return StoredRun(model=masker.masked(results.base.model), cases=cases)

    def scored_again(self, earlier: StoredRun, plan: Plan, now: PromptResults) -> dict[str, Trial]:
        """By today's scores and columns, so that only the replies differ between the two runs."""
        trials = {}
        for key, trial in plan.trials[now.base].items():
            if stored := earlier.cases.get(key):
                replies: Sequence[Reply | None] = stored.replies
                samples = [self._again(each, stored, plan, plan.cases[key], trial) for each in replies or [None]]
            else:
                samples = [Sample(None, {name: Mark(earlier.scores.get(name, {}).get(key)) for name in plan.scores})]
            trials[key] = Trial(trial.values, [], samples=samples)
        return trials

    def _again(self, reply: Reply | None, stored: StoredCase, plan: Plan, case: Case, today: Trial) -> Sample:
        marks = dict.fromkeys(plan.scores, Mark(None))
        same = next((each.marks for each in today.samples if reply and each.reply == reply), None)
        for name, score in plan.scores.items():
            if isinstance(score, Judge):
                marks[name] = Mark(stored.verdicts.get(self._standard(score, case)))
            elif reply:
                with suppress(KitError):  # Today's score may be unable to read yesterday's reply.
                    marks[name] = same[name] if same else self._mark(score, reply, case, today)
        return Sample(reply and self.asker.masker.shown(reply), marks)
