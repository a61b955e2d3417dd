"""Brings what is stored in line with the policy, as time passes and as roles and settings change."""

import asyncio
import time
from contextlib import suppress
from typing import Any

from sqlalchemy import ColumnElement, and_, delete, func, select

from reflexbox.errors import Problem
from reflexbox.orchestrator.launching import removed
from reflexbox.orchestrator.policy.settings import PolicySettings
from reflexbox.orchestrator.policy.spending import SpendRow, within
from reflexbox.orchestrator.policy.terms import allows_host
from reflexbox.orchestrator.sessions.manager import Sessions
from reflexbox.orchestrator.store.audit import terms_of
from reflexbox.orchestrator.store.database import Database
from reflexbox.orchestrator.store.tables import AWAKE, AuditRow, EventRow, SessionRow, UserRow
from reflexbox.settings import DAY

BATCH = 2000
MAX_EVENTS = 50_000
"""The most that one session keeps of the lasting ones, and of the others, so that a flood cannot fill the database."""
LASTING = EventRow.kind.in_(["crash", "proof"])
"""The overview reads a session's crashes and proofs from their events."""


class Upkeep:
    def __init__(self, db: Database, policy: PolicySettings, sessions: Sessions, keep_days: float) -> None:
        self._db, self._policy, self._sessions, self._keep_days = db, policy, sessions, keep_days
        self.seconds = min(60, (self._policy.expire_days or 1) * DAY / 4)

    async def look_over_sessions(self) -> None:
        self._narrow()
        await self._expire()

    async def forget(self) -> None:
        old = EventRow.time < time.time() - self._policy.event_days * DAY
        await self._delete(EventRow, and_(old, ~LASTING))
        for kinds in (LASTING, ~LASTING):
            for session_id, last in await asyncio.to_thread(self._floods, kinds):
                await self._delete(EventRow, and_(kinds, EventRow.session_id == session_id, EventRow.id <= last))
        if days := self._policy.audit_days:
            await self._delete(AuditRow, AuditRow.time < time.time() - days * DAY)
            await self._delete(SpendRow, ~within(days))

    def _narrow(self) -> None:
        """Take from members' sessions what they could no longer ask for."""
        policy = self._policy
        for session in self._sessions.where(SessionRow.owner.has(~UserRow.admin)):
            row = session.row
            kept: dict[str, Any] = {
                "grants": [grant for grant in row.grants if grant in policy.member_grants],
                "allow_hosts": [rule for rule in row.allow_hosts if allows_host(policy, rule)],
                "reach": row.reach if policy.member_reach else [],
            }
            if any(getattr(row, name) != value for name, value in kept.items()):
                with suppress(Problem):  # its own server does it
                    self._sessions.hold(session).update(**kept)
                    session.audit(None, "session.change", **terms_of(session.row))

    async def _expire(self) -> None:
        """The clock starts when a session is first seen stopped, so turning expiry on removes nothing at once."""
        days, now = self._policy.expire_days, time.time()
        asleep = (SessionRow.state.not_in(AWAKE), ~SessionRow.throwaway)
        due = func.coalesce(SessionRow.expires_at, 0) < now if days else SessionRow.expires_at.is_not(None)
        for session in self._sessions.where(*asleep, due):
            with suppress(Problem):  # its own server does it
                row = self._sessions.hold(session).row
                if not days:
                    session.update(expires_at=None)
                elif row.state in AWAKE:
                    continue
                elif row.expires_at is None:
                    session.update(expires_at=now + days * DAY)
                    if row.pending_changes:
                        session.publish("expiring", {"at": row.expires_at, "unapplied_files": row.pending_changes})
                elif row.expires_at < now:
                    await removed.remove(self._sessions, session, self._keep_days)
                    session.audit(None, "session.expire", unapplied_files=row.pending_changes)

    def _floods(self, kinds: ColumnElement[bool]) -> list[tuple[str, int | None]]:
        """Each session with too many events, and the newest of those that must go."""
        crowded = select(EventRow.session_id).where(kinds).group_by(EventRow.session_id)
        crowded = crowded.having(func.count() > MAX_EVENTS)
        edge = select(EventRow.id).where(kinds).order_by(EventRow.id.desc()).offset(MAX_EVENTS).limit(1)
        return [(each, self._db.scalar(edge.filter_by(session_id=each))) for each in self._db.scalars(crowded)]

    async def _delete(self, table: type[EventRow | AuditRow | SpendRow], condition: ColumnElement[bool]) -> None:
        """In batches that are found off the loop, so that no request waits for long."""
        batch = select(table.id).where(condition).limit(BATCH)
        while found := await asyncio.to_thread(self._db.scalars, batch):
            self._db.execute(delete(table).where(table.id.in_(found)))
