"""`connect`: browses another MCP server."""

import argparse
import os
import re
import shutil
import stat
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ..clients.own_programs import search_path
from ..syntax.magic_line import Parser, UsageError, split_words
from .verb import LiveOutput, Options, Output, SessionVerb, add_json

if TYPE_CHECKING:
    from ..session.session import Session

_MOST_SECONDS = min(threading.TIMEOUT_MAX, 1e9)
_SCHEME = re.compile(r"[a-z][a-z+]*:?//|https?:/?", re.IGNORECASE)
_ADDRESS = re.compile(
    r"(?://)?(?P<host>\[[\da-f:]+\]|(?:[\w-]+\.)*[\w-]*)(?P<port>:\d+)?(?P<path>[/?].*)?", re.IGNORECASE
)
_LOCAL_HOST = re.compile(r"[^.]*|\d+(?:\.\d+){3}|.*\.(?:localhost|local|internal)")
_WELL_KNOWN_HOST = re.compile(
    r"localhost|\[.*|\d+(?:\.\d+){3}|www\..+|.+\.(?:com|org|net|io|dev|ai|app|local|internal)"
)


def _declare_connect(parser: Parser, command: bool) -> None:
    parser.add_argument("--timeout", metavar="SECONDS", type=_seconds, default=30, help="for each answer (default: 30)")
    parser.add_argument("--token-from", metavar="VARIABLE", help="the environment variable with a URL's bearer token")
    add_json(parser)
    about = "an http(s) URL, or a command with its own options; those above come before it"
    parser.add_argument("server", metavar="COMMAND_OR_URL", nargs=argparse.REMAINDER, help=about)


def _seconds(word: str) -> float:
    with suppress(ValueError):
        if 0 < float(word) <= _MOST_SECONDS:
            return float(word)
    raise argparse.ArgumentTypeError(
        f"{word!r} is no time to wait. Give seconds above 0 and up to {_MOST_SECONDS:,.0f}, as in --timeout 120"
    )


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
            ("connect", *options.server),
            lambda _: Browser(connection := connect(), session.model_choice, connection.close),
            timeout=5,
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
    if not (os.path.exists(words[0]) or shutil.which(words[0], path=search_path())):  # noqa: PTH110 (It never raises.)
        if url := _url_meant(words[0]):
            raise UsageError(f"A server's URL starts with http:// or https://. Write `{url}` for `{words[0]}`.")
        if len(words) == 1:
            words = split_words(words[0]) or words  # The whole command was in quotes.
    if words[0].endswith(".py") and not _starts_by_itself(words[0]):
        return [sys.executable, *words]
    if words[0] in ("python", "python3"):
        return [sys.executable, *words[1:]]
    return words


def _starts_by_itself(script: str) -> bool:
    """Not `os.access`: on Windows, and on some mounted disks, it calls every file executable."""
    path = Path(script)
    with suppress(OSError, ValueError):
        if shutil.which(script, path=search_path()) and path.stat().st_mode & stat.S_IXUSR:
            with path.open("rb") as file:
                return file.read(2) == b"#!"
    return False


def _url_meant(word: str) -> str | None:
    """For a word that names no program, if it reads as an address."""
    scheme = _SCHEME.match(word)
    if not (address := _ADDRESS.fullmatch(word[scheme.end() if scheme else 0 :])):
        return None
    host, port, path = address["host"].lower(), address["port"] or "", address["path"] or ""
    is_below_a_domain = bool(path and re.fullmatch(r".+\.[a-z]{2,}", host) and not Path(host).exists())
    if not (port or (host and scheme) or is_below_a_domain or _WELL_KNOWN_HOST.fullmatch(host)):
        return None
    return f"{'http' if _LOCAL_HOST.fullmatch(host) else 'https'}://{host or 'localhost'}{port}{path or '/mcp'}"


CONNECT = SessionVerb(
    name="connect",
    summary="Browse and try another MCP server.",
    declare=_declare_connect,
    run=_connect,
    is_command=False,
)
