"""`check`: lints a collection, and tries its examples and completions."""

from pathlib import Path
from typing import TYPE_CHECKING

from ..syntax.magic_line import Parser
from .verb import Options, Output, SessionVerb, add_json, add_remedies

if TYPE_CHECKING:
    from ..session.session import Session


def _declare(parser: Parser, command: bool) -> None:
    from ..checks.checker import RULE_NAMES
    from ..clients.profiles import CLIENTS

    add = parser.add_argument
    about = f"report what these clients lose: {', '.join(CLIENTS)}, or all"
    add("--client", metavar="C", nargs="+", action="extend", default=[], choices=[*CLIENTS, "all"], help=about)
    add_remedies(parser, "view the clients as if served with")
    add(
        "--strict",
        action="store_true",
        help="fail on warnings too" if command else "fail the cell on any warning or error",
    )
    add(
        "--ignore",
        metavar="RULE",
        nargs="+",
        action="extend",
        default=[],
        choices=RULE_NAMES,
        help="turn these rules off",
    )
    add("--update", action="store_true", help="save the examples' results as the snapshots")
    add("--snapshots", dest="file", metavar="FILE", type=Path, help="default: NOTEBOOK.snapshots.json")
    add_json(parser)


def _check(session: "Session", options: Options) -> Output:
    from ..checks.checker import Checker, CheckOptions
    from ..clients.profiles import CLIENTS
    from ..views.check_report import check_html, check_text

    asked = CheckOptions(
        clients=[client for name, client in CLIENTS.items() if {name, "all"} & set(options.client)],
        flatten=options.flatten,
        tools=options.tools,
        ignore=options.ignore,
        strict=options.strict,
        update=options.update,
        snapshots=options.file and options.file.expanduser(),
    )
    report = Checker(session, asked).run()
    # In a notebook, a report is something to read, unless it was asked to stand guard.
    failed = report.failed and (options.command or options.strict)
    return Output(check_text(report), check_html(report), report.as_json(), failed, note=session.doubt)


CHECK = SessionVerb(
    name="check", summary="Lint the prompts, and try their examples and completions.", declare=_declare, run=_check
)
