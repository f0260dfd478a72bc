"""An evaluation's results as HTML with no script, so that a saved notebook keeps all of it."""

from collections.abc import Sequence
from html import escape

from ..clients.connection import Preview
from ..evals.results import Difference, PromptResults, Results, Sample, Summary, Trial
from ..evals.scores import Mark
from ..progress import calls_ahead
from ..runtime.content.results import caption, text_of
from ..runtime.hints import shorten
from ..runtime.text import Json
from .conversation import conversation
from .eval_text import footer, heading, interval, other_columns, share, unscored_lines, values_line, verdict_words
from .markup import small, styles, warning_box
from .replies import ReplyView, reply_turn

ROWS_IN_VIEW = 12
MOST_GRID_CHARACTERS = 150_000
"""The notebook's file holds the grid, and each cell of it holds a conversation."""
MOST_SAMPLES = 5
MOST_MESSAGE_CHARACTERS = 3000
_KINDS = {"better": "passed", "worse": "error", "unclear": "note"}


def progress_html(done: int, count: int) -> str:
    bar = f'<progress max="{count}" value="{done}" aria-label="Calls made"></progress>'
    words = f"{calls_ahead(count)} Interrupt the kernel to stop; the replies so far are kept."
    return f"<div>{words}</div>{bar} {done:,} of {count:,}"


def eval_html(results: Results, failures: Sequence[str] = ()) -> str:
    failed = "".join(f'<div class="pk-head"><b class="pk-failed">Failed</b>{escape(each)}</div>' for each in failures)
    warnings = "".join(warning_box(" ".join(each.split())) for each in [*results.warnings, *unscored_lines(results)])
    return (
        f"<style>{styles('evals.css')}</style>"
        + failed
        + warnings
        + "".join(map(_prompt, results.prompts))
        + small(footer(results))
    )


def _prompt(results: PromptResults) -> str:
    about = f"{results.base.model} · {heading(results)}"
    head = (
        f'<div class="pk-head"><b>/{escape(results.base.prompt)}</b> <span class="pk-soft">{escape(about)}</span></div>'
    )
    verdicts = "".join(map(_verdict, results.differences))
    return f'<div class="pk-eval">{head}{verdicts}{_chart(results)}{_grid(results)}</div>'


def _verdict(difference: Difference) -> str:
    words = f'<b class="pk-role">{difference.verdict}</b> {escape(verdict_words(difference))}'
    return f'<div class="pk-turn pk-finding pk-is-{_KINDS[difference.verdict]}"><div>{words}</div></div>'


def _chart(results: PromptResults) -> str:
    axis = "".join(f"<span>{each}%</span>" for each in (0, 50, 100))
    head = f'<th>Score</th><th>Variant</th><th><div class="pk-axis">{axis}</div></th><th>Mean</th><th>95% interval</th>'
    return (
        f'<table class="pk-chart"><tr>{head}</tr>{"".join(_bar(each, results) for each in results.summaries)}</table>'
    )


def _bar(summary: Summary, results: PromptResults) -> str:
    is_base, estimate = summary.variant == results.base, summary.estimate
    cells = [escape(shorten(summary.score, 60)) if is_base else "", escape(results.label(summary.variant))]
    unscored = f' <span class="pk-warned">{summary.unscored:,} unscored</span>' if summary.unscored else ""
    if estimate:
        span = f'<i style="left:{estimate.low:.1%};right:{1 - estimate.high:.1%}"></i>'
        span += f'<b style="left:{estimate.value:.1%}"></b>'
        track = f'<div class="pk-track{"" if is_base else " pk-other"}">{span}</div>'
        cells += [track, f"<b>{share(estimate.value)}</b>", interval(estimate) + unscored]
    else:
        cells += ["", "", unscored]
    return f"<tr>{''.join(f'<td>{each}</td>' for each in cells)}</tr>"


def _grid(results: PromptResults) -> str:
    cases = sorted(results.cases, key=lambda case: _interest(results, case))
    rows, size = list[str](), 0
    while len(rows) < len(cases) and (len(rows) < ROWS_IN_VIEW or size < MOST_GRID_CHARACTERS):
        rows.append(_row(results, cases[len(rows)]))
        size += len(rows[-1])
    head = "".join(f"<th>{escape(each)}</th>" for each in ["Case", *map(results.label, results.trials)])

    def table(some: list[str]) -> str:
        return f'<table class="pk-grid"><tr>{head}</tr>{"".join(some)}</table>'

    rest = rows[ROWS_IN_VIEW:]
    more = f'<details class="pk-more"><summary>{len(rest):,} more</summary>{table(rest)}</details>' if rest else ""
    cut = f" The other {len(cases) - len(rows):,} are in run().to_pandas()." if len(cases) > len(rows) else ""
    return (
        table(rows[:ROWS_IN_VIEW])
        + more
        + small(f"Changed and failed cases come first. Open one to see its reply.{cut}")
    )


