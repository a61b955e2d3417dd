"""The stored watches. Every change is published as a `watch` event."""

from typing import Any

from sqlalchemy import JSON, String, delete, select, update
from sqlalchemy.orm import Mapped, mapped_column

from reflexbox.errors import Code, Problem
from reflexbox.models.watches import Metric, Watch, WatchKind
from reflexbox.orchestrator.sessions import calls
from reflexbox.orchestrator.sessions.replies import Sighting
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.store.database import Database
from reflexbox.orchestrator.store.tables import OfSession, new_id

MAX_WATCHES = 20


class WatchRow(OfSession):
    __tablename__ = "watches"
    user_id: Mapped[str]
    kind: Mapped[WatchKind] = mapped_column(String)
    pattern: Mapped[str | None]
    regex: Mapped[bool] = mapped_column(default=False)
    metric: Mapped[Metric | None] = mapped_column(String)
    threshold: Mapped[float | None]
    stay: Mapped[bool] = mapped_column(default=False)
    prompt: Mapped[str]
    cooldown: Mapped[float]
    max_usd: Mapped[float]
    spent_usd: Mapped[float] = mapped_column(default=0)
    fired: Mapped[int] = mapped_column(default=0)
    error: Mapped[str | None]
    cursor: Mapped[Any] = mapped_column(JSON, nullable=True)
    """How far the sandbox has looked, in its own terms."""
    trigger: Mapped[Any] = mapped_column(JSON, nullable=True)
    """Stored with the cursor that passed it and the id that its run will have, so it is neither lost nor doubled.
    Once the run has ended, it holds the cooldown."""

    @property
    def busy(self) -> bool:
        return bool(self.trigger)

    def info(self) -> Watch:
        return Watch.model_validate(self, from_attributes=True)


async def look(session: Session, row: WatchRow, after: Any, wait: float = 0) -> Sighting:
    request = calls.watches_look(
        kind=row.kind,
        after=after,
        wait=wait,
        pattern=row.pattern,
        regex=row.regex,
        metric=row.metric,
        threshold=row.threshold,
    )
    return await session.sandbox.running().ask(request)


def listed(db: Database, session: Session, **where: str) -> list[WatchRow]:
    query = select(WatchRow).filter_by(session_id=session.id, **where).order_by(WatchRow.created_at)
    return db.scalars(query)


async def add(db: Database, session: Session, **values: Any) -> Watch:
    """It sees what happens from now on."""
    if len(listed(db, session)) >= MAX_WATCHES:
        raise Problem(Code.TOO_LARGE, f"A session may have {MAX_WATCHES} watches. Remove one first.")
    row = WatchRow(id=new_id(), session_id=session.id, **{"regex": False, "stay": False} | values, spent_usd=0, fired=0)
    await session.sandbox.wake()
    row.cursor = None if row.kind == "breakpoint" else (await look(session, row, None)).cursor
    db.add(row)
    session.publish("watch", row.info().model_dump())
    return row.info()


def change(db: Database, session: Session, row: WatchRow, **values: Any) -> None:
    before = row.info()
    if not db.scalar(update(WatchRow).filter_by(id=row.id).values(**values).returning(WatchRow.id)):
        raise Problem(Code.NOT_FOUND, f"Watch {row.id} was removed.")
    for name, value in values.items():
        setattr(row, name, value)
    if row.info() != before:
        session.publish("watch", row.info().model_dump())


def remove(db: Database, session: Session, **where: str) -> list[WatchRow]:
    rows = listed(db, session, **where)
    for row in rows:
        db.execute(delete(WatchRow).filter_by(id=row.id))
        session.publish("watch.removed", {"id": row.id})
    return rows
