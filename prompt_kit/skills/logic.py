"""Tells whether a prompt only fills in values. Then a skill can say all that it does, with no server."""

from collections.abc import Iterator
from numbers import Number
from typing import Any

from jinja2 import nodes

from ..runtime.arguments.signature import Later, resolved
from ..runtime.catalog.prompts import Prompt, TemplatePrompt
from ..runtime.templates.names import needs_of
from ..runtime.templates.template import Template


def logic_in(prompt: Prompt) -> str | None:
    """What it does beyond that, in words."""
    if not isinstance(prompt, TemplatePrompt):
        return "is a function, which runs at each request"
    arguments = prompt.signature().arguments
    for name, argument in arguments.items():
        source = argument.type.completer
        if isinstance(argument.default, Later) or (source and source.closed and not source.is_fixed):
            return f"works out the choices or the default of {name!r} at each request"
    for name in prompt.needs().variables.keys() & prompt.globals.keys():
        if not _is_plain(resolved(prompt.globals[name])):
            return f"uses {name}, which may run code at each request"
    for template in templates_of(prompt):
        tree = template.parsed.tree
        if any(each.name == "random" for each in tree.find_all(nodes.Filter)):
            return "picks at random at each request"
        blocks = tree.find_all((nodes.AssignBlock, nodes.FilterBlock))  # What they give is worked on further.
        filling = set(map(id, _filled_in(tree))) - {id(name) for each in blocks for name in each.find_all(nodes.Name)}
        for node in tree.find_all(nodes.Name):
            if node.name in arguments and id(node) not in filling:
                return f"branches on {node.name!r} or computes with it, on line {node.lineno} of {template.owner}"
    return None


def is_shown(prompt: TemplatePrompt, name: str) -> bool:
    """Other than at the end, where a client adds what was typed by itself."""
    body = [node for template in templates_of(prompt) for node in template.parsed.tree.body]
    outputs = (each for each in body if not isinstance(each, nodes.If))
    return any(node.name == name for each in outputs for node in each.find_all(nodes.Name))


def fallbacks(prompt: TemplatePrompt, name: str) -> list[str]:
    """From `{{ name or "text" }}`."""
    found = (node for template in templates_of(prompt) for node in template.parsed.tree.find_all(nodes.Or))
    return [str(getattr(each.right, "value", "")) for each in found if getattr(each.left, "name", None) == name]


def _is_plain(value: Any) -> bool:
    if type(value) in (list, tuple, set, frozenset, dict):
        return all(map(_is_plain, value.items() if isinstance(value, dict) else value))
    return value is None or isinstance(value, str | Number)


def templates_of(prompt: TemplatePrompt) -> list[Template]:
    """Its own, and the partials that it uses."""
    found = [prompt.template]

    def noting(name: str) -> Template | None:
        partial = prompt.home.partials.get(name)
        found.extend(filter(None, [partial]))
        return partial

    needs_of(prompt.template, noting)
    return found


def _filled_in(tree: nodes.Template) -> Iterator[nodes.Node]:
    """`{{ name }}`, `{{ name | fence }}`, and the forms that `import` writes."""
    for node in (node for output in tree.find_all(nodes.Output) for node in output.nodes):
        match node:
            case nodes.Filter(name="join", node=nodes.Filter(name="select", node=nodes.List(items=names))):
                yield from names
            case nodes.Filter(name="fence", node=name, args=label):
                yield from filter(None, [name, *label])
            case nodes.Or(left=name, right=nodes.Const()):
                yield name
            case _:
                yield node
    match tree.body[-1:]:
        case [nodes.If(test=nodes.Name() as test, body=[nodes.Output(nodes=parts)], elif_=[], else_=[])]:
            words = "".join(getattr(each, "data", "") for each in parts).strip()
            values = [each for each in parts if not isinstance(each, nodes.TemplateData)]
            if values == [test] and words in ("", "ARGUMENTS:"):  # It adds what was typed, if anything was.
                yield test
