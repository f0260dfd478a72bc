"""Finds the names that a template and its partials need from outside, in order of first use."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from jinja2 import nodes

from ..kit_error import Place
from .template import Template

Blocks = dict[str, list[tuple[nodes.Block, Template]]]


@dataclass
class Needs:
    variables: dict[str, Place] = field(default_factory=dict)
    called: set[str] = field(default_factory=set)
    missing_partials: dict[str, Place] = field(default_factory=dict)


def needs_of(template: Template, find_partial: Callable[[str], Template | None]) -> Needs:
    needs = Needs()
    _Walk(needs, find_partial, template, {}, set()).whole({"self"})
    return needs


@dataclass
class _Walk:
    """One template. `bound` holds the names that are set on every path so far, and grows as the walk goes on."""

    needs: Needs
    find_partial: Callable[[str], Template | None]
    template: Template
    blocks: Blocks
    seen: set[tuple[str, frozenset[str], int]]
    top_level: set[str] = field(default_factory=set)

    def whole(self, bound: set[str]) -> None:
        tree = self.template.parsed.tree
        self.top_level = bound
        for block in tree.find_all(nodes.Block):
            self.blocks.setdefault(block.name, []).append((block, self.template))
        extends = tree.find(nodes.Extends)
        self.scope([each for each in tree.body if not (extends and isinstance(each, nodes.Block))], bound)
        if extends:
            self.partials(extends.template, bound, self.blocks)

    def scope(self, body: Iterable[nodes.Node], bound: set[str]) -> None:
        statements = list(body)
        # A macro runs when it is called, and so sees what its scope sets after it.
        macros = [each for each in statements if isinstance(each, nodes.Macro)]
        bound.update(macro.name for macro in macros)
        set_later = {name for each in statements for name in _targets(each)} if macros else set()
        for statement in statements:
            self.visit(statement, bound | set_later if isinstance(statement, nodes.Macro) else bound)

    def visit(self, node: nodes.Node | None, bound: set[str]) -> None:
        match node:
            case None:
                pass
            case nodes.Name(ctx="load") | nodes.NSRef():
                if node.name not in bound:
                    self.needs.variables.setdefault(node.name, self.template.place(node.lineno))
            case nodes.Name():
                bound.add(node.name)
            case nodes.Filter(name="or_global"):
                pass
            case nodes.Call(node=nodes.Name(name=name)):
                self.needs.called.add(name)
                self.scope(node.iter_child_nodes(), bound)
            case nodes.CondExpr():
                for part in (node.expr1, node.test, node.expr2):
                    self.visit(part, bound)
            case nodes.Assign():
                self.scope([node.node, node.target], bound)
            case nodes.AssignBlock() | nodes.FilterBlock() | nodes.Scope():
                self.scope(node.iter_child_nodes(exclude=("target",)), set(bound))
                self.visit(getattr(node, "target", None), bound)
            case nodes.If():
                self.branches(node, bound)
            case nodes.For():
                self.visit(node.iter, bound)
                self.scope([node.target, *filter(None, [node.test]), *node.body], bound | {"loop"})
                self.scope(node.else_, set(bound))
            case nodes.With():
                self.scope([*node.values, *node.targets, *node.body], set(bound))
            case nodes.Macro() | nodes.CallBlock():
                self.visit(getattr(node, "call", None), bound)
                self.scope([*node.args, *node.defaults, *node.body], bound | {"caller", "varargs", "kwargs"})
            case nodes.Block():
                self.block(node, bound if node.scoped else self.top_level)
            case nodes.Include() | nodes.Import() | nodes.FromImport():
                self.visit(node.template, bound)
                self.partials(node.template, bound, {}, optional=getattr(node, "ignore_missing", False))
                bound.update(_targets(node))
            case _:
                self.scope(node.iter_child_nodes(), bound)

    def branches(self, node: nodes.If, bound: set[str]) -> None:
        outcomes = []
        for test, body in [*((each.test, each.body) for each in [node, *node.elif_]), (None, node.else_)]:
            self.visit(test, bound)
            outcome = set(bound)
            self.scope(body, outcome)
            if not _leaves_the_turn(body):
                outcomes.append(outcome)
        bound.update(set.intersection(*outcomes or [bound]))

    def block(self, node: nodes.Block, bound: set[str]) -> None:
        """The block that overrides this one, and those beneath it as far as `super()` reaches."""
        for block, template in self.blocks[node.name]:
            inner = _Walk(self.needs, self.find_partial, template, self.blocks, self.seen, self.top_level)
            inner.scope(block.body, bound | {"super"})
            if all(name.name != "super" for name in block.find_all(nodes.Name)):
                break

    def partials(self, choice: nodes.Expr, bound: set[str], blocks: Blocks, *, optional: bool = False) -> None:
        names = _partial_names(choice)
        found = {name: partial for name in names if (partial := self.find_partial(name))}
        if not optional and not (found and isinstance(choice, nodes.List | nodes.Tuple)):
            for name in names:
                if name not in found:
                    self.needs.missing_partials.setdefault(name, self.template.place(choice.lineno))
        for name, partial in found.items():
            visit = (name, frozenset(bound), id(blocks) if blocks else 0)
            if visit not in self.seen:
                self.seen.add(visit)
                _Walk(self.needs, self.find_partial, partial, blocks, self.seen).whole(set(bound))


def _leaves_the_turn(body: list[nodes.Node]) -> bool:
    """Whether every path through it meets a break or a continue, so that what follows never runs after it."""
    return any(
        all(map(_leaves_the_turn, [each.body, *(branch.body for branch in each.elif_), each.else_]))
        if isinstance(each, nodes.If)
        else isinstance(each, nodes.Break | nodes.Continue)
        for each in body
    )


def _partial_names(choice: nodes.Node | None) -> list[str]:
    match choice:
        case nodes.Const(value=str(name)):
            return [name]
        case nodes.CondExpr():
            return _partial_names(choice.expr1) + _partial_names(choice.expr2)
        case nodes.List() | nodes.Tuple():
            return [name for item in choice.items for name in _partial_names(item)]
    return []


def _targets(statement: nodes.Node) -> list[str]:
    match statement:
        case nodes.Assign(target=nodes.Name(name=name)) | nodes.AssignBlock(target=nodes.Name(name=name)):
            return [name]
        case nodes.Import():
            return [statement.target]
        case nodes.FromImport():
            return [name if isinstance(name, str) else name[1] for name in statement.names]
    return []
