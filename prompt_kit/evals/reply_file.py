"""The record of replies: JSON lines, only ever added to, so that no fault can lose one that was paid for."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from ..checks.secrets import MASK
from ..models.dialogue import Dialogue
from ..models.reply import Reply, Sampling
from ..notebook.session.model_choice import ChosenModel
from ..runtime.hints import some_of
from ..runtime.kit_error import KitError
from ..runtime.text import encodable, to_json
from .stored_runs import StoredRun, digest

FORMAT = 2
SUFFIX = ".replies.jsonl"


@dataclass(eq=False)
class Request:
    """For the next turn of a dialogue."""

    model: ChosenModel
    dialogue: Dialogue
    sampling: Sampling
    repeat: int = 1
    twin: int = 0
    """How many earlier cases have the same messages. If they shared one reply, its luck would count for each."""
    is_about_a_secret: bool = False
    """A judge may repeat it in words that no longer look like one."""

    async def take(self, turn: Reply) -> None:
        self.dialogue = await self.dialogue.after(turn)
        self.key = self.key_with(float)

    @cached_property
    def key(self) -> str:
        """It leaves out the address, which a run that is offline does not know."""
        return self.key_with(float)

    def key_with(self, number: type[int] | type[float]) -> str:
        settings = self.model.settings | self.sampling.as_dict()
        if isinstance(temperature := settings.get("temperature"), int | float) and temperature % 1 == 0:
            settings["temperature"] = number(temperature)
        return digest([self.dialogue.sent, self.model.name, settings, self.repeat, *filter(None, [self.twin])])


class _Numbered(BaseModel):
    format: int


class _Line(_Numbered):
    """A reply, a finished run, or the start or the end of asking for everything afresh."""

    key: str = ""
    address: str | None = None
    reply: Reply | None = None
    withheld: bool = False
    prompt: str = ""
    run: StoredRun | None = None
    fresh: bool | None = None


class ReplyFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.runs: dict[str, list[StoredRun]] = {}
        """Each prompt's, the oldest first."""
        self._replies: dict[str, list[_Line]] = {}
        self._fresh: dict[str, list[_Line]] | None = None
        """The replies of a fresh run that has not ended."""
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

    def _take(self, number: int, text: bytes) -> None:
        try:
            if text and _Numbered.model_validate_json(text).format > FORMAT:
                raise KitError(f"A newer prompt_kit wrote {self.path.name}. It was left as it is. Upgrade prompt_kit.")
            line = _Line.model_validate_json(text) if text else None
        except ValidationError:
            self._damaged.append(str(number))
            return
        match line:
            case _Line(format=1, reply=Reply(text=said)) if MASK in said:
                pass  # That format kept a reply with its secret masked, which a score must not take for the reply.
            case _Line(reply=Reply(), key=key) | _Line(withheld=True, key=key):
                for replies in (self._replies, {} if self._fresh is None else self._fresh):
                    replies.setdefault(key, []).append(line)
            case _Line(run=StoredRun() as run, prompt=prompt):
                self.runs.setdefault(prompt, []).append(run)
            case _Line(fresh=bool(has_begun)):
                self._fresh = {} if has_begun else None
            case _Line():
                self._damaged.append(str(number))

    def reply_to(self, request: Request, address: str, *, offline: bool, fresh: bool) -> Reply | None:
        """The latest from that address. Format 1 has no addresses, and spells a temperature as it was given."""
        replies = (self._fresh or {}) if fresh else self._replies
        lines = replies.get(request.key) or replies.get(request.key_with(int), [])
        own = [each for each in lines if each.address in (address, None)]
        match own or (lines if offline else []):
            case [*_, _Line(format=1, reply=Reply() as reply)]:
                return replace(reply, text=request.dialogue.with_start(reply.text, request.model))
            case [*_, line]:
                return line.reply
        return None

    def begin(self, *, fresh: bool) -> None:
        """Raises if the file cannot be written, before anything is paid for."""
        self._append(b"")
        if fresh and self._fresh is None:
            self._fresh = {}
            self._add(fresh=True)

    def add(self, request: Request, address: str, reply: Reply | None) -> None:
        """None for one that must not be stored. An older reply to that request then no longer counts."""
        if reply:
            self._add(key=request.key, address=address, reply=reply.as_json())
        elif any(each.reply for each in self._replies.get(request.key, [])[-1:]):
            self._add(key=request.key, address=address, withheld=True)

    def end(self, runs: dict[str, StoredRun]) -> None:
        """Notes a run that was not interrupted, for the next to be compared with."""
        if self._fresh is not None:
            self._add(fresh=False)
        for prompt, run in runs.items():
            if run.cases and [run] != self.runs.get(prompt, [])[-1:]:
                self._add(prompt=prompt, run=run.model_dump(exclude_defaults=True))

    def _add(self, **fields: Any) -> None:
        self._append(encodable(f"{to_json({'format': FORMAT} | fields)}\n").encode())

    def _append(self, data: bytes) -> None:
        try:
            with self.path.open("ab+") as file:
                if file.tell():
                    file.seek(-1, os.SEEK_END)
                    data = data if file.read(1) == b"\n" else b"\n" + data  # The last line was cut short.
                file.write(data)
        except OSError as error:
            raise KitError(f"{self.path} cannot be written: {error.strerror}. Choose another with --record.") from None
