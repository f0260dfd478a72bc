"""An evaluation's results in words, and as a table for a terminal."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..evals.cases import Case
from ..evals.results import Difference, PromptResults, Results, Trial, Variant
from ..evals.statistics import FEWEST_DIFFERING, Estimate
from ..runtime.hints import shorten
from ..runtime.text import as_text
from .plain import counted, harmless
from .replies import cost_text

MOST_REASONS = 5
MOST_FAILURES = 3


def share(value: float) -> str:
    """Only all or nothing shows as 100% or 0%."""
    return f"{value:.0%}" if value in (0, 1) or 0.005 < value < 0.995 else f"{min(max(value, 0.001), 0.999):.1%}"


def interval(estimate: Estimate) -> str:
    return f"{share(estimate.low)} to {share(estimate.high)}"


def verdict_words(difference: Difference) -> str:
    """What follows the verdict itself."""
    base, estimate = difference.base, difference.estimate
    variant = difference.other
    if isinstance(base, str):
        other = f"This run, against {base}"
    else:
        own = f"{variant.prompt} {variant.beside(base)}" if variant.client else variant.beside(base)
        other = f"{own}, against {base.beside(variant)}"
    if estimate is None:
        return f"{other}, on {difference.score}: no case was scored in both."
    points = [
        f"{100 * each:+.0f}".replace("-0", "0").replace("+0", "0")
        for each in (estimate.value, estimate.low, estimate.high)
    ]
    words = (
        f"{other}, on {difference.score}: {points[0]} points (95% interval {points[1]} to {points[2]}). "
        f"Of {counted(difference.cases, 'case')}, {difference.gained:,} gained and {difference.lost:,} lost."
    )
    if difference.verdict == "unclear" and (changed := difference.gained + difference.lost):
        words += " That could be chance."
        words += (
            f" It takes at least {FEWEST_DIFFERING} cases that differ to tell." if changed < FEWEST_DIFFERING else ""
        )
    return words


def heading(results: PromptResults) -> str:
    repeats = max(len(trial.samples) for trial in results.trials[results.base].values())
    return f"{counted(len(results.cases), 'case')}" + (f", {repeats} replies for each" if repeats > 1 else "")


def values_line(values: Mapping[str, Any], length: int, *, with_names: bool = False) -> str:
    texts = {name: " ".join(as_text(each)[:length].split()) for name, each in values.items() if each is not None}
    shown = [f"{name}={text}" if with_names or len(texts) > 1 else text for name, text in texts.items() if text]
    return shorten(", ".join(shown), length)


def other_columns(case: Case, trial: Trial) -> str:
    """Such as the answer that was expected."""
    return values_line(
        {name: each for name, each in case.columns.items() if name not in trial.values}, 80, with_names=True
    )


def unscored_lines(results: Results) -> list[str]:
    reasons = results.unscored.most_common()
    lines = [f"{count:,} unscored: {reason}" for reason, count in reasons[:MOST_REASONS]]
    more = sum(count for _, count in reasons[MOST_REASONS:])
    return lines + ([f"{more:,} more unscored, for other reasons."] if more else [])


def footer(results: Results) -> str:
    asked = f"Made {counted(results.calls, 'call')} ({cost_text(results.cost)})" if results.calls else "Made no call"
    return " ".join([f"{asked}, in {results.seconds:.1f} s.", *results.notes])


def eval_text(results: Results, failures: Sequence[str] = ()) -> str:
    blocks = [block for each in results.prompts for block in _blocks(each)]
    warnings = [f"Warning: {each}" for each in [*results.warnings, *unscored_lines(results)]]
    return harmless(
        "\n\n".join([*blocks, "\n".join([*warnings, footer(results), *(f"Failed: {each}" for each in failures)])])
    )


def _blocks(results: PromptResults) -> Iterator[str]:
    rows = [["Score", "Variant", "Mean", "95% interval", "Unscored"]]
    for each in results.summaries:
        numbers = [share(each.estimate.value), interval(each.estimate)] if each.estimate else ["-", "-"]
        rows.append([shorten(each.score, 40), str(each.variant), *numbers, f"{each.unscored:,}"])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = ("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip() for row in rows)
    yield "\n".join([f"{results.base.prompt}: {heading(results)}", *table])
    for variant in results.trials:
        if failing := list(_failing(results, variant)):
            more = [f"  and {len(failing) - MOST_FAILURES:,} more"] if len(failing) > MOST_FAILURES else []
            yield "\n".join([f"Cases that {variant} did not pass:", *failing[:MOST_FAILURES], *more])
    if results.differences:
        yield "\n".join(f"{each.verdict.capitalize()}. {verdict_words(each)}" for each in results.differences)


def _failing(results: PromptResults, variant: Variant) -> Iterator[str]:
    for case, trial in results.trials[variant].items():
        marks = ((name, mark, each.reply) for each in trial.samples for name, mark in each.marks.items())
        for name, mark, reply in marks:
            if mark.value is not None and mark.value < 1:
                why = f" ({shorten(' '.join(mark.reason.split()), 100)})" if mark.reason else ""
                said = shorten(reply.text if reply else "", 60)
                given = " · ".join(
                    filter(None, [values_line(trial.values, 60), other_columns(results.cases[case], trial)])
                )
                yield f"  {results.cases[case].where}: {given}\n    {name}{why}, with the reply {said!r}"
                break
