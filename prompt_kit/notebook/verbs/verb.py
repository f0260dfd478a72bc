"""What a verb is, and what it gives."""

import argparse
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from pathlib import Path

from ...authoring.magic_line import Parser
from ...authoring.session import Session
from ...runtime.errors import KitError, RequestError
from ...runtime.text import Json, to_json
from ...views.widgets.pane import Pane
from ...views.widgets.workbench import Memory

Options = argparse.Namespace


@dataclass
class Answer:
    text: str
    html: str | None = None
    data: Json | None = None
    """For --json."""
    failed: bool = False
    aside: str = ""
    """For the person, where `text` may be piped to a file."""

    def printed(self, options: Options) -> str:
        return to_json(self.data, indent=2) if options.json else self.text


@dataclass
class Live:
    """A verb's answer where `options.live` says that widgets can be shown."""

    subject: Hashable
    """Running the same again replaces the pane."""
    build: Callable[[Memory | None], Pane]
    patience: float = 1
    """How many seconds the cell waits for the pane to fill."""


@dataclass(frozen=True, kw_only=True)
class Verb:
    name: str
    summary: str
    declare: Callable[[Parser, bool], None]
    """Adds the options. The flag says whether they are the command's, not the magic's."""
    is_command: bool = True
    is_magic: bool = True

    def parser(self, *, command: bool) -> Parser:
        parser = Parser(prog=f"{'prompt-kit' if command else '%prompt'} {self.name}", description=self.summary)
        parser.set_defaults(command=command, json=False, live=False)
        if command and isinstance(self, SessionVerb):
            parser.add_argument("notebook", metavar="NOTEBOOK", type=Path, help="run first, in a fresh kernel")
        self.declare(parser, command)
        return parser


@dataclass(frozen=True, kw_only=True)
class SessionVerb(Verb):
    """Acts on a kernel: the live one, or one that has just run the command's notebook."""

    run: Callable[[Session, Options], Answer | Live]


@dataclass(frozen=True, kw_only=True)
class FileVerb(Verb):
    """Needs no kernel."""

    run: Callable[[Options], Answer]


def error_json(error: KitError) -> str:
    """What --json prints in place of a result."""
    body = error.error.model_dump(exclude_none=True) if isinstance(error, RequestError) else {"message": str(error)}
    return to_json({"error": body}, indent=2)


def add_json(parser: Parser, command: bool = False) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def add_remedies(parser: Parser, purpose: str) -> None:
    for flag in ("--flatten", "--tools"):
        parser.add_argument(flag, action="store_true", help=f"{purpose} {flag}")
