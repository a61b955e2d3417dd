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
from reflexbox.orchestrator.sessions import stocking
from reflexbox.orchestrator.sessions.lease import Leases, ServerRow
from reflexbox.orchestrator.sessions.pool import Pool, Recipe
from reflexbox.orchestrator.sessions.record import Record
from reflexbox.orchestrator.sessions.supervisor import Supervisor
from reflexbox.orchestrator.settings import ServerSettings
from reflexbox.orchestrator.store.cache import Cache, Stock, bases
from reflexbox.orchestrator.store.database import Database
from reflexbox.orchestrator.store.tables import SessionRow, new_id
from reflexbox.wire.peer import Serve


def passing_id(seconds: float, server: str | None = None) -> str:
    """An id for a sandbox that no session is bound to. Sweeps spare it for that long, or until its server dies."""
    return f"until-{time.time() + seconds:.0f}-{new_id()}" + (f"-{server}" if server else "")


def is_passing(sandbox: str, servers: Collection[str] | None = None) -> bool:
    found = re.match(r"until-(\d+)-\w*(?:-(\w+))?", sandbox)
    return bool(found and time.time() < int(found[1]) and (servers is None or found[2] in (None, *servers)))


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

    def admit(self, record: Record) -> tuple[Supervisor | None, str | None]:
        """Count a session as running here, or refuse it.

        One that has no sandbox gets a spare if one fits, or else the base with the install that it is likely to need.
        """
        admission.check_wake(self._policy, row := record.row)
        self.leases.take(record.id)
        quotas.take_memory(self._db, self._policy, row, self.settings.memory_mb)
        if row.sandbox_id:
            return None, None
        stock = Cache(row.owner_id).latest(row)
        spare = self.pool.claim(row, Recipe(row.runtime, record.toolchain, stock))
        if stock and stock.archive and not row.sandbox_id:
            spare = self.pool.claim(row, Recipe(row.runtime, record.toolchain))
        return spare, stock.base if stock else None

    @asynccontextmanager
    async def lend(
        self, record: Record, toolchain: Toolchain, stock: Stock | None, seconds: float, serve: Serve
    ) -> AsyncIterator[Loan]:
        """A second sandbox for a session, until the block ends. Raises `TimeoutError` after `seconds`."""
        runtime, sandbox, loan = self.runtimes[record.row.runtime], passing_id(seconds, self.leases.id), None
        try:
            async with asyncio.timeout(seconds):
                supervisor = await stocking.start(
                    runtime, sandbox, toolchain, stock, self.settings, record.progress, serve, downloads=True
                )
                try:
                    yield (loan := Loan(runtime, sandbox, supervisor))
                finally:
                    await supervisor.close()
        finally:
            if not (loan and loan.kept):
                with suppress(Problem):  # the sweep takes it later
                    await asyncio.shield(runtime.destroy(sandbox))

    async def sweep(self) -> None:
        """Destroy this install's sandboxes that no session is bound to, and the bases that nothing needs."""
        for runtime in (*self.runtimes.offered.values(), self.runtimes.attached):
            with suppress(Problem):  # a runtime that is down has nothing to sweep
                existing = await runtime.sandboxes()
                spares = self.pool.kept()  # first, since a claim moves a sandbox from these to the bound
                with self._db.transaction() as sql:
                    bound = set(sql.scalars(select(SessionRow.sandbox_id)))
                    servers = sql.scalars(select(ServerRow.id)).all()
                for sandbox in existing - spares - bound - await asyncio.to_thread(bases):
                    if not is_passing(sandbox, servers):
                        await runtime.destroy(sandbox)

    async def close(self) -> None:
        """Sessions' sandboxes keep running."""
        self.leases.release()
        await self.pool.close()
        await self.runtimes.close()
