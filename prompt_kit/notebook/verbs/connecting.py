"""The verbs that join a live kernel to other programs: `serve`, `connect` and `stop`."""

import argparse
import os
import shutil
import sys
from pathlib import Path

from ...authoring.magic_line import Parser, UsageError, split_words
from ...authoring.remote import RemotePeer
from ...authoring.serving import LiveServer
from ...authoring.session import Session
from ...views import plain
from ...views.widgets.browser import Browser
from .verb import Answer, Live, Options, SessionVerb, add_json


def _declare_serve(parser: Parser, command: bool) -> None:
    parser.add_argument("--port", metavar="N", type=int, help="default: the first that is free, from 8765 on")


def _serve(session: Session, options: Options) -> Answer:
    if not 0 <= (options.port or 0) < 2**16:
        raise UsageError(f"{options.port} is not a port. Give one from 1024 to 65535.")
    old = session.live_server
    if not old or options.port not in (None, 0, old.port):
        session.live_server = LiveServer(session.kit, session.context_settings, options.port)
        if old:
            old.stop()
    assert session.live_server
    token = " Clients must send PROMPT_KIT_TOKEN as a bearer token." if session.live_server.needs_token else ""
    return Answer(
        f"Serving the live collection at {session.live_server.url}{token and '.'}{token}\n"
        "Give a client that URL. Each cell that you run reaches it at once. `%prompt stop` ends this."
    )


def _stop(session: Session, options: Options) -> Answer:
    server, session.live_server = session.live_server, None
    remotes = [each for each in session.remotes if each.is_open]
    for each in remotes:
        each.close()
    session.remotes.clear()
    if server:
        server.stop()
    done = [
        *([f"Stopped serving at {server.url}"] if server else []),
        *(f"Disconnected from {each.title}" for each in remotes),
    ]
    return Answer("\n".join(done) or "Nothing is being served, and no server is connected.")


def _declare_connect(parser: Parser, command: bool) -> None:
    parser.add_argument("--timeout", metavar="SECONDS", type=float, default=30, help="for each answer (default: 30)")
    parser.add_argument("--token-from", metavar="VARIABLE", help="the environment variable with a URL's bearer token")
    add_json(parser)
    about = "an http(s) URL, or a command with its own options; those above come before it"
    parser.add_argument("server", metavar="COMMAND_OR_URL", nargs=argparse.REMAINDER, help=about)


def _connect(session: Session, options: Options) -> Answer | Live:
    server = _server_named(options.server)
    token = os.environ.get(options.token_from) if options.token_from else None
    if options.token_from and not token:
        raise UsageError(f"The environment has no {options.token_from}. Give the variable's name, not the token.")

    def connect() -> RemotePeer:
        session.remotes.append(RemotePeer(server, seconds=options.timeout, token=token))
        return session.remotes[-1]

    if options.live:
        return Live(("connect", *options.server), lambda _: Browser(peer := connect(), peer.close), patience=5)
    peer = connect()
    try:
        listing = peer.catalogue()
    finally:
        peer.close()
    return Answer(plain.catalogue_text(listing, is_local=False), data=listing)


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


SERVE = SessionVerb(
    name="serve",
    summary="Serve the live collection on loopback HTTP.",
    declare=_declare_serve,
    run=_serve,
    is_command=False,
)
STOP = SessionVerb(
    name="stop",
    summary="Stop serving, and close any connections.",
    declare=lambda *_: None,
    run=_stop,
    is_command=False,
)
CONNECT = SessionVerb(
    name="connect",
    summary="Browse and try another MCP server.",
    declare=_declare_connect,
    run=_connect,
    is_command=False,
)
