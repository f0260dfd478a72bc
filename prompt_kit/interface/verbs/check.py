"""`check`: lints a collection, and tries its examples and completions."""

from pathlib import Path
from typing import TYPE_CHECKING

from ...notebook.syntax.magic_line import Parser, UsageError
from ...runtime.kit_error import KitError
from ...runtime.options import Serving
from .verb import CollectionVerb, Options, Output, add_json, add_remedies

if TYPE_CHECKING:
    from ...checks.findings import CheckReport
    from ...export.definitions import Definitions
    from ...notebook.session.session import Session


def _report(session: "Session", options: Options) -> "CheckReport":
    from ...checks.checker import Checker, CheckOptions
    from ...clients.profiles import LENSES

    is_all = "all" in options.client
    asked = CheckOptions(
        clients=[each for name, each in LENSES.items() if name in options.client or (is_all and not each.frames)],
        serving=Serving.of(options.flatten, options.tools),
        ignore=options.ignore,
        strict=options.strict,
        update=options.update,
        snapshots=options.file and options.file.expanduser(),
    )
    return Checker(session, asked).run()


class CheckVerb(CollectionVerb):
    name = "check"
    summary = "Lint the prompts, and try their examples and completions."

    def declare(self, parser: Parser) -> None:
        from ...checks.checker import RULE_NAMES
        from ...clients.profiles import LENSES

        add = parser.add_argument
        about = f"report what these clients lose: {', '.join(LENSES)}, or all"
        add("--client", metavar="C", nargs="+", action="extend", default=[], choices=[*LENSES, "all"], help=about)
        add_remedies(parser, "view the clients as if served with")
        add("--strict", action="store_true", help="fail on warnings too; without it, a cell never fails")
        about = "turn these rules off"
        add("--ignore", metavar="RULE", nargs="+", action="extend", default=[], choices=RULE_NAMES, help=about)
        add("--update", action="store_true", help="save the examples' results as the snapshots")
        add("--snapshots", dest="file", metavar="FILE", type=Path, help="default: NOTEBOOK.snapshots.json")
        add_json(parser)

    def validate(self, options: Options) -> None:
        if options.file and len(options.notebooks) > 1:
            raise UsageError("Each notebook keeps its own snapshots, so --snapshots takes one notebook. Leave it out.")

    def run(self, session: "Session", options: Options) -> Output:
        from ..views.check_report import check_html, check_text

        report = _report(session, options)
        # In a notebook, a report is something to read, unless it was asked to stand guard.
        failed = report.failed and (options.command or options.strict)
        return Output(check_text(report), check_html(report), report.as_json(), failed, note=session.doubt)

    def gather(self, session: "Session", options: Options) -> "tuple[CheckReport | None, Definitions]":
        """One notebook may hold only what the others share."""
        from ...export.definitions import definitions_of

        registry = session.registry
        has_any = registry.offered() or registry.refreshers
        return _report(session, options) if has_any else None, definitions_of(registry)

    def join(self, notebooks: "dict[str, tuple[CheckReport | None, Definitions]]", options: Options) -> Output:
        from ...checks.findings import Finding, joined_reports
        from ...export.definitions import CLASH_FIX, clashes
        from ..views.check_report import check_text

        reports = {name: report for name, (report, _) in notebooks.items() if report}
        if not reports:
            raise KitError("There is nothing to check: these notebooks define no prompt, tool or resource.")
        report = joined_reports(reports)
        found = list(clashes({name: definitions for name, (_, definitions) in notebooks.items()}))
        if "defined-twice" in options.ignore:
            report.ignored += len(found)
        else:
            report.findings[:0] = [Finding("defined-twice", "", words, CLASH_FIX) for words in found]
        return Output(check_text(report), data=report.as_json(), failed=report.failed)
