"""The tables that every feature builds on. A change here needs a revision in `migrations/versions`."""

import secrets
import time
from typing import Any, ClassVar

from sqlalchemy import JSON, BigInteger, Double, ForeignKey, Integer, MetaData, String, false, true
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

from reflexbox.models.people import Shared
from reflexbox.models.sessions import Grant, Placement, SessionState
from reflexbox.orchestrator.store.secrets import Secret
from reflexbox.orchestrator.text.masking import Mask, mask_for

COUNTER = BigInteger().with_variant(Integer, "sqlite")
"""An id of 64 bits. As a primary key, it counts by itself."""
AWAKE: tuple[SessionState, ...] = ("starting", "ready")
"""The states in which a session wants its sandbox running and connected."""


def new_id() -> str:
    return secrets.token_hex(6)


class Table(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(column_0_label)s",
            "uq": "uq_%(table_name)s_%(column_0_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
        }
    )
    type_annotation_map: ClassVar = {dict[str, Any]: JSON, list[Any]: JSON, float: Double}


class OfSession(Table):
    """A row that belongs to one session, and is removed with it."""

    __abstract__ = True
    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    session_id: Mapped[str] = mapped_column(ForeignKey("sessions.id", ondelete="CASCADE"), index=True)
    created_at: Mapped[float] = mapped_column(default=time.time)


class InstallRow(Table):
    """One row. Its id labels every container and volume of this install."""

    __tablename__ = "install"
    id: Mapped[str] = mapped_column(primary_key=True)


class UserRow(Table):
    __tablename__ = "users"
    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    name: Mapped[str] = mapped_column(unique=True)
    admin: Mapped[bool] = mapped_column(default=False)
    disabled: Mapped[bool] = mapped_column(default=False, server_default=false())
    invited: Mapped[bool] = mapped_column(default=True, server_default=true())
    """Added by an administrator, and so welcome whatever the rules on who may join."""
    subject: Mapped[str | None] = mapped_column(unique=True, index=True)
    """The identity provider, and its lasting id for this person."""


class TokenRow(Table):
    """With a `session_id`, the token opens that session only; with a `run_id`, it is a worker's."""

    __tablename__ = "tokens"
    digest: Mapped[str] = mapped_column(primary_key=True)
    user_id: Mapped[str] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"))
    session_id: Mapped[str | None] = mapped_column(ForeignKey("sessions.id", ondelete="CASCADE"))
    run_id: Mapped[str | None] = mapped_column(index=True)
    created_at: Mapped[float] = mapped_column(default=time.time)
    id: Mapped[str] = mapped_column(unique=True, index=True, default=new_id, server_default="")
    name: Mapped[str] = mapped_column(default="", server_default="")
    from_sign_in: Mapped[bool] = mapped_column(default=False, server_default=false())
    """Made for one browser or terminal, so signing out there revokes it. A pasted token may be in use elsewhere."""
    expires_at: Mapped[float | None]
    used_at: Mapped[float | None]


class TicketRow(Table):
    """Signs one browser in, once. It stands in for a token wherever one would pass through a URL."""

    __tablename__ = "tickets"
    digest: Mapped[str] = mapped_column(primary_key=True)
    user_id: Mapped[str] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"))
    expires_at: Mapped[float]
    until: Mapped[float]
    """When the sign-in ends."""


class ShareRow(Table):
    __tablename__ = "shares"
    session_id: Mapped[str] = mapped_column(ForeignKey("sessions.id", ondelete="CASCADE"), primary_key=True)
    user_id: Mapped[str] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"), primary_key=True, index=True)
    access: Mapped[Shared] = mapped_column(String)


class SessionRow(Table):
    __tablename__ = "sessions"
    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    owner_id: Mapped[str] = mapped_column(ForeignKey("users.id"))
    name: Mapped[str]
    project: Mapped[str]
    state: Mapped[SessionState] = mapped_column(String, default="new")
    error: Mapped[str | None]
    grants: Mapped[list[Grant]] = mapped_column(JSON)
    launch: Mapped[dict[str, Any]]
    env: Mapped[dict[str, Any]] = mapped_column(Secret(dict))
    former_env: Mapped[list[Any]] = mapped_column(Secret(list), default=list, server_default="[]")
    """The names and values that were replaced, which stay masked."""
    linked: Mapped[bool]
    runtime: Mapped[Placement] = mapped_column(String)
    sandbox_id: Mapped[str | None] = mapped_column(unique=True)
    language: Mapped[str]
    version: Mapped[str | None]
    app: Mapped[dict[str, Any]] = mapped_column(default=dict)
    """The supervisor's last word on the app."""
    allow_hosts: Mapped[list[str]] = mapped_column(JSON, default=list, server_default="[]")
    reach: Mapped[list[str]] = mapped_column(JSON, default=list, server_default="[]")
    ports: Mapped[list[int]] = mapped_column(JSON, default=list, server_default="[]")
    preview_key: Mapped[str | None]
    event_cursor: Mapped[int] = mapped_column(BigInteger, default=0)
    """The number of the last supervisor event that was handled."""
    forked_from: Mapped[str | None]
    throwaway: Mapped[bool] = mapped_column(default=False)
    """A fork for the product's own use, which no listing shows."""
    pending_changes: Mapped[int] = mapped_column(default=0)
    expires_at: Mapped[float | None]
    holder: Mapped[str | None]
    """The server that last took the session."""
    link_connected: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[float] = mapped_column(default=time.time)

    owner: Mapped[UserRow] = relationship(lazy="joined")

    @property
    def mask(self) -> Mask:
        return mask_for(self.env, self.former_env)


class EventRow(Table):
    """Not tied to its session's row, because the event that says "removed" outlives it."""

    __tablename__ = "events"
    __table_args__: Any = {"sqlite_autoincrement": True}
    id: Mapped[int] = mapped_column(COUNTER, primary_key=True)
    session_id: Mapped[str] = mapped_column(index=True)
    time: Mapped[float] = mapped_column(default=time.time)
    kind: Mapped[str]
    data: Mapped[dict[str, Any]]


class AuditRow(Table):
    """Tied to no session or user, so that it outlives both.

    A tool call is written before it runs, so one with no outcome may or may not have taken effect.
    """

    __tablename__ = "audit"
    id: Mapped[int] = mapped_column(COUNTER, primary_key=True)
    time: Mapped[float] = mapped_column(default=time.time)
    user_id: Mapped[str | None]
    session_id: Mapped[str | None] = mapped_column(index=True)
    run_id: Mapped[str | None]
    action: Mapped[str] = mapped_column(server_default="tool")
    name: Mapped[str]
    arguments: Mapped[str]
    outcome: Mapped[str | None]
