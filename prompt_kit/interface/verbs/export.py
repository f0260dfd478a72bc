"""`export`: writes the collection as a server."""

from pathlib import Path
from typing import TYPE_CHECKING

from ...notebook.syntax.magic_line import Parser, UsageError
from .verb import CollectionVerb, Options, Output

if TYPE_CHECKING:
    from ...export.contents import NotebookContents
    from ...export.options import ExportOptions
    from ...notebook.session.session import Session

FORMS = ["file", "package", "plugin", "bundle"]


def _asked(options: Options, folder: Path) -> "ExportOptions":
    """`folder` is the notebook's."""
    from ...export.options import ExportOptions

    flags = {name: getattr(options, name) for name in ("form", "thin", "force", "check", "strict", "include")}
    root = options.notebooks[0].resolve().parent if len(options.notebooks) > 1 else None
    flags["files_from"] = options.files_from and ((root or folder) / options.files_from.expanduser()).resolve()
    return ExportOptions(path=options.file.expanduser().resolve(), root=root, **flags)


class ExportVerb(CollectionVerb):
    name = "export"
    summary = "Write the collection as a server: a module, a package, a plugin or a bundle."

    def declare(self, parser: Parser) -> None:
        add, where = parser.add_argument, "a .py file, a folder for a package or a plugin, or a .mcpb file"
        if parser.get_default("command"):
            add("-o", "--output", dest="file", metavar="PATH", type=Path, required=True, help=where)
        else:
            add("file", metavar="PATH", type=Path, help=where)
        add("--as", dest="form", metavar="FORM", choices=FORMS, help="file (the default), package, plugin or bundle")
        add("--include", metavar="GLOB", action="append", default=[], help="more files for a package; may repeat")
        add("--files-from", metavar="DIR", type=Path, help="a folder above the notebook's, whose files may be taken")
        add("--thin", action="store_true", help="write the module alone, to run where prompt_kit is installed")
        add("--force", action="store_true", help="replace files that are foreign or were edited")
        add("--check", action="store_true", help="write nothing, and fail if PATH is stale")
        add("--strict", action="store_true", help="refuse the export if there is a warning")

    def validate(self, options: Options) -> None:
        options.form = options.form or ("bundle" if options.file.suffix == ".mcpb" else "file")
        if options.file.expanduser().resolve() in [each.resolve() for each in options.notebooks]:
            raise UsageError(f"{options.file} is the notebook itself. Give the export another name.")
        if options.thin and options.form != "file":
            raise UsageError(f"A {options.form} stands alone, so it cannot be --thin. Leave that out.")
        if (options.include or options.files_from) and options.form == "file":
            raise UsageError("A module carries no data, so it has no --include or --files-from. Add --as package.")

    def run(self, session: "Session", options: Options) -> Output:
        output = self.join({"": self.gather(session, options)}, options)
        output.note = session.doubt
        return output

    def gather(self, session: "Session", options: Options) -> "NotebookContents":
        from ...export.exporting import gather

        if options.strict or not options.notebooks:  # A file's cells run in their order, so there the last one counts.
            session.ownership.refuse_clashes()
        return gather(session, _asked(options, session.registry.folder.path))

    def join(self, notebooks: "dict[str, NotebookContents]", options: Options) -> Output:
        from ...export.exporting import export
        from ..views.export_report import export_html, export_text

        contents = list(notebooks.values())
        report = export(contents, _asked(options, contents[0].folder))
        return Output(export_text(report), export_html(report) if options.attended else None)
