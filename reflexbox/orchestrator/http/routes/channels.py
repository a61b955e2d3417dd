"""A stream on which a person's command line makes the supervisor's calls that carry bytes."""

from typing import Any, NamedTuple

from fastapi import APIRouter, WebSocket

from reflexbox.errors import Code, Problem
from reflexbox.models.sessions import Grant
from reflexbox.orchestrator.changes.snapshots import recount_soon
from reflexbox.orchestrator.http.access import ControlledSession, Person
from reflexbox.orchestrator.sessions import calls
from reflexbox.wire.channel import Channel
from reflexbox.wire.peer import Peer, Read, Write
from reflexbox.wire.splice import relay

router = APIRouter()


class Offer(NamedTuple):
    grant: Grant
    with_env: bool = False
    """Whether the call is handed the session's variables, as `env`."""
    audited: bool = True


OFFERED = {
    calls.debug_attach.name: Offer("debug"),
    calls.terminal_run.name: Offer("shell", with_env=True),
    calls.terminal_resize.name: Offer("shell", audited=False),
}


def over_websocket(socket: WebSocket) -> tuple[Read, Write]:
    async def read() -> bytes:
        return (await socket.receive()).get("bytes") or b""

    return read, socket.send_bytes


@router.websocket("/sessions/{session_id}/channels")
async def serve_channels(socket: WebSocket, session: ControlledSession, caller: Person) -> None:
    async def serve(channel: Channel, method: str, params: dict[str, Any]) -> Any:
        if not (offer := OFFERED.get(method)):
            raise Problem(Code.NOT_FOUND, f"There is no channel {method}.")
        async with session.granted(offer.grant):
            if offer.audited:
                asked = {name: value for name, value in params.items() if name != "env"}
                session.audit(caller.user_id, method, asked=asked)
            if offer.with_env:
                params["env"] = session.command_env
            return await relay(channel, (await session.sandbox.wake()).peer, method, **params)

    await socket.accept()
    try:
        with session.in_use():
            await Peer("the client", serve, dialer=False).run(*over_websocket(socket))
    finally:
        recount_soon(session)
