"""The record of replies: JSON lines, only ever added to, so that no fault can lose one that was paid for."""

import hashlib
import json
import os
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel, ValidationError

from ..models.reply import Reply, Sampling
from ..runtime.hints import some_of
from ..runtime.kit_error import KitError
from ..runtime.text import Json, to_json
from ..session.model_choice import ChosenModel

FORMAT = 1
SUFFIX = ".replies.jsonl"


@dataclass(frozen=True, eq=False)
class Request:
    model: ChosenModel
    messages: list[Json]
    sampling: Sampling
    repeat: int = 1
    twin: int = 0
    """How many earlier cases have the same messages. If they shared one reply, its luck would count for each."""

    @cached_property
    def key(self) -> str:
        own_settings = getattr(self.model.instance, "settings", None) or {}
        asked = [self.messages, self.model.name, dict(own_settings) | self.sampling.as_dict(), self.repeat]
        asked += [self.twin] if self.twin else []
        return hashlib.sha256(json.dumps(asked, sort_keys=True, default=repr).encode()).hexdigest()[:32]


class _Numbered(BaseModel):
    format: int


class _Line(_Numbered):
    key: str
    repeat: int
    reply: Reply


class ReplyFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.replies: dict[str, Reply] = {}
        self._damaged: list[str] = []
        try:
            with path.open("rb") as file:
                for number, line in enumerate(file, start=1):
                    self._take(number, line.removeprefix(b"\xef\xbb\xbf").strip())
        except FileNotFoundError:
            pass
        except OSError as error:
            raise KitError(f"{path} cannot be read: {error.strerror}.") from None

    @property
    def warning(self) -> str | None:
        if not self._damaged:
            return None
        lines = some_of(self._damaged).replace("'", "")
        fix = "The other replies are used. To end this warning, delete what is damaged."
        return f"{self.path.name} is damaged at line{'s' if len(self._damaged) > 1 else ''} {lines}. {fix}"

    def _take(self, number: int, line: bytes) -> None:
        try:
            if line and _Numbered.model_validate_json(line).format > FORMAT:
                raise KitError(f"A newer prompt_kit wrote {self.path.name}. It was left as it is. Upgrade prompt_kit.")
            if line:
                read = _Line.model_validate_json(line)
                self.replies[read.key] = read.reply
        except ValidationError:
            self._damaged.append(str(number))

    def check_writable(self) -> None:
        """Before anything is paid for."""
        self._append(b"")

    def add(self, request: Request, reply: Reply) -> None:
        line = {"format": FORMAT, "key": request.key, "repeat": request.repeat, "reply": asdict(reply)}
        self._append(f"{to_json(line)}\n".encode())

    def _append(self, data: bytes) -> None:
        try:
            with self.path.open("ab+") as file:
                if file.tell():
                    file.seek(-1, os.SEEK_END)
                    data = data if file.read(1) == b"\n" else b"\n" + data  # The last line was cut short.
                file.write(data)
        except OSError as error:
            raise KitError(f"{self.path} cannot be written: {error.strerror}. Choose another with --record.") from None
