"""The export, from the record of each notebook to its form in place."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..checks.secrets import SecretFinder
from ..notebook.session.session import Session
from ..runtime.hints import hint
from .carrying.missing_files import MissingFiles
from .contents import ExportContents, NotebookContents
from .definitions import refuse_clashes
from .forms import FORMS
from .forms.names import package_name
from .gathering import Gatherer
from .obstacles import refuse_incomplete, refuse_older_text
from .options import ExportOptions
from .refusal import ExportRefused
from .rehearsal import Rehearsal
from .report import ExportReport, SkillsReport, joined
from .shared_process import refuse_mix_ups
from .targets.skills import SkillsTarget, folder_of
from .targets.target import Target
from .writing.requirements import seen_from
from .writing.skills import NotebookSkills, files_of, joined_skills, notes_on, refuse_unfit, skills_of


def gather(session: Session, options: ExportOptions) -> NotebookContents:
    """The part that needs the notebook's kernel."""
    with _refusing(options):
        target = FORMS[options.form].target(options.path)
        target.refuse_bad_path()
        if options.stands_alone and not options.root:
            package_name(session.kit.name, options.path)
        first = options.root or session.registry.folder.path.resolve()
        if options.files_from and not first.is_relative_to(options.files_from):
            raise ExportRefused("--files-from takes a folder that the notebook is in or under, such as `..`.")
        if not options.check:
            target.recover()
        if not (options.force or options.check):
            target.refuse_foreign()
        required_before = target.facts().required
    with _refusing():
        return Gatherer(session, options, required_before).contents()


def export(notebooks: list[NotebookContents], options: ExportOptions) -> ExportReport:
    contents, form = ExportContents(notebooks, options.path, options.thin), FORMS[options.form]
    if not any(each.report.prompts or each.report.tools or each.report.resources for each in notebooks):
        raise ExportRefused("These notebooks define no prompts, tools or resources. Start a cell with %%prompt NAME.")
    labelled = {contents.label(each): each for each in notebooks}
    refuse_clashes({label: each.definitions for label, each in labelled.items()})
    uses = {label: each.process_use for label, each in labelled.items()}
    report = joined({label: each.report for label, each in labelled.items()})
    with _refusing():
        refuse_mix_ups(uses, [label for label, each in labelled.items() if each.folder != contents.first.folder])
        if options.is_one_script:
            written = form.write(contents)
        else:
            missing = MissingFiles(contents, options.include)
            rehearsal = Rehearsal(contents, form, missing)
            written, report.start_seconds = rehearsal.verified(), rehearsal.start_seconds
            missing.add_to(report)
    with _refusing(options):
        target = form.target(options.path)
        if not (options.force or options.check):
            _refuse_displacing(target, contents)
        if report.warnings and options.strict:
            lines = "".join(f"\nWarning: {each}" for each in report.warnings)
            raise ExportRefused(f"Nothing was written: --strict allows no warning.{lines}")
        if options.check:
            target.refuse_stale(written.files)
        else:
            if not options.force:  # Again, since someone may have saved a file there meanwhile.
                target.refuse_foreign(written.files)
            target.write(written.files)
    report.written, report.next_step = not options.check, written.next_step
    report.skills, report.notes = written.skills, report.notes + written.notes
    return report


def gather_skills(session: Session, options: ExportOptions) -> NotebookSkills:
    with _refusing(options):
        refuse_incomplete(session)
        refuse_older_text(session, [])
        return skills_of(session, options)


def export_skills(notebooks: list[NotebookSkills], options: ExportOptions) -> SkillsReport:
    skills, refused = joined_skills(notebooks)
    prompts = [each.prompt for each in skills.values()]
    for name in set(options.only) - {*prompts, *refused}:
        known = sorted(name for each in notebooks for name in each.prompts)
        raise ExportRefused(f"--only names {name!r}, which is no prompt. {hint(name, known, 'prompts')}")
    refuse_unfit(refused, prompts)
    if not skills:
        raise ExportRefused("There is no prompt to make a skill of. Start a cell with %%prompt NAME.")
    owners = {each.notebook: {skill.name for skill in each.made} for each in notebooks}
    target, files = SkillsTarget(options.path, owners, bool(options.only)), files_of(skills.values())
    with _refusing(options):
        target.refuse_bad_path()
        dropped = target.dropped(files)
        edited = [name for name, is_edited in dropped.items() if is_edited]
        removed = sorted(set(map(folder_of, dropped)) - {*skills, *map(folder_of, edited)})
        if options.check:
            target.refuse_stale(files)
        else:
            target.recover()
            if not options.force:
                target.refuse_foreign(files)
            target.write(files)
    notes = [f"{name} is no longer the notebook's. It stays, since it was edited." for name in edited]
    notes += notes_on(skills.values(), {})
    return SkillsReport(options.path, not options.check, sorted(skills), removed, notes)


def _refuse_displacing(target: Target, contents: ExportContents) -> None:
    """A notebook that is gone was renamed or moved. One of the same stem is its pair in another format."""
    own = {(each.folder, Path(each.name).stem) for each in contents.notebooks}
    sources = [each.resolve() for each in target.sources(contents.first.folder) if each.is_file()]
    lost = [seen_from(contents.first.folder, each) for each in sources if (each.parent, each.stem) not in own]
    if lost and (contents.first.name or len(lost) > 1):
        raise ExportRefused(
            f"{target.path.name} holds the prompts of {', '.join(lost)}, which this export would drop. Export to "
            "another place, name every notebook in `prompt-kit export`, or replace it with --force."
        )


@contextmanager
def _refusing(writing: ExportOptions | None = None) -> Iterator[None]:
    try:
        yield
    except ExportRefused as refusal:
        raise ExportRefused(SecretFinder().masked_in_report(str(refusal))) from None
    except OSError as error:
        if not writing:
            raise
        raise ExportRefused(f"{writing.path} cannot be written: {error.strerror}. Choose another place.") from None
