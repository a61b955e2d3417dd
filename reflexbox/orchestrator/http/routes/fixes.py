"""From an error report to a proven fix. Follow one by the `fix` events of its session."""

from typing import Annotated

from fastapi import APIRouter, Depends

from reflexbox.models.fixes import FixDetails, FixSummary, NewFix
from reflexbox.models.reviews import Resume
from reflexbox.orchestrator.fixes.record import FixRecord
from reflexbox.orchestrator.fixes.tables import FixRow
from reflexbox.orchestrator.http.access import ControlledSession, Person, TheParts, VisibleSession
from reflexbox.orchestrator.sessions.guests import require_grant

router = APIRouter(prefix="/sessions/{session_id}/fixes", tags=["fixes"])


async def _fix(fix_id: str, parts: TheParts, session: VisibleSession) -> FixRecord:
    return parts.fixes.get(session, fix_id)


TheFix = Annotated[FixRecord, Depends(_fix)]


@router.post("", status_code=201)
async def start_fix(parts: TheParts, session: ControlledSession, caller: Person, wanted: NewFix) -> FixDetails:
    """Returns at once, with the report as it was understood. A proven fix joins the session's changes."""
    require_grant(parts.auth, caller, session, "shell", "write")
    return (await parts.fixes.start(session, caller, wanted)).details()


@router.get("")
async def list_fixes(parts: TheParts, session: VisibleSession) -> list[FixSummary]:
    """Newest first."""
    return [record.summary() for record in parts.fixes.where(FixRow.session_id == session.id)]


@router.get("/{fix_id}")
async def get_fix(fix: TheFix) -> FixDetails:
    return fix.details()


@router.post("/{fix_id}/cancel")
async def cancel_fix(parts: TheParts, session: ControlledSession, fix: TheFix) -> FixDetails:
    """Returns once its runs have stopped. What is done is kept."""
    await parts.fixes.cancel(fix)
    return fix.details()


@router.post("/{fix_id}/resume")
async def resume_fix(
    parts: TheParts, session: ControlledSession, caller: Person, fix: TheFix, wanted: Resume | None = None
) -> FixDetails:
    """Go on with one that is `unfinished`."""
    require_grant(parts.auth, caller, session, "shell", "write")
    return parts.fixes.resume(fix, caller, wanted.budget if wanted else None).details()
