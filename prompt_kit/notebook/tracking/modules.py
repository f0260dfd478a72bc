"""Tells the author's own modules from installed ones, and names a module's state."""

import importlib.metadata
import inspect
import json
import re
import sys
import sysconfig
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePath
from types import FunctionType
from typing import Any
from urllib.parse import unquote

from ...runtime.content.files import NOTEBOOK_FOLDER
from ...runtime.content.literal_paths import nested_code
from .classes import attributes_of, has, is_a, members, module_of, mro

_INSTALLED = {"site-packages", "dist-packages"}
_STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))
_THE_KITS = re.compile(r"(prompt_kit|.+\._runtime_*)(\.|$)")


def package_of(module: object) -> str:
    return str(module).partition(".")[0]


def is_the_kits(module: str) -> bool:
    """In an export, the runtime has another name."""
    return bool(_THE_KITS.match(module))


def is_local(module: object) -> bool:
    """Whether this names a loaded module whose file is the author's."""
    if not isinstance(module, str) or module == "__main__" or is_the_kits(module):
        return False
    file = getattr(sys.modules.get(module), "__dict__", {}).get("__file__")
    return isinstance(file, str) and (is_local_file(file) or _is_own_copy(file, NOTEBOOK_FOLDER.path))


@cache
def _is_own_copy(file: str, folder: Path) -> bool:
    top = next((each for each in [Path(file), *Path(file).parents] if each.parent.name in _INSTALLED), None)
    return bool(top and in_own_project(top, folder))


@cache
def is_local_file(file: str) -> bool:
    path = Path(file)
    return _INSTALLED.isdisjoint(path.parts) and not path.is_relative_to(_STANDARD_LIBRARY)


@cache
def in_own_project(copy: Path, folder: Path) -> Path | None:
    """The source of a module that was installed from the project around the notebook, as if that were editable."""
    folder = folder.resolve()
    for project in [folder, *folder.parents]:
        for source in filter(Path.exists, [project / "src" / copy.name, project / copy.name]):
            for each in importlib.metadata.distributions(path=[str(copy.parent)]):
                origin = json.loads(each.read_text("direct_url.json") or "{}")
                is_from_there = "dir_info" in origin and unquote(origin["url"]) == unquote(project.as_uri())
                if is_from_there and any(file.parts[0] == copy.name for file in each.files or ()):
                    return source
    return None


def is_edited(package: str) -> bool:
    """Whether a function of this local package is no longer what its file says."""
    for name, module in list(sys.modules.items()):
        if package_of(name) == package and str(file := vars(module).get("__file__")).endswith(".py"):
            held = [*vars(module).values()]
            held += [each for kind in held if is_a(kind, type) for each in members(kind).values()]
            loaded = [each.__code__ for each in held if type(each) is FunctionType]
            with suppress(OSError, SyntaxError, ValueError):  # Verification shows whether it loads.
                written = list(nested_code(compile(Path(str(file)).read_bytes(), str(file), "exec", dont_inherit=True)))
                if any(code.co_filename == file and code not in written for code in loaded):
                    return True
    return False


def is_authors(value: Any) -> bool:
    """For a class or a function."""
    module = module_of(value) if is_a(value, type) else getattr(value, "__module__", None)
    return module == "__main__" or is_local(module)


def is_text(value: object) -> bool:
    return type(value) is str or (is_a(value, PurePath) and not is_authors(type(value)))


def inherited(value: object, name: str) -> Any:
    """An attribute as it would be if the author's classes overrode nothing."""
    for base in mro(type(value)):
        if name in members(base) and not is_authors(base):
            member = members(base)[name]
            return member.__get__(value) if has(type(member), "__get__") else member
    return attributes_of(value)[name]


def module_key(module: str) -> str:
    """State that is no variable is followed like one, under a name that no variable can have."""
    return f"module {module}"


def is_importing() -> bool:
    """Whether this thread is inside an import. Only the name of importlib's own function tells."""
    frame = inspect.currentframe()
    while frame and frame.f_code.co_name != "_find_and_load":
        frame = frame.f_back
    return frame is not None
