"""The verbs, each written once for both `%prompt` and `prompt-kit`."""

from ...authoring.magic_line import HelpAsked, UsageError, read_pairs
from ...runtime.errors import hint, nearest
from .checking import CHECK
from .connecting import CONNECT, SERVE, STOP
from .importing import IMPORT
from .looking import COMPLETE, LIST, REMOVE, SHOW, typed_and_others
from .shipping import CONFIG, EXPORT
from .teaching import LAB
from .verb import FileVerb, Options, SessionVerb

_VERBS: list[SessionVerb | FileVerb] = [
    LIST,
    SHOW,
    COMPLETE,
    CHECK,
    EXPORT,
    CONFIG,
    SERVE,
    STOP,
    CONNECT,
    REMOVE,
    IMPORT,
    LAB,
]


def offered(*, command: bool) -> dict[str, SessionVerb | FileVerb]:
    return {verb.name: verb for verb in _VERBS if (verb.is_command if command else verb.is_magic)}


def read_verb(words: list[str], *, command: bool) -> tuple[SessionVerb | FileVerb, Options]:
    """Raises `HelpAsked` or `UsageError` where the words ask for no work."""
    program = "prompt-kit" if command else "%prompt"
    verbs = offered(command=command)
    if not words or words[0] in ("-h", "--help"):
        lines = [f"  {verb.name:<10}{verb.summary}" for verb in verbs.values()]
        usage = [f"usage: {program} VERB ...", "", *lines, "", f"`{program} VERB --help` says more."]
        raise (HelpAsked if words else UsageError)("\n".join(usage))
    if words[0] not in verbs:
        mend = hint(words[0], verbs, "verbs")
        if not command and not nearest(words[0], verbs):
            mend += f" To define a prompt, start a cell with %%prompt {words[0]}."
        if words[0] in offered(command=not command):
            mend = (
                f"Write `%prompt {words[0]}` in a cell." if command else f"Run `prompt-kit {words[0]}` in a terminal."
            )
        raise UsageError(f"{program} has no verb {words[0]!r}. {mend}")
    options = verbs[words[0]].parser(command=command).read(words[1:])
    # Now, and not after a notebook has run.
    read_pairs(getattr(options, "pairs", []))
    typed_and_others(getattr(options, "words", []))
    return verbs[words[0]], options
