"""Puts what a comparison found into words, with the cells to look at."""

import os
import re
from collections.abc import Iterable

from mcp.types import INTERNAL_ERROR

from ...runtime.errors import shorten
from ..refusal import KEEP_MEND, ExportRefused
from ..selection import Selection
from ..statements import Code
from .comparing import Comparison
from .fresh_process import ProcessFailed, starting_environment
from .questions import DEFINITION, STAND_IN_SECONDS, VARIABLE, Question
from .witness import ABSENT, OVERRAN, Answer

MOST_LISTED = 8
_AFRESH = "restart the kernel and run all the cells"
_ONLY_IN_A_KERNEL = re.compile(r"In|Out|_{1,3}|_i{1,3}|_i?\d+|display|get_ipython")


def warnings_of(found: Comparison, selection: Selection) -> list[str]:
    failing = [f"{question.label}: {shorten(answer.message, 200)}" for question, answer in found.failing]
    folder = "These depend on the working folder, and a client starts a server from any. Write paths as here(...)."
    overran = (
        "These gave no answer in time in the kernel, so they were not compared. Stand-in values get "
        f"{STAND_IN_SECONDS} s; an example gets kit.limits.render_seconds. Mend the code, or give an example that ends."
    )
    suspects = selection.suspects({each.about for each in found.varying}) if found.varying else []
    headed = [
        ("These vary by themselves, as the clock or chance does, so they are not proven.", _labels(found.varying)),
        (f"That could hide a change by these statements, which were left out. If so, {KEEP_MEND}.", _places(suspects)),
        ("These fail, in the kernel too. `%prompt show` tells why. Mend them, or give examples that work.", failing),
        (overran, _labels(found.overran)),
        (folder, found.needs_folder),
    ]
    return [heading + listed(entries) for heading, entries in headed if entries]


def refusal_for(found: Comparison, selection: Selection, variables: list[str]) -> ExportRefused:
    """`variables` names the environment variables that the export reads."""
    lines = [f"{question.label} {_how(question, kernel, export)}" for question, kernel, export in found.differences]
    names = {question.about for question, _, _ in found.differences}
    problem = "Nothing was written: in a fresh process, the export differs from the kernel." + listed(lines)
    return ExportRefused(f"{problem}\n{_mend(names, selection, variables)}")


def refusal_for_failure(failure: ProcessFailed, selection: Selection, variables: list[str]) -> ExportRefused:
    failed = [each for each in selection.code if failure.lines and failure.lines[0] in each.lines][-1:]
    places = [each.where for each in failed] + [f"in: {shorten(line, 80)}" for line in failure.lines[len(failed) :]]
    names = {name for each in failed for name in each.names.reads} or selection.used_by_requests
    problem = f"Nothing was written: in a fresh process, the export {failure.what}.{listed(places)}"
    return ExportRefused(f"{problem}\n{_mend(names, selection, variables, selection.bare_calls_left_out)}")


def listed(entries: Iterable[str], most: int = MOST_LISTED) -> str:
    unique = list(dict.fromkeys(entries))
    more = [f"and {len(unique) - most:,} more"] * (len(unique) > most)
    return "".join(f"\n  {entry}" for entry in unique[:most] + more)


def _labels(questions: list[Question]) -> list[str]:
    return [each.label for each in questions]


def _places(statements: list[Code]) -> list[str]:
    """The latest first."""
    return [each.where for each in reversed(statements)]


def _how(question: Question, kernel: Answer, export: Answer) -> str:
    if ABSENT in (kernel.digest, export.digest):
        return "is missing from the export" if export.digest == ABSENT else "is only in the export"
    if export.digest == OVERRAN:
        return "gives no answer within the limit in the export"
    if kernel.code == export.code == INTERNAL_ERROR:
        return f"fails in one way in the kernel and another in the export: {shorten(kernel.message, 200)}"
    for answer, side in ((export, "the export"), (kernel, "the kernel")):
        if answer.code:  # The words of an invalid argument's error hold values.
            return f"fails in {side}" + (f": {shorten(answer.message, 200)}" if answer.code == INTERNAL_ERROR else "")
    return {VARIABLE: "holds other data", DEFINITION: "is defined differently"}.get(question.sort, "differs")


def _mend(names: set[str], selection: Selection, variables: list[str], others: Iterable[Code] = ()) -> str:
    bound = {name for each in selection.code for name in each.names.binds}
    if only_here := sorted(filter(_ONLY_IN_A_KERNEL.fullmatch, names - bound)):
        return f"Only a notebook has {', '.join(only_here)}. Write that code without it."
    at_start, parts = starting_environment(), []
    if changed := [name for name in variables if os.environ.get(name) != at_start.get(name)]:
        parts.append(
            f"The notebook has set {', '.join(changed)}, which a server's environment lacks. "
            "Set a secret before Jupyter starts, and in the client's settings."
        )
    suspects = selection.suspects(names) or list(others) or selection.bare_calls_left_out
    if suspects:
        parts.append("These statements were left out, and may be the cause:" + listed(_places(suspects)))
        parts.append(f"If the server needs one, {KEEP_MEND}; if not, delete it. Then {_AFRESH}.")
    else:
        parts.append(
            f"If a cell failed halfway, or a file or the date that it read has changed since, {_AFRESH}. "
            f"If a print, an assert or a magic makes a change that the server needs, write it as a plain statement "
            f"and {KEEP_MEND}."
        )
    return "\n".join(parts)
