"""The stream to a session's link, over a WebSocket."""

import asyncio
from contextlib import suppress
from functools import partial
from typing import Any

from fastapi import APIRouter, WebSocket

from reflexbox.errors import Code, Problem
from reflexbox.orchestrator.http.access import OwnSession, Person, TheParts
from reflexbox.orchestrator.http.routes.channels import over_websocket
from reflexbox.orchestrator.launching.launcher import Launcher
from reflexbox.orchestrator.sessions import calls
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.wire.channel import Channel
from reflexbox.wire.peer import Peer

router = APIRouter()


async def _serve(launcher: Launcher, session: Session, channel: Channel, method: str, params: dict[str, Any]) -> None:
    """What a link may ask for."""
    match method:
        case "edited":
            await _restart_if_edited(launcher, session)
        case "visit":
            await session.sandbox.running().relay(calls.ports_connect(port=params["port"]), channel)
        case "complain":
            await session.note(params["message"], "error")
        case _:
            raise Problem(Code.NOT_FOUND, f"A link cannot ask for {method}.")


async def _restart_if_edited(launcher: Launcher, session: Session) -> None:
    if (await launcher.sync(session)).changed and session.launch.has_app:
        try:
            await launcher.start_app(session, synced=True)
        except Problem as problem:
            await session.note(problem.message, "error")


STOPPED = ("session", "stopped")


@router.websocket("/sessions/{session_id}/link")
async def serve_link(socket: WebSocket, parts: TheParts, session: OwnSession, caller: Person) -> None:
    """Closes normally when the session stops or is removed, which tells the link to exit."""

    async def until_over() -> None:
        async for event in parts.events.follow(caller, session.id, since):
            if event and (event.kind == "removed" or (event.kind, event.data.get("state")) == STOPPED):
                break
        with suppress(RuntimeError):  # the link hung up first
            await socket.close()

    await socket.accept()
    peer = session.link = Peer("the link", partial(_serve, parts.launcher, session), dialer=False)
    session.update(link_connected=True)
    since = parts.events.newest()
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
