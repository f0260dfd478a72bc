"""Parses a template: Jinja's grammar, the role and content tags, and a fix for each mistake."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NoReturn

from jinja2 import Environment, TemplateSyntaxError, nodes
from jinja2.lexer import TokenStream
from jinja2.parser import Parser

from ..content.files import relative_path
from ..content.media import mime_for
from ..content.parts import CONTENT_KINDS, OPTIONS, check_source
from ..content.uris import parse_uri
from ..errors import DefinitionError
from ..hints import hint, nearest
from .lexer import tokens

ROLES = ("user", "assistant")
LOOP_CONTROLS = {"break": nodes.Break, "continue": nodes.Continue}
JINJA_TAGS = ("block", "call", "extends", "filter", "for", "from", "if", "import", "include", "macro", "set", "with")
RAW_FIX = "If the braces are meant as text, put them between {% raw %} and {% endraw %}."


class ExplainedSyntaxError(TemplateSyntaxError):
    """A syntax error that already says its fix."""


@dataclass
class Parsed:
    tree: nodes.Template
    files: dict[str, tuple[str, int]] = field(default_factory=dict)
    """The literal files that its tags name, each with its type and line."""


class TemplateParser(Parser):
    def __init__(self, environment: Environment, source: str, first_line: int) -> None:
        super().__init__(environment, "")
        # An extension may filter Jinja's tokens, but cannot keep its lexer away from the text.
        self.stream = TokenStream(tokens(environment, source, first_line), None, None)
        self._files: dict[str, tuple[str, int]] = {}
        self._open: list[tuple[str, int]] = []

    def parsed(self) -> Parsed:
        tree = self.parse()
        self._check_filters(tree)
        _check_blocks(tree)
        _check_slices(tree)
        if tree.find((nodes.Break, nodes.Continue)):  # type: ignore[arg-type]
            _check_loop_controls(tree)
        for node in tree.find_all((nodes.Include, nodes.Import, nodes.FromImport)):
            # Without the context, Jinja would cache a partial's output and hide the arguments from its macros.
            node.with_context = True  # type: ignore[attr-defined]
        for call in list(tree.find_all(nodes.Call)):
            if isinstance(call.node, nodes.Name) and call.node.name in self.environment.globals:
                call.node = nodes.Filter(call.node, "or_global", [nodes.Const(call.node.name)], [], None, None)
        tree.set_environment(self.environment)
        return Parsed(tree, self._files)

    def parse_statement(self) -> nodes.Node | list[nodes.Node]:
        tag, line = self.stream.current.value, self.stream.current.lineno
        if tag in ROLES or tag in LOOP_CONTROLS:
            next(self.stream)
            if self.stream.current.type != "block_end":
                condition = f"For a condition, write {{% if CONDITION %}}{{% {tag} %}}{{% endif %}}."
                fix = "Put the message after it." if tag in ROLES else condition
                raise ExplainedSyntaxError(f"{{% {tag} %}} takes nothing. {fix}", line)
            if tag in ROLES:
                return _output(nodes.EnvironmentAttribute(f"{tag}_turn"), line)
            return LOOP_CONTROLS[tag](lineno=line)
        if tag in CONTENT_KINDS:
            try:
                return self._parse_content(next(self.stream).value, line)
            except DefinitionError as error:
                raise ExplainedSyntaxError(error.problem, line) from None
        if tag == "include" and self.stream.look().type == "indent":
            next(self.stream)
            indent = self.stream.current.value
            include = self.parse_include()  # It skips the indent, taking it for the tag's word.
            vars(include)["indent"] = indent
            return include
        self._open.append((tag, line))
        statement = super().parse_statement()
        self._open.pop()
        return statement

    def _parse_content(self, kind: str, line: int) -> nodes.Output:
        source: dict[str, nodes.Expr] = {}
        while self.stream.current.type != "block_end":
            name = "uri"
            if self.stream.current.type == "name" and self.stream.look().type == "assign":
                name = next(self.stream).value
                next(self.stream)
                if name not in ("uri", *OPTIONS):
                    raise DefinitionError(f"{kind} has no option {name!r}. {hint(name, OPTIONS, 'options')}")
            if name in source:
                raise DefinitionError(f"{kind} takes one {name}. Put a URI or a path in quotes, one to a tag.")
            source[name] = self.parse_expression()
            if self.stream.current.type in ("colon", "div"):
                raise DefinitionError(f'Put the URI or the path in quotes, as in {{% {kind} "docs://rules" %}}.')
            self.stream.skip_if("comma")
        literal = {name: text for name, node in source.items() if (text := _literal(node)) is not None}
        check_source(kind, set(source), set(literal))
        if "{{" in literal.get("file", ""):
            raise DefinitionError('Braces are not filled in a path. Write file="docs/" ~ name, within="docs".')
        if "within" in literal:
            source["within"] = nodes.Const(relative_path(literal["within"]))
        elif "file" in literal:
            path = relative_path(literal["file"])
            source["file"] = nodes.Const(path)
            self._files[path] = (literal.get("mime") or mime_for(path), line)
        if "uri" in source:
            source["uri"] = _with_slots_filled(source["uri"])
        return _output(_call("attach", [nodes.Const(kind)], [nodes.Keyword(*pair) for pair in source.items()]), line)

    def fail_unknown_tag(self, name: str, lineno: int | None = None) -> NoReturn:
        line = lineno or self.stream.current.lineno
        tag, opener = f"{{% {name} %}}", name.removeprefix("end")
        if opener == "system":
            raise ExplainedSyntaxError("MCP has no system role. Put that text in a user message: use {% user %}.", line)
        if opener in (*ROLES, *CONTENT_KINDS, *LOOP_CONTROLS):
            raise ExplainedSyntaxError(f"{{% {opener} %}} has no end tag. Remove {tag}.", line)
        if name in ("else", "elif", "end") or (name != opener and opener in (*JINJA_TAGS, "raw")):
            if len(self._open) > 1:
                inner, opened = self._open[-2]
                raise ExplainedSyntaxError(
                    f"{tag} does not fit the {inner} of line {opened}. Add {{% end{inner} %}} first.", line
                )
            raise ExplainedSyntaxError(f"{tag} belongs to no open tag. Remove it, or add the tag that opens it.", line)
        ends = [f"end{inner}" for inner, _ in self._open[:-1]]
        match = nearest(name, [*ROLES, *CONTENT_KINDS, *JINJA_TAGS, *LOOP_CONTROLS, "else", "elif", "raw", *ends])
        guess = f"Did you mean {{% {match} %}}? " if match else ""
        if self.stream.look().type == "block_end" and not name.startswith("end"):
            guess += f"To show a value, write {{{{ {name} }}}}. "
        raise ExplainedSyntaxError(f"There is no tag {tag}. {guess}{RAW_FIX}", line)

    def fail_eof(self, end_tokens: tuple[str, ...] | None = None, lineno: int | None = None) -> NoReturn:
        tag, line = self._open[-1]
        raise ExplainedSyntaxError(f"This {{% {tag} %}} is never closed. Add {{% end{tag} %}}.", line)

    def _check_filters(self, tree: nodes.Template) -> None:
        """Jinja would let one inside an `if` wait until that branch runs."""
        for node in tree.find_all((nodes.Filter, nodes.Test)):
            assert isinstance(node, nodes.Filter | nodes.Test)
            is_filter = isinstance(node, nodes.Filter)
            noun, known = ("filter", self.environment.filters) if is_filter else ("test", self.environment.tests)
            if node.name not in known:
                match = nearest(node.name, known)
                guess = f"Did you mean {match!r}? " if match else ""
                fix = f"For a function of yours, add `global {node.name}` to the header and call {node.name}(...)."
                raise ExplainedSyntaxError(f"There is no {noun} {node.name!r}. {guess}{fix}", node.lineno)


def _check_loop_controls(node: nodes.Node, in_loop: bool = False) -> None:
    """Python cannot leave a loop from another function, and a filter's text so far would be lost."""
    if isinstance(node, nodes.Break | nodes.Continue) and not in_loop:
        fix = "Put it between {% for %} and {% endfor %}, in the same template, macro, call, block or filter."
        raise ExplainedSyntaxError(f"{{% {type(node).__name__.lower()} %}} is outside a loop. {fix}", node.lineno)
    if isinstance(node, nodes.Macro | nodes.CallBlock | nodes.Block | nodes.FilterBlock):
        in_loop = False
    if isinstance(node, nodes.For):
        for each in node.body:
            _check_loop_controls(each, in_loop=True)
        for each in node.else_:
            _check_loop_controls(each, in_loop and not node.recursive)
    else:
        for each in node.iter_child_nodes():
            _check_loop_controls(each, in_loop)


