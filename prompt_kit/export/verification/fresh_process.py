"""The kernel's hold on a fresh process."""

import json
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO, Any, Self

import psutil

from .witness import Answer

START_SECONDS = 120


@dataclass(frozen=True)
class Draft:
    path: Path
    """Where it will be."""
    source: str
    """Without the lines that serve."""
    thin: bool


@dataclass
class ProcessFailed(Exception):
    what: str
    lines: tuple[str, ...] = ()
    """The export's own lines that were running, outermost first."""


def starting_environment() -> dict[str, str]:
    """What the notebook has set since is not there for a server."""
    return psutil.Process().environ()


class FreshProcess:
    """It loads its libraries at once, but none of the author's code before `start`."""

    def __init__(self, folder: Path) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.probe"],
            cwd=folder,
            env={name: value for name, value in starting_environment().items() if name != "PROMPT_KIT_ROOT"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        assert self._process.stdin and self._process.stdout
        self._input = self._process.stdin
        self._lines: SimpleQueue[bytes] = SimpleQueue()
        threading.Thread(target=self._read, args=(self._process.stdout,), daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        with suppress(OSError):
            self._input.close()
        if failure is KeyboardInterrupt:
            self._process.kill()
        # Not waited for: its own clean-up, of temporary files say, need not hold up the export.
        threading.Thread(target=self._end, daemon=True).start()

    def start(self, draft: Draft) -> list[tuple[str, str]]:
        """Gives the kind and name of each of its definitions."""
        self._send([str(draft.path), draft.source, draft.thin])
        reply = self._receive(START_SECONDS)
        if failure := reply.get("failure"):
            raise ProcessFailed(f"raised {failure['error']}", tuple(failure["lines"]))
        return [(kind, name) for kind, name in reply["definitions"]]

    def answers(self, questions: list[list[Any]], seconds_each: float) -> Iterator[Answer]:
        self._send(questions)
        for _ in questions:
            yield Answer(*self._receive(seconds_each + START_SECONDS))

    def _send(self, message: Any) -> None:
        with suppress(OSError):  # It has ended, which the wait for a reply will show.
            self._input.write(json.dumps(message).encode() + b"\n")
            self._input.flush()

    def _receive(self, seconds: float) -> Any:
        try:
            line = self._lines.get(timeout=seconds)
        except Empty:
            self._process.kill()
            raise ProcessFailed(f"gave no answer within the limit of {seconds:g} s") from None
        if not line:
            raise ProcessFailed(f"ended with exit status {self._process.wait()}")
        return json.loads(line)

    def _read(self, output: IO[bytes]) -> None:
        with output:
            for line in output:
                if line.startswith((b"{", b"[")):  # A site hook can print before the probe runs.
                    self._lines.put(line)
        self._lines.put(b"")

    def _end(self) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(5)
        self._process.kill()
        self._process.wait()
