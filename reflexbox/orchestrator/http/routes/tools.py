"""The tool table over HTTP."""

import asyncio
from collections.abc import Awaitable
from typing import Annotated, Any

from fastapi import APIRouter, Body, Request
from starlette.requests import ClientDisconnect

from reflexbox.models.tools import Reply, ToolInfo, ToolSet
from reflexbox.orchestrator.http.access import AnyCaller, Person, TheParts, VisibleSession, reach
from reflexbox.orchestrator.tools import toolbox

ONLY_MEASURE = ("diagnose",)
"""They slow the app and hold its debugger, so they end when their caller leaves."""

router = APIRouter(prefix="/sessions/{session_id}/tools", tags=["tools"])


@router.get("")
async def list_tools(
    parts: TheParts, session: VisibleSession, caller: Person, tools: ToolSet = "all"
) -> list[ToolInfo]:
    """The tools that the session's grants and the caller's access allow. `core` folds them into a few."""
    return toolbox.Call(parts, session, caller, own_machine=True).offered(tools)


@router.post("/{name}")
async def call_tool(
    request: Request,
    caller: AnyCaller,
    session_id: str,
    name: str,
    arguments: Annotated[dict[str, Any] | None, Body()] = None,
    sync: bool = False,
) -> Reply:
    """For people and their programs. The built-in agent calls tools through its run.

    With `sync`, a tool that reads or runs the project first gets the edits from its owner's machine.
    """
    # FastAPI takes longer over each dependency than these take themselves, and this is the busiest route.
    session = await reach(request, caller, session_id, "view")
    call = toolbox.Call(request.app.state.parts, session, caller, own_machine=True, syncs=sync)
    running = toolbox.run(call, name, arguments or {})
    return await (_while_awaited(request, running) if name in ONLY_MEASURE else running)


async def _while_awaited(request: Request, work: Awaitable[Reply]) -> Reply:
    async def leave() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass

    running, leaving = asyncio.ensure_future(work), asyncio.ensure_future(leave())
    try:
        await asyncio.wait([running, leaving], return_when=asyncio.FIRST_COMPLETED)
    finally:
        running.cancel()
        leaving.cancel()
    if not running.done():
        raise ClientDisconnect
    return running.result()
