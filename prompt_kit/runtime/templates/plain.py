"""Knows the templates that only put their variables into their text, and so end quickly."""

from jinja2 import nodes

_MOST_NODES = 400

# Nothing here loops, calls, assigns or multiplies, so the output is a small multiple of the input.
_PLAIN_NODES = (
    *(nodes.Output, nodes.TemplateData, nodes.Const, nodes.Name, nodes.If, nodes.CondExpr),
    *(nodes.Compare, nodes.Operand, nodes.And, nodes.Or, nodes.Not, nodes.Concat, nodes.EnvironmentAttribute),
)
_PLAIN_FILTERS = {"capitalize", "default", "fence", "length", "lower", "string", "title", "trim", "upper"}


def is_plain_template(tree: nodes.Template) -> bool:
    found = list(tree.find_all(nodes.Node))
    return len(found) <= _MOST_NODES and all(map(_is_plain_node, found))


def _is_plain_node(node: nodes.Node) -> bool:
    return node.name in _PLAIN_FILTERS if isinstance(node, nodes.Filter) else isinstance(node, _PLAIN_NODES)
