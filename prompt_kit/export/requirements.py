"""What the author's code asks of the machine: packages, modules beside the notebook, environment variables."""

import ast
import importlib.metadata
import importlib.util
import json
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path

_RUNTIME = ("jinja2", "mcp")


@dataclass
class Requirements:
    packages: list[str] = field(default_factory=list)
    local_modules: list[str] = field(default_factory=list)
    variables: list[str] = field(default_factory=list)


def requirements_of(code: list[ast.AST], *, thin: bool) -> Requirements:
    nodes = [node for each in code for node in ast.walk(each)]
    found = Requirements(variables=sorted({name for node in nodes if (name := _variable_read(node))}))
    packages = {name: bound for name, bound in _own_bounds().items() if name in _RUNTIME}
    modules = {name for node in nodes for name in _imported(node)} - sys.stdlib_module_names - {"prompt_kit", *_RUNTIME}
    providers = importlib.metadata.packages_distributions() if modules else {}
    for module in sorted(modules):
        if (spec := _spec(module)) is None:
            continue  # An optional import that this machine lacks.
        installed = [name for name in providers.get(module, []) if _provides(name, module, spec.origin)]
        packages |= {name.lower(): _bounded(name) for name in installed}
        if not installed:
            found.local_modules.append(module)
    found.packages = sorted(packages.values(), key=str.lower) + ([_the_kit()] if thin else [])
    return found


def _imported(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name.partition(".")[0] for alias in node.names]
    return [node.module.partition(".")[0]] if isinstance(node, ast.ImportFrom) and node.module else []


def _spec(module: str) -> "importlib.machinery.ModuleSpec | None":
    try:
        return importlib.util.find_spec(module)
    except ValueError:  # Made at run time, so it has no spec.
        return None


def _provides(distribution: str, module: str, origin: str | None) -> bool:
    """False where a file beside the notebook hides the installed module of that name."""
    home = Path(str(importlib.metadata.distribution(distribution).locate_file(""))).resolve()
    return origin is None or Path(origin).resolve().is_relative_to(home)


def _bounded(distribution: str) -> str:
    version = importlib.metadata.version(distribution).partition("+")[0]
    major, minor = (*map(int, re.findall(r"\d+", version)), 0)[:2]
    return f"{distribution}>={version},<{major + 1 if major else f'0.{minor + 1}'}"


def _own_bounds() -> dict[str, str]:
    bounds = {}
    for requirement in importlib.metadata.requires("prompt-kit") or []:
        name, *specifiers = re.split(r"(?=[<>])|,", requirement)
        bounds[name] = name + ",".join(sorted(filter(None, specifiers), reverse=True))
    return bounds


def _the_kit() -> str:
    """By the address that it was installed from, if any: its name on an index may be someone else's."""
    origin = json.loads(importlib.metadata.distribution("prompt-kit").read_text("direct_url.json") or "{}")
    if vcs := origin.get("vcs_info"):
        return f"prompt-kit @ {vcs['vcs']}+{origin['url']}@{vcs['commit_id']}"
    return f"prompt-kit @ {origin['url']}" if origin else _bounded("prompt-kit")


def _variable_read(node: ast.AST) -> str | None:
    match node:
        case ast.Subscript(value=holder, slice=ast.Constant(value=str(name)), ctx=ast.Load()):
            return name if _is_named(holder, "environ") else None
        case ast.Compare(left=ast.Constant(value=str(name)), comparators=[holder]):
            return name if _is_named(holder, "environ") else None
        case ast.Call(func=ast.Attribute(value=holder, attr="get" | "setdefault"), args=[ast.Constant(str(name)), *_]):
            return name if _is_named(holder, "environ") else None
        case ast.Call(func=callee, args=[ast.Constant(value=str(name)), *_]):
            return name if _is_named(callee, "getenv") else None
    return None


def _is_named(node: ast.expr, name: str) -> bool:
    return name in (getattr(node, "id", None), getattr(node, "attr", None))
