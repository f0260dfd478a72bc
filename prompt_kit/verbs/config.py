"""`config`: a client's settings for an exported server."""

from pathlib import Path

from ..syntax.magic_line import Parser, UsageError
from .verb import FileVerb, Options, Output, add_remedies


def _declare_config(parser: Parser, command: bool) -> None:
    from ..clients.profiles import CLIENTS

    parser.add_argument("client", metavar="CLIENT", choices=list(CLIENTS), help=", ".join(CLIENTS))
    parser.add_argument("file", metavar="FILE", type=Path, help="an exported server")
    parser.add_argument("--root", metavar="DIR", type=Path, help="the folder that the server's paths start from")
    add_remedies(parser, "start the server with")


def _config(options: Options) -> Output:
    from ..clients.delivery import NO_PROMPTS
    from ..clients.profiles import CLIENTS
    from ..clients.settings import SETTINGS
    from ..export.launch import launch_of
    from ..views.config_report import config_html

    flags = []
    if options.root:
        if not (root := options.root.expanduser().resolve()).is_dir():
            raise UsageError(f"There is no folder {str(options.root)!r} to be the root.")
        flags += ["--root", str(root)]
    flags += [f"--{flag}" for flag in ("flatten", "tools") if getattr(options, flag)]
    launch, client = launch_of(options.file.expanduser(), flags), CLIENTS[options.client]
    where, write = SETTINGS[client.name]
    note, warnings = [f"Merge these settings into {where}."], []
    if launch.env:
        warnings += [f"Fill in, or remove, the environment variables that the server reads: {', '.join(launch.env)}."]
    if any(rule.step == "no-prompts" for rule in client.rules) and not options.tools:
        warnings += [f"{client.title} {NO_PROMPTS}: add --tools."]
    elif any(rule.remedy for rule in client.rules) and not (options.flatten or options.tools):
        note.append(f"`check --client {client.name}` says whether your prompts need --flatten or --tools there.")
    settings, words = write(launch), "\n".join([note[0], *warnings, *note[1:]])
    if options.attended:
        return Output(f"{settings}\n\n{words}", config_html(settings, note, warnings))
    return Output(settings, note=words)


CONFIG = FileVerb(
    name="config", summary="Print a client's settings for an exported server.", declare=_declare_config, run=_config
)
