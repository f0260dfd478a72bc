"""What author code has of the server that `add_to` put its collection in."""

import asyncio
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Protocol

from .text import Json


class HostResources(Protocol):
    """Each method gives None for a URI that the host does not have."""

    async def read(self, uri: str) -> list[Json] | None:
        """The contents, as they go on the wire."""

    async def listing(self, uri: str) -> Json | None:
        """The entry of the resource, or of the template that matches."""


@dataclass(frozen=True, eq=False)
class Host:
    """Made on the host's event loop."""

    resources: HostResources
    loop: asyncio.AbstractEventLoop | None = field(default_factory=asyncio.get_running_loop)
    """None while that loop is itself waiting for the work at hand."""
    thread: int = field(default_factory=threading.get_ident)

    @contextmanager
    def asking(self) -> Iterator[None]:
        reset = HOST.set(self)
        try:
            yield
        finally:
            HOST.reset(reset)


HOST: ContextVar[Host | None] = ContextVar("host", default=None)
"""The host that the work at hand is for."""
