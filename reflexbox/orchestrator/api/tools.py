"""The tool table over HTTP."""

from typing import Annotated, Any

from fastapi import APIRouter, Body

from reflexbox.models.tools import Reply, ToolInfo
from reflexbox.orchestrator import toolbox
from reflexbox.orchestrator.api.access import Person, TheServices, VisibleSession

router = APIRouter(prefix="/sessions/{session_id}/tools", tags=["tools"])


@router.get("")
async def list_tools(services: TheServices, session: VisibleSession, caller: Person) -> list[ToolInfo]:
    """The tools that the session's grants and the caller's access allow."""
    return toolbox.Call(services, session, caller, own_machine=True).offered()


@router.post("/{name}")
async def call_tool(
    services: TheServices,
    session: VisibleSession,
    caller: Person,
    name: str,
    arguments: Annotated[dict[str, Any] | None, Body()] = None,
) -> Reply:
    """For people and their programs. The built-in agent calls tools through its run."""
    return await toolbox.run(toolbox.Call(services, session, caller, own_machine=True), name, arguments or {})
