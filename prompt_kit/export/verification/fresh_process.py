"""The kernel's hold on a fresh process: it starts an export there, and talks to it as a client does."""

import itertools
import json
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO, Any, Self

import psutil

from ...notebook.tracking.outside import Act
from ...runtime.package import reads_utf8
from ...runtime.text import Json
from .fingerprints import Moved

START_SECONDS = 600
SPARE_SECONDS = 120
"""For a reply, beyond the limit that the server sets itself."""
_GREETING = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "prompt-kit", "version": "1"}}


@dataclass
class ProcessFailed(Exception):
    what: str
    lines: Sequence[int] = ()
    """The export's own lines that were running, outermost first."""
    missing: str | None = None
    """The name that was not defined."""
    notebook: int | None = None
    """Of several modules, the one that those lines are in."""


@dataclass
class GuardTripped(Exception):
    """A line that is not marked `#| keep` wrote or sent something, or tried to."""

    line: int
    act: Act
    subject: str
    is_done: bool


@dataclass(kw_only=True)
class Draft:
    """An export that is not in place yet, but in a temporary folder."""

    path: str
    """The module, or the folder of a package's modules."""
    beside: str
    """The folder that Python would search first."""
    root: str
    project: str
    render_seconds: float
    thin: bool = False
    guarded: list[int] = field(default_factory=list)
    """The lines that may neither write nor call a model."""
    places: list[str] = field(default_factory=list)
    """Where else than in the root the author has files."""
    modules: list[str] = field(default_factory=list)
    """The notebooks' full names, unless the file itself is the one notebook."""
    moved: Moved = ()
    hidden: list[str] = field(default_factory=list)
    """Installed modules that it must do without."""


@dataclass
class Start:
    seconds: float = 0
    durations: list[tuple[int, float]] = field(default_factory=list)
    """The slower statements, by their lines."""
    acts: list[tuple[int, Act, str]] = field(default_factory=list)
    """What it did outside its process: on which line, and to what."""


@dataclass
class FilesUsed:
    """By absolute paths."""

    from_root: list[str] = field(default_factory=list)
    opened: list[str] = field(default_factory=list)
    """Folders that were listed, too."""
    sought: list[str] = field(default_factory=list)
    """By requests, whether or not there is such a file."""
    offered: list[str] = field(default_factory=list)
    """By a `files()` source."""
    imported: list[str] = field(default_factory=list)
    modules: list[str] = field(default_factory=list)
    """The names of all that the export imported."""


def put_on_stage(stage: Path, files: dict[str, bytes]) -> None:
    for name, data in files.items():
        (stage / name).parent.mkdir(parents=True, exist_ok=True)
        (stage / name).write_bytes(data)


def starting_environment() -> dict[str, str]:
    """What the notebook has set since is not there for a server."""
    if sys.platform == "win32":
        # There psutil reads the live environment. `os.environ` is a copy of this one, so it stays as Python found it.
        import nt

        return {name.upper(): value for name, value in nt.environ.items()}
    return psutil.Process().environ()


class FreshProcess:
    """It loads its libraries at once, but none of the author's code before `start`."""

    def __init__(self, folder: Path, variables: dict[str, str] | None = None) -> None:
        as_a_server = {} if reads_utf8() else {"PYTHONUTF8": "1"}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.probe"],
            cwd=folder,
            env=starting_environment() | as_a_server | (variables or {}),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        assert self._process.stdin and self._process.stdout
        self._input = self._process.stdin
        self._lines: SimpleQueue[bytes] = SimpleQueue()
        self._ids = itertools.count()
        self._seconds = 0.0
        self._is_started = False
        threading.Thread(target=self._read, args=(self._process.stdout,), daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        with suppress(OSError):
            self._input.close()
        if failure is KeyboardInterrupt or not self._is_started:
            self._process.kill()
        # Not waited for: its own clean-up, of temporary files say, need not hold up the export.
        threading.Thread(target=self._end, daemon=True).start()

    def start(self, draft: Draft) -> Start:
        self._is_started, self._seconds = True, draft.render_seconds + SPARE_SECONDS
        self._send(asdict(draft))
        report = self._receive(START_SECONDS)
        if "forbidden" in report:
            raise GuardTripped(**report["forbidden"])
        if "failure" in report:
            raise ProcessFailed(**report["failure"])
        self.request("initialize", _GREETING)
        self._send({"jsonrpc": "2.0", "method": "notifications/initialized"})
        return Start(**report)

    def request(self, method: str, params: Json) -> Json:
        """The whole reply, with its `result` or its `error`."""
        number = next(self._ids)
        self._send({"jsonrpc": "2.0", "id": number, "method": method, "params": params})
        while (reply := self._receive(self._seconds)).get("id") != number:
            pass  # A notification.
        return reply

    def state(self, *call: Any, notebook: int = 0) -> Any:
        """What that method of `State` gives there."""
        return self.request("probe/state", {"call": call, "notebook": notebook})["result"]["value"]

    def files_used(self) -> FilesUsed:
        return FilesUsed(**self.state("files"))

    def _send(self, message: Any) -> None:
        with suppress(OSError):  # It has ended, which the wait for a reply will show.
            self._input.write(json.dumps(message).encode() + b"\n")
            self._input.flush()

    def _receive(self, seconds: float) -> Json:
        try:
            line = self._lines.get(timeout=seconds)
        except Empty:
            self._process.kill()
            raise ProcessFailed(f"gave no answer within the limit of {seconds:g} s") from None
        if not line:
            raise ProcessFailed(f"ended with exit status {self._process.wait()}")
        message: Json = json.loads(line)
        return message

    def _read(self, output: IO[bytes]) -> None:
        with output:
            for line in output:
                if line.startswith(b"{"):  # A site hook can print before the probe runs.
                    self._lines.put(line)
        self._lines.put(b"")

    def _end(self) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(5)
        self._process.kill()
        self._process.wait()
