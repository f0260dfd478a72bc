"""Everything as plain text, for terminals."""

import re
from itertools import starmap

from ...clients.connection import CatalogEntry, Completion, Preview, tool_fields
from ...clients.remote import Disconnected
from ...runtime.catalog.handlers import target_of
from ...runtime.content.results import ToolResult, in_words, transcript
from ...runtime.errors import RequestError
from ...runtime.text import Json, to_json


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def stand_in_note(preview: Preview) -> str:
    return f"With stand-in values for {', '.join(preview.stood_in)}. An example(...) in the header gives real ones."


def awaited_note(preview: Preview) -> str:
    return f"Fill in {', '.join(preview.awaited)} to see the result." if preview.awaited else "It has not been called."


def empty_note(is_local: bool) -> str:
    return "Nothing is defined yet. Start a cell with %%prompt NAME." if is_local else "It lists nothing."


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
    if "content" in preview.result:
        return repr(ToolResult(preview.name, preview.arguments, preview.result))
    if "contents" in preview.result:
        return (
            "\n\n".join(in_words({"type": "resource", "resource": each}) for each in preview.result["contents"]) + note
        )
    return transcript(preview.result["messages"]) + note


def tool_label(tool: CatalogEntry) -> str:
    return "read-only tool" if tool.is_read_only else "tool that may write"


def tool_text(tool: CatalogEntry, preview: Preview) -> str:
    head, schema = f"{tool.target} ({tool_label(tool)})", to_json(tool.listing["inputSchema"], indent=2)
    return "\n\n".join(filter(None, [head, tool.listing.get("description"), schema, preview_text(preview)]))


def catalog_rows(listing: Json) -> dict[str, list[tuple[str, str, str]]]:
    """Under each heading, every entry's name, arguments and first line of description."""

    def about(entry: Json) -> str:
        return str(entry.get("description") or entry.get("title") or "").partition("\n")[0]

    def usage(entry: Json) -> str:
        arguments = entry.get("arguments") or map(vars, tool_fields(entry.get("inputSchema", {})))
        return " ".join(each["name"] if each.get("required") else f"[{each['name']}]" for each in arguments)

    resources = [*listing["resources"], *listing["resourceTemplates"]]
    sections = {"Prompts": listing["prompts"], "Tools": listing["tools"], "Resources": resources}
    return {title: [(target_of(each), usage(each), about(each)) for each in some] for title, some in sections.items()}


def catalog_text(listing: Json, is_local: bool = True) -> str:
    def lines(name: str, usage: str, about: str) -> str:
        return f"\n  {name} {usage}".rstrip() + (f"\n      {about}" if about else "")

    sections = [f"{title}:{''.join(starmap(lines, rows))}" for title, rows in catalog_rows(listing).items() if rows]
    return "\n\n".join(sections) or empty_note(is_local)


def completion_summary(completion: Json) -> str:
    total, has_more = completion.get("total", "not given"), str(completion.get("hasMore", "not given")).lower()
    return f"{counted(len(completion['values']), 'value')} · total: {total} · hasMore: {has_more}"


def completion_text(asked: Completion) -> str:
    if asked.error:
        return error_text(asked.error)
    assert asked.result is not None
    return "\n".join([*asked.values, f"({completion_summary(asked.result['completion'])})"])


def harmless(text: str) -> str:
    """A value or a reply must not steer the terminal."""
    return re.sub(r"[\0-\x08\x0b-\x1f\x7f-\x9f]", lambda control: repr(control[0])[1:-1], text)
