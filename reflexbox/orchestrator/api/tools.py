"""The tool table over HTTP."""

from typing import Annotated, Any

from fastapi import APIRouter, Body

from reflexbox.models.tools import Reply, ToolInfo
from reflexbox.orchestrator import toolbox
from reflexbox.orchestrator.api.access import AnyCaller, ManagedSession, Person, TheServices, VisibleSession

router = APIRouter(prefix="/sessions/{session_id}/tools", tags=["tools"])


@router.get("")
async def list_tools(session: VisibleSession, caller: AnyCaller) -> list[ToolInfo]:
    """The tools that the session's grants allow."""
    return toolbox.offered(session.row.grants, agent=caller.run_id is not None, own_machine=not caller.session_id)


@router.post("/{name}")
async def call_tool(
    services: TheServices,
    session: ManagedSession,
    caller: Person,
    name: str,
    arguments: Annotated[dict[str, Any] | None, Body()] = None,
) -> Reply:
    """For people and their programs. The built-in agent calls tools through its run."""
    return await toolbox.run(toolbox.Call(services, session, caller, own_machine=True), name, arguments or {})
