"""Whom a session is shared with, and how it looks to each of them."""

import secrets
from typing import Any

from sqlalchemy import delete, select

from reflexbox.errors import Code, Problem
from reflexbox.models.people import Share, Shared
from reflexbox.models.sessions import Grant, SeenSession
from reflexbox.orchestrator.people.auth import Auth, allows
from reflexbox.orchestrator.policy.settings import PolicySettings
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.store.callers import Caller
from reflexbox.orchestrator.store.database import Database
from reflexbox.orchestrator.store.tables import ShareRow, UserRow


def listed(db: Database, session: Session) -> list[Share]:
    query = select(UserRow.name, ShareRow.access).join(UserRow).where(ShareRow.session_id == session.id)
    return [Share(user=name, access=access) for name, access in db.rows(query.order_by(UserRow.name))]


def change(
    db: Database, policy: PolicySettings, session: Session, by: Caller, user: UserRow, access: Shared | None
) -> None:
    """Share the session with the user, or with None, stop sharing it."""
    if user.id == session.row.owner_id:
        raise Problem(Code.INVALID, f"{user.name} owns this session.")
    if access and user.disabled:
        raise Problem(Code.CONFLICT, f"{user.name} is disabled.")
    if access == "control" and session.row.runtime == "local" and not policy.shared_local_runtime:
        raise Problem(Code.DENIED, "This session has no isolation, so its controller would control this machine.")
    key = {"session_id": session.id, "user_id": user.id}
    with db.transaction() as sql:
        if sql.scalar(delete(ShareRow).filter_by(**key).returning(ShareRow.access)) is None and not access:
            return
        if access:
            sql.add(ShareRow(**key, access=access))
    session.audit(by.user_id, "share.set" if access else "share.remove", user.name, access=access)
    if not access and not user.admin:
        session.publish("unshared", {"users": [user.id]})
    # A preview link gives control of the app. The user may know the present ones, or could read them in the log.
    session.update(**({} if access == "control" else {"preview_key": secrets.token_hex(32)}))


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
