"""Tells who is calling by their token, and what they may do with a session."""

import secrets
import time
from typing import get_args

from sqlalchemy import bindparam, delete, or_, select, update

from reflexbox.errors import Code, Problem
from reflexbox.models.sessions import Access
from reflexbox.orchestrator.store.callers import Caller
from reflexbox.orchestrator.store.database import Database
from reflexbox.orchestrator.store.tables import SessionRow, ShareRow, TokenRow, UserRow
from reflexbox.tokens import OWNER, digest, new_secret

USE_NOTED_SECONDS = 600
LEVELS: tuple[Access, ...] = get_args(Access)
WHO_MAY = {
    "control": "This session is shared with you to view only. Ask {owner} for control.",
    "manage": "Only {owner}, who owns this session, or an administrator may do that.",
    "own": "Only {owner}, who owns this session, may do that.",
}
UNEXPIRED = or_(TokenRow.expires_at.is_(None), TokenRow.expires_at > bindparam("now"))
_HOLDER = (
    select(UserRow.id, UserRow.name, UserRow.admin, TokenRow.id.label("token_id"))
    .add_columns(TokenRow.session_id, TokenRow.run_id, TokenRow.used_at)
    .join_from(TokenRow, UserRow)
    .where(TokenRow.digest == bindparam("digest"), ~UserRow.disabled, UNEXPIRED)
)


def allows(held: Access | None, needed: Access) -> bool:
    return held is not None and LEVELS.index(held) >= LEVELS.index(needed)


class Auth:
    """The owner's token comes from the server's settings; all others are stored, as hashes."""

    def __init__(self, db: Database, owner_token: str) -> None:
        self._db = db
        self._owner_digest = digest(owner_token)
        with db.transaction() as sql:
            owner = sql.scalar(select(UserRow).filter_by(name=OWNER)) or UserRow(name=OWNER, admin=True)
            sql.add(owner)
        self._owner = Caller(owner.id, admin=True, name=OWNER)

    def identify(self, token: str) -> Caller:
        hashed, now = digest(token), time.time()
        if secrets.compare_digest(hashed, self._owner_digest):
            return self._owner
        with self._db.engine.begin() as sql:
            found = sql.execute(_HOLDER, {"digest": hashed, "now": now}).first()
            if found and not found.run_id and now - (found.used_at or 0) > USE_NOTED_SECONDS:
                sql.execute(update(TokenRow).filter_by(digest=hashed).values(used_at=now))
        if not found:
            raise Problem(
                Code.UNAUTHORIZED,
                "The token is missing, wrong or no longer valid. "
                "Run `reflexbox login URL`, open the link that the server printed, or set REFLEXBOX_TOKEN.",
            )
        admin = found.admin and not found.session_id
        return Caller(found.id, admin, found.session_id, found.run_id, found.name, found.token_id)

    def access(self, caller: Caller, session_id: str, owner_id: str) -> Access | None:
        """A session's owner never changes, so only a guest costs a query. An agent acts as whoever asked it."""
        return "own" if caller.user_id == owner_id else self.guest_access(caller, session_id)

    def guest_access(self, caller: Caller, session_id: str) -> Access | None:
        if caller.admin:
            return "manage"
        if caller.run_id:
            return "control" if caller.session_id == session_id else None
        return self._db.scalar(select(ShareRow.access).filter_by(session_id=session_id, user_id=caller.user_id))

    def require(self, caller: Caller, session: SessionRow, needed: Access) -> None:
        """For a session that the caller is known to see."""
        if needed != "view" and not allows(self.access(caller, session.id, session.owner_id), needed):
            raise Problem(Code.DENIED, WHO_MAY[needed].format(owner=session.owner.name))

    def issue(self, user_id: str, *, session_id: str | None = None, run_id: str | None = None) -> str:
        token = new_secret()
        self._db.add(TokenRow(digest=digest(token), user_id=user_id, session_id=session_id, run_id=run_id))
        return token

    def revoke_run(self, run_id: str) -> None:
        self._db.execute(delete(TokenRow).filter_by(run_id=run_id))
