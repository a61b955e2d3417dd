"""News of sessions, pushed."""

from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse

from reflexbox.orchestrator.api.access import AnyCaller, TheServices, event_stream

router = APIRouter(tags=["events"])


@router.get("/events")
async def follow_events(
    services: TheServices,
    caller: AnyCaller,
    session: str | None = None,
    after: Annotated[int | None, Query(ge=0, lt=2**31)] = None,
) -> StreamingResponse:
    """Server-sent events, each `{id, session_id, time, kind, data}`: those after number `after`, else new ones."""
    if session:
        services.sessions.get(caller, session)
    start = services.events.newest() if after is None else after
    return event_stream(services.events.follow(caller, session, start))
