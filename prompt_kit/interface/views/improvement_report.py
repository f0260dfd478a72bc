"""What a search found, for a terminal and as HTML with no script."""

import difflib
import re
from collections.abc import Iterator
from html import escape

from ...evals.improving.improvement import Improvement
from ...evals.results import PromptResults
from ...runtime.text import to_json
from .eval_html import LEVELS, comparison_html
from .eval_text import case_lines, change_words, footer, share, table, warning_lines
from .markup import Span, exact, finding_box, small, styles, warning_box
from .plain import counted, harmless

_FLATTERING = "These scores are on the search cases, by which the template was chosen, so they prove nothing."


def _verdict(found: Improvement) -> tuple[str, str]:
    if not found.overall:
        is_flawless = found.course[0].score == 1
        why = "passed every case that was tried" if is_flawless else "did as well as any candidate, and stays"
        return "No proven gain", f"The original {why}. The test cases were not used."
    words = f"On the test cases, which the search never saw, for {found.overall.score}: {change_words(found.overall)}"
    if found.worse_scores:
        words += f" It is worse on {', '.join(found.worse_scores)}."
    return "Better" if found.verdict == "better" else "No proven gain", words


def _sizes(found: Improvement) -> str:
    return f"{counted(found.search_cases, 'search case')} and {counted(found.test_cases, 'test case')}"


def _course(found: Improvement) -> list[list[str]]:
    steps = ([each.title, "" if each.score is None else share(each.score), each.outcome] for each in found.course)
    return [["Candidate", "Score", "Outcome"], *steps]


def _from_cases(found: Improvement, text: str) -> list[Span]:
    inside = bytearray(len(text))
    for match in (one for each in found.taken for one in re.finditer(re.escape(each), text)):
        inside[match.start() : match.end()] = b"\1" * len(match[0])
    return [each.span() for each in re.finditer(b"\1+", inside)]


def improvement_text(found: Improvement) -> str:
    blocks = [". ".join(_verdict(found)), f"{found.prompt}: {_sizes(found)}"]
    for results in found.test.prompts:
        means = [
            [each.score, each.variant.prompt, share(each.estimate.value) if each.estimate else "-"]
            for each in results.summaries
        ]
        lines = difflib.unified_diff(found.original.splitlines(), found.template.splitlines(), lineterm="")
        marked = (each + "    ← from a case" * bool(_from_cases(found, each)) for each in list(lines)[2:])
        blocks += ["\n".join([*table([["Score", "Template", "Mean"], *means]), *_changed_cases(results)])]
        blocks += ["\n".join(["What changed:", *marked])]
    warnings = [f"Warning: {each}" for each in warning_lines(found.test)]
    blocks += ["\n".join([*table(_course(found)), _FLATTERING]), "\n".join([*warnings, footer(found.test)])]
    if found.overall:
        blocks.append(f"The new template:\n{found.template}")
    return harmless("\n\n".join(blocks))


def _changed_cases(results: PromptResults) -> Iterator[str]:
    for score in results.scores:
        before, after = (results.case_scores(each, score) for each in results.trials)
        for case in sorted(before.keys() & after.keys(), key=lambda case: (after[case] - before[case], case)):
            if after[case] != before[case]:
                how = "Gained" if after[case] > before[case] else "Lost"
                yield f"  {how} on {score}: {results.cases[case].where}: {case_lines(results, case, 100)[0]}"


def improvement_html(found: Improvement) -> str:
    label, words = _verdict(found)
    parts = [
        finding_box(label, escape(words), level=LEVELS[found.verdict]),
        *(warning_box(" ".join(each.split())) for each in warning_lines(found.test)),
        f'<div class="pk-head"><b>/{escape(found.prompt)}</b> <span class="pk-soft">{_sizes(found)}</span></div>',
    ]
    for results in found.test.prompts:
        differences = results.differences if len(results.scores) > 1 else []
        parts += [_side_by_side(found), _applying(found), comparison_html(results, differences)]
    head, *steps = _course(found)
    rows = "".join(
        f"<tr>{''.join(f'<{tag}>{escape(each)}</{tag}>' for each in row)}</tr>"
        for tag, row in [("th", head), *(("td", each) for each in steps)]
    )
    course = f"<summary>The search's course</summary><table>{rows}</table>{small(_FLATTERING)}"
    parts += [f"<details{'' if found.overall else ' open'}>{course}</details>", small(footer(found.test))]
    return f'<style>{styles("evals.css")}</style><div class="pk-eval">{"".join(parts)}</div>'


def _side_by_side(found: Improvement) -> str:
    old, new = found.original.splitlines(), found.template.splitlines()
    rows = ["<tr><th>The original</th><th>The new template</th></tr>"]
    for change, *ends in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        left, right = "\n".join(old[ends[0] : ends[1]]), "\n".join(new[ends[2] : ends[3]])
        gone = "" if change in ("equal", "insert") else "pk-removed"
        come = "" if change in ("equal", "delete") else "pk-added"
        marks = _from_cases(found, right)
        rows.append(f'<tr><td class="{gone}">{exact(left)}</td><td class="{come}">{exact(right, marks)}</td></tr>')
    warning = "Highlighted text is taken from your cases. Check that you may ship it."
    return f'<table class="pk-texts">{"".join(rows)}</table>{small(warning) if found.taken else ""}'


def _applying(found: Improvement) -> str:
    """The extension handles the button, so it works in a saved notebook too. Without it, there is text to copy."""
    change = escape(to_json({"prompt": found.prompt, "before": found.original, "after": found.template}))
    label = "Apply" if found.verdict == "better" else "Apply anyway"
    button = f'<div class="pk-apply"><button data-change="{change}">{label}</button> <span role="status"></span></div>'
    text = f"<details><summary>The new template, to copy</summary><pre>\n{escape(found.template)}</pre></details>"
    return button + text if found.has_cell else text
