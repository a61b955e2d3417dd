"""A session's sandbox through its life cycle, and the stream to it. One change happens at a time."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any

from reflexbox.errors import Code, Problem
from reflexbox.images.catalog import Toolchain
from reflexbox.orchestrator.policy import quotas
from reflexbox.orchestrator.sessions import calls
from reflexbox.orchestrator.sessions.fleet import Fleet
from reflexbox.orchestrator.sessions.hearing import Hearing
from reflexbox.orchestrator.sessions.lifecycle import TRANSITIONS, Change
from reflexbox.orchestrator.sessions.pool import Recipe
from reflexbox.orchestrator.sessions.record import Record
from reflexbox.orchestrator.sessions.supervisor import Supervisor
from reflexbox.orchestrator.store.tables import AWAKE, new_id
from reflexbox.wire.peer import Serve


class Sandbox:
    """Only `wake`, `reconnect`, `switch` and `lay_over` start one. None of them starts the app."""

    def __init__(
        self,
        record: Record,
        fleet: Fleet,
        hearing: Hearing,
        serve: Serve,
        woken: Callable[[Supervisor], Awaitable[None]],
    ) -> None:
        self._record, self._fleet, self._hearing, self._serve, self._woken = record, fleet, hearing, serve, woken
        self._supervisor: Supervisor | None = None
        self._listening: asyncio.Task[None] | None = None
        self._starting: asyncio.Task[str | None] | None = None
        self._changing = asyncio.Lock()
        self._ending = False

    @property
    def connected(self) -> bool:
        return self._supervisor is not None and not self._supervisor.peer.closed

    async def wake(self) -> Supervisor:
        """The supervisor, started if need be. Waits for room with no lock held, so that a removal need not."""
        since, tries = time.monotonic(), 0
        while True:
            try:
                async with self._changing:
                    if self._ending:
                        raise Problem(Code.NOT_FOUND, f"Session {self._record.id} was removed.")
                    return self._supervisor if self._supervisor and self.connected else await self._wake()
            except quotas.Full as full:
                if time.monotonic() >= since + full.patience:
                    raise
                if not tries:
                    self._record.progress(f"Waiting for room on the server, for up to {full.patience:g} s")
            tries += 1
            await asyncio.sleep(0.5)

    def running(self) -> Supervisor:
        """The supervisor, or a `Problem` if the sandbox is not connected."""
        if not (self._supervisor and self.connected):
            raise Problem(Code.UNAVAILABLE, "The session is stopped.")
        return self._supervisor

    @property
    def wants_stream(self) -> bool:
        """A sandbox that could not be reached may still be running its app."""
        return self._record.row.state in AWAKE or (self._record.row.state == "failed" and self._record.app.alive)

    async def reconnect(self) -> None:
        """Mend a lost stream, unless the session was stopped in the meantime."""
        async with self._changing:
            if self.wants_stream and not (self.connected or self._ending):
                await self._wake()

    async def stop(self) -> None:
        """End the app and the sandbox, and keep the files."""
        self._interrupt()
        async with self._changing:
            await self._halt()
            self._change("stop")

    async def switch(self, toolchain: Toolchain) -> None:
        """Move the session's files to a sandbox with another toolchain. If that is not to be had, it keeps its own."""
        async with self._changing:
            present = self._record.toolchain
            await self._halt()
            self._change("wake", **self._holding(toolchain))
            try:
                await self._wake()
            except Problem:
                self._change("wake", **self._holding(present))
                raise

    async def lay_over(self, base: str) -> None:
        """Start it afresh, on another base."""
        async with self._changing:
            await self._halt()
            await self._wake(base)

    async def destroy(self) -> None:
        self._ending = True
        self._interrupt()
        async with self._changing:
            await self.disconnect()
            row = self._record.row
            if row.sandbox_id:
                with suppress(Problem):  # its runtime is off
                    ending = self._fleet.destroy_soon(self._fleet.runtimes[row.runtime], row.sandbox_id)
                    if not row.throwaway:
                        await ending

    async def disconnect(self) -> None:
        if self._listening:
            self._listening.cancel()
        if self._supervisor:
            await self._supervisor.close()

    async def _wake(self, base: str | None = None) -> Supervisor:
        runtime = self._fleet.runtimes[self._record.row.runtime]
        supervisor, likely = self._fleet.admit(self._record)
        sandbox = self._record.row.sandbox_id or new_id()
        self._change("wake", sandbox_id=sandbox, error=None, expires_at=None)
        ending = None
        try:
            if not supervisor:
                ending = await self._interruptible(
                    runtime.start(sandbox, self._record.toolchain, self._record.progress, base or likely)
                )
                supervisor = Supervisor(await runtime.connect(sandbox), self._serve)
            self._supervisor, supervisor.peer.serve = supervisor, self._serve
            app = await supervisor.greet(self._fleet.settings)
            if ending:
                await supervisor.note(f"{ending} Its files and log were kept.")
            if self._record.row.reach and self._record.row.runtime != "local":  # which shares the machine's network
                await supervisor.ask(calls.ports_reach(addresses=self._record.row.reach))
            await self._woken(supervisor)
        except BaseException as error:
            await self.disconnect()
            if isinstance(error, Problem):
                self._change("fail", error=error.message)
            raise
        self._change("connect", app=app.model_dump())
        self._listening = asyncio.create_task(self._hearing.follow(supervisor))
        self._fleet.pool.expect(Recipe(self._record.row.runtime, self._record.toolchain))
        return supervisor

    async def _interruptible(self, start: Coroutine[Any, Any, str | None]) -> str | None:
        """A stop or a removal does not wait for an image to be built."""
        self._starting = starting = asyncio.create_task(start)
        try:
            await asyncio.wait([starting])
        finally:
            starting.cancel()
        if starting.cancelled():
            raise Problem(Code.CONFLICT, f"Session {self._record.id} was stopped or removed while it started.")
        return starting.result()

    def _interrupt(self) -> None:
        if self._starting:
            self._starting.cancel()

    async def _halt(self) -> None:
        self._fleet.leases.take(self._record.id)
        app = self._record.app
        if self._supervisor and self.connected:
            with suppress(Problem, TimeoutError):  # the runtime ends what will not stop by itself
                app = await asyncio.wait_for(self._supervisor.ask(calls.app_stop()), 8)
        await self.disconnect()
        if self._record.row.sandbox_id:
            await self._fleet.runtimes[self._record.row.runtime].stop(self._record.row.sandbox_id)
        if app.alive:
            app = app.model_copy(update={"state": "exited", "pid": None, "reason": "ended with its sandbox"})
        self._record.store(app=app.model_dump())

    def _holding(self, toolchain: Toolchain) -> dict[str, Any]:
        launch = self._record.row.launch | {"additions": list(toolchain.additions)}
        return {"language": toolchain.language, "version": toolchain.version, "launch": launch}

    def _change(self, change: Change, **values: Any) -> None:
        self._record.update(state=TRANSITIONS[self._record.row.state][change], **values)
