import ast
import subprocess
import sys
from pathlib import Path

import pytest

import prompt_kit
from prompt_kit.runtime import api

PACKAGE = Path(prompt_kit.__file__).parent
LAYERS = ["runtime", "tracking", "authoring", "selection", "checks", "export", "importers", "views", "notebook", "cli"]
SOURCES = sorted(
    path.relative_to(PACKAGE) for path in PACKAGE.rglob("*.py") if path.parent != PACKAGE or path.stem == "cli"
)
COMES_WITH_MCP = {"mcp", "pydantic", "pydantic_core", "anyio", "uvicorn", "starlette"}


def imports_of(path):
    """Each import as a full dotted name, wherever in the file it stands."""
    for node in ast.walk(ast.parse((PACKAGE / path).read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = ["prompt_kit", *path.parts][: -node.level] if node.level else []
            yield from (".".join([*base, *filter(None, [node.module]), alias.name]) for alias in node.names)


@pytest.mark.parametrize("path", SOURCES, ids=str)
def test_imports_point_one_way(path):
    layer = path.parts[0].removesuffix(".py")
    for name in imports_of(path):
        top, _, rest = name.partition(".")
        if top == "prompt_kit":
            assert LAYERS.index(rest.partition(".")[0]) <= LAYERS.index(layer), name
        elif path.name == "fastmcp_provider.py" and top == "fastmcp":
            continue  # Only a caller that holds a FastMCP server gets this far.
        elif layer == "runtime":
            assert top in sys.stdlib_module_names | COMES_WITH_MCP | {"jinja2"}, name
        elif top in ("IPython", "ipywidgets", "ipykernel", "traitlets"):
            assert layer in ("views", "notebook"), name


def test_importing_the_kit_loads_no_jupyter():
    heavy = {"IPython", "ipywidgets", "nbformat", "prompt_kit.views"}
    code = f"import sys, prompt_kit; print(sorted({heavy} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "[]\n"


def test_an_export_offers_the_names_that_the_package_does():
    assert prompt_kit.__all__ == api.__all__
