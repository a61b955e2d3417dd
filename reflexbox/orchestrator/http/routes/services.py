"""The databases and queues in a session's sandbox. `query_database` reads from them."""

from typing import Annotated

from fastapi import APIRouter, Query, Request

from reflexbox.models.services import Services, TableChange
from reflexbox.models.sessions import Text
from reflexbox.orchestrator.changes import checkpoints, data
from reflexbox.orchestrator.http.access import ManagedSession, TheParts, VisibleSession
from reflexbox.orchestrator.launching import services
from reflexbox.orchestrator.store.vault import FIRST_DATA

router = APIRouter(prefix="/sessions/{session_id}", tags=["services"])


@router.get("/services")
async def get_services(session: VisibleSession, lines: Annotated[int, Query(ge=1, le=5000)] = 50) -> Services:
    """Each with its state and the last `lines` of its log, and the tables of all, SQLite's too."""
    found = await services.overview(session, lines)
    return Services.model_validate(session.row.mask.data(found.model_dump(), {"state"}))


@router.get("/changes/tables")
async def get_changed_tables(session: VisibleSession, checkpoint: Text | None = None) -> list[TableChange]:
    """How the data differs from a checkpoint's, or from what it was when the app had first started."""
    found = await checkpoints.find(session, checkpoint) if checkpoint else None
    since = found.data if found else session.vault.mark(FIRST_DATA)
    return await data.changed_tables(session, await session.wake(), since)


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
