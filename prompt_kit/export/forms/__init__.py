"""The forms that an export is written in. Each turns its contents into files, and names where they go."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..contents import ExportContents
from ..targets.archive import ArchiveTarget
from ..targets.folder import FolderTarget
from ..targets.module import ModuleTarget
from ..targets.target import Target
from ..writing.module import Written
from .file import write_file
from .manifests import write_bundle, write_plugin
from .package import write_package


@dataclass(frozen=True)
class ExportForm:
    write: Callable[[ExportContents], Written]
    target: Callable[[Path], Target]


FORMS = {
    "file": ExportForm(write_file, ModuleTarget),
    "package": ExportForm(write_package, FolderTarget),
    "plugin": ExportForm(write_plugin, FolderTarget),
    "bundle": ExportForm(write_bundle, ArchiveTarget),
}