def _interest(results: PromptResults, case: str) -> tuple[bool, bool, bool, float]:
    """Lower for a case that got worse, then for one that changed, is unscored, or has a low score."""
    rows = [[trials[case].score(name) for name in results.scores] for trials in results.trials.values()]
    saved = [results.saved.get(name, {}).get(case) for name in results.scores]
    pairs = [
        pair
        for before, after in [(saved, rows[0]), *((rows[0], row) for row in rows[1:])]
        for pair in zip(before, after, strict=True)
    ]
    changes = [after - before for before, after in pairs if before is not None and after is not None]
    values = [value for row in rows for value in row]
    return (
        not any(each < -1e-9 for each in changes),
        not any(each > 1e-9 for each in changes),
        None not in values,
        sum(filter(None, values)),
    )


def _row(results: PromptResults, case: str) -> str:
    trials = [each[case] for each in results.trials.values()]
    about = " · ".join(filter(None, [other_columns(results.cases[case], trials[0]), results.cases[case].where]))
    name = escape(values_line(trials[0].values, 110)) + small(about)
    saved = {score: each[case] for score, each in results.saved.items() if case in each}
    cells = [_cell(trial, results.scores, saved if trial is trials[0] else {}) for trial in trials]
    return f"<tr>{''.join(f'<td>{each}</td>' for each in [name, *cells])}</tr>"


def _cell(trial: Trial, scores: list[str], saved: dict[str, float]) -> str:
    chips = " ".join(_chip(name, trial, saved.get(name), is_named=len(scores) > 1) for name in scores)
    samples = sorted(trial.samples, key=lambda each: sum(mark.value or 0 for mark in each.marks.values()))
    first = next((each.reply.text for each in samples if each.reply), "")
    sent = (
        conversation(Preview("", trial.values, {"messages": list(map(_brief, trial.messages))}))
        if trial.messages
        else ""
    )
    more = small(f"And {len(samples) - MOST_SAMPLES:,} more replies.") if len(samples) > MOST_SAMPLES else ""
    summary = f'{chips} <span class="pk-soft">{escape(shorten(" ".join(first[:200].split()), 50))}</span>'
    return f"<details><summary>{summary}</summary>{sent}{''.join(map(_sample, samples[:MOST_SAMPLES]))}{more}</details>"


def _chip(name: str, trial: Trial, saved: float | None, *, is_named: bool) -> str:
    score = trial.score(name)
    values = [value for each in trial.samples if (value := each.marks[name].value) is not None]
    words = f"{sum(values):.0f}/{len(values)}" if len(trial.samples) > 1 and values and set(values) <= {0, 1} else ""
    was = f", was {share(saved)}" if saved is not None and score is not None and abs(saved - score) > 1e-9 else ""
    return _marked(
        score, " ".join(filter(None, [words, shorten(name, 24) if is_named else ""])) + was, is_counted=bool(words)
    )


def _marked(value: float | None, words: str, *, is_counted: bool = False) -> str:
    """The sign says it too, since an untrusted notebook loses its colours."""
    known: dict[float | None, tuple[str, str]] = {None: ("soft", "? unscored"), 0: ("failed", "✗"), 1: ("passed", "✓")}
    kind, sign = known.get(value) or ("warned", "" if is_counted else share(value or 0))
    return f'<span class="pk-chip pk-{kind}">{escape(f"{sign} {words}".strip().replace(" ,", ","))}</span>'


def _sample(sample: Sample) -> str:
    turn = ""
    if reply := sample.reply:
        turn = reply_turn(ReplyView(reply.model, shorten(reply.text, MOST_MESSAGE_CHARACTERS), reply))
    return turn + "".join(_reason(name, mark) for name, mark in sample.marks.items())


def _reason(name: str, mark: Mark) -> str:
    return f'<div class="pk-reason">{_marked(mark.value, shorten(name, 60))} {escape(shorten(mark.reason, 1000))}</div>'


def _brief(message: Json) -> Json:
    content, text = message["content"], text_of(message["content"])
    if text is not None and len(text) <= MOST_MESSAGE_CHARACTERS:
        return message
    parts = [None if content["type"] == "text" else caption(content), text and shorten(text, MOST_MESSAGE_CHARACTERS)]
    return message | {"content": {"type": "text", "text": "\n".join(filter(None, parts))}}
