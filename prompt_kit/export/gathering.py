"""Works out in a notebook's kernel what its export holds, and compares that with the kernel."""

import os
import re

from ..notebook.selection.selection import Selection, Selector
from ..notebook.selection.statements import Code
from ..notebook.session.session import Session
from .carrying.carrier import CarriedFiles, Carrier
from .carrying.named_files import named_files
from .contents import NotebookContents, Variable
from .definitions import definitions_of
from .obstacles import refuse_empty, refuse_incomplete, refuse_obstacles
from .options import ExportOptions
from .refusal import ExportRefused
from .report import report_on
from .secrets import SecretSearch
from .shared_process import process_use
from .verification import explaining
from .verification.comparing import Comparer, Comparison
from .verification.fresh_process import GuardTripped, ProcessFailed
from .verification.lazy_libraries import with_lazy_libraries
from .verification.varying import refuse_unmeant_variation
from .writing.layout import Layout
from .writing.packing import files_to_pack
from .writing.requirements import Requirements, requirements_of, seen_from
from .writing.skills import skills_of

_NAMED_LIKE_A_SECRET = re.compile(
    r"(?i)(?:^|_)(?:API)?(?:KEY|TOKEN|SECRET|PASS(?:WORD|WD)?|PAT|CREDENTIALS?|DSN)(?:_|\d*$)"
)


class _HarmDone(ExportRefused):
    """Verification has changed one of the author's files, so it starts no server again."""


class Gatherer:
    def __init__(self, session: Session, options: ExportOptions, required_before: list[str]) -> None:
        """`required_before` are the variables that the export which is in place needs."""
        self._session, self._options, self._required_before = session, options, required_before
        self._secrets, self._folder = SecretSearch(session), session.registry.folder.path.resolve()
        self._script = self._folder / "server.py" if options.stands_alone else options.path
        """Where the file that is compared would be."""

    def contents(self) -> NotebookContents:
        session, options, registry = self._session, self._options, self._session.registry
        layout, comparison, requirements = self._verified()
        named, carried = list(named_files(layout.selection, session.namespace, self._folder)), None
        if options.stands_alone:
            top = options.files_from or options.root or self._folder
            top = top if self._folder.is_relative_to(top) else self._folder
            carried = Carrier(layout, top, options.path, self._secrets).files(comparison, named, options.include)
        mask = self._secrets.finder.masked_in_report
        return NotebookContents(
            name=session.notebook_name or "",
            folder=self._folder,
            server_name=str(session.kit.name) if session.kit.name else None,
            version=str(session.kit.version),
            render_seconds=session.kit.limits.render_seconds,
            code=layout.code,
            places={line: mask(each.where) for each, line in layout.authors.first_lines.items()},
            requirements=requirements,
            process_use=process_use(layout.selection, named),
            variables=self._variables(layout, carried),
            prompts=[each.listing() for each in registry.prompts.values() if each.home is registry and carried],
            tools=[each.listing() for each in registry.tools.values() if each.home is registry and carried],
            skills=skills_of(session, options) if options.form == "plugin" else None,
            refreshes=bool(registry.refreshers),
            definitions=definitions_of(registry) if options.root else {},
            transcript=comparison.transcript,
            carried=carried,
            report=report_on(layout, comparison, named, mask),
        )

    def _verified(self) -> tuple[Layout, Comparison, Requirements]:
        with Comparer(self._session, self._script, for_replay=not self._options.is_one_script) as comparer:
            self._session.refresh()
            if not self._options.root:  # Among several, one may hold only what the others share.
                refuse_empty(self._session)
            refuse_incomplete(self._session)
            selector = Selector(self._session)
            selection = selector.select()
            layout = self._layout(selection)
            try:
                layout, comparison = self._compared(layout, selector, comparer, widely=False)
            except ExportRefused as refusal:
                # The change that explains it may have been out of the kit's sight.
                if isinstance(refusal, _HarmDone) or (wider := selector.select(widely=True)).steps <= selection.steps:
                    raise
                layout, comparison = self._compared(self._layout(wider), selector, comparer, widely=True)
            return layout, comparison, with_lazy_libraries(layout, comparison, comparer)

    def _compared(
        self, layout: Layout, selector: Selector, comparer: Comparer, *, widely: bool
    ) -> tuple[Layout, Comparison]:
        """A statement that was kept on the chance that it matters is left out again if it cannot run."""
        barred: set[Code] = set()
        while True:
            selection = layout.selection
            try:
                comparison = comparer.compare(layout)
                break
            except GuardTripped as tripped:
                refusal, lines = explaining.refusal_for_guard(tripped, layout), [tripped.line]
                if tripped.is_done:
                    raise _HarmDone(*refusal.args) from None
            except ProcessFailed as failure:
                refusal, lines = explaining.refusal_for_failure(failure, layout), [*failure.lines[:1]]
            at_fault = [each for each in map(layout.statement_at, lines) if isinstance(each, Code)]
            barred |= {*at_fault, *selection.kept_on_a_chance(at_fault)}
            if (narrower := selector.select(barred, widely=widely)).steps == selection.steps:
                raise refusal
            layout = self._layout(narrower)
        if comparison.differences:
            raise explaining.refusal_for(comparison, layout)
        refuse_unmeant_variation(comparison, selection, self._session.namespace)
        return layout, comparison

    def _layout(self, selection: Selection) -> Layout:
        session = self._session
        refuse_obstacles(session, selection)
        files = files_to_pack(session.registry, selection, session.namespace)
        if not all(each.read_only for each in session.registry.tools.values()):  # A copy would not follow its changes.
            named = named_files(selection, session.namespace, self._folder)
            changing = {each.path for each in named if each.may_be_written}
            files = [each for each in files if self._folder / each.name not in changing]
        requirements = requirements_of(selection, self._folder, self._options)
        place = seen_from(self._script.parent, self._folder)
        layout = Layout(session, selection, requirements, files, self._script.name, place)
        self._secrets.refuse_in(layout)
        return layout

    def _variables(self, layout: Layout, carried: CarriedFiles | None) -> list[Variable]:
        given = carried.dotenv if carried else {}
        if carried and not given and "dotenv" in layout.selection.imports.libraries:
            # A clone, or CI, lacks the .env that the last export was made with, and must come to the same settings.
            given = {name: os.environ.get(name, "") for name in self._required_before}
        required = {*layout.requirements.required_variables, *given}
        names, secret = {*layout.requirements.variables, *given}, set(layout.requirements.secret_variables)
        secret |= {name for name in names if self._is_secret(name, given.get(name, os.environ.get(name, "")))}
        return [Variable(name, name in required, name in secret) for name in names]

    def _is_secret(self, name: str, value: str) -> bool:
        return bool(_NAMED_LIKE_A_SECRET.search(name) or any(self._secrets.finder.find(value)))
