"""The only place that knows every part of an orchestrator: it makes them, hands each what it needs, and runs them."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

from fastapi import FastAPI
from pydantic import BaseModel

from reflexbox.models.crashes import CrashSummary
from reflexbox.models.debug import DebugEvent
from reflexbox.orchestrator import outside
from reflexbox.orchestrator.admin.directory import People
from reflexbox.orchestrator.admin.upkeep import Upkeep
from reflexbox.orchestrator.changes import custody, snapshots
from reflexbox.orchestrator.chats import Chats
from reflexbox.orchestrator.dependencies import installing
from reflexbox.orchestrator.dependencies.stocks import Stocks
from reflexbox.orchestrator.fixes.manager import FORKS_OF_FIXES, Fixes
from reflexbox.orchestrator.http.access import Parts
from reflexbox.orchestrator.http.app import create_app
from reflexbox.orchestrator.launching import mending, removed
from reflexbox.orchestrator.launching.forks import Forks
from reflexbox.orchestrator.launching.launcher import Launcher
from reflexbox.orchestrator.network import proxy, serving
from reflexbox.orchestrator.outside import Outside
from reflexbox.orchestrator.people.auth import Auth
from reflexbox.orchestrator.policy.rates import Rates
from reflexbox.orchestrator.policy.settings import PolicySettings
from reflexbox.orchestrator.proofs import records
from reflexbox.orchestrator.reviews.manager import FORKS_IN_USE, Reviews
from reflexbox.orchestrator.runs.assignments import Assignments
from reflexbox.orchestrator.runs.manager import Runs
from reflexbox.orchestrator.runs.queue import Queue
from reflexbox.orchestrator.runs.settings import AgentSettings
from reflexbox.orchestrator.sessions import hearing
from reflexbox.orchestrator.sessions.fleet import Fleet
from reflexbox.orchestrator.sessions.lease import RENEW_SECONDS
from reflexbox.orchestrator.sessions.manager import Sessions
from reflexbox.orchestrator.sessions.session import Hooks, Session
from reflexbox.orchestrator.settings import ServerSettings
from reflexbox.orchestrator.store.database import Database, sqlite_url
from reflexbox.orchestrator.store.events import Events
from reflexbox.orchestrator.tools import toolbox
from reflexbox.orchestrator.watches.watcher import Watcher
from reflexbox.settings import data_dir

log = logging.getLogger(__name__)


async def every(seconds: float, chore: Callable[[], Awaitable[None]]) -> None:
    while True:
        try:
            await chore()
        except Exception:
            log.exception("%s failed", chore.__qualname__)
        await asyncio.sleep(seconds)


def _note_app(session: Session, data: dict[str, Any]) -> None:
    hearing.note_app(session, data)
    if not session.app.alive:
        snapshots.recount_soon(session)


def _hooks(db: Database, policy: PolicySettings, runs: Runs) -> Hooks:
    passed_on: dict[str, type[BaseModel]] = {"crash": CrashSummary, "debug": DebugEvent, "state": hearing.StateChange}
    says: dict[str, Callable[[Session, dict[str, Any]], None]] = {
        "app": _note_app,
        "ports": partial(serving.note_ports, db),
    }
    return Hooks(
        says=says | {kind: partial(hearing.pass_on, kind, shape) for kind, shape in passed_on.items()},
        asks={
            proxy.METHOD: partial(serving.serve_proxy, policy),
            "network.reach": serving.serve_reach,
            "app.chat": Chats(runs).answer,
        },
        woken=custody.settle_on_wake,
        idle=snapshots.recount,
        files_seen=partial(records.check_staleness, db),
    )


class Orchestrator:
    def __init__(self, settings: ServerSettings, owner_token: str, queue: Queue) -> None:
        db, policy = Database(settings.database_url or sqlite_url(data_dir())), PolicySettings.load()
        auth, events, fleet = Auth(db, owner_token), Events(db), Fleet(settings, policy, db)
        runs = Runs(AgentSettings.load(), db, auth, events, queue, toolbox.table())
        sessions = Sessions(db, events, policy, fleet, _hooks(db, policy, runs))
        self._stocks = Stocks(fleet)
        launcher = Launcher(installing.Installer(db, self._stocks), policy, fleet)
        forks, servers = Forks(sessions, launcher, fleet, policy), Outside(db, settings.mcp_config)
        reviews = Reviews(db, events, sessions, forks, runs)
        fixes = Fixes(db, events, sessions, forks, runs)
        self.parts = Parts(
            *(runs.catalog, db, auth, policy, sessions, launcher, forks, servers, runs, reviews, fixes),
            settings=settings,
            events=events,
            fleet=fleet,
            rates=Rates(policy.member_requests_per_second),
            queue=queue,
            assignments=Assignments(runs, db, events, sessions, policy.daily_usd),
            people=People(db, policy, fleet.leases, sessions, runs, reviews, fixes),
            after_yes={
                installing.KIND: launcher.install_approved,
                mending.KIND: partial(mending.apply_approved, launcher),
                outside.APPROVAL: servers.enable_approved,
            },
        )
        self.upkeep = Upkeep(db, policy, sessions, settings.keep_days)
        self._watcher = Watcher(db, sessions, runs)

    def app(self) -> FastAPI:
        """Its lifespan runs the chores."""
        return create_app(self.parts, self._running)

    async def sweep(self) -> None:
        """Remove what a crash left behind."""
        await removed.remove_unfinished(self.parts.sessions)
        await self.parts.sessions.sweep(FORKS_IN_USE | FORKS_OF_FIXES)
        await self.parts.fleet.sweep()

    async def close(self) -> None:
        """Apps keep running."""
        self._watcher.close()
        self.parts.reviews.close()
        self.parts.fixes.close()
        await self._stocks.close()
        await self.parts.sessions.close()
        await self.parts.fleet.close()

    @asynccontextmanager
    async def _running(self) -> AsyncIterator[None]:
        parts = self.parts
        chores = [
            every(RENEW_SECONDS, parts.sessions.reconcile),
            every(RENEW_SECONDS, parts.fleet.pool.reconcile),
            every(60, self.sweep),
            every(1, lambda: parts.runs.reconcile(parts.fleet.leases.open_to_us())),
            every(self.upkeep.seconds, self.upkeep.look_over_sessions),
            every(600, self.upkeep.forget),
            every(600, removed.forget_old),
            every(0.5, self._watcher.reconcile),
            every(2, parts.reviews.reconcile),
            every(2, parts.fixes.reconcile),
            every(2, parts.people.reconcile),
            *([every(1, parts.events.hear_others)] if parts.db.shared else []),
        ]
        tasks = list(map(asyncio.create_task, chores))
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()
            await self.close()
