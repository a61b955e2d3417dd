"""An app that runs outside any sandbox attaches itself as a session.

Its supervisor is a process on the server that refuses every call but those on the log, the state and the app's own
tools. This route carries the bytes between the app's SDK and that supervisor.
"""

import asyncio
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Query, WebSocket, WebSocketDisconnect

from reflexbox.errors import Code, Problem
from reflexbox.models.sessions import NewSession, Text
from reflexbox.orchestrator.api.access import Person, TheServices
from reflexbox.orchestrator.api.channels import over_websocket
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.store.tables import SessionRow
from reflexbox.wire.splice import relay

router = APIRouter()


class App:
    """The SDK's end, as a `Duplex`."""

    def __init__(self, socket: WebSocket) -> None:
        self._read, self._write = over_websocket(socket)

    async def receive(self) -> bytes:
        return await self._read()

    async def send(self, data: bytes) -> None:
        with suppress(WebSocketDisconnect, RuntimeError):  # what it sent before it left is still to be read
            await self._write(data)

    def end(self) -> None:
        """The socket closes with the call."""


def _check_open(session: Session) -> None:
    if session.row.runtime != "attached":
        raise Problem(Code.CONFLICT, f"Session {session.id} has a sandbox, so no app can attach to it.")
    if session.row.state == "stopped":
        raise Problem(Code.CONFLICT, f"Session {session.id} was stopped. Start the app again to attach it anew.")


@router.websocket("/attach")
async def attach(
    socket: WebSocket,
    services: TheServices,
    caller: Person,
    title: Annotated[Text, Query(min_length=1, max_length=200)],
    project: Annotated[Text, Query(max_length=4096)] = "",
    session: str | None = None,
) -> None:
    """The first message is `{"session": id}`, which an app that comes back names. `{"refused": why}` ends it all."""
    for known in services.sessions.where(caller.sees(), SessionRow.id == session):
        services.sessions.hold(known)  # once accepted, the socket could not be forwarded
    await socket.accept()
    with suppress(WebSocketDisconnect, RuntimeError):  # the app hung up first
        try:
            if session:
                found = services.sessions.get(caller, session)
                services.auth.require(caller, found.row, "own")
                _check_open(found)
            else:
                wanted = NewSession(name=title, project=project, grants=["inject"])
                found = services.sessions.create(caller, wanted, runtime="attached")
            supervisor = await asyncio.shield(found.supervisor())
            await socket.send_json({"session": found.id})
            await relay(App(socket), supervisor.peer, "inside.attach", title=title)
        except Problem as problem:
            if problem.code in (Code.NOT_FOUND, Code.DENIED, Code.CONFLICT):
                await socket.send_json({"refused": problem.message})
        await socket.close()
