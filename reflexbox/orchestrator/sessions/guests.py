"""A session's guests, and how it looks to each of them."""

from typing import Any

from sqlalchemy import select

from reflexbox.models.people import Shared
from reflexbox.models.sessions import Grant, SeenSession
from reflexbox.orchestrator.people.auth import Auth, allows
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.store.callers import Caller
from reflexbox.orchestrator.store.database import Database
from reflexbox.orchestrator.store.tables import ShareRow


def has_guests(db: Database, session: Session, access: Shared) -> bool:
    return bool(db.scalar(select(ShareRow.user_id).filter_by(session_id=session.id, access=access)))


def require_grant(auth: Auth, caller: Caller, session: Session, *grants: Grant) -> None:
    """For what acts as if the session had the grants. Only someone who could give one may do without it."""
    auth.require(caller, session.row, "control" if {*grants} <= {*session.row.grants} else "manage")


def as_seen(auth: Auth, caller: Caller, info: dict[str, Any]) -> dict[str, Any]:
    """A `SessionInfo` as a `SeenSession`. A preview link gives control of the app, so a viewer gets none."""
    access = "own" if info["owner"] == caller.name else auth.guest_access(caller, info["id"]) or "view"
    hidden = {} if allows(access, "control") else {"ports": [port | {"preview": None} for port in info["ports"]]}
    return info | hidden | {"access": access}


def seen(auth: Auth, caller: Caller, session: Session) -> SeenSession:
    return SeenSession.model_validate(as_seen(auth, caller, session.info().model_dump()))
