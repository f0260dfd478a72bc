"""`export`: writes the collection as a server."""

from pathlib import Path
from typing import TYPE_CHECKING

from ..syntax.magic_line import Parser
from .verb import Options, Output, SessionVerb

if TYPE_CHECKING:
    from ..session.session import Session


def _declare_export(parser: Parser, command: bool) -> None:
    if command:
        parser.add_argument("-o", "--output", dest="file", metavar="FILE", type=Path, required=True)
    else:
        parser.add_argument("file", metavar="FILE", type=Path)
    parser.add_argument("--thin", action="store_true", help="import the runtime from prompt_kit")
    parser.add_argument("--force", action="store_true", help="replace a file that is foreign or was edited")
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if FILE is stale")
    parser.add_argument("--strict", action="store_true", help="refuse the export if there is a warning")


def _export(session: "Session", options: Options) -> Output:
    from ..export.exporting import ExportOptions, export
    from ..views.export_report import export_html, export_text

    asked = ExportOptions(thin=options.thin, force=options.force, check=options.check, strict=options.strict)
    report = export(session, options.file.expanduser(), asked)
    return Output(export_text(report), export_html(report) if options.attended else None, note=session.doubt)


EXPORT = SessionVerb(
    name="export", summary="Write the collection as a server, in one file.", declare=_declare_export, run=_export
)
