"""Sharing a session."""

from fastapi import APIRouter

from reflexbox.models.people import NewShare, Share
from reflexbox.models.sessions import Text
from reflexbox.orchestrator.api.access import ManagedSession, Person, TheServices, VisibleSession
from reflexbox.orchestrator.people import shares

router = APIRouter(prefix="/sessions/{session_id}/shares", tags=["people"])


@router.get("")
async def list_shares(session: VisibleSession) -> list[Share]:
    return shares.listed(session)


@router.put("/{user}")
async def share(
    services: TheServices, session: ManagedSession, caller: Person, user: Text, wanted: NewShare
) -> list[Share]:
    """Sharing to view gives the session new preview links, which a viewer is not shown."""
    await services.people.share(caller, session, user, wanted.access)
    return shares.listed(session)


@router.delete("/{user}")
async def unshare(services: TheServices, session: ManagedSession, caller: Person, user: Text) -> list[Share]:
    """Ends the user's streams, runs and watches in the session, and gives it new preview links."""
    await services.people.share(caller, session, user, None)
    return shares.listed(session)
