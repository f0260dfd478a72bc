"""What a check can find, and the report that holds it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..clients.delivery import Loss
from ..clients.profiles import Client, Level
from ..runtime.errors import RequestError
from ..runtime.hints import quoted
from ..runtime.kit_error import Place
from ..runtime.text import Json, without_none

LEVELS: tuple[Level, ...] = ("error", "warning", "note")

RULES: dict[str, Level] = {
    "broken-definition": "error",
    "defined-twice": "error",
    "example-fails": "error",
    "source-fails": "error",
    "choice-fails": "error",
    "render-fails": "error",
    "snapshot-changed": "error",
    "slow-source": "warning",
    "needs-example": "warning",
    "snapshot-missing": "warning",
    "missing-description": "warning",
    "unused-argument": "warning",
    "unused-block": "warning",
    "invalid-default": "warning",
    "required-after-optional": "warning",
    "rewritten-name": "warning",
    "pasted-braces": "warning",
    "ends-with-assistant": "warning",
    "large-result": "warning",
    "secret": "warning",
    "lost-to-flatten": "warning",
    "skill-format": "warning",
    "unknown-tool": "warning",
    "unknown-rule": "warning",
    "result-varies": "note",
    "not-pinned": "note",
    "cut-short": "note",
    "hidden-file": "note",
}
"""A client's rules are in clients/profiles.toml, and take their level from their evidence."""


@dataclass(frozen=True)
class Finding:
    rule: str
    subject: str
    """A prompt's, a tool's or a partial's name, a resource's URI, or nothing for the whole notebook."""
    problem: str
    fix: str
    place: Place | None = None
    detail: str = ""
    """A traceback or a diff."""
    client: str | None = None
    given_level: Level | None = None
    notebook: str | None = None
    """Named only where several are checked together."""

    @property
    def level(self) -> Level:
        return self.given_level or RULES[self.rule]

    def as_json(self) -> Json:
        place = self.place and {"in": self.place.owner, "line": self.place.number, "text": self.place.text}
        return without_none(
            level=self.level,
            rule=self.rule,
            notebook=self.notebook,
            subject=self.subject or None,
            client=self.client,
            problem=self.problem,
            fix=self.fix,
            place=place,
            detail=self.detail or None,
        )


@dataclass
class CheckReport:
    strict: bool
    findings: list[Finding] = field(default_factory=list)
    tried: Counter[str] = field(default_factory=Counter)
    ignored: int = 0
    clients: list[str] = field(default_factory=list)
    snapshot_files: list[Path] = field(default_factory=list)
    updated: bool = False

    def count(self, level: Level) -> int:
        return sum(finding.level == level for finding in self.findings)

    @property
    def failed(self) -> bool:
        return bool(self.count("error") or (self.strict and self.count("warning")))

    def as_json(self) -> Json:
        return {
            "passed": not self.failed,
            **{f"{level}s": self.count(level) for level in LEVELS},
            "ignored": self.ignored,
            "tried": dict(self.tried),
            "clients": self.clients,
            "snapshotFile": next(map(str, self.snapshot_files), None),
            "findings": [finding.as_json() for finding in self.findings],
        }


def joined_reports(reports: Mapping[str, CheckReport]) -> CheckReport:
    """Takes each notebook's by its name."""
    every = list(reports.values())
    findings = [replace(finding, notebook=name) for name, each in reports.items() for finding in each.findings]
    return replace(
        every[0],
        findings=sorted(findings, key=lambda finding: LEVELS.index(finding.level)),
        tried=sum((each.tried for each in every), Counter()),
        ignored=sum(each.ignored for each in every),
        snapshot_files=[path for each in every for path in each.snapshot_files],
    )


def loss_finding(loss: Loss, client: Client, subject: str = "", place: Place | None = None) -> Finding:
    rule = loss.rule
    evidence = f"Evidence for {rule.evidence}."
    return Finding(rule.step, subject, loss.problem, rule.fix, place, evidence, client.name, rule.level)


def values_text(values: dict[str, str]) -> str:
    return ", ".join(f"{name}={quoted(text)}" for name, text in values.items() if text) or "no arguments"


def error_detail(error: RequestError) -> str:
    return f"Error {error.code}: {error.explain()}"
