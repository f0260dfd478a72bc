"""Everything as plain text, for terminals."""

import textwrap

from ..authoring.peer import Completion, Preview
from ..authoring.remote import Disconnected
from ..export.refusal import FREEZE
from ..export.report import ExportReport
from ..runtime.errors import RequestError
from ..runtime.limits import size_text
from ..runtime.results import in_words, transcript
from ..runtime.text import Json

MOST_NAMED = 50


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def stand_in_note(preview: Preview) -> str:
    return f"With stand-in values for {', '.join(preview.stood_in)}. An example(...) in the header gives real ones."


def awaited_note(preview: Preview) -> str:
    return f"Fill in {', '.join(preview.awaited)} to see the result."


def empty_note(is_local: bool) -> str:
    return "Nothing is defined yet. Start a cell with %%prompt NAME." if is_local else "It lists no prompts."


def error_title(error: RequestError) -> str:
    return "Not connected" if isinstance(error, Disconnected) else f"Error {error.code}"


def error_text(error: RequestError) -> str:
    return f"{error_title(error)}: {error.explain()}"


def preview_text(preview: Preview) -> str:
    note = f"\n\n({stand_in_note(preview)})" if preview.stood_in else ""
    if preview.error:
        return error_text(preview.error) + note
    if preview.result is None:
        return awaited_note(preview)
    if "contents" in preview.result:
        return (
            "\n\n".join(in_words({"type": "resource", "resource": each}) for each in preview.result["contents"]) + note
        )
    return transcript(preview.result["messages"]) + note


def catalogue_rows(listing: Json) -> list[tuple[str, str, str]]:
    """Each entry's name, arguments and first line of description."""

    def about(entry: Json) -> str:
        return str(entry.get("description") or entry.get("title") or "").partition("\n")[0]

    def usage(prompt: Json) -> str:
        arguments = prompt.get("arguments") or []
        return " ".join(each["name"] if each.get("required") else f"[{each['name']}]" for each in arguments)

    resources = [*listing["resources"], *listing["resourceTemplates"]]
    return [(each["name"], usage(each), about(each)) for each in listing["prompts"]] + [
        (each.get("uri") or each["uriTemplate"], "", about(each)) for each in resources
    ]


def catalogue_text(listing: Json, is_local: bool = True) -> str:
    lines = [
        f"{name} {usage}".rstrip() + (f"\n    {about}" if about else "")
        for name, usage, about in catalogue_rows(listing)
    ]
    prompts, resources = lines[: len(listing["prompts"])], lines[len(listing["prompts"]) :]
    sections = [
        (f"{title}:\n" + textwrap.indent("\n".join(each), "  "))
        for title, each in (("Prompts", prompts), ("Resources", resources))
        if each
    ]
    return "\n\n".join(sections) or empty_note(is_local)


def completion_summary(completion: Json) -> str:
    total, has_more = completion.get("total", "not given"), str(completion.get("hasMore", "not given")).lower()
    return f"{counted(len(completion['values']), 'value')} · total: {total} · hasMore: {has_more}"


def completion_text(asked: Completion) -> str:
    if asked.error:
        return error_text(asked.error)
    assert asked.result is not None
    return "\n".join([*asked.values, f"({completion_summary(asked.result['completion'])})"])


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
