"""An export as a module, beside a folder that holds the kit's serving code and the attached files."""

import posixpath
import re
from dataclasses import dataclass, field
from pathlib import Path

from ... import runtime
from ...notebook.syntax.literals import block, inline
from .header import PACKAGE, ExportFacts, header_text, stamped
from .notebook_code import FINISH, NotebookCode
from .packing import Files, Placing

_LOADER = '''\
def _runtime():
    """The kit's serving code, from the folder beside this file."""
    import sys
    from importlib import import_module
    from importlib.util import module_from_spec, spec_from_file_location
    from pathlib import Path

    folder = Path(__file__).resolve().with_name({folder})
    if not (folder / "__init__.py").is_file():
        error = SystemExit if __name__ == "__main__" else ImportError
        raise error(f"{{folder}} is missing. Copy that folder along with this file.")
    name = f"{{__name__}}._runtime"
    while name in sys.modules:  # Another export's, perhaps of another version.
        name += "_"
    spec = spec_from_file_location(name, folder / "__init__.py")
    sys.modules[name] = module_from_spec(spec)
    spec.loader.exec_module(sys.modules[name])
    return import_module(f"{{name}}.package")'''
_SEVERAL = """\
_package = {runtime}.Package(
    __name__,
    __file__,
    name={name},
    root={root},
    notebooks={{{notebooks}}},
    folder={folder},
)
kit = _package.load(as_main=__name__ == "__main__").kit
{naming}create_app = _package.create_app

if __name__ == "__main__":
    _package.main()
"""
_FOR_GIT = {
    ".gitattributes": b"* linguist-generated=true gitlab-generated=true\n"
    b"/notebooks/** linguist-generated=false gitlab-generated=false\n",
    ".gitignore": b"# The server needs these, whatever else the repository ignores.\n!*\n__pycache__/\n",
}


@dataclass(kw_only=True)
class Written:
    """An export in one form, before it is put in place."""

    files: Files
    lines_above: list[int]
    """For each notebook, how many lines of its file are above the author's code."""
    module: str = ""
    """Of a package."""
    copies: dict[str, Path] = field(default_factory=dict)
    """The folders in it that stand for the author's, the innermost first."""
    next_step: str = ""
    skills: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What became of the prompts as skills."""


def folder_beside(module: str) -> str:
    return f"_{Path(module).stem}_runtime"


def runtime_files() -> Files:
    folder = Path(runtime.__file__).parent
    sources = sorted(folder.rglob("*.py"))
    return _FOR_GIT | {path.relative_to(folder).as_posix(): path.read_text("utf-8").encode() for path in sources}


def inside(folder: str, files: Files) -> Files:
    return {f"{folder}/{name}": data for name, data in files.items()}


def docstring(text: str) -> str:
    return block(text).replace('"""\\\n', '"""', 1)


def notebook_module(code: NotebookCode, name: str, placing: Placing | None) -> tuple[bytes, int]:
    """One of a package's or of several, and how many of its lines are above the author's."""
    opening = docstring(f"Exported from {name or 'a notebook'}. Edit that, and export again.")
    imports = "".join(f"\n\n{line}" for line in [*code.imports, "from . import _package"])
    # It binds all the kit's names, or two branches that each began to use one would conflict.
    preamble = code.preamble(f"{PACKAGE} = _package.notebook(__name__)", placing, binds_all=True)
    above = f"{opening}{imports}\n\n{preamble}"
    return f"{above}{code.source}\n\n\n{FINISH}\n".encode(errors="replace"), above.count("\n")


@dataclass
class ModuleWriter:
    name: str
    packages: list[str]
    facts: ExportFacts
    thin: bool

    def of_one(self, code: NotebookCode) -> Written:
        folder, placing = folder_beside(self.name), self._placing("files")
        options = f"notebook_folder={inline(self.facts.notebook_folder)}"
        options += "" if self.thin else f", folder={inline(folder)}"
        start = f"{PACKAGE} = {self._runtime}.start(__name__, __file__, {options})"
        above = self._opening(code.imports) + code.preamble(start, placing)
        ending = "" if "create_app" in code.taken else f"create_app = {PACKAGE}.create_app\n"
        text = f'{above}{code.source}\n\n\n{FINISH}\n{ending}\nif __name__ == "__main__":\n    {PACKAGE}.main()\n'
        return self._written(text, code.files(placing, folder), [stamped(above).count(b"\n")])

    def of_several(self, notebooks: dict[str, tuple[str, NotebookCode]], name: str | None) -> Written:
        """Takes each one's path as seen from the first one's folder, and its code, by its module's name."""
        folder, lines_above, places = folder_beside(self.name), [], []
        files = inside(folder, _FOR_GIT)
        for module, (path, code) in notebooks.items():
            placing = self._placing(f"files/{module}")
            files[f"{folder}/notebooks/{module}.py"], above = notebook_module(code, posixpath.basename(path), placing)
            files |= code.files(placing, folder)
            lines_above.append(above)
            places.append(f"{inline(module)}: {inline(posixpath.dirname(path) or '.')}")
        text = self._opening([]) + _SEVERAL.format(
            runtime=self._runtime,
            name=inline(Path(self.name).stem),
            root=inline(self.facts.notebook_folder),
            notebooks=", ".join(places),
            folder=inline(folder),
            naming=f"kit.name = {inline(name)}\n" if name else "",  # Where `config` can read it.
        )
        return self._written(text, files, lines_above)

    @property
    def _runtime(self) -> str:
        return "_runtime" if self.thin else "_runtime()"

    def _placing(self, place: str) -> Placing | None:
        def path_of(name: str) -> str:
            """The folder has no room above it, and an attached .gitignore must not hide the others from Git."""
            name = re.sub(r"(?<![^/])\.(?=git)", "_", name.replace("../", "_above/"))
            return f"{folder_beside(self.name)}/{place}/{name}"

        return None if self.thin else path_of

    def _opening(self, imports: list[str]) -> str:
        about = f"An MCP prompt server, exported from {self.facts.notebook or 'a notebook'}.\n\n"
        above = "\n\n".join([docstring(f"{about}Run it with --help to see how it serves.\n"), *imports])
        loader = _LOADER.format(folder=inline(folder_beside(self.name)))
        runtime = "\nfrom prompt_kit.runtime import package as _runtime\n" if self.thin else f"\n\n{loader}\n\n"
        return f"{header_text(self.packages, self.facts)}{above}\n{runtime}\n"

    def _written(self, text: str, files: Files, lines_above: list[int]) -> Written:
        folder = folder_beside(self.name)
        files = ({} if self.thin else inside(folder, runtime_files())) | files
        step = f"Keep {folder}/ beside it, since the two move together." if files else ""
        return Written(files={self.name: stamped(text)} | files, lines_above=lines_above, next_step=step)
