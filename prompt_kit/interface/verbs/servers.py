"""`serve`: the live collection on loopback HTTP. `connect`: browses another MCP server. `stop` ends both."""

import argparse
import os
import re
import shutil
import sys
from typing import TYPE_CHECKING

from ...clients.processes import search_path
from ...notebook.syntax.magic_line import Parser, UsageError, split_words
from .verb import LiveOutput, Options, Output, SessionVerb, add_json, number

if TYPE_CHECKING:
    from ...notebook.session.session import Session

_LIKE_AN_ADDRESS = re.compile(r"\w+:/|\S*:\d+(/|$)|localhost\b|[\w.-]+\.(com|org|net|io|dev|ai|app)(/|$)")


def _server_named(words: list[str]) -> str | list[str]:
    if not words:
        raise UsageError("Give a command or a URL, as in `%prompt connect python server.py`.")
    if words[0].lower().startswith(("http://", "https://")):
        if words[1:]:
            raise UsageError(f"Nothing can follow a URL. Put {words[1]} before it.")
        return words[0]
    if not (os.path.exists(words[0]) or shutil.which(words[0], path=search_path())):  # noqa: PTH110 (It never raises.)
        if _LIKE_AN_ADDRESS.match(words[0]):
            raise UsageError("A server's URL starts with http:// or https://, as in `http://localhost:8000/mcp`.")
        if len(words) == 1:
            words = split_words(words[0]) or words  # The whole command was in quotes.
    if words[0].endswith(".py") and not shutil.which(words[0], path=search_path()):
        return [sys.executable, *words]
    if words[0] in ("python", "python3"):
        return [sys.executable, *words[1:]]
    return words


class ConnectVerb(SessionVerb):
    name = "connect"
    summary = "Browse and try another MCP server."
    is_command = False

    def declare(self, parser: Parser) -> None:
        add, seconds = parser.add_argument, number(float, 0.001, 1_000_000)
        add("--timeout", metavar="SECONDS", type=seconds, default=30, help="for each answer (default: 30)")
        add("--token-from", metavar="VARIABLE", help="the environment variable with a URL's bearer token")
        add_json(parser)
        about = "an http(s) URL, or a command with its own options; those above come before it"
        add("server", metavar="COMMAND_OR_URL", nargs=argparse.REMAINDER, help=about)

    def run(self, session: "Session", options: Options) -> Output | LiveOutput:
        from ...clients.remote import RemoteConnection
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
            subject = ("connect", *options.server)
            return LiveOutput(subject, lambda _: Browser(connect(), session.model_choice), timeout=5)
        connection = connect()
        try:
            listing = connection.catalog()
        finally:
            connection.close()
        return Output(plain.catalog_text(listing, is_local=False), data=listing)


class ServeVerb(SessionVerb):
    name = "serve"
    summary = "Serve the live collection on loopback HTTP."
    is_command = False

    def declare(self, parser: Parser) -> None:
        parser.add_argument(
            "--port", metavar="N", type=number(int, 0, 65535), help="default: the first that is free, from 8765 on"
        )

    def run(self, session: "Session", options: Options) -> Output:
        from ...notebook.session.live_server import LiveServer

        old = session.live_server
        if not old or options.port not in (None, 0, old.port):
            session.live_server = LiveServer(session.kit, session.context_settings, options.port)
            if old:
                old.stop()
        assert session.live_server
        token = " Clients must send PROMPT_KIT_TOKEN as a bearer token." if session.live_server.needs_token else ""
        return Output(
            f"Serving the live collection at {session.live_server.url}{token and '.'}{token}\n"
            "Give a client that URL. Each cell that you run reaches it at once. `%prompt stop` ends this."
        )


class StopVerb(SessionVerb):
    name = "stop"
    summary = "Stop serving, and close any connections."
    is_command = False

    def run(self, session: "Session", options: Options) -> Output:
        server, remotes = session.live_server, [each for each in session.remotes if each.is_open]
        session.disconnect()
        done = [f"Stopped serving at {server.url}"] if server else []
        done += [f"Disconnected from {each.title}" for each in remotes]
        return Output("\n".join(done) or "Nothing is being served, and no server is connected.")
