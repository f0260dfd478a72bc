"""The verbs that take a collection to its users."""

from pathlib import Path

from ...authoring.magic_line import Parser, UsageError
from ...authoring.session import Session
from ...checks.clients import CLIENTS
from ...checks.lens import NO_PROMPTS
from ...export.client_settings import SETTINGS, launch_of
from ...export.exporting import ExportOptions, export
from ...views import plain
from .verb import Answer, FileVerb, Options, SessionVerb, add_remedies


def _declare_export(parser: Parser, command: bool) -> None:
    if command:
        parser.add_argument("-o", "--output", dest="file", metavar="FILE", type=Path, required=True)
    else:
        parser.add_argument("file", metavar="FILE", type=Path)
    parser.add_argument("--thin", action="store_true", help="import the runtime from prompt_kit")
    parser.add_argument("--force", action="store_true", help="replace a file that is foreign or was edited")
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if FILE is stale")
    parser.add_argument("--strict", action="store_true", help="refuse the export if there is a warning")


def _export(session: Session, options: Options) -> Answer:
    asked = ExportOptions(thin=options.thin, force=options.force, check=options.check, strict=options.strict)
    return Answer(plain.export_text(export(session, options.file.expanduser(), asked)))


def _declare_config(parser: Parser, command: bool) -> None:
    parser.add_argument("client", metavar="CLIENT", choices=list(CLIENTS), help=", ".join(CLIENTS))
    parser.add_argument("file", metavar="FILE", type=Path, help="an exported server")
    parser.add_argument("--root", metavar="DIR", type=Path, help="the folder that the server's paths start from")
    add_remedies(parser, "start the server with")


def _config(options: Options) -> Answer:
    flags = []
    if options.root:
        if not (root := options.root.expanduser().resolve()).is_dir():
            raise UsageError(f"There is no folder {str(options.root)!r} to be the root.")
        flags += ["--root", str(root)]
    flags += ["--flatten"] * options.flatten + ["--tools"] * options.tools
    launch, client = launch_of(options.file.expanduser(), flags), CLIENTS[options.client]
    where, write = SETTINGS[client.name]
    aside = [f"Merge these settings into {where}."]
    if launch.env:
        aside.append(f"Fill in, or remove, the environment variables that the server reads: {', '.join(launch.env)}.")
    if any(rule.step == "no-prompts" for rule in client.rules) and not options.tools:
        aside.append(f"{client.title} {NO_PROMPTS}: add --tools.")
    elif any(rule.remedy for rule in client.rules) and not (options.flatten or options.tools):
        aside.append(f"`check --client {client.name}` says whether your prompts need --flatten or --tools there.")
    return Answer(write(launch), aside="\n".join(aside))


CONFIG = FileVerb(
    name="config", summary="Print a client's settings for an exported server.", declare=_declare_config, run=_config
)
EXPORT = SessionVerb(
    name="export", summary="Write the collection as a server, in one file.", declare=_declare_export, run=_export
)
