"""What a verb is, and what it gives."""

import argparse
import glob
import math
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from ...notebook.syntax.magic_line import Parser
from ...runtime.kit_error import KitError

if TYPE_CHECKING:
    from ...notebook.session.session import Session
    from ..views.widgets.pane import Pane
    from ..views.widgets.workbench import FormState

Options = argparse.Namespace


@dataclass
class Output:
    text: str
    html: str | None = None
    """A report that scripts read from stdout has it only where `options.attended` says that a person reads."""
    data: dict[str, Any] | None = None
    """For --json."""
    failed: bool = False
    note: str = ""
    """For the person, where `text` may be piped to a file."""
    status: int = 0
    """The command's exit status, unless it failed."""

    def printed(self, options: Options) -> str:
        from ...runtime.text import encodable, to_json

        return encodable(to_json(self.data, indent=2) if options.json else self.text)


@dataclass
class LiveOutput:
    """A verb's answer where `options.live` says that widgets can be shown."""

    subject: Hashable
    """Running the same again replaces the pane."""
    build: "Callable[[FormState | None], Pane]"
    timeout: float = 1
    """How many seconds the cell waits for the pane to fill."""


class Paths(argparse.Action):
    """Expands `~` and patterns such as `*.ipynb`, which the shells of Windows leave to the program."""

    def __call__(self, parser: Any, options: Options, words: Any, *_: object) -> None:
        paths = []
        for word in map(os.path.expanduser, words):
            paths += [word] if os.path.lexists(word) else sorted(glob.glob(word)) or [word]  # noqa: PTH207
        if self.nargs == 1 and paths[1:]:
            parser.error(f"{words[0]} matches {len(paths)} files. Give one of them")
        setattr(options, self.dest, list(map(Path, paths)))


class Verb:
    name: ClassVar[str]
    summary: ClassVar[str]
    is_command = True
    is_magic = True

    def declare(self, parser: Parser) -> None:
        """Adds the options."""

    def validate(self, options: Options) -> None:
        """Raises `UsageError` for what the parser cannot see, before a notebook has run."""

    @cache  # noqa: B019 (verbs are constants, and each prompt cell reads a `show`)
    def parser(self, *, command: bool) -> Parser:
        parser = Parser(prog=f"{'prompt-kit' if command else '%prompt'} {self.name}", description=self.summary)
        parser.set_defaults(command=command, json=False, live=False, attended=False, show_partial=_unseen)
        if command and isinstance(self, SessionVerb):
            several = isinstance(self, CollectionVerb)
            about = "the notebook to run, in a fresh kernel" + ("; several make one collection" if several else "")
            parser.add_argument("notebooks", metavar="NOTEBOOK", nargs="+" if several else 1, action=Paths, help=about)
        else:
            parser.set_defaults(notebooks=[])
        self.declare(parser)
        return parser


class FileVerb(Verb, ABC):
    """Needs no kernel."""

    @abstractmethod
    def run(self, options: Options) -> Output: ...


class SessionVerb(Verb, ABC):
    """Acts on a kernel: the live one, or one that has just run the command's notebook."""

    @abstractmethod
    def run(self, session: "Session", options: Options) -> Output | LiveOutput: ...


class CollectionVerb(SessionVerb):
    """Its command can treat several notebooks as one collection."""

    @abstractmethod
    def gather(self, session: "Session", options: Options) -> Any:
        """Runs in each one's kernel. What it gives is pickled."""

    @abstractmethod
    def join(self, notebooks: dict[str, Any], options: Options) -> Output:
        """Takes those by the notebooks' names, in order."""


def _unseen(partial: Output) -> None:
    """A verb gives `options.show_partial` what it has so far, and its final output takes that one's place."""


def failure(error: KitError) -> Output:
    """What the command prints in place of a result."""
    from ...runtime.errors import RequestError
    from ...runtime.text import encodable

    body = error.error.model_dump(exclude_none=True) if isinstance(error, RequestError) else {"message": str(error)}
    return Output("", data={"error": body}, failed=True, note=encodable(error.explain()))


def add_json(parser: Parser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def add_remedies(parser: Parser, purpose: str) -> None:
    for flag in ("--flatten", "--tools"):
        parser.add_argument(flag, action="store_true", help=f"{purpose} {flag}")


def number(kind: type[int] | type[float], lowest: float, highest: float = math.inf) -> Callable[[str], float]:
    def read(word: str) -> float:
        with suppress(ValueError):
            if lowest <= (value := kind(word)) <= highest and math.isfinite(value):
                return value
        span = f"from {lowest:,} " + ("up" if highest == math.inf else f"to {highest:,}")
        raise argparse.ArgumentTypeError(f"{word!r} is not a {'whole ' if kind is int else ''}number {span}")

    return read
