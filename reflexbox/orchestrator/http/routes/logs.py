"""A session's log in full, for people and programs. Models use the log tools."""

import time
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse

from reflexbox.errors import Problem
from reflexbox.models.logs import LogPage, LogType
from reflexbox.orchestrator.http.access import VisibleSession, event_stream
from reflexbox.orchestrator.sessions import calls

router = APIRouter(prefix="/sessions/{session_id}/logs", tags=["logs"])

PAGE_LINES = 20_000
After = Annotated[int | None, Query(ge=0, description="Lines after this number. Without it, the newest.")]
Count = Annotated[int, Query(ge=1, le=PAGE_LINES)]


@router.get("")
async def read_logs(
    session: VisibleSession, after: After = None, count: Count = 1000, type: LogType = "all"
) -> LogPage:
    """A page holds at most 1 MiB, so it may have fewer lines than `count`."""
    return await session.wake_and_ask(calls.logs_read(after=after, count=count, type=type))


@router.get("/download")
async def download_logs(session: VisibleSession, type: LogType = "all") -> StreamingResponse:
    """All that is kept of it, as plain text."""
    supervisor = await session.wake()

    async def text() -> AsyncIterator[bytes]:
        cursor, end = 0, await supervisor.ask(calls.logs_next_line()) - 1
        while cursor < end:
            page = await supervisor.ask(calls.logs_read(after=cursor, count=PAGE_LINES, type=type))
            yield "".join(f"{line}\n" for batch in page.batches for line in batch.lines).encode(errors="replace")
            cursor = page.cursor if page.cursor > cursor else end

    saved_as = {"Content-Disposition": f'attachment; filename="{session.id}.log"'}
    return StreamingResponse(text(), media_type="text/plain", headers=saved_as)


@router.get("/stream")
async def follow_logs(
    session: VisibleSession, after: After = None, count: Count = 1000, type: LogType = "all", wake: bool = True
) -> StreamingResponse:
    """Server-sent pages: one at once, then one whenever there is news. It ends when the sandbox does.

    With `wake=false`, a sandbox that is stopped or stopping stays so, and the request is refused.
    """
    supervisor = await session.wake() if wake else session.sandbox.running()
    session.used_at = time.monotonic()
    page = await supervisor.ask(calls.logs_read(after=after, count=count, type=type))

    async def pages(page: LogPage) -> AsyncIterator[LogPage]:
        with suppress(Problem):
            while True:
                yield page
                seen = page.model_dump(include={"unfinished", "app"})
                page = await supervisor.ask(
                    calls.logs_read(after=page.cursor, count=PAGE_LINES, type=type, seen=seen, wait=15)
                )

    return event_stream(pages(page))
