"""One orchestrator at a time holds a session: its stream, its link, its vault and its runs.

A session names its holder, and the holder's one lease covers all of its sessions, so renewing costs the same for any
number of them. A server whose lease has run out is struck off, which frees them all at once.
"""

import time
from pathlib import Path

from sqlalchemy import ColumnElement, delete, or_, select, true, update
from sqlalchemy.orm import Mapped, mapped_column

from reflexbox.errors import Code, Problem
from reflexbox.orchestrator.store.database import Database
from reflexbox.orchestrator.store.tables import SessionRow, Table, new_id
from reflexbox.settings import data_dir

LEASE_SECONDS = 12
RENEW_SECONDS = 3


class ServerRow(Table):
    __tablename__ = "servers"
    id: Mapped[str] = mapped_column(primary_key=True)
    url: Mapped[str]
    """Where the others reach it."""
    lease_until: Mapped[float]


class Elsewhere(Problem):
    """Another server holds the session. A request that meets this is forwarded there."""

    def __init__(self, url: str) -> None:
        super().__init__(Code.UNAVAILABLE, f"Another server holds this session. Retry in {LEASE_SECONDS} s.")
        self.url = url


class Leases:
    def __init__(self, db: Database, url: str) -> None:
        self._db = db
        self.id = new_id()
        self.held: set[str] = set()
        self.peers: list[str] = []
        """The other servers' addresses, as of the last renewal."""
        self.lost = False
        """Whether another server has struck this one off. It must then exit, since its sessions have moved on."""
        self._others = select(ServerRow.id).where(ServerRow.id != self.id)
        self._join(url)

    def take(self, session_id: str) -> None:
        """Raises `Elsewhere`."""
        if session_id in self.held:
            return
        claim = update(SessionRow).where(SessionRow.id == session_id, self.open_to_us()).values(holder=self.id)
        holder = select(ServerRow.url).join(SessionRow, SessionRow.holder == ServerRow.id)
        with self._db.transaction() as sql:
            while not sql.scalar(claim.returning(SessionRow.id)):
                if url := sql.scalar(holder.where(SessionRow.id == session_id)):
                    raise Elsewhere(url)
                if not sql.get(SessionRow, session_id):
                    raise Problem(Code.NOT_FOUND, f"Session {session_id} was removed.")
        self.held.add(session_id)

    def open_to_us(self) -> ColumnElement[bool]:
        """The condition on the sessions that no other server holds."""
        return or_(SessionRow.holder.is_(None), SessionRow.holder.not_in(self._others))

    def renew(self) -> None:
        now = time.time()
        renewal = update(ServerRow).filter_by(id=self.id).values(lease_until=now + LEASE_SECONDS)
        self.lost = not self._db.scalar(renewal.returning(ServerRow.id))
        if self.lost:
            raise Problem(Code.UNAVAILABLE, "Another server took over: this one stalled, or both have one peer_url.")
        with self._db.transaction() as sql:  # apart, or two servers could each wait for the other's row
            sql.execute(delete(ServerRow).where(ServerRow.lease_until < now))
            self.peers = list(sql.scalars(self._others.with_only_columns(ServerRow.url)))

    def release(self) -> None:
        self._db.execute(delete(ServerRow).filter_by(id=self.id))
        self._badge(self.id).unlink(missing_ok=True)

    def _join(self, url: str) -> None:
        """A server that restarts strikes off its former self, and so waits for no lease."""
        gone = or_(ServerRow.url == url, ServerRow.lease_until < time.time()) if self._db.shared else true()
        with self._db.transaction() as sql:
            sql.execute(delete(ServerRow).where(gone))
            others = set(sql.scalars(self._others))
            if not all(self._badge(other).exists() for other in others):
                raise Problem(
                    Code.INVALID,
                    "Another server uses this database with another data folder. All must share one, for the vaults.",
                )
            self._badge(self.id).parent.mkdir(parents=True, exist_ok=True)
            for badge in self._badge(self.id).parent.iterdir():
                if badge.name not in others:
                    badge.unlink(missing_ok=True)
            self._badge(self.id).touch()
            sql.add(ServerRow(id=self.id, url=url, lease_until=time.time() + LEASE_SECONDS))

    def _badge(self, server: str) -> Path:
        """Each server leaves one in the data folder, so that the next can tell that it has the same folder."""
        return data_dir() / "servers" / server
