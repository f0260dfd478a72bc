"""A module, beside its folder."""

from ..contents import ExportContents
from ..writing.header import ExportFacts
from ..writing.module import ModuleWriter, Written
from ..writing.requirements import seen_from


def write_file(contents: ExportContents) -> Written:
    notebooks = contents.notebooks
    facts = ExportFacts(
        [*filter(None, contents.notebook_names)],
        seen_from(contents.path.parent, contents.first.folder),
        sorted({name for each in notebooks for name in each.requirements.variables}),
        sorted({name for each in notebooks for name in each.requirements.required_variables}),
        python=contents.python,
    )
    writer = ModuleWriter(contents.path.name, contents.packages, facts, contents.thin)
    if len(notebooks) == 1:
        return writer.of_one(contents.first.code)
    modules = {module: (contents.label(each), each.code) for module, each in contents.modules.items()}
    return writer.of_several(modules, contents.first.server_name)
