"""`lab`: copies the course, and opens it."""

import importlib.util
import os
import sys
from contextlib import suppress
from pathlib import Path

from ...clients.processes import search_path, typed
from ...notebook.syntax.magic_line import Parser
from ...runtime.kit_error import KitError
from ...runtime.package import become
from ...saving import write_atomically
from .verb import FileVerb, Options, Output

FIRST_LESSON = "1-first-prompt.ipynb"
_USUAL_FOLDER = "prompt-kit-course"
_PACKAGE = Path(__file__).parents[2]
_COURSE = _PACKAGE / "course" if (_PACKAGE / "course").is_dir() else _PACKAGE.parent / "notebooks"  # Wheel or clone.


def _copy_course(folder: Path) -> list[Path]:
    """Gives the files that were not there yet."""
    copied = []
    for source in sorted(_COURSE.rglob("*")):
        name = source.relative_to(_COURSE)
        is_leftover = any(part.startswith((".", "__")) or part == "build" for part in name.parts)
        if source.is_file() and not is_leftover and not os.path.lexists(folder / name):
            with suppress(FileExistsError):
                write_atomically(folder / name, source.read_bytes(), replace=False)
                copied.append(folder / name)
    return copied


def _trust(notebooks: list[Path]) -> None:
    """Jupyter strips the styles from the saved previews of a notebook that is not signed."""
    import nbformat
    from jupyter_core.paths import jupyter_data_dir
    from nbformat.sign import NotebookNotary

    Path(jupyter_data_dir()).mkdir(mode=0o700, parents=True, exist_ok=True)  # nbformat 5.10.0 does not make it.
    notary = NotebookNotary()
    for path in notebooks:
        notary.sign(nbformat.read(path, nbformat.NO_CONVERT))


class LabVerb(FileVerb):
    name = "lab"
    summary = "Copy the course, and open it in JupyterLab."
    is_magic = False

    def declare(self, parser: Parser) -> None:
        about = f"where the lessons go; default: {_USUAL_FOLDER}"  # Intermixed parsing hides %(default)s from --help.
        parser.add_argument("folder", metavar="FOLDER", nargs="?", type=Path, default=_USUAL_FOLDER, help=about)
        parser.pass_on_options("Options after FOLDER go to JupyterLab, as in --no-browser or --port=8899.")

    def run(self, options: Options) -> Output:
        from ..views.plain import counted

        folder = options.folder.expanduser().resolve()
        try:
            copied = _copy_course(folder)
        except OSError as error:
            raise KitError(
                f"The course cannot be copied to {folder}: {error.strerror}. Choose another folder."
            ) from None
        _trust([path for path in copied if path.suffix == ".ipynb"])
        done = f"copied {counted(len(copied), 'file')}, and kept any that were there"
        print(f"The course is in {folder}: {done}.", flush=True)
        if not importlib.util.find_spec("jupyterlab"):
            installing = typed(sys.executable, "-m", "pip", "install", "jupyterlab")
            raise KitError(f"JupyterLab is not installed. Run `{installing}`, then this again.")
        os.chdir(folder)
        os.environ["PATH"] = search_path()  # For `!prompt-kit` and `!python`, in an environment that is not activated.
        opening = f"--LabApp.default_url=/lab/tree/{FIRST_LESSON}"
        become([sys.executable, "-m", "jupyterlab", opening, *options.passed_on])
