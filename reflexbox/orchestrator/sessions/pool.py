"""The warm pool: spare sandboxes, started and connected before a session asks for one.

Each server keeps spares of the recipes that its own sessions have lately needed, and any server may claim any of them.
A claim deletes the spare's row and binds the sandbox to its session in one transaction, so a spare is used once.
"""

import asyncio
import hashlib
import logging
import time
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import ColumnElement, delete, select, update
from sqlalchemy.orm import Mapped, mapped_column

from reflexbox.errors import Problem
from reflexbox.images.catalog import BASE, Toolchain
from reflexbox.models.sessions import Placement
from reflexbox.orchestrator.runtimes.base import Progress
from reflexbox.orchestrator.runtimes.registry import Runtimes
from reflexbox.orchestrator.sessions import calls, stocking
from reflexbox.orchestrator.sessions.supervisor import Supervisor
from reflexbox.orchestrator.settings import ServerSettings
from reflexbox.orchestrator.store.cache import Stock
from reflexbox.orchestrator.store.database import Database
from reflexbox.orchestrator.store.tables import SessionRow, Table, new_id
from reflexbox.orchestrator.store.vault import DATA, Vault
from reflexbox.wire.peer import Serve, refuse

LIMITS = ("memory_mb", "cpus", "disk_mb", "max_processes", "container_runtime")
"""The settings that are fixed when a sandbox is made."""
MAX_RECIPES = 4
"""Of those that are plain, and as many of the others."""
KEPT_SECONDS = 60
"""How long a spare outlives a server that died. Then its supervisor exits, and a sweep removes the rest."""
REFILL_SECONDS = 0.5
"""Making a spare takes the CPU that the session which caused it needs for its own start."""
RETRY_SECONDS = 60
CLOSE_SECONDS = 10

log = logging.getLogger(__name__)


class SpareRow(Table):
    """Written before its sandbox is made, so that no sweep takes that for a stray."""

    __tablename__ = "spares"
    sandbox_id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    recipe: Mapped[str]
    ready: Mapped[bool] = mapped_column(default=False)
    maker: Mapped[str]
    kept_until: Mapped[float]


class Recipe(NamedTuple):
    runtime: Placement
    toolchain: Toolchain
    stock: Stock | None = None
    upload: Path | None = None
    data: Vault | None = None
    """That of a session whose forks alone may have the spare, since it holds the files of its services."""

    @property
    def is_plain(self) -> bool:
        """Whether it holds nothing of a project's."""
        return not (self.stock or self.upload or self.data)

    @property
    def is_outdated(self) -> bool:
        return bool((self.upload and not self.upload.exists()) or (self.data and not self.data.mark(DATA)))


class Spare(NamedTuple):
    recipe: str
    runtime: Placement
    supervisor: Supervisor


