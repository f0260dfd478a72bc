"""What the author's code asks of the machine: packages, modules beside the notebook, environment variables."""

import ast
import importlib.metadata
import json
import os
import sys
from dataclasses import dataclass, field
from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import InvalidVersion, Version

from ...selection.selection import Selection
from ...tracking.process import variable_of

_RUNTIME = ("jinja2", "mcp")


@dataclass
class Requirements:
    packages: list[str] = field(default_factory=list)
    local_modules: list[str] = field(default_factory=list)
    """Their files or folders, from the root."""
    import_folders: list[str] = field(default_factory=list)
    """Where the kernel found those, other than by an entry that the notebook put in `sys.path`."""
    variables: list[str] = field(default_factory=list)
    required_variables: list[str] = field(default_factory=list)
    """Those among them that the code cannot do without."""


def requirements_of(selection: Selection, root: Path, *, thin: bool) -> Requirements:
    """What a local module asks for counts too, since the server will run it."""
    imports = selection.imports
    packages = {name: bound for name, bound in _own_bounds().items() if name in _RUNTIME}
    pickled = {name for each in selection.frozen for name in each.value.modules}
    modules = (imports.libraries | (selection.packages_in_use & {"pandas"})) - {*_RUNTIME, "__main__"}
    providers = importlib.metadata.packages_distributions() if modules else {}  # Slow, and often not needed.
    for module in sorted(modules, key=lambda name: name in pickled):
        # A pickle is only sure to load with the versions that made it.
        packages |= {
            name.lower(): (_pinned if module in pickled else _bounded)(name) for name in providers.get(module, [])
        }
    on_path = {Path(entry).resolve() for entry in sys.path if entry}
    folders = {place.parent.resolve() for place in imports.local.values()} - on_path | {root.resolve()}
    return Requirements(
        sorted(packages.values(), key=str.lower) + ([the_kit()] if thin else []),
        sorted(seen_from(root, place) for place in imports.local.values()),
        sorted(seen_from(root, each) for each in folders) if imports.local else [],
        sorted(imports.variables),
        sorted(imports.environment.required - _set_out_of_sight(selection)),
    )


def _set_out_of_sight(selection: Selection) -> set[str]:
    """The variables that kept code was seen to set without naming them, as `load_dotenv()` does."""
    changes = (
        (step, variable_of(key)) for kept in selection.kept.values() for step in kept.steps for key in step.changes
    )
    return {name for step, name in changes if name and repr(name) not in ast.dump(step.own)}


def seen_from(start: Path, path: Path) -> str:
    try:
        return Path(os.path.relpath(path.resolve(), start.resolve())).as_posix()
    except ValueError:  # They are on different drives.
        return path.as_posix()


def _version(distribution: str) -> Version:
    """Less a local part such as `+cpu`, which no index has."""
    return Version(Version(importlib.metadata.version(distribution)).public)


def _pinned(distribution: str) -> str:
    return f"{distribution}=={_version(distribution)}"


def _bounded(distribution: str) -> str:
    try:
        version = _version(distribution)
    except InvalidVersion:
        return distribution
    following = version.major + 1 if version.major else f"0.{version.minor + 1}"
    return f"{distribution}>={version},<{following}"


def _own_bounds() -> dict[str, str]:
    """With the lower bound first."""
    requirements = map(Requirement, importlib.metadata.requires("prompt-kit") or [])
    return {each.name: each.name + ",".join(sorted(map(str, each.specifier), reverse=True)) for each in requirements}


def the_kit(extras: str = "") -> str:
    """By the address that it was installed from, if any: its name on an index may be someone else's."""
    origin = json.loads(importlib.metadata.distribution("prompt-kit").read_text("direct_url.json") or "{}")
    if vcs := origin.get("vcs_info"):
        return f"prompt-kit{extras} @ {vcs['vcs']}+{origin['url']}@{vcs['commit_id']}"
    return (
        f"prompt-kit{extras} @ {origin['url']}" if origin else _bounded("prompt-kit").replace("kit", f"kit{extras}", 1)
    )
