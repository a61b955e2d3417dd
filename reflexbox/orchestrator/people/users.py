"""Users, and whom the identity provider's word makes one."""

import re
from typing import Any, NamedTuple

from sqlalchemy import delete, exc, func, select, update

from reflexbox.errors import Code, Problem
from reflexbox.models.people import NewUser, User, UserChange
from reflexbox.orchestrator.people.settings import SignInSettings
from reflexbox.orchestrator.store.audit import audit
from reflexbox.orchestrator.store.database import Database
from reflexbox.orchestrator.store.tables import TicketRow, TokenRow, UserRow, new_id
from reflexbox.tokens import OWNER

GOOGLE = ("https://accounts.google.com", "accounts.google.com")


class Identity(NamedTuple):
    """What a provider vouches for."""

    subject: str
    email: str | None
    """Only a verified one: at many providers, anyone can type any address."""
    domain: str | None
    """The address's, if the person belongs to it."""
    nickname: str
    groups: list[str]

    @classmethod
    def read(cls, claims: dict[str, Any], groups_claim: str) -> "Identity":
        verified = claims.get("email_verified", claims.get("xms_edov")) in (True, "true", "1")
        address = str(claims["email"]).lower() if verified and "@" in str(claims.get("email")) else None
        domain = address and address.rpartition("@")[2]
        # Anyone can open a Google account under a work address, and keep it after leaving. Only a member has `hd`.
        outsider = claims["iss"] in GOOGLE and not claims.get("hd") and domain != "gmail.com"
        # With no domain, a name that people choose for themselves cannot pass for a colleague's address.
        chosen = str(claims.get("preferred_username") or claims.get("email") or claims["sub"]).partition("@")[0]
        groups = claims.get(groups_claim) or []
        return cls(
            f"{claims['iss']} {claims['sub']}",
            address,
            None if outsider else domain,
            "-".join(re.findall(r"\w+", chosen))[:100] or "user",
            list(map(str, groups)) if isinstance(groups, list) else [str(groups)],
        )

    def matches(self, rules: list[str]) -> bool:
        addresses = [self.email, self.domain and f"@{self.domain}"]
        groups = [f"group:{name}" for name in self.groups]
        return any(rule == "*" or rule in groups or rule.lower() in addresses for rule in rules)


def describe(row: UserRow) -> User:
    role = "admin" if row.admin else "member"
    return User(id=row.id, name=row.name, role=role, disabled=row.disabled, single_sign_on=bool(row.subject))


class Users:
    """A user is never deleted, because sessions and the audit trail name them."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def listed(self) -> list[UserRow]:
        return self._db.scalars(select(UserRow).order_by(func.lower(UserRow.name)))

    def find(self, name: str) -> UserRow | None:
        return self._db.scalar(select(UserRow).where(func.lower(UserRow.name) == func.lower(name)))

    def get(self, name: str) -> UserRow:
        if found := self.find(name):
            return found
        raise Problem(Code.NOT_FOUND, f"There is no user {name}. `reflexbox users list` lists them.")

    def add(self, by: str, wanted: NewUser) -> UserRow:
        return self._add(by, UserRow(name=wanted.name, admin=wanted.role == "admin"))

    def change(self, by: str | None, user: UserRow, change: UserChange) -> UserRow:
        if user.name == OWNER:
            raise Problem(Code.INVALID, "The owner stands for the server's own token, and stays an administrator.")
        with self._db.transaction() as sql:
            user = sql.get_one(UserRow, user.id)
            user.admin = user.admin if change.role is None else change.role == "admin"
            user.disabled = user.disabled if change.disabled is None else change.disabled
            if user.disabled:
                for table in (TokenRow, TicketRow):
                    sql.execute(delete(table).filter_by(user_id=user.id))
        audit(self._db, by, "user.change", user.name, **change.model_dump(exclude_none=True))
        return user

    def admit(self, who: Identity, settings: SignInSettings) -> UserRow:
        """The user that this person is, or becomes. The rules are applied anew at every sign-in."""
        user = self._db.scalar(select(UserRow).filter_by(subject=who.subject))
        if not user and who.email and (invited := self.find(who.email)) and not invited.subject:
            user = invited
        admin = who.matches(settings.oidc_admins)
        welcome = admin or who.matches(settings.oidc_allow) or (user and user.invited)
        if not welcome or (user and user.disabled):
            audit(self._db, user.id if user else None, "user.refuse", who.email or who.nickname, groups=who.groups)
            raise Problem(Code.DENIED, "This account may not use this server.")
        if not user:
            name = who.email or who.nickname
            name = f"{name}-{new_id()[:4]}" if self.find(name) else name
            return self._add(None, UserRow(name=name, admin=admin, subject=who.subject, invited=False))
        self._db.execute(update(UserRow).filter_by(id=user.id).values(subject=who.subject))
        if settings.oidc_admins and admin != user.admin:
            return self.change(None, user, UserChange(role="admin" if admin else "member"))
        return user

    def _add(self, by: str | None, row: UserRow) -> UserRow:
        taken = Problem(Code.CONFLICT, f"There is a user {row.name} already. `reflexbox tokens create` makes a token.")
        if self.find(row.name):
            raise taken
        try:
            self._db.add(row)
        except exc.IntegrityError:
            raise taken from None
        audit(self._db, by, "user.add", row.name, role=describe(row).role)
        return row
