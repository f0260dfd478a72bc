"""A whole check, from a session to its report."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from jinja2 import nodes

from ..clients.delivery import JSON_ENCODES, NO_PROMPTS, Loss
from ..clients.profiles import LENSES, Client
from ..clients.stand_ins import stand_ins
from ..notebook.selection.selection import Selector
from ..notebook.session.companions import companion
from ..notebook.session.journal import PythonRun
from ..notebook.session.notebook import notebook_file
from ..notebook.session.session import Session
from ..progress import with_progress
from ..runtime.catalog.prompts import TemplatePrompt
from ..runtime.catalog.registry import Key
from ..runtime.errors import RequestError
from ..runtime.hints import hint, some_of
from ..runtime.kit_error import KitError
from ..runtime.options import PLAIN, Serving
from . import lint
from .audit import Audit
from .findings import LEVELS, RULES, CheckReport, Finding, error_detail, loss_finding
from .locations import CellText, Location, Locations
from .result_rules import ResultRules
from .secrets import SecretFinder
from .snapshot_file import SUFFIX
from .snapshots import SnapshotChecker
from .tools import lint_tool, misspelt_tools, try_examples

_CLIENT_RULES = (rule for client in LENSES.values() for rule in (*client.rules, *client.tool_rules))
RULE_NAMES = sorted({*RULES, *(rule.step for rule in _CLIENT_RULES if rule.effect)})
_TRUE_OF_EVERY_PROMPT = {"no-prompts": NO_PROMPTS, "json-encodes": JSON_ENCODES}


@dataclass(frozen=True, kw_only=True)
class CheckOptions:
    clients: Sequence[Client] = ()
    serving: Serving = PLAIN
    ignore: Collection[str] = ()
    strict: bool = False
    update: bool = False
    snapshots: Path | None = None


class Checker:
    def __init__(self, session: Session, options: CheckOptions) -> None:
        self._session, self._options, self._registry = session, options, session.registry
        self._secret_finder = SecretFinder()
        self._clients = [client.served_with(options.serving) for client in options.clients]
        self._locations = Locations(session)
        self._report = CheckReport(options.strict, clients=[client.name for client in options.clients])
        comments = [each for _, cell in self._locations.cells() for each in cell.ignores]
        self._ignored = {*options.ignore, *(each.rule for each in comments if each.everywhere)}
        path = options.snapshots or companion(session, SUFFIX, "--snapshots", SUFFIX)
        if options.snapshots and not (options.update or path.exists()):
            raise KitError(f"There is no file {path}, so nothing can be compared. To make it, add --update.")
        if options.update and not (options.snapshots or path.exists() or notebook_file(session)):
            raise KitError("This kernel does not know its notebook's name. Add --snapshots NAME.snapshots.json.")
        self._snapshots = SnapshotChecker(session, path, self._secret_finder)

    def run(self) -> CheckReport:
        for name, error in self._session.refresh().items():
            location = self._locations.of(("refresher", name))
            problem, fix = "This refresh function fails, so its prompts are old.", "Fix the line that raised."
            self._keep(
                [Finding("broken-definition", name, problem, fix, location.place, error_detail(error))], location
            )
        registry = self._registry
        if not (targets := registry.offered()):
            raise KitError(
                "There is nothing to check: no prompt, tool or resource is defined. Run a %%prompt cell first."
            )
        self._report.tried.update(kind for kind, _ in targets)
        for key in with_progress(targets, "Checking"):
            self._keep(self._tool(key) if key[0] == "tool" else self._target(key), self._locations.of(key))
        for name, partial in sorted(registry.partials.items()):
            self._keep(lint.lint_template(name, partial, registry), self._locations.of(("partial", name)))
        self._cells()
        self._leftovers()
        self._keep(self._whole_clients(), Location())
        self._check_snapshots()
        self._report.findings.sort(key=lambda finding: LEVELS.index(finding.level))
        return self._report

    def _keep(self, findings: Iterable[Finding], location: Location) -> None:
        mask = self._secret_finder.masked_in_report
        for finding in findings:
            if finding.rule in self._ignored or location.ignores(finding.rule):
                self._report.ignored += 1
                continue
            if place := finding.place:
                place = replace(place, owner=mask(place.owner), text=mask(place.text))
            words = {part: mask(getattr(finding, part)) for part in ("subject", "problem", "fix", "detail")}
            self._report.findings.append(replace(finding, place=place, **words))  # type: ignore[arg-type]

    def _target(self, key: Key) -> Iterator[Finding]:
        name, location = key[1], self._locations.of(key)
        prompt = self._registry.prompts.get(name)
        try:
            entry, signature = self._session.connection.entry(name), self._session.handlers.signature_of(name)
        except RequestError as error:
            fix = "Run again the cells that its types come from."
            yield Finding("broken-definition", name, "Its arguments fail.", fix, location.place, error_detail(error))
            if prompt:
                self._snapshots.add(name, prompt.examples or [{}], location)
            return
        definite = []
        if prompt:
            definite = [*lint.broken(prompt, location), *lint.lint_prompt(prompt, signature, location)]
            definite += lint.lint_skill(prompt, self._session.handlers, location) if prompt.skill else ()
            if isinstance(prompt, TemplatePrompt):
                definite += lint.lint_template(name, prompt.template, prompt.home)
            self._snapshots.add(name, prompt.examples or ([] if signature.missing({}) else [{}]), location)
            if self._options.update and not prompt.examples and (missing := signature.missing({})):
                problem = f"It is not pinned, since it has no example to give {some_of(missing)} a value."
                fix = lint.how_to_add_example(prompt, stand_ins(self._session.handlers, name, {}), location)
                yield Finding("not-pinned", name, problem, f"{fix} Then run check --update again.", location.place)
        yield from definite
        is_broken = any(each.level == "error" for each in definite)
        rules = ResultRules(
            self._session.connection, entry, location, self._secret_finder, self._clients, self._options.serving
        )
        audit = Audit(self._session, entry, signature, location, rules.read)
        yield from (each for each in audit.run() if not (is_broken and each.rule in ("render-fails", "needs-example")))
        yield from (each for each in rules.found.values() if each.rule not in _TRUE_OF_EVERY_PROMPT)
        self._report.tried.update(audit.tried)
        if prompt:
            parts = (
                prompt.template.parsed.tree.find_all(nodes.TemplateData) if isinstance(prompt, TemplatePrompt) else ()
            )
            yield from self._unknown_tools(name, [*sorted(rules.texts), *(each.data for each in parts)], location)

    def _tool(self, key: Key) -> Iterator[Finding]:
        tool, location = self._registry.tools[key[1]], self._locations.of(key)
        yield from lint_tool(tool, self._session, location, self._options.serving)
        yield from try_examples(tool, self._session, location, self._secret_finder)
        yield from self._unknown_tools(tool.name, [tool.description or ""], location)
        self._snapshots.add_tool(tool, location)
        self._report.tried["example"] += len(tool.examples)

    @cached_property
    def _names(self) -> tuple[set[str], set[str]]:
        """Those of the tools, and the others that a prompt may well mention."""
        prompts = self._registry.prompts
        tools = [*(each.listing() for each in self._registry.tools.values()), *self._session.handlers.host_tools()]
        arguments = {each.name for prompt in prompts.values() for each in prompt.listed_arguments()}
        parameters = {name for each in tools for name in each["inputSchema"].get("properties", ())}
        return {each["name"] for each in tools}, {*prompts, *arguments, *parameters}

    def _unknown_tools(self, subject: str, texts: list[str], location: Location) -> Iterator[Finding]:
        for word, tool in misspelt_tools("\n".join(texts), *self._names).items():
            problem, place = f"It names {word!r}, which is no tool.", location.first(re.escape(word))
            yield Finding("unknown-tool", subject, problem, f"Did you mean {tool!r}?", place)

    def _cells(self) -> None:
        for name, cell in self._locations.cells():
            secrets = {
                cell.place_at(start): kind for kind, start, _ in reversed([*self._secret_finder.find(cell.text)])
            }
            fix = "The notebook and its export would carry it. Read it from os.environ, and revoke it if it is real."
            found = [
                Finding("secret", name, f"This looks like a secret: {kind}.", fix, place)
                for place, kind in reversed(secrets.items())
            ]
            for each in cell.ignores:
                if each.rule not in RULE_NAMES:
                    problem = f"There is no rule {each.rule!r} to ignore."
                    found += [Finding("unknown-rule", name, problem, hint(each.rule, RULE_NAMES, "rules"), each.place)]
            self._keep(found, Location(cell))

    def _leftovers(self) -> None:
        """A secret that was taken out of its cell may live on in a value that was made from it."""
        find, runs = self._secret_finder.find, (each for each in self._session.journal if isinstance(each, PythonRun))
        if not any(run.stale and any(find(run.code)) for run in runs):
            return
        for code in Selector(self._session).select().code:
            if code.cell.stale and (found := next(find(code.text.cut(*code.text.span(code.node))), None)):
                problem = f"A line that was since edited or deleted holds {found[0]}, and is still needed."
                finding = Finding("secret", "", problem, "Restart the kernel and run all the cells.", detail=code.where)
                self._keep([finding], Location(CellText(code.label, code.run.typed)))

    def _whole_clients(self) -> Iterator[Finding]:
        """What holds for every prompt alike is said once."""
        applies = {
            **_TRUE_OF_EVERY_PROMPT,
            "no-completion": self._report.tried["source"] and "does not complete arguments",
            "no-list-changes": self._registry.refreshers and "does not follow changes to the list of prompts",
        }
        for client in self._clients:
            for rule in client.rules:
                if what := applies.get(rule.step):
                    yield loss_finding(Loss(rule, str(what)), client)

    def _check_snapshots(self) -> None:
        snapshots = self._snapshots
        if snapshots.saved is None and not self._options.update:
            return
        for finding in snapshots.update() if self._options.update else snapshots.compare():
            self._keep([finding], snapshots.location_of(finding.subject))
        self._report.tried["snapshot"] = snapshots.pinned
        self._report.snapshot_files, self._report.updated = [snapshots.path], self._options.update
