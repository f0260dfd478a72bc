"""Puts what a comparison found into words, with the lines to look at."""

import os
import re
import sqlite3
from collections.abc import Iterable

from mcp.types import INTERNAL_ERROR

from ...notebook.selection.magics import magic_inside, magic_of
from ...notebook.selection.selection import Selection
from ...notebook.selection.slicing import Doubt
from ...notebook.selection.statements import Code, Frozen
from ...notebook.tracking.outside import Act
from ...runtime.hints import shorten
from ...runtime.package import reads_utf8
from ..obstacles import LOAD_FIRST, WAYS_OUT, in_words, magic_words, quoted
from ..refusal import AFRESH, FREEZE, KEEP, ExportRefused, listed
from ..writing.layout import Layout
from .comparing import Comparison
from .fresh_process import GuardTripped, ProcessFailed, starting_environment
from .questions import DEFINITION, OVERRAN, VARIABLE, Answer, Question
from .state import ABSENT
from .transcript import Difference

_ONLY_IN_A_KERNEL = re.compile(r"In|Out|_{1,3}|_i{1,3}|_i?\d+")
_LOCKED = (
    "The kernel holds the lock on a database's file, so no server can open it meanwhile. Close the connection that "
    "built it. With DuckDB, then open it with `duckdb.connect(FILE, read_only=True)`, which many processes can do "
    "at once. If a store lets only one process in, build it in memory from frozen vectors instead."
)


def refusal_for(found: Comparison, layout: Layout) -> ExportRefused:
    causes = [question for question, _, _ in found.differences if question.sort == VARIABLE]
    names = {question.about for question in causes or [each[0] for each in found.differences]}
    problem = "Nothing was written: in a fresh process, the export differs from the kernel." + in_lines(
        found.differences
    )
    if "duckdb" in layout.selection.packages_in_use and "fails in the export: " in problem and "IOException" in problem:
        return ExportRefused(f"{problem}\n{_LOCKED}")
    return ExportRefused(f"{problem}\n{_fix(names, layout) or _last_resort(names, layout.selection)}{_on_encoding()}")


def refusal_for_failure(failure: ProcessFailed, layout: Layout) -> ExportRefused:
    selection, source = layout.selection, layout.written.files[layout.name].decode().split("\n")
    failed = layout.statement_at(failure.lines[0]) if failure.lines else None
    inner = [source[line - 1].strip() for line in failure.lines]
    is_whole_line = failed is not None and bool(inner) and shorten(inner[0], 120) in failed.where
    places = [failed.where] if failed else []
    places += [] if isinstance(failed, Frozen) else [f"in: {shorten(line, 120)}" for line in inner[is_whole_line:]]
    problem = f"Nothing was written: in a fresh process, the export {failure.what}.{listed(places)}"
    names = {failure.missing} if failure.missing else selection.kept[failed].needs if failed else selection.variables
    holder = layout.statement_at(failure.lines[-1]) if failure.lines else None
    if isinstance(holder, Code) and "get_ipython()." in inner[-1] and (magic := magic_inside(holder.node)):
        return ExportRefused(f"{problem}\nThat is {magic_words(magic)}.")
    if failure.what.endswith("has a lock"):
        return ExportRefused(f"{problem}\n{_LOCKED}")
    fallback = (
        "That line worked in the kernel. If what it reads has gone or changed since, or it asks for input, "
        f"{FREEZE} and run it again, to ship the values. Or {AFRESH}."
    )
    return ExportRefused(f"{problem}\n{_fix(names, layout) or fallback}{_on_encoding()}")


def _on_encoding() -> str:
    fix = 'Where the code reads text, name its encoding, as in open(path, encoding="utf-8"), and run the cell again.'
    return "" if reads_utf8() else f"\nA server reads text as UTF-8 by default, and this kernel does not. {fix}"


