"""The one stream of news about sessions: stored and numbered, so a listener resumes with no gap or repeat."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import Any
from weakref import WeakValueDictionary

from sqlalchemy import JSON, bindparam, delete, func, insert, or_, select, text

from reflexbox.models.sessions import Event
from reflexbox.orchestrator.store.callers import Caller
from reflexbox.orchestrator.store.database import Database
from reflexbox.orchestrator.store.tables import EventRow, SessionRow

NEWS = "reflexbox_events"
PAGE = 200
QUIET_SECONDS = 15
PARTINGS = ("removed", "unshared")
"""They are for people who no longer see the session, so each names its `users`."""
_ADD = insert(EventRow).returning(EventRow.id)
_ADD_AND_TELL = text(
    f"""INSERT INTO events (session_id, time, kind, data)
    SELECT :session_id, :time, :kind, :data
    FROM pg_advisory_xact_lock('events'::regclass::oid::int, 0) AS turn, pg_notify('{NEWS}', :session_id) AS told
    RETURNING id"""
).bindparams(bindparam("data", type_=JSON))
"""The lock makes events appear in the order of their numbers, or a listener would skip some. As one statement that
commits itself, this never holds the lock while PostgreSQL waits for us, so a server that stalls holds up no other."""


def _concerns(caller: Caller, parting: EventRow) -> bool:
    if caller.session_id or caller.admin:
        return parting.kind == "removed" and caller.session_id in (None, parting.session_id)
    return caller.user_id in parting.data.get("users", [])


class Events:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._engine = db.engine.execution_options(isolation_level="AUTOCOMMIT") if db.shared else db.engine
        self._published = WeakValueDictionary[str | None, asyncio.Event]()
        """What listeners wait on, by their session, so that one session's news costs the others nothing."""

    def publish(self, session_id: str, kind: str, data: dict[str, Any]) -> int:
        """Call this on the event loop. Returns the event's number."""
        values = {"session_id": session_id, "time": time.time(), "kind": kind, "data": data}
        with self._engine.begin() as sql:
            number: int = sql.execute(_ADD_AND_TELL if self._db.shared else _ADD, values).scalar_one()
        self._wake(session_id)
        return number

    async def hear_others(self) -> None:
        """Wake this server's listeners when another publishes, for as long as the database stays connected."""
        async for session_id in self._db.notices(NEWS):
            self._wake(session_id)

    def _wake(self, session_id: str) -> None:
        """With no session, any may have news."""
        for key in (session_id, None) if session_id else list(self._published):
            if published := self._published.pop(key, None):
                published.set()

    def newest(self) -> int:
        return self._db.scalar(select(func.max(EventRow.id))) or 0

    def forget(self, session_id: str, users: list[str]) -> None:
        """Tell the users who could see the session that it is gone."""
        self._db.execute(delete(EventRow).filter_by(session_id=session_id))
        self.publish(session_id, "removed", {"users": users})

    async def until(self, session_id: str, kind: str, condition: Callable[[], object]) -> None:
        """Wait for a condition that can change only with an event of that kind, or with the session's removal."""
        after = self.newest()
        if not condition():
            async for event in self.follow(Caller(user_id="", session_id=session_id), session_id, after):
                if (event is None or event.kind in (kind, "removed")) and condition():
                    return

    async def follow(self, caller: Caller, session_id: str | None, after: int) -> AsyncIterator[Event | None]:
        """Events after number `after`, for ever, with a None for each long silence."""
        visible = EventRow.session_id.in_(select(SessionRow.id).where(caller.sees()))
        query = select(EventRow).where(or_(visible, EventRow.kind.in_(PARTINGS))).order_by(EventRow.id)
        if session_id:
            query = query.where(EventRow.session_id == session_id)
        query = query.where(EventRow.id > bindparam("after")).limit(PAGE)
        while True:
            published = self._published.setdefault(session_id or None, asyncio.Event())
            rows = self._db.scalars(query, {"after": after})
            for row in rows:
                after = row.id
                if row.kind not in PARTINGS:
                    yield Event.model_validate(row, from_attributes=True)
                elif _concerns(caller, row):
                    yield Event(id=row.id, session_id=row.session_id, time=row.time, kind=row.kind, data={})
            if len(rows) < PAGE:
                with suppress(TimeoutError):
                    await asyncio.wait_for(published.wait(), QUIET_SECONDS)
                    continue
                yield None