def _check_blocks(tree: nodes.Template) -> None:
    """Jinja silently drops what follows `extends` outside a block."""
    extended = False
    for statement in tree.body:
        extended = extended or isinstance(statement, nodes.Extends)
        for part in _output_of(statement) if extended else ():
            text = part.data if isinstance(part, nodes.TemplateData) else "a tag"
            if text.strip():
                line = part.lineno + text[: len(text) - len(text.lstrip())].count("\n")
                raise ExplainedSyntaxError(
                    "After {% extends %}, only blocks are sent. Move this into a {% block %}.", line
                )


def _check_slices(tree: nodes.Template) -> None:
    """Jinja parses `a[:, 0]`, and cannot compile it."""
    for index in tree.find_all(nodes.Tuple):
        if any(isinstance(each, nodes.Slice) for each in index.items):
            fix = "Do it in a function of yours, and add `global` and its name to the header."
            raise ExplainedSyntaxError(f"A template can slice only one axis. {fix}", index.lineno)


def _output_of(statement: nodes.Node) -> Iterator[nodes.Node]:
    if isinstance(statement, nodes.Output):
        yield from statement.nodes
    elif isinstance(statement, nodes.Include | nodes.CallBlock):
        yield statement
    elif isinstance(statement, nodes.If | nodes.For | nodes.With | nodes.FilterBlock):
        for child in statement.iter_child_nodes():
            yield from _output_of(child)


def _literal(node: nodes.Expr) -> str | None:
    return node.value if isinstance(node, nodes.Const) and isinstance(node.value, str) else None


def _with_slots_filled(uri: nodes.Expr) -> nodes.Expr:
    if isinstance(uri, nodes.CondExpr):
        uri.expr1, uri.expr2 = _with_slots_filled(uri.expr1), uri.expr2 and _with_slots_filled(uri.expr2)
    elif (text := _literal(uri)) and (slots := parse_uri(text).variable_names):
        values = nodes.Dict([nodes.Pair(nodes.Const(slot), nodes.Name(slot, "load")) for slot in slots])
        return _call("fill_uri", [uri, values], [])
    return uri


def _call(method: str, arguments: list[Any], keywords: list[nodes.Keyword]) -> nodes.Call:
    return nodes.Call(nodes.EnvironmentAttribute(method), arguments, keywords, None, None)


def _output(value: nodes.Expr, line: int) -> nodes.Output:
    output = nodes.Output([value])
    output.set_lineno(line)
    return output
