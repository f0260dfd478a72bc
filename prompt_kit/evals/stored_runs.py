"""An earlier run, and the file of saved runs.

A run is kept with its replies, so that today's scores can be applied to both sides of a comparison.
"""

import hashlib
import json
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field

from ..checks.json_files import read_json, write_json
from ..models.reply import Reply

FORMAT = 2
SUFFIX = ".scores.json"
_Value = Annotated[float, Field(ge=0, le=1)]


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=repr).encode()).hexdigest()[:32]


class StoredCase(BaseModel):
    asked: str
    """A digest of the messages, the model, its settings and its address."""
    replies: list[Reply] = []
    """None of them, if one holds a secret."""
    verdicts: dict[str, _Value] = {}
    """By a digest of the criterion and the judge. The conversation is not kept, so no judge can be asked again."""


class StoredRun(BaseModel):
    model: str
    cases: dict[str, StoredCase] = {}
    scores: dict[str, dict[str, _Value]] = {}
    """All that a saved run of format 1 has: each score's values, by the cases' ids."""

    def differs_from(self, other: "StoredRun") -> bool:
        """Whether a case that both have was asked in another way. Offline, only the address may seem to differ."""
        pairs = ((each, other.cases[case]) for case, each in self.cases.items() if case in other.cases)
        return any(one.asked != two.asked and not (one.replies and one.replies == two.replies) for one, two in pairs)


class _SavedRuns(BaseModel):
    prompts: dict[str, StoredRun]


def saved_runs(path: Path) -> dict[str, StoredRun]:
    contents = read_json(path, _SavedRuns, key="format", newest=FORMAT, verb="eval")
    return contents.prompts if contents else {}


def save_runs(path: Path, runs: dict[str, StoredRun]) -> None:
    """The other prompts' runs stay, even those that were saved while this one ran."""
    contents = _SavedRuns(prompts=dict(sorted((saved_runs(path) | runs).items())))
    write_json(path, {"format": FORMAT} | contents.model_dump(exclude_defaults=True))
