"""An evaluation's results as HTML with no script, so that a saved notebook keeps all of it."""

from collections.abc import Callable, Sequence
from html import escape

from ...clients.connection import Preview
from ...evals.results import Difference, PromptResults, Results, Sample, Summary, Trial, Variant
from ...evals.scores import Mark
from ...progress import CallCount
from ...runtime.content.results import caption, text_of
from ...runtime.hints import shorten
from ...runtime.text import Json
from .conversation import conversation
from .eval_text import calls_line, case_lines, footer, heading, interval, share, verdict_words, warning_lines
from .markup import exact, finding_box, small, styles, warning_box
from .replies import ReplyView, reply_turn

ROWS_IN_VIEW = 12
MOST_GRID_CHARACTERS = 150_000
"""The notebook's file holds the grid, and each cell of it holds a conversation."""
MOST_SAMPLES = 5
MOST_MESSAGE_CHARACTERS = 3000
MOST_CASE_CHARACTERS = 110
LEVELS = {"better": "passed", "worse": "error", "unclear": "note"}


def progress_html(calls: CallCount) -> str:
    bar = f'<progress max="{calls.count}" value="{calls.done}" aria-label="Calls made"></progress>'
    how = "" if calls.is_stopping else " Interrupt the kernel to stop; the replies so far are kept."
    return f"<div>{calls.words}{how}</div>{bar} {calls.done:,} of {calls.count:,} · {int(calls.seconds):,} s"


def eval_html(results: Results, failures: Sequence[str] = ()) -> str:
    failed = "".join(f'<div class="pk-head"><b class="pk-failed">Failed</b>{escape(each)}</div>' for each in failures)
    warnings = "".join(warning_box(" ".join(each.split())) for each in warning_lines(results))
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
    return f'<div class="pk-eval">{head}{comparison_html(results, results.differences)}</div>'


def comparison_html(results: PromptResults, differences: Sequence[Difference]) -> str:
    verdicts = (
        finding_box(each.verdict, escape(verdict_words(each)), level=LEVELS[each.verdict]) for each in differences
    )
    labels = f'<div class="pk-labels">{"".join(_labels(results, each) for each in results.trials)}</div>'
    return "".join([*verdicts, _chart(results), labels, _grid(results)])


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


def _labels(results: PromptResults, variant: Variant) -> str:
    if not (labels := results.labels(variant)):
        return ""
    head, *body = labels.rows()
    rows = ["".join(f"<th>{escape(each)}</th>" for each in head)]
    for label, *counts in body:
        cells = ('<td class="pk-soft">0</td>' if each == "0" else f"<td><b>{each}</b></td>" for each in counts)
        rows.append(f"<th>{escape(label)}</th>{''.join(cells)}")
    title = small(f"Expected and given, for {results.label(variant)}")
    return f"<div>{title}<table>{''.join(f'<tr>{each}</tr>' for each in rows)}</table></div>"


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
        + small(f"Failed cases come first, then those that gained. Open one to see its reply.{cut}")
    )


def _interest(results: PromptResults, case: str) -> tuple[bool, bool, bool, bool, float]:
    """Lower for a case that got worse, then for one that still fails, is unscored, gained, or has a low score."""
    base, *others = ([trials[case].score(name) for name in results.scores] for trials in results.trials.values())
    earlier = [[trials[case].score(name) for name in results.scores] for trials in results.earlier.values()]
    steps = [*((row, base) for row in earlier), *((base, row) for row in others)]
    pairs = [pair for before, after in steps for pair in zip(before, after, strict=True)]
    changes = [after - before for before, after in pairs if before is not None and after is not None]
    latest = [after for _, after in pairs] or base
    return (
        not any(each < -1e-9 for each in changes),
        not any(each is not None and each < 1 for each in latest),
        None not in [*base, *latest],
        not any(each > 1e-9 for each in changes),
        sum(filter(None, latest)),
    )


def _row(results: PromptResults, case: str) -> str:
    base, *others = (each[case] for each in results.trials.values())
    # The previous run comes first, and is what the author has just changed.
    earlier = next(((title, trials[case]) for title, trials in results.earlier.items()), None)
    cells = [_case(results, case), _cell(results, base, earlier), *(_cell(results, each, None) for each in others)]
    return f"<tr>{''.join(f'<td>{each}</td>' for each in cells)}</tr>"