class Pool:
    def __init__(self, settings: ServerSettings, db: Database, runtimes: Runtimes) -> None:
        self._settings, self._db, self._runtimes = settings, db, runtimes
        self._maker = new_id()
        self._made_with = [version("reflexbox"), *(getattr(settings, name) for name in LIMITS)]
        self._wanted: dict[str, tuple[Recipe, float]] = {}
        """Each recipe with the time of its last use, the latest last."""
        self._spares: dict[str, Spare] = {}
        self._lent: set[str] = set()
        self._filling: dict[str, asyncio.Task[None]] = {}

    def claim(self, session: SessionRow, recipe: Recipe) -> Supervisor | None:
        """Bind a spare to a session that has no sandbox, if one fits. A spare of our own comes with its stream."""
        if not (key := self._key(recipe)):
            return None
        fitting = select(SpareRow.sandbox_id).filter_by(recipe=key, ready=True).where(SpareRow.kept_until > time.time())
        best = fitting.order_by(SpareRow.maker != self._maker).limit(1).with_for_update(skip_locked=True)
        take = delete(SpareRow).where(SpareRow.sandbox_id == best.scalar_subquery()).returning(SpareRow.sandbox_id)
        with self._db.engine.begin() as sql:
            if not (sandbox := sql.scalar(take)):
                return None
            sql.execute(update(SessionRow).filter_by(id=session.id).values(sandbox_id=sandbox))
        session.sandbox_id = sandbox
        spare = self._spares.pop(sandbox, None)
        return spare.supervisor if spare and not spare.supervisor.peer.closed else None

    def lend(self, recipe: Recipe) -> tuple[str, Supervisor] | None:
        """One of our own spares, for no session. Its row keeps sweeps off it until `release`, or our death."""
        key = self._key(recipe)
        for sandbox, spare in self._spares.items():
            if spare.recipe == key and not spare.supervisor.peer.closed:
                take = update(SpareRow).filter_by(sandbox_id=sandbox, ready=True).values(ready=False)
                if self._db.scalar(take.returning(SpareRow.sandbox_id)):
                    self._lent.add(sandbox)
                    return sandbox, self._spares.pop(sandbox).supervisor
        return None

    async def start(
        self, sandbox: str, recipe: Recipe, progress: Progress, serve: Serve, *, downloads: bool = False
    ) -> Supervisor:
        """A sandbox that no session has, with the recipe's install lying ready in it."""
        runtime, stock = self._runtimes[recipe.runtime], recipe.stock
        await runtime.start(sandbox, recipe.toolchain, progress, stock.base if stock else None)
        supervisor = Supervisor(await runtime.connect(sandbox), serve)
        try:
            await supervisor.greet(self._settings)
            if stock:
                await stocking.unpack(supervisor, stock, downloads=downloads)
        except BaseException:
            await supervisor.close()
            raise
        return supervisor

    def release(self, sandbox: str) -> None:
        if sandbox in self._lent:
            self._lent.remove(sandbox)
            self._withdraw(SpareRow.sandbox_id == sandbox)

    def expect(self, recipe: Recipe) -> None:
        """A sandbox of this recipe has just started, so its image exists and more of its kind are likely."""
        if key := self._key(recipe):
            self._wanted.pop(key, None)
            self._wanted = {other: each for other, each in self._wanted.items() if not each[0].is_outdated}
            alike = [other for other, (each, _) in self._wanted.items() if each.is_plain == recipe.is_plain]
            for other in alike[: 1 - MAX_RECIPES]:
                del self._wanted[other]
            self._wanted[key] = recipe, time.monotonic()
            self._fill_soon(key)

    def restock(self, old: Stock, new: Stock) -> None:
        for key, (recipe, _) in list(self._wanted.items()):
            if recipe.stock == old:
                del self._wanted[key]
                self.expect(recipe._replace(stock=new))

    async def reconcile(self) -> None:
        """Keep our spares alive, let go of those that were claimed, died or are not wanted, and make what lacks."""
        if not (self._wanted or self._spares or self._lent):
            return
        stale = time.monotonic() - self._settings.idle_minutes * 60
        self._wanted = {key: each for key, each in self._wanted.items() if each[1] > stale and not each[0].is_outdated}
        renew = update(SpareRow).filter_by(maker=self._maker).values(kept_until=time.time() + KEPT_SECONDS)
        unclaimed = set(self._db.scalars(renew.returning(SpareRow.sandbox_id)))
        useless = [
            sandbox
            for sandbox, spare in self._spares.items()
            if sandbox not in unclaimed or spare.recipe not in self._wanted or spare.supervisor.peer.closed
        ]
        await self._discard(useless)
        for key in self._wanted:
            self._fill_soon(key)

    def kept(self) -> set[str]:
        """Every server's spares. Those of one that died are strays from now on."""
        self._withdraw(SpareRow.kept_until < time.time())
        return set(self._db.scalars(select(SpareRow.sandbox_id)))

    async def close(self) -> None:
        self._wanted = {}
        for task in self._filling.values():
            task.cancel()
        await asyncio.gather(*self._filling.values(), return_exceptions=True)
        await self._discard(list(self._spares))

    def _key(self, recipe: Recipe) -> str | None:
        """None for what is not pooled. The name of a user's own image may mean another one tomorrow."""
        runtime, toolchain, stock, upload, data = recipe
        if not self._settings.warm_sandboxes or runtime == "attached" or toolchain.image:
            return None
        plain = runtime == "local" or toolchain.language == BASE
        image = None if plain else (toolchain.language, toolchain.constraint())
        additions = () if runtime == "local" else toolchain.additions
        held = stock and (stock.base, stock.archive), upload, data and data.folder  # each is one user's
        return hashlib.sha256(repr([runtime, image, additions, held, self._made_with]).encode()).hexdigest()[:16]

    def _fill_soon(self, key: str) -> None:
        if key not in self._filling and self._lacks(key):
            self._filling[key] = asyncio.create_task(self._fill(key))
            self._filling[key].add_done_callback(lambda _: self._filling.pop(key))

    def _lacks(self, key: str) -> bool:
        count = sum(spare.recipe == key for spare in self._spares.values())
        return key in self._wanted and count < self._settings.warm_sandboxes

    async def _fill(self, key: str) -> None:
        await asyncio.sleep(REFILL_SECONDS)
        while self._lacks(key):
            making = asyncio.create_task(self._make(key, self._wanted[key][0]))
            try:
                await asyncio.shield(making)
            except Problem as problem:
                log.warning("No spare sandbox could be made: %s", problem)
                await asyncio.sleep(RETRY_SECONDS)
            except asyncio.CancelledError:  # a runtime may go on starting what nobody waits for, so see it through
                with suppress(Problem, TimeoutError):
                    await asyncio.wait_for(making, CLOSE_SECONDS)
                raise

    async def _make(self, key: str, recipe: Recipe) -> None:
        supervisor = None
        row = SpareRow(recipe=key, maker=self._maker, kept_until=time.time() + KEPT_SECONDS)
        self._db.add(row)
        try:
            supervisor = await self.start(row.sandbox_id, recipe, log.info, refuse)
            if vault := recipe.data:
                chunks = (await vault.tree(vault.mark(DATA))).items()
                await stocking.give_data(
                    supervisor, vault, {n: each for n, each in chunks if n.startswith("services/")}
                )
            if names := list(map(str, recipe.toolchain.services)):
                await supervisor.ask(calls.services_stand_by(names=names, wait=KEPT_SECONDS))
            if recipe.upload:
                await stocking.hold(supervisor, recipe.upload, self._settings.project_limits)
            await supervisor.ask(calls.box_stand_by(patience=KEPT_SECONDS))
        except BaseException:
            await self._drop(row.sandbox_id, recipe.runtime, supervisor)
            raise
        self._db.execute(update(SpareRow).filter_by(sandbox_id=row.sandbox_id).values(ready=True))
        self._spares[row.sandbox_id] = Spare(key, recipe.runtime, supervisor)

    async def _discard(self, sandboxes: list[str]) -> None:
        spares = {sandbox: self._spares.pop(sandbox) for sandbox in sandboxes}
        await asyncio.gather(*(self._drop(name, spare.runtime, spare.supervisor) for name, spare in spares.items()))

    async def _drop(self, sandbox: str, runtime: Placement, supervisor: Supervisor | None) -> None:
        """Of one that another server has claimed, only our stream is closed."""
        unclaimed = self._withdraw(SpareRow.sandbox_id == sandbox)
        if supervisor:
            await supervisor.close()
        if unclaimed:
            with suppress(Problem):  # with the runtime down, a later sweep destroys it
                await self._runtimes[runtime].destroy(sandbox)

    def _withdraw(self, condition: ColumnElement[bool]) -> bool:
        return bool(self._db.scalars(delete(SpareRow).where(condition).returning(SpareRow.sandbox_id)))
