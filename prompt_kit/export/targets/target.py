"""What every place for an export can do."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from ..refusal import ExportRefused

Files = dict[str, bytes]
"""By their names in the export, with / between the parts."""


@dataclass
class Target(ABC):
    path: Path

    @abstractmethod
    def refuse_bad_path(self) -> None: ...

    @abstractmethod
    def refuse_foreign(self, files: Files | None = None) -> None:
        """Refuses if writing would lose someone's work. It is asked early too, when the files are not yet known."""

    @abstractmethod
    def displaced(self, files: Files) -> str | None:
        """A warning, if what is there came from a notebook that these files do not come from."""

    @abstractmethod
    def is_current(self, files: Files) -> bool: ...

    @abstractmethod
    def write(self, files: Files) -> None: ...

    def refuse_stale(self, files: Files) -> None:
        if not self.is_current(files):
            state = "is not what this notebook gives now" if self.path.exists() else "does not exist"
            raise ExportRefused(f"{self.path.name} is stale: it {state}. Export it again, without --check.")


def as_written(data: bytes) -> bytes:
    """Whatever Git or an editor has done to its line endings and its start."""
    return data.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
