"""The apps' use of the machine, pushed. Samples are too many and too short-lived to be stored as events."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress

from fastapi import APIRouter
from fastapi.responses import StreamingResponse

from reflexbox.errors import Problem
from reflexbox.models.watches import Sample, Samples
from reflexbox.orchestrator.api.access import Person, TheServices, event_stream
from reflexbox.orchestrator.sessions.lifecycle import AWAKE
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.store.tables import SessionRow

router = APIRouter(tags=["events"])

SECONDS = 2


@router.get("/samples")
async def follow_samples(services: TheServices, caller: Person) -> StreamingResponse:
    """Server-sent `{session_id, samples}` for each awake session: its history first, then what is new."""
    seen: dict[str, float] = {}

    async def fresh(session: Session) -> Samples | None:
        with suppress(Problem, TimeoutError):
            asking = session.ask_if_awake(list[Sample], "watches.samples", after=seen.setdefault(session.id, 0))
            if samples := await asyncio.wait_for(asking, SECONDS):
                seen[session.id] = samples[-1].time
                return Samples(session_id=session.id, samples=samples)
        return None

    async def batches() -> AsyncIterator[Samples | None]:
        while True:
            awake = services.sessions.where(caller.sees(), SessionRow.state.in_(AWAKE))
            due = [session for session in awake if session.app.alive or session.id not in seen]
            for batch in filter(None, await asyncio.gather(*map(fresh, due))):
                yield batch
            yield None
            await asyncio.sleep(SECONDS)

    return event_stream(batches())
