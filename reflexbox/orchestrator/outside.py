"""Tools that run where their owner is, all reached through one mechanism.

A source answers `outside.list()` with a `Listing`, and `outside.call(server, tool, arguments, wait)` with a `Result`.
One whose servers can be off also answers `outside.enable(server, digest)`, which is sent only after a person's yes.
"""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from reflexbox.errors import Code, Problem
from reflexbox.external.discovery import Found, read_servers
from reflexbox.external.servers import Servers
from reflexbox.models.approvals import Approval
from reflexbox.orchestrator import approvals
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.sessions.supervisor import validated

APPROVAL = "mcp-server"
Source = Callable[..., Awaitable[Any]]


class OutsideTool(BaseModel):
    name: str
    description: str | None = None
    input_schema: dict[str, Any] = {}


class OutsideServer(BaseModel):
    name: str
    enabled: bool
    source: str = ""
    summary: str = ""
    digest: str = ""
    tools: list[OutsideTool] = []
    error: str | None = None


class Listing(BaseModel):
    servers: list[OutsideServer] = []
    faults: list[str] = []


class Result(BaseModel):
    text: str
    is_error: bool = False


def subject(server: OutsideServer | Found) -> str:
    return f"{server.digest} {server.name}"


async def _offered(path: Path, session: Session, method: str, **params: Any) -> Any:
    """The operator's HTTP servers. Each call has a connection of its own, so users share no state in them."""
    servers = Servers(
        path.parent,
        lambda: ({found.name: found for found in read_servers(path) if "command" not in found.written}, []),
        lambda found: approvals.answer(session, APPROVAL, subject(found)) == "approved",
    )
    try:
        if method == "outside.list":
            return await servers.list()
        return await servers.call(**params) if method == "outside.call" else None
    finally:
        await servers.close()


async def _people(session: Session) -> Source | None:
    if session.row.linked:
        link = await session.wait_for_link()
        return link.call if link else None
    path = session.hub.settings.mcp_config
    return partial(_offered, path, session) if path else None


SOURCES: list[Callable[[Session], Awaitable[Source | None]]] = [_people]


async def _sources(session: Session, as_owner: bool) -> list[Source]:
    """The owner's own servers act with the owner's rights, outside the sandbox, so they are never a guest's."""
    return [source for find in SOURCES if (as_owner or find is not _people) and (source := await find(session))]


async def listing(session: Session, as_owner: bool = True) -> Listing:
    whole = Listing()
    for answer in await asyncio.gather(*(source("outside.list") for source in await _sources(session, as_owner))):
        part = validated(Listing, answer)
        whole.servers += part.servers
        whole.faults += part.faults
    return whole


async def send(session: Session, method: str, server: str, as_owner: bool = True, **params: Any) -> Any:
    """Put a call to the source that has this server."""
    for source in await _sources(session, as_owner):
        try:
            return await source(method, server=server, **params)
        except Problem as problem:
            if problem.code != Code.NOT_FOUND:
                raise
    raise Problem(Code.NOT_FOUND, f"There is no server {server}. list_available_mcp_servers lists them.")


async def _enable_approved(session: Session, approval: Approval) -> None:
    for server in (await listing(session)).servers:
        if not server.enabled and approvals.answer(session, APPROVAL, subject(server)) == "approved":
            await send(session, "outside.enable", server.name, digest=server.digest)


approvals.after_yes[APPROVAL] = _enable_approved
