"""The rate limit on completions. A client past it is slowed, so a program that asks in turn is never refused."""

import asyncio
import time
from collections.abc import Hashable

from mcp import MCPError, types

from .asking import STATELESS_SINCE, Context

PER_SECOND, BURST = 200, 500
MOST_WAIT_SECONDS = 5


class Pace:
    def __init__(self, *, has_sessions: bool = True) -> None:
        self.burst: float = BURST
        self._has_sessions = has_sessions
        self._paid_off: dict[Hashable, float] = {}
        """For each client, when its requests so far would end if they came at the allowed rate."""
        self._next_tidying = 0.0

    async def wait_for_turn(self, context: Context) -> None:
        client, now = self._client_of(context), time.monotonic()
        if now > self._next_tidying:
            self._paid_off = {each: moment for each, moment in self._paid_off.items() if moment > now}
            self._next_tidying = now + 60
        paid_off = max(now, self._paid_off.get(client, now)) + 1 / PER_SECOND
        wait = paid_off - now - self.burst / PER_SECOND
        if wait > MOST_WAIT_SECONDS:
            problem = f"Completions are over the limit of {PER_SECOND} a second. Wait for replies before sending more."
            raise MCPError(types.INTERNAL_ERROR, problem)
        self._paid_off[client] = paid_off
        if wait > 0:
            await asyncio.sleep(wait)

    def _client_of(self, context: Context) -> Hashable:
        """Only by what the server has checked or seen itself, since a client can write any header."""
        request = context.request
        if request is None:
            return None  # On stdio there is one client.
        if token := getattr(request.scope.get("user"), "access_token", None):
            return token.client_id, token.subject
        has_session = self._has_sessions and context.protocol_version < STATELESS_SINCE
        session = request.headers.get("mcp-session-id") if has_session else None
        return session, None if session or not request.client else request.client.host
