"""A Python project that stands alone."""

import posixpath
from functools import partial
from pathlib import Path

from ...clients.processes import typed
from ...notebook.syntax.literals import inline, toml_string
from ...runtime.content.files import RECORD
from ..contents import ExportContents, NotebookContents, identifier
from ..writing.header import PACKAGE_FORMAT
from ..writing.module import Written, docstring, inside, notebook_module, runtime_files
from ..writing.requirements import seen_from
from .names import checked_name, checked_version, package_name
from .readme import SEE_README, package_installing, readme, summary

_INIT = """\
{docstring}

from typing import Any

from ._runtime.package import Package

_package = Package(
    __name__,
    __file__,
    name={name},
    root={root},
    notebooks={{{notebooks}}},
    needs=[{needs}],{may_write}
)
main = _package.main
create_app = _package.create_app


def __getattr__(name: str) -> Any:
    \"""`kit` is the collection. The notebooks' code runs when it is first asked for.\"""
    if name != "kit":
        raise AttributeError(f"module {{__name__!r}} has no attribute {{name!r}}")
    return _package.load().kit
"""
_MAIN = 'from . import main\n\nif __name__ == "__main__":\n    main()\n'
_GITIGNORE = "# The server needs these, whatever else the repository ignores.\n!/files/\n!/files/**\n__pycache__/\n"
_PYPROJECT = """\
[build-system]
requires = ["hatchling>=1.27,<2"]
build-backend = "hatchling.build"

[project]
name = {name}
version = {version}
description = {description}
readme = "README.md"
requires-python = {python}
dependencies = {dependencies}

[project.scripts]
{name} = "{module}:main"

[tool.hatch.metadata]
allow-direct-references = true

[tool.hatch.build]
ignore-vcs = true
packages = ["src/{module}"]

[tool.hatch.build.targets.sdist]
packages = []
only-include = ["src/{module}"]

[tool.uv]
# Without this, uvx would keep running an earlier export of this folder.
cache-keys = [{{ file = "pyproject.toml" }}, {{ file = "{record}" }}]

[tool.ruff]
line-length = 120
lint.ignore = ["E402"]

[tool.prompt-kit]
format = {format}
notebooks = {notebooks}
environment = {environment}
required = {required}
"""


def write_package(contents: ExportContents, installing: str | None = None) -> Written:
    """`installing` is that part of the README, for a form that is built on this one."""
    name = checked_name(contents)
    module = identifier(name)
    texts = {
        "pyproject.toml": _pyproject(contents, name, module),
        "README.md": readme(contents, name, installing or package_installing(contents, name)),
        f"src/{module}/__init__.py": _init(contents, name),
        f"src/{module}/__main__.py": _MAIN,
        f"src/{module}/.gitignore": _GITIGNORE,
    }
    code, lines_above = inside("_runtime", runtime_files()), []
    for stem, notebook in contents.modules.items():
        placing = partial(_joined, _place_of(contents, notebook))
        code[f"{stem}.py"], above = notebook_module(notebook.code, notebook.name, placing)
        code |= inside("_runtime", notebook.code.pickles)
        lines_above.append(above)
    files = {file: text.encode(errors="replace") for file, text in texts.items()} | inside(f"src/{module}", code)
    files |= {file: path.read_bytes() for file, path in carried_files(contents).items()}
    root, originals = f"src/{module}/", {f"src/{module}": contents.first.folder}
    for notebook in contents.notebooks:
        assert notebook.carried
        originals[root + _copy_of_root(contents, notebook)] = notebook.carried.root
        for needed in sorted({notebook.folder, *(notebook.carried.named_folders if contents.may_write else ())}):
            folder = _joined(_copy_of_root(contents, notebook), seen_from(notebook.carried.root, needed))
            if folder != "files" and not any(file.startswith(f"{root}{folder}/") for file in files):
                files[f"{root}{folder}/.keep"] = b""  # Neither Git nor a wheel keeps an empty folder.
    return Written(
        files=files,
        lines_above=lines_above,
        module=module,
        copies=dict(sorted(originals.items(), reverse=True)),
        next_step=f"Run it with `uvx --from {typed(contents.path)} {name}`. {SEE_README}",
    )


def carried_files(contents: ExportContents) -> dict[str, Path]:
    """The author's files, by their names in the project."""
    root = f"src/{identifier(package_name(contents.first.server_name, contents.path))}"
    return {
        f"{root}/{_copy_of_root(contents, notebook)}/{name}": path
        for notebook in contents.notebooks
        for name, path in (notebook.carried.taken.items() if notebook.carried else ())
        if path not in contents.dropped
    }


def uses_project(contents: ExportContents) -> bool:
    return any(each.carried and each.carried.uses_project for each in contents.notebooks)


def _copy_of_root(contents: ExportContents, notebook: NotebookContents) -> str:
    """A notebook that is not under the folder that files are taken from gets a folder of its own."""
    assert contents.first.carried
    if notebook.folder.is_relative_to(contents.first.carried.root):
        return "files"
    return next(f"files/_{module}" for module, each in contents.modules.items() if each.folder == notebook.folder)


def _place_of(contents: ExportContents, notebook: NotebookContents) -> str:
    """Where the copy of its folder is, as seen from the package's modules."""
    assert notebook.carried
    return _joined(_copy_of_root(contents, notebook), seen_from(notebook.carried.root, notebook.folder))


def _joined(folder: str, name: str) -> str:
    return posixpath.normpath(f"{folder}/{name}")


def _init(contents: ExportContents, name: str) -> str:
    first = _place_of(contents, contents.first)
    places = {stem: f"/{_place_of(contents, each)}" for stem, each in contents.modules.items()}
    folders = (f"{inline(stem)}: {inline(posixpath.relpath(place, f'/{first}'))}" for stem, place in places.items())
    return _INIT.format(
        docstring=docstring(summary(contents)),
        name=inline(name),
        root=inline(first),
        notebooks=", ".join(folders),
        needs=", ".join(inline(each.name) for each in contents.variables if each.is_required),
        may_write="\n    may_write=True," if contents.may_write else "",
    )


def _pyproject(contents: ExportContents, name: str, module: str) -> str:
    return _PYPROJECT.format(
        name=toml_string(name),
        module=module,
        version=toml_string(checked_version(contents)),
        description=toml_string(summary(contents)),
        python=toml_string(contents.python),
        dependencies=_array(contents.packages),
        record=RECORD,
        format=PACKAGE_FORMAT,
        notebooks=_array(contents.notebook_names),
        environment=_array([each.name for each in contents.variables]),
        required=_array([each.name for each in contents.variables if each.is_required]),
    )


def _array(texts: list[str]) -> str:
    return "[\n" + "".join(f"  {toml_string(text)},\n" for text in texts) + "]" if texts else "[]"
