"""A whole check, from a session to its report."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..authoring.progress import tracked
from ..authoring.session import Session
from ..runtime.errors import KitError, RequestError, hint
from ..runtime.prompts import TemplatePrompt
from ..runtime.registry import Key
from . import lint
from .audit import Audit
from .clients import CLIENTS, Client
from .credentials import Credentials
from .findings import LEVELS, RULES, CheckReport, Finding, error_detail
from .leftovers import leftover_secrets
from .lens import NO_PROMPTS, Loss
from .origins import Origin, Origins
from .results import ResultRules
from .snapshots import Pinner

RULE_NAMES = sorted({*RULES, *(rule.step for client in CLIENTS.values() for rule in client.rules if rule.effect)})


@dataclass(frozen=True, kw_only=True)
class CheckOptions:
    clients: Sequence[Client] = ()
    flatten: bool = False
    tools: bool = False
    ignore: Collection[str] = ()
    strict: bool = False
    update: bool = False
    snapshots: Path | None = None


class Checker:
    def __init__(self, session: Session, options: CheckOptions) -> None:
        self._session, self._options, self._registry = session, options, session.registry
        self._credentials = Credentials()
        self._clients = [client.without("--tools") if options.tools else client for client in options.clients]
        self._origins = Origins(session)
        self._report = CheckReport(options.strict, clients=[client.name for client in options.clients])
        comments = [each for _, cell in self._origins.cells() for each in cell.ignores]
        self._ignored = {*options.ignore, *(each.rule for each in comments if each.everywhere)}
        path = options.snapshots or _snapshot_path(session)
        if options.update and not path:
            raise KitError("This kernel does not know its notebook's name. Add --snapshots NAME.snapshots.json.")
        self._pinner = Pinner(session, path, self._credentials) if path else None

    def run(self) -> CheckReport:
        for name, error in self._session.refresh().items():
            origin = self._origins.of(("refresher", name))
            problem, mend = "This refresh function fails, so its prompts are old.", "Mend the line that raised."
            self._keep([Finding("broken-definition", name, problem, mend, origin.place, error_detail(error))], origin)
        registry = self._registry
        targets: list[Key] = [("prompt", name) for name in sorted(registry.prompts)]
        targets += [("resource", each.uri) for each in registry.public_resources()]
        if not targets:
            raise KitError("There is nothing to check: no prompt or resource is defined. Run a %%prompt cell first.")
        self._report.tried.update(kind for kind, _ in targets)
        for key in tracked(targets, "Checking"):
            self._keep(self._target(key), self._origins.of(key))
        for name, partial in sorted(registry.partials.items()):
            self._keep(lint.lint_template(name, partial, registry), self._origins.of(("partial", name)))
        self._cells()
        self._leftovers()
        self._keep(self._whole_clients(), Origin())
        self._snapshots()
        self._report.findings.sort(key=lambda finding: LEVELS.index(finding.level))
        return self._report

    def _keep(self, findings: Iterable[Finding], origin: Origin) -> None:
        mask = self._credentials.masked_in_report
        for finding in findings:
            if finding.rule in self._ignored or origin.ignores(finding.rule):
                self._report.ignored += 1
                continue
            if place := finding.place:
                place = replace(place, owner=mask(place.owner), text=mask(place.text))
            words = {part: mask(getattr(finding, part)) for part in ("subject", "problem", "mend", "detail")}
            self._report.findings.append(replace(finding, place=place, **words))  # type: ignore[arg-type]

    def _target(self, key: Key) -> Iterator[Finding]:
        name, origin = key[1], self._origins.of(key)
        prompt = self._registry.prompts.get(name)
        try:
            entry, signature = self._session.peer.entry(name), self._session.handlers.signature_of(name)
        except RequestError as error:
            mend = "Run again the cells that its types come from."
            yield Finding("broken-definition", name, "Its arguments fail.", mend, origin.place, error_detail(error))
            if prompt:
                self._pin(name, prompt.examples, origin)
            return
        definite = []
        if prompt:
            definite = [*lint.broken(prompt, origin), *lint.lint_prompt(prompt, signature, origin)]
            if isinstance(prompt, TemplatePrompt):
                definite += lint.lint_template(name, prompt.template, self._registry)
            self._pin(name, prompt.examples or [{}] * (not signature.missing({})), origin)
        yield from definite
        is_broken = any(each.level == "error" for each in definite)
        rules = ResultRules(self._session.peer, entry, origin, self._credentials, self._clients, self._options.flatten)
        audit = Audit(self._session, entry, signature, origin, rules.read)
        yield from (each for each in audit.run() if not (is_broken and each.rule in ("render-fails", "needs-example")))
        yield from (each for each in rules.found.values() if each.rule != "no-prompts")
        self._report.tried.update(audit.tried)

    def _pin(self, name: str, examples: list[dict[str, str]], origin: Origin) -> None:
        if self._pinner:
            self._pinner.add(name, examples, origin)

    def _cells(self) -> None:
        for name, cell in self._origins.cells():
            secrets = {cell.place_at(start): kind for kind, start, _ in reversed([*self._credentials.find(cell.text)])}
            mend = "The notebook and its export would carry it. Read it from os.environ, and revoke it if it is real."
            found = [
                Finding("secret", name, f"This looks like a secret: {kind}.", mend, place)
                for place, kind in reversed(secrets.items())
            ]
            for each in cell.ignores:
                if each.rule not in RULE_NAMES:
                    problem = f"There is no rule {each.rule!r} to ignore."
                    found += [Finding("unknown-rule", name, problem, hint(each.rule, RULE_NAMES, "rules"), each.place)]
            self._keep(found, Origin(cell))

    def _leftovers(self) -> None:
        for each in leftover_secrets(self._session, self._credentials):
            self._keep([Finding("secret", "", each.problem, each.fix, detail=each.code.where)], Origin())

    def _whole_clients(self) -> Iterator[Finding]:
        """What holds for every prompt alike is said once."""
        applies = {
            "no-prompts": NO_PROMPTS,
            "no-completion": self._report.tried["source"] and "does not complete arguments",
            "no-list-changes": self._registry.refreshers and "does not follow changes to the list of prompts",
        }
        for client in self._clients:
            for rule in client.rules:
                if what := applies.get(rule.step):
                    yield Loss(rule, str(what)).finding(client)

    def _snapshots(self) -> None:
        pinner = self._pinner
        if not pinner:
            return
        if pinner.saved is None and not self._options.update:
            if self._options.snapshots:
                problem = f"There is no file {pinner.path}, so nothing was compared."
                self._keep([Finding("snapshot-missing", "", problem, "To make it, add --update.")], Origin())
            return
        for finding in pinner.update() if self._options.update else pinner.compare():
            self._keep([finding], self._origins.of(("prompt", finding.subject)))
        self._report.tried["snapshot"] = pinner.pinned
        self._report.snapshot_file, self._report.updated = pinner.path, self._options.update


def _snapshot_path(session: Session) -> Path | None:
    """A kernel keeps its notebook's first name through a rename, so see that the notebook is still there."""
    notebook = session.registry.folder.here(session.notebook_name or "")
    return notebook.with_suffix(".snapshots.json") if notebook.is_file() else None
