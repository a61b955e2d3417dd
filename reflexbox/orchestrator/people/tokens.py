"""People's tokens, and the one-time tickets that a browser trades for one."""

import time

from sqlalchemy import delete, exc, select

from reflexbox.errors import Code, Problem
from reflexbox.models.people import NewToken, Secret, Token
from reflexbox.orchestrator.people.auth import UNEXPIRED
from reflexbox.orchestrator.store.audit import audit
from reflexbox.orchestrator.store.callers import Caller
from reflexbox.orchestrator.store.database import Database
from reflexbox.orchestrator.store.tables import TicketRow, TokenRow, UserRow
from reflexbox.settings import DAY
from reflexbox.tokens import digest, new_secret

TICKET_SECONDS = 600


class Tokens:
    def __init__(self, db: Database, sign_in_days: float) -> None:
        self._db = db
        self._sign_in_days = sign_in_days

    def listed(self, user_id: str) -> list[Token]:
        """Newest first."""
        query = select(TokenRow).filter_by(user_id=user_id, session_id=None).where(UNEXPIRED)
        rows = self._db.scalars(query.order_by(TokenRow.created_at.desc()), {"now": time.time()})
        return [Token.model_validate(row, from_attributes=True) for row in rows]

    def create(self, caller: Caller, user: UserRow, wanted: NewToken) -> Secret:
        if user.disabled:
            raise Problem(Code.CONFLICT, f"{user.name} is disabled. `reflexbox users enable` undoes that.")
        days = wanted.days or (self._sign_in_days if wanted.digest else None)
        until = self._end(caller if user.id == caller.user_id else None, days)
        secret = None if wanted.digest else new_secret()
        row = TokenRow(user_id=user.id, name=wanted.name, expires_at=until, from_sign_in=not secret)
        return self._store(caller.user_id, user.name, row, secret, wanted.digest)

    def approved(self, hashed: str) -> bool:
        return bool(self._db.scalar(select(TokenRow.id).filter_by(digest=hashed, from_sign_in=True)))

    def revoke(self, caller: Caller, token_id: str) -> None:
        query = select(TokenRow, UserRow.name).join(UserRow).where(TokenRow.id == token_id, TokenRow.run_id.is_(None))
        with self._db.transaction() as sql:
            found = sql.execute(query if caller.admin else query.where(UserRow.id == caller.user_id)).first()
            if not found:
                raise Problem(Code.NOT_FOUND, f"There is no token {token_id}. `reflexbox tokens list` lists them.")
            row, user = found
            sql.delete(row)
            sql.execute(delete(TicketRow).filter_by(user_id=row.user_id))  # any of them may have come from it
        audit(self._db, caller.user_id, "token.revoke", user, token_id=row.id, name=row.name)

    def sign_out(self, caller: Caller) -> None:
        if made_here := self._db.scalar(select(TokenRow.id).filter_by(id=caller.token_id, from_sign_in=True)):
            self.revoke(caller, made_here)

    def ticket(self, caller: Caller) -> str:
        secret, now, until = new_secret("rbt"), time.time(), self._end(caller, self._sign_in_days)
        row = TicketRow(digest=digest(secret), user_id=caller.user_id, expires_at=now + TICKET_SECONDS, until=until)
        with self._db.transaction() as sql:
            sql.execute(delete(TicketRow).where(TicketRow.expires_at < now))
            sql.add(row)
        return secret

    def void(self, ticket: str) -> TicketRow | None:
        """Of two who bring one ticket, to whichever orchestrators, only one gets it."""
        return self._db.scalar(delete(TicketRow).filter_by(digest=digest(ticket)).returning(TicketRow))

    def redeem(self, ticket: str) -> Secret:
        found = self.void(ticket)
        if not found or found.expires_at < time.time():
            raise Problem(Code.UNAUTHORIZED, "That link has been used, or is over ten minutes old. Sign in to go on.")
        with self._db.transaction() as sql:
            user = sql.get_one(UserRow, found.user_id)
        row = TokenRow(user_id=user.id, name="Browser", expires_at=found.until, from_sign_in=True)
        return self._store(user.id, user.name, row, new_secret())

    def _end(self, maker: Caller | None, days: float | None) -> float | None:
        """No token outlasts its maker, or someone whom the identity provider has dropped could stay for ever."""
        makers = self._db.scalar(select(TokenRow.expires_at).filter_by(id=maker.token_id)) if maker else None
        return min(filter(None, [makers, days and time.time() + days * DAY]), default=None)

    def _store(self, by: str, user: str, row: TokenRow, secret: str | None, hashed: str | None = None) -> Secret:
        row.digest = hashed or digest(secret or "")
        try:
            with self._db.transaction() as sql:
                sql.execute(delete(TokenRow).where(TokenRow.expires_at < time.time()))
                sql.add(row)
        except exc.IntegrityError:
            raise Problem(Code.CONFLICT, "That terminal is signed in already.") from None
        audit(self._db, by, "token.create", user, token_id=row.id, name=row.name, expires_at=row.expires_at)
        return Secret(id=row.id, name=row.name, token=secret, expires_at=row.expires_at)
