"""`connect`: browses another MCP server."""

import argparse
import os
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from ..syntax.magic_line import Parser, UsageError, split_words
from .verb import LiveOutput, Options, Output, SessionVerb, add_json

if TYPE_CHECKING:
    from ..session.session import Session


def _declare_connect(parser: Parser, command: bool) -> None:
    parser.add_argument("--timeout", metavar="SECONDS", type=float, default=30, help="for each answer (default: 30)")
    parser.add_argument("--token-from", metavar="VARIABLE", help="the environment variable with a URL's bearer token")
    add_json(parser)
    about = "an http(s) URL, or a command with its own options; those above come before it"
    parser.add_argument("server", metavar="COMMAND_OR_URL", nargs=argparse.REMAINDER, help=about)


def _connect(session: "Session", options: Options) -> Output | LiveOutput:
    from ..clients.remote import RemoteConnection
    from ..views import plain
    from ..views.widgets.browser import Browser

    server = _server_named(options.server)
    token = os.environ.get(options.token_from) if options.token_from else None
    if options.token_from and not token:
        raise UsageError(f"The environment has no {options.token_from}. Give the variable's name, not the token.")

    def connect() -> RemoteConnection:
        session.remotes.append(RemoteConnection(server, seconds=options.timeout, token=token))
        return session.remotes[-1]

    if options.live:
        return LiveOutput(
            ("connect", *options.server), lambda _: Browser(connection := connect(), connection.close), timeout=5
        )
    connection = connect()
    try:
        listing = connection.catalog()
    finally:
        connection.close()
    return Output(plain.catalog_text(listing, is_local=False), data=listing)


def _server_named(words: list[str]) -> str | list[str]:
    if not words:
        raise UsageError("Give a command or a URL, as in `%prompt connect python server.py`.")
    if words[0].lower().startswith(("http://", "https://")):
        if words[1:]:
            raise UsageError(f"Nothing can follow a URL. Put {words[1]} before it.")
        return words[0]
    if len(words) == 1 and not (Path(words[0]).exists() or shutil.which(words[0])):
        words = split_words(words[0]) or words  # The whole command was in quotes.
    if words[0].endswith(".py") and not os.access(words[0], os.X_OK):
        return [sys.executable, *words]
    return words


CONNECT = SessionVerb(
    name="connect",
    summary="Browse and try another MCP server.",
    declare=_declare_connect,
    run=_connect,
    is_command=False,
)
