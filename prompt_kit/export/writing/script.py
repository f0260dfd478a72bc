"""The text of an export that is one file."""

import importlib.metadata
import inspect
from functools import cache
from pathlib import Path

from ... import runtime
from ...syntax.literals import block, inline, lines_below
from .author_code import PACKAGE
from .header import ExportFacts, header_text
from .loader import _load_notebook, _load_runtime
from .notebook_code import FINISH, NotebookCode

RUNTIME_BEGINS = "# ======== prompt_kit's runtime: begins"
RUNTIME_ENDS = "# ======== prompt_kit's runtime: ends"
SERVING = f'\n\nif __name__ == "__main__":\n    {PACKAGE}.main()\n'
STAMP_LINES = 2
_CREATE_APP = f"create_app = {PACKAGE}.create_app\n"


class Script:
    """Each text lacks the stamp above it, and the lines below it that serve."""

    def __init__(self, packages: list[str], facts: ExportFacts, *, thin: bool) -> None:
        self._packages, self._facts = packages, facts
        self._runtime = "from prompt_kit.runtime.program import Program" if thin else _runtime_section()
        program = "Program" if thin else "_runtime.Program"
        self._program = f"{PACKAGE} = {program}(__name__, __file__, notebook_folder={inline(facts.notebook_folder)})"

    def of_one(self, code: NotebookCode) -> tuple[str, int]:
        """The text, and how many of its lines are above the author's."""
        imports = "".join(f"\n\n{line}" for line in code.imports)
        above = self._with_opening(f"{imports}\n\n\n{self._runtime}\n\n\n{code.preamble([self._program])}")
        ending = "" if "create_app" in code.taken else _CREATE_APP
        return f"{above}{code.source}\n\n\n{FINISH}\n{ending}", above.count("\n")

    def of_several(self, notebooks: dict[str, tuple[str, NotebookCode]], name: str | None) -> tuple[str, list[int]]:
        """Takes each one's folder and code, by its module's name. Gives the same count for each."""
        text = self._with_opening(
            f"\n\n\n{self._runtime}\n\n\n{inspect.getsource(_load_notebook)}\n\n{self._program}\n"
        )
        lines_above = []
        for module, (folder, code) in notebooks.items():
            source, own_above = code.as_module([], [])
            text += f"\n_load_notebook({inline(module)}, {PACKAGE}.notebook({inline(folder)}), lambda: "
            lines_above.append(text.count("\n") + 1 + own_above)
            text += f"{lines_below(source)})\n"
        naming = f"kit.name = {inline(name)}\n" if name else ""  # Where `config` can read it.
        return f"{text}\nkit = {PACKAGE}.kit\n{naming}{_CREATE_APP}", lines_above

    def _with_opening(self, rest: str) -> str:
        return self._opening(STAMP_LINES + 1 + (self._opening(0) + rest).count("\n")) + rest

    def _opening(self, authors_line: int) -> str:
        about = [
            f"An MCP prompt server, exported from {self._facts.notebook or 'a notebook'}.",
            "",
            f"The notebook's own code starts at line {authors_line}.",
            "Run it with --help to see how it serves.",
        ]
        return header_text(self._packages, self._facts) + docstring("\n".join(about) + "\n")


def docstring(text: str) -> str:
    return block(text).replace('"""\\\n', '"""', 1)


def runtime_files() -> dict[str, str]:
    folder = Path(runtime.__file__).parent
    return {path.relative_to(folder).as_posix(): path.read_text("utf-8") for path in sorted(folder.rglob("*.py"))}


@cache
def _runtime_section() -> str:
    modules = [f"{inline(name)}: lambda: {lines_below(text)},\n" for name, text in sorted(runtime_files().items())]
    version = importlib.metadata.version("prompt-kit")
    return (
        f"{RUNTIME_BEGINS} (version {version}; the notebook's own code follows it)\n# fmt: off\n"
        f"{inspect.getsource(_load_runtime)}\n\n"
        f"_runtime = _load_runtime({{\n{''.join(modules)}}})\n# fmt: on\n{RUNTIME_ENDS}"
    )
