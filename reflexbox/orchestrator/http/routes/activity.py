"""What people have done in a session, and which of its crashes they have dealt with."""

import json
import re
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Path, Query
from pydantic import BaseModel, Field
from sqlalchemy import or_, select

from reflexbox.models.sessions import Input, storable
from reflexbox.orchestrator.http.access import ControlledSession, Person, TheParts, VisibleSession
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.store.tables import AuditRow, UserRow
from reflexbox.orchestrator.text.rendering import clip

router = APIRouter(prefix="/sessions/{session_id}", tags=["sessions"])

RESOLVED = "resolved-crashes"
"""A note in the vault."""
KEPT_RESOLVED = 200
TELLING = ("path", "command", "query", "expression", "name", "question", "symptom")
"""The arguments that say most about a call."""


class Deed(BaseModel):
    time: float
    user: str | None
    """None for the server itself."""
    by_agent: bool
    """In a run of that person's."""
    action: str
    """A tool's name, or an action of the audit trail such as `session.stop`."""
    subject: str
    outcome: str | None


class Resolution(Input):
    up_to: float | None = Field(allow_inf_nan=False)
    """The crash's `last_at`. It is open again once it happens after that. None opens it now."""


@router.get("/activity")
async def list_activity(
    parts: TheParts, session: VisibleSession, limit: Annotated[int, Query(ge=1, le=500)] = 100
) -> list[Deed]:
    """Who asked or changed what, newest first. Calls that only look are left out."""
    looking = [name for name, tool in parts.catalog.items() if tool.effect == "view"]
    query = select(AuditRow, UserRow.name).outerjoin(UserRow, UserRow.id == AuditRow.user_id)
    query = query.where(
        AuditRow.session_id == session.id, or_(AuditRow.action != "tool", AuditRow.name.not_in(looking))
    )
    rows = parts.db.rows(query.order_by(AuditRow.id.desc()).limit(limit))
    return [
        Deed(
            time=row.time,
            user=user,
            by_agent=bool(row.run_id),
            action=row.name if row.action == "tool" else row.action,
            subject=clip(_subject(row), 300),
            outcome=row.outcome,
        )
        for row, user in rows
    ]


def _subject(row: AuditRow) -> str:
    """Long arguments were cut when they were stored, so they may be no JSON."""
    found = (re.search(rf'"{name}": ("(?:[^"\\]|\\.){{0,300}})', row.arguments) for name in TELLING)
    with suppress(ValueError, StopIteration):
        return storable(json.loads(next(filter(None, found))[1] + '"'))
    return "" if row.action == "tool" or row.action.startswith("session.") else row.name


def _resolved(session: Session) -> dict[int, float]:
    return dict(json.loads(session.vault.mark(RESOLVED) or "[]"))


@router.get("/resolved-crashes")
async def list_resolved(session: VisibleSession) -> dict[int, float]:
    """By crash, the time up to which it is resolved."""
    return _resolved(session)


@router.put("/resolved-crashes/{crash_id}", status_code=204)
async def resolve_crash(
    session: ControlledSession, caller: Person, crash_id: Annotated[int, Path(ge=1, lt=2**31)], wanted: Resolution
) -> None:
    others = [pair for pair in _resolved(session).items() if pair[0] != crash_id][-KEPT_RESOLVED:]
    await session.vault.move(RESOLVED, json.dumps([*others, (crash_id, wanted.up_to)] if wanted.up_to else others))
    session.audit(caller.user_id, "crash.resolve" if wanted.up_to else "crash.reopen", f"crash {crash_id}")
    session.publish("resolved", {"id": crash_id})
