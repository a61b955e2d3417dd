"""Who is calling, and which sessions they may see."""

import hashlib
import secrets
from dataclasses import dataclass

from sqlalchemy import ColumnElement, delete, select, true

from reflexbox.errors import Code, Problem
from reflexbox.orchestrator.store.database import Database
from reflexbox.orchestrator.store.tables import SessionRow, TokenRow, UserRow

OWNER = "owner"


@dataclass(frozen=True)
class Caller:
    user_id: str
    admin: bool = False
    session_id: str | None = None
    """Set when the token opens one session only."""
    run_id: str | None = None
    """Set when the caller is the built-in agent."""

    def sees(self) -> ColumnElement[bool]:
        """The condition on the sessions that exist for this caller. Any other is a 404."""
        if self.session_id:
            return SessionRow.id == self.session_id
        return true() if self.admin else SessionRow.owner_id == self.user_id


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


class Auth:
    """The owner's token comes from the server's settings; all others are stored, as hashes."""

    def __init__(self, db: Database, owner_token: str) -> None:
        self._db = db
        self._owner_digest = _digest(owner_token)
        with db.transaction() as sql:
            owner = sql.scalar(select(UserRow).filter_by(name=OWNER)) or UserRow(name=OWNER, admin=True)
            sql.add(owner)
        self._owner = Caller(owner.id, admin=True)

    def identify(self, token: str) -> Caller:
        digest = _digest(token)
        if secrets.compare_digest(digest, self._owner_digest):
            return self._owner
        with self._db.transaction() as sql:
            found = sql.execute(select(TokenRow, UserRow).join(UserRow).where(TokenRow.digest == digest)).first()
        if not found:
            raise Problem(
                Code.UNAUTHORIZED,
                "The token is missing or wrong. Open the link that the server printed, or set REFLEXBOX_TOKEN.",
            )
        row, user = found
        return Caller(user.id, user.admin and not row.session_id, row.session_id, row.run_id)

    def issue(self, user_id: str, *, session_id: str | None = None, run_id: str | None = None) -> str:
        token = secrets.token_urlsafe(32)
        with self._db.transaction() as sql:
            sql.add(TokenRow(digest=_digest(token), user_id=user_id, session_id=session_id, run_id=run_id))
        return token

    def revoke_run(self, run_id: str) -> None:
        with self._db.transaction() as sql:
            sql.execute(delete(TokenRow).filter_by(run_id=run_id))
