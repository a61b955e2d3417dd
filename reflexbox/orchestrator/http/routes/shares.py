"""Sharing a session."""

from fastapi import APIRouter

from reflexbox.models.people import NewShare, Share
from reflexbox.models.sessions import Text
from reflexbox.orchestrator.http.access import ManagedSession, Person, TheParts, VisibleSession
from reflexbox.orchestrator.sessions import guests

router = APIRouter(prefix="/sessions/{session_id}/shares", tags=["people"])


@router.get("")
async def list_shares(parts: TheParts, session: VisibleSession) -> list[Share]:
    return guests.listed(parts.db, session)


@router.put("/{user}")
async def share(parts: TheParts, session: ManagedSession, caller: Person, user: Text, wanted: NewShare) -> list[Share]:
    """Sharing to view gives the session new preview links, which a viewer is not shown."""
    await parts.people.share(caller, session, user, wanted.access)
    return guests.listed(parts.db, session)


@router.delete("/{user}")
async def unshare(parts: TheParts, session: ManagedSession, caller: Person, user: Text) -> list[Share]:
    """Ends the user's streams, runs and watches in the session, and gives it new preview links."""
    await parts.people.share(caller, session, user, None)
    return guests.listed(parts.db, session)
