"""How everything stands at one moment, for a client that follows the events from there."""

from fastapi import APIRouter
from pydantic import BaseModel
from sqlalchemy import func, select

from reflexbox.models.runs import Run, RunState
from reflexbox.models.sessions import SessionInfo
from reflexbox.orchestrator.api.access import Person, TheServices
from reflexbox.orchestrator.runs.tables import RunRow
from reflexbox.orchestrator.store.tables import SessionRow

router = APIRouter(tags=["events"])


class Overview(BaseModel):
    event: int
    """The newest event that this takes in."""
    sessions: list[SessionInfo]
    runs: list[Run]
    """The runs that have not ended."""
    spent_usd: dict[str, float]
    """What the ended runs cost, by session."""


@router.get("/overview")
async def get_overview(services: TheServices, caller: Person) -> Overview:
    # Nothing here awaits, so no event can fall between these readings.
    ended = RunRow.state.in_([state for state in RunState if state.ended])
    costs = select(RunRow.session_id, func.sum(RunRow.cost_usd)).join(SessionRow).group_by(RunRow.session_id)
    with services.db.transaction() as sql:
        spent = {session: cost for session, cost in sql.execute(costs.where(caller.sees(), ended))}  # noqa: C416
    return Overview(
        event=services.events.newest(),
        sessions=[session.info() for session in services.sessions.listed(caller)],
        runs=[Run.model_validate(row) for row in services.runs.where(caller.sees(), ~ended)],
        spent_usd=spent,
    )
