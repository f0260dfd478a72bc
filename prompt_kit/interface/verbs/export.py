"""`export`: writes the collection as a server."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...notebook.syntax.magic_line import Parser, UsageError
from .verb import CollectionVerb, Options, Output

if TYPE_CHECKING:
    from ...export.options import ExportOptions
    from ...notebook.session.session import Session

FORMS = ["file", "package", "plugin", "bundle", "skills"]


def _asked(options: Options, folder: Path) -> "ExportOptions":
    """`folder` is the notebook's."""
    from ...export.options import ExportOptions

    flags = {name: getattr(options, name) for name in ("form", "thin", "force", "check", "strict", "include", "only")}
    root = options.notebooks[0].resolve().parent if len(options.notebooks) > 1 else None
    flags["files_from"] = options.files_from and ((root or folder) / options.files_from.expanduser()).resolve()
    return ExportOptions(path=options.file.expanduser().resolve(), root=root, **flags)


class ExportVerb(CollectionVerb):
    name = "export"
    summary = "Write the collection as a server: a module, a package, a plugin or a bundle. Or as skills."

    def declare(self, parser: Parser) -> None:
        add, where = parser.add_argument, "a .py file, a folder for a package, a plugin or skills, or a .mcpb file"
        if parser.get_default("command"):
            add("-o", "--output", dest="file", metavar="PATH", type=Path, required=True, help=where)
        else:
            add("file", metavar="PATH", type=Path, help=where)
        add("--as", dest="form", metavar="FORM", choices=FORMS, help="file, package, plugin, bundle or skills")
        add("--only", metavar="NAME", nargs="+", action="extend", default=[], help="the prompts that become skills")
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
        if options.only and options.form != "skills":
            raise UsageError("--only picks the prompts that become skills. Add --as skills.")
        if options.form == "skills" and (options.thin or options.include or options.files_from):
            raise UsageError("Skills have no --thin, --include or --files-from. Name a folder with skill(files=...).")
        if options.thin and options.form != "file":
            raise UsageError(f"A {options.form} stands alone, so it cannot be --thin. Leave that out.")
        if (options.include or options.files_from) and options.form == "file":
            raise UsageError("A module carries no data, so it has no --include or --files-from. Add --as package.")

    def run(self, session: "Session", options: Options) -> Output:
        output = self.join({"": self.gather(session, options)}, options)
        output.note = session.doubt
        return output

    def gather(self, session: "Session", options: Options) -> Any:
        from ...export.exporting import gather, gather_skills

        if options.strict or not options.notebooks:  # A file's cells run in their order, so there the last one counts.
            session.ownership.refuse_clashes()
        asked = _asked(options, session.registry.folder.path)
        return (gather_skills if options.form == "skills" else gather)(session, asked)

    def join(self, notebooks: dict[str, Any], options: Options) -> Output:
        from ...export.exporting import export, export_skills
        from ..views.export_report import export_html, export_text, skills_text

        contents = list(notebooks.values())
        if options.form == "skills":
            return Output(skills_text(export_skills(contents, _asked(options, Path()))))
        report = export(contents, _asked(options, contents[0].folder))
        return Output(export_text(report), export_html(report) if options.attended else None)
