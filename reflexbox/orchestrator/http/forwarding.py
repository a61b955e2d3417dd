"""Any orchestrator takes any request, and passes it to the one that holds its session."""

import asyncio
import time
from contextlib import closing
from urllib.parse import urlsplit

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from reflexbox.errors import Code, Problem
from reflexbox.orchestrator.http.bodies import Replay
from reflexbox.orchestrator.http.gate import refusal
from reflexbox.orchestrator.http.passing import first_of, pass_on
from reflexbox.orchestrator.sessions.lease import LEASE_SECONDS, RENEW_SECONDS, Elsewhere, Leases
from reflexbox.wire.peer import MAX_UNSENT
from reflexbox.wire.splice import Socket

FORWARDED = (b"x-reflexbox-forwarded", b"1")
PATIENCE = LEASE_SECONDS + 2 * RENEW_SECONDS


class Forwarding:
    """While a dead holder's lease runs out, a request waits, and is then served by whoever takes over."""

    def __init__(self, app: ASGIApp, leases: Leases) -> None:
        self._app = app
        self._leases = leases

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        replay, deadline = Replay(receive), time.monotonic() + PATIENCE
        while True:
            try:
                return await self._app(dict(scope), replay, send)
            except Elsewhere as elsewhere:
                replay.rewind()
                if FORWARDED in scope["headers"] or time.monotonic() > deadline:
                    return await refusal(elsewhere)(scope, replay, send)
                if await self._forward(elsewhere.url, scope, replay, send):
                    return None
            await asyncio.sleep(0.5)

    async def _forward(self, url: str, scope: Scope, receive: Receive, send: Send) -> bool:
        """False if nothing reached the holder, so that it is safe to try again."""
        holder, answered = urlsplit(url), False
        try:
            far = await asyncio.wait_for(Socket.dial(holder.hostname or "", holder.port or 80), RENEW_SECONDS)
        except OSError:
            return False

        async def answer(message: Message) -> None:
            nonlocal answered
            answered = True
            await send(message)

        onward = {**scope, "headers": [*scope["headers"], FORWARDED]}
        try:
            with closing(far):
                passing = pass_on(far, "The session's server", onward, receive, answer, max_message=MAX_UNSENT)
                await first_of(passing, self._struck_off(url))
        except Problem as problem:
            if not answered:
                await refusal(problem)(scope, receive, send)
        return True

    async def _struck_off(self, url: str) -> None:
        """A server that hangs, or whose machine is gone, never closes its connections."""
        await asyncio.sleep(2 * RENEW_SECONDS)
        while url in self._leases.peers:
            await asyncio.sleep(1)
        raise Problem(Code.UNAVAILABLE, "The session's server stopped answering, and another has taken over.")
