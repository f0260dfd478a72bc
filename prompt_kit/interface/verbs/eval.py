"""`eval`, which scores prompts over their cases, and `improve`, which searches for a template that scores higher."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from ...notebook.syntax.magic_line import Parser, UsageError
from ...runtime.kit_error import KitError
from .model import add_model_options, clients_of, models_named, sampling_of
from .verb import Options, Output, SessionVerb, add_json, number

if TYPE_CHECKING:
    from ...evals.evaluating import Progress
    from ...evals.plan import EvalOptions, EvalSource
    from ...notebook.session.session import Session

UNSCORED = 3
"""The exit status."""
_HOW = """Give it one in a cell:
  from prompt_kit.evals import evaluation
  checks = evaluation("NAME")
  checks.score(lambda reply: len(reply.text) < 500, name="short")"""


def _sources(session: "Session", names: list[str]) -> "list[EvalSource]":
    if skipped := session.skipped_line(r"\.score\b|\bevaluation\("):
        raise KitError(
            f"A cell stopped at a call to a model, above a score. Move the call to a cell of its own.\n  {skipped}"
        )
    for name in names:
        if session.registry.prompt(name).name not in session.evaluations:
            raise KitError(f"{name} has no evaluation. {_HOW.replace('NAME', name)}")
    if not (names := names or [name for name in session.evaluations if name in session.registry.prompts]):
        raise KitError(f"No prompt has an evaluation. {_HOW}")
    return [session.evaluations[name] for name in dict.fromkeys(names)]


def _asked(session: "Session", options: Options) -> "EvalOptions":
    from ...evals.plan import EvalOptions

    flags = ("against", "repeat", "concurrency", "max_calls", "max_turns", "offline", "fresh", "update")
    return EvalOptions(
        models=session.model_choice.or_given(models_named(session, options.model)),
        clients=clients_of(options),
        judge=models_named(session, [options.judge])[0] if options.judge else None,
        sampling=sampling_of(options),
        record=options.file and options.file.expanduser(),
        **{name: getattr(options, name) for name in flags},
    )


def _add_options(parser: Parser, max_calls: int) -> None:
    add = parser.add_argument
    add_model_options(parser)
    add("--judge", metavar="M", help="the model for judge(); default: the first")
    add("--repeat", metavar="N", type=number(int, 1), default=1, help="replies for each case")
    add("--concurrency", metavar="N", type=number(int, 1, 256), default=8, help="calls at a time (default 8)")
    about = f"the most calls to make (default {max_calls})"
    add("--max-calls", metavar="N", type=number(int, 0), default=max_calls, help=about)
    add("--offline", action="store_true", help="use only recorded replies")
    add("--fresh", action="store_true", help="use no recorded reply")
    add("--record", dest="file", metavar="FILE", type=Path, help="default: NOTEBOOK.replies.jsonl")
    add_json(parser)


@contextmanager
def _showing_progress(options: Options) -> "Iterator[Progress]":
    from ...evals.asking import INTERRUPTED
    from ...models.extra import require_extra
    from ...progress import CallCount, CallsBar
    from ..views.eval_html import progress_html

    def on_the_page(calls: CallCount) -> None:
        options.show_partial(Output(f"{calls.done:,} of {calls.count:,} calls", progress_html(calls)))

    require_extra()
    with nullcontext(on_the_page) if options.live else CallsBar() as progress:
        try:
            yield progress
        except KeyboardInterrupt:
            raise KitError(INTERRUPTED) from None


class EvalVerb(SessionVerb):
    name = "eval"
    summary = "Score prompts on a model, and compare them."

    def declare(self, parser: Parser) -> None:
        add = parser.add_argument
        add("names", metavar="NAME", nargs="*", default=[], help="prompts; default: all that have an evaluation")
        add("--against", metavar="PROMPT", action="append", default=[], help="compare this prompt on the same cases")
        add("--min", metavar="X", type=number(float, 0, 1), help="fail if a mean is under this")
        add("--update", action="store_true", help="save this run, for later ones to be compared with")
        _add_options(parser, max_calls=200)

    def validate(self, options: Options) -> None:
        if options.offline and options.fresh:
            raise UsageError("--offline uses only the record, and --fresh ignores it. Leave one out.")

    def run(self, session: "Session", options: Options) -> Output:
        from ...evals.evaluating import evaluate
        from ..views.eval_html import eval_html
        from ..views.eval_text import eval_text

        with _showing_progress(options) as progress:
            results = evaluate(session, _sources(session, options.names), _asked(session, options), progress)
        failures = results.failures(options.min)
        html = None if options.command or options.json else eval_html(results, failures)
        # In a notebook, a report is something to read, unless it was asked to stand guard.
        is_guard = options.min is not None or bool(results.why_stopped)
        failed = bool(failures) if options.command else is_guard and bool(failures or results.unscored)
        text = eval_text(results, failures, is_whole=html is None)
        note = "\n".join([*results.warnings, *results.unscored, *failures]) if options.json and options.command else ""
        data = results.as_json() if options.json else None
        return Output(text, html, data, failed, note, status=UNSCORED if results.unscored else 0)


class ImproveVerb(EvalVerb):
    name = "improve"
    summary = "Search for a better template, and test the gain."

    def declare(self, parser: Parser) -> None:
        add = parser.add_argument
        add("name", metavar="NAME", help="a prompt that has a template and an evaluation")
        add("--writer", metavar="M", help="the model that proposes rewrites; default: the first")
        add("--score", metavar="S", help="the score to raise; default: the mean of all")
        add("--answer", metavar="COLUMN", help="the column with a good reply, for worked examples")
        _add_options(parser, max_calls=600)
        parser.set_defaults(against=[], update=False)

    def run(self, session: "Session", options: Options) -> Output:
        from ...evals.improving.searching import SearchOptions, improve
        from ..views.improvement_report import improvement_html, improvement_text

        writer = models_named(session, [options.writer])[0] if options.writer else None
        with _showing_progress(options) as progress:
            source, asked = _sources(session, [options.name])[0], SearchOptions(writer, options.score, options.answer)
            found = improve(session, source, _asked(session, options), asked, progress)
        html = None if options.command or options.json else improvement_html(found)
        data, test = found.as_json() if options.json else None, found.test
        note = "\n".join([*test.warnings, *test.unscored, *test.notes]) if options.json and options.command else ""
        return Output(improvement_text(found), html, data, note=note, status=UNSCORED if test.unscored else 0)
