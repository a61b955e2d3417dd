"""An administrator's view of the server: the audit trail, usage, the queue and its workers."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Query
from sqlalchemy import func, or_, select

from reflexbox.models.admin import AuditEntry, AuditPage, QueueState, Quotas, ServerUsage, WorkerState
from reflexbox.models.sessions import Text
from reflexbox.orchestrator.admin import usage
from reflexbox.orchestrator.http.access import Admin, TheParts
from reflexbox.orchestrator.store.tables import AuditRow, UserRow

router = APIRouter(prefix="/admin", tags=["admin"])

Moment = Annotated[float | None, Query(allow_inf_nan=False, description="Seconds since 1970.")]


@router.get("/audit")
async def read_audit(
    parts: TheParts,
    _: Admin,
    user: Text | None = None,
    session: Text | None = None,
    action: Annotated[Text | None, Query(description="`session` also finds `session.create` and the like.")] = None,
    subject: Text | None = None,
    since: Moment = None,
    until: Moment = None,
    before: Annotated[int | None, Query(ge=0, lt=2**63)] = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> AuditPage:
    who = func.coalesce(UserRow.name, AuditRow.user_id)
    query = select(AuditRow.id, AuditRow.time, AuditRow.session_id, AuditRow.run_id, AuditRow.action, AuditRow.outcome)
    query = query.add_columns(who.label("user"), AuditRow.name.label("subject"), AuditRow.arguments.label("detail"))
    query = query.outerjoin(UserRow, UserRow.id == AuditRow.user_id)
    for column, value in ((who, user), (AuditRow.session_id, session), (AuditRow.name, subject)):
        query = query.where(column == value) if value else query
    if action:
        query = query.where(or_(AuditRow.action == action, AuditRow.action.startswith(f"{action}.", autoescape=True)))
    if since is not None:
        query = query.where(AuditRow.time >= since)
    if until is not None:
        query = query.where(AuditRow.time < until)
    if before is not None:
        query = query.where(AuditRow.id < before)
    query = query.order_by(AuditRow.id.desc()).limit(limit + 1)
    rows = await asyncio.to_thread(parts.db.rows, query)  # a rare filter reads the whole trail
    found = [AuditEntry(**row._asdict()) for row in rows]
    return AuditPage(entries=found[:limit], before=found[limit - 1].id if len(found) > limit else None)


@router.get("/usage")
async def get_usage(parts: TheParts, _: Admin) -> ServerUsage:
    quotas = Quotas.model_validate(parts.policy, from_attributes=True)
    return ServerUsage(users=usage.by_user(parts.db, parts.settings.memory_mb), quotas=quotas)


@router.get("/queue")
async def get_queue(parts: TheParts, _: Admin) -> list[QueueState]:
    """The runs that have not ended, by kind."""
    return usage.queues(parts.db)


@router.get("/workers")
async def list_workers(parts: TheParts, _: Admin) -> list[WorkerState]:
    return await asyncio.to_thread(parts.queue.workers)
