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
    from ..clients.profiles import CLIENTS
    from ..clients.settings import SETTINGS
    from ..clients.settings_advice import launch_advice
    from ..export.launch import launch_of_file
    from ..views.config_report import config_html

    flags = []
    if options.root:
        if not (root := options.root.expanduser().resolve()).is_dir():
            raise UsageError(f"There is no folder {str(options.root)!r} to be the root.")
        flags += ["--root", str(root)]
    flags += [f"--{flag}" for flag in ("flatten", "tools") if getattr(options, flag)]
    launch, client = launch_of_file(options.file.expanduser()), CLIENTS[options.client]
    launch.command += flags
    settings, advice = SETTINGS[client.name].for_launch(launch), launch_advice(client, launch)
    words = "\n".join([advice.place, *advice.warnings, *advice.notes])
    if options.attended:
        return Output(f"{settings}\n\n{words}", config_html(settings, advice))
    return Output(settings, note=words)


CONFIG = FileVerb(
    name="config", summary="Print a client's settings for an exported server.", declare=_declare_config, run=_config
)
