"""What an export tells its author, as plain text."""

from ..export.refusal import FREEZE
from ..export.report import ExportReport
from ..runtime.limits import size_text
from .plain import counted

MOST_NAMED = 50


def export_text(report: ExportReport) -> str:
    contents = [counted(len(report.prompts), "prompt"), counted(report.resources, "resource")]
    outcome = f"Wrote {report.path}" if report.written else f"{report.path} is up to date"
    counts = sorted(report.compared.items())
    compared = [counted(number, sort) for sort, number in counts if sort not in ("held", "list", "setting")]
    facts = {
        "Prompts": report.prompts,
        "Packed files": report.packed,
        "Frozen values": [f"{name} ({size_text(size)})" for name, size in report.frozen.items()],
        "Files that it needs from its root": report.needed_files,
        "Local modules that it needs from its root": report.local_modules,
        "Environment variables that it reads, for the client's settings": report.variables,
    }
    lines = [
        f"{outcome}: {', '.join(contents)} and {counted(report.statements, 'Python statement')}.",
        *(f"{title}: {_some(names)}" for title, names in facts.items() if names),
        f"Compared with the kernel, in a fresh process: {', '.join(compared)}. What no call reaches is not proven.",
        f"It starts in {report.start_seconds:.1f} s.",
    ]
    if report.slow:
        lines[-1] += f" These lines are slow at each start. To ship the result of one instead, {FREEZE}."
        lines += [f"  {where} ({seconds:.1f} s)" for where, seconds in report.slow.items()]
    return "\n".join([*lines, *(f"Warning: {warning}" for warning in report.warnings)])


def _some(names: list[str]) -> str:
    more = f" and {len(names) - MOST_NAMED:,} more" if len(names) > MOST_NAMED else ""
    return ", ".join(names[:MOST_NAMED]) + more
