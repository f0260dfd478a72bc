"""What the author's code asks of the machine: packages, modules beside the notebook, environment variables."""

import ast
import importlib.metadata
import importlib.util
import json
import re
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from .statements import parse_quietly
from .variables import variables_read

_RUNTIME = ("jinja2", "mcp")


@dataclass
class Requirements:
    packages: list[str] = field(default_factory=list)
    local_modules: list[str] = field(default_factory=list)
    variables: list[str] = field(default_factory=list)


def requirements_of(code: list[ast.AST], *, thin: bool) -> Requirements:
    """What a local module asks for counts too, since the server will run it."""
    found = Requirements()
    packages = {name: bound for name, bound in _own_bounds().items() if name in _RUNTIME}
    providers = cache(importlib.metadata.packages_distributions)  # Slow, and often not needed.
    known, variables, sources = {*sys.stdlib_module_names, "prompt_kit", *_RUNTIME}, set(), [code]
    while sources:
        nodes = [node for each in sources.pop() for node in ast.walk(each)]
        variables |= variables_read(nodes)
        for module in {name for node in nodes for name in imported_by(node)} - known:
            known.add(module)
            if (spec := _spec(module)) is None:
                continue  # An optional import that this machine lacks.
            installed = [name for name in providers().get(module, []) if _provides(name, module, spec.origin)]
            packages |= {name.lower(): _bounded(name) for name in installed}
            if not installed:
                found.local_modules.append(module)
                sources += _loaded_sources(module, spec.origin)
    found.local_modules.sort()
    found.variables = sorted(variables)
    found.packages = sorted(packages.values(), key=str.lower) + ([_the_kit()] if thin else [])
    return found


def imported_by(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name.partition(".")[0] for alias in node.names]
    if isinstance(node, ast.ImportFrom) and node.module and not node.level:
        return [node.module.partition(".")[0]]
    return []


def _loaded_sources(module: str, origin: str | None) -> list[list[ast.AST]]:
    """Of a package, only the parts that the kernel has imported."""
    parts = [each for name, each in list(sys.modules.items()) if name.partition(".")[0] == module]
    sources: list[list[ast.AST]] = []
    for file in {origin, *(getattr(each, "__file__", None) for each in parts)}:
        if file and file.endswith(".py"):
            with suppress(OSError, SyntaxError, ValueError):  # Verification shows whether it loads.
                sources.append([parse_quietly(Path(file).read_bytes())])
    return sources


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
