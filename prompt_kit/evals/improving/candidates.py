"""What a new template may differ in. A writer's reply and a case's text are both untrusted."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from jinja2 import nodes

from ...checks.secrets import MASK
from ...models.masking import Masker
from ...runtime.errors import DefinitionError
from ...runtime.templates.template import Template

_BODIES = ("body", "elif_", "else_")
_STEERING = (nodes.Assign, nodes.AssignBlock, nodes.Macro, nodes.Import, nodes.FromImport, nodes.Break, nodes.Continue)
"""What follows one of these means something else ahead of it."""
_Code = tuple[str, ...]
"""A tag or an expression, after the branches and loops that it stands in."""


@dataclass
class Rules:
    original: Template
    tools: Collection[str]
    masker: Masker

    @property
    def most_characters(self) -> int:
        return len(self.original.text) + max(len(self.original.text), 2000)

    def fault_in(self, text: str) -> str:
        """Why no candidate may have this text, if so."""
        before = self.original.text
        if len(text) > self.most_characters:
            return f"It is longer than {self.most_characters:,} characters."
        if changed := [each for each in self.tools if _names(text, each) != _names(before, each)]:
            return f"It {'leaves out' if _names(before, changed[0]) else 'adds'} the tool {changed[0]}."
        if MASK in text or set(self.masker.secrets_in(text)) - set(self.masker.secrets_in(before)):
            return "It holds what looks like a secret."
        # In a cell that has no header yet, the text above a --- line would become one, and run as Python.
        marks = r"%%(prompt|resource|partial)\b" + (r"|---[ \t]*$" if self.original.first_line == 2 else "")
        if line := re.search(f"^({marks})", text, re.MULTILINE):
            return f"It has a line that starts with {line[0]}, which its cell cannot hold."
        return ""

    def fault_in_rewrite(self, text: str) -> str:
        if fault := self.fault_in(text):
            return fault
        try:
            before, after = _code_of(self.original.text), _code_of(text)
        except DefinitionError as error:
            return f"It does not compile. {error.problem}"
        if after - before:
            return "It adds a tag or an expression, or moves one into or out of a branch or a loop."
        return "It leaves out a tag or an expression." if before - after else ""


def _names(text: str, tool: str) -> bool:
    return bool(re.search(rf"(?<![\w-]){re.escape(tool)}(?![\w-])", text))


def _code_of(text: str) -> Counter[_Code]:
    """A plain variable may be shown any number of times."""
    found = Counter(_code_in(Template("the candidate", text).parsed.tree.body, ()))
    return Counter({code: 1 if code[-1].startswith("Name(") else count for code, count in found.items()})


def _code_in(body: list[nodes.Node], above: _Code) -> Iterator[_Code]:
    """The text in a macro or a `set` block counts as code, since it can become a path or a function's argument."""
    for node in body:
        if isinstance(node, nodes.Output):
            yield from ((*above, repr(each)) for each in node.nodes if not isinstance(each, nodes.TemplateData))
        elif isinstance(node, nodes.If | nodes.For | nodes.With | nodes.Block):
            yield (opening := (*above, repr([type(node), *node.iter_fields(exclude=_BODIES)])))
            for name, inner in node.iter_fields(only=_BODIES):
                yield from _code_in(inner, (*opening, name))
        else:
            yield (*above, repr(node))
        if isinstance(node, _STEERING) or any(node.find_all(_STEERING)):
            above = (*above, "after")
