"""How everything stands at one moment, for a client that follows the events from there."""

from fastapi import APIRouter
from pydantic import BaseModel
from sqlalchemy import JSON, Text, and_, cast, func, or_, select

from reflexbox.models.runs import Run, RunKind, RunState
from reflexbox.models.sessions import Event, SeenSession
from reflexbox.orchestrator.http.access import Person, TheParts
from reflexbox.orchestrator.runs.tables import RunRow
from reflexbox.orchestrator.sessions.guests import seen
from reflexbox.orchestrator.store.tables import EventRow, SessionRow

router = APIRouter(tags=["events"])

FEED_EVENTS = 100
WITHOUT_NUL = cast(func.replace(cast(EventRow.data, Text), r"\u0000", r"\ufffd"), JSON)
"""PostgreSQL stores JSON that has a NUL in a string, but will not look inside it."""


class Overview(BaseModel):
    event: int
    """The newest event that this takes in."""
    sessions: list[SeenSession]
    runs: list[Run]
    """The runs that have not ended."""
    spent_usd: dict[str, float]
    """What the ended runs cost, by session."""
    crashes: dict[str, int]
    """How many different crashes there were, by session."""
    feed: list[Event]
    """The latest event of each recent crash, proof and triggered run, newest first."""


@router.get("/overview")
async def get_overview(parts: TheParts, caller: Person) -> Overview:
    # Nothing here awaits, so no event can fall between these readings.
    data = WITHOUT_NUL if parts.db.shared else EventRow.data
    ended = RunRow.state.in_([state for state in RunState if state.ended])
    costs = select(RunRow.session_id, func.sum(RunRow.cost_usd)).join(SessionRow).group_by(RunRow.session_id)
    visible = EventRow.session_id.in_(select(SessionRow.id).where(caller.sees()))
    crashed = select(EventRow.session_id, func.max(data["id"].as_integer())).filter_by(kind="crash")
    triggered = and_(EventRow.kind == "run", data["kind"].as_string() == RunKind.TRIGGERED)
    latest = (
        select(func.max(EventRow.id))
        .where(visible, or_(EventRow.kind.in_(["crash", "proof"]), triggered))
        .group_by(EventRow.session_id, EventRow.kind, data["id"].as_string())
    )
    feed = select(EventRow).where(EventRow.id.in_(latest)).order_by(EventRow.id.desc()).limit(FEED_EVENTS)
    return Overview(
        event=parts.events.newest(),
        sessions=[seen(parts.auth, caller, session) for session in parts.sessions.listed(caller)],
        runs=[Run.model_validate(row) for row in parts.runs.where(caller.sees(), ~ended)],
        spent_usd=dict(parts.db.rows(costs.where(caller.sees(), ended))),
        crashes=dict(parts.db.rows(crashed.where(visible).group_by(EventRow.session_id))),
        feed=[Event.model_validate(row, from_attributes=True) for row in parts.db.scalars(feed)],
    )
