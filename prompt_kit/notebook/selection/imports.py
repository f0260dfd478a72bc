"""The modules that some code imports, with those that its local modules import in turn."""

import ast
import importlib.util
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ...runtime.content.files import NOTEBOOK_FOLDER
from ..tracking.modules import in_own_project, is_local_file, package_of
from .environment import Environment
from .magics import parse_quietly
from .steps import last_name


@dataclass
class Imports:
    packages: set[str] = field(default_factory=set)
    """Every top-level name, be it of the standard library, installed, local or missing."""
    modules: set[str] = field(default_factory=set)
    """The dotted names. That of `from a import b` is `a.b`, be it a module or not."""
    local: dict[str, Path] = field(default_factory=dict)
    """The author's own among them, each with its file or folder."""
    late: dict[str, str] = field(default_factory=dict)
    """The local modules that are imported inside a function, each with the module that does so, or "" for the notebook.
    A local module's import of prompt_kit counts too."""
    modules_use_kit: bool = False
    sources: list[ast.AST] = field(default_factory=list)
    """The code itself, and that of its local modules."""
    nodes: list[ast.AST] = field(default_factory=list)
    """Every node of those."""

    @cached_property
    def words(self) -> set[str]:
        """The names and attributes in it."""
        return set(map(last_name, self.nodes))

    @cached_property
    def environment(self) -> Environment:
        return Environment(self.nodes)

    @property
    def libraries(self) -> set[str]:
        return self.packages - self.local.keys() - sys.stdlib_module_names - {"prompt_kit"}


def imports_of(code: Iterable[ast.AST], modules: Iterable[str] = ()) -> Imports:
    found, wanted = Imports(), set(modules)
    sources = [("", list(code))]
    while sources:
        holder, statements = sources.pop()
        found.sources += statements
        nodes = [node for each in statements for node in ast.walk(each)]
        found.nodes += nodes
        found.modules.update(name for node in nodes for name in _modules_in(node))
        wanted.update(map(package_of, found.modules))
        for module in wanted - found.packages:
            found.packages.add(module)
            if module not in sys.stdlib_module_names | {"prompt_kit", "__main__"} and (place := _local_place(module)):
                found.local[module] = place
                sources += [(module, each) for each in _loaded_sources(module, place)]
        found.modules_use_kit |= bool(holder) and any("prompt_kit" in _packages_in(node) for node in nodes)
        own = {*found.local, *(["prompt_kit"] if holder else [])}
        found.late |= dict.fromkeys(own.intersection(_imported_late(nodes, holder)) if own else (), holder)
    return found


def _imported_late(nodes: list[ast.AST], holder: str) -> Iterator[str]:
    for function in (each for each in nodes if isinstance(each, ast.FunctionDef | ast.AsyncFunctionDef)):
        for node in ast.walk(function):
            yield from [holder] if getattr(node, "level", 0) else _packages_in(node)


def _packages_in(node: ast.AST) -> list[str]:
    return list(map(package_of, _modules_in(node)))


def _modules_in(node: ast.AST) -> list[str]:
    match node:
        case ast.Import():
            return [alias.name for alias in node.names]
        case ast.ImportFrom(module=str(module), level=0):
            return [f"{module}.{alias.name}" for alias in node.names]
        case ast.Call(
            func=ast.Name("__import__") | ast.Attribute(attr="import_module"), args=[ast.Constant(str(name))]
        ):
            return [name]
    return []


def _local_place(module: str) -> Path | None:
    try:
        spec = importlib.util.find_spec(module)
    except (ValueError, ImportError):  # Made at run time, so it has no spec.
        return None
    places = [*(spec.submodule_search_locations or ()), *filter(None, [spec.origin])] if spec else []
    if not places:
        return None
    place = Path(places[0]).absolute()
    return place if is_local_file(str(place)) else in_own_project(place, NOTEBOOK_FOLDER.path)


def _loaded_sources(module: str, place: Path) -> list[list[ast.AST]]:
    """Of a package, only the parts that the kernel has imported."""
    parts = [each for name, each in list(sys.modules.items()) if package_of(name) == module]
    sources: list[list[ast.AST]] = []
    for file in {
        str(place / "__init__.py" if place.is_dir() else place),
        *(vars(each).get("__file__") for each in parts),
    }:
        if file and file.endswith(".py"):
            with suppress(OSError, SyntaxError, ValueError):  # Verification shows whether it loads.
                sources.append([parse_quietly(Path(file).read_bytes())])
    return sources