def refusal_for_guard(tripped: GuardTripped, layout: Layout) -> ExportRefused:
    act = in_words(tripped.act, tripped.subject, layout.session.registry.folder.path.resolve())
    problem = f"as the server starts, this line {act}"
    problem += ". Verification has done that once, so check the file" if tripped.is_done else ", so it was stopped"
    return ExportRefused(f"Nothing was written: {problem}.\n  {layout.place_of(tripped.line)}\n{WAYS_OUT}")


def latest_first(doubts: Iterable[Doubt]) -> list[str]:
    return [each.code.where_is(each.step.node) for each in reversed(list(doubts))]


def in_lines(differences: list[Difference]) -> str:
    return listed(f"{each[0].label} {_how_it_differs(*each)}" for each in differences)


def _how_it_differs(question: Question, kernel: Answer, export: Answer) -> str:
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


def _fix(names: set[str], layout: Layout) -> str | None:
    selection, namespace = layout.selection, layout.session.namespace
    behind = selection.behind(names)
    if only_here := set(filter(_ONLY_IN_A_KERNEL.fullmatch, behind & selection.unbound)):
        users = [code.where for code in selection.code if only_here & selection.kept[code].needs]
        return f"Only a notebook has {', '.join(sorted(only_here))}. Give it a name, or {FREEZE}.{listed(users)}"
    connections = [name for name in sorted(names) if isinstance(namespace.get(name), sqlite3.Connection)]
    if uncommitted := [name for name in connections if namespace[name].in_transaction]:
        return f"The server cannot see rows that are not committed. Run {uncommitted[0]}.commit()."
    doubts = [each for each in selection.doubts if each.bears_on(behind)]
    if fix := _fix_for_doubts([each for each in doubts if each.names & names] or doubts, layout):
        return fix
    for code in selection.code:
        if not behind.isdisjoint(selection.kept[code].gives) and (magic := magic_inside(selection.node_of(code))):
            return f"This holds {magic_words(magic)}.\n  {code.where}"
    at_start = starting_environment()
    changed = [name for name in layout.requirements.variables if os.environ.get(name) != at_start.get(name)]
    if changed and not any(name in key for name in changed for kept in selection.kept.values() for key in kept.gives):
        return (
            f"The kernel has set {', '.join(changed)}, which a server's environment lacks. "
            "Set it before Jupyter starts, and in the client's settings."
        )
    return None


def _fix_for_doubts(doubts: list[Doubt], layout: Layout) -> str | None:
    namespace, folder = layout.session.namespace, layout.session.registry.folder.path.resolve()
    if failed := [each for each in doubts if each.code.failed]:
        return f"This failed halfway, so it was left out. Fix it and {AFRESH}, or {FREEZE}." + listed(
            latest_first(failed)
        )
    for each in doubts:
        if magic := magic_of(each.step.own):
            is_code = any(isinstance(namespace.get(name), type) for name in each.names)  # A class travels as source.
            return f"It was changed by {magic_words(magic, can_freeze=not is_code)}.{listed(latest_first([each]))}"
    if harmful := [(each.code, each.step) for each in doubts if each.step.harm]:
        ways = LOAD_FIRST if any(Act.UNKNOWN in step.acts for _, step in harmful) else WAYS_OUT
        return f"These were not run again, and may be the cause:{listed(quoted(harmful, folder))}\n{ways}"
    fix = f"If the server should run one at each start, {KEEP}; to ship its result, `#| freeze`. Then {AFRESH}."
    lines = listed(latest_first(doubts))
    return f"These statements were left out, and may be the cause:{lines}\n{fix}" if doubts else None


def _last_resort(names: set[str], selection: Selection) -> str:
    variables = set(filter(str.isidentifier, names)) or selection.behind(names) & selection.variables
    lines = [each.where for name in sorted(variables) for each in selection.givers(name)[-1:]]
    return (
        "No statement that was left out explains it. If a file, a module or the date has changed since a cell read it, "
        f"or a thread or a widget made the change, {AFRESH}. To ship a value as it is, {FREEZE}." + listed(lines)
    )
