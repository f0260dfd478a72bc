"""What the author should know of an export that is written all the same."""

from collections.abc import Iterator

from jinja2 import nodes

from ..notebook.tracking.outside import Act
from ..runtime.catalog.registry import Registry
from ..runtime.content.files import project
from ..runtime.errors import InvalidArgument
from ..runtime.hints import shorten
from .refusal import AFRESH, listed
from .verification.comparing import Comparison
from .verification.explaining import latest_first
from .verification.questions import STAND_IN_SECONDS
from .writing.layout import Layout


def warnings_for(layout: Layout, found: Comparison, *, as_script: bool) -> Iterator[str]:
    """`as_script`: the notebook's code is the exported file's own, not a module within the export."""
    selection, session = layout.selection, layout.session
    unproven = selection.behind(each.about for each in (*found.unsettled, *found.varying, *found.unproven))
    unable = [each for each in selection.doubts if each.code.failed or each.code.magic]
    reading = [line for line, act, _ in found.start.acts if act == Act.READ and _uses_project(layout, line)]
    headed = [
        (
            "These name a resource that does not exist, so they cannot answer, unless add_to gives them a host's.",
            list(_unknown_uris(session.registry)),
        ),
        (
            "The export leaves out the server that add_to was given, with its resources and tools. To serve both, "
            "import the export there, and call its kit.add_to. Or define these with @kit.tool.",
            [f"the tool {each['name']!r}" for each in session.handlers.host_tools()],
        ),
        (
            "These vary from one request to the next, as the clock or chance does, so they are not proven.",
            [each.label for each in found.varying],
        ),
        (
            "A server cannot run a magic or a line that failed, and this one changed something that it needs. "
            f"Write it as plain Python that works, and {AFRESH}.",
            latest_first(each for each in unable if each.bears_on(unproven)),
        ),
        (
            "These fail, in the kernel too, so the prompt may never answer. `%prompt show` tells why. "
            "Fix them, or give examples that work.",
            [f"{question.label}: {shorten(answer.message, 200)}" for question, answer in found.failing],
        ),
        (
            "These gave no answer in time in the kernel, so they were not compared. Stand-in values get "
            f"{STAND_IN_SECONDS} s; an example gets kit.limits.render_seconds. "
            "Fix the code, or give an example that ends.",
            [each.label for each in found.overran],
        ),
        (
            "This reads the client's folder as the server starts, so the server dies wherever the file is missing. "
            "Read it inside the prompt, or use here() for a file of your own.",
            list(filter(None, map(layout.place_of, reading))),
        ),
        (
            f"The collection still needs code from cells that were since edited or deleted. Put it back, or {AFRESH}.",
            [each.where for each in selection.code if each.cell.stale],
        ),
        (
            "Your create_app takes the place of the kit's. Rename it to serve under uvicorn.",
            [each.where for each in selection.code if as_script and "create_app" in each.binds],
        ),
    ]
    return (heading + listed(entries) for heading, entries in headed if entries)


def _uses_project(layout: Layout, line: int) -> bool:
    statement, namespace = layout.statement_at(line), layout.session.namespace
    needs = layout.selection.kept[statement].needs if statement else ()
    return any(namespace.get(name) is project for name in needs)


def _unknown_uris(registry: Registry) -> Iterator[str]:
    for template in (each for each in registry.templates() if not each.raw and ":" in each.text):
        for call in template.parsed.tree.find_all(nodes.Call):
            given = {each.key: each.value for each in call.kwargs}
            is_tag = getattr(call.node, "name", None) == "attach" and "data" not in given
            if is_tag and isinstance(uri := given.get("uri"), nodes.Const) and not registry.matching(str(uri.value)):
                try:
                    registry.describe(str(uri.value))
                except InvalidArgument as error:
                    yield f"{template.owner}, line {template.place(call.lineno).number}: {error.message}"
