"""What an export holds, apart from the form that it is written in. It needs no kernel."""

import keyword
import re
import unicodedata
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

from ..clients.settings import not_inherited
from ..runtime.catalog.tools import only_reads
from ..runtime.text import Json
from .carrying.carrier import CarriedFiles
from .definitions import Definitions
from .report import ExportReport
from .shared_process import ProcessUse
from .verification.transcript import Transcript
from .writing.libraries import python_range
from .writing.notebook_code import NotebookCode
from .writing.requirements import Requirements, seen_from
from .writing.skills import NotebookSkills

_PACKAGES_OWN = {"create_app", "files", "kit", "main", "_package", "_runtime", "__init__", "__main__"}


@dataclass(frozen=True)
class Variable:
    """Of the environment."""

    name: str
    is_required: bool
    is_secret: bool


@dataclass(kw_only=True, eq=False)
class NotebookContents:
    name: str
    """Empty if the kernel did not know it."""
    folder: Path
    server_name: str | None
    version: str
    render_seconds: float
    code: NotebookCode
    places: dict[int, str]
    """Where each statement is in the notebook, by its first line in the code's source."""
    requirements: Requirements
    process_use: ProcessUse
    variables: list[Variable]
    prompts: list[Json]
    """As listed, less those of a refresh function, which change."""
    tools: list[Json]
    skills: NotebookSkills | None
    """For a plugin."""
    refreshes: bool
    definitions: Definitions
    transcript: Transcript
    carried: CarriedFiles | None
    """None for a form that finds its files where they are."""
    report: ExportReport


@dataclass
class ExportContents:
    notebooks: list[NotebookContents]
    path: Path
    thin: bool = False
    dropped: set[Path] = field(default_factory=set)
    """Files that were read, but proved not to be the server's own."""

    @property
    def first(self) -> NotebookContents:
        return self.notebooks[0]

    @cached_property
    def modules(self) -> dict[str, NotebookContents]:
        found: dict[str, NotebookContents] = {}
        for notebook in self.notebooks:
            name = identifier(Path(notebook.name).stem) or "notebook"
            while name.lower() in {*_PACKAGES_OWN, *map(str.lower, found)} or keyword.iskeyword(name):
                name += "_"
            found[name] = notebook
        return found

    def label(self, notebook: NotebookContents) -> str:
        """How a message names it among the others."""
        return seen_from(self.first.folder, notebook.folder / notebook.name)

    @property
    def notebook_names(self) -> list[str]:
        """Each is empty if its kernel did not know it."""
        return [self.label(each) if each.name else "" for each in self.notebooks]

    @property
    def packages(self) -> list[str]:
        return sorted({name for each in self.notebooks for name in each.requirements.packages}, key=str.lower)

    @property
    def python(self) -> str:
        return python_range(demand for each in self.notebooks for demand in each.requirements.python)

    @property
    def variables(self) -> list[Variable]:
        """Less those such as HOME, which every client passes on."""
        found = [each for notebook in self.notebooks for each in notebook.variables]
        required = {each.name for each in found if each.is_required}
        secret = {each.name for each in found if each.is_secret}
        names = not_inherited({each.name for each in found})
        return [Variable(name, name in required, name in secret) for name in sorted(names)]

    @property
    def may_write(self) -> bool:
        return not all(map(only_reads, self.listed("tools")))

    def listed(self, key: Literal["prompts", "tools"]) -> list[Json]:
        by_name = {each["name"]: each for notebook in reversed(self.notebooks) for each in getattr(notebook, key)}
        return [by_name[name] for name in sorted(by_name)]


def identifier(name: str) -> str:
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return re.sub(r"\W|^(?=\d)", "_", plain)
