"""The stream to a session's link, over a WebSocket."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from fastapi import APIRouter, WebSocket

from reflexbox.errors import Code, Problem
from reflexbox.orchestrator.api.access import OwnSession, Person, TheServices
from reflexbox.orchestrator.api.channels import over_websocket
from reflexbox.orchestrator.sessions import launching, syncing
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.wire.channel import Channel
from reflexbox.wire.peer import Peer
from reflexbox.wire.splice import relay

router = APIRouter()


async def restart_if_edited(session: Session, channel: Channel) -> None:
    async with session.launching:
        report = await syncing.sync(session)
    if report.changed and session.launch.has_app:
        try:
            await launching.start_app(session, synced=True)
        except Problem as problem:
            await session.note(problem.message, "error")


async def visit_port(session: Session, channel: Channel, port: int) -> None:
    await relay(channel, session.running().peer, "ports.connect", port=port)


async def complain(session: Session, channel: Channel, message: str) -> None:
    await session.note(message, "error")


REQUESTS: dict[str, Callable[..., Awaitable[Any]]] = {
    "edited": restart_if_edited,
    "visit": visit_port,
    "complain": complain,
}
STOPPED = ("session", "stopped")


@router.websocket("/sessions/{session_id}/link")
async def serve_link(socket: WebSocket, services: TheServices, session: OwnSession, caller: Person) -> None:
    """Closes normally when the session stops or is removed, which tells the link to exit."""

    async def serve(channel: Channel, method: str, params: dict[str, Any]) -> Any:
        if method not in REQUESTS:
            raise Problem(Code.NOT_FOUND, f"A link cannot ask for {method}.")
        return await REQUESTS[method](session, channel, **params)

    async def until_over() -> None:
        async for event in services.events.follow(caller, session.id, since):
            if event and (event.kind == "removed" or (event.kind, event.data.get("state")) == STOPPED):
                break
        with suppress(RuntimeError):  # the link hung up first
            await socket.close()

    await socket.accept()
    peer = session.link = Peer("the link", serve, dialer=False)
    session.update(link_connected=True)
    since = services.events.newest()
    watching = asyncio.create_task(until_over())
    try:
        await peer.run(*over_websocket(socket))
    finally:
        watching.cancel()
        if session.link is peer:
            session.link = None
            session.update(link_connected=False)
            if session.row.state != "stopped":
                session.expect_link()
