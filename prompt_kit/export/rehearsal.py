"""Starts an export in its final form, away from the notebooks, and holds it to what each kernel answered."""

import json
import tempfile
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from ..runtime.exported import lasting_files
from .carrying.missing_files import MissingFiles
from .contents import ExportContents, NotebookContents
from .definitions import CLASH_FIX
from .forms import ExportForm
from .refusal import ExportRefused, listed
from .verification.explaining import in_lines
from .verification.fingerprints import Moved, moved_back
from .verification.fresh_process import Draft, FreshProcess, ProcessFailed, put_on_stage
from .verification.transcript import Difference
from .writing.module import Written

_SHARING = (
    "Each notebook works alone, but together they share one process: its environment, its working folder, and the "
    "settings of libraries. Have them agree on those, and give paths with here()."
)


@dataclass
class Rehearsal:
    contents: ExportContents
    form: ExportForm
    missing: MissingFiles
    start_seconds: float = 0

    def verified(self) -> Written:
        self.missing.refuse_at_once()
        while True:
            written = self.form.write(self.contents)
            # The space tells a path in a URI from a plain one.
            with tempfile.TemporaryDirectory(prefix="prompt-kit copy-", ignore_cleanup_errors=True) as folder:
                stage = Path(folder).resolve()
                opened, sought = self._run(written, stage)
                if not self.missing.learn_from_copy(opened, stage):
                    self.missing.refuse_choices_left_out(sought)
                    return written

    def _run(self, written: Written, stage: Path) -> tuple[set[Path], set[Path]]:
        """Gives the files that it opened, and the originals of those of its own that requests looked for."""
        put_on_stage(stage, written.files)
        (elsewhere := stage / "client").mkdir()
        notebooks, opened, sought = self.contents.notebooks, set[Path](), set[Path]()
        variables = {name: text for each in notebooks if each.carried for name, text in each.carried.dotenv.items()}
        variables[lasting_files.VARIABLE] = str(stage / "src")  # So it works in its own files, and not in the author's.
        for project in dict.fromkeys(each.folder for each in notebooks):  # Each kernel took its own folder for that.
            draft = self._draft(written, stage, project)
            with FreshProcess(elsewhere, variables) as export:
                try:
                    self.start_seconds = export.start(draft).seconds
                    self._compare(export, [each for each in notebooks if each.folder == project], draft.moved)
                    used = export.files_used()
                except ProcessFailed as failure:
                    raise self._refusal(f"{failure.what}.{self._place_of(failure, written)}") from None
            opened |= set(map(Path, [*used.opened, *used.imported]))
            sought |= {Path(moved_back(each, draft.moved)) for each in used.sought if Path(each).is_relative_to(stage)}
        return opened, sought

    def _draft(self, written: Written, stage: Path, project: Path) -> Draft:
        contents = self.contents
        holder = written.module or "__main__.notebooks"
        copies = [(stage / copy, original) for copy, original in written.copies.items()]
        return Draft(
            path=str(stage / "src" / written.module if written.module else stage / contents.path.name),
            beside=str(stage / "src" if written.module else contents.path.parent),
            root=str(contents.first.folder),
            project=str(project),
            render_seconds=max(each.render_seconds for each in contents.notebooks),
            thin=contents.thin,
            modules=[f"{holder}.{module}" for module in contents.modules],
            moved=[
                pair for copy, original in copies for pair in zip(_spellings(copy), _spellings(original), strict=True)
            ],
        )

    def _compare(self, export: FreshProcess, notebooks: list[NotebookContents], moved: Moved) -> None:
        everyone = self.contents.notebooks
        found = [(each, each.transcript.state_differences(export, everyone.index(each))) for each in notebooks]
        for notebook, differences in found:
            differences += notebook.transcript.request_differences(export, moved, is_alone=len(everyone) == 1)
        for notebook, differences in found:
            if differences:
                raise self._refusal_for(notebook, differences)

    def _refusal_for(self, notebook: NotebookContents, differences: list[Difference]) -> ExportRefused:
        label = self.contents.label
        for question, _, _ in differences:
            owner = next((each for each in self.contents.notebooks if question.about in each.definitions), notebook)
            if owner is not notebook:
                return ExportRefused(
                    f"{label(owner)} and {label(notebook)} define the {question.about} with the same source, but it "
                    f"answers differently in each. {CLASH_FIX}"
                )
        whose = f"the kernel of {label(notebook)}" if len(self.contents.notebooks) > 1 else "the kernel"
        return self._refusal(f"differs from {whose}.{in_lines(differences)}")

    def _place_of(self, failure: ProcessFailed, written: Written) -> str:
        if failure.notebook is None:
            return ""
        notebook = self.contents.notebooks[failure.notebook]
        line = failure.lines[0] - written.lines_above[failure.notebook]
        places = [where for first, where in notebook.places.items() if first <= line][-1:]
        return listed(f"{self.contents.label(notebook)}, {each}" if notebook.name else each for each in places)

    def _refusal(self, what: str) -> ExportRefused:
        how = "as a copy in another place" if self.contents.first.carried else "with the notebooks together"
        causes = [*self.missing.causes(), *([_SHARING] if len(self.contents.notebooks) > 1 else [])]
        fallback = "If it needs a file that no request showed, add it with --include GLOB."
        return ExportRefused("\n".join([f"Nothing was written: {how}, the export {what}", *(causes or [fallback])]))


def _spellings(folder: Path) -> list[str]:
    return [str(folder), json.dumps(str(folder), ensure_ascii=False)[1:-1], quote(folder.as_posix(), errors="replace")]
