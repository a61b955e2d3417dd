"""The databases and queues in a session's sandbox. `query_database` reads from them."""

from typing import Annotated

from fastapi import APIRouter, Query, Request

from reflexbox.models.services import Services
from reflexbox.models.sessions import Text
from reflexbox.orchestrator.http.access import ManagedSession, TheParts, VisibleSession
from reflexbox.orchestrator.launching import services

router = APIRouter(prefix="/sessions/{session_id}", tags=["services"])


@router.get("/services")
async def get_services(session: VisibleSession, lines: Annotated[int, Query(ge=1, le=5000)] = 50) -> Services:
    """Each with its state and the last `lines` of its log, and the tables of all, SQLite's too."""
    found = await services.overview(session, lines)
    return Services.model_validate(session.row.mask.data(found.model_dump(), {"state"}))


@router.put("/seed", status_code=204)
async def load_seed(
    parts: TheParts,
    session: ManagedSession,
    request: Request,
    name: Annotated[Text, Query(max_length=300)],
    start: bool = False,
) -> None:
    """Load a dump into the service that its file's `name` calls for, and with `start`, start the app."""
    await parts.launcher.seed(session, name, request.stream(), parts.settings.disk_mb << 20)
    if start:
        await parts.launcher.start_app(session, synced=True, prepared=True)
    else:
        services.mark_first_soon(session)
