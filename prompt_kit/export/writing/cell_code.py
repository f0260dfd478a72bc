"""A `%%` cell as the Python call that does the same."""

from collections.abc import Callable

from ...notebook.syntax.cells import Cell, PartialCell, PromptCell, ResourceCell
from ...notebook.syntax.expressions import Qualify
from ...notebook.syntax.header import ArgumentLine
from ...notebook.syntax.literals import block, inline
from ...runtime.catalog.registry import Registry

IsSettled = Callable[[str], bool]
"""Whether a name already points at the object that it will always point at."""


def call_for(cell: Cell, registry: Registry, qualify: Qualify, is_settled: IsSettled) -> str:
    if isinstance(cell, PartialCell):
        method, text, options = "add_partial", cell.template, {}
    elif isinstance(cell, ResourceCell):
        method, text = "add_resource", cell.text
        options = _quoted(mime=cell.mime, name=cell.label, description=cell.description)
    else:
        method, text, options = "add_template", cell.template, _prompt_options(cell, registry, qualify, is_settled)
    arguments = [inline(cell.name), block(text), *(f"{name}={value}" for name, value in options.items())]
    return f"{qualify('kit')}.{method}(\n" + "".join(f"    {argument},\n" for argument in arguments) + ")"


def _prompt_options(cell: PromptCell, registry: Registry, qualify: Qualify, is_settled: IsSettled) -> dict[str, str]:
    header = cell.header
    options = _quoted(title=cell.title, description=header.description, icon=cell.icon)
    if header.arguments:
        options["arguments"] = _table(
            {n: _declaration(line, qualify, is_settled) for n, line in header.arguments.items()}
        )
    elif prompt := registry.prompts.get(cell.name):
        # Spelt out, so that the server can list its prompts without parsing a template.
        options["arguments"] = _table(dict.fromkeys(prompt.signature().arguments, "str"))
    if header.globals:
        values = {name: name if is_settled(name) else f"{qualify('later')}(lambda: {name})" for name in header.globals}
        options["globals"] = _table(values)
    if header.skill is not None:
        options["skill"] = _table({key: repr(value) for key, value in header.skill.items()})
    return options | ({"raw": "True"} if cell.raw else {})


def _declaration(line: ArgumentLine, qualify: Qualify, is_settled: IsSettled) -> str:
    source = line.source(qualify, inline)
    if line.is_settled or all(each.computes_nothing and all(map(is_settled, each.names)) for each in line.declaring):
        return source
    return f"{qualify('later')}(lambda: {source})"


def _quoted(**texts: str | None) -> dict[str, str]:
    return {name: inline(text) for name, text in texts.items() if text}


def _table(values: dict[str, str]) -> str:
    entries = [f"{inline(name)}: {value}" for name, value in values.items()]
    if len(entries) <= 1:
        return "{" + "".join(entries) + "}"
    return "{\n" + "".join(f"        {entry},\n" for entry in entries) + "    }"
