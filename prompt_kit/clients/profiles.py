"""What is known of each real client, read from profiles.toml."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib import resources
from typing import Any, Literal

from ..runtime.options import PLAIN, Serving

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
    advice: str = ""
    """What to do where no flag helps."""
    kinds: Sequence[str] = ()
    separator: str = ""

    @property
    def fix(self) -> str:
        return _FIXES.get(self.remedy or "", self.advice)

    @property
    def level(self) -> Level:
        is_proven = self.evidence.kind in ("run", "source") and bool(self.evidence.date)
        return "note" if self.effect == "lacks" else "error" if self.effect == "lost" and is_proven else "warning"


@dataclass(frozen=True)
class Client:
    name: str
    evidence: Evidence
    rules: list[ClientRule]
    remark: str = ""
    usage: str = ""
    """How a person gives it a prompt's values, so that they reach the server."""
    tool_rules: Sequence[ClientRule] = ()
    """What it does with a tool's result, if prompts go that way where the server offers them as tools."""
    structured: Literal["alone", "too", "never", "unknown"] = "unknown"
    """Whether its model gets the structured part of a tool's result: in place of the text, beside it, or not."""
    serving: Serving = PLAIN
    frames: Sequence[str] = ()
    """The messages in which its model gets a plugin's skill. With these, it stands for that way of calling a prompt."""
    fills: Sequence[str] = ()
    """The kinds of placeholder that it fills in there."""

    @property
    def title(self) -> str:
        return self.evidence.client + ", as a skill" * bool(self.frames)

    @property
    def calls_tool(self) -> bool:
        return self.serving.has_tools and bool(self.tool_rules or self.frames)

    def served_with(self, serving: Serving) -> "Client":
        """How it acts towards a server that serves so. A plugin has its own flags."""
        if self.frames:
            return self
        rules = self.rules
        if serving.has_tools and self.tool_rules:
            rules = [*self.tool_rules, *(rule for rule in rules if rule.effect == "lacks")]
        elif serving.has_tools:
            rules = [rule for rule in rules if rule.remedy != "--tools"]
        return replace(self, rules=rules, serving=serving)


def _client(name: str, facts: dict[str, Any]) -> Client:
    def evidence(own: dict[str, Any]) -> Evidence:
        kind, version, date = (own.pop(key, facts.get(key, "")) for key in ("evidence", "version", "date"))
        return Evidence(facts["title"], kind, version, date)

    def rules(key: str) -> list[ClientRule]:
        return [ClientRule(evidence=evidence(rule), **rule) for rule in facts.get(key, ())]

    remark, usage, structured = facts.get("remark", ""), facts.get("usage", ""), facts.get("structured", "unknown")
    return Client(name, evidence({}), rules("rules"), remark, usage, rules("tool_rules"), structured)


def _with_skills(name: str, facts: dict[str, Any]) -> Client:
    own = facts["skill"]
    client = _client(f"{name}-skill", facts | own)
    rules, serving = [*client.tool_rules, *client.rules], Serving.of(own["flatten"], tools=True)
    return replace(client, rules=rules, serving=serving, frames=own["frames"], fills=own["fills"])


_FACTS = tomllib.loads(resources.files(__package__).joinpath("profiles.toml").read_text("utf-8"))
CLIENTS = {name: _client(name, facts) for name, facts in _FACTS.items()}
LENSES = CLIENTS | {f"{name}-skill": _with_skills(name, facts) for name, facts in _FACTS.items() if "skill" in facts}
"""All that --client and View as can name."""
