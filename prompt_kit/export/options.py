"""What an export was asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class ExportOptions:
    path: Path
    form: str = "file"
    thin: bool = False
    force: bool = False
    check: bool = False
    """Write nothing, and refuse unless the export is as it would be written."""
    strict: bool = False
    include: Sequence[str] = ()
    only: Sequence[str] = ()
    """The prompts that become skills, if not all."""
    files_from: Path | None = None
    """A folder above the notebook's, from which a package may take files too."""
    root: Path | None = None
    """Where there are several notebooks, the folder of the first."""

    @property
    def stands_alone(self) -> bool:
        return self.form != "file"

    @property
    def is_one_script(self) -> bool:
        """Then the file that is compared with the kernel is the export itself."""
        return not (self.stands_alone or self.root)
