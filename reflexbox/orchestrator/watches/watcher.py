"""Sees to every watch of every connected session: look, start a run, see it through, cool down."""

import asyncio
import logging
import time

from sqlalchemy import select

from reflexbox.errors import Code, Problem
from reflexbox.models.runs import Run, RunKind, RunState
from reflexbox.orchestrator.runs.catalog import Tool
from reflexbox.orchestrator.runs.manager import Runs
from reflexbox.orchestrator.runs.tables import RunRow
from reflexbox.orchestrator.sessions import calls
from reflexbox.orchestrator.sessions.manager import Sessions
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.store.database import Database
from reflexbox.orchestrator.store.tables import AuditRow, SessionRow, new_id
from reflexbox.orchestrator.watches import evidence, table
from reflexbox.orchestrator.watches.table import WatchRow

LOOK_SECONDS = 30
MAX_RUNS = 100
"""Runs that fail before they spend anything must come to an end too."""

log = logging.getLogger(__name__)


class Watcher:
    def __init__(self, db: Database, sessions: Sessions, runs: Runs) -> None:
        self._db, self._sessions, self._runs = db, sessions, runs
        self._tasks: dict[str, asyncio.Task[None]] = {}

    async def reconcile(self) -> None:
        stored = {row.id: row for row in self._db.scalars(select(WatchRow))}
        for watch, task in list(self._tasks.items()):
            if task.done() or watch not in stored:
                self._tasks.pop(watch).cancel()
        waiting = [
            row for row in stored.values() if row.id not in self._tasks and (not row.error or row.kind == "breakpoint")
        ]
        sessions = {
            each.id: each for each in self._sessions.where(SessionRow.id.in_({row.session_id for row in waiting}))
        }
        for row in waiting:
            if sessions[row.session_id].sandbox.connected:
                self._tasks[row.id] = asyncio.create_task(self._attend(sessions[row.session_id], row))

    def close(self) -> None:
        for task in self._tasks.values():
            task.cancel()

    async def _attend(self, session: Session, row: WatchRow) -> None:
        """One round. Each step can be done again after a restart, from what is stored."""
        try:
            while not row.trigger:
                seen = await table.look(session, row, row.cursor, LOOK_SECONDS)
                found = seen.count and await evidence.gather(session, row.info(), seen)
                trigger = {"run": new_id(), "evidence": found, "first": seen.first} if found else None
                table.change(self._db, session, row, cursor=seen.cursor, trigger=trigger)
            if "run" in row.trigger:
                await self._respond(session, row)
            await self._cool_down(session, row)
        except Problem as problem:
            if problem.code in (Code.INVALID, Code.TIMEOUT) and row.kind == "pattern" and not row.trigger:
                table.change(self._db, session, row, error=problem.message)
            log.info("Watch %s: %s", row.id, problem)
        except Exception:
            log.exception("Watch %s failed", row.id)

    async def _respond(self, session: Session, row: WatchRow) -> None:
        if row.error:  # a breakpoint whose prompt is spent must still not hold the app for ever
            await self._resume(session, row, [])
            table.change(self._db, session, row, trigger={"until": 0, "stirred": False})
            return
        started = self._runs.where(RunRow.id == row.trigger["run"])
        run = await self._runs.wait(started[0] if started else await self._start(session, row))
        names = self._db.scalars(select(AuditRow.name).filter_by(session_id=session.id, run_id=run.id, action="tool"))
        used = [self._runs.catalog[name] for name in set(names) & self._runs.catalog.keys()]
        await self._resume(session, row, used)
        spent, fired = row.spent_usd + run.cost_usd, row.fired + 1
        over = spent >= row.max_usd or fired >= MAX_RUNS or (run.state == RunState.CAPPED and not run.turns)
        error = f"It has reached its cap of ${row.max_usd:g} or {MAX_RUNS} runs." if over else None
        cooling = {"until": (run.ended_at or 0) + row.cooldown, "stirred": any(tool.effect != "view" for tool in used)}
        table.change(self._db, session, row, trigger=cooling, spent_usd=spent, fired=fired, error=error)

    async def _cool_down(self, session: Session, row: WatchRow) -> None:
        await asyncio.sleep(row.trigger["until"] - time.time())
        cursor = row.cursor
        if row.trigger["stirred"] and row.kind != "breakpoint":  # what came meanwhile may be the run's own doing
            cursor = (await table.look(session, row, cursor)).cursor
        table.change(self._db, session, row, trigger=None, cursor=cursor)

    async def _start(self, session: Session, row: WatchRow) -> Run:
        caps = self._runs.settings.caps
        return await self._runs.start(
            session,
            row.user_id,
            RunKind.TRIGGERED,
            f"The watch on {row.info().subject} fired. {row.prompt}",
            evidence=row.trigger["evidence"],
            caps=caps.model_copy(update={"usd": min(caps.usd, row.max_usd - row.spent_usd)}),
            run_id=row.trigger["run"],
        )

    async def _resume(self, session: Session, row: WatchRow, used: list[Tool]) -> None:
        """From the hit, or from where the run's steps led. Any other stop is someone else's."""
        halts = {tool.halts for tool in used}
        if row.kind == "breakpoint" and not row.stay and "pause" not in halts:
            stop = (await session.sandbox.running().ask(calls.debug_state())).stop
            if stop and (stop.number == row.trigger["first"] or ("step" in halts and stop.reason == "step")):
                await session.sandbox.running().ask(calls.debug_move(command="continue", wait=0))
