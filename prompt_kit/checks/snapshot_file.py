"""The file that pins results: JSON, with one line of the file for each line of text."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from ..runtime.content.results import body_of, content_size, kind_of, text_of
from ..runtime.text import Json
from .json_files import read_json, write_json

VERSION = 1
SUFFIX = ".snapshots.json"


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


class Message(_Strict):
    role: str
    type: str
    about: dict[str, str | int] | None = None
    lines: list[str] | None = None


class Snapshot(_Strict):
    arguments: dict[str, str]
    messages: list[Message] | None = None
    varies: bool = False

    def lines(self) -> list[str]:
        """For a diff."""
        found = [f"{name} = {text!r}" for name, text in self.arguments.items()]
        for message in self.messages or ():
            heading = [message.role] if message.type == "text" else [message.role, message.type]
            facts = [*heading, *(message.about or {}).values()]
            found += [f"── {', '.join(map(str, facts))} ──", *(message.lines or ())]
        return found


class _Contents(_Strict):
    version: int
    prompts: dict[str, list[Snapshot]]


Snapshots = dict[str, list[Snapshot]]


def pinned_message(message: Json, scrub: Callable[[str], str]) -> Message:
    content = message["content"]
    body, text = body_of(content), text_of(content)
    about: Json = {key: scrub(body[key]) for key in ("uri", "mimeType", "name", "title", "description") if key in body}
    if encoded := body.get("blob") or body.get("data"):
        about |= {"bytes": content_size(content), "sha256": hashlib.sha256(encoded.encode()).hexdigest()}
    lines = None if text is None else scrub(text).split("\n")
    return Message(role=message["role"], type=kind_of(content), about=about or None, lines=lines)


def read_snapshots(path: Path) -> Snapshots | None:
    """None if there is no such file."""
    contents = read_json(path, _Contents, key="version", newest=VERSION, verb="check")
    return contents.prompts if contents else None


def write_snapshots(path: Path, snapshots: Snapshots) -> None:
    contents = _Contents(version=VERSION, prompts=dict(sorted(snapshots.items())))
    write_json(path, contents.model_dump(exclude_defaults=True))
