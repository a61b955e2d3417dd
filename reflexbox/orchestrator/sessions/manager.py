"""All sessions: finding, making and removing them, and bringing what runs in line with what is stored."""

import asyncio
import math
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from sqlalchemy import ColumnElement, and_, delete, or_, select

from reflexbox.errors import Code, Problem
from reflexbox.models.sessions import NewSession, Placement
from reflexbox.orchestrator.policy.admission import admit
from reflexbox.orchestrator.policy.settings import PolicySettings
from reflexbox.orchestrator.sessions import guessing
from reflexbox.orchestrator.sessions.fleet import Fleet
from reflexbox.orchestrator.sessions.session import Hooks, Session
from reflexbox.orchestrator.store.audit import terms_of
from reflexbox.orchestrator.store.callers import Caller
from reflexbox.orchestrator.store.database import Database
from reflexbox.orchestrator.store.events import Events
from reflexbox.orchestrator.store.tables import AWAKE, SessionRow, ShareRow
from reflexbox.orchestrator.text.masking import retired

INHERITED = (
    *("owner_id", "name", "project", "grants", "launch", "env", "former_env", "allow_hosts", "reach"),
    *("linked", "runtime", "language", "version", "throwaway", "pending_changes"),
)
"""The columns that a fork takes from its original."""
LONGEST_PAUSE = 60
"""In seconds, between two tries to reach a sandbox."""
REMEMBERED_SECONDS = 60
"""How long a stopped session stays in memory after its last use."""
MEND = "mend"
"""Each repair is a chore of its session, so that one slow sandbox holds up no other."""


def _matters(session: Session, now: float) -> bool:
    return session.sandbox.wants_stream or session.sandbox.connected or now < session.used_at + REMEMBERED_SECONDS


