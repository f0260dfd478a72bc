"""Jinja's code generator, changed so that a template's code awaits what it reads and keeps its tags.

Jinja has no hook for a name, a loop, `~` or a macro's output. This class relies on how its generator is written.
"""

from collections.abc import Iterable
from copy import copy
from typing import Any

from jinja2 import nodes
from jinja2.compiler import CodeGenerator, Frame


def _helper(name: str, *arguments: nodes.Node) -> nodes.Call:
    """A call of something on the sandbox."""
    return nodes.Call(nodes.EnvironmentAttribute(name), list(arguments), [], None, None, lineno=arguments[0].lineno)


class Compiler(CodeGenerator):
    _latest_identifier = ""
    _body_before_else: list[nodes.Node] | None = None

    def buffer(self, frame: Frame) -> None:
        frame.buffer = self.temporary_identifier()
        self.writeline(f"{frame.buffer} = environment.buffer()")

    def visit_Name(self, node: nodes.Name, frame: Frame) -> None:
        is_read = node.ctx == "load"
        self.write("environment.reached(" if is_read else "")
        super().visit_Name(node, frame)
        self.write(")" if is_read else "")

    def visit_Call(self, node: nodes.Call, frame: Frame, forward_caller: bool = False) -> None:
        if not isinstance(node.node, nodes.EnvironmentAttribute):
            super().visit_Call(node, frame, forward_caller=forward_caller)
            return
        self.write(f"environment.{node.node.name}(")  # The kit's own code needs none of the checks on a call.
        for argument in [*node.args, *node.kwargs]:
            self.visit(argument, frame)
            self.write(", ")
        self.write(")")

    def visit_Concat(self, node: nodes.Concat, frame: Frame) -> None:
        self.write("markup_join(" if frame.eval_ctx.autoescape and not frame.eval_ctx.volatile else "''.join(")
        self.visit(_helper("texts_to_join", *node.nodes), frame)
        self.write(")")

    def visit_Include(self, node: nodes.Include, frame: Frame) -> None:
        if indent := getattr(node, "indent", ""):  # The parser notes it on one that is alone on its line.
            node = copy(node)
            node.template = _helper("indented_partial", node.template, nodes.Const(indent))
        super().visit_Include(node, frame)

    def visit_For(self, node: nodes.For, frame: Frame) -> None:
        node = copy(node)
        node.iter = _helper("loop_items", node.iter)
        self._body_before_else = node.body if node.else_ else None
        super().visit_For(node, frame)

    def temporary_identifier(self) -> str:
        self._latest_identifier = super().temporary_identifier()
        return self._latest_identifier

    def blockvisit(self, body: Iterable[nodes.Node], frame: Frame) -> None:
        # Jinja notes that a loop had items at the end of a turn, so after a break or a continue it would run the else.
        if body is self._body_before_else:
            self.writeline(f"{self._latest_identifier} = 0")
        super().blockvisit(body, frame)

    def _output_child_to_const(self, node: nodes.Expr, frame: Frame, finalize: Any) -> str:
        if not isinstance(node, nodes.TemplateData | nodes.Const):
            raise nodes.Impossible  # Outside a request, nothing would limit the work.
        return super()._output_child_to_const(node, frame, finalize)

    def _output_child_pre(self, node: nodes.Expr, frame: Frame, finalize: Any) -> None:
        """In place of `str(finalize(`, which would flatten the tags. Jinja closes both brackets."""
        escapes = "context.eval_ctx.autoescape" if frame.eval_ctx.volatile else frame.eval_ctx.autoescape
        self.write(f"(environment.escaped if {escapes!s} else environment.inserted)((")
