"""What is known of each real client, read from profiles.toml."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib import resources
from typing import Any, Literal

Level = Literal["error", "warning", "note"]

_FIXES = {
    "--flatten": "Start the server with --flatten, which puts all the text in one message.",
    "--tools": "Start the server with --tools, so that the model can call it.",
}


@dataclass(frozen=True)
class Evidence:
    client: str
    kind: str
    version: str = ""
    date: str = ""

    def __str__(self) -> str:
        return f"{self.client} {self.version}".rstrip() + f": {self.kind}, {self.date or 'undated'}"


@dataclass(frozen=True, eq=False)
class ClientRule:
    step: str
    evidence: Evidence
    effect: Literal["lost", "changed", "lacks"] | None = None
    remedy: str | None = None
    kinds: Sequence[str] = ()

    @property
    def fix(self) -> str:
        return _FIXES.get(self.remedy or "", "")

    @property
    def level(self) -> Level:
        is_proven = self.evidence.kind == "source" and bool(self.evidence.date)
        return "note" if self.effect == "lacks" else "error" if self.effect == "lost" and is_proven else "warning"


@dataclass(frozen=True)
class Client:
    name: str
    evidence: Evidence
    rules: list[ClientRule]
    remark: str = ""
    usage: str = ""
    """How a person gives it a prompt's values, so that they reach the server."""

    @property
    def title(self) -> str:
        return self.evidence.client

    def without(self, remedy: str) -> "Client":
        """Less the rules that this flag answers."""
        return replace(self, rules=[rule for rule in self.rules if rule.remedy != remedy])


def _client(name: str, facts: dict[str, Any]) -> Client:
    def evidence(own: dict[str, Any]) -> Evidence:
        kind, version, date = (own.pop(key, facts.get(key, "")) for key in ("evidence", "version", "date"))
        return Evidence(facts["title"], kind, version, date)

    rules = [ClientRule(evidence=evidence(rule), **rule) for rule in facts["rules"]]
    return Client(name, evidence({}), rules, facts.get("remark", ""), facts.get("usage", ""))


_FACTS = tomllib.loads(resources.files(__package__).joinpath("profiles.toml").read_text("utf-8"))
CLIENTS = {name: _client(name, facts) for name, facts in _FACTS.items()}
