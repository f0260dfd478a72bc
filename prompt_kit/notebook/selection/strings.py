"""The notebook's names that code reaches through a string, as in `df.query("n > @LIMIT")` or `list["Item"]`."""

import ast
import re
import sys
from collections.abc import Iterator

SUBCLASSES = "the subclasses"
"""Followed like a variable: defining a class changes what `__subclasses__()` gives."""

_WORD = re.compile(r"[^\W\d]\w*")
_ANYWHERE = re.compile(r"(?<![\w.])@([^\W\d]\w*)")
_IN_FORMULA = re.compile(r"([^\W\d]\w*)[.(]")
_SQL = re.compile(r"(?is)\bselect\b.*\bfrom\b|^\s*(from|describe|summarize|pivot)\s")
_EVALUATING = {"eval", "exec", "evaluate", "ForwardRef", "TypeVar", "TypeAdapter"}
_GENERIC = re.compile(r"list|dict|set|frozenset|tuple|type|Optional|Union|List|Dict|Set|Tuple|Type|Sequence|Mapping")


def names_in_strings(statement: ast.AST, known: set[str], tables: set[str]) -> set[str]:
    """`known` holds every name that the notebook binds. SQL can name one of its `tables`."""
    found: set[str] = set()
    for node in ast.walk(statement):
        match node:
            case ast.Constant(value=str(text)):
                found.update(_ANYWHERE.findall(text), _IN_FORMULA.findall(text) if "~" in text else ())
            case ast.Attribute(attr="__subclasses__"):
                found.add(SUBCLASSES)
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)) if name in _EVALUATING:
                found.update(_words(node))
            case ast.Subscript(value=ast.Name(id=name) | ast.Attribute(attr=name)) if _GENERIC.fullmatch(name):
                found.update(_words(node.slice))
            case ast.AnnAssign(annotation=ast.Constant() as quoted) | ast.FunctionDef(returns=ast.Constant() as quoted):
                found.update(_words(quoted))
    if tables and {"duckdb", "pandasql", "polars"} & sys.modules.keys() and _SQL.search(" ".join(_texts(statement))):
        found |= tables.intersection(_words(statement))
    if computes_names(statement):
        # The name may be put together, as in globals()["style_" + kind].
        words = set(_words(statement))
        starts, ends = (tuple(word for word in words if word[edge] == "_" != word) for edge in (-1, 0))
        found |= words | {name for name in known if name.startswith(starts) or name.endswith(ends)}
    return found & known | found & {SUBCLASSES}


def computes_names(statement: ast.AST) -> str | None:
    """The function through which it can look up any name, if there is one."""
    for node in ast.walk(statement):
        match node:
            case ast.Call(func=ast.Name(id="globals")):
                return "globals()"
            case ast.Call(func=ast.Name(id="eval" | "exec" as name), args=[text]) if type(text) is not ast.Constant:
                return f"{name}()"
    return None


def star_names(node: ast.AST) -> set[str]:
    modules = [sys.modules.get(each.module or "") for each in ast.walk(node) if isinstance(each, ast.ImportFrom)]
    return {name for module in modules if module for name in getattr(module, "__all__", None) or vars(module)}


def _texts(node: ast.AST) -> Iterator[str]:
    return (each.value for each in ast.walk(node) if isinstance(each, ast.Constant) and isinstance(each.value, str))


def _words(node: ast.AST) -> Iterator[str]:
    return (word for text in _texts(node) for word in _WORD.findall(text))
