"""What the author's code asks of the machine: packages, modules beside the notebook, environment variables."""

import ast
import importlib.metadata
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from packaging.requirements import Requirement

from ...notebook.selection.selection import Selection
from ...notebook.tracking.files import name_from
from ...notebook.tracking.modules import package_of
from ...notebook.tracking.process import variable_of
from ..options import ExportOptions
from ..refusal import ExportRefused
from .libraries import PUBLISH, Installed, address_of, brought_by, requirement_for
from .settings_classes import settings_read

_RUNTIME = ("jinja2", "mcp")


@dataclass(kw_only=True)
class Requirements:
    libraries: dict[str, bool] = field(default_factory=dict)
    """The distributions that the author's code needs, each with whether only the installed version will do."""
    packages: list[str] = field(default_factory=list)
    """What to install for those and for the runtime."""
    python: list[str] = field(default_factory=list)
    """The versions that the code and each library allow."""
    local_modules: list[str]
    """Their files or folders, from the root."""
    import_folders: list[str]
    """Where those are, however the kernel found them: an editable install is on one machine only."""
    variables: list[str]
    required_variables: list[str]
    """Those among them that the code cannot do without."""
    secret_variables: list[str]
    """Those whose type says so."""
    options: ExportOptions

    @property
    def named(self) -> set[str]:
        return {*_RUNTIME, *self.libraries}

    def adding(self, names: Iterable[str]) -> "Requirements":
        """With `packages` worked out. A library's own libraries are listed if they came from no index."""
        grown = replace(self, libraries=dict.fromkeys(names, False) | self.libraries)
        packages = {name: bound for name, bound in _own_bounds().items() if name in _RUNTIME}
        python = set(self.python)
        for name, is_addressed in sorted(brought_by(grown.named).items()):
            address = address_of(name)
            if address and self.options.stands_alone and address.partition(":")[0].endswith("file"):
                raise ExportRefused(
                    f"The server needs {name}, which was installed from {address}, where others cannot get it. "
                    f"{PUBLISH} Or put its module beside the notebook, to be shipped with your own files."
                )
            if address or name in grown.libraries:
                python.update(importlib.metadata.metadata(name).get_all("Requires-Python") or ())
                # An installer refuses two addresses for one name.
                if not is_addressed and (address or name not in _RUNTIME):
                    packages[name] = requirement_for(name, pinned=grown.libraries.get(name, False))
        listed = sorted(packages.values(), key=str.lower) + ([the_kit()] if self.options.thin else [])
        return replace(grown, packages=listed, python=sorted(python))


def requirements_of(selection: Selection, root: Path, options: ExportOptions) -> Requirements:
    """What a local module asks for counts too, since the server will run it."""
    imports, installed = selection.imports, Installed()
    wanted = (imports.libraries | (selection.packages_in_use & {"pandas"})) - {*_RUNTIME, "__main__"}
    # A pickle is only sure to load with the versions that made it.
    pickled = wanted.intersection(name for each in selection.frozen for name in each.value.modules)
    modules = {name for name in imports.modules if package_of(name) in wanted}
    modules |= wanted - set(map(package_of, modules))
    libraries = {name: each in pickled for each in [*modules - pickled, *pickled] for name in installed.behind(each)}
    folders = {root, *(place.parent for place in imports.local.values())}
    environment, settings = imports.environment, list(settings_read(selection, stands_alone=options.stands_alone))
    required = environment.demanded | {name for name, is_required, _ in settings if is_required}
    return Requirements(
        libraries=libraries,
        # No reading of the code could show that an older Python runs it alike.
        python=[f">=3.{sys.version_info.minor}"] if selection.code or selection.frozen else [],
        local_modules=sorted(seen_from(root, place) for place in imports.local.values()),
        import_folders=sorted({seen_from(root, each) for each in folders}) if imports.local else [],
        variables=sorted(environment.read | {name for name, _, _ in settings}),
        required_variables=sorted(required - environment.supplied - _set_out_of_sight(selection)),
        secret_variables=[name for name, _, is_secret in settings if is_secret],
        options=options,
    ).adding([])


def _set_out_of_sight(selection: Selection) -> set[str]:
    """The variables that kept code was seen to set without naming them, as `load_dotenv()` does."""
    changes = ((step, variable_of(key)) for step in selection.steps for key in step.changes)
    return {name for step, name in changes if name and repr(name) not in ast.dump(step.own)}


def seen_from(start: Path, path: Path) -> str:
    return name_from(start.resolve(), path.resolve())


def _own_bounds() -> dict[str, str]:
    """With the lower bound first."""
    requirements = map(Requirement, importlib.metadata.requires("prompt-kit") or [])
    return {each.name: each.name + ",".join(sorted(map(str, each.specifier), reverse=True)) for each in requirements}


def the_kit(extras: str = "") -> str:
    return requirement_for("prompt-kit", extras=extras)
