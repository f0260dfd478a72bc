"""The environment variables that code reads, as far as its source spells out their names."""

import ast
import re

_USUAL_NAME = re.compile(r"[A-Z][A-Z0-9_]*")


def variables_read(nodes: list[ast.AST]) -> set[str]:
    """`nodes` holds every node of one module."""
    aliases = {node.asname: node.name for node in nodes if isinstance(node, ast.alias) and node.asname}
    keys = [key for node in nodes if (key := _key_read(node, aliases))]
    if not keys:
        return set()
    # Scopes are not told apart here, so a text that looks like no variable's name belongs to some other `name`.
    texts = {name: list(filter(_USUAL_NAME.fullmatch, each)) for name, each in _texts_by_name(nodes).items()}
    return {text for key in keys for text in (texts.get(key.id, []) if isinstance(key, ast.Name) else _texts(key))}


def _key_read(node: ast.AST, aliases: dict[str, str]) -> ast.expr | None:
    match node:
        case (
            ast.Subscript(value=reader, slice=key, ctx=ast.Load())
            | ast.Compare(left=key, ops=[ast.In() | ast.NotIn()], comparators=[reader])
            | ast.Call(func=ast.Attribute(value=reader, attr="get" | "setdefault" | "pop"), args=[key, *_])
        ):
            wanted = "environ"
        case ast.Call(func=reader, args=[key, *_]) | ast.Call(func=reader, keywords=[ast.keyword("key", key), *_]):
            wanted = "getenv"
        case _:
            return None
    name = getattr(reader, "id", None) or getattr(reader, "attr", "")
    return key if aliases.get(name, name) == wanted else None


def _texts_by_name(nodes: list[ast.AST]) -> dict[str, list[str]]:
    """From `NAME = "A"` and `for name in ("A", "B")`."""
    texts: dict[str, list[str]] = {}
    for node in nodes:
        match node:
            case ast.Assign(targets=[ast.Name(name)], value=ast.Constant() as value):
                texts.setdefault(name, []).extend(_texts(value))
            case ast.For(target=ast.Name(name), iter=items) | ast.comprehension(target=ast.Name(name), iter=items):
                texts.setdefault(name, []).extend(text for each in getattr(items, "elts", ()) for text in _texts(each))
    return texts


def _texts(node: ast.expr) -> list[str]:
    return [node.value] if isinstance(node, ast.Constant) and isinstance(node.value, str) else []
