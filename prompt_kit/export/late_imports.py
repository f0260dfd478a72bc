"""Refuses the one thing that joined notebooks cannot keep apart: an import of their own modules during a request."""

from .contents import ExportContents
from .refusal import ExportRefused


def refuse_late_imports(contents: ExportContents) -> None:
    """By then, Python has only the last notebook's modules and the last notebook's `prompt_kit`."""
    for notebook in contents.notebooks:
        imports = notebook.imports
        others = [each for each in contents.notebooks if each is not notebook and each.imports.local]
        for module, holder in sorted(imports.late.items()):
            for other in (each for each in others if imports.modules_use_kit or module in each.imports.local):
                raise ExportRefused(
                    f"{holder or contents.label(notebook)} imports {module} inside a function, so in one server it "
                    f"could get that of {contents.label(other)}. Move the import to the top of its file or cell."
                )
