"""The layers of docs/architecture.md, held by the imports themselves."""

import ast
import graphlib
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

import prompt_kit
from prompt_kit.runtime import api

PACKAGE = Path(__file__).parents[1] / "prompt_kit"
TREES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): ast.parse(path.read_text("utf-8"))
    for path in sorted(PACKAGE.rglob("*.py"))
}
ARCHITECTURE = (Path(__file__).parents[1] / "docs/architecture.md").read_text("utf-8")
# The manual's map lists each folder below all that it may import.
TABLE = ARCHITECTURE.split("\n## ")[1]
MAP = [path.strip("/").replace("/", ".") for path in re.findall(r"^\| `([\w/]+/)` \|", TABLE, re.MULTILINE)]
COMES_WITH_MCP = {"mcp", "pydantic", "pydantic_core", "anyio", "uvicorn", "starlette", "opentelemetry", "httpx2", "jwt"}
COMES_WITH_MCP |= {"typing_extensions", "sse_starlette"}


def imports_of(module):
    """Each import as a full dotted name, wherever in the file it stands."""
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = module.split(".")[: -node.level] if node.level else []
            yield from (".".join([*base, *filter(None, [node.module]), alias.name]) for alias in node.names)


def own_imports(module):
    for name in imports_of(module):
        holder = name.rpartition(".")[0]
        yield from [each for each in (name, f"{name}.__init__", holder, f"{holder}.__init__") if each in TREES][:1]


def folder_of(module):
    return ".".join(module.split(".")[1:-1])


def test_no_import_leads_in_a_circle():
    order = graphlib.TopologicalSorter({module: set(own_imports(module)) for module in TREES}).static_order()
    assert set(order) == TREES.keys()


def test_the_map_has_every_folder():
    assert sorted(MAP) == sorted(set(map(folder_of, TREES)) - {""})


def test_the_files_that_the_manual_names_exist():
    named = set(re.findall(r"`(\w+/[\w/]+\.(?:py|toml))`", ARCHITECTURE))
    assert [path for path in named if not any((root / path).exists() for root in (PACKAGE, PACKAGE.parent))] == []


@pytest.mark.parametrize("module", [each for each in TREES if folder_of(each)])
def test_imports_point_one_way(module):
    here = folder_of(module)
    for there in filter(None, map(folder_of, own_imports(module))):
        is_within = there.startswith(f"{here}.") or here.startswith(f"{there}.")
        assert is_within or MAP.index(there) <= MAP.index(here), there
    for name in imports_of(module):
        top = name.partition(".")[0]
        if top == "fastmcp":
            assert module.endswith("fastmcp_provider")  # Only a caller that holds a FastMCP server gets this far.
        elif here.startswith("runtime"):
            assert top in sys.stdlib_module_names | COMES_WITH_MCP | {"jinja2"} or name.startswith("prompt_kit.runtime")
        elif top in ("IPython", "ipywidgets", "ipykernel", "traitlets"):
            assert here in ("interface.views.widgets", "interface.ipython", "interface.headless"), name


def test_no_two_classes_share_a_name():
    names = Counter(node.name for tree in TREES.values() for node in tree.body if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1 and not name.startswith("_")] == []


def test_other_libraries_private_parts_are_used_only_where_the_manual_says():
    nodes = [(module, node) for module, tree in TREES.items() for node in ast.walk(tree)]
    own = {getattr(node, "name", None) for _, node in nodes}
    own |= {
        getattr(node, "attr", getattr(node, "id", None))
        for _, node in nodes
        if type(getattr(node, "ctx", 0)) is ast.Store
    }
    documented = {"_current_frames", "_exit", "_getframe"}
    users = {
        module.removeprefix("prompt_kit.").replace(".", "/") + ".py"
        for module, node in nodes
        if isinstance(node, ast.Attribute) and re.match("_[a-z]", node.attr) and node.attr not in own | documented
    }
    listed = ARCHITECTURE.partition("## Other libraries' private parts")[2].partition("\n## ")[0]
    assert users
    assert [path for path in users if f"`{path}`" not in listed] == []


@pytest.mark.parametrize(
    ("code", "heavy"),
    [
        ("from prompt_kit import kit", {"IPython", "ipywidgets", "nbformat", "prompt_kit.interface.views"}),
        ("from prompt_kit.cli import main; main(['--help'])", {"mcp", "jinja2", "pydantic", "IPython", "nbformat"}),
    ],
)
def test_what_is_not_needed_is_not_loaded(code, heavy):
    code += f"; import sys; print(sorted({heavy} & set(sys.modules)))"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.splitlines()[-1] == "[]"


def test_an_export_offers_the_names_that_the_package_does():
    assert prompt_kit.__all__ == api.__all__
    assert [name for name in api.__all__ if getattr(prompt_kit, name) is not getattr(api, name)] == []
