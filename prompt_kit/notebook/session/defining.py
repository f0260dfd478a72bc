"""Puts a cell into a collection, with its header's names looked up in the notebook."""

import ast
import builtins
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count, cycle
from types import ModuleType
from typing import Any, get_origin

import pydantic
from pydantic.fields import FieldInfo

from ...runtime.arguments.signature import Argument, Signature, declare, later
from ...runtime.catalog.prompts import TemplatePrompt, check_variable
from ...runtime.catalog.registry import Registry
from ...runtime.catalog.resources import Resource
from ...runtime.catalog.skill import read_skill
from ...runtime.errors import DefinitionError
from ...runtime.hints import nearest
from ...runtime.kit_error import Place
from ...runtime.templates.template import Template
from ...runtime.text import as_arguments
from ..syntax.cells import Cell, PartialCell, PromptCell, ResourceCell, blaming
from ..syntax.expressions import HEADER_NAMES, Expression, evaluate, in_kernel
from ..syntax.header import AS_TEXT, ArgumentLine
from ..syntax.slips import explain_slips
from ..tracking.databases import is_database
from .choices import choice_slips
from .template_slips import brace_slips, number_slips, prompt_brace_slips, refuse_dashes, refuse_undeclared, tag_slips

_USUAL_IMPORTS = {
    "Decimal": "decimal",
    "Field": "pydantic",
    "Optional": "typing",
    "Path": "pathlib",
    "date": "datetime",
    "datetime": "datetime",
}
_IF_TEXT = f"Put any text in quotes. {AS_TEXT}"
_WORD = re.compile(r"""'[^']*'|"[^"]*"|#.*|\w+ *[:=]|\w+""")
"""A string, a comment and a name that is being given a value each match whole, and so are not taken for a word."""


def _refuse_second_magic(cell: PromptCell) -> None:
    """It is what a merge of two cells leaves."""
    for number, line in enumerate([] if cell.raw else cell.template.split("\n"), start=cell.template_line):
        if magic := re.match(r"%%(prompt|resource|partial) \S", line):
            fix = f'To define it, give it a cell of its own. To send it, write `{{{{ "%%" }}}}{magic[1]}`.'
            raise DefinitionError(f"A cell holds one definition. {fix}", Place(cell.magic.owner, number, line))


Template.explain_slips = explain_slips


