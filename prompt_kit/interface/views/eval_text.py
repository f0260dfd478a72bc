"""An evaluation's results in words, and as a table for a terminal."""

from collections.abc import Iterator, Mapping, Sequence

from ...evals.results import Difference, PromptResults, Results, Variant
from ...evals.statistics import FEWEST_DIFFERING, Estimate
from ...models.reply import Reply
from ...runtime.hints import shorten
from .plain import counted, harmless
from .replies import cost_text

MOST_REASONS = 5
MOST_LINES = 20
"""Of failures, where the text only stands in for HTML. The notebook's file holds it too."""


def share(value: float) -> str:
    """Only all or nothing shows as 100% or 0%."""
    return f"{value:.0%}" if value in (0, 1) or 0.005 < value < 0.995 else f"{min(max(value, 0.001), 0.999):.1%}"


def interval(estimate: Estimate) -> str:
    return f"{share(estimate.low)} to {share(estimate.high)}"


def verdict_words(difference: Difference) -> str:
    """What follows the verdict itself."""
    base, variant = difference.base, difference.other
    if isinstance(base, str):
        other = f"This run, against {base}"
    else:
        own = f"{variant.prompt} {variant.beside(base)}" if variant.client else variant.beside(base)
        other = f"{own}, against {base.beside(variant)}"
    return f"{other}, on {difference.score}: {change_words(difference)}"


def change_words(difference: Difference) -> str:
    if (estimate := difference.estimate) is None:
        return "no case was scored in both."
    points = [
        f"{100 * each:+.0f}".replace("-0", "0").replace("+0", "0")
        for each in (estimate.value, estimate.low, estimate.high)
    ]
    words = (
        f"{points[0]} points (95% interval {points[1]} to {points[2]}). "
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


def values_line(values: Mapping[str, str], length: int, *, with_names: bool = False) -> str:
    """Each value gets its share, so that a long one does not hide the others."""
    texts = {name: shorten(" ".join(each.split()), max(length // len(values), 30)) for name, each in values.items()}
    return ", ".join(f"{name}={text}" if with_names or len(texts) > 1 else text for name, text in texts.items() if text)


def case_lines(results: PromptResults, case: str, length: int) -> tuple[str, str]:
    """Its arguments, and its other columns, such as the answer that was expected."""
    columns, arguments = results.columns(case), results.trials[results.base][case].values
    others = {name: columns.pop(name) for name in list(columns) if name not in arguments}
    return values_line(columns, length), shorten(values_line(others, 80, with_names=True), 160)


def calls_line(reply: Reply) -> str:
    """To stand before its text."""
    return f"[{shorten(', '.join(each.name for each in reply.calls), 120)}] " if reply.calls else ""


def warning_lines(results: Results) -> list[str]:
    reasons = results.unscored.most_common()
    lines = results.warnings + [f"{count:,} unscored: {reason}" for reason, count in reasons[:MOST_REASONS]]
    more = sum(count for _, count in reasons[MOST_REASONS:])
    return lines + ([f"{more:,} more unscored, for other reasons."] if more else [])


def footer(results: Results) -> str:
    asked = f"Made {counted(results.calls, 'call')} ({cost_text(results.cost)})" if results.calls else "Made no call"
    return " ".join([f"{asked}.", *results.notes])


def eval_text(results: Results, failures: Sequence[str] = (), *, is_whole: bool = False) -> str:
    blocks = [block for each in results.prompts for block in _blocks(each, is_whole)]
    warnings = [f"Warning: {each}" for each in warning_lines(results)]
    return harmless(
        "\n\n".join([*blocks, "\n".join([*warnings, footer(results), *(f"Failed: {each}" for each in failures)])])
    )


def _blocks(results: PromptResults, is_whole: bool) -> Iterator[str]:
    rows = [["Score", "Variant", "Mean", "95% interval", "Unscored"]]
    for each in results.summaries:
        numbers = [share(each.estimate.value), interval(each.estimate)] if each.estimate else ["-", "-"]
        rows.append([shorten(each.score, 40), str(each.variant), *numbers, f"{each.unscored:,}"])
    yield "\n".join([f"{results.base.prompt}: {heading(results)}", *table(rows)])
    for variant in results.trials:
        if lines := list(_failing(results, variant)):
            shown = lines if is_whole or len(lines) <= MOST_LINES else [*lines[:MOST_LINES], "  …"]
            yield "\n".join([f"Cases that {variant} did not pass:", *shown])
        if labels := results.labels(variant):
            yield "\n".join([f"Expected and given, for {variant}:", *(f"  {each}" for each in table(labels.rows()))])
    if results.differences:
        yield "\n".join(f"{each.verdict.capitalize()}. {verdict_words(each)}" for each in results.differences)


def table(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip() for row in rows]


def _failing(results: PromptResults, variant: Variant) -> Iterator[str]:
    for group in results.failures(variant):
        why = f": {shorten(' '.join(group.reason.split()), 300)}" if group.reason else ""
        yield f"  {shorten(group.score, 60)} ({len(group.samples):,}){why}"
        for case, sample in group.samples:
            given = " · ".join(filter(None, case_lines(results, case, 120)))
            said = f" → {calls_line(sample.reply)}{shorten(sample.reply.text, 120)!r}" if sample.reply else ""
            yield f"    {results.cases[case].where}: {given}{said}"
