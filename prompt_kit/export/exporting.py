"""The export, from the record of a notebook to a file in place."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..checks.secrets import SecretFinder
from ..saving import write_atomically
from ..selection.selection import Selection, Selector
from ..selection.statements import Code
from ..session.session import Session
from . import target
from .obstacles import refuse_incomplete, refuse_obstacles
from .refusal import ExportRefused
from .report import ExportReport, report_on
from .verification import explaining
from .verification.comparing import Comparer, Comparison
from .verification.fresh_process import GuardTripped, ProcessFailed
from .warnings import warnings_for
from .writing.layout import SERVING, Layout
from .writing.packing import files_to_pack
from .writing.requirements import requirements_of, seen_from


@dataclass(frozen=True, kw_only=True)
class ExportOptions:
    thin: bool = False
    force: bool = False
    check: bool = False
    """Write nothing, and refuse unless the file is as it would be written."""
    strict: bool = False


def export(session: Session, path: Path, options: ExportOptions) -> ExportReport:
    secret_finder = SecretFinder()
    try:
        return _Export(session, path.resolve(), options, secret_finder).run()
    except ExportRefused as refusal:
        raise ExportRefused(secret_finder.masked_in_report(str(refusal))) from None


@dataclass
class _Export:
    session: Session
    path: Path
    options: ExportOptions
    secret_finder: SecretFinder

    def run(self) -> ExportReport:
        target.refuse_bad_name(self.path)
        layout, contents, comparison = self._verified()
        warnings = list(warnings_for(layout, comparison, self.secret_finder))
        with self._reaching():
            if not self.options.force and (other := target.other_notebook(self.path, contents)):
                warnings.append(f"{self.path.name} was the export of {other}. To keep both, give each its own file.")
            warnings = [self.secret_finder.masked_in_report(each) for each in warnings]
            if warnings and self.options.strict:
                lines = "".join(f"\nWarning: {each}" for each in warnings)
                raise ExportRefused(f"Nothing was written: --strict allows no warning.{lines}")
            self._refuse_target(contents)  # Again, since someone may have saved a file there meanwhile.
            if not self.options.check:
                write_atomically(self.path, contents)
        report = report_on(layout, self.path, comparison, warnings, written=not self.options.check)
        report.slow = {self.secret_finder.masked_in_report(where): seconds for where, seconds in report.slow.items()}
        return report

    def _verified(self) -> tuple[Layout, bytes, Comparison]:
        with Comparer(self.session, self.path) as comparer:
            self.session.refresh()
            refuse_incomplete(self.session)
            selector = Selector(self.session)
            barred: set[Code] = set()
            while True:
                layout = self._layout(selector.select(barred))
                contents = target.stamped(layout.source + SERVING)
                with self._reaching():
                    self._refuse_target(contents)
                try:
                    comparison = comparer.compare(layout)
                except GuardTripped as tripped:
                    barred.add(tripped.code)
                    continue
                except ProcessFailed as failure:
                    raise explaining.refusal_for_failure(failure, layout) from None
                if comparison.differences:
                    raise explaining.refusal_for(comparison, layout)
                return layout, contents, comparison

    def _layout(self, selection: Selection) -> Layout:
        session, root, thin = self.session, self.session.registry.folder.path, self.options.thin
        refuse_obstacles(session, selection, self.secret_finder)
        files = files_to_pack(session.registry, selection, session.namespace)
        requirements = requirements_of(selection, root, thin=thin)
        return Layout(session, selection, requirements, files, seen_from(self.path.parent, root), thin)

    def _refuse_target(self, contents: bytes) -> None:
        if self.options.check:
            target.refuse_stale(self.path, contents)
        elif not self.options.force:
            target.refuse_foreign(self.path)

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise ExportRefused(f"{self.path} cannot be written: {error.strerror}. Choose another place.") from None
