"""Finds the verb that a line of words asks for, and reads its options."""

from ...notebook.syntax.magic_line import HelpAsked, UsageError
from ...runtime.hints import hint
from .check import CheckVerb
from .config import ConfigVerb
from .definitions import CallVerb, CompleteVerb, ListVerb, RemoveVerb, ShowVerb
from .eval import EvalVerb, ImproveVerb
from .export import ExportVerb
from .import_ import ImportVerb
from .lab import LabVerb
from .model import ModelVerb, RunVerb
from .servers import ConnectVerb, ServeVerb, StopVerb
from .verb import FileVerb, Options, SessionVerb

_VERBS: list[SessionVerb | FileVerb] = [
    ListVerb(),
    ShowVerb(),
    CallVerb(),
    CompleteVerb(),
    CheckVerb(),
    ModelVerb(),
    RunVerb(),
    EvalVerb(),
    ImproveVerb(),
    ExportVerb(),
    ConfigVerb(),
    ServeVerb(),
    StopVerb(),
    ConnectVerb(),
    RemoveVerb(),
    ImportVerb(),
    LabVerb(),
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
        fix = hint(words[0], verbs, "verbs")
        if not command:
            fix += f" To define a prompt, start a cell with %%prompt {words[0]}."
        if words[0] in offered(command=not command):
            fix = f"Write `%prompt {words[0]}` in a cell." if command else f"Run `prompt-kit {words[0]}` in a terminal."
        raise UsageError(f"{program} has no verb {words[0]!r}. {fix}")
    options = verbs[words[0]].parser(command=command).read(words[1:])
    verbs[words[0]].validate(options)
    return verbs[words[0]], options
