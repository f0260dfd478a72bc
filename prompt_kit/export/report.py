"""What the author is told of an export that was accepted, with its warnings."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from jinja2 import nodes

from ..notebook.selection.statements import Code
from ..notebook.tracking.outside import Act
from ..runtime.catalog.registry import Registry
from ..runtime.content.files import project
from ..runtime.errors import InvalidArgument
from ..runtime.hints import shorten
from ..runtime.limits import size_text
from .carrying.named_files import NamedFile
from .obstacles import in_words
from .refusal import AFRESH, listed
from .verification.comparing import Comparison
from .verification.explaining import latest_first
from .verification.questions import STAND_IN_SECONDS
from .writing.frozen_code import size_of
from .writing.layout import Layout
from .writing.requirements import seen_from

SLOW_SECONDS = 1
_WITH_ITS_NOTEBOOK = {"frozen": "{entry} of {name}", "warnings": "In {name}: {entry}"}
_WITH_ITS_NOTEBOOK |= dict.fromkeys(["slow", "outside"], "{name}, {entry}")


@dataclass(kw_only=True)
class ExportReport:
    path: Path
    written: bool = False
    prompts: list[str]
    tools: list[str]
    resources: list[str]
    statements: int
    compared: Counter[str]
    changed_by_tools: list[str]
    start_seconds: float
    slow: list[str]
    """The lines that take long at each start."""
    outside: list[str]
    """The lines that reach outside the process at each start, each with what it does."""
    packed: list[str]
    frozen: list[str]
    """With the size of each."""
    needed_files: list[str]
    local_modules: list[str]
    variables: list[str]
    warnings: list[str]
    carried: list[str] = field(default_factory=list)
    only_named: list[str] = field(default_factory=list)
    """Files that the code names and a package does not carry."""
    settings_files: list[str] = field(default_factory=list)
    next_step: str = ""
    skills: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass
class SkillsReport:
    path: Path
    written: bool
    skills: list[str]
    removed: list[str]
    notes: list[str]
    """What became of the parts that a skill cannot say."""


def report_on(layout: Layout, found: Comparison, named: list[NamedFile], mask: Callable[[str], str]) -> ExportReport:
    selection, registry, options = layout.selection, layout.session.registry, layout.requirements.options
    root, packed = registry.folder.path, [file.name for file in layout.files]
    files = {seen_from(root, each) for each in [*map(Path, found.files.from_root), *(each.path for each in named)]}
    sizes = {each.name: size_of(each.value) for each in selection.frozen}
    timed = ((layout.statement_at(line), seconds) for line, seconds in found.start.durations if seconds > SLOW_SECONDS)
    slow = [(each, seconds) for each, seconds in timed if isinstance(each, Code) and not each.steps[0].is_import]
    # A line's request says more than the connection that came before it, and so replaces it.
    acts = {layout.place_of(line): (act, to) for line, act, to in found.start.acts if act != Act.READ}
    return ExportReport(
        path=options.path,
        prompts=sorted(registry.prompts),
        tools=sorted(registry.tools),
        changed_by_tools=found.changed_by_tools,
        resources=sorted(registry.resources),
        statements=len(selection.code),
        compared=found.compared,
        start_seconds=found.start.seconds,
        slow=[mask(f"{each.where} ({seconds:.1f} s)") for each, seconds in slow],
        outside=[mask(f"{place}  ({in_words(*act, root.resolve())})") for place, act in acts.items() if place],
        packed=packed,
        frozen=[f"{name} ({size_text(size)})" for name, size in sizes.items()],
        needed_files=sorted(files - {".", *packed, *layout.requirements.local_modules}),
        local_modules=layout.requirements.local_modules,
        variables=layout.requirements.variables,
        warnings=list(map(mask, _warnings(layout, found))),
    )


def joined(reports: Mapping[str, ExportReport]) -> ExportReport:
    """Takes each notebook's by its name."""
    every = list(reports.values())
    if len(every) == 1:
        return every[0]
    whole = replace(
        every[0],
        statements=sum(each.statements for each in every),
        compared=sum((each.compared for each in every), Counter()),
        start_seconds=max(each.start_seconds for each in every),
    )
    for key in (key for key, value in vars(whole).items() if isinstance(value, list)):
        form = _WITH_ITS_NOTEBOOK.get(key, "{entry}")
        lines = [form.format(name=name, entry=entry) for name, each in reports.items() for entry in getattr(each, key)]
        setattr(whole, key, lines if key in _WITH_ITS_NOTEBOOK else sorted(set(lines)))
    return whole


def _warnings(layout: Layout, found: Comparison) -> Iterator[str]:
    selection, session = layout.selection, layout.session
    as_script = layout.requirements.options.is_one_script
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