def _case(results: PromptResults, case: str) -> str:
    arguments, others = case_lines(results, case, MOST_CASE_CHARACTERS)
    name = escape(arguments)
    if "…" in arguments + others:
        whole = "".join(small(column) + exact(text) for column, text in results.columns(case).items())
        name = f"<details><summary>{name or 'Its columns'}</summary>{whole}</details>"
    return name + small(" · ".join(filter(None, [others, results.cases[case].where])))


def _cell(results: PromptResults, trial: Trial, earlier: tuple[str, Trial] | None) -> str:
    title, before = earlier or ("", Trial({}, []))
    scores = results.scores
    summary = " ".join(_chip(name, trial, before.score(name), is_named=len(scores) > 1) for name in scores)
    summary += f' <span class="pk-soft">{escape(_glimpse(trial))}</span>'
    replies = _samples(trial, "reply")
    if (texts := _texts(before)) and texts != _texts(trial):
        summary += f' <span class="pk-soft">(before: {escape(_glimpse(before))})</span>'
        replies = f'<div class="pk-replies"><div>{_samples(before, f"in {title}")}</div><div>{replies}</div></div>'
    messages = [_brief(each, results.masked) for each in trial.messages]
    sent = conversation(Preview("", trial.values, {"messages": messages})) if messages else ""
    return f"<details><summary>{summary}</summary>{sent}{replies}</details>"


def _worst_first(trial: Trial) -> list[Sample]:
    return sorted(trial.samples, key=lambda each: sum(mark.value or 0 for mark in each.marks.values()))


def _texts(trial: Trial) -> set[str]:
    return {each.reply.words for each in trial.samples if each.reply}


def _glimpse(trial: Trial) -> str:
    first = next((calls_line(each.reply) + each.reply.text for each in _worst_first(trial) if each.reply), "")
    return shorten(" ".join(first[:200].split()), 50)


def _samples(trial: Trial, title: str) -> str:
    more = len(trial.samples) - MOST_SAMPLES
    shown = "".join(_sample(each, title) for each in _worst_first(trial)[:MOST_SAMPLES])
    return shown + (small(f"And {more:,} more replies.") if more > 0 else "")


def _chip(name: str, trial: Trial, before: float | None, *, is_named: bool) -> str:
    score = trial.score(name)
    values = [value for each in trial.samples if (value := each.marks[name].value) is not None]
    words = f"{sum(values):.0f}/{len(values)}" if len(trial.samples) > 1 and values and set(values) <= {0, 1} else ""
    was = f", was {share(before)}" if before is not None and score is not None and abs(before - score) > 1e-9 else ""
    return _marked(
        score, " ".join(filter(None, [words, shorten(name, 24) if is_named else ""])) + was, is_counted=bool(words)
    )


def _marked(value: float | None, words: str, *, is_counted: bool = False) -> str:
    """The sign says it too, since an untrusted notebook loses its colours."""
    known: dict[float | None, tuple[str, str]] = {None: ("soft", "? unscored"), 0: ("failed", "✗"), 1: ("passed", "✓")}
    kind, sign = known.get(value) or ("warned", "" if is_counted else share(value or 0))
    return f'<span class="pk-chip pk-{kind}">{escape(f"{sign} {words}".strip().replace(" ,", ","))}</span>'


def _sample(sample: Sample, title: str) -> str:
    marks = "".join(_reason(name, mark) for name, mark in sample.marks.items())
    if not (reply := sample.reply):
        return marks
    view = ReplyView(reply.model, shorten(reply.text, MOST_MESSAGE_CHARACTERS), reply, reply.calls)
    return reply_turn(view, title=title) + marks


def _reason(name: str, mark: Mark) -> str:
    return f'<div class="pk-reason">{_marked(mark.value, shorten(name, 60))} {escape(shorten(mark.reason, 1000))}</div>'


def _brief(message: Json, masked: Callable[[str], str]) -> Json:
    """A long text loses its middle, since a case's own values are as a rule at one end."""
    content, text = message["content"], text_of(message["content"])
    shown, half = masked(text or ""), MOST_MESSAGE_CHARACTERS // 2
    if len(shown) > MOST_MESSAGE_CHARACTERS:
        shown = f"{shown[:half]}\n… {len(shown) - 2 * half:,} more characters …\n{shown[-half:]}"
    if shown == text:
        return message
    parts = [None if content["type"] == "text" else caption(content), shown]
    return message | {"content": {"type": "text", "text": "\n".join(filter(None, parts))}}
