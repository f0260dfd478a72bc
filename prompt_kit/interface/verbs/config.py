"""`config`: a client's settings for an exported server."""

from argparse import BooleanOptionalAction
from pathlib import Path

from ...notebook.syntax.magic_line import Parser
from .verb import FileVerb, Options, Output


class ConfigVerb(FileVerb):
    name = "config"
    summary = "Print a client's settings for an exported server."

    def declare(self, parser: Parser) -> None:
        from ...clients.profiles import CLIENTS

        parser.add_argument("client", metavar="CLIENT", choices=list(CLIENTS), help=", ".join(CLIENTS))
        targets = "an exported file, a package's folder or git+ URL, or a running server's https URL"
        parser.add_argument("target", metavar="TARGET", help=targets)
        parser.add_argument("--name", help="the server's name; also the package's, if its repository cannot be read")
        parser.add_argument("--root", metavar="DIR", type=Path, help="the folder that the server's paths start from")
        parser.add_argument("--relative", action="store_true", help="give paths from this folder, for a team to commit")
        usual = "by default, if the client needs it"
        parser.add_argument("--flatten", action=BooleanOptionalAction, help=f"start the server with --flatten; {usual}")
        tools = parser.add_mutually_exclusive_group()
        about = f"offer these prompts, or all, as tools too; {usual}"
        tools.add_argument("--tools", metavar="NAME", nargs="*", action="extend", help=about)
        tools.add_argument(
            "--no-tools", dest="tools", action="store_const", const=False, help="offer no prompt as a tool"
        )

    def run(self, options: Options) -> Output:
        from ...export.launch import settings_for
        from ..views.notices import config_html

        settings, advice = settings_for(options)
        words = "\n".join([advice.place, *advice.warnings, *advice.notes])
        if options.attended:
            return Output(f"{settings}\n\n{words}", config_html(settings, advice))
        return Output(settings, note=words)
