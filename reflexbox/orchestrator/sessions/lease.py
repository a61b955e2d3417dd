"""One orchestrator at a time holds a session's stream."""

import hashlib
import socket
import time

from sqlalchemy import or_, update

from reflexbox.errors import Code, Problem
from reflexbox.orchestrator.store.database import Database
from reflexbox.orchestrator.store.tables import SessionRow
from reflexbox.settings import data_dir

LEASE_SECONDS = 15
RENEW_SECONDS = 3


class Leases:
    def __init__(self, db: Database) -> None:
        self._db = db
        # Only one server runs on a data folder, so one that restarts there gets its leases back at once.
        self._holder = hashlib.sha256(f"{socket.gethostname()}:{data_dir()}".encode()).hexdigest()[:12]

    def take(self, session_id: str) -> None:
        now = time.time()
        free = or_(SessionRow.holder == self._holder, SessionRow.lease_until < now)
        claim = update(SessionRow).where(SessionRow.id == session_id, free).returning(SessionRow.id)
        with self._db.transaction() as sql:
            taken = sql.scalar(claim.values(holder=self._holder, lease_until=now + LEASE_SECONDS))
        if not taken:
            raise Problem(Code.UNAVAILABLE, f"Another server holds this session. Retry in {LEASE_SECONDS} s.")

    def renew(self) -> None:
        self._set_mine(lease_until=time.time() + LEASE_SECONDS)

    def release(self) -> None:
        self._set_mine(holder=None, lease_until=0)

    def _set_mine(self, **values: object) -> None:
        with self._db.transaction() as sql:
            sql.execute(update(SessionRow).filter_by(holder=self._holder).values(**values))
