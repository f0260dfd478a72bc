"""The live collection on loopback HTTP, from a thread of the kernel."""

import threading
import time
from contextlib import suppress
from typing import Any

from ...clients.context_settings import ContextSettings
from ...runtime.collection import Collection, server_for
from ...runtime.kit_error import KitError
from ...runtime.serving.http.access import Access
from ...runtime.serving.http.addresses import LOOPBACK
from ...runtime.serving.http.listener import HttpServer
from ...runtime.serving.server import KitServer

USUAL_PORTS = range(8765, 8775)
"""The first that is free, so that a client's settings mostly outlive a restart."""


class LiveServer:
    def __init__(self, kit: Collection, settings: ContextSettings, port: int | None) -> None:
        async def with_settings(ctx: Any, call_next: Any) -> Any:
            settings.apply()
            return await call_next(ctx)

        server = server_for(kit)
        server.offer_tools()
        server.middleware.append(with_settings)
        access = Access.read()
        self.needs_token = bool(access.token)
        self._http = _bind(server, access, port)
        self.port, self.url = self._http.port, self._http.url
        self._thread = threading.Thread(target=self._http.serve_until_stopped, name="prompt-kit server", daemon=True)
        self._thread.start()
        while self._thread.is_alive() and not self._http.started:
            time.sleep(0.005)

    def stop(self) -> None:
        self._http.stop()
        self._thread.join(5)


def _bind(server: KitServer, access: Access, port: int | None) -> HttpServer:
    for usual in USUAL_PORTS if port is None else ():
        with suppress(KitError):
            return HttpServer(server, access, LOOPBACK, usual)
    return HttpServer(server, access, LOOPBACK, port or 0)
