"""The verbs that take a collection to its users."""

from pathlib import Path

from ...authoring.magic_line import Parser
from ...authoring.session import Session
from ...export.exporting import export
from ...views import plain
from .verb import Answer, Options, SessionVerb


def _declare_export(parser: Parser, command: bool) -> None:
    if command:
        parser.add_argument("-o", "--output", dest="file", metavar="FILE", type=Path, required=True)
    else:
        parser.add_argument("file", metavar="FILE", type=Path)
    parser.add_argument("--thin", action="store_true", help="import the runtime from prompt_kit")
    parser.add_argument("--force", action="store_true", help="replace a file that is foreign or was edited")
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if FILE is stale")


def _export(session: Session, options: Options) -> Answer:
    report = export(session, options.file.expanduser(), thin=options.thin, force=options.force, check=options.check)
    return Answer(plain.export_text(report))


EXPORT = SessionVerb(
    name="export", summary="Write the collection as a server, in one file.", declare=_declare_export, run=_export
)
