"""The saved run: each case's scores, for a later run to be compared with."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from ..checks.secrets import SecretFinder
from ..runtime.kit_error import KitError
from ..runtime.text import encodable, to_json
from ..saving import write_atomically
from .results import CaseScores, PromptResults

FORMAT = 1
SUFFIX = ".scores.json"


class _SavedPrompt(BaseModel):
    model: str
    scores: dict[str, dict[str, Annotated[float, Field(ge=0, le=1)]]]


class _Contents(BaseModel):
    format: int = FORMAT
    prompts: dict[str, _SavedPrompt]


class ScoreFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._prompts = self._read()

    def scores_of(self, prompt: str) -> dict[str, CaseScores]:
        return self._prompts[prompt].scores if prompt in self._prompts else {}

    def model_of(self, prompt: str) -> str | None:
        return self._prompts[prompt].model if prompt in self._prompts else None

    def update(self, results: Iterable[PromptResults]) -> None:
        """The other prompts' runs stay, even those that were saved while this one ran."""
        self._prompts = self._read()
        for each in results:
            scores = {score: each.case_scores(each.base, score) for score in each.scores}
            self._prompts[each.base.prompt] = _SavedPrompt(model=SecretFinder().masked(each.base.model), scores=scores)
        contents = _Contents(prompts=dict(sorted(self._prompts.items())))
        try:
            write_atomically(self.path, encodable(f"{to_json(contents.model_dump(), indent=2)}\n").encode())
        except OSError as error:
            raise KitError(f"{self.path} cannot be written: {error.strerror}.") from None

    def _read(self) -> dict[str, _SavedPrompt]:
        try:
            match data := json.loads(self.path.read_bytes()):
                case {"format": int(number)} if number > FORMAT:
                    raise KitError(f"A newer prompt_kit wrote {self.path.name}. Upgrade prompt_kit to read it.")
            return _Contents.model_validate(data).prompts
        except FileNotFoundError:
            return {}
        except OSError as error:
            raise KitError(f"{self.path} cannot be read: {error.strerror}.") from None
        except (ValueError, RecursionError) as error:
            cause = error.errors()[0]["msg"] if isinstance(error, ValidationError) else str(error)
            fix = "It was left as it is. Restore it from version control, or delete it and run eval --update."
            raise KitError(f"{self.path.name} is damaged: {cause}. {fix}") from None
