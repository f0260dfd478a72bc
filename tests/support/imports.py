"""Imports files that a test describes, and runs the notebook's cells without a kernel."""

import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

from prompt_kit import Collection
from prompt_kit.interface.verbs.dispatch import read_verb
from prompt_kit.notebook.session.session import Session
from prompt_kit.runtime.content.files import Folder


@dataclass
class Result:
    report: str
    cells: list[str]
    notes: list[str]
    kit: Collection
    prompts: dict

    def text(self, name, /, **arguments):
        return self.kit.get(name, **arguments).text

    def arguments(self, name):
        """Each as `name`, or `name?` if it is optional."""
        return [each["name"] + ("" if each["required"] else "?") for each in self.prompts[name]["arguments"]]

    def hints(self, name):
        return [each.get("description") for each in self.prompts[name]["arguments"]]


def write_files(folder, files):
    for name, contents in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return folder


def import_files(files, *flags):
    with tempfile.TemporaryDirectory() as scratch:
        return import_paths([write_files(Path(scratch, "in"), files)], *flags)


def import_paths(paths, *flags):
    with tempfile.TemporaryDirectory() as scratch:
        notebook = Path(scratch, "out.ipynb")
        verb, options = read_verb(["import", *map(str, paths), "-o", str(notebook), *flags], command=True)
        answer = verb.run(options)
        written = [] if answer.failed else json.loads(notebook.read_bytes())["cells"]
        cells, notes = (
            ["".join(cell["source"]) for cell in written if cell["id"].startswith(kind)]
            for kind in ("prompt-", "about-")
        )
        beside_notebook = type("Collection", (Collection,), {"_folder": Folder(Path(scratch))})
        session = Session(beside_notebook("imported"), {})
        for cell in cells:
            line, _, body = cell.removeprefix("%%prompt ").partition("\n")
            assert session.run_cell("prompt", line, body)[1] == []
    prompts = {each["name"]: each for each in session.handlers.request("prompts/list")["prompts"]}
    return Result(answer.text, cells, notes, session.kit, prompts)
