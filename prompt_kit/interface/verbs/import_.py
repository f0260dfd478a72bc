"""`import`: makes a notebook from other tools' prompt files."""

import argparse
import os
from pathlib import Path

from ...notebook.syntax.magic_line import Parser, UsageError
from .verb import FileVerb, Options, Output, Paths


class ImportVerb(FileVerb):
    name = "import"
    summary = "Make a notebook from existing prompt files."
    is_magic = False

    def declare(self, parser: Parser) -> None:
        from ...importers.formats import FORMATS

        parser.add_argument(
            "paths", metavar="PATH", nargs="+", action=Paths, help="a prompt file, or a folder to search"
        )
        parser.add_argument("-o", "--output", metavar="NOTEBOOK", type=Path, required=True)
        parser.add_argument(
            "--format", type=str.lower, choices=sorted(FORMATS), help="default: told by each file's name"
        )
        about = (
            "take $0 to $9 for arguments even where a file does not show it, or never; default: decided for each file"
        )
        parser.add_argument("--positional", action=argparse.BooleanOptionalAction, help=about)
        parser.add_argument("--force", action="store_true", help="replace a notebook that exists")

    def run(self, options: Options) -> Output:
        from ...importers.formats import FORMATS
        from ...importers.importing import import_prompts
        from ..views.import_report import import_text

        paths, target = options.paths, options.output.expanduser()
        if target.suffix.lower() != ".ipynb":
            raise UsageError(
                f"The output is a notebook, so end its name with .ipynb, as in {target.stem or 'my'}.ipynb."
            )
        for path in paths:
            if not os.path.lexists(path):
                raise UsageError(f"There is no file or folder {str(path)!r}.")
        report = import_prompts(
            paths, target, given_format=FORMATS.get(options.format), positional=options.positional, force=options.force
        )
        return Output(import_text(report), failed=not report.prompts)
