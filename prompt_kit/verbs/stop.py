"""`stop`: ends what `serve` and `connect` began."""

from typing import TYPE_CHECKING

from .verb import Options, Output, SessionVerb

if TYPE_CHECKING:
    from ..session.session import Session


def _stop(session: "Session", options: Options) -> Output:
    server, remotes = session.live_server, [each for each in session.remotes if each.is_open]
    session.disconnect()
    done = [
        *([f"Stopped serving at {server.url}"] if server else []),
        *(f"Disconnected from {each.title}" for each in remotes),
    ]
    return Output("\n".join(done) or "Nothing is being served, and no server is connected.")


STOP = SessionVerb(
    name="stop",
    summary="Stop serving, and close any connections.",
    declare=lambda *_: None,
    run=_stop,
    is_command=False,
)
