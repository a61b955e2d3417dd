"""The raw samples behind a diagnosis, which no model is sent."""

from typing import Annotated

from fastapi import APIRouter, Path, Response

from reflexbox.errors import Code, Problem
from reflexbox.orchestrator.changes.transfer import at_most, in_time
from reflexbox.orchestrator.http.access import VisibleSession
from reflexbox.orchestrator.sessions import calls

router = APIRouter(prefix="/sessions/{session_id}/diagnoses", tags=["tools"])

MAX_BYTES = 2**26
SECONDS = 60


@router.get("/{diagnosis_id}")
async def read_samples(session: VisibleSession, diagnosis_id: Annotated[int, Path(ge=1, lt=2**31)]) -> Response:
    """The stacks, times, allocations and lines that `diagnose` digested, as JSON. The ten newest are kept."""
    samples = (await session.wake()).download(calls.diagnosis_samples(id=diagnosis_id))
    too_large = Problem(Code.TOO_LARGE, f"The samples are over {MAX_BYTES >> 20} MiB.")
    async with in_time(SECONDS):
        data = b"".join([piece async for piece in at_most(samples, MAX_BYTES, too_large)])
    saved_as = f'attachment; filename="diagnosis-{diagnosis_id}.json"'
    return Response(data, media_type="application/json", headers={"content-disposition": saved_as})
