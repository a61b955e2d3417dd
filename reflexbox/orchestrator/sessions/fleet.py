"""Where sandboxes come from: under the policy, out of the pool or from a runtime."""

import asyncio
import re
import time
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from sqlalchemy import select

from reflexbox.errors import Problem
from reflexbox.images.catalog import Toolchain
from reflexbox.orchestrator.policy import admission, quotas
from reflexbox.orchestrator.policy.settings import PolicySettings
from reflexbox.orchestrator.runtimes.base import Runtime
from reflexbox.orchestrator.runtimes.registry import Runtimes
from reflexbox.orchestrator.sessions.lease import Leases, ServerRow
from reflexbox.orchestrator.sessions.pool import Pool, Recipe
from reflexbox.orchestrator.sessions.record import Record
from reflexbox.orchestrator.sessions.supervisor import Supervisor
from reflexbox.orchestrator.settings import ServerSettings
from reflexbox.orchestrator.store.cache import Cache, Stock, bases
from reflexbox.orchestrator.store.database import Database
from reflexbox.orchestrator.store.tables import SessionRow, new_id
from reflexbox.orchestrator.store.vault import Vault
from reflexbox.wire.peer import Serve


def passing_id(seconds: float, server: str | None = None) -> str:
    """An id for a sandbox that no session is bound to. Sweeps spare it for that long, or until its server dies."""
    return f"until-{time.time() + seconds:.0f}-{new_id()}" + (f"-{server}" if server else "")


def is_passing(sandbox: str, servers: Collection[str] | None = None) -> bool:
    found = re.match(r"until-(\d+)-\w*(?:-(\w+))?", sandbox)
    return bool(found and time.time() < int(found[1]) and (servers is None or found[2] in (None, *servers)))


def _likely(record: Record) -> Recipe:
    cache = Cache(record.row.owner_id)
    return Recipe(record.row.runtime, record.toolchain, cache.latest(record.row), cache.latest_upload(record.row))


async def _destroy(runtime: Runtime, sandbox: str) -> None:
    with suppress(Problem):  # with the runtime down, a later sweep destroys it
        await runtime.destroy(sandbox)


@dataclass
class Loan:
    runtime: Runtime
    sandbox: str
    supervisor: Supervisor
    kept: bool = False
    """Whether it has become a base, which outlives the loan for as long as a cache names it."""


class Fleet:
    def __init__(self, settings: ServerSettings, policy: PolicySettings, db: Database) -> None:
        self.settings, self._policy, self._db = settings, policy, db
        self.runtimes = Runtimes(settings, db.install)
        self.leases = Leases(db, settings.peer_url or "")
        self.pool = Pool(settings, db, self.runtimes)
        self._ending: set[asyncio.Task[None]] = set()

    def admit(self, record: Record) -> tuple[Supervisor | None, str | None]:
        """Count a session as running here, or refuse it.

        One that has no sandbox gets a spare if one fits, or else the base with the install that it is likely to need.
        """
        admission.check_wake(self._policy, row := record.row)
        self.leases.take(record.id)
        quotas.take_memory(self._db, self._policy, row, self.settings.memory_mb)
        if row.sandbox_id:
            return None, None
        best, spare = _likely(record), None
        base = best.stock.base if best.stock else None
        recipes = [best._replace(data=Vault(row.forked_from, self.settings))] if row.forked_from else []
        recipes += [best, best._replace(upload=None), *([] if base else [Recipe(row.runtime, record.toolchain)])]
        for recipe in recipes:
            spare = spare if row.sandbox_id else self.pool.claim(row, recipe)
        return spare, base

    def expect_more_like(self, record: Record, data: Vault | None = None) -> None:
        """The project's next sessions and forks are likely to need the same. Only forks get their original's `data`."""
        self.pool.expect(_likely(record)._replace(data=data))

    @asynccontextmanager
    async def lend(
        self, record: Record, toolchain: Toolchain, stock: Stock | None, seconds: float, serve: Serve
    ) -> AsyncIterator[Loan]:
        """A second sandbox for a session, until the block ends. Raises `TimeoutError` after `seconds`."""
        recipe = Recipe(record.row.runtime, toolchain, stock)
        runtime, loan = self.runtimes[recipe.runtime], None
        # A spare that unpacked an archive has left out its downloads.
        spare = None if stock and stock.archive else self.pool.lend(recipe)
        sandbox, supervisor = spare or (passing_id(seconds, self.leases.id), None)
        try:
            async with asyncio.timeout(seconds):
                if supervisor:
                    supervisor.peer.serve = serve
                    await supervisor.greet(self.settings)
                else:
                    supervisor = await self.pool.start(sandbox, recipe, record.progress, serve, downloads=True)
                yield (loan := Loan(runtime, sandbox, supervisor))
        finally:
            self.pool.release(sandbox)
            if not (loan and loan.kept):
                self.destroy_soon(runtime, sandbox)
            if supervisor:
                await supervisor.close()

    def destroy_soon(self, runtime: Runtime, sandbox: str) -> asyncio.Task[None]:
        """Deleting many files takes seconds, which the product's own work need not wait for."""
        self._ending.add(task := asyncio.create_task(_destroy(runtime, sandbox)))
        task.add_done_callback(self._ending.discard)
        return task

    async def sweep(self) -> None:
        """Destroy this install's sandboxes that no session is bound to, and the bases that nothing needs."""
        for runtime in (*self.runtimes.offered.values(), self.runtimes.attached):
            with suppress(Problem):  # a runtime that is down has nothing to sweep
                existing = await runtime.sandboxes()
                spares = self.pool.kept()  # first, since a claim moves a sandbox from these to the bound
                bound = set(self._db.scalars(select(SessionRow.sandbox_id)))
                servers = self._db.scalars(select(ServerRow.id))
                for sandbox in existing - spares - bound - await asyncio.to_thread(bases):
                    if not is_passing(sandbox, servers):
                        await runtime.destroy(sandbox)

    async def close(self) -> None:
        """Sessions' sandboxes keep running."""
        self.leases.release()
        await asyncio.gather(self.pool.close(), *self._ending)
        await self.runtimes.close()