class CellDefiner:
    def __init__(self, registry: Registry, namespace: dict[str, Any], hidden: Iterable[str] = ()) -> None:
        """`hidden` names what the kernel put in the namespace by itself."""
        self._registry, self._namespace, self._hidden = registry, namespace, set(hidden)
        self.names_of_skipped_calls: dict[str, str] = {}
        """What the cells that stopped at a call to a model would have bound, each with its cell."""

    def is_type(self, name: str) -> bool:
        root, *attributes = name.split(".")
        value = self._namespace.get(root, getattr(builtins, root, None))
        for attribute in attributes:
            value = getattr(value, attribute, None)
        return name in HEADER_NAMES or name in _USUAL_IMPORTS or isinstance(value, type) or bool(get_origin(value))

    def define(self, cell: Cell) -> list[str]:
        """Gives the warnings. After an error the collection is as it was."""
        with blaming(cell.magic):
            if isinstance(cell, ResourceCell):
                resource = Resource(cell.name, cell.text, mime=cell.mime, name=cell.label, description=cell.description)
                self._registry.add_resource(resource)
            elif isinstance(cell, PartialCell):
                template = Template(f"partial {cell.name!r}", cell.template, first_line=2, is_partial=True)
                self._registry.add_partial(cell.name, template)
                return list(map(str, brace_slips(template)))
            else:
                return self._define_prompt(cell)
        return []

    def _define_prompt(self, cell: PromptCell) -> list[str]:
        header = cell.header
        for name, place in header.globals.items():
            self._require(name, place, "")
            self._refuse_used_up(name, place)
        _refuse_second_magic(cell)
        slips = list(self._unquoted_names(cell))
        examples = [(cell.example, cell.magic)] if cell.example else []
        examples += [(self._example(values, place), place) for values, place in header.examples]
        declared = {name: self._declaration(line) for name, line in header.arguments.items()}
        arguments = {name: argument for name, (_, argument) in declared.items()}
        with blaming(header.skill_place or cell.magic):
            skill = read_skill(header.skill)
        prompt = TemplatePrompt(
            home=self._registry,
            name=cell.name,
            title=cell.title,
            description=header.description or None,
            icon=cell.icon,
            examples=[values for values, _ in examples],
            skill=skill,
            template=Template(cell.magic.owner, cell.template, cell.template_line, raw=cell.raw),
            declarations={name: declaration for name, (declaration, _) in declared.items()} or None,
            globals={name: later(partial(self._look_up, name)) for name in header.globals},
        )
        try:
            refuse_dashes(prompt, arguments)
            refuse_undeclared(prompt, arguments, self._has)
            slips += [*tag_slips(prompt), *number_slips(prompt, arguments), *prompt_brace_slips(prompt, arguments)]
            for values, place in examples:
                with blaming(place):
                    prompt.check_example(values, prompt.signature())
            self._registry.add_prompt(prompt)
        except DefinitionError as error:
            places = header.globals | {name: line.place for name, line in header.arguments.items()}
            places |= {"skill(": header.skill_place or cell.magic}
            raise DefinitionError(error.problem, error.place or places.get(error.argument or "")) from None
        slips += choice_slips(cell, arguments, examples)
        return [*dict.fromkeys(map(str, slips)), *self._warnings(cell, prompt)]

    def _unquoted_names(self, cell: PromptCell) -> Iterator[DefinitionError]:
        """`Literal[min, max]` is valid Python, but nobody offers a built-in or a module as a value."""
        lines = cell.header.arguments.values()
        found = [(line.place, each) for line in lines for each in (line.type, line.default) if each]
        found += [(place, each) for values, place in cell.header.examples for each in values.values()]
        for place, expression in found:
            for name in expression.bare_values():
                is_builtin = hasattr(builtins, name) and not self._has(name)
                if is_builtin or isinstance(self._namespace.get(name), ModuleType):
                    problem = f'Text needs quotes: write "{name}". Without them, it is the object of that name.'
                    yield DefinitionError(problem, place)

    def _warnings(self, cell: PromptCell, prompt: TemplatePrompt) -> Iterator[str]:
        for name in () if cell.header.arguments else prompt.signature().arguments:
            if self._has(name) or (name in prompt.needs().called and hasattr(builtins, name)):
                owner = "the notebook" if self._has(name) else "Python"
                yield (
                    f"{name!r} is taken as an argument, though {owner} has that name too. "
                    f"To use {owner}'s, add `global {name}` and a --- line at the top of the cell."
                )

    def _refuse_used_up(self, name: str, place: Place) -> None:
        value = self._namespace.get(name)
        if isinstance(value, Iterator) and not (isinstance(value, count | cycle) or is_database(value)):
            problem = f"{name!r} is an iterator, which its first use would empty. Write {name} = list(...)."
            raise DefinitionError(problem, place)

    def _declaration(self, line: ArgumentLine) -> tuple[Any, Argument]:
        """As the prompt takes it, and as it stands now."""
        with blaming(line.place):
            check_variable(line.name)
        self._require_all([line.type, *filter(None, [line.default])], line.place)
        for name in sorted(line.type.names):
            self._refuse_used_up(name, line.place)
        with self._evaluating(line.place):
            Signature("", {line.name: self._value(line.type, line.place)})
            line.default_is_field = bool(line.default and self._is_field(line.default, line.place))
            source = line.source(in_kernel)
            declaration = evaluate(source, self._namespace, line.place)
            argument = declare(line.name, declaration)
        line.is_settled = all(each.computes_nothing and not any(map(self._has, each.names)) for each in line.declaring)
        if not line.is_settled:
            declaration = later(evaluate(f"lambda: {source}", self._namespace, line.place))
        return declaration, argument

    def _is_field(self, default: Expression, place: Place) -> bool:
        """Found out without running the default, which belongs to a request."""
        node = default.node.func if isinstance(default.node, ast.Call) else default.node
        path = ast.unparse(node)
        if not all(part.isidentifier() for part in path.split(".")) or default.is_constant or path in HEADER_NAMES:
            return False
        value = evaluate(path, self._namespace, place)
        return value is pydantic.Field or isinstance(value, FieldInfo)

    def _example(self, values: dict[str, Expression], place: Place) -> dict[str, str]:
        self._require_all(list(values.values()), place)
        with self._evaluating(place):
            return as_arguments({name: self._value(value, place) for name, value in values.items()})

    def _value(self, expression: Expression, place: Place) -> Any:
        return evaluate(expression.source(in_kernel), self._namespace, place)

    @contextmanager
    def _evaluating(self, place: Place) -> Iterator[None]:
        try:
            yield
        except DefinitionError as error:
            raise DefinitionError(f"{error.problem} {AS_TEXT}", place) from None
        except Exception as error:
            problem = f"This header line raised {type(error).__name__}: {error}. Try its expression in a Python cell."
            raise DefinitionError(f"{problem} {AS_TEXT}", place) from None

    def _has(self, name: str) -> bool:
        return name in self._namespace and name not in self._hidden

    def _require_all(self, expressions: list[Expression], place: Place) -> None:
        """A name that the notebook lacks may be text without its quotes."""
        words = {name for each in expressions for name in each.bare_values() if not self._has(name)}
        meant = _WORD.sub(lambda word: f'"{word[0]}"' if word[0] in words else word[0], place.text)
        fix = f"Text needs quotes: write `{meant.strip()}`." if meant != place.text else _IF_TEXT
        for name in sorted({name for each in expressions for name in each.names}):
            self._require(name, place, fix)

    def _require(self, name: str, place: Place, last_word: str) -> None:
        if name in self._namespace or hasattr(builtins, name):
            return
        types = ["str", "int", "float", "bool", "list", *HEADER_NAMES]
        if name in _USUAL_IMPORTS:
            fix = f"Run `from {_USUAL_IMPORTS[name]} import {name}` first."
        elif cell := self.names_of_skipped_calls.get(name):
            fix = f"It comes from a call to a model, in {cell}. To ship it, make `#| freeze` the first line there."
        elif name in ("true", "false", "none", "null"):
            fix = "A header is Python: write True, False or None."
        elif name in ("Literal", "Annotated"):
            fix = f"It takes square brackets: {name}[...]."
        elif match := nearest(name, [*types, *filter(self._has, self._namespace)]):
            fix = f"Did you mean {match!r}?"
        else:
            fix = "If it is a variable, run the cell that defines it first."
        raise DefinitionError(f"The header uses {name!r}, which the notebook lacks. {fix} {last_word}".strip(), place)

    def _look_up(self, name: str) -> Any:
        try:
            return self._namespace[name] if name in self._namespace else getattr(builtins, name)
        except AttributeError:
            raise DefinitionError(f"The notebook no longer has {name!r}. Run the cell that defines it.") from None
