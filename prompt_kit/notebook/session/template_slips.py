"""Slips that leave a template's syntax valid, so that it sends or asks for what its author did not mean."""

import builtins
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import groupby, islice, permutations

from jinja2 import nodes

from ...runtime.arguments.signature import Argument
from ...runtime.catalog.prompts import TemplatePrompt
from ...runtime.errors import DefinitionError
from ...runtime.hints import nearest
from ...runtime.templates.parser import LOOP_CONTROLS, RAW_FIX
from ...runtime.templates.template import Template
from ..syntax.single_braces import single_braces

MOST_LINES = 5
_ARITHMETIC = (nodes.Add, nodes.Sub, nodes.Div, nodes.FloorDiv, nodes.Pow)


def refuse_undeclared(prompt: TemplatePrompt, declared: Mapping[str, Argument], has: Callable[[str], bool]) -> None:
    """With the fixes that only a cell has. `has` says whether the notebook has a name."""
    for name, place in prompt.undeclared().items():
        fixes = []
        if has(name):
            fixes.append(f"To use the notebook's, add `global {name}` to the header.")
        elif name in prompt.needs().called and hasattr(builtins, name):
            fixes.append(f"To call Python's {name}(), add `global {name}` to the header.")
        if match := nearest(name, [*declared, *prompt.globals]):
            fixes.append(f"Did you mean {match!r}?")
        declare = f"Declare it as an argument, as in `{name}: str`. {RAW_FIX}"
        raise DefinitionError(f"{name!r} is not declared. {' '.join(fixes) or declare}", place)


def brace_slips(
    template: Template, names: Collection[str] = (), declared: Collection[str] = (), unused: Collection[str] = ()
) -> Iterator[DefinitionError]:
    """One for each line that has `{name}` for `{{ name }}`."""
    if template.raw:
        return
    known = {*names, *_assigned(template)}
    by_line = groupby(
        single_braces(template.text, known, unused), lambda each: template.text.count("\n", 0, each.start)
    )
    for index, group in islice(by_line, MOST_LINES):
        slips = {each.typed: each for each in group}.values()
        fix = ", ".join(f"`{each.meant}` for `{each.typed}`" for each in slips)
        if declared and (new := [f"`{each.name}: str`" for each in slips if each.name not in known]):
            fix += f", and declare {', '.join(new)} in the header"
        yield DefinitionError(
            f"Single braces are sent as they are. To fill in a value, write {fix}. "
            "To keep them as text, put them between {% raw %} and {% endraw %}.",
            template.place(template.first_line + index),
        )


def prompt_brace_slips(prompt: TemplatePrompt, declared: dict[str, Argument]) -> list[DefinitionError]:
    used = prompt.needs().variables
    exemplified = {name for example in prompt.examples for name in example if not declared}
    unused = {*declared, *exemplified} - used.keys()
    slips = list(brace_slips(prompt.template, {*unused, *used, *prompt.globals}, declared, unused))
    # An example for what is no argument is an error anyway, and the braces are its cause.
    for slip in () if prompt.needs().missing_partials else slips:
        if any(f"`{{{{ {name} }}}}`" in slip.problem for name in exemplified & unused):
            raise slip
    return slips


def refuse_dashes(prompt: TemplatePrompt, declared: Mapping[str, Argument]) -> None:
    """A `first-name` subtracts from text, which fails in every request that reaches it."""
    needed = prompt.needs().variables
    owners = {place.owner for place in needed.values()}
    templates = [prompt.template, *(each for each in prompt.home.partials.values() if each.owner in owners)]
    # A validator may turn the text into a number, and a default need not be text.
    numbers = {name for name, each in declared.items() if each.type.base is not str or each.type.rules}
    numbers |= {name for name, each in declared.items() if not each.required}
    numbers |= {*prompt.globals, *(name for each in templates for name in _assigned(each))}
    for template in templates:
        for left in (minus.left for minus in template.parsed.tree.find_all(nodes.Sub)):
            if isinstance(left, nodes.Name) and left.name in needed.keys() - numbers:
                place = template.place(left.lineno)
                if word := re.search(rf"\b{left.name}(?:-\w+)+", place.text):
                    raise DefinitionError(
                        f"A name cannot hold a dash, which means minus. Write `{word[0].replace('-', '_')}` for "
                        f"`{word[0]}`. To subtract, declare each argument as an int or a float.",
                        place,
                    )


def number_slips(prompt: TemplatePrompt, declared: Mapping[str, Argument]) -> Iterator[DefinitionError]:
    """Text that is added to a number, or ranked against one."""
    template = prompt.template
    texts = prompt.needs().variables.keys() - {*prompt.globals, *_assigned(template)}
    texts -= {name for name, each in declared.items() if each.type.base is not str or each.type.rules}
    for node in template.parsed.tree.find_all((*_ARITHMETIC, nodes.Compare)):
        sides: list[nodes.Expr] = [node.left, node.right] if isinstance(node, _ARITHMETIC) else []
        if isinstance(node, nodes.Compare) and node.ops[0].op in ("lt", "lteq", "gt", "gteq"):
            sides = [node.expr, node.ops[0].expr]
        for one, other in permutations(sides, 2):
            is_number = isinstance(other, nodes.Const) and type(other.value) in (int, float)
            if is_number and isinstance(one, nodes.Name) and one.name in texts:
                fix = f"Declare it in the header as `{one.name}: {type(other.as_const()).__name__}`."
                yield DefinitionError(f"{one.name!r} is text, not a number. {fix}", template.place(one.lineno))


def tag_slips(prompt: TemplatePrompt) -> Iterator[DefinitionError]:
    """An `{{ else }}` or a `{{ break }}` is a variable, and so becomes an argument."""
    for word in ("else", *LOOP_CONTROLS) if prompt.declarations is None else ():
        place = prompt.needs().variables.get(word)
        if place and (word == "else" or prompt.template.parsed.tree.find(nodes.For)):
            fix = f"For the tag, write `{{% {word} %}}` for `{{{{ {word} }}}}`."
            yield DefinitionError(f"{word!r} is taken as an argument. {fix}", place)


def _assigned(template: Template) -> set[str]:
    return {each.name for each in template.parsed.tree.find_all(nodes.Name) if each.ctx != "load"}
