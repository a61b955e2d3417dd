"""Counts for the administrator's routes and for metrics."""

import time
from typing import Any

from sqlalchemy import ColumnElement, ScalarSelect, func, select

from reflexbox.models.admin import QueueState, UserUsage
from reflexbox.models.runs import RunKind, RunState
from reflexbox.orchestrator.policy.quotas import RUNNING
from reflexbox.orchestrator.policy.spending import SpendRow, within
from reflexbox.orchestrator.runs.lifecycle import LEASED, WORKING
from reflexbox.orchestrator.runs.tables import RunRow
from reflexbox.orchestrator.store.database import Database
from reflexbox.orchestrator.store.tables import SessionRow, UserRow


def by_user(db: Database, sandbox_mb: int) -> list[UserUsage]:
    def sessions(condition: ColumnElement[bool]) -> ScalarSelect[Any]:
        return select(func.count(SessionRow.id)).where(SessionRow.owner_id == UserRow.id, condition).scalar_subquery()

    def spent(days: int) -> ScalarSelect[Any]:
        total = func.coalesce(func.sum(SpendRow.usd), 0)
        return select(total).where(SpendRow.user_id == UserRow.id, within(days)).scalar_subquery()

    query = select(
        UserRow.name.label("user"),
        UserRow.admin,
        sessions(~SessionRow.throwaway).label("sessions"),
        sessions(RUNNING).label("sandboxes"),
        spent(1).label("day_usd"),
        spent(30).label("month_usd"),
    )
    rows = db.rows(query.order_by(UserRow.name))
    return [UserUsage(**row._asdict(), memory_mb=row.sandboxes * sandbox_mb) for row in rows]


def queues(db: Database) -> list[QueueState]:
    query = select(RunRow.kind, RunRow.state, RunRow.created_at).where(RunRow.state.in_([RunState.WAITING, *LEASED]))
    runs = db.rows(query)

    def ages(kind: RunKind, *states: RunState) -> list[float]:
        return [time.time() - run.created_at for run in runs if run.kind == kind and run.state in states]

    return [
        QueueState(
            kind=kind,
            waiting=len(ages(kind, RunState.WAITING)),
            queued=len(ages(kind, RunState.QUEUED)),
            running=len(ages(kind, *WORKING)),
            oldest_seconds=max(ages(kind, RunState.QUEUED), default=None),
        )
        for kind in RunKind
    ]
