"""What an export tells its author, as plain text and as HTML."""

from html import escape

from ...export.refusal import FREEZE
from ...export.report import ExportReport, SkillsReport
from .markup import small, warning_box, with_code
from .plain import counted

MOST_NAMED = 50
_OUTSIDE = "These lines reach outside the server at each start:"
_SLOW = f"These lines are slow at each start. To ship the result of one instead, {FREEZE}."


def export_text(report: ExportReport) -> str:
    lines = [_outcome(report), *(f"{title}: {names}" for title, names in _facts(report).items()), *_proof(report)]
    for heading, entries in ((_SLOW, report.slow), (_OUTSIDE, report.outside)):
        lines += [heading, *(f"  {each}" for each in entries)] if entries else []
    lines += [f"Note: {note}" for note in report.notes]
    lines += filter(None, [report.next_step])
    return "\n".join([*lines, *(f"Warning: {warning}" for warning in report.warnings)])


def export_html(report: ExportReport) -> str:
    warnings = [*report.warnings, *(["\n".join([_SLOW, *report.slow])] if report.slow else [])]
    verdict = "Exported" if report.written else "Up to date"
    verdict += f", with {counted(len(warnings), 'warning')}" if warnings else ""
    rows = "".join(f"<tr><th>{title}</th><td>{escape(names)}</td></tr>" for title, names in _facts(report).items())
    if report.outside:
        rows += f"<tr><th>{_OUTSIDE.rstrip(':')}</th><td>{'<br>'.join(map(escape, report.outside))}</td></tr>"
    return (
        f'<div class="pk-head"><b class="{"pk-warned" if warnings else "pk-passed"}">{verdict}</b></div>'
        f'<div class="pk-head">{escape(_outcome(report))}</div>'
        f"{''.join(map(warning_box, warnings))}<table>{rows}</table>{small(' '.join(_proof(report)))}"
        + "".join(small(note) for note in report.notes)
        + (f"<div>{with_code(report.next_step)}</div>" if report.next_step else "")
    )


def skills_text(report: SkillsReport) -> str:
    lines = [f"{_verdict(report)}: {counted(len(report.skills), 'skill')}.", f"Skills: {_some(report.skills)}"]
    lines += [f"Removed: {_some(report.removed)}"] if report.removed else []
    return "\n".join([*lines, *(f"Note: {note}" for note in report.notes)])


def _verdict(report: ExportReport | SkillsReport) -> str:
    return f"Wrote {report.path}" if report.written else f"{report.path} is up to date"


def _outcome(report: ExportReport) -> str:
    tools = [counted(len(report.tools), "tool")] if report.tools else []
    contents = [counted(len(report.prompts), "prompt"), *tools, counted(len(report.resources), "resource")]
    return f"{_verdict(report)}: {', '.join(contents)} and {counted(report.statements, 'Python statement')}."


def _facts(report: ExportReport) -> dict[str, str]:
    facts = {
        "Prompts": report.prompts,
        "Tools": report.tools,
        "Skills": report.skills,
        "Changed by your calls of tools, so not compared, and fresh at each start": report.changed_by_tools,
        "Packed files": report.packed,
        "Files that it carries": report.carried,
        "Named in the code but not carried, since no request read them (--include adds one)": report.only_named,
        "Left behind, with its variables now among the settings": report.settings_files,
        "Frozen values": report.frozen,
        "Files that it needs from its root": report.needed_files,
        "Local modules that it needs from its root": report.local_modules,
        "Environment variables that it reads, for the client's settings": report.variables,
    }
    return {title: _some(names) for title, names in facts.items() if names}


def _proof(report: ExportReport) -> list[str]:
    counts = sorted(report.compared.items())
    compared = [counted(number, sort) for sort, number in counts if sort not in ("held", "list", "setting")]
    return [
        f"Compared with the kernel, in a fresh process: {', '.join(compared)}. What no call reaches is not proven.",
        *([f"It starts in {report.start_seconds:.1f} s."] if report.slow else []),  # It would change a saved notebook.
    ]


def _some(names: list[str]) -> str:
    more = f" and {len(names) - MOST_NAMED:,} more" if len(names) > MOST_NAMED else ""
    return ", ".join(names[:MOST_NAMED]) + more
