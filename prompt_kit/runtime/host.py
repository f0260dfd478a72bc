"""What author code has of the server that `add_to` put its collection in."""

import asyncio
import base64
import threading
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Protocol

from .text import Json

Part = tuple[str | bytes, str | None]
"""A resource's content, and its type."""


def part_of(contents: Json) -> Part:
    return contents["text"] if "text" in contents else base64.b64decode(contents["blob"]), contents["mimeType"]


class HostResources(Protocol):
    """What the host offers. A method gives None for a URI that the host does not have."""

    async def read(self, uri: str) -> list[Part] | None: ...

    async def listing(self, uri: str) -> Json | None:
        """The entry of the resource, or of the template that matches."""

    async def tools(self) -> list[Json]:
        """The entries of its own tools, and of those that collections have brought."""

    async def call(self, name: str, arguments: Json) -> Json: ...


@dataclass(frozen=True, eq=False)
class Host:
    """Made on the host's event loop."""

    resources: HostResources
    loop: asyncio.AbstractEventLoop | None = field(default_factory=asyncio.get_running_loop)
    """None while that loop is itself waiting for the work at hand."""
    thread: int = field(default_factory=threading.get_ident)


HOST: ContextVar[Host | None] = ContextVar("host", default=None)
"""The host that the work at hand is for."""
