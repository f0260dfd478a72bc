"""Whether an export's code could settle a value by chance as it starts."""

import ast
import sys

from ..requirements import imported_by
from ..selection import Selection

_DRAWING_MODULES = {"datetime", "random", "secrets", "time", "uuid"}
_STEADY_MODULES = (sys.stdlib_module_names - _DRAWING_MODULES) | {"prompt_kit"}
_HASHING = {"frozenset", "hash", "set"}  # A set's order differs from one process to the next.


def may_draw(selection: Selection) -> bool:
    """A wrong "no" can only turn a warning into a refusal."""
    return any(_draws(node) for statement in selection.code for node in ast.walk(statement.node))


def _draws(node: ast.AST) -> bool:
    if isinstance(node, ast.Name):
        return node.id in _HASHING
    return isinstance(node, ast.Set | ast.SetComp) or not _STEADY_MODULES.issuperset(imported_by(node))
