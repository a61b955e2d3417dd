"""The orchestrator's end of the stream to a sandbox."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator
from contextlib import AbstractContextManager
from typing import Any, TypeVar

from reflexbox.errors import Code, Problem
from reflexbox.models.sessions import AppState
from reflexbox.orchestrator.runtimes.base import Stream
from reflexbox.orchestrator.sessions import calls
from reflexbox.orchestrator.sessions.requests import Method, Request
from reflexbox.orchestrator.settings import ServerSettings
from reflexbox.wire.channel import Channel
from reflexbox.wire.peer import Peer, Serve
from reflexbox.wire.splice import Duplex, carry

T = TypeVar("T")

PATIENCE = 30
"""Seconds that a supervisor has to answer, beyond any time that it was asked to wait."""


class Supervisor:
    """Every reply is validated. A request that is newer than the supervisor is refused here."""

    def __init__(self, stream: Stream, serve: Serve) -> None:
        self._version = 1
        self.peer = Peer("the sandbox", serve, dialer=True)
        self._pump = asyncio.create_task(self.peer.run(stream.read, stream.write))
        self._pump.add_done_callback(lambda _: stream.close())

    def knows(self, method: Method[..., Any]) -> bool:
        return method.since <= self._version

    async def greet(self, settings: ServerSettings) -> AppState:
        """Give the supervisor the limits that it enforces itself, and learn its version."""
        limits = calls.box_greet(max_log_bytes=settings.max_log_mb << 20, max_disk_bytes=settings.disk_mb << 20)
        greeting = await self.ask(limits)
        self._version = greeting.version
        return AppState.model_validate(greeting.model_dump(exclude={"version"}))

    def open(self, request: Request[Any]) -> AbstractContextManager[Channel]:
        """For a call that carries bytes. This and those that use it set no deadline."""
        if not self.knows(request.method):
            advice = "Restart its app, or `reflexbox stop` the session and use it again."
            raise Problem(Code.UNAVAILABLE, f"The sandbox was started by an older Reflexbox. {advice}")
        return self.peer.open(request.method.name, **request.params)

    async def ask(self, request: Request[T]) -> T:
        try:
            async with asyncio.timeout(PATIENCE + request.method.spare + request.params.get("wait", 0)):
                with self.open(request) as channel:
                    return request.checked(await channel.result())
        except TimeoutError:
            raise Problem(Code.TIMEOUT, "The sandbox does not answer. Stop the session to reset it.") from None

    async def note(self, text: str, stream: str = "system") -> None:
        """Write a line of our own into the app's log."""
        await self.ask(calls.logs_note(text=text, stream=stream))

    async def relay(self, request: Request[T], near: Duplex) -> T:
        with self.open(request) as channel:
            return request.checked(await carry(near, channel))

    async def upload(self, request: Request[T], data: AsyncIterable[bytes]) -> T:
        with self.open(request) as sink:
            return request.checked(await sink.send_all(data))

    async def download(self, request: Request[None]) -> AsyncIterator[bytes]:
        with self.open(request) as source:
            async for data in source:
                yield data
            await source.result()

    async def close(self) -> None:
        self._pump.cancel()
        await asyncio.wait([self._pump])
