"""What a check found, as plain text and as HTML. The outcome comes last in text, where a terminal leaves it in view."""

import textwrap
from html import escape

from ...checks.findings import LEVELS, CheckReport, Finding
from .markup import exact, finding_box, small, with_code
from .plain import counted, harmless

MOST_SHOWN = 100


def check_text(report: CheckReport) -> str:
    blocks = [*map(_finding_text, report.findings), f"{_tried(report)}\n{outcome(report)}"]
    return harmless("\n\n".join(blocks))


def _finding_text(finding: Finding) -> str:
    notebook = finding.notebook and f"in {finding.notebook}"
    title = " ".join(filter(None, [finding.level, f"[{finding.rule}]", finding.subject, notebook]))
    parts = [finding.problem, finding.place, finding.detail, finding.fix and f"Fix: {finding.fix}"]
    return f"{title}\n" + textwrap.indent("\n".join(str(part) for part in parts if part), "  ")


def outcome(report: CheckReport) -> str:
    counts = [counted(report.count(level), level) for level in LEVELS if report.count(level)]
    ignored = f" {counted(report.ignored, 'finding')} ignored." if report.ignored else ""
    why = ", with --strict" if report.failed and not report.count("error") else ""
    return f"{'Failed' if report.failed else 'Passed'}{why}: {', '.join(counts) or 'nothing found'}.{ignored}"


def _tried(report: CheckReport) -> str:
    def some(*nouns: str) -> str:
        return ", ".join(counted(report.tried[noun], noun) for noun in nouns)

    kinds = some("prompt", *(["tool"] if report.tried["tool"] else []), "resource")
    sentences = [f"Checked {kinds}: {some('example', 'source', 'completion', 'render')}."]
    if sampled := report.tried["sampled"]:
        sentences.append(f"For {sampled:,} of them the values were many, and a sample was tried.")
    if report.clients:
        sentences.append(f"Viewed as {', '.join(report.clients)}.")
    if files := ", ".join(path.name for path in report.snapshot_files):
        sentences.append(f"{'Saved' if report.updated else 'Compared'} {some('snapshot')} in {files}.")
    return " ".join(sentences)


def check_html(report: CheckReport) -> str:
    verdict = "pk-failed" if report.failed else "pk-passed"
    hidden = len(report.findings) - MOST_SHOWN
    return (
        f'<div class="pk-head"><b class="{verdict}">{escape(outcome(report))}</b></div>'
        + "".join(map(_finding_html, report.findings[:MOST_SHOWN]))
        + (small(f"Cut in this view: {hidden:,} more. --json gives them all.") if hidden > 0 else "")
        + small(_tried(report))
    )


def _finding_html(finding: Finding) -> str:
    parts = [f"<div>{escape(finding.problem)}</div>"]
    if place := finding.place:
        where = f'<span class="pk-soft">{escape(place.owner)}, line {place.number}</span>'
        parts.append(f'<div class="pk-card pk-label">{where}{exact(place.text.strip()[:300])}</div>')
    if finding.client:
        parts.append(small(finding.detail))
    elif finding.detail:
        language = "diff" if finding.rule == "snapshot-changed" else "text/plain"
        parts.append(f'<div class="pk-card pk-label">{exact(finding.detail, language=language)}</div>')
    if finding.fix:
        parts.append(f"<div><b>Fix:</b> {with_code(finding.fix)}</div>")
    title = f'<code><b>{escape(finding.subject)}</b></code> <span class="pk-tag">{finding.rule}</span>'
    return finding_box(finding.level, title, "".join(parts))
