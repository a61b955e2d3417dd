"""The tool table over HTTP."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Request

from reflexbox.models.tools import Reply, ToolInfo, ToolSet
from reflexbox.orchestrator.http.access import AnyCaller, Person, TheParts, VisibleSession, reach
from reflexbox.orchestrator.tools import toolbox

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
    return await toolbox.run(call, name, arguments or {})