class Sessions:
    def __init__(self, db: Database, events: Events, policy: PolicySettings, fleet: Fleet, hooks: Hooks) -> None:
        self._db, self._events, self._policy, self._fleet, self._hooks = db, events, policy, fleet, hooks
        self._settings, self._leases = fleet.settings, fleet.leases
        self._live = WeakValueDictionary[str, Session]()
        self._kept: set[Session] = set()
        """Those that stay in memory even while nobody refers to them."""
        self._retries: dict[str, tuple[float, float]] = {}
        """When a failed session is tried next, and the pause before that."""
        self._borrowed: set[str] = set()
        """The throwaway forks that this process is using."""

    def create(self, caller: Caller, wanted: NewSession, runtime: Placement | None = None) -> Session:
        runtime = runtime or wanted.runtime or self._settings.runtime or "docker"
        self._fleet.runtimes[runtime]  # refuses one that is off
        row = SessionRow(**wanted.model_dump(exclude={"runtime"}), owner_id=caller.user_id, runtime=runtime)
        with self._db.transaction() as sql:
            admit(sql, self._policy, row)
            guessing.guess(self._policy, row, admin=caller.admin)
            sql.add(row)
        session = self.get(caller, row.id)
        session.audit(caller.user_id, "session.create", **terms_of(row))
        session.update()
        return session

    def copy(self, original: Session, **changed: Any) -> Session:
        """A session with the settings of another, and no sandbox yet."""
        row = SessionRow(**{name: getattr(original.row, name) for name in INHERITED} | changed, forked_from=original.id)
        row.former_env = retired(original.row.env, row.env, row.former_env)
        with self._db.transaction() as sql:
            admit(sql, self._policy, row)
            sql.add(row)
        if row.throwaway:
            self._borrowed.add(row.id)
        return self.hold(self.where(SessionRow.id == row.id)[0])

    def hold(self, session: Session) -> Session:
        """Make this server the one that acts on the session. Raises `Elsewhere` if another is."""
        if session.id not in self._leases.held:
            if session.row.throwaway and (original := self.find(session.row.forked_from)):
                self.hold(original)  # a throwaway is driven from its original's server
            self._leases.take(session.id)
            with self._db.transaction() as sql:
                session.row = sql.get_one(SessionRow, session.id)
                session.row.link_connected = False
            session.used_at = time.monotonic()
            if session.row.state != "stopped":  # whose link has exited
                session.expect_link()
        self._kept.add(session)
        return session

    def held(self, session_id: str) -> Session:
        """One that `get` has just returned."""
        return self._live[session_id]

    def listed(self, caller: Caller, *conditions: ColumnElement[bool]) -> list[Session]:
        return self.where(caller.sees(), ~SessionRow.throwaway, *conditions)

    def get(self, caller: Caller, session_id: str) -> Session:
        held = self._live.get(session_id) if session_id in self._leases.held else None
        if held and caller.surely_sees(held.row):
            return self.hold(held)
        if found := self.where(caller.sees(), SessionRow.id == session_id):
            return self.hold(found[0])
        raise Problem(Code.NOT_FOUND, f"There is no session {session_id}. `reflexbox ls` lists them.")

    def find(self, session_id: str | None) -> Session | None:
        """As `where`."""
        return next(iter(self.where(SessionRow.id == session_id)), None)

    def where(self, *conditions: ColumnElement[bool]) -> list[Session]:
        """Newest first. Only to read, until `hold` has passed them."""
        query = select(SessionRow.id).where(*conditions).order_by(SessionRow.created_at.desc())
        with self._db.transaction() as sql:
            found = sql.scalars(query).all()
            ours = {name: self._live.get(name) for name in found if name in self._leases.held}
            if len(sessions := list(filter(None, ours.values()))) == len(found):
                return sessions
            rows = sql.scalars(query.with_only_columns(SessionRow)).all()
        return [ours.get(row.id) or self._read(row) for row in rows]

    def _read(self, row: SessionRow) -> Session:
        """One that another server may have changed, or that had left our memory."""
        session = self._live.get(row.id) or self._live.setdefault(
            row.id, Session(row, self._db, self._events, self._fleet, self._hooks)
        )
        session.row = row
        return session

    def awake(self) -> list[Session]:
        return self.where(SessionRow.state.in_(AWAKE))

    async def remove(self, session: Session, keep_vault_at: Path | None = None) -> None:
        self._borrowed.discard(session.id)
        await session.sandbox.destroy()
        session.removed = True
        session.cancel_chore("recount")
        await session.vault.destroy(keep_vault_at)
        with self._db.transaction() as sql:
            guests = sql.scalars(select(ShareRow.user_id).filter_by(session_id=session.id)).all()
            sql.execute(delete(SessionRow).filter_by(id=session.id))
        self._live.pop(session.id, None)
        self._kept.discard(session)
        self._leases.held.discard(session.id)
        self._events.forget(session.id, [session.row.owner_id, *guests])

    async def reconcile(self) -> None:
        """Keep the leases, reconnect what should be awake, and stop what has been idle for long."""
        self._leases.renew()
        now = time.monotonic()
        self._kept = {s for s in self._kept if _matters(s, now)}
        self._leases.held &= set(self._live)
        alive = SessionRow.app["state"].as_string().not_in(["idle", "exited"])
        wanted = or_(SessionRow.state.in_(AWAKE), and_(SessionRow.state == "failed", alive))
        retries, self._retries = self._retries, {}
        for session in self.where(wanted, self._leases.open_to_us()):
            try:
                self.hold(session)
            except Problem:  # another server was quicker
                continue
            if session.sandbox.connected:
                if session.app.alive:
                    session.ran_at = now
                if self._is_idle(session):
                    session.start_chore(MEND, partial(self._stop_idle, session), warn=True)
                continue
            due, pause = self._retries[session.id] = retries.get(session.id, (now, 1))
            if now >= due:
                self._retries[session.id] = now + pause, min(2 * pause, LONGEST_PAUSE)
                session.start_chore(MEND, session.sandbox.reconnect, warn=True)

    def _is_idle(self, session: Session) -> bool:
        if session.busy or (session.app.alive and session.row.runtime == "attached"):
            return False
        if session.app.alive:
            return time.monotonic() - session.used_at > (self._policy.idle_app_hours or math.inf) * 3600
        return time.monotonic() - max(session.used_at, session.ran_at) > self._settings.idle_minutes * 60

    async def sweep(self, in_use: ColumnElement[bool]) -> None:
        """Remove the throwaway forks that a crash left. Those `in_use` outlive a server."""
        for session in self.where(SessionRow.throwaway.is_(True), ~or_(SessionRow.id.in_(self._borrowed), in_use)):
            with suppress(Problem):  # another server is using it
                await self.remove(self.hold(session))

    async def close(self) -> None:
        """Let go of every session. Their apps keep running."""
        for session in self._live.values():
            session.cancel_chore(MEND)
        baselines = (session.chores.get("baseline") for session in self._live.values())
        await asyncio.gather(*filter(None, baselines), return_exceptions=True)
        await asyncio.gather(*(session.sandbox.disconnect() for session in self._live.values()))

    async def _stop_idle(self, session: Session) -> None:
        await self._hooks.idle(session)
        if self._is_idle(session):
            await session.sandbox.stop()
            session.audit(None, "session.stop", reason="idle")
